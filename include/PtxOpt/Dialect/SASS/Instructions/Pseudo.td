//===- Pseudo.td - Instructions with no encoding -----------*- tablegen -*-===//

/// Registers of the given files, or other kinds of operand.
class Takes<string name, list<string> kinds, int width = 1>
    : Slot<name, !foreach(kind, kinds, Place<kind, 0, 0, []>), Wide<width>.all>;

defvar anyFile = ["General", "Predicate", "Uniform", "UniformPredicate", "Spill"];
defvar anyValue = !listconcat(anyFile, ["Immediate"]);

class Pseudo<string summary, list<Slot> dests, list<Slot> sources,
             list<string> flags = []>
    : Inst<summary, 0, [], dests, sources, [], !listconcat(["Pseudo"], flags)> {
  let mnemonic = !tolower(NAME);
  let variants = [];
  let pipe = "None";
}

let widths = [Width<6, [Has<"CALL">]>, Width<4>] in {
  def CollectiveResults : Takes<"results", ["General"]>;
  def CollectiveTuple : Takes<"tuple", ["General"]>;
}

def UNDEF : Pseudo<"A value whose bits do not matter",
                   [Takes<"result", anyFile>], []>;
def COPY : Pseudo<"Copy one value, within or between register files",
                  [Takes<"result", anyFile>], [Takes<"value", anyValue>]>;
def PARALLEL_COPY : Pseudo<"Read all sources, then write all results",
                          [Takes<"results", anyFile, 0>],
                          [Takes<"values", anyFile, 0>]>;
def SPILL : Pseudo<"Put a register into a spill slot",
                   [Takes<"slot", ["Spill"]>], [Takes<"value", ["General"]>]>;
def RELOAD : Pseudo<"Fetch a register from a spill slot",
                    [Takes<"result", ["General"]>], [Takes<"slot", ["Spill"]>]>;
def LABEL : Pseudo<"Give this place an id for other instructions to name", [],
                   [Takes<"id", ["Label"]>], ["Ordered"]>;

let tiedSource = 0 in {
  def PIN : Pseudo<"Hand a tuple to the tensor core: it must stay where it is",
                   [Takes<"results", ["General"], 0>],
                   [Takes<"tuple", ["General"], 0>], ["Ordered"]>;
  def UNPIN : Pseudo<"Take a tuple back from the tensor core",
                     [Takes<"results", ["General"], 0>],
                     [Takes<"tuple", ["General"], 0>], ["Ordered"]>;
  let fields = [Field<"CALL", [], ["None", "CALL=0"]>] in
  def COLLECTIVE : Pseudo<"Run a warp-wide instruction whose lanes may be apart; "
                          "with `.call`, in a routine that its partners share",
                          [CollectiveResults], [CollectiveTuple],
                          ["Ordered", "Convergent", "Divergent"]>;
}

let space = "Generic" in
def INVOKE : Pseudo<"Call `callee`, or else the function at `target`",
                    [Takes<"results", ["General"], 0>],
                    [Takes<"arguments", ["General"], 0>,
                     Takes<"target", ["General"], 0>],
                    ["Ordered", "Loads", "Stores", "Convergent", "Divergent"]>;
def RETURN : Pseudo<"Return values from a device function", [],
                    [Takes<"values", ["General"], 0>], ["Terminator"]>;
def FALLTHROUGH : Pseudo<"Go on with the next block", [], [], ["Terminator"]>;
