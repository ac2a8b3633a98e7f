//===- Gather.h - The parts of a report that come from the IR ---*- C++ -*-===//

#ifndef PTXOPT_LIB_REPORT_GATHER_H
#define PTXOPT_LIB_REPORT_GATHER_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Report/Report.h"

namespace ptxopt::report {

/// The file that a module's own text is said to be.
inline constexpr StringLiteral dialectListing = "<ptx dialect>";

/// The line of `Report::files[0]`, or 0 if it has none.
unsigned getPTXLine(Location location);

/// `function` has virtual registers.
Pressure measurePressure(sass::FuncOp function, const Report &report);

} // namespace ptxopt::report

#endif // PTXOPT_LIB_REPORT_GATHER_H
