//===- CheckAllocation.cpp - A symbolic check of register allocation ------===//
//
// `sass-record-values` numbers the values, and notes on each instruction which
// it reads and writes. Spilling and allocation then do what they like.
// `sass-check-allocation` proves that each instruction still reads the same
// values, and removes the notes. It shares no logic with the passes between.
//
// The state says which *names* each register and spill slot holds on every
// path: recorded numbers, and the SSA values of the allocated code. A
// definition, even a repeated one, gives its register the result's names.
// Copies, spills and reloads carry names along. An edge gives the name of each
// block argument to whatever holds the value passed. Paths meet by
// intersection.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/ControlFlow.h"
#include "PtxOpt/Dialect/SASS/Calls.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Registers/Passes.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SetOperations.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_RECORDVALUES
#define GEN_PASS_DEF_CHECKALLOCATION
#include "PtxOpt/Transforms/SASS/Registers/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

/// The numbers of an instruction's results and of the operands that it reads.
static constexpr StringLiteral writesKey = "writes", readsKey = "reads";
/// On a terminator, triples of a successor's index, a block argument and the
/// value passed to it. On a function, the numbers of its arguments.
static constexpr StringLiteral passesKey = "passes";
static constexpr int undefinedNumber = -1;

static ArrayRef<int> getNote(Operation *op, StringRef key) {
  auto note = dyn_cast_or_null<DenseI32ArrayAttr>(op->getDiscardableAttr(key));
  return note ? note.asArrayRef() : ArrayRef<int>();
}

static bool isUndefined(Value value) {
  return bool(getDefiningInst(value, Opcode::UNDEF));
}

namespace {
/// An SSA value's address, or a recorded number made odd.
using Name = intptr_t;
using Names = SmallVector<Name, 2>;
/// A register file or a memory space, and a number or an offset within it.
using Place = std::pair<unsigned, unsigned>;

Name getName(Value value) { return Name(value.getAsOpaquePointer()); }
Name getName(int number) { return 2 * Name(number) + 1; }
Place getPlace(Value value) {
  return {unsigned(getFile(value)), getRegisterType(value).getNumber()};
}

struct State {
  DenseMap<Place, Names> contents;
  /// Block arguments that were passed an undefined value: any place will do.
  DenseSet<Name> undefined;

  bool holds(Place place, Name name) const;
  /// Keeps what `other` has too, and returns whether anything was lost.
  bool meet(const State &other);
};

class Checker {
public:
  explicit Checker(FuncOp function)
      : function(function), flow(function.getBody()), entries(flow.size()) {}
  LogicalResult run();

private:
  static LogicalResult checkReads(Inst inst, const State &state);
  static void execute(Inst inst, State &state);
  static void followEdge(Inst terminator, unsigned index, State &state);
  void solve();

  FuncOp function;
  ControlFlow flow;
  std::vector<std::optional<State>> entries;
};

struct RecordValues : sass::impl::RecordValuesBase<RecordValues> {
  void runOnOperation() override;
};

struct CheckAllocation : sass::impl::CheckAllocationBase<CheckAllocation> {
  void runOnOperation() override;
};
} // namespace

void RecordValues::runOnOperation() {
  if (failed(requireStage(getOperation(), Stage::Joined)))
    return signalPassFailure();
  DenseMap<Value, int> numbers;
  auto number = [&](Value value) {
    return isUndefined(value)
               ? undefinedNumber
               : numbers.try_emplace(value, numbers.size()).first->second;
  };
  auto note = [&](Operation *op, StringRef key, ArrayRef<int> list) {
    if (!list.empty())
      op->setDiscardableAttr(key, DenseI32ArrayAttr::get(&getContext(), list));
  };
  Region &body = getOperation().getBody();
  note(getOperation(), passesKey,
       llvm::map_to_vector(body.getArguments(), number));
  for (Block &block : body) {
    for (Inst inst : getInsts(block)) {
      ValueRange reads =
          inst->getOperands().take_front(inst.getReadOperands().size());
      note(inst, readsKey, llvm::map_to_vector(reads, number));
      note(inst, writesKey, llvm::map_to_vector(inst->getResults(), number));
      SmallVector<int> passes;
      for (auto [index, successor] : llvm::enumerate(inst->getSuccessors()))
        for (auto [argument, passed] : llvm::zip(
                 successor->getArguments(), inst.getSuccessorOperands(index)))
          passes.append({int(index), number(argument), number(passed.get())});
      note(inst, passesKey, passes);
    }
  }
}

