//===- Atomic.cpp - Selection of atomics and reductions -------------------===//
//
// Global memory has every operation but those on 16 bits. Shared memory has
// only exchanges and those on 32-bit integers. The rest is a loop around a
// compare-and-swap. Through a generic address the instruction says whether the
// memory could do it, and the loop follows if not.
//
// It is the address that makes a `multimem` store or reduction reach several
// GPUs; only the load has an instruction of its own.
//
//===----------------------------------------------------------------------===//

#include "Collective.h"
#include "FloatBuilder.h"
#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static bool isMultimem(ptx::Inst inst) {
  return inst.is(ptx::Opcode::MultimemRed) ||
         inst.is(ptx::Opcode::MultimemLdReduce);
}

static ptx::Mod getScope(ptx::Inst inst) {
  ptx::Mod scope = inst.get(ptx::Field::Scope);
  return scope == ptx::Mod::None && isMultimem(inst) ? ptx::Mod::Sys : scope;
}

/// The modifier for `numWords` words of elements of `type`.
static Mod getDataType(ptx::Mod type, unsigned numWords, bool flushes = true) {
  static constexpr Mod halves[] = {Mod::F16x2, Mod::F16x4, Mod::F16x8};
  static constexpr Mod brainHalves[] = {Mod::BF16x2, Mod::BF16x4, Mod::BF16x8};
  static constexpr Mod singles[] = {Mod::F32, Mod::F32x2, Mod::F32x4};
  static constexpr Mod exactSingles[] = {Mod::F32_NOFTZ, Mod::F32x2_NOFTZ,
                                         Mod::F32x4_NOFTZ};
  Mod lane = translate(type);
  if (!ptx::isFloat(type) || lane == Mod::F64)
    return lane;
  return (lane == Mod::F32   ? (flushes ? singles : exactSingles)
          : lane == Mod::F16 ? halves
                             : brainHalves)[numWords / 2];
}

namespace {

class AtomicSelector {
public:
  AtomicSelector(Selector &s, ptx::Inst inst)
      : s(s), inst(inst), type(inst.getType()),
        operation(carry(inst, ptx::Field::Reduction)),
        order(getStrongOrder(getScope(inst))),
        address(getAddress(
            s, inst, isMultimem(inst) ? ptx::Mod::Global : inst.getSpace())),
        data(
            joinElements(s, s.get(inst.getSources(1)), ptx::getBitWidth(type))),
        isSwap(inst.has(ptx::Mod::Cas)), isResultUsed(!inst->use_empty()) {}

  void select();

private:
  bool isInSharedMemory() const;
  bool mustRead();
  InstSpec getUpdate(ArrayRef<Source> operand);
  InstSpec getSwap(const Address &place, ArrayRef<Source> expected,
                   ArrayRef<Source> replacement, Mod mode = {});
  InstSpec getNative();
  Words getOld(Inst access);

  Words combine(ArrayRef<Source> old);
  Words load(const Address &place, unsigned numWords);
  Words emitSharedLoop();
  Words emitLoop(const Address &place, unsigned numWords,
                 function_ref<Words(ArrayRef<Source>)> update);
  Words emitHalfWord();
  Words emitGeneric();

  Selector &s;
  ptx::Inst inst;
  ptx::Mod type;
  Mod operation, order;
  Address address;
  Words data;
  bool isSwap, isResultUsed;
};

} // namespace

/// Whether shared memory has the operation.
bool AtomicSelector::isInSharedMemory() const {
  return isSwap || operation == Mod::EXCH ||
         (!ptx::isFloat(type) && data.size() == 1);
}

/// Whether a reduction will not do. Only a `membar` can wait for one, so it
/// cannot acquire.
bool AtomicSelector::mustRead() {
  return isResultUsed || operation == Mod::EXCH ||
         inst.has(ptx::Mod::Acquire) || inst.has(ptx::Mod::AcqRel) ||
         (inst.is(ptx::Opcode::Atom) && s.hasAcquireFence());
}

