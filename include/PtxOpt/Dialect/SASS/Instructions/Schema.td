//===- Schema.td - What an instruction record holds --------*- tablegen -*-===//
//
// A word is the fixed bits of one variant and one form, plus the code of each
// field and the operand of each slot. Modifiers choose the variant; the kinds
// of the operands choose the form. Every other bit below 105 is zero.
//
// Bit positions were read from nvdisasm's listings of ptxas's output and of
// words with single bits flipped.
//
//===----------------------------------------------------------------------===//

class Bits<int first, int last> { list<int> all = !range(first, !add(last, 1)); }

//===----------------------------------------------------------------------===//
// Modifiers
//===----------------------------------------------------------------------===//

/// A group of modifiers of which an instruction has one. `choices` take the
/// codes 0, 1, ...; "NAME=5" goes on from 5, and "None" has no keyword.
/// Without a default, one must be given.
class Field<string name_, list<int> bits_, list<string> choices_,
            string default_ = "None"> {
  string name = name_;
  list<int> positions = bits_;
  list<string> choices = choices_;
  string default = default_;
}

/// A modifier that is present or not.
class Switch<string name, int position> : Field<name, [position], ["None", name]>;

/// The spelling of a modifier, where that is not its name in lower case.
class Keyword<string modifier_, string spelling_> {
  string modifier = modifier_;
  string spelling = spelling_;
}

/// Holds if the field has one of these modifiers.
class Is<string field_, list<string> anyOf_> {
  string fieldName = field_;
  list<string> anyOf = anyOf_;
}
class Has<string name> : Is<name, [name]>;
class Lacks<string name> : Is<name, ["None"]>;

