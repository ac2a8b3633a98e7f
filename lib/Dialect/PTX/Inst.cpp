//===- Inst.cpp - Creating and changing instructions ----------------------===//

#include "InstImpl.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

SmallVector<unsigned, 2> ptx::getDestSizes(const InstructionInfo &info,
                                           const Modifiers &modifiers,
                                           unsigned numResults) {
  SmallVector<unsigned, 2> sizes;
  for (const SlotInfo &slot : info.dests) {
    unsigned wanted = slot.is(SlotInfo::List)     ? numResults
                      : slot.is(SlotInfo::Vector) ? modifiers.getVectorSize()
                                                  : slot.isEnabled(modifiers);
    sizes.push_back(std::min(wanted, numResults));
    numResults -= sizes.back();
  }
  return sizes;
}

Type ptx::getDefaultType(MLIRContext *context, const SlotInfo &slot,
                         const Modifiers &modifiers, unsigned count) {
  unsigned width =
      slot.width == Width::Pointer ? 64 : slot.getWidth(modifiers, count);
  return width ? IntegerType::get(context, width) : Type();
}

SmallVector<Type, 2>
ptx::getDefaultResultTypes(MLIRContext *context, const InstructionInfo &info,
                           const Modifiers &modifiers,
                           std::optional<unsigned> numResults) {
  if (!numResults) {
    numResults = 0;
    for (const SlotInfo &slot : info.dests) {
      if (slot.width == Width::Fragment)
        *numResults += getFragmentSize(Opcode(&info - instructionTable.data()),
                                       modifiers, slot.name);
      else if (!slot.is(SlotInfo::Optional) && slot.isEnabled(modifiers))
        *numResults +=
            slot.is(SlotInfo::Vector) ? modifiers.getVectorSize() : 1;
    }
  }
  SmallVector<Type, 2> types;
  for (auto [slot, size] :
       llvm::zip(info.dests, getDestSizes(info, modifiers, *numResults)))
    if (size)
      types.append(size, getDefaultType(context, slot, modifiers, size));
  return types;
}

/// Modifiers that fit no form stay as they are, for the verifier to report.
static Modifiers sortModifiers(const InstructionInfo &info,
                               const Modifiers &modifiers) {
  return modifiers.size() < 2 ? modifiers
                              : info.match(modifiers).value_or(modifiers);
}

void ptx::buildInst(OperationState &state, const InstSpec &spec,
                    InstProperties &properties) {
  const InstructionInfo &info = getInfo(spec.opcode);
  assert(spec.sources.size() <= info.sources.size() && "too many sources");
  properties.immediate = spec.immediate;
  properties.symbol = spec.symbol;
  properties.attributes = spec.attributes;
  properties.modifiers = sortModifiers(info, spec.modifiers);
  int32_t *offset = properties.offsets.data();
  for (auto [slot, source] : llvm::enumerate(spec.sources)) {
    state.operands.append(source.values);
    properties.sourceEnds[slot] = state.operands.size();
    if (info.sources[slot].is(SlotInfo::Address))
      *offset++ = source.offset;
  }
  assert(llvm::isUInt<16>(state.operands.size()) && "too many operands");
  llvm::fill(llvm::drop_begin(properties.sourceEnds, spec.sources.size()),
             state.operands.size());
  if (spec.guard) {
    properties.isGuarded = true;
    state.operands.push_back(spec.guard);
  }
  for (const Successor &successor : spec.successors) {
    state.successors.push_back(successor.block);
    state.operands.append(successor.arguments);
  }
  if (!spec.successors.empty())
    properties.numTakenArguments = spec.successors[0].arguments.size();
  state.types.append(spec.resultTypes.empty()
                         ? getDefaultResultTypes(state.getContext(), info,
                                                 spec.modifiers, std::nullopt)
                         : spec.resultTypes);
}

Inst Inst::create(OpBuilder &builder, Location location, const InstSpec &spec) {
  OperationState state(location, getTableOpName(builder.getContext(),
                                                ptx::getInfo(spec.opcode)));
  InstProperties properties;
  buildInst(state, spec, properties);
  assert(!llvm::is_contained(state.types, Type()) && "result type not given");
  Inst inst(Operation::create(state));
  inst.getProperties() = properties;
  builder.insert(inst);
  return inst;
}

