//===- Address.cpp - Addresses, their windows, and the stack --------------===//
//
// A shared, local, constant or parameter address is one word, with zero above
// it. Its generic form is its place in a window of the 64-bit address space.
//
//===----------------------------------------------------------------------===//

#include "Memory.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// How many sums to look through for a variable or a constant term.
static constexpr unsigned searchDepth = 4;
static constexpr unsigned offsetBits = 24;
/// A shared address has the block's rank in its cluster from this bit up.
static constexpr unsigned rankShift = 24;

Source Selector::getSharedBase() {
  Source first = imm(getTarget().firstSharedAddress);
  if (!getTarget().hasClusters)
    return first;
  if (sharedBase.operand.isNone()) {
    Source rank = getSpecialRegister(Mod::SR_CGACTAID);
    sharedBase = emitOnEntry([&] {
      return compute(Opcode::LEA, {}, {rank, first, imm(0), imm(rankShift)});
    });
  }
  return sharedBase;
}

//===----------------------------------------------------------------------===//
// The addresses of accesses
//===----------------------------------------------------------------------===//

namespace {
/// A one-word address as `base + offset`.
struct Sum {
  Source base;
  uint32_t offset = 0;
  /// How many variables it adds up, and the object of the last.
  unsigned numVariables = 0;
  uint16_t object = 0;
};
} // namespace

Words sass::getLinkedAddress(Selector &s, FlatSymbolRefAttr symbol) {
  std::optional<Operand> slot = s.getRequests().getAddressSlot(symbol);
  if (!slot)
    s.fail("the module names too many global variables and functions");
  return getConstantWords(slot.value_or(Operand()), 2);
}

/// The first address from `offset` in the frame that has `alignment`. The
/// offset is as aligned as the frame.
static Source alignInFrame(Selector &s, uint32_t offset, uint32_t alignment) {
  uint32_t slack = alignment - s.getLayout().getFrameAlignment(s.getFunction());
  Source furthest = s.add(Operand::stackPointer(), imm(offset + slack));
  return slack ? s.bitAnd(furthest, imm(-alignment)) : furthest;
}

/// The address that a `ptx.address`, `ptx.local` or `ptx.param` gives, unless
/// that is in global memory.
static std::optional<Sum> getVariable(Selector &s, ptx::Inst inst) {
  if (inst.is(ptx::Opcode::Param))
    return Sum{imm(0), uint32_t(inst.getImmediate()), 1};
  Place place = s.getLayout().getPlace(inst);
  if (place.space == Space::Global)
    return std::nullopt;
  Sum sum{imm(0), place.offset, 1, place.object};
  if (place.space == Space::Shared)
    sum.base = s.getSharedBase();
  // `split` may use the base before the present place, so it is made on entry.
  auto addOnEntry = [&](const Source &term) {
    sum.base = isZero(sum.base)
                   ? term
                   : s.emitOnEntry([&] { return s.add(sum.base, term); });
  };
  switch (place.origin) {
  case Place::Origin::Linked:
    addOnEntry(getLinkedAddress(s, inst.getSymbol())[0]);
    return sum;
  case Place::Origin::OfKernel:
    addOnEntry(Operand::constant(kernelBank, std::exchange(sum.offset, 0)));
    return sum;
  case Place::Origin::Scratch:
    addOnEntry(s.emitOnEntry(
        [&] { return getScratchOffset(s, std::exchange(sum.offset, 0)); }));
    return sum;
  case Place::Origin::StackTop:
    addOnEntry(Operand::constant(0, DriverBank::stackTop));
    return sum;
  case Place::Origin::Fixed:
    if (place.space != Space::Local)
      return sum;
  }
  sum.base = Operand::stackPointer();
  if (uint32_t alignment = inst.getLocalAlignment();
      alignment > s.getLayout().getFrameAlignment(s.getFunction()))
    sum.base = s.emitOnEntry([&] {
      return alignInFrame(s, std::exchange(sum.offset, 0), alignment);
    });
  return sum;
}

static bool isIntegerSum(ptx::Inst inst) {
  return inst && inst.is(ptx::Opcode::Add) && !inst.has(ptx::Mod::Sat) &&
         !ptx::isFloat(inst.getType()) && !ptx::isPacked(inst.getType());
}

