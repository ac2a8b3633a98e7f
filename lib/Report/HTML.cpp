//===- HTML.cpp - A report as one page ------------------------------------===//
//
// Puts the data into `Page.html` as JSON. Its script draws them, and makes only
// text nodes of them.
//
//===----------------------------------------------------------------------===//

#include "Render.h"

#include <set>

using namespace ptxopt;
using namespace ptxopt::report;
using llvm::StringRef;

static constexpr llvm::StringLiteral page =
#include "Page.html.inc"
    ;

template <typename Range, typename GetValue>
static void writeColumn(json::OStream &out, StringRef key, const Range &items,
                        GetValue getValue) {
  out.attributeArray(key, [&] {
    for (const auto &item : items)
      out.value(getValue(item));
  });
}

static void writeKernel(const Report &report, const Kernel &kernel,
                        json::OStream &out) {
  writeFields(report, kernel, out);
  out.attributeObject("words", [&] {
    out.attribute("spills", describeSpills(kernel));
    out.attribute("occupancy", describeOccupancy(kernel));
    out.attribute("peak", describePeak(kernel));
    out.attribute("budget", describeBudget(kernel));
    writeColumn(out, "estimates", kernel.budget.estimates, [&](auto &estimate) {
      return describe(kernel.budget, estimate);
    });
    writeColumn(out, "arrays", kernel.localArrays,
                [](auto &array) { return describe(array); });
  });
  out.attribute("reserved", kernel.budget.reserved);
  writeColumn(out, "points", kernel.pressure.points, [](auto &point) {
    return json::Array{point.registers, point.ptxLine, int(point.isInLoop)};
  });
  writeColumn(out, "sass", kernel.code, [](auto &instruction) {
    return json::Array{instruction.text, instruction.ptxLine};
  });
}

/// Writes the lines that the PTX names, and a few around each. A header that
/// gave one function is thus not copied whole.
static void writeSources(const Report &report, json::OStream &out) {
  constexpr unsigned context = 6;
  std::set<Place> shown;
  for (auto [file, line] : report.sources.values()) {
    shown.insert({file, line});
    size_t last =
        std::min(line + size_t(context), report.files[file].lines.size());
    for (unsigned near = std::max(line, context + 1) - context; near <= last;
         ++near)
      shown.insert({file, near});
  }
  writeColumn(out, "source", shown, [&](Place place) {
    return json::Array{place.file, place.line, report.getText(place)};
  });
}

static std::string toJSON(const Report &report) {
  std::string text;
  llvm::raw_string_ostream os(text);
  json::OStream out(os);
  const std::vector<std::string> &ptx = report.files[0].lines;
  out.object([&] {
    writeColumn(out, "files", report.files,
                [](auto &file) { return file.name; });
    writeSources(report, out);
    writeColumn(out, "ptx", llvm::enumerate(ptx), [&](const auto &line) {
      Place place = report.getPlace(line.index() + 1);
      return place.file ? json::Array{line.value(), place.file, place.line}
                        : json::Array{line.value()};
    });
    out.attributeArray("kernels", [&] {
      for (const Kernel &kernel : report.kernels)
        out.object([&] { writeKernel(report, kernel, out); });
    });
  });
  return text;
}

void report::printHTML(const Report &report, llvm::raw_ostream &os) {
  auto [head, tail] = page.split("@DATA@");
  os << head;
  // Only a `<` could end the script element, and JSON has it only in strings.
  for (char character : toJSON(report)) {
    if (character == '<')
      os << "\\u003c";
    else
      os << character;
  }
  os << tail;
}
