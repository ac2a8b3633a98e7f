//===- UniformRegisters.h - How far each pass fills the file ----*- C++ -*-===//
//
// Uniform registers cannot spill, so each pass leaves some to those after it. A
// caller and its callee have about half of the file each.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_SASS_UNIFORMREGISTERS_H
#define PTXOPT_ANALYSIS_SASS_UNIFORMREGISTERS_H

namespace ptxopt::sass::uniform {

/// Registers are allocated below this one, which is left to
/// `--sass-lower-collectives`.
inline constexpr unsigned scratchRegister = 62;

/// The most that a pass may make live at once.
struct Share {
  int inKernel, aroundCalls;

  int get(bool hasWholeFile) const {
    return hasWholeFile ? inKernel : aroundCalls;
  }
};

/// The rest are for constants, for copies into aligned tuples and for the
/// passes below.
inline constexpr Share forPromotion = {36, 16};
inline constexpr Share forRematerialization = {44, 0};
inline constexpr Share forLatency = {48, 22};
/// Ordering for pressure frees general registers, which are worth more.
inline constexpr Share forOrdering = {56, 28};

} // namespace ptxopt::sass::uniform

#endif // PTXOPT_ANALYSIS_SASS_UNIFORMREGISTERS_H
