//===- Body.cpp - A function's instructions as PTX text -------------------===//
//
// Each value gets a register. A block argument gets a second one, which the
// branches write and the block copies, so that no copy can clobber another.
//
//===----------------------------------------------------------------------===//

#include "Exporter.h"
#include "PtxOpt/Dialect/PTX/Views.h"
#include <map>

using namespace ptxopt;
using namespace ptxopt::ptx;
using llvm::formatv;

namespace {
class BodyExporter {
public:
  explicit BodyExporter(FuncOp function) : function(function) {}
  LogicalResult run(raw_ostream &output);

private:
  template <typename... Parts>
  void line(const char *format, Parts &&...parts) {
    os << "  " << formatv(format, std::forward<Parts>(parts)...) << ";\n";
  }
  void move(unsigned width, StringRef to, StringRef from) {
    line("mov.{0} {1}, {2}", getRegisterType(width), to, from);
  }
  static std::string getRegisterType(unsigned width) {
    return width == 1 ? "pred" : "b" + std::to_string(width);
  }

  std::string addRegister(unsigned width);
  std::string name(Value value) { return getRegister(registers, value); }
  std::string incoming(Value argument) {
    return getRegister(inboxes, argument);
  }
  std::string getRegister(DenseMap<Value, std::string> &known, Value value);
  std::string getList(ValueRange values);
  std::string getOperand(OpOperand &use);
  std::string getParameter(int64_t offset);
  std::string getAddress(Inst inst, unsigned slot);
  std::string getVideoOperands(Inst inst);
  std::string getOperands(Inst inst);
  std::string getLabel(Block *block) { return formatv("$L{0}", labels[block]); }

  LogicalResult print(Inst inst);
  bool printPseudo(Inst inst);
  void printBranch(BraOp branch);
  void printCall(CallOp call);
  void printFromTable(Inst inst);

  FuncOp function;
  std::string text;
  llvm::raw_string_ostream os{text};
  DenseMap<Value, std::string> registers, inboxes;
  DenseMap<Block *, unsigned> labels;
  /// By width.
  std::map<unsigned, unsigned> numRegisters;
  unsigned numNames = 0;
  /// What PTX's carry flag holds, and whether it does as a borrow.
  std::pair<Value, bool> flag;
};
} // namespace

static StringRef getPrefix(unsigned width) {
  return width == 1    ? "%p"
         : width == 16 ? "%h"
         : width == 32 ? "%r"
         : width == 64 ? "%d"
                       : "%q";
}

std::string BodyExporter::addRegister(unsigned width) {
  return formatv("{0}{1}", getPrefix(width), numRegisters[width]++);
}

std::string BodyExporter::getRegister(DenseMap<Value, std::string> &known,
                                      Value value) {
  std::string &reg = known[value];
  if (reg.empty())
    reg = addRegister(getWidth(value));
  return reg;
}

std::string BodyExporter::getList(ValueRange values) {
  auto names =
      llvm::map_to_vector(values, [&](Value each) { return name(each); });
  return "{" + llvm::join(names, ", ") + "}";
}

static bool isVideo(Inst inst) {
  return inst.getNumSources() > 3 &&
         inst.getInfo().sources[3].name == "d_select";
}

/// The literal that PTX takes in place of `use`, if there is one.
static std::optional<std::string> getLiteral(OpOperand &use) {
  std::optional<uint64_t> bits = getConstant(use.get());
  Inst inst(use.getOwner());
  auto &ends = inst.getProperties().sourceEnds;
  unsigned index =
      llvm::upper_bound(ends, use.getOperandNumber()) - ends.begin();
  unsigned width = getWidth(use.get());
  if (!bits || index >= inst.getNumSources() || width == 1 || width > 64 ||
      isa<CvtaOp, CvtaToOp>(*inst) || (isVideo(inst) && index < 3))
    return std::nullopt;
  const SlotInfo &slot = inst.getInfo().sources[index];
  if (slot.flags & (SlotInfo::List | SlotInfo::Vector | SlotInfo::Address |
                    SlotInfo::Relaxed))
    return std::nullopt;
  Mod type = inst.getType(slot.width == Width::SecondType);
  bool isTyped = llvm::is_contained(
      {Width::FirstType, Width::SecondType, Width::Wide}, slot.width);
  if (slot.width == Width::Float32 || (isTyped && type == Mod::F32))
    return formatv("0f{0:X-8}", *bits);
  if (isTyped && type == Mod::F64)
    return formatv("0d{0:X-16}", *bits);
  if (isTyped && (type == Mod::None || isFloat(type) || isPacked(type)))
    return std::nullopt;
  return std::to_string(llvm::SignExtend64(*bits, width));
}

