//===- Inst.h - The op class of every sass instruction ----------*- C++ -*-===//
//
// Every value is one register: 32 bits or a predicate. A wide slot takes
// several. An op's operands are, in order: the registers of its sources, its
// guard, its tied old values, and the arguments of its successors.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_SASS_INST_H
#define PTXOPT_DIALECT_SASS_INST_H

#include "PtxOpt/Dialect/SASS/Instruction.h"
#include "PtxOpt/Dialect/SASS/SASSDialect.h"
#include "PtxOpt/Support/Prefetch.h"
#include "PtxOpt/Support/TableOp.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"

namespace ptxopt::sass {

inline constexpr unsigned stackPointerRegister = 1;

/// The register file that a slot holds unless it is told otherwise.
inline RegisterFile getDefaultFile(const SlotInfo &slot) {
  unsigned first = llvm::countr_zero(slot.accepts);
  return first < numRegisterFiles ? RegisterFile(first) : RegisterFile::General;
}

/// The contents of a source slot or a guard, with the values that it reads.
struct Source {
  Operand operand;
  SmallVector<Value, 2> values;

  Source() = default;
  Source(Operand operand) : operand(operand) {}
  Source(Value value) : Source(ValueRange(value)) {}
  Source(OpResult value) : Source(Value(value)) {}
  Source(BlockArgument value) : Source(Value(value)) {}
  /// A tuple, low word first.
  explicit Source(ValueRange tuple);

  explicit operator bool() const { return !operand.isNone(); }
  /// The value, if the slot holds exactly one; its flags are not looked at.
  Value getValue() const { return values.size() == 1 ? values[0] : Value(); }
  /// The value, if the slot holds exactly one and leaves it as it is.
  Value getPlainValue() const {
    return operand.flags || operand.swizzle != Swizzle::None ? Value()
                                                             : getValue();
  }

  Source operator-() const { return toggled(Operand::Negate); }
  /// Inverts data or a predicate.
  Source operator~() const { return toggled(Operand::Not); }
  /// It could be read as `~`, or as a test for an empty slot.
  void operator!() const = delete;
  Source abs() const;
  Source swizzled(Swizzle swizzle) const;
  bool operator==(const Source &) const = default;

private:
  Source toggled(Operand::Flag flag) const;
};

struct Successor {
  Block *block;
  SmallVector<Value, 4> arguments;
};

/// An instruction outside the IR: what `Inst::create` takes, and what
/// `Inst::getSpec` gives for changing and creating again.
struct InstSpec {
  /// Leaves the sources empty.
  explicit InstSpec(const Instruction &instruction)
      : instruction(instruction) {}
  /// The first dest is a result, unless there is none; the others are unused.
  /// Sources left out at the end keep their defaults.
  InstSpec(Opcode opcode, ArrayRef<Mod> modifiers = {},
           ArrayRef<Source> sources = {});

  /// Makes dest `slot` a result. The defaults come from the table.
  InstSpec &addDest(unsigned slot, std::optional<RegisterFile> file = {},
                    unsigned width = 0);
  /// Makes dest `slot` write RZ or PT.
  InstSpec &dropDest(unsigned slot);
  InstSpec &setGuard(Source predicate, ValueRange oldValues = {});

  /// `instruction` with the guard and the sources filled in.
  Instruction getInstruction() const;
  bool isEncodable() const { return sass::isEncodable(getInstruction()); }

  /// Opcode, modifiers, dests and control.
  Instruction instruction;
  SmallVector<Source, 5> sources;
  Source guard;
  /// What the results are where the guard is false: one each, or none.
  SmallVector<Value, 2> tied;
  SmallVector<Successor, 0> successors;
  /// If empty, they follow from the dests and name no register.
  SmallVector<Type, 2> resultTypes;
  /// As in `InstProperties`.
  uint16_t object = 0;
  bool unlikely = false;
  RareAttributes attributes;
};

/// What an access is known to stay within. The numbers below these are for the
/// user's variables, and 0 is for an access of which nothing is known.
enum MemoryObject : uint16_t {
  /// Some variable of the user's, or their dynamic shared memory.
  UserObject = 0xfffb,
  /// Unknown, and also reaching what other lanes access at this instruction.
  AllLanesObject,
  /// A local array that has moved to shared memory.
  ScratchObject,
  /// The words that the caller passed on the stack, or the sum that gives their
  /// address. Its offset leaves out the frame until calls are lowered.
  CallerWordsObject,
  /// Spill slots, which no other access reaches.
  SpillObject,
};

/// Whether accesses to these two objects may touch the same bytes.
inline bool mayOverlap(uint16_t a, uint16_t b) {
  auto [low, high] = std::minmax(a, b);
  if (low == high || high == SpillObject)
    return low == high;
  return !low || low == AllLanesObject || high == AllLanesObject ||
         high == UserObject;
}

struct InstProperties {
  Instruction instruction;
  /// A `MemoryObject`, or the number of a variable.
  uint16_t object = 0;
  uint8_t numTied = 0;
  /// On a guarded terminator: the guard is almost never true.
  bool unlikely = false;
  /// The arguments of successor 0. The rest go to the last successor.
  uint32_t numTakenArguments = 0;
  /// Such as a call's `callee`. InstProperties.cpp lists them.
  RareAttributes attributes;

  bool operator==(const InstProperties &) const = default;
};

/// What MLIR asks of a class with properties, shared by `Inst` and by the class
/// that registers the terminators.
struct InstPropertyHooks {
  using Properties = InstProperties;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  static LogicalResult
  setPropertiesFromAttr(Properties &properties, Attribute attribute,
                        function_ref<InFlightDiagnostic()> emitError);
  static Attribute getPropertiesAsAttr(MLIRContext *context,
                                       const Properties &properties);
  static LogicalResult readProperties(DialectBytecodeReader &reader,
                                      OperationState &state);
  static llvm::hash_code computePropertiesHash(const Properties &properties);

