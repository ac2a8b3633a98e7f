//===- InstVerifier.cpp - Holds an instruction to its record --------------===//

#include "InstImpl.h"
#include "PtxOpt/Support/Verify.h"
#include "llvm/Support/FormatVariadic.h"

using namespace ptxopt;
using namespace ptxopt::ptx;

/// The type of the elements of matrix `a`, `b`, `c` or `d`.
static Mod getElementType(const Modifiers &modifiers, char matrix) {
  auto type = [&](unsigned index) { return modifiers.get(Field::Type, index); };
  bool isFactor = matrix == 'a' || matrix == 'b';
  if (type(1) == Mod::None)
    return type(0);
  if (type(2) == Mod::None)
    return isFactor ? Mod::F16 : type(matrix == 'c');
  return type(matrix == 'd' ? 0 : matrix - 'a' + 1);
}

unsigned ptx::getFragmentSize(Opcode opcode, const Modifiers &modifiers,
                              StringRef slot) {
  if (opcode == Opcode::Ldmatrix || opcode == Opcode::Stmatrix)
    return modifiers.has(Mod::X4) ? 4 : modifiers.has(Mod::X2) ? 2 : 1;

  bool isWarpgroup = getInfo(opcode).is(InstructionInfo::NeedsSm90a);
  char matrix = isWarpgroup ? 'd' : slot[0];
  if (opcode == Opcode::WmmaLoad || opcode == Opcode::WmmaStore)
    matrix = getKeyword(*modifiers.begin())[0];
  Mod type = getElementType(modifiers, matrix);
  bool isMma = opcode == Opcode::Mma || opcode == Opcode::MmaSp;
  // wmma repeats the elements of f16 factors to fill eight registers.
  if (!isMma && type == Mod::F16 && (matrix == 'a' || matrix == 'b'))
    return 8;

  auto [m, n, k] = modifiers.getShape();
  unsigned elements = matrix == 'a' ? m * k : matrix == 'b' ? k * n : m * n;
  if (opcode == Opcode::MmaSp && matrix == 'a')
    elements /= 2;
  // With f16, m8n8k4 is four products of eight threads each.
  bool isQuadPair = isMma && modifiers.has(Mod::M8n8k4) && type != Mod::F64;
  unsigned threads = isWarpgroup ? 128 : isQuadPair ? 8 : 32;
  return elements / threads * getBitWidth(type) / (type == Mod::F64 ? 64 : 32);
}

static bool hasRightSize(Inst inst, const SlotInfo &slot, unsigned size) {
  const Modifiers &modifiers = inst.getModifiers();
  if (!slot.isEnabled(modifiers))
    return size == 0;
  if (size == 0)
    return slot.is(SlotInfo::Optional);
  if (slot.width == Width::MatrixA)
    return size == 1 || size == 4;
  if (slot.width == Width::Part)
    return (size == 2 || size == 4) && slot.getWidth(modifiers, size) >= 16;
  return slot.is(SlotInfo::List) ||
         size == (slot.is(SlotInfo::Vector) ? modifiers.getVectorSize() : 1);
}

static bool hasRightType(const SlotInfo &slot, unsigned width, Type type) {
  if (width)
    return type.isSignlessInteger(width);
  return slot.width == Width::Pointer
             ? type.isSignlessInteger(32) || type.isSignlessInteger(64)
             : isValueType(type);
}

static std::string findSlotFault(Inst inst, const SlotInfo &slot,
                                 ValueRange values) {
  if (slot.width == Width::Fragment) {
    unsigned size =
        getFragmentSize(inst.getOpcode(), inst.getModifiers(), slot.name);
    if (values.size() != size)
      return llvm::formatv("needs {0} values as '{1}'", size, slot.name);
  }
  if (!hasRightSize(inst, slot, values.size()))
    return llvm::formatv("cannot have {0} values as '{1}'", values.size(),
                         slot.name);
  if (values.empty())
    return {};
  unsigned width = slot.getWidth(inst.getModifiers(), values.size());
  for (Value value : values) {
    if (!hasRightType(slot, width, value.getType()))
      return llvm::formatv("cannot have '{0}' as '{1}'", value.getType(),
                           slot.name);
    if (slot.is(SlotInfo::Constant) && !getConstant(value))
      return llvm::formatv("needs a constant as '{0}'", slot.name);
  }
  return {};
}

