"""Launches random programs through a CUDA Driver API library."""

import ctypes
import os
from ctypes import byref, c_int, c_size_t, c_uint32, c_uint64, c_void_p

from .program import BLOCKS, INPUT_BYTES, MEMORY_BYTES, Program

STRIDE = INPUT_BYTES + (MEMORY_BYTES + 255) // 256 * 256
BLANK = bytes(range(256)) * ((STRIDE - INPUT_BYTES) // 256)


class DeviceError(Exception):
    pass


class Device:
    def __init__(self, library: str) -> None:
        # No program runs long, so the simulator can give up on a wrong loop early.
        os.environ.setdefault("PTXOPT_SIM_PATIENCE", "300000")
        self.driver = ctypes.CDLL(library)
        device, context = c_int(), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDeviceGet", byref(device), 0)
        self.call("cuDevicePrimaryCtxRetain", byref(context), device)
        self.call("cuCtxSetCurrent", context)

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.driver, function)(*arguments):
            raise DeviceError(f"{function} gave error {status}")

    def launch(self, module: c_void_p, program: Program, address: int) -> None:
        kernel = c_void_p()
        self.call("cuModuleGetFunction", byref(kernel), module, program.kernel.encode())
        memory = c_uint64(address + INPUT_BYTES)
        narrow, wide = program.scalars
        values = [c_uint64(address), memory, memory, c_uint32(narrow), c_uint64(wide)]
        pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
        shape = (BLOCKS, 1, 1, program.threads, 1, 1)
        self.call("cuLaunchKernel", kernel, *shape, 0, None, pointers, None)

    def run(self, cubin: bytes, programs: list[Program]) -> list[bytes]:
        """The memory that each program leaves."""
        contents = bytearray().join(program.data + BLANK for program in programs)
        host = (ctypes.c_char * len(contents)).from_buffer(contents)
        size = c_size_t(len(contents))
        module, address = c_void_p(), c_uint64()
        self.call("cuModuleLoadData", byref(module), cubin)
        try:
            self.call("cuMemAlloc_v2", byref(address), size)
            self.call("cuMemcpyHtoD_v2", address, host, size)
            for index, program in enumerate(programs):
                self.launch(module, program, address.value + index * STRIDE)
            self.call("cuCtxSynchronize")
            self.call("cuMemcpyDtoH_v2", host, address, size)
        finally:
            self.driver.cuMemFree_v2(address)
            self.driver.cuModuleUnload(module)
        return [
            bytes(contents[start + INPUT_BYTES : start + STRIDE])
            for start in range(0, len(contents), STRIDE)
        ]
