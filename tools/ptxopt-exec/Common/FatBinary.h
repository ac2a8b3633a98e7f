//===- FatBinary.h - The PTX in a fat binary --------------------*- C++ -*-===//

#ifndef TOOLS_PTXOPT_EXEC_COMMON_FATBINARY_H
#define TOOLS_PTXOPT_EXEC_COMMON_FATBINARY_H

#include "Cache.h"

namespace ptxopt::exec {

/// The bytes of the fat binary that `image` is, or that it wraps as nvcc's host
/// code does. None if it is something else.
std::optional<StringRef> findFatBinary(const void *image);

/// The PTX that means the same as what the driver would run on sm_90. An error
/// says why there is none.
Expected<Source> readFatBinary(StringRef bytes);

/// The `-arch` under which the driver would compile `ptx` for sm_90; empty if
/// it could not.
std::string chooseArchitecture(StringRef ptx);

} // namespace ptxopt::exec

#endif // TOOLS_PTXOPT_EXEC_COMMON_FATBINARY_H
