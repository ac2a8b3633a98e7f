//===- Timeline.h - The accesses of a block, in order -----------*- C++ -*-===//

#ifndef PTXOPT_TRANSFORMS_PTX_TIMELINE_H
#define PTXOPT_TRANSFORMS_PTX_TIMELINE_H

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Analysis/PTX/Access.h"

namespace ptxopt::ptx {

/// The instructions of a block that touch or order memory, numbered in order.
class Timeline {
public:
  Timeline(Block &block, AliasAnalysis &aliases);

  unsigned size() const { return events.size(); }
  /// Null once it has been removed.
  Inst operator[](unsigned time) const { return events[time]; }
  /// Whether `access` could move over all from `begin` up to, but not, `end`.
  bool isClear(Inst access, unsigned begin, unsigned end) const;
  void replace(unsigned time, Inst replacement) {
    std::exchange(events[time], replacement)->erase();
  }

private:
  AliasAnalysis &aliases;
  SmallVector<Inst> events;
  /// The times of all but the plain loads.
  SmallVector<unsigned> changes;
};

/// What a load gives, or what a store writes.
inline ValueRange getData(Inst access) {
  if (access.is(Opcode::Ld))
    return access->getResults();
  return access.getSources(1);
}

/// Whether `load` gives the data of `earlier`, at the same address and with
/// nothing between them.
bool hasDataOf(Inst earlier, Inst load);

/// Drops repeated loads and overwritten stores. Takes a timeline for each block
/// of `flow`, and returns whether there were any.
bool removeAccesses(const ControlFlow &flow,
                    MutableArrayRef<Timeline> timelines);

} // namespace ptxopt::ptx

#endif // PTXOPT_TRANSFORMS_PTX_TIMELINE_H
