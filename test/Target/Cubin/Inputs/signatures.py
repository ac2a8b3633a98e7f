"""Writes callers and callees with random signatures into a folder.

A callee sums the bytes of its arguments, with weights, and spreads the sum over
its result. The kernel counts the calls whose result is right.
"""

import json
import random
import sys
from pathlib import Path

NUM_CALLS = 30
HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n"
# Alignment and size.
ARGUMENTS = [(4, 4), (4, 4), (8, 8), (8, 8), (1, 1), (1, 3), (1, 6), (2, 2), (2, 6)]
ARGUMENTS += [(4, 8), (4, 20), (8, 12), (8, 24), (16, 16), (16, 32), (4, 52)]
SMALL_ARGUMENTS = [(1, 1), (1, 3), (1, 6), (2, 2), (2, 6)]
RESULTS = [(4, 4), (8, 16), (4, 48), (4, 52), (16, 64)]


def declare(name: str, shape: tuple[int, int | str]) -> str:
    return f".param .align {shape[0]} .b8 {name}[{shape[1]}]"


def write_pair(index: int, rng: random.Random) -> tuple[str, str, str]:
    """The declaration of a callee, its definition, and a function that calls it."""
    shapes = rng.choices(ARGUMENTS, k=rng.randint(2, 9))
    if index % 4 == 0:
        # Pieces of words that meet on the stack.
        shapes = [(4, 44), (4, 4), *rng.choices(SMALL_ARGUMENTS, k=4)]
    result = rng.choice(RESULTS)
    names = [f"p{number}" for number in range(len(shapes))]
    actuals = list(map(declare, names, shapes))
    formals = actuals.copy()
    if index % 3 == 0:
        formals[-1] = declare(names[-1], (shapes[-1][0], ""))
    head = f".func ({declare('r', result)}) callee{index}({', '.join(formals)})"

    loads = stores = ""
    total = 0
    for name, (_, size) in zip(names, shapes, strict=True):
        for at in sorted({0, size // 2, size - 1}):
            byte, weight = rng.randrange(256), rng.randrange(1, 1000)
            total += byte * weight
            stores += f"st.param.b8 [{name}+{at}], {byte};\n"
            loads += f"ld.param.u8 x, [{name}+{at}]; mad.lo.u32 sum, x, {weight}, sum;\n"
    last = result[1] - 4
    # The vector needs more alignment than ptxas's callers leave the stack with.
    callee = f""".visible {head} {{
.reg .b32 x, sum;
.reg .b64 address;
.local .align 16 .b32 vector[8];
mov.u32 sum, 0;
{loads}
mov.u32 x, %ctaid.x;
mov.u64 address, vector;
mad.wide.u32 address, x, 16, address;
st.local.v4.u32 [address], {{x, x, x, sum}};
ld.local.u32 sum, [vector+12];
st.param.b32 [r], sum;
st.param.b32 [r+{last}], sum;
ret;
}}
"""
    caller = f""".visible .func (.param .b32 isRight) caller{index}() {{
.reg .b32 x, y;
{"; ".join(actuals)}; {declare("r", result)};
{stores}
call (r), callee{index}, ({", ".join(names)});
ld.param.b32 x, [r];
ld.param.b32 y, [r+{last}];
add.u32 x, x, y;
set.eq.u32.u32 x, x, {2 * total};
st.param.b32 [isRight], x;
ret;
}}
"""
    return f".extern {head};\n", callee, caller


def main(folder: Path) -> None:
    rng = random.Random(1)
    pairs = [write_pair(index, rng) for index in range(NUM_CALLS)]
    declarations, callees, callers = map("".join, zip(*pairs, strict=True))
    calls = "".join(
        f"call (r), caller{index}; ld.param.b32 x, [r]; sub.u32 count, count, x;\n"
        for index in range(NUM_CALLS)
    )
    kernel = f""".visible .entry count_right(.param .u64 out) {{
.reg .b32 x, count;
.reg .b64 address;
.param .b32 r;
mov.u32 count, 0;
{calls}
ld.param.u64 address, [out];
st.global.u32 [address], count;
}}
"""
    output = {"type": "u32", "count": 1, "output": True}
    launch = {"grid": [1], "block": [1], "args": [output]}
    folder.mkdir(exist_ok=True)
    (folder / "callees.ptx").write_text(HEADER + callees)
    (folder / "callers.ptx").write_text(HEADER + declarations + callers + kernel)
    (folder / "whole.ptx").write_text(HEADER + callees + callers + kernel)
    (folder / "whole.json").write_text(json.dumps({"kernel": "count_right", "check": launch}))


main(Path(sys.argv[1]))
