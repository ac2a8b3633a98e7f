//===- Memory.cpp - Loads, stores and cache control -----------------------===//
//
// The modifiers and fences that PTX's qualifiers need were read from ptxas's
// output.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"
#include "Collective.h"

using namespace ptxopt;
using namespace ptxopt::sass;

//===----------------------------------------------------------------------===//
// Qualifiers
//===----------------------------------------------------------------------===//

Mod sass::getStrongOrder(ptx::Mod scope) {
  return scope == ptx::Mod::Cta   ? Mod::STRONG_SM
         : scope == ptx::Mod::Sys ? Mod::STRONG_SYS
                                  : Mod::STRONG_GPU;
}

void sass::emitRelease(Selector &s, ptx::Mod scope, bool isSequential) {
  Mod reach = scope == ptx::Mod::Cta   ? Mod::CTA
              : scope == ptx::Mod::Sys ? Mod::SYS
                                       : Mod::GPU;
  s.emitGuarded({Opcode::MEMBAR, {isSequential ? Mod::SC : Mod::ALL, reach}});
  if (scope == ptx::Mod::Cta)
    return;
  s.emitGuarded(Opcode::ERRBAR);
  if (s.getTarget().hasClusters)
    s.emitGuarded(Opcode::CGAERRBAR);
}

/// A block's threads share one L1 cache.
void sass::emitAcquire(Selector &s, ptx::Mod scope) {
  if (scope != ptx::Mod::Cta)
    s.emitGuarded(Opcode::CCTL_IVALL);
}

void sass::emitAcquireAfter(Selector &s, ptx::Inst access, ptx::Mod scope) {
  if (!access.has(ptx::Mod::Acquire) && !access.has(ptx::Mod::AcqRel))
    return;
  // Elsewhere it is `.strong.sm` that has later accesses wait.
  if (scope == ptx::Mod::Cta && access.getSpace() == ptx::Mod::Shared)
    emitWaitForLoads(s);
  emitAcquire(s, scope);
}

/// Scoreboard 0 may count copies, so it is left to the control bits.
void sass::emitWaitForLoads(Selector &s) {
  InstSpec wait(Opcode::DEPBAR);
  wait.sources.back() = Operand::immediate(0b111110);
  s.emitGuarded(std::move(wait));
}

void sass::setCachePolicy(Selector &s, InstSpec &spec, ptx::Inst inst) {
  const InstructionInfo &info = spec.instruction.getInfo();
  std::optional<unsigned> slot = info.findSource("descriptor");
  if (!inst.has(ptx::Mod::L2CacheHint) || !slot || !info.sources[*slot].accepts)
    return;
  // It is only a hint, so one lane's policy may serve the warp.
  Words given = s.get(inst.getSource(inst.getNumSources() - 1));
  auto &[words, policy] = s.lastCachePolicy;
  if (given != words || policy.values[0].getParentBlock() != s.getBlock()) {
    SmallVector<Value, 2> values;
    for (const Source &word : words = given)
      values.push_back(s.toRegister(word, RegisterFile::Uniform));
    policy = Source(values);
  }
  spec.sources[*slot] = policy;
  if (s.has(info.opcode, Mod::POLICY))
    spec.instruction.set(Field::POLICY, Mod::POLICY);
}

static Mod getOrder(ptx::Inst inst) {
  ptx::Mod scope = inst.get(ptx::Field::Scope);
  if (inst.has(ptx::Mod::Nc))
    return Mod::CONSTANT;
  if (inst.has(ptx::Mod::Mmio))
    return Mod::MMIO_SYS;
  if (scope != ptx::Mod::None)
    return getStrongOrder(scope);
  if (inst.has(ptx::Mod::Volatile) || inst.has(ptx::Mod::Cv) ||
      inst.has(ptx::Mod::Wt))
    return Mod::STRONG_SYS;
  return inst.has(ptx::Mod::Cg) ? Mod::STRONG_GPU : Mod::None;
}

