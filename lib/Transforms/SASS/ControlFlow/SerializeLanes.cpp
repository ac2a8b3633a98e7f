//===- SerializeLanes.cpp - Loop over lanes with their own `ur` operands --===//
//
// Bulk copies, textures and some mbarrier instructions take operands in uniform
// registers, though PTX gives each thread its own. Selection feeds them with
// `r2ur`, which reads one lane. Unless only one lane can be active, or all are
// known to agree and once is enough, this pass repeats the instruction until
// every lane has been served. The loop's branch is `bra.u.any`, so the lanes
// stay together.
//
// Needs virtual registers, before convergence barriers are placed. Time:
// linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/Uniformity.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Support/Multiprocessor.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_SERIALIZELANESPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// The `r2ur` that feeds `use`, if there is one.
static R2urOp getFeeder(OpOperand &use) {
  return getDefiningInst<R2urOp>(use.get());
}

/// Whether it runs once however many lanes are active, and so has no guard of
/// theirs.
static bool runsOncePerWarp(Inst inst) {
  return !takesGuard(inst, Operand::reg(RegisterFile::Predicate, 0));
}

/// A bulk copy signals its bytes, and a reduction adds, once for each thread.
static bool countsItsRuns(Inst inst) {
  return llvm::is_contained(
      {Opcode::UTMALDG, Opcode::UTMAREDG, Opcode::UBLKCP, Opcode::UBLKRED},
      inst.getOpcode());
}

static bool mayNeedLoop(Inst inst) {
  const InstructionInfo &info = inst.getInfo();
  if (info.pipe != Pipe::Memory || info.is(InstructionInfo::Convergent))
    return false;
  if (countsItsRuns(inst))
    return true;
  // A cache policy is only a hint, so any lane's will do.
  for (auto [slot, source] : llvm::enumerate(info.sources))
    if (source.name != "descriptor" &&
        llvm::any_of(inst.getSourceOperands(slot), getFeeder))
      return true;
  return false;
}

/// Under masks that differ, each group of lanes elects one of its own.
static bool electsOneLane(ElectOp elect) {
  auto sync = dyn_cast_if_present<WarpsyncOp>(elect->getPrevNode());
  if (!sync || elect.getMask())
    return false;
  Value mask = sync.getMask().getValue();
  return !mask || getMovedConstant(mask);
}

/// Whether `predicate` holds in one lane of a warp at most.
static bool holdsInOneLane(const Source &predicate, bool isTidUnique,
                           unsigned depth = 0) {
  constexpr unsigned maxDepth = 4;
  Value value = predicate.getValue();
  Inst inst = value ? value.getDefiningOp<Inst>() : Inst();
  if (!inst || inst.isGuarded() || depth > maxDepth ||
      !llvm::is_contained(inst.getDest(0), value))
    return false;
  bool isNegated = predicate.operand.has(Operand::Not);
  auto holds = [&](const Source &source) {
    return holdsInOneLane(source, isTidUnique, depth + 1);
  };

  switch (inst.getOpcode()) {
  case Opcode::ELECT:
    return !isNegated && electsOneLane(ElectOp(inst));
  case Opcode::PLOP3: {
    uint32_t table =
        *getImmediate(Plop3Op(inst).getTable()) ^ (isNegated ? 0xff : 0);
    for (auto [slot, input] : llvm::enumerate(std::array{lutA, lutB, lutC}))
      if ((!(table & ~input) && holds(inst.getSource(slot))) ||
          (!(table & input) && holds(~inst.getSource(slot))))
        return true;
    return false;
  }
  case Opcode::ISETP: {
    Source other = IsetpOp(inst).getPredicate();
    if (inst.has(Mod::EX) ||
        (!inst.has(isNegated ? Mod::OR : Mod::AND) && getTruth(other) != true))
      return false;
    Inst read = getProducer(IsetpOp(inst).getA(), Opcode::S2R);
    bool namesLane = read && (read.has(Mod::SR_LANEID) ||
                              (isTidUnique && read.has(Mod::SR_TID_X)));
    return (namesLane && inst.has(isNegated ? Mod::NE : Mod::EQ) &&
            !inst.has(Mod::XOR) && (isNegated || !inst.has(Mod::OR)) &&
            IsetpOp(inst).getB().values.empty()) ||
           holds(isNegated ? ~other : other);
  }
  default:
    return false;
  }
}

