//===- Float.td - Arithmetic on f32, f64 and packed halves -*- tablegen -*-===//

defvar signs = "-|";
defvar orderings = ["LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NaN", "LTU",
                    "EQU", "LEU", "GTU", "NEU", "GEU"];
def FloatCompare : Field<"Compare", Bits<76, 79>.all, ["F"] # orderings # ["T"]>;
/// `.fmz` also makes zero times anything zero.
def Flush : Field<"FTZ", [76, 80], ["None", "FMZ", "FTZ"]>;
defvar comparisonDests = [PredicateDest<"result">, PredicateDest<"negated", 84>];
defvar floatMinMaxFields = [FlushToZero, Switch<"NaN", 81>, Switch<"XORSIGN", 82>];

let pipe = "FMA" in {
  def FADD : Inst<"`a + b`", 0x021, anyC, [Dest<>],
                  [SourceA<signs>, SourceBAsC<signs>],
                  [FlushToZero, Rounding, Saturate], ["Commutative"]>;
  def FMUL : Inst<"`a * b`, scaled by a power of two", 0x020, anyB, [Dest<>],
                  [SourceA<signs>, SourceB<signs>],
                  [Flush,
                   Field<"Scale", [84, 85, 86],
                         ["D8=1", "D4", "D2", "None", "M2", "M4", "M8"]>,
                   Rounding, Saturate], ["Commutative"]>;
  def FFMA : Inst<"`a * b + c`, rounded once", 0x023, anyBOrC, [Dest<>],
                  [SourceA<signs>, SourceB<signs>, SourceC<signs>],
                  [Flush, Rounding, Saturate], ["Commutative"]>;
}

def FSEL : Inst<"`a` if the predicate holds, else `b`", 0x008, anyB, [Dest<>],
                [SourceA<signs>, SourceB<signs>, Predicate<>], [FlushToZero]>;
def FMNMX : Inst<"The minimum if the predicate holds, else the maximum", 0x009,
                 anyB, [Dest<>], [SourceA<signs>, SourceB<signs>, takeMinimum],
                 floatMinMaxFields, ["Commutative"]>;
def FSET : Inst<"Compare, giving 1.0 or 0.0", 0x00a, anyB, [Dest<>],
                [SourceA<signs>, SourceB<signs>, Predicate<>],
                [FloatCompare, FlushToZero, Combine<74>]>;
def FSETP : Inst<ISETP.summary, 0x00b, anyB, comparisonDests,
                 [SourceA<signs>, SourceB<signs>, Predicate<>],
                 [FloatCompare, FlushToZero, Combine<74>]>;

/// A source of which a 16-bit type may be in either half.
class EitherHalf<string typeField, list<Width> widths = []>
    : SourceB<signs, widths> {
  let swizzles = [Swizzles<["None", "H1H1"], [Is<typeField, ["F16", "BF16"]>]>];
}

let pipe = "Special" in {
  def MUFU : Inst<"An approximate elementary function", 0x108, anyB, [Dest<>],
                  [EitherHalf<"Type">],
                  [Field<"Function", Bits<74, 77>.all,
                         ["COS", "SIN", "EX2", "LG2", "RCP", "RSQ", "RCP64H",
                          "RSQ64H", "SQRT", "TANH"]>,
                   Field<"Type", [72, 73], ["F32", "F16", "BF16"], "F32">], late> {
    let variants = [Variant<0x108, [Is<"Type", ["F32"]>]>,
                    Variant<0x108, [Is<"Function", ["EX2", "TANH"]>]>];
  }
  def FCHK : Inst<"Whether `a / b` is outside the range of the quick division",
                  0x102, anyB, [PredicateDest<"result">],
                  [SourceA<signs>, SourceB<signs>], [], late>;
}

//===----------------------------------------------------------------------===//
// f64
//===----------------------------------------------------------------------===//

