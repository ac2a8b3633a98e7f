"""Whole programs: variables and memory with their first values, calls and results."""

import struct

from . import idioms, templates
from .operands import Dice, Variables
from .program import (
    INPUT_BYTES,
    MAX_THREADS,
    SCRATCH_BYTES,
    SLICE_BYTES,
    WARPGROUP_THREADS,
    Function,
    Launch,
    Program,
    Statement,
)
from .statements import MAX_DEPTH, Place, StatementMaker
from .teamwork import TeamworkMaker

TYPES = {"p": "pred", "h": "b16", "r": "b32", "d": "b64", "f": "f32", "g": "f64"}
SCRATCH_REGISTERS = f"""\
.reg .pred %tp, %tq; .reg .b16 %th, %th2; .reg .f32 %tf; .reg .f64 %tg;
.reg .b32 %t, %u, %tr, %tr2, %ts, %thread, %sum, %mask, %s0, %s1, %sneighbor, %sbarrier;
.reg .b32 %i<{MAX_DEPTH}>, %n<{MAX_DEPTH}>;
.reg .b64 %td, %td2, %ta, %input, %memory, %own, %alias, %neighbor, %table;
.reg .b64 %generic, %either, %tile, %l0, %l1, %l2;"""

# How a variable gets its first value from 64 bits in `%td`.
FROM_BITS = {
    "p": "and.b64 %td, %td, 16; setp.ne.b64 @, %td, 0;",
    "h": "cvt.u16.u64 @, %td;",
    "r": "cvt.u32.u64 @, %td;",
    "d": "mov.b64 @, %td;",
    "f": "cvt.u32.u64 %t, %td; <mov.b32 @, %t|cvt.rn.f32.s32 @, %t>;",
    "g": "<mov.b64 @, %td|cvt.rn.f64.s64 @, %td>;",
}
TO_WORD = {
    "p": "selp.b32 %t, 1, 0, {0};",
    "h": "cvt.u32.u16 %t, {0};",
    "r": "mov.b32 %t, {0};",
    "d": "mov.b64 [[%t, %u]], {0}; mad.lo.u32 %t, %u, 40503, %t;",
    "f": templates.FLOAT_TO_BITS["f"],
}
TO_WORD["g"] = templates.FLOAT_TO_BITS["g"] + " " + TO_WORD["d"].format("%td")
ABSORB = " mad.lo.u32 %sum, %sum, 31337, %t;"
OBSERVE = [
    code.format("{" + kind + "}") + ABSORB for kind, code in TO_WORD.items() if kind not in "fg"
]
OBSERVE += [
    f"mov.f{bits} %t{kind}, {{{kind}}}; " + TO_WORD[kind].format("%t" + kind) + ABSORB
    for kind, bits in (("f", 32), ("g", 64))
]

UNIFORM_BITS = (
    "<ld.param.u64 %td, [wide]|ld.param.u32 %td, [narrow]"
    "|ld.global.nc.u64 %td, [%input+{0:1016:8}]"
    "|mov.u32 %t, %ctaid.x; mad.wide.u32 %td, %t, {1:99}, {0:999}>; "
)
THREAD_BITS = (
    "<mad.lo.u32 %t, %thread, {1:15:2}, {0:127}; and.b32 %t, %t, 127;"
    " mad.wide.u32 %ta, %t, 8, %input; ld.global.u64 %td, [%ta]"
    "|mul.wide.u32 %td, %thread, {1:2000000000}>; "
)


def fill_with_words(space: str, base: str) -> str:
    return " ".join(
        f"mad.lo.u32 %t, %thread, {{1:99999999}}, {offset}; st.{space}.u32 [{base}+{offset}], %t;"
        for offset in range(0, SCRATCH_BYTES, 4)
    )


def local_array(base: str) -> str:
    array = base[1:] + "_data"
    return (
        f".local .align 16 .b8 {array}[{SCRATCH_BYTES}]; mov.u64 {base}, {array}; "
        + fill_with_words("local", base)
    )


def shared_array(base: str, threads: int) -> str:
    array = base[1:] + "_data"
    return (
        f".shared .align 16 .b8 {array}[{SCRATCH_BYTES * threads}]; mov.u32 %t, %tid.x;"
        f" mov.u32 %u, {array}; mad.lo.u32 {base}, %t, {SCRATCH_BYTES}, %u; "
        f"mov.u32 %t, %thread; st.shared.v4.u32 [{base}], [[%t, %t, 1, 2]]; "
        + " ".join(f"st.shared.v4.u32 [{base}+{at}], [[{at}, %t, 7, %t]];" for at in (16, 32, 48))
    )


