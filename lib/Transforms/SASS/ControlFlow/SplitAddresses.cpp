//===- SplitAddresses.cpp - The uniform part of an address ----------------===//
//
// An access adds a register, a uniform register and an offset for free. This
// pass finds addresses that are a lane's own value plus uniform terms, and sums
// the terms on their own, for `--sass-use-uniform-registers` to move. Pointers
// that a loop advances by the same uniform step then share one running sum, and
// stay unchanged in their registers.
//
// A sum is only taken apart if that removes it: nothing but such accesses and
// sums may use it within its loop. Needs placed convergence barriers.
//
// Time: linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Transforms/Utils/DeadCode.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "UniformChoice.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_SPLITADDRESSESPASS
#include "PtxOpt/Transforms/SASS/ControlFlow/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
/// One or two words that are `addend` plus something uniform.
struct Sum {
  struct Step {
    Inst inst;
    /// Where it reads its word of `addend`; nowhere if that is zero.
    std::optional<unsigned> slot;
  };

  SmallVector<Value, 2> values;
  /// For the arguments of a loop's header: what the back edge passes.
  Words addend;
  /// What computes it; nothing for block arguments.
  SmallVector<Step, 2> steps;
  const Loop *loop = nullptr;
  bool isKept = true;
  /// Once it has been taken apart.
  Words own, shared;
};

class AddressSplitter {
public:
  AddressSplitter(const ControlFlow &flow, const Uniformity &uniformity,
                  MLIRContext *context)
      : flow(flow), uniformity(uniformity), builder(context) {}
  /// Returns whether it changed anything.
  bool run();

private:
  void findSums();
  void addSums(Words words, const Loop *loop);
  bool match(Sum &sum) const;
  bool matchStep(Sum &sum, Inst inst) const;
  bool matchInduction(Sum &sum) const;
  bool isCSECandidate(const Source &source) const;
  Sum *findSum(ArrayRef<Source> words) const;
  Sum *findAddend(const Sum &sum) const;
  bool isAfterLoop(OpOperand &use, const Sum &sum) const;
  void dropSumsWithOtherUses();

  void split(Sum &sum);
  Words shareInduction(Sum &sum);
  Words shareSteps(const Sum &sum, const Words &shared);
  bool advanceAlike(const Sum &a, const Sum &b) const;
  Source createBase(ArrayRef<Source> words);
  void rewriteAccess(Inst inst, unsigned slot);
  void rewrite(Inst inst);

  const ControlFlow &flow;
  const Uniformity &uniformity;
  sass::Builder builder;

  UniformConstants constants;
  std::deque<Sum> sums;
  DenseMap<Value, Sum *> sumOfValue;
  /// The uses that go away with a sum, or with an access's address if null.
  DenseMap<OpOperand *, Sum *> partOf;
  /// The first sum in a block with some uniform part, by a hash of that.
  DenseMap<std::pair<Block *, size_t>, const Sum *> firstSums;
};
} // namespace

//===----------------------------------------------------------------------===//
// Finding sums
//===----------------------------------------------------------------------===//

static bool isCarry(const Source &source) {
  return source.operand.isRegister() &&
         source.operand.file == RegisterFile::Predicate;
}

/// Whether source `slot` is added as it is to the rest of `inst`.
static bool isAddend(Inst inst, unsigned slot) {
  if (inst.is(Opcode::IADD3))
    return true;
  return inst.is(Opcode::LEA) ? slot == 1 : slot == 2;
}

/// The back edge into the header of `loop`.
static BlockOperand &getBackEdge(const ControlFlow &flow, const Loop &loop) {
  Block *latch = flow.getBlock(flow.getPredecessors(loop.header).back());
  return *llvm::find_if(latch->back().getBlockOperands(),
                        [&](BlockOperand &edge) {
                          return edge.get() == flow.getBlock(loop.header);
                        });
}

static BlockOperand &getEnteringEdge(Block *header, BlockOperand &backEdge) {
  return *llvm::find_if(header->getUses(),
                        [&](BlockOperand &edge) { return &edge != &backEdge; });
}

static OpOperand &getPassed(BlockOperand &edge, Value argument) {
  return cast<Inst>(edge.getOwner())
      .getSuccessorOperands(
          edge.getOperandNumber())[cast<BlockArgument>(argument)
                                       .getArgNumber()];
}