let pipe = "F64" in {
  def DADD : Inst<"`a + b`", 0x029, anyC, [Dest<pair>],
                  [SourceA<signs, pair>, SourceC<signs, pair>], [Rounding],
                  ["Commutative"]>;
  def DMUL : Inst<"`a * b`", 0x028, anyB, [Dest<pair>],
                  [SourceA<signs, pair>, SourceB<signs, pair>], [Rounding],
                  ["Commutative"]>;
  def DFMA : Inst<FFMA.summary, 0x02b, anyBOrC, [Dest<pair>],
                  [SourceA<signs, pair>, SourceB<signs, pair>,
                   SourceC<signs, pair>], [Rounding], ["Commutative"]>;
  def CLMAD : Inst<"Half of the carry-less product of `a` and `b`, exclusive-or `c`",
                   0x02c, [RRR], [Dest<pair>],
                   [SourceA<"", pair>, SourceB<"", pair>, SourceC<"", pair>],
                   [Field<"Half", [77], ["LO", "HI"], "LO">], ["Commutative"]>;
  def DSETP : Inst<ISETP.summary, 0x02a, anyC, comparisonDests,
                   [SourceA<signs, pair>, SourceBAsC<signs, pair>, Predicate<>],
                   [Field<"Compare", Bits<76, 79>.all,
                          ["MIN"] # orderings # ["MAX"]>, Combine<74>]>;
}

//===----------------------------------------------------------------------===//
// Two halves in a register
//===----------------------------------------------------------------------===//

defvar halves = [Swizzles<["None", "", "H0H0", "H1H1"]>];
defvar movedHalfB = R<64, ["RRI", "RRC", "RRU"], 84, 83, 81>;
defvar plainHalfC = R<64, ["RRR", "RIR", "RCR", "RUR"], 84, 83, 81>;
let swizzles = halves in {
  def HalfA : SourceA<signs>;
  def HalfB : SourceB<signs, [], 60, movedHalfB>;
  def HalfC : SourceC<signs, [], [], plainHalfC>;
  let readOnlyIf = [Is<"Format", ["None", "BF16_V2"]>] in
  def HalfAddend : SourceA<signs>;
  def ThirdHalf : SourceC<signs, [], [], R<64, [], 84, 83, 76>>;
  def HalfBAsC : SourceBAsC<signs>;
}
class HalfFormat<int position> : Field<"Format", [position], ["None", "BF16_V2"]>;

class HalfMultiplyAdd<string summary, int opcode, list<Slot> sources,
                      Field flush = Flush>
    : Inst<summary, opcode, anyBOrC, [Dest<>], sources,
           [HalfFormat<85>, flush, Saturate, Switch<"RELU", 79>],
           ["Commutative"]> {
  let variants = [Variant<opcode, [Lacks<"RELU">]>,
                  Variant<opcode, [Has<"RELU">, Lacks<"SAT">], alwaysTrue>];
}

let pipe = "Half" in {
  def HADD2 : Inst<"`a + b`; with `.f32` and `a` -RZ, `b`'s low half as f32", 0x030,
                   anyC, [Dest<>], [HalfAddend, HalfBAsC],
                   [Field<"Format", [78, 85], ["None", "F32", "BF16_V2"]>,
                    FlushToZero, Saturate], ["Commutative"]>;
  def HMUL2 : Inst<"`a * b`", 0x032, anyB, [Dest<>], [HalfA, HalfB],
                   [HalfFormat<85>, Flush, Saturate], ["Commutative"]>;
  def HFMA2 : HalfMultiplyAdd<FFMA.summary, 0x031, [HalfA, HalfB, HalfC],
                              Field<"FTZ", [76, 80], Flush.choices # ["OOB"]>>;
  def HMNMX2 : Inst<FMNMX.summary, 0x040, anyB, [Dest<>],
                    [HalfA, HalfB, takeMinimum],
                    !listconcat([HalfFormat<85>], floatMinMaxFields),
                    ["Commutative"]>;
  def VHMNMX : Inst<"The minimum or maximum of three", 0x047, anyB, [Dest<>],
                    [HalfA, HalfB, ThirdHalf, takeMinimum], HMNMX2.fields,
                    ["Commutative"]>;
  def HSET2 : Inst<"Compare each half, giving a mask or, with `.bf`, 1.0", 0x033,
                   anyC, [Dest<>], [HalfA, HalfBAsC, Predicate<>],
                   [HalfFormat<65>, Switch<"BF", 71>, FloatCompare, FlushToZero,
                    Combine<69>]>;
  def HSETP2 : Inst<"Compare each half, and combine each with a predicate", 0x034,
                    anyC, [PredicateDest<"low">, PredicateDest<"high", 84>],
                    [HalfA, HalfBAsC, Predicate<>],
                    [HalfFormat<65>, FloatCompare, Switch<"H_AND", 71>,
                     FlushToZero, Combine<69>]>;
}
let pipe = "F64" in
def HFMA2_MMA : HalfMultiplyAdd<"`hfma2` on another pipe, without swizzles", 0x035,
                                [SourceA<signs>, SourceB<signs, [], 0, movedHalfB>,
                                 SourceC<signs, [], [], plainHalfC>]>;
