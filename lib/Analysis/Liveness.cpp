//===- Liveness.cpp - Live values and register pressure -------------------===//
//
// Values are traced from their uses back to their definitions, 64 neighbours at
// a time. The cost is the size of the live ranges, in blocks.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Liveness.h"

#include <queue>

using namespace ptxopt;
using namespace ptxopt::sass;

Constraints::Constraints(Inst inst) {
  const Instruction &instruction = inst.getInstruction();
  const InstructionInfo &info = inst.getInfo();
  // A pseudo-instruction that takes any number of registers takes them
  // anywhere.
  bool hasTuples = !info.is(InstructionInfo::Pseudo) ||
                   (!info.sources.empty() && instruction.getSourceWidth(0));
  unsigned next = 0;
  for (auto [slot, source] : llvm::enumerate(instruction.getSources())) {
    // The tensor core may write its first results before it has read all its
    // factors. Only the accumulator, source 2, is read in step.
    Span span = {next, source.getNumRegisters(),
                 info.pipe != Pipe::Tensor || slot == 2};
    next += span.size;
    if (int(slot) == info.tiedSource)
      tied = span;
    if (span.size > 1 && hasTuples)
      sourceTuples.push_back(span);
  }
  unsigned firstOld = next + instruction.guard.getNumRegisters();
  unsigned numOld = inst.getProperties().numTied;
  if (numOld && !tied.size)
    tied = {firstOld, numOld};

  next = 0;
  for (const Operand &dest : instruction.getDests()) {
    unsigned width = dest.getNumRegisters();
    if (width > 1 && hasTuples && numOld)
      sourceTuples.push_back({firstOld + next, width});
    unsigned size = hasTuples ? width : 1;
    for (unsigned end = next + width; next < end; next += size)
      dests.push_back({next, size});
  }
}

Liveness::Liveness(const ControlFlow &flow)
    : flow(flow), liveIn(flow.size()), liveOut(flow.size()) {
  numberValues();
  findLiveSets();
  markKills();
}

ValueId Liveness::getId(Value value) const {
  if (auto result = dyn_cast<OpResult>(value))
    return firstIds.at(result.getOwner()) + result.getResultNumber();
  auto argument = cast<BlockArgument>(value);
  return firstIds.at(argument.getOwner()) + argument.getArgNumber();
}

void Liveness::numberValues() {
  size_t numUses = 0;
  for (Block *block : flow.getBlocks()) {
    begins.push_back(points.size());
    points.emplace_back();
    for (Inst inst : getInsts(*block)) {
      numUses += inst->getNumOperands();
      points.push_back({inst});
    }
  }
  begins.push_back(points.size());
  uses.reserve(numUses);
  values.reserve(points.size());

  for (unsigned index = 0; index < flow.size(); ++index) {
    auto define = [&](unsigned position, auto *owner, auto defs) {
      points[position].firstDef = values.size();
      points[position].numDefs = defs.size();
      if (!defs.empty())
        firstIds[owner] = values.size();
      for (Value def : defs)
        values.push_back({def, position, index, sass::getFile(def)});
    };
    Block *block = flow.getBlock(index);
    define(getBegin(index), block, block->getArguments());
    for (unsigned position : getPositions(index)) {
      Point &point = points[position];
      Inst inst = visitPoint(position).inst;
      define(position, inst.getOperation(), inst->getResults());
      point.constrainsDests =
          inst.getProperties().numTied || inst.getInfo().tiedSource >= 0 ||
          inst.getInstruction().dests[0].getNumRegisters() > 1;
      // Dominators come first, so every operand has its id by now.
      point.uses = {uses.data() + uses.size(), inst->getNumOperands()};
      for (Value operand : inst->getOperands()) {
        ValueId id = getId(operand);
        values[id].isUsed = true;
        uses.push_back({id, false, false});
      }
    }
  }
}

namespace {
/// Finds the blocks that up to 64 values are live into and out of, a bit each.
class LiveMasks {
public:
  struct Masks {
    uint64_t defined = 0, in = 0, out = 0;
    bool isTouched = false, isPending = false;
  };

  explicit LiveMasks(const ControlFlow &flow)
      : flow(flow), blocks(flow.size()) {}

  /// Definitions must be added before uses.
  void addDefinition(unsigned block, uint64_t bit) {
    touch(block).defined |= bit;
  }
  void addUse(unsigned block, uint64_t bits) {
    Masks &masks = touch(block);
    bits &= ~(masks.defined | masks.in);
    masks.in |= bits;
    if (bits && !std::exchange(masks.isPending, true))
      pending.emplace(block < current ? sweep : sweep - 1, block);
  }

  /// Visits each block that has any bit, and starts afresh.
  void finish(function_ref<void(unsigned, const Masks &)> visit) {
    while (!pending.empty()) {
      std::tie(sweep, current) = pending.top();
      pending.pop();
      blocks[current].isPending = false;
      for (unsigned from : flow.getPredecessors(current)) {
        touch(from).out |= blocks[current].in;
        addUse(from, blocks[current].in);
      }
    }
    for (unsigned block : touched)
      visit(block, std::exchange(blocks[block], {}));
    touched.clear();
    current = ~0u;
  }

private:
  Masks &touch(unsigned block) {
    if (!std::exchange(blocks[block].isTouched, true))
      touched.push_back(block);
    return blocks[block];
  }

