//===- Stage.h - How far a function has been compiled -----------*- C++ -*-===//
//
// Selection gives each function a `stage`, and each required pass moves it one
// step on. A pass refuses a function that comes too early or too late, and the
// emitter takes only finished ones. A function that states no stage, as one
// written by hand may, is taken at any.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_STAGE_H
#define PTXOPT_DIALECT_SASS_STAGE_H

#include "PtxOpt/Dialect/SASS/SASSOps.h"

namespace ptxopt::sass {

/// Stage.cpp names the pass that leads to each.
enum class Stage : uint8_t {
  Selected,
  Pinned,
  WaitsFound,
  Serialized,
  Converging,
  Isolated,
  StackPassed,
  Joined,
  PredicatesFit,
  CeilingChosen,
  CalleesLimited,
  Budgeted,
  Spilled,
  SlotsAssigned,
  Allocated,
  CollectivesLowered,
  CopiesLowered,
  CallsLowered,
  LaidOut,
  Finished,
};

std::optional<Stage> getStage(FuncOp function);
void setStage(FuncOp function, Stage stage);
/// Checks what the function's stage promises.
LogicalResult verifyStage(FuncOp function);

// These take a function, or a module for each of its functions.

/// For an optional pass: an error unless `op` is between the two stages.
LogicalResult requireStage(Operation *op, Stage first, Stage last);
inline LogicalResult requireStage(Operation *op, Stage stage) {
  return requireStage(op, stage, stage);
}
/// For a required pass: moves `op` to `stage`, from the one before it only.
LogicalResult advanceStage(Operation *op, Stage stage);

} // namespace ptxopt::sass

#endif // PTXOPT_DIALECT_SASS_STAGE_H
