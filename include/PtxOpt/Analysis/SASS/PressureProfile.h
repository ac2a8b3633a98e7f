//===- PressureProfile.h - Register pressure that can be edited -*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_SASS_PRESSUREPROFILE_H
#define PTXOPT_ANALYSIS_SASS_PRESSUREPROFILE_H

#include "PtxOpt/Analysis/Liveness.h"

namespace ptxopt::sass {

/// A number for each position, with sums and maxima over ranges.
class PressureProfile {
public:
  PressureProfile() = default;
  explicit PressureProfile(ArrayRef<int> initial)
      : leaves(llvm::PowerOf2Ceil(initial.size() + 2)), nodes(2 * leaves) {
    for (auto [index, value] : llvm::enumerate(initial))
      nodes[leaves + index + 1].most = value;
    for (unsigned node = leaves; --node;)
      refresh(node);
  }

  bool empty() const { return nodes.empty(); }

  void add(unsigned begin, unsigned end, int amount) {
    if (begin >= end)
      return;
    auto raise = [&](Node &node) {
      node.most += amount;
      node.added += amount;
    };
    unsigned low = leaves + begin, high = leaves + end + 1;
    for (; low / 2 != high / 2; refresh(low /= 2), refresh(high /= 2)) {
      if (low % 2 == 0)
        raise(nodes[low + 1]);
      if (high % 2 == 1)
        raise(nodes[high - 1]);
    }
    while (low /= 2)
      refresh(low);
  }

  int getMax(unsigned begin, unsigned end) const {
    int left = nothing, right = nothing;
    unsigned low = leaves + begin, high = leaves + end + 1;
    while (low / 2 != high / 2) {
      if (low % 2 == 0)
        left = std::max(left, nodes[low + 1].most);
      if (high % 2 == 1)
        right = std::max(right, nodes[high - 1].most);
      left += nodes[low /= 2].added;
      right += nodes[high /= 2].added;
    }
    int most = std::max(left, right);
    while (low /= 2)
      most += nodes[low].added;
    return most;
  }

  void remove(unsigned position) { add(position, position + 1, nothing); }

private:
  static constexpr int nothing = -(1 << 28);
  struct Node {
    /// `most` includes `added`, which applies to all below.
    int most = nothing, added = 0;
  };
  void refresh(unsigned node) {
    nodes[node].most =
        std::max(nodes[2 * node].most, nodes[2 * node + 1].most) +
        nodes[node].added;
  }

  unsigned leaves = 0;
  std::vector<Node> nodes;
};

/// The registers of `file` that each position of a function needs, beyond
/// `getAllowed` for its block.
PressureProfile getExcessProfile(const Liveness &liveness, RegisterFile file,
                                 function_ref<int(unsigned block)> getAllowed);

/// Whether it is a load that takes hundreds of cycles.
bool isSlowLoad(Inst inst);
/// How many spare registers the slow loads of `block` would make good use of.
int getLoadRoom(const Liveness &liveness, unsigned block);

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_SASS_PRESSUREPROFILE_H
