//===- AsyncCopy.cpp - Selection of asynchronous copies -------------------===//
//
// Bulk copies take their operands in uniform registers and run once for the
// warp. A later pass repeats them where several lanes may be active.
//
//===----------------------------------------------------------------------===//

#include "Collective.h"
#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// Whether `size` is `full`, if it can only be that or zero.
static Source matchAllOrNothing(Selector &s, Value size, uint64_t full,
                                unsigned depth = 4) {
  if (std::optional<uint64_t> bytes = ptx::getConstant(size))
    return *bytes == full || *bytes == 0 ? truth(*bytes) : Source();
  ptx::Inst choice = ptx::getDefiningInst(size, ptx::Opcode::Selp);
  if (!choice || !depth)
    return {};
  Source first = matchAllOrNothing(s, choice.getSource(0), full, depth - 1);
  Source second = matchAllOrNothing(s, choice.getSource(1), full, depth - 1);
  if (first.operand.isNone() || second.operand.isNone())
    return {};
  return s.predicateLogic((lutA & lutB) | (~lutA & lutC),
                          s.getWord(choice.getSource(2)), first, second);
}

static void selectThreadCopy(Selector &s, ptx::Inst inst) {
  uint64_t size = inst.getConstantSource(2);
  bool bypasses = inst.has(ptx::Mod::Cg);
  if (size != 16 && (bypasses || (size != 4 && size != 8)))
    return s.fail("the size must be 16 or, with .ca, 4 or 8");
  Address to = getSharedAddress(s, inst, 0);
  Address from =
      s.getAddress(Space::Global, inst.getSource(1), inst.getOffset(1));

  Source reads = truth(true), zeros = imm(0);
  if (Value limit = inst.getSource(3)) {
    Source word = s.getWord(limit);
    reads =
        ptx::getWidth(limit) == 1 ? ~word : matchAllOrNothing(s, limit, size);
    if (reads.operand.isNone()) {
      // With `.zfill`, the address's low bits count the zeros at the end.
      reads = s.compare(Mod::NE, word, imm(0), /*isSigned=*/false);
      zeros = s.bitAnd(s.sub(imm(0), word), imm(size - 1));
    }
  }
  bool isPartial = zeros != imm(0);
  if (isPartial || !llvm::isInt<12>(from.offset)) {
    Words pointer = getPointer(s, inst, 1);
    pointer[0] = s.bitOr(pointer[0], zeros);
    from = {Space::Global, s.tuple(pointer)};
  }
  if (!llvm::isInt<20>(to.offset))
    to = {Space::Shared, getPointer(s, inst, 0)[0]};

  InstSpec spec(Opcode::LDGSTS,
                {getSize(size), modIf(bypasses, Mod::BYPASS),
                 modIf(isPartial, Mod::ZFILL),
                 getCacheHint(inst.get(ptx::Field::L2Prefetch))},
                {to.base, Operand::immediate(to.offset), from.base,
                 Operand::zero(RegisterFile::Uniform),
                 Operand::immediate(from.offset), Source(), reads});
  if (inst.has(ptx::Mod::L2CacheHint))
    spec.sources[3] = {};
  setCachePolicy(s, spec, inst);
  s.emitGuarded(spec);
}

static void emitWait(Selector &s, uint64_t pending) {
  constexpr uint64_t maxCount = 63;
  s.emitGuarded({Opcode::DEPBAR,
                 Mod::LE,
                 {Operand::immediate(0),
                  Operand::immediate(std::min(pending, maxCount))}});
}

namespace {

class BulkSelector {
public:
  BulkSelector(Selector &s, ptx::Inst inst) : s(s), inst(inst) {}

