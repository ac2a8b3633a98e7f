//===- InstRegistration.cpp - What MLIR asks of an instruction ------------===//
//
// Passes see every instruction as `Inst`. The two classes here only carry the
// traits, interfaces and hooks that the rows are registered with.
//
//===----------------------------------------------------------------------===//

#include "InstImpl.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

/// The attribute through which `BranchOpInterface` keeps `numTakenArguments`.
static constexpr StringLiteral takenArgumentsName = "taken_arguments";

/// Calls `visit` on each numeric member, in the stored order.
template <typename Visitor>
static void visitNumbers(InstProperties &properties, Visitor visit) {
  visit(properties.immediate);
  visit(properties.numTakenArguments);
  visit(properties.isGuarded);
  llvm::for_each(properties.offsets, visit);
  llvm::for_each(properties.sourceEnds, visit);
}

/// Modifiers go by name, so that stored IR outlives changes to the table.
static Attribute storeProperties(MLIRContext *context,
                                 InstProperties properties) {
  Builder builder(context);
  SmallVector<int64_t> numbers;
  visitNumbers(properties, [&](auto member) { numbers.push_back(member); });
  NamedAttrList entries;
  entries.append("modifiers", builder.getStrArrayAttr(llvm::map_to_vector(
                                  properties.modifiers, getKeyword)));
  entries.append("numbers", builder.getDenseI64ArrayAttr(numbers));
  if (properties.symbol)
    entries.append("symbol", properties.symbol);
  return entries.getDictionary(context);
}

static LogicalResult
loadProperties(InstProperties &properties, Attribute attribute,
               function_ref<InFlightDiagnostic()> emitError) {
  auto fail = [&] { return emitError() << "malformed ptx instruction"; };
  auto entries = dyn_cast<DictionaryAttr>(attribute);
  if (!entries)
    return fail();
  auto names = entries.getAs<ArrayAttr>("modifiers");
  auto numbers = entries.getAs<DenseI64ArrayAttr>("numbers");
  if (!names || !numbers || names.size() > Modifiers::capacity)
    return fail();
  properties = {.symbol = entries.getAs<FlatSymbolRefAttr>("symbol")};
  for (Attribute name : names) {
    auto keyword = dyn_cast<StringAttr>(name);
    if (!keyword || lookUpMod(keyword) == Mod::None)
      return fail();
    properties.modifiers.add(lookUpMod(keyword));
  }
  int64_t next = 0;
  visitNumbers(properties, [&](auto &member) {
    if (next++ < numbers.size())
      member = numbers[next - 1];
  });
  return next == numbers.size() ? success() : LogicalResult(fail());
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
    if (name != takenArgumentsName)
      return std::nullopt;
    return DenseI32ArrayAttr::get(context, {int(properties.numTakenArguments)});
  }
  static void setInherentAttr(Properties &properties, StringRef name,
                              Attribute value) {
    auto sizes = dyn_cast_or_null<DenseI32ArrayAttr>(value);
    if (name == takenArgumentsName && sizes && sizes.size() == 1)
      properties.numTakenArguments = sizes[0];
  }
  /// Lets MLIR's symbol utilities see the reference.
  static void populateInherentAttrs(MLIRContext *, const Properties &properties,
                                    NamedAttrList &attributes) {
    if (properties.symbol)
      attributes.append("symbol", properties.symbol);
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
    effects.emplace_back(MemoryEffects::Read::get());
    if (!inst.isRemovable() || inst.is(InstructionInfo::Convergent))
      effects.emplace_back(MemoryEffects::Write::get());
  }
  Speculation::Speculatability getSpeculatability() {
    return asInst().isPure() ? Speculation::Speculatable
                             : Speculation::NotSpeculatable;
  }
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
};

} // namespace

void ptx::registerInstructions(Dialect &dialect) {
  for (const InstructionInfo &row : instructionTable) {
    if (row.is(InstructionInfo::Terminator))
      registerTableOp<TerminatorRow>(dialect, row.mnemonic, row);
    else
      registerTableOp<PlainRow>(dialect, row.mnemonic, row);
  }
}
