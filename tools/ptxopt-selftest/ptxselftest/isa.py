"""The forms of PTX's instructions, in families, and a kernel that applies a family's forms.

Every thread loads operands (edge values in the first threads, then moderate values, then random
bits), applies every form and stores each result in a row of its own. Only results that the PTX ISA
defines are stored, so every GPU gives the same: no form is approximate, and every NaN that is
computed becomes one pattern. A change to a family's forms or operands voids its recorded results.
"""

import re
import struct
import zlib
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, TypeVar

OUTPUT_LIMIT = 200 * 1024
MAX_THREADS = 1024
CELL = 32  # Bytes that each thread owns in every state space.
FORMATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}  # Exponent, fraction.
INTEGERS = ("u16", "s16", "u32", "s32", "u64", "s64")
ALL_INTEGERS = ("u8", "s8", *INTEGERS)
BITS = ("b16", "b32", "b64")
WORDS = ("u32", "s32")
ROUNDINGS = (".rn", ".rz", ".rm", ".rp")
FTZ, SAT, RELU = ("", ".ftz"), ("", ".sat"), ("", ".relu")
ORDERED = ("eq", "ne", "lt", "le", "gt", "ge")
UNORDERED = (*ORDERED, *(f"{c}u" for c in ORDERED), "num", "nan")
GENERIC = {"%any_global": "", "%any_shared": "", "%any_local": ""}
# The registers that hold the addresses of a thread's cells, and the qualifier that each needs.
SPACES = {"%global": ".global", "%shared": ".shared", "%local": ".local", **GENERIC}
SCALARS = {"s8": -77, "u8": 201, "s16": -30001, "u16": 60001, "s32": -7, "s64": -(2**40) - 3}
T = TypeVar("T")


@dataclass(frozen=True)
class Form:
    """Statements, and the types of the results `%d<width>_<n>` that they leave, by position."""

    text: str
    results: Sequence[str]


Forms = Iterator[Form]


# Operands


def width(kind: str) -> int:
    """Bits of the register that holds this type."""
    if kind == "pred":
        return 1
    if kind in ("e4m3x2", "e5m2x2"):
        return 16
    return 32 if kind.endswith("x2") else max(16, int(kind.lstrip("bfstu")))


def pool(kind: str) -> str:
    """The set of values from which operands of this type come."""
    if kind == "pred" or kind.removesuffix("x2") in FORMATS:
        return kind
    return "i16x2" if kind.endswith("16x2") else f"i{width(kind)}"


def source(letter: str, kind: str) -> str:
    return f"%{letter}_{pool(kind)}"


def result(kind: str, position: int = 0) -> str:
    return f"%d{width(kind)}_{position}"


