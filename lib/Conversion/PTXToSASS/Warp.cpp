//===- Warp.cpp - Selection of exchanges between lanes --------------------===//
//
// Each comes after a `warpsync` that names the lanes that must meet. The
// placement of convergence barriers removes it where they already have.
//
//===----------------------------------------------------------------------===//

#include "Collective.h"

using namespace ptxopt;
using namespace ptxopt::sass;

void sass::selectUnguarded(Selector &s, ptx::Inst inst,
                           function_ref<Words()> body) {
  Source guard = s.getGuard();
  if (guard.operand.isNone())
    return s.set(inst->getResults(), body());
  Words undefined;
  for (Value result : inst->getResults()) {
    unsigned width = ptx::getWidth(result);
    undefined.append(llvm::divideCeil(width, 32),
                     width == 1 ? truth(false) : s.undef());
  }
  s.set(inst->getResults(), s.emitIf(guard, undefined, body));
}

void sass::selectAligned(Selector &s, ptx::Inst inst,
                         function_ref<Words()> body) {
  selectUnguarded(s, inst, [&] {
    s.emit(Opcode::WARPSYNC);
    return body();
  });
}

Source sass::toTuple(Selector &s, ArrayRef<Source> words, RegisterFile file) {
  return Source(ValueRange(llvm::map_to_vector(
      words, [&](const Source &word) { return s.toRegister(word, file); })));
}

static bool isWholeWarp(const Source &mask) {
  return getImmediate(mask) == ~0u;
}

bool sass::needsGeneralExchange(ptx::Inst inst) {
  if (inst.is(ptx::Opcode::Elect))
    return !inst.getResult(0).use_empty();
  return (inst.is(ptx::Opcode::Vote) || inst.is(ptx::Opcode::Match)) &&
         (inst.has(ptx::Mod::All) || inst.has(ptx::Mod::Uni)) &&
         !ptx::getConstant(inst.getSource(1));
}

/// Partners may be at a like instruction elsewhere, and all must run the same
/// sequence. So if one such instruction needs the general one, the others do.
static bool mayTakeShortcut(Selector &s, ptx::Inst inst) {
  bool allLanesComeHere = s.getFunction().getKernel() && !inst.getGuard() &&
                          inst->getBlock()->isEntryBlock();
  return allLanesComeHere ||
         !s.getLayout().hasGeneralExchange(inst.getOpcode());
}

/// Has the lanes in `mask` meet at the next convergent instruction.
static void emitRendezvous(Selector &s, const Source &mask) {
  s.emit(
      {Opcode::WARPSYNC, Mod::COLLECTIVE, isWholeWarp(mask) ? Source() : mask});
}

/// The lanes that are active and for which `predicate` holds.
static Source emitBallot(Selector &s, const Source &predicate) {
  return s.emit({Opcode::VOTE, Mod::ANY, predicate})->getResult(0);
}

static Source emitReduction(Selector &s, ptx::Inst inst, const Source &value) {
  Mod operation = carry(inst, ptx::Field::Reduction);
  Inst reduction = s.emit({Opcode::REDUX,
                           {operation == Mod::ADD ? Mod::SUM : operation,
                            translate(inst.getType())},
                           value});
  return s.toRegister(reduction->getResult(0));
}

static Source isEmpty(Selector &s, const Source &word) {
  return s.compare(Mod::EQ, word, imm(0), /*isSigned=*/false);
}

static Words selectShuffle(Selector &s, ptx::Inst inst, const Source &mask) {
  // The instruction ignores the other bits, and has no room for them.
  auto operand = [&](unsigned slot, uint32_t usedBits) {
    Source word = s.getWord(inst.getSource(slot));
    std::optional<uint32_t> bits = getImmediate(word);
    return bits ? imm(*bits & usedBits) : word;
  };
  InstSpec spec(Opcode::SHFL, translate(*inst.getModifiers().begin()),
                {operand(0, ~0u), operand(1, 0x1f), operand(2, 0x1f1f)});
  if (inst->getNumResults() == 2)
    spec.addDest(1);
  emitRendezvous(s, mask);
  return getWords(s.emit(spec)->getResults());
}

