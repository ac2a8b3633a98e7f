//===- Async.td - Asynchronous copies and mbarriers --------*- tablegen -*-===//

defvar copies = [Reads, Writes, Volatile];
defvar waits = [Reads, Writes, Orders, Volatile];
def Complete : Groups<"mbarrier::complete_tx::bytes">;
def Completion : If<"mbarrier::complete_tx::bytes", Address>;
def Multicast : If<"multicast::cluster", B16>;
def Im2colOffsets : If<"im2col", List<B16>>;

def CpAsync : Action<"cp.async", "Starts a copy; `source_size` is an i32 count of "
                     "bytes to read, or an i1 that says to read none",
                     ["ca|cg shared global L2::cache_hint? $L2Prefetch?"],
                     (ins Address:$to, Address:$from, Imm<>:$size,
                          Opt<Any>:$source_size, CachePolicy:$policy), copies>;
def CpAsyncCommitGroup : Action<"cp.async.commit_group", "Closes a group of copies",
                                [""], (ins), [Volatile]>;
def CpAsyncWaitGroup : Action<"cp.async.wait_group", "Waits for all but the newest "
                              "groups", [""], (ins Imm<>:$pending), waits>;
def CpAsyncWaitAll : Action<"cp.async.wait_all", "Waits for every copy", [""],
                            (ins), waits>;
def CpAsyncMbarrierArrive
    : Action<"cp.async.mbarrier.arrive", "Arrives when the earlier copies end",
             ["noinc? shared? b64"], (ins Address:$a), waits>;