static std::string findOperandFault(Inst inst) {
  const InstructionInfo &info = inst.getInfo();
  const InstProperties &properties = inst.getProperties();
  unsigned numRead = properties.sourceEnds.back() + properties.isGuarded;
  if (!llvm::is_sorted(properties.sourceEnds) ||
      numRead + properties.numTakenArguments > inst->getNumOperands() ||
      (!inst.is(Opcode::Bra) && numRead != inst->getNumOperands()))
    return "has operands that fit no slot";
  if (llvm::sum_of(
          getDestSizes(info, inst.getModifiers(), inst->getNumResults())) !=
      inst->getNumResults())
    return "has too many results";
  std::string fault;
  for (auto [index, slot] : llvm::enumerate(info.dests))
    if (fault.empty())
      fault = findSlotFault(inst, slot, inst.getDest(index));
  for (auto [index, slot] : llvm::enumerate(info.sources))
    if (fault.empty())
      fault = findSlotFault(inst, slot, inst.getSources(index));
  return fault;
}

static bool readsSpecialRegister(Inst inst) {
  constexpr unsigned numSpecialRegisters = 0
#define PTX_SPECIAL_REGISTER(...) +1
#include "PtxOpt/Dialect/PTX/SpecialRegisters.def"
      ;
  if (inst.getImmediate() >= numSpecialRegisters)
    return false;
  const SpecialRegisterInfo &info = getInfo(inst.getSpecialRegister());
  return info.changes == inst.is(Opcode::Sample) &&
         info.width == getWidth(inst.getResult());
}

/// The rules that the table does not express. Gives the one that is broken.
static StringRef findBrokenRule(Inst inst) {
  auto unless = [](bool holds, StringRef rule) { return holds ? "" : rule; };
  if (Value guard = inst.getGuard();
      guard && (!guard.getType().isInteger(1) || inst.isPure() ||
                inst.is(Opcode::Call) || inst.is(InstructionInfo::Terminator)))
    return "cannot have this guard";

  switch (inst.getOpcode()) {
  case Opcode::Const: {
    unsigned width = getWidth(inst.getResult());
    return unless(width <= 64 && llvm::isUIntN(width, inst.getImmediate()),
                  "needs a value that fits its type, of at most 64 bits");
  }
  case Opcode::Address:
    return unless(bool(inst.getSymbol()), "needs a symbol");
  case Opcode::Local:
    return unless(inst->getBlock()->isEntryBlock() &&
                      llvm::isPowerOf2_32(inst.getLocalAlignment()),
                  "belongs in the entry block, aligned to a power of 2");
  case Opcode::Sreg:
  case Opcode::Sample:
    return unless(readsSpecialRegister(inst),
                  "cannot read this special register");
  case Opcode::Ld:
  case Opcode::St:
  case Opcode::Atom:
  case Opcode::Red:
    return unless(
        getWidth(inst.getSource(0)) == 64 ||
            (inst.getSpace() != Mod::Global && inst.getSpace() != Mod::None),
        "needs an i64 as a global or generic address");
  case Opcode::Cvt:
    return unless(bool(inst.getSource(1)) ==
                      (isPacked(inst.getType()) && !isPacked(inst.getType(1))),
                  "takes two sources exactly when it packs them");
  case Opcode::Call:
    if (!canBePassed(inst->getOperandTypes()) ||
        !canBePassed(inst->getResultTypes()))
      return "passes and returns only i32 and i64";
    return unless(bool(inst.getSymbol()) != bool(inst.getSource(0)),
                  "needs either a symbol or a target");
  case Opcode::WgmmaWaitGroup:
    return unless(
        inst->getNumResults() == inst.getSources(1).size() &&
            !(inst->getNumResults() && inst.getGuard()),
        "gives back each value that it guards, and then has no predicate");
  case Opcode::Bra:
    return unless(inst->getNumSuccessors() == 1u + bool(inst.getSource(0)),
                  "needs one successor, or a condition and two");
  case Opcode::Brx:
    return unless(inst->getNumSuccessors(), "needs a successor");
  case Opcode::Ret: {
    auto function = dyn_cast<FuncOp>(inst->getParentOp());
    return unless(function && !function.getKernel() &&
                      inst->getOperandTypes() ==
                          function.getFunctionType().getResults(),
                  "must give the results of a device function");
  }
  default:
    return {};
  }
}

std::string Inst::findFault() {
  if (getInfo().match(getModifiers()) != getModifiers())
    return "has no form '" + getSpelling() + "'";
  std::string fault = findOperandFault(*this);
  return fault.empty() ? findBrokenRule(*this).str() : fault;
}
