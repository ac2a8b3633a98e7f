//===- Instructions.cpp - Fitting operands to an instruction's slots ------===//

#include "FunctionImporter.h"
#include "PtxOpt/Support/Unified.h"
#include "llvm/ADT/StringExtras.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

/// An instruction with one of these traits keeps its guard.
static constexpr uint16_t effects =
    InstructionInfo::Reads | InstructionInfo::Writes | InstructionInfo::Orders |
    InstructionInfo::Volatile | InstructionInfo::Convergent;

static bool isWarpgroupProduct(Opcode opcode) {
  return opcode == Opcode::WgmmaMmaAsync || opcode == Opcode::WgmmaMmaAsyncSp;
}

static bool isVideo(const InstructionInfo &info) {
  return info.sources.size() > 3 && info.sources[3].name == "d_select";
}

/// The address, if `argument` is that of a parameter which lives in registers.
static const Operand *getParameterAddress(const Argument &argument) {
  const Operand &base = argument.operands.front();
  return argument.isAddress() && base.kind == Operand::Variable &&
                 !base.displacement && base.symbol->kind == Symbol::Parameter &&
                 !base.symbol->address
             ? &base
             : nullptr;
}

const Spelling *FunctionImporter::getSpelling() {
  if (auto known = spellings.find(name.text); known != spellings.end())
    return &known->second;
  std::string fault;
  std::optional<Spelling> spelling = lookUpSpelling(name.text, fault);
  if (spelling && (file.hasArchSpecificTarget ||
                   !getInfo(spelling->opcode).is(InstructionInfo::NeedsSm90a)))
    return &(spellings[name.text] = *spelling);
  if (spelling)
    fault = "Instruction '" + name.text.str() + "' needs .target sm_90a";
  (void)error(StringRef(fault).take_front(300));
  return nullptr;
}

Value FunctionImporter::getUnifiedOffset() {
  GlobalOp &global = globals[unifiedOffsetName];
  if (!global) {
    global = GlobalOp::create(symbolBuilder, builder.getLoc(),
                              unifiedOffsetName, Mod::Global,
                              /*size=*/0, /*alignment=*/1);
    global.setLinkage("extern");
  }
  return builder.address(64, SymbolRefAttr::get(global));
}

ParseResult FunctionImporter::checkUnified(const Spelling &spelling,
                                           const Operand &base) {
  Mod space = spelling.modifiers.get(Field::Space);
  bool isOrdinary = base.kind == Operand::Variable &&
                    (base.symbol->kind != Symbol::Global ||
                     !base.symbol->op->hasAttr(unifiedName));
  if ((spelling.opcode != Opcode::Ld && spelling.opcode != Opcode::Ldu) ||
      isOrdinary || (space != Mod::None && space != Mod::Global))
    return error("Illegal use of '.unified' in '" + name.text + "'");
  return success();
}

ParseResult FunctionImporter::parseInstruction() {
  // Modifiers may be set apart by blanks.
  std::string joined;
  while (lexer.at(Token::Directive)) {
    joined =
        (joined.empty() ? name.text.str() : joined) + lexer.take().text.str();
    name.text = joined;
    if (joined.size() > 1000)
      return error("Too many modifiers");
  }
  if (!joined.empty())
    name.text = StringAttr::get(lexer.getContext(), joined);
  const Spelling *known = getSpelling();
  if (!known)
    return failure();
  Spelling spelling = *known;
  setLocation(name);

  switch (spelling.opcode) {
  case Opcode::Bra:
    return parseBranch(spelling);
  case Opcode::Brx:
    return branchAround([&] { return parseIndexedBranch(spelling); });
  case Opcode::Call:
    return branchAround([&] { return parseCall(spelling); });
  case Opcode::Ret:
    return branchAround([&] { return buildReturn(spelling.modifiers); });
  case Opcode::Exit:
    return branchAround([&] { return terminate(Opcode::Exit), success(); });
  default:
    break;
  }

  if (parseArguments())
    return failure();
  for (const Argument &argument : arguments)
    if (argument.isUnified && checkUnified(spelling, argument.operands[0]))
      return failure();
  if (spelling.isMove)
    return buildMove(spelling.modifiers);
  bool isLoad = spelling.opcode == Opcode::Ld;
  if ((isLoad || spelling.opcode == Opcode::St) && arguments.size() == 2 &&
      spelling.modifiers.has(Mod::Param)) {
    if (const Operand *address = getParameterAddress(arguments[isLoad]))
      return buildParameterAccess(spelling, *address, arguments[!isLoad]);
    // A device function's parameter is in local memory once it has an address.
    if (!function.getKernel() && !spelling.namesKernelParameter)
      spelling.modifiers.replace(Mod::Param, Mod::Local);
    else if (!isLoad)
      return error("The parameters of a kernel are read-only");
  }
  // A select could not merge registers that are still being written.
  if (isWarpgroupProduct(spelling.opcode))
    return branchAround([&] { return buildFromTable(spelling); });
  return buildFromTable(spelling);
}

