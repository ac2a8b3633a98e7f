//===- Warpgroup.cpp - Selection of `wgmma` and `setmaxnreg` --------------===//
//
// The results of a product are used here as if they were ready at once.
// PinAccumulators.cpp then ties them to the wait that makes them so.
//
//===----------------------------------------------------------------------===//

#include "Warpgroup.h"
#include "Collective.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
/// The sources of `wgmma.mma_async`. A sparse one has two more before `ScaleD`.
enum : uint8_t {
  Accumulator,
  A,
  B,
  ScaleD,
  ScaleA,
  ScaleB,
  TransposeA,
  TransposeB
};
} // namespace

static Opcode getMultiplication(ptx::Mod type, bool isSparse) {
  if (type == ptx::Mod::B1)
    return Opcode::BGMMA;
  if (!ptx::isFloat(type))
    return isSparse ? Opcode::IGMMA_SP : Opcode::IGMMA;
  if (ptx::getBitWidth(type) == 8)
    return isSparse ? Opcode::QGMMA_SP : Opcode::QGMMA;
  return isSparse ? Opcode::HGMMA_SP : Opcode::HGMMA;
}

/// The modifiers of a product; nothing if the machine has no such one.
static std::optional<InstSpec> getProduct(ptx::Inst inst) {
  bool isSparse = inst.is(ptx::Opcode::WgmmaMmaAsyncSp);
  auto getOption = [&](unsigned slot) {
    Value value = inst.getSource(slot + 2 * isSparse);
    return value ? int32_t(*ptx::getConstant(value)) : 0;
  };
  ptx::Mod type = inst.getType(1);
  unsigned bits = ptx::getBitWidth(type);
  std::optional<Mod> columns =
      symbolizeMod("n" + std::to_string(inst.getModifiers().getShape().n));
  InstSpec spec(getMultiplication(type, isSparse));
  if (!columns ||
      !spec.instruction.setModifiers(
          {*columns, modIf(ptx::isFloat(type), translate(inst.getType(0))),
           translate(type), modIf(bits == 8, translate(inst.getType(2))),
           modIf(inst.has(ptx::Mod::Satfinite), Mod::SAT),
           modIf(getOption(ScaleA) < 0, Mod::NEG_A),
           modIf(getOption(ScaleB) < 0, Mod::NEG_B),
           modIf(getOption(TransposeA), Mod::TNSP_A),
           modIf(getOption(TransposeB), Mod::TNSP_B)}))
    return std::nullopt;
  if (isSparse && inst.getConstantSource(B + 2) > 1)
    return std::nullopt;
  spec.addDest(0);
  return spec;
}

static Words selectProduct(Selector &s, ptx::Inst inst, InstSpec spec) {
  bool isSparse = inst.is(ptx::Opcode::WgmmaMmaAsyncSp);
  Source accumulates = s.getWord(inst.getSource(ScaleD + 2 * isSparse));
  Words sums = s.get(inst.getSources(Accumulator));
  if (std::optional<bool> known = getTruth(accumulates)) {
    accumulates = Operand::truth(*known, RegisterFile::UniformPredicate);
    if (!*known)
      for (Source &sum : sums)
        sum = s.undef();
  }
  Words descriptors = s.get(inst.getSources(A));
  if (descriptors.size() == 4) {
    spec.sources[FactorSlot] = toTuple(s, descriptors);
    descriptors = {s.undef(RegisterFile::Uniform),
                   s.undef(RegisterFile::Uniform)};
  }
  descriptors.append(s.get(inst.getSource(B)));
  spec.sources[DescriptorSlot] = toTuple(s, descriptors, RegisterFile::Uniform);
  spec.sources[SumSlot] = toTuple(s, sums);
  spec.sources[AccumulateSlot] = accumulates;
  if (isSparse) {
    spec.sources[AccumulateSlot + 1] = s.getWord(inst.getSource(B + 1));
    spec.sources[AccumulateSlot + 2] =
        Operand::immediate(inst.getConstantSource(B + 2));
  }
  return getWords(s.emit(spec)->getResults());
}

/// A group ends with a flag on its last product. If that is in another block,
/// or there is none, a product that does nothing carries the flag.
static void selectCommit(Selector &s) {
  for (Operation &op : llvm::reverse(*s.getInsertionBlock())) {
    Inst inst(&op);
    if (inst.getInfo().pipe != Pipe::Warpgroup)
      continue;
    if (!isWarpgroupProduct(inst) || inst.has(Mod::GSB0))
      break;
    return inst.getInstruction().set(Field::GSB0, Mod::GSB0);
  }
  s.emit(InstSpec(Opcode::HGMMA, {Mod::N8, Mod::F16, Mod::GSB0},
                  {Source(), Operand::zero(RegisterFile::Uniform), imm(0),
                   Operand::truth(false, RegisterFile::UniformPredicate)})
             .dropDest(0));
}

static void selectRegisterCount(Selector &s, ptx::Inst inst) {
  Source count = Operand::immediate(inst.getConstantSource(0));
  if (inst.has(ptx::Mod::Dec)) {
    s.emit(InstSpec(Opcode::USETMAXREG, Mod::DEALLOC, count).dropDest(0));
    return;
  }
  s.emitLoop({}, [&](Words &) {
    Inst attempt = s.emit({Opcode::USETMAXREG, Mod::TRY_ALLOC, count});
    return ~Source(s.toRegister(attempt->getResult(0)));
  });
}

bool sass::selectWarpgroup(Selector &s, ptx::Inst inst) {
  auto selectAction = [&](function_ref<void()> action) {
    selectAligned(s, inst, [&] {
      action();
      return Words();
    });
    return true;
  };
  switch (inst.getOpcode()) {
  case ptx::Opcode::WgmmaMmaAsync:
  case ptx::Opcode::WgmmaMmaAsyncSp:
    if (std::optional<InstSpec> spec = getProduct(inst))
      selectAligned(s, inst, [&] { return selectProduct(s, inst, *spec); });
    else
      s.fail("the shape, types and operands do not go together");
    return true;
  case ptx::Opcode::WgmmaFence:
    return selectAction([&] { s.emit(Opcode::WARPGROUP_ARRIVE); });
  case ptx::Opcode::WgmmaCommitGroup:
    return selectAction([&] { selectCommit(s); });
  case ptx::Opcode::WgmmaWaitGroup:
    // Leaving fewer groups in flight than were allowed is always right.
    selectAligned(s, inst, [&] {
      uint64_t pending =
          std::min<uint64_t>(inst.getConstantSource(0), maxGroupsInFlight);
      s.emit(
          {Opcode::WARPGROUP_DEPBAR, {}, Source(Operand::immediate(pending))});
      return s.get(inst.getSources(1));
    });
    return true;
  case ptx::Opcode::Setmaxnreg:
    if (!isRegisterCount(inst.getConstantSource(0))) {
      s.fail("the count must be a multiple of 8 from 24 to 256");
      return true;
    }
    return selectAction([&] { selectRegisterCount(s, inst); });
  default:
    return false;
  }
}
