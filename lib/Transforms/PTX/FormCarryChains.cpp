//===- FormCarryChains.cpp - Carries written in C as carry flags ----------===//
//
// Takes a simplified function. C has two ways to write a carry:
//
//   s = a + b;  c = s < a;                 t = (u64)a + b + c;  c = t >> 32;
//
// The first becomes `add.cc`, and two such sums in a row whose carries are
// joined become one `addc.cc`. So does the second. A carry that is then added
// as the integer 0 or 1 goes into an `addc`. Each instruction is matched once,
// to a bounded depth.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/PTX/Match.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include "PtxOpt/Transforms/PTX/Passes.h"
#include "PtxOpt/Transforms/Utils/DeadCode.h"
#include "Remarks.h"
#include "Simplify.h"

namespace ptxopt::ptx {
#define GEN_PASS_DEF_FORMCARRYCHAINS
#include "PtxOpt/Transforms/PTX/Passes.h.inc"
} // namespace ptxopt::ptx

using namespace ptxopt;
using namespace ptxopt::ptx;

static Value toInteger(IntegerBuilder &builder, Value flag, unsigned width) {
  return builder.select(flag, builder.constant(width, 1),
                        builder.constant(width, 0));
}

/// The carry flag that `value` is, as such or as 0 and 1.
static Value matchFlag(Value value) {
  if (std::optional<Resize> resize = matchResize(value))
    value = resize->source;
  if (auto select = getDefiningInst<SelpOp>(value);
      select && getConstant(select.getA()) == 1u &&
      getConstant(select.getB()) == 0u)
    value = select.getC();
  bool isCarry = getDefiningInst(value, Opcode::AddCc) ||
                 getDefiningInst(value, Opcode::Addc);
  return isCarry && getWidth(value) == 1 ? value : nullptr;
}

static Inst addWithCarry(IntegerBuilder &builder, Value a, Value b,
                         Value carry) {
  Mod type = getIntegerType(getWidth(a), false);
  return carry ? builder.inst({Opcode::Addc, {Mod::Cc, type}, {a, b, carry}})
               : builder.inst({Opcode::AddCc, {type}, {a, b}});
}

/// `a + b < a`, unsigned.
static Value formFromCompare(SetpOp test) {
  Mod relation = test.get(Field::Compare);
  if (isSigned(test.getType()) || relation == Mod::Eq || relation == Mod::Ne ||
      test.getC() || test->getNumResults() != 1 ||
      getBitWidth(test.getType()) < 32)
    return nullptr;
  bool isSwapped = relation == Mod::Gt || relation == Mod::Le;
  Value sum = test.getSource(isSwapped), term = test.getSource(!isSwapped);
  Inst add = getIntegerInst(sum, Opcode::Add);
  if (!add)
    add = getDefiningInst(sum, Opcode::AddCc);
  if (!add || add->getBlock() != test->getBlock() ||
      !llvm::is_contained(add->getOperands(), term))
    return nullptr;
  if (add.is(Opcode::Add)) {
    IntegerBuilder builder(add);
    add = addWithCarry(builder, add.getSource(0), add.getSource(1), nullptr);
    sum.replaceAllUsesWith(add.getResult());
  }
  return relation == Mod::Lt || relation == Mod::Gt
             ? add.getResult(1)
             : IntegerBuilder(test).complement(add.getResult(1));
}

/// The carries of `(a + b) + flag`, in any order of the three, joined by `or`,
/// `xor` or `add`: at most one of them is set.
static Value formFromJoinedCarries(Inst join) {
  Value flags[] = {matchFlag(join.getSource(0)), matchFlag(join.getSource(1))};
  auto first = getDefiningInst<AddCcOp>(flags[0]);
  auto second = getDefiningInst<AddCcOp>(flags[1]);
  if (!first || !second)
    return nullptr;
  if (llvm::is_contained(first->getOperands(), second.getResult()))
    std::swap(first, second);
  if (!llvm::is_contained(second->getOperands(), first.getResult()))
    return nullptr;
  SmallVector<Value, 3> terms = first->getOperands();
  terms.push_back(second.getSource(second.getA() == first.getResult()));
  Value *flag = llvm::find_if(terms, matchFlag);
  if (flag == terms.end())
    return nullptr;
  std::swap(*flag, terms[2]);

  IntegerBuilder builder(second);
  Inst sum = addWithCarry(builder, terms[0], terms[1], matchFlag(terms[2]));
  second.getResult().replaceAllUsesWith(sum.getResult());
  unsigned width = getWidth(join.getResult());
  return width == 1 ? sum.getResult(1)
                    : toInteger(builder, sum.getResult(1), width);
}