KERNEL_SETUP = {
    "%input": "ld.param.u64 %ta, [input]; cvta.to.global.u64 %input, %ta;",
    "%memory": "ld.param.u64 %ta, [memory]; cvta.to.global.u64 %memory, %ta;",
    "%thread": f"mov.u32 %t, %tid.x; mov.u32 %u, %ctaid.x; mad.lo.u32 %thread, %u, {MAX_THREADS}, %t;",
    "%own": f"mul.wide.u32 %ta, %thread, {SLICE_BYTES}; add.s64 %own, %memory, %ta;",
    "%alias": f"ld.param.u64 %ta, [alias]; mad.wide.s32 %alias, %thread, {SLICE_BYTES}, %ta;",
    "%neighbor": f"xor.b32 %t, %thread, {{1:63}}; mad.wide.u32 %neighbor, %t, {SLICE_BYTES}, %memory;",
}


def shared_setup(threads: int) -> dict[str, str]:
    return {
        "%s0": shared_array("%s0", threads),
        "%s1": shared_array("%s1", threads),
        "%sneighbor": "mov.u32 %t, %tid.x; xor.b32 %u, %t, {1:63}; sub.s32 %t, %u, %t;"
        f" mad.lo.s32 %sneighbor, %t, {SCRATCH_BYTES}, %s0;",
        "%either": "cvt.u64.u32 %ta, %s0; cvta.shared.u64 %ta, %ta; and.b32 %t, %thread, 4;"
        " setp.eq.u32 %tp, %t, 0; selp.b64 %either, %ta, %own, %tp;",
        "%sbarrier": f".shared .b64 barriers[{threads}]; mov.u32 %t, %tid.x; mov.u32 %u, barriers;"
        " mad.lo.u32 %sbarrier, %t, 8, %u; mbarrier.init.shared.b64 [%sbarrier], 1;",
        "%tile": idioms.TILE_SETUP,
    }


COMMON_SETUP = {
    **{base: local_array(base) for base in ("%l0", "%l1", "%l2")},
    **{f"%i{depth}": f"mov.b32 %i{depth}, 0;" for depth in range(MAX_DEPTH)},
    "%sum": "mov.b32 %sum, 0;",
}
GENERIC_POINTERS = (
    "cvta.global.u64 %generic, %own;",
    "cvta.local.u64 %generic, %l0;",
    "cvt.u64.u32 %ta, %s0; cvta.shared.u64 %generic, %ta;",
    "mov.b64 %generic, %either;",
)
LIMITS = ("grid_blocks={1:2000}", "shared_slot_bytes={0:2048:256}", "dynamic_shared=0")