//===----------------------------------------------------------------------===//
// mov
//===----------------------------------------------------------------------===//

ParseResult FunctionImporter::buildPack(Mod type) {
  ArrayRef<Operand> operands = arguments[1].operands;
  OperandType part = {getBitWidth(type) / unsigned(operands.size())};
  SmallVector<Value> parts;
  for (const Operand &operand : operands)
    if (!parts.emplace_back(read(operand, part)))
      return failure();
  if (part.width == 8) {
    for (unsigned i = 0; i < parts.size() / 2; ++i)
      parts[i] = builder.joinBytes(parts[2 * i], parts[2 * i + 1]);
    parts.truncate(parts.size() / 2);
  }
  return write(arguments[0].operands[0], OperandType::get(type),
               parts.size() == 1 ? parts[0] : builder.pack(parts));
}

ParseResult FunctionImporter::buildUnpack(Mod type) {
  ArrayRef<Operand> operands = arguments[0].operands;
  OperandType part = {getBitWidth(type) / unsigned(operands.size())};
  Value whole = read(arguments[1].operands[0], OperandType::get(type));
  if (!whole)
    return failure();
  SmallVector<Value> parts = {whole};
  if (unsigned count = getWidth(whole) / part.getValueWidth(); count > 1)
    parts = SmallVector<Value>(builder.unpack(whole, count));
  for (auto [index, operand] : llvm::enumerate(operands))
    if (write(operand, part,
              part.width == 8 ? builder.getByte(parts[index / 2], index % 2)
                              : parts[index]))
      return failure();
  return success();
}

ParseResult FunctionImporter::buildMove(const Modifiers &modifiers) {
  if (arguments.size() != 2 || arguments[1].followsBar ||
      llvm::any_of(arguments, [](const Argument &argument) {
        return argument.kind > Argument::Vector;
      }))
    return error("'mov' takes a dest and a source");
  Mod type = modifiers.get(Field::Type);
  ArrayRef<Operand> to = arguments[0].operands, from = arguments[1].operands;
  unsigned size = modifiers.getVectorSize();
  if (to.size() == size && from.size() == size) {
    SmallVector<Value, 4> values;
    for (const Operand &operand : from)
      if (!values.emplace_back(read(operand, OperandType::get(type))))
        return failure();
    for (auto [operand, value] : llvm::zip(to, values))
      if (write(operand, OperandType::get(type), value))
        return failure();
    return success();
  }
  unsigned parts = to.size() * from.size();
  if (size != 1 || std::min(to.size(), from.size()) != 1 ||
      (parts != 2 && parts != 4) || getBitWidth(type) < 8 * parts)
    return error("Vector operands do not fit instruction '" + name.text + "'");
  return to.size() == 1 ? buildPack(type) : buildUnpack(type);
}

//===----------------------------------------------------------------------===//
// Instructions of the table
//===----------------------------------------------------------------------===//

static OperandType getOperandType(const SlotInfo &slot,
                                  const Modifiers &modifiers, unsigned count) {
  bool isRelaxed = slot.is(SlotInfo::Relaxed);
  Mod type = modifiers.get(Field::Type, slot.width == Width::SecondType);
  switch (slot.width) {
  case Width::FirstType:
  case Width::SecondType:
    return OperandType::get(type, isRelaxed);
  case Width::Wide:
    return {slot.getWidth(modifiers, count), getInfo(type).kind};
  case Width::Float32:
    return OperandType::get(Mod::F32);
  default:
    return {slot.getWidth(modifiers, count)};
  }
}

static bool fitsShape(const SlotInfo &slot, const Argument &argument,
                      const Modifiers &modifiers) {
  if ((slot.is(SlotInfo::Address) ? !argument.isAddress()
                                  : argument.kind == Argument::Address) ||
      slot.is(SlotInfo::Coordinates) !=
          (argument.kind == Argument::Coordinates))
    return false;
  return slot.is(SlotInfo::List) ||
         argument.operands.size() ==
             (slot.is(SlotInfo::Vector) ? modifiers.getVectorSize() : 1);
}

/// Joins a texture and a separate sampler as Texture.td says.
ParseResult FunctionImporter::readSampledHandle(const Argument &argument,
                                                Source &source) {
  if (argument.kind != Argument::Address || argument.operands.size() != 2)
    return error("With texmode_independent, '" + name.text +
                 "' needs a texture and a sampler");
  SmallVector<Value, 2> words;
  for (const Operand &operand : argument.operands) {
    Value handle = read(operand, OperandType::get(Mod::U64));
    if (!handle)
      return failure();
    words.push_back(builder.resize(handle, 32));
  }
  source = builder.pack(words);
  return success();
}

