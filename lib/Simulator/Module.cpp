//===- Module.cpp - Loads a cubin and decodes its code --------------------===//

#include "Execution.h"

#include "PtxOpt/Target/SASS/Encoding.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using cubin::Relocation;
using sass::wordBytes;

/// Code lies in no allocation: it can be run but not read. Its addresses fit
/// the immediate of an `Operand`.
static constexpr uint64_t codeBase = 0x2000'0000;
static constexpr uint64_t externBase = 0x1000'0000;

Module::Module(cubin::Cubin contents, GlobalMemory &memory)
    : cubin(std::move(contents)), memory(memory) {
  for (const cubin::Function &function : cubin.functions) {
    uint64_t address = codeBase + steps.size() * wordBytes;
    functionAddresses.push_back(address);
    symbols[function.name] = {address};
    // The gap stops a function that runs off its end.
    steps.resize(steps.size() + function.text.size() / wordBytes + 1);
  }
  for (auto [index, name] : llvm::enumerate(cubin.externFunctions))
    symbols[name] = {externBase + index * wordBytes};
  // LLVM widens a load of a variable's last bytes as far as it is aligned.
  for (auto [segment, address] : llvm::zip(cubin.segments, segmentAddresses))
    address = memory.allocate(llvm::alignTo(segment.size, segment.alignment));
  for (const cubin::Variable &variable : cubin.variables)
    symbols[variable.name] = {getAddress(variable),
                              variable.segment ==
                                  cubin::SegmentKind::Constants};
}

Module::~Module() {
  for (uint64_t address : segmentAddresses)
    memory.release(address);
}

llvm::Expected<std::unique_ptr<Module>>
Module::load(llvm::ArrayRef<uint8_t> image, GlobalMemory &memory) {
  llvm::Expected<cubin::Cubin> contents = cubin::read(image);
  if (!contents)
    return contents.takeError();
  if (contents->isRelocatable)
    return llvm::createStringError("the cubin has not been linked");
  if (!contents->descriptorSizes.empty() || contents->hasSeparateSamplers)
    return llvm::createStringError("CUDA's driver supports neither separate "
                                   "samplers nor queries for more than a size");
  std::unique_ptr<Module> module(new Module(std::move(*contents), memory));

  for (auto [segment, address] :
       llvm::zip(module->cubin.segments, module->segmentAddresses)) {
    if (!address)
      return llvm::createStringError("the cubin's variables are too large");
    segment.data.resize(segment.size);
    if (llvm::Error error = module->relocate(segment.data, segment.relocations))
      return error;
    llvm::copy(segment.data, memory.find(address, segment.size));
  }
  for (cubin::Function &function : module->cubin.functions) {
    cubin::Segment &literals = function.literals;
    literals.data.resize(literals.size);
    if (llvm::Error error = llvm::joinErrors(
            module->relocate(function.text, function.relocations),
            module->relocate(literals.data, literals.relocations)))
      return error;
  }
  return module;
}

llvm::Error Module::relocate(llvm::MutableArrayRef<uint8_t> bytes,
                             llvm::ArrayRef<Relocation> relocations) const {
  using namespace llvm::support::endian;
  for (const Relocation &relocation : relocations) {
    auto symbol = symbols.find(relocation.symbol);
    if (symbol == symbols.end())
      return llvm::createStringError("undefined symbol " + relocation.symbol);
    if (symbol->second.isConstant && !relocation.isGeneric())
      return llvm::createStringError(
          "the driver relocates only the generic address of the constant " +
          relocation.symbol);
    uint64_t address = symbol->second.address + relocation.addend;
    uint8_t *place = &bytes[relocation.offset];
    if (std::optional<unsigned> byte = relocation.getByte()) {
      *place = address >> 8 * *byte;
      continue;
    }
    switch (relocation.kind) {
    case Relocation::Address:
    case Relocation::GenericAddress:
    case Relocation::KernelHandle:
      write64le(place, address);
      break;
    case Relocation::LowImmediate:
    case Relocation::LowKernelHandle:
      write32le(place + 4, address);
      break;
    case Relocation::HighImmediate:
    case Relocation::HighKernelHandle:
      write32le(place + 4, address >> 32);
      break;
    case Relocation::CallTarget:
      if (cubin.target->kind == Generation::Ampere) {
        write64le(place + 4, read64le(place + 4) | address);
        break;
      }
      // The word holds bits 2 to 9 from its bit 16, and the rest from bit 34.
      place[2] = address >> 2;
      write64le(place + 4, read64le(place + 4) | address >> 10 << 2);
      break;
    default:
      llvm_unreachable("the reader takes no other kind in code or data");
    }
  }
  return llvm::Error::success();
}

uint64_t Module::getAddress(const cubin::Function &function) const {
  return functionAddresses[&function - cubin.functions.data()];
}

uint64_t Module::getAddress(const cubin::Variable &variable) const {
  return getAddress(variable.segment) + variable.offset;
}

std::optional<Module::Location> Module::locate(uint64_t address) const {
  auto after = llvm::upper_bound(functionAddresses, address);
  if (after == functionAddresses.begin() || address % wordBytes)
    return std::nullopt;
  const cubin::Function &function =
      cubin.functions[after - functionAddresses.begin() - 1];
  uint64_t offset = address - after[-1];
  if (offset + wordBytes > function.text.size())
    return std::nullopt;
  return Location{&function, uint32_t(offset)};
}

llvm::StringRef Module::findExtern(uint64_t address) const {
  uint64_t index = (address - externBase) / wordBytes;
  if (index >= cubin.externFunctions.size())
    return {};
  return cubin.externFunctions[index];
}

const Step *Module::fetch(uint64_t address) {
  uint64_t index = (address - codeBase) / wordBytes;
  if (index < steps.size() && steps[index] && address % wordBytes == 0)
    return steps[index].get();

  std::optional<Location> location = locate(address);
  if (!location)
    return nullptr;
  std::optional<sass::Instruction> instruction =
      sass::decode(sass::readWord(location->function->text, location->offset),
                   location->offset, *cubin.target);
  if (!instruction)
    return nullptr;
  steps[index] = std::make_unique<Step>(
      *instruction, address - location->offset, *cubin.target);
  return steps[index].get();
}
