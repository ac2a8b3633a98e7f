//===- Sentences.cpp - A report's facts in plain words --------------------===//

#include "Render.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace ptxopt;
using namespace ptxopt::report;
using llvm::formatv;
using llvm::StringRef;
using SM = Multiprocessor;

/// Such as "1 block" or "4,096 bytes".
static std::string count(unsigned number, StringRef noun) {
  return formatv("{0:N} {1}{2}", number, noun, number == 1 ? "" : "s");
}

/// Such as "37.5%".
static std::string formatShare(double share) {
  std::string digits = formatv("{0:F1}", std::round(1000 * share) / 10);
  StringRef text = digits;
  text.consume_back(".0");
  return text.str() + "%";
}

std::string report::describeResources(const Kernel &kernel) {
  const BlockResources &block = kernel.occupancy.block;
  return formatv(
      "A thread has {0} and {1} of local memory. A block has {2} of "
      "shared memory and {3}.",
      count(block.registers, "register"), count(kernel.localBytes, "byte"),
      count(block.sharedBytes, "byte"), count(block.barriers, "barrier"));
}

static std::string describeRecomputation(Recomputation recomputed) {
  if (!recomputed.values)
    return "";
  std::string text = " To save registers, the code computes " +
                     count(recomputed.values, "value") + " again";
  if (recomputed.globalLoads)
    text += ", which repeats " + count(recomputed.globalLoads, "global load");
  return text + ".";
}

std::string report::describeSpills(const Kernel &kernel) {
  std::vector<std::string> parts;
  if (kernel.sharedSpillBytes)
    parts.push_back(count(kernel.sharedSpillBytes, "byte") +
                    " to shared memory");
  if (kernel.localSpillBytes)
    parts.push_back(count(kernel.localSpillBytes, "byte") + " to local memory");
  return (parts.empty()
              ? "Nothing is spilled."
              : "A thread spills " + llvm::join(parts, " and ") + ".") +
         describeRecomputation(kernel.recomputed);
}

static std::string describeLimits(const Occupancy &occupancy) {
  static constexpr StringRef names[] = {
      "registers", "shared memory", "barriers",
      "the number of warps that an SM can hold",
      "the number of blocks that an SM can hold; larger blocks would raise it"};
  std::vector<StringRef> limits;
  for (Occupancy::Limit limit : occupancy.limits)
    limits.push_back(names[unsigned(limit)]);
  return " It is limited by " + llvm::join(limits, " and by ") + ".";
}

static std::string describeStep(const Occupancy &occupancy,
                                const Occupancy::Step &step) {
  std::vector<std::string> needs;
  auto add = [&](std::optional<unsigned> most, unsigned now, StringRef noun,
                 StringRef suffix = "") {
    if (most)
      needs.push_back(formatv("at most {0}{1} ({2:N} fewer)",
                              count(*most, noun), suffix, now - *most));
  };
  add(step.registers, occupancy.block.registers, "register");
  add(step.sharedBytes, occupancy.block.sharedBytes, "byte",
      " of shared memory");
  add(step.barriers, occupancy.block.barriers, "barrier");
  return formatv(" The next step, {0} with {1}, takes {2}.",
                 formatShare(occupancy.getShare(step.blocks)),
                 count(step.blocks, "block"), llvm::join(needs, " and "));
}

std::string report::describeOccupancy(const Kernel &kernel) {
  const Occupancy &occupancy = kernel.occupancy;
  std::string text =
      formatv("Occupancy is {0}: an SM holds {1} of {2}, which is {3} of its "
              "{4} warps.",
              formatShare(occupancy.getShare(occupancy.blocks)),
              count(occupancy.blocks, "block"),
              count(occupancy.block.threads, "thread"),
              occupancy.blocks * occupancy.block.getNumWarps(),
              occupancy.block.sm.maxWarps);
  text += describeLimits(occupancy);
  if (occupancy.next)
    text += describeStep(occupancy, *occupancy.next);
  if (!kernel.isBlockSizeKnown)
    text += " The block size is a guess; --block-size gives it.";
  if (!kernel.isDynamicSharedKnown)
    text += " Dynamic shared memory is not counted; --dynamic-shared gives it.";
  return text;
}

std::string report::describePeak(const Kernel &kernel) {
  const Budget &budget = kernel.budget;
  return formatv("To keep every value in a register, the code needs {0}: {1} "
                 "for the values at its peak, and {2} that {3} reserved.",
                 budget.needed, kernel.pressure.peak,
                 budget.needed - kernel.pressure.peak,
                 budget.needed - kernel.pressure.peak == 1 ? "is" : "are");
}

std::string report::describeBudget(const Kernel &kernel) {
  const Budget &budget = kernel.budget;
  std::string text = formatv("The budget is {0}: {1}.",
                             count(budget.chosen, "register"), budget.reason);
  auto fastest =
      llvm::min_element(budget.estimates, [](const auto &a, const auto &b) {
        return a.cycles < b.cycles;
      });
  constexpr double notableTime = 0.95;
  if (fastest == budget.estimates.end() ||
      getRelativeTime(budget, *fastest) > notableTime)
    return text;
  return formatv("{0} With {1}, the model predicts {2:P0} less time; "
                 "ptxopt-tune can measure that.",
                 text, fastest->registers,
                 1 - getRelativeTime(budget, *fastest));
}

std::string report::describe(const Budget &budget,
                             const Budget::Estimate &estimate) {
  std::string text =
      estimate.registers == budget.chosen ? "chosen" : estimate.exclusion;
  if (estimate.registersShort)
    text += "; " + count(estimate.registersShort, "register") + " short";
  return text;
}

std::string report::describe(const LocalArray &array) {
  static constexpr StringRef spaces[] = {"registers", "shared memory",
                                         "local memory"};
  std::string text = formatv("{0} in {1}.", count(array.bytes, "byte"),
                             spaces[unsigned(array.space)]);
  if (!array.whyNotRegisters.empty())
    text += " Not in registers: " + array.whyNotRegisters + ".";
  if (!array.whyNotShared.empty())
    text += " Not in shared memory: " + array.whyNotShared + ".";
  return text;
}
