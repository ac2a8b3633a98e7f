//===- SSABuilder.h - From registers to values ------------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_SSABUILDER_H
#define PTXOPT_LIB_TARGET_PTX_SSABUILDER_H

#include "PtxOpt/Dialect/PTX/PTXOps.h"

namespace ptxopt::ptx {

/// Builds a function's body in the order of its text, block after block.
class SSABuilder : public InstBuilder {
public:
  explicit SSABuilder(FuncOp function);

  /// Returns the number of the first new register.
  unsigned addRegisters(unsigned count, unsigned width);
  Value read(unsigned reg);
  void write(unsigned reg, Value value);
  /// As `constant`, but made once in a block.
  Value getConstant(unsigned width, uint64_t bits);
  Value getUndefined(unsigned width);

  /// The i16 with the low bytes of `low` and `high`.
  Value joinBytes(Value low, Value high);
  /// An i16 whose low byte is the high or the low one of `pair`.
  Value getByte(Value pair, bool isHigh);

  /// A block that stands last in the function until it is started.
  Block *addBlock();
  /// The current block must have its terminator.
  void startBlock(Block *block);
  /// Inserts at the end of the entry block, which runs before any of the text.
  InstBuilder atEntry() {
    return InstBuilder(getLoc(), body.front().getTerminator());
  }

  /// Connects the reads with the writes that reach them.
  void finish();

private:
  struct Register {
    Type type;
    /// What it was last set to, and in which block.
    Value value;
    Block *block = nullptr;
    /// What reads stand for until `finish`, if no write precedes them in their
    /// block. It is also the register's value on entry.
    Value placeholder;
  };
  struct Write {
    unsigned reg;
    Value value;
  };

  void recordWrites();
  void mergeStraightLines();

  Region &body;
  std::vector<Register> registers;
  SmallVector<unsigned> written;
  /// The last write of each register in each block.
  std::vector<std::pair<Block *, SmallVector<Write, 0>>> writes;
  DenseMap<std::pair<unsigned, uint64_t>, Value> constants;
  llvm::SmallDenseMap<unsigned, Value> undefined;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_SSABUILDER_H