  /// `MutableOperandRange` keeps `numTakenArguments` current under this name.
  static constexpr StringLiteral takenArgumentsName = "takenArguments";
  static std::optional<Attribute> getInherentAttr(MLIRContext *context,
                                                  const Properties &properties,
                                                  StringRef name);
  static void setInherentAttr(Properties &properties, StringRef name,
                              Attribute value);
  static void populateInherentAttrs(MLIRContext *, const Properties &properties,
                                    NamedAttrList &attributes) {
    attributes.append(properties.attributes.getAll());
  }
  static LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &,
                                           function_ref<InFlightDiagnostic()>) {
    return success();
  }
};

/// Any op in the body of a `sass.func`, terminators included.
///
/// A guarded terminator has one more successor, the last: where the threads go
/// whose guard is false. The successors of `sass.brx` take no arguments.
class Inst : public Op<Inst, OpTrait::ZeroRegions, OpTrait::VariadicResults,
                       OpTrait::VariadicOperands, BytecodeOpInterface::Trait,
                       MemoryEffectOpInterface::Trait>,
             public InstPropertyHooks {
public:
  using InstPropertyHooks::computePropertiesHash;
  using InstPropertyHooks::getPropertiesAsAttr;
  using InstPropertyHooks::Properties;
  using InstPropertyHooks::setPropertiesFromAttr;
  using Op::Op;
  using Op::print;

  static StringRef getOperationName() { return "sass.inst"; }
  static bool classof(Operation *op) {
    return findTableRow(op->getName(), instructionTable);
  }

  static Inst create(OpBuilder &builder, Location location,
                     const InstSpec &spec);
  InstSpec getSpec();

  Properties &getProperties() {
    return *getOperation()->getPropertiesStorage().as<Properties *>();
  }
  Instruction &getInstruction() { return getProperties().instruction; }
  Opcode getOpcode() { return getInstruction().opcode; }
  const InstructionInfo &getInfo() { return getInstruction().getInfo(); }
  Control &getControl() { return getInstruction().control; }
  bool is(Opcode opcode) { return getOpcode() == opcode; }
  bool has(Mod modifier) { return getInstruction().has(modifier); }
  Mod get(Field field) { return getInstruction().get(field); }

  unsigned getNumDests() { return getInfo().dests.size(); }
  /// The results of dest `slot`; empty if it writes RZ or PT.
  ResultRange getDest(unsigned slot);

  unsigned getNumSources() { return getInfo().sources.size(); }
  Source getSource(unsigned slot);
  MutableArrayRef<OpOperand> getSourceOperands(unsigned slot);
  void setSource(unsigned slot, const Source &source);

  bool isGuarded() { return !getInstruction().guard.isNone(); }
  Source getGuard();
  MutableArrayRef<OpOperand> getTiedOperands();
  /// Replaces both the guard and the tied old values.
  void setGuard(const Source &predicate, ValueRange oldValues = {});

  /// The operands that the instruction itself reads: all but the arguments of
  /// its successors.
  MutableArrayRef<OpOperand> getReadOperands();
  /// The first operand passed to successor `index`, and how many there are.
  std::pair<unsigned, unsigned> getSuccessorOperandSpan(unsigned index);
  MutableArrayRef<OpOperand> getSuccessorOperands(unsigned index);
  void setSuccessorArguments(unsigned index, ValueRange arguments);
  void addSuccessorArgument(unsigned index, Value argument);

  /// Whether its results name their registers.
  bool isAllocated() {
    return getNumResults() && getRegisterType(getResult(0)).isAssigned();
  }
  /// Whether it is an access that other threads may observe as it happens.
  bool isVolatile();
  /// Whether it may be dropped when its results are unused.
  bool isRemovable();
  /// Whether its results depend on its operands alone, wherever it stands.
  bool isPure();
  /// Whether it loads from memory that does not change while the kernel runs.
  bool isInvariantLoad();

  /// The instruction with the register numbers that its values' types give.
  Instruction resolve();

  static ParseResult parse(OpAsmParser &parser, OperationState &state);
  void print(OpAsmPrinter &printer);
  LogicalResult verify();
  void writeProperties(DialectBytecodeWriter &writer);
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects);

private:
  /// Where the registers of source `slot` start; past the last slot, the guard.
  unsigned getSourceIndex(unsigned slot);
  unsigned getTiedIndex();
};

/// Creates an unguarded `sass.bra`; it serves as a `BranchBuilder`.
void createBranch(OpBuilder &builder, Location location, Block *target,
                  ValueRange arguments);

/// The instruction that defines `value`, if there is one and it is `opcode`.
inline Inst getDefiningInst(Value value, Opcode opcode) {
  Inst inst = value ? value.getDefiningOp<Inst>() : Inst();
  return inst && inst.is(opcode) ? inst : Inst();
}

inline Inst getTerminator(Block *block) { return cast<Inst>(block->back()); }

/// The instructions of `block`, for a range-based loop.
inline auto getInsts(Block &block) { return getPrefetched<Inst>(block); }

} // namespace ptxopt::sass

template <>
struct mlir::OpRewritePattern<ptxopt::sass::Inst>
    : ptxopt::AnyRowPattern<ptxopt::sass::Inst> {
  using Base = OpRewritePattern;
  using AnyRowPattern::AnyRowPattern;
};

#endif // PTXOPT_DIALECT_SASS_INST_H
