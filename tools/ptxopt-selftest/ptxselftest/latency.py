"""Checks that the GPU needs no more cycles between dependent instructions than we leave.

A probe is one chain of dependent PTX instructions, so a reader follows its writer as closely as
the compiler allows, unless the two fuse. A GPU that needs longer reads a stale register. The chain
runs twice, since fetching the code the first time adds delays of its own.
"""

import re
import struct
import sys
from collections.abc import Iterator
from random import Random

from ptxfuzz.compare import BuildError
from ptxfuzz.device import Device, DeviceError
from ptxfuzz.program import INPUT_BYTES, MAX_THREADS, SLICE_BYTES, Launch

from .machine import DATA, HEADER, Machine, ToolError, UnsupportedError
from .outcome import Outcome

ROUNDS = 2
WARP_THREADS = 32
AS_F64 = "mov.b64 %d, {X, %b}; "
LOW, HIGH = "; mov.b64 {Y, _}, %d", "; mov.b64 {_, Y}, %d"
# Each computes Y from X, with instructions that every target has. Longer ones also hold a
# dependence of their own, through a predicate, a pair of registers or an address.
STEPS = {
    "add": "add.u32 Y, X, %a",
    "add of a constant": "add.u32 Y, X, 77",
    "logic": "xor.b32 Y, X, %b",
    "shift": "shf.l.wrap.b32 Y, X, %a, 7",
    "permute": "prmt.b32 Y, X, %a, 0x2503",
    "minimum": "min.u32 Y, X, %a",
    "multiply": "mad.lo.u32 Y, X, %a, %b",
    "high product": "mul.hi.u32 Y, X, %a",
    "wide product, low word": "mad.wide.u32 %d, X, %a, %wide" + LOW,
    "wide product, high word": "mad.wide.u32 %d, X, %a, %wide" + HIGH,
    "dot product": "dp4a.u32.u32 Y, X, %a, %b",
    "carry": "add.cc.u32 %t, X, 0xc2000000; addc.u32 Y, %t, %a",
    "select": "setp.lt.u32 %p, X, %a; selp.b32 Y, %a, %b, %p",
    "guard": "setp.lt.u32 %p, X, %a; mov.b32 Y, %b; @%p ld.global.u32 Y, [%input]",
    "vote": "setp.lt.u32 %p, X, %a; vote.sync.ballot.b32 Y, %p, -1",
    "f32 add": "add.rn.f32 Y, X, %a",
    "f32 fma": "fma.rn.f32 Y, X, %a, %b",
    "f32 maximum": "max.f32 Y, X, %a",
    "f32 compare": "setp.lt.f32 %p, X, %a; selp.b32 Y, %a, %b, %p",
    "f16 add": "add.rn.f16x2 Y, X, %a",
    "f16 fma": "fma.rn.f16x2 Y, X, %a, %b",
    "f16 maximum": "max.f16x2 Y, X, %a",
    "f16 compare": "setp.lt.f16x2 %p|%q, X, %a; selp.b32 Y, %a, %b, %q",
    "f64 add, low word": AS_F64 + "add.rn.f64 %d, %d, %wide" + LOW,
    "f64 chain": AS_F64 + "mul.rn.f64 %d, %d, %wide; fma.rn.f64 %d, %d, %wide, %d" + HIGH,
    "f64 compare": AS_F64 + "setp.lt.f64 %p, %d, %wide; selp.b32 Y, %a, %b, %p",
    "pack to f16": "cvt.rn.f16x2.f32 Y, X, %a",
    "integer to f32": "cvt.rn.f32.s32 Y, X",
    "round": "cvt.rpi.f32.f32 Y, X",
    "exponential": "ex2.approx.ftz.f32 Y, X",
    "reverse bits": "brev.b32 Y, X",
    "shuffle": "shfl.sync.bfly.b32 Y, X, 1, 31, -1",
    "warp sum": "redux.sync.add.u32 Y, X, -1",
    "shared store": "st.volatile.shared.u32 [%cell], X; ld.volatile.shared.u32 Y, [%cell]",
    "address": "and.b32 %t, X, 255; mad.wide.u32 %d, %t, 4, %input; ld.global.u32 Y, [%d]",
    "f16 mma": "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%t, Y}, {X, %a}, {%b}, {%a, %b}",
    "f32 mma": "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%t, %u, %v, Y},"
    " {%a, %b, %b, %a}, {%a, %b}, {%a, %a, %b, X}",
    "integer mma": "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%t, Y}, {X}, {%a}, {%a, %b}",
}
assert 4 * ROUNDS * len(STEPS) <= SLICE_BYTES
# Any bits become a number near 1 as two f16, and a normal one as f32 or the high word of f64.
MODERATE = "lop3.b32 {0}, {1}, 0x03ff03ff, 0x3c003c00, 0xea"


