//===- Machine.cpp - The state of a running grid --------------------------===//

#include "Execution.h"

#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using namespace ptxopt::sim;
using cubin::Dimensions;

static LaneMask getInitialLanes(unsigned warp, const Launch &launch) {
  return findLanes([&](unsigned lane) {
    return warp * warpSize + lane < getVolume(launch.block);
  });
}

static unsigned getRegisterCapacity(const cubin::Function &kernel) {
  return kernel.changesRegisterCount ? maxRegisters : kernel.numRegisters;
}

Warp::Warp(Block &block, unsigned index, const Launch &launch, uint64_t entry,
           uint32_t stackBytes)
    : block(block), index(index), paths(entry, getInitialLanes(index, launch)),
      numRegisters(launch.kernel->numRegisters),
      hazards(getRegisterCapacity(*launch.kernel)), stackBytes(stackBytes) {
  for (unsigned number = 0; number < getRegisterCapacity(*launch.kernel);
       ++number)
    registers.push_back(getPoison(number));
  uniformRegisters.fill(getPoison(0)[0]);
  for (unsigned number = 0; number < RegisterId::numPredicates; ++number) {
    predicates[number] = std::rotl(LaneMask(0x6b2d94c7), int(number + index));
    uniformPredicates[number] = (number + index) % 2 ? allLanes : 0;
  }
}

void Warp::finishCopies(bool all) {
  for (; !copies.empty(); copies.pop_front()) {
    const AsyncCopy &copy = copies.front();
    if (!all &&
        !(copy.commit && hazards.hasWaitedFor(copy.scoreboard, copy.commit)))
      return;
    std::copy_n(copy.bytes.begin(), copy.size, copy.target);
  }
}

void Block::updateBarriers() {
  for (Barrier &barrier : barriers) {
    if (!barrier.arrived ||
        barrier.arrived < (barrier.expected ? barrier.expected : numLiveWarps))
      continue;
    for (Warp *warp : barrier.waiting) {
      warp->barrierVote = barrier.vote;
      warp->paths.release(Path::Wait::CTABarrier);
    }
    barrier = {};
  }
}

void Cluster::updateBarrier() {
  for (Block &block : blocks)
    for (Warp &warp : block.warps)
      if (warp.paths.getLiveLanes() && warp.clusterPhase <= phase)
        return;
  ++phase;
  for (Block &block : blocks)
    for (Warp &warp : block.warps)
      warp.paths.release(Path::Wait::ClusterBarrier);
}

/// Fills the driver's part of bank 0. The offsets are those that ptxas reads.
static void fillParameterBank(uint8_t *bank, const Grid &grid) {
  auto put = [&](unsigned offset, auto value) {
    std::memcpy(bank + offset, &value, sizeof(value));
  };
  const Launch &launch = grid.launch;
  put(0x0, launch.block);
  put(0xc, launch.grid);
  put(0x18, getSharedWindow(grid.target));
  put(0x20, localWindow);
  put(0x28, stackTop);
  put(0x2c, launch.dynamicSharedBytes);
  put(0x30, /*gridid=*/uint64_t(1));
  put(0x10c, /*nsmid=*/uint32_t(1));
  put(0x114, Multiprocessor::reservedSharedBytes);
  uint64_t constants = grid.module.getAddress(cubin::SegmentKind::Constants);
  constexpr std::array<uint32_t, 32> environment = {};
  uint32_t parameters = grid.target.bank0.parameters;
  llvm::copy(launch.parameters, bank + parameters);
  if (grid.target.kind == Generation::Ampere) {
    put(0x40, grid.parameterBank);
    put(0x50, constants);
    put(0x88, environment);
    put(0x118, /*descriptor=*/uint64_t(0));
    put(0x128, /*whether an alias fence must reach the system=*/uint32_t(0));
    put(0x12c, uint32_t(parameters + launch.parameters.size()));
    return;
  }
  put(0x40, environment);
  put(0xd0, constants);
  put(0x140, uint32_t(launch.cluster.has_value()));
  put(0x144, grid.clusterSize);
  for (unsigned axis = 0; axis < 3; ++axis) {
    uint32_t size = grid.clusterSize[axis];
    put(0x150 + 4 * axis, narrow(1.0 / size, f32, Rounding::Up));
    put(0x15c + 4 * axis, launch.grid[axis] / size);
  }
  put(0x188, uint32_t(getVolume(grid.clusterSize)));
  put(0x198, grid.parameterBank + parameters);
  put(0x208, /*descriptor=*/uint64_t(0));
}

