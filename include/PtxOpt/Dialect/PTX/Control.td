//===- Control.td - Control flow and the rest --------------*- tablegen -*-===//

def Bra : Action<"bra", "Goes to its successor; with a condition, to the first of two "
                 "if that is true", ["uni?"], (ins Opt<Pred>:$condition), [Terminator]>;
def Brx : Action<"brx.idx", "Goes to the successor with that index", ["uni?"],
                 (ins B32:$index), [Terminator]>;
def Ret : Action<"ret", "Returns from a device function", ["uni?"],
                 (ins Opt<List<Any>>:$values), [Terminator]>;
def Exit : Action<"exit", "Ends the thread", [""], (ins), [Terminator]>;
def Call : Inst<"call", "Calls its symbol, or `target`", ["uni?"],
                (outs Opt<List<Any>>:$results),
                (ins Opt<B64>:$target, Opt<List<Any>>:$arguments),
                [Reads, Writes, Orders, Volatile, Convergent]>;
def Cold : Action<"cold", "Says that the block that it begins seldom runs",
                  [""], (ins), [Pseudo, Volatile]>;
def Nounroll : Action<"nounroll", "Asks that the loop that holds it stay rolled",
                      [""], (ins), [Pseudo, Volatile]>;

def Trap : Action<"trap", "Aborts the kernel", [""], (ins), [Orders, Volatile]>;
def Brkpt : Action<"brkpt", "Stops in the debugger", [""], (ins), [Orders, Volatile]>;
// A loop that sleeps is polling, even with a weak load: ptxas keeps that inside.
def Nanosleep : Action<"nanosleep", "Sleeps", ["u32"], (ins T:$time),
                       [Orders, Volatile]>;
def Pmevent : Action<"pmevent", "Triggers performance monitor events", ["mask?"],
                     (ins Imm<>:$a), [Volatile]>;
def Setmaxnreg : Action<"setmaxnreg", "Changes the warp's number of registers",
                        ["inc|dec sync aligned u32"], (ins Imm<>:$count),
                        [Orders, Volatile, Convergent, NeedsSm90a]>;