InstSpec Inst::getSpec() {
  InstSpec spec(getOpcode(), getModifiers());
  for (auto [index, slot] : llvm::enumerate(getInfo().sources)) {
    spec.sources.emplace_back(getSources(index));
    if (slot.is(SlotInfo::Address))
      spec.sources.back().offset = getOffset(index);
  }
  spec.guard = getGuard();
  for (auto [index, block] : llvm::enumerate((*this)->getSuccessors())) {
    spec.successors.push_back({block});
    for (OpOperand &operand : getSuccessorOperands(index))
      spec.successors.back().arguments.push_back(operand.get());
  }
  llvm::append_range(spec.resultTypes, (*this)->getResultTypes());
  spec.immediate = getImmediate();
  spec.symbol = getSymbol();
  spec.attributes = getProperties().attributes;
  return spec;
}

std::string Inst::getSpelling() {
  std::string spelling = getInfo().mnemonic.str();
  for (Mod modifier : getModifiers())
    spelling += "." + getKeyword(modifier).str();
  return spelling;
}

void Inst::setModifiers(const Modifiers &modifiers) {
  getProperties().modifiers = sortModifiers(getInfo(), modifiers);
}

ResultRange Inst::getDest(unsigned slot) {
  ResultRange results = (*this)->getResults();
  auto sizes = getDestSizes(getInfo(), getModifiers(), results.size());
  return results.slice(llvm::sum_of(ArrayRef(sizes).take_front(slot)),
                       sizes[slot]);
}

uint64_t Inst::getConstantSource(unsigned slot) {
  std::optional<uint64_t> constant = getConstant(getSource(slot));
  assert(constant && "the slot holds no constant");
  return *constant;
}

static int32_t &getOffsetStorage(Inst inst, unsigned slot) {
  ArrayRef<SlotInfo> slots = inst.getInfo().sources;
  assert(slots[slot].is(SlotInfo::Address));
  return inst.getProperties().offsets[llvm::count_if(
      slots.take_front(slot),
      [](const SlotInfo &other) { return other.is(SlotInfo::Address); })];
}

int32_t Inst::getOffset(unsigned slot) { return getOffsetStorage(*this, slot); }

void Inst::setAddress(unsigned slot, Value base, int32_t offset) {
  getSourceOperands(slot).front().set(base);
  getOffsetStorage(*this, slot) = offset;
}

Value Inst::getGuard() {
  InstProperties &properties = getProperties();
  return properties.isGuarded
             ? (*this)->getOperand(properties.sourceEnds.back())
             : Value();
}

void Inst::setGuard(Value guard) {
  InstProperties &properties = getProperties();
  (*this)->setOperands(properties.sourceEnds.back(), properties.isGuarded,
                       guard ? ValueRange(guard) : ValueRange());
  properties.isGuarded = bool(guard);
}

std::pair<unsigned, unsigned> ptx::getSuccessorOperandSpan(Inst inst,
                                                           unsigned index) {
  InstProperties &properties = inst.getProperties();
  unsigned begin = properties.sourceEnds.back();
  if (index == 0)
    return {begin, properties.numTakenArguments};
  begin += properties.numTakenArguments;
  return {begin, inst->getNumOperands() - begin};
}

MutableArrayRef<OpOperand> Inst::getSuccessorOperands(unsigned index) {
  auto [begin, size] = getSuccessorOperandSpan(*this, index);
  return (*this)->getOpOperands().slice(begin, size);
}

void Inst::setSuccessorArguments(unsigned index, ValueRange arguments) {
  auto [begin, size] = getSuccessorOperandSpan(*this, index);
  (*this)->setOperands(begin, size, SmallVector<Value>(arguments));
  if (index == 0)
    getProperties().numTakenArguments = arguments.size();
}

void Inst::addSuccessorArgument(unsigned index, Value argument) {
  auto [begin, size] = getSuccessorOperandSpan(*this, index);
  (*this)->insertOperands(begin + size, argument);
  getProperties().numTakenArguments += index == 0;
}

uint16_t Inst::getTraits() {
  uint16_t traits = getInfo().traits;
  if (!(traits & (InstructionInfo::Reads | InstructionInfo::Writes)))
    return traits;
  Mod semantics = get(Field::Semantics);
  if (semantics != Mod::None || is(Opcode::Atom) || is(Opcode::Red))
    traits |= InstructionInfo::Volatile;
  if (!llvm::is_contained({Mod::None, Mod::Volatile, Mod::Relaxed}, semantics))
    traits |= InstructionInfo::Orders;
  return traits;
}

