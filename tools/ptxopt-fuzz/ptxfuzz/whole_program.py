"""Random programs of several functions and objects.

They compute little. What they try is what lies around the arithmetic: calls, linking, the stack,
shared memory and the size of a launch. Each thread folds all that it sees into `%x`.
"""

from dataclasses import dataclass, field
from random import Random

from .program import INPUT_BYTES, Launch

MAX_BLOCK = 1024
DEFAULT_SHARED_BYTES = 48 * 1024
RECURSION_DEPTH = 3
# What a call may take of the stack, beside its arrays and the values that cross it.
CALL_BYTES = 96

REGISTERS = (
    ".reg .pred %p; .reg .b32 %x, %depth, %tid32, %a, %b, %c, %i<4>, %v<128>;"
    ".reg .b64 %in, %w, %z; .reg .f64 %d;"
)


@dataclass
class Routine:
    name: str
    home: int
    # Beyond the three that all have.
    extra_arguments: int = 0
    stack: int = 0

    def signature(self) -> str:
        extra = "".join(f", .param .b32 e{i}" for i in range(self.extra_arguments))
        return f"(.param .b32 r) {self.name}(.param .b32 x, .param .b32 n, .param .b64 in{extra})"


@dataclass
class WholeProgram:
    seed: int
    # The text of each object.
    objects: list[str]
    launch: Launch
    # If not, the block is the largest that the reference build takes.
    is_bounded: bool
    # Whether the launch asks for all the dynamic shared memory that the reference build leaves.
    fills_shared: bool


@dataclass
class Symbol:
    # By object.
    definitions: dict[int, str]
    declaration: str


@dataclass
class Body:
    home: int
    # None in the kernel.
    routine: Routine | None
    lines: list[str] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    live_values: int = 0
    most_live: int = 0
    array_bytes: int = 0
    callee_stack: int = 0
    is_recursive: bool = False
    loop_depth: int = 0


