//===- Fingerprint.h - Tells whether a kernel has changed -------*- C++ -*-===//

#ifndef PTXOPT_TARGET_PTX_FINGERPRINT_H
#define PTXOPT_TARGET_PTX_FINGERPRINT_H

#include "PtxOpt/Support/MLIR.h"
#include "llvm/ADT/StringMap.h"

namespace mlir {
class MLIRContext;
} // namespace mlir

namespace ptxopt::ptx {

/// Hashes of kernels that ignore comments, spacing, line info and names.
class Fingerprints {
public:
  /// `text` must be valid PTX, and outlive this.
  Fingerprints(StringRef text, MLIRContext *context);

  /// Covers the kernel, and the functions and shared variables that it reaches.
  std::string get(StringRef kernel) const;

private:
  struct Declaration {
    uint64_t hash = 0;
    size_t numTokens = 0;
    /// In the order of their first use.
    SmallVector<StringRef, 0> names;
  };
  llvm::StringMap<Declaration> declarations;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_TARGET_PTX_FINGERPRINT_H
