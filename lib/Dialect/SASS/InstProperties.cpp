//===- InstProperties.cpp - An instruction's property as an attribute -----===//
//
// The generic syntax and bytecode store it. Opcode and modifiers go by name, so
// that stored IR outlives changes to the table.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Inst.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Calls `visit` on each numeric member, in the stored order.
template <typename Visitor>
static void visitNumbers(InstProperties &properties, Visitor visit) {
  auto visitAll = [&](auto &...members) { (visit(members), ...); };
  auto visitOperand = [&](Operand &operand) {
    visitAll(operand.kind, operand.file, operand.width, operand.flags,
             operand.swizzle, operand.bank, operand.value);
  };
  Instruction &instruction = properties.instruction;
  Control &control = instruction.control;
  visitAll(properties.object, properties.numTied, properties.unlikely,
           properties.numTakenArguments, control.stall, control.yield,
           control.writeScoreboard, control.readScoreboard, control.waitMask);
  visitOperand(instruction.guard);
  for (unsigned slot = 0; slot < instruction.getDests().size(); ++slot)
    visitOperand(instruction.dests[slot]);
  for (unsigned slot = 0; slot < instruction.getSources().size(); ++slot)
    visitOperand(instruction.sources[slot]);
}

Attribute InstPropertyHooks::getPropertiesAsAttr(MLIRContext *context,
                                                 const Properties &properties) {
  Builder builder(context);
  Properties copy = properties;
  const InstructionInfo &info = copy.instruction.getInfo();
  SmallVector<StringRef> names = {info.mnemonic};
  for (Mod modifier :
       ArrayRef(copy.instruction.modifiers).take_front(info.fields.size()))
    names.push_back(modifier == Mod::None ? "" : stringifyMod(modifier));
  SmallVector<int32_t> numbers;
  visitNumbers(copy, [&](auto member) { numbers.push_back(int32_t(member)); });
  return builder.getDictionaryAttr(
      {{"names", builder.getStrArrayAttr(names)},
       {"numbers", builder.getDenseI32ArrayAttr(numbers)}});
}

LogicalResult InstPropertyHooks::setPropertiesFromAttr(
    Properties &properties, Attribute attribute,
    function_ref<InFlightDiagnostic()> emitError) {
  auto fail = [&] { return emitError() << "malformed sass instruction"; };
  auto dictionary = dyn_cast<DictionaryAttr>(attribute);
  if (!dictionary)
    return fail();
  auto names = dictionary.getAs<ArrayAttr>("names");
  auto numbers = dictionary.getAs<DenseI32ArrayAttr>("numbers");
  if (!names || !numbers || names.empty() ||
      !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return fail();

  auto keywords = llvm::to_vector(names.getAsValueRange<StringAttr>());
  const auto *info = llvm::find_if(
      instructionTable, [&](auto &row) { return row.mnemonic == keywords[0]; });
  if (info == instructionTable.end() ||
      info->fields.size() + 1 < keywords.size())
    return fail();
  // Fields that are left out at the end keep their defaults.
  properties.instruction = Instruction::get(info->opcode);
  for (auto [keyword, modifier] : llvm::zip(llvm::drop_begin(keywords),
                                            properties.instruction.modifiers)) {
    std::optional<Mod> named =
        keyword.empty() ? Mod::None : symbolizeMod(keyword);
    if (!named)
      return fail();
    modifier = *named;
  }

  int64_t next = 0;
  visitNumbers(properties, [&]<typename Member>(Member &member) {
    if (next++ < numbers.size())
      member = Member(numbers[next - 1]);
  });
  return next == numbers.size() ? success() : LogicalResult(fail());
}

LogicalResult InstPropertyHooks::readProperties(DialectBytecodeReader &reader,
                                                OperationState &state) {
  Attribute attribute;
  if (failed(reader.readAttribute(attribute)))
    return failure();
  return setPropertiesFromAttr(state.getOrAddProperties<Properties>(),
                               attribute, [&] { return reader.emitError(); });
}

void Inst::writeProperties(DialectBytecodeWriter &writer) {
  writer.writeAttribute(getPropertiesAsAttr(getContext(), getProperties()));
}

llvm::hash_code
InstPropertyHooks::computePropertiesHash(const Properties &properties) {
  const Instruction &instruction = properties.instruction;
  uint64_t mixed = 0;
  for (Mod modifier : instruction.modifiers)
    mixed = mixed * 31 + unsigned(modifier);
  for (const Operand &source : instruction.getSources())
    mixed = (mixed * 31 + source.flags) * 8191 + source.value;
  return llvm::hash_value(mixed);
}

std::optional<Attribute> InstPropertyHooks::getInherentAttr(
    MLIRContext *context, const Properties &properties, StringRef name) {
  if (name != takenArgumentsName)
    return std::nullopt;
  return DenseI32ArrayAttr::get(context, {int(properties.numTakenArguments)});
}

void InstPropertyHooks::setInherentAttr(Properties &properties, StringRef name,
                                        Attribute value) {
  auto sizes = dyn_cast_or_null<DenseI32ArrayAttr>(value);
  if (name == takenArgumentsName && sizes && sizes.size() == 1)
    properties.numTakenArguments = sizes[0];
}
