//===- Selector.cpp - The walk over a function ----------------------------===//

#include "Selector.h"
#include "PtxOpt/Analysis/ControlFlow.h"

using namespace ptxopt;
using namespace ptxopt::sass;

Words sass::getConstantWords(Operand first, unsigned count) {
  Words words;
  for (unsigned index = 0; index < count; ++index)
    words.push_back(Operand::constant(first.bank, first.value + 4 * index));
  return words;
}

unsigned sass::getNumWords(TypeRange types) {
  unsigned count = 0;
  for (Type type : types)
    count += getNumWords(type);
  return count;
}

Selector::Selector(const Layout &layout, Requests &requests, FuncOp function)
    : Builder(function.getContext()), layout(layout), requests(requests),
      function(function) {}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

void Selector::createBlocks(ArrayRef<Block *> sources, bool takesResultArea) {
  for (Block *source : sources) {
    Block *block = blocks[source] = &function.getBody().emplaceBlock();
    auto addArgument = [&](RegisterFile file) {
      return block->addArgument(RegisterType::get(getContext(), file),
                                function.getLoc());
    };
    if (source->isEntryBlock() && takesResultArea)
      addArgument(RegisterFile::General);
    Words arguments;
    for (Type type : source->getArgumentTypes())
      for (unsigned count = getNumWords(type); count; --count)
        arguments.push_back(
            addArgument(type.isInteger(1) && !source->isEntryBlock()
                            ? RegisterFile::Predicate
                            : RegisterFile::General));
    set(source->getArguments(), arguments);
  }
}

static bool needsClusters(ptx::Inst inst) {
  return inst.is(ptx::Opcode::Mapa) || inst.is(ptx::Opcode::Getctarank) ||
         inst.has(ptx::Mod::SharedCluster);
}

LogicalResult Selector::selectInst(ptx::Inst inst) {
  current = inst;
  setLocation(inst.getLoc());
  Value condition = inst.getGuard();
  guard = condition ? getWord(condition) : Source();
  if (getTruth(guard) == true)
    guard = {};
  const TargetInfo &target = getTarget();
  if (!target.hasClusters && needsClusters(inst))
    fail(target.name + " has no clusters");
  else if (!getSelectFunction(inst.getOpcode(), target.kind)(*this, inst))
    fail("it is not supported");
  return failure(hasFailed);
}

/// Its mnemonic and modifiers.
static std::string describe(Instruction instruction) {
  instruction.guard = {};
  return StringRef(toString(instruction)).split(' ').first.str();
}

LogicalResult Selector::verifyAvailable() {
  const TargetInfo &target = getTarget();
  if (target.oldestVersion == defaultTarget.oldestVersion)
    return success();
  for (Inst inst : function.getOps<Inst>())
    // A `warpsync` gets its final form later.
    if (!inst.is(Opcode::WARPSYNC) &&
        !isAvailable(inst.getInstruction(), target))
      return emitError(inst.getLoc())
             << "cannot compile this for " << target.name
             << ", which lacks the instruction "
             << describe(inst.getInstruction());
  return success();
}

LogicalResult Selector::run(ptx::FuncOp source) {
  Region &body = source.getBody();
  ControlFlow flow(body);
  aliases.emplace(source, layout.getSymbols());
  words.reserve(llvm::range_size(body.getOps()));
  TypeRange results = source.getFunctionType().getResults();
  createBlocks(flow.getBlocks(), returnsInMemory(getNumWords(results)));
  for (Block *block : flow.getBlocks()) {
    setInsertionPointToEnd(blocks.at(block));
    for (ptx::Inst inst : ptx::getInsts(*block))
      if (failed(selectInst(inst)))
        return failure();
  }
  return verifyAvailable();
}

unsigned Selector::getAccessBytes() {
  constexpr unsigned widest = 16;
  return current.is(ptx::Opcode::Ld) || current.is(ptx::Opcode::St)
             ? ptx::getAccessSize(current)
             : widest;
}

bool Selector::hasAcquireFence() {
  if (!foundAcquireFence)
    foundAcquireFence = llvm::any_of(
        current->getParentRegion()->getOps<ptx::Inst>(), [](ptx::Inst inst) {
          return inst.is(ptx::Opcode::Fence) && inst.has(ptx::Mod::Acquire);
        });
  return *foundAcquireFence;
}

