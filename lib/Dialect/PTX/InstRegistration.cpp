//===- InstRegistration.cpp - What MLIR asks of an instruction ------------===//
//
// Passes see every instruction as `Inst`. The classes here only carry the
// traits, interfaces and hooks that the rows are registered with.
//
//===----------------------------------------------------------------------===//

#include "InstImpl.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Support/MemorySpaces.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

/// The only memory that `inst` affects, or null.
static SideEffects::Resource *getOnlySpace(Inst inst) {
  if ((!inst.is(Opcode::Ld) && !inst.is(Opcode::St)) ||
      inst.getTraits() & (InstructionInfo::Orders | InstructionInfo::Volatile))
    return nullptr;
  if (inst.has(Mod::Global))
    return GlobalMemory::get();
  if (inst.has(Mod::Shared) || inst.has(Mod::SharedCluster))
    return SharedMemory::get();
  return inst.has(Mod::Local) ? LocalMemory::get() : nullptr;
}

namespace {

template <typename Concrete, template <typename> class... Traits>
class Row : public Op<Concrete, OpTrait::ZeroRegions, OpTrait::VariadicOperands,
                      BytecodeOpInterface::Trait, Traits...> {
public:
  using Row::Op::Op;
  using Properties = InstProperties;

  static StringRef getOperationName() { return Inst::getOperationName(); }
  static bool classof(Operation *op) { return Inst::classof(op); }
  Inst asInst() { return Inst(this->getOperation()); }
  Properties &getProperties() { return asInst().getProperties(); }

  static ParseResult parse(OpAsmParser &parser, OperationState &state) {
    return parseInst(parser, state);
  }
  void print(OpAsmPrinter &printer) { printInst(printer, asInst()); }
  LogicalResult verify() {
    std::string fault = asInst().findFault();
    return fault.empty() ? success() : asInst().emitOpError(fault);
  }

  static LogicalResult
  setPropertiesFromAttr(Properties &properties, Attribute attribute,
                        function_ref<InFlightDiagnostic()> emitError) {
    return loadProperties(properties, attribute, emitError);
  }
  static Attribute getPropertiesAsAttr(MLIRContext *context,
                                       const Properties &properties) {
    return storeProperties(context, properties);
  }
  static llvm::hash_code computePropertiesHash(const Properties &properties) {
    uint64_t mixed = properties.immediate * 8191 + properties.offsets[0];
    for (Mod modifier : properties.modifiers)
      mixed = mixed * 509 + unsigned(modifier);
    return llvm::hash_combine(mixed, properties.symbol);
  }
  static LogicalResult readProperties(DialectBytecodeReader &reader,
                                      OperationState &state) {
    Attribute attribute;
    if (failed(reader.readAttribute(attribute)))
      return failure();
    return loadProperties(state.getOrAddProperties<Properties>(), attribute,
                          [&] { return reader.emitError(); });
  }
  void writeProperties(DialectBytecodeWriter &writer) {
    writer.writeAttribute(storeProperties(this->getContext(), getProperties()));
  }

  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  static std::optional<Attribute> getInherentAttr(MLIRContext *context,
                                                  const Properties &properties,
                                                  StringRef name) {
    if (isRareAttribute(name))
      return properties.attributes.get(name);
    if (name == "symbol")
      return properties.symbol;
    if (name != takenArgumentsName)
      return std::nullopt;
    return DenseI32ArrayAttr::get(context, {int(properties.numTakenArguments)});
  }
  static void setInherentAttr(Properties &properties, StringRef name,
                              Attribute value) {
    if (isRareAttribute(name))
      properties.attributes.set(name, value);
    if (name == "symbol")
      properties.symbol = dyn_cast_or_null<FlatSymbolRefAttr>(value);
    auto sizes = dyn_cast_or_null<DenseI32ArrayAttr>(value);
    if (name == takenArgumentsName && sizes && sizes.size() == 1)
      properties.numTakenArguments = sizes[0];
  }
  /// Lets MLIR's symbol utilities see the reference.
  static void populateInherentAttrs(MLIRContext *, const Properties &properties,
                                    NamedAttrList &attributes) {
    if (properties.symbol)
      attributes.append("symbol", properties.symbol);
    attributes.append(properties.attributes.getAll());
  }
  static LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &,
                                           function_ref<InFlightDiagnostic()>) {
    return success();
  }
};

