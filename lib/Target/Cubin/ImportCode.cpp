//===- ImportCode.cpp - Instruction words to the body of a function -------===//
//
// Every number that stands for a place in the code becomes a block or a label,
// so that instructions can be added and removed. A label's id is its address.
//
// Allocated code is ordered by register numbers, not by values. So values stay
// within their block, and `sass.undef` names what a register holds on entry.
//
//===----------------------------------------------------------------------===//

#include "Translation.h"

#include "PtxOpt/Target/SASS/Encoding.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt::sass;

namespace ptxopt::cubin {
namespace {

bool isTerminator(const Instruction &instruction) {
  return instruction.getInfo().is(InstructionInfo::Terminator);
}

/// Whether the next word may run after it.
bool mayFallThrough(const Instruction &instruction) {
  return !isTerminator(instruction) || !instruction.guard.isNone();
}

/// A branch can be conditional without a guard; in an op it needs one.
bool hasHiddenCondition(const Instruction &instruction) {
  return instruction.opcode == Opcode::BRA && instruction.guard.isNone() &&
         (instruction.has(Mod::DIV) || instruction.has(Mod::CONV) ||
          instruction.sources[2] != Operand::truth(true));
}

class CodeImporter {
public:
  CodeImporter(const Function &function, FuncOp op)
      : function(function), op(op), builder(op.getContext()) {}
  LogicalResult run();

private:
  InFlightDiagnostic fail(size_t index) {
    return emitError(op.getLoc())
           << llvm::formatv("{0}+{1:x}: ", function.name, index * wordBytes);
  }
  LogicalResult decodeAll();
  LogicalResult findPlaces();
  void findReturnOffsets();
  void pinSubroutines();
  void importLiterals();
  LogicalResult findCallees();
  LogicalResult dropPadding();

  void startBlock(Block *block);
  Source read(const Operand &operand);
  void addSuccessors(InstSpec &spec, size_t index);
  void build(size_t index);

  const Function &function;
  FuncOp op;
  OpBuilder builder;

  // All of these count in words.
  std::vector<Instruction> code;
  llvm::BitVector startsBlock, isLabelled, isPinned, holdsReturnOffset;
  DenseMap<size_t, ArrayRef<uint32_t>> branchTargets;
  DenseMap<size_t, StringRef> callees;
  std::vector<Block *> blocks;

