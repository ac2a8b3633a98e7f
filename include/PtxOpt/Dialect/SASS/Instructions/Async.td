//===- Async.td - Asynchronous copies and mbarriers --------*- tablegen -*-===//

defvar copies = ["Loads", "Stores", "Ordered", "ReadsLate"];
defvar commits = ["Loads", "Stores", "Ordered"];

defvar wordsSize = Field<"Size", [73, 74, 75], ["B32=4", "B64", "B128"], "B32">;
defvar copyTarget = [AddressPart<"sharedAddress", [R<16>]>,
                     AddressPart<"sharedOffset", [SignedImm<44, 20>]>];
defvar offset12 = AddressPart<"offset", [SignedImm<32, 12>]>;
defvar copyFields = [Field<"BYPASS", [81], ["BYPASS", "None"]>, Eviction,
                     Prefetch<71>, wordsSize, Switch<"ZFILL", 82>];

let pipe = "Memory", space = "Generic" in {
  def LDGSTS : Inst<"Start a copy from global to shared memory, of zeros if the "
                    "predicate is false", 0x1ae,
                    !tail(GlobalForms<0, 70, 76, 7>.all), [],
                    copyTarget # GlobalAddress<64, offset12>.all # [Predicate<>],
                    copyFields # [AddressWidth, Policy], copies>;
  def LDGSTS_BASED : Inst<"`ldgsts` with a uniform base for its shared address; "
                          "with `.desc` a descriptor follows that", 0x1ae,
                          [Only<6, [70, 91]>], [],
                          copyTarget #
                          [AddressPart<"sharedBase", [UR<64>],
                                       [Width<3, [Has<"DESC">]>]>,
                           AddressPart<"address", [NonZeroR<24>], pair>, offset12,
                           Predicate<>],
                          copyFields # [Switch<"DESC", 76>, Policy], copies>;
  def LDGDEPBAR : Inst<"Close a group of `ldgsts`, counted on a scoreboard", 0x1af,
                       [Only<4>], [], [], [], commits>;
}

//===----------------------------------------------------------------------===//
// mbarriers
//===----------------------------------------------------------------------===//

defvar mbarrier = WindowAddress<64>.all;
class AtMbarrier<int selector, list<int> ones = []>
    : Form<"based", selector, ones # [91]>;

let pipe = "Memory", space = "Generic" in {
  def ARRIVES : Inst<"Arrive at an mbarrier when earlier `ldgsts` are done", 0x1b0,
                     [AtMbarrier<4, [73, 75]>], [], mbarrier,
                     [Field<"Mode", [70, 71], ["None", "ARVCNT", "TRANSCNT"]>],
                     copies>;
  def SYNCS_ARRIVE : Inst<"Change an mbarrier's arrival and transaction counts: "
                          "`.a1t0` by 1 and 0, and `r` stands for `count`", 0x1a7,
                          [AtMbarrier<4>], [Dest<pair>],
                          mbarrier # [Register<"count", 32>],
                          [Field<"Result", [73, 74], ["None", "TMASK", "RED"]>,
                           Switch<"OPTOUT", 75>,
                           Field<"Mode", [84, 85, 86],
                                 ["A1TR", "A1T0", "A0T1", "A0TR", "A0TX", "ART0"],
                                 "A1TR">], atomic>;
  def SYNCS_PHASECHK : Inst<"Whether an mbarrier's phase has passed the one in "
                            "bit 31 of `phase`", 0x1a7, [AtMbarrier<2, [70]>],
                            [PredicateDest<"result">],
                            mbarrier # [Register<"phase", 32>],
                            [Switch<"TRYWAIT", 72>], atomic>;
  def SYNCS_LD : Inst<"Read an mbarrier's 64 bits", 0x1b1, [AtMbarrier<2, [73]>],
                      [Dest<pair>], mbarrier, [], atomic>;
  def SYNCS_CCTL : Inst<"Invalidate an mbarrier", 0x1b1, [AtMbarrier<4>], [],
                        mbarrier, [], copies>;
  let guard = UniformGuard in
  def SYNCS_EXCH : Inst<"Exchange an mbarrier's 64 bits", 0x1b2,
                        [AtMbarrier<2, [72]>], [UniformDest<pair>],
                        [AddressPart<"address", []>,
                         AddressPart<"base", [UR<24>]>, offset24,
                         UniformRegister<"data", 32, pair>], [], copies # ["WritesLate"]>;

  defvar remoteAddress = [AddressPart<"address", [NonZeroR<24>], pair>,
                          AddressPart<"base", [UR<64>]>, offset24];
  def STAS : Inst<"Store to the cluster's shared memory; the address's high word "
                  "names an mbarrier to signal", 0x1bd, [Only<6, [90, 91]>], [],
                  remoteAddress # [Data<>], [wordsSize], copies>;
  def REDAS : Inst<"`stas` that updates an integer", 0x1be, [Only<6, [72, 91]>], [],
                   remoteAddress # [Data<[Width<2, [Is<"Type", ["U64"]>]>]>],
                   [Reduction,
                    Field<"Type", [73, 74], ["U32", "S32", "U64"], "U32">], copies>;
}