bool AddressSplitter::isCSECandidate(const Source &source) const {
  return source.operand.kind != Operand::Kind::StackPointer &&
         llvm::all_of(source.values, [&](Value value) {
           return getMovedConstant(value) ||
                  (uniformity.isUniform(value) &&
                   uniformity.isConverged(value.getParentBlock()));
         });
}

bool AddressSplitter::matchStep(Sum &sum, Inst inst) const {
  if (!inst || inst.isGuarded() ||
      !llvm::is_contained(
          {Opcode::IADD3, Opcode::LEA, Opcode::IMAD, Opcode::IMAD_WIDE},
          inst.getOpcode()) ||
      !uniformity.isConverged(inst->getBlock()))
    return false;
  Sum::Step &step = sum.steps.emplace_back(inst, std::nullopt);
  for (unsigned slot = 0; slot < inst.getNumSources(); ++slot) {
    Source source = inst.getSource(slot);
    if (isCarry(source) || isCSECandidate(source))
      continue;
    if (step.slot || !isAddend(inst, slot) || source.operand.flags ||
        source.values.empty())
      return false;
    step.slot = slot;
    llvm::append_range(sum.addend, source.values);
  }
  if (!step.slot)
    sum.addend.push_back(imm(0));
  return true;
}

bool AddressSplitter::matchInduction(Sum &sum) const {
  Block *header = sum.values[0].getParentBlock();
  unsigned index = flow.getIndex(header);
  auto isArgument = [&](Value value) {
    return isa<BlockArgument>(value) && value.getParentBlock() == header;
  };
  if (!flow.isLoopHeader(index) || flow.getPredecessors(index).size() != 2 ||
      !flow.getLoop(index)->isReducible || !uniformity.isConverged(header) ||
      !llvm::all_of(sum.values, isArgument))
    return false;
  for (Value value : sum.values)
    sum.addend.push_back(
        getPassed(getBackEdge(flow, *flow.getLoop(index)), value).get());
  return true;
}

bool AddressSplitter::match(Sum &sum) const {
  Inst low = sum.values[0].getDefiningOp<Inst>();
  if (!low)
    return matchInduction(sum);
  if (!matchStep(sum, low) || !sum.steps[0].slot || low.has(Mod::X) ||
      low.has(Mod::HI))
    return false;
  if (llvm::equal(low->getResults(), sum.values))
    return true;
  if (sum.addend.size() != 1)
    return false;

  // Two words, with one carry between them that is added as it is.
  Inst high = sum.values.back().getDefiningOp<Inst>();
  auto isPredicate = [](Value value) { return isCarry(value); };
  return sum.values.size() == 2 && low->getNumResults() == 2 &&
         low->getResult(0) == sum.values[0] && high &&
         high->getNumResults() == 1 && high->getBlock() == low->getBlock() &&
         isCarry(low->getResult(1)) && low.getDest(1).size() == 1 &&
         low->getResult(1).hasOneUse() &&
         llvm::is_contained(high.getSpec().sources, low->getResult(1)) &&
         llvm::count_if(high->getOperands(), isPredicate) == 1 &&
         matchStep(sum, high) && sum.addend.size() == 2 && high.has(Mod::X) &&
         !high.is(Opcode::IMAD_WIDE);
}

Sum *AddressSplitter::findSum(ArrayRef<Source> words) const {
  Sum *sum = sumOfValue.lookup(words[0].getValue());
  return sum && sum->isKept && llvm::equal(getWords(sum->values), words)
             ? sum
             : nullptr;
}

Sum *AddressSplitter::findAddend(const Sum &sum) const {
  Sum *addend = findSum(sum.addend);
  return addend && addend->loop == sum.loop ? addend : nullptr;
}