void Selector::fail(const Twine &reason) {
  if (!std::exchange(hasFailed, true))
    emitError(current.getLoc(), "cannot compile '")
        << current.getSpelling() << "': " << reason;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Words Selector::get(ValueRange values) const {
  Words all;
  for (Value value : values)
    all.append(words.at(value));
  return all;
}

Words Selector::getExtended(Value value, ptx::Mod type) {
  unsigned bits = ptx::getBitWidth(type);
  if (bits >= 32)
    return get(value);
  return {extend(getWord(value), bits, ptx::isSigned(type))};
}

Source Selector::getDouble(ArrayRef<Source> pair) {
  std::optional<uint64_t> bits = getImmediate(pair);
  if (bits && isZero(pair[0]))
    return pair[1];
  // The objects of a program would soon fill the one bank that they share.
  std::optional<Operand> literal =
      bits && !layout.isObject() ? requests.getLiteral(*bits) : std::nullopt;
  return literal ? *literal : tuple(pair);
}

void Selector::set(Value value, ArrayRef<Source> newWords) {
  assert(newWords.size() == getNumWords(value.getType()));
  words[value] = Words(newWords);
}

void Selector::set(ValueRange values, ArrayRef<Source> newWords) {
  for (Value value : values) {
    unsigned count = getNumWords(value.getType());
    set(value, newWords.take_front(count));
    newWords = newWords.drop_front(count);
  }
}

bool Selector::setResults(ArrayRef<Source> newWords) {
  if (!newWords.empty())
    set(current->getResults(), newWords);
  return !newWords.empty();
}

SmallVector<Value, 4> Selector::toRegisters(ArrayRef<Source> list) {
  return llvm::map_to_vector<4>(
      list, [&](const Source &word) { return toRegister(word); });
}

Inst Selector::emitGuarded(InstSpec spec) {
  spec.guard = guard;
  return emit(std::move(spec));
}

Source Selector::emitOnEntry(function_ref<Source()> body) {
  InsertionGuard restore(*this);
  Block &entry = function.getBody().front();
  Block::iterator end =
      prologueEnd ? std::next(prologueEnd->getIterator()) : entry.begin();
  setInsertionPoint(&entry, end);
  Source result = body();
  prologueEnd = &*std::prev(end);
  return result;
}

Source Selector::getSpecialRegister(Mod name) {
  Source &value = specialRegisters[name];
  if (value.operand.isNone())
    value = emitOnEntry([&] { return compute(Opcode::S2R, name, {}); });
  return value;
}

//===----------------------------------------------------------------------===//
// Blocks
//===----------------------------------------------------------------------===//

Successor Selector::getSuccessor(Block *target, ValueRange arguments) {
  return {blocks.at(target), toRegisters(get(arguments))};
}

/// A block after the current one, to which `arguments` can be passed.
Block *Selector::appendBlock(ValueRange arguments) {
  auto *block = new Block;
  function.getBody().getBlocks().insertAfter(getBlock()->getIterator(), block);
  for (Value argument : arguments)
    block->addArgument(argument.getType(), getLocation());
  return block;
}

void Selector::emitBranch(const Source &condition, Successor taken,
                          Successor other, bool isUnlikely) {
  InstSpec branch(Opcode::BRA);
  branch.guard = condition;
  branch.successors = {std::move(taken), std::move(other)};
  branch.unlikely = isUnlikely;
  emit(std::move(branch));
}

Words Selector::emitIf(const Source &condition, ArrayRef<Source> otherwise,
                       function_ref<Words()> body, bool isUnlikely) {
  if (std::optional<bool> known = getTruth(condition))
    return *known ? body() : Words(otherwise);
  SmallVector<Value, 4> skipped = toRegisters(otherwise);
  Block *join = appendBlock(skipped), *inside = appendBlock({});
  emitBranch(condition, {inside, {}}, {join, skipped}, isUnlikely);
  setInsertionPointToEnd(inside);
  SmallVector<Value, 4> results = toRegisters(body());
  createBranch(*this, getLocation(), join, results);
  setInsertionPointToEnd(join);
  return getWords(join->getArguments());
}

Words Selector::emitLoop(ArrayRef<Source> initial,
                         function_ref<Source(Words &state)> body) {
  SmallVector<Value, 4> first = toRegisters(initial);
  Block *after = appendBlock({}), *header = appendBlock(first);
  createBranch(*this, getLocation(), header, first);
  setInsertionPointToEnd(header);
  Words state = getWords(header->getArguments());
  Source repeats = body(state);
  emitBranch(repeats, {header, toRegisters(state)}, {after, {}});
  setInsertionPointToEnd(after);
  return state;
}
