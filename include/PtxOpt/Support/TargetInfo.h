//===- TargetInfo.h - Each GPU, as data -------------------------*- C++ -*-===//
//
// Passes ask a target for what they need to know, and name none. Which
// instructions a target has, and how it encodes them, is in the instruction
// table.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_TARGETINFO_H
#define PTXOPT_SUPPORT_TARGETINFO_H

#include "PtxOpt/Support/DriverBank.h"
#include "PtxOpt/Support/Multiprocessor.h"
#include "llvm/ADT/StringRef.h"

namespace ptxopt {

/// GPUs that share their encodings and their ways of doing things. Ada counts
/// as Ampere.
enum class Generation : uint8_t { Hopper, Ampere };
inline constexpr unsigned numGenerations = 2;

/// How a generation's pipeline differs from the table in `Latency.cpp`.
struct PipelineInfo {
  /// Whether results of the f64 pipe, and copies to uniform registers, need a
  /// scoreboard.
  bool hasLateDoubles = false, hasLateUniformCopies = false;
  /// The cycles to add between two writes of one register.
  uint8_t overwriteMargin = 0;
  /// The idle shared loads before a fence that reaches beyond the block.
  uint8_t idleLoadsBeforeFence = 0;
};

/// What a generation's cubins hold, as read from ptxas's.
struct CubinInfo {
  bool hasCompatibilitySection = false;
  /// Whether objects take part in nvlink's tables of `.unified` symbols.
  bool hasUnifiedTables = false;
  /// Whether a relocation whose addend is zero is written without one.
  bool omitsZeroAddends = false;
  /// Whether the header of a code section repeats the register count.
  bool countsRegistersInSections = false;
  /// Whether every kernel carries `EIATTR_SW2861232_WAR`.
  bool flagsWorkaround = false;
  /// Whether a function says that it reads `%ctaid.z`, and always names the
  /// toolkit's version.
  bool flagsBlockIndexZ = false, alwaysNamesToolkit = false;
  /// The type of the relocation for the target of a call.
  uint32_t callRelocation;
};

struct GenerationInfo {
  Generation kind;
  DriverBank bank0;
  PipelineInfo pipeline;
  CubinInfo cubin;
  /// With clusters, a shared address holds the block's rank, and is the low
  /// word of its generic form.
  bool hasClusters = false;
  /// The shared address of a block's first variable. The system's share lies
  /// below it, or else above the dynamic bytes.
  uint32_t firstSharedAddress = 0;
};

inline constexpr GenerationInfo ampere = {
    .kind = Generation::Ampere,
    .bank0 = {.environment = 0x88,
              .graph = 0x130,
              .constantWindow = 0x50,
              .bankWindow = 0x40,
              .bankSize = 0x12c,
              .textureTable = 0x70,
              .surfaceTable = 0x80,
              .reservedSharedEnd = 0x120,
              .secondReservedOffset = 0x124,
              .parameters = 0x160},
    .pipeline = {.hasLateDoubles = true,
                 .hasLateUniformCopies = true,
                 .overwriteMargin = 2,
                 .idleLoadsBeforeFence = 4},
    .cubin = {.omitsZeroAddends = true,
              .countsRegistersInSections = true,
              .flagsWorkaround = true,
              .flagsBlockIndexZ = true,
              .alwaysNamesToolkit = true,
              .callRelocation = 58}};

inline constexpr GenerationInfo ada = [] {
  GenerationInfo info = ampere;
  info.cubin.flagsWorkaround = false;
  return info;
}();

inline constexpr GenerationInfo hopper = {
    .kind = Generation::Hopper,
    .bank0 = {.environment = 0x40,
              .graph = 0x190,
              .constantWindow = 0xd0,
              .parameterWindow = 0x198,
              .parameterWindowEnd = 0x1a0,
              .textureTable = 0xf0,
              .samplerTable = 0xf8,
              .surfaceTable = 0x100,
              .reservedSharedEnd = 0x68,
              .secondReservedOffset = 0x6c,
              .totalSharedLimit = 0x13c,
              .isClusterLaunch = 0x140,
              .clusterSize = 0x144,
              .numClusters = 0x15c,
              .blocksPerCluster = 0x188,
              .parameters = 0x210},
    .cubin = {.hasCompatibilitySection = true,
              .hasUnifiedTables = true,
              .callRelocation = 75},
    .hasClusters = true,
    .firstSharedAddress = Multiprocessor::reservedSharedBytes};

struct TargetInfo : GenerationInfo {
  llvm::StringLiteral name;
  /// The number in its name.
  unsigned version;
  Multiprocessor sm;
  /// Whether f64 runs at half the rate of f32, and not at a 64th.
  bool hasFastDoubles = false;
  /// Whether it has features that later GPUs need not have.
  bool isArchSpecific = false;
  /// Whether its code has never run on the hardware.
  bool isExperimental = false;
  /// It uses no instruction that came after this version.
  unsigned oldestVersion = version;

  constexpr bool isRehearsal() const { return oldestVersion != version; }

  constexpr uint32_t getMaxStaticSharedBytes() const {
    return isArchSpecific ? sm.getMaxBlockSharedBytes()
                          : Multiprocessor::defaultSharedLimit;
  }
};

/// A rehearsal selects as an older target does, as far as Hopper has the
/// instructions, and runs on Hopper. It serves tests.
inline constexpr GenerationInfo rehearsal = [] {
  GenerationInfo info = hopper;
  info.pipeline.idleLoadsBeforeFence = ampere.pipeline.idleLoadsBeforeFence;
  info.hasClusters = false;
  return info;
}();

// On Ampere and Ada, each resident block has room for all 16 barriers.
// clang-format off
inline constexpr TargetInfo targets[] = {
    //                     warps, blocks, barriers, shared, SMs
    //                                                  fast f64, specific, experimental
    {hopper, "sm_90",  90, {64, 32,  64, 228 << 10, 132}, true,  false, false},
    {hopper, "sm_90a", 90, {64, 32,  64, 228 << 10, 132}, true,  true,  false},
    {ampere, "sm_80",  80, {64, 32, 512, 164 << 10, 108}, true,  false, true},
    {ampere, "sm_86",  86, {48, 16, 256, 100 << 10,  82}, false, false, true},
    {ada,    "sm_89",  89, {48, 24, 384, 100 << 10, 128}, false, false, true},
    {rehearsal, "sm_90_as_80", 90, {64, 32, 64, 228 << 10, 132}, true,  false, true, 80},
    {rehearsal, "sm_90_as_86", 90, {64, 32, 64, 228 << 10, 132}, false, false, true, 86},
    {rehearsal, "sm_90_as_89", 90, {64, 32, 64, 228 << 10, 132}, false, false, true, 89}};
// clang-format on

/// For what names no target. Its SM is also the largest.
inline constexpr const TargetInfo &defaultTarget = targets[0];

/// These give null for a target that is not supported.
inline const TargetInfo *findTarget(llvm::StringRef name) {
  for (const TargetInfo &target : targets)
    if (target.name == name)
      return &target;
  return nullptr;
}
inline const TargetInfo *findTarget(unsigned version, bool isArchSpecific) {
  for (const TargetInfo &target : targets)
    if (target.version == version && target.isArchSpecific == isArchSpecific)
      return &target;
  return nullptr;
}

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_TARGETINFO_H
