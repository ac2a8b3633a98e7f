//===- Text.cpp - A report for the terminal -------------------------------===//

#include "Render.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Unicode.h"

using namespace ptxopt;
using namespace ptxopt::report;
using llvm::formatv;
using llvm::StringRef;

static constexpr unsigned pageWidth = 80;

/// Keeps at most `width` characters, and none that a terminal would obey.
static std::string quote(StringRef text, size_t width) {
  std::wstring characters;
  llvm::ConvertUTF8toWide(text.trim(), characters);
  for (wchar_t &character : characters)
    if (!llvm::sys::unicode::isPrintable(character))
      character = ' ';
  if (characters.size() > width)
    characters.replace(width - 3, std::wstring::npos, L"...");
  std::string result;
  llvm::convertWideToUTF8(characters, result);
  return result;
}

namespace {
class Printer {
public:
  Printer(const Report &report, llvm::raw_ostream &os)
      : report(report), os(os) {}

  void print(const Kernel &kernel);

private:
  void printParagraph(StringRef text, unsigned indent = 2);
  std::string describe(Place place) const;
  void printLines(StringRef heading, llvm::ArrayRef<LineRegisters> lines);
  void printBudgets(const Budget &budget);

  const Report &report;
  llvm::raw_ostream &os;
};
} // namespace

void Printer::printParagraph(StringRef text, unsigned indent) {
  size_t column = 0;
  for (StringRef word : llvm::split(text, ' ')) {
    if (column && column + 1 + word.size() > pageWidth) {
      os << '\n';
      column = 0;
    }
    unsigned gap = column ? 1 : indent;
    os.indent(gap) << word;
    column += gap + word.size();
  }
  os << '\n';
}

std::string Printer::describe(Place place) const {
  StringRef file = llvm::sys::path::filename(report.files[place.file].name);
  std::string name = formatv("{0}:{1}", quote(file, pageWidth), place.line);
  constexpr unsigned textWidth = 56;
  return StringRef(formatv("{0,-16}  {1}", name,
                           quote(report.getText(place), textWidth))
                       .str())
      .rtrim()
      .str();
}

void Printer::printLines(StringRef heading,
                         llvm::ArrayRef<LineRegisters> lines) {
  constexpr size_t maxLines = 8;
  if (lines.empty())
    return;
  os << "  " << heading << '\n';
  for (const LineRegisters &line : lines.take_front(maxLines))
    os << formatv("  {0,5}  {1}\n", line.registers, describe(line.place));
  unsigned rest = 0;
  for (const LineRegisters &line :
       lines.drop_front(std::min(maxLines, lines.size())))
    rest += line.registers;
  if (rest)
    os << formatv("  {0,5}  on other lines\n", rest);
}

void Printer::printBudgets(const Budget &budget) {
  if (!budget.estimates.empty())
    os << "    registers  warps  predicted time\n";
  for (const Budget::Estimate &estimate : budget.estimates) {
    std::string row = formatv(
        "    {0,9}  {1,5}  {2,14:F2}  {3}", estimate.registers, estimate.warps,
        getRelativeTime(budget, estimate), report::describe(budget, estimate));
    os << StringRef(row).rtrim() << '\n';
  }
}

void Printer::print(const Kernel &kernel) {
  os << "Kernel " << llvm::demangle(kernel.name) << "\n\n";
  printParagraph(describeResources(kernel) + " " + describeSpills(kernel));
  os << '\n';
  printParagraph(describeOccupancy(kernel));
  os << '\n';
  printParagraph(describePeak(kernel));
  printLines("The lines at the peak, or near it:", kernel.pressure.peakLines);
  printLines("Live at the peak, by the line that computed it:",
             kernel.pressure.live);
  if (!kernel.localArrays.empty())
    os << "\n  Local arrays:\n";
  for (const LocalArray &array : kernel.localArrays) {
    os << "    " << describe(array.place) << '\n';
    printParagraph(report::describe(array), 6);
  }
  os << '\n';
  printParagraph(describeBudget(kernel));
  printBudgets(kernel.budget);
}

void report::printText(const Report &report, llvm::raw_ostream &os) {
  if (report.kernels.empty())
    os << "There are no kernels.\n";
  llvm::interleave(
      report.kernels, os,
      [&](const Kernel &kernel) { Printer(report, os).print(kernel); }, "\n");
}
