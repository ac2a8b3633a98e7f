//===- WarpSyncs.cpp - What warp-wide instructions need -------------------===//
//
// Selection leaves three forms of `warpsync`:
//
//   warpsync                      before an `.aligned` instruction
//   warpsync<collective> [%mask]  before shfl, vote, barrier.sync and the like
//   warpsync %mask                for bar.warp.sync
//
// Where the warp is converged, or the mask is that of the active lanes, they
// are dropped. Elsewhere a plain `warpsync` serves if the lanes all come to
// this one place. But PTX also lets a lane's partners run a like instruction
// somewhere else, say on the other side of an `if`. That can only be so if both
// places lie in one connected stretch of code in which the warp is diverged.
// Then we test whether the partners are present, and if not go to a copy in
// which each instruction is a `sass.collective`.
//
// Time: linear for each round of `plan`, with a round for each kind at most.
//
//===----------------------------------------------------------------------===//

#include "WarpSyncs.h"
#include "PtxOpt/Dialect/SASS/Views.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace ptxopt;
using namespace ptxopt::sass;

static Inst findOperation(Inst sync) {
  for (Operation *op = sync->getNextNode(); op; op = op->getNextNode()) {
    auto inst = cast<Inst>(op);
    if (inst.is(Opcode::WARPSYNC))
      break;
    // An operand may be on its way to a uniform register.
    if (inst.getInfo().is(InstructionInfo::Convergent) &&
        !inst.is(Opcode::R2UR))
      return inst;
  }
  return {};
}

static bool isFullMask(const Source &mask) {
  return mask.operand.isNone() ||
         getImmediate(getMovedConstant(mask.getValue())) == ~0u;
}

/// Whether lanes with another mask would change the result.
static bool needsExactLanes(Inst operation) {
  return operation &&
         (operation.is(Opcode::REDUX) || operation.is(Opcode::ELECT));
}

static void setForm(WarpsyncOp sync, Mod mode, const Source &mask) {
  sync.getInstruction().set(Field::Mode, mode);
  sync.setMask(mask);
  sync.setEnd(mode == Mod::COLLECTIVE ? Operand::label(0) : Operand());
}

/// Erases the `mov` that made `mask`, once nothing reads that.
static void eraseUnusedMove(const Source &mask) {
  Inst move = getDefiningInst(mask.getValue(), Opcode::MOV);
  if (move && move->use_empty())
    move.erase();
}

/// Whether `inst` gives the lanes that are active.
static bool isActiveMask(Inst inst) {
  return inst.is(Opcode::VOTE) && inst.has(Mod::ANY) && !inst.isGuarded() &&
         !VoteOp(inst).getResultSlot().empty() &&
         getTruth(VoteOp(inst).getPredicate()) == true;
}

WarpSyncs::WarpSyncs(FuncOp function) : function(function) {
  for (Block &block : function.getBody()) {
    // Masks of exactly the lanes that are here, which need not wait.
    llvm::SmallDenseSet<Value> present;
    for (Operation &op : llvm::make_early_inc_range(block)) {
      Inst inst(&op);
      if (inst.is(Opcode::WARPSYNC) && inst.has(Mod::COLLECTIVE) &&
          present.contains(WarpsyncOp(inst).getMask().getPlainValue()) &&
          findOperation(inst) &&
          findOperation(inst).getInfo().pipe != Pipe::Branch) {
        inst.erase();
        continue;
      }
      if (isActiveMask(inst))
        present.insert(inst->getResult(0));
      if (maySwitchLanes(inst))
        present.clear();
      if (inst.is(Opcode::WARPSYNC))
        addSite(WarpsyncOp(inst));
    }
  }
  isShared.resize(kinds.size());
}

unsigned WarpSyncs::getKind(Inst operation) {
  Instruction instruction =
      operation ? operation.getInstruction() : Instruction::get(Opcode::NOP);
  std::pair key(instruction.opcode, instruction.modifiers);
  unsigned kind = llvm::find(kinds, key) - kinds.begin();
  if (kind == kinds.size())
    kinds.push_back(key);
  return kind;
}

