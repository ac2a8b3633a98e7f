//===- BalancePipes.cpp - Spread integer work over two pipes --------------===//
//
// Needs and leaves physical registers, with no copy left.
//
// The ALU and the heavy half of the FMA unit each take an instruction every
// other cycle. Moves, two-way adds and left shifts can run on either. Each goes
// to the pipe that has less to do in its block; where the block leaves a
// choice, to the one that has less to do nearby. Linear.
//
//===----------------------------------------------------------------------===//

#include "Moves.h"
#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_BALANCEPIPES
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// How many instructions to either side count as nearby.
static constexpr unsigned radius = 6;

namespace {
struct BalancePipes : sass::impl::BalancePipesBase<BalancePipes> {
  void runOnOperation() override;
};
} // namespace

static std::optional<InstSpec> getAddOnFMA(Iadd3Op add) {
  Source a = add.getA(), b = add.getB(), c = add.getC();
  if (b.operand == Operand::zero())
    std::swap(b, c);
  if (c.operand != Operand::zero() || add.getCarryIn2() != truth(false))
    return std::nullopt;
  bool isGeneral =
      b.operand.isRegister() && b.operand.file == RegisterFile::General;
  if (a.operand.flags && isGeneral)
    std::swap(a, b);
  Mod extended = add.has(Mod::X) ? Mod::X : Mod::None;
  if (a.operand == Operand::zero())
    return InstSpec(Opcode::IMAD, {extended}, {a, a, b, add.getCarryIn()});
  if (!isGeneral && !b.operand.isZero() && !add.has(Mod::X))
    return InstSpec(Opcode::VIADD, {}, {a, b});
  return InstSpec(Opcode::IMAD, {extended}, {a, imm(1), b, add.getCarryIn()});
}

static std::optional<InstSpec> getMultiplyOnALU(ImadOp multiply) {
  uint32_t factor = getImmediate(multiply.getB()).value_or(0);
  if (multiply.has(Mod::X) || !llvm::isPowerOf2_32(factor))
    return std::nullopt;
  return InstSpec(Opcode::LEA, {},
                  {multiply.getA(), multiply.getC(), imm(0),
                   Operand::immediate(llvm::Log2_32(factor))});
}

static std::optional<InstSpec> getShiftOnFMA(Inst shift, const Source &by,
                                             const Source &addend) {
  std::optional<uint32_t> amount = getImmediate(by);
  if (!amount || *amount >= 32 || shift.has(Mod::HI) || shift.has(Mod::X))
    return std::nullopt;
  return InstSpec(Opcode::IMAD, {},
                  {shift.getSource(0), imm(1u << *amount), addend});
}