/// Bits 0 to 8 of the word, for the combinations of modifiers that exist.
class Variant<int opcode_, list<Is> when_ = [], list<int> ones_ = []> {
  int opcode = opcode_;
  list<Is> when = when_;
  list<int> ones = ones_;
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

/// One layout of the operands. `selector` is bits 9 to 11.
class Form<string tag_, int selector_, list<int> ones_ = [],
           list<Is> when_ = []> {
  string tag = tag_;
  int selector = selector_;
  list<int> ones = ones_;
  list<Is> when = when_;
}
/// The only form of an instruction.
class Only<int selector, list<int> ones = []> : Form<"only", selector, ones>;

/// Where an operand of one kind lies, in the forms with these tags (or in all).
class Place<string kind_, int start_, int size_, list<string> forms_> {
  string kind = kind_;
  list<string> forms = forms_;
  int start = start_;
  int size = size_;
  /// The upper bits of a split number.
  int highStart = 0;
  int highSize = 0;
  /// The low bits of a number that are zero and not stored.
  int shift = 0;
  bit isSigned = false;
  /// The word holds the complement of the register's number.
  bit isComplemented = false;
  bit rejectsZero = false;
  /// The bits of the flags, and the first of the swizzle; 0 if there is none.
  int negateBit = 0;
  int absoluteBit = 0;
  int swizzleBit = 0;
}

class R<int start, list<string> forms = [], int negate = 0, int absolute = 0,
        int swizzle = 0> : Place<"General", start, 8, forms> {
  let negateBit = negate;
  let absoluteBit = absolute;
  let swizzleBit = swizzle;
}
class UR<int start, list<string> forms = [], int negate = 0, int absolute = 0,
         int swizzle = 0> : R<start, forms, negate, absolute, swizzle> {
  let kind = "Uniform";
  let size = 6;
}
class NonZeroR<int start, list<string> forms = []> : R<start, forms> {
  let rejectsZero = true;
}
class P<int start, list<string> forms = []>
    : Place<"Predicate", start, 3, forms> {
  let negateBit = !add(start, 3);
}
class UP<int start, list<string> forms = []> : P<start, forms> {
  let kind = "UniformPredicate";
}
class Imm<int start, int size, list<string> forms = []>
    : Place<"Immediate", start, size, forms>;
class SignedImm<int start, int size, list<string> forms = []>
    : Imm<start, size, forms> {
  let isSigned = true;
}
/// `c[bank][offset]`, with the bank in bits 54 to 58.
class Const<int shift_, list<string> forms = [], int negate = 0,
            int absolute = 0, int swizzle = 0>
    : Place<"Constant", !add(38, shift_), !sub(16, shift_), forms> {
  let shift = shift_;
  let negateBit = negate;
  let absoluteBit = absolute;
  let swizzleBit = swizzle;
}
/// A distance from the next instruction.
class Label<int start, int size, int shift_, list<string> forms = []>
    : Place<"Label", start, size, forms> {
  let shift = shift_;
  let isSigned = true;
}

/// The registers that a slot takes if all of `when` hold.
class Width<int width_, list<Is> when_ = []> {
  int width = width_;
  list<Is> when = when_;
}
/// The swizzles that a slot takes, by code, if all of `when` hold.
class Swizzles<list<string> byCode_, list<Is> when_ = []> {
  list<string> byCode = byCode_;
  list<Is> when = when_;
}

/// An operand. It is absent in a form for which it has no place, and by default
/// if that is so of the first form. Otherwise its default is zero or true.
class Slot<string name_, list<Place> places_, list<Width> widths_ = []> {
  string name = name_;
  list<Place> places = places_;
  /// The first that holds; else one register.
  list<Width> widths = widths_;
  list<Swizzles> swizzles = [];
  /// Which of its places' flag bits it has: "-", "|", "~" (also for `!`), and
  /// "x" for one that negates without `.X` and complements with it.
  string flags = "";
  /// Unless all of these hold, it keeps its default.
  list<Is> onlyIf = [];
  /// Unless all of these hold, it takes no `|x|` and no reuse flag.
  list<Is> readOnlyIf = [];
  /// The operand collector whose reuse flag it has, or -1.
  int reusePort = -1;
  bit isAddress = false;
  bit defaultsToFalse = false;
}

class Wide<int width> { list<Width> all = [Width<width>]; }
defvar pair = Wide<2>.all;

class Dest<list<Width> widths = []> : Slot<"result", [R<16>], widths>;
class UniformDest<list<Width> widths = []> : Slot<"result", [UR<16>], widths>;
class PredicateDest<string name = "predicate", int start = 81,
                    list<Is> when = []> : Slot<name, [P<start>]> {
  let onlyIf = when;
}
class Predicate<string name = "predicate", int start = 87, list<Is> when = [],
                bit isFalse = false> : Slot<name, [P<start>]> {
  let flags = "~";
  let onlyIf = when;
  let defaultsToFalse = isFalse;
}
class Immediate<string name, int start, int size>
    : Slot<name, [Imm<start, size>]>;
class Register<string name, int start, list<Width> widths = []>
    : Slot<name, [R<start>], widths>;
class UniformRegister<string name, int start, list<Width> widths = []>
    : Slot<name, [UR<start>], widths>;

def Guard : Predicate<"guard", 12>;
def UniformGuard : Predicate<"guard", 12> { let places = [UP<12>]; }

//===----------------------------------------------------------------------===//
// The forms and slots of arithmetic
//===----------------------------------------------------------------------===//

// Named for sources A, B and C: register, immediate, constant or uniform.
def RRR : Form<"RRR", 1>;
def RRI : Form<"RRI", 2>;
def RRC : Form<"RRC", 3>;
def RIR : Form<"RIR", 4>;
def RCR : Form<"RCR", 5>;
def RUR : Form<"RUR", 6, [91]>;
def RRU : Form<"RRU", 7, [91]>;
defvar anyB = [RRR, RIR, RCR, RUR];
defvar anyC = [RRR, RRI, RRC, RRU];
defvar anyBOrC = [RRR, RIR, RCR, RUR, RRI, RRC, RRU];

/// Bits 32 to 63 hold whichever source is no register; then B moves to C's place.
class SourceA<string flags_ = "", list<Width> widths = []>
    : Slot<"a", [R<24, [], 72, 73, 74>], widths> {
  let flags = flags_;
  let reusePort = 0;
}
class SourceB<string flags_ = "", list<Width> widths = [], int swizzle = 60,
              R moved = R<64, ["RRI", "RRC", "RRU"], 75, 74>>
    : Slot<"b", [R<32, ["RRR"], 63, 62, swizzle>, Imm<32, 32, ["RIR"]>,
                 Const<2, ["RCR"], 63, 62, swizzle>,
                 UR<32, ["RUR"], 63, 62, swizzle>, moved], widths> {
  let flags = flags_;
  let reusePort = 1;
}
class SourceC<string flags_ = "", list<Width> widths = [], list<Is> when = [],
              R plain = R<64, ["RRR", "RIR", "RCR", "RUR"], 75, 74>>
    : Slot<"c", [plain, Imm<32, 32, ["RRI"]>, Const<2, ["RRC"], 63, 62, 60>,
                 UR<32, ["RRU"], 63, 62, 60>], widths> {
  let flags = flags_;
  let onlyIf = when;
  let reusePort = 2;
}
/// The second of two sources that takes C's forms but B's place as a register.
class SourceBAsC<string flags, list<Width> widths = []>
    : SourceC<flags, widths, [], R<32, ["RRR"], 63, 62, 60>> {
  let name = "b";
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

/// A row of the table. Its mnemonic is its name, with dots for underscores.
/// `pipe`, `space` and `flags` name the enumerators of `InstructionTable.h`.
class Inst<string summary_, int opcode, list<Form> forms_, list<Slot> dests_,
           list<Slot> sources_, list<Field> fields_ = [],
           list<string> flags_ = []> {
  string summary = summary_;
  string mnemonic = !tolower(!subst("_", ".", NAME));
  list<Variant> variants = [Variant<opcode>];
  list<Form> forms = forms_;
  /// Bits that are set in every form.
  list<int> ones = [];
  Slot guard = Guard;
  list<Slot> dests = dests_;
  list<Slot> sources = sources_;
  list<Field> fields = fields_;
  list<string> flags = flags_;
  string pipe = "ALU";
  string space = "None";
  int tiedSource = -1;
  /// Sources 0 and 1 cannot both be negated.
  bit negatesOneOfTwo = false;
  /// The row of which this is the uniform twin.
  Inst twinOf = ?;
}

/// `row` on the uniform pipe: its registers and predicates are uniform ones.
class UniformTwin<Inst row, int opcode, list<Form> forms = [RRR, RIR]>
    : Inst<row.summary # ", once for the warp", opcode, forms, row.dests,
           row.sources, row.fields,
           !listremove(row.flags, ["WritesLate", "ReadsLate", "Divergent"])> {
  let ones = !listconcat(row.ones, [91]);
  let pipe = "Uniform";
  let space = row.space;
  let negatesOneOfTwo = row.negatesOneOfTwo;
  let twinOf = row;
}

//===----------------------------------------------------------------------===//
// Targets
//===----------------------------------------------------------------------===//

/// Of `rows`, the instructions for which all of `when` hold exist only on the
/// targets whose versions lie in a range.
class Availability<int first_, int last_, list<Inst> rows_, list<Is> when_> {
  int first = first_;
  int last = last_;
  list<Inst> rows = rows_;
  list<Is> when = when_;
}
class Since<int first, list<Inst> rows, list<Is> when = []>
    : Availability<first, 255, rows, when>;
class Until<int last, list<Inst> rows, list<Is> when = []>
    : Availability<0, last, rows, when>;

/// The bits of `row` on another generation than Hopper, for which the rows are
/// written. Sources and fields replace those of their names. A modifier that
/// such a field leaves out does not exist there.
class Encoding<string generation_, Inst row_, list<Slot> sources_ = [],
               list<Field> fields_ = []> {
  string generation = generation_;
  Inst row = row_;
  list<Variant> variants = row_.variants;
  list<Form> forms = row_.forms;
  list<int> ones = row_.ones;
  list<Slot> sources = sources_;
  list<Field> fields = fields_;
}

defvar late = ["WritesLate", "ReadsLate"];
/// The bits of PT in the first predicate result and the predicate source.
defvar noPredicateResult = [81, 82, 83];
defvar alwaysTrue = [87, 88, 89];

def FlushToZero : Switch<"FTZ", 80>;
def Saturate : Switch<"SAT", 77>;
def Rounding : Field<"Rounding", [78, 79], ["RN", "RM", "RP", "RZ"], "RN">;
def Signedness : Field<"Type", [73], ["U32", "S32"], "S32">;
class Combine<int start> : Field<"Combine", Bits<start, !add(start, 1)>.all,
                                 ["AND", "OR", "XOR"], "AND">;

foreach size = [32, 64, 128] in
  def : Keyword<"B" # size, !cast<string>(size)>;