std::string BodyExporter::getOperand(OpOperand &use) {
  std::optional<std::string> literal = getLiteral(use);
  return literal ? *literal : name(use.get());
}

static std::string displace(const std::string &base, int64_t offset) {
  return offset ? base + "+" + std::to_string(offset) : base;
}

/// The byte at `offset` of the kernel's parameters, by the one that holds it.
std::string BodyExporter::getParameter(int64_t offset) {
  ArrayRef<int32_t> pairs = *function.getParameters();
  size_t index = 0;
  while (2 * index + 2 < pairs.size() && pairs[2 * index + 2] <= offset)
    ++index;
  return displace(formatv("{0}{1}", parameterPrefix, index),
                  offset - pairs[2 * index]);
}

/// Whether `use` is the address of a `ld.param` that names its parameter.
static bool namesParameter(OpOperand &use) {
  auto load = dyn_cast<LdOp>(use.getOwner());
  return load && load.has(Mod::Param) && use.getOperandNumber() == 0 &&
         use.get().getDefiningOp<ParamOp>();
}

std::string BodyExporter::getAddress(Inst inst, unsigned slot) {
  OpOperand &base = inst.getSourceOperands(slot).front();
  std::string address =
      namesParameter(base)
          ? getParameter(base.get().getDefiningOp<ParamOp>().getImmediate() +
                         inst.getOffset(slot))
          : displace(name(base.get()), inst.getOffset(slot));
  ArrayRef<SlotInfo> slots = inst.getInfo().sources;
  if (slot + 1 < slots.size() && slots[slot + 1].is(SlotInfo::Coordinates) &&
      inst.getSource(slot + 1))
    address += ", " + getList(inst.getSources(slot + 1));
  return "[" + address + "]";
}

/// The suffix that `code` stands for, as Video.td describes it.
static std::string getSelector(unsigned code, unsigned lanes, bool isMask) {
  static constexpr StringRef parts[] = {".b0", ".b1", ".b2",
                                        ".b3", ".h0", ".h1"};
  if (lanes == 1)
    return code < std::size(parts) ? parts[code].str() : "";
  std::string suffix = lanes == 2 ? ".h" : ".b";
  for (unsigned lane = lanes; lane--;)
    if (!isMask || code >> lane & 1)
      suffix += llvm::hexdigit(isMask ? lane : code >> 4 * lane & 15);
  return suffix;
}

std::string BodyExporter::getVideoOperands(Inst inst) {
  char last = inst.getInfo().mnemonic.back();
  unsigned lanes = llvm::isDigit(last) ? last - '0' : 1;
  auto vmad = dyn_cast<VmadOp>(inst.getOperation());
  uint64_t negated = vmad ? *getConstant(vmad.getNegate()) : 0;
  std::string operands = " " + name(inst.getResult()) +
                         getSelector(inst.getConstantSource(3), lanes, true);
  for (unsigned slot = 0; slot < 3 && inst.getSource(slot); ++slot) {
    operands +=
        (negated >> slot & 1 ? ", -" : ", ") + name(inst.getSource(slot));
    if (slot < 2)
      operands += getSelector(inst.getConstantSource(4 + slot), lanes, false);
  }
  return operands;
}

std::string BodyExporter::getOperands(Inst inst) {
  if (isVideo(inst))
    return getVideoOperands(inst);
  auto needsBraces = [](const SlotInfo &slot, ValueRange values) {
    return values.size() > 1 ||
           (slot.is(SlotInfo::List) && slot.width != Width::MatrixA);
  };
  SmallVector<std::string> dests, operands;
  for (auto [index, slot] : llvm::enumerate(inst.getInfo().dests))
    if (ResultRange values = inst.getDest(index);
        !values.empty() && !slot.is(SlotInfo::Implicit))
      dests.push_back(needsBraces(slot, values) ? getList(values)
                                                : name(values[0]));
  // Another block's mbarrier gives no state.
  if (isa<MbarrierArriveOp, MbarrierArriveDropOp>(*inst) &&
      inst.has(Mod::SharedCluster))
    dests = {"_"};
  if (!dests.empty())
    operands.push_back(llvm::join(dests, "|"));
  for (auto [index, slot] : llvm::enumerate(inst.getInfo().sources)) {
    OperandRange values = inst.getSources(index);
    if (values.empty() ||
        slot.flags & (SlotInfo::Implicit | SlotInfo::Coordinates))
      continue;
    operands.push_back(slot.is(SlotInfo::Address) ? getAddress(inst, index)
                       : needsBraces(slot, values)
                           ? getList(values)
                           : getOperand(inst.getSourceOperands(index).front()));
  }
  return operands.empty() ? "" : " " + llvm::join(operands, ", ");
}

