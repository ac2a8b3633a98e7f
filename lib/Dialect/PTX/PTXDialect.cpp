//===- PTXDialect.cpp - The ptx dialect, functions and variables ----------===//

#include "InstImpl.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/Verify.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

#include "PtxOpt/Dialect/PTX/PTXDialect.cpp.inc"

#define GET_OP_CLASSES
#include "PtxOpt/Dialect/PTX/PTXOps.cpp.inc"

static LogicalResult verifySymbolUse(Inst inst, Operation *symbol) {
  if (!isa_and_present<FuncOp, GlobalOp>(symbol))
    return inst.emitOpError("names no ptx.func or ptx.global: ")
           << inst.getSymbol();
  if (!inst.is(Opcode::Call))
    return success();
  auto callee = dyn_cast<FuncOp>(symbol);
  if (!callee || callee.getKernel())
    return inst.emitOpError("needs a device function");
  FunctionType type = callee.getFunctionType();
  ArrayRef<Type> inputs = type.getInputs();
  ValueRange passed = inst.getSources(1);
  if (callee->hasAttr(variadicName) && !inputs.empty()) {
    inputs = inputs.drop_back();
    passed = passed.take_front(inputs.size());
  }
  if (passed.getTypes() != inputs ||
      inst->getResultTypes() != type.getResults())
    return inst.emitOpError("does not fit its callee's type ") << type;
  return success();
}

namespace {
/// A function answers for its instructions, which have no traits of their own.
struct SymbolUses : SymbolUserOpInterface::ExternalModel<SymbolUses, FuncOp> {
  LogicalResult verifySymbolUses(Operation *function,
                                 SymbolTableCollection &symbols) const {
    for (Inst inst : cast<FuncOp>(function).getOps<Inst>())
      if (FlatSymbolRefAttr name = inst.getSymbol())
        if (failed(verifySymbolUse(
                inst, symbols.lookupSymbolIn(function->getParentOp(), name))))
          return failure();
    return success();
  }
};
} // namespace

void PTXDialect::initialize() {
  addOperations<FuncOp, GlobalOp>();
  FuncOp::attachInterface<SymbolUses>(*getContext());
  registerInstructions(*this);
}

Operation *PTXDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                           Type type, Location location) {
  auto number = dyn_cast<IntegerAttr>(value);
  if (!number || !isValueType(type) || !number.getValue().isIntN(64))
    return nullptr;
  return InstBuilder(location, builder)
      .constant(type.getIntOrFloatBitWidth(), number.getValue().getZExtValue())
      .getDefiningOp();
}

std::optional<Dialect::ParseOpHook>
PTXDialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(parseInst);
}

bool ptx::isValueType(Type type) {
  return type.isSignlessInteger() &&
         llvm::is_contained({1u, 16u, 32u, 64u, 128u},
                            type.getIntOrFloatBitWidth());
}

// ptx.func @name(%a: i32) -> i32 attributes {...} { ... }
// ptx.func @external(i32) -> i32
ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<Type> inputs, results;
  auto parseInput = [&]() -> ParseResult {
    OpAsmParser::Argument argument;
    OptionalParseResult named =
        parser.parseOptionalArgument(argument, /*allowType=*/true);
    if (named.has_value() ? *named : parser.parseType(argument.type))
      return failure();
    if (named.has_value())
      arguments.push_back(argument);
    inputs.push_back(argument.type);
    return success();
  };
  Properties &properties = state.getOrAddProperties<Properties>();
  if (parser.parseSymbolName(properties.sym_name) ||
      parser.parseCommaSeparatedList(OpAsmParser::Delimiter::Paren,
                                     parseInput) ||
      parser.parseOptionalArrowTypeList(results) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      failed(verifyInherentAttrs(state.name, state.attributes, [&] {
        return parser.emitError(parser.getNameLoc());
      })))
    return failure();
  properties.function_type =
      TypeAttr::get(parser.getBuilder().getFunctionType(inputs, results));
  OptionalParseResult body =
      parser.parseOptionalRegion(*state.addRegion(), arguments);
  return body.has_value() ? *body : ParseResult(success());
}

void FuncOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printer.printSymbolName(getSymName());
  printer << '(';
  if (isExternal())
    printer << TypeRange(getFunctionType().getInputs());
  else
    llvm::interleaveComma(
        getBody().getArguments(), printer,
        [&](BlockArgument argument) { printer.printRegionArgument(argument); });
  printer << ')';
  printer.printOptionalArrowTypeList(getFunctionType().getResults());
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(), {getSymNameAttrName(), getFunctionTypeAttrName()});
  if (!isExternal()) {
    printer << ' ';
    printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
  }
}

LogicalResult FuncOp::verify() {
  FunctionType type = getFunctionType();
  if (failed(verifyDirectives(*this)) ||
      failed(verifySettings(*this, /*mayHaveNotes=*/false)))
    return failure();
  if (getKernel() && (type.getNumInputs() || type.getNumResults()))
    return emitOpError("is a kernel, so it has no arguments or results");
  if (!isExternal() && getBody().getArgumentTypes() != type.getInputs())
    return emitOpError("has an entry block that does not fit its type");
  for (Block &block : getBody()) {
    if (!llvm::all_of(block.getArgumentTypes(), isValueType))
      return emitOpError("has a block argument of a type that PTX lacks");
    for (Operation &op : block)
      if (!isa<Inst>(op))
        return op.emitOpError("is not a ptx instruction");
  }
  return success();
}

LogicalResult GlobalOp::verify() {
  if (!isReference() &&
      !llvm::is_contained({Mod::Global, Mod::Const, Mod::Shared, Mod::Local},
                          getStateSpace()))
    return emitOpError(
        "must be in global, const, shared or local space, or be a reference");
  if (!llvm::isPowerOf2_32(getAlignment()))
    return emitOpError("must be aligned to a power of 2");
  if (auto linkage = getLinkage(); linkage && linkage != "visible" &&
                                   linkage != "weak" && linkage != "extern")
    return emitOpError("must have visible, weak or extern linkage, or none");
  if (getData() && getData()->size() > getSize())
    return emitOpError("has more data than room");
  return success();
}
