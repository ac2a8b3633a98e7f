//===- Parameters.cpp - Parameters, calls and returns ---------------------===//
//
// A `.param` of a device function or of a call is a row of registers, one for
// each piece that the call passes. Loads and stores at constant offsets become
// reads and writes of those, and no memory is involved.
//
//===----------------------------------------------------------------------===//

#include "FunctionImporter.h"
#include "PtxOpt/Support/ABI.h"
#include "PtxOpt/Target/Cubin/Cubin.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

ParseResult FunctionImporter::declareKernelParameters() {
  SmallVector<int32_t> layout;
  uint64_t parameterBase = file.target->bank0.parameters, end = parameterBase;
  for (auto [ordinal, parameter] : llvm::enumerate(signature.parameters)) {
    // It is a variable like any other reference, and takes no bytes.
    if (isReference(parameter.space)) {
      if (parseHoisted(parameter))
        return failure();
      Operation *reference = scopes.find(parameter.name.text)->op;
      reference->setAttr("parameter_of", function.getSymNameAttr());
      reference->setAttr("ordinal", builder.getI32IntegerAttr(ordinal));
      continue;
    }
    Symbol *symbol = declare(Symbol::KernelParameter, parameter);
    if (!symbol)
      return failure();
    // It is the place in the constant bank that is aligned, as with ptxas.
    uint64_t start = llvm::alignTo(end, parameter.getAlignment());
    end = start + parameter.getSize();
    if (parameter.space != Mod::Param ||
        end - parameterBase > maxParameterBytes)
      return lexer.error(parameter.name,
                         "A kernel takes only .param parameters, "
                         "of " +
                             Twine(maxParameterBytes) + " bytes in all");
    symbol->index = start - parameterBase;
    layout.append({int32_t(symbol->index), int32_t(parameter.getSize())});
  }
  function.setParameters(layout);
  return success();
}

/// The four bytes that start at byte `first` of `low` and go on into `high`.
static Value getBytesFrom(InstBuilder &builder, unsigned first, Value low,
                          Value high) {
  return builder.value(
      Opcode::Prmt, {Mod::B32},
      {low, high, builder.constant(32, 0x3210 + 0x1111 * first)});
}

/// The pieces of `formal` among the `inputs` of its function.
static SmallVector<Value>
takePieces(InstBuilder &builder, const Declaration &formal, ValueRange inputs) {
  inputs = inputs.drop_front(formal.firstInput);
  SmallVector<Value> pieces(inputs.take_front(formal.getNumPieces()));
  if (!formal.skippedBytes)
    return pieces;
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    bool goesOn = formal.skippedBytes + formal.getSize() > 4 * (index + 1);
    piece = getBytesFrom(builder, formal.skippedBytes, piece,
                         inputs[index + goesOn]);
  }
  return pieces;
}

/// Puts the `pieces` of `formal` among the `inputs` of a call.
static void putPieces(InstBuilder &builder, const Declaration &formal,
                      ArrayRef<Value> pieces, MutableArrayRef<Value> inputs) {
  inputs = inputs.drop_front(formal.firstInput);
  unsigned skipped = formal.skippedBytes;
  if (!skipped || pieces.empty()) {
    llvm::copy(pieces, inputs.begin());
    return;
  }
  Value previous = getBytesFrom(builder, skipped, inputs[0], inputs[0]);
  for (size_t index = 0; 4 * index < skipped + formal.getSize(); ++index) {
    Value piece = pieces[std::min(index, pieces.size() - 1)];
    inputs[index] = getBytesFrom(builder, 4 - skipped,
                                 std::exchange(previous, piece), piece);
  }
}

ParseResult
FunctionImporter::declareFunctionParameters(bool keepsResultsInMemory) {
  auto declareOperand = [&](const Declaration &formal, Operand &operand) {
    operand.token = formal.name;
    operand.kind =
        formal.space == Mod::Param ? Operand::Variable : Operand::Register;
    if ((operand.symbol = declare(formal)))
      operand.index = operand.symbol->index;
    if (formal.space != Mod::Param && formal.vectorSize > 1)
      operand.numElements = formal.vectorSize;
    return operand.symbol;
  };
  for (const Declaration &formal : signature.results) {
    if (!declareOperand(formal, results.emplace_back()))
      return failure();
    results.back().symbol->isResult = true;
    if (keepsResultsInMemory && formal.space == Mod::Param)
      spillParameter(*results.back().symbol);
  }
  for (const Declaration &formal : signature.parameters) {
    Operand operand;
    SmallVector<Value> own =
        takePieces(builder, formal, function.getBody().getArguments());
    if (!declareOperand(formal, operand) || writePieces(operand, formal, own))
      return failure();
    operand.symbol->isInput = true;
    if (formal.isUnsized)
      operand.symbol->address =
          function.getBody().getArgument(formal.firstInput);
  }
  return success();
}

