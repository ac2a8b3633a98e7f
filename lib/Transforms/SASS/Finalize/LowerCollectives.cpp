//===- LowerCollectives.cpp - Expand `sass.collective` --------------------===//
//
// Needs allocated registers. Lanes that wait at different `warpsync.collective`
// run the code up to `endcollective` together, so every copy of it must name
// the same registers, as it does in ptxas's output. The tuple is swapped into
// those registers and back, and what else the code changes it restores: the
// allocator need not know about this rare path.
//
// On a target without `endcollective`, lanes meet only at one address. There
// the code is a routine that each site calls, and that a second pass defines.
//
// Time: linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/SASS/UniformRegisters.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/ModuleTarget.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Transforms/SASS/Utils/Collectives.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_DEFINECOLLECTIVEROUTINESPASS
#define GEN_PASS_DEF_LOWERCOLLECTIVESPASS
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
using Tuple = SmallVector<Value, 6>;

class Expansion {
public:
  Expansion(OpBuilder builder, Location location)
      : builder(builder), location(location) {}

  void replace(Inst collective, const Instruction &instruction,
               LabelSupply &labels);
  void defineRoutine(const Instruction &instruction);

private:
  Inst create(InstSpec spec, ArrayRef<Type> types = {}) {
    spec.resultTypes.assign(types);
    return Inst::create(builder, location, spec);
  }
  /// Runs `spec` into the register of `target`.
  void assign(Value &target, const InstSpec &spec) {
    target = create(spec, target.getType())->getResult(0);
  }
  /// Whatever the register holds.
  Value borrow(RegisterFile file, unsigned number) {
    return create(InstSpec(Opcode::UNDEF).addDest(0, file),
                  RegisterType::get(builder.getContext(), file, number))
        ->getResult(0);
  }
  void savePredicate(Value &word, Value predicate) {
    assign(word,
           InstSpec(Opcode::SEL, {}, {imm(0), imm(1), ~Source(predicate)}));
  }
  void loadPredicate(Value &predicate, Value word) {
    assign(predicate, InstSpec(Opcode::ISETP, {Mod::NE}, {word, imm(0)}));
  }
  void swap(Tuple &a, Tuple &b);
  InstSpec readFixedRegisters(const Instruction &instruction, Value predicate);
  void borrowFixedRegisters(unsigned count);
  void runOperation(const Instruction &instruction);
  void runInPlace(const Instruction &instruction, Operand end);
  void callRoutine(const Instruction &instruction, Attribute encoded,
                   Operand end);

  OpBuilder builder;
  Location location;
  Tuple fixed;
};
} // namespace

void Expansion::swap(Tuple &a, Tuple &b) {
  for (auto [to, from] : {std::pair(&a, &b), {&b, &a}, {&a, &b}})
    for (auto [target, other] : llvm::zip_equal(*to, *from))
      assign(target, InstSpec(Opcode::LOP3, {},
                              {target, other, imm(0), imm(lutA ^ lutB)}));
}

/// `instruction` with its sources in the fixed registers. Partners may differ
/// in an immediate, so one stays only where no register fits.
InstSpec Expansion::readFixedRegisters(const Instruction &instruction,
                                       Value predicate) {
  InstSpec spec(instruction);
  spec.instruction.dests = Instruction::get(instruction.opcode).dests;
  SmallVector<Source> inRegisters;
  unsigned next = 0;
  for (auto [slot, info] : llvm::enumerate(instruction.getInfo().sources)) {
    Operand operand = instruction.sources[slot];
    Source source;
    if (info.takes(RegisterFile::Predicate)) {
      source = predicate;
    } else if (!operand.isNone()) {
      unsigned width = instruction.getSourceWidth(slot);
      source = Source(ValueRange(ArrayRef(fixed).slice(next, width)));
      next += width;
    }
    inRegisters.push_back(source);
    spec.sources.push_back(operand.isImmediate() ? operand : source);
  }
  InstSpec general = spec;
  general.sources.assign(inRegisters);
  return general.isEncodable() ? general : spec;
}

