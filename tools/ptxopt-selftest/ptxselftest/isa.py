"""The forms of PTX's instructions, in families.

Only results that the PTX ISA defines are kept, so every GPU gives the same: no form is approximate.
A change to a family's forms or operands voids its recorded results.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from .operands import (
    ALL_INTEGERS,
    BITS,
    CELL,
    FORMATS,
    FTZ,
    GENERIC,
    INTEGERS,
    ORDERED,
    RELU,
    ROUNDINGS,
    SAT,
    SCALARS,
    SPACES,
    UNORDERED,
    WORDS,
    Form,
    Forms,
    apply,
    immediate,
    pick,
    result,
    source,
    spell,
    uniform,
    width,
)

# Integers


def int_add() -> Forms:
    for op, kind in product(("add", "sub", "min", "max"), INTEGERS):
        yield from uniform(op, kind, 2, 3)
    for op, kind in product(("add", "min", "max"), ("u16x2", "s16x2")):
        yield from uniform(op, kind, 2, 2)
    for op in ("add.sat", "sub.sat", "min.relu", "max.relu"):
        yield from uniform(op, "s32", 2, 4)
    for op in ("min.relu", "max.relu"):
        yield from uniform(op, "s16x2", 2, 2)
    for op, kind in product(("abs", "neg"), ("s16", "s32", "s64")):
        yield from uniform(op, kind, 1, 1)


def int_mul() -> Forms:
    for half, kind in product(("lo", "hi"), INTEGERS):
        yield from uniform(f"mul.{half}", kind, 2, 4)
        yield from uniform(f"mad.{half}", kind, 3, 4)
    for kind in INTEGERS[:4]:
        wide = f"{kind[0]}{2 * width(kind)}"
        yield from apply(f"mul.wide.{kind}", wide, kind, kind, constants=4)
        yield from apply(f"mad.wide.{kind}", wide, kind, kind, wide, constants=4)
    yield from uniform("mad.hi.sat", "s32", 3, 3)


def int_carry() -> Forms:
    """Chains of three. Borrows and carries are never mixed."""
    chains = [("add.cc", "addc.cc", "addc"), ("sub.cc", "subc.cc", "subc")]
    chains += [("mad.lo.cc", "madc.hi.cc", "madc.lo"), ("mad.hi.cc", "madc.lo.cc", "madc.hi")]
    chains += [("mad.lo.cc", "addc.cc", "madc.hi"), ("add.cc", "madc.lo.cc", "addc")]
    for chain, kind, variant in product(chains, INTEGERS[2:], ("registers", "constant", "guard")):
        steps = []
        for i, op in enumerate(chain):
            operands = [source(x, kind) for x in ("abc", "cab", "bca")[i][: 2 + ("mad" in op)]]
            if variant == "constant":
                operands[1] = immediate(kind, chain, i)
            guard = f"mov.{kind} {result(kind, i)}, 5; @%a_pred " * (variant == "guard" and i == 1)
            steps.append(f"{guard}{op}.{kind} {result(kind, i)}, {', '.join(operands)}")
        yield Form(";".join(steps), [kind] * 3)


def int_dot() -> Forms:
    for kind in WORDS:
        yield from uniform("mul24.lo", kind, 2, 3)
        yield from uniform("mad24.lo", kind, 3, 3)
        narrow = f"bfe.{kind} %t32_0, %a_i32, 0, 24; bfe.{kind} %t32_1, %b_i32, 0, 24;"
        for b in ("%t32_1", "0x7fffff", "1000"):
            yield from apply(f"mul24.hi.{kind}", kind, "%t32_0", b, before=narrow)
            for sat in SAT if kind == "s32" else [""]:
                yield from apply(f"mad24.hi{sat}.{kind}", kind, "%t32_0", b, kind, before=narrow)
    for kind in INTEGERS:
        yield from uniform("sad", kind, 3, 3)
    for op, a, b in product(("dp4a", "dp2a.lo", "dp2a.hi"), WORDS, WORDS):
        yield from apply(f"{op}.{a}.{b}", "b32", a, b, "u32", constants=3)


def int_div() -> Forms:
    for op, kind in product(("div", "rem"), INTEGERS):
        bits = width(kind)
        a, b, safe, top = source("a", kind), source("b", kind), f"%t{bits}_0", 1 << bits - 1
        guard = f"setp.eq.b{bits} %t1_0, {safe}, 0; selp.b{bits} {safe}, 7, {safe}, %t1_0;"
        if kind[0] == "s":
            guard += f"setp.eq.{kind} %t1_0, {safe}, -1;"
            guard += f"setp.eq.and.b{bits} %t1_0, {a}, {top:#x}, %t1_0;"
            guard += f"selp.b{bits} {safe}, -3, {safe}, %t1_0;"
        whole = f"mov.b{bits} {safe}, {b};"
        shorter = f"and.b32 %t32_1, %c_i32, {bits - 1}; shr.{kind} {safe}, {b}, %t32_1;"
        for divisor in (whole, shorter):
            yield from apply(f"{op}.{kind}", kind, a, safe, before=divisor + guard)
        yield from apply(f"{op}.{kind}", kind, "30001", safe, before=whole + guard)
        extremes = [-2, -7, -top] if kind[0] == "s" else [top, top + 1, 2 * top - 1]
        for constant in [1, 2, 3, 7, 10, 641, 1 << bits // 2, top - 1, *extremes]:
            yield from apply(f"{op}.{kind}", kind, a, str(constant))


def logic() -> Forms:
    for kind in ("pred", *BITS):
        for op in ("and", "or", "xor"):
            yield from uniform(op, kind, 2, 2)
        yield from uniform("not", kind, 1, 1)
        yield from uniform("mov" if kind == "pred" else "cnot", kind, 1, 1)
    for table in range(256):
        operands = ("b32", "b32", "b32", hex(table))
        yield from apply("lop3.b32", "b32", *operands, constants=3 * (table % 37 == 2))
    for op, table in product(("and", "or"), (0x80, 0x96, 0x3F, 0xE8)):
        text = f"lop3.{op}.b32 %d32_0|%d1_1, %a_i32, %b_i32, %c_i32, {table:#x}, %a_pred"
        yield Form(text, ["b32", "pred"])


def shift() -> Forms:
    for opcode in spell(["shl."], BITS) + spell(["shr."], BITS + INTEGERS):
        kind = opcode[4:]
        bits = width(kind)
        yield from apply(opcode, kind, kind, "u32")
        yield from apply(opcode, kind, "0x4d35", "u32")
        for amount in (0, 1, bits // 2, bits // 2 + 3, bits - 1, bits, 257):
            yield from apply(opcode, kind, kind, str(amount))
    for opcode in spell(["shf"], (".l", ".r"), (".clamp", ".wrap"), [".b32"]):
        yield from apply(opcode, "b32", "b32", "b32", "u32", constants=3)
        for amount in (0, 1, 8, 31, 32, 45):
            yield from apply(opcode, "b32", "b32", "b32", str(amount))


def bit_field() -> Forms:
    in_range = "and.b32 %t32_0, %b_i32, 255; and.b32 %t32_1, %c_i32, 255;"
    fields = [("%t32_0", "%t32_1"), ("%t32_0", "5"), ("9", "%t32_1"), ("0", "8"), ("8", "8")]
    fields += [("16", "16"), ("5", "0"), ("0", "32"), ("27", "11"), ("31", "1"), ("60", "9")]
    fields += [("200", "3"), ("3", "255")]
    for field in fields:
        before = in_range * ("%" in "".join(field))
        for kind in INTEGERS[2:]:
            yield from apply(f"bfe.{kind}", kind, kind, *field, before=before)
        for kind in BITS[1:]:
            yield from apply(f"bfi.{kind}", kind, kind, source("c", kind), *field, before=before)
    for mode in ("clamp", "wrap"):
        yield from apply(f"bmsk.{mode}.b32", "b32", "u32", "u32", constants=6)
        for kind in WORDS:
            yield from apply(f"szext.{mode}.{kind}", kind, kind, "u32", constants=5)
    for op, kind in product(("bfind", "bfind.shiftamt"), INTEGERS[2:]):
        yield from apply(f"{op}.{kind}", "u32", kind, constants=1)
    for kind in BITS[1:]:
        yield from uniform("brev", kind, 1, 1)
        for op in ("popc", "clz"):
            yield from apply(f"{op}.{kind}", "u32", kind, constants=1)
    in_range = "and.b32 %t32_0, %b_i32, 31; bfe.s32 %t32_1, %c_i32, 0, 5;"
    for base, offset in product(("%t32_0", "0", "31"), ("%t32_1", "0", "1", "-1", "3")):
        yield from apply("fns.b32", "b32", "b32", base, offset, before=in_range)


def move() -> Forms:
    for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"):
        yield from apply(f"prmt.b32{mode}", "b32", "b32", "b32", "b32", constants=3)
        for selector in range(4) if mode else (0x3210, 0x0123, 0x5410, 0x7632, 0x8880, 0xFB73):
            yield from apply(f"prmt.b32{mode}", "b32", "b32", "b32", hex(selector))
    for whole, part in (("b32", "b16"), ("b64", "b32"), ("b64", "b16")):
        count = width(whole) // width(part)
        yield from apply(f"mov.{whole}", whole, sources(part, count))
        yield Form(f"mov.{whole} {results(part, count)}, {source('a', whole)}", [part] * count)
    yield Form("mov.b64 {_, %d32_0}, %a_i64", ["b32"])
    yield Form(
        "mov.b128 %t128_0, {%a_i64, %b_i64}; mov.b128 {%d64_1, %d64_0}, %t128_0", ["b64"] * 2
    )
    for kind in (*BITS, *INTEGERS, "f32", "f64"):
        yield from uniform("mov", kind, 1, 1)
    specials = spell(("tid", "ntid", "ctaid", "nctaid"), (".x", ".y", ".z")) + ["laneid"]
    for special in specials + spell(["lanemask_"], ("eq", "lt", "le", "gt", "ge")):
        yield from apply("mov.u32", "u32", f"%{special}")
    for space, address in product(("global", "shared", "local"), GENERIC):
        yield from apply(f"isspacep.{space}", "pred", address)


# Comparisons


def comparisons(
    kind: str, tests: Sequence[str], flags: Sequence[str], sets: Sequence[str]
) -> Forms:
    """setp in all its forms; set with each result type in turn."""
    pair, count = ("%d1_0", 1) if kind in ("f16", "bf16") else ("%d1_0|%d1_1", 2)
    a, b = source("a", kind), source("b", kind)
    for n, (test, flag) in enumerate(product(tests, flags)):
        if kind.endswith("x2"):
            yield Form(f"setp.{test}{flag}.{kind} {pair}, {a}, {b}", ["pred"] * 2)
        else:
            yield from apply(f"setp.{test}{flag}.{kind}", "pred", kind, kind, constants=2)
        for join in ("and", "or", "xor"):
            other = pick(("%c_pred", "!%c_pred"), test, flag, join, kind)
            yield Form(
                f"setp.{test}.{join}{flag}.{kind} {pair}, {a}, {b}, {other}", ["pred"] * count
            )
        for i, join in enumerate(("", pick((".and", ".or", ".xor"), test, flag, kind))):
            to = sets[(n // len(flags) + i) % len(sets)]
            extra = [pick(("%c_pred", "!%c_pred"), test, kind)] * bool(join)
            opcode = f"set.{test}{join}{flag * ('bf16' not in to)}.{to}.{kind}"
            yield from apply(opcode, f"b{width(to)}", kind, kind, *extra)


def compare_int() -> Forms:
    for kind in (*BITS, *INTEGERS):
        tests = {"b": ORDERED[:2], "s": ORDERED, "u": (*ORDERED, "lo", "ls", "hi", "hs")}[kind[0]]
        yield from comparisons(kind, tests, [""], (*WORDS, "f32"))


def compare_float() -> Forms:
    yield from comparisons("f32", UNORDERED, FTZ, (*WORDS, "f32", "f16", "bf16"))
    yield from comparisons("f64", UNORDERED, [""], (*WORDS, "f32", "f16", "bf16"))
    tests = ("finite", "infinite", "number", "notanumber", "normal", "subnormal")
    for test, kind in product(tests, ("f32", "f64")):
        yield from apply(f"testp.{test}.{kind}", "pred", kind, constants=1)


def compare_half() -> Forms:
    yield from comparisons("f16", UNORDERED, FTZ, (*INTEGERS[:4], "f16", "bf16"))
    yield from comparisons("bf16", UNORDERED, [""], INTEGERS[:4])
    yield from comparisons("f16x2", UNORDERED, FTZ, (*WORDS, "f16x2"))
    yield from comparisons("bf16x2", UNORDERED, [""], (*WORDS, "bf16x2"))


def select() -> Forms:
    for kind in (*BITS, *INTEGERS, "f32", "f64"):
        raw = f"b{width(kind)}"
        yield from apply(f"selp.{kind}", raw, kind, kind, "%c_pred", constants=2)
        for flag, by in (("", "s32"), ("", "f32"), (".ftz", "f32")):
            yield from apply(
                f"slct{flag}.{kind}.{by}", raw, kind, kind, source("c", by), constants=1
            )
    for kind, guard in product(BITS, ("@%c_pred", "@!%c_pred")):
        d, a, b = result(kind), source("a", kind), source("b", kind)
        yield Form(f"mov.{kind} {d}, {a}; {guard} xor.{kind} {d}, {d}, {b}", [kind])


# Floating point


def arithmetic(kind: str, ops: Sequence[str], constants: int) -> Forms:
    for op in ops:
        count = {"fma": 3, "mad": 3, "rcp": 1, "sqrt": 1}.get(op, 2)
        saturates = op not in ("div", "rcp", "sqrt")
        flags = spell(FTZ, SAT if saturates else [""]) if kind == "f32" else [""]
        for opcode in spell([op], ROUNDINGS, flags):
            yield from uniform(opcode, kind, count, min(count, constants))


def float_sign() -> Forms:
    flags = spell(FTZ, ("", ".NaN"), ("", ".xorsign.abs"))
    for kind in ("f32", "f64"):
        for opcode in spell(("min", "max"), flags if kind == "f32" else [""]):
            yield from uniform(opcode, kind, 2, 2)
        for opcode in spell(("abs", "neg"), FTZ if kind == "f32" else [""]):
            yield from uniform(opcode, kind, 1, 1)
        yield from apply(f"copysign.{kind}", kind, kind, kind, constants=4)
        a, b, t = source("a", kind), source("b", kind), f"%t{width(kind)}_"
        negated = f"abs.{kind} {t}0, {a}; neg.{kind} {t}0, {t}0; neg.{kind} {t}1, {b};"
        for op in ("add.rm", "mul.rp", "min"):  # What a compiler folds into operand modifiers.
            yield from apply(f"{op}.{kind}", kind, f"{t}0", f"{t}1", before=negated)
        yield from apply(f"fma.rn.{kind}", kind, f"{t}0", kind, f"{t}1", before=negated)


def half(scalar: str) -> Forms:
    ftz, sat = (FTZ, SAT) if scalar == "f16" else ([""], [""])
    for kind in (scalar, f"{scalar}x2"):
        for opcode in spell(("add", "sub", "mul"), [".rn"], ftz, sat):
            yield from uniform(opcode, kind, 2, 1)
        for opcode in spell(["fma.rn"], ftz, (*sat, ".relu")):
            yield from uniform(opcode, kind, 3, 3)
        for opcode in spell(("min", "max"), ftz, ("", ".NaN"), ("", ".xorsign.abs")):
            yield from uniform(opcode, kind, 2, 1)
        for opcode in spell(("abs", "neg"), ftz):
            yield from uniform(opcode, kind, 1, 0)


# Conversions


def span(kind: str) -> tuple[int, int]:
    count = 1 << int(kind[1:])
    return (0, count) if kind[0] == "u" else (-count // 2, count // 2)


def cvt_int() -> Forms:
    for to, kind in product(ALL_INTEGERS, repeat=2):
        fits = span(to)[0] <= span(kind)[0] and span(kind)[1] <= span(to)[1]
        for sat in [""] if fits else SAT:
            yield from apply(f"cvt{sat}.{to}.{kind}", to, kind)
            if width(to) < 64:  # Wider registers on both sides.
                yield from apply(f"cvt{sat}.{to}.{kind}", f"b{2 * width(to)}", "b64")
    for to in ("u16", "s16"):
        yield from apply(f"cvt.pack.sat.{to}.s32", "b32", "s32", "s32", constants=2)
    for to in spell("us", "842"):
        yield from apply(f"cvt.pack.sat.{to}.s32.b32", "b32", "s32", "s32", "b32", constants=1)


def cvt_flags(to: str, kind: str) -> list[str]:
    if "bf16" in (to, kind) and "8" in to + kind:  # The ISA lists these, but ptxas has none.
        return []
    return spell(FTZ if "f32" in (to, kind) else [""], [""] if "bf16" in (to, kind) else SAT)


def cvt_int_to_float() -> Forms:
    for to, kind in product(FORMATS, ALL_INTEGERS):
        for opcode in spell(["cvt"], ROUNDINGS, cvt_flags(to, kind)):
            yield from apply(f"{opcode}.{to}.{kind}", to, kind)


def cvt_float_to_int() -> Forms:
    for kind, to in product(FORMATS, ALL_INTEGERS):
        for opcode in spell(["cvt"], ROUNDINGS, "i", cvt_flags(to, kind)):
            yield from apply(f"{opcode}.{to}.{kind}", to, kind)


def cvt_float() -> Forms:
    for to, kind in product(FORMATS, repeat=2):
        roundings = [""] if width(to) > width(kind) else list(ROUNDINGS)
        if to == kind:
            roundings = ["", *spell(ROUNDINGS, "i")]
        for opcode in spell(["cvt"], roundings, cvt_flags(to, kind)):
            yield from apply(f"{opcode}.{to}.{kind}", to, kind)


def cvt_narrow() -> Forms:
    finite = ("", ".satfinite")
    for opcode, to in product(spell(["cvt"], ROUNDINGS[:2], RELU, finite), ("f16", "bf16")):
        yield from apply(f"{opcode}.{to}.f32", to, "f32")
        yield from apply(f"{opcode}.{to}x2.f32", f"{to}x2", "f32", "f32", constants=1)
    for opcode in spell(["cvt.rna"], finite) + spell(["cvt"], ROUNDINGS[:2], RELU):
        text = f"{opcode}.tf32.f32 %d32_0, %a_f32; and.b32 %d32_0, %d32_0, 0xffffe000;"
        yield Form(f"{text} setp.nan.f32 %t1_0, %a_f32, %a_f32; @%t1_0 mov.b32 %d32_0, -1", ["b32"])
    for relu, to in product(RELU, ("e4m3x2", "e5m2x2")):
        yield from apply(f"cvt.rn.satfinite{relu}.{to}.f32", to, "f32", "f32", constants=2)
        yield from apply(f"cvt.rn.satfinite{relu}.{to}.f16x2", to, "f16x2")
        every_byte = "mul.lo.u32 %t32_0, %index, 0x2501; cvt.u16.u32 %t16_0, %t32_0;"
        yield from apply(f"cvt.rn{relu}.f16x2.{to}", "f16x2", "%t16_0", before=every_byte)


# Memory


def sources(kind: str, count: int, letters: str = "abcbcaab") -> str:
    names = ", ".join(source(letter, kind) for letter in letters[:count])
    return f"{{{names}}}" if count > 1 else names


def results(kind: str, count: int, first: int = 0) -> str:
    names = ", ".join(result(kind, first + i) for i in range(count))
    return f"{{{names}}}" if count > 1 else names


def place(cell: str, size: int) -> tuple[str, str]:
    """Computes an aligned address in the second half of a cell that no compiler can foresee."""
    mask = 16 - size
    if cell == "%shared":
        return f"and.b32 %t32_0, %index, {mask}; add.u32 %t32_0, %t32_0, {cell};", "[%t32_0+16]"
    return f"and.b64 %t64_0, %index64, {mask}; add.u64 %t64_0, %t64_0, {cell};", "[%t64_0+16]"


def background(cell: str) -> str:
    return f"st{SPACES[cell]}.v2.b64 [{cell}+16], {{%b_i64, %c_i64}};"


def load() -> Forms:
    shapes = [(k, f"b{w}", 1) for k in ALL_INTEGERS[:6] for w in (16, 32, 64) if w >= width(k)]
    shapes += [("b64", "b64", 1), ("f32", "b32", 1), ("f64", "b64", 2)]
    shapes += [(k, k, count) for k in ("s8", "u16", "b32") for count in (2, 4)]
    readable = {**SPACES, "%const": ".const", "%table": ".global.nc"}
    for cell, space in readable.items():
        before = background(cell) if cell in SPACES else ""
        for kind, to, count in shapes:
            setup, address = place(cell, int(kind[1:]) // 8 * count)
            opcode = f"ld{space}{f'.v{count}' * (count > 1)}.{kind}"
            yield Form(f"{before}{setup}{opcode} {results(to, count)}, {address}", [to] * count)
            before = ""
    hints = spell([".global"], (".ca", ".cg", ".cs", ".lu", ".cv", ".L2::128B", ".L1::evict_last"))
    hints += [".global.nc.L1::no_allocate", ".volatile.global", ".weak.global"]
    for hint in hints + spell((".relaxed", ".acquire"), (".cta", ".gpu", ".sys"), [".global"]):
        yield Form(f"ld{hint}.u16 %d16_0, [%table+6]", ["b16"])
    yield Form("ld.global.b128 %t128_0, [%table]; mov.b128 {%d64_0, %d64_1}, %t128_0", ["b64"] * 2)
    yield Form("ld.const.s16 %d32_0, [numbers+10]", ["b32"])
    yield Form("ld.shared::cta.u32 %d32_0, [%shared+20]", ["b32"])
    yield Form("add.u64 %t64_0, %table, 32; ld.global.u32 %d32_0, [%t64_0+-8]", ["b32"])
    for kind in SCALARS:
        to = "b64" if kind in ("s32", "s64") else "b32"
        yield Form(f"ld.param.{kind} {result(to)}, [scalar_{kind}]", [to])


def store() -> Forms:
    shapes = [("u8", "b16", 1), ("s8", "b32", 1), ("b16", "b16", 1), ("u16", "b64", 1)]
    shapes += [("u32", "b64", 1), ("f32", "f32", 1), ("f64", "f64", 1), ("b64", "b64", 2)]
    shapes += [(k, k, count) for k in ("b8", "b16", "b32") for count in (2, 4)]
    plans = [(cell, space, *shape) for cell, space in SPACES.items() for shape in shapes]
    hints = spell([".global"], (".wb", ".cg", ".cs", ".wt", ".L1::no_allocate"))
    hints += spell((".volatile", ".relaxed.cta", ".release.gpu", ".release.sys"), [".global"])
    plans += [("%global", hint, "b32", "b32", 1) for hint in hints]
    for cell, qualifiers, kind, held, count in plans:
        setup, address = place(cell, int(kind[1:]) // 8 * count)
        text = (
            f"st{qualifiers}{f'.v{count}' * (count > 1)}.{kind} {address}, {sources(held, count)}"
        )
        read = f"ld{SPACES[cell]}.v2.b64 {results('b64', 2)}, [{cell}+16]"
        yield Form(f"{background(cell)}{setup}{text};{read}", ["b64"] * 2)


def update(family: str, cell: str, op: str, kind: str, count: int = 1) -> Form:
    """Sets a thread's own cell, updates it, and reads it back; atom also gives the old value."""
    orders = ("", ".relaxed", ".release") + (".acquire", ".acq_rel") * (family == "atom")
    order = pick(orders, cell, op, kind) + pick(("", ".cta", ".gpu", ".sys"), kind, op, cell, 1)
    space, vector, bits = SPACES[cell], f".v{count}" * (count > 1), width(kind)
    size = bits // 8
    start = 16 + size * (count == 1)  # A lone 16-bit value is the upper half of its word.
    offsets = [f"[{cell}+{start + size * i}]" for i in range(count)]
    values = [source(letter, kind) for letter in "abcbcaab"]
    text = "".join(f"st{space}.b{bits} {at}, {v};" for at, v in zip(offsets, values, strict=False))
    gives_old = family == "atom" and count <= 2
    old = f"{results(kind, count, count if gives_old else 8)}, " * (family == "atom")
    operands = sources(kind, count, "bcabacca") + f", {source('c', kind)}" * (op == "cas")
    text += f"{family}{order}{space}.{op}{vector}.{kind} {old}{offsets[0]}, {operands};"
    text += "".join(f"ld{space}.b{bits} {result(kind, i)}, {at};" for i, at in enumerate(offsets))
    return Form(text, [kind] * count * (1 + gives_old))


