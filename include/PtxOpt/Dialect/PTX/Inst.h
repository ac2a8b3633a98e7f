//===- Inst.h - The op class of every ptx instruction -----------*- C++ -*-===//
//
// Values are plain bits: i1, i16, i32, i64 or i128. Their widths are those of
// the instruction's types, with 8-bit data in an i16: `ld.s8` and `cvt.s8.s32`
// extend to 16 bits, and `st.u8` and `cvt.u32.u8` ignore the upper 8.
//
// An instruction has the dest and source slots that its record lists, in PTX's
// order. A slot holds one value, the elements of a vector, or nothing if it is
// left out. The op's results are the dests' values. Its operands are the
// sources' values, then the guard, then the arguments of its successors.
//
//   ld.v2       d0, d1      = [base + offset], policy?
//   st.v2                     [base + offset], {b0, b1}, policy?
//   setp        p, q?       = a, b, c?
//   add.cc      d, carry    = a, b
//   madc        d, carry?   = a, b, c, carry
//   shfl.sync   d, p?       = a, lane, clamp, mask
//   mma         d...        = {a...}, {b...}, {c...}
//   wgmma       d...        = {old d...}, descriptor or {a...}, descriptor, ...
//   tex         d..., p?    = [handle], {coordinates...}, ...
//   call        results...  = target?, {arguments...}
//
// An address's base is an i64, or an i32 outside global memory; that of
// `[name]` is a `ptx.address`, `ptx.param` or `ptx.local`. A `ptx.local` stands
// in the entry block. Immediates are results of `ptx.const`, and `!p` of
// `not.pred`. There is no `mov`: Values.td lists what it becomes.
//
// Only an instruction with effects has a guard. Its results are undefined where
// the guard is false. Calls and terminators have none, and a kernel ends in
// `exit`. The successors of `brx.idx` take no arguments.
//
// Synonyms have one spelling: `shared::cta` is `shared`, `bar` is
// `barrier.aligned`, `membar` is `fence.sc`, floating `mad` is `fma`, the
// comparisons `lo`, `ls`, `hi` and `hs` are `lt` to `ge`, and `weak` is
// dropped.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_DIALECT_PTX_INST_H
#define PTXOPT_DIALECT_PTX_INST_H

#include "PtxOpt/Dialect/PTX/InstructionTable.h"
#include "PtxOpt/Support/Prefetch.h"
#include "PtxOpt/Support/TableOp.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace ptxopt::ptx {

/// The contents of a source slot.
struct Source {
  SmallVector<Value, 1> values;
  /// Of an address.
  int32_t offset = 0;

  Source() = default;
  /// A null value leaves the slot empty.
  Source(Value value, int32_t offset = 0) : offset(offset) {
    if (value)
      values.push_back(value);
  }
  Source(OpResult value) : Source(Value(value)) {}
  Source(BlockArgument value) : Source(Value(value)) {}
  explicit Source(ValueRange list) : values(list) {}
};

struct Successor {
  Block *block;
  SmallVector<Value, 4> arguments;
};

/// An instruction outside the IR: what `Inst::create` takes, and what
/// `Inst::getSpec` gives for changing and creating again.
struct InstSpec {
  /// Modifiers may come in any order, but for types, spaces and layouts.
  /// Sources left out at the end are empty.
  InstSpec(Opcode opcode, Modifiers modifiers = {},
           ArrayRef<Source> sources = {})
      : opcode(opcode), modifiers(modifiers), sources(sources) {}

  Opcode opcode;
  Modifiers modifiers;
  SmallVector<Source, 4> sources;
  Value guard;
  SmallVector<Successor, 0> successors;
  /// If empty, they follow from the table, without the optional dests.
  SmallVector<Type, 2> resultTypes;
  /// As in `InstProperties`.
  uint64_t immediate = 0;
  FlatSymbolRefAttr symbol;
  RareAttributes attributes;
};

struct InstProperties {
  static constexpr unsigned maxSources = 10;

  /// Of `const`, `param`, `local`, `sreg` and `sample`.
  uint64_t immediate = 0;
  /// Of `address` and of a direct `call`.
  FlatSymbolRefAttr symbol;
  /// `prototype` on an indirect call, `stack_offset` on a `local`.
  RareAttributes attributes;
  /// Of the address slots, in order.
  std::array<int32_t, 3> offsets = {};
  /// The arguments of successor 0. The rest go to successor 1.
  uint32_t numTakenArguments = 0;
  Modifiers modifiers;
  /// The operands in each source slot and in those before it.
  std::array<uint16_t, maxSources> sourceEnds = {};
  bool isGuarded = false;

  bool operator==(const InstProperties &) const = default;
};

