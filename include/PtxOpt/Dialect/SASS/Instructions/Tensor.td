//===- Tensor.td - Matrix multiplication and its data ------*- tablegen -*-===//

class Shape<list<string> shapes> : Is<"Shape", shapes>;
foreach shape = ["1684", "1688", "16816", "16832", "16864", "8816", "88128",
                 "168128", "168256", "884"] in
  def : Keyword<"M" # shape, shape>;

class MatrixOperands<list<Width> a, list<Width> b, list<Width> c> {
  list<Slot> all = [SourceA<"", a>, SourceB<"", b>, Register<"c", 64, c>];
}
defvar quad = Wide<4>.all;
/// Which elements of A are present, and which lanes' metadata says so.
defvar sparsity = [Register<"metadata", 40>, Immediate<"selector", 48, 2>];
defvar wholeWarp = ["Convergent", "Divergent"];
defvar floatAccumulator = Is<"DestType", ["F32"]>;
defvar tf32Inputs = Is<"SourceType", ["TF32"]>;
defvar halfInputs = Is<"SourceType", ["F16", "BF16"]>;

let pipe = "Tensor" in {
  defvar accumulator = [Width<4, [floatAccumulator]>, Width<2>];
  def HMMA : Inst<"`a * b + c` on float matrices spread over the warp", 0, [RRR],
                  [Dest<accumulator>],
                  MatrixOperands<
                    [Width<4, [Shape<["M16816"]>]>,
                     Width<4, [Shape<["M1688"]>, tf32Inputs]>, Width<2>],
                    [Width<2, [Shape<["M16816"]>]>,
                     Width<2, [Shape<["M1688"]>, tf32Inputs]>], accumulator>.all,
                  [Field<"Shape", [75, 78], ["M1688", "M16816", "M1684"]>,
                   Field<"DestType", [76], ["F16", "F32"]>,
                   Field<"SourceType", [82, 83], ["F16", "BF16", "TF32"], "F16">],
                  wholeWarp> {
    let variants = [Variant<0x03c, [Shape<["M1688", "M16816"]>, halfInputs]>,
                    Variant<0x03c, [Shape<["M1684", "M1688"]>, tf32Inputs]>];
  }

  defvar integerAccumulator = [Width<2, [Shape<["M8816"]>]>, Width<4>];
  // Bit 74 says that B is column-major.
  let ones = [74] in
  def IMMA : Inst<"`a * b + c` on byte matrices", 0x037, [RRR],
                  [Dest<integerAccumulator>],
                  MatrixOperands<[Width<4, [Shape<["M16832"]>]>,
                                  Width<2, [Shape<["M16816"]>]>],
                                 [Width<2, [Shape<["M16832"]>]>],
                                 integerAccumulator>.all,
                  [Field<"Shape", [75, 86], ["M8816", "M16816=2", "M16832"]>,
                   Field<"TypeA", [76], ["U8", "S8"]>,
                   Field<"TypeB", [78], ["U8", "S8"]>, Switch<"SAT", 82>],
                  wholeWarp>;

  defvar deepSparse = [[Shape<["M16832"]>], [Shape<["M16816"]>, tf32Inputs]];
  defvar sparseHalves = !foreach(when, deepSparse, Width<4, when>) # [Width<2>];
  let ones = [73] in
  def HMMA_SP : Inst<"`hmma` with half of `a` left out", 0, [RRR], HMMA.dests,
                     MatrixOperands<sparseHalves, sparseHalves, accumulator>.all #
                     sparsity,
                     [Field<"Shape", [75, 78], ["M1688", "M16816", "M16832=3"]>] #
                     !tail(HMMA.fields), wholeWarp> {
    let variants = [Variant<0x03c, [Shape<["M16816", "M16832"]>, halfInputs]>,
                    Variant<0x03c, [Shape<["M1688", "M16816"]>, tf32Inputs]>];
  }
  defvar sparseBytes = [Width<4, [Shape<["M16864"]>]>, Width<2>];
  let ones = [72, 74, 86] in
  def IMMA_SP : Inst<"`imma` with half of `a` left out", 0x037, [RRR],
                     [Dest<quad>],
                     MatrixOperands<sparseBytes, sparseBytes, quad>.all # sparsity,
                     [Field<"Shape", [75, 85], ["M16832=1", "M16864"]>] #
                     !tail(IMMA.fields), wholeWarp>;

  defvar bitAccumulator = [Width<2, [Shape<["M88128"]>]>, Width<4>];
  let ones = [74, 78, 80] in
  def BMMA : Inst<"Count the ones of `a & b` on bit matrices, plus `c`", 0x03d,
                  [RRR], [Dest<bitAccumulator>],
                  MatrixOperands<[Width<4, [Shape<["M168256"]>]>,
                                  Width<2, [Shape<["M168128"]>]>],
                                 [Width<2, [Shape<["M168256"]>]>],
                                 bitAccumulator>.all,
                  [Field<"Shape", [75, 76], ["M88128", "M168128", "M168256"]>],
                  wholeWarp>;

  defvar doubleAccumulator = [Width<4, [Shape<["M884"]>]>, Width<8>];
  def DMMA : Inst<"`a * b + c` on f64 matrices", 0x03f, [RRR],
                  [Dest<doubleAccumulator>],
                  MatrixOperands<[Width<2, [Shape<["M884"]>]>,
                                  Width<4, [Shape<["M1684"]>]>,
                                  Width<8, [Shape<["M1688"]>]>, Width<16>],
                                 [Width<4, [Shape<["M1688"]>]>,
                                  Width<8, [Shape<["M16816"]>]>, Width<2>],
                                 doubleAccumulator>.all,
                  [Field<"Shape", [76, 77], ["M884", "M1684", "M1688", "M16816"]>,
                   Rounding], wholeWarp # late>;
}

