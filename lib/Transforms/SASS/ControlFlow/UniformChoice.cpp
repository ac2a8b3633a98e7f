//===- UniformChoice.cpp - Which values get uniform registers -------------===//
//
// A uniform instruction takes an issue slot like any other, so the gain is in
// the `r2ur`s and the registers that it saves. Every uniform value starts out
// as chosen. One is dropped if it would have to be moved back to a register as
// often as it is made, which can in turn drop its operands and its users. What
// is left gets registers in order of worth, for as long as they last.
//
// Time: O(n log n).
//
//===----------------------------------------------------------------------===//

#include "UniformChoice.h"
#include "PtxOpt/Dialect/SASS/Calls.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Transforms/Utils/Edges.h"
#include "UniformPressure.h"

using namespace ptxopt;
using namespace ptxopt::sass;

Source UniformConstants::load(sass::Builder &builder, Operand constant,
                              unsigned width) {
  constexpr unsigned maxKept = 3;
  for (Inst load : loads)
    if (load->getBlock() == builder.getBlock() &&
        load->getNumResults() == width &&
        UldcOp(load).getConstant().operand == constant)
      return Source(load.getDest(0));
  if (loads.size() == maxKept)
    loads.erase(loads.begin());
  loads.push_back(builder.emit(
      {Opcode::ULDC, width > 1 ? Mod::B64 : Mod::B32, Source(constant)}));
  return Source(loads.back().getDest(0));
}

bool sass::hasFreeBase(Instruction instruction, unsigned slot) {
  Operand &base = instruction.sources[slot + 1];
  if (instruction.getInfo().sources[slot].name != "address" ||
      instruction.getInfo().findSource("base") != slot + 1 ||
      base.isRegister() || instruction.get(Field::Stride) != Mod::None ||
      instruction.has(Mod::OFFSET32))
    return false;
  base =
      Operand::reg(RegisterFile::Uniform, 0, instruction.getSourceWidth(slot));
  return isEncodable(instruction);
}

bool sass::readUniform(InstSpec &spec, unsigned slot, const Source &uniform) {
  const InstructionInfo &info = spec.instruction.getInfo();
  if (info.is(InstructionInfo::Pseudo))
    return false;
  if (!info.sources[slot].isAddress) {
    Operand operand = spec.sources[slot].operand;
    spec.sources[slot] = uniform;
    spec.sources[slot].operand.flags = operand.flags;
    spec.sources[slot].operand.swizzle = operand.swizzle;
    return arrangeSources(spec);
  }
  if (!hasFreeBase(spec.getInstruction(), slot))
    return false;
  spec.sources[slot] = Operand::zero();
  spec.sources[slot + 1] = uniform;
  if (spec.instruction.getSourceWidth(slot) > 1 &&
      !spec.instruction.setModifiers(Mod::OFFSET32))
    return false;
  return spec.isEncodable();
}

static bool hasUniformTwin(Inst inst) {
  // The high word of a product is half of the wide one.
  bool isHighProduct = inst.is(Opcode::IMAD_HI) && inst->getNumResults() == 1 &&
                       !inst.getDest(0).empty();
  if (!(inst.getInfo().uniformTwin || isHighProduct) || inst.isGuarded() ||
      !inst.isPure())
    return false;
  if (inst.is(Opcode::S2R))
    return inst.has(Mod::SR_CTAID_X) || inst.has(Mod::SR_CTAID_Y) ||
           inst.has(Mod::SR_CTAID_Z) || inst.has(Mod::SR_CGACTAID) ||
           inst.has(Mod::SR_SWINHI);
  return !inst.is(Opcode::PRMT) || inst.get(Field::Mode) == Mod::None;
}

namespace {
/// An instruction with all its results, or a block argument.
struct Node {
  enum class State : uint8_t { Computed, Transferred, Dropped };

  SmallVector<Value, 2> values;
  State state = State::Computed;
  /// The loop depth of its definition, and the greatest of its uses.
  unsigned depth = 0, useDepth = 0;
  /// An `r2ur` reads it or what is computed from it, at this loop depth.
  std::optional<unsigned> demand;
  bool replacesValue = true;
  bool isUseful = false;
  bool isQueued = false;

