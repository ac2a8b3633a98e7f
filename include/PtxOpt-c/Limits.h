//===- Limits.h - Limits for one kernel, in CUDA C++ ------------*- C++ -*-===//
//
// Each macro is a statement for the body of a kernel, and takes a constant
// expression. ptxas warns that it does not know the pragma, and ignores it.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_C_LIMITS_H
#define PTXOPT_C_LIMITS_H

#ifdef __CUDA_ARCH__
#define PTXOPT_LIMIT(name, value)                                              \
  asm volatile(".pragma \"ptxopt." #name "=%0\";" ::"n"(int(value)))
#else
#define PTXOPT_LIMIT(name, value) ((void)0)
#endif

/// The most registers that a thread may use.
#define PTXOPT_REGISTER_CAP(count) PTXOPT_LIMIT(register_cap, count)
/// The most threads in a block. A larger launch is refused.
#define PTXOPT_BLOCK_SIZE(threads) PTXOPT_LIMIT(block_size, threads)
/// How many blocks a launch has. It only guides the cost model.
#define PTXOPT_GRID_BLOCKS(blocks) PTXOPT_LIMIT(grid_blocks, blocks)
/// The dynamic shared memory that a launch asks for.
#define PTXOPT_DYNAMIC_SHARED(bytes) PTXOPT_LIMIT(dynamic_shared, bytes)
/// The most shared memory that spills may take.
#define PTXOPT_SHARED_SLOT_BYTES(bytes) PTXOPT_LIMIT(shared_slot_bytes, bytes)

#endif // PTXOPT_C_LIMITS_H