def atomic_int() -> Forms:
    ops = [*product(("and", "or", "xor"), BITS[1:]), *product(("min", "max"), INTEGERS[2:])]
    ops += [("add", "u32"), ("add", "s32"), ("add", "u64"), ("inc", "u32"), ("dec", "u32")]
    swaps = [*product(["cas"], BITS), *product(["exch"], BITS[1:])]
    for cell in ("%global", "%shared", "%any_global", "%any_shared"):
        yield from (update("atom", cell, op, kind) for op, kind in ops + swaps)
        if SPACES[cell]:
            yield from (update("red", cell, op, kind) for op, kind in ops)
    for cell, op in product(("%global", "%shared"), ("exch", "cas")):
        text = background(cell) + "mov.b128 %t128_0, {%a_i64, %c_i64};"
        text += "mov.b128 %t128_1, {%c_i64, %a_i64};"
        text += f"atom{SPACES[cell]}.{op}.b128 %t128_2, [{cell}+16], %t128_0"
        text += ", %t128_1" * (op == "cas") + "; mov.b128 {%d64_2, %d64_3}, %t128_2;"
        yield Form(f"{text} ld{SPACES[cell]}.v2.b64 {results('b64', 2)}, [{cell}+16]", ["b64"] * 4)


def atomic_float() -> Forms:
    halves = ("f16", "bf16", "f16x2", "bf16x2")
    for family in ("atom", "red"):
        for cell in ("%global", "%shared", "%any_global", "%any_shared"):
            yield from (update(family, cell, "add", kind) for kind in ("f32", "f64"))
            yield from (update(family, cell, "add.noftz", kind) for kind in halves)
        yield from (update(family, "%global", "add", "f32", count) for count in (2, 4))
        for op, kind, count in product(("add", "min", "max"), halves, (2, 4, 8)):
            if count * width(kind) <= 128:
                yield update(family, "%global", f"{op}.noftz", kind, count)


