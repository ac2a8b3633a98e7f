//===- Fold.cpp - Constants for upstream's passes -------------------------===//
//
// Integer arithmetic on constants, as `--canonicalize` and `--sccp` ask for it.
// The pipeline relies on `ptx-simplify`, which knows bits and ranges too.
//
//===----------------------------------------------------------------------===//

#include "InstImpl.h"
#include "PtxOpt/Dialect/PTX/Views.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

static std::optional<APInt> compare(Mod relation, const APInt &a,
                                    const APInt &b, bool isSigned) {
  bool isLess = isSigned ? a.slt(b) : a.ult(b);
  switch (relation) {
  case Mod::Eq:
    return APInt(1, a == b);
  case Mod::Ne:
    return APInt(1, a != b);
  case Mod::Lt:
    return APInt(1, isLess);
  case Mod::Le:
    return APInt(1, isLess || a == b);
  case Mod::Gt:
    return APInt(1, !isLess && a != b);
  case Mod::Ge:
    return APInt(1, !isLess);
  default:
    return std::nullopt;
  }
}

static APInt multiply(Inst inst, const APInt &a, const APInt &b) {
  unsigned width = a.getBitWidth();
  auto widen = [&](const APInt &factor) {
    return isSigned(inst.getType()) ? factor.sext(2 * width)
                                    : factor.zext(2 * width);
  };
  APInt product = widen(a) * widen(b);
  return inst.has(Mod::Wide)
             ? product
             : product.extractBits(width, inst.has(Mod::Hi) ? width : 0);
}

static std::optional<APInt> evaluate(Inst inst, ArrayRef<APInt> x) {
  using namespace llvm::APIntOps;
  bool isSigned = ptx::isSigned(inst.getType());
  switch (inst.getOpcode()) {
  case Opcode::Add:
    return x[0] + x[1];
  case Opcode::Sub:
    return x[0] - x[1];
  case Opcode::Mul:
    return multiply(inst, x[0], x[1]);
  case Opcode::Mad:
    return multiply(inst, x[0], x[1]) + x[2];
  case Opcode::Neg:
    return -x[0];
  case Opcode::Min:
    return isSigned ? smin(x[0], x[1]) : umin(x[0], x[1]);
  case Opcode::Max:
    return isSigned ? smax(x[0], x[1]) : umax(x[0], x[1]);
  case Opcode::And:
    return x[0] & x[1];
  case Opcode::Or:
    return x[0] | x[1];
  case Opcode::Xor:
    return x[0] ^ x[1];
  case Opcode::Not:
    return ~x[0];
  case Opcode::Shl:
    return x[0].shl(x[1]);
  case Opcode::Shr:
    return isSigned ? x[0].ashr(x[1]) : x[0].lshr(x[1]);
  case Opcode::Setp:
    return x.size() == 2
               ? compare(inst.get(Field::Compare), x[0], x[1], isSigned)
               : std::nullopt;
  default:
    return std::nullopt;
  }
}

OpFoldResult ptx::foldInst(Inst inst, ArrayRef<Attribute> operands) {
  if (auto select = dyn_cast<SelpOp>(inst.getOperation())) {
    auto condition = dyn_cast_or_null<IntegerAttr>(operands.back());
    if (!condition)
      return {};
    return condition.getValue().isZero() ? select.getB() : select.getA();
  }
  Mod type = inst.getType();
  if (inst->getNumResults() != 1 || type == Mod::None || isFloat(type) ||
      isPacked(type) || inst.has(Mod::Sat) || inst.has(Mod::Relu) ||
      !llvm::all_of(operands, llvm::IsaAndPresentPred<IntegerAttr>))
    return {};
  std::optional<APInt> bits =
      evaluate(inst, llvm::map_to_vector(operands, [](Attribute operand) {
                 return cast<IntegerAttr>(operand).getValue();
               }));
  return bits ? IntegerAttr::get(inst.getResult().getType(), *bits) : nullptr;
}