void WarpSyncs::addSite(WarpsyncOp sync) {
  assert(!sync.isGuarded() && "selection branches around a warpsync");
  Site site;
  site.sync = sync;
  site.isAligned = isWholeWarpSync(sync);
  if (sync.has(Mod::COLLECTIVE))
    site.operation = findOperation(sync);
  site.kind = getKind(site.operation);
  Source mask = sync.getMask();
  if (isFullMask(mask)) {
    setForm(sync, Mod::None, {});
    eraseUnusedMove(mask);
  } else {
    setForm(sync, needsExactLanes(site.operation) ? Mod::EXCLUSIVE : Mod::None,
            mask);
  }
  siteOfSync[sync] = sites.size();
  sites.push_back(site);
}

bool WarpSyncs::plan(const ControlFlow &flow, const Uniformity &uniformity) {
  if (sites.empty())
    return true;
  // The stretches in which the warp is diverged. Each block has a node for its
  // start and one for its end, and `elsewhere` stands for other functions.
  unsigned elsewhere = 2 * flow.size();
  llvm::IntEqClasses stretches(elsewhere + 1);
  if (!function.getKernel())
    stretches.join(0, elsewhere);
  SmallVector<std::pair<Site *, unsigned>> divergedSites;
  unsigned numNodes = elsewhere + 1;
  for (auto [index, block] : llvm::enumerate(flow.getBlocks())) {
    bool converged = uniformity.isConvergedOnEntry(index);
    unsigned node = 2 * index;
    for (Inst inst : getInsts(*block)) {
      bool convergedAfter = uniformity.isConvergedAfter(inst, converged);
      if (inst.is(Opcode::INVOKE))
        stretches.join(node, elsewhere);
      if (inst.is(Opcode::WARPSYNC)) {
        Site &site = sites[siteOfSync.at(inst)];
        site.need = converged && convergedAfter ? Need::Nothing : Need::Wait;
        site.isIdle = converged && site.operation &&
                      site.operation.is(Opcode::SHFL) &&
                      site.operation->getNumResults() == 1 &&
                      ShflOp(site.operation).getValue().getValue() &&
                      uniformity.isUniform(ShflOp(site.operation).getValue());
        if (site.need == Need::Wait && !site.isAligned)
          divergedSites.emplace_back(&site, node);
      }
      if (convergedAfter && !converged) {
        node = numNodes++;
        stretches.grow(numNodes);
      }
      converged = convergedAfter;
    }
    if (!converged)
      stretches.join(node, 2 * index + 1);
    for (unsigned successor : flow.getSuccessors(index))
      if (!uniformity.isConvergedOnEdge(index, successor) &&
          !uniformity.isConvergedOnEntry(successor) &&
          !isBareExit(flow.getBlock(successor)))
        stretches.join(2 * index + 1, 2 * successor);
  }

  stretches.compress();
  DenseSet<std::pair<unsigned, unsigned>> kindsInStretch;
  for (auto [site, node] : divergedSites)
    if (!kindsInStretch.insert({stretches[node], site->kind}).second ||
        stretches[node] == stretches[elsewhere] ||
        !uniformity.isUniform(site->getMask()))
      isShared.set(site->kind);

  bool holds = true;
  for (Site &site : sites) {
    if (site.isAligned || !isShared[site.kind])
      continue;
    if (site.need == Need::Wait)
      site.need = Need::Rendezvous;
    if (isWholeWarpSync(site.sync)) {
      setForm(site.sync, Mod::COLLECTIVE, {});
      holds = false;
    }
  }
  return holds;
}

//===----------------------------------------------------------------------===//
// Lowering
//===----------------------------------------------------------------------===//