  const ControlFlow &flow;
  std::vector<Masks> blocks;
  SmallVector<unsigned> touched;
  /// Sweeps go from the last block to the first. What a back edge brings waits
  /// for the next, so that the values travel together.
  std::priority_queue<std::pair<int, unsigned>> pending;
  int sweep = 0;
  unsigned current = ~0u;
};
} // namespace

void Liveness::findLiveSets() {
  SmallVector<std::pair<ValueId, unsigned>> exposed;
  for (unsigned block = 0; block < flow.size(); ++block)
    for (unsigned position : getPositions(block))
      for (Use use : points[position].uses)
        if (getDefBlock(use.id) != block)
          exposed.emplace_back(ValueId(use.id), block);
  llvm::sort(exposed);

  LiveMasks masks(flow);
  for (ArrayRef rest = exposed; !rest.empty();) {
    SmallVector<ValueId, 64> batch;
    for (; !rest.empty(); rest = rest.drop_front()) {
      auto [id, user] = rest.front();
      if (batch.empty() || batch.back() != id) {
        if (batch.size() == 64)
          break;
        masks.addDefinition(getDefBlock(id), uint64_t(1) << batch.size());
        batch.push_back(id);
      }
      masks.addUse(user, uint64_t(1) << (batch.size() - 1));
    }
    auto append = [&](SmallVectorImpl<ValueId> &set, uint64_t bits) {
      set.resize_for_overwrite(set.size() + std::popcount(bits));
      for (ValueId *next = set.end() - std::popcount(bits); bits;
           bits &= bits - 1)
        *next++ = batch[std::countr_zero(bits)];
    };
    masks.finish([&](unsigned block, const LiveMasks::Masks &found) {
      append(liveIn[block], found.in);
      if (flow.getSuccessors(block).size() > 1)
        append(liveOut[block], found.out);
    });
  }
}

void Liveness::markKills() {
  // The last position in the present block at which a value is needed.
  SmallVector<unsigned> neededUntil(values.size(), 0);
  SmallVector<unsigned> lastSeen(values.size(), 0);
  Use *next = uses.data();
  for (unsigned block = 0; block < flow.size(); ++block) {
    for (unsigned position : getPositions(block))
      for (Use use : points[position].uses)
        neededUntil[use.id] = position;
    for (ValueId id : getLiveOut(block))
      neededUntil[id] = getEnd(block);
    for (unsigned position : getPositions(block))
      for (Use *end = next + points[position].uses.size(); next < end; ++next) {
        next->kills = neededUntil[next->id] == position;
        next->repeats = std::exchange(lastSeen[next->id], position) == position;
      }
  }
}

ArrayRef<Liveness::Use> Liveness::getPassed(unsigned block) const {
  Point terminator = points[getEnd(block) - 1];
  return terminator.uses.drop_front(terminator.inst.getReadOperands().size());
}

int Liveness::getExtraDemand(const Point &point, RegisterFile file,
                             function_ref<bool(const Use &)> kills) const {
  int defined = 0, killed = 0;
  for (ValueId id : point.getDefs())
    defined += getFile(id) == file;
  if (!defined)
    return 0;
  for (const Use &use : point.uses)
    killed += !use.repeats && getFile(use.id) == file && kills(use);
  if (!point.constrainsDests)
    return std::max(0, defined - killed);

  Constraints constraints(point.inst);
  Constraints::Span main = constraints.dests.front();
  if (main.size == 1 || getFile(point.firstDef) != file ||
      constraints.tied.size)
    return std::max(0, defined - killed);
  // An accumulator may be a factor too.
  auto isFreed = [&](const Use &use) {
    return kills(use) &&
           llvm::all_of(constraints.sourceTuples, [&](auto tuple) {
             return tuple.isReusable ||
                    llvm::none_of(
                        point.uses.slice(tuple.first, tuple.size),
                        [&](const Use &factor) { return factor.id == use.id; });
           });
  };
  // Registers that die here and there do not make a tuple. A dying tuple does.
  for (Constraints::Span tuple : constraints.sourceTuples) {
    ArrayRef<Use> members = point.uses.slice(tuple.first, tuple.size);
    if (tuple.isReusable && tuple.size >= main.size &&
        getFile(members[0].id) == file && llvm::all_of(members, isFreed))
      return defined - main.size;
  }
  return defined;
}

void Liveness::forEachDemand(
    unsigned block,
    function_ref<void(unsigned, const Pressure &)> visit) const {
  Pressure live;
  for (ValueId id : liveIn[block])
    ++live[getFile(id)];
  for (unsigned position = getBegin(block); position < getEnd(block);
       ++position) {
    const Point &point = points[position];
    Pressure demand = live;
    for (ValueId id : point.getDefs()) {
      RegisterFile file = getFile(id);
      if (id == point.firstDef || getFile(id - 1) != file)
        demand[file] = live[file] + getExtraDemand(point, file, [](auto &use) {
                         return bool(use.kills);
                       });
    }
    visit(position, demand);
    for (Use use : point.uses)
      live[getFile(use.id)] -= use.kills && !use.repeats;
    for (ValueId id : point.getDefs())
      live[getFile(id)] += !isDead(id);
  }
}

Pressure Liveness::getMaxDemand(unsigned block) const {
  for (unsigned next = maxDemands.size(); next <= block; ++next)
    forEachDemand(
        next, [&most = maxDemands.emplace_back()](
                  unsigned, const Pressure &demand) { most.raiseTo(demand); });
  return maxDemands[block];
}

Pressure Liveness::getMaxDemand() const {
  Pressure most;
  for (unsigned block = 0; block < flow.size(); ++block)
    most.raiseTo(getMaxDemand(block));
  return most;
}
