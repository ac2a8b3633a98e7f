//===- Report.h - What limits each kernel, as plain data --------*- C++ -*-===//
//
// `docs/report.md` explains the fields, as the JSON form has them.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_REPORT_REPORT_H
#define PTXOPT_REPORT_REPORT_H

#include "PtxOpt/Analysis/Decisions.h"
#include "PtxOpt/Analysis/Occupancy.h"
#include "PtxOpt/Support/TargetInfo.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <string>
#include <vector>

namespace ptxopt::report {

/// A line of the source if the PTX has line info, and else of the PTX.
struct Place {
  /// Indexes `Report::files`.
  unsigned file = 0;
  /// From 1; 0 if unknown.
  unsigned line = 0;

  auto operator<=>(const Place &) const = default;
};

struct File {
  std::string name;
  /// Valid UTF-8. Empty if the file cannot be read.
  std::vector<std::string> lines;
};

struct Occupancy {
  /// What it takes for more blocks to be resident.
  struct Step {
    unsigned blocks;
    /// The most of each resource that has to shrink.
    std::optional<unsigned> registers, sharedBytes, barriers;
  };
  enum class Limit : uint8_t { Registers, Shared, Barriers, Warps, Blocks };

  explicit Occupancy(BlockResources block = {defaultTarget.sm, 1});
  /// The share of an SM's warps that so many blocks fill.
  double getShare(unsigned count) const;

  BlockResources block;
  unsigned blocks;
  std::vector<Limit> limits;
  std::optional<Step> next;
};

/// Registers that belong to one line.
struct LineRegisters {
  Place place;
  unsigned registers;
};

/// The general registers that values need before any is spilled or computed
/// again, in the order that needs the fewest.
struct Pressure {
  struct Point {
    unsigned registers, ptxLine;
    bool isInLoop;
  };
  /// One for each instruction.
  std::vector<Point> points;
  unsigned peak = 0;
  /// The lines that need the most, and those that made what is live at the
  /// peak. Both are sorted from the most registers down.
  std::vector<LineRegisters> peakLines, live;
};

struct LocalArray {
  enum class Space : uint8_t { Registers, Shared, Local };

  /// A use of it; the one to blame if it is not in registers.
  Place place;
  unsigned bytes;
  Space space;
  std::string whyNotRegisters, whyNotShared;
};

using Budget = Decisions::Budget;
/// Of `estimate`, with the chosen budget's as 1.
double getRelativeTime(const Budget &budget, const Budget::Estimate &estimate);

/// What rematerialization added to the code, so that values need not be kept.
struct Recomputation {
  /// The loads from global memory are among the values.
  unsigned values = 0, globalLoads = 0;

  void operator+=(Recomputation other) {
    values += other.values;
    globalLoads += other.globalLoads;
  }
};

struct MachineInstruction {
  std::string text;
  unsigned ptxLine;
};

struct Kernel {
  std::string name, fingerprint;
  /// Static only; shared spills are among them.
  unsigned sharedBytes = 0;
  unsigned localBytes = 0;
  /// The size of a thread's spill slots.
  unsigned sharedSpillBytes = 0, localSpillBytes = 0;
  Recomputation recomputed;
  bool isBlockSizeKnown = false, isDynamicSharedKnown = true;
  Occupancy occupancy;
  Pressure pressure;
  std::vector<LocalArray> localArrays;
  Budget budget;
  /// Only for `Format::HTML`.
  std::vector<MachineInstruction> code;
};

struct Report {
  /// Empty if it is not known.
  llvm::StringRef getText(Place place) const;
  Place getPlace(unsigned ptxLine) const {
    return sources.lookup_or(ptxLine, Place{0, ptxLine});
  }

  /// The PTX comes first. For input in the ptx dialect, its text stands for it.
  std::vector<File> files;
  /// By line of the PTX.
  llvm::DenseMap<unsigned, Place> sources;
  std::vector<Kernel> kernels;
};

enum class Format : uint8_t { Text, JSON, HTML };

void print(const Report &report, Format format, llvm::raw_ostream &os);

} // namespace ptxopt::report

#endif // PTXOPT_REPORT_REPORT_H
