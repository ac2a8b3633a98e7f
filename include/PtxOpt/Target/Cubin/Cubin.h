//===- Cubin.h - The contents of a cubin as plain data ----------*- C++ -*-===//
//
// What the driver needs of a cubin, without its ELF container. It needs no
// MLIR.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_TARGET_CUBIN_CUBIN_H
#define PTXOPT_TARGET_CUBIN_CUBIN_H

#include "PtxOpt/Analysis/Occupancy.h"
#include "PtxOpt/Support/TargetInfo.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ptxopt::cubin {

/// The size of a constant bank.
inline constexpr uint64_t bankBytes = 1 << 16;
/// How the names of the driver's functions for `tex.grad` start.
inline constexpr llvm::StringLiteral gradientSamplerPrefix =
    "__cuda_syscall_tex_grad_";
/// The registers that are declared beyond the highest one in use.
inline constexpr uint32_t reservedRegisters = Multiprocessor::hiddenRegisters;

enum class Linkage : uint8_t { Local, Visible, Weak };

/// Puts the address of `symbol`, plus `addend`, at `offset`.
struct Relocation {
  enum Kind : uint32_t {
    /// Four bytes: a place in a section of debugging data.
    SectionOffset = 1,
    /// Eight bytes. That of a constant is its offset in the bank, which only
    /// nvlink resolves.
    Address = 2,
    GenericAddress = 4,
    /// Eight bytes that let device code launch a kernel.
    KernelHandle = 35,
    /// One half of the address, as the immediate of the word at `offset`.
    LowImmediate = 56,
    HighImmediate = 57,
    /// The same for a `KernelHandle` and a `UnifiedAddress`; the next number is
    /// for the high half.
    LowKernelHandle = 62,
    HighKernelHandle = 63,
    LowUnifiedAddress = 112,
    /// The target of the `CALL.ABS` at `offset`. Its number in the file
    /// depends on the GPU.
    CallTarget = 75,
    /// Only in objects: the place of a shared or constant variable, as an
    /// immediate, and a whole `c[bank][offset]` operand. Only a load's offset
    /// counts bytes.
    SharedImmediate = 55,
    ConstantImmediate = 59,
    ConstantOperand = 64,
    LoadedConstant = 66,
    /// One of `Cubin::descriptorSizes`, as an immediate.
    SizeImmediate = SharedImmediate,
    /// Four bytes of bank 0: the handle that a `Reference` is bound to.
    TextureHandle = 6,
    SamplerHandle = 101,
    SurfaceHandle = 52,
    /// The lowest byte of an `Address`, a `GenericAddress` or a `KernelHandle`.
    /// The next seven numbers stand for its other bytes.
    AddressByte = 76,
    GenericAddressByte = 84,
    KernelHandleByte = 92,
    /// Only in objects: an address that is the same on every GPU, its lowest
    /// byte, and what the indirect `CALL.ABS` at `offset` adds to one.
    UnifiedAddress = 102,
    UnifiedAddressByte = 104,
    CallOffset = 114,
  };

  /// Which byte it puts, if it puts only one.
  std::optional<unsigned> getByte() const {
    unsigned index = kind - AddressByte;
    return index < 24 ? std::optional(index % 8) : std::nullopt;
  }
  bool isGeneric() const {
    return kind == GenericAddress ||
           (kind >= GenericAddressByte && kind < KernelHandleByte);
  }

  uint64_t offset;
  Kind kind;
  /// A variable, a function or one of the externs.
  std::string symbol;
  int64_t addend = 0;

  bool operator==(const Relocation &) const = default;
};

/// Bytes that are loaded together.
struct Segment {
  /// The bytes past those in `data` are zero.
  uint64_t size = 0;
  uint32_t alignment = 4;
  std::vector<uint8_t> data;
  std::vector<Relocation> relocations;

  bool operator==(const Segment &) const = default;
};

