//===- Conversion.td - Conversions between number formats --*- tablegen -*-===//

defvar floatTypes = ["F16=1", "F32", "F64", "BF16"];
defvar narrowFloats = ["F16", "BF16", "F32"];
defvar integerTypes = ["U8", "S8", "U16", "S16", "U32", "S32", "U64", "S64"];
defvar narrowIntegers = ["U8", "S8", "U16", "S16", "U32", "S32"];
class To<list<string> types> : Is<"DestType", types>;
class From<list<string> types> : Is<"SourceType", types>;
class FloatDestType<string default = "None">
    : Field<"DestType", [75, 76, 77], floatTypes, default>;
class FloatSourceType<string default = "None">
    : Field<"SourceType", [84, 85, 86], floatTypes, default>;
def IntegerRounding
    : Field<"Rounding", [78, 79], ["RN", "FLOOR", "CEIL", "TRUNC"], "RN">;

defvar floatDest = Dest<[Width<2, [To<["F64"]>]>]>;
defvar floatSource = EitherHalf<"SourceType", [Width<2, [From<["F64"]>]>]>;
def IntegerSource : SourceB<"", [Width<2, [From<["U64", "S64"]>]>]> {
  let swizzles = [Swizzles<["None", "B1", "B2", "B3"], [From<["U8", "S8"]>]>,
                  Swizzles<["None", "H1H1"], [From<["U16", "S16"]>]>];
}

// Each has one opcode for 32-bit operands and another for 64-bit ones.
let pipe = "Special" in {
  def F2F : Inst<"Convert between float formats", 0, anyB, [floatDest],
                 [floatSource],
                 [FlushToZero, FloatDestType<>, FloatSourceType<>, Rounding],
                 late> {
    let variants = [
      Variant<0x104, [To<["F32"]>, From<["F16", "BF16"]>]>,
      Variant<0x104, [To<["F16"]>, From<["F32", "BF16"]>]>,
      Variant<0x104, [To<["BF16"]>, From<["F32", "F16"]>]>,
      Variant<0x110, [To<["F64"]>, From<narrowFloats>]>,
      Variant<0x110, [To<narrowFloats>, From<["F64"]>]>];
  }
  def F2I : Inst<"Convert a float to an integer, saturating", 0, anyB,
                 [Dest<[Width<2, [To<["U64", "S64"]>]>]>], [floatSource],
                 [FlushToZero,
                  Field<"DestType", [72, 75, 76], integerTypes, "S32">,
                  FloatSourceType<"F32">, IntegerRounding, Switch<"NTZ", 77>],
                 late> {
    let variants = [Variant<0x105, [To<narrowIntegers>, From<narrowFloats>]>,
                    Variant<0x111, [To<["U64", "S64"]>]>,
                    Variant<0x111, [From<["F64"]>]>];
  }
  def I2F : Inst<"Convert an integer to a float", 0,
                 [RRR, RCR, RUR,
                  Form<"RIR", 4, [], [From<["U32", "S32", "U64", "S64"]>]>],
                 [floatDest],
                 [IntegerSource],
                 [FloatDestType<"F32">,
                  Field<"SourceType", [74, 84, 85], integerTypes, "S32">,
                  Rounding], late> {
    let variants = [Variant<0x106, [To<narrowFloats>, From<narrowIntegers>]>,
                    Variant<0x112, [To<["F64"]>]>,
                    Variant<0x112, [From<["U64", "S64"]>]>];
  }
  defvar doubleWidth = [Width<2, [Is<"Type", ["F64"]>]>];
  def FRND : Inst<"Round a float to a whole number", 0, anyB, [Dest<doubleWidth>],
                  [EitherHalf<"Type", doubleWidth>],
                  [FlushToZero,
                   Field<"Type", [75, 76, 77, 84, 85, 86],
                         ["F16=9", "F32=18", "F64=27", "BF16=36"], "F32">,
                   IntegerRounding], late> {
    let variants = [Variant<0x107, [Is<"Type", narrowFloats>]>,
                    Variant<0x113, [Is<"Type", ["F64"]>]>];
  }
}