/// `(a + b) + flag`, where the carry out is not wanted.
static Value formFromAddedFlag(Inst add) {
  for (unsigned side : {0, 1}) {
    Value flag = matchFlag(add.getSource(side)), rest = add.getSource(!side);
    if (!flag || getWidth(rest) < 32)
      continue;
    IntegerBuilder builder(add);
    AddOp inner = rest.hasOneUse() ? getIntegerOp<AddOp>(rest) : AddOp();
    return builder.value(Opcode::Addc, {getIntegerType(getWidth(rest), false)},
                         {inner ? inner.getA() : rest,
                          inner ? inner.getB() : builder.like(rest, 0), flag});
  }
  return nullptr;
}

/// Whether the high word of the i64 `value` is plainly zero.
static bool isWord(Value value) {
  if (std::optional<Resize> resize = matchResize(value))
    return !resize->isSigned;
  if (auto shift = getIntegerOp<ShrOp>(value))
    return !isSigned(shift.getType()) && getConstant(shift.getAmount()) >= 32u;
  std::optional<uint64_t> constant = getConstant(value);
  return constant && llvm::isUInt<32>(*constant);
}

/// `sum >> 32`, where `sum` adds one or two words and perhaps a flag.
static Value formFromWideSum(ShrOp shift) {
  Value sum = shift.getA();
  Inst add = getIntegerInst(sum, Opcode::Add);
  if (!add || getWidth(sum) != 64 || getConstant(shift.getAmount()) != 32u)
    return nullptr;
  SmallVector<Value, 4> terms, words;
  for (Value term : add->getOperands())
    if (Inst inner = getIntegerInst(term, Opcode::Add))
      llvm::append_range(terms, inner->getOperands());
    else
      terms.push_back(term);
  Value flag;
  for (Value term : terms) {
    if (!flag && matchFlag(term))
      flag = matchFlag(term);
    else
      words.push_back(term);
  }
  if (words.size() > 2 || !llvm::all_of(words, isWord))
    return nullptr;

  IntegerBuilder builder(add);
  for (Value &word : words)
    word = builder.resize(word, 32);
  words.resize(2, builder.constant(32, 0));
  Inst narrow = addWithCarry(builder, words[0], words[1], flag);
  Value carry = toInteger(builder, narrow.getResult(1), 32);
  sum.replaceAllUsesWith(builder.pack({narrow.getResult(), carry}));
  return builder.resize(carry, 64);
}

static Value formCarry(Inst inst) {
  switch (inst.getOpcode()) {
  case Opcode::Setp:
    return formFromCompare(SetpOp(inst));
  case Opcode::Add:
  case Opcode::Or:
  case Opcode::Xor:
    return formFromJoinedCarries(inst);
  case Opcode::Shr:
    return formFromWideSum(ShrOp(inst));
  default:
    return nullptr;
  }
}

namespace {
struct FormCarryChainsPass
    : ptx::impl::FormCarryChainsBase<FormCarryChainsPass> {
  void runOnOperation() override {
    FuncOp function = getOperation();
    if (function.isExternal())
      return;
    ControlFlow flow(function.getBody());
    auto sweep = [&](function_ref<Value(Inst)> form) {
      unsigned count = 0;
      for (Block *block : flow.getBlocks())
        for (Inst inst : getInsts(*block))
          if (Value formed = isIntegerInst(inst) ? form(inst) : nullptr) {
            inst.getResult().replaceAllUsesWith(formed);
            ++count;
          }
      return count;
    };
    unsigned count = sweep(formCarry);
    if (count == 0)
      return;
    // Only now is it known which sums need no carry out.
    removeDeadCode<Inst>(function.getBody());
    sweep([](Inst inst) {
      return inst.is(Opcode::Add) ? formFromAddedFlag(inst) : nullptr;
    });
    remarkPassed(function, "carry-chains")
        << std::to_string(count) + " carries are flags";
    simplifyFunction(function);
  }
};
} // namespace