/// Any op in the body of a `ptx.func`. Terminators also implement
/// `BranchOpInterface`.
class Inst : public Op<Inst, OpTrait::ZeroRegions, OpTrait::VariadicResults,
                       OpTrait::VariadicOperands> {
public:
  using Op::Op;

  static StringRef getOperationName() { return "ptx.inst"; }
  static bool classof(Operation *op) {
    return findTableRow(op->getName(), ArrayRef(instructionTable));
  }

  static Inst create(OpBuilder &builder, Location location,
                     const InstSpec &spec);
  InstSpec getSpec();
  /// What the verifier would say of it, or nothing if it is valid.
  std::string findFault();

  InstProperties &getProperties() {
    return *getOperation()->getPropertiesStorage().as<InstProperties *>();
  }
  const InstructionInfo &getInfo() {
    return *static_cast<const InstructionInfo *>(
        getOperation()->getName().getTypeID().getAsOpaquePointer());
  }
  Opcode getOpcode() { return Opcode(&getInfo() - instructionTable.data()); }
  bool is(Opcode opcode) { return getOpcode() == opcode; }
  bool is(InstructionInfo::Trait trait) { return getInfo().is(trait); }
  /// The name with its modifiers, such as "ld.global.f32".
  std::string getSpelling();

  const Modifiers &getModifiers() { return getProperties().modifiers; }
  void setModifiers(const Modifiers &modifiers);
  bool has(Mod modifier) { return getModifiers().has(modifier); }
  Mod get(Field field, unsigned index = 0) {
    return getModifiers().get(field, index);
  }
  /// Type 0 is that of the result, where an instruction has several.
  Mod getType(unsigned index = 0) { return get(Field::Type, index); }
  /// `Mod::None` for a generic address.
  Mod getSpace() { return get(Field::Space); }
  Mod getRounding() { return get(Field::Rounding); }
  unsigned getVectorSize() { return getModifiers().getVectorSize(); }

  Value getResult(unsigned index = 0) { return (*this)->getResult(index); }
  ResultRange getDest(unsigned slot);

  unsigned getNumSources() { return getInfo().sources.size(); }
  MutableArrayRef<OpOperand> getSourceOperands(unsigned slot) {
    auto &ends = getProperties().sourceEnds;
    unsigned begin = slot ? ends[slot - 1] : 0;
    return (*this)->getOpOperands().slice(begin, ends[slot] - begin);
  }
  OperandRange getSources(unsigned slot) {
    MutableArrayRef<OpOperand> operands = getSourceOperands(slot);
    return {operands.data(), ptrdiff_t(operands.size())};
  }
  /// The slot's first value, or null if it is empty.
  Value getSource(unsigned slot) {
    MutableArrayRef<OpOperand> operands = getSourceOperands(slot);
    return operands.empty() ? Value() : operands[0].get();
  }
  /// The value of a slot that the table marks as constant.
  uint64_t getConstantSource(unsigned slot);
  /// The offset of the address in `slot`.
  int32_t getOffset(unsigned slot = 0);
  void setAddress(unsigned slot, Value base, int32_t offset);

  /// Null if there is none.
  Value getGuard();
  void setGuard(Value guard);

  uint64_t getImmediate() { return getProperties().immediate; }
  FlatSymbolRefAttr getSymbol() { return getProperties().symbol; }
  SpecialRegister getSpecialRegister() {
    return SpecialRegister(getImmediate());
  }
  uint32_t getLocalSize() { return getImmediate(); }
  uint32_t getLocalAlignment() { return getImmediate() >> 32; }

  MutableArrayRef<OpOperand> getSuccessorOperands(unsigned index);
  void setSuccessorArguments(unsigned index, ValueRange arguments);
  void addSuccessorArgument(unsigned index, Value argument);

  /// The table's traits, with `Volatile` and `Orders` as the modifiers add
  /// them.
  uint16_t getTraits();
  /// Whether its results depend on its operands alone, wherever it stands.
  bool isPure();
  /// Whether it may be dropped when its results are unused.
  bool isRemovable();
  /// Whether it loads from memory that does not change while the kernel runs.
  bool isInvariantLoad();
};

inline unsigned getWidth(Value value) {
  return cast<IntegerType>(value.getType()).getWidth();
}

/// The instruction that defines `value`, if there is one and it is `opcode`.
inline Inst getDefiningInst(Value value, Opcode opcode) {
  Inst inst = value ? value.getDefiningOp<Inst>() : Inst();
  return inst && inst.is(opcode) ? inst : Inst();
}

/// The bits of `value`, zero-extended, if it is a constant.
inline std::optional<uint64_t> getConstant(Value value) {
  if (Inst inst = getDefiningInst(value, Opcode::Const))
    return inst.getImmediate();
  return std::nullopt;
}

inline Inst getTerminator(Block *block) { return cast<Inst>(block->back()); }

/// The instructions of `block`, for a range-based loop.
inline auto getInsts(Block &block) { return getPrefetched<Inst>(block); }

/// Creates instructions at one location.
class InstBuilder : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  /// Inserts before `inst`, at its location.
  explicit InstBuilder(Inst inst) : ImplicitLocOpBuilder(inst.getLoc(), inst) {}

  Inst inst(const InstSpec &spec) {
    return Inst::create(*this, getLoc(), spec);
  }
  /// The first result of a new instruction.
  Value value(Opcode opcode, Modifiers modifiers, ArrayRef<Source> sources) {
    return inst({opcode, modifiers, sources}).getResult();
  }

  /// `bits` is truncated to `width`.
  Value constant(unsigned width, uint64_t bits);
  Value undef(unsigned width);
  Value address(unsigned width, FlatSymbolRefAttr symbol);
  Value param(unsigned width, unsigned offset);
  Value local(uint32_t size, uint32_t alignment);
  Value special(SpecialRegister reg);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value pack(ValueRange parts);
  ResultRange unpack(Value whole, unsigned numParts);
  /// Truncates or extends `value`, unless it has that width.
  Value resize(Value value, unsigned width, bool isSigned = false);

  Inst branch(Successor successor);
  Inst branch(Value condition, Successor ifTrue, Successor ifFalse,
              Modifiers modifiers = {});

private:
  Value leaf(Opcode opcode, unsigned width, uint64_t immediate = 0,
             FlatSymbolRefAttr symbol = {});
};

} // namespace ptxopt::ptx

template <>
struct mlir::OpRewritePattern<ptxopt::ptx::Inst>
    : ptxopt::AnyRowPattern<ptxopt::ptx::Inst> {
  using Base = OpRewritePattern;
  using AnyRowPattern::AnyRowPattern;
};

#endif // PTXOPT_DIALECT_PTX_INST_H
