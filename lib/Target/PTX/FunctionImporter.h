//===- FunctionImporter.h - The body of a function --------------*- C++ -*-===//
//
// Each statement becomes IR as soon as it is parsed. Statements.cpp has scopes,
// labels and branches, Operands.cpp parses operands and reads and writes them,
// Instructions.cpp fits them to the table, and Parameters.cpp has calls.
//
//===----------------------------------------------------------------------===//

#ifndef PTXOPT_LIB_TARGET_PTX_FUNCTIONIMPORTER_H
#define PTXOPT_LIB_TARGET_PTX_FUNCTIONIMPORTER_H

#include "Bodies.h"
#include "Expression.h"
#include "SSABuilder.h"

#include <map>

namespace ptxopt::ptx {

/// A scalar operand, or the base of an address.
struct Operand {
  enum Kind : uint8_t { Register, Variable, Special, Constant, Sink };

  Kind kind = Constant;
  Token token;
  Symbol *symbol = nullptr;
  /// The register, or the `SpecialRegister`.
  unsigned index = 0;
  Literal literal;
  int64_t offset = 0;
  /// Written as `array[index]`, which is an address even without brackets.
  bool isElement = false;
  /// The bytes that a register in that index adds, as an i64.
  Value displacement;
  /// Such as "b0" in a video instruction.
  StringRef selector;
  /// Written after `!`, after `-`, and within `generic()`.
  bool isInverted = false, isNegated = false, isGeneric = false;
  /// The elements of a vector register, if none is picked.
  unsigned numElements = 0;
};

/// What stands between two commas.
struct Argument {
  enum Kind : uint8_t { Scalar, Vector, Address, Coordinates };

  bool isAddress() const {
    return kind == Address || (kind == Scalar && operands.front().isElement);
  }

  Kind kind = Scalar;
  /// Written after `|`, as a second dest.
  bool followsBar = false;
  /// An address that `.unified` follows.
  bool isUnified = false;
  SmallVector<Operand, 1> operands;
};

/// What an instruction asks of an operand.
struct OperandType {
  /// 0 for whatever the operand has.
  unsigned width;
  TypeKind kind = TypeKind::Bits;
  /// Whether a wider register will do.
  bool isRelaxed = false;

  static OperandType get(Mod type, bool isRelaxed = false) {
    return {getBitWidth(type), getInfo(type).kind, isRelaxed};
  }
  unsigned getValueWidth() const { return width == 8 ? 16 : width; }
};

class FunctionImporter : Importer {
public:
  FunctionImporter(FileFacts &file, const Scopes &topLevel, Body &body)
      : Importer(file, body.lexer, Scopes(topLevel, body.numVisible),
                 *body.variables),
        function(body.function), signature(*body.signature),
        numHoisted(body.numHoisted), spellings(*file.spellings),
        builder(function), carry(builder.addRegisters(2, 1)) {}

  /// Parses from `{` to `}`.
  ParseResult run(bool keepsResultsInMemory);

  /// Whether the address of a result was taken after its pieces had been used.
  /// The body is then wrong.
  bool hasMovedResultLate = false;

private:
  struct Label {
    Block *block = nullptr;
    Token firstUse;
    bool isDefined = false;
  };
  using Labels = llvm::MapVector<StringRef, Label>;

  /// Reports an error in the current instruction.
  ParseResult error(const Twine &message) { return lexer.error(name, message); }
  ParseResult mismatch(const Operand &operand);

  // Statements.cpp
  ParseResult openScope();
  ParseResult closeScope();
  ParseResult parseStatement();
  ParseResult parseDirective();
  ParseResult parseVariables(StringRef linkage);
  using Importer::declare;
  Symbol *declare(const Declaration &declaration);
  /// Makes a variable of the module that only this body can name.
  ParseResult parseHoisted(const Declaration &declaration);
  /// Parses what follows `.loc`.
  ParseResult parseSourceLocation();
  ParseResult parseLabeled();
  Block *getLabel(const Token &label);
  ParseResult parseGuard();
  void setLocation(const Token &place);
  /// The guard as a value that is true where the instruction runs, or null.
  Value getGuard();
  /// Ends the block with a branch that the guard takes to `target`.
  void branchIfGuard(Block *target, Modifiers modifiers = {});
  /// Runs `body` with no guard, in a block that the guard leads to.
  ParseResult branchAround(function_ref<ParseResult()> body);
  /// Ends the block with `terminator`, and starts one that nothing reaches.
  void terminate(const InstSpec &terminator);
  ParseResult parseBranch(const Spelling &spelling);
  ParseResult parseIndexedBranch(const Spelling &spelling);

