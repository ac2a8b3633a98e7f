//===- FloatBuilder.cpp - Writing f32 and f64 formulas --------------------===//

#include "FloatBuilder.h"

using namespace ptxopt;
using namespace ptxopt::sass;

std::optional<double> Real::getConstant() const {
  std::optional<uint64_t> bits = getImmediate(words);
  if (!bits)
    return std::nullopt;
  double value = isDouble() ? llvm::bit_cast<double>(*bits)
                            : llvm::bit_cast<float>(uint32_t(*bits));
  value = isAbsolute ? std::abs(value) : value;
  return isNegated ? -value : value;
}

Real Real::like(double value) const {
  return isDouble() ? f64(value) : f32(float(value));
}

Source Real::applySigns(Source source, uint32_t signBits) const {
  if (std::optional<uint32_t> bits = getImmediate(source)) {
    uint32_t result = isAbsolute ? *bits & ~signBits : *bits;
    result ^= isNegated ? signBits : 0;
    return result == signBits ? -imm(0) : imm(result);
  }
  if (isAbsolute)
    source = source.abs();
  return isNegated ? -source : source;
}

Value sass::stripSigns(Value value, ptx::Mod type, bool flushes, Real &signs) {
  while (auto inst = value.getDefiningOp<ptx::Inst>()) {
    bool isNegation = inst.is(ptx::Opcode::Neg);
    if ((!isNegation && !inst.is(ptx::Opcode::Abs)) || inst.getType() != type ||
        (inst.has(ptx::Mod::Ftz) && !flushes))
      break;
    if (!isNegation)
      signs.isAbsolute = true;
    else if (!signs.isAbsolute)
      signs.isNegated = !signs.isNegated;
    value = inst.getSource(0);
  }
  return value;
}

Real FloatBuilder::read(Value value) {
  ptx::Mod type = ptx::getWidth(value) == 64 ? ptx::Mod::F64 : ptx::Mod::F32;
  Real x;
  x.words = s.get(stripSigns(value, type, flushes(), x));
  return x;
}

Source FloatBuilder::getSource(const Real &x) {
  return x.applySigns(x.isDouble() ? s.getDouble(x.words) : x.words[0]);
}

Words FloatBuilder::getBits(const Real &x) {
  if (!x.isNegated && !x.isAbsolute)
    return x.words;
  if (std::optional<double> value = x.getConstant())
    return x.like(*value).words;
  return pass(x).words;
}

InstSpec FloatBuilder::getSpec(Opcode single, Opcode twin,
                               ArrayRef<Real> operands, Mod rounding,
                               Mod saturate) {
  SmallVector<Source, 3> sources;
  for (const Real &operand : operands)
    sources.push_back(getSource(operand));
  if (operands[0].isDouble())
    return {twin, {rounding}, sources};
  return {single, {flush, rounding, saturate}, sources};
}

Real FloatBuilder::emit(const InstSpec &spec) {
  return {getWords(s.emit(spec).getDest(0))};
}

Real FloatBuilder::add(const Real &a, const Real &b, Mod rounding,
                       Mod saturate) {
  return emit(getSpec(Opcode::FADD, Opcode::DADD, {a, b}, rounding, saturate));
}

Real FloatBuilder::mul(const Real &a, const Real &b, Mod rounding,
                       Mod saturate) {
  return emit(getSpec(Opcode::FMUL, Opcode::DMUL, {a, b}, rounding, saturate));
}

Real FloatBuilder::fma(const Real &a, const Real &b, const Real &c,
                       Mod rounding, Mod saturate) {
  return emit(
      getSpec(Opcode::FFMA, Opcode::DFMA, {a, b, c}, rounding, saturate));
}

Real FloatBuilder::pass(const Real &x) { return add(x, x.like(-0.0)); }

Real FloatBuilder::saturate(const Real &x) {
  if (!x.isDouble())
    return add(x, f32(0), {}, Mod::SAT);
  Real positive = select(compare(Mod::GT, x, f64(0)), x, f64(0));
  return select(compare(Mod::GE, x, f64(1)), f64(1), positive);
}

Real FloatBuilder::pick(bool isMinimum, const Real &a, const Real &b,
                        ArrayRef<Mod> options) {
  if (a.isDouble()) {
    // These two tests say whether `a` is the one; the order must stay.
    Real first = {getBits(a)}, second = {getBits(b)};
    if (first.getConstant())
      std::swap(first, second);
    return select(compare(isMinimum ? Mod::MIN : Mod::MAX, first, second),
                  first, second);
  }
  SmallVector<Mod, 3> modifiers(options);
  modifiers.push_back(flush);
  return emit({Opcode::FMNMX,
               modifiers,
               {getSource(a), getSource(b), truth(isMinimum)}});
}

Real FloatBuilder::select(const Source &condition, const Real &a,
                          const Real &b) {
  Words first = getBits(a);
  return {s.selectWords(condition, first, getBits(b))};
}

Real FloatBuilder::emitIf(const Source &condition, InstSpec spec,
                          const Real &otherwise) {
  SmallVector<Value, 2> old;
  for (const Source &word : getBits(otherwise))
    old.push_back(s.toRegister(word));
  return emit(spec.setGuard(condition, old));
}