  bool isComputed() const { return state == State::Computed; }
  /// Whether a second copy is made more rarely than it is read.
  bool isInvariant() const { return useDepth > depth; }
};

class Chooser {
public:
  Chooser(const ControlFlow &flow, const Uniformity &uniformity)
      : flow(flow), uniformity(uniformity) {}
  SmallVector<UniformValue> run();

private:
  void addNode(ValueRange values, Block *block, bool isComputable);
  void findDemands();
  void settle();
  void review(Node &node);
  void findUseful();
  void reserveRegisters();
  void change(Node &node, Node::State state);
  void enqueue(Node *node);

  Node *getNode(Value value) const {
    Node *node = nodeOfValue.lookup(value);
    return node && node->state != Node::State::Dropped ? node : nullptr;
  }
  /// The node that `use` is an input of, if that reads the uniform copy.
  Node *getComputedUser(OpOperand &use) const;

  void checkUse(OpOperand &use);
  bool isServedByCopy(OpOperand &use, const Node &node) const;
  bool takesUniformOperand(OpOperand &use) const;
  unsigned getDepth(Block *block) const {
    return flow.getLoopDepth(flow.getIndex(block));
  }

  const ControlFlow &flow;
  const Uniformity &uniformity;
  /// Whether it has a call that leaves no uniform register alone. ptxas's
  /// callees restore some, but other lanes may run before they do.
  bool calls = false;
  std::deque<Node> nodes;
  DenseMap<Value, Node *> nodeOfValue;
  SmallVector<Node *> queue;
  /// Stands for a uniform register where only the kind of an operand matters.
  Value placeholder;
  /// Those that want their operands in uniform registers.
  SmallVector<Inst> transfers;
};
} // namespace

void Chooser::addNode(ValueRange values, Block *block, bool isComputable) {
  Node node;
  node.depth = getDepth(block);
  bool outlivesBlock = !calls && uniformity.isConverged(block);
  for (Value value : values) {
    bool isGeneral = getFile(value) == RegisterFile::General;
    if (getFile(value) > RegisterFile::Predicate ||
        !uniformity.isUniform(value) ||
        (!(isGeneral && outlivesBlock) && value.isUsedOutsideOfBlock(block)) ||
        (!isGeneral && !isComputable))
      return;
    for (Operation *user : value.getUsers())
      node.useDepth = std::max(node.useDepth, getDepth(user->getBlock()));
  }
  node.values.assign(values.begin(), values.end());
  node.state = isComputable ? Node::State::Computed : Node::State::Transferred;
  nodes.push_back(node);
  for (Value value : values)
    nodeOfValue[value] = &nodes.back();
}

static SmallVector<OpOperand *> getInputUses(const Node &node) {
  if (auto argument = dyn_cast<BlockArgument>(node.values[0]))
    return getIncomingOperands(argument);
  return SmallVector<OpOperand *>(llvm::make_pointer_range(
      node.values[0].getDefiningOp()->getOpOperands()));
}

/// Leaves out constants, which can be made anywhere.
static SmallVector<Value> getInputs(const Node &node) {
  SmallVector<Value> inputs;
  for (OpOperand *use : getInputUses(node))
    inputs.push_back(use->get());
  llvm::erase_if(inputs, [](Value input) {
    return bool(getMovedConstant(input)) ||
           getFile(input) > RegisterFile::Predicate;
  });
  return inputs;
}

Node *Chooser::getComputedUser(OpOperand &use) const {
  Operation *op = use.getOwner();
  Node *user = getNode(op->getNumResults() ? Value(op->getResult(0))
                                           : Value(getReceivingArgument(use)));
  return user && user->isComputed() ? user : nullptr;
}

void Chooser::findDemands() {
  auto getTransferDepth = [&](Inst inst) { return getDepth(inst->getBlock()); };
  llvm::stable_sort(transfers, [&](Inst a, Inst b) {
    return getTransferDepth(a) > getTransferDepth(b);
  });
  for (Inst transfer : transfers) {
    SmallVector<Value> pending(transfer->getOperands());
    while (!pending.empty()) {
      Node *node = getNode(pending.pop_back_val());
      if (!node || node->demand)
        continue;
      node->demand = getTransferDepth(transfer);
      if (node->isComputed())
        llvm::append_range(pending, getInputs(*node));
    }
  }
}

