//===- Scheduler.cpp - Runs the warps of a grid in turn -------------------===//
//
// In each round every resident warp that can run does so, in random order and
// for a random number of instructions. Few clusters are resident at first; more
// are let in when those make no progress or take long, since they may wait for
// the others.
//
//===----------------------------------------------------------------------===//

#include "Execution.h"

#include "PtxOpt/Target/SASS/Encoding.h"

#include "PtxOpt/Support/ABI.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using llvm::formatv;

static void traceResults(Execution &e, LaneMask lanes, llvm::raw_ostream &os) {
  for (const Operand &dest : e.instruction.getDests()) {
    for (unsigned word = 0; word < dest.getNumRegisters(); ++word) {
      unsigned number = dest.value + word;
      os << "  " << RegisterId(dest.file, number).getName() << " =";
      if (isPredicateFile(dest.file))
        os << formatv(" {0:x-8}", e.test(dest) & lanes);
      else if (dest.file == sass::RegisterFile::Uniform)
        os << formatv(" {0:x-8}", e.warp.uniformRegisters[number]);
      else
        for (unsigned lane : EachLane{lanes})
          os << formatv(" {0:x-8}", e.warp.registers[number][lane]);
    }
  }
}

static void trace(Execution &e) {
  const Launch &launch = e.grid.launch;
  const Options &options = e.grid.options;
  auto [x, y, z] = e.warp.block.position;
  uint64_t block = (uint64_t(z) * launch.grid[1] + y) * launch.grid[0] + x;
  uint64_t first = block * getVolume(launch.block) + e.warp.index * warpSize;
  LaneMask shown = findLanes([&](unsigned lane) {
    return options.tracedThread.value_or(first + lane) == first + lane;
  });
  if (!(shown & e.pathLanes))
    return;
  *options.trace << formatv("block {0} warp {1} lanes {2:x-8} {3}", block,
                            e.warp.index, e.lanes, e.grid.describe(e.address));
  if (shown & e.lanes)
    traceResults(e, shown & e.lanes, *options.trace);
  *options.trace << '\n';
}

/// The checks that need no knowledge of what the instruction does.
static void checkOperands(Execution &e) {
  Warp &warp = e.warp;
  const Timing &timing = e.step.timing;
  unsigned firstLane = getFirstLane(e.pathLanes);
  if (!timing.defect.empty())
    return e.fail(firstLane, timing.defect);
  if (timing.numRegisters &&
      timing.numRegisters + cubin::reservedRegisters > warp.numRegisters)
    return e.fail(firstLane,
                  formatv("R{0} is past the {1} declared registers, of which "
                          "{2} are reserved",
                          timing.numRegisters - 1, warp.numRegisters,
                          cubin::reservedRegisters));
  if (std::optional<Hazard> hazard = warp.hazards.issue(
          e.address, e.instruction.control, timing, e.pathLanes, e.lanes))
    return e.grid.fail(warp, getFirstLane(hazard->lanes), e.address,
                       hazard->message, hazard->cause);
  // ptxas's callees save these for their callers, whatever they hold.
  const sass::Operand &moved = e.instruction.sources[0];
  bool mayBeSave = e.instruction.opcode == Opcode::MOV && moved.isRegister() &&
                   moved.value >= firstPreservedUniformRegister;
  for (const RegisterRead &read : timing.reads) {
    if (!read.id.isUniform() || mayBeSave)
      continue;
    const Warp::Clobber &clobber = warp.clobbers[read.id.getIndex()];
    if (LaneMask lanes = clobber.lanes & (read.isGuard ? e.pathLanes : e.lanes))
      e.grid.fail(warp, getFirstLane(lanes), e.address,
                  read.id.getName() + " was changed by another divergent path",
                  clobber.address);
  }
}

static void runInstruction(Grid &grid, Warp &warp) {
  Path &path = warp.paths.getCurrent();
  uint64_t address = path.pc;
  const Step *step = grid.module.fetch(address);
  if (!step || !step->semantics)
    return grid.fail(warp, getFirstLane(path.lanes), address,
                     step ? "the simulator cannot run this instruction"
                     : grid.module.locate(address) ? "unknown instruction"
                                                   : "no code at this address");
  Execution e(grid, warp, *step, address);
  if (waitsForPartners(e))
    return;
  path.pc += sass::wordBytes;
  ++grid.numSteps;
  checkOperands(e);
  if (e.hasFailed())
    return;
  if (!warp.copies.empty())
    warp.finishCopies(/*all=*/false);
  // Lanes that fail the guard of a BRA.DIV count as having diverged.
  if (e.lanes || step->instruction.opcode == Opcode::BRA)
    step->semantics(e);
  if (e.lanes && !grid.options.counts.empty())
    ++grid.options.counts[unsigned(step->instruction.opcode)];
  if (grid.options.trace)
    trace(e);
}

/// False if the warp has nothing to run.
static bool runWarp(Grid &grid, Warp &warp) {
  constexpr unsigned numTurnLengths = 10;
  unsigned length = 1 << grid.random() % numTurnLengths;
  for (unsigned count = 0;; ++count) {
    if (warp.paths.needsUpdate()) {
      warp.paths.update(grid.random() % 2);
      warp.hazards.clearReuseCaches();
    }
    if (count == length || !warp.paths.canRun() || !grid.fault.empty())
      return count > 0;
    runInstruction(grid, warp);
  }
}

