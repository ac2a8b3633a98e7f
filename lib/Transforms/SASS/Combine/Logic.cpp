//===- Logic.cpp - Peepholes on truth tables and comparisons --------------===//

#include "Combine.h"
#include "PtxOpt/Dialect/SASS/Views.h"

using namespace ptxopt;
using namespace ptxopt::sass;

namespace {
/// The distinct inputs of a tree of LOP3 or PLOP3, as columns of a truth table.
struct Inputs {
  /// The table of `inst`, given that of its source `known`, if any.
  uint8_t evaluate(Inst inst, Value known = {}, uint8_t knownTable = 0);
  bool fit() const { return sources.size() <= 3; }

  Words sources;
};
} // namespace

uint8_t Inputs::evaluate(Inst inst, Value known, uint8_t knownTable) {
  uint8_t columns[3];
  for (unsigned slot = 0; slot < 3; ++slot) {
    Source source = inst.getSource(slot), bare = getBare(source);
    if (isZero(bare) || getTruth(bare)) {
      columns[slot] = isZero(bare) ? 0 : 0xff;
    } else if (known && bare.getValue() == known) {
      columns[slot] = knownTable;
    } else {
      unsigned index = llvm::find(sources, bare) - sources.begin();
      if (index == sources.size())
        sources.push_back(bare);
      columns[slot] = lutInputs[index % 3];
    }
    if (source.operand.has(Operand::Not))
      columns[slot] ^= 0xff;
  }
  return applyTable(inst.getSource(3).operand.value, columns[0], columns[1],
                    columns[2]);
}

std::optional<uint32_t> sass::getMask(Lop3Op logic) {
  uint8_t table = applyTable(logic.getTable().operand.value, lutA, lutB, 0);
  if (table != (lutA & lutB) || !isZero(logic.getC()))
    return std::nullopt;
  return getImmediate(logic.getB());
}

std::optional<Choice> sass::getChoice(const Source &word) {
  if (auto select = getProducer<SelOp>(word)) {
    std::optional<uint32_t> a = getKnownValue(select.getA());
    std::optional<uint32_t> b = getKnownValue(select.getB());
    if (a && b)
      return Choice{select.getPredicate(), *a, *b};
  }
  // A carry that is added to constants.
  auto sum = getProducer<Iadd3Op>(word);
  if (!sum || !sum.has(Mod::X) || getTruth(sum.getCarryIn2()) != false)
    return std::nullopt;
  uint32_t total = 0;
  for (unsigned slot = 0; slot < 3; ++slot) {
    std::optional<uint32_t> term = getImmediate(sum.getSource(slot));
    if (!term)
      return std::nullopt;
    total += *term;
  }
  return Choice{sum.getCarryIn(), total + 1, total};
}