void Expansion::runOperation(const Instruction &instruction) {
  // The mask has been read, so its register is free.
  Value predicate = borrow(RegisterFile::Predicate, 0);
  savePredicate(fixed[MaskWord], predicate);
  loadPredicate(predicate, fixed[PredicateInWord]);

  InstSpec spec = readFixedRegisters(instruction, predicate);
  ArrayRef<SlotInfo> dests = instruction.getInfo().dests;
  if (dests.empty()) {
    create(spec);
  } else if (dests[0].takes(RegisterFile::Uniform)) {
    Inst sum =
        create(spec.addDest(0),
               RegisterType::get(builder.getContext(), RegisterFile::Uniform,
                                 uniform::scratchRegister));
    assign(fixed[0], InstSpec(Opcode::MOV, {}, {sum->getResult(0)}));
  } else if (dests[0].takes(RegisterFile::Predicate)) {
    savePredicate(fixed[PredicateOutWord],
                  create(spec.addDest(0), predicate.getType())->getResult(0));
  } else if (!InstSpec(spec).addDest(1).isEncodable()) {
    assign(fixed[0], spec.addDest(0));
  } else {
    Inst inst = create(spec.addDest(0).addDest(1),
                       {fixed[0].getType(), predicate.getType()});
    fixed[0] = inst->getResult(0);
    savePredicate(fixed[PredicateOutWord], inst->getResult(1));
  }
  // Partners return to code that knows nothing of this copy's scoreboards.
  assign(fixed[0], InstSpec(Opcode::MOV, {}, {fixed[0]}));
  loadPredicate(predicate, fixed[MaskWord]);
}

/// They start at the first aligned place that does not hold the stack pointer.
void Expansion::borrowFixedRegisters(unsigned count) {
  for (unsigned index = 0; index != count; ++index)
    fixed.push_back(
        borrow(RegisterFile::General, getTupleAlignment(count) + index));
}

void Expansion::runInPlace(const Instruction &instruction, Operand end) {
  create(InstSpec(Opcode::WARPSYNC, {Mod::COLLECTIVE}, {fixed[MaskWord], end}));
  if (instruction.opcode != Opcode::NOP)
    runOperation(instruction);
  create(InstSpec(Opcode::ENDCOLLECTIVE));
  create(InstSpec(Opcode::LABEL, {}, {end}));
}

void Expansion::callRoutine(const Instruction &instruction, Attribute encoded,
                            Operand end) {
  // Sites that can be partners get one name, in every object.
  InstSpec shared =
      readFixedRegisters(instruction, borrow(RegisterFile::Predicate, 0));
  std::string name = "__ptxopt_collective_" + toString(shared.getInstruction());
  llvm::replace_copy_if(name, name.begin(), std::not_fn(llvm::isAlnum), '_');

  // This has the caller's frame save the register that the routine changes.
  if (instruction.opcode == Opcode::REDUX)
    create(InstSpec(Opcode::UMOV, {}, {Operand::immediate(0)}),
           RegisterType::get(builder.getContext(), RegisterFile::Uniform,
                             uniform::scratchRegister));
  auto link = MutableArrayRef(fixed).take_back(numReturnAddressWords);
  llvm::copy(create(InstSpec(Opcode::LEPC, {}, {end}),
                    {link[0].getType(), link[1].getType()})
                 ->getResults(),
             link.begin());
  Inst call = create(InstSpec(Opcode::CALL_ABS));
  call->setAttr("callee", FlatSymbolRefAttr::get(builder.getContext(), name));
  call->setAttr(collectiveInstAttrName, encoded);
  create(InstSpec(Opcode::LABEL, {}, {end}));
  for (Value &result : MutableArrayRef(fixed).take_front(PredicateOutWord + 1))
    assign(result, InstSpec(Opcode::MOV, {}, {result}));
}

void Expansion::replace(Inst collective, const Instruction &instruction,
                        LabelSupply &labels) {
  Tuple own(collective->getOperands());
  bool isInPlace =
      getRegisterType(own[0]).getNumber() == getTupleAlignment(own.size());
  if (isInPlace) {
    fixed = own;
  } else {
    borrowFixedRegisters(own.size());
    swap(own, fixed);
  }
  if (collective.has(Mod::CALL))
    callRoutine(instruction, collective->getAttr(collectiveInstAttrName),
                labels.take());
  else
    runInPlace(instruction, labels.take());
  if (!isInPlace)
    swap(own, fixed);
  collective->replaceAllUsesWith(isInPlace ? fixed : own);
  collective.erase();
}

