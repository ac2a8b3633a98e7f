//===- Synchronization.td - Barriers, fences and warps -----*- tablegen -*-===//

defvar fences = [Reads, Writes, Orders, Volatile];
defvar meets = fences # [Convergent];
defvar exchanges = [Volatile, Convergent];

def BarrierSync : Action<"barrier.sync", "Waits at a CTA barrier", ["aligned?"],
                         (ins B32:$id, Opt<B32>:$threads), meets>;
def BarrierArrive : Action<"barrier.arrive", "Arrives at a CTA barrier",
                           ["aligned?"], (ins B32:$id, B32:$threads), meets>;
def BarrierRed : Inst<"barrier.red", "Waits at a CTA barrier and reduces a predicate",
                      ["popc aligned? u32", "and|or aligned? pred"], (outs T:$d),
                      (ins B32:$id, Opt<B32>:$threads, Pred:$c), meets>;
def BarWarpSync : Action<"bar.warp.sync", "Waits for threads of the warp", [""],
                         (ins B32:$mask), meets>;
def BarrierClusterArrive : Action<"barrier.cluster.arrive", "Arrives at the cluster "
                                  "barrier", ["release|relaxed? aligned?"], (ins), meets>;
def BarrierClusterWait : Action<"barrier.cluster.wait", "Waits at the cluster barrier",
                                ["acquire? aligned?"], (ins), meets>;

def Fence : Action<"fence", "Orders memory accesses",
                   ["sc|acq_rel|acquire|release? $Scope",
                    "mbarrier_init release cluster",
                    "acquire sync_restrict::shared::cluster cluster",
                    "release sync_restrict::shared::cta cluster"], (ins), fences>;
def FenceProxy
    : Action<"fence.proxy", "Orders accesses through different proxies",
             ["alias", "alias acquire|release sys", "async global|$SharedSpaces?",
              "tensormap::generic release|acquire $Scope",
              "async::generic acquire sync_restrict::shared::cluster cluster",
              "async::generic release sync_restrict::shared::cta cluster"],
             (ins Opt<Address>:$map, Opt<Imm<>>:$size), fences>;
def Griddepcontrol : Action<"griddepcontrol", "Signals dependent grids, or waits for "
                            "earlier ones", ["launch_dependents|wait"], (ins), fences>;

def Shfl : Inst<"shfl.sync", "Reads another lane's value; `p` says if it is in range",
                ["up|down|bfly|idx b32"], (outs T:$d, Opt<Pred>:$p),
                (ins T:$a, B32:$lane, B32:$clamp, B32:$mask), exchanges>;
def Vote : Inst<"vote.sync", "Combines a predicate over lanes",
                ["all|any|uni pred", "ballot b32"], (outs T:$d),
                (ins Pred:$a, B32:$mask), exchanges>;
def Match : Inst<"match.sync", "The lanes that hold the same value",
                 ["any|all b32|b64"], (outs B32:$d, Opt<Pred>:$p),
                 (ins T:$a, B32:$mask), exchanges>;
def Redux : Inst<"redux.sync", "Reduces a value over lanes",
                 ["add|min|max $Int32", "$Logic b32"], (outs T:$d),
                 (ins T:$a, B32:$mask), exchanges>;
def Elect : Inst<"elect.sync", "Picks one lane", [""], (outs B32:$lane, Pred:$p),
                 (ins B32:$mask), exchanges>;
def Activemask : Inst<"activemask", "The lanes that run together here", ["b32"],
                      (outs T:$d), (ins), exchanges>;
