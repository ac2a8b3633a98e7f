//===- Selector.h - What the selection of each family works with *- C++ -*-===//
//
// A ptx value stands for its words: one for an i1, i16 or i32, two for an i64,
// four for an i128. A word is a register, an immediate or a place in a constant
// bank, so the last two fold into whatever uses them. It has no flag but for
// `!` on a predicate, since a minus sign means one thing to an integer
// instruction and another to a float one. The high half of an i16 is undefined.
//
// Selection may look through the ptx ops that define an operand. What that
// leaves unused is removed afterwards, and what it computes twice is shared.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_CONVERSION_PTXTOSASS_SELECTOR_H
#define PTXOPT_CONVERSION_PTXTOSASS_SELECTOR_H

#include "Layout.h"
#include "PtxOpt/Analysis/PTX/Access.h"
#include "PtxOpt/Dialect/SASS/Builder.h"
#include "PtxOpt/Support/TargetInfo.h"
#include "Requests.h"

namespace ptxopt::sass {

/// Where an access goes.
struct Address {
  Space space;
  /// RZ or registers: a pair in global and generic memory, else one.
  Source base;
  /// Fits the instructions' signed 24 bits.
  int32_t offset = 0;
  /// As in `InstProperties`.
  uint16_t object = 0;
};

/// Builds the body of one `sass.func`.
class Selector : public Builder {
public:
  Selector(const Layout &layout, Requests &requests, FuncOp function);

  /// Selects every reachable instruction of `source`.
  LogicalResult run(ptx::FuncOp source);
  FuncOp getFunction() { return function; }
  const Layout &getLayout() { return layout; }
  Requests &getRequests() { return requests; }
  ptx::AliasAnalysis &getAliases() { return *aliases; }
  /// The most bytes that a lane touches at an address of the current
  /// instruction, unless that is an ordered one.
  unsigned getAccessBytes();

  /// The words of a ptx value, and the only word of a narrow one.
  Words get(Value value) const { return words.at(value); }
  Source getWord(Value value) const { return words.at(value).front(); }
  /// The words of several values, one after the other.
  Words get(ValueRange values) const;
  /// The source of an f64 instruction that reads `pair`.
  Source getDouble(ArrayRef<Source> pair);
  /// The words of an integer of `type`, extended if it is narrower than one.
  Words getExtended(Value value, ptx::Mod type);
  /// Says what a result of the current instruction is.
  void set(Value value, ArrayRef<Source> newWords);
  /// Shares `newWords` out among several results.
  void set(ValueRange values, ArrayRef<Source> newWords);
  /// Shares `newWords` out among all results. False if there are no words.
  bool setResults(ArrayRef<Source> newWords);

  /// Reports that the current instruction cannot be compiled. Its results need
  /// not be set.
  void fail(const Twine &reason);

  /// The guard of the current instruction; empty if it has none.
  Source getGuard() const { return guard; }
  /// Emits `spec` under that guard.
  Inst emitGuarded(InstSpec spec);

  /// Branches around `body`, and gives what it gives where `condition` holds
  /// and `otherwise` elsewhere. Nothing else from `body` may be used after it.
  Words emitIf(const Source &condition, ArrayRef<Source> otherwise,
               function_ref<Words()> body, bool isUnlikely = false);
  /// Runs `body` on a state that starts as `initial`, until it returns a false
  /// predicate. Gives the state as `body` last left it.
  Words emitLoop(ArrayRef<Source> initial,
                 function_ref<Source(Words &state)> body);

  /// The address `base + offset` in `space`, with constant terms and the
  /// offsets of variables moved into the immediate.
  Address getAddress(Space space, Value base, int64_t offset);
  /// A special register that never changes, read once on entry.
  Source getSpecialRegister(Mod name);
  /// The shared address at which this block's variables start.
  Source getSharedBase();
  /// What `body` computes, at the start of the function.
  Source emitOnEntry(function_ref<Source()> body);
  /// A word of the frame that holds where the next `alloca` ends.
  Address getAllocaCursor();
  /// The local address at which a callee can leave results of that size.
  Source getResultArea(unsigned bytes);
  /// Whether the function has a fence that acquires and does not release.
  bool hasAcquireFence();

  /// Where an edge to the ptx block `target` goes, with `arguments`.
  Successor getSuccessor(Block *target, ValueRange arguments);
  void emitBranch(const Source &condition, Successor taken, Successor other,
                  bool isUnlikely = false);
  SmallVector<Value, 4> toRegisters(ArrayRef<Source> list);

  /// Its words, and the same in uniform registers, for the next access to use.
  std::pair<Words, Source> lastCachePolicy;

private:
  LogicalResult selectInst(ptx::Inst inst);
  LogicalResult verifyAvailable();
  void createBlocks(ArrayRef<Block *> sources, bool takesResultArea);
  Block *appendBlock(ValueRange arguments);
  /// Gives the offset of `bytes` more.
  int32_t extendFrame(unsigned bytes, unsigned alignment);

  const Layout &layout;
  Requests &requests;
  FuncOp function;
  std::optional<ptx::AliasAnalysis> aliases;
  /// Words are too large to leave buckets of them empty.
  llvm::MapVector<Value, Words> words;
  DenseMap<Block *, Block *> blocks;
  llvm::SmallDenseMap<Mod, Source> specialRegisters;
  Source sharedBase;
  std::optional<Address> allocaCursor;
  unsigned resultOffset = 0, resultBytes = 0;
  std::optional<bool> foundAcquireFence;
  /// The last instruction that `emitOnEntry` made.
  Operation *prologueEnd = nullptr;

  ptx::Inst current;
  Source guard;
  bool hasFailed = false;
};

/// The words at `first`, a place in a constant bank.
Words getConstantWords(Operand first, unsigned count);
/// How many words a ptx value of `type` has.
inline unsigned getNumWords(Type type) {
  return llvm::divideCeil(type.getIntOrFloatBitWidth(), 32);
}
unsigned getNumWords(TypeRange types);
/// The truth table of `.and`, `.or` or `.xor`.
uint8_t getLogicTable(ptx::Mod operation);
/// The results of a `set` or `setp` of one lane, whose comparison gave `holds`.
Words finishComparison(Selector &selector, ptx::Inst inst, const Source &holds);
/// Calls `callee` or else `target`, and gives `numResults` words. An empty
/// argument is undefined.
Words emitCall(Selector &selector, FlatSymbolRefAttr callee,
               ArrayRef<Source> target, Words arguments, unsigned numResults);

/// Selects `inst` and returns true, or returns false with nothing done if it is
/// of a form that the function does not know.
using SelectFunction = bool(Selector &selector, ptx::Inst inst);
SelectFunction *getSelectFunction(ptx::Opcode opcode, Generation generation);

SelectFunction selectAddress, selectApproximate, selectAsyncCopy, selectAtomic,
    selectBarrier, selectBits, selectControl, selectDivision, selectFloat,
    selectFloatConversion, selectHalf, selectInteger, selectIntegerDivision,
    selectMatrix, selectMbarrier, selectMbarrierInMemory, selectMemory,
    selectSpecialRegister, selectSquareRoot, selectTensorMap, selectTexture,
    selectValue, selectVideo, selectWarp, selectWarpgroup, selectWmma;

} // namespace ptxopt::sass

#endif // PTXOPT_CONVERSION_PTXTOSASS_SELECTOR_H
