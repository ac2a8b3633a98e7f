"""Writes kernels and their launches, for instruction forms that the corpus lacks.

Matrices hold small whole numbers, so that every result is exact.
"""

import itertools
import json
import random
import sys
from pathlib import Path

THREADS = 128
ROWS = 16
F32_EDGES = [0, 1, 0x7FFFFF, 0x800000, 0x800001, 0x3F7FFFFF, 0x3F7FFFFE, 0x3F800000, 0x3F800001]
F32_EDGES += [0x7F7FFFFF, 0x7F800000, 0x80000000, 0xBF800000, 0xFF800000, 0x7FC00000, 0x7F812345]
PICK = random.Random(1)


def sample(values, count=61):
    return ["repeat", *(PICK.choice(values) for _ in range(count))]


def metadata(nibbles):
    return sample([sum(PICK.choice(nibbles) << 4 * i for i in range(8)) for _ in range(61)])


SMALL = range(-3, 4)
INPUTS = {
    "bits": ("u32", ["bits"]),
    "f16": ("f16", sample(SMALL)),
    "bf16": ("bf16", sample(SMALL)),
    "f32": ("f32", sample(SMALL)),
    "f64": ("f64", sample(SMALL)),
    "e4m3": ("u8", sample([0, 0x38, 0x40, 0x44, 0xB8, 0xC0])),
    "e5m2": ("u8", sample([0, 0x3C, 0x40, 0x42, 0xBC, 0xC0])),
    "two_of_four": ("u32", metadata([4, 8, 9, 12, 13, 14])),
    "one_of_two": ("u32", metadata([4, 14])),
    "edges": ("u32", sample(F32_EDGES, 2039)),
}
INPUT_OF = {"tf32": "f32", "s8": "bits", "u8": "bits", "s32": "bits", "b1": "bits"}
INPUT_OF |= {"s4": "bits", "u4": "bits"}
BITS = {
    "b1": 1,
    "s4": 4,
    "u4": 4,
    "f16": 16,
    "bf16": 16,
    "tf32": 32,
    "f32": 32,
    "s32": 32,
    "f64": 64,
}


