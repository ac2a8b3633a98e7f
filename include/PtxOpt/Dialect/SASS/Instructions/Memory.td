//===- Memory.td - Loads, stores, atomics and fences -------*- tablegen -*-===//
//
// An address is the sum of its register, uniform register and offset. A global
// or generic one is 64 bits wide and has a uniform base or a descriptor or
// neither; with `.offset32` its register is an unsigned 32-bit offset. Only
// then may the register be RZ beside a base.
//
//===----------------------------------------------------------------------===//

class AddressPart<string name, list<Place> places, list<Width> widths = []>
    : Slot<name, places, widths> {
  let isAddress = true;
}
defvar offset24 = AddressPart<"offset", [SignedImm<40, 24>]>;
defvar addressRegister = AddressPart<"address", [R<24>]>;

/// The slots of an address within a 32-bit window.
class WindowAddress<int uniformStart> {
  list<Slot> all = [addressRegister,
                    AddressPart<"base", [UR<uniformStart, ["based"]>]>, offset24];
}
class WindowForms<int plain, int based = 4> {
  list<Form> all = [Form<"plain", plain>, Form<"based", based, [91]>];
}

class GlobalAddress<int uniformStart, Slot offset = offset24> {
  list<Slot> all = [
    AddressPart<"address", [R<24, ["plain", "offset32"]>, NonZeroR<24>],
                [Width<2, [Lacks<"AddressWidth">]>]>,
    AddressPart<"base", [UR<uniformStart, ["based", "offset32"]>], pair>, offset,
    AddressPart<"descriptor", [UR<uniformStart, ["described"]>], pair>];
}
def AddressWidth : Field<"AddressWidth", [], ["None", "OFFSET32=0"]>;
defvar offset32 = [Is<"AddressWidth", ["OFFSET32"]>];
/// `wide` marks a 64-bit address register, `described` a descriptor.
class GlobalForms<int plain, int wide, int described, int other = 4> {
  defvar full = [Lacks<"AddressWidth">];
  list<Form> all = [Form<"plain", plain, [], full>,
                    Form<"based", other, [91, wide], full>,
                    Form<"offset32", other, [91], offset32>,
                    Form<"described", other, [91, wide, described], full>];
}
/// Says that the address has 64 bits.
defvar extendedAddress = [72];

defvar sizes = ["U8", "S8", "U16", "S16", "B32", "B64"];
def Size : Field<"Size", [73, 74, 75], sizes # ["B128"], "B32">;
def SizeUpTo64 : Field<"Size", [73, 74, 75], sizes, "B32">;
defvar doubleSized = [Width<2, [Is<"Size", ["B64"]>]>];
defvar sized = doubleSized # [Width<4, [Is<"Size", ["B128"]>]>];
class Data<list<Width> widths = sized> : Register<"data", 32, widths>;

defvar strongOrders = ["STRONG_SM=5", "STRONG_GPU=7", "MMIO_GPU", "STRONG_SYS=10",
                       "MMIO_SYS=12"];
def Order : Field<"Order", Bits<77, 80>.all, ["None"] # strongOrders>;
def BulkOrder : Field<"Order", Bits<77, 80>.all,
                      ["None", "STRONG_SM=5", "STRONG_GPU=7", "STRONG_SYS=10"]>;
def LoadOrder : Field<"Order", Bits<77, 80>.all,
                      ["None", "CONSTANT=4"] # strongOrders>;
def Eviction : Field<"Eviction", [84, 85, 86],
                     ["EF", "None", "EL", "LU", "EU", "NA"]>;
class Prefetch<int start> : Field<"Prefetch", [start, !add(start, 1)],
                                  ["None", "LTC64B", "LTC128B", "LTC256B"]>;
/// Multiplies the address register.
def Stride : Field<"Stride", [78, 79], ["None", "X4", "X8", "X16"]>;
/// Says that the descriptor is a cache policy, and not the default one.
def Policy : Switch<"POLICY", 101>;
/// Binds the compiler only: the word is that of a plain access.
def Volatile : Field<"Order", [], ["None", "VOLATILE=0"]>;

defvar constantAddress = AddressPart<"constant", [Const<0>]>;

defvar loads = ["Loads"] # late;
defvar stores = ["Stores", "ReadsLate"];

