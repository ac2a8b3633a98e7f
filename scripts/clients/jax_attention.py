"""Compares an attention layer and its gradient on the GPU and the CPU.

With --no-gpu it only compiles them for an H100.
"""
# mypy: disable-error-code="import-not-found"

import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import topologies

SHAPE = (3, 96, 64)
# What XLA would ask an H100.
H100 = """
gpu_device_info {
  threads_per_block_limit: 1024 threads_per_warp: 32 threads_per_core_limit: 2048 core_count: 132
  shared_memory_per_block: 49152 shared_memory_per_block_optin: 232448
  shared_memory_per_core: 233472 registers_per_core_limit: 65536 registers_per_block_limit: 65536
  block_dim_limit_x: 2147483647 block_dim_limit_y: 65535 block_dim_limit_z: 65535
  fpus_per_core: 128 clock_rate_ghz: 1.98 memory_bandwidth: 3350000000000
  l2_cache_size: 52428800 device_memory_size: 85000000000 cuda_compute_capability { major: 9 }
}
platform_name: "CUDA"
"""


def loss(inputs: jax.Array) -> jax.Array:
    queries, keys, values = inputs
    # Written as sums, the products stay in XLA's own kernels and do not go to cuBLAS.
    scores = (queries[:, None] * keys[None]).sum(-1) / 8
    weights = jax.nn.softmax(jnp.where(jnp.tri(len(keys), dtype=bool), scores, -jnp.inf))
    mixed = jax.nn.gelu((weights[..., None] * values[None]).sum(1))
    return jnp.log1p(jnp.cumsum(jax.nn.standardize(mixed), 0) ** 2).sum()


def main() -> None:
    step = jax.jit(jax.value_and_grad(loss))
    if "--no-gpu" in sys.argv:
        gpu = topologies.get_topology_desc("h100", "cuda", target_config=H100, topology="1x1x1")
        place = jax.sharding.SingleDeviceSharding(gpu.devices[0])
        step.lower(jax.ShapeDtypeStruct(SHAPE, jnp.float32, sharding=place)).compile()
        print("the layer compiles")
        return
    inputs = np.random.default_rng(1).standard_normal(SHAPE, np.float32)
    on_gpu, on_cpu = (step(jax.device_put(inputs, jax.devices(kind)[0])) for kind in ("gpu", "cpu"))
    for ours, right in zip(on_gpu, on_cpu, strict=True):
        np.testing.assert_allclose(ours, right, rtol=1e-3, atol=1e-3 * np.abs(right).max())
    print("the loss and its gradient are the CPU's")


if __name__ == "__main__":
    main()