InstSpec AtomicSelector::getUpdate(ArrayRef<Source> operand) {
  bool isFloat = ptx::isFloat(type), isShared = address.space == Space::Shared;
  Opcode opcode = Opcode::ATOMS;
  if (address.space == Space::Generic)
    opcode = isFloat ? Opcode::ATOM_FLOAT : Opcode::ATOM;
  else if (!isShared && !mustRead())
    opcode = isFloat ? Opcode::REDG_FLOAT : Opcode::REDG;
  else if (!isShared)
    opcode = isFloat ? Opcode::ATOMG_FLOAT : Opcode::ATOMG;
  InstSpec spec(opcode,
                {operation,
                 getDataType(type, operand.size(), !inst.has(ptx::Mod::Noftz)),
                 modIf(!isShared, order)});
  spec.sources.back() = s.tuple(operand);
  // Shared memory counts the lanes that name one word all at once.
  if (isShared && !isResultUsed && operation == Mod::ADD &&
      getImmediate(operand) == 1)
    spec = InstSpec(Opcode::ATOMS_POPC);
  setAddress(spec, address);
  setCachePolicy(s, spec, inst);
  if (!isResultUsed && !spec.instruction.getDests().empty())
    spec.dropDest(0);
  return spec;
}

InstSpec AtomicSelector::getSwap(const Address &place,
                                 ArrayRef<Source> expected,
                                 ArrayRef<Source> replacement, Mod mode) {
  static constexpr Mod sizes[] = {Mod::U32, Mod::U64, Mod::B128};
  bool isShared = place.space == Space::Shared;
  InstSpec spec(isShared                       ? Opcode::ATOMS_CAS
                : place.space == Space::Global ? Opcode::ATOMG_CAS
                                               : Opcode::ATOM_CAS,
                {mode, sizes[expected.size() / 2], modIf(!isShared, order)});
  setAddress(spec, place);
  spec.sources.end()[-2] = toTuple(s, expected);
  spec.sources.back() = toTuple(s, replacement);
  return spec;
}

InstSpec AtomicSelector::getNative() {
  return isSwap ? getSwap(address, data, s.get(inst.getSource(2)))
                : getUpdate(data);
}

Words AtomicSelector::getOld(Inst access) {
  return isResultUsed ? getWords(access.getDest(0))
                      : Words(data.size(), imm(0));
}

Words AtomicSelector::combine(ArrayRef<Source> old) {
  if (isSwap)
    return {s.select(s.compare(Mod::EQ, s.extend(old[0], 16, false),
                               s.extend(data[0], 16, false), false),
                     s.getWord(inst.getSource(2)), old[0])};
  if (type == ptx::Mod::F32 || type == ptx::Mod::F64)
    return FloatBuilder(s).add({Words(old)}, {data}).words;
  if (ptx::isFloat(type))
    return s.computeWords(Opcode::HADD2,
                          modIf(translate(type) == Mod::BF16, Mod::BF16_V2),
                          {old[0], data[0]});
  if (operation == Mod::ADD)
    return s.addWords(old, data);
  if (operation == Mod::MIN || operation == Mod::MAX)
    return s.selectWords(
        s.compareWords(operation == Mod::MIN ? Mod::LT : Mod::GT, old, data,
                       ptx::isSigned(type)),
        old, data);
  uint8_t table = getLogicTable(inst.get(ptx::Field::Logic));
  return {s.logic(table, old[0], data[0]), s.logic(table, old[1], data[1])};
}

Words AtomicSelector::load(const Address &place, unsigned numWords) {
  InstSpec spec = getPlainAccess(place, 4 * numWords, /*stores=*/false);
  spec.instruction.set(Field::Order,
                       place.space == Space::Shared ? Mod::VOLATILE : order);
  return getWords(s.emit(spec).getDest(0));
}

/// With `.cast.spin`, lanes that collide give up at once, and not in turn.
Words AtomicSelector::emitSharedLoop() {
  Words old;
  s.emitLoop({}, [&](Words &) {
    old = load(address, data.size());
    Inst swap = s.emit(getSwap(address, old, combine(old), Mod::CAST_SPIN));
    return s.compare(Mod::EQ, swap->getResult(0), imm(0), /*isSigned=*/false);
  });
  return old;
}

