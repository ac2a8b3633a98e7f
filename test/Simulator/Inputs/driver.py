"""The Driver API of the library that the script's second argument names."""

import ctypes
import struct
import subprocess
import sys
from pathlib import Path

WRAP, CLAMP, MIRROR, BORDER = range(4)
INTEGERS, NORMALIZED = 1, 2
LAYERED, SURFACE, CUBE, GATHER = 1, 2, 4, 8
FORMATS = {"B": 0x1, "I": 0x3, "h": 0x9, "i": 0xA, "e": 0x10, "f": 0x20}

folder, library = Path(sys.argv[1]), ctypes.CDLL(sys.argv[2])


def call(name, *args):
    status = getattr(library, name)(
        *(ctypes.c_uint64(a) if isinstance(a, int) else a for a in args)
    )
    assert status == 0, f"{name}: {status}"


def create(name, *args):
    result = ctypes.c_uint64()
    call(name, ctypes.byref(result), *args)
    return result.value


def start():
    folder.mkdir(parents=True, exist_ok=True)
    call("cuInit", 0)
    call("cuCtxSetCurrent", create("cuDevicePrimaryCtxRetain", 0))


def upload(data):
    address = create("cuMemAlloc_v2", len(data))
    call("cuMemcpyHtoD_v2", address, data, len(data))
    return address


def download(address, size):
    data = ctypes.create_string_buffer(size)
    call("cuMemcpyDtoH_v2", data, address, size)
    return data.raw


def texels(kind, count):
    return struct.pack(f"{count}{kind}", *(i * 37 % 101 for i in range(count)))


def create_array(kind, size, flags=0, channels=4):
    handle = create(
        "cuArray3DCreate_v2", struct.pack("3Q4I", *size, FORMATS[kind], channels, flags, 0)
    )
    width, height, depth = (max(n, 1) for n in size)
    data = ctypes.create_string_buffer(texels(kind, width * height * depth * channels))
    row = width * channels * struct.calcsize(kind)
    source = [0, 0, 0, 0, 1, ctypes.addressof(data), 0, 0, 0, row, height]
    target = [0, 0, 0, 0, 3, 0, 0, handle, 0, 0, 0]
    call("cuMemcpy3D_v2", struct.pack("25Q", *source, *target, row, height, depth))
    return handle


def load(source):
    """Compiles with the command in the script's other arguments."""
    cubin = folder / source.with_suffix(".cubin").name
    subprocess.run([*sys.argv[3:], "-arch=sm_90a", source, "-o", cubin], check=True)
    return create("cuModuleLoadData", cubin.read_bytes())


def launch(module, name, threads, arguments):
    values = [ctypes.c_uint64(argument) for argument in arguments]
    parameters = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    kernel = create("cuModuleGetFunction", module, name.encode())
    call("cuLaunchKernel", kernel, 1, 1, 1, threads, 1, 1, 0, None, parameters, None)
    call("cuCtxSynchronize")