/// The segments that all functions share.
enum class SegmentKind : uint8_t {
  /// Constant bank 3, for `.const` variables.
  Constants,
  /// Constant bank 4, for addresses.
  Addresses,
  InitializedGlobals,
  ZeroedGlobals,
  /// `.unified` variables, which only objects have.
  Unified,
};
inline constexpr unsigned numSegmentKinds = 5;

struct Variable {
  std::string name;
  Linkage linkage = Linkage::Local;
  SegmentKind segment = SegmentKind::ZeroedGlobals;
  uint64_t offset = 0;
  uint64_t size = 0;
  bool isManaged = false;

  bool operator==(const Variable &) const = default;
};

/// A symbol of an object that the linker finds or places.
struct UnplacedVariable {
  enum class Space : uint8_t { Global, Constant, Shared };
  std::string name;
  Space space = Space::Global;
  /// None if it is undefined; only a shared one can be defined.
  std::optional<Linkage> linkage;
  uint64_t size = 0;
  uint32_t alignment = 1;
  bool isManaged = false;
  bool isUnified = false;

  bool operator==(const UnplacedVariable &) const = default;
};

/// The UUID that `.unified` gives a variable or function of an object.
struct UnifiedSymbol {
  std::string name;
  std::array<uint64_t, 2> id;

  bool operator==(const UnifiedSymbol &) const = default;
};

/// nvlink defines these, and every object declares them. The offsets lead from
/// a unified address to this GPU's copy of what is there.
inline constexpr llvm::StringLiteral dataTableOffset = "__UDT_OFFSET",
                                     functionTableOffset = "__UFT_OFFSET";
inline constexpr llvm::StringLiteral unifiedTableSymbols[] = {
    dataTableOffset, functionTableOffset, "__UFT_CANONICAL", "__UDT_CANONICAL"};

/// A `.texref`, `.samplerref` or `.surfref`, which the host binds by its name.
struct Reference {
  enum class Kind : uint8_t { Texture, Sampler, Surface };
  static constexpr uint8_t unset = 0xff;

  std::string name;
  Kind kind = Kind::Texture;
  /// Of a sampler: its three address modes, its filter mode, and whether it
  /// forces unnormalized coordinates. Written but not read back.
  std::array<uint8_t, 5> modes = {unset, unset, unset, unset, unset};
  /// Of one that is a parameter: its kernel, and its place among all of that
  /// kernel's parameters. Its symbol is its name up to any dot.
  std::string kernel;
  uint32_t ordinal = 0;

  bool operator==(const Reference &) const = default;
};

/// Whether `name` stands for the size of a record in one of the driver's tables
/// of textures, samplers and surfaces.
inline bool isDescriptorSize(llvm::StringRef name) {
  return name.starts_with(".nv.") && name.ends_with("refDescSize");
}

struct Parameter {
  /// From the first parameter.
  uint32_t offset;
  uint32_t size;

  bool operator==(const Parameter &) const = default;
};

/// Where the `BRX` at `offset` can go.
struct IndirectBranch {
  uint32_t offset;
  std::vector<uint32_t> targets;

  bool operator==(const IndirectBranch &) const = default;
};

/// The source of the code from `offset` on; `file` indexes `Cubin::files`.
struct SourceLine {
  uint32_t offset, file, line, column;
  /// For inlined code: the row of its call site, counting from 1, and the name
  /// of the function that was called there.
  uint32_t caller = 0;
  std::string callee;

  bool operator==(const SourceLine &) const = default;
};

using Dimensions = std::array<uint32_t, 3>;

/// A kernel, or a device function that has a section of its own.
struct Function {
  std::string name;
  Linkage linkage = Linkage::Local;
  bool isKernel = false;

  std::vector<uint8_t> text;
  std::vector<Relocation> relocations;
  /// Constant bank 2.
  Segment literals;
  std::vector<IndirectBranch> indirectBranches;
  /// The offsets of its `EXIT`s.
  std::vector<uint32_t> exits;
  /// Written but not read back.
  std::vector<SourceLine> lines;