def ToShared : Groups<"$SharedSpaces global $Complete multicast::cluster? L2::cache_hint?">;
def ToGlobal : Groups<"global shared bulk_group L2::cache_hint?">;
def ToCluster : Groups<"shared::cluster shared $Complete">;
def BulkReduction : Keywords<"$Logic|add|inc|dec|min|max">;
def Dimensions : Keywords<"1d|2d|3d|4d|5d">;
def CpAsyncBulk : Action<"cp.async.bulk", "Starts a bulk copy",
                         ["$ToShared", "$ToGlobal", "$ToCluster"] #
                         !foreach(way, ["$ToShared", "$ToGlobal", "$ToCluster"],
                                  "relaxed $Scope " # way # " b128"),
                         (ins Address:$to, Address:$from, B32:$size,
                              Completion:$mbarrier, Multicast:$mask,
                              CachePolicy:$policy), copies>;
def CpReduceAsyncBulk
    : Action<"cp.reduce.async.bulk", "Starts a bulk reduction",
             ["relaxed? $Scope? $ToCluster $BulkReduction b32|b64|$WordTypes",
              "relaxed? $Scope? $ToGlobal $BulkReduction noftz? b32|b64|$WordTypes|$CvtFloats"],
             (ins Address:$to, Address:$from, B32:$size, Completion:$mbarrier,
                  CachePolicy:$policy), copies>;
def CpAsyncBulkPrefetch
    : Action<"cp.async.bulk.prefetch", "Starts a bulk prefetch",
             ["L2 global L2::cache_hint?"],
             (ins Address:$from, B32:$size, CachePolicy:$policy), [Volatile]>;
def CpAsyncBulkTensor
    : Action<"cp.async.bulk.tensor", "Starts a copy of a tensor's tile; the side "
             "with coordinates is a tensor map",
             ["$Dimensions tile|im2col? $ToShared",
              "$Dimensions tile|im2col_no_offs? $ToGlobal"],
             (ins Address:$to, If<"bulk_group", Coordinates>:$to_coordinates,
                  Address:$from,
                  If<"mbarrier::complete_tx::bytes", Coordinates>:$from_coordinates,
                  Completion:$mbarrier, Im2colOffsets:$offsets, Multicast:$mask,
                  CachePolicy:$policy), copies>;
def CpReduceAsyncBulkTensor
    : Action<"cp.reduce.async.bulk.tensor", "Starts a reduction into a tensor's tile",
             ["$Dimensions $BulkReduction tile|im2col_no_offs? $ToGlobal"],
             (ins Address:$map, Coordinates:$coordinates, Address:$from,
                  CachePolicy:$policy), copies>;
def CpAsyncBulkPrefetchTensor
    : Action<"cp.async.bulk.prefetch.tensor", "Starts a prefetch of a tensor's tile",
             ["$Dimensions L2 global tile|im2col? L2::cache_hint?"],
             (ins Address:$map, Coordinates:$coordinates, Im2colOffsets:$offsets,
                  CachePolicy:$policy), [Volatile]>;
def CpAsyncBulkCommitGroup
    : Action<"cp.async.bulk.commit_group", "Closes a group of bulk copies", [""],
             (ins), [Volatile]>;
def CpAsyncBulkWaitGroup
    : Action<"cp.async.bulk.wait_group", "Waits for all but the newest bulk groups",
             ["read?"], (ins Imm<>:$pending), waits>;

def StAsync : Action<"st.async", "Starts a store to another block",
                     ["cluster? shared::cluster? $Complete v2|v4? b32|b64|$WordTypes|f32|f64",
                      "cluster? shared::cluster? $Complete b128"],
                     (ins Address:$a, Vec<T>:$b, Address:$mbarrier), copies>;
def RedAsync : Action<"red.async", "Starts a reduction in another block",
                      ["relaxed cluster shared::cluster? $Complete $BulkReduction b32|$WordTypes"],
                      (ins Address:$a, T:$b, Address:$mbarrier), copies>;

def TensormapReplace
    : Action<"tensormap.replace", "Changes a field of a tensor map",
             ["tile global_address|rank|box_dim|global_dim|global_stride|"
              "element_stride|elemtype|interleave_layout|swizzle_mode|fill_mode "
              "global|shared? b1024 b32|b64"],
             (ins Address:$map,
                  If<"box_dim|global_dim|global_stride|element_stride", Imm<>>:$dimension,
                  U:$value), [Reads, Writes, NeedsSm90a]>;
def TensormapCpFenceproxy
    : Action<"tensormap.cp_fenceproxy", "Copies a tensor map and publishes it",
             ["global shared tensormap::generic release $Scope sync aligned"],
             (ins Address:$to, Address:$from, Imm<>:$size), waits # [Convergent]>;

def MbarrierInit : Action<"mbarrier.init", "Sets up an mbarrier",
                          ["layout::v1? shared? b64"],
                          (ins Address:$a, B32:$count), [Writes, Volatile]>;
def MbarrierCheckLayout
    : Inst<"mbarrier.check_layout", "Whether an mbarrier was set up with this layout",
           ["layout::v1? shared? b64"], (outs Pred:$matches), (ins Address:$a),
           [Reads, Volatile]>;
def MbarrierInval : Action<"mbarrier.inval", "Ends an mbarrier's life",
                           ["shared? b64"], (ins Address:$a), [Writes, Volatile]>;
class Transaction<string name, string text>
    : Action<name, text, ["relaxed? cta|cluster? $SharedSpaces? b64"],
             (ins Address:$a, B32:$bytes), copies>;
def MbarrierExpectTx : Transaction<"mbarrier.expect_tx", "Expects more bytes">;
def MbarrierCompleteTx : Transaction<"mbarrier.complete_tx", "Counts bytes as done">;
class Arrival<string name, string text>
    : Inst<name, text,
           ["expect_tx|noComplete? release|relaxed? cta|cluster? $SharedSpaces? b64"],
           (outs B64:$state), (ins Address:$a, Opt<B32>:$count), waits>;
def MbarrierArrive : Arrival<"mbarrier.arrive", "Arrives">;
def MbarrierArriveDrop : Arrival<"mbarrier.arrive_drop", "Arrives for the last time">;
class PhaseTest<string name, string text, dag more = (ins)>
    : Inst<name, text, ["parity? acquire|relaxed? cta|cluster? shared? b64"],
           (outs Pred:$done),
           !con((ins Address:$a, Slot<"Phase">:$phase), more), waits>;
def MbarrierTestWait : PhaseTest<"mbarrier.test_wait", "Whether a phase has ended">;
def MbarrierTryWait : PhaseTest<"mbarrier.try_wait", "Waits a while for a phase to end",
                                (ins Opt<B32>:$time)>;
def MbarrierPendingCount
    : Inst<"mbarrier.pending_count", "The pending count in a state", ["b64"],
           (outs B32:$count), (ins B64:$state)>;