def I2FP : Inst<"Convert a 32-bit integer to f32", 0x045, anyB,
                [Dest<>], [SourceB<>],
                [Field<"SourceType", [74], ["U32", "S32"], "S32">,
                 Field<"Rounding", [78, 79], ["RN", "RZ=3"], "RN">]> {
  let ones = [76, 85];
}

class Packing<list<string> modes> : Is<"Mode", modes>;
def PackedA : SourceA<> {
  let onlyIf = [Packing<["PACK_AB", "PACK_AB_MERGE_C"]>];
}
def PackedB : SourceB<"", [], 88> {
  let swizzles = [Swizzles<["None", "H1H1"], [Packing<["UNPACK_B"]>]>];
}
def F2FP : Inst<"Convert and pack narrow floats: `a` above `b`, and `c` on top",
                0, anyB, [Dest<>],
                [PackedA, PackedB,
                 SourceC<"", [], [Packing<["MERGE_C", "UNPACK_B_MERGE_C",
                                           "PACK_AB_MERGE_C"]>]>],
                [Switch<"SATFINITE", 77>, Switch<"RELU", 75>,
                 Field<"DestType", [76, 86, 87],
                       ["F16", "BF16", "TF32=3", "E5M2", "E4M3"]>,
                 Field<"SourceType", [73, 74], ["F32", "F16", "E5M2", "E4M3"]>,
                 Field<"Mode", [78, 89, 90],
                       ["PACK_AB", "MERGE_C", "UNPACK_B", "PACK_B",
                        "UNPACK_B_MERGE_C", "PACK_AB_MERGE_C"]>,
                 Field<"Rounding", [79, 80], ["RN", "RZ=3"], "RN">]> {
  defvar nearest = Is<"Rounding", ["RN"]>;
  defvar bytes = ["E5M2", "E4M3"];
  let variants = [
    Variant<0x03e, [To<["F16", "BF16"]>, From<["F32"]>,
                    Packing<["PACK_AB", "MERGE_C"]>]>,
    Variant<0x03e, [To<["TF32"]>, From<["F32"]>, Packing<["PACK_B"]>,
                    Lacks<"SATFINITE">]>,
    Variant<0x03e, [To<["F16"]>, From<bytes>, Packing<["UNPACK_B"]>, nearest,
                    Lacks<"SATFINITE">]>,
    Variant<0x03e, [To<bytes>, From<["F16"]>, Packing<["UNPACK_B_MERGE_C"]>,
                    nearest]>,
    Variant<0x03e, [To<bytes>, From<["F32"]>, Packing<["PACK_AB_MERGE_C"]>,
                    nearest]>];
}

def F2IP : Inst<"Convert two f32 to bytes, and pack them below `c`", 0x043,
                anyBOrC, [Dest<>], [SourceA<>, SourceB<>, SourceC<>],
                [Field<"DestType", [76], ["U8", "S8"]>,
                 Field<"Rounding", [78, 79], ["RN", "TRUNC=3"], "RN">,
                 Switch<"NTZ", 74>, Switch<"RELU", 75>]>;
def I2I : Inst<"Narrow an s32, saturating", 0x038, anyB, [Dest<>], [SourceB<>],
               [Field<"DestType", [76, 77], ["U8", "S8", "U16", "S16"]>]>;
def I2IP : Inst<"Narrow two s32, saturating, and pack them below `c`", 0x039,
                anyB, [Dest<>], [SourceA<>, SourceB<>, SourceC<>],
                [Field<"DestType", [72, 73, 76, 77, 78],
                       ["U8", "S8=4", "U16=8", "S16=12", "U2=19", "S2=23",
                        "U4=26", "S4=30"]>]> {
  let ones = [74];
}