void Expansion::defineRoutine(const Instruction &given) {
  // As in ptxas's routines, a barrier blocks at once, and lanes with different
  // masks take turns at a reduction.
  Instruction instruction = given;
  if ((instruction.has(Mod::SYNC) || instruction.opcode == Opcode::BAR_RED) &&
      isAvailable(instruction.opcode,
                  getTarget(builder.getBlock()->getParentOp()), Mod::BLOCKING))
    instruction.set(Field::Mode, Mod::BLOCKING);
  Mod mode = instruction.opcode == Opcode::REDUX ? Mod::EXCLUSIVE : Mod::None;
  borrowFixedRegisters(NumCollectiveWords + numReturnAddressWords);
  create(InstSpec(Opcode::WARPSYNC, mode, {fixed[MaskWord]}));
  if (instruction.opcode != Opcode::NOP)
    runOperation(instruction);
  create(InstSpec(Opcode::RET_ABS, {},
                  {Source(ArrayRef(fixed).take_back(numReturnAddressWords))}));
}

/// The instruction that a collective, or the call of its routine, stands for.
static FailureOr<Instruction> getStoodFor(Inst inst) {
  InstProperties properties;
  Attribute encoded = inst->getAttr(collectiveInstAttrName);
  auto emitError = [&] { return inst.emitOpError(); };
  if (!encoded || (inst.is(Opcode::COLLECTIVE) && !inst.isAllocated()))
    return emitError() << "needs allocated registers and the attribute '"
                       << collectiveInstAttrName << "'";
  if (failed(Inst::setPropertiesFromAttr(properties, encoded, emitError)))
    return failure();
  return properties.instruction;
}

namespace {
struct LowerCollectives
    : sass::impl::LowerCollectivesPassBase<LowerCollectives> {
  void runOnOperation() override {
    if (failed(advanceStage(getOperation(), Stage::CollectivesLowered)))
      return signalPassFailure();
    std::optional<LabelSupply> labels;
    for (Block &block : getOperation().getBody())
      for (Inst inst : llvm::make_early_inc_range(getInsts(block))) {
        if (!inst.is(Opcode::COLLECTIVE))
          continue;
        FailureOr<Instruction> instruction = getStoodFor(inst);
        if (failed(instruction))
          return signalPassFailure();
        if (!labels)
          labels.emplace(getOperation());
        Expansion(OpBuilder(inst), inst.getLoc())
            .replace(inst, *instruction, *labels);
      }
  }
};

struct DefineCollectiveRoutines
    : sass::impl::DefineCollectiveRoutinesPassBase<DefineCollectiveRoutines> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (isAvailable(Opcode::ENDCOLLECTIVE, getTarget(module)))
      return markAllAnalysesPreserved();
    SymbolTable symbols(module);
    for (FuncOp caller : llvm::to_vector(module.getOps<FuncOp>()))
      for (Inst call : caller.getOps<Inst>()) {
        if (!call.is(Opcode::CALL_ABS) ||
            !call->hasAttr(collectiveInstAttrName))
          continue;
        FailureOr<Instruction> instruction = getStoodFor(call);
        if (failed(instruction))
          return signalPassFailure();
        call->removeAttr(collectiveInstAttrName);
        auto name = call->getAttrOfType<FlatSymbolRefAttr>("callee");
        if (!name || symbols.lookup(name.getAttr()))
          continue;
        OpBuilder builder(&getContext());
        auto routine = FuncOp::create(builder, call.getLoc(), name.getValue());
        routine.setLinkage("weak");
        routine.setStageAttr(caller.getStageAttr());
        symbols.insert(routine);
        builder.createBlock(&routine.getBody());
        Expansion(builder, call.getLoc()).defineRoutine(*instruction);
      }
  }
};
} // namespace
