//===- FuseMultiplyAdd.cpp - Products into the sums that use them ---------===//
//
// Takes a simplified function, and comes last since the other passes want
// products and sums apart. A product is fused if that makes it dead: every use
// must be a sum that can take it. Floats fuse only if neither instruction names
// a rounding, which is PTX's way to allow it. The time is linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Access.h"
#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "Simplify.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_FUSEMULTIPLYADD
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

/// The fusible product that `term` is, or is the negation of.
static Inst findProduct(Value term, bool allowsFloats) {
  if (auto negation = getDefiningInst<NegOp>(term))
    term = negation.getA();
  Inst mul = getDefiningInst(term, Opcode::Mul);
  if (!mul || mul.has(Mod::Hi) || mul.has(Mod::Sat) ||
      mul.getRounding() != Mod::None)
    return nullptr;
  return allowsFloats || isIntegerInst(mul) ? mul : nullptr;
}

/// Whether `user` can take the product `mul`, which it reads as `product`.
static bool canFuse(Inst mul, Value product, Inst user) {
  bool isSub = user.is(Opcode::Sub);
  if ((!isSub && !user.is(Opcode::Add)) ||
      user.getSource(0) == user.getSource(1))
    return false;
  // Adding a variable is free in an address.
  if (isIntegerInst(mul))
    return isIntegerInst(user) && !isSub && product == mul.getResult() &&
           llvm::none_of(user->getOperands(), isVariable);
  return user.getType() == mul.getType() && user.getRounding() == Mod::None &&
         user.has(Mod::Ftz) == mul.has(Mod::Ftz);
}

static void fuse(MulOp mul, OpOperand &use, bool isNegated) {
  Inst sum(use.getOwner());
  InstBuilder builder(sum);
  Value a = mul.getA(), b = mul.getB();
  Value c = sum.getSource(1 - use.getOperandNumber());
  Value fused;
  if (isIntegerInst(mul)) {
    fused = builder.value(Opcode::Mad, mul.getModifiers(), {a, b, c});
  } else {
    auto negate = [&](Value &value) {
      value = builder.value(Opcode::Neg, {sum.getType()}, {value});
    };
    bool isSubtracted = sum.is(Opcode::Sub) && use.getOperandNumber() == 1;
    if (isNegated != isSubtracted)
      negate(a);
    if (sum.is(Opcode::Sub) && !isSubtracted)
      negate(c);
    Modifiers modifiers = sum.getModifiers();
    modifiers.add(Mod::Rn);
    fused = builder.value(Opcode::Fma, modifiers, {a, b, c});
  }
  sum.getResult().replaceAllUsesWith(fused);
  sum->erase();
}

static void tryToFuse(Inst mul, const ControlFlow &flow) {
  Value product = mul.getResult();
  Inst negation = product.hasOneUse() ? Inst(*product.user_begin()) : Inst();
  bool isNegated = negation && negation.is(Opcode::Neg) &&
                   negation.getType() == mul.getType() &&
                   negation.has(Mod::Ftz) == mul.has(Mod::Ftz);
  if (isNegated)
    product = negation.getResult();

  // Fusing into a loop would keep two factors live there in place of one value.
  auto getLoop = [&](Operation *op) {
    return flow.getLoop(flow.getIndex(op->getBlock()));
  };
  if (!llvm::all_of(product.getUsers(), [&](Operation *user) {
        return canFuse(mul, product, Inst(user)) &&
               (user->getBlock() == mul->getBlock() ||
                getLoop(user) == getLoop(mul) ||
                getConstant(MulOp(mul).getB()));
      }))
    return;
  while (!product.use_empty())
    fuse(MulOp(mul), *product.use_begin(), isNegated);
  if (isNegated)
    negation->erase();
  mul->erase();
}

namespace {
struct FuseMultiplyAddPass
    : ptx::impl::FuseMultiplyAddBase<FuseMultiplyAddPass> {
  using Base::Base;
  void runOnOperation() override {
    if (getOperation().isExternal())
      return;
    ControlFlow flow(getOperation().getBody());
    // Of two products in one sum the first is fused, as ptxas does.
    llvm::SetVector<Inst> products;
    for (Block *block : flow.getBlocks())
      for (Inst sum : getInsts(*block))
        if (sum.is(Opcode::Add) || sum.is(Opcode::Sub))
          for (Value term : sum->getOperands())
            if (Inst mul = findProduct(term, fmad))
              products.insert(mul);
    for (Inst mul : products)
      tryToFuse(mul, flow);
  }
};
} // namespace