//===----------------------------------------------------------------------===//
// Bulk copies, issued once for the warp
//===----------------------------------------------------------------------===//

foreach rank = 1...5 in
  def : Keyword<"DIM" # rank # "D", rank # "d">;
defvar rank = Field<"Dimensions", [79, 80, 81],
                    ["DIM1D", "DIM2D", "DIM3D", "DIM4D", "DIM5D"]>;
defvar im2col = Switch<"IM2COL", 82>;
defvar multicast = Switch<"MULTICAST", 75>;

/// `leading` words, then a coordinate for each dimension.
class Coordinates<int leading>
    : UniformRegister<"operands", 32,
        !foreach(n, [1, 2, 3, 4, 5],
                 Width<!add(n, leading), [Is<"Dimensions", ["DIM" # n # "D"]>]>)>;
defvar tensorMap = UniformRegister<"tensorMap", 24, pair>;
defvar policy = Slot<"policy", [UR<40, ["hinted", "extraHinted"]>], pair>;
class Hinted<int selector, list<Is> when = []> {
  list<Form> all = [Form<"plain", selector, [91], when>,
                    Form<"hinted", selector, [76, 91], when>];
}
class WithExtra<Is when> {
  list<Form> all = [Form<"extra", 1, [91], [when]>,
                    Form<"extraHinted", 1, [76, 91], [when]>];
}
/// The multicast mask and the offsets of `.im2col`.
defvar extra = Slot<"extra", [UR<64, ["extra", "extraHinted"]>]>;

class Window<string name, int position> : Field<name, [position], ["G", "S"]>;
defvar bulkOperands = [UniformRegister<"to", 32, pair>,
                       UniformRegister<"from", 24,
                                       [Width<2, [Is<"SourceWindow", ["G"]>]>]>,
                       UniformRegister<"size", 64>, policy];
defvar bulkWindows = [Window<"DestWindow", 73>, Window<"SourceWindow", 74>];

let pipe = "Memory", space = "Generic", guard = UniformGuard, flags = copies in {
  def UTMALDG : Inst<"Start loading a tensor's tile; `operands` are the shared "
                     "address, the mbarrier and the coordinates", 0x1b4,
                     Hinted<2, [Lacks<"IM2COL">, Lacks<"MULTICAST">]>.all #
                     WithExtra<Has<"IM2COL">>.all #
                     WithExtra<Has<"MULTICAST">>.all, [],
                     [Coordinates<2>, tensorMap, extra, policy],
                     [rank, im2col, multicast]>;
  def UTMASTG : Inst<"Start storing a tensor's tile; `operands` are the shared "
                     "address and the coordinates", 0x1b5, Hinted<1>.all, [],
                     [Coordinates<1>, tensorMap, policy], [rank, im2col]>;
  def UTMAREDG : Inst<"`utmastg` that updates the tensor", 0x1b6, Hinted<1>.all,
                      [], [Coordinates<1>, tensorMap, policy],
                      [rank, im2col, Reduction]>;
  def UTMAPF : Inst<"Prefetch a tensor's tile into L2", 0x1b8,
                    Hinted<2, [Lacks<"IM2COL">]>.all # WithExtra<Has<"IM2COL">>.all,
                    [], [Coordinates<0>, tensorMap, extra, policy],
                    [rank, im2col]>;
  def UTMACCTL : Inst<"Invalidate or prefetch a cached tensor map", 0x1b9,
                      [Only<4, [91]>], [], [tensorMap],
                      [Field<"Operation", [82], ["IV", "PF"]>]>;
  def UBLKCP : Inst<"Start copying `size` times 16 bytes; a shared `to` is an "
                    "address and an mbarrier", 0x1ba, Hinted<1>.all, [],
                    bulkOperands, bulkWindows # [multicast, BulkOrder]>;
  def UBLKRED : Inst<"`ublkcp` that updates what it is copied to", 0x1bb,
                     Hinted<1>.all, [], bulkOperands,
                     bulkWindows # [Reduction,
                       Field<"Type", Bits<81, 84>.all,
                             ["U32", "S32", "U64", "S64", "F16", "F32", "F32_FTZ",
                              "F64", "BF16"], "U32">, BulkOrder]> {
    let variants = [Variant<0x1bb, [Is<"SourceWindow", ["S"]>]>];
  }
  def UBLKPF : Inst<"Prefetch `size` times 16 bytes into L2", 0x1bc,
                    Hinted<1>.all, [],
                    [UniformRegister<"from", 24, pair>,
                     UniformRegister<"size", 64>, policy]>;
  let flags = commits in
  def UTMACMDFLUSH : Inst<"Close a group of bulk stores, counted on a scoreboard",
                          0x1b7, [Only<4>], [], []>;
}
