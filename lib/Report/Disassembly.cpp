//===- Disassembly.cpp - Instructions as nvdisasm prints them -------------===//
//
// The table's keywords and slots follow nvdisasm's in the main. This file holds
// the differences, all read from nvdisasm's output. A test compares the two on
// a word of each form.
//
//===----------------------------------------------------------------------===//

#include "PtxOpt/Report/Disassembly.h"
#include "PtxOpt/Dialect/SASS/EncodingTable.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/raw_ostream.h"

#include <cmath>

using namespace llvm;
using namespace ptxopt::sass;
using enum Opcode;

namespace {
class Printer {
public:
  Printer(const Instruction &instruction, uint32_t address,
          const ptxopt::TargetInfo &target)
      : instruction(instruction), info(instruction.getInfo()), address(address),
        target(target) {}

  std::string print();

private:
  template <typename... Opcodes>
  bool is(Opcodes... anyOf) const {
    return ((info.opcode == anyOf) || ...);
  }
  bool has(Mod modifier) const { return instruction.has(modifier); }
  bool isWarpgroupMMA() const {
    return instruction.get(Field::Columns) != Mod::None;
  }
  bool isTexture() const { return is(TEX, TLD, TLD4, TXD, TXQ); }
  bool isSurface() const {
    return instruction.get(Field::Dimensions) != Mod::None &&
           info.mnemonic.starts_with("su");
  }
  bool isAmpere() const { return target.kind == ptxopt::Generation::Ampere; }
  /// `None` if the row has no such slot.
  Operand getSource(StringRef name) const {
    std::optional<unsigned> slot = info.findSource(name);
    return slot ? instruction.sources[*slot] : Operand();
  }

  std::string getHead() const;
  std::string getModifier(const FieldInfo &field, Mod modifier) const;
  StringRef getIMADAlias() const;
  std::string getWarpgroupShape() const;

  const fltSemantics *getFloatFormat() const;
  std::string getImmediate(uint32_t bits) const;
  const char *getPart(Swizzle swizzle) const;
  std::string getText(const Operand &operand) const;
  std::string getAddress(StringRef base, StringRef uniformBase,
                         StringRef offset) const;
  std::string getSourceText(StringRef slot, const Operand &operand) const;
  void addDests();
  void addSources();
  void addTrailingKeywords();
  void add(std::string text) {
    if (!text.empty())
      operands.push_back(std::move(text));
  }

  const Instruction &instruction;
  const InstructionInfo &info;
  uint32_t address;
  const ptxopt::TargetInfo &target;
  SmallVector<std::string, 8> operands;
};
} // namespace

static std::string toHex(uint32_t bits) {
  return "0x" + utohexstr(bits, /*LowerCase=*/true);
}

static std::string toSignedHex(uint32_t bits) {
  return int32_t(bits) < 0 ? "-" + toHex(-bits) : toHex(bits);
}

/// PT or UPT, and not its negation.
static bool isTrue(const Operand &operand) {
  return operand.isZero() && isPredicateFile(operand.file) && !operand.flags;
}

//===----------------------------------------------------------------------===//
// The mnemonic and its modifiers
//===----------------------------------------------------------------------===//

