//===- Exporter.h - What the parts of the PTX exporter share ----*- C++ -*-===//

#ifndef PTXOPT_TARGET_PTX_EXPORT_EXPORTER_H
#define PTXOPT_TARGET_PTX_EXPORT_EXPORTER_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"

namespace ptxopt::ptx {

/// A symbol's name as a PTX identifier.
std::string getIdentifier(StringRef symbol);

/// `.param` declarations of `prefix0`, `prefix1` and so on, in parentheses.
std::string declareInputs(TypeRange types, StringRef prefix);
/// The one `.param` that holds all of a function's results, 8 bytes apart.
std::string declareResults(TypeRange types, StringRef name);

inline constexpr StringLiteral parameterPrefix = "$param",
                               resultName = "$result";

LogicalResult exportBody(FuncOp function, raw_ostream &output);

} // namespace ptxopt::ptx

#endif // PTXOPT_TARGET_PTX_EXPORT_EXPORTER_H
