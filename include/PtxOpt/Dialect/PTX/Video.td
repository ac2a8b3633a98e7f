//===- Video.td - Video instructions -----------------------*- tablegen -*-===//
//
// What PTX writes as suffixes of the operands are constant sources here. On a
// scalar instruction they are `VideoSelector`s. On a SIMD one, `d_select` is a
// mask of lanes, and the others hold a hex digit per lane: .b3210 is 0x3210.
//
//===----------------------------------------------------------------------===//

def Selector : Implicit<Imm<>>;
defvar selectors = (ins Selector:$d_select, Selector:$a_select, Selector:$b_select);
def ThreeTypes : Groups<"$Int32 $Int32 $Int32">;

class ScalarVideo<string name, string text, string form>
    : Inst<name, text, [form # " add|min|max?"], (outs B32:$d),
           !con((ins B32:$a, B32:$b, Opt<B32>:$c), selectors)>;
class SimdVideo<string name, string text, string form>
    : Inst<name, text, [form], (outs B32:$d),
           !con((ins B32:$a, B32:$b, B32:$c), selectors)>;

multiclass Simd<string name, string text, string form = "$ThreeTypes sat|add?"> {
  def NAME#2 : SimdVideo<name # "2", text # " of halves", form>;
  def NAME#4 : SimdVideo<name # "4", text # " of bytes", form>;
}
multiclass Video<string name, string text> {
  def NAME : ScalarVideo<name, text, "$ThreeTypes sat?">;
  defm NAME : Simd<name, text>;
}

defm Vadd : Video<"vadd", "Sum">;
defm Vsub : Video<"vsub", "Difference">;
defm Vabsdiff : Video<"vabsdiff", "Absolute difference">;
defm Vmin : Video<"vmin", "Minimum">;
defm Vmax : Video<"vmax", "Maximum">;
defm Vavrg : Simd<"vavrg", "Average">;
def Vset : ScalarVideo<"vset", "Comparison", "$Int32 $Int32 $Order">;
defm Vset : Simd<"vset", "Comparison", "$Int32 $Int32 $Order add?">;
def Vshl : ScalarVideo<"vshl", "Left shift", "$Int32 $Int32 u32 sat? clamp|wrap">;
def Vshr : ScalarVideo<"vshr", "Right shift", "$Int32 $Int32 u32 sat? clamp|wrap">;
def Vmad : Inst<"vmad", "Product plus `c`; bits 0 to 2 of `negate` negate `a` to `c`",
                ["$ThreeTypes po? sat? shr7|shr15?"], (outs B32:$d),
                !con((ins B32:$a, B32:$b, B32:$c), selectors, (ins Selector:$negate))>;