void BodyExporter::printFromTable(Inst inst) {
  const InstructionInfo &info = inst.getInfo();
  bool borrows = isa<SubCcOp, SubcOp>(*inst);
  if (isa<AddcOp, SubcOp, MadcOp>(*inst)) {
    Value carry = inst.getSource(inst.getNumSources() - 1);
    if (flag != std::pair(carry, borrows)) {
      std::string bit = addRegister(32);
      line("selp.u32 {0}, 1, 0, {1}", bit, name(carry));
      line(borrows ? "sub.cc.u32 {0}, 0, {0}" : "add.cc.u32 {0}, {0}, -1", bit);
      flag = {carry, borrows};
    }
  }
  if (isa<WgmmaMmaAsyncOp, WgmmaMmaAsyncSpOp>(*inst))
    for (auto [sum, old] : llvm::zip(inst->getResults(), inst.getSources(0)))
      move(getWidth(sum), name(sum), name(old));

  std::string spelling = info.mnemonic.str();
  for (Mod modifier : inst.getModifiers())
    spelling += modifier == Mod::Shared ? ".shared::cta"
                                        : "." + getKeyword(modifier).str();
  if (isa<MadCcOp>(*inst))
    spelling = formatv("mad.{0}.cc.{1}", inst.has(Mod::Hi) ? "hi" : "lo",
                       getKeyword(inst.getType()));
  Value guard = inst.getGuard();
  line("{0}{1}{2}", guard ? "@" + name(guard) + " " : "", spelling,
       getOperands(inst));

  if (auto wait = dyn_cast<WgmmaWaitGroupOp>(*inst))
    for (auto [ready, sum] : llvm::zip(wait->getResults(), wait.getGuarded()))
      move(getWidth(sum), name(ready), name(sum));
  if (info.dests.size() == 2 && info.dests[1].is(SlotInfo::Implicit) &&
      inst->getNumResults() == 2) {
    std::string bit = addRegister(32);
    line("{0}.u32 {1}, 0, 0", borrows ? "subc" : "addc", bit);
    line("setp.ne.u32 {0}, {1}, 0", name(inst.getResult(1)), bit);
    flag = {inst.getResult(1), borrows};
  }
}

/// Prints what becomes a `mov`, or nothing. False for any other instruction.
bool BodyExporter::printPseudo(Inst inst) {
  if (inst->getNumResults() == 0)
    return false;
  Value result = inst.getResult();
  unsigned width = getWidth(result);
  auto define = [&](const std::string &from) {
    move(width, name(result), from);
    return true;
  };
  switch (inst.getOpcode()) {
  case Opcode::Undef:
    return true;
  case Opcode::Const: {
    if (llvm::all_of(result.getUses(), getLiteral))
      return true;
    std::string bits = formatv("{0:x}", inst.getImmediate());
    return define(width == 128 ? "{" + bits + ", 0}" : bits);
  }
  case Opcode::Address:
    return define(getIdentifier(inst.getSymbol().getValue()));
  case Opcode::Param:
    return llvm::all_of(result.getUses(), namesParameter) ||
           define(getParameter(inst.getImmediate()));
  case Opcode::Local: {
    std::string variable = formatv("$local{0}", numNames++);
    line(".local .align {0} .b8 {1}[{2}]", inst.getLocalAlignment(), variable,
         std::max(inst.getLocalSize(), 1u));
    return define(variable);
  }
  case Opcode::Sreg:
  case Opcode::Sample:
    return define("%" + getInfo(inst.getSpecialRegister()).spelling.str());
  case Opcode::Pack:
    return define(getList(inst.getSources(0)));
  case Opcode::Unpack:
    move(getWidth(inst.getSource(0)), getList(inst->getResults()),
         name(inst.getSource(0)));
    return true;
  case Opcode::Selp: {
    if (width != 1 && width != 128)
      return false;
    SelpOp select(inst.getOperation());
    define(name(select.getB()));
    line("@{0} mov.{1} {2}, {3}", name(select.getC()), getRegisterType(width),
         name(result), name(select.getA()));
    return true;
  }
  default:
    return false;
  }
}