  /// What each register holds in the present block.
  DenseMap<Type, Value> contents;
};

LogicalResult CodeImporter::decodeAll() {
  const TargetInfo &target = getTarget(op);
  for (size_t address = 0; address != function.text.size();
       address += wordBytes) {
    Word word = readWord(function.text, address);
    std::optional<Instruction> instruction = decode(word, address, target);
    if (!instruction)
      return fail(code.size()) << llvm::formatv(
                 "unknown instruction 0x{0:x-16}{1:x-16}", word.high, word.low);
    if (hasHiddenCondition(*instruction))
      instruction->guard = Operand::truth(true);
    code.push_back(*instruction);
  }
  startsBlock.resize(code.size() + 1);
  isLabelled = isPinned = holdsReturnOffset = startsBlock;
  return success();
}

LogicalResult CodeImporter::findPlaces() {
  for (const IndirectBranch &branch : function.indirectBranches) {
    branchTargets[branch.offset / wordBytes] = branch.targets;
    for (uint32_t target : branch.targets)
      startsBlock.set(target / wordBytes);
  }
  for (auto [index, instruction] : llvm::enumerate(code)) {
    if (isIndirectBranch(instruction.opcode) &&
        branchTargets.lookup(index).empty())
      return fail(index) << "the cubin does not say where this branch can go";
    for (const Operand &source : instruction.sources) {
      if (source.kind != Operand::Kind::Label)
        continue;
      size_t target = source.value / wordBytes;
      if (source.value % wordBytes || target >= code.size())
        return fail(index) << "the target is no instruction of this function";
      // The closing branch to itself is no reason to keep it, and label 0 as a
      // base stays the function's start whatever is put first.
      if (instruction.opcode == Opcode::BRA)
        startsBlock[target] = startsBlock[target] || target != index;
      else if (target || !takesBase(instruction.opcode))
        isLabelled.set(target);
    }
  }
  return success();
}

/// Before it calls a subroutine, ptxas moves the return offset to a register.
void CodeImporter::findReturnOffsets() {
  DenseMap<uint64_t, size_t> lastMoveOf;
  for (auto [index, instruction] : llvm::enumerate(code)) {
    if (instruction.opcode == Opcode::MOV &&
        instruction.sources[0].isImmediate())
      lastMoveOf[instruction.sources[0].value] = index;
    if (instruction.opcode != Opcode::CALL)
      continue;
    if (auto move = lastMoveOf.find((index + 1) * wordBytes);
        move != lastMoveOf.end()) {
      holdsReturnOffset.set(move->second);
      isLabelled.set(index + 1);
    }
  }
}

/// ptxas's function pointers are bare offsets, and may lie in any variable. So
/// if the code calls through one, its subroutines have to stay where they are.
void CodeImporter::pinSubroutines() {
  if (llvm::none_of(code, [](const Instruction &instruction) {
        return instruction.opcode == Opcode::CALL &&
               !instruction.sources[1].isNone();
      }))
    return;
  for (size_t index = 1; index != code.size(); ++index)
    isPinned[index] = !mayFallThrough(code[index - 1]) && !startsBlock[index];
}

/// Bank 2 holds jump tables among other literals.
/// Nothing marks them, so any word that could be an entry is taken for one.
void CodeImporter::importLiterals() {
  ArrayRef<uint8_t> bytes = function.literals.data;
  if (bytes.empty())
    return;
  llvm::BitVector isEntry(code.size());
  for (const IndirectBranch &branch : function.indirectBranches)
    for (uint32_t target : branch.targets)
      isEntry.set(target / wordBytes);

  SmallVector<int32_t> pairs;
  for (size_t offset = 0; offset + 4 <= bytes.size(); offset += 4) {
    uint32_t word = llvm::support::endian::read32le(&bytes[offset]);
    size_t index = word / wordBytes;
    if (word % wordBytes == 0 && index < code.size() && isEntry[index]) {
      isLabelled.set(index);
      pairs.append({int32_t(offset), int32_t(word)});
    }
  }
  op->setAttr(literalsAttrName, getBytesAttr(op.getContext(), bytes));
  if (!pairs.empty())
    op->setAttr(literalLabelsAttrName, builder.getDenseI32ArrayAttr(pairs));
}

LogicalResult CodeImporter::findCallees() {
  for (const Relocation &relocation : function.relocations) {
    size_t index = relocation.offset / wordBytes;
    if (relocation.kind != Relocation::CallTarget || relocation.addend ||
        code[index].opcode != Opcode::CALL_ABS)
      return fail(index) << "an address in an immediate cannot be imported";
    callees[index] = relocation.symbol;
  }
  return success();
}

/// The emitter closes the code with a branch to itself and NOPs of its own.
LogicalResult CodeImporter::dropPadding() {
  auto isUnnamed = [&](size_t index) {
    return !startsBlock[index] && !isLabelled[index];
  };
  while (code.size() > 1 && code.back().opcode == Opcode::NOP &&
         isUnnamed(code.size() - 1))
    code.pop_back();
  size_t last = code.size() - 1;
  if (last && code[last].opcode == Opcode::BRA && isUnnamed(last) &&
      code[last].sources[0].value == last * wordBytes &&
      !mayFallThrough(code[last - 1]))
    code.pop_back();
  if (mayFallThrough(code.back()) || isLabelled[code.size()])
    return fail(code.size() - 1) << "the code runs past its end";
  return success();
}

void CodeImporter::startBlock(Block *block) {
  if (Block *previous = builder.getBlock();
      previous && !previous->mightHaveTerminator()) {
    InstSpec spec(Opcode::FALLTHROUGH);
    spec.successors.push_back({block});
    Inst::create(builder, op.getLoc(), spec);
  }
  builder.setInsertionPointToEnd(block);
  contents.clear();
}

Source CodeImporter::read(const Operand &operand) {
  Source source(operand);
  for (unsigned part = 0; part != operand.getNumRegisters(); ++part) {
    Type type =
        RegisterType::get(op.getContext(), operand.file, operand.value + part);
    Value &value = contents[type];
    if (!value) {
      InstSpec spec(Opcode::UNDEF);
      spec.addDest(0, operand.file).resultTypes = {type};
      OpBuilder atStart = OpBuilder::atBlockBegin(builder.getBlock());
      value = Inst::create(atStart, op.getLoc(), spec)->getResult(0);
    }
    source.values.push_back(value);
  }
  return source;
}

void CodeImporter::addSuccessors(InstSpec &spec, size_t index) {
  const Instruction &instruction = code[index];
  if (instruction.opcode == Opcode::BRA) {
    spec.successors.push_back(
        {blocks[instruction.sources[0].value / wordBytes]});
    spec.sources[0] = {};
  } else if (isIndirectBranch(instruction.opcode)) {
    for (uint32_t target : branchTargets.lookup(index))
      spec.successors.push_back({blocks[target / wordBytes]});
  }
  if (mayFallThrough(instruction))
    spec.successors.push_back({blocks[index + 1]});
}

void CodeImporter::build(size_t index) {
  if (blocks[index])
    startBlock(blocks[index]);
  if (isLabelled[index] || isPinned[index]) {
    Inst label =
        Inst::create(builder, op.getLoc(),
                     {Opcode::LABEL, {}, {Operand::label(index * wordBytes)}});
    if (isPinned[index])
      label->setAttr(pinnedAttrName, builder.getUnitAttr());
  }

  const Instruction &instruction = code[index];
  InstSpec spec(instruction);
  for (const Operand &source : instruction.getSources())
    spec.sources.push_back(read(source));
  spec.guard = read(instruction.guard);
  for (Operand &dest : spec.instruction.dests) {
    for (unsigned part = 0; part != dest.getNumRegisters(); ++part)
      spec.resultTypes.push_back(
          RegisterType::get(op.getContext(), dest.file, dest.value + part));
    dest.value = 0;
  }
  if (spec.guard)
    for (Type type : spec.resultTypes)
      spec.tied.push_back(
          read(Operand::reg(cast<RegisterType>(type).getFile(),
                            cast<RegisterType>(type).getNumber()))
              .getValue());
  if (isTerminator(instruction))
    addSuccessors(spec, index);

  Inst inst = Inst::create(builder, op.getLoc(), spec);
  for (Value result : inst->getResults())
    contents[result.getType()] = result;
  if (holdsReturnOffset[index])
    inst->setAttr(offsetOfAttrName,
                  builder.getI32IntegerAttr(instruction.sources[0].value));
  if (StringRef callee = callees.lookup(index); !callee.empty())
    inst->setAttr(calleeAttrName, SymbolRefAttr::get(op.getContext(), callee));
}

LogicalResult CodeImporter::run() {
  if (failed(decodeAll()) || failed(findPlaces()) || failed(findCallees()))
    return failure();
  findReturnOffsets();
  importLiterals();
  if (failed(dropPadding()))
    return failure();
  pinSubroutines();

  blocks.resize(code.size());
  for (auto [index, instruction] : llvm::enumerate(code)) {
    bool isLoop = instruction.opcode == Opcode::BRA &&
                  instruction.sources[0].value == index * wordBytes;
    if (!index || isLoop || startsBlock[index] || isTerminator(code[index - 1]))
      blocks[index] = &op.getBody().emplaceBlock();
  }
  // No branch may go to the entry block.
  op.getBody().push_front(new Block);
  builder.setInsertionPointToEnd(&op.getBody().front());
  for (size_t index = 0; index != code.size(); ++index)
    build(index);
  if (blocks[0]->getSinglePredecessor())
    op.getBody().front().erase();
  return success();
}

} // namespace

LogicalResult importCode(const Function &function, FuncOp op) {
  return CodeImporter(function, op).run();
}

} // namespace ptxopt::cubin