class Kernel:
    """Each thread reads and writes its own word of each row."""

    def __init__(self, name, blocks=1):
        self.name, self.blocks = name, blocks
        self.lines, self.registers, self.loads, self.rows = [], 0, 0, 0

    def emit(self, *lines):
        self.lines += [line if line.endswith(":") else line + ";" for line in lines]

    def new(self, bits=32):
        self.registers += 1
        name = f"%v{self.registers}_{bits}"
        self.emit(f".reg .{'pred' if bits == 1 else f'b{bits}'} {name}")
        return name

    def op(self, instruction, *sources, bits=32):
        result = self.new(bits)
        self.emit(f"{instruction} {', '.join(map(str, [result, *sources]))}")
        return result

    def load(self, kind, bits=32):
        self.loads += 1
        offset = self.loads % ROWS * THREADS * 4
        base = self.op(
            "mad.wide.u32", "%thread", bits // 8, f"%{INPUT_OF.get(kind, kind)}", bits=64
        )
        return self.op(f"ld.global.b{bits}", f"[{base}+{offset}]", bits=bits)

    def fragment(self, kind, elements):
        """A warp's registers for a matrix of so many elements."""
        bits = 64 if kind == "f64" else 32
        return [self.load(kind, bits) for _ in range(elements * BITS.get(kind, 8) // 32 // bits)]

    def keep(self, *values):
        for value in values:
            if value.endswith("_64"):
                halves = [self.new(), self.new()]
                self.emit(f"mov.b64 {group(halves)}, {value}")
                self.keep(*halves)
                continue
            if value.endswith("_16"):
                value = self.op("cvt.u32.u16", value)
            if value.endswith("_1"):
                value = self.op("selp.u32", 1, 0, value)
            self.emit(f"st.global.b32 [%out+{self.rows * THREADS * self.blocks * 4}], {value}")
            self.rows += 1

    def fill_shared(self, kind, offset, rows):
        for row in range(rows):
            self.emit(f"st.shared.b32 [%mine+{offset + row * THREADS * 4}], {self.load(kind)}")
        self.emit("fence.proxy.async", "bar.sync 0")

    def keep_shared(self, offset, rows):
        for row in range(rows):
            self.keep(self.op("ld.shared.b32", f"[%mine+{offset + row * THREADS * 4}]"))

    def wait(self, barrier, parity=0):
        label = f"wait{len(self.lines)}"
        self.emit(f"{label}:")
        done = self.op("mbarrier.try_wait.parity.shared.b64", f"[{barrier}]", parity, bits=1)
        self.emit(f"@!{done} bra {label}")

    def write(self, folder):
        names = ["out", *INPUTS]
        head = [f".reg .b64 {', '.join('%' + name for name in names)}"]
        head += [f"ld.param.u64 %{name}, [{name}]" for name in names]
        head += [
            ".shared .align 1024 .b8 tile[33792]",
            ".reg .b32 %thread, %tile, %mine",
            ".reg .pred %first",
            "mov.u32 %thread, %tid.x",
            "mov.u32 %mine, %ctaid.x",
            f"mad.lo.u32 %mine, %mine, {THREADS}, %thread",
            "mad.wide.u32 %out, %mine, 4, %out",
            "setp.eq.u32 %first, %thread, 0",
            "mov.u32 %tile, tile",
            "add.u32 %tile, %tile, 1023",
            "and.b32 %tile, %tile, -1024",
            "mad.lo.u32 %mine, %thread, 4, %tile",
        ]
        cluster = ".reqnctapercluster 3\n" if self.blocks > 1 else ""
        (folder / f"{self.name}.ptx").write_text(
            f".version 8.7\n.target sm_90a\n.address_size 64\n.visible .entry {self.name}("
            + ", ".join(f".param .u64 {name}" for name in names)
            + f")\n{cluster}{{\n"
            + "\n".join([line + ";" for line in head] + self.lines)
            + "\n}\n"
        )
        args = [{"type": "u32", "count": self.rows * THREADS * self.blocks, "output": True}]
        args += [{"type": kind, "count": 16384, "fill": fill} for kind, fill in INPUTS.values()]
        launch = {"grid": [self.blocks], "block": [THREADS], "args": args}
        (folder / f"{self.name}.json").write_text(
            json.dumps({"kernel": self.name, "check": launch})
        )


def group(registers):
    return "{" + ", ".join(registers) + "}"


def sparsity(k, kind, selector):
    return f", {k.load('one_of_two' if kind == 'tf32' else 'two_of_four')}, {selector}"


def multiply(k, m, depth, a, c, b=None, selector=None, suffix=""):
    sparse = selector is not None
    factors = [k.fragment(a, m * depth // (1 + sparse)), k.fragment(b or a, 8 * depth)]
    sums = k.fragment(c, m * 8)
    k.emit(
        f"mma{'.sp::ordered_metadata' * sparse}.sync.aligned.m{m}n8k{depth}.row.col"
        f".{c}.{a}.{b or a}.{c}{suffix} {', '.join(map(group, [sums, *factors, sums]))}"
        + (sparsity(k, a, selector) if sparse else "")
    )
    k.keep(*sums)


def mma(k):
    for depth, (a, c) in itertools.product([8, 16], [("f16", "f16"), ("bf16", "f32")]):
        multiply(k, 16, depth, a, c)
    for depth in (4, 8):
        multiply(k, 16, depth, "tf32", "f32")
    for m, depth in [(8, 16), (16, 16), (16, 32)]:
        multiply(k, m, depth, "s8", "s32", "u8")
    for m, depth in [(8, 128), (16, 128), (16, 256)]:
        multiply(k, m, depth, "b1", "s32", suffix=".and.popc")
    for m, depth in [(8, 4), (16, 4), (16, 8), (16, 16)]:
        multiply(k, m, depth, "f64", "f64")
    k.keep(k.op("movmatrix.sync.aligned.m8n8.trans.b16", k.load("bits")))


def sparse_mma(k):
    for depth, selector in [(16, 0), (16, 3), (32, 0), (32, 1)]:
        multiply(k, 16, depth, "f16", "f32", selector=selector)
        multiply(k, 16, depth // 2, "tf32", "f32", selector=selector)
    for depth, selector in [(32, 0), (32, 1), (64, 0)]:
        multiply(k, 16, depth, "s8", "s32", selector=selector)


def narrow_sparse_mma(k):
    for a, b in itertools.product(["e4m3", "e5m2"], repeat=2):
        multiply(k, 16, 64, a, "f32", b, selector=0)
    for depth, selector in [(64, 0), (64, 1), (128, 0)]:
        multiply(k, 16, depth, "s4", "s32", "u4", selector)
        multiply(k, 16, depth, "u4", "s32", "s4", selector, ".satfinite")


def multimem(k):
    """The simulator takes any global address for a multicast one."""
    for form, kind, bits, count in [
        ("add.u32", "bits", 32, 1), ("max.s32", "bits", 32, 1), ("min.s64", "bits", 64, 1),
        ("xor.b64", "bits", 64, 1), ("add.f32", "f32", 32, 1), ("add.v4.f32", "f32", 32, 4),
        ("add.f64", "f64", 64, 1), ("add.bf16x2", "bf16", 32, 1), ("min.v8.f16", "f16", 16, 8),
        ("max.v2.f16x2", "f16", 32, 2),
    ]:  # fmt: skip
        rows, elements = bits * count // 32, form.split(".", 1)[1]
        mine = k.op("mad.wide.u32", "%thread", 4 * rows - 4, "%out", bits=64)
        place = f"[{mine}+{k.rows * THREADS * 4}]"
        k.rows += rows
        first, second, results = ([k.load(kind, bits) for _ in range(count)] for _ in range(3))
        operand = group if count > 1 else "".join
        k.emit(
            f"multimem.st.relaxed.sys.{elements} {place}, {operand(first)}",
            f"multimem.red.release.gpu.global.{form} {place}, {operand(second)}",
            f"multimem.ld_reduce.acquire.sys.{form} {operand(results)}, {place}",
        )
        k.keep(*results)


def describe(k, offset, swizzle):
    address = k.op("bfe.u32", k.op("add.u32", "%tile", offset), 4, 14)
    fields = swizzle << 62 | (1024 >> 4) << 32 | (2048 >> 4) << 16
    return k.op("or.b64", k.op("cvt.u64.u32", address, bits=64), hex(fields), bits=64)


def multiply_group(k, a, c, swizzle, options, in_registers=False, selector=None, columns=24):
    sparse = selector is not None
    depth = 256 // BITS.get(a, 8)
    sums = k.fragment(c, 16 * columns)
    left = group(k.fragment(a, 16 * depth)) if in_registers else describe(k, 0, swizzle)
    operands = f"{group(sums)}, {left}, {describe(k, 16384, swizzle)}"
    operands += sparsity(k, a, selector) if sparse else ""
    k.emit(
        "wgmma.fence.sync.aligned",
        f"wgmma.mma_async{'.sp' * sparse}.sync.aligned.m64n{columns}k{depth << sparse}"
        f".{c}.{a}.{a}{'.and.popc' * (a == 'b1')} {operands}, 1{options}",
        "wgmma.commit_group.sync.aligned",
        "wgmma.wait_group.sync.aligned 0",
    )
    k.keep(*sums)


def refill(k, kind):
    k.emit("bar.sync 0")
    k.fill_shared(kind, 0, 64)


def wgmma(k):
    refill(k, "f16")
    for swizzle, transposes in itertools.product(range(4), ["0, 0", "1, 1"]):
        multiply_group(k, "f16", "f32", swizzle, f", 1, -1, {transposes}")
    multiply_group(k, "f16", "f16", 1, ", -1, 1, 0", in_registers=True)
    for a, c, options in [("tf32", "f32", ", 1, 1"), ("e5m2", "f32", ", 1, 1"), ("b1", "s32", "")]:
        refill(k, a)
        multiply_group(k, a, c, 2, options, in_registers=a == "tf32")


def sparse_wgmma(k):
    refill(k, "f16")
    for swizzle, selector in [(0, 0), (1, 1)]:
        multiply_group(k, "f16", "f32", swizzle, ", 1, 1, 0, 0", selector=selector)
    multiply_group(k, "f16", "f32", 1, ", 1, 1, 1", in_registers=True, selector=0)
    for a, c, options in [("tf32", "f32", ", 1, 1"), ("e4m3", "f32", ", 1, 1"), ("u8", "s32", "")]:
        refill(k, a)
        multiply_group(k, a, c, 1, options, selector=0)


def flush_to_zero(k):
    for rounding in ("rn", "rp"):
        for _ in range(8):
            a, b, c = (k.load("edges") for _ in range(3))
            k.keep(k.op(f"mul.{rounding}.ftz.f32", a, b), k.op(f"fma.{rounding}.ftz.f32", a, b, c))
        low = k.op("and.b32", k.load("bits"), 0x3FFFFFFF)
        tiny = k.op("mov.b64", group([k.op("not.b32", low), "0x380fffff"]), bits=64)
        k.keep(k.op(f"cvt.{rounding}.ftz.f32.f64", tiny))


def payloads(k):
    for _ in range(4):
        high = [k.op("or.b32", k.load("edges"), 0x700000) for _ in range(3)]
        a, b, c = (k.op("mov.b64", group([k.load("bits"), word]), bits=64) for word in high)
        k.keep(k.op("add.rn.f64", a, b, bits=64), k.op("mul.rn.f64", a, b, bits=64))
        k.keep(k.op("fma.rn.f64", a, b, c, bits=64), k.op("cvt.rni.f64.f64", a, bits=64))
        k.keep(k.op("cvt.rn.f32.f64", a), k.op("cvt.f64.f32", k.load("edges"), bits=64))
        k.keep(k.op("cvt.rn.f16.f64", a, bits=16), k.op("cvt.f32.f16", k.load("bits", 16)))


def three_halves(k):
    for name in ("min.f16x2", "max.NaN.bf16x2", "max.ftz.f16x2"):
        k.keep(k.op(name, k.op(name, k.load("bits"), k.load("edges")), k.load("bits")))


def mbarriers(k):
    barrier = k.op("mad.lo.u32", "%thread", 8, "%tile")
    k.emit(f"mbarrier.init.shared.b64 [{barrier}], 7")
    state = k.op("mbarrier.arrive.noComplete.shared.b64", f"[{barrier}]", 2, bits=64)
    k.keep(k.op("mbarrier.pending_count.b64", state))
    steps = [
        "arrive_drop.shared.b64 _, [{}], 2",
        "expect_tx.shared.b64 [{}], 5",
        "arrive.shared.b64 _, [{}], 3",
        "complete_tx.shared.b64 [{}], 5",
        "arrive_drop.expect_tx.shared.b64 _, [{}], 0",
        "arrive.shared.b64 _, [{}], 4",
    ]
    for step in steps:
        k.emit("mbarrier." + step.format(barrier))
        k.keep(k.op("mbarrier.test_wait.shared.b64", f"[{barrier}]", state, bits=1))


def partial_copies(k):
    target = k.op("mad.lo.u32", "%thread", 16, "%tile")
    source = k.op("mad.wide.u32", "%thread", 16, "%bits", bits=64)
    size = k.op("rem.u32", "%thread", 17)
    k.emit(f"cp.async.cg.shared.global [{target}], [{source}], 16, {size}")
    k.emit("cp.async.wait_all", "bar.sync 0")
    k.keep_shared(0, 4)


def clusters(k):
    names = "clusterid.x nclusterid.x cluster_ctaid.x cluster_nctaid.x cluster_ctarank"
    names += " cluster_nctarank total_smem_size dynamic_smem_size"
    k.keep(*(k.op("mov.u32", f"%{name}") for name in names.split()))
    k.keep(k.op("mov.pred", "%is_explicit_cluster", bits=1))
    rank, barrier = k.op("mov.u32", "%cluster_ctarank"), k.op("add.u32", "%tile", 4096)
    k.emit(f"@%first mbarrier.init.shared.b64 [{barrier}], 1")
    k.fill_shared("bits", 0, 6)
    k.emit(f"@%first mbarrier.arrive.expect_tx.shared.b64 _, [{barrier}], 2048")
    k.emit("barrier.cluster.arrive", "barrier.cluster.wait")
    peer = k.op("rem.u32", k.op("add.u32", rank, 1), 3)
    word, tile, signal = (
        k.op("mapa.shared::cluster.u32", x, peer) for x in ("%mine", "%tile", barrier)
    )
    k.keep(k.op("getctarank.shared::cluster.u32", word))
    leader = k.op("setp.eq.and.u32", rank, 0, "%first", bits=1)
    counted = "mbarrier::complete_tx::bytes"
    k.emit(
        f"st.async.weak.shared::cluster.{counted}.u32 [{word}], {rank}, [{signal}]",
        f"red.async.relaxed.cluster.shared::cluster.{counted}.min.s32 [{word}+512], 77, [{signal}]",
        f"@{leader} cp.async.bulk.shared::cluster.global.{counted}.multicast::cluster "
        f"[%tile+1024], [%f16], 512, [{barrier}], 7",
        f"@%first cp.reduce.async.bulk.shared::cluster.shared::cta.{counted}.add.u32 "
        f"[{tile}+1536], [%tile+2048], 512, [{signal}]",
    )
    k.wait(barrier)
    k.keep_shared(0, 4)
    k.emit("barrier.cluster.arrive", "barrier.cluster.wait")


def bulk_reductions(k):
    for kind, operation in [("f16", "add.noftz.f16"), ("f32", "add.f32"), ("bits", "max.s64")]:
        target = k.op("add.u64", "%out", k.rows * THREADS * 4, bits=64)
        k.keep(k.load(kind))
        k.fill_shared(kind, 0, 1)
        k.emit(
            f"@%first cp.reduce.async.bulk.global.shared::cta.bulk_group.{operation} "
            f"[{target}], [%tile], 512",
            "cp.async.bulk.commit_group",
            "cp.async.bulk.wait_group 0",
            "bar.sync 0",
        )


def split_collectives(k):
    """The two sides of a branch meet in instructions at different addresses."""
    value, result = k.load("bits"), k.new()
    odd = k.op("setp.ne.u32", k.op("and.b32", "%thread", 1), 0, bits=1)
    k.emit(f"@{odd} bra odd", f"st.shared.b32 [%mine], {value}", "barrier.sync 1")
    k.emit(f"ld.shared.b32 {result}, [%mine+4]", "bra join", "odd:")
    k.emit(
        "st.shared.b32 [%mine], %thread", "barrier.sync 1", f"ld.shared.b32 {result}, [%mine+-4]"
    )
    k.emit("join:")
    k.keep(result)
    k.emit(f"@{odd} bra odd2", f"shfl.sync.bfly.b32 {result}, {value}, 1, 31, -1", "bra join2")
    k.emit("odd2:", f"shfl.sync.bfly.b32 {result}, %thread, 3, 31, -1")
    k.keep(result)
    k.emit("join2:")
    k.keep(result)


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for build in (
        mma, sparse_mma, wgmma, sparse_wgmma, flush_to_zero, payloads, three_halves, mbarriers,
        partial_copies, clusters, bulk_reductions, split_collectives, narrow_sparse_mma, multimem,
    ):  # fmt: skip
        kernel = Kernel(build.__name__, blocks=6 if build is clusters else 1)
        build(kernel)
        kernel.write(folder)


if __name__ == "__main__":
    main()
