//===- Inst.cpp - Building, reading and changing an instruction -----------===//

#include "PtxOpt/Dialect/SASS/Inst.h"
#include "PtxOpt/Support/MemorySpaces.h"

using namespace ptxopt;
using namespace ptxopt::sass;

//===----------------------------------------------------------------------===//
// Source
//===----------------------------------------------------------------------===//

Source::Source(ValueRange tuple) : values(tuple.begin(), tuple.end()) {
  if (!tuple.empty())
    operand = Operand::reg(getFile(values.front()), 0, values.size());
}

Source Source::toggled(Operand::Flag flag) const {
  Source result = *this;
  result.operand.flags ^= flag;
  return result;
}

Source Source::abs() const {
  Source result = *this;
  result.operand.flags = (operand.flags & ~Operand::Negate) | Operand::Absolute;
  return result;
}

Source Source::swizzled(Swizzle swizzle) const {
  Source result = *this;
  result.operand.swizzle = swizzle;
  return result;
}

/// The operand as a property holds it: it follows the values, which callers
/// may have replaced, and names no register.
static Operand normalize(const Source &source) {
  Operand operand = source.operand;
  if (operand.isRegister()) {
    assert(!source.values.empty() && "a register operand needs values");
    operand.file = getFile(source.values.front());
    operand.width = source.values.size();
    operand.value = 0;
  }
  return operand;
}

//===----------------------------------------------------------------------===//
// InstSpec
//===----------------------------------------------------------------------===//

InstSpec::InstSpec(Opcode opcode, ArrayRef<Mod> modifiers,
                   ArrayRef<Source> given)
    : instruction(Instruction::get(opcode)), sources(given) {
  [[maybe_unused]] bool fits = instruction.setModifiers(modifiers);
  assert(fits && "the instruction has no such modifier");
  const InstructionInfo &info = instruction.getInfo();
  assert(given.size() <= info.sources.size() && "too many sources");
  for (unsigned slot = given.size(); slot < info.sources.size(); ++slot)
    sources.emplace_back(instruction.sources[slot]);
  if (info.dests.empty())
    return;
  // Copies and their like follow what they are given.
  bool followsSource = info.is(InstructionInfo::Pseudo) &&
                       opcode != Opcode::INVOKE && !given.empty() &&
                       given[0].operand.isRegister() &&
                       info.dests[0].takes(given[0].operand.file);
  if (followsSource)
    addDest(0, given[0].operand.file, given[0].values.size());
  else
    addDest(0);
}

InstSpec &InstSpec::addDest(unsigned slot, std::optional<RegisterFile> file,
                            unsigned width) {
  const SlotInfo &info = instruction.getInfo().dests[slot];
  if (!width)
    width = std::max(1u, instruction.getDestWidth(slot));
  instruction.dests[slot] =
      Operand::reg(file.value_or(getDefaultFile(info)), 0, width);
  return *this;
}

InstSpec &InstSpec::dropDest(unsigned slot) {
  instruction.dests[slot] = Instruction::get(instruction.opcode).dests[slot];
  return *this;
}

InstSpec &InstSpec::setGuard(Source predicate, ValueRange oldValues) {
  guard = std::move(predicate);
  tied.assign(oldValues.begin(), oldValues.end());
  return *this;
}

Instruction InstSpec::getInstruction() const {
  Instruction result = instruction;
  result.guard = normalize(guard);
  for (auto [slot, source] : llvm::enumerate(sources))
    result.sources[slot] = normalize(source);
  return result;
}

//===----------------------------------------------------------------------===//
// Inst
//===----------------------------------------------------------------------===//

Inst Inst::create(OpBuilder &builder, Location location, const InstSpec &spec) {
  InstProperties properties{.instruction = spec.getInstruction(),
                            .object = spec.object,
                            .numTied = uint8_t(spec.tied.size()),
                            .unlikely = spec.unlikely,
                            .attributes = spec.attributes};
  const Instruction &instruction = properties.instruction;
  OperationName name =
      getTableOpName(builder.getContext(), instruction.getInfo());

  SmallVector<Value, 8> operands;
  for (const Source &source : spec.sources)
    operands.append(source.values);
  operands.append(spec.guard.values);
  operands.append(spec.tied);
  SmallVector<Block *, 2> successors;
  for (const Successor &successor : spec.successors) {
    successors.push_back(successor.block);
    operands.append(successor.arguments);
  }
  if (successors.size() > 1)
    properties.numTakenArguments = spec.successors[0].arguments.size();

  auto types = llvm::to_vector<4>(spec.resultTypes);
  if (types.empty()) {
    auto *dialect = static_cast<SASSDialect *>(name.getDialect());
    for (const Operand &dest : instruction.getDests())
      types.append(dest.getNumRegisters(),
                   dialect->virtualTypes[unsigned(dest.file)]);
  }
  return Inst(builder.insert(Operation::create(location, name, types, operands,
                                               NamedAttrList(), &properties,
                                               successors, /*numRegions=*/0)));
}

