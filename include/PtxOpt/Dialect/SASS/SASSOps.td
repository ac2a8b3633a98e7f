//===- SASSOps.td - Functions and variables ----------------*- tablegen -*-===//

#ifndef PTXOPT_DIALECT_SASS_SASSOPS_TD
#define PTXOPT_DIALECT_SASS_SASSOPS_TD

include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"

def SASS_Dialect : Dialect {
  let name = "sass";
  let cppNamespace = "::ptxopt::sass";
  let summary = "The machine instructions of a GPU, in SSA form";
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
    /// The types that name no register, by `RegisterFile`.
    std::array<RegisterType, numRegisterFiles> virtualTypes;
  }];
}

class SASS_Op<string mnemonic, list<Trait> traits = []>
    : Op<SASS_Dialect, mnemonic, traits>;

def SASS_Count : DefaultValuedOptionalAttr<I32Attr, "0">;

def SASS_FuncOp : SASS_Op<"func", [IsolatedFromAbove, Symbol]> {
  let summary = "A kernel or a device function";
  let description = [{
    The body holds only instructions. A kernel reads its parameters from
    constant bank 0; a device function's arguments are those of its entry
    block. A function with no body is external.

    | attribute | meaning |
    |---|---|
    | `kernel` | it can be launched |
    | `linkage` | `visible` or `weak`; absent for a local symbol |
    | `parameters` | offset and size of each kernel parameter, in pairs |
    | `shared_bytes` | static shared memory, without the reserved 1 KiB |
    | `dynamic_shared` | it may address `.extern .shared` memory |
    | `frame_bytes` | its own stack frame |
    | `maxntid` ... `maxclusterrank` | the PTX directives of those names |
    | `variadic` ... `unified` | as on `ptx.func` |
    | `stage` | the last required step that it has been through; see Stage.h |
    | `alloca_cursor` | where its frame keeps the top of what `alloca` has taken |
    | `module_local_bytes` | the bytes of the module's own local variables |
    | `literals`, `literal_labels` | its constant bank, and the labels whose offsets go there |
    | `follows_abi` | it keeps the registers that ptxas's convention keeps |
    | `guessed_ceiling` | its register ceiling is our estimate |
    | `waits_for_other_blocks` | it may wait for another block of its grid |
    | `register_budget` | the most registers that it may declare |
    | `spill_store_bytes`, `spill_load_bytes` | spill code, as `-v` counts it |
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    UnitAttr:$kernel,
    OptionalAttr<StrAttr>:$linkage,
    OptionalAttr<DenseI32ArrayAttr>:$parameters,
    SASS_Count:$shared_bytes,
    UnitAttr:$dynamic_shared,
    SASS_Count:$frame_bytes,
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
    OptionalAttr<StrAttr>:$stage,
    OptionalAttr<I32Attr>:$alloca_cursor,
    OptionalAttr<I32Attr>:$module_local_bytes,
    OptionalAttr<DenseI8ArrayAttr>:$literals,
    OptionalAttr<DenseI32ArrayAttr>:$literal_labels,
    UnitAttr:$follows_abi,
    UnitAttr:$guessed_ceiling,
    UnitAttr:$waits_for_other_blocks,
    OptionalAttr<I32Attr>:$register_budget,
    SASS_Count:$spill_store_bytes,
    SASS_Count:$spill_load_bytes);
  let regions = (region AnyRegion:$body);
  let assemblyFormat = "$sym_name attr-dict-with-keyword $body";
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name), [{
    $_state.getOrAddProperties<Properties>().sym_name =
        $_builder.getStringAttr(name);
    $_state.addRegion();
  }]>];
  let extraClassDeclaration = [{
    bool isExternal() { return getBody().empty(); }
  }];
  let hasVerifier = 1;
}

def SASS_GlobalOp : SASS_Op<"global", [Symbol]> {
  let summary = "A variable in global memory or in a constant bank";
  let description = [{
    With `bank`, the variable lies at `offset` in that constant bank; without,
    it is in global memory. `data` holds its first bytes and the rest is zero.
    Each of `relocations` is a dictionary `{at, symbol, addend}`, with `generic`
    for a generic address, and puts an 8-byte address at byte `at`. With `byte`,
    it puts only that byte of it.

    `linkage` is `visible`, `weak` or `extern`; absent for a local symbol.
  }];
  let arguments = (ins
    SymbolNameAttr:$sym_name,
    I64Attr:$size,
    I32Attr:$alignment,
    OptionalAttr<StrAttr>:$linkage,
    UnitAttr:$managed,
    UnitAttr:$shared,
    OptionalAttr<StrAttr>:$reference,
    OptionalAttr<DenseI64ArrayAttr>:$unified,
    OptionalAttr<StrAttr>:$parameter_of,
    OptionalAttr<I32Attr>:$ordinal,
    OptionalAttr<I32Attr>:$bank,
    SASS_Count:$offset,
    OptionalAttr<DenseI8ArrayAttr>:$data,
    OptionalAttr<DictArrayAttr>:$relocations);
  let assemblyFormat = "$sym_name attr-dict";
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::llvm::StringRef":$name, "uint64_t":$size,
                                 "unsigned":$alignment), [{
    Properties &properties = $_state.getOrAddProperties<Properties>();
    properties.sym_name = $_builder.getStringAttr(name);
    properties.size = $_builder.getI64IntegerAttr(size);
    properties.alignment = $_builder.getI32IntegerAttr(alignment);
  }]>];
}

#endif // PTXOPT_DIALECT_SASS_SASSOPS_TD
