//===- InstructionBase.td - Classes of the records ---------*- tablegen -*-===//
//
// A form is the modifiers of one way to write an instruction, as groups that
// spaces separate. A group lists its alternatives with `|`, ends in `?` if it
// may be left out, and names a `Keywords` or `Groups` record with `$`.
//
//===----------------------------------------------------------------------===//

class Keywords<string text> { string keywords = text; }
// A run of groups that several forms share.
class Groups<string text> : Keywords<text>;
// A set of modifiers that `Modifiers::get` can ask for.
class Field<string text> : Keywords<text>;
// A field whose members mean different things by their order.
class OrderedField<string text> : Field<text>;

class DataType<string name, string kindName, int laneBits, int laneCount = 1> {
  string keyword = name;
  string kind = kindName;
  int laneWidth = laneBits;
  int lanes = laneCount;
}
def : DataType<"pred", "Predicate", 1>;
foreach n = [1, 8, 16, 32, 64, 128, 1024] in def : DataType<"b"#n, "Bits", n>;
foreach n = [2, 4, 8, 16, 32, 64] in {
  def : DataType<"u"#n, "Unsigned", n>;
  def : DataType<"s"#n, "Signed", n>;
}
def : DataType<"u16x2", "Unsigned", 16, 2>;
def : DataType<"s16x2", "Signed", 16, 2>;
foreach n = [16, 32, 64] in def : DataType<"f"#n, "Float", n>;
def : DataType<"f16x2", "Float", 16, 2>;
def : DataType<"bf16", "Float", 16>;
def : DataType<"bf16x2", "Float", 16, 2>;
def : DataType<"tf32", "Float", 32>;
foreach name = ["e4m3", "e5m2"] in {
  def : DataType<name, "Float", 8>;
  def : DataType<name#"x2", "Float", 8, 2>;
}

def BitTypes : Keywords<"b16|b32|b64">;
def SignedTypes : Keywords<"s16|s32|s64">;
def IntTypes : Keywords<"u16|u32|u64|$SignedTypes">;
def Int32 : Keywords<"u32|s32">;
def WordTypes : Keywords<"$Int32|u64|s64">;
def FP16 : Keywords<"f16|f16x2">;
def BF16 : Keywords<"bf16|bf16x2">;
def PlainTypes : Keywords<"$BitTypes|$IntTypes|f32|f64">;
def Rnd : Keywords<"rn|rz|rm|rp">;
def IntRnd : Keywords<"rni|rzi|rmi|rpi">;

def Space : OrderedField<"global|shared|shared::cluster|local|const|param">;
def Layout : OrderedField<"row|col">;
def Rounding : Field<"$Rnd|$IntRnd|rna">;
def Vector : Field<"v2|v4|v8">;
def Compare : Field<"eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan">;
def Logic : Field<"and|or|xor">;
def Reduction : Field<"$Logic|add|inc|dec|min|max|exch|cas|popc">;
def Semantics
    : Field<"volatile|relaxed|acquire|release|acq_rel|sc">;
def Scope : Field<"cta|cluster|gpu|sys">;
def CacheOperator : Field<"ca|cg|cs|lu|cv|wb|wt">;
def L1Eviction : Field<"L1::evict_normal|L1::evict_unchanged|L1::evict_first|"
                       "L1::evict_last|L1::no_allocate">;
def L2Eviction : Field<"L2::evict_normal|L2::evict_unchanged|L2::evict_first|"
                       "L2::evict_last">;
def L2Prefetch : Field<"L2::64B|L2::128B|L2::256B">;
def Geometry : Field<"1d|2d|3d|4d|5d|a1d|a2d|cube|acube|2dms|a2dms">;

// An operand. The enums in InstructionTable.h explain the widths and flags.
class Slot<string widthName, list<string> flagNames = [], string when = ""> {
  string width = widthName;
  list<string> flags = flagNames;
  string condition = when;
}
def T : Slot<"FirstType">;
def U : Slot<"SecondType">;
def Wide : Slot<"Wide">;
def Pred : Slot<"Predicate">;
def B16 : Slot<"Bits16">;
def B32 : Slot<"Bits32">;
def B64 : Slot<"Bits64">;
def Pointer : Slot<"Pointer">;
def Any : Slot<"Any">;
def Address : Slot<"Pointer", ["Address"]>;
def Fragment : Slot<"Fragment", ["List"]>;

class Flagged<Slot slot, string flag>
    : Slot<slot.width, slot.flags # [flag], slot.condition>;
class Opt<Slot slot> : Flagged<slot, "Optional">;
class Vec<Slot slot> : Flagged<slot, "Vector">;
class List<Slot slot> : Flagged<slot, "List">;
class Imm<Slot slot = B32> : Flagged<slot, "Constant">;
class Implicit<Slot slot> : Flagged<slot, "Implicit">;
class Relaxed<Slot slot> : Flagged<slot, "Relaxed">;
// Present exactly when one of `keywords` is.
class If<string keywords, Slot slot> : Slot<slot.width, slot.flags, keywords>;

def Coordinates : Flagged<List<B32>, "Coordinates">;
def CachePolicy : If<"L2::cache_hint", B64>;

// InstructionTable.h explains these too.
class Trait;
def Reads : Trait;
def Writes : Trait;
def Orders : Trait;
def Volatile : Trait;
def Convergent : Trait;
def Commutative : Trait;
def Terminator : Trait;
def Pseudo : Trait;
def NeedsSm90a : Trait;

def outs;
def ins;

class Inst<string name, string text, list<string> formList, dag destSlots,
           dag sourceSlots, list<Trait> traitList = []> {
  string mnemonic = name;
  string summary = text;
  list<string> forms = formList;
  dag dests = destSlots;
  dag sources = sourceSlots;
  list<Trait> traits = traitList;
}

class Unary<string name, string text, list<string> forms>
    : Inst<name, text, forms, (outs T:$d), (ins T:$a)>;
class Binary<string name, string text, list<string> forms,
             list<Trait> traits = []>
    : Inst<name, text, forms, (outs T:$d), (ins T:$a, T:$b), traits>;
class Ternary<string name, string text, list<string> forms,
              list<Trait> traits = []>
    : Inst<name, text, forms, (outs T:$d), (ins T:$a, T:$b, T:$c), traits>;
class Action<string name, string text, list<string> forms, dag sources,
             list<Trait> traits>
    : Inst<name, text, forms, (outs), sources, traits>;