def pick(choices: Sequence[T], *key: object) -> T:
    """An arbitrary choice that is the same in every run."""
    return choices[zlib.crc32(repr(key).encode()) // 7 % len(choices)]


def integer_edges(bits: int, converting: bool) -> list[int]:
    top, half = 1 << bits - 1, 1 << bits // 2
    values = [0, 1, -1, top, top - 1, 2, -2, top + 1, half - 1, half, bits - 1, bits, bits + 1]
    values += [-half, half // 2, 0x80FF7F017F80FF01, top // 2, 0x5555555555555555, 255, 3]
    values += [0xAAAAAAAAAAAAAAAA, 0x800000, 0x7FFFFF, 8, 256]
    if converting:  # The limits of narrower integers, and the ties of every float format.
        limits = [2**n + d for n in (7, 8, 15, 16, 31, 32) for d in (-1, 0, 1)]
        ties = [2**n + d for n in (8, 11, 24, 53) for d in (1, 3)]
        wide = [2**62 + 2**38, 2**62 + 2**38 + 1, 2**30 + 2**22 + 1, 65519, 65520]
        values += [sign * v for v in limits + ties + wide for sign in (1, -1)]
    return list(dict.fromkeys(v % (2 * top) for v in values))


def float_edges(kind: str, converting: bool) -> list[int]:
    """Ordered so that neighbours make hard pairs: neighbours meet first."""
    exponent, fraction = FORMATS[kind]
    sign, least = 1 << exponent + fraction, 1 << fraction
    infinity, one = sign - least, (sign >> 1) - least
    half_ulp = one - (fraction + 1) * least
    values = [sign, 0, infinity, sign | infinity, infinity | least >> 1, sign | one, one, half_ulp]
    values += [one + 1, sign | half_ulp, one - 1, least, sign | least - 1, 1, one - least, 3]
    values += [sign | 1, one + least // 2, infinity - 1, one + least, sign | infinity - 1]
    values += [sign | infinity | 1, one + least * 3 // 2, sign | least + 1, least // 2]
    if converting:
        limits = [2.0**n + d for n in (7, 15, 31) for d in (-0.5, 0, 0.5)] + [2.0**63, 2.5, 0.75]
        numbers = limits + [-v for v in limits] + [255.5, 256, 65535.5, 2.0**32, 2.0**64]
        numbers += [1 + odd * 2.0**-n for n in (3, 4, 8, 11, 24) for odd in (1, 3)]
        numbers += [448, 464, -480, 57344, 61440, 65504, -65520, 2.0**31 - 128, -0.5, -1.5]
        numbers += [2.0**-10, 2.0**-17, 2.0**-24, -(2.0**-25), 2.0**-150, 1e-40, 1e39]
        numbers += [1 + 2.0**-n + 2.0**-40 for n in (8, 11)]  # Wrong if rounded twice.
        code = {"f16": "<e", "f64": "<d"}.get(kind, "<f")
        for number in numbers:
            with suppress(OverflowError):
                packed = int.from_bytes(struct.pack(code, float(number)), "little")
                values.append(packed >> 16 if kind == "bf16" else packed)
    return list(dict.fromkeys(values))


def edges(name: str, converting: bool = False) -> list[int]:
    name = name.removesuffix("x2")
    if name in FORMATS:
        return float_edges(name, converting)
    return [0, 1, 1, 0, 1] if name == "pred" else integer_edges(int(name[1:]), converting)


def immediate(kind: str, *key: object) -> str:
    value = pick(edges(pool(kind)), *key)
    if kind.endswith("x2"):
        value |= pick(edges(pool(kind)), "high", *key) << 16
    if kind in ("f32", "f64"):
        return f"0f{value:08X}" if kind == "f32" else f"0d{value:016X}"
    if kind[0] == "s" and kind in INTEGERS and value >> width(kind) - 1:
        return str(value - (1 << width(kind)))
    return hex(value)


def apply(opcode: str, kind: str, *operands: str, constants: int = 0, before: str = "") -> Forms:
    """The form with registers, then so many with one immediate. An operand is a type or a text."""
    typed = [i for i, o in enumerate(operands) if re.fullmatch(r"[a-z]\w+", o)]
    texts = [source("abcc"[i], o) if i in typed else o for i, o in enumerate(operands)]
    yield Form(f"{before}{opcode} {result(kind)}, {', '.join(texts)}", [kind])
    for n in range(constants):
        i, changed, setup = typed[-1 - n % len(typed)], list(texts), before
        changed[i] = immediate(operands[i], opcode, n)
        if "f16" in operands[i] or "x2" in operands[i]:  # These have no immediates of their own.
            bits = width(operands[i])
            setup, changed[i] = f"{setup}mov.b{bits} %t{bits}_3, {changed[i]};", f"%t{bits}_3"
        yield Form(f"{setup}{opcode} {result(kind)}, {', '.join(changed)}", [kind])


def uniform(opcode: str, kind: str, count: int, constants: int) -> Forms:
    """For an instruction whose result and `count` operands have one type."""
    return apply(f"{opcode}.{kind}", kind, *[kind] * count, constants=constants)


def spell(*parts: Sequence[str]) -> list[str]:
    return ["".join(choice) for choice in product(*parts)]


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


# Kernels


def canonical(kind: str, d: str) -> str:
    """Turns every NaN in register `d` into all ones."""
    # Only sm_90 compares bf16, and older targets have other instructions for it.
    if kind == "bf16":
        return f"and.b16 %t16_3, {d}, 0x7fff; setp.gt.u16 %t1_3, %t16_3, 0x7f80; @%t1_3 mov.b16 {d}, -1;"
    if kind == "bf16x2":
        return "".join(
            f"and.b32 %nan, {d}, {0x7FFF << at}; setp.gt.u32 %t1_3, %nan, {0x7F80 << at};"
            f"@%t1_3 or.b32 {d}, {d}, {0xFFFF << at};"
            for at in (0, 16)
        )
    if kind in FORMATS:
        return f"setp.nan.{kind} %t1_3, {d}, {d}; selp.b{width(kind)} {d}, -1, {d}, %t1_3;"
    if kind == "f16x2":
        return f"set.nan.u32.{kind} %nan, {d}, {d}; or.b32 {d}, {d}, %nan;"
    text = ""
    if largest := {"e4m3x2": 0x7E, "e5m2x2": 0x7C}.get(kind):
        for at in (0, 8):
            text += (
                f"and.b16 %t16_3, {d}, {0x7F << at}; setp.gt.u16 %t1_3, %t16_3, {largest << at};"
            )
            text += f"@%t1_3 or.b16 {d}, {d}, {0xFF << at};"
    return text


def slot_bytes(kind: str) -> int:
    return max(1, width(kind) // 8)


class Kernel:
    def __init__(self, name: str) -> None:
        forms = list({form.text: form for form in FAMILIES[name]()}.values())
        self.name, self.forms = name, forms
        self.params: list[str] = []
        self.args: list[dict[str, Any]] = []
        self.lines: list[str] = []
        self.used = set(re.findall(r"%?\w+", " ".join(form.text for form in forms)))
        self.sizes = [slot_bytes(kind) for form in forms for kind in form.results]
        per_thread = sum(self.sizes) + CELL * self.uses("%global", "%any_global")
        self.threads = min(MAX_THREADS, OUTPUT_LIMIT // per_thread // 64 * 64)
        self.block = 64 if self.threads % 128 else 128
        assert self.block == 128 or name != "barrier"
        # For each form: its statements, and which bytes of which arguments hold its results.
        self.code: list[str] = []
        self.places: list[list[tuple[int, slice]]] = []
        self.build()

    def uses(self, *names: str) -> bool:
        return not self.used.isdisjoint(names)

    def emit(self, text: str) -> None:
        self.lines += [f"\t{part.strip()};" for part in text.split(";") if part.strip()]

    def buffer(self, register: str, kind: str, each: int, rows: int = 1, **rest: object) -> None:
        """Adds a buffer and points `register` at element `each * index`."""
        name = f"arg{len(self.args)}"
        self.params.append(f".param .u64 {name}")
        self.args.append({"type": kind, "count": each * rows * self.threads, **rest})
        self.emit(f"ld.param.u64 {register}, [{name}]; cvta.to.global.u64 {register}, {register}")
        stride = each * int(kind.lstrip("bfiu")) // 8
        self.emit(f"mad.wide.u32 {register}, %index, {stride}, {register}")

    def operand(self, register: str) -> None:
        position, name = "abc".index(register[1]), register[3:]
        element, lanes = name.removesuffix("x2").replace("pred", "i32"), 1 + name.endswith("x2")
        size, converting = int(element.lstrip("bfi")), self.name.startswith("cvt")
        values = edges(name, converting)
        values += values[1:2] * (1 - len(values) % 2)  # Odd, so n, n - 1 and n - 2 are coprime.
        values = (values[::-1] if position == 2 else values)[: len(values) - position]
        signed = [v - (v >> 63 << 64) for v in values]  # NumPy would take 2^63 and up as floats.
        reach = 300 if converting else 4 if element in FORMATS else 70
        bits = size * lanes
        target = "%t32_0" if name == "pred" else register
        self.lines.append(f"\t.reg {'.pred' if name == 'pred' else f'.b{bits}'} {register};")
        self.buffer("%t64_0", "i64" if size == 64 else f"u{size}", lanes, fill=["repeat", *signed])
        self.emit(f"ld.global.b{bits} {target}, [%t64_0]")
        others = ((element, ["uniform", -reach, reach]), (f"u{size}", ["bits"]))
        starts = ((23, 27), (21, 26), (20, 28))[position]  # In 32nds; they differ, so kinds mix.
        for (kind, fill), start in zip(others, starts, strict=True):
            self.buffer("%t64_0", kind, lanes, fill=fill)
            self.emit(f"setp.ge.u32 %t1_0, %index, {self.threads * start // 32}")
            self.emit(f"@%t1_0 ld.global.b{bits} {target}, [%t64_0]")
        if name == "pred":
            self.emit(f"and.b32 %t32_0, %t32_0, 1; setp.ne.u32 {register}, %t32_0, 0")

    def memory(self) -> str:
        """Points the address registers at this thread's cells; returns what the module needs."""
        module = ""
        if self.uses("%global", "%any_global"):
            self.buffer("%global", "u8", CELL)
            self.emit("cvta.global.u64 %any_global, %global")
        if self.uses("%shared", "%any_shared"):
            self.emit(f".shared .align 16 .b8 cells[{CELL * self.block}]; mov.u32 %shared, cells")
            self.emit(f"mad.lo.u32 %shared, %thread, {CELL}, %shared; cvt.u64.u32 %t64_0, %shared")
            self.emit("cvta.shared.u64 %any_shared, %t64_0")
        if self.uses("%local", "%any_local"):
            self.emit(f".local .align 16 .b8 frame[{CELL}]; mov.u64 %local, frame")
            self.emit("cvta.local.u64 %any_local, %local")
        for address in sorted(self.used & set(GENERIC)):  # With a zero that hides the state space.
            self.emit("mov.u32 %t32_0, %ctaid.y; cvt.u64.u32 %t64_0, %t32_0")
            self.emit(f"xor.b64 {address}, {address}, %t64_0")
        if self.uses("%table"):
            self.buffer("%table", "u8", CELL, fill=["bits"])
            numbers = ", ".join(str(pick(range(256), i)) for i in range(4 * CELL))
            module = f".const .align 16 .b8 numbers[{4 * CELL}] = {{{numbers}}};\n\n"
            self.emit("mov.u64 %const, numbers; bfe.u32 %t32_0, %index, 4, 2")
            self.emit(f"mad.wide.u32 %const, %t32_0, {CELL}, %const")
            for kind, value in SCALARS.items():
                self.params.append(f".param .{kind} scalar_{kind}")
                self.args.append({"type": kind.replace("s", "i"), "value": value})
        return module

    def build(self) -> None:
        for bits in (1, 16, 32, 64):
            self.emit(f".reg {f'.b{bits}' if bits > 1 else '.pred'} %d{bits}_<16>, %t{bits}_<4>")
        self.emit(".reg .b128 %t128_<3>; .reg .b32 %thread, %lane, %index, %shared, %nan")
        self.emit(".reg .b64 %index64, %out1, %out2, %out4, %out8, %global, %local, %const, %table")
        self.emit(".reg .b64 %any_global, %any_shared, %any_local")
        self.emit("mov.u32 %thread, %tid.x; and.b32 %lane, %thread, 31; mov.u32 %index, %ctaid.x")
        self.emit(f"mad.lo.u32 %index, %index, {self.block}, %thread; cvt.u64.u32 %index64, %index")
        outputs = {size: len(self.args) + i for i, size in enumerate(sorted(set(self.sizes)))}
        for size in outputs:
            self.buffer(f"%out{size}", f"u{8 * size}", 1, rows=self.sizes.count(size), output=True)
        self.module = self.memory()
        for register in sorted(r for r in self.used if re.fullmatch(r"%[abc]_\w+", r)):
            self.operand(register)
        rows = dict.fromkeys(outputs, 0)
        for form in self.forms:
            text, places = f"{form.text};", []
            for position, kind in enumerate(form.results):
                d, size = result(kind, position), slot_bytes(kind)
                text += canonical(kind, d)
                if kind == "pred":
                    text, d = f"{text}selp.b16 %t16_3, 1, 0, {d};", "%t16_3"
                start = rows[size] * size * self.threads
                text += f"st.global.b{8 * size} [%out{size}+{start}], {d};"
                places.append((outputs[size], slice(start, start + size * self.threads)))
                rows[size] += 1
            self.code.append(text.replace(";;", ";"))
            self.places.append(places)

    def render(self, header: str, omitted: Container[int]) -> tuple[str, int]:
        """The PTX, and the line of its first form. Each form has one line, which may be empty."""
        head = (
            f"{header}{self.module}.visible .entry isa_{self.name}({', '.join(self.params)})\n{{\n"
        )
        head += "".join(f"{line}\n" for line in self.lines)
        lines = ["" if index in omitted else code for index, code in enumerate(self.code)]
        return head + "\n".join([*lines, "ret;", "}\n"]), head.count("\n") + 1

    def describe_launch(self) -> dict[str, Any]:
        launch = {"grid": [self.threads // self.block], "block": [self.block], "args": self.args}
        return {"kernel": f"isa_{self.name}", "check": launch}

    def split(self, outputs: dict[int, bytes]) -> list[bytes]:
        """The results of each form."""
        return [b"".join(outputs[index][row] for index, row in places) for places in self.places]