Mod sass::getCacheHint(ptx::Mod qualifier) {
  switch (qualifier) {
  case ptx::Mod::Cs:
  case ptx::Mod::L1EvictFirst:
    return Mod::EF;
  case ptx::Mod::Lu:
    return Mod::LU;
  case ptx::Mod::L1EvictLast:
    return Mod::EL;
  case ptx::Mod::L1EvictUnchanged:
    return Mod::EU;
  case ptx::Mod::L1NoAllocate:
    return Mod::NA;
  case ptx::Mod::L2_64B:
    return Mod::LTC64B;
  case ptx::Mod::L2_128B:
    return Mod::LTC128B;
  case ptx::Mod::L2_256B:
    return Mod::LTC256B;
  default:
    return Mod::None;
  }
}

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

static constexpr unsigned maxAccessBytes = 16, maxConstantAccessBytes = 8;

static unsigned getElementBytes(ptx::Inst inst) {
  return ptx::getBitWidth(inst.getType()) / 8;
}

Mod sass::getSize(unsigned bytes, bool isSigned) {
  switch (bytes) {
  case 1:
    return isSigned ? Mod::S8 : Mod::U8;
  case 2:
    return isSigned ? Mod::S16 : Mod::U16;
  case 4:
    return Mod::B32;
  default:
    return bytes == 8 ? Mod::B64 : Mod::B128;
  }
}

Words sass::joinElements(Selector &s, Words elements, unsigned bits) {
  for (; bits < 32 && elements.size() > 1; bits *= 2) {
    Words pairs;
    for (unsigned index = 0; index < elements.size(); index += 2)
      pairs.push_back(s.permute(elements[index], elements[index + 1],
                                bits == 8 ? 0x7640 : 0x5410));
    elements = std::move(pairs);
  }
  return elements;
}

Words sass::splitElements(Selector &s, ArrayRef<Source> words, unsigned bits,
                          unsigned count, bool isSigned) {
  if (bits >= 32 || count == 1)
    return Words(words);
  Words elements;
  for (unsigned index = 0; index < count; ++index) {
    Source element = s.shiftRight(words[index * bits / 32],
                                  imm(index * bits % 32), isSigned);
    elements.push_back(bits == 8 ? s.extend(element, 8, isSigned) : element);
  }
  return elements;
}

InstSpec sass::getPlainAccess(const Address &address, unsigned bytes,
                              bool stores) {
  auto pick = [&](Opcode load, Opcode store) { return stores ? store : load; };
  InstSpec spec(
      address.space == Space::Local    ? pick(Opcode::LDL, Opcode::STL)
      : address.space == Space::Shared ? pick(Opcode::LDS, Opcode::STS)
      : address.space == Space::Global ? pick(Opcode::LDG, Opcode::STG)
                                       : pick(Opcode::LD, Opcode::ST),
      getSize(bytes));
  setAddress(spec, address);
  return spec;
}

Source sass::loadWord(Selector &s, const Address &address) {
  return s.emit(getPlainAccess(address, 4, /*stores=*/false))->getResult(0);
}

void sass::storeWord(Selector &s, const Address &address, const Source &word,
                     const Source &guard) {
  InstSpec store = getPlainAccess(address, 4, /*stores=*/true);
  store.sources.back() = word;
  s.emit(store.setGuard(guard));
}