bool Chooser::takesUniformOperand(OpOperand &use) const {
  auto inst = cast<Inst>(use.getOwner());
  for (unsigned slot = 0; slot < inst.getNumSources(); ++slot) {
    MutableArrayRef<OpOperand> operands = inst.getSourceOperands(slot);
    auto isCopied = [&](OpOperand &operand) {
      Node *node = getNode(operand.get());
      return node && node->replacesValue;
    };
    if (operands.empty() || !llvm::all_of(operands, isCopied))
      continue;
    // One source at most can be uniform, and it is the first that fits.
    InstSpec spec = inst.getSpec();
    Source uniform = spec.sources[slot];
    uniform.values.assign(uniform.values.size(), placeholder);
    if (getFile(operands[0].get()) == RegisterFile::General &&
        readUniform(spec, slot, Source(ValueRange(uniform.values))))
      return operands.begin() <= &use && &use < operands.end();
  }
  return false;
}

/// Whether `use` can do without the value's own register at little cost.
bool Chooser::isServedByCopy(OpOperand &use, const Node &node) const {
  if (getComputedUser(use))
    return true;
  if (getFile(use.get()) != RegisterFile::General)
    return false;
  return cast<Inst>(use.getOwner()).is(Opcode::R2UR) ||
         getDepth(use.getOwner()->getBlock()) <
             std::max(node.depth, node.useDepth) ||
         takesUniformOperand(use);
}

void Chooser::enqueue(Node *node) {
  if (node && !std::exchange(node->isQueued, true))
    queue.push_back(node);
}

void Chooser::checkUse(OpOperand &use) {
  Node *node = getNode(use.get());
  if (node && node->replacesValue && !isServedByCopy(use, *node)) {
    node->replacesValue = false;
    enqueue(node);
  }
}

void Chooser::change(Node &node, Node::State state) {
  if (std::exchange(node.state, state) == Node::State::Computed)
    for (OpOperand *use : getInputUses(node))
      checkUse(*use);
  enqueue(&node);
  if (state == Node::State::Dropped)
    for (Value value : node.values)
      for (OpOperand &use : value.getUses())
        enqueue(getComputedUser(use));
}

void Chooser::review(Node &node) {
  auto isGeneral = [](Value value) {
    return getFile(value) == RegisterFile::General;
  };
  if (node.isComputed()) {
    // Loading a constant would take one more instruction in each iteration.
    Inst inst = node.values[0].getDefiningOp<Inst>();
    bool loadsConstant =
        inst && !inst.is(Opcode::LDC) && !node.demand && !node.isInvariant() &&
        (node.depth || flow.getLoops().empty()) &&
        llvm::any_of(inst.getInstruction().sources,
                     [](const Operand &source) { return source.isConstant(); });
    if (loadsConstant || !llvm::all_of(getInputs(node), [&](Value input) {
          return getNode(input);
        }))
      return change(node, llvm::all_of(node.values, isGeneral)
                              ? Node::State::Transferred
                              : Node::State::Dropped);
  }

  bool isFree = node.isComputed() && node.replacesValue;
  if (!isFree && !node.demand && !node.isInvariant())
    change(node, Node::State::Dropped);
}

void Chooser::settle() {
  while (!queue.empty()) {
    Node *node = queue.pop_back_val();
    node->isQueued = false;
    if (node->state != Node::State::Dropped)
      review(*node);
  }
}

