//===- ValueFacts.cpp - Known bits and ranges of integers -----------------===//
//
// Each value gets the facts that follow from those of its operands, so one
// sweep suffices. A value that comes round a loop is unknown, unless it is an
// induction. The rules are exact on constants, so this is the integer constant
// folder too.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/ValueFacts.h"
#include "PtxOpt/Analysis/PTX/Induction.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"

using namespace ptxopt;
using namespace ptxopt::ptx;
using llvm::KnownBits;

Facts::Facts(KnownBits known)
    : bits(std::move(known)), min(bits.getSignedMinValue().getSExtValue()),
      max(bits.getSignedMaxValue().getSExtValue()) {}

Facts::Facts(KnownBits known, Interval range) : Facts(std::move(known)) {
  unsigned width = bits.getBitWidth();
  // The two disagree only in code that never runs.
  if (!range.fits(width, true) || range.min > max || range.max < min)
    return;
  min = std::max<int64_t>(min, range.min);
  max = std::min<int64_t>(max, range.max);
  uint64_t common =
      llvm::maskLeadingOnes<uint64_t>(llvm::countl_zero<uint64_t>(min ^ max)) &
      ~(bits.Zero | bits.One).getZExtValue();
  bits.One |= common & min;
  bits.Zero |= common & ~min;
}

Facts Facts::getConstant(unsigned width, uint64_t value) {
  return KnownBits::makeConstant(
      APInt(width, value, /*isSigned=*/false, /*implicitTrunc=*/true));
}

Interval Facts::getRange(bool isSigned) const {
  if (isSigned || isNonNegative())
    return {min, max};
  return {bits.getMinValue().getZExtValue(), bits.getMaxValue().getZExtValue()};
}

Facts Facts::merge(const Facts &other) const {
  return {bits.intersectWith(other.bits),
          {std::min(min, other.min), std::max(max, other.max)}};
}

static Facts getBounded(unsigned width, Exact min, Exact max) {
  return {KnownBits(width), {min, max}};
}

static Facts resize(const Facts &facts, unsigned width, bool isSigned) {
  const KnownBits &bits = facts.getBits();
  if (width <= bits.getBitWidth())
    return {bits.trunc(width), facts.getRange(true)};
  return {isSigned ? bits.sext(width) : bits.zext(width),
          facts.getRange(isSigned)};
}

static Facts add(const Facts &a, const Facts &b) {
  Interval x = a.getRange(true), y = b.getRange(true);
  return {KnownBits::add(a.getBits(), b.getBits()),
          {x.min + y.min, x.max + y.max}};
}

static Facts subtract(const Facts &a, const Facts &b) {
  Interval x = a.getRange(true), y = b.getRange(true);
  return {KnownBits::sub(a.getBits(), b.getBits()),
          {x.min - y.max, x.max - y.min}};
}

static Facts multiply(const Facts &a, const Facts &b) {
  Interval x = a.getRange(true), y = b.getRange(true);
  auto [min, max] =
      std::minmax({x.min * y.min, x.min * y.max, x.max * y.min, x.max * y.max});
  return {KnownBits::mul(a.getBits(), b.getBits()), {min, max}};
}

static Facts shiftRight(const Facts &facts, uint64_t amount, bool isSigned) {
  KnownBits bits = facts.getBits();
  unsigned width = bits.getBitWidth();
  if (amount >= width && !isSigned)
    return Facts::getConstant(width, 0);
  unsigned count = std::min<uint64_t>(amount, width - 1);
  if (isSigned) {
    bits.Zero.ashrInPlace(count);
    bits.One.ashrInPlace(count);
  } else {
    bits >>= count;
    bits.Zero.setHighBits(count);
  }
  Interval range = facts.getRange(isSigned);
  return {bits, {range.min >> count, range.max >> count}};
}

static std::optional<bool> compare(Mod relation, const Facts &a, const Facts &b,
                                   bool isSigned) {
  Interval x = a.getRange(isSigned), y = b.getRange(isSigned);
  if (relation == Mod::Eq || relation == Mod::Ne) {
    std::optional<bool> isEqual = KnownBits::eq(a.getBits(), b.getBits());
    if (x.max < y.min || y.max < x.min)
      isEqual = false;
    if (!isEqual)
      return std::nullopt;
    return *isEqual == (relation == Mod::Eq);
  }
  if (relation == Mod::Gt || relation == Mod::Ge)
    std::swap(x, y);
  Exact slack = relation == Mod::Le || relation == Mod::Ge;
  if (x.max < y.min + slack)
    return true;
  if (x.min >= y.max + slack)
    return false;
  return std::nullopt;
}

unsigned ptx::getMaxBlockSize(FuncOp function) {
  uint64_t size = 1024;
  for (auto dimensions : {function.getReqntid(), function.getMaxntid()})
    if (dimensions) {
      uint64_t product = 1;
      for (uint32_t extent : *dimensions)
        product = llvm::SaturatingMultiply<uint64_t>(product, extent);
      size = std::clamp<uint64_t>(product, 1, size);
    }
  return size;
}