  InstSpec getLinearCopy();
  InstSpec getLinearPrefetch();
  InstSpec getTensorCopy();
  InstSpec getTensorReduction();
  InstSpec getTensorPrefetch();

private:
  Source uniform(ArrayRef<Source> words) {
    return toTuple(s, words, RegisterFile::Uniform);
  }
  Source getShared(unsigned slot) { return getPointer(s, inst, slot)[0]; }
  Source getGlobal(unsigned slot) { return uniform(getPointer(s, inst, slot)); }
  /// The cache policy, which is always the last source, if there is one.
  Source getPolicy() {
    Value policy = inst.getSource(inst.getNumSources() - 1);
    return policy ? uniform(s.get(policy)) : Source();
  }
  Source getUnits(unsigned sizeSlot) {
    return s.shiftRight(s.getWord(inst.getSource(sizeSlot)), imm(4), false);
  }
  Source withMask(const Source &low, Value mask) {
    return uniform(mask ? s.permute(low, s.getWord(mask), 0x5410) : low);
  }
  Source getExtra(unsigned offsetSlot, Value mask);
  InstSpec getTensorAccess(Opcode opcode, Mod option, Words operands,
                           unsigned mapSlot);

  Selector &s;
  ptx::Inst inst;
};

} // namespace

InstSpec BulkSelector::getLinearCopy() {
  bool toGlobal = inst.getSpace() == ptx::Mod::Global;
  bool fromGlobal = inst.get(ptx::Field::Space, 1) == ptx::Mod::Global;
  bool reduces = inst.is(ptx::Opcode::CpReduceAsyncBulk);
  return {reduces ? Opcode::UBLKRED : Opcode::UBLKCP,
          {toGlobal ? Mod::G : Mod::S, fromGlobal ? Mod::G : Mod::S,
           carry(inst, ptx::Mod::MulticastCluster),
           carry(inst, ptx::Field::Reduction),
           reduces ? translate(inst.getType()) : Mod::None,
           modIf(inst.has(ptx::Mod::Relaxed),
                 getStrongOrder(inst.get(ptx::Field::Scope)))},
          {toGlobal ? getGlobal(0) : uniform({getShared(0), getShared(3)}),
           fromGlobal ? getGlobal(1) : uniform(getShared(1)),
           withMask(getUnits(2), reduces ? Value() : inst.getSource(4)),
           getPolicy()}};
}

InstSpec BulkSelector::getLinearPrefetch() {
  return {
      Opcode::UBLKPF, {}, {getGlobal(0), uniform(getUnits(1)), getPolicy()}};
}

/// The offsets of `.im2col` share the low half, and the mask is the high one.
Source BulkSelector::getExtra(unsigned offsetSlot, Value mask) {
  Words offsets = s.get(inst.getSources(offsetSlot));
  if (offsets.empty() && !mask)
    return {};
  Source packed = imm(0);
  for (const Source &offset : llvm::reverse(offsets))
    packed = s.mul(packed, imm(1 << 16 / offsets.size()),
                   s.extend(offset, 16, /*isSigned=*/false));
  return withMask(packed, mask);
}

/// The coordinates are in the slot after the map, and follow `operands`.
InstSpec BulkSelector::getTensorAccess(Opcode opcode, Mod option,
                                       Words operands, unsigned mapSlot) {
  InstSpec spec(opcode, {carry(inst, ptx::Field::Geometry),
                         carry(inst, ptx::Mod::Im2col),
                         carry(inst, ptx::Mod::Im2colNoOffs), option});
  operands.append(s.get(inst.getSources(mapSlot + 1)));
  if (unsigned width = spec.instruction.getSourceWidth(0);
      operands.size() != width) {
    s.fail("the number of coordinates is not that of the dimensions");
    operands.resize(width, imm(0));
  }
  spec.sources[0] = uniform(operands);
  spec.sources[1] = getGlobal(mapSlot);
  spec.sources.back() = getPolicy();
  return spec;
}

InstSpec BulkSelector::getTensorCopy() {
  if (inst.getSpace() == ptx::Mod::Global)
    return getTensorAccess(Opcode::UTMASTG, {}, {getShared(2)}, 0);
  InstSpec spec =
      getTensorAccess(Opcode::UTMALDG, carry(inst, ptx::Mod::MulticastCluster),
                      {getShared(0), getShared(4)}, 2);
  spec.sources[2] = getExtra(5, inst.getSource(6));
  return spec;
}

