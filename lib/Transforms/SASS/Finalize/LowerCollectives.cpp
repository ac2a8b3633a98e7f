//===- LowerCollectives.cpp - Expand `sass.collective` --------------------===//
//
// Needs allocated registers. Lanes that wait at different `warpsync.collective`
// run the code up to `endcollective` together, so every copy of it must name
// the same registers, as it does in ptxas's output. The tuple is swapped into
// those registers and back, and what else the code changes it restores: the
// allocator need not know about this rare path.
//
// Time: linear.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Analysis/SASS/UniformRegisters.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h"
#include "PtxOpt/Transforms/SASS/Utils/Branches.h"
#include "PtxOpt/Transforms/SASS/Utils/Collectives.h"

namespace ptxopt::sass {
#define GEN_PASS_DEF_LOWERCOLLECTIVESPASS
#include "PtxOpt/Transforms/SASS/Finalize/Passes.h.inc"
} // namespace ptxopt::sass

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
using Tuple = std::array<Value, NumCollectiveWords>;

class Expansion {
public:
  explicit Expansion(Inst collective)
      : collective(collective), builder(collective) {}

  void run(const Instruction &instruction, Operand end);

private:
  /// The first aligned tuple that does not hold the stack pointer.
  static constexpr unsigned firstFixedRegister = 4;

  Inst create(InstSpec spec, ArrayRef<Type> types = {}) {
    spec.resultTypes.assign(types);
    return Inst::create(builder, collective.getLoc(), spec);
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
  void runOperation(const Instruction &instruction);

  Inst collective;
  OpBuilder builder;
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

void Expansion::run(const Instruction &instruction, Operand end) {
  Tuple own;
  llvm::copy(collective->getOperands(), own.begin());
  bool isInPlace = getRegisterType(own[0]).getNumber() == firstFixedRegister;
  for (auto [index, word] : llvm::enumerate(fixed))
    word = isInPlace
               ? own[index]
               : borrow(RegisterFile::General, firstFixedRegister + index);
  if (!isInPlace)
    swap(own, fixed);
  create(InstSpec(Opcode::WARPSYNC, {Mod::COLLECTIVE}, {fixed[MaskWord], end}));
  if (instruction.opcode != Opcode::NOP)
    runOperation(instruction);
  create(InstSpec(Opcode::ENDCOLLECTIVE));
  create(InstSpec(Opcode::LABEL, {}, {end}));
  if (!isInPlace)
    swap(own, fixed);
  collective->replaceAllUsesWith(ArrayRef(isInPlace ? fixed : own));
  collective.erase();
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
        InstProperties properties;
        Attribute encoded = inst->getAttr(collectiveInstAttrName);
        auto emitError = [&] { return inst.emitOpError(); };
        if (!encoded || !inst.isAllocated()) {
          emitError() << "needs allocated registers and the attribute '"
                      << collectiveInstAttrName << "'";
          return signalPassFailure();
        }
        if (failed(Inst::setPropertiesFromAttr(properties, encoded, emitError)))
          return signalPassFailure();
        if (!labels)
          labels.emplace(getOperation());
        Expansion(inst).run(properties.instruction, labels->take());
      }
  }
};
} // namespace
