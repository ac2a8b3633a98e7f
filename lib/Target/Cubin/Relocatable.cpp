//===- Relocatable.cpp - What the linker needs to know of the code --------===//
//
// Code finds every variable through the address table, so passes see no
// relocations. Here each operand that reads the table gets one. nvlink places
// shared variables only for code that names them, so their slots become
// immediates instead.
//
//===----------------------------------------------------------------------===//

#include "Translation.h"

#include "PtxOpt/Target/SASS/Encoding.h"
#include "llvm/ADT/StringSet.h"

using namespace ptxopt::sass;

namespace ptxopt::cubin {

static constexpr StringLiteral tableName = "ptxopt.addresses";
static constexpr unsigned constantBank = 3, tableBank = 4;

/// The symbols of the shared variables, by the offset of their slot.
using SharedSlots = DenseMap<uint64_t, std::string>;

static SharedSlots takeSharedSlots(Cubin &cubin) {
  llvm::StringSet<> shared;
  for (const UnplacedVariable &variable : cubin.unplacedVariables)
    if (variable.space == UnplacedVariable::Space::Shared)
      shared.insert(variable.name);
  SharedSlots slots;
  std::erase_if(
      cubin[SegmentKind::Addresses].relocations,
      [&](const Relocation &relocation) {
        return shared.contains(relocation.symbol) &&
               slots.try_emplace(relocation.offset, relocation.symbol).second;
      });
  return slots;
}

/// Clears the operand that reads the table, if there is one, for the linker.
static std::optional<Relocation> relocate(Instruction &instruction,
                                          uint32_t address,
                                          const SharedSlots &sharedSlots) {
  Operand *source =
      llvm::find_if(instruction.sources, [](const Operand &operand) {
        return operand.isConstant() && operand.bank == tableBank;
      });
  if (source == instruction.sources.end())
    return std::nullopt;
  uint32_t offset = std::exchange(source->value, 0);
  auto slot = sharedSlots.find(offset);
  if (slot == sharedSlots.end()) {
    source->bank = constantBank;
    return Relocation{address, Relocation::ConstantOperand, tableName.str(),
                      offset};
  }
  source->kind = Operand::Kind::Immediate;
  // These two have the same timing.
  if (instruction.opcode == Opcode::ULDC && instruction.has(Mod::B32))
    instruction.opcode = Opcode::UMOV;
  return Relocation{address, Relocation::SharedImmediate, slot->second};
}

static LogicalResult relocate(Function &function,
                              const SharedSlots &sharedSlots,
                              Location location) {
  std::vector<uint8_t> text;
  for (uint32_t address = 0; address != function.text.size();
       address += wordBytes) {
    Instruction instruction =
        *decode(readWord(function.text, address), address);
    if (auto relocation = relocate(instruction, address, sharedSlots))
      function.relocations.push_back(*relocation);
    llvm::Expected<Word> word = encode(instruction, address);
    if (!word)
      return emitError(location)
             << "cannot relocate a shared variable in '" << function.name
             << "': " << llvm::toString(word.takeError());
    appendWord(text, *word);
  }
  function.text = std::move(text);
  return success();
}

LogicalResult moveAddressTable(Cubin &cubin, Location location) {
  Segment &table = cubin[SegmentKind::Addresses];
  if (!table.size)
    return success();
  SharedSlots sharedSlots = takeSharedSlots(cubin);
  for (Function &function : cubin.functions)
    if (failed(relocate(function, sharedSlots, location)))
      return failure();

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

} // namespace ptxopt::cubin