/// The same computation on the other pipe; it may have no encoding.
static std::optional<InstSpec> getTwin(Inst inst) {
  switch (inst.getOpcode()) {
  case Opcode::MOV:
    return InstSpec(Opcode::IMAD, {Mod::U32},
                    {imm(0), imm(0), MovOp(inst).getB()});
  case Opcode::IADD3:
    return getAddOnFMA(Iadd3Op(inst));
  case Opcode::LEA:
    return getShiftOnFMA(inst, LeaOp(inst).getShift(), LeaOp(inst).getB());
  case Opcode::SHF:
    return inst.has(Mod::L) ? getShiftOnFMA(inst, ShfOp(inst).getB(), imm(0))
                            : std::nullopt;
  case Opcode::IMAD:
    return getMultiplyOnALU(ImadOp(inst));
  case Opcode::VIADD:
    if (inst.has(Mod::U32))
      return InstSpec(Opcode::IADD3, {},
                      {ViaddOp(inst).getA(), ViaddOp(inst).getB()});
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

/// The cycles that it adds to the ALU, less those that it adds to the FMA unit.
static int getLean(Pipe pipe) {
  switch (pipe) {
  case Pipe::ALU:
    return 2;
  case Pipe::FMA:
    return -1;
  case Pipe::FMAHeavy:
  case Pipe::Half:
    return -2;
  case Pipe::FMAWide:
    return -4;
  default:
    return 0;
  }
}

/// A select that may keep what its register holds is also a guarded move. That
/// waits longer for its predicate, so it is only for when the ALU is far
/// behind.
static void moveSelects(Block &block, int lean) {
  constexpr int tolerance = 12;
  for (Inst inst : llvm::make_early_inc_range(getInsts(block))) {
    if (lean <= tolerance)
      return;
    if (!inst.is(Opcode::SEL) || inst.isGuarded())
      continue;
    for (unsigned kept : {0, 1}) {
      Value old = inst.getSource(kept).getValue();
      Source condition = SelOp(inst).getPredicate();
      InstSpec move(Opcode::IMAD, {Mod::U32},
                    {imm(0), imm(0), inst.getSource(1 - kept)});
      if (!old || old.getType() != inst->getResult(0).getType() ||
          !move.setGuard(kept ? condition : ~condition, old).isEncodable())
        continue;
      inst->replaceAllUsesWith(
          MoveBuilder(inst).emit(move, inst->getResultTypes()));
      inst.erase();
      lean += getLean(Pipe::FMAHeavy) - getLean(Pipe::ALU);
      break;
    }
  }
}

/// Two moves of zero to an aligned pair become one `cs2r`, in the second's
/// place.
static void pairZeros(Block &block) {
  // By register, the zeros that nothing has read or overwritten yet.
  llvm::SmallDenseMap<unsigned, Value> zeros;
  auto forget = [&](ValueRange values) {
    for (Value value : values)
      if (getFile(value) == RegisterFile::General)
        zeros.erase(getRegisterType(value).getNumber());
  };
  for (Inst inst : llvm::make_early_inc_range(getInsts(block))) {
    if (!zeros.empty()) {
      forget(inst->getOperands());
      forget(inst->getResults());
      // A call reads its arguments without naming them.
      if (inst.getInfo().pipe == Pipe::Branch)
        zeros.clear();
    }
    if (!inst.is(Opcode::MOV) || inst.isGuarded() || !inst->getNumResults() ||
        getImmediate(MovOp(inst).getB()) != 0u)
      continue;
    unsigned number = getRegisterType(inst->getResult(0)).getNumber();
    std::array<Value, 2> pair = {inst->getResult(0), zeros.lookup(number ^ 1)};
    if (!pair[1]) {
      zeros[number] = pair[0];
      continue;
    }
    zeros.erase(number ^ 1);
    if (number % 2)
      std::swap(pair[0], pair[1]);
    Inst both = MoveBuilder(inst).emit({Opcode::CS2R, {Mod::SRZ}},
                                       {pair[0].getType(), pair[1].getType()});
    for (auto [old, result] : llvm::zip(pair, both->getResults())) {
      old.replaceAllUsesWith(result);
      old.getDefiningOp()->erase();
    }
  }
}

static void balance(Block &block) {
  const TargetInfo &target = getTarget(block.getParentOp());
  SmallVector<std::pair<unsigned, Inst>> candidates;
  SmallVector<int> leans;
  int total = 0;
  for (Inst inst : getInsts(block)) {
    // A second result would be a carry.
    bool writesOneWord = inst->getNumResults() == 1 && !inst.getDest(0).empty();
    std::optional<InstSpec> twin = writesOneWord ? getTwin(inst) : std::nullopt;
    bool isFlexible = twin && twin->isEncodable() &&
                      isAvailable(twin->instruction.opcode, target);
    if (isFlexible)
      candidates.emplace_back(leans.size(), inst);
    leans.push_back(isFlexible ? 0 : getLean(inst.getInfo().pipe));
    total += leans.back();
  }

  int slack = 2 * candidates.size();
  for (auto [position, inst] : candidates) {
    slack -= 2;
    int lean = total;
    if (std::abs(total) < slack) {
      unsigned first = position - std::min(position, radius);
      lean = llvm::sum_of(
          ArrayRef(leans).drop_front(first).take_front(2 * radius + 1), 0);
    }
    Pipe pipe = inst.getInfo().pipe;
    if (lean * getLean(pipe) > 0) {
      InstSpec twin = *getTwin(inst);
      pipe = twin.instruction.getInfo().pipe;
      twin.setGuard(inst.getGuard(), inst.getSpec().tied);
      inst->replaceAllUsesWith(
          MoveBuilder(inst).emit(twin, inst->getResultTypes()));
      inst.erase();
    }
    total += leans[position] = getLean(pipe);
  }
  moveSelects(block, total);
}

void BalancePipes::runOnOperation() {
  if (failed(requireStage(getOperation(), Stage::CallsLowered)))
    return signalPassFailure();
  for (Block &block : getOperation().getBody()) {
    pairZeros(block);
    balance(block);
  }
}
