//===- Integer.td - Integer arithmetic, logic and moves ----*- tablegen -*-===//

def Extended : Switch<"X", 74>;
def High : Switch<"HI", 80>;
def Wrap : Switch<"W", 75>;
class CarryIn<string name = "carryIn", int start = 87>
    : Predicate<name, start, [Has<"X">], true>;
defvar carryOut = PredicateDest<"carryOut">;

def MOV : Inst<"Copy 32 bits", 0x002, anyB, [Dest<>], [SourceB<>]> {
  // The mask of lanes within each quad.
  let ones = [72, 73, 74, 75];
}
def UMOV : UniformTwin<MOV, 0x082, [Form<"RUR", 6, [91]>, RIR]> {
  let ones = [];
  let pipe = "UniformMove";
}
def R2UR : Inst<"Copy one lane's value to a uniform register", 0x0ca, [Only<1>],
                [UniformDest<>, PredicateDest<"differs">], [SourceA<>],
                [Switch<"OR", 84>], ["Convergent"]> {
  let pipe = "ToUniform";
}

def SEL : Inst<"`a` if the predicate holds, else `b`", 0x007, anyB, [Dest<>],
               [SourceA<>, SourceB<>, Predicate<>]>;
def USEL : UniformTwin<SEL, 0x087>;

def IADD3 : Inst<"`a + b + c`, plus the carries with `.x`", 0x010, anyB,
                 [Dest<>, carryOut, PredicateDest<"carryOut2", 84>],
                 [SourceA<"x">, SourceB<"x">, SourceC<"x">, CarryIn<>,
                  CarryIn<"carryIn2", 77>], [Extended], ["Commutative"]> {
  let negatesOneOfTwo = true;
}
def UIADD3 : UniformTwin<IADD3, 0x090>;
class Negatable<string name, list<Place> places> : Slot<name, places, pair> {
  let flags = "-";
}
def UIADD3_64 : Inst<"`a + b + c` on 64 bits, once for the warp", 0x097,
                     [RRR, RIR], [UniformDest<pair>],
                     [Negatable<"a", [UR<24, [], 72>]>,
                      Negatable<"b", [UR<32, ["RRR"], 63>, Imm<32, 32>]>,
                      Negatable<"c", [UR<64, [], 75>]>]> {
  let negatesOneOfTwo = true;
  let ones = Bits<77, 91>.all;
  let guard = UniformGuard;
  let pipe = "Uniform";
}

def LEA : Inst<"`(a << shift) + b`; with `.hi`, the high word of `c:a` shifted",
               0x011, !listconcat(anyB, [Form<"RRI", 2, [], [Has<"HI">, Lacks<"SX32">]>]),
               [Dest<>, carryOut],
               [SourceA<"x">,
                SourceB<"x", [], 0, R<64, ["RRI"]>>,
                SourceC<"", [], [Has<"HI">, Lacks<"SX32">]>,
                Immediate<"shift", 75, 5>, CarryIn<>],
               [High, Extended, Switch<"SX32", 73>]> {
  let variants = [Variant<0x011, [Lacks<"SX32">]>, Variant<0x011, [Has<"HI">]>];
  let negatesOneOfTwo = true;
}
def ULEA : UniformTwin<LEA, 0x091, [RRR, RIR, LEA.forms[4]]> {
  let variants = [Variant<0x091, [Lacks<"SX32">]>, Variant<0x091, [Has<"HI">]>];
}

class MultiplyAdd<string summary, int opcode, list<Form> forms,
                  list<Slot> dests, list<Width> addend>
    : Inst<summary, opcode, forms, dests,
           [SourceA<>, SourceB<>, SourceC<"x", addend>, CarryIn<>],
           [Signedness, Extended], ["Commutative"]>;