/// Replaces `operation`, or stands in for a `bar.warp.sync` if that is null.
static Inst createCollective(sass::Builder &builder, Inst operation,
                             const Source &mask) {
  InstProperties properties{.instruction = Instruction::get(Opcode::NOP)};
  Words words(NumCollectiveWords, imm(0));
  words[MaskWord] = mask ? mask : imm(~0u);
  if (operation) {
    properties.instruction = operation.getInstruction();
    unsigned next = 0;
    for (auto [slot, info] : llvm::enumerate(operation.getInfo().sources)) {
      Source source = operation.getSource(slot);
      if (info.takes(RegisterFile::Predicate))
        words[PredicateInWord] = builder.select(source, imm(1), imm(0));
      else if (source.operand.isRegister())
        for (Value value : source.values)
          words[next++] = value;
      else if (source)
        for (unsigned count = properties.instruction.getSourceWidth(slot);
             count; --count)
          words[next++] = source;
    }
  }
  bool calls = !builder.has(Opcode::ENDCOLLECTIVE);
  if (calls)
    words.append(numReturnAddressWords, imm(0));
  SmallVector<Value> tuple;
  for (const Source &word : words)
    tuple.push_back(builder.toRegister(word, RegisterFile::General));
  Inst collective = builder.emit(InstSpec(
      Opcode::COLLECTIVE, calls ? Mod::CALL : Mod::None, {Source(tuple)}));
  collective->setAttr(
      collectiveInstAttrName,
      Inst::getPropertiesAsAttr(builder.getContext(), properties));
  if (!operation)
    return collective;

  for (OpResult result : operation->getResults()) {
    RegisterFile file = getFile(result);
    Source word = collective->getResult(0);
    if (file == RegisterFile::Predicate)
      word = builder.compare(Mod::NE, collective->getResult(PredicateOutWord),
                             imm(0), /*isSigned=*/false);
    if (file != RegisterFile::Uniform)
      result.replaceAllUsesWith(builder.toRegister(word));
    while (!result.use_empty())
      readLaneCopy(*result.use_begin(), word.getValue());
  }
  operation.erase();
  return collective;
}

/// The branch that all lanes take if any of them lacks a partner.
static InstSpec createAbsenceTest(sass::Builder &builder, const Source &mask,
                                  bool exactLanes) {
  if (mask.operand.isNone()) {
    InstSpec branch(Opcode::BRA, {Mod::DIV});
    branch.sources[1] = builder.toRegister(imm(~0u), RegisterFile::Uniform);
    return branch.setGuard(truth(true));
  }
  Source active =
      builder.emit(InstSpec(Opcode::VOTE, {Mod::ANY}))->getResult(0);
  uint8_t table = exactLanes ? lutA ^ lutB : lutA & ~lutB;
  InstSpec test(Opcode::LOP3, {},
                {mask, active, imm(0), Operand::immediate(table)});
  Inst absent = builder.emit(test.dropDest(0).addDest(1));
  if (builder.has(Opcode::BRA, Mod::U_ANY))
    return InstSpec(Opcode::BRA, {Mod::U_ANY}).setGuard(absent->getResult(0));
  InstSpec any(Opcode::VOTE, {Mod::ANY}, {absent->getResult(0)});
  return InstSpec(Opcode::BRA)
      .setGuard(builder.emit(any.dropDest(0).addDest(1))->getResult(0));
}

/// The first sites of `rest` that one test can cover.
ArrayRef<WarpSyncs::Site> WarpSyncs::takeRun(ArrayRef<Site> &rest) const {
  // Bounds the code that is copied for the sake of one test.
  constexpr unsigned maxGap = 24;
  auto continues = [&](const Site &last, const Site &next) {
    if (next.need != Need::Rendezvous || next.getMask() != last.getMask() ||
        (next.getMask() &&
         needsExactLanes(next.operation) != needsExactLanes(last.operation)))
      return false;
    Operation *op = last.sync;
    for (unsigned gap = 0; gap < maxGap && (op = op->getNextNode()); ++gap)
      if (maySwitchLanes(cast<Inst>(op)) ||
          cast<Inst>(op).getInfo().is(InstructionInfo::Pseudo))
        break;
    return op == next.sync;
  };
  size_t size = 1;
  while (size < rest.size() && continues(rest[size - 1], rest[size]))
    ++size;
  ArrayRef<Site> run = rest.take_front(size);
  rest = rest.drop_front(size);
  return run;
}