def write_probe(writer: str) -> str:
    lines = [
        ".reg .pred %p, %q; .reg .b64 %d, %wide, %input, %out",
        ".reg .b32 %a, %b, %t, %u, %v, %x, %y, %z, %sum, %thread, %cell, %left",
        f".shared .b32 cells[{WARP_THREADS}]; mov.u32 %cell, cells; mov.u32 %t, %tid.x",
        "mad.lo.u32 %cell, %t, 4, %cell; mov.u32 %u, %ctaid.x",
        f"mad.lo.u32 %thread, %u, {MAX_THREADS}, %t; ld.param.u64 %input, [input]",
        f"ld.param.u64 %out, [memory]; mad.wide.u32 %out, %thread, {SLICE_BYTES}, %out",
        "mad.wide.u32 %d, %thread, 8, %input; ld.global.v2.u32 {%a, %b}, [%d]",
        *(MODERATE.format(register, register) for register in ("%a", "%b")),
        "mov.b64 %wide, {%a, %b}; ld.param.u32 %left, [rounds]",
        'again: .pragma "nounroll"; mad.lo.u32 %sum, %a, %left, %b',
    ]
    for index, reader in enumerate(STEPS.values()):
        lines += [
            MODERATE.format("%x", "%sum"),
            writer.replace("X", "%x").replace("Y", "%y"),
            reader.replace("X", "%y").replace("Y", "%z"),
            f"st.global.u32 [%out+{4 * index}], %z; mad.lo.u32 %sum, %sum, 40503, %z",
        ]
    lines += [
        f"add.u64 %out, %out, {4 * len(STEPS)}; sub.u32 %left, %left, 1",
        "setp.ne.u32 %p, %left, 0; @%p bra again; ret",
    ]
    return (
        ".visible .entry probe(.param .u64 input, .param .u64 memory, .param .u64 alias,"
        " .param .u32 rounds, .param .u64 unused)\n{\n" + ";\n".join(lines) + ";\n}\n"
    )


def find_first_wrong(expected: bytes, actual: bytes) -> str | None:
    """A wrong value passes down the chain, so only the first names a reader."""
    words = zip(*(struct.iter_unpack("<I", data) for data in (expected, actual)), strict=True)
    wrong = [index % (SLICE_BYTES // 4) for index, (a, b) in enumerate(words) if a != b]
    return list(STEPS)[min(wrong) % len(STEPS)] if wrong else None


def check_writer(machine: Machine, device: Device, writer: str) -> Outcome:
    name, count = f"after {writer}", len(STEPS)
    ptx = HEADER + write_probe(STEPS[writer])
    launches = [Launch("probe", WARP_THREADS, Random(writer).randbytes(INPUT_BYTES), (ROUNDS, 0))]
    try:
        [actual] = device.run(machine.compile(ptx), launches)
    except UnsupportedError as error:
        return Outcome(name, "skipped", f"not for {machine.target}: {error}", count)
    except (BuildError, DeviceError) as error:
        return Outcome(name, "failed", str(error), count)
    try:
        [expected] = device.run(machine.build_reference(ptx), launches)
    except (BuildError, DeviceError) as error:
        reason = f"the reference fails: {error}"
        return Outcome(name, "failed" if machine.is_simulator else "skipped", reason, count)
    if reader := find_first_wrong(expected, actual):
        return Outcome(name, "failed", f"differs first where {reader} reads it", count)
    return Outcome(name, "passed", count=count)


def check_table(machine: Machine) -> Iterator[Outcome]:
    """Runs bench/latency.py, which tries machine instructions at every distance."""
    name = "the table of latencies"
    if machine.is_simulator:
        yield Outcome(name, "skipped", "needs a GPU")
    elif machine.is_experimental:
        yield Outcome(name, "skipped", "its probes are written in sm_90's instructions")
    elif not machine.tool("ptxopt-opt").exists():
        yield Outcome(
            name, "skipped", "needs ptxopt-opt, which the archive has and the wheel lacks"
        )
    else:
        script = (sys.executable, DATA / "latency.py", "--build", machine.prefix)
        try:
            result = machine.run_tool(*script, check=False)
        except ToolError as error:
            yield Outcome(name, "failed", str(error))
            return
        short = re.findall(r"(?m)^(.*: table \d+), GPU needs more$", result.stdout)
        held = re.findall(r"(?m): table \d+, GPU \d+$", result.stdout)
        cycles = re.findall(r"(?m)^((?:latency|cycles) .*): ([\d.]+)$", result.stdout)
        if short:
            yield Outcome(name, "failed", "too short: " + "\n".join(short), len(short))
        elif result.returncode or not held:
            yield Outcome(name, "failed", "\n".join(re.findall(r"(?i).*error.*", result.stderr)))
        if held:
            yield Outcome(name, "passed", "", len(held), {key: float(n) for key, n in cycles})


def check_latencies(machine: Machine) -> Iterator[Outcome]:
    if machine.is_simulator:
        reason = "needs a GPU; here the probes meet the simulator's own latencies"
        yield Outcome("the hardware's latencies", "skipped", reason)
    with machine.open() as device:
        for writer in STEPS:
            yield check_writer(machine, device, writer)
    yield from check_table(machine)
