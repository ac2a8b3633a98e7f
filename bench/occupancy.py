"""Two outside answers to how many blocks of a kernel an SM holds."""

import ctypes
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

MAX_DYNAMIC_SHARED_SIZE_BYTES = 8
DEFAULT_SHARED_LIMIT = 48 << 10
RESERVED_SHARED_BYTES = 1024

CALCULATOR = """
#include <cuda_occupancy.h>
extern "C" int countBlocks(int registers, int shared, int barriers, int threads, int dynamic) {
  cudaOccDeviceProp h100;
  h100.computeMajor = 9;
  h100.maxThreadsPerBlock = 1024;
  h100.maxThreadsPerMultiprocessor = 2048;
  h100.regsPerBlock = h100.regsPerMultiprocessor = 65536;
  h100.warpSize = 32;
  h100.numSms = 132;
  h100.sharedMemPerBlock = 48 << 10;
  h100.sharedMemPerBlockOptin = 227 << 10;
  h100.sharedMemPerMultiprocessor = 228 << 10;
  h100.reservedSharedMemPerBlock = 1024;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = registers;
  kernel.sharedSizeBytes = shared;
  kernel.numBlockBarriers = barriers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = dynamic;
  cudaOccDeviceState state;
  cudaOccResult result;
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &h100, &kernel, &state, threads, dynamic))
    return -1;
  return result.activeBlocksPerMultiprocessor;
}
"""


class Header:
    """The toolkit's cuda_occupancy.h, on the resources that cuobjdump finds. It needs no GPU."""

    name = "cuda_occupancy.h"

    def __init__(self, folder: Path) -> None:
        if not shutil.which("nvcc"):
            raise SystemExit("with no GPU, this needs the CUDA toolkit")
        source, library = folder / "calculator.cpp", folder / "calculator.so"
        source.write_text(CALCULATOR)
        command = ["nvcc", "-shared", "-cudart=none", "-Xcompiler=-fPIC"]
        subprocess.run([*command, source, "-o", library], check=True)
        self.library = ctypes.CDLL(str(library))

    def count_blocks(self, cubin: Path, kernel: dict[str, Any], sizes: list[int]) -> list[int]:
        listing = subprocess.check_output(["cuobjdump", "-res-usage", cubin], text=True)
        pattern = rf"Function {re.escape(kernel['name'])}:\s+REG:(\d+).*?SHARED:(\d+)"
        [(registers, section)] = re.findall(pattern, listing)
        shared = max(0, int(section) - RESERVED_SHARED_BYTES)
        dynamic = kernel["dynamic_shared_bytes"] or 0
        return [
            self.library.countBlocks(int(registers), shared, kernel["barriers"], size, dynamic)
            for size in sizes
        ]


class Driver:
    """The driver, on the cubin itself."""

    name = "cuOccupancyMaxActiveBlocksPerMultiprocessor"

    def __init__(self, library: str) -> None:
        self.library = ctypes.CDLL(library)
        context = ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.library, function)(*arguments):
            raise OSError(f"{function} failed with {status}")

    def count_blocks(self, cubin: Path, kernel: dict[str, Any], sizes: list[int]) -> list[int]:
        module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), cubin.read_bytes())
        self.call("cuModuleGetFunction", ctypes.byref(function), module, kernel["name"].encode())
        dynamic = kernel["dynamic_shared_bytes"] or 0
        if kernel["shared_bytes"] + dynamic > DEFAULT_SHARED_LIMIT:
            self.call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, dynamic)
        counts = [ctypes.c_int() for _ in sizes]
        for count, size in zip(counts, sizes, strict=True):
            self.call(self.name, ctypes.byref(count), function, size, ctypes.c_size_t(dynamic))
        self.call("cuModuleUnload", module)
        return [count.value for count in counts]
