//===- Execution.h - One instruction on one path of a warp ------*- C++ -*-===//

#ifndef PTXOPT_LIB_SIMULATOR_EXECUTION_H
#define PTXOPT_LIB_SIMULATOR_EXECUTION_H

#include "Machine.h"
#include "PtxOpt/Simulator/Float.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

#include <cstring>

namespace ptxopt::sim {

using sass::Field;
using sass::Mod;
using sass::Opcode;
using sass::Operand;
using sass::Space;

class Execution;

/// What an instruction does. It is called if its guard lets any lane in.
using Semantics = void (*)(Execution &);

inline void doNothing(Execution &) {}

// Each family knows its own rows, and gives null for the others.
Semantics findIntegerSemantics(Opcode opcode);
Semantics findFloatSemantics(Opcode opcode);
Semantics findConversionSemantics(Opcode opcode);
Semantics findMemorySemantics(Opcode opcode);
Semantics findWarpSemantics(Opcode opcode);
Semantics findControlSemantics(Opcode opcode);
Semantics findTensorSemantics(Opcode opcode);
Semantics findAsyncSemantics(Opcode opcode);
Semantics findTextureSemantics(Opcode opcode);

/// The lanes of a collective exchange may be at different addresses. If so,
/// this leaves the path's operand for the others and makes it wait for theirs.
bool waitsForPartners(Execution &e);

/// Runs one of the driver's functions for the active lanes.
void callDeviceRuntime(Execution &e, llvm::StringRef name);

/// One lane's place in a texture.
struct TexturePoint {
  Mod geometry;
  /// The layer, if there is one, and then the coordinates.
  llvm::SmallVector<uint32_t, 4> words;
  std::array<int32_t, 3> offsets = {};
};
using Texel = std::array<uint32_t, 4>;
/// What `TEX` gives there.
Texel sampleTexture(Execution &e, unsigned lane, uint32_t handle,
                    const TexturePoint &point);

/// Updates `memory` as an atomic or a reduction of this type does.
void reduce(Mod operation, Mod type, uint8_t *memory, const uint8_t *operand);
/// The bytes of a `Size` or `Type` choice.
unsigned getNumBytes(Mod type);
bool isSignedType(Mod type);
/// The format of the elements of any float type but f64.
FloatFormat getFloatFormat(Mod type);
/// Where the element for one half of the result starts in a source.
unsigned getSwizzleShift(sass::Swizzle swizzle, unsigned half);

/// The lanes in which one source is less than another, and so on.
struct Ordering {
  LaneMask satisfies(Mod comparison) const;

  LaneMask less = 0;
  LaneMask equal = 0;
  LaneMask unordered = 0;
};

/// A decoded instruction, with what is worth working out only once.
struct Step {
  Step(const sass::Instruction &instruction, uint64_t functionAddress,
       const TargetInfo &target);

  sass::Instruction instruction;
  /// Labels count from here.
  uint64_t functionAddress;
  Semantics semantics = nullptr;
  Timing timing;
};

/// What a register holds until it is written: different in every lane.
inline Words getPoison(unsigned number) {
  return mapLanes(
      [&](unsigned lane) { return 0xdead0001 | number << 8 | lane << 3; });
}

template <typename T>
T loadAs(const uint8_t *memory) {
  T value;
  std::memcpy(&value, memory, sizeof(T));
  return value;
}
template <typename T>
void storeAs(uint8_t *memory, T value) {
  std::memcpy(memory, &value, sizeof(T));
}

/// The operands and the surroundings of a running instruction. A uniform
/// operand reads the same in all lanes, so one function serves a row and its
/// twin.
class Execution {
public:
  Execution(Grid &grid, Warp &warp, const Step &step, uint64_t address);

  bool has(Mod modifier) const { return instruction.has(modifier); }
  Mod get(Field field) const { return instruction.get(field); }
  Rounding getRounding() const;
  const Operand &getSource(unsigned slot) const {
    return instruction.sources[slot];
  }
  uint32_t getImmediate(unsigned slot) const { return getSource(slot).value; }
  uint64_t getLabel(unsigned slot) const {
    return step.functionAddress + int32_t(getSource(slot).value);
  }

  /// One word of a source, without its flags; zero if the slot is unused.
  Words read(unsigned slot, unsigned word = 0);
  /// A source of one or two words.
  DoubleWords readWide(unsigned slot);
  /// A source of up to four words, as it would lie in memory.
  LaneBytes readBytes(unsigned slot);
  /// A source with `-` and `~` applied.
  Words readInteger(unsigned slot);
  /// One element of a float source: its plain bits, its bits after `-`, `|`
  /// and `.ftz`, and the value of those.
  Words readElement(unsigned slot, FloatFormat format, unsigned half = 0);
  Words readFloatBits(unsigned slot, FloatFormat format, unsigned half = 0);
  PerLane<double> readNumbers(unsigned slot, FloatFormat format,
                              unsigned half = 0);
  PerLane<double> readDoubles(unsigned slot);
  /// The lanes where a predicate source holds.
  LaneMask test(unsigned slot) const { return test(getSource(slot)); }
  LaneMask test(const Operand &predicate) const;

  void write(const Words &value, unsigned slot = 0, unsigned word = 0);
  void writeWide(const DoubleWords &value, unsigned slot = 0);
  void writePredicate(LaneMask value, unsigned slot = 0) {
    writePredicate(value, instruction.dests[slot]);
  }
  void writePredicate(LaneMask value, const Operand &dest);
  /// Joins the answer of a comparison with its predicate source.
  LaneMask combine(LaneMask holds) const;
  void writeComparison(LaneMask first, LaneMask second);
  /// Fills the result from the memory that `find(lane, size)` gives.
  void
  writeLoaded(Mod type,
              llvm::function_ref<const uint8_t *(unsigned, unsigned)> find);
  /// Writes `function(lane)` to the first result.
  template <typename Function>
  void compute(Function function) {
    write(mapLanes(function));
  }

  /// The sum of the register, base and offset in the three slots from `first`.
  DoubleWords readAddress(Space space, unsigned first = 0);
  /// The `size` bytes at `address`. After a fault, they are scratch memory.
  uint8_t *access(Space space, uint64_t address, unsigned size, unsigned lane);
  /// Likewise for the shared memory of any CTA of the cluster.
  uint8_t *accessCluster(uint32_t address, unsigned size, unsigned lane);
  const uint8_t *accessConstant(unsigned bank, uint32_t offset, unsigned size,
                                unsigned lane);

  void fail(unsigned lane, const llvm::Twine &problem) {
    grid.fail(warp, lane, address, problem);
  }
  void fail(const llvm::Twine &problem) { fail(getFirstLane(lanes), problem); }
  bool hasFailed() const { return !grid.fault.empty(); }
  /// Fails if some of `needed` are running on another path.
  void requireConverged(LaneMask needed = allLanes);

  Grid &grid;
  Warp &warp;
  const Step &step;
  const sass::Instruction &instruction;
  const uint64_t address;
  /// The lanes that have reached the instruction, and those that its guard lets
  /// in.
  const LaneMask pathLanes;
  const LaneMask lanes;

private:
  uint8_t *checkAccess(uint8_t *memory, llvm::StringRef space, uint64_t address,
                       unsigned size, unsigned lane);
  void noteUniformWrite(RegisterId id, bool changes);

  std::array<uint8_t, 128> scratch;
};

} // namespace ptxopt::sim

#endif // PTXOPT_LIB_SIMULATOR_EXECUTION_H