class PlainRow
    : public Row<PlainRow, OpTrait::VariadicResults, OpTrait::ZeroSuccessors,
                 MemoryEffectOpInterface::Trait,
                 ConditionallySpeculatable::Trait> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PlainRow)
  using Row::Row;

  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
    Inst inst = asInst();
    if (inst.isPure())
      return;
    if (inst.is(Opcode::Local)) {
      effects.emplace_back(MemoryEffects::Allocate::get(), inst->getResult(0));
      return;
    }
    addEffect(effects, MemoryEffects::Read::get(), getOnlySpace(inst));
    if (!inst.isRemovable() || inst.is(InstructionInfo::Convergent))
      addEffect(effects, MemoryEffects::Write::get(), getOnlySpace(inst));
  }
  LogicalResult fold(ArrayRef<Attribute> operands,
                     SmallVectorImpl<OpFoldResult> &results) {
    OpFoldResult result = foldInst(asInst(), operands);
    if (result)
      results.push_back(result);
    return success(bool(result));
  }
  Speculation::Speculatability getSpeculatability() {
    return asInst().isPure() ? Speculation::Speculatable
                             : Speculation::NotSpeculatable;
  }
};

class ConstantRow
    : public Row<ConstantRow, OpTrait::OneResult, OpTrait::ZeroOperands,
                 OpTrait::ZeroSuccessors, OpTrait::ConstantLike,
                 MemoryEffectOpInterface::Trait,
                 ConditionallySpeculatable::Trait,
                 OpTrait::AlwaysSpeculatableImplTrait> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ConstantRow)
  using Row::Row;

  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &) {}
  OpFoldResult fold(ArrayRef<Attribute>) {
    Value result = asInst().getResult();
    return IntegerAttr::get(result.getType(),
                            APInt(getWidth(result), asInst().getImmediate(),
                                  /*isSigned=*/false, /*implicitTrunc=*/true));
  }
};

class CallRow
    : public Row<CallRow, OpTrait::VariadicResults, OpTrait::ZeroSuccessors,
                 ArgAndResultAttrsOpInterface::Trait, CallOpInterface::Trait> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CallRow)
  using Row::Row;

  CallInterfaceCallable getCallableForCallee() {
    if (SymbolRefAttr symbol = asInst().getSymbol())
      return symbol;
    return asCall().getTarget();
  }
  void setCalleeFromCallable(CallInterfaceCallable callee) {
    if (auto target = dyn_cast<Value>(callee))
      (*this)->setOperand(0, target);
    else
      (*this)->setAttr("symbol", cast<SymbolRefAttr>(callee));
  }
  OperandRange getArgOperands() { return asCall().getArguments(); }
  MutableOperandRange getArgOperandsMutable() {
    return {*this, getProperties().sourceEnds[0],
            unsigned(getArgOperands().size())};
  }

  // Arguments and results are plain bits, with no attributes.
  ArrayAttr getArgAttrsAttr() { return nullptr; }
  ArrayAttr getResAttrsAttr() { return nullptr; }
  void setArgAttrsAttr(ArrayAttr) {}
  void setResAttrsAttr(ArrayAttr) {}
  Attribute removeArgAttrsAttr() { return nullptr; }
  Attribute removeResAttrsAttr() { return nullptr; }

private:
  CallOp asCall() { return CallOp(getOperation()); }
};

class TerminatorRow
    : public Row<TerminatorRow, OpTrait::ZeroResults,
                 OpTrait::VariadicSuccessors, BranchOpInterface::Trait,
                 OpTrait::IsTerminator> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TerminatorRow)
  using Row::Row;

  SuccessorOperands getSuccessorOperands(unsigned index) {
    auto [begin, size] = getSuccessorOperandSpan(asInst(), index);
    SmallVector<MutableOperandRange::OperandSegment, 1> segments;
    if (index == 0)
      segments.emplace_back(
          0, NamedAttribute(takenArgumentsName,
                            DenseI32ArrayAttr::get(getContext(), {int(size)})));
    return SuccessorOperands(MutableOperandRange(*this, begin, size, segments));
  }
  Block *getSuccessorForOperands(ArrayRef<Attribute> operands) {
    auto branch = dyn_cast<BraOp>(getOperation());
    if (!branch || !branch.getCondition())
      return nullptr;
    auto condition = dyn_cast_or_null<IntegerAttr>(operands[0]);
    return condition ? getSuccessor(condition.getValue().isZero()) : nullptr;
  }
};

} // namespace

void ptx::registerInstructions(Dialect &dialect) {
  for (const InstructionInfo &row : instructionTable) {
    if (row.is(InstructionInfo::Terminator))
      registerTableOp<TerminatorRow>(dialect, row.mnemonic, row);
    else if (&row == &getInfo(Opcode::Const))
      registerTableOp<ConstantRow>(dialect, row.mnemonic, row);
    else if (&row == &getInfo(Opcode::Call))
      registerTableOp<CallRow>(dialect, row.mnemonic, row);
    else
      registerTableOp<PlainRow>(dialect, row.mnemonic, row);
  }
}
