//===- Context.h - The simulated device's one context -----------*- C++ -*-===//

#ifndef TOOLS_PTXOPT_SIM_CONTEXT_H
#define TOOLS_PTXOPT_SIM_CONTEXT_H

#include "PtxOpt/Runtime/DriverAPI.h"
#include "PtxOpt/Simulator/Simulator.h"
#include "llvm/ADT/DenseSet.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
struct CUctx_st {
  ptxopt::sim::GlobalMemory memory;
  /// What `cuMemAllocManaged` gave.
  llvm::DenseSet<void *> managed;
  /// A handle is a number that is never used again.
  llvm::DenseSet<CUstream> streams;
  llvm::DenseSet<CUevent> events;
  uintptr_t numHandles = 0;
  std::vector<ptxopt::sim::Texture> textures;
  uint32_t stackBytes = ptxopt::sim::Launch::defaultStackBytes;
  CUresult status = CUDA_SUCCESS;
};

// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
struct CUtexref_st {
  ptxopt::cubin::Reference::Kind kind;
  /// Of an entry of its own among the context's textures.
  uint32_t handle;
};

/// The API leaves the context implicit.
inline CUctx_st &getContext() {
  static CUctx_st context;
  return context;
}

/// Whether it is a default stream, or one that has not been destroyed.
bool isLive(CUstream stream);

/// For a client that times kernels as it would with CUPTI.
void recordActivity(const ptxopt::sim::Launch &launch, uint64_t instructions);

inline CUresult check(bool isValid) {
  return isValid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

#endif // TOOLS_PTXOPT_SIM_CONTEXT_H