/// Follows the sums that lead to `words` within `loop`.
void AddressSplitter::addSums(Words words, const Loop *loop) {
  auto isNew = [&](const Source &word) {
    Value value = word.getValue();
    return value && !sumOfValue.contains(value) &&
           flow.getLoop(flow.getIndex(value.getParentBlock())) == loop;
  };
  while (llvm::all_of(words, isNew)) {
    Sum candidate;
    candidate.loop = loop;
    for (const Source &word : words)
      candidate.values.push_back(word.getValue());
    if (uniformity.isUniform(candidate.values[0]) || !match(candidate))
      return;
    Sum &sum = sums.emplace_back(std::move(candidate));
    for (Value value : sum.values) {
      sumOfValue[value] = &sum;
      if (sum.steps.empty())
        partOf[&getPassed(getBackEdge(flow, *loop), value)] = &sum;
    }
    for (auto [inst, slot] : sum.steps)
      if (slot)
        for (OpOperand &use : inst.getSourceOperands(*slot))
          partOf[&use] = &sum;
    words = sum.addend;
  }
}

static std::optional<unsigned> findSplittableAddress(Inst inst) {
  if (inst.getInfo().pipe != Pipe::Memory)
    return std::nullopt;
  std::optional<unsigned> slot = inst.getInfo().findSource("address");
  if (!slot || !inst.getInstruction().sources[*slot].isRegister() ||
      !hasFreeBase(inst.getInstruction(), *slot))
    return std::nullopt;
  return slot;
}

void AddressSplitter::findSums() {
  for (auto [index, block] : llvm::enumerate(flow.getBlocks()))
    for (Inst inst : getInsts(*block))
      if (std::optional<unsigned> slot = findSplittableAddress(inst)) {
        for (OpOperand &use : inst.getSourceOperands(*slot))
          partOf[&use] = nullptr;
        addSums(getWords(inst.getSource(*slot).values), flow.getLoop(index));
      }
}

/// Whether `use` runs only once for all the iterations of the sum's loop.
bool AddressSplitter::isAfterLoop(OpOperand &use, const Sum &sum) const {
  unsigned block = flow.getIndex(use.getOwner()->getBlock());
  const Loop *loop = flow.getLoop(block);
  return sum.loop && !sum.loop->contains(block) &&
         (!loop || loop->contains(sum.loop->header));
}

/// Whether `sum` only adds a number, for several accesses. Each of them would
/// have to load that number for itself.
static bool isSharedOffset(const Sum &sum) {
  constexpr unsigned maxAccesses = 2;
  auto addsNumber = [](Sum::Step step) {
    return step.inst->getNumOperands() ==
           unsigned(step.slot.has_value()) + step.inst.has(Mod::X);
  };
  return sum.steps.size() == 2 && llvm::all_of(sum.steps, addsNumber) &&
         llvm::none_of(Inst(sum.steps[0].inst).getInstruction().getSources(),
                       [](const Operand &term) { return term.isConstant(); }) &&
         sum.values[0].hasNUsesOrMore(maxAccesses + 1);
}

void AddressSplitter::dropSumsWithOtherUses() {
  auto goesAway = [&](OpOperand &use) {
    Sum *own = sumOfValue.at(use.get());
    if (isAfterLoop(use, *own))
      return true;
    auto user = partOf.find(&use);
    if (user == partOf.end())
      return false;
    // A word may be read in a pair that is not its own.
    if (user->second)
      return user->second->isKept && findAddend(*user->second) == own;
    auto inst = cast<Inst>(use.getOwner());
    return findSum(getWords(
               inst.getSource(*inst.getInfo().findSource("address")).values)) ==
           own;
  };
  auto drop = [&](Sum *sum) {
    while (sum) {
      sum->isKept = false;
      sum = findAddend(*sum);
    }
  };
  for (Sum &sum : sums)
    if (sum.isKept && ((!findAddend(sum) && isSharedOffset(sum)) ||
                       !llvm::all_of(sum.values, [&](Value value) {
                         return llvm::all_of(value.getUses(), goesAway);
                       })))
      drop(&sum);

  // An induction must come back to itself, by a short way.
  constexpr unsigned maxSteps = 64;
  for (Sum &sum : sums) {
    if (!sum.isKept || !sum.steps.empty())
      continue;
    Sum *link = findAddend(sum);
    for (unsigned count = 0; link && !link->steps.empty() && count < maxSteps;
         ++count)
      link = findAddend(*link);
    if (link != &sum)
      drop(&sum);
  }
}

//===----------------------------------------------------------------------===//
// Taking them apart
//===----------------------------------------------------------------------===//