InstSpec BulkSelector::getTensorReduction() {
  return getTensorAccess(Opcode::UTMAREDG, carry(inst, ptx::Field::Reduction),
                         {getShared(2)}, 0);
}

InstSpec BulkSelector::getTensorPrefetch() {
  InstSpec spec = getTensorAccess(Opcode::UTMAPF, {}, {}, 0);
  spec.sources[2] = getExtra(2, {});
  return spec;
}

/// `st.async` and `red.async`, whose address has the mbarrier as its high word.
static void selectRemoteUpdate(Selector &s, ptx::Inst inst) {
  Words data = s.get(inst.getSources(1));
  InstSpec spec(inst.is(ptx::Opcode::StAsync) ? Opcode::STAS : Opcode::REDAS);
  // The only operation on 64 bits is a sum, which has no sign.
  Mod type = data.size() == 2 ? Mod::U64 : translate(inst.getType());
  bool exists = inst.is(ptx::Opcode::StAsync)
                    ? data.size() <= 4 && spec.instruction.setModifiers(
                                              getSize(4 * data.size()))
                    : spec.instruction.setModifiers(
                          {carry(inst, ptx::Field::Reduction), type});
  if (!exists)
    return s.fail("this type is not supported");
  spec.sources[0] =
      toTuple(s, {getPointer(s, inst, 0)[0], getPointer(s, inst, 2)[0]});
  spec.sources[3] = s.tuple(data);
  s.emitGuarded(spec);
}

bool sass::selectAsyncCopy(Selector &s, ptx::Inst inst) {
  auto selectBulk = [&](InstSpec (BulkSelector::*getSpec)()) {
    selectUnguarded(s, inst, [&] {
      s.emit((BulkSelector(s, inst).*getSpec)());
      return Words();
    });
    return true;
  };
  switch (inst.getOpcode()) {
  case ptx::Opcode::CpAsync:
    selectThreadCopy(s, inst);
    return true;
  case ptx::Opcode::CpAsyncCommitGroup:
    s.emitGuarded(Opcode::LDGDEPBAR);
    return true;
  case ptx::Opcode::CpAsyncWaitAll:
    s.emitGuarded(Opcode::LDGDEPBAR);
    emitWait(s, 0);
    return true;
  case ptx::Opcode::CpAsyncWaitGroup:
    emitWait(s, inst.getConstantSource(0));
    return true;
  case ptx::Opcode::CpAsyncBulkWaitGroup:
    emitWait(s, inst.getConstantSource(0));
    // The copies write past the L1 cache.
    if (!inst.has(ptx::Mod::Read))
      emitAcquire(s, ptx::Mod::Gpu);
    return true;
  case ptx::Opcode::CpAsyncBulkCommitGroup:
    selectUnguarded(s, inst, [&] {
      s.emit(Opcode::UTMACMDFLUSH);
      return Words();
    });
    return true;
  case ptx::Opcode::CpAsyncBulk:
  case ptx::Opcode::CpReduceAsyncBulk:
    return selectBulk(&BulkSelector::getLinearCopy);
  case ptx::Opcode::CpAsyncBulkPrefetch:
    return selectBulk(&BulkSelector::getLinearPrefetch);
  case ptx::Opcode::CpAsyncBulkTensor:
    return selectBulk(&BulkSelector::getTensorCopy);
  case ptx::Opcode::CpReduceAsyncBulkTensor:
    return selectBulk(&BulkSelector::getTensorReduction);
  case ptx::Opcode::CpAsyncBulkPrefetchTensor:
    return selectBulk(&BulkSelector::getTensorPrefetch);
  case ptx::Opcode::StAsync:
  case ptx::Opcode::RedAsync:
    selectRemoteUpdate(s, inst);
    return true;
  default:
    return false;
  }
}
