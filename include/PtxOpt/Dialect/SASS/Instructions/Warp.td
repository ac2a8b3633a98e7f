//===- Warp.td - Lanes of a warp, special registers, barriers -*- tablegen -*-===//

def SpecialRegister : Field<"SpecialRegister", Bits<72, 79>.all, [
  "SR_LANEID", "SR_VIRTCFG=2", "SR_VIRTID", "SR_TID=32", "SR_TID_X", "SR_TID_Y",
  "SR_TID_Z", "SR_CTAID_X=37", "SR_CTAID_Y", "SR_CTAID_Z", "SR_NTID",
  "SR_LWINHI=46", "SR_SWINHI", "SR_SWINLO", "SR_SWINSZ", "SR_SMEMSZ",
  "SR_LWINLO=52", "SR_LWINSZ", "SR_LMEMHIOFF=55", "SR_EQMASK", "SR_LTMASK",
  "SR_LEMASK", "SR_GTMASK", "SR_GEMASK", "SR_VIRTUALSMID=67",
  "SR_VIRTUALENGINEID", "SR_CLOCKLO=80", "SR_CLOCKHI", "SR_GLOBALTIMERLO",
  "SR_GLOBALTIMERHI"] #
  !foreach(n, !range(8), "SR_PM" # n # "=" # !add(100, !mul(2, n))) #
  ["SR_CGACTAID=136", "SR_GPCLOCALCGAID", "SRZ=255"]>;

let pipe = "Memory" in
def S2R : Inst<"Read a special register", 0x119, [Only<4>], [Dest<>], [],
               [SpecialRegister], ["WritesLate", "Divergent"]>;
def S2UR : UniformTwin<S2R, 0x1c3, [Only<4>]> {
  let ones = [];
  let pipe = "Memory";
  let flags = ["WritesLate"];
}
def CS2R : Inst<"Read a clock, or zero, with a fixed latency", 0x005, [Only<4>],
                [Dest<doubleSized>], [],
                [Field<"Size", [80], ["B32", "B64"], "B64">, SpecialRegister]>;

defvar voteMode = Field<"Mode", [72, 73], ["ALL", "ANY", "EQ"]>;
def VOTE : Inst<"The lanes whose predicate holds, and whether all or any do",
                0x006, [Only<4>], [Dest<>, PredicateDest<>], [Predicate<>],
                [voteMode], ["Convergent"]>;
let pipe = "UniformMove" in
def VOTEU : Inst<"`vote` into uniform registers", 0x086, [Only<4>],
                 [UniformDest<>, Slot<"predicate", [UP<81>]>], [Predicate<>],
                 [voteMode], ["Convergent"]>;
def Candidates : Predicate<> { let places = [P<87, ["plain"]>]; }
def ELECT : Inst<"Choose one of the lanes in the mask, or of those whose "
                 "predicate holds", 0x02f, [Form<"plain", 4>, Form<"masked", 4, [91]>],
                 [PredicateDest<"elected">, Slot<"lane", [UR<16>]>],
                 [Slot<"mask", [UR<24, ["masked"]>]>, Candidates], [],
                 ["Convergent", "Divergent"]>;

let pipe = "Memory" in {
  def SHFL : Inst<"Read `value` from another lane", 0x189,
                  [Form<"RR", 1>, Form<"RI", 2>, Form<"IR", 4>, Form<"II", 7>],
                  [Dest<>, PredicateDest<"inRange">],
                  [Register<"value", 24>,
                   Slot<"lane", [R<32, ["RR", "RI"]>, Imm<53, 5, ["IR", "II"]>]>,
                   Slot<"clamp", [R<64, ["RR", "IR"]>, Imm<40, 13, ["RI", "II"]>]>],
                  [Field<"Mode", [58, 59], ["IDX", "UP", "DOWN", "BFLY"]>],
                  ["Convergent", "Divergent"] # late>;
  def MATCH : Inst<"The lanes that hold the same value", 0x1a1, [Only<1>],
                   [Dest<>, PredicateDest<"all", 81, [Is<"Mode", ["ALL"]>]>],
                   [Register<"value", 24, [Width<2, [Is<"Type", ["U64"]>]>]>],
                   [Field<"Mode", [79], ["ALL", "ANY"]>,
                    Field<"Type", [73], ["U32", "U64"], "U32">],
                   ["Convergent", "Divergent"] # late>;
}
let pipe = "Special" in
def REDUX : Inst<"Reduce a value over the lanes", 0x1c4, [Only<1>],
                 [UniformDest<>], [Register<"value", 24>],
                 [Field<"Operation", [78, 79, 80],
                        ["AND", "OR", "XOR", "SUM", "MIN", "MAX"], "AND">,
                  Field<"Type", [73], ["U32", "S32"], "U32">],
                 ["Convergent"] # late>;

//===----------------------------------------------------------------------===//
// CTA and cluster barriers
//===----------------------------------------------------------------------===//

/// A count of 0 is the whole CTA. With no count, the register holds the barrier
/// in bits 0 to 3 and the count from bit 16 up.
defvar barrierForms = [Form<"II", 5>, Form<"IR", 4>, Form<"RI", 2>, Form<"R", 1>];
defvar barrierOperands = [
  Slot<"barrier", [Imm<54, 4, ["II", "IR"]>, R<32, ["RI", "R"]>]>,
  Slot<"count", [Imm<42, 12, ["II", "RI"]>, R<32, ["IR"]>]>];
defvar synchronizes = ["Loads", "Stores", "Ordered", "Convergent"];

let pipe = "Branch", space = "Generic" in {
  def BAR : Inst<"Arrive at a CTA barrier and, unless with `.arv`, wait", 0x11d,
                 barrierForms, [], barrierOperands,
                 [Field<"Mode", [77, 80], ["ARV=1", "SYNC", "BLOCKING=0"]>],
                 synchronizes # ["ReadsLate"]>;
  let ones = [78] in
  def BAR_RED : Inst<"Wait at a CTA barrier, and reduce a predicate for `b2r`",
                     0x11d, barrierForms, [], barrierOperands # [Predicate<>],
                     [Field<"Operation", [74, 75], ["POPC", "AND", "OR"]>,
                      Field<"Mode", [80], ["BLOCKING", "None"]>],
                     synchronizes # ["ReadsLate"]>;
  let guard = UniformGuard in {
    def UCGABAR_ARV : Inst<"Arrive at the cluster's barrier", 0x1c7,
                           [Only<4, [91]>], [], [], [], synchronizes>;
    def UCGABAR_WAIT : Inst<"Wait at the cluster's barrier", 0x1c7,
                            [Only<6, [91]>], [], [], [], synchronizes>;
  }
}
let pipe = "Memory" in
def B2R : Inst<"The result of the last `bar.red`", 0x11c, [Only<1, [78]>],
               [Dest<>, PredicateDest<>], [], [],
               ["Ordered", "Convergent", "WritesLate"]>;