class Generator:
    def __init__(self, seed: int) -> None:
        self.dice = dice = Dice(seed)
        words = [
            dice.integer(64) if dice.chance(0.5) else dice.integer(32) << 32 | dice.integer(32)
            for _ in range(INPUT_BYTES // 8)
        ]
        self.collective = dice.chance(0.5)
        sizes: tuple[int, ...] = (33, 48, MAX_THREADS)
        if self.collective:
            sizes = (MAX_THREADS,) * 9 + (WARPGROUP_THREADS,)
        self.program = Program(
            seed,
            Launch(
                kernel=f"k{seed}",
                threads=dice.pick(sizes),
                data=struct.pack(f"<{len(words)}Q", *words),
                scalars=(dice.integer(32), dice.integer(64)),
            ),
        )
        self.table = f"table{seed}"
        self.calls: list[str] = []

    def make_variables(
        self, prefix: str, counts: dict[str, int], inputs: Variables | None
    ) -> Variables:
        names = {
            kind: [f"%{prefix}{kind}{i}" for i in range(count)] for kind, count in counts.items()
        }
        return Variables(self.dice, names, inputs)

    def make_scope(self, scale: int) -> tuple[Variables, Variables]:
        uniforms = self.make_variables("u", {"p": 2, "h": 1, "r": 2 + scale // 4, "d": 2}, None)
        counts = {kind: self.dice.randint(1, scale) for kind in TYPES}
        counts["r"] += scale
        counts["h"] = counts["h"] // 3 + 1
        counts["g"] = counts["g"] // 3 + 1
        return self.make_variables("v", counts, uniforms), uniforms

    def choose_families(self, memory: list[list[str]]) -> list[list[str]]:
        """Each program leaves out some kinds of code, to have more of the others."""
        families = [templates.COMMON] * 4 + [OBSERVE] * 2
        for family, weight, share in (
            (templates.INTEGER, 6, 0.85),
            (idioms.ARITHMETIC, 2, 0.5),
            (templates.FLOAT, 5, 0.5),
            (templates.SLOW, 1, 0.15),
            (templates.IDLE, 1, 0.1),
            (self.calls, 1, 1.0),
            *((region, 2, 0.25) for region in memory),
        ):
            if family and self.dice.chance(share):
                families += [family] * weight
        return families

    def assemble(
        self,
        name: str,
        signature: str,
        scope: tuple[Variables, Variables],
        setup: dict[str, str],
        body: list[Statement],
        ending: str,
    ) -> None:
        declarations = [SCRATCH_REGISTERS] + [
            f".reg .{TYPES[kind]} {names[0][:-1]}<{len(names)}>;"
            for variables in scope
            for kind, names in variables.names.items()
        ]
        initializers = {target: scope[0].fill(code) for target, code in setup.items()}
        self.program.functions.append(
            Function(name, signature, "\n".join(declarations), initializers, body, ending)
        )

    def first_values(self, variables: Variables, bits: str) -> dict[str, str]:
        return {
            name: f"mov.{TYPES[kind]} {name}, {self.dice.literal(kind)};"
            if kind != "p" and self.dice.chance(0.12)
            else bits + FROM_BITS[kind].replace("@", name)
            for kind, names in variables.names.items()
            for name in names
        }

    def add_callees(self) -> None:
        """Two functions with one prototype, which may call earlier ones and themselves."""
        dice = self.dice
        kinds = [dice.pick("rrd") for _ in range(dice.pick((1, 2, 4, 12)))]
        formals = "".join(f", .param .{TYPES[kind]} a{i}" for i, kind in enumerate(kinds))
        prototype = f"(.param .b64 result) @ (.param .b32 depth, .param .b64 pointer{formals})"
        passing = (
            "[[ .param .b64 out; .param .b32 x; .param .b64 y; st.param.b32 [x], DEPTH;"
            " st.param.b64 [y], %generic; "
            + "".join(
                f".param .{TYPES[kind]} z{i}; st.param.{TYPES[kind]} [z{i}], {{{kind}#}}; "
                for i, kind in enumerate(kinds)
            )
        )
        actuals = "(x, y" + "".join(f", z{i}" for i in range(len(kinds))) + ")"

        def call(target: str, depth: str = "{0:2}", suffix: str = "") -> str:
            code = f"call (out), {target}, {actuals}{suffix}; ld.param.b64 {{D}}, [out]; ]]"
            return passing.replace("DEPTH", depth) + code

        first = len(self.program.functions)
        names = [f"f{self.program.seed}_{index}_" for index in (first, first + 1)]
        for name in names:
            scope = variables, uniforms = self.make_scope(dice.pick((2, 3, 8)))
            argument = "|".join(
                f"ld.param.{'u32' if kind == 'r' else 'u64'} %td, [a{i}]"
                for i, kind in enumerate(kinds)
            )
            setup = {
                "%thread": "mov.u32 %thread, %tid.x;",
                "%input": f"mov.u64 %input, {self.table}_global;",
                "%generic": "ld.param.u64 %generic, [pointer];",
                **COMMON_SETUP,
                **self.first_values(
                    uniforms, "mov.u32 %t, %ctaid.x; mad.wide.u32 %td, %t, {1:99}, 5; "
                ),
                **self.first_values(variables, f"<{argument}>; "),
            }
            calls, self.calls = self.calls, []
            families = self.choose_families([templates.REGIONS[r] for r in ("generic", "local")])
            self.calls = calls
            maker = StatementMaker(dice, variables, uniforms, families, collective=False)
            maker.controls = [maker.branch, maker.branch, maker.loop]
            # A call may itself stand in loops.
            body = maker.body(Place(uniform=False, repeats=12, counters=()), dice.randint(2, 20))
            if dice.chance(0.25):
                inner = "ld.param.u32 %u, [depth]; setp.eq.u32 %tp, %u, 0; @%tp bra Done; sub.u32 %u, %u, 1; "
                callee = dice.pick(names[: names.index(name) + 1])
                body.insert(
                    dice.randint(0, len(body)),
                    Statement([variables.fill(inner + call(callee, "%u") + " Done:")]),
                )
            ending = variables.fill(
                "mad.wide.u32 %td, %sum, {r}, {d}; st.param.b64 [result], %td; ret;"
            )
            signature = ".func " + prototype.replace("@", name)
            self.assemble(name, signature, scope, setup, body, ending)
        self.calls += [call(name) for name in names]
        if dice.chance(0.3):
            choose = (
                f"mov.u64 %ta, {names[0]}; mov.u64 %td, {names[1]}; selp.b64 %ta, %ta, %td, {{p}}; "
            )
            declare = "[[ Type: .callprototype " + prototype.replace("@", "_") + "; "
            self.calls.append(choose + declare + call("%ta", suffix=", Type") + " ]]")

    def results(self, scope: tuple[Variables, Variables]) -> list[Statement]:
        """Stores of every variable, and of a checksum of what was observed."""
        codes = [
            TO_WORD[kind].format(name)
            for variables in scope
            for kind, names in variables.names.items()
            for name in names
        ]
        self.dice.shuffle(codes)
        slots = range(SCRATCH_BYTES + 4, SLICE_BYTES, 4)
        stores = [f" st.global.u32 [%own+{slot}], %t;" for slot in slots]
        stores += [ABSORB] * len(codes)
        kept = codes[: int(len(codes) * self.dice.pick((0.3, 1, 1)))]
        return [
            Statement([scope[0].fill(code + store)])
            for code, store in zip(kept, stores, strict=False)
        ]

    def add_kernel(self) -> None:
        dice = self.dice
        scope = variables, uniforms = self.make_scope(dice.pick((2, 3, 4, 6, 10, 16)))
        threads = max(self.program.launch.threads, MAX_THREADS)
        setup = {
            **KERNEL_SETUP,
            **shared_setup(threads),
            **COMMON_SETUP,
            "%table": f"mov.u64 %table, {self.table};",
            "%generic": dice.pick(GENERIC_POINTERS),
            **self.first_values(uniforms, UNIFORM_BITS),
            **self.first_values(variables, THREAD_BITS),
        }
        memory = [
            templates.INPUT,
            templates.INPUT,
            templates.CONSTANT,
            templates.ATOMIC,
            templates.ASYNCHRONOUS,
            idioms.MEMORY,
        ]
        families = self.choose_families([*memory, *templates.REGIONS.values()])
        # Local arrays can move to shared memory only where little else uses it.
        indexes_arrays = not self.collective and dice.chance(0.15)
        if indexes_arrays:
            setup["%generic"] = GENERIC_POINTERS[0]
            families = [templates.COMMON, templates.INTEGER, templates.REGIONS["local"], OBSERVE]
        maker = TeamworkMaker(dice, variables, uniforms, families, self.collective)
        multiplies = threads == WARPGROUP_THREADS
        maker.add_teamwork(multiplies)
        body = maker.body(Place(uniform=True), dice.pick((30, 60, 90, 130)))
        if not self.collective and dice.chance(0.2):
            body.insert(dice.randint(0, len(body)), Statement([maker.condition(False) + " exit;"]))
        if dice.chance(0.2):
            limit = dice.pick((*LIMITS, f"block_size={threads}"))
            body.insert(0, Statement([variables.fill(f'.pragma "ptxopt.{limit}";')]))
        bound = dice.pick((f" .maxntid {threads}", f" .reqntid {self.program.launch.threads}"))
        signature = (
            f".visible .entry {self.program.launch.kernel}(.param .u64 input, .param .u64 memory,"
            " .param .u64 alias, .param .u32 narrow, .param .u64 wide)"
            + bound * (indexes_arrays or dice.chance(0.5))
            # A product does not fit the cap of the starved build.
            + f" .maxnreg {dice.pick((40, 48, 64, 128))}" * multiplies
        )
        ending = f"st.global.u32 [%own+{SCRATCH_BYTES}], %sum;\nret;"
        self.assemble(
            self.program.launch.kernel, signature, scope, setup, body + self.results(scope), ending
        )


def generate(seed: int) -> Program:
    generator = Generator(seed)
    dice = generator.dice
    table = ", ".join(dice.literal("d") for _ in range(SCRATCH_BYTES // 8))
    generator.program.variables = (
        f".const .align 16 .b64 {generator.table}[{SCRATCH_BYTES // 8}] = {{{table}}};\n"
    )
    if dice.chance(0.25):
        generator.program.variables += (
            f".global .align 16 .b64 {generator.table}_global[{INPUT_BYTES // 8}] = {{{table}}};\n"
        )
        generator.add_callees()
    generator.add_kernel()
    return generator.program
