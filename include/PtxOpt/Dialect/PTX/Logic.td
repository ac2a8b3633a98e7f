//===- Logic.td - Logic, bit fields and comparisons --------*- tablegen -*-===//

defvar logicForms = ["pred|$BitTypes"];
def And : Binary<"and", "Bitwise and", logicForms, [Commutative]>;
def Or : Binary<"or", "Bitwise or", logicForms, [Commutative]>;
def Xor : Binary<"xor", "Bitwise exclusive or", logicForms, [Commutative]>;
def Not : Unary<"not", "Bitwise complement", logicForms>;
def Cnot : Unary<"cnot", "1 for zero, else 0", ["$BitTypes"]>;
def Lop3 : Inst<"lop3", "Any bitwise function of three values", ["and|or? b32"],
                (outs T:$d, If<"and|or", Pred>:$p),
                (ins T:$a, T:$b, T:$c, Imm<>:$table, If<"and|or", Pred>:$q)>;

def Shl : Inst<"shl", "Left shift; the amount is clamped", ["$BitTypes"],
               (outs T:$d), (ins T:$a, B32:$amount)>;
def Shr : Inst<"shr", "Right shift; the amount is clamped",
               ["$BitTypes|$IntTypes"], (outs T:$d), (ins T:$a, B32:$amount)>;
def Shf : Inst<"shf", "Funnel shift", ["l|r clamp|wrap b32"],
               (outs T:$d), (ins T:$low, T:$high, B32:$amount)>;
def Prmt : Ternary<"prmt", "Picks four bytes of eight",
                   ["b32 f4e|b4e|rc8|ecl|ecr|rc16?"]>;

class BitCount<string name, string text, string form>
    : Inst<name, text, [form], (outs B32:$d), (ins T:$a)>;
def Popc : BitCount<"popc", "Number of set bits", "b32|b64">;
def Clz : BitCount<"clz", "Number of leading zeros", "b32|b64">;
def Bfind : BitCount<"bfind", "Highest bit that differs from the sign",
                     "shiftamt? $WordTypes">;
def Fns : Ternary<"fns", "The n-th set bit from a position", ["b32"]>;
def Brev : Unary<"brev", "Bit reversal", ["b32|b64"]>;
def Bfe : Inst<"bfe", "Extracts a bit field", ["$WordTypes"],
               (outs T:$d), (ins T:$a, B32:$position, B32:$length)>;
def Bfi : Inst<"bfi", "Inserts a bit field into `b`", ["b32|b64"],
               (outs T:$d), (ins T:$a, T:$b, B32:$position, B32:$length)>;
def Szext : Inst<"szext", "Extends the low bits", ["clamp|wrap $Int32"],
                 (outs T:$d), (ins T:$a, B32:$length)>;
def Bmsk : Binary<"bmsk", "A mask of `b` bits from bit `a`", ["clamp|wrap b32"]>;

def Order : Keywords<"eq|ne|lt|le|gt|ge">;
def Setp : Inst<"setp", "Compares; `q` is the complement's result, or the upper "
                "lane's",
                ["eq|ne $Logic? $BitTypes", "$Order $Logic? $IntTypes",
                 "$Compare $Logic? ftz? f32|$FP16", "$Compare $Logic? f64|$BF16"],
                (outs Pred:$p, Opt<Pred>:$q),
                (ins T:$a, T:$b, If<"$Logic", Pred>:$c)>;
def SetTypes : Keywords<"$Int32|f32|f16|bf16">;
def Set : Inst<"set", "Compares, giving all ones or 1.0",
               ["eq|ne $Logic? ftz? $SetTypes $BitTypes",
                "$Order $Logic? ftz? $SetTypes $IntTypes",
                "$Compare $Logic? ftz? $SetTypes f32|f64",
                "$Compare $Logic? ftz? u16|s16|$Int32|f16|bf16 f16|bf16",
                "$Compare $Logic? ftz? $Int32|f16x2|bf16x2 f16x2|bf16x2"],
               (outs T:$d), (ins U:$a, U:$b, If<"$Logic", Pred>:$c)>;
def Testp : Inst<"testp", "Tests the class of a float",
                 ["finite|infinite|number|notanumber|normal|subnormal f32|f64"],
                 (outs Pred:$p), (ins T:$a)>;
def Selp : Inst<"selp", "`a` if `c`, else `b`; the IR also has it for pred and b128",
                ["$PlainTypes|pred|b128"], (outs T:$d), (ins T:$a, T:$b, Pred:$c)>;
def Slct : Inst<"slct", "`a` if `c` is at least zero, else `b`",
                ["$PlainTypes s32", "ftz? $PlainTypes f32"],
                (outs T:$d), (ins T:$a, T:$b, U:$c)>;