/// Lanes with other masks may vote at the same time, so the mask is applied.
static Source selectVote(Selector &s, ptx::Inst inst, const Source &mask) {
  Source vote = s.getWord(inst.getSource(0));
  auto ballot = [&](const Source &predicate) {
    return s.bitAnd(emitBallot(s, predicate), mask);
  };
  emitRendezvous(s, mask);
  if (inst.has(ptx::Mod::Ballot))
    return ballot(vote);
  if (isWholeWarp(mask) &&
      (inst.has(ptx::Mod::Any) || mayTakeShortcut(s, inst))) {
    Mod mode = inst.has(ptx::Mod::Uni)
                   ? Mod::EQ
                   : translate(*inst.getModifiers().begin());
    return s.emit(InstSpec(Opcode::VOTE, mode, vote).dropDest(0).addDest(1))
        ->getResult(0);
  }
  if (inst.has(ptx::Mod::Any))
    return ~isEmpty(s, ballot(vote));
  Source against = ballot(~vote);
  if (inst.has(ptx::Mod::All))
    return isEmpty(s, against);
  // The vote is uniform if this lane is against only together with the others.
  emitRendezvous(s, mask);
  return isEmpty(s, s.select(vote, against, ballot(vote)));
}

static Words selectMatch(Selector &s, ptx::Inst inst, const Source &mask) {
  bool isDirect =
      inst.has(ptx::Mod::All) && isWholeWarp(mask) && mayTakeShortcut(s, inst);
  InstSpec spec(Opcode::MATCH,
                {isDirect ? Mod::ALL : Mod::ANY, translate(inst.getType())},
                s.tuple(s.get(inst.getSource(0))));
  if (isDirect)
    spec.addDest(1);
  emitRendezvous(s, mask);
  Words results = getWords(s.emit(spec)->getResults());
  results[0] = s.bitAnd(results[0], mask);
  if (inst.has(ptx::Mod::All) && !isDirect) {
    emitRendezvous(s, mask);
    Source members = s.bitAnd(emitBallot(s, truth(true)), mask);
    Source isAll = s.compare(Mod::EQ, results[0], members, false);
    results = {s.select(isAll, members, imm(0)), isAll};
  }
  results.truncate(inst->getNumResults());
  return results;
}

/// ELECT can give the lane too, but writes it sooner than its pipe's latencies
/// say: on an H100 it overtook a uniform instruction's read of that register.
static Words selectElection(Selector &s, ptx::Inst inst, const Source &mask) {
  emitRendezvous(s, mask);
  Source isElected = s.emit(Opcode::ELECT)->getResult(0);
  if (inst.getResult(0).use_empty() && mayTakeShortcut(s, inst))
    return {imm(0), isElected};
  emitRendezvous(s, mask);
  return {s.compute(Opcode::FLO, Mod::U32,
                    s.bitAnd(emitBallot(s, isElected), mask)),
          isElected};
}

static Words selectExchange(Selector &s, ptx::Inst inst) {
  Source mask = s.getWord(inst.getSource(inst.getNumSources() - 1));
  switch (inst.getOpcode()) {
  case ptx::Opcode::Shfl:
    return selectShuffle(s, inst, mask);
  case ptx::Opcode::Vote:
    return {selectVote(s, inst, mask)};
  case ptx::Opcode::Match:
    return selectMatch(s, inst, mask);
  case ptx::Opcode::Elect:
    return selectElection(s, inst, mask);
  case ptx::Opcode::Redux:
    emitRendezvous(s, mask);
    return {emitReduction(s, inst, s.getWord(inst.getSource(0)))};
  default:
    s.emit({Opcode::WARPSYNC, {}, mask});
    return {};
  }
}

bool sass::selectWarp(Selector &s, ptx::Inst inst) {
  switch (inst.getOpcode()) {
  case ptx::Opcode::Activemask:
    selectUnguarded(s, inst,
                    [&]() -> Words { return {emitBallot(s, truth(true))}; });
    return true;
  case ptx::Opcode::Shfl:
  case ptx::Opcode::Vote:
  case ptx::Opcode::Match:
  case ptx::Opcode::Elect:
  case ptx::Opcode::Redux:
  case ptx::Opcode::BarWarpSync:
    selectUnguarded(s, inst, [&] { return selectExchange(s, inst); });
    return true;
  default:
    return false;
  }
}
