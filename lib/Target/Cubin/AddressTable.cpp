//===- AddressTable.cpp - What cannot be read from bank 4 -----------------===//
//
// The driver and nvlink resolve some symbols only outside the address table,
// and the operands that read those are redirected here:
//
// - The handle of a reference lies in bank 0. Device functions read it too, so
//   it has one place, past the parameters of all kernels.
// - The size of a descriptor is an immediate. So is whatever lies past the
//   table's first bank.
// - An object has no bank 4, so there every address is an immediate. What is
//   read by an instruction that can take none moves to bank 3.
//
//===----------------------------------------------------------------------===//

#include "Translation.h"

#include "PtxOpt/Target/Cubin/AddressTable.h"
#include "PtxOpt/Target/SASS/Encoding.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Endian.h"

using namespace ptxopt::sass;

namespace ptxopt::cubin {
namespace {

constexpr StringLiteral tableName = "ptxopt.addresses";
constexpr unsigned handleBank = 0, constantBank = 3;
constexpr unsigned handleBytes = 4;

class TableSettler {
public:
  TableSettler(Cubin &cubin, Location location)
      : cubin(cubin), table(cubin[SegmentKind::Addresses]), location(location) {
  }
  LogicalResult run();

private:
  LogicalResult takeSlots();
  Relocation::Kind getImmediateKind(const Relocation &slot, bool isHigh) const;
  bool makeImmediate(Instruction &instruction, Operand &source,
                     Function &function, uint32_t address);
  void redirect(Instruction &instruction, Function &function, uint32_t address);
  LogicalResult redirect(Function &function);
  LogicalResult moveToConstants();