defvar matrixFields = [Field<"Layout", [78], ["M88", "MT88"], "M88">,
                       Field<"Count", [72, 73], ["X1", "X2", "X4"], "X1">];
defvar matrices = [Width<2, [Is<"Count", ["X2"]>]>, Width<4, [Is<"Count", ["X4"]>]>];
let pipe = "Memory" in {
  let space = "Shared" in {
    def LDSM : Inst<"Load 8x8 matrices of halves from shared memory", 0x03b,
                    WindowForms<4>.all, [Dest<matrices>], WindowAddress<32>.all,
                    matrixFields, loads # wholeWarp>;
    def STSM : Inst<"Store 8x8 matrices of halves to shared memory", 0x044,
                    WindowForms<4>.all, [],
                    WindowAddress<64>.all # [Data<matrices>], matrixFields,
                    stores # ["Convergent"]>;
  }
  def MOVM : Inst<"Transpose an 8x8 matrix of halves", 0x03a, [Only<1>], [Dest<>],
                  [Register<"value", 24>], [], wholeWarp # late>;
}

//===----------------------------------------------------------------------===//
// Four warps together
//===----------------------------------------------------------------------===//

defvar everyColumnCount = !range(8, 264, 8);
defvar integerColumnCounts = [8, 16, 24] # !range(32, 272, 16);
class Columns<list<int> counts, list<int> positions, int step = 1, int first = 0>
    : Field<"Columns", positions,
            !foreach(i, !range(counts),
                     "N" # counts[i] # "=" # !add(first, !mul(i, step)))>;
class Accumulators<list<int> counts, int perRegister, list<Is> when = []> {
  list<Width> all = !foreach(n, counts, Width<!div(n, perRegister),
                                              [Is<"Columns", ["N" # n]>] # when>);
}
defvar floatAccumulators =
    Accumulators<everyColumnCount, 2, [floatAccumulator]>.all #
    Accumulators<everyColumnCount, 4>.all;

def ComplementedUP : UP<87> { let isComplemented = true; }
def Accumulate : Predicate<"accumulate"> { let places = [ComplementedUP]; }
/// `.gsb0` closes a group for `warpgroup.depbar` to wait for.
def GroupEnd : Field<"GSB0", [84, 85, 86], ["GSB0", "None=7"]>;
defvar negations = [Switch<"NEG_A", 72>, Switch<"NEG_B", 63>];

/// `descriptors` are A's, unused if A is in registers, and B's.
class WarpgroupMultiply<string summary, int opcode, list<Width> accumulators,
                        list<Field> fields>
    : Inst<summary, opcode, [Form<"shared", 4, [91]>, Form<"registers", 6, [91]>],
           [Dest<accumulators>],
           [Slot<"a", [R<24, ["registers"]>], quad>,
            Slot<"descriptors", [UR<24, ["shared"]>, UR<32, ["registers"]>],
                 quad>,
            Register<"c", 64, accumulators>, Accumulate],
           fields # [GroupEnd], ["Loads", "Ordered"] # wholeWarp> {
  let pipe = "Warpgroup";
  let space = "Shared";
  let tiedSource = 2;
}

def HGMMA : WarpgroupMultiply<
    "Start `a * b + c` on 64 rows of 16-bit or tf32 floats", 0x1f0,
    floatAccumulators,
    [Columns<everyColumnCount, Bits<53, 57>.all>,
     Field<"DestType", [75], ["F16", "F32"]>,
     Field<"SourceType", [76, 77, 58], ["F16", "BF16", "TF32=6"], "F16">,
     Switch<"TNSP_A", 61>, Switch<"TNSP_B", 62>] # negations>;
def QGMMA : WarpgroupMultiply<
    "Start `a * b + c` on 64 rows of 8-bit floats", 0x1f3, floatAccumulators,
    [Columns<everyColumnCount, Bits<53, 57>.all>,
     Field<"DestType", [75], ["F16", "F32"]>,
     Field<"TypeA", [76], ["E4M3", "E5M2"]>,
     Field<"TypeB", [77], ["E4M3", "E5M2"]>] # negations>;
def IGMMA : WarpgroupMultiply<
    "Start `a * b + c` on 64 rows of bytes", 0x1f1,
    Accumulators<integerColumnCounts, 2>.all,
    [Columns<integerColumnCounts, Bits<53, 58>.all, 3>,
     Field<"TypeA", [76], ["U8", "S8"]>, Field<"TypeB", [82], ["U8", "S8"]>,
     Switch<"SAT", 75>]>;

let ones = [78, 80] in
def BGMMA : WarpgroupMultiply<
    "Start counting the ones of `a & b` on 64 rows of bits, plus `c`", 0x1f2,
    Accumulators<integerColumnCounts, 2>.all,
    [Columns<integerColumnCounts, Bits<53, 57>.all>]>;

class Sparse<WarpgroupMultiply dense, list<int> extraOnes>
    : WarpgroupMultiply<"`" # dense.mnemonic # "` with half of `a` left out",
                        dense.variants[0].opcode, dense.dests[0].widths, []> {
  let sources = dense.sources # sparsity;
  let fields = dense.fields;
  let ones = [73] # extraOnes;
}
def HGMMA_SP : Sparse<HGMMA, []> {
  // Bit 59 is part of the depth, which follows from the type.
  let fields = HGMMA.fields[0, 1] #
               [Field<"SourceType", [76, 77, 59], ["F16=4", "BF16", "TF32=2"], "F16">] #
               HGMMA.fields[3...7];
}
def QGMMA_SP : Sparse<QGMMA, [58]>;
def IGMMA_SP : Sparse<IGMMA, []> {
  let fields = [Columns<integerColumnCounts, Bits<53, 58>.all, 3, 1>] #
               !tail(IGMMA.fields);
}

let pipe = "Warpgroup", space = "Shared", flags = synchronizes in {
  def WARPGROUP_ARRIVE : Inst<"Order register writes before the next multiplications",
                              0x1c5, [Only<4>], [], []>;
  let flags = synchronizes # ["NoScoreboards"] in
  def WARPGROUP_DEPBAR : Inst<"Wait until at most `count` groups are in flight",
                              0x1c5, [Only<4, [47, 80]>], [],
                              [Immediate<"count", 72, 3>]>;
}

def Succeeded : Slot<"succeeded", [UP<81>]> {
  let onlyIf = [Is<"Mode", ["TRY_ALLOC"]>];
}
let pipe = "Memory", guard = UniformGuard in
def USETMAXREG : Inst<"Give registers back to the CTA's pool, or try to take more",
                      0x1c8, [Only<4, [74, 91]>],
                      [Succeeded], [Immediate<"count", 32, 10>],
                      [Field<"Mode", [72, 73], ["DEALLOC=1", "TRY_ALLOC"]>],
                      converges # ["WritesLate"]>;