/// The access of `bytes` at `address`, with the qualifiers of `inst`.
static InstSpec getAccess(Selector &s, ptx::Inst inst, const Address &address,
                          unsigned bytes) {
  bool stores = inst->getNumResults() == 0;
  InstSpec spec = getPlainAccess(address, bytes, stores);
  if (bytes < 4 && !stores)
    spec.instruction.set(Field::Size,
                         getSize(bytes, ptx::isSigned(inst.getType())));
  if (address.space == Space::Shared &&
      inst.get(ptx::Field::Semantics) != ptx::Mod::None)
    spec.instruction.set(Field::Order, Mod::VOLATILE);
  if (address.space == Space::Local || address.space == Space::Shared)
    return spec;

  spec.instruction.set(Field::Order, getOrder(inst));
  for (ptx::Mod qualifier : inst.getModifiers())
    if (Mod hint = getCacheHint(qualifier); hint != Mod::None)
      spec.instruction.set(ptx::isIn(qualifier, ptx::Field::L2Prefetch)
                               ? Field::Prefetch
                               : Field::Eviction,
                           hint);
  setCachePolicy(s, spec, inst);
  return spec;
}

/// The bytes at a fixed place in a constant bank need no load: any instruction
/// can read their words.
static Words loadConstant(Selector &s, ptx::Inst inst, Address address,
                          unsigned bytes) {
  Mod size = getSize(bytes, ptx::isSigned(inst.getType()));
  unsigned bank = inst.getSpace() == ptx::Mod::Param ? 0 : variableBank;
  uint32_t offset = address.offset;
  if (isZero(address.base) && offset < bankBytes &&
      offset % std::min(bytes, 4u) == 0) {
    Words words = getConstantWords(Operand::constant(bank, offset & ~3),
                                   llvm::divideCeil(bytes, 4));
    words[0] = s.shiftRight(words[0], imm(offset % 4 * 8), /*isSigned=*/false);
    if (bytes == 1)
      words[0] = s.extend(words[0], 8, size == Mod::S8);
    return words;
  }
  // With an index, the offset is signed.
  if (offset >= bankBytes / 2)
    address.base = s.add(address.base, imm(std::exchange(offset, 0)));
  Inst load = s.emitGuarded(
      {Opcode::LDC, size, {Operand::constant(bank, offset), address.base}});
  return getWords(load.getDest(0));
}

/// Calls `access` for each piece of the data that one instruction can move.
static void forEachPiece(Selector &s, ptx::Inst inst,
                         function_ref<void(const Address &, unsigned)> access) {
  Address address = getAddress(s, inst, inst.getSpace());
  unsigned total = getElementBytes(inst) * inst.getVectorSize();
  unsigned bytes =
      std::min(total, address.space == Space::Constant ? maxConstantAccessBytes
                                                       : maxAccessBytes);
  for (unsigned done = 0; done < total; done += bytes, address.offset += bytes)
    access(address, bytes);
}

static void selectLoad(Selector &s, ptx::Inst inst) {
  bool isSigned = ptx::isSigned(inst.getType());
  Words words;
  forEachPiece(s, inst, [&](const Address &address, unsigned bytes) {
    words.append(
        address.space == Space::Constant
            ? loadConstant(s, inst, address, bytes)
            : getWords(s.emitGuarded(getAccess(s, inst, address, bytes))
                           .getDest(0)));
  });
  emitAcquireAfter(s, inst, inst.get(ptx::Field::Scope));
  s.setResults(splitElements(s, words, ptx::getBitWidth(inst.getType()),
                             inst.getVectorSize(), isSigned));
}

static void selectStore(Selector &s, ptx::Inst inst) {
  if (inst.getSpace() == ptx::Mod::Param)
    return s.fail("a kernel's parameters cannot be written");
  Words words = joinElements(s, s.get(inst.getSources(1)),
                             ptx::getBitWidth(inst.getType()));

  if (inst.has(ptx::Mod::Release))
    emitRelease(s, inst.get(ptx::Field::Scope));
  ArrayRef<Source> rest = words;
  forEachPiece(s, inst, [&](const Address &address, unsigned bytes) {
    unsigned count = llvm::divideCeil(bytes, 4);
    InstSpec spec = getAccess(s, inst, address, bytes);
    spec.sources.back() = s.tuple(rest.take_front(count));
    rest = rest.drop_front(count);
    s.emitGuarded(std::move(spec));
  });
}