void sass::createBranch(OpBuilder &builder, Location location, Block *target,
                        ValueRange arguments) {
  InstSpec spec(Opcode::BRA);
  spec.successors.push_back({target, arguments});
  Inst::create(builder, location, spec);
}

static Source makeSource(Operand operand, MutableArrayRef<OpOperand> uses) {
  Source source(operand);
  for (OpOperand &use : uses)
    source.values.push_back(use.get());
  return source;
}

InstSpec Inst::getSpec() {
  InstSpec spec(getInstruction());
  for (unsigned slot = 0, count = getNumSources(); slot < count; ++slot)
    spec.sources.push_back(getSource(slot));
  spec.guard = getGuard();
  for (OpOperand &old : getTiedOperands())
    spec.tied.push_back(old.get());
  for (auto [index, block] : llvm::enumerate(getOperation()->getSuccessors())) {
    auto [begin, size] = getSuccessorOperandSpan(index);
    spec.successors.push_back({block, getOperands().slice(begin, size)});
  }
  if (isAllocated())
    llvm::append_range(spec.resultTypes, getResultTypes());
  spec.object = getProperties().object;
  spec.unlikely = getProperties().unlikely;
  spec.attributes = getProperties().attributes;
  return spec;
}

ResultRange Inst::getDest(unsigned slot) {
  auto &dests = getInstruction().dests;
  unsigned begin = 0;
  for (unsigned before = 0; before < slot; ++before)
    begin += dests[before].getNumRegisters();
  return getResults().slice(begin, dests[slot].getNumRegisters());
}

unsigned Inst::getSourceIndex(unsigned slot) {
  auto &sources = getInstruction().sources;
  unsigned index = 0;
  for (unsigned before = 0; before < slot; ++before)
    index += sources[before].getNumRegisters();
  return index;
}

unsigned Inst::getTiedIndex() {
  return getSourceIndex(getNumSources()) +
         getInstruction().guard.getNumRegisters();
}

MutableArrayRef<OpOperand> Inst::getSourceOperands(unsigned slot) {
  return getOperation()->getOpOperands().slice(
      getSourceIndex(slot), getInstruction().sources[slot].getNumRegisters());
}

Source Inst::getSource(unsigned slot) {
  return makeSource(getInstruction().sources[slot], getSourceOperands(slot));
}

void Inst::setSource(unsigned slot, const Source &source) {
  Operand &operand = getInstruction().sources[slot];
  getOperation()->setOperands(getSourceIndex(slot), operand.getNumRegisters(),
                              source.values);
  operand = normalize(source);
}

Source Inst::getGuard() {
  Operand guard = getInstruction().guard;
  if (!guard.isRegister())
    return guard;
  return makeSource(
      guard, getOperation()->getOpOperand(getSourceIndex(getNumSources())));
}

MutableArrayRef<OpOperand> Inst::getTiedOperands() {
  unsigned count = getProperties().numTied;
  if (!count)
    return {};
  return getOperation()->getOpOperands().slice(getTiedIndex(), count);
}

void Inst::setGuard(const Source &predicate, ValueRange oldValues) {
  auto values = llvm::to_vector<4>(predicate.values);
  llvm::append_range(values, oldValues);
  Properties &properties = getProperties();
  Operand &guard = properties.instruction.guard;
  getOperation()->setOperands(getSourceIndex(getNumSources()),
                              guard.getNumRegisters() + properties.numTied,
                              values);
  guard = normalize(predicate);
  properties.numTied = oldValues.size();
}

