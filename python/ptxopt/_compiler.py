"""The C library, from Python."""

import ctypes
import functools
import os
from dataclasses import dataclass
from pathlib import Path

_COUNTS = ("registers", "barriers", "stack", "static_shared", "spill_stores", "spill_loads")


def find_library() -> Path:
    return Path(os.environ.get("PTXOPT_LIBRARY") or Path(__file__).parent / "lib/libptxopt.so")


class CompileError(Exception):
    """Its text is the log."""


@dataclass(frozen=True)
class Function:
    """What a kernel or a device function uses. Sizes are in bytes."""

    is_kernel: bool
    registers: int
    barriers: int
    stack: int
    static_shared: int
    spill_stores: int
    spill_loads: int


class Cubin(bytes):
    """The bytes that the CUDA driver loads, with what the compiler said of them."""

    log: str
    report: str  # what "--report=FORMAT" asks for
    functions: dict[str, Function]


class _Function(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), *((n, ctypes.c_uint32) for n in ("is_kernel", *_COUNTS))]


class _Result(ctypes.Structure):
    _fields_ = [
        ("cubin", ctypes.c_void_p),
        ("cubin_size", ctypes.c_size_t),
        ("log", ctypes.c_char_p),
        ("functions", ctypes.POINTER(_Function)),
        ("num_functions", ctypes.c_size_t),
        ("report", ctypes.c_char_p),
    ]


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(find_library()))
    strings, size = ctypes.POINTER(ctypes.c_char_p), ctypes.c_size_t
    library.ptxoptCompile.argtypes = [ctypes.c_char_p, size, strings, size]
    library.ptxoptCompile.restype = ctypes.POINTER(_Result)
    library.ptxoptFreeResult.restype = None
    return library


def compile(ptx: str | bytes, *options: str) -> Cubin:
    """Compiles PTX, or the text of a module in the ptx dialect. Other threads run meanwhile.

    The options are those of ptxopt-as, such as "-arch=sm_90a".
    """
    text = ptx.encode() if isinstance(ptx, str) else ptx
    arguments = (ctypes.c_char_p * len(options))(*map(os.fsencode, options))
    pointer = _library().ptxoptCompile(text, len(text), arguments, len(options))
    try:
        result = pointer.contents
        log = result.log.decode(errors="replace")
        if not result.cubin:
            raise CompileError(log)
        cubin = Cubin(ctypes.string_at(result.cubin, result.cubin_size))
        cubin.log = log
        cubin.report = result.report.decode(errors="replace")
        cubin.functions = {
            f.name.decode(): Function(bool(f.is_kernel), *(getattr(f, n) for n in _COUNTS))
            for f in result.functions[: result.num_functions]
        }
        return cubin
    finally:
        _library().ptxoptFreeResult(pointer)