/// Takes constants and the offset of a variable out of the low word of `value`.
/// Variables that are indexed alike then share a base.
static Sum split(Selector &s, Value value, unsigned depth) {
  Sum whole{s.getWord(value)};
  auto inst = value.getDefiningOp<ptx::Inst>();
  if (!inst || ptx::getWidth(value) < 32)
    return whole;
  if (inst.is(ptx::Opcode::Address) || inst.is(ptx::Opcode::Local) ||
      inst.is(ptx::Opcode::Param))
    return getVariable(s, inst).value_or(whole);
  if (std::optional<uint32_t> bits = getImmediate(whole.base))
    return {imm(0), *bits};
  if (!depth)
    return whole;
  auto splitSource = [&](unsigned slot) {
    return split(s, inst.getSource(slot), depth - 1);
  };

  // The new base takes the place of the old, where all its accesses can share
  // it.
  OpBuilder::InsertionGuard restore(s);
  auto moveToOldBase = [&] {
    if (Value old = whole.base.getValue(); old && old.getDefiningOp())
      s.setInsertionPointAfter(old.getDefiningOp());
  };

  if (inst.is(ptx::Opcode::Cvt) && ptx::getWidth(inst.getSource(0)) >= 32 &&
      s.getWord(inst.getSource(0)) == whole.base)
    return splitSource(0);
  if (inst.is(ptx::Opcode::Mad) && !inst.has(ptx::Mod::Hi) &&
      ptx::getBitWidth(inst.getType()) >= 32) {
    Sum sum = splitSource(2);
    if (!sum.numVariables)
      return whole;
    moveToOldBase();
    sum.base = s.mul(s.getWord(inst.getSource(0)), s.getWord(inst.getSource(1)),
                     sum.base);
    return sum;
  }
  if (!isIntegerSum(inst))
    return whole;
  Sum a = splitSource(0), b = splitSource(1);
  if (!a.numVariables && !b.numVariables && !isZero(a.base) && !isZero(b.base))
    return whole;
  moveToOldBase();
  return {s.add(a.base, b.base), a.offset + b.offset,
          a.numVariables + b.numVariables, std::max(a.object, b.object)};
}

static Address getWordAddress(Selector &s, Space space, Value base,
                              int64_t offset) {
  Sum sum = split(s, base, searchDepth);
  int32_t total = sum.offset + offset;
  if (!llvm::isInt<offsetBits>(total))
    sum.base = s.add(sum.base, imm(std::exchange(total, 0)));
  if (!isZero(sum.base) && sum.base != Operand::stackPointer())
    sum.base = s.toRegister(sum.base);
  uint16_t object = sum.numVariables == 1 ? sum.object : 0;
  if (object && object < UserObject &&
      !s.getAliases().staysInVariable(base, offset, s.getAccessBytes()))
    object = UserObject;
  return {space, sum.base, total, object};
}

static Address getPairAddress(Selector &s, Space space, Words pair,
                              int64_t offset) {
  // Far accesses that lie near each other share the sum.
  int32_t near = llvm::isInt<offsetBits>(offset)
                     ? offset
                     : offset % (1 << (offsetBits - 1));
  if (near != offset)
    pair = s.addWords(pair, imm64(offset - near));
  return {space, Source(ValueRange(s.toRegisters(pair))), near};
}

Address Selector::getAddress(Space space, Value base, int64_t offset) {
  if (space != Space::Global && space != Space::Generic)
    return getWordAddress(*this, space, base, offset);
  for (unsigned depth = 0; depth < searchDepth; ++depth) {
    auto sum = base.getDefiningOp<ptx::Inst>();
    if (!isIntegerSum(sum) || ptx::getWidth(base) != 64)
      break;
    std::optional<uint64_t> term = ptx::getConstant(sum.getSource(1));
    if (!term || !llvm::isInt<offsetBits>(*term + offset))
      break;
    offset += *term;
    base = sum.getSource(0);
  }
  Words pair = get(base);
  pair.resize(2, imm(0));
  return getPairAddress(*this, space, pair, offset);
}

Address sass::getAddress(Selector &s, ptx::Inst inst, ptx::Mod space,
                         unsigned slot) {
  Value base = inst.getSource(slot);
  int64_t offset = inst.getOffset(slot);
  switch (space) {
  case ptx::Mod::Global:
    return s.getAddress(Space::Global, base, offset);
  case ptx::Mod::Shared:
    return s.getAddress(Space::Shared, base, offset);
  case ptx::Mod::Local:
    return s.getAddress(Space::Local, base, offset);
  case ptx::Mod::Const:
    return s.getAddress(Space::Constant, base, offset);
  case ptx::Mod::Param:
    return s.getAddress(Space::Constant, base,
                        offset + s.getTarget().bank0.parameters);
  case ptx::Mod::SharedCluster: {
    // An instruction's offset would carry out of the window if the base alone
    // were negative, which no address from `mapa` is.
    Source low = s.getWord(base);
    if (!ptx::getDefiningInst(base, ptx::Opcode::Mapa))
      low = s.add(low, imm(std::exchange(offset, 0)));
    return getPairAddress(s, Space::Generic,
                          {low, s.getSpecialRegister(Mod::SR_SWINHI)}, offset);
  }
  default:
    return s.getAddress(Space::Generic, base, offset);
  }
}

