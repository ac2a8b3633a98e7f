//===- InstProperties.cpp - An instruction's property as an attribute -----===//
//
// The generic syntax and bytecode store it. Opcode and modifiers go by name, so
// that stored IR outlives changes to the table.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Inst.h"
#include "PtxOpt/Support/NamedNumbers.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// What `InstProperties::attributes` may hold. docs/architecture.md explains
/// them.
static constexpr StringLiteral rareNames[] = {
    "callee",   "clobbers",    "converges", "follows_abi", "inst",
    "noreturn", "offset_of",   "pinned",    "prototype",   "quiet",
    "saves",    "stack_bytes", "uniform"};

static constexpr std::array<StringRef, 7> kindNames = {
    "none",      "register", "zero", "stack_pointer",
    "immediate", "constant", "label"};
static constexpr std::array<StringRef, numRegisterFiles> fileNames = {
    "r", "p", "ur", "up", "slot"};
static constexpr std::array<StringRef, 9> swizzleNames = {
    "none", "h0_h0", "h1_h1", "h0_nh1", "f32", "b0", "b1", "b2", "b3"};

template <typename Visitor>
static void visitMembers(Operand &operand, Visitor &visit) {
  visit("kind", operand.kind, kindNames);
  visit("file", operand.file, fileNames);
  visit("width", operand.width);
  visit("flags", operand.flags);
  visit("swizzle", operand.swizzle, swizzleNames);
  visit("bank", operand.bank);
  visit("value", operand.value);
}

template <typename Visitor>
static void visitMembers(InstProperties &properties, Visitor &visit) {
  Control &control = properties.instruction.control;
  visit("object", properties.object);
  visit("tied", properties.numTied);
  visit("unlikely", properties.unlikely);
  visit("taken_arguments", properties.numTakenArguments);
  visit("stall", control.stall);
  visit("yield", control.yield);
  visit("write_scoreboard", control.writeScoreboard, Control::noScoreboard);
  visit("read_scoreboard", control.readScoreboard, Control::noScoreboard);
  visit("wait_mask", control.waitMask);
}

/// Calls `visit` on each operand, with a name such as `sources.a`.
static void visitOperands(Instruction &instruction,
                          function_ref<void(const Twine &, Operand &)> visit) {
  const InstructionInfo &info = instruction.getInfo();
  visit("guard", instruction.guard);
  for (auto [slot, dest] : llvm::zip(info.dests, instruction.dests))
    visit("dests." + slot.name, dest);
  for (auto [slot, source] : llvm::zip(info.sources, instruction.sources))
    visit("sources." + slot.name, source);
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
  NumberWriter writer{builder, properties.attributes.getAll()};
  writer.entries.append("names", builder.getStrArrayAttr(names));
  visitMembers(copy, writer);
  visitOperands(copy.instruction, [&](const Twine &name, Operand &operand) {
    NumberWriter members{builder};
    visitMembers(operand, members);
    if (!members.entries.empty())
      writer.entries.append(name.str(), members.finish());
  });
  return writer.finish();
}

/// Reads the mnemonic, and then the modifiers.
static bool readNames(Instruction &instruction, ArrayAttr names) {
  if (!names || names.empty() ||
      !llvm::all_of(names, llvm::IsaPred<StringAttr>))
    return false;
  auto keywords = llvm::to_vector(names.getAsValueRange<StringAttr>());
  const auto *info = llvm::find_if(
      instructionTable, [&](auto &row) { return row.mnemonic == keywords[0]; });
  if (info == instructionTable.end() ||
      info->fields.size() + 1 < keywords.size())
    return false;
  // Fields that are left out at the end keep their defaults.
  instruction = Instruction::get(info->opcode);
  for (auto [keyword, modifier] :
       llvm::zip(llvm::drop_begin(keywords), instruction.modifiers)) {
    std::optional<Mod> named =
        keyword.empty() ? Mod::None : symbolizeMod(keyword);
    if (!named)
      return false;
    modifier = *named;
  }
  return true;
}

/// Release 0.1 stored every member in one list, in the order of the visits.
static bool readNumberList(InstProperties &properties, ArrayRef<int32_t> list) {
  size_t next = 0;
  auto read = [&]<typename Member>(StringRef, Member &member, auto &&...) {
    if (next++ < list.size())
      member = Member(list[next - 1]);
  };
  visitMembers(properties, read);
  visitOperands(properties.instruction, [&](const Twine &, Operand &operand) {
    visitMembers(operand, read);
  });
  return next == list.size();
}

static bool readProperties(InstProperties &properties, DictionaryAttr entries) {
  if (!entries ||
      !readNames(properties.instruction, entries.getAs<ArrayAttr>("names")))
    return false;
  if (auto list = entries.getAs<DenseI32ArrayAttr>("numbers"))
    return readNumberList(properties, list);
  for (StringRef name : rareNames)
    if (Attribute value = entries.get(name))
      properties.attributes.set(name, value);
  NumberReader reader{entries};
  visitMembers(properties, reader);
  visitOperands(
      properties.instruction, [&](const Twine &name, Operand &operand) {
        operand = {};
        Attribute entry = entries.get(name.str());
        NumberReader members{dyn_cast_or_null<DictionaryAttr>(entry)};
        if (members.entries)
          visitMembers(operand, members);
        reader.isValid &= !entry || (members.entries && members.isValid);
      });
  return reader.isValid;
}

LogicalResult InstPropertyHooks::setPropertiesFromAttr(
    Properties &properties, Attribute attribute,
    function_ref<InFlightDiagnostic()> emitError) {
  if (!::readProperties(properties, dyn_cast<DictionaryAttr>(attribute)))
    return emitError() << "malformed sass instruction";
  return success();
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
  if (llvm::is_contained(rareNames, name))
    return properties.attributes.get(name);
  if (name != takenArgumentsName)
    return std::nullopt;
  return DenseI32ArrayAttr::get(context, {int(properties.numTakenArguments)});
}

void InstPropertyHooks::setInherentAttr(Properties &properties, StringRef name,
                                        Attribute value) {
  if (llvm::is_contained(rareNames, name))
    properties.attributes.set(name, value);
  auto sizes = dyn_cast_or_null<DenseI32ArrayAttr>(value);
  if (name == takenArgumentsName && sizes && sizes.size() == 1)
    properties.numTakenArguments = sizes[0];
}
