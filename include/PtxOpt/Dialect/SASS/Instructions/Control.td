//===- Control.td - Branches, calls, convergence and waits -*- tablegen -*-===//
//
// In an op, a terminator's successor stands for its label, and any other label
// left out is the start of the kernel's code.
//
//===----------------------------------------------------------------------===//

class FarLabel<list<string> forms = []> : Label<16, 8, 2, forms> {
  let highStart = 34;
  let highSize = 48;
}
class Target<string name = "target", list<string> forms = []>
    : Slot<name, [FarLabel<forms>]>;
defvar convergenceBarrier = Immediate<"barrier", 16, 4>;
defvar converges = ["Ordered", "Convergent"];
def AbsoluteOffset : SignedImm<16, 8> {
  let shift = 2;
  let highStart = 34;
  let highSize = 48;
}

def BranchGuard : Predicate<"guard"> {
  let places = [P<12, ["plain", "masked"]>, UP<24, ["uniform"]>];
}

let pipe = "Branch" in {

let guard = BranchGuard in
def BRA : Inst<"Branch; with `.div`, if lanes of the mask are elsewhere", 0x147,
               [Form<"plain", 4>,
                Form<"masked", 4, [91], [Is<"Mode", ["DIV", "CONV"]>]>,
                Form<"uniform", 2, [12, 13, 14, 91], [Is<"Mode", ["U"]>]>], [],
               [Target<>, Slot<"mask", [UR<24, ["masked"]>]>,
                Predicate<"condition">],
               [Field<"Mode", [32, 33, 84],
                      ["None", "U", "DIV", "CONV", "U_ANY=5"]>], ["Terminator"]>;

def BREAK : Inst<"Leave a convergence barrier", 0x142, [Only<4>], [],
                 [convergenceBarrier, Predicate<"condition">], [], converges>;

let ones = alwaysTrue in {
  def BRX : Inst<"Branch to a 64-bit offset from `base`", 0x149, [Only<4>], [],
                 [Register<"offset", 24, pair>, Target<"base">], [],
                 ["Terminator"]>;
  def BRXU : Inst<"`brx` with a uniform offset", 0x158, [Only<4, [91]>], [],
                  [UniformRegister<"offset", 24, pair>, Target<"base">], [],
                  ["Terminator"]>;
  def EXIT : Inst<"End the thread", 0x14d, [Only<4>], [], [], [], ["Terminator"]>;

  def BSSY : Inst<"Enter the active lanes in a convergence barrier; `target` "
                  "follows its `bsync`", 0x145, [Only<4>], [],
                  [convergenceBarrier, Slot<"target", [Label<34, 30, 2>]>], [],
                  converges>;
  def BSYNC : Inst<"Wait for the lanes of a convergence barrier", 0x141,
                   [Only<4>], [], [convergenceBarrier], [], converges>;
  def YIELD : Inst<"Let other lanes of the warp run", 0x146, [Only<4>], [], [],
                   [], converges>;

  defvar collective = [Is<"Mode", ["COLLECTIVE"]>];
  defvar notCollective = [Is<"Mode", ["None", "EXCLUSIVE"]>];
  def WARPSYNC : Inst<"Wait for the lanes in the mask, or with none for all",
                      0x148,
                      [Form<"all", 4, [], [Lacks<"Mode">]>,
                       Form<"masked", 1, [], notCollective>,
                       Form<"allCollective", 4, [], collective>,
                       Form<"maskedCollective", 1, [], collective>], [],
                      [Slot<"mask", [R<24, ["masked", "maskedCollective"]>]>,
                       Target<"end", ["allCollective", "maskedCollective"]>],
                      [Field<"Mode", [85, 86],
                             ["None", "EXCLUSIVE", "COLLECTIVE"]>], converges>;
  def ENDCOLLECTIVE : Inst<"End what `warpsync.collective` began", 0x11b,
                           [Only<4>], [], [], [], converges>;

  def NANOSLEEP : Inst<"Sleep for up to `b` nanoseconds", 0x15d, anyB, [],
                       [SourceB<>], [Switch<"SYNCS", 84>], ["Ordered"]>;
}

// Bit 86 leaves the hardware's call depth alone: `.noinc` and `.nodec`.
let ones = alwaysTrue # [86] in {
  let space = "Generic", flags = synchronizes in {
    def CALL : Inst<"Call `target`, plus a 64-bit offset if there is one", 0x144,
                    [Form<"direct", 4>, Form<"indirect", 1>], [],
                    [Target<>, Slot<"offset", [R<24, ["indirect"]>], pair>]>;
    def CALL_ABS : Inst<"Call an absolute address", 0x143,
                        [Form<"direct", 4>, Form<"indirect", 1>], [],
                        [Slot<"address", [R<24, ["indirect"]>], pair>,
                         Slot<"offset", [AbsoluteOffset]>]>;
  }
  def RET : Inst<"Return to a 64-bit offset from `base`", 0x150, [Only<4>], [],
                 [Register<"offset", 24, pair>, Target<"base">], [],
                 ["Terminator"]>;
  def RET_ABS : Inst<"Return to an absolute address", 0x150, [Only<4, [85]>], [],
                     [Register<"address", 24, pair>], [], ["Terminator"]>;
}

def BPT : Inst<"Stop the kernel with a trap, or at a breakpoint", 0x15c,
               [Only<4, [34]>], [], [],
               [Field<"Mode", [84, 85, 86], ["TRAP=3", "INT"], "TRAP">],
               ["Ordered"]>;
def PREEXIT : Inst<"Let dependent grids start", 0x02d, [Only<4>], [], [], [],
                   ["Ordered"]>;
let space = "Generic" in
def ACQBULK : Inst<"Wait for the grids that this one depends on", 0x02e,
                   [Only<4>], [], [], [], ["Loads", "Stores", "Ordered"]>;

} // pipe

def LEPC : Inst<"The absolute address of `target`", 0x14e, [Only<4>],
                [Dest<pair>], [Slot<"target", [Label<24, 58, 0>]>]>;
def LEPC_SELF : Inst<"Its own absolute address", 0x14e, [Only<1>], [Dest<pair>], [],
                     [], ["Ordered"]>;

let pipe = "Memory" in {
  def BMOV_SAVE : Inst<"Read a convergence barrier's lanes", 0x155, [Only<1>],
                       [Dest<>], [Immediate<"barrier", 24, 4>],
                       [Switch<"CLEAR", 84>], converges # ["WritesLate"]>;
  def BMOV_RESTORE : Inst<"Set a convergence barrier's lanes", 0x156, [RRR], [],
                          [Immediate<"barrier", 24, 4>, SourceB<>], [],
                          converges # ["ReadsLate"]>;
}

let pipe = "None" in
def NOP : Inst<"Do nothing", 0x118, [Only<4>], [], [], [], ["Ordered"]>;
def PMTRIG : Inst<"Trigger performance monitor events", 0x001,
                  [Only<4, alwaysTrue>], [], [Immediate<"events", 32, 16>], [],
                  ["Ordered"]>;

class WithLE<string name, int start, int size> : Immediate<name, start, size> {
  let onlyIf = [Has<"LE">];
}
let pipe = "Branch", space = "Generic" in
def DEPBAR : Inst<"Wait until `scoreboard` is at most `count`, with `.le`, and "
                  "those in the mask are zero", 0x11a, [Only<4>], [],
                  [WithLE<"scoreboard", 44, 3>, WithLE<"count", 38, 6>,
                   Immediate<"mask", 32, 6>], [Switch<"LE", 47>],
                  ["Loads", "Stores", "Ordered"]>;