bool Inst::isPure() {
  return isRemovable() && !is(Opcode::Local) && !is(InstructionInfo::Reads) &&
         !is(InstructionInfo::Convergent);
}

bool Inst::isRemovable() {
  return !(getTraits() &
           (InstructionInfo::Writes | InstructionInfo::Orders |
            InstructionInfo::Volatile | InstructionInfo::Terminator));
}

bool Inst::isInvariantLoad() {
  return is(Opcode::Ldu) ||
         (is(Opcode::Ld) && isRemovable() &&
          (has(Mod::Nc) || has(Mod::Const) || has(Mod::Param)));
}

//===----------------------------------------------------------------------===//
// InstBuilder
//===----------------------------------------------------------------------===//

static Mod getBitsType(unsigned width) {
  return getScalarType(TypeKind::Bits, width);
}

Value InstBuilder::leaf(Opcode opcode, unsigned width, uint64_t immediate,
                        FlatSymbolRefAttr symbol) {
  InstSpec spec(opcode);
  spec.resultTypes.push_back(getIntegerType(width));
  spec.immediate = immediate;
  spec.symbol = symbol;
  return inst(spec).getResult();
}

Value InstBuilder::constant(unsigned width, uint64_t bits) {
  if (width == 128)
    return pack({constant(64, bits), constant(64, 0)});
  return leaf(Opcode::Const, width,
              bits & llvm::maskTrailingOnes<uint64_t>(width));
}

Value InstBuilder::undef(unsigned width) { return leaf(Opcode::Undef, width); }

Value InstBuilder::address(unsigned width, FlatSymbolRefAttr symbol) {
  return leaf(Opcode::Address, width, 0, symbol);
}

Value InstBuilder::param(unsigned width, unsigned offset) {
  return leaf(Opcode::Param, width, offset);
}

Value InstBuilder::local(uint32_t size, uint32_t alignment) {
  return leaf(Opcode::Local, 64, llvm::Make_64(alignment, size));
}

Value InstBuilder::special(SpecialRegister reg) {
  const SpecialRegisterInfo &info = getInfo(reg);
  return leaf(info.changes ? Opcode::Sample : Opcode::Sreg, info.width,
              unsigned(reg));
}

Value InstBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  return value(Opcode::Selp, {getBitsType(getWidth(ifTrue))},
               {ifTrue, ifFalse, condition});
}

Value InstBuilder::pack(ValueRange parts) {
  return value(Opcode::Pack, {getBitsType(getWidth(parts[0]) * parts.size())},
               Source(parts));
}

ResultRange InstBuilder::unpack(Value whole, unsigned numParts) {
  InstSpec spec(Opcode::Unpack, {getBitsType(getWidth(whole))}, {whole});
  spec.resultTypes.assign(numParts, getIntegerType(getWidth(whole) / numParts));
  return inst(spec)->getResults();
}

Value InstBuilder::resize(Value from, unsigned width, bool isSigned) {
  if (getWidth(from) == width)
    return from;
  if (getWidth(from) == 128)
    return resize(unpack(from, 2)[0], width);
  if (width == 128) {
    Value low = resize(from, 64, isSigned);
    return pack(
        {low, isSigned ? value(Opcode::Shr, {Mod::S64}, {low, constant(32, 63)})
                       : constant(64, 0)});
  }
  TypeKind kind = isSigned && width > getWidth(from) ? TypeKind::Signed
                                                     : TypeKind::Unsigned;
  return value(
      Opcode::Cvt,
      {getScalarType(kind, width), getScalarType(kind, getWidth(from))},
      {from});
}

Inst InstBuilder::branch(Successor successor) {
  InstSpec spec(Opcode::Bra);
  spec.successors.push_back(std::move(successor));
  return inst(spec);
}

Inst InstBuilder::branch(Value condition, Successor ifTrue, Successor ifFalse,
                         Modifiers modifiers) {
  InstSpec spec(Opcode::Bra, modifiers, {condition});
  spec.successors = {std::move(ifTrue), std::move(ifFalse)};
  return inst(spec);
}
