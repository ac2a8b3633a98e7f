//===- Simulator.h - A GPU on the CPU ---------------------------*- C++ -*-===//
//
// Runs the bytes of a cubin, and stops where the GPU would silently go wrong.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SIMULATOR_SIMULATOR_H
#define PTXOPT_SIMULATOR_SIMULATOR_H

#include "PtxOpt/Simulator/GlobalMemory.h"
#include "PtxOpt/Simulator/Texture.h"
#include "PtxOpt/Target/Cubin/Cubin.h"

#include "llvm/ADT/StringMap.h"

#include <memory>

namespace ptxopt::sim {

struct Step;

/// A cubin that has been loaded into a device's memory and relocated.
class Module {
public:
  static llvm::Expected<std::unique_ptr<Module>>
  load(llvm::ArrayRef<uint8_t> image, GlobalMemory &memory);
  ~Module();

  /// A place in the code.
  struct Location {
    const cubin::Function *function;
    uint32_t offset;
  };

  const cubin::Cubin &getCubin() const { return cubin; }
  GlobalMemory &getMemory() const { return memory; }
  uint64_t getAddress(const cubin::Function &function) const;
  uint64_t getAddress(const cubin::Variable &variable) const;
  uint64_t getAddress(cubin::SegmentKind segment) const {
    return segmentAddresses[unsigned(segment)];
  }
  std::optional<Location> locate(uint64_t address) const;
  /// The name of the undefined function at `address`; empty if there is none.
  llvm::StringRef findExtern(uint64_t address) const;

  /// Decodes on first use. Null where there is no instruction that can run.
  const Step *fetch(uint64_t address);

private:
  Module(cubin::Cubin cubin, GlobalMemory &memory);
  llvm::Error relocate(llvm::MutableArrayRef<uint8_t> bytes,
                       llvm::ArrayRef<cubin::Relocation> relocations) const;

  struct Symbol {
    uint64_t address;
    bool isConstant = false;
  };

  cubin::Cubin cubin;
  GlobalMemory &memory;
  std::array<uint64_t, cubin::numSegmentKinds> segmentAddresses = {};
  std::vector<uint64_t> functionAddresses;
  llvm::StringMap<Symbol> symbols;
  /// One for each word of all the functions.
  std::vector<std::unique_ptr<Step>> steps;
};

struct Launch {
  const cubin::Function *kernel;
  cubin::Dimensions grid;
  cubin::Dimensions block;
  uint32_t dynamicSharedBytes;
  std::vector<uint8_t> parameters;
  /// The handle of a texture or surface is its index here, plus one.
  llvm::ArrayRef<Texture> textures;
  /// For each thread's recursion and `alloca`; a larger frame gets its size.
  uint32_t stackBytes = defaultStackBytes;
  static constexpr uint32_t defaultStackBytes = 1024;
  /// The kernel's own, unless the launch gives one.
  std::optional<cubin::Dimensions> cluster = kernel->requiredCluster;
};

struct Options {
  /// Chooses the order of warps and of the two sides of a branch.
  uint64_t seed = 0;
  /// After so many instructions that change no memory and end no thread, the
  /// kernel counts as deadlocked.
  uint64_t patience = 30'000'000;
  /// Where to list the instructions that run, with their results.
  llvm::raw_ostream *trace = nullptr;
  /// The one thread to trace, counted across the grid; all if absent.
  std::optional<uint64_t> tracedThread;
  /// If not empty, how often each opcode ran is added here, by `sass::Opcode`.
  llvm::MutableArrayRef<uint64_t> counts;
};

/// Fails if the GPU would refuse the launch.
llvm::Error validate(const Launch &launch, const TargetInfo &target);

/// Runs a valid launch to its end, or to its first fault.
llvm::Error run(Module &module, const Launch &launch, const Options &options);

} // namespace ptxopt::sim

#endif // PTXOPT_SIMULATOR_SIMULATOR_H