ParseResult FunctionImporter::readSlot(const SlotInfo &slot,
                                       const Argument &argument, InstSpec &spec,
                                       unsigned index) {
  Source &source = spec.sources[index];
  if (file.hasSeparateSamplers && slot.is(SlotInfo::Address) &&
      (spec.opcode == Opcode::Tex || spec.opcode == Opcode::Tld4))
    return readSampledHandle(argument, source);
  if (!fitsShape(slot, argument, spec.modifiers))
    return mismatch(argument.operands[0]);
  if (slot.is(SlotInfo::Address)) {
    bool isTensorMap = &argument != &arguments.back() &&
                       (&argument)[1].kind == Argument::Coordinates;
    Value address = readAddress(argument.operands[0], isTensorMap,
                                spec.modifiers, source.offset);
    // A whole program has no unified table, so the offset is 0 there.
    if (address && argument.isUnified && file.options.isRelocatable)
      address =
          builder.value(Opcode::Add, {Mod::S64}, {address, getUnifiedOffset()});
    return success(source.values.emplace_back(address) != nullptr);
  }
  OperandType type =
      getOperandType(slot, spec.modifiers, argument.operands.size());
  for (const Operand &operand : argument.operands) {
    // Coordinates and fragments are plain bits here, but may be floats in PTX.
    bool isFloat = slot.is(SlotInfo::List) && !operand.literal.isInteger();
    if (!source.values.emplace_back(
            read(operand,
                 isFloat ? OperandType{type.width, TypeKind::Float} : type)))
      return failure();
  }
  return success();
}

/// The operands beyond those that are required go to the optional slots, first
/// come first served.
ParseResult FunctionImporter::readSources(ArrayRef<Argument> written,
                                          InstSpec &spec) {
  ArrayRef<SlotInfo> slots = getInfo(spec.opcode).sources;
  auto isWritten = [&](const SlotInfo &slot) {
    return !slot.is(SlotInfo::Implicit) && slot.isEnabled(spec.modifiers);
  };
  int spare = written.size() - llvm::count_if(slots, [&](const SlotInfo &slot) {
                return isWritten(slot) && !slot.is(SlotInfo::Optional);
              });
  if (spare < 0)
    return error("Too few operands for instruction '" + name.text + "'");
  spec.sources.resize(slots.size());
  for (auto [index, slot] : llvm::enumerate(slots)) {
    if (!isWritten(slot))
      continue;
    if (slot.is(SlotInfo::Optional)) {
      // Only a matrix in shared memory can be transposed.
      if (!spare ||
          (slot.is(SlotInfo::List) && written[0].kind != Argument::Vector) ||
          (slot.name == "transpose_a" && spec.sources[1].values.size() > 1))
        continue;
      --spare;
    }
    if (readSlot(slot, written.consume_front(), spec, index))
      return failure();
  }
  if (spare)
    return error("Too many operands for instruction '" + name.text + "'");
  return success();
}

/// Video.td describes the encoding.
static std::optional<unsigned> encodeSelector(StringRef text, unsigned lanes,
                                              unsigned operand) {
  if (lanes == 1) {
    static constexpr StringRef names[] = {"b0", "b1", "b2", "b3",
                                          "h0", "h1", ""};
    unsigned index = llvm::find(names, text) - names;
    return index < std::size(names) ? std::optional(index) : std::nullopt;
  }
  static constexpr StringRef defaults[2][3] = {{"h10", "h10", "h32"},
                                               {"b3210", "b3210", "b7654"}};
  if (text.empty())
    text = defaults[lanes / 4][operand];
  bool isMask = operand == 0;
  if (!text.consume_front(lanes == 2 ? "h" : "b") || text.empty() ||
      (!isMask && text.size() != lanes))
    return std::nullopt;
  unsigned code = 0;
  for (char digit : text) {
    unsigned lane = llvm::hexDigitValue(digit);
    if (lane >= (isMask ? lanes : 2 * lanes))
      return std::nullopt;
    code = isMask ? code | 1 << lane : code << 4 | lane;
  }
  return code;
}

/// Takes the suffixes and signs off the operands, and gives them as constants.
ParseResult
FunctionImporter::takeVideoSelectors(Opcode opcode,
                                     SmallVectorImpl<Value> &codes) {
  char last = getInfo(opcode).mnemonic.back();
  unsigned lanes = llvm::isDigit(last) ? last - '0' : 1, negated = 0;
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    Operand &operand = argument.operands[0];
    if (opcode == Opcode::Vmad && index > 0 && index < 4)
      negated |= std::exchange(operand.isNegated, false) << (index - 1);
    if (index > 2)
      continue;
    auto code =
        encodeSelector(std::exchange(operand.selector, {}), lanes, index);
    if (!code)
      return mismatch(operand);
    codes.push_back(builder.getConstant(32, *code));
  }
  if (opcode == Opcode::Vmad)
    codes.push_back(builder.getConstant(32, negated));
  return success();
}

