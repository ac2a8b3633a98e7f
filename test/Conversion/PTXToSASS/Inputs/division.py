"""Runs each division and root on pairs of edge values, against exact arithmetic.

Each pair has a warp to itself, so that no other sends it down the general path.
"""

import itertools
import json
import math
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

NAN = None


class Format:
    def __init__(self, width, precision):
        self.name, self.precision, self.sign = f"f{width}", precision, 1 << width - 1
        self.unit = 1 << precision - 1
        self.infinity = self.sign - self.unit
        self.least = Fraction(2) ** (2 - precision - self.infinity // self.unit // 2)
        one, unit = self.infinity // self.unit // 2 * self.unit, self.unit
        self.edges = [0, 1, 3, unit - 1, unit, 2 * unit - 1, one - 1, one + 1, one + unit]
        self.edges += [one + unit + unit // 2, self.infinity - 2 * unit + 1, self.infinity - 1]
        self.edges += [self.infinity, self.infinity + 1, self.sign, self.sign | one, self.sign | 5]

    def size(self, bits):
        exponent, digits = divmod(bits % self.sign, self.unit)
        return (digits + self.unit << exponent - 1 if exponent else digits) * self.least

    def round(self, compare, sign, mode):
        """`compare(x)` has the sign of x less the exact magnitude."""
        below = 0
        for bit in reversed(range(self.sign.bit_length() - 1)):
            if below | 1 << bit < self.infinity and compare(self.size(below | 1 << bit)) <= 0:
                below |= 1 << bit
        side = compare((self.size(below) + self.size(below + 1)) / 2)
        away = {
            "rn": side < 0 or (side == 0 and below % 2),
            "rz": False,
            "rm": sign,
            "rp": not sign,
        }
        return sign | below + bool(away[mode] and compare(self.size(below)))

    def divide(self, a, b, mode):
        sign, x, y = (a ^ b) & self.sign, a % self.sign, b % self.sign
        if max(x, y) > self.infinity or (x == y and x in (0, self.infinity)):
            return NAN
        if x == self.infinity or y == 0:
            return sign | self.infinity
        exact = 0 if y == self.infinity else self.size(x) / self.size(y)
        return self.round(lambda size: size - exact, sign, mode)

    def root(self, a, mode):
        if a in (self.sign, self.infinity):
            return a
        return (
            NAN if a > self.infinity else self.round(lambda size: size**2 - self.size(a), 0, mode)
        )


def check(width, edges, forms, is_nan=lambda bits: False):
    """`forms` maps an instruction on `a` and `b` to what it should give."""
    pairs = list(itertools.product(edges, edges))
    size, ptx = width // 8, Path(sys.argv[1])
    body = "".join(
        f"{form}; st.global.b{width} [to+{size * i}], d;\n" for i, form in enumerate(forms)
    )
    ptx.write_text(f""".version 8.0
.target sm_90
.address_size 64
.visible .entry divide(.param .u64 input, .param .u64 output) {{
.reg .b64 from, to;
.reg .b32 pair;
.reg .b{width} a, b, d;
ld.param.u64 from, [input];
ld.param.u64 to, [output];
mov.u32 pair, %ctaid.x;
mad.wide.u32 from, pair, {2 * size}, from;
mad.wide.u32 to, pair, {len(forms) * size}, to;
ld.global.v2.b{width} {{a, b}}, [from];
{body}}}
""")
    operands = ["repeat", *itertools.chain(*pairs)]
    arguments = [
        {"type": f"u{width}", "count": 2 * len(pairs), "fill": operands},
        {"type": f"u{width}", "count": len(forms) * len(pairs), "output": True},
    ]
    launch = {"grid": [len(pairs)], "block": [1], "args": arguments}
    ptx.with_suffix(".json").write_text(json.dumps({"kernel": "divide", "check": launch}))
    output = subprocess.check_output(["ptxopt-run", str(ptx), "--hex", *sys.argv[2:]], text=True)
    for ((a, b), form), word in zip(
        itertools.product(pairs, forms), output.split()[1:], strict=True
    ):
        if (NAN if is_nan(int(word, 16)) else int(word, 16)) != forms[form](a, b):
            sys.exit(f"{form} gives {word} for a = {a:#x}, b = {b:#x}")


def check_floats(width, precision):
    kind, forms = Format(width, precision), {}
    for mode in ("rn", "rz", "rm", "rp"):
        forms[f"div.{mode}.{kind.name} d, a, b"] = lambda a, b, mode=mode: kind.divide(a, b, mode)
        roots = {a: kind.root(a, mode) for a in kind.edges}
        forms[f"sqrt.{mode}.{kind.name} d, a"] = lambda a, _, roots=roots: roots[a]
    check(width, kind.edges, forms, lambda bits: bits % kind.sign > kind.infinity)


def check_integers(width):
    top = 1 << width

    def signed(a, b):
        return math.trunc(Fraction(a - top * (a >= top // 2), b - top * (b >= top // 2)))

    forms = {
        f"div.u{width} d, a, b": lambda a, b: a // b,
        f"rem.u{width} d, a, b": lambda a, b: a % b,
        f"div.s{width} d, a, b": lambda a, b: signed(a, b) % top,
        f"rem.s{width} d, a, b": lambda a, b: (a - signed(a, b) * b) % top,
    }
    root = math.isqrt(top)
    check(
        width,
        [1, 2, 3, 7, root - 1, root + 1, top // 3, top // 2 - 1, top // 2 + 1, top - 2, top - 1],
        forms,
    )


check_floats(32, 24)
check_floats(64, 53)
check_integers(32)
check_integers(64)
