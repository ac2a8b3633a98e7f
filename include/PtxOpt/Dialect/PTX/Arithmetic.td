//===- Arithmetic.td - Integers and floating point ---------*- tablegen -*-===//

defvar halfForms = ["rn? ftz? sat? $FP16", "rn? $BF16"];
defvar floatForms = ["$Rnd? ftz? sat? f32", "$Rnd? f64"] # halfForms;
defvar fusedForms = ["$Rnd ftz? sat? f32", "$Rnd f64"];
defvar productForms = ["lo|hi $IntTypes", "wide u16|s16|$Int32"];
defvar roundedForms = ["$Rnd|approx ftz? f32", "$Rnd f64"];
defvar signForms = ["$SignedTypes|f64|$BF16", "ftz? f32|$FP16"];
defvar extremeForms = ["$IntTypes|u16x2|f64", "relu? s16x2|s32",
                       "ftz? NaN? f32|$FP16", "NaN? $BF16",
                       "ftz? NaN? xorsign abs f32|$FP16",
                       "NaN? xorsign abs $BF16"];

def Add : Binary<"add", "Sum", ["$IntTypes|u16x2|s16x2", "sat s32"] # floatForms,
                 [Commutative]>;
def Sub : Binary<"sub", "Difference", ["$IntTypes", "sat s32"] # floatForms>;
def Mul : Inst<"mul", "Product", productForms # floatForms,
               (outs Wide:$d), (ins T:$a, T:$b), [Commutative]>;
def Mad : Inst<"mad", "Integer product plus `c`", productForms # ["hi sat s32"],
               (outs Wide:$d), (ins T:$a, T:$b, Wide:$c), [Commutative]>;
def Fma : Ternary<"fma", "Product plus `c`, rounded once",
                  fusedForms # ["rn ftz? sat|relu? $FP16", "rn relu? $BF16",
                                "rn oob relu? $FP16|$BF16"], [Commutative]>;
def Mul24 : Binary<"mul24", "Product of 24-bit integers", ["lo|hi $Int32"],
                   [Commutative]>;
def Mad24 : Ternary<"mad24", "Product of 24-bit integers plus `c`",
                    ["lo|hi $Int32", "hi sat s32"], [Commutative]>;
def Sad : Ternary<"sad", "Absolute difference plus `c`", ["$IntTypes"],
                  [Commutative]>;
def Div : Binary<"div", "Quotient", ["$IntTypes", "full ftz? f32"] # roundedForms>;
def Rem : Binary<"rem", "Remainder", ["$IntTypes"]>;
def Abs : Unary<"abs", "Absolute value", signForms>;
def Neg : Unary<"neg", "Negation", signForms>;
def Min : Binary<"min", "Minimum", extremeForms, [Commutative]>;
def Max : Binary<"max", "Maximum", extremeForms, [Commutative]>;
def Clmad : Ternary<"clmad", "Carry-less product, exclusive-or `c`", ["lo|hi u64"]>;
def Dp4a : Ternary<"dp4a", "Dot product of bytes plus `c`", ["$Int32 $Int32"]>;
def Dp2a : Ternary<"dp2a", "Dot product of halves and bytes plus `c`",
                   ["lo|hi $Int32 $Int32"]>;

// The carry flag is an i1. After a subtraction it holds the borrow.
def Carry : Implicit<Pred>;
class CarryOut<string name, string text>
    : Inst<name, text, ["$WordTypes"], (outs T:$d, Carry:$carry),
           (ins T:$a, T:$b)>;
class CarryIn<string name, string text>
    : Inst<name, text, ["cc? $WordTypes"], (outs T:$d, If<"cc", Carry>:$carry),
           (ins T:$a, T:$b, Carry:$carry_in)>;
def AddCc : CarryOut<"add.cc", "Sum and its carry">;
def SubCc : CarryOut<"sub.cc", "Difference and its borrow">;
def Addc : CarryIn<"addc", "Sum with a carry">;
def Subc : CarryIn<"subc", "Difference with a borrow">;
def MadCc : Inst<"mad.cc", "Half a product plus `c`, and the carry",
                 ["lo|hi $WordTypes"], (outs T:$d, Carry:$carry),
                 (ins T:$a, T:$b, T:$c)>;
def Madc : Inst<"madc", "Half a product plus `c` and a carry",
                ["lo|hi cc? $WordTypes"], (outs T:$d, If<"cc", Carry>:$carry),
                (ins T:$a, T:$b, T:$c, Carry:$carry_in)>;

def Copysign : Binary<"copysign", "`b` with the sign of `a`", ["f32|f64"]>;
def Rcp : Unary<"rcp", "Reciprocal", roundedForms # ["approx ftz f64"]>;
def Sqrt : Unary<"sqrt", "Square root", roundedForms>;
def Rsqrt : Unary<"rsqrt", "Reciprocal square root", ["approx ftz? f32|f64"]>;
def Sin : Unary<"sin", "Sine; `.2pi` takes turns", ["approx ftz? f32", "approx ftz 2pi f32"]>;
def Cos : Unary<"cos", "Cosine", ["approx ftz? f32", "approx ftz 2pi f32"]>;
def Lg2 : Unary<"lg2", "Logarithm to base 2", ["approx ftz? f32"]>;
def Ex2 : Unary<"ex2", "Power of 2",
                ["approx ftz? f32", "approx $FP16", "approx ftz $BF16"]>;
def Tanh : Unary<"tanh", "Hyperbolic tangent", ["approx f32|$FP16|$BF16"]>;