# Warps and blocks


def varied(group: str) -> str:
    """Sets %t1_0 in no thread, in all, in one or at random, by the number of the warp or block."""
    return (
        f"and.b32 %t32_3, {group}, 3; setp.eq.u32 %t1_0, %t32_3, 1;"
        "setp.eq.and.u32 %t1_1, %t32_3, 2, %a_pred; or.pred %t1_0, %t1_0, %t1_1;"
        "setp.eq.u32 %t1_1, %lane, 19; setp.eq.and.u32 %t1_1, %t32_3, 3, %t1_1;"
        "or.pred %t1_0, %t1_0, %t1_1;"
    )


def warp() -> Forms:
    """With the whole warp as one group, then with each half as a group of its own."""
    halves = "and.b32 %t32_2, %lane, 16; shl.b32 %t32_2, 0xffff, %t32_2;"
    votes = "shr.u32 %t32_3, %index, 5;" + varied("%t32_3")
    for mask, setup in (("0xffffffff", ""), ("%t32_2", halves)):
        for mode in ("up", "down", "bfly", "idx"):
            last = 0 if mode == "up" else 31
            clamps = [hex(32 - size << 8 | last) for size in (32, 16, 4)][bool(setup) :]
            steps = ("%t32_0", "1", "5") if setup else ("%t32_0", "0", "1", "16", "31")
            before = f"{setup}and.b32 %t32_0, %b_i32, {15 if setup else 31};"
            before += "and.b32 %t32_1, %c_i32, 0x1f1f;"
            for step, clamp in product(steps, clamps + ["%t32_1"] * (not setup)):
                text = f"shfl.sync.{mode}.b32 %d32_0|%d1_1, %a_i32, {step}, {clamp}, {mask}"
                yield Form(before + text, ["b32", "pred"])
            text = f"shfl.sync.{mode}.b32 %d32_0, %a_i32, 3, {clamps[0]}, {mask}"
            yield Form(setup + text, ["b32"])
        for kind in BITS[1:]:
            value = f"%t{width(kind)}_0"
            before = f"{setup}{votes}selp.{kind} {value}, 5, {source('a', kind)}, %t1_0;"
            yield from apply(f"match.any.sync.{kind}", "b32", value, mask, before=before)
            text = f"match.all.sync.{kind} %d32_0|%d1_1, {value}, {mask}"
            yield Form(before + text, ["b32", "pred"])
        for op in spell(("add.", "min.", "max."), WORDS) + spell(("and", "or", "xor"), [".b32"]):
            yield from apply(f"redux.sync.{op}", "b32", "b32", mask, before=setup)
    # The halves vote in turn: given two masks at once, ptxas lets the whole warp vote.
    modes = ("all.pred", "any.pred", "uni.pred", "ballot.b32")
    for mode, vote in product(modes, ("%t1_0", "!%t1_0")):
        kind = mode.split(".")[1]
        text = f"vote.sync.{mode} {result(kind)}, {vote}"
        yield Form(f"{votes}{text}, 0xffffffff", [kind])
        turns = f"setp.lt.u32 %t1_1, %lane, 16; @%t1_1 {text}, 0xffff; @!%t1_1 {text}, 0xffff0000"
        yield Form(votes + turns, [kind])