/// The uniform sources of `sum`, with the others left empty.
static SmallVector<Source> getTerms(const Sum &sum) {
  SmallVector<Source> terms;
  for (auto [inst, addend] : sum.steps)
    for (unsigned slot = 0; slot < inst.getNumSources(); ++slot) {
      Source source = inst.getSource(slot);
      terms.push_back(slot == addend || isCarry(source) ? Source() : source);
    }
  return terms;
}

static bool addAlike(const Sum &a, const Sum &b) {
  auto isAlike = [](Sum::Step x, Sum::Step y) {
    return x.inst.getInstruction() == y.inst.getInstruction();
  };
  return llvm::equal(a.steps, b.steps, isAlike) && getTerms(a) == getTerms(b);
}

static size_t hashTerms(const Sum &sum, const Words &shared) {
  SmallVector<Source> terms = getTerms(sum);
  terms.append(shared);
  llvm::hash_code hash = llvm::hash_value(sum.values.size());
  for (const Source &source : terms)
    hash = llvm::hash_combine(hash, source.operand.value, source.getValue());
  return size_t(hash) >> 1;
}

bool AddressSplitter::advanceAlike(const Sum &a, const Sum &b) const {
  const Sum *x = &a, *y = &b;
  do {
    x = findAddend(*x);
    y = findAddend(*y);
  } while (addAlike(*x, *y) && x != &a);
  return x == &a && y == &b;
}

/// The running sum of what the loop adds to `sum`.
Words AddressSplitter::shareInduction(Sum &sum) {
  Block *header = sum.values[0].getParentBlock();
  auto [first, isNew] = firstSums.try_emplace(
      {header, ~hashTerms(*findAddend(sum), {}) >> 1}, &sum);
  if (!isNew && first->second->steps.empty() &&
      advanceAlike(*first->second, sum))
    return first->second->shared;

  BlockOperand &backEdge = getBackEdge(flow, *sum.loop);
  BlockOperand &entry = getEnteringEdge(header, backEdge);
  builder.setInsertionPoint(entry.getOwner());
  Words shared;
  for (Value value : sum.values) {
    Value argument = header->addArgument(value.getType(), value.getLoc());
    getForwardedOperands(entry).append(builder.toRegister(imm(0)));
    // For now; the next value has yet to be made.
    getForwardedOperands(backEdge).append(argument);
    shared.push_back(argument);
  }
  return shared;
}

/// What `spec` gives if it adds nothing but zeros to that.
static Source getOnlyTerm(const InstSpec &spec) {
  auto terms = llvm::filter_to_vector(spec.sources, [](const Source &source) {
    return source.operand.file != RegisterFile::Predicate && !isZero(source);
  });
  if (spec.instruction.opcode != Opcode::IADD3 || terms.size() > 1 ||
      (!terms.empty() && terms[0].operand.flags))
    return {};
  return terms.empty() ? imm(0) : terms[0];
}

/// What `sum` computes with `shared` in the place of its addend.
Words AddressSplitter::shareSteps(const Sum &sum, const Words &shared) {
  auto [first, isNew] = firstSums.try_emplace(
      {sum.steps[0].inst->getBlock(), hashTerms(sum, shared)}, &sum);
  if (const Sum *other = first->second; !isNew && addAlike(*other, sum)) {
    const Sum *addend = findAddend(*other);
    if ((addend ? addend->shared : Words()) == shared)
      return other->shared;
  }

  Words addend = shared, words, terms;
  addend.resize(sum.values.size(), imm(0));
  SmallVector<InstSpec, 2> specs;
  for (auto [index, step] : llvm::enumerate(sum.steps)) {
    InstSpec &spec = specs.emplace_back(Inst(step.inst).getSpec());
    if (step.slot)
      spec.sources[*step.slot] =
          sum.steps.size() == 1 ? builder.tuple(addend) : addend[index];
    if (Source term = getOnlyTerm(spec))
      terms.push_back(term);
  }
  if (terms.size() == sum.values.size() && shared.empty())
    return terms;

  Source carry;
  for (InstSpec &spec : specs) {
    if (carry)
      llvm::find_if(spec.sources, isCarry)->values = carry.values;
    Inst inst = builder.emit(spec);
    llvm::append_range(words, inst.getDest(0));
    carry = inst->getResults().back();
  }
  return words;
}