bool State::holds(Place place, Name name) const {
  auto found = contents.find(place);
  return name == getName(undefinedNumber) || undefined.contains(name) ||
         (found != contents.end() && llvm::is_contained(found->second, name));
}

bool State::meet(const State &other) {
  bool changed = false;
  for (auto &[place, names] : contents) {
    unsigned size = names.size();
    llvm::erase_if(names, [&](Name name) { return !other.holds(place, name); });
    changed |= size != names.size();
  }
  for (auto &[place, names] : other.contents)
    for (Name name : names)
      if (undefined.contains(name) && !other.undefined.contains(name))
        contents[place].push_back(name);
  changed |= !llvm::set_is_subset(undefined, other.undefined);
  llvm::set_intersect(undefined, other.undefined);
  return changed;
}

LogicalResult Checker::checkReads(Inst inst, const State &state) {
  ArrayRef<int> recorded = getNote(inst, readsKey);
  for (OpOperand &operand : inst->getOpOperands()) {
    Value value = operand.get();
    unsigned index = operand.getOperandNumber();
    auto fail = [&] {
      return inst.emitOpError("reads ") << getRegisterType(value).getKeyword();
    };
    if (!isUndefined(value) && !state.holds(getPlace(value), getName(value)))
      return fail() << " after it was overwritten";
    if (index < recorded.size() &&
        !state.holds(getPlace(value), getName(recorded[index])))
      return fail() << ", which does not hold value " << recorded[index];
  }
  for (auto [index, successor] : llvm::enumerate(inst->getSuccessors()))
    for (auto [argument, passed] :
         llvm::zip(successor->getArguments(), inst.getSuccessorOperands(index)))
      if (argument.getType() != passed.get().getType())
        return inst.emitOpError("passes a value in the wrong register");
  return success();
}

/// The place of `word` of a spill slot that a load or a store addresses.
static Place getSlot(Inst access, unsigned word) {
  const InstructionInfo &info = access.getInfo();
  unsigned offset = access.getSource(*info.findSource("offset")).operand.value;
  return {numRegisterFiles + unsigned(info.space), offset + 4 * word};
}

