//===- Values.td - What `mov` becomes, and conversions -----*- tablegen -*-===//

def Const : Inst<"const", "A constant, zero-extended in the immediate", [""],
                 (outs Any:$d), (ins), [Pseudo]>;
def Undef : Inst<"undef", "Any bits: a register that was never written", [""],
                 (outs Any:$d), (ins), [Pseudo]>;
def Address_ : Inst<"address", "A variable's address in its own state space, "
                    "or a function's", [""], (outs Pointer:$d), (ins), [Pseudo]>;
def Param : Inst<"param", "The `.param` address of the kernel parameter at the "
                 "byte offset that the immediate gives", [""],
                 (outs Pointer:$d), (ins), [Pseudo]>;
def Local : Inst<"local", "The `.local` address of a new variable in the frame",
                 [""], (outs B64:$d), (ins), [Pseudo]>;
def Sreg : Inst<"sreg", "A special register that keeps its value", [""],
                (outs Any:$d), (ins), [Pseudo]>;
def Sample : Inst<"sample", "A special register that changes, such as a clock",
                  [""], (outs Any:$d), (ins), [Pseudo, Volatile]>;
def Pack : Inst<"pack", "Joins two or four values of 16 bits or more, the "
                "lowest first", ["b32|b64|b128"],
                (outs T:$d), (ins List<Slot<"Part">>:$parts), [Pseudo]>;
def Unpack : Inst<"unpack", "Splits a value as `pack` joins it",
                  ["b32|b64|b128"],
                  (outs List<Slot<"Part">>:$parts), (ins T:$a), [Pseudo]>;

def CvtInts : Keywords<"u8|s8|$IntTypes">;
def CvtFloats : Keywords<"f16|bf16|f32|f64">;
def Cvt : Inst<"cvt", "Converts; two f32 sources fill the upper and the lower lane",
               ["sat? $CvtInts $CvtInts",
                "$IntRnd ftz? sat? $CvtInts $CvtFloats",
                "$Rnd ftz? sat? $CvtFloats $CvtInts",
                "$Rnd|$IntRnd? ftz? sat? $CvtFloats $CvtFloats",
                "rn|rz relu? satfinite? $FP16|$BF16|tf32 f32",
                "rna satfinite? tf32 f32",
                "rn relu? satfinite e4m3x2|e5m2x2 f32|f16x2",
                "rn relu? f16x2 e4m3x2|e5m2x2"],
               (outs Relaxed<T>:$d), (ins Relaxed<U>:$a, Opt<U>:$b)>;
def CvtPack : Inst<"cvt.pack", "Saturates two integers and packs them",
                   ["sat u16|s16 s32", "sat u2|s2|u4|s4|u8|s8 s32 b32"],
                   (outs B32:$d), (ins B32:$a, B32:$b, If<"b32", B32>:$c)>;