/// A star stands for the modifiers. Empty if they simply follow the mnemonic.
static StringRef getHeadPattern(StringRef mnemonic) {
  // clang-format off
  return StringSwitch<StringRef>(mnemonic)
      .Case("arrives", "ARRIVES.LDGSTSBAR.64*")
      .Cases({"atom", "atom.cas", "atom.float"}, "ATOM.E*")
      .Cases({"atomg", "atomg.float"}, "ATOMG.E*")
      .Case("atomg.cas", "ATOMG.E.CAS*")
      .Case("atom.arrive", "ATOM.E.ARRIVE.64*")
      .Case("atoms.arrive", "ATOMS.ARRIVE.64")
      .Case("atoms.cas", "ATOMS*")
      .Case("atoms.popc", "ATOMS.POPC.INC.32")
      .Case("b2r", "B2R.RESULT")
      .Case("bar.red", "BAR.RED*")
      .Case("bgmma", "BGMMA*.AND.POPC")
      .Case("bmma", "BMMA*.AND.POPC")
      .Cases({"bmov.restore", "bmov.save"}, "BMOV.32*")
      .Case("call", "CALL.REL.NOINC")
      .Case("call.abs", "CALL.ABS.NOINC")
      .Case("cctl", "CCTL.E*")
      .Case("fence", "FENCE.VIEW.ASYNC*")
      .Case("fset", "FSET.BF*")
      .Case("i2fp", "I2FP.F32*")
      .Case("i2i", "I2I*.S32.SAT")
      .Case("i2ip", "I2IP*.S32.SAT")
      .Case("ld", "LD.E*")
      .Case("ldg", "LDG.E*")
      .Cases({"ldgmc", "ldgmc.float"}, "LDGMC.E*.STRONG.SYS")
      .Cases({"ldgsts", "ldgsts.based"}, "LDGSTS.E*")
      .Case("ldsm", "LDSM.16*")
      .Case("lepc.self", "LEPC")
      .Case("lop3", "LOP3.LUT*")
      .Case("movm", "MOVM.16.MT88")
      .Cases({"plop3", "plop3.sign"}, "PLOP3.LUT")
      .Case("qspc", "QSPC.E*")
      .Cases({"redg", "redg.float"}, "REDG.E*")
      .Case("ret", "RET.REL.NODEC")
      .Case("ret.abs", "RET.ABS.NODEC")
      .Case("st", "ST.E*")
      .Case("stg", "STG.E*")
      .Case("stsm", "STSM.16*")
      .Case("suld", "SULD.D.BA*")
      .Case("sured", "SURED.D*")
      .Case("sust", "SUST.D.BA*")
      .Case("syncs.arrive", "SYNCS.ARRIVE.TRANS64*")
      .Case("syncs.cctl", "SYNCS.CCTL.IV")
      .Case("syncs.exch", "SYNCS.EXCH.64")
      .Case("syncs.ld", "SYNCS.LD.64")
      .Case("syncs.phasechk", "SYNCS.PHASECHK.TRANS64*")
      .Case("ublkpf", "UBLKPF.L2")
      .Case("ucgabar.arv", "UCGABAR_ARV")
      .Case("ucgabar.wait", "UCGABAR_WAIT")
      .Case("ulop3", "ULOP3.LUT*")
      .Cases({"uplop3", "uplop3.sign"}, "UPLOP3.LUT")
      .Case("usetmaxreg", "USETMAXREG*.CTAPOOL")
      .Case("utmapf", "UTMAPF.L2*")
      .Case("warpgroup.depbar", "WARPGROUP.DEPBAR.LE")
      .Default("");
  // clang-format on
}

static std::string spell(Mod modifier) {
  std::string text = stringifyMod(modifier).upper();
  if (size_t times = text.find('X');
      times != std::string::npos && times && isDigit(text[times - 1]))
    text[times] = 'x';
  if (StringRef word = text;
      word.starts_with("STRONG_") || word.starts_with("MMIO_") ||
      is_contained({Mod::CAST_SPIN, Mod::U_ANY, Mod::F32_FTZ}, modifier))
    replace(text, '_', '.');
  if (StringRef word = text;
      word.starts_with("SR_TID_") || word.starts_with("SR_CTAID_"))
    text[text.size() - 2] = '.';
  return StringSwitch<std::string>(text)
      .Case("DP4A", "4A")
      .Case("DP2A_LO", "2A.LO")
      .Case("DP2A_HI", "2A.HI")
      .Case("SR_CGACTAID", "SR_CgaCtaId")
      .Case("SR_GPCLOCALCGAID", "SR_GpcLocalCgaId")
      .Default(text);
}

