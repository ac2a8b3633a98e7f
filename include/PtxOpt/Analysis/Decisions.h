//===- Decisions.h - What the passes decided, as typed data -----*- C++ -*-===//
//
// Remarks are text for people. The report reads these structures, which a pass
// fills in if a `DecisionLog` is among the cached analyses of the module.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_ANALYSIS_DECISIONS_H
#define PTXOPT_ANALYSIS_DECISIONS_H

#include "PtxOpt/Support/MLIR.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Pass/AnalysisManager.h"
#include "llvm/ADT/StringMap.h"

#include <mutex>

namespace ptxopt {

/// For one function.
struct Decisions {
  struct Budget {
    struct Estimate {
      unsigned registers, warps;
      /// At the peak, after cheap values are computed again.
      unsigned registersShort;
      /// Per warp, once the resident warps overlap.
      uint64_t cycles;
      /// Why the model may not choose it; empty if it may.
      std::string exclusion;
    };

    unsigned chosen = 0, limit = 0;
    /// To spill nothing, and those among them that no value can have.
    unsigned needed = 0, reserved = 0;
    std::string reason;
    /// From the fewest registers up.
    std::vector<Estimate> estimates;
  };

  struct LocalVariable {
    /// A use of it; the one to blame if it is not in registers.
    Location use;
    unsigned bytes;
    /// Empty if it is in registers.
    std::string whyNotRegisters;
  };

  Budget budget;
  /// A thread's spill slots.
  unsigned sharedSpillWords = 0, localSpillWords = 0;
  std::vector<LocalVariable> localVariables;
  /// Of the variables that are not in registers. Empty if they are in shared
  /// memory, and unset if that was not considered.
  std::optional<std::string> whyFrameNotShared;
};

/// By the function's name. Threads may fill in different functions.
class DecisionTable {
public:
  Decisions &operator[](StringRef function) {
    std::lock_guard lock(mutex);
    return functions[function];
  }

private:
  std::mutex mutex;
  llvm::StringMap<Decisions> functions;
};

/// An analysis of a module that outlives every pass.
struct DecisionLog {
  explicit DecisionLog(Operation *) {}
  bool isInvalidated(const AnalysisManager::PreservedAnalyses &) {
    return false;
  }

  DecisionTable *table = nullptr;
};

/// Null if nobody asks for them. `analyses` are those of a pass on `function`
/// or on its module.
inline Decisions *findDecisions(AnalysisManager analyses, Operation *function) {
  auto log = analyses.getCachedAnalysis<DecisionLog>();
  if (!log)
    log =
        analyses.getCachedParentAnalysis<DecisionLog>(function->getParentOp());
  return log ? &(*log->get().table)[SymbolTable::getSymbolName(function)]
             : nullptr;
}

} // namespace ptxopt

#endif // PTXOPT_ANALYSIS_DECISIONS_H