void BodyExporter::printBranch(BraOp branch) {
  for (auto [index, target] : llvm::enumerate(branch->getSuccessors())) {
    for (auto [argument, passed] :
         llvm::zip(target->getArguments(), branch.getSuccessorOperands(index)))
      move(getWidth(argument), incoming(argument), name(passed.get()));
    if (index == 0 && branch.getCondition())
      line("@{0} {1} {2}", name(branch.getCondition()), branch.getSpelling(),
           getLabel(target));
    else if (target != branch->getBlock()->getNextNode())
      line("bra {0}", getLabel(target));
  }
}

void BodyExporter::printCall(CallOp call) {
  OperandRange arguments = call.getArguments();
  TypeRange types = call->getResultTypes();
  os << "  {\n";
  SmallVector<std::string> passed;
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    passed.push_back(formatv("$argument{0}", index));
    line(".param .b{0} {1}", getWidth(argument), passed.back());
    line("st.param.b{0} [{1}], {2}", getWidth(argument), passed.back(),
         name(argument));
  }
  if (!types.empty())
    line("{0}", declareResults(types, "$returned"));
  std::string prototype;
  if (call.getTarget()) {
    prototype = formatv("$prototype{0}", numNames++);
    line("{0}: .callprototype {1}_ {2}", prototype,
         types.empty() ? "" : "(" + declareResults(types, "_") + ") ",
         declareInputs(arguments.getTypes(), "_"));
    prototype = ", " + prototype;
  }
  line("{0} {1}{2}, ({3}){4}", call.getSpelling(),
       types.empty() ? "" : "($returned), ",
       call.getTarget() ? name(call.getTarget())
                        : getIdentifier(call.getSymbol().getValue()),
       llvm::join(passed, ", "), prototype);
  for (auto [index, result] : llvm::enumerate(call->getResults()))
    line("ld.param.b{0} {1}, [$returned+{2}]", getWidth(result), name(result),
         8 * index);
  os << "  }\n";
  flag = {};
}

LogicalResult BodyExporter::print(Inst inst) {
  Operation *op = inst;
  if (isa<ParamOp>(op) &&
      function.getParameters().value_or(ArrayRef<int32_t>()).empty())
    return inst.emitOpError("needs a kernel with parameters");

  if (auto branch = dyn_cast<BraOp>(op)) {
    printBranch(branch);
  } else if (isa<BrxOp>(op)) {
    auto targets = llvm::map_to_vector(
        op->getSuccessors(), [&](Block *target) { return getLabel(target); });
    line("$table{0}: .branchtargets {1}", numNames, llvm::join(targets, ", "));
    line("brx.idx {0}, $table{1}", getOperand(op->getOpOperand(0)), numNames++);
  } else if (auto ret = dyn_cast<RetOp>(op)) {
    for (auto [index, value] : llvm::enumerate(ret.getValues()))
      line("st.param.b{0} [{1}+{2}], {3}", getWidth(value), resultName,
           8 * index, name(value));
    line("ret");
  } else if (auto call = dyn_cast<CallOp>(op)) {
    printCall(call);
  } else if (isa<NounrollOp>(op)) {
    line(".pragma \"nounroll\"");
  } else if (!isa<ColdOp>(op) && !printPseudo(inst)) {
    printFromTable(inst);
  }
  return success();
}

LogicalResult BodyExporter::run(raw_ostream &output) {
  for (auto [index, block] : llvm::enumerate(function))
    labels[&block] = index;
  for (Block &block : function) {
    flag = {};
    if (!block.isEntryBlock())
      os << getLabel(&block) << ":\n";
    for (BlockArgument argument : block.getArguments()) {
      if (block.isEntryBlock())
        line("ld.param.b{0} {1}, [{2}{3}]", getWidth(argument), name(argument),
             parameterPrefix, argument.getArgNumber());
      else
        move(getWidth(argument), name(argument), incoming(argument));
    }
    for (Inst inst : getInsts(block))
      if (failed(print(inst)))
        return failure();
  }
  output << "\n{\n";
  for (auto [width, count] : numRegisters)
    output << formatv("  .reg .{0} {1}<{2}>;\n", getRegisterType(width),
                      getPrefix(width), count);
  output << text << "}\n";
  return success();
}

LogicalResult ptx::exportBody(FuncOp function, raw_ostream &output) {
  return BodyExporter(function).run(output);
}