Address sass::getSharedAddress(Selector &s, ptx::Inst inst, unsigned slot) {
  if (inst.getSpace() != ptx::Mod::None || s.getTarget().hasClusters)
    return getAddress(s, inst, ptx::Mod::Shared, slot);
  return {Space::Shared,
          s.toRegister(s.sub(getPointer(s, inst, slot)[0],
                             Operand::constant(0, DriverBank::sharedWindow)))};
}

Words sass::getPointer(Selector &s, ptx::Inst inst, unsigned slot) {
  Words base = s.get(inst.getSource(slot));
  base.resize(2, imm(0));
  return s.addWords(base, imm64(int64_t(inst.getOffset(slot))));
}

void sass::setAddress(InstSpec &spec, const Address &address) {
  const InstructionInfo &info = spec.instruction.getInfo();
  spec.sources[*info.findSource("address")] = address.base;
  spec.sources[*info.findSource("offset")] = Operand::immediate(address.offset);
  spec.object = address.object;
}

//===----------------------------------------------------------------------===//
// Addresses as values
//===----------------------------------------------------------------------===//

static Words selectVariable(Selector &s, ptx::Inst inst) {
  if (std::optional<Sum> sum = getVariable(s, inst))
    return {s.add(sum->base, imm(sum->offset)), imm(0)};
  Words address = getLinkedAddress(s, inst.getSymbol());
  if (ptx::Mod kind = s.getLayout().getPlace(inst).reference;
      kind != ptx::Mod::None)
    address[1] = imm(getKindBit(kind));
  return address;
}

static bool isShared(ptx::Mod space) {
  return space == ptx::Mod::Shared || space == ptx::Mod::SharedCluster;
}

static Words getDriverPair(uint32_t offset) {
  return getConstantWords(Operand::constant(0, offset), 2);
}

/// The generic address of offset 0 of a state space.
static Words getWindow(Selector &s, ptx::Mod space) {
  const DriverBank &bank0 = s.getTarget().bank0;
  if (space == ptx::Mod::Param && !bank0.parameterWindow)
    return s.addWords(getDriverPair(bank0.bankWindow), imm64(bank0.parameters));
  return getDriverPair(isShared(space)            ? bank0.sharedWindow
                       : space == ptx::Mod::Local ? bank0.localWindow
                       : space == ptx::Mod::Const ? bank0.constantWindow
                                                  : bank0.parameterWindow);
}

static Words getEndOfParameters(Selector &s) {
  const DriverBank &bank0 = s.getTarget().bank0;
  if (bank0.parameterWindowEnd)
    return getDriverPair(bank0.parameterWindowEnd);
  return s.addWords(getDriverPair(bank0.bankWindow),
                    {Operand::constant(0, bank0.bankSize), imm(0)});
}

Words sass::toGeneric(Selector &s, ptx::Mod space, Value value) {
  Words address = s.get(value);
  if (space == ptx::Mod::Global || space == ptx::Mod::None)
    return address;
  if (isShared(space) && s.getTarget().hasClusters)
    return {address[0], s.getSpecialRegister(Mod::SR_SWINHI)};
  return s.addWords({address[0], imm(0)}, getWindow(s, space));
}

static Words fromGeneric(Selector &s, ptx::Mod space, Words address) {
  if (space == ptx::Mod::Global)
    return address;
  return {isShared(space) && s.getTarget().hasClusters
              ? address[0]
              : s.sub(address[0], getWindow(s, space)[0]),
          imm(0)};
}