  Cubin &cubin;
  Segment &table;
  Location location;
  /// What stands in for a slot, by the slot's offset. Only a handle has an
  /// offset of its own.
  DenseMap<uint64_t, Relocation> replacements;
  /// The other slots that hold an address.
  DenseMap<uint64_t, Relocation> addresses;
  llvm::StringSet<> constants;
  /// Whether an object's code still reads the table.
  bool isRead = false;
};

LogicalResult TableSettler::takeSlots() {
  llvm::StringMap<Relocation> bySymbol;
  auto add = [&](const Relocation &replacement) {
    bySymbol[replacement.symbol] = replacement;
  };
  for (const UnplacedVariable &variable : cubin.unplacedVariables)
    if (variable.space == UnplacedVariable::Space::Shared)
      add({0, Relocation::SharedImmediate, variable.name});
  for (const std::string &name : cubin.descriptorSizes)
    add({0, Relocation::SizeImmediate, name});

  uint64_t parameterBase = cubin.target->bank0.parameters, end = parameterBase;
  for (const Function &function : cubin.functions)
    end = std::max(end,
                   parameterBase + llvm::alignTo(function.getParameterBytes(),
                                                 uint64_t(handleBytes)));
  static constexpr Relocation::Kind handleKinds[] = {Relocation::TextureHandle,
                                                     Relocation::SamplerHandle,
                                                     Relocation::SurfaceHandle};
  for (const Reference &reference : cubin.references) {
    add({end, handleKinds[unsigned(reference.kind)], reference.name});
    end += handleBytes;
  }
  if (end > bankBytes)
    return emitError(location) << "parameters and references take more than "
                               << bankBytes - parameterBase << " bytes";

  std::erase_if(table.relocations, [&](const Relocation &slot) {
    auto found = bySymbol.find(slot.symbol);
    return found != bySymbol.end() &&
           replacements.try_emplace(slot.offset, found->second).second;
  });
  for (const Relocation &slot : table.relocations)
    addresses.try_emplace(slot.offset, slot);
  for (const Variable &variable : cubin.variables)
    if (variable.segment == SegmentKind::Constants)
      constants.insert(variable.name);
  for (const UnplacedVariable &variable : cubin.unplacedVariables)
    if (variable.space == UnplacedVariable::Space::Constant)
      constants.insert(variable.name);
  return success();
}

Relocation::Kind TableSettler::getImmediateKind(const Relocation &slot,
                                                bool isHigh) const {
  if (constants.contains(slot.symbol))
    return Relocation::ConstantImmediate;
  Relocation::Kind low =
      slot.kind == Relocation::KernelHandle     ? Relocation::LowKernelHandle
      : slot.kind == Relocation::UnifiedAddress ? Relocation::LowUnifiedAddress
                                                : Relocation::LowImmediate;
  return Relocation::Kind(low + isHigh);
}

/// Returns whether `instruction` can have the word that `source` reads as an
/// immediate.
bool TableSettler::makeImmediate(Instruction &instruction, Operand &source,
                                 Function &function, uint32_t address) {
  uint32_t offset = *getTableOffset(source);
  auto slot = addresses.find(llvm::alignDown(offset, 8));
  bool isMove = instruction.opcode == Opcode::ULDC
                    ? instruction.has(Mod::B32)
                    : instruction.opcode != Opcode::LDC && !source.flags &&
                          instruction.getSourceWidth(
                              &source - instruction.sources.data()) == 1;
  if (!isMove || offset + 4 > table.size ||
      (slot != addresses.end() && slot->second.isGeneric()))
    return false;
  // These two have the same timing.
  if (instruction.opcode == Opcode::ULDC)
    instruction.opcode = Opcode::UMOV;
  source =
      Operand::immediate(llvm::support::endian::read32le(&table.data[offset]));
  if (slot == addresses.end())
    return true;
  const auto &[_, kind, symbol, addend] = slot->second;
  function.relocations.push_back(
      {address, getImmediateKind(slot->second, offset % 8), symbol, addend});
  return true;
}

void TableSettler::redirect(Instruction &instruction, Function &function,
                            uint32_t address) {
  Operand *source =
      llvm::find_if(instruction.sources, [](const Operand &operand) {
        return getTableOffset(operand);
      });
  if (source == instruction.sources.end())
    return;
  auto relocate = [&](Relocation::Kind kind, StringRef symbol,
                      int64_t addend = 0) {
    source->value = 0;
    function.relocations.push_back({address, kind, symbol.str(), addend});
  };
  Relocation::Kind constantKind =
      instruction.opcode == Opcode::LDC || instruction.opcode == Opcode::ULDC
          ? Relocation::LoadedConstant
          : Relocation::ConstantOperand;
  uint32_t offset = *getTableOffset(*source);
  auto found = replacements.find(offset);
  if (found == replacements.end()) {
    if ((!cubin.isRelocatable && offset < bankBytes) ||
        makeImmediate(instruction, *source, function, address))
      return;
    isRead = true;
    source->bank = constantBank;
    return relocate(constantKind, tableName, offset);
  }

  const Relocation &replacement = found->second;
  if (!replacement.offset) {
    source->kind = Operand::Kind::Immediate;
    // These two have the same timing.
    if (instruction.opcode == Opcode::ULDC && instruction.has(Mod::B32))
      instruction.opcode = Opcode::UMOV;
    return relocate(replacement.kind, replacement.symbol);
  }
  source->bank = handleBank;
  if (cubin.isRelocatable)
    return relocate(constantKind, replacement.symbol);
  source->value = replacement.offset;
  function.handles.push_back(replacement);
}

LogicalResult TableSettler::redirect(Function &function) {
  std::vector<uint8_t> text;
  for (uint32_t address = 0; address != function.text.size();
       address += wordBytes) {
    Instruction instruction =
        *decode(readWord(function.text, address), address, *cubin.target);
    redirect(instruction, function, address);
    llvm::Expected<Word> word = encode(instruction, address, *cubin.target);
    if (!word)
      return emitError(location)
             << "cannot relocate an operand in '" << function.name
             << "': " << llvm::toString(word.takeError());
    appendWord(text, *word);
  }
  function.text = std::move(text);
  return success();
}

LogicalResult TableSettler::moveToConstants() {
  Segment &constants = cubin[SegmentKind::Constants];
  uint64_t start = llvm::alignTo(constants.size, table.alignment);
  if (start + table.size > bankBytes)
    return emitError(location) << "constants and addresses take more than "
                               << bankBytes << " bytes";
  cubin.variables.push_back({tableName.str(), Linkage::Local,
                             SegmentKind::Constants, start, table.size});
  constants.data.resize(start);
  llvm::append_range(constants.data, table.data);
  constants.size = start + table.size;
  constants.alignment = std::max(constants.alignment, table.alignment);
  for (Relocation &relocation : table.relocations) {
    relocation.offset += start;
    constants.relocations.push_back(std::move(relocation));
  }
  table = {};
  return success();
}

LogicalResult TableSettler::run() {
  if (!table.size)
    return success();
  if (failed(takeSlots()))
    return failure();
  if (replacements.empty() && !cubin.isRelocatable && table.size <= bankBytes)
    return success();
  for (Function &function : cubin.functions)
    if (failed(redirect(function)))
      return failure();
  if (isRead && !cubin.isRelocatable)
    return emitError(location) << "needs --sass-isolate-addresses first";
  if (isRead)
    return moveToConstants();
  table.size = cubin.isRelocatable ? 0 : std::min(table.size, bankBytes);
  table.data.resize(table.size);
  std::erase_if(table.relocations, [&](const Relocation &slot) {
    return slot.offset >= table.size;
  });
  return success();
}

} // namespace

LogicalResult settleAddressTable(Cubin &cubin, Location location) {
  return TableSettler(cubin, location).run();
}

} // namespace ptxopt::cubin
