//===- Gather.h - The parts of a report that come from the IR ---*- C++ -*-===//

#ifndef PTXOPT_LIB_REPORT_GATHER_H
#define PTXOPT_LIB_REPORT_GATHER_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Report/Report.h"

namespace ptxopt::report {

/// 0 if it has none.
inline unsigned getPTXLine(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  return place ? place.getLine() : 0;
}

/// `function` has virtual registers.
Pressure measurePressure(sass::FuncOp function, const Report &report);

} // namespace ptxopt::report

#endif // PTXOPT_LIB_REPORT_GATHER_H
