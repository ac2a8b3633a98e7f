//===- Symbols.h - What the names in a PTX file mean ------------*- C++ -*-===//

#ifndef PTXOPT_LIB_TARGET_PTX_SYMBOLS_H
#define PTXOPT_LIB_TARGET_PTX_SYMBOLS_H

#include "Lexer.h"
#include "PtxOpt/Dialect/PTX/PTXOps.h"
#include <deque>

namespace ptxopt::ptx {

inline constexpr uint64_t maxParameterBytes = 32764;

/// A variable, a register or a parameter as it is written.
struct Declaration {
  Token name;
  /// `Mod::None` for `.reg`. A reference has its kind here, and no type.
  Mod space = Mod::None;
  Mod type = Mod::None;
  unsigned vectorSize = 1;
  uint64_t alignment = 0;
  /// The first is 0 for `name[]`.
  SmallVector<uint64_t, 1> dimensions;
  /// The count in `name<count>`.
  std::optional<uint64_t> count;
  bool isManaged = false;
  /// What `.unified` gives.
  DenseI64ArrayAttr uuid;
  /// Whether it is written `name[]`.
  bool isUnsized = false;
  /// Of a device function's parameter: the input that it starts in, and how
  /// many bytes of that precede it.
  unsigned firstInput = 0, skippedBytes = 0;

  uint64_t getElementSize() const {
    return llvm::divideCeil(getBitWidth(type), 8) * vectorSize;
  }
  /// In bytes; saturates.
  uint64_t getSize() const;
  uint64_t getAlignment() const {
    return std::max(alignment, getElementSize());
  }
  /// A parameter of a device function is passed as pieces of this many bits.
  unsigned getPieceWidth() const {
    return getSize() % 8 == 0 && getAlignment() >= 8 ? 64 : 32;
  }
  unsigned getNumPieces() const {
    return llvm::divideCeil(getSize(), getPieceWidth() / 8);
  }
};

struct Signature {
  SmallVector<Declaration, 0> results, parameters;
  FunctionType type;
  /// Whether a call passes the unsized array itself, as ptxas's objects do.
  bool isVariadic = false;

  /// See `prototypeName`.
  std::string getPrototype() const;
  /// A call may leave out such an array. The last input is the local address of
  /// a copy.
  bool endsInUnsizedArray() const {
    return !parameters.empty() && parameters.back().isUnsized;
  }
};

struct Symbol {
  enum Kind : uint8_t {
    Register,
    /// The registers `name0`, `name1` and on.
    RegisterRange,
    /// A `.param` of a device function or a call, which lives in registers.
    Parameter,
    KernelParameter,
    Local,
    Global,
    Function,
    Prototype,
    BranchTargets,
  };

  bool isRegister() const { return kind == Register || kind == RegisterRange; }

  Kind kind;
  Declaration declaration;
  /// The first of its registers or pieces, or a kernel parameter's offset.
  unsigned index = 0;
  /// Of a `Parameter`: the function was called with it.
  bool isInput = false;
  /// Of a `Parameter`: the function returns it.
  bool isResult = false;
  /// Of a `Parameter`: something has used its pieces.
  bool isTouched = false;
  /// Where a `Local` is, or a `Parameter` once its address is taken.
  Value address;
  /// Of a `Global` or a `Function`.
  Operation *op = nullptr;
  /// Of a `Function`, a `Prototype` or a `Global` that lists functions.
  const Signature *signature = nullptr;
  /// Of `BranchTargets`.
  SmallVector<Token, 0> labels;
  /// Of a `RegisterRange`: the first register of each member that is in use.
  DenseMap<unsigned, unsigned> members{};

  unsigned depth = 0;
  /// How many symbols its scopes held before it.
  unsigned ordinal = 0;
  Symbol *shadowed = nullptr;
};

/// The names that are visible, with those of inner scopes hiding the others.
class Scopes {
public:
  Scopes() = default;
  /// Scopes within `outer`, of which they see the first `numVisible` symbols.
  Scopes(const Scopes &outer, unsigned numVisible)
      : outer(&outer), numVisible(numVisible) {}

  unsigned getNumSymbols() const { return symbols.size(); }
  unsigned getDepth() const { return marks.size(); }
  void push() { marks.push_back(symbols.size()); }
  void pop();

  /// Null if the innermost scope has that name already.
  Symbol *declare(Symbol::Kind kind, const Declaration &declaration);
  /// For a member of a range, gives the range and sets `member`.
  Symbol *find(StringRef name, unsigned &member) const;
  Symbol *find(StringRef name) const;

private:
  DenseMap<StringRef, Symbol *> &getTable(Symbol::Kind kind) {
    return kind == Symbol::RegisterRange ? ranges : names;
  }

  Symbol *findOutside(StringRef name) const;

  const Scopes *outer = nullptr;
  unsigned numVisible = 0;
  std::deque<Symbol> symbols;
  SmallVector<size_t> marks;
  DenseMap<StringRef, Symbol *> names, ranges;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_SYMBOLS_H
