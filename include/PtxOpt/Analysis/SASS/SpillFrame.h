//===- SpillFrame.h - The memory behind the spill slots ---------*- C++ -*-===//

#ifndef PTXOPT_ANALYSIS_SASS_SPILLFRAME_H
#define PTXOPT_ANALYSIS_SASS_SPILLFRAME_H

#include "PtxOpt/Analysis/SASS/SlotColoring.h"
#include "PtxOpt/Dialect/SASS/SASSOps.h"

namespace ptxopt::sass {

/// The cells that a function's spill slots need, how busy each is, and where
/// those lie that have been placed. In shared memory, a word is a column in
/// which no two lanes meet in a bank.
class SpillFrame {
public:
  struct Cell {
    /// One word or two.
    unsigned width;
    /// The accesses to each word in a call of the function.
    float traffic = 0;
    /// Shared or local, once it is placed.
    std::optional<Space> space;
    /// In bytes: of its first word, and from that to the second.
    unsigned offset = 0, step = 0;
  };

  /// Each thread may have `sharedWords`; see `getSharedSlotCapacity`.
  SpillFrame(FuncOp function, const Liveness &liveness, unsigned sharedWords);

  /// The spills as they were, those of the busiest cell first.
  SmallVector<Operation *> getSpills() const;
  /// Cells are numbered from the busiest.
  SlotColoring::Word getWord(Inst spill) const;
  const Cell &getCell(unsigned cell) const { return cells[cell]; }
  /// Whether `op` is a spill that stores what its word already holds.
  bool isRedundant(Operation *op) const {
    return Inst(op).is(Opcode::SPILL) && redundant.contains(op);
  }

  /// One register addresses columns of one width. A narrower cell would meet
  /// others in the banks.
  unsigned getColumnWidth() const { return columnWidth; }
  /// The bytes that one word of every thread takes.
  unsigned getColumnBytes() const { return columnBytes; }
  unsigned getSpareSharedWords() const { return sharedWords - numShared; }
  /// The words that busier cells, still to be placed, could use in columns.
  unsigned countBusierWords(unsigned cell) const;

  /// Gives `cell` the next columns, or the stack from `offset`.
  void placeInColumns(unsigned cell);
  void placeOnStack(unsigned cell, unsigned offset);
  unsigned getNumSharedWords() const { return numShared; }
  unsigned getNumLocalWords() const { return numLocal; }
  /// Whether a cell whose two words are next to each other starts there.
  bool hasWideCell(Space space, unsigned offset) const {
    return wideCells.contains({space, offset});
  }

  /// The shared address of this thread's first column; null until it has one.
  Value getSharedBase() const { return sharedBase; }
  void setSharedBase(Value base) { sharedBase = base; }

private:
  void place(unsigned cell, Space space, unsigned offset, unsigned step);

  SlotColoring coloring;
  DenseSet<Operation *> redundant;
  SmallVector<Cell> cells;
  /// Our number for each cell of `coloring`.
  SmallVector<unsigned> ranks;
  unsigned sharedWords, columnWidth = 1, columnBytes = 0;

  unsigned numShared = 0, numLocal = 0, firstUnplaced = 0;
  DenseSet<std::pair<Space, unsigned>> wideCells;
  Value sharedBase;
};

} // namespace ptxopt::sass

#endif // PTXOPT_ANALYSIS_SASS_SPILLFRAME_H