/// Whether the rules above leave anything about the operands unchecked.
static bool needsVerifying(const InstructionInfo &info) {
  return llvm::any_of(info.sources,
                      [](const SlotInfo &slot) {
                        return slot.flags &
                                   (SlotInfo::List | SlotInfo::Constant |
                                    SlotInfo::Optional) ||
                               (slot.width == Width::Pointer &&
                                !slot.is(SlotInfo::Address));
                      }) ||
         (!info.dests.empty() && info.dests[0].is(SlotInfo::List));
}

ParseResult FunctionImporter::buildFromTable(const Spelling &spelling) {
  const InstructionInfo &info = getInfo(spelling.opcode);
  InstSpec spec(spelling.opcode, spelling.modifiers);
  SmallVector<Value, 4> implicit;
  if (isVideo(info) && takeVideoSelectors(spec.opcode, implicit))
    return failure();
  if (spelling.lacksMask)
    arguments.emplace_back().operands.emplace_back();
  if (constexpr unsigned ends = 3;
      spelling.ignoresEnds && arguments.size() > ends + 2)
    arguments.erase(arguments.begin() + ends, arguments.begin() + ends + 2);
  for (unsigned bits : {1, 8})
    if (spelling.mayReport && arguments.size() > 3 &&
        !arguments[1].isAddress()) {
      const Operand &report = arguments[1].operands[0];
      OperandType type = {bits};
      if (write(report, type, builder.getConstant(type.getValueWidth(), 0)))
        return failure();
      arguments.erase(arguments.begin() + 1);
    }

  // Each result, with the operand that it goes to; the carry has none.
  SmallVector<std::pair<const Operand *, OperandType>, 4> dests;
  ArrayRef<Argument> written = arguments;
  for (auto [index, slot] : llvm::enumerate(info.dests)) {
    if (!slot.isEnabled(spec.modifiers))
      continue;
    if (slot.is(SlotInfo::Implicit)) {
      if (slot.width == Width::Predicate)
        dests.push_back({nullptr, {1}});
      continue;
    }
    if (written.empty() || written[0].followsBar != (index > 0)) {
      if (slot.is(SlotInfo::Optional))
        continue;
      return error("Instruction '" + name.text + "' lacks a dest");
    }
    const Argument &argument = written.consume_front();
    if (!fitsShape(slot, argument, spec.modifiers))
      return mismatch(argument.operands[0]);
    OperandType type =
        getOperandType(slot, spec.modifiers, argument.operands.size());
    for (const Operand &operand : argument.operands)
      dests.push_back({&operand, type});
  }
  if (!written.empty() && written[0].followsBar)
    return mismatch(written[0].operands[0]);
  if (readSources(written, spec))
    return failure();

  bool borrows = spec.opcode == Opcode::SubCc || spec.opcode == Opcode::Subc;
  ArrayRef<Value> selectors = implicit;
  for (auto [slot, source] : llvm::zip(info.sources, spec.sources)) {
    if (!slot.is(SlotInfo::Implicit))
      continue;
    if (slot.width == Width::Predicate)
      source = builder.read(carry + borrows);
    else if (slot.is(SlotInfo::Constant))
      source = selectors.consume_front();
    else
      for (auto [operand, type] : dests)
        if (!source.values.emplace_back(read(*operand, type)))
          return failure();
  }
  if (spelling.lacksMask)
    spec.sources.back() = builder.value(Opcode::Activemask, {Mod::B32}, {});
  for (auto [operand, type] : dests)
    spec.resultTypes.push_back(builder.getIntegerType(type.getValueWidth()));
  if (guard && info.traits & effects)
    spec.guard = getGuard();

  hasWarpgroupWait |= spec.opcode == Opcode::WgmmaWaitGroup;
  Inst inst = builder.inst(spec);
  if (needsVerifying(info))
    if (std::string fault = inst.findFault(); !fault.empty())
      return error("Instruction '" + name.text + "' " + fault);
  for (auto [dest, result] : llvm::zip(dests, inst->getResults())) {
    if (!dest.first) {
      assign(carry + borrows, result);
      assign(carry + !borrows,
             builder.value(Opcode::Not, {Mod::Pred}, {result}));
    } else if (write(*dest.first, dest.second, result)) {
      return failure();
    }
  }
  return success();
}
