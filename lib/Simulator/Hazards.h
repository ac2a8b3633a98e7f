//===- Hazards.h - Checks a warp's control bits -----------------*- C++ -*-===//
//
// The simulator finishes each instruction at once. This class follows what the
// hardware could have in flight at worst: time passes only by stall counts, and
// a late read or write happens only when something has waited for it.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_LIB_SIMULATOR_HAZARDS_H
#define PTXOPT_LIB_SIMULATOR_HAZARDS_H

#include "Lanes.h"
#include "Timing.h"

#include "llvm/ADT/Twine.h"

#include <deque>
#include <optional>
#include <vector>

namespace ptxopt::sim {

struct Hazard {
  std::string message;
  LaneMask lanes;
  /// The earlier instruction that is involved.
  uint64_t cause;
};

class HazardChecker {
public:
  /// Numbers the warp's instructions in order of issue, from 1.
  using Ticket = uint64_t;
  /// Counts committed groups of warpgroup multiplies.
  static constexpr unsigned warpgroupScoreboard = sass::Control::numScoreboards;

  explicit HazardChecker(unsigned numRegisters)
      : registers(RegisterId::firstGeneral + numRegisters) {}

  /// Accounts for an instruction that `pathLanes` reach and `lanes` execute.
  std::optional<Hazard> issue(uint64_t address, const sass::Control &control,
                              const Timing &timing, LaneMask pathLanes,
                              LaneMask lanes);

  /// Waits until the scoreboard counts at most `remaining` instructions.
  void wait(unsigned scoreboard, unsigned remaining = 0);
  /// Makes the last instruction the end of a group of warpgroup multiplies.
  void commitWarpgroup();
  /// Lets warpgroup multiplies see the registers written so far.
  void fenceWarpgroup();
  /// An instruction whose scoreboard some of `lanes` have yet to wait for.
  std::optional<uint64_t> findLateWrite(LaneMask lanes) const;
  void clearReuseCaches() { reuseCaches = {}; }

  Ticket getLastTicket() const { return ticket; }
  bool hasWaitedFor(unsigned scoreboard, Ticket instruction) const {
    return instruction <= released[scoreboard];
  }
  uint64_t getLastIssueCycle() const { return issueCycle; }

private:
  struct FixedWrite {
    uint64_t address = 0;
    uint64_t cycle = 0;
    LaneMask lanes = 0;
    Producer producer = Producer::ALU;
  };
  struct LateAccess {
    uint64_t address;
    Ticket ticket;
    LaneMask lanes;
    Queue queue;
    bool isWrite;
    uint8_t writeScoreboard;
    uint8_t readScoreboard;
  };
  struct Register {
    /// The last write of each lane; a guard can leave some to an earlier one.
    llvm::SmallVector<FixedWrite, 1> writes;
    /// The last read by the uniform pipe, which a uniform move can overtake.
    uint64_t readAddress = 0;
    uint64_t readUntil = 0;
    /// An instruction that still had it at the last WARPGROUP.ARRIVE, or 0.
    uint64_t userAtFence = 0;
    llvm::SmallVector<LateAccess, 0> late;
  };
  /// One count on a scoreboard, and the queues that its release speaks for.
  struct Count {
    Ticket ticket;
    uint64_t cycle;
    Queue readQueue;
    Queue writeQueue;
  };
  struct ReuseCache {
    uint64_t address = 0;
    unsigned index = 0;
    LaneMask staleLanes = 0;
  };

  bool isDone(const LateAccess &access) const;
  /// Drops the accesses that are known to be over, and returns the others.
  llvm::ArrayRef<LateAccess> getInFlight(RegisterId id);
  void addWrite(RegisterId id, const FixedWrite &write);
  void addLateAccess(RegisterId id, LateAccess access);
  void count(unsigned scoreboard, Queue readQueue, Queue writeQueue);
  void checkRead(const RegisterRead &read, const Timing &timing,
                 LaneMask lanes);
  void checkWrite(const RegisterWrite &write, const Timing &timing,
                  LaneMask lanes);
  void checkReuse(uint64_t address, const Timing &timing, LaneMask lanes);
  void report(RegisterId id, const llvm::Twine &problem, LaneMask lanes,
              uint64_t cause);

  uint64_t cycle = 0;
  uint64_t issueCycle = 0;
  Ticket ticket = 0;
  uint64_t warpgroupFence = 0;
  std::vector<Register> registers;
  std::array<std::deque<Count>, warpgroupScoreboard + 1> counts;
  /// The last instruction that is known to be over, by scoreboard and by queue.
  std::array<Ticket, sass::Control::noScoreboard + 1> released = {};
  std::array<Ticket, numQueues> readsDone = {}, writesDone = {};
  /// By operand port and register bank.
  std::array<std::array<ReuseCache, 2>, RegisterRead::numPorts> reuseCaches =
      {};
  std::optional<Hazard> hazard;
};

} // namespace ptxopt::sim

#endif // PTXOPT_LIB_SIMULATOR_HAZARDS_H
