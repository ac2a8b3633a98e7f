//===- Bodies.h - Importing a file's bodies in parallel ---------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_BODIES_H
#define PTXOPT_LIB_TARGET_PTX_BODIES_H

#include "Importer.h"

namespace ptxopt::ptx {

/// A function's body that the top level has skipped.
struct Body {
  FuncOp function;
  const Signature *signature;
  /// How many of the top level's symbols precede it.
  unsigned numVisible;
  /// At its `{`, and afterwards with its error.
  Lexer lexer;
  /// The variables that it declares, for the module to adopt.
  std::unique_ptr<Block> variables = std::make_unique<Block>();
  /// How many of those have no linkage, and so a number after their name.
  unsigned numHoisted = 0;
};

/// Changes nothing but the bodies and their functions. Those after the first
/// with an error may be left out.
void importBodies(FileFacts &file, const Scopes &topLevel,
                  MutableArrayRef<Body> bodies);

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_BODIES_H