/// Marks what ends in an instruction that does not itself move.
void Chooser::findUseful() {
  SmallVector<Node *> pending;
  for (Node &node : nodes) {
    auto isEnd = [&](OpOperand &use) {
      return cast<Inst>(use.getOwner()).is(Opcode::R2UR) ||
             (node.replacesValue && !getComputedUser(use));
    };
    node.isUseful = false;
    if (llvm::any_of(node.values, [&](Value value) {
          return llvm::any_of(value.getUses(), isEnd);
        }))
      pending.push_back(&node);
  }
  while (!pending.empty()) {
    Node *node = pending.pop_back_val();
    if (!node || node->state == Node::State::Dropped ||
        std::exchange(node->isUseful, true) || !node->isComputed())
      continue;
    for (Value input : getInputs(*node))
      pending.push_back(getNode(input));
  }
}

void Chooser::reserveRegisters() {
  SmallVector<Node *> byWorth;
  for (Node &node : nodes)
    if (node.isUseful)
      byWorth.push_back(&node);
  if (byWorth.empty())
    return;
  auto getWorth = [](const Node *node) {
    return std::tuple(node->demand, std::max(node->depth, node->useDepth),
                      node->depth);
  };
  llvm::stable_sort(byWorth, [&](const Node *a, const Node *b) {
    return getWorth(a) > getWorth(b);
  });
  UniformPressure pressure(flow, uniformity);
  for (Node *node : byWorth) {
    if (node->state == Node::State::Dropped ||
        llvm::all_of(node->values,
                     [&](Value value) { return pressure.reserve(value); }))
      continue;
    change(*node, Node::State::Dropped);
    settle();
  }
}

SmallVector<UniformValue> Chooser::run() {
  auto function = cast<FuncOp>(flow.getBlock(0)->getParentOp());
  bool isKernel = function.getKernel(),
       hasManyConstants = function->hasAttr(manyConstantsName);
  for (Block *block : flow.getBlocks())
    for (Inst inst : getInsts(*block)) {
      calls |= inst.is(Opcode::INVOKE) && !(isKernel && isQuietCall(inst));
      if (inst.is(Opcode::R2UR) && !inst.isGuarded())
        transfers.push_back(inst);
    }
  Block scratch;
  MLIRContext *context = flow.getBlock(0)->getParent()->getContext();
  placeholder =
      scratch.addArgument(RegisterType::get(context, RegisterFile::Uniform),
                          UnknownLoc::get(context));

  for (Block *block : flow.getBlocks()) {
    if (!calls && uniformity.isConverged(block))
      for (Value argument : block->getArguments())
        if (getFile(argument) == RegisterFile::General)
          addNode(argument, block, /*isComputable=*/true);
    for (Inst inst : getInsts(*block)) {
      if (!inst->getNumResults() ||
          inst.getInfo().is(InstructionInfo::Pseudo) ||
          getMovedConstant(inst->getResult(0)))
        continue;
      // The uniform unit reads constants through a cache of 2 KiB.
      if (inst.is(Opcode::LDC) && inst->getNumOperands() && hasManyConstants)
        continue;
      if (hasUniformTwin(inst))
        addNode(inst->getResults(), block, /*isComputable=*/true);
      else if (!inst.isGuarded() || !inst.getTiedOperands().empty())
        for (Value result : inst->getResults())
          addNode(result, block, /*isComputable=*/false);
      // It issues twice as fast in the uniform unit, and needs no scoreboard.
      if (inst.is(Opcode::LDC) && getDepth(block) &&
          getNode(inst->getResult(0)))
        transfers.push_back(inst);
    }
  }

  findDemands();
  for (Node &node : nodes)
    enqueue(&node);
  settle();
  for (Node &node : nodes)
    for (Value value : node.values)
      for (OpOperand &use : value.getUses())
        checkUse(use);
  settle();
  findUseful();
  for (Node &node : nodes)
    if (!node.isUseful)
      node.state = Node::State::Dropped;
  reserveRegisters();
  findUseful();

  SmallVector<UniformValue> chosen;
  for (const Node &node : nodes)
    if (node.isUseful)
      for (Value value : node.values)
        chosen.push_back({value,
                          node.isComputed() ? UniformValue::Origin::Computed
                                            : UniformValue::Origin::Transferred,
                          node.replacesValue});
  return chosen;
}

SmallVector<UniformValue>
sass::chooseUniformValues(const ControlFlow &flow,
                          const Uniformity &uniformity) {
  return Chooser(flow, uniformity).run();
}
