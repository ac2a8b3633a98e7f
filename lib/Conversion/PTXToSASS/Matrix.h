//===- Matrix.h - Matrix products of a warp ---------------------*- C++ -*-===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_MATRIX_H
#define PTXOPT_CONVERSION_PTXTOSASS_MATRIX_H

#include "Collective.h"

namespace ptxopt::sass {

/// `a * b + c`, on fragments that are laid out as for `mma`.
struct Product {
  ptx::MatrixShape shape;
  /// The types of the factors and of the sum.
  ptx::Mod typeA, typeB, sumType;
  Words a, b, c;
  /// The metadata and the selector, if `a` is sparse.
  Words sparsity = {};
};

/// `inst` gives the rounding, the saturation and the operation on bits.
Words emitProduct(Selector &s, ptx::Inst inst, Product product);

/// The results of an `mma.m8n8k4` on f16.
Words emitQuadPairProduct(Selector &s, ptx::Inst inst);

/// Converts a fragment of sums between f16 and f32, if the types differ.
Words convertSums(Selector &s, const Words &sums, ptx::Mod from, ptx::Mod to);

/// Part `index` of `count` equal ones.
inline Words getPart(ArrayRef<Source> words, unsigned index, unsigned count) {
  return Words(words.slice(index * words.size() / count, words.size() / count));
}

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_MATRIX_H