void WarpSyncs::lowerRun(ArrayRef<Site> run, LabelSupply &labels,
                         unsigned spareBarrier) {
  const Site &first = run.front(), &last = run.back();
  Block *head = first.sync->getBlock();
  Block *tail =
      splitBefore((last.operation ? last.operation : last.sync)->getNextNode());
  Block *fast = splitBefore(first.sync);
  localizeUniformValues(fast);
  for (Operation &op : *fast)
    for (OpResult result : op.getResults())
      if (result.isUsedOutsideOfBlock(fast)) {
        result.replaceUsesWithIf(
            tail->addArgument(result.getType(), result.getLoc()),
            [&](OpOperand &use) { return use.getOwner()->getBlock() != fast; });
        getTerminator(fast).addSuccessorArgument(0, result);
      }

  sass::Builder builder = getBuilderBefore(&head->back());
  InstSpec test = createAbsenceTest(builder, first.getMask(),
                                    needsExactLanes(first.operation));
  Block *slow = builder.createBlock(tail);
  test.unlikely = true;
  test.successors = {{slow, {}}, {fast, {}}};
  replaceTerminator(getTerminator(head), test);

  IRMapping copies;
  for (Operation &op : *fast)
    builder.clone(op, copies);
  for (const Site &site : run) {
    auto sync = cast<Inst>(copies.lookup(Inst(site.sync).getOperation()));
    Inst operation;
    if (site.operation)
      operation =
          cast<Inst>(copies.lookup(Inst(site.operation).getOperation()));
    builder.setInsertionPoint(operation ? operation : sync);
    createCollective(builder, operation, site.getMask());
    sync.erase();
  }
  // Lanes with different masks take their turns, and should go on together.
  if (first.getMask()) {
    Operand barrier = Operand::immediate(spareBarrier), label = labels.take();
    builder.setInsertionPointToStart(slow);
    builder.emit(InstSpec(Opcode::BSSY, {}, {barrier, label}));
    builder.setInsertionPoint(&slow->back());
    builder.emit(InstSpec(Opcode::BSYNC, {}, {barrier}));
    builder.emit(InstSpec(Opcode::LABEL, {}, {label}));
  }
}

void WarpSyncs::lower(LabelSupply &labels, unsigned spareBarrier) {
  SmallVector<ArrayRef<Site>> runs;
  SmallVector<const Site *> dropped;
  for (ArrayRef<Site> rest = sites; !rest.empty();) {
    Site site = rest.front();
    if (site.need == Need::Nothing) {
      dropped.push_back(&rest.consume_front());
    } else if (site.need == Need::Wait) {
      setForm(site.sync, Mod::None, site.getMask());
      rest.consume_front();
    } else {
      runs.push_back(takeRun(rest));
      llvm::append_range(dropped, llvm::make_pointer_range(runs.back()));
    }
  }
  // From the end, each split moves only the instructions up to the last one.
  for (ArrayRef<Site> run : llvm::reverse(runs))
    lowerRun(run, labels, spareBarrier);
  for (const Site *site : dropped) {
    // Accesses to memory must still not move across a `bar.warp.sync`.
    if (!site->operation && !site->isAligned)
      getBuilderBefore(site->sync).emit(InstSpec(Opcode::NOP));
    Source mask = site->getMask();
    site->sync->erase();
    eraseUnusedMove(mask);
    if (site->isIdle) {
      site->operation->getResult(0).replaceAllUsesWith(
          site->operation->getOperand(0));
      site->operation->erase();
    }
  }
}