void FunctionImporter::addPieces(Symbol &parameter) {
  unsigned width = parameter.declaration.getPieceWidth(),
           count = parameter.declaration.getNumPieces();
  parameter.index = builder.addRegisters(count, width);
  // Otherwise what a partial write keeps would seem to live around loops.
  for (unsigned piece = 0; piece < count; ++piece)
    builder.write(parameter.index + piece, builder.getUndefined(width));
}

/// A byte is given in the low half of an i16. `offset` is a multiple of 2,
/// unless `width` is 8.
Value FunctionImporter::readBytes(Symbol &parameter, unsigned offset,
                                  unsigned width) {
  unsigned pieceWidth = parameter.declaration.getPieceWidth(), size = width / 8;
  if (width > pieceWidth || offset % size)
    return builder.pack({readBytes(parameter, offset, width / 2),
                         readBytes(parameter, offset + size / 2, width / 2)});
  if (width == pieceWidth)
    return offset / size < parameter.declaration.getNumPieces()
               ? builder.read(parameter.index + offset / size)
               : builder.getUndefined(width);
  Value pair = readBytes(parameter, offset & ~size, 2 * width);
  bool isHigh = offset & size;
  return width == 8 ? builder.getByte(pair, isHigh)
                    : Value(builder.unpack(pair, 2)[isHigh]);
}

void FunctionImporter::writeBytes(Symbol &parameter, unsigned offset,
                                  unsigned width, Value value) {
  unsigned pieceWidth = parameter.declaration.getPieceWidth(), size = width / 8;
  if (width > pieceWidth || offset % size) {
    ResultRange halves = builder.unpack(value, 2);
    writeBytes(parameter, offset, width / 2, halves[0]);
    return writeBytes(parameter, offset + size / 2, width / 2, halves[1]);
  }
  if (width == pieceWidth) {
    if (offset / size < parameter.declaration.getNumPieces())
      assign(parameter.index + offset / size, value);
    return;
  }
  Value low = value, high = readBytes(parameter, offset ^ size, width);
  if (offset & size)
    std::swap(low, high);
  writeBytes(parameter, offset & ~size, 2 * width,
             width == 8 ? builder.joinBytes(low, high)
                        : builder.pack({low, high}));
}

static Value allocatePieces(InstBuilder entry, const Declaration &parameter) {
  uint64_t size = parameter.getPieceWidth() / 8;
  return entry.local(parameter.getNumPieces() * size,
                     std::max(size, parameter.getAlignment()));
}

static void storePieces(InstBuilder &builder, Value address,
                        ValueRange pieces) {
  for (auto [index, piece] : llvm::enumerate(pieces)) {
    unsigned width = getWidth(piece);
    builder.inst({Opcode::St,
                  {Mod::Local, getScalarType(TypeKind::Bits, width)},
                  {{address, int32_t(index * width / 8)}, piece}});
  }
}

Value FunctionImporter::spillParameter(Symbol &parameter) {
  if (parameter.address)
    return parameter.address;
  InstBuilder entry = builder.atEntry();
  parameter.address = allocatePieces(entry, parameter.declaration);
  if (parameter.isInput)
    storePieces(entry, parameter.address,
                takePieces(entry, parameter.declaration,
                           function.getBody().getArguments()));
  return parameter.address;
}

ParseResult FunctionImporter::buildParameterAccess(const Spelling &spelling,
                                                   const Operand &address,
                                                   const Argument &data) {
  Symbol &parameter = *address.symbol;
  parameter.isTouched = true;
  Mod typeMod = spelling.modifiers.get(Field::Type);
  OperandType type = OperandType::get(typeMod, /*isRelaxed=*/true);
  unsigned size = type.width / 8;
  if (data.kind > Argument::Vector ||
      data.operands.size() != spelling.modifiers.getVectorSize())
    return mismatch(data.operands[0]);
  if (uint64_t(address.offset) >= parameter.declaration.getSize() ||
      (size > 1 && address.offset % 2))
    return error("Access is misaligned, or outside '" + address.token.text +
                 "'");

  for (auto [index, operand] : llvm::enumerate(data.operands)) {
    unsigned offset = address.offset + index * size;
    if (spelling.opcode == Opcode::St) {
      Value value = operand.kind == Operand::Sink
                        ? builder.getUndefined(type.getValueWidth())
                        : read(operand, type);
      if (!value)
        return failure();
      writeBytes(parameter, offset, type.width, value);
      continue;
    }
    Value value = readBytes(parameter, offset, type.width);
    if (size == 1)
      value = builder.value(Opcode::Cvt,
                            isSigned(typeMod) ? Modifiers{Mod::S16, Mod::S8}
                                              : Modifiers{Mod::U16, Mod::U8},
                            {value});
    if (write(operand, type, value))
      return failure();
  }
  return success();
}