MutableArrayRef<OpOperand> Inst::getReadOperands() {
  MutableArrayRef<OpOperand> all = getOperation()->getOpOperands();
  return getOperation()->hasSuccessors() ? all.take_front(getTiedIndex()) : all;
}

std::pair<unsigned, unsigned> Inst::getSuccessorOperandSpan(unsigned index) {
  unsigned begin = getTiedIndex();
  unsigned count = getOperation()->getNumSuccessors();
  unsigned taken = count > 1 ? getProperties().numTakenArguments : 0;
  if (index + 1 == count)
    return {begin + taken, getNumOperands() - begin - taken};
  return {index ? begin + taken : begin, index ? 0 : taken};
}

MutableArrayRef<OpOperand> Inst::getSuccessorOperands(unsigned index) {
  auto [begin, size] = getSuccessorOperandSpan(index);
  return getOperation()->getOpOperands().slice(begin, size);
}

void Inst::setSuccessorArguments(unsigned index, ValueRange arguments) {
  auto [begin, size] = getSuccessorOperandSpan(index);
  getOperation()->setOperands(begin, size, SmallVector<Value>(arguments));
  if (index == 0 && getOperation()->getNumSuccessors() > 1)
    getProperties().numTakenArguments = arguments.size();
}

void Inst::addSuccessorArgument(unsigned index, Value argument) {
  auto [begin, size] = getSuccessorOperandSpan(index);
  getOperation()->insertOperands(begin + size, argument);
  if (index == 0 && getOperation()->getNumSuccessors() > 1)
    ++getProperties().numTakenArguments;
}

Instruction Inst::resolve() {
  Instruction result = getInstruction();
  auto name = [](Operand &operand, auto values, unsigned &next) {
    if (operand.kind == Operand::Kind::StackPointer) {
      operand.kind = Operand::Kind::Register;
      operand.width = 1;
      operand.value = stackPointerRegister;
    } else if (operand.isRegister()) {
      operand.value = getRegisterType(values[next]).getNumber();
      next += operand.width;
    }
  };
  unsigned nextResult = 0, nextOperand = 0;
  for (Operand &dest : result.dests)
    name(dest, getResults(), nextResult);
  for (Operand &source : result.sources)
    name(source, getOperands(), nextOperand);
  name(result.guard, getOperands(), nextOperand);
  return result;
}

//===----------------------------------------------------------------------===//
// Effects
//===----------------------------------------------------------------------===//

bool Inst::isVolatile() { return getInstruction().isVolatile(); }

bool Inst::isRemovable() {
  using Info = InstructionInfo;
  // Lanes at another such instruction may need what these lanes bring.
  if (llvm::is_contained({Opcode::SHFL, Opcode::VOTE, Opcode::MATCH,
                          Opcode::REDUX, Opcode::ELECT},
                         getOpcode()))
    return false;
  return !getInfo().is(Info::Terminator | Info::Stores | Info::Ordered) &&
         !isVolatile() &&
         getInstruction().dests[0].kind != Operand::Kind::StackPointer;
}

bool Inst::isPure() {
  using Info = InstructionInfo;
  return isRemovable() && !getInfo().is(Info::Convergent) &&
         (!getInfo().is(Info::Loads) || getInfo().space == Space::Constant);
}

bool Inst::isInvariantLoad() {
  return getInfo().is(InstructionInfo::Loads) && isRemovable() &&
         (getInfo().space == Space::Constant || has(Mod::CONSTANT));
}

/// The only memory that `inst` affects, or null.
static SideEffects::Resource *getOnlySpace(Inst inst) {
  if (inst.isVolatile() || inst.isAllocated())
    return nullptr;
  if (inst.is(Opcode::LDG) || inst.is(Opcode::STG))
    return GlobalMemory::get();
  if (inst.is(Opcode::LDS) || inst.is(Opcode::STS))
    return SharedMemory::get();
  if (inst.is(Opcode::LDL) || inst.is(Opcode::STL))
    return LocalMemory::get();
  return nullptr;
}

void Inst::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  // Merging two warp-wide ops is as wrong as merging two stores.
  if (isAllocated() || !isRemovable() ||
      getInfo().is(InstructionInfo::Convergent))
    addEffect(effects, MemoryEffects::Write::get(), getOnlySpace(*this));
  if (!isPure())
    addEffect(effects, MemoryEffects::Read::get(), getOnlySpace(*this));
}