Real FloatBuilder::mulIf(const Source &condition, const Real &x,
                         const Real &factor) {
  Real plain = {getBits(x)};
  return emitIf(condition, getSpec(Opcode::FMUL, Opcode::DMUL, {plain, factor}),
                plain);
}

Real FloatBuilder::addIf(const Source &condition, const Real &x,
                         const Real &term) {
  return emitIf(condition, getSpec(Opcode::FADD, Opcode::DADD, {x, term}), x);
}

Source FloatBuilder::compare(Mod test, const Real &a, const Real &b,
                             const Source &other) {
  return s.compute(a.isDouble() ? Opcode::DSETP : Opcode::FSETP,
                   {test, modIf(!a.isDouble(), flush)},
                   {getSource(a), getSource(b), other});
}

Source FloatBuilder::isAtLeast(const Real &x, double limit,
                               const Source &other) {
  return FloatBuilder(s).compare(Mod::GE, x.high().abs(), x.like(limit).high(),
                                 other);
}

Real FloatBuilder::keepIf(const Source &isRight, const Real &quick,
                          function_ref<Real()> general) {
  Words words = getBits(quick);
  Block *head = s.getBlock();
  words = s.emitIf(
      ~isRight, words, [&] { return general().words; }, /*isUnlikely=*/true);
  if (s.has(Opcode::BRA, Mod::U_ANY))
    getTerminator(head).getInstruction().set(Field::Mode, Mod::U_ANY);
  return {words};
}

/// With its zero in a register, every use names the same pair.
Real FloatBuilder::fromHighWord(const Source &high) {
  return {{getImmediate(high) ? imm(0) : s.toRegister(imm(0)), high}};
}

Real FloatBuilder::approximate(Mod function, const Real &x) {
  if (!x.isDouble())
    return emit({Opcode::MUFU, {function}, {getSource(x)}});
  Mod onHighWord = function == Mod::RCP ? Mod::RCP64H : Mod::RSQ64H;
  // An immediate would be read as an f32.
  Source high = x.applySigns(s.toRegister(x.words[1]));
  return fromHighWord(s.compute(Opcode::MUFU, {onHighWord}, {high}));
}

Real FloatBuilder::widen(const Real &x) {
  return emit({Opcode::F2F,
               {Mod::F64, Mod::F32},
               {getSource(flushes() ? pass(x) : x)}});
}

Real FloatBuilder::narrow(const Real &x, Mod rounding) {
  Real result =
      emit({Opcode::F2F, {Mod::F32, Mod::F64, rounding}, {getSource(x)}});
  if (!flushes())
    return result;
  // The arithmetic instructions flush what is subnormal after rounding to 24
  // bits. The conversion rounds more coarsely there, so `x` has to decide.
  constexpr double lastBelow = minNormal * (1 - 0x1p-24);
  constexpr double halfway = minNormal * (1 - 0x1p-25);
  Source isTiny;
  if (rounding == Mod::RP || rounding == Mod::RM) {
    Real growing = rounding == Mod::RP ? x : -x;
    isTiny = compare(Mod::LE, growing, f64(lastBelow),
                     compare(Mod::GT, growing, f64(-minNormal)));
  } else {
    isTiny = compare(Mod::LT, x.abs(),
                     f64(rounding == Mod::RZ ? minNormal : halfway));
  }
  return mulIf(isTiny, result, f32(0));
}

Real FloatBuilder::fromInteger(ArrayRef<Source> words, Mod type, Mod floatType,
                               Mod rounding) {
  Source source = words.size() == 1 ? words[0] : s.tuple(words);
  bool isQuick = floatType == Mod::F32 && rounding != Mod::RM &&
                 rounding != Mod::RP && (type == Mod::U32 || type == Mod::S32);
  if (isQuick && s.has(Opcode::I2FP))
    return emit({Opcode::I2FP, {type, rounding}, {source}});
  return emit({Opcode::I2F, {floatType, type, rounding}, {source}});
}

Half sass::readHalf(Selector &s, Value value) {
  ptx::Inst unpack = ptx::getDefiningInst(value, ptx::Opcode::Unpack);
  if (unpack && ptx::getWidth(value) == 16) {
    unsigned index = cast<OpResult>(value).getResultNumber();
    Source word = s.get(unpack.getSource(0))[index / 2];
    if (word.operand.isRegister())
      return {word, index % 2 == 1};
  }
  return {s.getWord(value)};
}

Real sass::widenHalf(Selector &s, const Half &half, ptx::Mod type) {
  if (translate(type) == Mod::BF16)
    return {{half.isHigh ? s.bitAnd(half.word, imm(0xffff0000))
                         : s.shiftLeft(half.word, imm(16))}};
  Source lane = Source(s.toRegister(half.word))
                    .swizzled(half.isHigh ? Swizzle::H1H1 : Swizzle::H0H0);
  return {{s.compute(Opcode::HADD2, {Mod::F32}, {-imm(0), lane})}};
}
