//===- Format.h - NVIDIA's additions to ELF ---------------------*- C++ -*-===//
//
// All of it was read from ptxas's and nvlink's output. docs/cubin.md says which
// parts the driver needs.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_LIB_TARGET_CUBIN_FORMAT_H
#define PTXOPT_LIB_TARGET_CUBIN_FORMAT_H

#include "PtxOpt/Target/Cubin/Cubin.h"
#include "llvm/BinaryFormat/ELF.h"

#include <bit>

namespace ptxopt::cubin {

static_assert(std::endian::native == std::endian::little,
              "ELF records are copied as they lie in memory");

using Bytes = std::vector<uint8_t>;

template <typename... Values>
void append(Bytes &bytes, const Values &...values) {
  (bytes.insert(bytes.end(), reinterpret_cast<const uint8_t *>(&values),
                reinterpret_cast<const uint8_t *>(&values + 1)),
   ...);
}

inline void appendString(Bytes &bytes, llvm::StringRef text) {
  bytes.insert(bytes.end(), text.begin(), text.end());
  bytes.push_back(0);
}

inline constexpr uint32_t codeAlignment = 128;
/// In the CUDA 12 form, the flags of a text section hold its barrier count.
inline constexpr unsigned barrierCountShift = 20;
/// On some targets, its `sh_info` holds the register count above the symbol.
inline constexpr unsigned registerCountShift = 24;

/// By `SegmentKind`.
inline constexpr llvm::StringLiteral segmentNames[] = {
    ".nv.constant3", ".nv.constant4", ".nv.global.init", ".nv.global",
    ".nv.udt"};

enum SectionType : uint32_t {
  InfoSection = 0x70000000,
  CallGraphSection = 0x70000001,
  PrototypeSection = 0x70000002,
  CompatibilitySection = 0x70000086,
  // Only in relocatable objects.
  ZeroedGlobalSection = 0x70000007,
  InitializedGlobalSection = 0x70000008,
  SharedSection = 0x7000000a,
  StubSection = 0x7000000e,
  UnifiedFunctionsSection = 0x70000011,
  UnifiedDataSection = 0x70000012,
  UnifiedVariablesSection = 0x70000014,
  ConstantBank0Section = 0x70000064,
};

/// The type of a variable's symbol in a relocatable object.
inline constexpr uint8_t unplacedObjectType = 13;

/// The type of a texture reference's symbol. The others follow it, by
/// `Reference::Kind`.
inline constexpr uint8_t textureType = 10;

/// Bits of `st_other`.
enum SymbolFlag : uint8_t {
  ManagedSymbol = 0x04,
  KernelSymbol = 0x10,
  GlobalSymbol = 0x20,
  SharedSymbol = 0x40,
  ConstantSymbol = 0x80,
  // These two have the bits of a managed variable and of a kernel.
  UnifiedFunctionSymbol = 0x04,
  UnifiedVariableSymbol = 0x10,
};

/// What stands for the caller in the entry that opens each part of the graph.
enum class CallGraphPart : int32_t {
  Calls = -1,
  AddressTaken = -2,
  IndirectCallers = -3,
  /// A function, and one whose address its code takes.
  References = -4,
};

enum class Attribute : uint8_t {
  ReadsBlockIndexZ = 0x04,
  MaxThreads = 0x05,
  SamplerModes = 0x09,
  ParameterBank = 0x0a,
  Externs = 0x0f,
  RequiredThreads = 0x10,
  FrameBytes = 0x11,
  StackBytes = 0x12,
  ForcesUnnormalized = 0x13,
  TextureHandleBank = 0x15,
  SurfaceHandleBank = 0x16,
  SmallParameter = 0x17,
  ParameterBytes = 0x19,
  RegisterLimit = 0x1b,
  Exits = 0x1c,
  Registers = 0x2f,
  IndirectBranches = 0x34,
  Workaround2861232 = 0x35,
  ToolkitVersion = 0x37,
  RequiredCluster = 0x3d,
  ExplicitCluster = 0x3e,
  MaxClusterRank = 0x3f,
  LargeParameter = 0x45,
  Barriers = 0x4c,
  SeparateSamplers = 0x4d,
  ChangesRegisterCount = 0x54,
  StubKind = 0x58,
  GridCountsClusters = 0x5b,
  // In `.nv.compat`.
  InstructionClass = 0x02,
  ArchSpecific = 0x09,
};

struct AttributeHeader {
  enum Form : uint8_t { Flag = 1, Byte, Half, Payload };
  Form form;
  Attribute attribute;
  /// The value itself, or the size of the payload that follows.
  uint16_t value;
};

/// A record of `.nv.udt.entry` or `.nv.uft.entry`.
struct UnifiedEntry {
  uint32_t symbol;
  uint32_t flags = 1;
  /// Of a variable, in `.nv.udt`.
  uint64_t offset;
  std::array<uint64_t, 2> id;
};

/// A small parameter's last word holds its size from this bit on.
inline constexpr unsigned parameterSizeShift = 18;

/// The offset of a parameter that is a reference. Its first word is the symbol.
inline constexpr uint32_t referenceParameterOffset = 0xffff;

inline constexpr llvm::StringLiteral debugStringsName = ".debug_str";

/// The `.debug_line` section. The names that it needs go to `strings`.
Segment buildLineTable(const Cubin &cubin, Bytes &strings);

} // namespace ptxopt::cubin

#endif // PTXOPT_LIB_TARGET_CUBIN_FORMAT_H
