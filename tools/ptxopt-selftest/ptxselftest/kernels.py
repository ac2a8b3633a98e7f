"""Kernels of bench/kernels, written again in PTX, since the test has no CUDA compiler.

Each takes the launches of its namesake and gives the same results, bit for bit.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce

Operand = str | int


class Builder:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.parameters: list[str] = []
        self.directives = self.variables = ""

    def emit(self, *statements: str) -> None:
        self.lines += [f"{statement};" for statement in statements]

    def new(self, kind: str) -> str:
        name = f"%v{len(self.lines)}"
        self.emit(f".reg .{kind} {name}")
        return name

    def op(self, opcode: str, *sources: Operand, into: str = "") -> str:
        is_wide = opcode.endswith("64") and "cvt.u32" not in opcode or ".wide" in opcode
        into = into or self.new("pred" if "setp" in opcode else "b64" if is_wide else "b32")
        self.emit(f"{opcode} {', '.join(map(str, [into, *sources]))}")
        return into

    def take(self, *kinds: str) -> list[str]:
        """The parameters. Those of 64 bits point to global memory."""
        self.parameters = [f".param .{kind} p{index}" for index, kind in enumerate(kinds)]
        values = [self.op(f"ld.param.{kind}", f"[p{index}]") for index, kind in enumerate(kinds)]
        return [
            self.op("cvta.to.global.u64", value) if kind == "u64" else value
            for kind, value in zip(kinds, values, strict=True)
        ]

    def special(self, *names: str) -> list[str]:
        return [self.op("mov.u32", f"%{name}") for name in names]

    def grid_index(self, limit: str = "") -> str:
        """Threads from `limit` on return."""
        index = self.op("mad.lo.s32", *self.special("ctaid.x", "ntid.x", "tid.x"))
        if limit:
            self.emit(f"@{self.op('setp.ge.s32', index, limit)} ret")
        return index

    def at(self, base: str, index: str, size: int = 4) -> str:
        return f"[{self.op('add.s64', base, self.op('mul.wide.s32', index, size))}]"

    def array(self, space: str, name: str, size: int) -> str:
        self.emit(f".{space} .align 16 .b8 {name}[{size}]")
        return self.op("mov.u32" if space == "shared" else "mov.u64", name)

    def load_vector(self, opcode: str, address: str) -> list[str]:
        words = [self.new("b32") for _ in range(4)]
        self.emit(f"{opcode}.v4.b32 {{{', '.join(words)}}}, {address}")
        return words

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        end = f"end{len(self.lines)}"
        self.emit(f"@!{condition} bra {end}")
        yield
        self.lines.append(f"{end}:")

    @contextmanager
    def loop(self, start: Operand, stop: Operand, step: Operand = 1) -> Iterator[str]:
        counter = self.op("mov.b32", start)
        with self.when(self.op("setp.lt.s32", counter, stop)):
            top = f"top{len(self.lines)}"
            self.lines.append(f"{top}:")
            yield counter
            self.op("add.s32", counter, step, into=counter)
            self.emit(f"@{self.op('setp.lt.s32', counter, stop)} bra {top}")

    def render(self, name: str) -> str:
        signature = f".visible .entry {name}({', '.join(self.parameters)}) {self.directives}"
        return "\n".join([self.variables, signature, "{", *self.lines, "ret;", "}\n"])


def saxpy(k: Builder) -> None:
    n, a, x, y = k.take("u32", "f32", "u64", "u64")
    i = k.grid_index(n)
    target = k.at(y, i)
    total = k.op("fma.rn.f32", a, k.op("ld.global.f32", k.at(x, i)), k.op("ld.global.f32", target))
    k.emit(f"st.global.f32 {target}, {total}")


def histogram(k: Builder) -> None:
    words, data, counts = k.take("u32", "u64", "u64")
    bins, [thread] = k.array("shared", "bins", 8 * 1024), k.special("tid.x")
    column = k.op("mad.lo.s32", thread, 4, bins)
    k.emit(*(f"st.shared.u32 [{column}+{1024 * warp}], 0" for warp in range(8)), "bar.sync 0")
    mine = k.op("mad.lo.s32", k.op("shr.u32", thread, 5), 1024, bins)
    with k.loop(k.grid_index(), words, k.op("mul.lo.s32", *k.special("nctaid.x", "ntid.x"))) as i:
        word = k.op("ld.global.nc.u32", k.at(data, i))
        for shift in range(0, 32, 8):
            place = k.op("mad.lo.s32", k.op("bfe.u32", word, shift, 8), 4, mine)
            k.op("atom.shared.add.u32", f"[{place}]", 1)
    k.emit("bar.sync 0")
    parts = [k.op("ld.shared.u32", f"[{column}+{1024 * warp}]") for warp in range(8)]
    total = reduce(lambda a, b: k.op("add.s32", a, b), parts)
    with k.when(k.op("setp.ne.s32", total, 0)):
        k.op("atom.global.add.u32", k.at(counts, thread), total)


def divmod_(k: Builder) -> None:
    n, first, second, wide, narrow = k.take("u32", "u64", "u64", "u64", "u64")
    i = k.grid_index(n)
    a, b = (k.op("ld.global.nc.u64", k.at(base, i, 8)) for base in (first, second))

    def low_bits(value: str, mask: int) -> str:
        return k.op("and.b32", k.op("cvt.u32.u64", value), mask)

    def divide(bits: int, x: str, y: str, for_zero: int, constants: list[int], out: str) -> None:
        y = k.op(f"selp.b{bits}", for_zero, y, k.op(f"setp.eq.s{bits}", y, 0))
        size, half = k.op(f"abs.s{bits}", y), k.op(f"shr.u{bits}", x, 1)
        rows: list[list[tuple[str, str, Operand]]] = [
            [("div.s", x, y), ("rem.u", x, size), ("div.s", x, constants[0])],
            [("rem.s", x, y), ("div.u", half, size), ("rem.u", x, constants[1])],
        ]
        for index, terms in zip((i, k.op("add.s32", n, i)), rows, strict=True):
            values = [k.op(f"{opcode}{bits}", left, right) for opcode, left, right in terms]
            mixed = reduce(lambda u, v: k.op(f"xor.b{bits}", u, v), values)
            k.emit(f"st.global.b{bits} {k.at(out, index, bits // 8)}, {mixed}")

    x = k.op("shr.s64", k.op("shr.s64", a, 1), low_bits(a, 39))
    divide(64, x, k.op("shr.s64", b, low_bits(b, 63)), 3, [1000003, 10000000019], wide)
    p, q = (k.op("cvt.u32.u64", k.op("shr.s64", value, 8)) for value in (a, b))
    divide(32, k.op("shr.s32", p, 1), k.op("shr.s32", q, low_bits(b, 31)), 5, [7, 1000], narrow)


def scan_rows(k: Builder) -> None:
    k.variables = ".extern .shared .align 4 .b8 totals[];"
    columns, source, target = k.take("u32", "u64", "u64")
    thread, threads, block = k.special("tid.x", "ntid.x", "ctaid.x")
    lane, warp = k.op("and.b32", thread, 31), k.op("shr.u32", thread, 5)
    warps, totals = k.op("shr.u32", threads, 5), k.op("mov.u32", "totals")
    of_lane, of_warp, end = (k.op("mad.lo.s32", index, 4, totals) for index in (lane, warp, warps))

    def scan(value: str) -> str:
        for offset in (1, 2, 4, 8, 16):
            below = k.op("shfl.sync.up.b32", value, offset, 0, -1)
            addend = k.op("selp.b32", below, 0, k.op("setp.ge.s32", lane, offset))
            value = k.op("add.s32", value, addend)
        return value

    def load_or_zero(condition: str, space: str, address: str) -> str:
        return k.op(f"@{condition} ld.{space}.u32", address, into=k.op("mov.b32", 0))

    carry = k.op("mov.b32", 0)
    with k.loop(0, columns, threads) as base:
        i = k.op("add.s32", base, thread)
        inside, element = k.op("setp.lt.s32", i, columns), k.op("mad.lo.s32", block, columns, i)
        value = scan(load_or_zero(inside, "global.nc", k.at(source, element)))
        k.emit(f"@{k.op('setp.eq.s32', lane, 31)} st.shared.u32 [{of_warp}], {value}", "bar.sync 0")
        with k.when(k.op("setp.eq.s32", warp, 0)):
            is_warp = k.op("setp.lt.s32", lane, warps)
            total = scan(load_or_zero(is_warp, "shared", f"[{of_lane}]"))
            k.emit(f"@{is_warp} st.shared.u32 [{of_lane}], {total}")
        k.emit("bar.sync 0")
        with k.when(inside):
            before = load_or_zero(k.op("setp.ne.s32", warp, 0), "shared", f"[{of_warp}+-4]")
            total = k.op("add.s32", k.op("add.s32", carry, value), before)
            k.emit(f"st.global.u32 {k.at(target, element)}, {total}")
        k.op("add.s32", carry, k.op("ld.shared.u32", f"[{end}+-4]"), into=carry)
        k.emit("bar.sync 0")


def barrier_matmul(k: Builder) -> None:
    k.directives = ".maxntid 256"
    n, depth, a, b, c = k.take("u32", "u32", "u64", "u64", "u64")
    a_row, b_row = 4 * 68, 4 * 64
    a_tile, b_tile = k.array("shared", "left", 16 * a_row), k.array("shared", "right", 16 * b_row)
    [t] = k.special("tid.x")
    tx, ty = k.op("and.b32", t, 15), k.op("shr.u32", t, 4)
    left, top = (k.op("shl.b32", block, 6) for block in k.special("ctaid.x", "ctaid.y"))
    a_slot = k.op("mad.lo.s32", tx, a_row, k.op("mad.lo.s32", ty, 4, a_tile))
    b_slot = k.op("mad.lo.s32", t, 4, b_tile)
    a_start = k.op("mad.lo.s32", k.op("add.s32", top, ty), depth, tx)
    b_column = k.op("add.s32", left, k.op("and.b32", t, 63))
    b_start = k.op("mad.lo.s32", k.op("shr.u32", t, 6), n, b_column)
    rows, columns = k.op("mad.lo.s32", ty, 16, a_tile), k.op("mad.lo.s32", tx, 16, b_tile)
    sums = [k.op("mov.b32", 0) for _ in range(16)]
    with k.loop(0, depth, 16) as first:
        for e in range(4):
            in_a = k.op("mad.lo.s32", depth, 16 * e, k.op("add.s32", a_start, first))
            in_b = k.op("mad.lo.s32", k.op("add.s32", first, 4 * e), n, b_start)
            for slot, address in (
                (f"[{a_slot}+{64 * e}]", k.at(a, in_a)),
                (f"[{b_slot}+{4 * b_row * e}]", k.at(b, in_b)),
            ):
                k.emit(f"st.shared.f32 {slot}, {k.op('ld.global.nc.f32', address)}")
        k.emit("bar.sync 0")
        for step in range(16):
            x = k.load_vector("ld.shared", f"[{rows}+{step * a_row}]")
            y = k.load_vector("ld.shared", f"[{columns}+{step * b_row}]")
            for e, total in enumerate(sums):
                k.op("fma.rn.f32", x[e // 4], y[e % 4], total, into=total)
        k.emit("bar.sync 0")
    corner = k.op("mad.lo.s32", k.op("mad.lo.s32", ty, 4, top), n, k.op("mad.lo.s32", tx, 4, left))
    for e, total in enumerate(sums):
        index = k.op("add.s32", k.op("mad.lo.s32", n, e // 4, corner), e % 4)
        k.emit(f"st.global.f32 {k.at(c, index)}, {total}")


def keccak_constants() -> Iterator[int]:
    state = 1
    for _ in range(24):
        constant = 0
        for bit in range(7):
            constant |= (state & 1) << 2**bit - 1
            state = (state << 1 ^ (state >> 7) * 0x71) % 256
        yield constant


def spill_keccak(k: Builder) -> None:
    k.directives = ".maxntid 256 .minnctapersm 4"
    k.variables = f".const .b64 constants[24] = {{{', '.join(map(hex, keccak_constants()))}}};"
    n, blocks, message, digest = k.take("u32", "u32", "u64", "u64")
    i = k.grid_index(n)
    state = [k.op("mov.b64", 0) for _ in range(25)]

    def xor(*values: str) -> str:
        return reduce(lambda a, b: k.op("xor.b64", a, b), values)

    def rotate(value: str, by: int) -> str:
        return k.op("or.b64", k.op("shl.b64", value, by), k.op("shr.u64", value, 64 - by))

    with k.loop(0, blocks) as block:
        for w in range(17):
            index = k.op("mad.lo.s32", k.op("mad.lo.s32", block, 17, w), n, i)
            word = k.op("ld.global.nc.u64", k.at(message, index, 8))
            k.op("xor.b64", state[w], word, into=state[w])
        with k.loop(0, 24) as round_:
            parity = [xor(*state[x::5]) for x in range(5)]
            theta = [xor(parity[x - 1], rotate(parity[(x + 1) % 5], 1)) for x in range(5)]
            a = [xor(word, theta[w % 5]) for w, word in enumerate(state)]
            b, x, y = list(a), 1, 0
            for t in range(24):
                word = rotate(a[x + 5 * y], (t + 1) * (t + 2) // 2 % 64)
                x, y = y, (2 * x + 3 * y) % 5
                b[x + 5 * y] = word
            for w in range(25):
                second, third = (b[w // 5 * 5 + (w + step) % 5] for step in (1, 2))
                mask = k.op("and.b64", k.op("not.b64", second), third)
                k.op("xor.b64", b[w], mask, into=state[w])
            constant = k.op("ld.const.u64", k.at(k.op("mov.u64", "constants"), round_, 8))
            k.op("xor.b64", state[0], constant, into=state[0])
    for w in range(4):
        k.emit(f"st.global.u64 {k.at(digest, k.op('mad.lo.s32', n, w, i), 8)}, {state[w]}")


def ilp_binary_gcd(k: Builder) -> None:
    k.directives = ".maxntid 128"
    n, first, second, out = k.take("u32", "u64", "u64", "u64")
    threads = k.op("mul.lo.s32", *k.special("nctaid.x", "ntid.x"))
    with k.loop(
        k.grid_index(), k.op("mad.lo.s32", threads, -3, n), k.op("shl.b32", threads, 2)
    ) as i:
        chains = []
        for chain in range(4):
            index = k.op("mad.lo.s32", threads, chain, i)
            a, b = (k.op("ld.global.nc.u32", k.at(base, index)) for base in (first, second))
            chains.append((index, a, k.op("or.b32", b, 1), k.op("mov.b32", 0)))
        with k.loop(0, 64, 4):
            for _, a, b, swaps in chains * 4:
                odd = k.op("setp.ne.u32", k.op("and.b32", a, 1), 0)
                swap = k.op("setp.lt.and.u32", a, b, odd)
                larger = k.op("selp.b32", b, a, swap)
                k.op("selp.b32", a, b, swap, into=b)
                k.op("add.s32", swaps, k.op("selp.b32", 1, 0, swap), into=swaps)
                k.op("shr.u32", k.op("sub.s32", larger, k.op("selp.b32", b, 0, odd)), 1, into=a)
        for index, _, b, swaps in chains:
            k.emit(f"st.global.v2.u32 {k.at(out, index, 8)}, {{{b}, {swaps}}}")


KERNELS: dict[str, Callable[[Builder], None]] = {
    build.__name__.rstrip("_"): build
    for build in (
        saxpy,
        histogram,
        divmod_,
        scan_rows,
        barrier_matmul,
        spill_keccak,
        ilp_binary_gcd,
    )
}


def write_kernel(name: str) -> str:
    """The PTX, without its header."""
    builder = Builder()
    KERNELS[name](builder)
    return builder.render(name)