def barrier() -> Forms:
    """Barriers 0 and 15 are the whole block's; 1 and 2 each belong to two of its four warps."""
    setup = "mov.u32 %t32_3, %ctaid.x;" + varied("%t32_3")
    setup += "shr.u32 %t32_0, %thread, 6; add.u32 %t32_0, %t32_0, 1; mov.u32 %t32_1, 64;"
    names = (("bar", ""), ("bar.cta", ""), ("barrier", ""), ("barrier.cta", ".aligned"))
    for (name, aligned), which in product(names, ("0", "15, 128", "%t32_0, 64", "%t32_0, %t32_1")):
        for op, kind in (("popc", "u32"), ("and", "pred"), ("or", "pred")):
            vote = pick(("%t1_0", "!%t1_0"), name, which, op)
            yield Form(
                f"{setup}{name}.red.{op}{aligned}.{kind} {result(kind)}, {which}, {vote}", [kind]
            )
            setup = ""
        wait = f"{name}.sync{aligned} {which};"
        text = f"add.u32 %t32_2, %a_i32, {pick(range(999), name, which)};"
        text += f"st.shared.b32 [%shared], %t32_2; {wait} xor.b32 %t32_2, %thread, 37;"
        text += f"mov.u32 %t32_3, cells; mad.lo.u32 %t32_2, %t32_2, {CELL}, %t32_3;"
        yield Form(f"{text} ld.shared.b32 %d32_0, [%t32_2]; {wait}", ["b32"])


