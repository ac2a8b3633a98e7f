"""A program that knows nothing of PtxOpt. Its driver is the simulator."""

import ctypes
import os
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

SOURCE = b"""extern "C" __global__ void k(int *x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = 3 * i; }"""


def fetch(library, handle, name):
    size = c_size_t()
    assert not getattr(library, name + "Size")(handle, byref(size))
    data = ctypes.create_string_buffer(size.value)
    assert not getattr(library, name)(handle, data)
    return data.raw


def strings(words):
    return len(words), (c_char_p * len(words))(*(word.encode() for word in words))


def from_nvrtc(getter, *options):
    nvrtc, program = ctypes.CDLL(os.environ["NVRTC"]), c_void_p()
    assert not nvrtc.nvrtcCreateProgram(byref(program), SOURCE, b"k.cu", 0, None, None)
    assert not nvrtc.nvrtcCompileProgram(program, *strings(options))
    return fetch(nvrtc, program, getter)


def from_linker(kind, inputs, *options):
    linker, link = ctypes.CDLL(os.environ["NVJITLINK"]), c_void_p()
    assert not linker.nvJitLinkCreate(byref(link), *strings(["-arch=sm_90", *options]))
    for data in inputs:
        assert not linker.nvJitLinkAddData(link, kind, data, c_size_t(len(data)), b"input")
    assert not linker.nvJitLinkComplete(link)
    return fetch(linker, link, "nvJitLinkGetLinkedCubin")


def get_image(route):
    if route == "nvrtc":
        return from_nvrtc("nvrtcGetCUBIN", "-arch=sm_90")
    if route == "lto":
        return from_linker(3, [from_nvrtc("nvrtcGetLTOIR", "-arch=sm_90", "-dlto")], "-lto")
    if route == "objects":
        other = b".version 8.0\n.target sm_90\n.address_size 64\n.visible .func f() { ret; }\0"
        return from_linker(2, [from_nvrtc("nvrtcGetPTX", "-arch=compute_90"), other])
    return Path(route).read_bytes()


def run(route, threads):
    driver = ctypes.CDLL(os.environ["DRIVER"])
    module, kernel, address, count = c_void_p(), c_void_p(), c_uint64(), c_int(2048)
    image = get_image(route)
    print("image is", "ours" if b"ptxopt" in image else "theirs")
    driver.cuInit(0)
    if driver.cuModuleLoadData(byref(module), image):
        sys.exit("not loaded")
    driver.cuModuleGetFunction(byref(kernel), module, b"k")
    result = (c_int * count.value)()
    size = c_size_t(ctypes.sizeof(result))
    driver.cuMemAlloc_v2(byref(address), size)
    driver.cuMemcpyHtoD_v2(address, result, size)
    arguments = (c_void_p * 2)(ctypes.addressof(address), ctypes.addressof(count))
    driver.cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, None, arguments, None)
    driver.cuMemcpyDtoH_v2(result, address, size)
    print("last is", result[-1], flush=True)


run(sys.argv[1], int(os.environ.get("THREADS", "32")))
if "fork" in sys.argv and not os.fork():
    run(sys.argv[1], 32)
    sys.exit()
if "fork" in sys.argv:
    os.wait()
if "crash" in sys.argv:
    os.abort()
