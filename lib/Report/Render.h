//===- Render.h - The three forms of a report -------------------*- C++ -*-===//

#ifndef PTXOPT_LIB_REPORT_RENDER_H
#define PTXOPT_LIB_REPORT_RENDER_H

#include "PtxOpt/Report/Report.h"
#include "PtxOpt/Support/JSON.h"

namespace ptxopt::report {

void printText(const Report &report, llvm::raw_ostream &os);
void printJSON(const Report &report, llvm::raw_ostream &os);
void printHTML(const Report &report, llvm::raw_ostream &os);

/// The fields of a kernel in the JSON form, which the page also holds.
void writeFields(const Report &report, const Kernel &kernel,
                 json::OStream &out);

// The sentences of the text and of the page.

std::string describeResources(const Kernel &kernel);
std::string describeSpills(const Kernel &kernel);
std::string describeOccupancy(const Kernel &kernel);
std::string describePeak(const Kernel &kernel);
std::string describeBudget(const Kernel &kernel);
std::string describe(const Budget &budget, const Budget::Estimate &estimate);
std::string describe(const LocalArray &array);

} // namespace ptxopt::report

#endif // PTXOPT_LIB_REPORT_RENDER_H
