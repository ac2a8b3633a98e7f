"""Small programs on Python's GPU libraries, each checked against the CPU."""
# mypy: disable-error-code="import-not-found, untyped-decorator"

import sys
from pathlib import Path
from typing import Any

import numpy as np

X = np.linspace(-3, 3, 1 << 22, dtype=np.float32)


def use_cupy() -> None:
    import cupy

    x = cupy.asarray(X)
    softplus = cupy.log1p(cupy.exp(x))
    np.testing.assert_allclose(softplus.get(), np.log1p(np.exp(X)), rtol=1e-5)
    np.testing.assert_allclose(softplus.reshape(1024, -1).max(axis=1).get()[-1], 3.04859, rtol=1e-5)


def use_driver() -> None:
    import cupy

    module = cupy.cuda.function.Module()
    module.load((Path(__file__).parents[2] / "examples/saxpy.ptx").read_bytes())
    x, y = cupy.asarray(X[:1024]), cupy.asarray(X[:1024])
    module.get_function("saxpy")((4,), (256,), (np.int32(1024), np.float32(2), x, y))
    np.testing.assert_allclose(y.get(), 3 * X[:1024], rtol=1e-6)


def use_numba() -> None:
    from numba import cuda

    @cuda.jit
    def square(x: Any) -> None:
        index = cuda.grid(1)
        x[index] *= x[index]

    x = cuda.to_device(X)
    square[X.size // 256, 256](x)
    np.testing.assert_array_equal(x.copy_to_host(), X * X)


def use_torch() -> None:
    import torch

    def step(x: Any) -> Any:
        x = x.clone().requires_grad_()
        return torch.autograd.grad(model(x), x)[0]

    def loss(x: Any) -> Any:
        normalized = torch.nn.functional.layer_norm(x.sin(), x.shape[-1:])
        return torch.nn.functional.gelu(normalized).logsumexp(-1).sum()

    x = torch.from_numpy(X).reshape(1024, -1).T.contiguous()
    model = loss
    expected = step(x)
    model = torch.compile(loss)
    for _ in range(5):
        got = step(x.cuda())
    torch.testing.assert_close(got.cpu(), expected, rtol=1e-3, atol=1e-5)


def use_enable() -> None:
    import ptxopt

    assert ptxopt.enable() == ["triton", "torch", "cupy"]
    use_cupy()
    use_torch()


globals()[f"use_{sys.argv[1]}"]()
print("the results are right")
