//===- Match.cpp - Common shapes of integer expressions -------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

bool ptx::isIntegerInst(Inst inst) {
  bool hasType = false;
  for (Mod mod : inst.getModifiers()) {
    if (mod == Mod::Sat || isFloat(mod) || isPacked(mod) ||
        getBitWidth(mod) > 64)
      return false;
    hasType |= getInfo(mod).kind != TypeKind::None;
  }
  return hasType;
}

Inst ptx::getIntegerInst(Value value, Opcode opcode) {
  Inst inst = getDefiningInst(value, opcode);
  return inst && isIntegerInst(inst) ? inst : Inst();
}

std::optional<int64_t> ptx::getSignedConstant(Value value) {
  std::optional<uint64_t> bits = getConstant(value);
  if (!bits || getWidth(value) > 64)
    return std::nullopt;
  return llvm::SignExtend64(*bits, getWidth(value));
}

Sum ptx::matchSum(Value value) {
  if (std::optional<int64_t> constant = getSignedConstant(value))
    return {nullptr, *constant};
  if (auto add = getIntegerOp<AddOp>(value))
    if (std::optional<int64_t> addend = getSignedConstant(add.getB()))
      return {add.getA(), *addend};
  return {value, 0};
}

Product ptx::matchProduct(Value value) {
  if (auto mul = getIntegerOp<MulOp>(value); mul && mul.has(Mod::Lo))
    if (std::optional<int64_t> factor = getSignedConstant(mul.getB()))
      return {mul.getA(), *factor};
  if (auto shl = getIntegerOp<ShlOp>(value))
    if (auto amount = getConstant(shl.getAmount());
        amount && *amount < getWidth(value) - 1)
      return {shl.getA(), int64_t(1) << *amount};
  return {value, 1};
}

std::optional<Resize> ptx::matchResize(Value value) {
  auto cvt = getIntegerOp<CvtOp>(value);
  if (!cvt || getBitWidth(cvt.getType(0)) < 16 ||
      getBitWidth(cvt.getType(1)) < 16)
    return std::nullopt;
  return Resize{cvt.getA(), isSigned(cvt.getType(1))};
}

Mod ptx::getInverseCompare(Mod compare, bool isFloat) {
  using enum Mod;
  using Pair = std::pair<Mod, Mod>;
  static constexpr Pair integers[] = {{Eq, Ne}, {Lt, Ge}, {Le, Gt}};
  static constexpr Pair floats[] = {{Eq, Neu}, {Ne, Equ}, {Lt, Geu}, {Le, Gtu},
                                    {Gt, Leu}, {Ge, Ltu}, {Num, Nan}};
  for (auto [one, other] : isFloat ? ArrayRef(floats) : ArrayRef(integers))
    if (compare == one || compare == other)
      return compare == one ? other : one;
  llvm_unreachable("not a comparison of that type");
}

Mod ptx::getSwappedCompare(Mod compare) {
  switch (compare) {
  case Mod::Lt:
    return Mod::Gt;
  case Mod::Le:
    return Mod::Ge;
  case Mod::Gt:
    return Mod::Lt;
  case Mod::Ge:
    return Mod::Le;
  default:
    return compare;
  }
}
