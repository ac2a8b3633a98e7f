"""Runs a product of every wmma shape, type, layout and space, and checks each element.

The elements are small integers, so every type holds them and their sums exactly.
"""

import itertools
import json
import random
import struct
import subprocess
import sys
from pathlib import Path

BITS = {
    "f16": 16,
    "bf16": 16,
    "tf32": 32,
    "f32": 32,
    "f64": 64,
    "s32": 32,
    "s8": 8,
    "s4": 4,
    "b1": 1,
}
WIDE = [(16, 16, 16), (32, 8, 16), (8, 32, 16)]
SUMS = [("f16", "f16", "f16"), ("f16", "f32", "f32"), ("f16", "f16", "f32"), ("f16", "f32", "f16")]
PRODUCTS = [
    *itertools.product(WIDE, [*SUMS, ("bf16", "f32", "f32"), ("s8", "s32", "s32")]),
    ((16, 16, 8), ("tf32", "f32", "f32")),
    ((8, 8, 4), ("f64", "f64", "f64")),
    ((8, 8, 32), ("s4", "s32", "s32")),
    ((8, 8, 128), ("b1", "s32", "s32")),
]
POOL_BYTES = 4096


def encode(value, kind):
    if kind[0] == "s" or kind == "b1":
        return value % 2 ** BITS[kind]
    packed = struct.pack({"f16": "<e", "f64": "<d"}.get(kind, "<f"), value)
    return int.from_bytes(packed, "little") >> (16 if kind == "bf16" else 0)


def to_words(values, kind):
    bits = sum(encode(value, kind) << BITS[kind] * i for i, value in enumerate(values))
    return [bits >> i & 0xFFFFFFFF for i in range(0, len(values) * BITS[kind], 32)]


random.seed(1)
pools = {
    kind: [
        random.randint(*((0, 1) if bits == 1 else (-4, 4))) for _ in range(POOL_BYTES * 8 // bits)
    ]
    for kind, bits in BITS.items()
}
body, expected, names = [], [], []


def fragment(name, kind, elements):
    count = 8 if kind == "f16" and name in "ab" else elements * min(BITS[kind], 32) // 1024
    body.append(f".reg .b{max(BITS[kind], 32)} {name}<{count}>;")
    return "{" + ", ".join(f"{name}{i}" for i in range(count)) + "}"


def load(name, kind, rows, columns, layout, shape, space):
    """Gives the fragment and its matrix. B has the default stride, and the others a longer one."""
    stride = (columns if layout == "row" else rows) + (name != "b") * 256 // BITS[kind]
    registers = fragment(name, kind, rows * columns)
    address = f"[{space}+{list(BITS).index(kind) * POOL_BYTES}]" + f", {stride}" * (name != "b")
    body.append(
        f"wmma.load.{name}.sync.aligned.{layout}.{shape}.{space}.{kind} {registers}, {address};"
    )
    down, across = (stride, 1) if layout == "row" else (1, stride)
    return registers, [
        [pools[kind][r * down + c * across] for c in range(columns)] for r in range(rows)
    ]


for ((m, n, k), (kind, to, addend)), space, (first, second) in itertools.product(
    PRODUCTS, ("global", "shared"), [("row", "col"), ("col", "row")]
):
    shape, third = f"m{m}n{n}k{k}", first
    if BITS[kind] < 8:
        first, second = "row", "col"
    body.append("{")
    ra, a = load("a", kind, m, k, first, shape, space)
    rb, b = load("b", kind, k, n, second, shape, space)
    rc, c = load("c", addend, m, n, third, shape, space)
    rd = fragment("d", to, m * n)
    types = f"{to}.{addend}" if kind == "f16" else f"{to}.{kind}.{kind}.{addend}"
    product = (
        f"wmma.mma{'.xor.popc' * (kind == 'b1')}.sync.aligned.{first}.{second}.{shape}.{types}"
    )
    body.append(f"{product} {rd}, {ra}, {rb}, {rc};")
    body.append(
        f"wmma.store.d.sync.aligned.{third}.{shape}.global.{to} [out+{4 * len(expected)}], {rd};}}"
    )
    times = int.__xor__ if kind == "b1" else int.__mul__
    d = [
        [c[i][j] + sum(times(a[i][x], b[x][j]) for x in range(k)) for j in range(n)]
        for i in range(m)
    ]
    words = to_words(
        [x for line in (d if third == "row" else zip(*d, strict=True)) for x in line], to
    )
    expected += words
    names += [f"{product} from {space}"] * len(words)

data = [word for kind in BITS for word in to_words(pools[kind], kind)]
ptx = Path(sys.argv[1])
text = "\n".join(body).replace("[global+", "[in+").replace("[shared+", "[copy+")
ptx.write_text(f""".version 8.0
.target sm_90
.address_size 64
.visible .entry products(.param .u64 input, .param .u64 output) {{
.shared .align 32 .b32 copy[{len(data)}];
.reg .b64 in, out, from;
.reg .b32 i, to, word;
.reg .pred more;
ld.param.u64 in, [input];
ld.param.u64 out, [output];
mov.u32 i, %tid.x;
again:
mad.wide.u32 from, i, 4, in;
mov.u32 to, copy;
mad.lo.u32 to, i, 4, to;
ld.global.b32 word, [from];
st.shared.b32 [to], word;
add.u32 i, i, 32;
setp.lt.u32 more, i, {len(data)};
@more bra again;
bar.sync 0;
{text}
}}
""")
arguments = [
    {"type": "u32", "count": len(data), "fill": ["repeat", *data]},
    {"type": "u32", "count": len(expected), "output": True},
]
launch = {"kernel": "products", "check": {"grid": [1], "block": [32], "args": arguments}}
ptx.with_suffix(".json").write_text(json.dumps(launch))
output = subprocess.check_output(["ptxopt-run", str(ptx), "--hex", *sys.argv[2:]], text=True)
results = [int(word, 16) for word in output.split()[1:]]
wrong = {name for name, x, y in zip(names, results, expected, strict=True) if x != y}
sys.exit("\n".join(sorted(wrong)) or None)