std::string Printer::getWarpgroupShape() const {
  unsigned depth = is(BGMMA)              ? 256
                   : !is(HGMMA, HGMMA_SP) ? 32
                   : has(Mod::TF32)       ? 8
                                          : 16;
  if (info.findSource("metadata"))
    depth *= 2;
  return ("64x" + stringifyMod(instruction.get(Field::Columns)).drop_front() +
          "x" + Twine(depth))
      .str();
}

/// Empty if it is not shown, or is shown on an operand.
std::string Printer::getModifier(const FieldInfo &field, Mod modifier) const {
  std::string text = spell(modifier);
  bool isAtomic = info.space != Space::None && !is(UBLKRED) && !isSurface();
  switch (field.field) {
  case Field::AddressWidth:
  case Field::Stride:
  case Field::SpecialRegister:
  case Field::DESC:
  case Field::GSB0:
  case Field::NEG_A:
  case Field::NEG_B:
  case Field::TNSP_A:
  case Field::TNSP_B:
  case Field::TEXELS:
  case Field::POLICY:
  case Field::Batch:
  case Field::Handle:
  case Field::SCR:
    return "";
  case Field::SourceType:
    if (is(F2FP) && target.version < 89)
      return "";
    break;
  case Field::Columns:
    return getWarpgroupShape();
  case Field::Combine:
  case Field::Layout:
    return text;
  case Field::DestType:
    if (is(F2IP))
      return text + ".F32";
    if (is(F2FP) && target.version < 89 && modifier == Mod::F16)
      return "";
    break;
  case Field::MS:
    return has(Mod::CL) ? "" : text;
  case Field::CL:
    return has(Mod::CL) && has(Mod::MS) ? "MS.CL" : text;
  case Field::Count:
    return modifier == Mod::X1 ? "" : text.substr(1);
  case Field::Byte:
    return is(R2P, UR2UP) || modifier == Mod::B0 ? "" : text;
  case Field::Channels:
    return isTexture() || modifier == Mod::RGBA ? "" : text;
  case Field::Dimensions:
    if (auto [kind, rank] = StringRef(text).split('_');
        isSurface() && !rank.empty())
      return (rank + "_" + kind).str();
    return isTexture() ? "" : text;
  case Field::Shape:
    if (is(DMMA) && !isAmpere())
      return StringSwitch<const char *>(text)
          .Case("884", "8x8x4")
          .Case("1684", "16x8x4")
          .Case("1688", "16x8x8")
          .Default("16x8x16");
    break;
  case Field::Mode:
    if (is(ATOM_CAS, ATOMS_CAS) && modifier == Mod::None)
      return "CAS";
    if (is(BAR) && modifier == Mod::SYNC)
      return "SYNC.DEFER_BLOCKING";
    if (is(BAR, BAR_RED) && modifier != Mod::ARV)
      return modifier == Mod::None ? "DEFER_BLOCKING" : is(BAR) ? "SYNC" : "";
    if (is(BPT, TXQ))
      return is(BPT) ? text : "";
    break;
  case Field::Type:
    if (StringRef type = text;
        info.space != Space::None && type.contains('F')) {
      bool flushes = !type.consume_back("_NOFTZ") && type.starts_with("F32") &&
                     !is(UBLKRED, LDGMC_FLOAT);
      return (type + (flushes ? ".FTZ.RN" : ".RN")).str();
    }
    if (isAtomic && modifier == Mod::U64)
      return "64";
    if ((is(LDGMC) && modifier == Mod::U32) ||
        (is(VIADD) && modifier == Mod::U16x2))
      return text.substr(1);
    break;
  default:
    break;
  }
  bool isImplied =
      modifier == Mod::RN || (modifier == field.defaultChoice && !is(I2FP));
  return isImplied ? "" : text;
}

