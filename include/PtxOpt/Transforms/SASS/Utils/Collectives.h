//===- Collectives.h - The operands of `sass.collective` --------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_UTILS_COLLECTIVES_H
#define PTXOPT_TRANSFORMS_SASS_UTILS_COLLECTIVES_H

#include "PtxOpt/Support/MLIR.h"
#include "llvm/ADT/StringRef.h"

namespace ptxopt::sass {

/// On `sass.collective`: the properties of the instruction that it stands for.
inline constexpr StringLiteral collectiveInstAttrName = "inst";

/// The words of the tuple of `sass.collective`. The instruction's register
/// sources fill it from word 0, and its register result comes back there.
enum CollectiveWord : unsigned {
  PredicateOutWord = 1,
  PredicateInWord = 2,
  MaskWord = 3,
  NumCollectiveWords = 4,
};
/// With `.call`, these follow.
inline constexpr unsigned numReturnAddressWords = 2;

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_UTILS_COLLECTIVES_H