void AddressSplitter::split(Sum &sum) {
  if (sum.steps.empty()) {
    Block *header = sum.values[0].getParentBlock();
    BlockOperand &entry = getEnteringEdge(header, getBackEdge(flow, *sum.loop));
    for (Value value : sum.values)
      sum.own.push_back(getPassed(entry, value).get());
    sum.shared = shareInduction(sum);
  } else {
    builder.setInsertionPoint(sum.steps.back().inst);
    Sum *addend = findAddend(sum);
    if (addend)
      sum.own = addend->own;
    else
      for (auto [inst, slot] : sum.steps)
        llvm::append_range(sum.own, slot
                                        ? getWords(inst.getSource(*slot).values)
                                        : Words{imm(0)});
    sum.shared = shareSteps(sum, addend ? addend->shared : Words());
  }
}

/// Made at each access, so that the choice of what stays in uniform registers
/// is left to the pass that counts them.
Source AddressSplitter::createBase(ArrayRef<Source> words) {
  Source base = builder.tuple(words, RegisterFile::Uniform);
  if (base.operand.isConstant())
    return constants.load(builder, base.operand, words.size());
  return words.size() > 1 ? base
                          : builder.toRegister(base, RegisterFile::Uniform);
}

void AddressSplitter::rewriteAccess(Inst inst, unsigned slot) {
  Sum *sum = findSum(getWords(inst.getSource(slot).values));
  if (!sum)
    return;
  ArrayRef<Source> own = sum->own;
  if (own.size() == 2 && isZero(own[1])) {
    inst.getInstruction().set(Field::AddressWidth, Mod::OFFSET32);
    own = own.drop_back();
  }
  inst.setSource(slot, builder.tuple(own));
  inst.setSource(slot + 1, createBase(sum->shared));
}

void AddressSplitter::rewrite(Inst inst) {
  builder.setInsertionPoint(inst);
  builder.setLocation(inst.getLoc());
  for (OpOperand &use : inst->getOpOperands()) {
    Sum *sum = sumOfValue.lookup(use.get());
    if (sum && sum->isKept && isAfterLoop(use, *sum))
      for (auto [value, word] : llvm::zip_equal(
               sum->values, builder.addWords(sum->own, sum->shared)))
        inst->replaceUsesOfWith(value, builder.toRegister(word));
  }
  if (std::optional<unsigned> slot = findSplittableAddress(inst))
    rewriteAccess(inst, *slot);
  Sum *sum =
      inst->getNumResults() ? sumOfValue.lookup(inst->getResult(0)) : nullptr;
  if (sum && sum->isKept && sum->steps.back().inst == inst)
    split(*sum);
}

bool AddressSplitter::run() {
  findSums();
  dropSumsWithOtherUses();
  if (llvm::none_of(sums, [](const Sum &sum) { return sum.isKept; }))
    return false;
  for (Block *block : flow.getBlocks()) {
    for (Value argument : SmallVector<Value>(block->getArguments()))
      if (Sum *sum = sumOfValue.lookup(argument);
          sum && sum->isKept && sum->own.empty())
        split(*sum);
    for (Inst inst : getInsts(*block))
      rewrite(inst);
  }
  for (Sum &sum : sums)
    if (sum.isKept && sum.steps.empty())
      for (auto [argument, next] :
           llvm::zip_equal(sum.shared, findAddend(sum)->shared))
        getPassed(getBackEdge(flow, *sum.loop), argument.getValue())
            .set(next.getValue());
  return true;
}

namespace {
struct SplitAddresses : sass::impl::SplitAddressesPassBase<SplitAddresses> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Converging)))
      return signalPassFailure();
    FuncOp function = getOperation();
    Region &body = function.getBody();
    if (body.empty() || llvm::any_of(body, hasCall))
      return;
    // What a loop passes out is added up again on the edge.
    splitCriticalEdges(body, createBranch);
    ControlFlow flow(body);
    Uniformity uniformity(function, flow);
    if (AddressSplitter(flow, uniformity, &getContext()).run())
      removeDeadCode<Inst>(body);
  }
};
} // namespace
