//===- SASSDialect.cpp - The sass dialect, its type and its ops -----------===//

#include "PtxOpt/Dialect/SASS/SASSOps.h"
#include "PtxOpt/Dialect/SASS/Stage.h"
#include "PtxOpt/Support/Verify.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"

using namespace ptxopt;
using namespace ptxopt::sass;

#include "PtxOpt/Dialect/SASS/SASSDialect.cpp.inc"

#define GET_OP_CLASSES
#include "PtxOpt/Dialect/SASS/SASSOps.cpp.inc"

MLIR_DEFINE_EXPLICIT_TYPE_ID(ptxopt::sass::RegisterType)

namespace {
/// Traits belong to a class, so the rows that end a block are registered with
/// this one. Passes see them as `Inst` all the same.
class Terminator
    : public Op<Terminator, OpTrait::ZeroRegions, OpTrait::ZeroResults,
                OpTrait::VariadicSuccessors, OpTrait::VariadicOperands,
                BytecodeOpInterface::Trait, BranchOpInterface::Trait,
                OpTrait::IsTerminator>,
      public InstPropertyHooks {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Terminator)
  using InstPropertyHooks::computePropertiesHash;
  using InstPropertyHooks::getPropertiesAsAttr;
  using InstPropertyHooks::Properties;
  using InstPropertyHooks::setPropertiesFromAttr;
  using Op::Op;

  static StringRef getOperationName() { return "sass.terminator"; }
  static bool classof(Operation *op) {
    return isa<Inst>(op) && Inst(op).getInfo().is(InstructionInfo::Terminator);
  }
  Inst asInst() { return Inst(getOperation()); }
  Properties &getProperties() { return asInst().getProperties(); }

  static ParseResult parse(OpAsmParser &parser, OperationState &state) {
    return Inst::parse(parser, state);
  }
  void print(OpAsmPrinter &printer) { asInst().print(printer); }
  LogicalResult verify() { return asInst().verify(); }
  void writeProperties(DialectBytecodeWriter &writer) {
    asInst().writeProperties(writer);
  }

  SuccessorOperands getSuccessorOperands(unsigned index) {
    auto [begin, size] = asInst().getSuccessorOperandSpan(index);
    SmallVector<MutableOperandRange::OperandSegment, 1> segments;
    if (index == 0 && getNumSuccessors() > 1)
      segments.emplace_back(
          0, NamedAttribute(takenArgumentsName,
                            DenseI32ArrayAttr::get(getContext(), {int(size)})));
    return SuccessorOperands(MutableOperandRange(*this, begin, size, segments));
  }
};
} // namespace

void SASSDialect::initialize() {
  addTypes<RegisterType>();
  for (auto [file, type] : llvm::enumerate(virtualTypes))
    type = RegisterType::get(getContext(), RegisterFile(file));
  addOperations<FuncOp, GlobalOp>();
  for (const InstructionInfo &row : instructionTable) {
    if (row.is(InstructionInfo::Terminator))
      registerTableOp<Terminator>(*this, row.mnemonic, row);
    else
      registerTableOp<Inst>(*this, row.mnemonic, row);
  }
}

//===----------------------------------------------------------------------===//
// RegisterType
//===----------------------------------------------------------------------===//

namespace {
struct FileSpelling {
  StringLiteral virtualName, prefix;
  unsigned size;
};
} // namespace

static constexpr FileSpelling fileSpellings[numRegisterFiles] = {
    {"r", "R", 255},
    {"p", "P", 7},
    {"ur", "UR", 63},
    {"up", "UP", 7},
    {"slot", "SLOT", RegisterType::unassigned}};

RegisterType RegisterType::get(MLIRContext *context, RegisterFile file,
                               unsigned number) {
  return Base::get(context, unsigned(file), number);
}

RegisterType RegisterType::get(MLIRContext *context, StringRef keyword) {
  for (auto [file, spelling] : llvm::enumerate(fileSpellings)) {
    if (keyword == spelling.virtualName)
      return get(context, RegisterFile(file));
    StringRef digits = keyword;
    unsigned number;
    if (digits.consume_front(spelling.prefix) &&
        !digits.getAsInteger(10, number) && number < spelling.size)
      return get(context, RegisterFile(file), number);
  }
  return {};
}

std::string RegisterType::getKeyword() const {
  const FileSpelling &spelling = fileSpellings[unsigned(getFile())];
  return isAssigned() ? (spelling.prefix + Twine(getNumber())).str()
                      : spelling.virtualName.str();
}

Type SASSDialect::parseType(DialectAsmParser &parser) const {
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return {};
  Type type = RegisterType::get(getContext(), keyword);
  if (!type)
    parser.emitError(parser.getNameLoc(), "unknown register ") << keyword;
  return type;
}

void SASSDialect::printType(Type type, DialectAsmPrinter &printer) const {
  printer << cast<RegisterType>(type).getKeyword();
}

//===----------------------------------------------------------------------===//
// FuncOp
//===----------------------------------------------------------------------===//

LogicalResult FuncOp::verify() {
  if (failed(verifyDirectives(*this)) ||
      failed(verifySettings(*this, /*mayHaveNotes=*/true)))
    return failure();
  if (getKernel() && getBody().getNumArguments())
    return emitOpError("is a kernel, so its body takes no arguments");
  for (Block &block : getBody()) {
    if (!llvm::all_of(block.getArgumentTypes(), llvm::IsaPred<RegisterType>))
      return emitOpError("has a block argument that is no register");
    for (Operation &op : block) {
      if (!isa<Inst>(op))
        return op.emitOpError("is not a sass instruction");
      if (getKernel() && Inst(&op).is(Opcode::RETURN))
        return op.emitOpError("has no caller in a kernel");
    }
  }
  return verifyStage(*this);
}