# Video


def video_scalar() -> Forms:
    parts = ("", ".b0", ".b1", ".b2", ".b3", ".h0", ".h1")

    def variants(opcode: str, seconds: Sequence[str], sat: Sequence[str], mode: str = "") -> Forms:
        a, b = (f"%{x}_i32{pick(parts, opcode, x)}" for x in "ab")
        yield Form(f"{opcode}{pick(sat, opcode)}{mode} %d32_0, %a_i32, %b_i32", ["b32"])
        yield Form(f"{opcode}{sat[-1]}{mode} %d32_0, {a}, {b}", ["b32"])
        if pick((True, False), opcode, mode) and seconds:
            yield Form(f"{opcode}{mode}{pick(seconds, opcode)} %d32_0, {a}, {b}, %c_i32", ["b32"])
        else:
            merged = pick(parts[1:], opcode, mode)
            yield Form(f"{opcode}{mode} %d32_0{merged}, {a}, {b}, %c_i32", ["b32"])

    kinds, seconds = (".u32", ".s32"), (".add", ".min", ".max")
    for opcode in spell(("vadd", "vsub", "vabsdiff", "vmin", "vmax"), kinds, kinds, kinds):
        yield from variants(opcode, seconds, SAT)
    for opcode, mode in product(spell(["vshr"], kinds, kinds, [".u32"]), (".clamp", ".wrap")):
        yield from variants(opcode, seconds[:1], SAT, mode)
        yield from variants(opcode.replace("vshr", "vshl"), seconds[:1], [""], mode)
    for opcode in spell(["vset"], kinds, kinds, ".", ORDERED):
        yield from variants(opcode, seconds, [""])
    for types, po, sat, scale in product(
        (".u32.u32.u32", ".s32.u32.s32", ".s32.s32.u32", ".s32.s32.s32"),
        ("", ".po"), SAT, ("", ".shr7", ".shr15"),
    ):  # fmt: skip
        opcode = f"vmad{types}{po}{sat}{scale}"
        a, b = (f"%{x}_i32{pick(parts[bool(sat or scale) :], opcode, x)}" for x in "ab")
        yield Form(f"{opcode} %d32_0, {a}, {b}, %c_i32", ["b32"])
        if types[1] == "s" and not po:
            operands = pick((f"-{a}, {b}, %c_i32", f"{a}, {b}, -%c_i32"), opcode)
            yield Form(f"{opcode} %d32_0, {operands}", ["b32"])


