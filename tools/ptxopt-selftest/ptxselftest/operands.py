"""What a form of an instruction is, and the operands that it can be given."""

import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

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