static Source isInSpace(Selector &s, ptx::Mod space, Words address) {
  address.resize(2, imm(0));
  auto isInWindow = [&](Mod window) {
    return s.compute(Opcode::QSPC, window,
                     Source(ValueRange(s.toRegisters(address))));
  };
  // Constants and parameters have no window of their own in the hardware.
  auto isBetween = [&](ArrayRef<Source> start, ArrayRef<Source> end) {
    return s.predicateLogic(lutA & lutB,
                            s.compareWords(Mod::GE, address, start, false),
                            s.compareWords(Mod::LT, address, end, false));
  };
  switch (space) {
  case ptx::Mod::Shared:
    return isInWindow(Mod::S);
  case ptx::Mod::SharedCluster:
    return isInWindow(Mod::D);
  case ptx::Mod::Local:
    return isInWindow(Mod::L);
  case ptx::Mod::Param:
    return isBetween(getWindow(s, space), getEndOfParameters(s));
  case ptx::Mod::Const: {
    uint32_t size = s.getLayout().getConstantBytes();
    return size ? isBetween(getWindow(s, space),
                            s.addWords(getWindow(s, space), imm64(size)))
                : truth(false);
  }
  default:
    return s.predicateLogic(lutA & ~lutB, isInWindow(Mod::G),
                            isInSpace(s, ptx::Mod::Const, address));
  }
}

//===----------------------------------------------------------------------===//
// Allocation on the stack
//===----------------------------------------------------------------------===//

int32_t Selector::extendFrame(unsigned bytes, unsigned alignment) {
  int32_t offset = llvm::alignTo(function.getFrameBytes(), alignment);
  function.setFrameBytes(offset + bytes);
  return offset;
}

/// Calls share it, since each one's results are loaded at once.
Source Selector::getResultArea(unsigned bytes) {
  if (bytes > resultBytes) {
    uint32_t known = layout.getFrameAlignment(function);
    resultBytes = bytes;
    resultOffset = extendFrame(bytes + stackAlignment - known, known);
  }
  return toRegister(alignInFrame(*this, resultOffset, stackAlignment));
}

/// Moves the cursor below `lowest`, onto a word that leads back to the frame.
static void moveCursor(Selector &s, const Address &cursor, const Source &lowest,
                       const Source &guard = {}) {
  Source top = s.sub(lowest, imm(stackAlignment));
  storeWord(s, {Space::Local, top}, s.toRegister(Operand::stackPointer()),
            guard);
  storeWord(s, cursor, top, guard);
}

/// The frame is addressed from the stack pointer, so that stays where it is,
/// and what `alloca` gives lies below it. Only a call moves it, to the cursor.
Address Selector::getAllocaCursor() {
  if (allocaCursor)
    return *allocaCursor;
  int32_t offset = extendFrame(4, 4);
  function->setAttr(allocaCursorName, getI32IntegerAttr(offset));
  allocaCursor = {Space::Local, Operand::stackPointer(), offset};
  emitOnEntry([&] {
    moveCursor(*this, *allocaCursor, Operand::stackPointer());
    return Source();
  });
  return *allocaCursor;
}

static Words selectAllocation(Selector &s, ptx::Inst inst) {
  Address cursor = s.getAllocaCursor();
  Source top = loadWord(s, cursor);
  if (inst.is(ptx::Opcode::Alloca)) {
    uint32_t alignment = inst.getSource(1) ? inst.getConstantSource(1) : 0;
    top = s.bitAnd(s.sub(top, s.getWord(inst.getSource(0))),
                   imm(-std::max(alignment, stackAlignment)));
    moveCursor(s, cursor, top, s.getGuard());
  }
  return {top, imm(0)};
}

bool sass::selectAddress(Selector &s, ptx::Inst inst) {
  switch (inst.getOpcode()) {
  case ptx::Opcode::Address:
  case ptx::Opcode::Local:
  case ptx::Opcode::Param:
    return s.setResults(selectVariable(s, inst));
  case ptx::Opcode::Cvta:
    return s.setResults(toGeneric(s, inst.getSpace(), inst.getSource(0)));
  case ptx::Opcode::CvtaTo:
    return s.setResults(
        fromGeneric(s, inst.getSpace(), s.get(inst.getSource(0))));
  case ptx::Opcode::Mapa: {
    Words address = s.get(inst.getSource(0));
    address[0] = s.permute(address[0], s.getWord(inst.getSource(1)), 0x4210);
    return s.setResults(address);
  }
  case ptx::Opcode::Getctarank:
    return s.setResults(s.shiftRight(s.get(inst.getSource(0))[0],
                                     imm(rankShift), /*isSigned=*/false));
  case ptx::Opcode::Isspacep:
    return s.setResults(
        isInSpace(s, inst.getSpace(), s.get(inst.getSource(0))));
  case ptx::Opcode::Alloca:
  case ptx::Opcode::Stacksave:
    return s.setResults(selectAllocation(s, inst));
  case ptx::Opcode::Stackrestore:
    storeWord(s, s.getAllocaCursor(), s.getWord(inst.getSource(0)),
              s.getGuard());
    return true;
  default:
    return false;
  }
}