bool sass::combineTables(Combiner &combiner) {
  Inst root = combiner.getRoot();
  Opcode opcode = root.getOpcode();
  for (Value operand : root->getOperands()) {
    Inst inner = getDefiningInst(operand, opcode);
    // A mere complement is free to repeat.
    if (!inner || !(inner->getNumOperands() == 1 || operand.hasOneUse()) ||
        !getProducer(operand, opcode))
      continue;
    Inputs inputs;
    uint8_t table = inputs.evaluate(inner);
    if (inputs.sources.size() > 1 && !combiner.getAbsorbable(operand, opcode))
      continue;
    table = inputs.evaluate(root, operand, table);
    if (!inputs.fit())
      continue;
    inputs.sources.resize(3, opcode == Opcode::LOP3 ? imm(0) : truth(true));
    inputs.sources.push_back(Operand::immediate(table));
    if (combiner.replaceWith(InstSpec(opcode, {}, inputs.sources)))
      return true;
  }
  return false;
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

bool sass::isPlainComparison(Inst inst) {
  return inst.has(Mod::AND) && getTruth(inst.getSource(2)) == true;
}

/// A comparison of a choice between constants is the choice's condition.
static bool compareChoice(Combiner &combiner) {
  IsetpOp root(combiner.getRoot());
  std::optional<Choice> choice = getChoice(root.getA());
  if (!choice)
    return false;
  auto answer = [&](uint32_t bits) {
    InstSpec spec = root.getSpec();
    spec.sources[0] = imm(bits);
    return getTruth(fold(spec));
  };
  std::optional<bool> ifTrue = answer(choice->ifTrue),
                      ifFalse = answer(choice->ifFalse);
  return ifTrue && ifFalse &&
         combiner.replaceWith(ifTrue == ifFalse ? truth(*ifTrue)
                              : *ifTrue         ? choice->condition
                                                : ~choice->condition);
}

/// LOP3 can say whether its result is zero.
static bool compareBits(Combiner &combiner) {
  IsetpOp root(combiner.getRoot());
  auto logic = combiner.getAbsorbable<Lop3Op>(root.getA());
  if (!logic || !isZero(root.getB()) ||
      !(root.has(Mod::EQ) || root.has(Mod::NE)))
    return false;
  InstSpec spec = logic.getSpec();
  // A mask can move in place of the word that it tests.
  std::optional<uint32_t> mask = getMask(logic);
  std::optional<Funnel> shift = getFunnel(spec.sources[0]);
  if (mask && shift && *mask >> (32 - shift->amount) == 0) {
    spec.sources[0] = shift->low;
    spec.sources[1] = imm(*mask << shift->amount);
  }
  Source isSet = combiner.emit(spec.dropDest(0).addDest(1))->getResult(0);
  return combiner.replaceWith(root.has(Mod::NE) ? isSet : ~isSet);
}

bool sass::combineComparison(Combiner &combiner) {
  Inst root = combiner.getRoot();
  return isPlainComparison(root) && !root.has(Mod::EX) &&
         (compareChoice(combiner) || compareBits(combiner));
}

/// Makes the comparison `spec` give the opposite answer, if it can.
static bool invert(InstSpec &spec) {
  using Pair = std::pair<Mod, Mod>;
  static constexpr Pair integerOpposites[] = {
      {Mod::EQ, Mod::NE}, {Mod::LT, Mod::GE}, {Mod::LE, Mod::GT}};
  static constexpr Pair floatOpposites[] = {
      {Mod::EQ, Mod::NEU}, {Mod::NE, Mod::EQU}, {Mod::LT, Mod::GEU},
      {Mod::LE, Mod::GTU}, {Mod::GT, Mod::LEU}, {Mod::GE, Mod::LTU},
      {Mod::NUM, Mod::NaN}};
  Instruction &instruction = spec.instruction;
  if (instruction.has(Mod::EX))
    spec.sources[3] = ~spec.sources[3];
  Mod test = instruction.get(Field::Compare);
  for (auto [one, other] : instruction.opcode == Opcode::ISETP
                               ? ArrayRef(integerOpposites)
                               : ArrayRef(floatOpposites)) {
    if (test == one || test == other) {
      instruction.set(Field::Compare, test == one ? other : one);
      return true;
    }
  }
  return false;
}

/// Any function of a comparison and another predicate is an and, or, or xor of
/// the two or their complements, which the comparison can do itself.
static bool chain(Combiner &combiner, Inst comparison, uint8_t table,
                  const Source &other) {
  for (uint8_t first : {lutA, uint8_t(~lutA)}) {
    for (uint8_t second : {lutB, uint8_t(~lutB)}) {
      Mod operation = table == (first & second)   ? Mod::AND
                      : table == (first | second) ? Mod::OR
                      : table == (first ^ second) ? Mod::XOR
                                                  : Mod::None;
      if (operation == Mod::None)
        continue;
      InstSpec spec = comparison.getSpec();
      spec.instruction.set(Field::Combine, operation);
      spec.sources[2] = second == lutB ? other : ~other;
      return (first == lutA || invert(spec)) &&
             combiner.replaceWith(std::move(spec));
    }
  }
  return false;
}

static Inst getSingleUseComparison(Combiner &combiner, const Source &source) {
  for (Opcode opcode : {Opcode::ISETP, Opcode::FSETP, Opcode::DSETP})
    if (Inst comparison = combiner.getAbsorbable(source, opcode))
      return comparison;
  return {};
}

/// Repeating a comparison in each of its users costs no instruction, and keeps
/// one register in use in place of a predicate, of which there are only seven.
static Inst getRepeatableComparison(Combiner &, const Source &source) {
  Inst comparison = getProducer(source, Opcode::ISETP);
  return comparison && comparison->getNumOperands() == 1 &&
                 comparison->getNumResults() == 1 &&
                 isOnlyUsedBy(source.getValue(), Opcode::PLOP3)
             ? comparison
             : Inst();
}

bool sass::chainComparison(Combiner &combiner) {
  Inputs inputs;
  uint8_t table = inputs.evaluate(combiner.getRoot());
  if (inputs.sources.size() != 2)
    return false;
  for (auto find : {getSingleUseComparison, getRepeatableComparison})
    for (unsigned index : {1, 0})
      if (Inst comparison = find(combiner, inputs.sources[index]);
          comparison && isPlainComparison(comparison) &&
          chain(combiner, comparison,
                index ? applyTable(table, lutB, lutA, 0) : table,
                inputs.sources[!index]))
        return true;
  return false;
}