/// What a product is called when it multiplies by 0, 1 or a power of two.
StringRef Printer::getIMADAlias() const {
  Operand a = getSource("a"), b = getSource("b"), c = getSource("c");
  if (!is(IMAD) || has(Mod::X))
    return "";
  bool isOne = b.isImmediate() && b.value == 1;
  bool isUniform = (c.isRegister() || c.isZero()) && isUniformFile(c.file);
  if (a.isZero() || b.isZero() || (b.isImmediate() && !b.value) ||
      (isOne && c.isZero()))
    return isUniform || isUniformFile(b.file) ? "" : ".MOV";
  if (isOne)
    return ".IADD";
  bool shifts = b.isImmediate() && isPowerOf2_32(b.value) &&
                b.value != 1u << 16 && b.value != 1u << 31;
  return shifts && c.isZero() ? ".SHL" : "";
}

std::string Printer::getHead() const {
  std::string modifiers = getIMADAlias().str(), order, clamp;
  if (is(SURED, SURED_BINDLESS) && !has(Mod::TEXELS))
    modifiers = ".BA";
  for (auto [field, modifier] : zip(info.fields, instruction.modifiers)) {
    // A surface's two come last, on either side of its channels.
    std::string &part =
        !isSurface()                  ? modifiers
        : field.field == Field::Clamp ? clamp
        : field.field == Field::Order || field.field == Field::Channels
            ? order
            : modifiers;
    if (std::string text = getModifier(field, modifier); !text.empty())
      part += "." + text;
  }
  modifiers += order + clamp;
  if (is(WARPSYNC) && getSource("mask").isNone() && !isAmpere())
    modifiers += ".ALL";
  if (has(Mod::BINDLESS))
    modifiers.insert(is(TLD4) ? 2 : 0, ".B");
  if (has(Mod::SCR))
    modifiers.insert(0, ".SCR");
  StringRef mnemonic = info.mnemonic;
  mnemonic.consume_back(".bindless");
  StringRef pattern = getHeadPattern(mnemonic);
  if (isAmpere() && is(VIMNMX, REDG, REDG_FLOAT))
    pattern = is(VIMNMX) ? "IMNMX*" : "RED.E*";
  if (pattern.empty())
    return mnemonic.upper() + modifiers;
  auto [before, after] = pattern.split('*');
  return (before + modifiers + after).str();
}

//===----------------------------------------------------------------------===//
// One operand
//===----------------------------------------------------------------------===//

static std::string toDecimal(const fltSemantics &format, uint64_t bits) {
  APFloat number(format, APInt(APFloat::getSizeInBits(format), bits));
  std::string text = number.isNegative() ? "-" : "+";
  if (number.isNegZero())
    return "-0.0";
  if (number.isInfinity())
    return text + "INF";
  // Only a double is ever shown as signaling.
  if (number.isNaN())
    return text + (number.isSignaling() && &format == &APFloat::IEEEdouble()
                       ? "SNAN"
                       : "QNAN");
  double value = number.convertToDouble();
  text.clear();
  raw_string_ostream(text) << llvm::format(
      std::abs(value) < 1e9 ? "%.20g" : "%.20e", value);
  return text;
}

/// Of an immediate; null for an integer.
const fltSemantics *Printer::getFloatFormat() const {
  Mod type = is(MUFU, FRND) ? instruction.get(Field::Type)
             : is(F2F, F2I) ? instruction.get(Field::SourceType)
                            : Mod::None;
  if (is(DADD, DMUL, DFMA, DSETP) || has(Mod::RCP64H) || has(Mod::RSQ64H))
    type = Mod::F64;
  else if (is(FADD, FMUL, FFMA, FSEL, FMNMX, FSET, FSETP, FCHK, F2FP, F2IP))
    type = Mod::F32;
  else if (is(HADD2, HMUL2, HFMA2, HFMA2_MMA, HMNMX2, VHMNMX, HSET2, HSETP2))
    type = has(Mod::BF16_V2) ? Mod::BF16 : Mod::F16;
  switch (type) {
  case Mod::F16:
    return &APFloat::IEEEhalf();
  case Mod::BF16:
    return &APFloat::BFloat();
  case Mod::F32:
    return &APFloat::IEEEsingle();
  case Mod::F64:
    return &APFloat::IEEEdouble();
  default:
    return nullptr;
  }
}