let pipe = "Memory" in {

let space = "Global" in {
  def LDG : Inst<"Load from global memory", 0x181, GlobalForms<1, 90, 76>.all,
                 [Dest<sized>], GlobalAddress<32>.all,
                 [Eviction, Prefetch<68>, Size, LoadOrder, AddressWidth, Policy], loads> {
    let ones = extendedAddress # noPredicateResult;
  }
  let ones = extendedAddress in
  def STG : Inst<"Store to global memory", 0x186, GlobalForms<1, 90, 76>.all, [],
                 GlobalAddress<64>.all # [Data<>],
                 [Eviction, Size, Order, AddressWidth, Policy], stores>;
}

defvar genericOffset = AddressPart<"offset",
  [SignedImm<32, 32, ["plain"]>, SignedImm<40, 24>]>;
let space = "Generic", ones = extendedAddress in {
  def LD : Inst<"Load through a generic address", 0x180,
                GlobalForms<4, 90, 76>.all, [Dest<sized>],
                GlobalAddress<32, genericOffset>.all,
                [Eviction, Prefetch<68>, Size, LoadOrder, AddressWidth, Policy],
                loads # ["Divergent"]>;
  def ST : Inst<"Store through a generic address", 0x185,
                GlobalForms<1, 90, 76>.all, [],
                GlobalAddress<64, genericOffset>.all #
                [Slot<"data", [R<64, ["plain"]>, R<32>],
                      sized>],
                [Eviction, Size, Order, AddressWidth, Policy], stores>;
}

let space = "Shared" in {
  def LDS : Inst<"Load from shared memory", 0x184, WindowForms<4>.all,
                 [Dest<sized>], WindowAddress<32>.all, [Size, Stride, Volatile],
                 loads>;
  def STS : Inst<"Store to shared memory", 0x188, WindowForms<1>.all, [],
                 WindowAddress<64>.all # [Data<>], [Size, Stride, Volatile],
                 stores>;
}

let space = "Local" in {
  def LDL : Inst<"Load from the thread's stack", 0x183, WindowForms<4>.all,
                 [Dest<sized>], WindowAddress<32>.all, [Eviction, Size],
                 loads # ["Divergent"]>;
  def STL : Inst<"Store to the thread's stack", 0x187, WindowForms<1>.all, [],
                 WindowAddress<64>.all # [Data<>], [Eviction, Size], stores>;
}

let space = "Constant" in
def LDC : Inst<"Load from a constant bank, at an offset plus an index", 0x182,
               [Only<5>], [Dest<doubleSized>],
               [constantAddress, AddressPart<"index", [R<24>]>], [SizeUpTo64],
               loads>;

} // pipe

// The two forms differ in bit 1 of the opcode.
def ULDC : UniformTwin<LDC, 0x0b9, [Form<"plain", 5>, Form<"indexed", 5, [1, 91]>]> {
  let sources = [constantAddress, AddressPart<"index", [UR<24, ["indexed"]>]>];
  let pipe = "UniformMove";
  let ones = [];
}

//===----------------------------------------------------------------------===//
// Atomics
//===----------------------------------------------------------------------===//

defvar reductions = ["ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR"];
def Reduction : Field<"Operation", [87, 88, 89], reductions>;
def AtomicOperation : Field<"Operation", Bits<87, 90>.all, reductions # ["EXCH"]>;
def AtomicType : Field<"Type", [73, 74, 75],
                       ["U32", "S32", "U64", "S64", "B128"], "U32">;
def ExchangeType : Field<"Type", [73, 74, 75],
                          ["U32", "S32", "U64", "B128=4"], "U32">;
def ReductionType : Field<"Type", [73, 74], ["U32", "S32", "U64", "S64"], "U32">;
defvar atomicWidths = [Width<2, [Is<"Type", ["U64", "S64"]>]>,
                       Width<4, [Is<"Type", ["B128"]>]>];
defvar integerAtomicFields = [AtomicOperation, Eviction, AtomicType, Order,
                              AddressWidth, Policy];

