//===- JSON.cpp - A report for programs -----------------------------------===//

#include "Render.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using namespace ptxopt::report;
using llvm::StringRef;
using SM = Multiprocessor;

/// It rises when a field goes or changes its meaning, not when one is added.
static constexpr int formatVersion = 1;

static json::Value nullIfEmpty(StringRef text) {
  return text.empty() ? json::Value(nullptr) : json::Value(text);
}

/// Writes an array with an object for each of `items`.
template <typename Range, typename WriteFields>
static void writeList(json::OStream &out, StringRef key, const Range &items,
                      WriteFields writeFields) {
  out.attributeArray(key, [&] {
    for (const auto &item : items)
      out.object([&] { writeFields(item); });
  });
}

static void writePlace(const Report &report, Place place, json::OStream &out) {
  out.attribute("file", report.files[place.file].name);
  out.attribute("line", place.line);
  out.attribute("text", report.getText(place).trim());
}

static void writeOccupancy(const Kernel &kernel, json::OStream &out) {
  static constexpr StringRef limitNames[] = {"registers", "shared_memory",
                                             "barriers", "warps", "blocks"};
  const Occupancy &occupancy = kernel.occupancy;
  BlockResources block = occupancy.block;
  out.attribute("block_size", block.threads);
  out.attribute("block_size_known", kernel.isBlockSizeKnown);
  out.attribute("blocks", occupancy.blocks);
  out.attribute("warps", occupancy.blocks * block.getNumWarps());
  out.attributeArray("limited_by", [&] {
    for (Occupancy::Limit limit : occupancy.limits)
      out.value(limitNames[unsigned(limit)]);
  });
  json::Value next = nullptr;
  if (const auto &step = occupancy.next)
    next = json::Object{{"blocks", step->blocks},
                        {"registers", step->registers},
                        {"shared_bytes", step->sharedBytes},
                        {"barriers", step->barriers}};
  out.attribute("next_step", next);
  unsigned maxWarps = kernel.isBlockSizeKnown
                          ? block.getNumWarps()
                          : SM::maxBlockThreads / SM::warpSize;
  out.attributeObject("blocks_by_size", [&] {
    for (unsigned warps = 1; warps <= maxWarps; ++warps) {
      block.threads = warps * SM::warpSize;
      out.attribute(std::to_string(block.threads), block.getResidentBlocks());
    }
  });
}

static void writePressure(const Report &report, const Pressure &pressure,
                          json::OStream &out) {
  auto writeLine = [&](const LineRegisters &line) {
    out.attribute("registers", line.registers);
    writePlace(report, line.place, out);
  };
  out.attribute("peak", pressure.peak);
  writeList(out, "lines", pressure.peakLines, writeLine);
  writeList(out, "live", pressure.live, writeLine);
}

static void writeBudget(const Budget &budget, json::OStream &out) {
  out.attribute("chosen", budget.chosen);
  out.attribute("reason", budget.reason);
  out.attribute("needed", budget.needed);
  out.attribute("limit", budget.limit);
  writeList(out, "estimates", budget.estimates, [&](const auto &estimate) {
    out.attribute("registers", estimate.registers);
    out.attribute("warps", estimate.warps);
    out.attribute("registers_short", estimate.registersShort);
    out.attributeBegin("time");
    out.rawValue(
        llvm::formatv("{0:F3}", getRelativeTime(budget, estimate)).str());
    out.attributeEnd();
    out.attribute("ruled_out", nullIfEmpty(estimate.exclusion));
  });
}

void report::writeFields(const Report &report, const Kernel &kernel,
                         json::OStream &out) {
  static constexpr StringRef spaceNames[] = {"registers", "shared", "local"};
  const BlockResources &block = kernel.occupancy.block;
  out.attribute("name", kernel.name);
  out.attribute("demangled_name", llvm::demangle(kernel.name));
  out.attribute("fingerprint", kernel.fingerprint);
  out.attribute("registers", block.registers);
  out.attribute("barriers", block.barriers);
  out.attribute("shared_bytes", kernel.sharedBytes);
  out.attribute("dynamic_shared_bytes",
                kernel.isDynamicSharedKnown
                    ? json::Value(block.sharedBytes - kernel.sharedBytes)
                    : nullptr);
  out.attribute("local_bytes", kernel.localBytes);
  out.attribute("spill_bytes", json::Object{{"shared", kernel.sharedSpillBytes},
                                            {"local", kernel.localSpillBytes}});
  out.attribute("recomputed",
                json::Object{{"values", kernel.recomputed.values},
                             {"global_loads", kernel.recomputed.globalLoads}});
  out.attributeObject("occupancy", [&] { writeOccupancy(kernel, out); });
  out.attributeObject("pressure",
                      [&] { writePressure(report, kernel.pressure, out); });
  writeList(out, "local_arrays", kernel.localArrays, [&](const auto &array) {
    out.attribute("bytes", array.bytes);
    out.attribute("space", spaceNames[unsigned(array.space)]);
    out.attribute("why_not_registers", nullIfEmpty(array.whyNotRegisters));
    out.attribute("why_not_shared", nullIfEmpty(array.whyNotShared));
    writePlace(report, array.place, out);
  });
  out.attributeObject("budget", [&] { writeBudget(kernel.budget, out); });
}

void report::printJSON(const Report &report, llvm::raw_ostream &os) {
  json::OStream out(os, /*IndentSize=*/2);
  out.object([&] {
    out.attribute("version", formatVersion);
    writeList(out, "kernels", report.kernels,
              [&](const Kernel &kernel) { writeFields(report, kernel, out); });
  });
  os << '\n';
}
