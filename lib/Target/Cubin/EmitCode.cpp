//===- EmitCode.cpp - The body of a function to instruction words ---------===//
//
// One walk gives every block and label its address, and a second encodes.
//
// A `brx` without a base takes 16 times the number of a successor, and is
// followed by a branch to each of them. So it needs no table in memory. On a
// target without `lepc`, two moves that the loader fills in stand for it.
//
//===----------------------------------------------------------------------===//

#include "Translation.h"

#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Support/SourceLocation.h"
#include "PtxOpt/Target/SASS/Encoding.h"
#include "llvm/Support/Endian.h"

using namespace ptxopt::sass;

namespace ptxopt::cubin {
namespace {

constexpr unsigned numCTABarriers = 16;
/// The stack pointer always counts.
constexpr unsigned minRegisters = 2 + reservedRegisters;
/// The least that ptxas gives a branch.
constexpr uint8_t branchStall = 5;
/// Like ptxas, leave a cache line of padding for the instruction prefetcher.
constexpr unsigned cacheLineBytes = 128;

bool hasBranchList(Inst inst) {
  return isIndirectBranch(inst.getOpcode()) &&
         inst.getInstruction().sources[1].isNone();
}

bool becomesTwoMoves(Inst inst, const TargetInfo &target) {
  return inst.is(Opcode::LEPC) && !isAvailable(Opcode::LEPC, target);
}

unsigned getNumWords(Inst inst, const TargetInfo &target) {
  if (becomesTwoMoves(inst, target))
    return 2;
  if (inst.getInfo().is(InstructionInfo::Pseudo))
    return 0;
  return 1 + (hasBranchList(inst) ? inst->getNumSuccessors() : 0);
}

Instruction getBranch(uint32_t target) {
  Instruction branch = Instruction::get(Opcode::BRA);
  branch.sources[0] = Operand::label(target);
  branch.control.stall = branchStall;
  return branch;
}

/// Appends a branch to itself, and padding.
void finishText(std::vector<uint8_t> &text, unsigned spareBytes,
                const TargetInfo &target) {
  appendWord(text, llvm::cantFail(
                       encode(getBranch(text.size()), text.size(), target)));
  Word padding =
      llvm::cantFail(encode(Instruction::get(Opcode::NOP), 0, target));
  size_t end = llvm::alignTo(text.size(), cacheLineBytes) + spareBytes;
  while (text.size() != end)
    appendWord(text, padding);
}

class CodeEmitter {
public:
  CodeEmitter(FuncOp op, Function &function, SourceFiles *files)
      : op(op), target(getTarget(op)), function(function), files(files) {}
  LogicalResult run();

private:
  uint32_t getAddress() const { return function.text.size(); }
  LogicalResult assignAddresses();
  FailureOr<uint32_t> findLabel(Operation *user, uint32_t id);
  LogicalResult verifyFinal(Inst inst);
  LogicalResult resolveLabels(Inst inst, Instruction &instruction);
  void noteNeeds(Inst inst, const Instruction &instruction);
  uint32_t addRow(LocationAttr source);
  void noteLine(Location location);
  LogicalResult emit(Inst inst);
  LogicalResult emitBranchTargets(Inst brx);
  LogicalResult emitAddressMoves(const Instruction &lepc, Operation *origin);
  LogicalResult append(const Instruction &instruction, Operation *origin);
  LogicalResult emitLiterals();

