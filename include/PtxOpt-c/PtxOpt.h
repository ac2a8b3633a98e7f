//===- PtxOpt.h - Compiles PTX in memory ------------------------*- C++ -*-===//
//
// The interface of libptxopt.so. Its functions may be called from any number of
// threads at once. They print nothing.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_C_PTXOPT_H
#define PTXOPT_C_PTXOPT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// What a kernel or a device function uses. Sizes are in bytes.
struct PtxOptFunction {
  const char *name;
  uint32_t isKernel;
  /// For a kernel, these three count its callees too.
  uint32_t registers, barriers, stack;
  uint32_t staticShared;
  /// The code that spills to local memory, as `ptxas -v` counts it.
  uint32_t spillStores, spillLoads;
};

struct PtxOptResult {
  /// Null after an error.
  const void *cubin;
  size_t cubinSize;
  /// What ptxopt-as would print.
  const char *log;
  const struct PtxOptFunction *functions;
  size_t numFunctions;
  /// What `--report` asks for; empty without it.
  const char *report;
};

/// `ptx` is PTX, or a module of the ptx dialect as text. `options` are those of
/// ptxopt-as, without an input or plugins. Never returns null.
const struct PtxOptResult *ptxoptCompile(const char *ptx, size_t ptxSize,
                                         const char *const *options,
                                         size_t numOptions);

/// Frees `result` and all that it points to.
void ptxoptFreeResult(const struct PtxOptResult *result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif // PTXOPT_C_PTXOPT_H