Grid::Grid(Module &module, const Launch &launch, const Options &options)
    : module(module), target(*module.getCubin().target),
      memory(module.getMemory()), launch(launch), options(options),
      clusterSize(launch.cluster.value_or(Dimensions{1, 1, 1})),
      random(options.seed) {
  // A narrow parameter may be read as part of a wider word.
  size_t size =
      llvm::alignTo(target.bank0.parameters + launch.parameters.size(), 8);
  parameterBank = memory.allocate(size);
  uint8_t *bank = memory.find(parameterBank, size);
  fillParameterBank(bank, *this);

  auto getSegment = [&](cubin::SegmentKind kind) {
    size_t bytes = module.getCubin()[kind].size;
    return llvm::ArrayRef(memory.find(module.getAddress(kind), bytes), bytes);
  };
  constantBanks = {{{bank, size},
                    {},
                    launch.kernel->literals.data,
                    getSegment(cubin::SegmentKind::Constants),
                    getSegment(cubin::SegmentKind::Addresses)}};
}

Grid::~Grid() { memory.release(parameterBank); }

std::unique_ptr<Cluster> Grid::makeCluster(uint64_t index) {
  const cubin::Function &kernel = *launch.kernel;
  // For a recursive kernel, nvlink declares a size that stands for "unknown".
  uint32_t declared = kernel.stackBytes == UINT32_MAX ? 0 : kernel.stackBytes;
  uint32_t stackBytes =
      std::min(std::max(declared, launch.stackBytes), stackTop);
  Dimensions numClusters = launch.grid;
  for (unsigned axis = 0; axis < 3; ++axis)
    numClusters[axis] /= clusterSize[axis];

  auto cluster = std::make_unique<Cluster>();
  for (unsigned rank = 0; rank < getVolume(clusterSize); ++rank) {
    Dimensions position = getPosition(rank, clusterSize);
    for (unsigned axis = 0; axis < 3; ++axis)
      position[axis] +=
          getPosition(index, numClusters)[axis] * clusterSize[axis];
    Block &block = cluster->blocks.emplace_back(*cluster, rank, position);
    block.shared.assign(target.firstSharedAddress + kernel.sharedBytes +
                            launch.dynamicSharedBytes,
                        poisonByte);
    block.numLiveWarps = llvm::divideCeil(getVolume(launch.block), warpSize);
    for (unsigned warp = 0; warp < block.numLiveWarps; ++warp)
      block.warps.emplace_back(block, warp, launch, module.getAddress(kernel),
                               stackBytes);
  }
  return cluster;
}

std::string Grid::describe(uint64_t address) {
  std::optional<Module::Location> location = module.locate(address);
  if (!location)
    return llvm::formatv("{0:x}", address);
  const Step *step = module.fetch(address);
  return llvm::formatv("{0}+{1:x} ({2})", location->function->name,
                       location->offset,
                       step ? toString(step->instruction) : "?");
}

void Grid::fail(const Warp &warp, unsigned lane, uint64_t address,
                const llvm::Twine &problem, uint64_t cause) {
  if (!fault.empty())
    return;
  Dimensions thread = getPosition(warp.index * warpSize + lane, launch.block);
  fault = llvm::formatv("{0}\n  at {1}\n  in kernel {2}, block ({3:$[,]}), "
                        "thread ({4:$[,]})",
                        problem.str(), describe(address), launch.kernel->name,
                        llvm::iterator_range(warp.block.position),
                        llvm::iterator_range(thread));
  if (cause)
    fault += "\n  after " + describe(cause);
}