  FuncOp op;
  const TargetInfo &target;
  Function &function;
  SourceFiles *files;
  DenseMap<Block *, uint32_t> blockAddresses;
  DenseMap<uint64_t, uint32_t> labelAddresses;
  /// The last row of the line table for each source location.
  DenseMap<Attribute, uint32_t> rows;
  LocationAttr lastSource;
};

LogicalResult CodeEmitter::assignAddresses() {
  uint32_t address = 0;
  for (Block &block : op.getBody()) {
    blockAddresses[&block] = address;
    for (Inst inst : getInsts(block)) {
      uint32_t id = inst.getInstruction().sources[0].value;
      if (inst.is(Opcode::LABEL) &&
          !labelAddresses.try_emplace(id, address).second)
        return inst.emitOpError("defines label ") << id << " again";
      if (inst.is(Opcode::LABEL) && id != address &&
          inst->hasAttr(pinnedAttrName))
        return inst.emitOpError("is pinned to offset ")
               << id << ", but lies at " << address;
      address += getNumWords(inst, target) * wordBytes;
    }
  }
  function.text.reserve(address + 2 * cacheLineBytes);
  return success();
}

FailureOr<uint32_t> CodeEmitter::findLabel(Operation *user, uint32_t id) {
  auto found = labelAddresses.find(id);
  if (found == labelAddresses.end())
    return user->emitOpError("names label ") << id << ", which is not defined";
  return found->second;
}

LogicalResult CodeEmitter::verifyFinal(Inst inst) {
  auto isAssigned = [](Value value) {
    return getRegisterType(value).isAssigned();
  };
  if (!llvm::all_of(inst->getOperands(), isAssigned) ||
      !llvm::all_of(inst->getResults(), isAssigned))
    return inst.emitOpError("has a value without a register");
  if (inst.getInfo().is(InstructionInfo::Pseudo) &&
      !inst.is(Opcode::FALLTHROUGH))
    return inst.emitOpError("has no encoding and must be lowered first");
  if (!inst.getInfo().is(InstructionInfo::Terminator))
    return success();
  if (hasBranchList(inst) && inst.isGuarded())
    return inst.emitOpError("cannot have a guard unless it has a base");
  if ((inst.isGuarded() || inst.is(Opcode::FALLTHROUGH)) &&
      inst->getSuccessors().back() != inst->getBlock()->getNextNode())
    return inst.emitOpError("must have the next block as its last successor");
  return success();
}

LogicalResult CodeEmitter::resolveLabels(Inst inst, Instruction &instruction) {
  auto offsetOf = inst.is(Opcode::MOV)
                      ? inst->getAttrOfType<IntegerAttr>(offsetOfAttrName)
                      : IntegerAttr();
  if (offsetOf)
    instruction.sources[0] =
        Operand::label(offsetOf.getValue().getLimitedValue());
  for (Operand &source : instruction.sources) {
    if (source.kind != Operand::Kind::Label)
      continue;
    if (takesBase(inst.getOpcode()) && source.value == 0 &&
        !labelAddresses.contains(0))
      continue;
    FailureOr<uint32_t> address = findLabel(inst, source.value);
    if (failed(address))
      return failure();
    source = offsetOf ? Operand::immediate(*address) : Operand::label(*address);
  }
  if (inst.is(Opcode::BRA))
    instruction.sources[0] =
        Operand::label(blockAddresses.at(inst->getSuccessor(0)));
  else if (hasBranchList(inst))
    instruction.sources[1] = Operand::label(getAddress() + wordBytes);
  return success();
}

void CodeEmitter::noteNeeds(Inst inst, const Instruction &instruction) {
  for (ArrayRef<Operand> operands :
       {instruction.getDests(), instruction.getSources()})
    for (const Operand &operand : operands)
      if (operand.isRegister() && operand.file == RegisterFile::General)
        function.numRegisters =
            std::max(function.numRegisters,
                     operand.value + operand.width + reservedRegisters);

  const Operand &first = instruction.sources[0];
  switch (instruction.opcode) {
  case Opcode::BAR:
  case Opcode::BAR_RED:
    function.numBarriers =
        std::max(function.numBarriers,
                 first.isRegister() ? numCTABarriers : first.value + 1);
    break;
  case Opcode::EXIT:
    function.exits.push_back(getAddress());
    break;
  case Opcode::S2R:
  case Opcode::S2UR:
  case Opcode::CS2R:
    function.readsBlockIndexZ |= instruction.has(Mod::SR_CTAID_Z) &&
                                 getTarget(inst).cubin.flagsBlockIndexZ;
    break;
  case Opcode::USETMAXREG:
    function.changesRegisterCount = true;
    break;
  case Opcode::CALL_ABS:
    if (auto callee = inst->getAttrOfType<FlatSymbolRefAttr>(calleeAttrName)) {
      function.callees.push_back(callee.getValue().str());
      function.relocations.push_back(
          {getAddress(), Relocation::CallTarget, function.callees.back()});
    } else {
      function.callsIndirectly = true;
      function.indirectCalls.push_back(getAddress());
      if (auto prototype = inst->getAttrOfType<StringAttr>(prototypeName))
        function.indirectPrototypes.push_back(prototype.str());
    }
    break;
  default:
    break;
  }
}

/// Gives the number of the new row. A call site needs a row before it, and any
/// earlier one will do.
uint32_t CodeEmitter::addRow(LocationAttr source) {
  FileLineColLoc line = getSourceLine(source);
  if (!line)
    return 0;
  SourceLine row{
      getAddress(),
      files->try_emplace(line.getFilename(), files->size()).first->second,
      line.getLine(), line.getColumn()};
  if (auto site = dyn_cast<CallSiteLoc>(source)) {
    row.caller = rows.lookup(site.getCaller());
    if (!row.caller)
      row.caller = addRow(site.getCaller());
    if (auto name = dyn_cast<NameLoc>(site.getCallee()))
      row.callee = name.getName().str();
  }
  function.lines.push_back(std::move(row));
  return rows[source] = function.lines.size();
}

void CodeEmitter::noteLine(Location location) {
  if (LocationAttr source = findSourceLocation(location);
      source && source != std::exchange(lastSource, source))
    addRow(source);
}

LogicalResult CodeEmitter::append(const Instruction &instruction,
                                  Operation *origin) {
  llvm::Expected<Word> word = encode(instruction, getAddress(), target);
  if (!word)
    return origin->emitError(llvm::toString(word.takeError()));
  appendWord(function.text, *word);
  return success();
}

LogicalResult CodeEmitter::emitBranchTargets(Inst brx) {
  IndirectBranch &branch = function.indirectBranches.emplace_back(
      IndirectBranch{getAddress() - wordBytes});
  for (Block *successor : brx->getSuccessors().drop_back(brx.isGuarded())) {
    uint32_t place = blockAddresses.at(successor);
    branch.targets.push_back(hasBranchList(brx) ? getAddress() : place);
    if (hasBranchList(brx) && failed(append(getBranch(place), brx)))
      return failure();
  }
  return success();
}

/// The first waits as `lepc` does, and the second stalls so.
LogicalResult CodeEmitter::emitAddressMoves(const Instruction &lepc,
                                            Operation *origin) {
  for (unsigned half : {0, 1}) {
    Instruction move = Instruction::get(Opcode::MOV);
    move.guard = lepc.guard;
    if (const Operand &pair = lepc.dests[0]; pair.isRegister())
      move.dests[0] = Operand::reg(pair.file, pair.value + half);
    move.sources[0] = Operand::immediate(0);
    move.control = half
                       ? lepc.control
                       : Control{.stall = 2, .waitMask = lepc.control.waitMask};
    function.relocations.push_back(
        {getAddress(), Relocation::Kind(Relocation::LowImmediate + half),
         function.name, lepc.sources[0].value});
    if (failed(append(move, origin)))
      return failure();
  }
  return success();
}

LogicalResult CodeEmitter::emit(Inst inst) {
  if (inst.is(Opcode::UNDEF) || inst.is(Opcode::LABEL))
    return success();
  if (failed(verifyFinal(inst)))
    return failure();
  if (inst.is(Opcode::FALLTHROUGH))
    return success();
  Instruction instruction = inst.resolve();
  if (failed(resolveLabels(inst, instruction)))
    return failure();
  noteNeeds(inst, instruction);
  if (files)
    noteLine(inst.getLoc());
  if (becomesTwoMoves(inst, target))
    return emitAddressMoves(instruction, inst);
  if (failed(append(instruction, inst)))
    return failure();
  return isIndirectBranch(inst.getOpcode()) ? emitBranchTargets(inst)
                                            : success();
}

LogicalResult CodeEmitter::emitLiterals() {
  auto bytes = op->getAttrOfType<DenseI8ArrayAttr>(literalsAttrName);
  if (!bytes)
    return success();
  if (!function.isKernel)
    return op.emitOpError("has literals, but only a kernel has bank 2");
  Segment &literals = function.literals;
  literals.data.assign(bytes.asArrayRef().begin(), bytes.asArrayRef().end());
  literals.size = literals.data.size();
  literals.alignment = 8;

  auto pairs = op->getAttrOfType<DenseI32ArrayAttr>(literalLabelsAttrName);
  for (int64_t i = 0; pairs && i < pairs.size(); i += 2) {
    uint64_t offset = uint32_t(pairs[i]);
    if (i + 1 == pairs.size() || offset + 4 > literals.size)
      return op.emitOpError(
          "needs pairs of an offset in its literals and a label");
    FailureOr<uint32_t> address = findLabel(op, pairs[i + 1]);
    if (failed(address))
      return failure();
    llvm::support::endian::write32le(&literals.data[offset], *address);
  }
  return success();
}

LogicalResult CodeEmitter::run() {
  function.numRegisters = minRegisters;
  if (failed(assignAddresses()))
    return failure();
  for (Block &block : op.getBody())
    for (Inst inst : getInsts(block))
      if (failed(emit(inst)))
        return failure();

  finishText(function.text, /*spareBytes=*/cacheLineBytes, target);

  llvm::sort(function.callees);
  function.callees.erase(llvm::unique(function.callees),
                         function.callees.end());
  return emitLiterals();
}

} // namespace

LogicalResult emitCode(FuncOp op, Function &function, SourceFiles *files) {
  if (failed(requireStage(op, Stage::Finished)))
    return failure();
  return CodeEmitter(op, function, files).run();
}

Function emitStub(StringRef callee, const TargetInfo &target) {
  Function stub{.name = ("__cuda_uf_stub_" + callee).str(),
                .relocations = {{0, Relocation::CallTarget, callee.str()}},
                .callees = {callee.str()},
                .isStub = true,
                .numRegisters = minRegisters};
  // The return address is still the caller's, so this is a jump.
  Instruction call = Instruction::get(Opcode::CALL_ABS);
  call.control.stall = branchStall;
  appendWord(stub.text, llvm::cantFail(encode(call, 0, target)));
  finishText(stub.text, /*spareBytes=*/0, target);
  return stub;
}

} // namespace ptxopt::cubin