static void reportDeadlock(Grid &grid, llvm::ArrayRef<Warp *> warps) {
  static constexpr std::array reasons = {
      "spin", "wait at a convergence barrier", "wait at a WARPSYNC",
      "wait at a CTA barrier", "wait at the cluster barrier"};
  auto getAddress = [](const Path &path) {
    return path.pc - (path.wait == Path::Wait::None ? 0 : sass::wordBytes);
  };
  Warp &first = *warps.front();
  const Path &stuck = first.paths.getCurrent();
  grid.fail(first, getFirstLane(stuck.lanes), getAddress(stuck), "deadlock");
  for (Warp &warp : first.block.warps)
    for (const Path &path : warp.paths.getAll())
      grid.fault += formatv(
          "\n  lanes {0:x8} of warp {1} {2} at {3}", path.lanes, warp.index,
          reasons[unsigned(path.wait)], grid.describe(getAddress(path)));
}

llvm::Error sim::run(Module &module, const Launch &launch,
                     const Options &options) {
  constexpr size_t minResidentClusters = 2;
  constexpr size_t maxResidentWarps = size_t(132) * 64;
  constexpr uint64_t idleBeforeAdmission = 100'000;
  // A warp that waits may change memory too, as when it counts its tries.
  constexpr uint64_t stepsBeforeAdmission = 10'000'000;

  Grid grid(module, launch, options);
  std::vector<std::unique_ptr<Cluster>> resident;
  std::vector<Warp *> warps;
  uint64_t numStarted = 0, lastAdmission = 0;
  auto getIdleSteps = [&] {
    return grid.numSteps - std::max(grid.lastProgress, lastAdmission);
  };
  while (grid.fault.empty()) {
    bool isStuck = getIdleSteps() > idleBeforeAdmission ||
                   grid.numSteps - lastAdmission > stepsBeforeAdmission;
    if (numStarted < grid.getNumClusters() && warps.size() < maxResidentWarps &&
        (resident.size() < minResidentClusters || isStuck)) {
      for (Block &block :
           resident.emplace_back(grid.makeCluster(numStarted++))->blocks)
        llvm::append_range(warps, llvm::make_pointer_range(block.warps));
      lastAdmission = grid.numSteps;
      continue;
    }
    if (warps.empty())
      return llvm::Error::success();

    llvm::shuffle(warps.begin(), warps.end(), grid.random);
    bool hasRun = false;
    for (Warp *warp : warps)
      hasRun |= runWarp(grid, *warp);
    llvm::erase_if(warps,
                   [](Warp *warp) { return !warp->paths.getLiveLanes(); });
    llvm::erase_if(resident, [](const std::unique_ptr<Cluster> &cluster) {
      return llvm::none_of(cluster->blocks, std::mem_fn(&Block::numLiveWarps));
    });
    if (grid.fault.empty() && (!hasRun || getIdleSteps() > options.patience))
      reportDeadlock(grid, warps);
  }
  return llvm::createStringError(grid.fault);
}

llvm::Error sim::validate(const Launch &launch, const TargetInfo &target) {
  constexpr unsigned maxThreads = 1024, maxBlockZ = 64, maxClusterSize = 16;
  const cubin::Function &kernel = *launch.kernel;
  auto refuse = [&](llvm::StringRef reason) {
    return llvm::createStringError(kernel.name + ": " + reason);
  };
  uint64_t threads = getVolume(launch.block);
  if (threads == 0 || threads > maxThreads || launch.block[2] > maxBlockZ ||
      *llvm::max_element(launch.block) > maxThreads)
    return refuse("the block size is out of range");
  if (getVolume(launch.grid) == 0 || launch.grid[0] > INT32_MAX ||
      std::max(launch.grid[1], launch.grid[2]) > UINT16_MAX)
    return refuse("the grid size is out of range");
  if (kernel.maxThreads && threads > getVolume(*kernel.maxThreads))
    return refuse("the block is larger than its .maxntid");
  if (kernel.requiredThreads && launch.block != kernel.requiredThreads)
    return refuse("the block differs from its .reqntid");
  // Each quarter of the register file serves a quarter of the warps.
  if (kernel.numRegisters >= maxRegisters ||
      llvm::alignTo(kernel.numRegisters, 8) *
              llvm::alignTo(threads, 4 * warpSize) >
          registersPerBlock)
    return refuse("the block needs too many registers");
  if (uint64_t(kernel.sharedBytes) + launch.dynamicSharedBytes >
      target.sm.getMaxBlockSharedBytes())
    return refuse("the block needs too much shared memory");
  if (!launch.cluster)
    return kernel.isExplicitCluster ? refuse("it needs a cluster size")
                                    : llvm::Error::success();
  for (auto [blocks, size] : llvm::zip(launch.grid, *launch.cluster))
    if (size == 0 || blocks % size)
      return refuse("the grid is no multiple of its cluster");
  return getVolume(*launch.cluster) > maxClusterSize
             ? refuse("its cluster is too large")
             : llvm::Error::success();
}