//===----------------------------------------------------------------------===//
// Caches
//===----------------------------------------------------------------------===//

static void controlCache(Selector &s, ptx::Inst inst, Mod operation) {
  InstSpec spec(Opcode::CCTL, operation);
  setAddress(spec, getAddress(s, inst, inst.getSpace()));
  s.emitGuarded(std::move(spec));
}

static void selectPrefetch(Selector &s, ptx::Inst inst) {
  if (inst.has(ptx::Mod::Tensormap)) {
    Words map = s.addWords(toGeneric(s, inst.getSpace(), inst.getSource(0)),
                           imm64(int64_t(inst.getOffset())));
    selectUnguarded(s, inst, [&] {
      s.emit({Opcode::UTMACCTL, Mod::PF, s.tuple(map, RegisterFile::Uniform)});
      return Words();
    });
  } else if (inst.getSpace() != ptx::Mod::Local) {
    controlCache(s, inst,
                 inst.has(ptx::Mod::L1)            ? Mod::PF1
                 : inst.has(ptx::Mod::L2EvictLast) ? Mod::PML2
                                                   : Mod::PF2);
  }
}

/// A policy's high word holds the share of the accesses that get the primary
/// priority, in sixteenths less one, below the two priorities. A range of
/// addresses is treated as a share of one.
static Words createPolicy(Selector &s, ptx::Inst inst) {
  constexpr unsigned shareShift = 20, secondaryShift = 24, primaryShift = 25;
  constexpr uint32_t isFractional = 1u << 28;
  auto getPriority = [&](unsigned index) -> uint32_t {
    ptx::Mod priority = inst.get(ptx::Field::L2Eviction, index);
    return priority == ptx::Mod::L2EvictFirst    ? 1
           : priority == ptx::Mod::L2EvictLast   ? 2
           : priority == ptx::Mod::L2EvictNormal ? 3
                                                 : 0;
  };
  constexpr float scale = 15.99f;
  Source share = imm(15);
  if (inst.is(ptx::Opcode::CreatepolicyFractional) && inst.getSource(0)) {
    Source fraction = s.getWord(inst.getSource(0));
    if (std::optional<uint32_t> bits = getImmediate(fraction))
      share =
          imm(std::fmin(std::fmax(llvm::bit_cast<float>(*bits), 0), 1) * scale);
    else
      share = s.compute(
          Opcode::F2I, {Mod::U32, Mod::TRUNC},
          s.compute(Opcode::FMUL, {},
                    {fraction, imm(llvm::bit_cast<uint32_t>(scale))}));
  }
  uint32_t priorities =
      (getPriority(0) << primaryShift) | (getPriority(1) << secondaryShift);
  return {imm(0), s.bitOr(s.shiftLeft(share, imm(shareShift)),
                          imm(isFractional | priorities))};
}

bool sass::selectMemory(Selector &s, ptx::Inst inst) {
  switch (inst.getOpcode()) {
  case ptx::Opcode::Ld:
  case ptx::Opcode::Ldu:
    selectLoad(s, inst);
    return true;
  case ptx::Opcode::St:
  case ptx::Opcode::MultimemSt:
    selectStore(s, inst);
    return true;
  case ptx::Opcode::Prefetch:
  case ptx::Opcode::Prefetchu:
    selectPrefetch(s, inst);
    return true;
  case ptx::Opcode::Applypriority:
    controlCache(s, inst, Mod::DML2);
    return true;
  case ptx::Opcode::Discard:
    controlCache(s, inst, Mod::RML2);
    return true;
  case ptx::Opcode::CreatepolicyFractional:
  case ptx::Opcode::CreatepolicyRange:
    return s.setResults(createPolicy(s, inst));
  case ptx::Opcode::CreatepolicyCvt:
    return s.setResults(s.get(inst.getSource(0)));
  default:
    return false;
  }
}