let pipe = "FMAHeavy" in {
  def IMAD : MultiplyAdd<"The low word of `a * b + c`", 0x024, anyBOrC,
                         [Dest<>], []> {
    let ones = noPredicateResult;
  }
  def VIADD : Inst<"`a + b`, on one word or two halves", 0x036, anyB, [Dest<>],
                   [SourceA<>, SourceB<"-">],
                   [Field<"Type", [73], ["U32", "U16x2"], "U32">],
                   ["Commutative"]>;
  def IDP : Inst<"Dot product of packed bytes or halves, plus `c`", 0x026,
                 [RRR, RCR, RUR], [Dest<>], [SourceA<>, SourceB<>, SourceC<"-">],
                 [Field<"Mode", [76, 77], ["DP4A", "DP2A_LO", "DP2A_HI=3"]>,
                  Field<"TypeA", [73], ["U8", "S8", "U16=0", "S16"]>,
                  Field<"TypeB", [74], ["U8", "S8"]>]> {
    let variants = [
      Variant<0x026, [Is<"Mode", ["DP4A"]>, Is<"TypeA", ["U8", "S8"]>]>,
      Variant<0x026, [Is<"Mode", ["DP2A_LO", "DP2A_HI"]>,
                      Is<"TypeA", ["U16", "S16"]>]>];
  }
}
let pipe = "FMAWide" in {
  def IMAD_WIDE : MultiplyAdd<"`a * b + c` with a 64-bit product and addend",
                              0x025, !listremove(anyBOrC, [RRI]),
                              [Dest<pair>, carryOut], pair>;
  def IMAD_HI : MultiplyAdd<"The high word of `a * b + c`, with a 64-bit addend",
                            0x027, !listremove(anyBOrC, [RRI]),
                            [Dest<>, carryOut], pair>;
}
def UIMAD : UniformTwin<IMAD, 0x0a4, [RRR, RIR, RRI]>;
def UIMAD_WIDE : UniformTwin<IMAD_WIDE, 0x0a5>;

def ISETP : Inst<"Compare, and combine the answer and its negation with a predicate",
                 0x00c, anyB,
                 [PredicateDest<"result">, PredicateDest<"negated", 84>],
                 [SourceA<>, SourceB<>, Predicate<>,
                  Predicate<"lowWords", 68, [Has<"EX">]>],
                 [Field<"Compare", [76, 77, 78],
                        ["F", "LT", "EQ", "LE", "GT", "NE", "GE", "T"]>,
                  Signedness, Combine<74>, Switch<"EX", 72>]>;
def UISETP : UniformTwin<ISETP, 0x08c>;

def IABS : Inst<"Absolute value", 0x013, anyB, [Dest<>], [SourceB<>]>;

defvar minMaxFields = [
  Field<"Type", [72, 73], ["U32", "S32", "U16x2", "S16x2"], "S32">,
  Switch<"RELU", 76>];
defvar takeMinimum = Predicate<"minimum">;

def VIMNMX : Inst<"The minimum if the predicate holds, else the maximum", 0x048,
                  anyB, [Dest<>], [SourceA<>, SourceB<>, takeMinimum],
                  minMaxFields, ["Commutative"]> {
  let ones = Bits<81, 86>.all;
}
def VIMNMX3 : Inst<"The minimum or maximum of three", 0x00f, anyB, [Dest<>],
                   [SourceA<>, SourceB<>, SourceC<>, takeMinimum],
                   minMaxFields, ["Commutative"]>;
def VIADDMNMX : Inst<"The minimum or maximum of `a + b` and `c`", 0x046, anyBOrC,
                     [Dest<>], [SourceA<>, SourceB<"-">, SourceC<>, takeMinimum],
                     minMaxFields, ["Commutative"]>;

let ones = noPredicateResult in {
  def VABSDIFF : Inst<"`|a - b| + c`", 0x014, anyBOrC, [Dest<>],
                      [SourceA<>, SourceB<>, SourceC<>], [Signedness],
                      ["Commutative"]>;
  def VABSDIFF4 : Inst<"`|a - b|` on each byte; with `.acc`, their sum plus `c`",
                       0x015, anyBOrC, [Dest<>],
                       [SourceA<>, SourceB<>, SourceC<>],
                       [Field<"Type", [73], ["U8", "S8"], "S8">,
                        Switch<"ACC", 75>], ["Commutative"]>;
}

def LOP3 : Inst<"Any bitwise function of three words; the predicate result is "
                "`result != 0` or the predicate source", 0x012, anyB,
                [Dest<>, PredicateDest<>],
                [SourceA<>, SourceB<>, SourceC<>, Immediate<"table", 72, 8>,
                 Predicate<"predicate", 87, [], true>], [Switch<"PAND", 80>]>;