static std::optional<Facts> evaluateSpecialRegister(FuncOp function,
                                                    SpecialRegister reg) {
  using enum SpecialRegister;
  auto getBlockExtent = [&](SpecialRegister first) -> Interval {
    unsigned axis = unsigned(reg) - unsigned(first);
    if (auto required = function.getReqntid())
      return {(*required)[axis], (*required)[axis]};
    return {1, std::min(getMaxBlockSize(function), axis == 2 ? 64u : 1024u)};
  };
  switch (reg) {
  case TidX:
  case TidY:
  case TidZ:
    return getBounded(32, 0, getBlockExtent(TidX).max - 1);
  case NtidX:
  case NtidY:
  case NtidZ:
    return Facts(KnownBits(32), getBlockExtent(NtidX));
  case CtaidX:
    return getBounded(32, 0, INT32_MAX - 1);
  case NctaidX:
    return getBounded(32, 1, INT32_MAX);
  case CtaidY:
  case CtaidZ:
    return getBounded(32, 0, UINT16_MAX - 1);
  case NctaidY:
  case NctaidZ:
    return getBounded(32, 1, UINT16_MAX);
  case Laneid:
    return getBounded(32, 0, 31);
  default:
    return std::nullopt;
  }
}

/// The widest access is 16 bytes, and the layout promises no more than that.
static Facts getAligned(unsigned width, unsigned alignment) {
  KnownBits bits(width);
  bits.Zero.setLowBits(llvm::Log2_32(std::clamp(alignment, 1u, 16u)));
  return bits;
}

Facts ValueFacts::get(Value value) const {
  if (std::optional<uint64_t> constant = getConstant(value))
    return Facts::getConstant(getWidth(value), *constant);
  auto found = known.find(value);
  return found == known.end() ? Facts(getWidth(value)) : found->second;
}

std::optional<Facts> ValueFacts::evaluateArithmetic(Inst inst) const {
  unsigned width = getWidth(inst.getResult());
  bool isSigned = ptx::isSigned(inst.getType());
  Facts a = get(inst.getSource(0)), b = get(inst.getSource(1));
  Interval x = a.getRange(isSigned), y = b.getRange(isSigned);
  switch (inst.getOpcode()) {
  case Opcode::Add:
    return add(a, b);
  case Opcode::Sub:
    return subtract(a, b);
  case Opcode::Mul:
    if (inst.has(Mod::Hi))
      return isSigned ? KnownBits::mulhs(a.getBits(), b.getBits())
                      : KnownBits::mulhu(a.getBits(), b.getBits());
    return multiply(resize(a, width, isSigned), resize(b, width, isSigned));
  case Opcode::Div:
    if (x.min < 0 || y.min < 1)
      return std::nullopt;
    return getBounded(width, x.min / y.max, x.max / y.min);
  case Opcode::Rem:
    if (x.min < 0 || y.min < 1)
      return std::nullopt;
    return getBounded(width, 0, std::min(x.max, y.max - 1));
  case Opcode::Min:
  case Opcode::Max: {
    if (inst.has(Mod::Relu))
      return std::nullopt;
    auto pick = [&](Exact p, Exact q) {
      return inst.is(Opcode::Min) ? std::min(p, q) : std::max(p, q);
    };
    return Facts(a.getBits().intersectWith(b.getBits()),
                 {pick(x.min, y.min), pick(x.max, y.max)});
  }
  default: {
    std::optional<bool> result =
        compare(inst.get(Field::Compare), a, b, isSigned);
    if (!result || SetpOp(inst).getC())
      return std::nullopt;
    return Facts::getConstant(1, *result);
  }
  }
}

std::optional<Facts> ValueFacts::evaluateBits(Inst inst) const {
  unsigned width = getWidth(inst.getResult());
  bool isSigned = ptx::isSigned(inst.getType());
  Facts a = get(inst.getSource(0));
  const KnownBits &bits = a.getBits();
  auto second = [&] { return get(inst.getSource(1)); };
  switch (inst.getOpcode()) {
  case Opcode::And:
    return bits & second().getBits();
  case Opcode::Or:
    return bits | second().getBits();
  case Opcode::Xor:
    return bits ^ second().getBits();
  case Opcode::Not:
    return subtract(Facts::getConstant(width, -1), a);
  case Opcode::Neg:
    return subtract(Facts::getConstant(width, 0), a);
  case Opcode::Abs:
    return bits.abs();
  case Opcode::Brev:
    return bits.reverseBits();
  case Opcode::Popc:
    return getBounded(32, bits.countMinPopulation(), bits.countMaxPopulation());
  case Opcode::Clz:
    return getBounded(32, bits.countMinLeadingZeros(),
                      bits.countMaxLeadingZeros());
  case Opcode::Shl: {
    if (std::optional<uint64_t> amount = getConstant(ShlOp(inst).getAmount()))
      return multiply(
          a, Facts::getConstant(width, *amount < 64 ? 1ull << *amount : 0));
    KnownBits shifted(width);
    shifted.Zero.setLowBits(bits.countMinTrailingZeros());
    return shifted;
  }
  case Opcode::Shr: {
    if (std::optional<uint64_t> amount = getConstant(ShrOp(inst).getAmount()))
      return shiftRight(a, *amount, isSigned);
    Interval range = a.getRange(isSigned);
    return getBounded(width, std::min<Exact>(range.min, 0),
                      std::max<Exact>(range.max, 0));
  }
  case Opcode::Bfe: {
    auto position = getConstant(BfeOp(inst).getPosition());
    auto length = getConstant(BfeOp(inst).getLength());
    if (!position || !length || *length == 0 || *position + *length > width)
      return std::nullopt;
    return resize(bits.extractBits(*length, *position), width, isSigned);
  }
  default: {
    Mod from = inst.getType(1);
    Facts source = resize(a, getBitWidth(from), false);
    return resize(
        resize(source, getBitWidth(inst.getType()), ptx::isSigned(from)), width,
        isSigned);
  }
  }
}

