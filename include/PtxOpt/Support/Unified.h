//===- Unified.h - How IR marks `.unified` symbols --------------*- C++ -*-===//
//
// Such a variable or function has one address on the host and on every GPU.
// `docs/cubin.md` says what an object holds for it.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_SUPPORT_UNIFIED_H
#define PTXOPT_SUPPORT_UNIFIED_H

namespace ptxopt {

/// The attribute that holds the two halves of its UUID, as an `array<i64>`.
inline constexpr char unifiedName[] = "unified";

/// An extern variable. Its address is what a load adds to that of a unified
/// variable to reach this GPU's copy.
inline constexpr char unifiedOffsetName[] = "ptxopt.unified_offset";

} // namespace ptxopt

#endif // PTXOPT_SUPPORT_UNIFIED_H