/// The `.param` that `operand` names, if it is one that lives in registers.
static Symbol *getParameter(const Operand &operand) {
  return operand.kind == Operand::Variable &&
                 operand.symbol->kind == Symbol::Parameter
             ? operand.symbol
             : nullptr;
}

/// The elements of `operand`, if it is a register that fits `formal` and has
/// more than one element or piece.
static SmallVector<Operand, 0> getElements(Operand operand,
                                           const Declaration &formal) {
  unsigned count = std::max(std::exchange(operand.numElements, 0), 1u);
  SmallVector<Operand, 0> elements;
  if (operand.kind != Operand::Register || count != formal.vectorSize ||
      !formal.dimensions.empty() || (count == 1 && formal.getNumPieces() == 1))
    return elements;
  for (; elements.size() < count; ++operand.index)
    elements.push_back(operand);
  return elements;
}

ParseResult FunctionImporter::readPieces(const Operand &operand,
                                         const Declaration &formal,
                                         SmallVectorImpl<Value> &pieces) {
  unsigned width = formal.getPieceWidth();
  if (Symbol *parameter = getParameter(operand)) {
    parameter->isTouched = true;
    for (unsigned piece = 0; piece < formal.getNumPieces(); ++piece) {
      int32_t offset = piece * width / 8;
      pieces.push_back(
          parameter->address
              ? builder.value(
                    Opcode::Ld,
                    {Mod::Local, getScalarType(TypeKind::Bits, width)},
                    {{parameter->address, offset}})
              : readBytes(*parameter, offset, width));
    }
    return success();
  }
  if (auto elements = getElements(operand, formal); !elements.empty()) {
    Symbol staged{Symbol::Parameter, formal};
    addPieces(staged);
    OperandType type = OperandType::get(formal.type);
    for (auto [index, element] : llvm::enumerate(elements)) {
      Value value = read(element, type);
      if (!value)
        return failure();
      writeBytes(staged, index * type.width / 8, type.width, value);
    }
    return readPieces({Operand::Variable, operand.token, &staged}, formal,
                      pieces);
  }
  if (formal.getNumPieces() != 1 || !formal.dimensions.empty())
    return mismatch(operand);
  Value value =
      read(operand, OperandType::get(formal.type, /*isRelaxed=*/true));
  if (!value)
    return failure();
  pieces.push_back(formal.type == Mod::Pred
                       ? builder.select(value, builder.getConstant(32, 1),
                                        builder.getConstant(32, 0))
                       : builder.resize(value, width, isSigned(formal.type)));
  return success();
}

ParseResult FunctionImporter::writePieces(const Operand &operand,
                                          const Declaration &formal,
                                          ValueRange pieces) {
  unsigned width = formal.getPieceWidth();
  if (Symbol *parameter = getParameter(operand)) {
    if (parameter->address) {
      const Declaration &own = parameter->declaration;
      if (own.getPieceWidth() != width || own.getNumPieces() < pieces.size())
        return mismatch(operand);
      return storePieces(builder, parameter->address, pieces), success();
    }
    parameter->isTouched = true;
    for (auto [index, piece] : llvm::enumerate(pieces))
      writeBytes(*parameter, index * width / 8, width, piece);
    return success();
  }
  if (auto elements = getElements(operand, formal); !elements.empty()) {
    Symbol staged{Symbol::Parameter, formal};
    addPieces(staged);
    if (writePieces({Operand::Variable, operand.token, &staged}, formal,
                    pieces))
      return failure();
    OperandType type = OperandType::get(formal.type);
    for (auto [index, element] : llvm::enumerate(elements))
      if (write(element, type,
                readBytes(staged, index * type.width / 8, type.width)))
        return failure();
    return success();
  }
  if (pieces.size() != 1 || !formal.dimensions.empty() || operand.numElements)
    return mismatch(operand);
  return write(operand, OperandType::get(formal.type),
               formal.type == Mod::Pred
                   ? builder.value(Opcode::Setp, {Mod::Ne, Mod::B32},
                                   {pieces[0], builder.getConstant(32, 0)})
                   : pieces[0]);
}