class Generator:
    def __init__(self, seed: int, num_objects: int) -> None:
        self.random, self.seed, self.num_objects = Random(f"whole {seed}"), seed, num_objects
        self.symbols: dict[str, Symbol] = {}
        self.routines: list[Routine] = []
        self.counter = 0
        # How the kernel reaches its dynamic shared memory.
        self.dynamic = self.random.choice(["none", "none", "unused", "named", "unnamed"])
        if self.dynamic == "unnamed" and num_objects > 1:
            self.dynamic = "named"
        self.uses_pointers = self.dynamic != "unnamed" and self.random.random() < 0.3

    def fresh(self, stem: str) -> str:
        self.counter += 1
        return f"{stem}{self.seed}_{self.counter}"

    def constant(self) -> int:
        return self.random.getrandbits(31)

    def define(self, name: str, head: str, home: int, tails: tuple[str, str]) -> None:
        """`head` declares it. The second tail is that of weak copies which the first replaces."""
        definitions = {home: f".visible {head}{tails[0]}"}
        if self.num_objects > 1 and self.random.random() < 0.4:
            others = [h for h in range(self.num_objects) if h != home]
            if self.random.random() < 0.5:
                definitions |= {h: f".weak {head}{tails[1]}" for h in others[:1]}
            else:
                definitions = {h: f".weak {head}{tails[0]}" for h in [home, *others]}
        self.symbols[name] = Symbol(definitions, f".extern {head};")

    def private(self, body: Body, stem: str, text: str) -> str:
        """A variable of the body's object. `text` has {} for its name."""
        name = self.fresh(stem)
        self.symbols[name] = Symbol({body.home: text.format(name)}, "")
        return name

    def mix(self, value: str) -> str:
        return f"mad.lo.u32 %x, %x, {self.constant() | 1}, {value}; shf.l.wrap.b32 %x, %x, %x, 7;"

    def arithmetic(self, body: Body, size: int) -> None:
        literal = f"0d3FF{self.random.getrandbits(52):013X}"
        body.lines.append(
            f"cvt.rn.f64.u32 %d, %x; mul.rn.f64 %d, %d, {literal}; mov.b64 {{%a, %b}}, %d;"
        )
        body.lines.append(self.mix("%a"))

    def variable(self, body: Body, size: int) -> None:
        name, space = self.fresh("g"), self.random.choice(["global", "const"])
        first, second = (f" = {{{self.constant()}, {self.constant()}}};" for _ in range(2))
        home = self.random.randrange(self.num_objects)
        self.define(name, f".{space} .align 4 .u32 {name}[2]", home, (first, second))
        body.lines.append(
            f"and.b32 %a, %x, 4; cvt.u64.u32 %w, %a; mov.u64 %z, {name}; add.u64 %w, %w, %z;"
            f"ld.{space}.u32 %a, [%w];" + self.mix("%a")
        )

    def hold_values(self, body: Body, size: int) -> None:
        """They all depend on what comes before, and are all needed after what comes between."""
        count = self.random.choice([2, 5, 12, 30, 52, 70])
        first = body.live_values
        if first + count > 90:
            return
        body.live_values += count
        body.most_live = max(body.most_live, body.live_values)
        body.lines.append("and.b32 %a, %x, 60; cvt.u64.u32 %w, %a; add.u64 %w, %w, %in;")
        names = [f"%v{i}" for i in range(first, first + count)]
        body.lines += [f"ld.volatile.global.u32 {v}, [%w+{4 * i}];" for i, v in enumerate(names)]
        self.fill(body, size // 2)
        body.lines.append("ld.volatile.global.u32 %a, [%in]; add.u32 %x, %x, %a;")
        body.lines += [f"mad.lo.u32 %x, %x, 31, {v};" for v in reversed(names)]
        body.live_values = first

    def local_array(self, body: Body, size: int) -> None:
        name, words = self.fresh("array"), self.random.choice([4, 8, 16, 64])
        body.declarations.append(f".local .align 4 .u32 {name}[{words}];")
        body.array_bytes += 4 * words
        label = self.fresh("$scan")
        place = f"and.b32 %a, %a, {words - 1}; mov.u64 %z, {name}; mad.wide.u32 %w, %a, 4, %z;"
        body.lines += [
            f"mov.u32 %c, 0; {label}: add.u32 %a, %c, %tid32; {place}",
            "add.u32 %b, %x, %c; st.local.u32 [%w], %b;",
            f"mov.u32 %a, %tid32; {place} ld.local.u32 %b, [%w]; add.u32 %x, %x, %b;",
            f"add.u32 %c, %c, 1; setp.lt.u32 %p, %c, 3; @%p bra {label};",
        ]

    def shared_slot(self, body: Body) -> str:
        alignment, extra = self.random.choice([1, 4, 16]), self.random.randrange(24)
        return self.private(body, "s", f".shared .align {alignment} .b8 {{}}[{MAX_BLOCK + extra}];")

    def shared_variable(self, body: Body, size: int) -> None:
        if self.dynamic == "unnamed":
            return
        address = f"mov.u32 %a, {self.shared_slot(body)}; add.u32 %a, %a, %tid32;"
        self.store_and_load(body, address, size)

    def store_and_load(self, body: Body, address: str, size: int) -> None:
        body.lines.append(f"{address} st.shared.u8 [%a], %x;")
        self.fill(body, size // 2)
        body.lines.append(f"{address} ld.shared.u8 %b, [%a];" + self.mix("%b"))

    def crossing_address(self, body: Body, size: int) -> None:
        """Picks one of two buffers by their distance."""
        if self.dynamic == "unnamed":
            return
        first, second = self.shared_slot(body), self.shared_slot(body)
        body.lines += [
            f"mov.u32 %a, {first}; mov.u32 %b, {second}; sub.u32 %c, %b, %a;",
            "add.u32 %b, %b, %tid32; st.shared.u8 [%b], %tid32;",
            "and.b32 %v127, %x, 1; mad.lo.u32 %c, %c, %v127, %tid32; add.u32 %a, %a, %c;",
            "mul.lo.u32 %c, %x, %x; mul.hi.u32 %c, %c, %x; st.shared.u8 [%a], %c;",
            "ld.shared.u8 %c, [%b];" + self.mix("%c"),
        ]

    def pass_arguments(self, extra: int, depth: str, callee: str, prototype: str = "") -> str:
        names = [f"q{i}" for i in range(extra)]
        words = "".join(
            f".param .b32 {q}; add.u32 %a, %x, {i}; st.param.b32 [{q}], %a;"
            for i, q in enumerate(names)
        )
        return (
            "{ .param .b32 px, pn, pr; .param .b64 pin; st.param.b32 [px], %x;"
            f"st.param.b32 [pn], {depth}; st.param.b64 [pin], %in; {words}"
            f"call (pr), {callee}, ({', '.join(['px', 'pn', 'pin', *names])}){prototype};"
            "ld.param.b32 %a, [pr]; }" + self.mix("%a")
        )

    def call(self, body: Body, size: int) -> None:
        if not self.routines:
            return
        callee = self.random.choice(self.routines)
        body.callee_stack = max(body.callee_stack, callee.stack)
        body.lines.append(f"mov.u32 %c, {RECURSION_DEPTH - 1}; min.u32 %c, %c, %depth;")
        body.lines.append(self.pass_arguments(callee.extra_arguments, "%c", callee.name))

    def call_through_pointer(self, body: Body, size: int) -> None:
        plain = [routine for routine in self.routines if not routine.extra_arguments]
        if not plain or not self.uses_pointers:
            return
        first, second = self.random.choices(plain, k=2)
        body.callee_stack = max(body.callee_stack, first.stack, second.stack)
        prototype = self.fresh("prototype")
        body.lines += [
            f"mov.u64 %w, {first.name}; mov.u64 %z, {second.name};",
            "and.b32 %a, %x, 8; setp.eq.u32 %p, %a, 0; selp.b64 %w, %w, %z, %p;",
            f"{prototype}: .callprototype (.param .b32 _) _",
            "(.param .b32 _, .param .b32 _, .param .b64 _);",
            self.pass_arguments(0, "%depth", "%w", f", {prototype}"),
        ]

    def recurse(self, body: Body, size: int) -> None:
        if not body.routine or body.is_recursive or body.loop_depth:
            return
        body.is_recursive = True
        label = self.fresh("$base")
        body.lines += [
            f"setp.eq.u32 %p, %depth, 0; @%p bra {label}; sub.u32 %c, %depth, 1;",
            self.pass_arguments(body.routine.extra_arguments, "%c", body.routine.name),
            f"{label}:",
        ]

    def branch(self, body: Body, size: int) -> None:
        label, value = self.fresh("$skip"), self.random.choice(["%x", "%tid32", "%depth"])
        mask = self.random.choice([1, 6, 32])
        body.lines.append(f"and.b32 %a, {value}, {mask}; setp.eq.u32 %p, %a, 0; @%p bra {label};")
        self.fill(body, size // 2 + 1)
        body.lines.append(f"{label}:")

    def loop(self, body: Body, size: int) -> None:
        if body.routine or body.loop_depth:
            return
        label, counter = self.fresh("$loop"), f"%i{body.loop_depth}"
        body.lines.append(f"and.b32 {counter}, {self.random.choice(['%x', '1'])}, 1; {label}:")
        body.loop_depth += 1
        self.fill(body, size // 2 + 1)
        body.loop_depth -= 1
        body.lines.append(
            f"sub.u32 {counter}, {counter}, 1; setp.ge.s32 %p, {counter}, 0; @%p bra {label};"
        )

    def fill(self, body: Body, size: int) -> None:
        weights = {
            self.arithmetic: 2, self.variable: 2, self.hold_values: 3, self.local_array: 2,
            self.shared_variable: 1, self.crossing_address: 1, self.call: 5,
            self.call_through_pointer: 4, self.recurse: 1, self.branch: 2, self.loop: 1,
        }  # fmt: skip
        for action in self.random.choices(list(weights), list(weights.values()), k=size):
            action(body, size - 1)

    def stack_of(self, body: Body) -> int:
        frame = body.array_bytes + 4 * body.most_live + CALL_BYTES
        return frame * (RECURSION_DEPTH + 1 if body.is_recursive else 1) + body.callee_stack

    def add_routine(self) -> None:
        home = self.random.randrange(self.num_objects)
        routine = Routine(self.fresh("f"), home, self.random.choice([0, 0, 0, 5, 14]))
        body = Body(home, routine)
        self.fill(body, self.random.randint(1, 3))
        routine.stack = self.stack_of(body) + 4 * routine.extra_arguments
        extra = "".join(
            f"ld.param.b32 %a, [e{i}]; mad.lo.u32 %x, %x, 3, %a;"
            for i in range(routine.extra_arguments)
        )
        start = "ld.param.b32 %x, [x]; ld.param.b32 %depth, [n]; ld.param.b64 %in, [in];"
        text = self.render(body, start + extra, "st.param.b32 [r], %x;")
        head = f".func {routine.signature()}"
        definitions = {home: f".visible {head}{text}"}
        if self.num_objects > 1 and self.random.random() < 0.3:
            other = (home + 1) % self.num_objects
            definitions[other] = f".weak {head} {{ st.param.b32 [r], 1; ret; }}"
        self.symbols[routine.name] = Symbol(definitions, f".extern {head};")
        self.routines.append(routine)

    def render(self, body: Body, start: str, end: str) -> str:
        lines = [REGISTERS, *body.declarations, start, "mov.u32 %tid32, %tid.x;", *body.lines, end]
        return "\n{\n" + "\n".join(lines) + "\nret; }"

    def add_kernel(self, bound: int | None) -> Launch:
        body, name = Body(0, None), f"k{self.seed}"
        if self.dynamic in ("named", "unnamed"):
            # MLIR's dynamic shared memory is a static variable that is too short.
            variable = self.private(
                body,
                "dynamic",
                ".extern .shared .align 16 .b8 {}[];"
                if self.dynamic == "named"
                else ".shared .align 16 .b8 {}[1];",
            )
            self.store_and_load(body, f"mov.u32 %a, {variable}; add.u32 %a, %a, %tid32;", 8)
        else:
            self.fill(body, 4)
        self.call(body, 0)
        start = "ld.param.u64 %in, [in]; mov.u32 %x, %tid.x; and.b32 %depth, %x, 3;"
        end = "ld.param.u64 %w, [out]; mad.wide.u32 %w, %tid32, 4, %w; st.global.u32 [%w], %x;"
        head = (
            f".visible .entry {name}(.param .u64 in, .param .u64 out, .param .u64 same,"
            f" .param .u32 narrow, .param .u64 wide){f' .maxntid {bound}' if bound else ''}"
        )
        self.symbols[name] = Symbol({0: head + self.render(body, start, end)}, "")
        dynamic_bytes = 0 if self.dynamic == "none" else MAX_BLOCK
        data = self.random.randbytes(INPUT_BYTES)
        return Launch(name, bound or MAX_BLOCK, data, (0, 0), dynamic_bytes, self.stack_of(body))

    def render_object(self, home: int) -> str:
        code = "\n".join(
            s.definitions[home] for s in self.symbols.values() if home in s.definitions
        )
        words = set(code.translate(str.maketrans(",;[](){}", "        ")).split())
        return "".join(
            symbol.definitions.get(home, symbol.declaration if name in words else "") + "\n"
            for name, symbol in self.symbols.items()
        )


def generate_whole(seed: int, num_objects: int) -> WholeProgram:
    generator = Generator(seed, num_objects)
    random = generator.random
    for _ in range(random.randint(0, 4)):
        generator.add_routine()
    # nvlink refuses a callee that needs more registers than a bound leaves.
    bound = random.choice([None, None, 128, 256, MAX_BLOCK if num_objects == 1 else 256])
    launch = generator.add_kernel(bound)
    objects = [generator.render_object(home) for home in range(num_objects)]
    fills_shared = generator.dynamic != "none" and random.random() < 0.5
    return WholeProgram(seed, objects, launch, bound is not None, fills_shared)