std::string Printer::getImmediate(uint32_t bits) const {
  const fltSemantics *format = getFloatFormat();
  if (!format) {
    bool isSigned =
        is(IADD3, UIADD3, UIADD3_64, IMAD, IMAD_WIDE, IMAD_HI, UIMAD,
           UIMAD_WIDE, ISETP, UISETP, IABS, VIMNMX, I2I, I2IP, CALL_ABS) ||
        (is(I2F, I2FP) &&
         stringifyMod(instruction.get(Field::SourceType)).starts_with("s"));
    return isSigned ? toSignedHex(bits) : toHex(bits);
  }
  unsigned size = APFloat::getSizeInBits(*format);
  if (size > 16)
    return toDecimal(*format, uint64_t(bits) << (size - 32));
  std::string low = toDecimal(*format, bits & 0xffff);
  return is(MUFU, FRND, F2F, F2I) || has(Mod::F32)
             ? low
             : toDecimal(*format, bits >> 16) + ", " + low;
}

static std::string getName(const Operand &operand) {
  if (operand.isConstant())
    return "c[" + toHex(operand.bank) + "][" +
           toSignedHex(int16_t(operand.value)) + "]";
  if (operand.kind == Operand::Kind::Label)
    return toSignedHex(operand.value);
  bool isPredicate = isPredicateFile(operand.file);
  std::string file = isUniformFile(operand.file) ? "U" : "";
  file += isPredicate ? "P" : "R";
  return file + (!operand.isZero() ? utostr(operand.value)
                 : isPredicate     ? "T"
                                   : "Z");
}

const char *Printer::getPart(Swizzle swizzle) const {
  static constexpr const char *parts[] = {
      "", ".H0_H0", ".H1_H1", ".H0_NH1", ".F32", ".B0", ".B1", ".B2", ".B3"};
  bool readsOneHalf = is(F2F, F2I, I2F, FRND, F2FP, MUFU);
  return readsOneHalf && swizzle == Swizzle::H1H1 ? ".H1"
                                                  : parts[unsigned(swizzle)];
}

std::string Printer::getText(const Operand &operand) const {
  if (operand.isNone())
    return "";
  if (operand.isImmediate())
    return getImmediate(operand.value);
  std::string text = getName(operand), part = getPart(operand.swizzle);
  bool enclosesPart =
      operand.isConstant() || isUniformFile(operand.file) || part == ".H1";
  if (operand.has(Operand::Absolute))
    text = "|" + text + (enclosesPart ? std::exchange(part, "") : "") + "|";
  const char *sign = operand.has(Operand::Negate)    ? "-"
                     : !operand.has(Operand::Not)    ? ""
                     : isPredicateFile(operand.file) ? "!"
                                                     : "~";
  return sign + text + (operand.has(Operand::Reuse) ? ".reuse" : "") + part;
}

/// The arguments name slots.
std::string Printer::getAddress(StringRef base, StringRef uniformBase,
                                StringRef offset) const {
  SmallVector<std::string, 3> terms;
  Operand first = getSource(base), second = getSource(uniformBase);
  Operand descriptor = base == "address" ? getSource("descriptor") : Operand();
  if (base == "address" && has(Mod::DESC)) {
    descriptor = getSource("sharedBase");
    ++descriptor.value;
  }
  uint32_t distance = getSource(offset).value;
  if (is(STAS, REDAS, LDGSTS) && second.isZero())
    second = {};
  if (!first.isNone() && !(first.isZero() && !has(Mod::OFFSET32) &&
                           (distance || !second.isNone()))) {
    std::string &text = terms.emplace_back(getText(first));
    if (Mod stride = instruction.get(Field::Stride); stride != Mod::None)
      text += "." + spell(stride);
    if (base == "address" && has(Mod::OFFSET32))
      text += ".U32";
    else if (first.width == 2 && (!second.isNone() || !descriptor.isNone() ||
                                  is(STAS, REDAS, LDGSTS, LDGSTS_BASED)))
      text += ".64";
  }
  if (!second.isNone())
    terms.push_back(getText(second));
  if (distance)
    terms.push_back(toSignedHex(distance));
  std::string text = "[" + join(terms, "+") + "]";
  bool isHidden = isAmpere() && !has(Mod::POLICY);
  return descriptor.isNone() || isHidden
             ? text
             : "desc[" + getText(descriptor) + "]" + text;
}