/// These round to nearest. The f32 ones flush subnormals if they start at 9, and
/// keep them if at 12.
class FloatTypes<int firstSingle, list<string> more = []>
    : Field<"Type", Bits<73, 76>.all,
            ["F16x2", "F16x4", "F16x8", "BF16x2", "BF16x4", "BF16x8",
             "F32=" # firstSingle, "F32x2", "F32x4"] # more # ["F64=15"]>;
defvar floatAtomicFields = [Field<"Operation", [88, 89], ["ADD", "MIN", "MAX"]>,
                            Eviction,
                            FloatTypes<9, ["F32_NOFTZ", "F32x2_NOFTZ", "F32x4_NOFTZ"]>,
                            Order, AddressWidth, Policy];
class FloatWidths<list<string> pairs = [], list<string> quads = []> {
  list<Width> all = [
    Width<2, [Is<"Type", ["F16x4", "BF16x4", "F32x2", "F64"] # pairs>]>,
    Width<4, [Is<"Type", ["F16x8", "BF16x8", "F32x4"] # quads>]>];
}
defvar floatAtomicWidths = FloatWidths<["F32x2_NOFTZ"], ["F32x4_NOFTZ"]>.all;

/// `.cast` gives whether it stored, and not the old value.
def CompareMode : Field<"Mode", [87, 88], ["None", "CAST", "CAST_SPIN=3"]>;
defvar compareOperands = [Register<"expected", 32, atomicWidths>,
                          Register<"data", 64, atomicWidths>];
defvar plainAddress = [AddressPart<"address", [R<24>], pair>,
                       AddressPart<"base", []>, offset24,
                       AddressPart<"descriptor", []>];

defvar atomic = ["Loads", "Stores", "Ordered", "Divergent"] # late;
defvar reduces = ["Loads", "Stores", "Ordered", "ReadsLate"];

class GlobalAtomic<string summary, int opcode, list<Field> fields,
                   list<Width> widths>
    : Inst<summary, opcode, GlobalForms<1, 70, 71>.all,
           [Dest<widths>, PredicateDest<>],
           GlobalAddress<64>.all # [Data<widths>], fields, atomic>;
class GlobalReduction<string summary, int opcode, list<Field> fields,
                      list<Width> widths>
    : Inst<summary, opcode, GlobalForms<4, 90, 71>.all, [],
           GlobalAddress<64>.all # [Data<widths>], fields, reduces>;

let pipe = "Memory" in {

let space = "Global", ones = extendedAddress in {
  def ATOMG : GlobalAtomic<"Update an integer in global memory; give the old one",
                           0x1a8, integerAtomicFields, atomicWidths>;
  def ATOMG_FLOAT : GlobalAtomic<"Update floats in global memory; give the old ones",
                                 0x1a3, floatAtomicFields, floatAtomicWidths>;
  def ATOMG_CAS : Inst<"Compare and swap in global memory", 0x1a9, [Only<1>],
                       [Dest<atomicWidths>, PredicateDest<>],
                       plainAddress # compareOperands,
                       [Eviction, ExchangeType, Order], atomic>;
  def REDG : GlobalReduction<"Update an integer in global memory", 0x18e,
                             [Reduction, Eviction, ReductionType, Order,
                              AddressWidth, Policy], atomicWidths>;
  def REDG_FLOAT : GlobalReduction<"Update floats in global memory", 0x1a6,
                                   floatAtomicFields, floatAtomicWidths>;
}

/// It has no descriptor, and the order of `.strong_sys`.
class MulticastLoad<string summary, int opcode, list<Field> fields,
                    list<Width> widths>
    : Inst<summary, opcode, GlobalForms<0, 70, 71>.all[1, 2], [Dest<widths>],
           GlobalAddress<64>.all[0...2] # [AddressPart<"descriptor", []>],
           fields # [AddressWidth], ["Ordered"] # loads> {
  let space = "Global";
  let ones = extendedAddress # [78, 80];
}
def LDGMC : MulticastLoad<
    "Combine the integers that several GPUs hold at a multicast address", 0x1a4,
    [Field<"Operation", [87, 88, 89], ["ADD", "MIN", "MAX", "AND=5", "OR", "XOR"]>,
     ReductionType], atomicWidths>;
def LDGMC_FLOAT : MulticastLoad<
    "`ldgmc` on floats; `.f32add` sums halves as f32", 0x1a5,
    [Field<"Operation", [88, 89], ["ADD", "MIN", "MAX", "F32ADD"]>, FloatTypes<12>],
    FloatWidths<>.all>;

let space = "Generic", ones = extendedAddress in {
  def ATOM : GlobalAtomic<"`atomg` through a generic address; the predicate says "
                          "whether that memory could do it", 0x18a,
                          integerAtomicFields, atomicWidths>;
  def ATOM_FLOAT : GlobalAtomic<"`atomg.float` through a generic address", 0x1a2,
                                floatAtomicFields, floatAtomicWidths>;
  def ATOM_CAS : Inst<"Compare and swap through a generic address", 0x18b,
                      [Only<1>], [Dest<atomicWidths>, PredicateDest<>],
                      plainAddress # compareOperands,
                      [CompareMode, Eviction, ExchangeType, Order], atomic>;
}

let space = "Shared" in {
  def ATOMS : Inst<"Update an integer in shared memory; give the old one", 0x18c,
                   WindowForms<1>.all, [Dest<atomicWidths>],
                   WindowAddress<64>.all # [Data<atomicWidths>],
                   [AtomicOperation, ExchangeType, Stride], atomic>;
  def ATOMS_CAS : Inst<"Compare and swap in shared memory", 0x18d, [Only<1>],
                       [Dest<atomicWidths>],
                       [addressRegister, AddressPart<"base", []>, offset24] #
                       compareOperands, [CompareMode, ExchangeType, Stride], atomic>;
  def ATOMS_POPC : Inst<"Add one to a word in shared memory", 0x18c,
                        [Form<"based", 7, [87, 88, 90, 91]>], [Dest<>],
                        WindowAddress<64>.all, [Stride], atomic>;
  def ATOMS_ARRIVE : Inst<"Arrive at an mbarrier, and give its old words", 0x18c,
                          [Form<"based", 7, [74, 87, 90, 91]>], [Dest<pair>],
                          WindowAddress<64>.all, [Stride], atomic>;
}
let space = "Generic", ones = extendedAddress in
def ATOM_ARRIVE : Inst<"`atoms.arrive` through a generic address", 0x18a,
                       [Form<"based", 7, [70, 74, 87, 90, 91], [Lacks<"AddressWidth">]>],
                       [Dest<pair>, PredicateDest<>], GlobalAddress<64>.all[0...2],
                       [Eviction, Order, AddressWidth], atomic>;

//===----------------------------------------------------------------------===//
// Fences and caches
//===----------------------------------------------------------------------===//

def QSPC : Inst<"Whether a generic address is global, local, shared or in the "
                "cluster's shared memory", 0x1aa,
                [Form<"plain", 1, extendedAddress, [Lacks<"AddressWidth">]>,
                 Form<"based", 4, extendedAddress # [91], offset32>],
                [PredicateDest<"result">, Slot<"mask", [R<16>]>],
                [Register<"address", 24, [Width<2, [Lacks<"AddressWidth">]>]>,
                 Slot<"offset", [SignedImm<40, 24>]>,
                 Slot<"base", [UR<32, ["based"]>], pair>],
                [Field<"Window", [73, 74], ["G", "L", "S", "D"]>, AddressWidth],
                late>;

let space = "Generic", flags = ["Loads", "Stores", "Ordered"] in {
  def MEMBAR : Inst<"Order this thread's accesses within a scope", 0x192,
                    [Only<4>], [], [],
                    [Field<"Mode", [79, 80], ["SC", "ALL", "MMIO=3"]>,
                     Field<"Scope", [76, 77, 78],
                           ["CTA", "SM", "GPU", "SYS", "VC=5"]>]>;
  def ERRBAR : Inst<"Wait for errors of earlier accesses", 0x1ab, [Only<4>], [], []>;
  def CGAERRBAR : Inst<"Wait for errors of earlier accesses within the cluster",
                       0x1ab, [Only<2>], [], []>;
  def FENCE : Inst<"Order shared or global accesses with the asynchronous proxy",
                   0x1c6, [Only<1>], [], [], [Field<"Window", [72], ["S", "G"]>]>;
  def CCTL_IVALL : Inst<"Invalidate the L1 cache", 0x18f,
                        [Only<4, Bits<24, 31>.all # [89]>], [], []>;
}
let space = "Global" in
def CCTL : Inst<"Prefetch, write back, invalidate or discard a cache line", 0x18f,
                [Only<4, extendedAddress>], [],
                [AddressPart<"address", [R<24>], pair>, AddressPart<"base", []>,
                 AddressPart<"offset", [SignedImm<32, 32>]>],
                [Field<"Operation", Bits<87, 90>.all,
                       ["PF1", "PF2", "WB", "IV", "RS=5", "PML2=9", "DML2",
                        "RML2"]>], ["Ordered", "ReadsLate"]>;

} // pipe
