//===- Ampere.td - How sm_80, sm_86 and sm_89 differ -------*- tablegen -*-===//
//
// Read from ptxas's words for these targets, and from nvdisasm's listings of
// ours. nvdisasm ignores a bit that a target does not have, so a word that it
// accepts may still mean something else.
//
//===----------------------------------------------------------------------===//

//===----------------------------------------------------------------------===//
// What they lack
//===----------------------------------------------------------------------===//

def : Since<90, [VIADD, VIMNMX3, VIADDMNMX, VHMNMX, LDGMC, LDGMC_FLOAT, CGAERRBAR,
                 FENCE, ELECT, UCGABAR_ARV, UCGABAR_WAIT, ENDCOLLECTIVE, PREEXIT,
                 ACQBULK, LEPC, STSM, USETMAXREG, STAS, REDAS]>;
def : Since<90, [SYNCS_ARRIVE, SYNCS_PHASECHK, SYNCS_LD, SYNCS_CCTL, SYNCS_EXCH]>;
def : Since<90, [UTMALDG, UTMASTG, UTMAREDG, UTMAPF, UTMACCTL, UTMACMDFLUSH, UBLKCP,
                 UBLKRED, UBLKPF]>;
def : Since<90, !filter(row, !instances<Inst>(), !eq(row.pipe, "Warpgroup"))>;

def : Since<90, [HADD2, HMUL2, HFMA2_MMA, HSET2, HSETP2], [Is<"Format", ["BF16_V2"]>]>;
def : Since<90, [HFMA2], [Is<"FTZ", ["OOB"]>]>;
def : Since<90, [F2F, F2I], [From<["BF16"]>]>;
def : Since<90, [F2F], [To<["BF16"]>, From<["F16", "F64"]>]>;
def : Since<90, [I2F], [To<["BF16"]>]>;
def : Since<90, [FRND], [Is<"Type", ["BF16"]>]>;
def : Since<90, [F2FP], [To<["TF32"]>]>;
def : Since<90, [DMMA], [Shape<["M1684", "M1688", "M16816"]>]>;
def : Since<90, [ATOMS, ATOMS_CAS, ATOMG_CAS, ATOM_CAS], [Is<"Type", ["B128"]>]>;
def : Since<90, [QSPC], [Is<"Window", ["D"]>]>;
def : Since<90, [S2R, S2UR, CS2R],
            [Is<"SpecialRegister", ["SR_CGACTAID", "SR_GPCLOCALCGAID"]>]>;
def : Since<90, [BRA], [Is<"Mode", ["U", "U_ANY"]>]>;
def : Since<90, [NANOSLEEP], [Has<"SYNCS">]>;
def : Since<90, [ARRIVES], [Is<"Mode", ["ARVCNT", "TRANSCNT"]>]>;

def : Since<89, [F2FP], [To<["E5M2", "E4M3"]>]>;
def : Since<89, [F2FP], [From<["E5M2", "E4M3"]>]>;
def : Since<86, [I2FP, F2IP]>;
def : Since<86, [FMNMX, HMNMX2], [Has<"XORSIGN">]>;

//===----------------------------------------------------------------------===//
// What only they have
//===----------------------------------------------------------------------===//

def : Until<89, [LEPC_SELF, ATOMS_ARRIVE, ATOM_ARRIVE]>;
def : Until<89, [SULD_BINDLESS, SUST_BINDLESS, SUST_P_BINDLESS, SURED_BINDLESS]>;
def : Until<89, [TEX, TLD, TLD4, TXD, TXQ], [bindless]>;
def : Until<89, [TEX, TLD, TLD4, TXD, TXQ], [Has<"NODEP">]>;
def : Until<89, [TEX, TLD, TLD4], [Has<"SCR">]>;
def : Until<89, [TEX, TLD, TLD4], [Is<"Batch", ["FIRST", "LAST"]>]>;
def : Until<89, [BAR, BAR_RED], [Is<"Mode", ["BLOCKING"]>]>;
def : Until<89, [LDG, STG, LD, ST, ATOMG, ATOMG_FLOAT, ATOM, ATOM_FLOAT, REDG,
                 REDG_FLOAT, LDGSTS, LDGSTS_BASED], [Has<"POLICY">]>;

//===----------------------------------------------------------------------===//
// Other bits
//===----------------------------------------------------------------------===//

class Ampere<Inst row, list<Slot> sources = [], list<Field> fields = []>
    : Encoding<"Ampere", row, sources, fields>;
class NeverSet<string name> : Field<name, [], ["None"]>;

// nvdisasm calls it IMNMX.
let variants = [Variant<0x017>], ones = []<int> in
def : Ampere<VIMNMX, [], [Signedness, NeverSet<"RELU">]>;
let variants = [Variant<0x1c2>] in
def : Ampere<R2UR, [Register<"a", 24>], [NeverSet<"OR">]>;
let ones = []<int> in
def : Ampere<I2IP>;
def : Ampere<MUFU, [], [Field<"Type", [73], ["F32", "F16"], "F32">]>;

// Integers and floats share an opcode.
foreach rows = [[ATOMG, ATOMG_FLOAT], [ATOM, ATOM_FLOAT], [REDG, REDG_FLOAT]] in {
  def : Ampere<rows[0], [],
               [Field<"Type", [73, 74, 75], ["U32", "S32", "U64", "S64=5"], "U32">]>;
  let variants = rows[0].variants in
  def : Ampere<rows[1], [], [Field<"Operation", [], ["ADD"]>,
                             Field<"Type", [73, 74, 75], ["F32=3", "F16x2", "F64=6"]>]>;
}
let forms = [Form<"based", 7, [88, 90, 91]>] in
def : Ampere<ATOMS_POPC>;

class WholeTarget<string name = "target"> : Slot<name, [Label<34, 48, 2>]>;
def ComplementedMask : Slot<"mask", [UR<24, ["masked"], 30>]> { let flags = "~"; }
let forms = BRA.forms[0, 1] in
def : Ampere<BRA, [WholeTarget<>, ComplementedMask],
             [Field<"Mode", [32, 33], ["None", "DIV=2", "CONV"]>]>;
foreach row = [BRX, BRXU, RET] in
  def : Ampere<row, [WholeTarget<"base">]>;
def : Ampere<CALL, [WholeTarget<>]>;
def WholeOffset : SignedImm<34, 48> { let shift = 2; }
def : Ampere<CALL_ABS, [Slot<"offset", [WholeOffset]>]>;

let forms = [Form<"all", 4, Bits<32, 63>.all, [Lacks<"Mode">]>, Form<"masked", 1>,
             Form<"immediate", 4, [], [Lacks<"Mode">]>] in
def : Ampere<WARPSYNC,
             [Slot<"mask", [R<32, ["masked"]>, Imm<32, 32, ["immediate"]>]>,
              Slot<"end", []>],
             [Field<"Mode", [86], ["None", "EXCLUSIVE"]>]>;

// A handle that is not bindless lies in a constant bank.
defvar boundHandle = Slot<"handle", [Const<2, ["bound"]>]>;
foreach row = [TEX, TLD, TLD4, TXD, TXQ] in
  let forms = [Form<"bound", 5, [], [Lacks<"Handle">]>, handleForms[1]] in
  def : Ampere<row, [boundHandle]>;
foreach row = [SULD, SUST, SUST_P, SURED] in
  let forms = [Form<"bound", !if(!eq(row, SURED), 2, 5), row.forms[0].ones>],
      ones = !listremove(row.ones, [91]) in
  def : Ampere<row, [boundHandle]>;