/// Appends what stands for the unsized array of `called`: the pieces of
/// `array`, or the local address of a copy.
ParseResult FunctionImporter::passArray(const Operand &array,
                                        const Signature &called,
                                        SmallVectorImpl<Value> &passed) {
  if (!getParameter(array))
    return mismatch(array);
  Declaration given = array.symbol->declaration;
  if (called.isVariadic)
    return given.isUnsized ? mismatch(array) : readPieces(array, given, passed);
  if (given.isUnsized)
    return success(passed.emplace_back(getAddressOf(*array.symbol, 64)) !=
                   nullptr);
  given.alignment =
      std::max(given.alignment, called.parameters.back().getAlignment());
  SmallVector<Value> pieces;
  if (readPieces(array, given, pieces))
    return failure();
  passed.push_back(allocatePieces(builder.atEntry(), given));
  storePieces(builder, passed.back(), pieces);
  return success();
}

/// call (results), callee, (arguments), prototype
ParseResult FunctionImporter::parseCall(const Spelling &spelling) {
  SmallVector<Operand, 0> outputs, inputs;
  auto parseOperands = [&](SmallVectorImpl<Operand> &list) {
    return lexer.parseListUntil(
        ")", [&] { return parseOperand(list.emplace_back()); });
  };
  Operand callee, prototype;
  if ((lexer.consume("(") && (parseOperands(outputs) || lexer.expect(","))) ||
      parseOperand(callee))
    return failure();
  bool hasMore = lexer.consume(",");
  if (hasMore && lexer.consume("(")) {
    if (parseOperands(inputs))
      return failure();
    hasMore = lexer.consume(",");
  }
  if (hasMore && parseOperand(prototype))
    return failure();

  InstSpec spec(Opcode::Call, spelling.modifiers, {Source(), Source()});
  const Symbol *described = hasMore ? prototype.symbol : callee.symbol;
  const Signature *called = described ? described->signature : nullptr;
  auto direct =
      dyn_cast_or_null<FuncOp>(callee.symbol ? callee.symbol->op : nullptr);
  if (!called || (direct && (hasMore || direct.getKernel())) ||
      (!direct && !hasMore))
    return error(
        "A call needs a device function, or an address and a prototype");
  if (direct)
    spec.symbol = SymbolRefAttr::get(direct);
  else if (!spec.sources[0].values.emplace_back(read(callee, {64})))
    return failure();
  bool lacksArray =
      called->endsInUnsizedArray() && inputs.size() < called->parameters.size();
  if (inputs.size() + lacksArray != called->parameters.size() ||
      outputs.size() != called->results.size())
    return error("The call does not match the signature of '" +
                 described->declaration.name.text + "'");

  SmallVectorImpl<Value> &passed = spec.sources[1].values;
  for (Type type : called->type.getInputs())
    passed.push_back(builder.getUndefined(type.getIntOrFloatBitWidth()));
  for (auto [operand, formal] : llvm::zip(inputs, called->parameters)) {
    if (formal.isUnsized) {
      passed.pop_back();
      if (passArray(operand, *called, passed))
        return failure();
      continue;
    }
    SmallVector<Value> pieces;
    if (readPieces(operand, formal, pieces))
      return failure();
    putPieces(builder, formal, pieces, passed);
  }
  llvm::append_range(spec.resultTypes, called->type.getResults());
  Inst call = builder.inst(spec);
  if (!direct && file.options.isRelocatable)
    call->setAttr(prototypeName, builder.getStringAttr(called->getPrototype()));
  ValueRange pieces = call->getResults();
  for (auto [operand, formal] : llvm::zip(outputs, called->results)) {
    if (writePieces(operand, formal, pieces.take_front(formal.getNumPieces())))
      return failure();
    pieces = pieces.drop_front(formal.getNumPieces());
  }
  return success();
}

ParseResult FunctionImporter::buildReturn(Modifiers modifiers) {
  if (function.getKernel())
    return terminate(Opcode::Exit), success();
  InstSpec spec(Opcode::Ret, modifiers, Source());
  for (auto [operand, formal] : llvm::zip(results, signature.results))
    if (readPieces(operand, formal, spec.sources[0].values))
      return failure();
  terminate(spec);
  return success();
}