/// Empty if it is not shown, or is part of another.
std::string Printer::getSourceText(StringRef slot,
                                   const Operand &operand) const {
  std::string text = getText(operand);
  auto flag = [&](Mod modifier, const char *word) {
    return has(modifier) ? word : "";
  };
  if (info.pipe == Pipe::Memory && slot == "address")
    return getAddress("address", "base", "offset");
  if (slot == "sharedAddress")
    return getAddress(slot, "sharedBase", "sharedOffset");
  if (slot == "constant") {
    Operand index = getSource("index");
    std::string place =
        index.isRegister() || is(ULDC) || !operand.value ? getText(index) : "";
    if (operand.value || place.empty())
      place += (place.empty() ? "" : "+") + toSignedHex(int16_t(operand.value));
    return "c[" + toHex(operand.bank) + "][" + place + "]";
  }
  if (is(BAR, BAR_RED) && slot == "count") {
    if (operand.isNone())
      return getText(getSource("barrier"));
    bool isWholeCTA = !operand.isRegister() && !operand.value;
    return isWholeCTA && !has(Mod::ARV) ? "" : text;
  }
  if (is(WARPSYNC) && slot == "mask" && operand.isNone() && isAmpere())
    return "0xffffffff";
  if (slot == "handle" && operand.isConstant())
    return toHex(operand.bank) + ", " + toHex(operand.value / 4);
  if (operand.isNone() || is(QSPC))
    return "";
  if (slot == "barrier" && !is(BAR, BAR_RED))
    return "B" + utostr(operand.value);
  if (slot == "selector" && is(QGMMA_SP, IGMMA_SP) && !operand.value)
    return "";
  if (slot == "policy")
    return "desc[" + text + "]";
  if (is_contained({"operands", "tensorMap", "to", "from"}, slot) ||
      (isSurface() && slot == "coordinates"))
    return "[" + text + "]";
  if (is_contained({"condition", "accumulate"}, slot) ||
      is(LDGSTS, LDGSTS_BASED))
    return isTrue(operand) ? "" : text;
  if (isWarpgroupMMA() && slot == "a")
    return flag(Mod::NEG_A, "-") + text;
  if (slot == "descriptors")
    return "gdesc[" + text + "]" +
           (getSource("a").isNone() ? flag(Mod::NEG_A, ".negA") : "") +
           flag(Mod::NEG_B, ".negB") + flag(Mod::TNSP_A, ".tnspA") +
           flag(Mod::TNSP_B, ".tnspB");
  if (is(IMMA, IMMA_SP, BMMA) && (slot == "a" || slot == "b"))
    return text + (slot == "a" ? ".ROW" : ".COL");
  if (is(PLOP3_SIGN, UPLOP3_SIGN) && !operand.isImmediate())
    return text + ".SIGN";
  if (is(R2P, UR2UP) && slot == "a" && !has(Mod::B0))
    return text + "." + spell(instruction.get(Field::Byte));
  if (is(I2IP) && slot == "c")
    return text + flag(Mod::U2, ".28") + flag(Mod::S2, ".28") +
           flag(Mod::U4, ".24") + flag(Mod::S4, ".24");
  if (uint32_t distance = operand.value - address - sizeof(Word);
      is(BRX, BRXU) && slot == "base")
    return distance ? toSignedHex(distance) : "";
  if (is(CALL_ABS) && slot == "offset" && !operand.value &&
      !getSource("address").isNone())
    return "";
  if (slot == "scoreboard")
    return "SB" + utostr(operand.value);
  if (is(DEPBAR) && slot == "mask") {
    SmallVector<std::string> scoreboards;
    for (unsigned bit : reverse(seq<unsigned>(Control::numScoreboards)))
      if (operand.value >> bit & 1)
        scoreboards.push_back(utostr(bit));
    return scoreboards.empty() ? "" : "{" + join(scoreboards, ",") + "}";
  }
  if (is(TXQ) && slot == "level")
    return text + ", TEX_HEADER_" + spell(instruction.get(Field::Mode));
  return isTexture() && slot == "options" && operand.isZero() ? "" : text;
}

