"""Launches random programs through a CUDA Driver API library."""

import ctypes
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from multiprocessing.pool import Pool
from typing import IO

from .program import AMPLE_STACK_BYTES, INPUT_BYTES, MEMORY_BYTES, Launch

STRIDE = INPUT_BYTES + (MEMORY_BYTES + 255) // 256 * 256
BLANK = bytes(range(256)) * ((STRIDE - INPUT_BYTES) // 256)
RUN_SECONDS = 20
NO_ANSWER = "no answer"
CU_LIMIT_STACK_SIZE = 0
CU_JIT_OPTIMIZATION_LEVEL = 7


class DeviceError(Exception):
    pass


class Driver:
    def __init__(self, library: str) -> None:
        # No program runs long, so the simulator can give up on a wrong loop early.
        os.environ.setdefault("PTXOPT_SIM_PATIENCE", "300000")
        self.driver = ctypes.CDLL(library)
        device, context = c_int(), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)
        self.is_simulator = "ptxopt-sim" in library
        self.call("cuCtxSetLimit", CU_LIMIT_STACK_SIZE, c_size_t(AMPLE_STACK_BYTES))

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.driver, function)(*arguments):
            raise DeviceError(f"{function} gave error {status}")

    def load(self, image: bytes) -> c_void_p:
        """The driver compiles PTX itself. Only its unoptimized code can serve as a reference."""
        module = c_void_p()
        if image.startswith(b"\x7fELF"):
            self.call("cuModuleLoadData", byref(module), image)
        else:
            option, level = c_int(CU_JIT_OPTIMIZATION_LEVEL), c_void_p(0)
            self.call("cuModuleLoadDataEx", byref(module), image, 1, byref(option), byref(level))
        return module

    def launch(self, module: c_void_p, launch: Launch, address: int) -> None:
        kernel = c_void_p()
        self.call("cuModuleGetFunction", byref(kernel), module, launch.kernel.encode())
        memory = c_uint64(address + INPUT_BYTES)
        narrow, wide = launch.scalars
        values = [c_uint64(address), memory, memory, c_uint32(narrow), c_uint64(wide)]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        shape = (launch.blocks, 1, 1, launch.threads, 1, 1)
        if self.is_simulator:
            self.call("cuCtxSetLimit", CU_LIMIT_STACK_SIZE, c_size_t(launch.stack))
        self.call("cuLaunchKernel", kernel, *shape, launch.dynamic_shared, None, pointers, None)

    def run(self, cubin: bytes, launches: list[Launch]) -> list[bytes]:
        """The memory that each program leaves."""
        contents = bytearray().join(launch.data + BLANK for launch in launches)
        host = (ctypes.c_char * len(contents)).from_buffer(contents)
        size = c_size_t(len(contents))
        module, address = self.load(cubin), c_uint64()
        try:
            self.call("cuMemAlloc_v2", byref(address), size)
            self.call("cuMemcpyHtoD_v2", address, host, size)
            for index, launch in enumerate(launches):
                self.launch(module, launch, address.value + index * STRIDE)
            self.call("cuCtxSynchronize")
            self.call("cuMemcpyDtoH_v2", host, address, size)
        finally:
            self.driver.cuMemFree_v2(address)
            self.driver.cuModuleUnload(module)
        return [
            bytes(contents[start + INPUT_BYTES : start + STRIDE])
            for start in range(0, len(contents), STRIDE)
        ]


@contextmanager
def captured_stderr() -> Iterator[IO[bytes]]:
    """The simulator explains a fault on standard error."""
    saved = os.dup(sys.stderr.fileno())
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
        try:
            yield file
        finally:
            os.dup2(saved, sys.stderr.fileno())
            os.close(saved)


open_driver = cache(Driver)


def run_here(library: str, cubin: bytes, launches: list[Launch]) -> list[bytes]:
    with captured_stderr() as log:
        try:
            return open_driver(library).run(cubin, launches)
        except DeviceError as error:
            log.seek(0)
            raise DeviceError(log.read().decode() + str(error)) from None


class Device:
    """A driver. A fault ruins a GPU's context, so that one gets a process of its own."""

    def __init__(self, library: str, isolated: bool, seconds: float = RUN_SECONDS) -> None:
        self.library, self.isolated, self.seconds = library, isolated, seconds
        self.pool: Pool | None = None

    def run(self, cubin: bytes, launches: list[Launch]) -> list[bytes]:
        if not self.isolated:
            return run_here(self.library, cubin, launches)
        self.pool = self.pool or multiprocessing.Pool(1)
        try:
            return self.pool.apply_async(run_here, (self.library, cubin, launches)).get(
                self.seconds
            )
        except (DeviceError, multiprocessing.TimeoutError) as error:
            self.close()
            raise DeviceError(str(error) or NO_ANSWER) from None

    def close(self) -> None:
        if self.pool:
            self.pool.terminate()
        self.pool = None