static BitVector findOneLaneBlocks(FuncOp function, const ControlFlow &flow) {
  constexpr int32_t warpSize = Multiprocessor::warpSize;
  std::optional<ArrayRef<int32_t>> size = function.getReqntid();
  bool isTidUnique = size && size->front() >= warpSize;
  BitVector oneLane(flow.size());
  for (unsigned block = 1; block < flow.size(); ++block) {
    unsigned dominator = flow.getImmediateDominator(block);
    Inst branch = getTerminator(flow.getBlock(dominator));
    oneLane[block] = bool(oneLane[dominator]);
    if (oneLane[block] || flow.getPredecessors(block).size() != 1 ||
        !isPlainBranch(branch))
      continue;
    bool isTaken = flow.getSuccessors(dominator)[0] == block;
    oneLane[block] = holdsInOneLane(
        isTaken ? branch.getGuard() : ~branch.getGuard(), isTidUnique);
  }
  return oneLane;
}

static void serialize(Inst inst) {
  Block *head = inst->getBlock();
  Block *tail = splitBefore(inst->getNextNode());
  Block *body = splitBefore(inst);
  bool oncePerWarp = runsOncePerWarp(inst);
  assert((!oncePerWarp || !inst.isGuarded()) && "selection branches around it");

  sass::Builder builder = getBuilderBefore(&head->back());
  auto addVariable = [&](const Source &initial) {
    Value value = builder.toRegister(initial);
    getTerminator(head).addSuccessorArgument(0, value);
    return body->addArgument(value.getType(), inst.getLoc());
  };
  Value pending = addVariable(inst.isGuarded() ? inst.getGuard() : truth(true));
  SmallVector<Value> olds;
  if (!oncePerWarp)
    for (auto [index, result] : llvm::enumerate(inst->getResults()))
      olds.push_back(addVariable(inst.getTiedOperands().empty()
                                     ? builder.undef(getFile(result))
                                     : inst.getTiedOperands()[index].get()));

  builder.setInsertionPoint(inst);
  // Left to itself, `r2ur` picks one of the lanes that run it.
  Value leader = pending;
  if (builder.has(Opcode::ELECT))
    leader = builder.emit(InstSpec(Opcode::ELECT, {}, {Source(), pending}))
                 ->getResult(0);
  // Where once is enough, a run serves every lane that has the same operands.
  bool servesOne = countsItsRuns(inst);
  Source served = servesOne ? leader : pending;
  for (OpOperand &use : inst->getOpOperands()) {
    R2urOp feeder = getFeeder(use);
    if (!feeder)
      continue;
    use.set(builder.emit(feeder.getSpec().setGuard(leader))->getResult(0));
    if (!servesOne)
      served = builder.compute(Opcode::ISETP, {Mod::EQ},
                               {feeder.getA(), use.get(), served});
    if (feeder->use_empty())
      feeder.erase();
  }
  if (!oncePerWarp)
    inst.setGuard(served, olds);

  builder.setInsertionPointAfter(inst);
  Source rest = builder.predicateLogic(lutA & ~lutB, pending, served);
  Successor again{body, {builder.toRegister(rest)}};
  if (!oncePerWarp)
    llvm::append_range(again.arguments, inst->getResults());
  InstSpec branch(Opcode::BRA, builder.has(Opcode::BRA, Mod::U_ANY)
                                   ? Mod::U_ANY
                                   : Mod::None);
  branch.setGuard(again.arguments[0]).successors = {again, {tail, {}}};
  replaceTerminator(getTerminator(body), branch);
}

namespace {
struct SerializeLanes : sass::impl::SerializeLanesPassBase<SerializeLanes> {
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::Serialized)))
      return signalPassFailure();
    FuncOp function = getOperation();
    SmallVector<Inst> insts;
    for (Block &block : function.getBody())
      llvm::copy_if(getInsts(block), std::back_inserter(insts), mayNeedLoop);
    if (insts.empty())
      return;

    ControlFlow flow(function.getBody());
    Uniformity uniformity(function, flow);
    BitVector oneLane = findOneLaneBlocks(function, flow);
    auto isShared = [&](OpOperand &use) {
      R2urOp feeder = getFeeder(use);
      return !feeder || uniformity.isUniform(feeder.getA());
    };
    llvm::erase_if(insts, [&](Inst inst) {
      Block *block = inst->getBlock();
      return !flow.isReachable(block) || oneLane[flow.getIndex(block)] ||
             (!countsItsRuns(inst) &&
              llvm::all_of(inst->getOpOperands(), isShared));
    });
    for (Inst inst : llvm::reverse(insts))
      serialize(inst);
  }
};
} // namespace
