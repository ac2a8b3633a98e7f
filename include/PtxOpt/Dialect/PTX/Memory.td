//===- Memory.td - Loads, stores, atomics and addresses ----*- tablegen -*-===//

def MemoryTypes : Keywords<"b8|u8|s8|b128|$PlainTypes">;
def SharedSpaces : Keywords<"shared|shared::cluster">;
def Data : Relaxed<Vec<T>>;

def Elements : Groups<"v2|v4? $MemoryTypes">;
def LoadHints : Groups<"$L1Eviction? L2::cache_hint? $L2Prefetch?">;
def StoreHints : Groups<"$L1Eviction? L2::cache_hint?">;
def Ld : Inst<"ld", "Loads",
              ["$Space? ca|cg|cs|lu|cv? $LoadHints $Elements",
               "global ca|cg|cs? nc $LoadHints $Elements",
               "volatile $Space? $L2Prefetch? $Elements",
               "mmio? relaxed|acquire $Scope $Space? $LoadHints $Elements"],
              (outs Data:$d), (ins Address:$a, CachePolicy:$policy), [Reads]>;
def Ldu : Inst<"ldu", "Loads read-only data from one address for the whole warp",
               ["global? $Elements"], (outs Data:$d), (ins Address:$a), [Reads]>;
def StoreSpaces : Keywords<"global|local|param|$SharedSpaces">;
def St : Action<"st", "Stores",
                ["$StoreSpaces? wb|cg|cs|wt? $StoreHints $Elements",
                 "volatile $StoreSpaces? $Elements",
                 "mmio? relaxed|release $Scope $StoreSpaces? $StoreHints $Elements"],
                (ins Address:$a, Data:$b, CachePolicy:$policy), [Writes]>;

defvar reductions = ["$Logic b32|b64", "inc|dec u32", "add $Int32|u64|f32|f64",
                     "min|max $WordTypes", "add noftz $FP16|$BF16",
                     "add v2|v4 f32", "add noftz v2|v4? f32",
                     "add|min|max noftz $Vector f16|bf16",
                     "add|min|max noftz v2|v4 f16x2|bf16x2"];
def AtomicPlace : Groups<"$Scope? global|$SharedSpaces? L2::cache_hint?">;
def Atom : Inst<"atom", "Updates memory atomically and gives the old value",
                !foreach(form, reductions # ["exch b32|b64|b128", "cas $BitTypes|b128"],
                         "relaxed|acquire|release|acq_rel? $AtomicPlace " # form),
                (outs Vec<T>:$d),
                (ins Address:$a, Vec<T>:$b, If<"cas", T>:$c, CachePolicy:$policy),
                [Reads, Writes]>;
def Red : Action<"red", "Updates memory atomically",
                 !foreach(form, reductions, "relaxed|release? $AtomicPlace " # form),
                 (ins Address:$a, Vec<T>:$b, CachePolicy:$policy), [Reads, Writes]>;

def MultimemPlace : Groups<"$Scope? global?">;
def Halves : Keywords<"f16|bf16">;
def HalfPairs : Keywords<"f16x2|bf16x2">;
defvar multimemReductions = ["$Logic b32|b64", "add $Int32|u64|f64", "add v2|v4? f32",
                             "min|max $WordTypes", "min|max $Vector $Halves",
                             "min|max v2|v4? $HalfPairs"];
def MultimemLdReduce
    : Inst<"multimem.ld_reduce", "Loads from several GPUs and reduces",
           !foreach(form, multimemReductions # ["add acc::f32? $Vector $Halves",
                                                "add acc::f32? v2|v4? $HalfPairs"],
                    "relaxed|acquire? $MultimemPlace " # form),
           (outs Vec<T>:$d), (ins Address:$a), [Reads, Volatile]>;
def MultimemSt
    : Action<"multimem.st", "Stores to several GPUs",
             !foreach(form, ["b32|b64|$WordTypes|f64", "v2|v4? f32|$HalfPairs",
                             "$Vector $Halves"],
                      "relaxed|release? $MultimemPlace " # form),
             (ins Address:$a, Vec<T>:$b), [Writes, Volatile]>;
def MultimemRed
    : Action<"multimem.red", "Updates the memory of several GPUs",
             !foreach(form, multimemReductions # ["add $Vector $Halves",
                                                  "add v2|v4? $HalfPairs"],
                      "relaxed|release? $MultimemPlace " # form),
             (ins Address:$a, Vec<T>:$b), [Reads, Writes, Volatile]>;

def Prefetch : Action<"prefetch", "Brings a line or a tensor map into a cache",
                      ["global|local? L1|L2", "global L2::evict_last|L2::evict_normal",
                       "const|param? tensormap"], (ins Address:$a), [Volatile]>;
def Prefetchu : Action<"prefetchu", "Brings a line into the uniform cache", ["L1"],
                       (ins Address:$a), [Volatile]>;
def Applypriority : Action<"applypriority", "Sets a line's eviction priority",
                           ["global? L2::evict_normal"],
                           (ins Address:$a, Imm<>:$size), [Volatile]>;
def Discard : Action<"discard", "Drops a line without writing it back",
                     ["global? L2"], (ins Address:$a, Imm<>:$size), [Writes]>;

def Priorities : Groups<"$L2Eviction L2::evict_first|L2::evict_unchanged? b64">;
def CreatepolicyFractional
    : Inst<"createpolicy.fractional", "A cache policy for a fraction of accesses",
           ["$Priorities"], (outs B64:$d), (ins Opt<Slot<"Float32">>:$fraction)>;
def CreatepolicyRange
    : Inst<"createpolicy.range", "A cache policy for a range of addresses",
           ["global? $Priorities"], (outs B64:$d),
           (ins Address:$a, B32:$primary_size, B32:$total_size)>;
def CreatepolicyCvt : Unary<"createpolicy.cvt", "A cache policy from an access "
                            "property", ["L2 b64"]>;

def Cvta : Unary<"cvta", "The generic form of an address", ["$Space u64"]>;
def CvtaTo : Unary<"cvta.to", "A generic address in a state space", ["$Space u64"]>;
def Isspacep : Inst<"isspacep", "Whether a generic address is in a state space",
                    ["$Space"], (outs Pred:$p), (ins Pointer:$a)>;
def Mapa : Inst<"mapa", "The same shared address in another block of the cluster",
                ["shared::cluster? u32|u64"], (outs T:$d), (ins T:$a, B32:$rank)>;
def Getctarank : Inst<"getctarank", "The block that owns a shared address",
                      ["shared::cluster? u32|u64"], (outs B32:$d), (ins T:$a)>;

def Alloca : Inst<"alloca", "Takes memory from the stack", ["u32|u64"],
                  (outs T:$d), (ins T:$size, Opt<Imm<>>:$alignment), [Volatile]>;
def Stacksave : Inst<"stacksave", "The stack pointer", ["u32|u64"],
                     (outs T:$d), (ins), [Volatile]>;
def Stackrestore : Action<"stackrestore", "Sets the stack pointer", ["u32|u64"],
                          (ins T:$a), [Writes, Volatile]>;