/// Where result `index` of an instruction that the passes added is copied from.
static std::optional<Place> getOrigin(Inst inst, unsigned index) {
  switch (inst.getOpcode()) {
  case Opcode::LDL:
  case Opcode::LDS:
    return getSlot(inst, index);
  case Opcode::COPY:
  case Opcode::PARALLEL_COPY:
  case Opcode::SPILL:
  case Opcode::RELOAD:
    if (inst->getNumOperands() == inst->getNumResults())
      return getPlace(inst->getOperand(index));
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

static void forgetClobbered(Inst invoke, State &state) {
  RegisterSet clobbered = getClobberedRegisters(invoke);
  auto saves = invoke->getAttrOfType<ArrayAttr>(savesAttrName);
  auto isLost = [&](RegisterFile file, unsigned number) {
    if (file == RegisterFile::Uniform)
      return number < firstPreservedUniformRegister;
    if (file == RegisterFile::General ? !clobbered[number]
                                      : invoke->hasAttr(noReturnAttrName))
      return false;
    return !saves ||
           !llvm::is_contained(saves, TypeAttr::get(RegisterType::get(
                                          invoke.getContext(), file, number)));
  };
  for (auto &[place, names] : state.contents)
    if (place.first < unsigned(RegisterFile::Spill) &&
        isLost(RegisterFile(place.first), place.second))
      names.clear();
}

void Checker::execute(Inst inst, State &state) {
  if (inst.is(Opcode::UNDEF))
    return;
  if (inst.is(Opcode::INVOKE))
    forgetClobbered(inst, state);

  ArrayRef<int> recorded = getNote(inst, writesKey);
  bool isAdded = recorded.empty() && getNote(inst, readsKey).empty();
  if (isAdded && (inst.is(Opcode::STL) || inst.is(Opcode::STS)))
    for (auto [word, value] :
         llvm::enumerate(inst.getSource(inst.getNumSources() - 1).values))
      state.contents[getSlot(inst, word)] =
          state.contents.lookup(getPlace(value));

  SmallVector<Names> results;
  for (OpResult result : inst->getResults()) {
    unsigned index = result.getResultNumber();
    std::optional<Place> origin = isAdded || inst.is(Opcode::COPY)
                                      ? getOrigin(inst, index)
                                      : std::nullopt;
    Names &names =
        results.emplace_back(origin ? state.contents.lookup(*origin) : Names());
    names.push_back(getName(result));
    if (index < recorded.size())
      names.push_back(getName(recorded[index]));
  }
  for (auto [result, names] : llvm::zip(inst->getResults(), results))
    state.contents[getPlace(result)] = std::move(names);
}

void Checker::followEdge(Inst terminator, unsigned index, State &state) {
  // From the name of each argument to that of the value passed.
  llvm::SmallDenseMap<Name, Name> sources;
  for (ArrayRef<int> passes = getNote(terminator, passesKey);
       passes.size() >= 3; passes = passes.drop_front(3))
    if (passes[0] == int(index))
      sources[getName(passes[1])] = getName(passes[2]);
  for (auto [argument, passed] :
       llvm::zip(terminator->getSuccessor(index)->getArguments(),
                 terminator.getSuccessorOperands(index)))
    sources[getName(argument)] = isUndefined(passed.get())
                                     ? getName(undefinedNumber)
                                     : getName(passed.get());

  DenseMap<Name, Names> receivers;
  SmallVector<Name> undefined;
  for (auto [argument, source] : sources) {
    receivers[source].push_back(argument);
    if (source == getName(undefinedNumber) || state.undefined.contains(source))
      undefined.push_back(argument);
  }
  for (Name argument : llvm::make_first_range(sources))
    state.undefined.erase(argument);
  state.undefined.insert_range(undefined);

  for (auto &[place, names] : state.contents) {
    for (Name name : std::exchange(names, {})) {
      if (!sources.contains(name))
        names.push_back(name);
      names.append(receivers.lookup(name));
    }
  }
}

void Checker::solve() {
  State &start = entries[0].emplace();
  ArrayRef<int> recorded = getNote(function, passesKey);
  for (BlockArgument argument : function.getBody().getArguments()) {
    Names &names = start.contents[getPlace(argument)] = {getName(argument)};
    if (argument.getArgNumber() < recorded.size())
      names.push_back(getName(recorded[argument.getArgNumber()]));
  }

  llvm::BitVector stale(flow.size());
  for (int block = 0; block >= 0; block = stale.find_first()) {
    stale.reset(block);
    State state = *entries[block];
    for (Inst inst : getInsts(*flow.getBlock(block)))
      execute(inst, state);
    Inst terminator = getTerminator(flow.getBlock(block));
    for (auto [index, target] : llvm::enumerate(terminator->getSuccessors())) {
      State passed = state;
      followEdge(terminator, index, passed);
      unsigned successor = flow.getIndex(target);
      std::optional<State> &entry = entries[successor];
      if (!entry || entry->meet(passed))
        stale.set(successor);
      if (!entry)
        entry = std::move(passed);
    }
  }
}

LogicalResult Checker::run() {
  solve();
  for (auto [block, state] : llvm::zip(flow.getBlocks(), entries)) {
    for (Inst inst : getInsts(*block)) {
      if (failed(checkReads(inst, *state)))
        return failure();
      execute(inst, *state);
    }
  }
  return success();
}

void CheckAllocation::runOnOperation() {
  if (failed(requireStage(getOperation(), Stage::Allocated)))
    return signalPassFailure();
  if (!getOperation().isExternal() && failed(Checker(getOperation()).run()))
    return signalPassFailure();
  getOperation().walk([](Operation *op) {
    for (StringRef key : {writesKey, readsKey, passesKey})
      op->removeDiscardableAttr(key);
  });
}
