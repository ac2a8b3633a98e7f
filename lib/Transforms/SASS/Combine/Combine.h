//===- Combine.h - What the peepholes and their drivers share ---*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_SASS_COMBINE_COMBINE_H
#define PTXOPT_TRANSFORMS_SASS_COMBINE_COMBINE_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Dialect/SASS/Views.h"

namespace ptxopt::sass {

/// Removes what no effect depends on. The edges stay as they are.
void removeUnused(Region &body);
/// Replaces each instruction that repeats one that dominates it.
void eliminateCommonSubexpressions(const ControlFlow &flow);
/// In the loops of a function with warpgroup MMAs, forms addresses on the
/// ALU.
void splitWideProducts(const ControlFlow &flow);
/// Whether `inst` gives the same results anywhere that its operands are known,
/// and gains from being computed less often.
bool isCSECandidate(Inst inst);

/// Rewrites one instruction, the root. A rule returns whether it did.
class Combiner : public Builder {
public:
  Combiner(Inst root) : Builder(root.getContext()), root(root) {
    setInsertionPoint(root);
    setLocation(root.getLoc());
  }

  Inst getRoot() { return root; }
  /// The `opcode` that makes `source`, whatever its flags, if it is in the
  /// root's block and would be left unused by a root that did its work.
  Inst getAbsorbable(const Source &source, Opcode opcode);
  template <typename View>
  View getAbsorbable(const Source &source) {
    auto op = getDefiningInst<View>(source.getValue());
    return op && getAbsorbable(source, op.getOpcode()) ? op : View();
  }

  /// Replaces the root, unless `spec` would need a move to be encoded.
  bool replaceWith(InstSpec spec);
  /// Replaces the root's results.
  bool replaceWith(ArrayRef<Source> words);

private:
  Inst root;
};

/// The immediate that `source` is, or that was moved into it.
std::optional<uint32_t> getKnownValue(const Source &source);
/// Whether `value` has few users, and each is an `opcode` with one result.
bool isOnlyUsedBy(Value value, Opcode opcode);
/// A word that is one of two constants.
struct Choice {
  Source condition;
  uint32_t ifTrue, ifFalse;
};
std::optional<Choice> getChoice(const Source &word);

/// The immediate, if the LOP3 `logic` is the and of its first source with one.
std::optional<uint32_t> getMask(Lop3Op logic);
/// Whether the result of `inst` is the answer of its test, and nothing more.
bool isPlainComparison(Inst inst);
/// `source` without its flags.
Source getBare(Source source);

bool combineSum(Combiner &combiner);
bool combineProduct(Combiner &combiner);
bool combineExtremes(Combiner &combiner);
bool combineReduction(Combiner &combiner);
bool combineSaturation(Combiner &combiner);
bool combineIndicator(Combiner &combiner);
bool combineRounding(Combiner &combiner);
bool combineTables(Combiner &combiner);
bool combineComparison(Combiner &combiner);
bool chainComparison(Combiner &combiner);
bool combineRotation(Combiner &combiner);
bool combineBytes(Combiner &combiner);
bool narrowStoredData(Combiner &combiner);

} // namespace ptxopt::sass

#endif // PTXOPT_TRANSFORMS_SASS_COMBINE_COMBINE_H