Words AtomicSelector::emitLoop(const Address &place, unsigned numWords,
                               function_ref<Words(ArrayRef<Source>)> update) {
  return s.emitLoop(load(place, numWords), [&](Words &seen) {
    Words expected = seen;
    seen =
        getWords(s.emit(getSwap(place, expected, update(expected))).getDest(0));
    return s.compareWords(Mod::NE, seen, expected, /*isSigned=*/false);
  });
}

/// Swaps the word around the half.
Words AtomicSelector::emitHalfWord() {
  Words pointer = getPointer(s, inst, 0);
  if (address.space == Space::Shared)
    pointer.truncate(1);
  else if (inst.getSpace() == ptx::Mod::SharedCluster)
    pointer[1] = s.getSpecialRegister(Mod::SR_SWINHI);
  Source isUpper =
      s.compare(Mod::NE, s.bitAnd(pointer[0], imm(2)), imm(0), false);
  pointer[0] = s.bitAnd(pointer[0], imm(~3u));
  Address word = {address.space, toTuple(s, pointer), 0, address.object};

  Source shift = s.select(isUpper, imm(16), imm(0));
  Source insertion = s.select(isUpper, imm(0x5410), imm(0x3254));
  Words old = emitLoop(word, 1, [&](ArrayRef<Source> seen) {
    Source half = combine(s.shiftRight(seen[0], shift, false))[0];
    return s.computeWords(Opcode::PRMT, {}, {seen[0], insertion, half});
  });
  return {s.shiftRight(old[0], shift, false)};
}

Words AtomicSelector::emitGeneric() {
  Inst attempt = s.emit(getNative().addDest(1));
  return s.emitIf(~Source(attempt.getDest(1)[0]), getOld(attempt), [&] {
    return emitLoop(address, data.size(),
                    [&](ArrayRef<Source> old) { return combine(old); });
  });
}

void AtomicSelector::select() {
  unsigned bits = ptx::getBitWidth(type), count = inst.getVectorSize();
  if (count > 1 && address.space == Space::Shared)
    return s.fail("a vector must be in global memory");
  auto toResults = [&](const Words &old) {
    return !inst.is(ptx::Opcode::Atom) ? Words()
                                       : splitElements(s, old, bits, count);
  };
  Words (AtomicSelector::*emit)() = nullptr;
  if (bits * count == 16)
    emit = &AtomicSelector::emitHalfWord;
  else if (address.space != Space::Global && !isInSharedMemory() && count == 1)
    emit = address.space == Space::Shared ? &AtomicSelector::emitSharedLoop
                                          : &AtomicSelector::emitGeneric;
  if (emit)
    selectUnguarded(s, inst, [&] { return toResults((this->*emit)()); });
  else
    s.setResults(toResults(getOld(s.emitGuarded(getNative()))));
}

static void selectMulticastLoad(Selector &s, ptx::Inst inst) {
  ptx::Mod type = inst.getType();
  unsigned bits = ptx::getBitWidth(type), count = inst.getVectorSize();
  InstSpec spec(ptx::isFloat(type) ? Opcode::LDGMC_FLOAT : Opcode::LDGMC,
                {inst.has(ptx::Mod::AccF32)
                     ? Mod::F32ADD
                     : carry(inst, ptx::Field::Reduction),
                 getDataType(type, bits * count / 32)});
  setAddress(spec, getAddress(s, inst, ptx::Mod::Global));
  s.setResults(
      splitElements(s, getWords(s.emitGuarded(spec).getDest(0)), bits, count));
}

bool sass::selectAtomic(Selector &s, ptx::Inst inst) {
  if (!inst.is(ptx::Opcode::Atom) && !inst.is(ptx::Opcode::Red) &&
      !isMultimem(inst))
    return false;
  ptx::Mod scope = getScope(inst);
  if (inst.has(ptx::Mod::Release) || inst.has(ptx::Mod::AcqRel))
    emitRelease(s, scope);
  if (inst.is(ptx::Opcode::MultimemLdReduce))
    selectMulticastLoad(s, inst);
  else
    AtomicSelector(s, inst).select();
  emitAcquireAfter(s, inst, scope);
  return true;
}