def ULOP3 : UniformTwin<LOP3, 0x092>;

defvar twoPredicates = [PredicateDest<"result">, PredicateDest<"result2", 84>];
def SplitTable : Imm<64, 3> {
  let highStart = 72;
  let highSize = 5;
}
def PredicateC : Predicate<"c"> { let places = [P<68, ["P"]>, UP<68, ["UP"]>]; }
def PLOP3 : Inst<"Any two functions of three predicates", 0x01c,
                 [Form<"P", 4>, Form<"UP", 4, [67]>], twoPredicates,
                 [Predicate<"a">, Predicate<"b", 77>, PredicateC,
                  Slot<"table", [SplitTable]>, Immediate<"table2", 16, 8>]>;
def UPLOP3 : UniformTwin<PLOP3, 0x09c, [Form<"P", 4>]> { let ones = []; }
def PLOP3_SIGN : Inst<"Any two functions of three sign bits", 0x01f,
                      [RRR, RCR, RUR], twoPredicates,
                      [SourceA<>, SourceB<>, SourceC<>,
                       Immediate<"table", 72, 8>, Immediate<"table2", 16, 8>]>;
def UPLOP3_SIGN : UniformTwin<PLOP3_SIGN, 0x09f, [RRR]>;

def SHF : Inst<"Shift `c:a` by `b`, and keep the low or the high word", 0x019,
               anyBOrC, [Dest<>], [SourceA<>, SourceB<>, SourceC<>],
               [Field<"Direction", [76], ["L", "R"]>, Wrap,
                Field<"Type", [73, 74], ["S64", "U64", "S32", "U32"]>, High]>;
def USHF : UniformTwin<SHF, 0x099, [RRR, RIR, RRI]>;

def PRMT : Inst<"Pick four bytes of `c:a`, as `b` says", 0x016, anyBOrC, [Dest<>],
                [SourceA<>, SourceB<>, SourceC<>],
                [Field<"Mode", [72, 73, 74],
                       ["None", "F4E", "B4E", "RC8", "ECL", "ECR", "RC16"]>]>;
def UPRMT : UniformTwin<PRMT, 0x096> {
  let variants = [Variant<0x096, [Lacks<"Mode">]>];
}

def SGXT : Inst<"Extend the low `b` bits of `a`", 0x01a, anyB, [Dest<>],
                [SourceA<>, SourceB<>], [Wrap, Signedness]>;
def USGXT : UniformTwin<SGXT, 0x09a>;
def BMSK : Inst<"A mask of `b` bits from bit `a`", 0x01b, anyB, [Dest<>],
                [SourceA<>, SourceB<>], [Wrap]>;
def UBMSK : UniformTwin<BMSK, 0x09b>;

let pipe = "Special" in {
  def FLO : Inst<"The position of the leading one; with `.sh`, the shift to it",
                 0x100, anyB, [Dest<>, PredicateDest<>], [SourceB<"~">],
                 [Signedness, Switch<"SH", 74>], late>;
  def BREV : Inst<"Reverse the bits", 0x101, anyB, [Dest<>], [SourceB<>], [], late>;
  def POPC : Inst<"Count the ones", 0x109, anyB, [Dest<>], [SourceB<"~">], [], late>;
}
def UFLO : UniformTwin<FLO, 0x0bd>;
def UBREV : UniformTwin<BREV, 0x0be>;
def UPOPC : UniformTwin<POPC, 0x0bf>;

// These name the whole predicate file, so they only occur after allocation.
def ByteOfWord : Field<"Byte", [76, 77], ["B0", "B1", "B2", "B3"], "B0">;
def P2R : Inst<"Insert the predicates in mask `b` into a byte of `a`", 0x003,
               anyB, [Dest<>], [SourceA<>, SourceB<>], [ByteOfWord], ["Ordered"]>;
def UP2UR : UniformTwin<P2R, 0x083, [Form<"RUR", 6>, RIR]>;
def R2P : Inst<"Set the predicates in mask `b` from a byte of `a`", 0x004, anyB,
               [], [SourceA<>, SourceB<>], [ByteOfWord], ["Ordered"]>;
def UR2UP : UniformTwin<R2P, 0x084, [Form<"RUR", 6>, RIR]>;