std::optional<Facts> ValueFacts::evaluate(Inst inst) const {
  unsigned width = getWidth(inst.getResult());
  switch (inst.getOpcode()) {
  case Opcode::Sreg:
    return evaluateSpecialRegister(function, inst.getSpecialRegister());
  case Opcode::Local:
    return getAligned(width, inst.getLocalAlignment());
  case Opcode::Address:
    if (symbols)
      if (auto global = symbols->lookup<GlobalOp>(inst.getSymbol().getAttr()))
        return getAligned(width, global.getAlignment());
    return std::nullopt;
  case Opcode::Ld:
    // Where a guard is false, the result can be anything.
    if (getBitWidth(inst.getType()) != 8 || inst.getGuard())
      return std::nullopt;
    return resize(Facts(8), width, isSigned(inst.getType()));
  case Opcode::Selp:
    return get(SelpOp(inst).getA()).merge(get(SelpOp(inst).getB()));
  case Opcode::Pack: {
    KnownBits whole(0);
    for (Value part : PackOp(inst).getParts())
      whole = get(part).getBits().concat(whole);
    return whole;
  }
  case Opcode::Add:
  case Opcode::Sub:
  case Opcode::Mul:
  case Opcode::Div:
  case Opcode::Rem:
  case Opcode::Min:
  case Opcode::Max:
  case Opcode::Setp:
    return isIntegerInst(inst) ? evaluateArithmetic(inst) : std::nullopt;
  case Opcode::And:
  case Opcode::Or:
  case Opcode::Xor:
  case Opcode::Not:
  case Opcode::Neg:
  case Opcode::Abs:
  case Opcode::Brev:
  case Opcode::Popc:
  case Opcode::Clz:
  case Opcode::Shl:
  case Opcode::Shr:
  case Opcode::Bfe:
  case Opcode::Cvt:
    return isIntegerInst(inst) ? evaluateBits(inst) : std::nullopt;
  default:
    return std::nullopt;
  }
}

std::optional<uint64_t> ValueFacts::visit(Inst inst) {
  if (inst->getNumResults() != 1 || getWidth(inst.getResult()) > 64)
    return std::nullopt;
  std::optional<Facts> facts = evaluate(inst);
  if (!facts)
    return std::nullopt;
  known.insert_or_assign(inst.getResult(), *facts);
  if (!facts->getBits().isConstant())
    return std::nullopt;
  return facts->getBits().getConstant().getZExtValue();
}

void ValueFacts::visit(BlockArgument argument) {
  unsigned width = getWidth(argument);
  if (width > 64)
    return;
  std::optional<Facts> facts;
  if (std::optional<Induction> induction = Induction::match(argument)) {
    // Steps leave alone the bits below their own lowest.
    unsigned kept = get(induction->increment).getBits().countMinTrailingZeros();
    KnownBits bits =
        get(induction->initial).getBits().trunc(kept).anyext(width);
    std::optional<Counter> counter = Counter::match(*induction);
    auto range = counter ? counter->getRange(*this) : std::nullopt;
    facts = range ? Facts(bits, *range) : Facts(bits);
  } else {
    for (BlockOperand &edge : argument.getOwner()->getUses()) {
      Value passed = getPassedValue(edge, argument);
      if (!getConstant(passed) && !known.contains(passed))
        return;
      facts = facts ? facts->merge(get(passed)) : get(passed);
    }
  }
  if (facts)
    known.insert_or_assign(argument, *facts);
}

void ValueFacts::truncate(Value value) {
  known.insert_or_assign(value, resize(get(value), getWidth(value), false));
}

void ValueFacts::visit(const ControlFlow &flow) {
  for (Block *block : flow.getBlocks()) {
    for (BlockArgument argument : block->getArguments())
      visit(argument);
    for (Inst inst : getInsts(*block))
      visit(inst);
  }
}