def video_simd(lanes: int) -> Forms:
    kinds = (".u32", ".s32")
    masks = (".h0", ".h1", ".h10") if lanes == 2 else (".b0", ".b21", ".b310", ".b32", ".b3210")
    parts = (".h01", ".h23", ".h30", ".h11") if lanes == 2 else (".b0123", ".b7250", ".b4461")
    ops = spell(("vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax"), [str(lanes)])
    opcodes = spell(ops, kinds, kinds, kinds, ("", ".sat", ".add"))
    for opcode in opcodes + spell([f"vset{lanes}"], kinds, kinds, ".", ORDERED, ("", ".add")):
        yield Form(f"{opcode} %d32_0, %a_i32, %b_i32, %c_i32", ["b32"])
        if pick((True, False), opcode):
            d, a, b = pick(masks, opcode, 0), pick(parts, opcode, 1), pick(parts, opcode, 2)
            yield Form(f"{opcode} %d32_0{d}, %a_i32{a}, %b_i32{b}, %c_i32", ["b32"])


FAMILIES: dict[str, Callable[[], Forms]] = {
    family.__name__: family
    for family in (
        int_add, int_mul, int_carry, int_dot, int_div, logic, shift, bit_field, move,
        compare_int, compare_float, compare_half, select, float_sign,
        cvt_int, cvt_int_to_float, cvt_float_to_int, cvt_float, cvt_narrow,
        load, store, atomic_int, atomic_float, warp, barrier, video_scalar,
    )
} | {
    "f32_add": partial(arithmetic, "f32", ("add", "sub", "mul"), 1),
    "f32_fma": partial(arithmetic, "f32", ("fma", "mad"), 2),
    "f32_div": partial(arithmetic, "f32", ("div", "rcp", "sqrt"), 2),
    "f64_add": partial(arithmetic, "f64", ("add", "sub", "mul", "fma", "mad"), 2),
    "f64_div": partial(arithmetic, "f64", ("div", "rcp", "sqrt"), 2),
    "f16": partial(half, "f16"),
    "bf16": partial(half, "bf16"),
    "video_x2": partial(video_simd, 2),
    "video_x4": partial(video_simd, 4),
}  # fmt: skip
