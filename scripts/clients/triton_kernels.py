"""Runs a matrix product and a softmax through Triton's JIT. With --no-gpu it only compiles them."""
# mypy: disable-error-code="import-not-found, import-untyped, untyped-decorator"

import sys

import triton
import triton.language as tl

TILE = tl.constexpr(64)
ROW = tl.constexpr(512)


@triton.jit
def product(a: tl.tensor, b: tl.tensor, c: tl.tensor, size: tl.tensor) -> None:
    within = tl.arange(0, TILE)
    rows = (tl.program_id(0) * TILE + within)[:, None] * size
    columns = (tl.program_id(1) * TILE + within)[None, :]
    sums = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, size, TILE):
        left = tl.load(a + rows + (start + within)[None, :])
        right = tl.load(b + (start + within)[:, None] * size + columns)
        sums = tl.dot(left, right, sums)
    tl.store(c + rows + columns, sums)


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, size: tl.tensor) -> None:
    columns = tl.arange(0, ROW)
    at = tl.program_id(0) * size + columns
    row = tl.load(x + at, columns < size, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + at, powers / tl.sum(powers), columns < size)


def compile_ahead() -> None:
    hopper = triton.backends.compiler.GPUTarget("cuda", 90, 32)
    for kernel, types in (product, ["*fp16", "*fp16", "*fp32"]), (softmax, ["*fp32", "*fp32"]):
        signature = dict(zip(kernel.arg_names, [*types, "i32"], strict=True))
        aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(signature))}
        triton.compile(triton.compiler.ASTSource(kernel, signature, attrs=aligned), hopper)
    print("two kernels compile")


def run() -> None:
    import torch

    size = 320
    a, b = torch.randint(-3, 4, (2, size, size)).float()
    c, y = torch.empty(2, size, size, device="cuda")
    product[size // TILE.value, size // TILE.value](a.half().cuda(), b.half().cuda(), c, size)
    torch.testing.assert_close(c.cpu(), a @ b, rtol=0, atol=0)
    softmax[(size,)](a.cuda(), y, size)
    torch.testing.assert_close(y.cpu(), a.softmax(1))
    print("the product and the softmax are right")


if __name__ == "__main__":
    compile_ahead() if "--no-gpu" in sys.argv else run()