  // Operands.cpp
  ParseResult parseName(Operand &operand);
  ParseResult parseIndex(Operand &array);
  ParseResult parseOperand(Operand &operand);
  ParseResult parseArgument();
  ParseResult parseArguments();
  ParseResult checkRegister(const Operand &operand, OperandType type);
  Value getAddressOf(Symbol &symbol, unsigned width);
  Value toGeneric(Value address, const Symbol &symbol);
  /// These give null after an error.
  Value read(const Operand &operand, OperandType type);
  Value readAddress(const Operand &operand, bool isTensorMap,
                    const Modifiers &modifiers, int32_t &offset);
  ParseResult write(const Operand &operand, OperandType type, Value value);
  /// Writes a register where the guard holds.
  void assign(unsigned reg, Value value);

  // Instructions.cpp
  ParseResult parseInstruction();
  /// Reports it and gives null if `name` is no instruction of the target.
  const Spelling *getSpelling();
  Value getUnifiedOffset();
  ParseResult checkUnified(const Spelling &spelling, const Operand &base);
  ParseResult buildMove(const Modifiers &modifiers);
  ParseResult buildPack(Mod type);
  ParseResult buildUnpack(Mod type);
  ParseResult readSampledHandle(const Argument &argument, Source &source);
  ParseResult readSlot(const SlotInfo &slot, const Argument &argument,
                       InstSpec &spec, unsigned index);
  ParseResult readSources(ArrayRef<Argument> written, InstSpec &spec);
  ParseResult takeVideoSelectors(Opcode opcode, SmallVectorImpl<Value> &codes);
  ParseResult buildFromTable(const Spelling &spelling);

  // Parameters.cpp
  ParseResult declareKernelParameters();
  ParseResult declareFunctionParameters(bool keepsResultsInMemory);
  void addPieces(Symbol &parameter);
  Value readBytes(Symbol &parameter, unsigned offset, unsigned width);
  void writeBytes(Symbol &parameter, unsigned offset, unsigned width,
                  Value value);
  Value spillParameter(Symbol &parameter);
  ParseResult buildParameterAccess(const Spelling &spelling,
                                   const Operand &address,
                                   const Argument &data);
  ParseResult readPieces(const Operand &operand, const Declaration &formal,
                         SmallVectorImpl<Value> &pieces);
  ParseResult writePieces(const Operand &operand, const Declaration &formal,
                          ValueRange pieces);
  ParseResult passArray(const Operand &array, const Signature &called,
                        SmallVectorImpl<Value> &passed);
  ParseResult parseCall(const Spelling &spelling);
  ParseResult buildReturn(Modifiers modifiers);

  FuncOp function;
  const Signature &signature;
  unsigned &numHoisted;
  llvm::StringMap<Spelling> &spellings;
  SSABuilder builder;
  /// Two registers: the flag as a carry, and its complement as a borrow. The
  /// manual has one for both, but chains that mix them count on what ptxas
  /// does.
  unsigned carry;
  /// Of each open scope, with those that it uses but has not defined.
  SmallVector<Labels> labels;
  SmallVector<Operand, 1> results;
  LocationAttr sourceLocation;
  /// A `.loc`'s file, line and column.
  using SourcePlace = std::array<uint64_t, 3>;
  struct InlinedLocation {
    LocationAttr location;
    /// How many callers it names.
    unsigned depth;
  };
  std::map<SourcePlace, InlinedLocation> sourcePlaces;

  // The current instruction.
  Token name;
  Value guard;
  bool isGuardInverted = false;
  bool hasWarpgroupWait = false;
  SmallVector<Argument, 6> arguments;
};

} // namespace ptxopt::ptx

#endif // PTXOPT_LIB_TARGET_PTX_FUNCTIONIMPORTER_H
