//===- PTXOps.td - Functions and variables -----------------*- tablegen -*-===//

include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/FunctionInterfaces.td"

def PTX_Dialect : Dialect {
  let name = "ptx";
  let cppNamespace = "::ptxopt::ptx";
  let summary = "The instructions of PTX, in SSA form";
  let hasConstantMaterializer = 1;
  let extraClassDeclaration = [{
    /// Parses an instruction whose name carries modifiers.
    std::optional<ParseOpHook>
    getParseOperationHook(StringRef name) const override;
  }];
}

class PTX_Op<string mnemonic, list<Trait> traits = []>
    : Op<PTX_Dialect, mnemonic, traits>;

def PTX_FuncOp : PTX_Op<"func", [FunctionOpInterface, IsolatedFromAbove]> {
  let summary = "A kernel or a device function";
  let description = [{
    The body holds only instructions; a function with no body is external. A
    kernel has no arguments: it loads its parameters from `ptx.param` addresses.
    A device function takes and returns i32 and i64 values. A parameter of up
    to 4 bytes is one i32. A larger one is cut into i64 pieces if it is aligned
    to 8 bytes, and into i32 pieces if not.

    | attribute | meaning |
    |---|---|
    | `kernel` | it can be launched |
    | `linkage` | `visible` or `weak`; absent for a local or external symbol |
    | `parameters` | offset and size of each kernel parameter, in pairs |
    | `variadic` | its last argument is the address of the arguments that follow |
    | `prototype` | its signature, as the linker compares it |
    | `aliases` | other names for it, each with its linkage |
    | `unified` | the identifier that `.unified` gives it |
    | `nounroll` | none of its loops may be unrolled |
    | `noreturn`, `maxntid` ... `maxclusterrank` | the PTX directives of those names; sizes have three dimensions |
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    TypeAttrOf<FunctionType>:$function_type,
    UnitAttr:$kernel,
    OptionalAttr<StrAttr>:$linkage,
    OptionalAttr<DenseI32ArrayAttr>:$parameters,
    UnitAttr:$nounroll,
    UnitAttr:$noreturn,
    OptionalAttr<DenseI32ArrayAttr>:$maxntid,
    OptionalAttr<DenseI32ArrayAttr>:$reqntid,
    OptionalAttr<I32Attr>:$minnctapersm,
    OptionalAttr<I32Attr>:$maxnreg,
    OptionalAttr<DenseI32ArrayAttr>:$reqnctapercluster,
    UnitAttr:$explicitcluster,
    UnitAttr:$blocksareclusters,
    OptionalAttr<I32Attr>:$maxclusterrank,
    UnitAttr:$variadic,
    OptionalAttr<StrAttr>:$prototype,
    OptionalAttr<DictionaryAttr>:$aliases,
    OptionalAttr<DenseI64ArrayAttr>:$unified,
    OptionalAttr<DictArrayAttr>:$arg_attrs,
    OptionalAttr<DictArrayAttr>:$res_attrs);
  let regions = (region AnyRegion:$body);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name,
                                 "::mlir::FunctionType":$type), [{
    Properties &properties = $_state.getOrAddProperties<Properties>();
    properties.sym_name = $_builder.getStringAttr(name);
    properties.function_type = TypeAttr::get(type);
    $_state.addRegion();
  }]>];
  let extraClassDeclaration = [{
    bool isExternal() { return getBody().empty(); }
    Region *getCallableRegion() { return isExternal() ? nullptr : &getBody(); }
    ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def PTX_GlobalOp : PTX_Op<"global", [Symbol]> {
  let summary = "A variable outside any frame";
  let description = [{
    `space` is `global`, `const`, `shared` or `local`. Variables that PTX declares
    within a function are here too, under names made unique; a shared one names
    that function in `declared_in`, which decides its place. `data` holds the first
    bytes and the rest is zero. Each of `relocations` is a dictionary
    `{at, symbol, addend}`, with `generic` for a generic address, and puts an
    8-byte address at byte `at`. With `byte`, it puts only that byte of it.

    `space` can also be `texref`, `samplerref` or `surfref`. The "address" of
    such a reference is the handle that the host binds to it. A sampler's `data`
    are its three address modes, its filter mode, and whether it forces
    unnormalized coordinates; -1 leaves one open.

    `linkage` is `visible`, `weak` or `extern`; absent for a local symbol.
    Dynamic shared memory is an `extern` variable of size 0. A `scratch` variable
    is shared memory that the compiler has added: it lies behind the launch's
    dynamic bytes, where the user's code cannot reach it.
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    StrAttr:$space,
    I64Attr:$size,
    I32Attr:$alignment,
    OptionalAttr<StrAttr>:$linkage,
    UnitAttr:$managed,
    OptionalAttr<DenseI64ArrayAttr>:$unified,
    OptionalAttr<StrAttr>:$parameter_of,
    OptionalAttr<I32Attr>:$ordinal,
    OptionalAttr<StrAttr>:$declared_in,
    UnitAttr:$scratch,
    OptionalAttr<DenseI8ArrayAttr>:$data,
    OptionalAttr<DictArrayAttr>:$relocations);
  let assemblyFormat = "$sym_name attr-dict";
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name, "Mod":$space,
                                 "uint64_t":$size, "unsigned":$alignment), [{
    Properties &properties = $_state.getOrAddProperties<Properties>();
    properties.sym_name = $_builder.getStringAttr(name);
    properties.space = $_builder.getStringAttr(getKeyword(space));
    properties.size = $_builder.getI64IntegerAttr(size);
    properties.alignment = $_builder.getI32IntegerAttr(alignment);
  }]>];
  let extraClassDeclaration = [{
    Mod getStateSpace() { return lookUpMod(getSpace()); }
    bool isExternal() { return getLinkage() == "extern"; }
    bool isReference() { return ptx::isReference(getStateSpace()); }
  }];
  let hasVerifier = 1;
}