  /// The functions that it calls by name, and whether it calls by address.
  std::vector<std::string> callees;
  bool callsIndirectly = false;
  /// The offsets of its calls by address, and their prototypes. Written but not
  /// read back.
  std::vector<uint32_t> indirectCalls;
  std::vector<std::string> indirectPrototypes;
  /// Its other names. Written but not read back.
  std::vector<std::pair<std::string, Linkage>> aliases;
  /// Whether it only stands for its one callee in the table of unified
  /// functions.
  bool isStub = false;

  /// The undefined functions that a kernel can reach.
  std::vector<std::string> externs;

  uint32_t frameBytes = 0;
  // For a kernel, these four count its callees too.
  uint32_t stackBytes = 0;
  uint32_t numRegisters = 0;
  uint32_t numBarriers = 0;
  /// Only set for a target whose cubins say so.
  bool readsBlockIndexZ = false;

  // The rest is for kernels only.
  std::vector<Parameter> parameters;
  /// Static shared memory, without the system's share.
  uint32_t sharedBytes = 0;
  std::optional<Dimensions> maxThreads, requiredThreads, requiredCluster;
  bool isExplicitCluster = false;
  /// Whether the grid of a launch counts clusters, and not blocks.
  bool gridCountsClusters = false;
  std::optional<uint32_t> maxClusterRank;
  uint32_t registerLimit = 255;
  /// Whether it uses `setmaxnreg`; `numRegisters` is then the count at launch.
  bool changesRegisterCount = false;
  /// The words of bank 0, past the parameters, for the references it can reach.
  std::vector<Relocation> handles;

  uint32_t getParameterBytes() const;
  bool operator==(const Function &) const = default;
};

/// The ELF form of CUDA 12, which drivers from 525 on load, or of CUDA 13.
enum class Format : uint8_t { Cuda12, Cuda13 };

struct Cubin {
  Format format = Format::Cuda13;
  const TargetInfo *target = &defaultTarget;
  /// The `.target` of the PTX. Libraries pick their algorithms by it.
  uint32_t virtualSM = defaultTarget.version;
  /// An object for nvlink rather than for the driver.
  bool isRelocatable = false;

  std::vector<Function> functions;
  std::vector<Variable> variables;
  std::array<Segment, numSegmentKinds> segments;
  std::vector<UnplacedVariable> unplacedVariables;
  /// The functions that it uses but does not define.
  std::vector<std::string> externFunctions;
  /// The functions, defined or not, that an indirect call may reach.
  std::vector<std::string> addressTaken;
  /// Their prototypes, where those are known. Written but not read back.
  std::map<std::string, std::string> prototypes;
  /// The kernels, defined or not, that device code may launch. Written but not
  /// read back.
  std::vector<std::string> launchedKernels;
  /// Written but not read back.
  std::vector<std::string> files;
  std::vector<Reference> references;
  /// Those that it defines. Written but not read back.
  std::vector<UnifiedSymbol> unifiedVariables, unifiedFunctions;
  /// The names that it uses for which `isDescriptorSize` holds.
  std::vector<std::string> descriptorSizes;
  /// Whether its target is `texmode_independent`.
  bool hasSeparateSamplers = false;

  Segment &operator[](SegmentKind kind) { return segments[unsigned(kind)]; }
  const Segment &operator[](SegmentKind kind) const {
    return segments[unsigned(kind)];
  }
  bool operator==(const Cubin &) const = default;
};

std::vector<uint8_t> write(const Cubin &cubin);

/// Reads a cubin for one of our targets, whoever made it. In the result every
/// offset, size and symbol name is within what it refers to.
llvm::Expected<Cubin> read(llvm::ArrayRef<uint8_t> file);
/// Reads only each function's registers, and so takes an object too.
llvm::Expected<llvm::StringMap<unsigned>>
readRegisterCounts(llvm::ArrayRef<uint8_t> file);

/// The size of the cubin at `image`, for callers that are given no size. The
/// image is trusted to be whole if it starts as an ELF file.
std::optional<size_t> getImageSize(const void *image);

} // namespace ptxopt::cubin

#endif // PTXOPT_TARGET_CUBIN_CUBIN_H
