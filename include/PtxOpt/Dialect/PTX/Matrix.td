//===- Matrix.td - Tensor core instructions ----------------*- tablegen -*-===//

class WarpgroupShapes<int k>
    : Keywords<!interleave(!foreach(n, !range(8, 257, 8), "m64n" # n # "k" # k), "|")>;
foreach k = [8, 16, 32, 64, 256] in def K#k : WarpgroupShapes<k>;
def WmmaShapes : Keywords<"m16n16k16|m8n32k16|m32n8k16|m16n16k8|m8n8k4|m8n8k32|m8n8k128">;
def Shape : Field<"$WmmaShapes|m8n8|m8n8k16|m16n8k4|m16n8k8|m16n8k16|m16n8k32|m16n8k64|"
                  "m16n8k128|m16n8k256|$K8|$K16|$K32|$K64|$K256">;
def FP8 : Keywords<"e4m3|e5m2">;

class Aligned<list<string> forms> {
  list<string> all = !foreach(form, forms, "sync aligned " # form);
}
defvar factors = (ins Fragment:$a, Fragment:$b, Fragment:$c);
defvar metadata = (ins B32:$metadata, Imm<>:$selector);

def Mma : Inst<"mma", "A warp's matrix product plus `c`", Aligned<[
                 "m8n8k4 $Layout $Layout f16|f32 f16 f16 f16|f32",
                 "m16n8k8|m16n8k16 row col f16|f32 f16 f16 f16|f32",
                 "m16n8k8|m16n8k16 row col f32 bf16 bf16 f32",
                 "m16n8k4|m16n8k8 row col f32 tf32 tf32 f32",
                 "m16n8k16|m16n8k32 row col f16|f32 $FP8 $FP8 f16|f32",
                 "m8n8k4|m16n8k4|m16n8k8|m16n8k16 row col $Rnd? f64 f64 f64 f64",
                 "m8n8k16|m16n8k16|m16n8k32 row col satfinite? s32 u8|s8 u8|s8 s32",
                 "m8n8k32|m16n8k32|m16n8k64 row col satfinite? s32 u4|s4 u4|s4 s32",
                 "m8n8k128|m16n8k128|m16n8k256 row col s32 b1 b1 s32 xor|and popc"]>.all,
               (outs Fragment:$d), factors, [Convergent]>;
def MmaSp : Inst<"mma.sp", "The same with a sparse `a`", Aligned<[
                   "m16n8k16|m16n8k32 row col f16|f32 f16 f16 f16|f32",
                   "m16n8k16|m16n8k32 row col f32 bf16 bf16 f32",
                   "m16n8k8|m16n8k16 row col f32 tf32 tf32 f32",
                   "m16n8k64 row col f32 $FP8 $FP8 f32",
                   "m16n8k32|m16n8k64 row col satfinite? s32 u8|s8 u8|s8 s32",
                   "m16n8k64|m16n8k128 row col satfinite? s32 u4|s4 u4|s4 s32"]>.all,
                 (outs Fragment:$d), !con(factors, metadata), [Convergent]>;

defvar matrices = Aligned<["m8n8 x1|x2|x4 trans? shared? b16"]>.all;
def Ldmatrix : Inst<"ldmatrix", "Loads 8x8 matrices, or 8x16 ones of 4-bit numbers",
                    matrices # Aligned<["m8n16 x1|x2|x4 shared? s8 s4"]>.all,
                    (outs Fragment:$d), (ins Address:$a), [Reads, Convergent]>;
def Stmatrix : Action<"stmatrix", "Stores 8x8 matrices", matrices,
                      (ins Address:$a, Fragment:$b), [Writes, Convergent]>;
def Movmatrix : Inst<"movmatrix", "Transposes an 8x8 matrix",
                     Aligned<["m8n8 trans b16"]>.all,
                     (outs B32:$d), (ins B32:$a), [Convergent]>;

def Tile : Groups<"sync aligned $Layout $WmmaShapes global|shared?">;
def WmmaLoad : Inst<"wmma.load", "Loads a fragment",
                    ["a|b $Tile f16|bf16|tf32|f64|u8|s8|u4|s4|b1",
                     "c $Tile f16|f32|f64|s32"],
                    (outs Fragment:$d), (ins Address:$a, Opt<B32>:$stride),
                    [Reads, Convergent]>;
def WmmaStore : Action<"wmma.store", "Stores a fragment",
                       ["d $Tile f16|f32|f64|s32"],
                       (ins Address:$a, Fragment:$b, Opt<B32>:$stride),
                       [Writes, Convergent]>;
def WmmaMma : Inst<"wmma.mma", "A product of fragments; with two types, those of `d` "
                   "and `c`, the factors are f16",
                   !foreach(types, ["f16|f32 f16|f32", "f32 bf16|tf32 bf16|tf32 f32",
                                    "$Rnd? f64 f64 f64 f64",
                                    "s32 u8|s8|u4|s4 u8|s8|u4|s4 s32 satfinite?",
                                    "s32 b1 b1 s32 xor|and popc"],
                            "sync aligned $Layout $Layout $WmmaShapes " # types),
                   (outs Fragment:$d), factors, [Convergent]>;

defvar warpgroup = [Volatile, Convergent, NeedsSm90a];
class WarpgroupProduct<string name, string text, list<string> forms, dag sparse>
    : Inst<name, text, Aligned<forms>.all, (outs Fragment:$d),
           !con((ins Implicit<Fragment>:$accumulator,
                     List<Slot<"MatrixA">>:$a, B64:$b), sparse,
                (ins Pred:$scale_d,
                     If<"f16|f32", Imm<>>:$scale_a, If<"f16|f32", Imm<>>:$scale_b,
                     Opt<Imm<>>:$transpose_a, Opt<Imm<>>:$transpose_b)),
           [Reads] # warpgroup>;
def WgmmaMmaAsync : WarpgroupProduct<"wgmma.mma_async", "Starts a warpgroup's product",
    ["$K16 f16|f32 f16 f16", "$K16 f32 bf16 bf16", "$K8 f32 tf32 tf32",
     "$K32 f16|f32 $FP8 $FP8", "$K32 satfinite? s32 u8|s8 u8|s8",
     "$K256 s32 b1 b1 and popc"], (ins)>;
def WgmmaMmaAsyncSp : WarpgroupProduct<"wgmma.mma_async.sp", "The same with a sparse `a`",
    ["$K32 f16|f32 f16 f16", "$K32 f32 bf16 bf16", "$K16 f32 tf32 tf32",
     "$K64 f16|f32 $FP8 $FP8", "$K64 satfinite? s32 u8|s8 u8|s8"], metadata>;
def WgmmaFence : Action<"wgmma.fence", "Orders register accesses before products",
                        ["sync aligned"], (ins), warpgroup>;
def WgmmaCommitGroup : Action<"wgmma.commit_group", "Closes a group of products",
                              ["sync aligned"], (ins), warpgroup>;
defvar accumulators = Implicit<Opt<List<B32>>>;
def WgmmaWaitGroup : Inst<"wgmma.wait_group", "Waits for all but the newest groups, "
                          "and gives back the accumulators that it guards",
                          ["sync aligned"], (outs accumulators:$ready),
                          (ins Imm<>:$pending, accumulators:$guarded),
                          [Reads, Writes, Orders] # warpgroup>;