//===----------------------------------------------------------------------===//
// The line
//===----------------------------------------------------------------------===//

void Printer::addDests() {
  bool hidesUnusedPredicate = is(IADD3, UIADD3, LEA, ULEA, IMAD_WIDE, IMAD_HI,
                                 UIMAD_WIDE, FLO, UFLO, LOP3, ULOP3, B2R) ||
                              (is(R2UR) && !has(Mod::OR)) || isTexture();
  for (auto [dest, slot] :
       zip(instruction.getDests(), encoding::getEncoding(info.opcode).dests))
    if (encoding::meets(instruction, slot.onlyIf) &&
        !(hidesUnusedPredicate && isTrue(dest)) &&
        !(is(VOTE, VOTEU) && dest.isZero() && !isTrue(dest)))
      add(getText(dest));
  if (is(LOP3, ULOP3, R2UR, SHFL, MATCH) || isTexture() ||
      info.mnemonic.starts_with("atom"))
    std::reverse(operands.begin(), operands.end());
  if (is(P2R, R2P, UP2UR, UR2UP))
    add(is(P2R, R2P) ? "PR" : "UPR");
}

void Printer::addSources() {
  if (is(WARPGROUP_DEPBAR))
    add("gsb0");
  size_t first = operands.size();
  for (auto [source, slot, encoded] :
       zip(instruction.getSources(), info.sources,
           encoding::getEncoding(info.opcode).sources))
    if (encoding::meets(instruction, encoded.onlyIf) &&
        (!slot.isAddress || slot.name.ends_with_insensitive("address") ||
         slot.name == "constant"))
      add(getSourceText(slot.name, source));
  if (is(BRA, CALL))
    std::reverse(operands.begin() + first, operands.end());
  if (is(BREAK) && operands.size() == 2)
    std::swap(operands[0], operands[1]);
  if (is(BRA) && isUniformFile(instruction.guard.file))
    operands.insert(operands.end() - 1, getText(instruction.guard));
}

void Printer::addTrailingKeywords() {
  if (Mod name = instruction.get(Field::SpecialRegister); name != Mod::None)
    add(spell(name));
  if (has(Mod::GSB0))
    add("gsb0");
  if (is(BPT))
    add("0x1");
  if (is(RET_ABS) || ((isTexture() || isSurface()) && !isAmpere()))
    add("0x0");
  if (!isTexture())
    return;
  if (!is(TXQ))
    add(spell(instruction.get(Field::Dimensions)));
  unsigned channels = 0;
  for (char channel : stringifyMod(instruction.get(Field::Channels)))
    channels |= 1 << StringRef("rgba").find(channel);
  if (is(TXQ) || !has(Mod::RGBA))
    add(toHex(channels));
}

std::string Printer::print() {
  std::string text;
  const Operand &guard = instruction.guard;
  if (!guard.isNone() && !(is(BRA) && isUniformFile(guard.file)))
    text = "@" + getText(guard) + " ";
  addDests();
  addSources();
  addTrailingKeywords();
  text += getHead();
  if (!operands.empty())
    text +=
        " " + join(operands,
                   is(BRX, BRXU, CALL, CALL_ABS, RET, RET_ABS) ? " " : ", ");
  return text;
}

std::string ptxopt::report::disassemble(const Instruction &instruction,
                                        uint32_t address,
                                        const TargetInfo &target) {
  return Printer(instruction, address, target).print();
}
