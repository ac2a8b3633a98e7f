//===- SplitWideProducts.cpp - Addresses beside warpgroup MMAs ------------===//
//
// One wide multiply-add usually forms an address. While the tensor core works
// for a warpgroup, an H100 holds each of those at dispatch for tens of cycles,
// and all that follows it. Two shifting adds on the ALU do not wait. Linear.
//
//===----------------------------------------------------------------------===//

#include "Combine.h"
#include "PtxOpt/Dialect/SASS/Views.h"

using namespace ptxopt;
using namespace ptxopt::sass;

/// None for an immediate or a negated addend.
static Words getAddendWords(const Source &addend) {
  const Operand &operand = addend.operand;
  if (operand.flags)
    return {};
  if (operand.isZero())
    return imm64(0);
  if (operand.isConstant())
    return {operand, Operand::constant(operand.bank, operand.value + 4)};
  return getWords(addend.values);
}

static bool split(ImadWideOp product) {
  if (product.isGuarded() || product.has(Mod::X) ||
      product->getNumResults() != 2 || product.getResultSlot().size() != 2)
    return false;
  uint32_t factor = getKnownValue(product.getB()).value_or(0);
  Source index = product.getA();
  Words words = getAddendWords(product.getC());
  if (!llvm::isPowerOf2_32(factor) || int32_t(factor) < 0 || words.empty())
    return false;

  Combiner combiner(product);
  Source shift = Operand::immediate(llvm::Log2_32(factor));
  Inst low = combiner.emit(
      InstSpec(Opcode::LEA, {}, {index, words[0], imm(0), shift}).addDest(1));
  Mod extension = product.has(Mod::U32) ? Mod::None : Mod::SX32;
  Source high =
      combiner.compute(Opcode::LEA, {Mod::HI, Mod::X, extension},
                       {index, words[1], imm(0), shift, low->getResult(1)});
  return combiner.replaceWith({low->getResult(0), high});
}

void sass::splitWideProducts(const ControlFlow &flow) {
  auto usesWarpgroups = [](Block *block) {
    return llvm::any_of(getInsts(*block), [](Inst inst) {
      return inst.is(Opcode::WARPGROUP_ARRIVE);
    });
  };
  if (llvm::none_of(flow.getBlocks(), usesWarpgroups))
    return;
  for (auto [index, block] : llvm::enumerate(flow.getBlocks()))
    if (flow.getLoop(index))
      for (Inst inst : llvm::make_early_inc_range(getInsts(*block)))
        if (auto product = dyn_cast<ImadWideOp>(inst.getOperation());
            product && split(product))
          inst.erase();
}
