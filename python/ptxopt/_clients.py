"""Makes Triton, torch.compile and CuPy use PtxOpt, in a running process."""

import functools
import hashlib
import importlib
import importlib.util
import os
import shlex
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._compiler import CompileError, compile, find_library


def enable(*options: str) -> list[str]:
    """Gives the names of the clients that are installed, and so now use PtxOpt.

    The options are those of ptxopt-as, and come after PTXOPT_OPTIONS. Kernels that are already
    compiled stay as they are. What PtxOpt cannot compile stays NVIDIA's, with a warning.
    """
    _Settings.options = [*shlex.split(os.environ.get("PTXOPT_OPTIONS", "")), *options]
    _Settings.key = _hash_settings(_Settings.options)
    clients: dict[str, Callable[[], None]] = {
        "triton": _enable_triton,
        "torch": _enable_inductor,
        "cupy": _enable_cupy,
    }
    found = [name for name in clients if importlib.util.find_spec(name)]
    for name in found:
        clients[name]()
    return found


class _Settings:
    options: list[str]
    # For the clients' caches: it stands for all that changes our output.
    key: str


def _hash_settings(options: list[str]) -> str:
    digest = hashlib.sha256(find_library().read_bytes() + repr(options).encode())
    for option in options:
        if (path := Path(option.split("=", 1)[-1])).is_file():
            digest.update(path.read_bytes())
    return "ptxopt-" + digest.hexdigest()[:16]


def _try_compiling(ptx: str | bytes, *options: str) -> bytes | None:
    try:
        return bytes(compile(ptx, *options, *_Settings.options))
    except CompileError as error:
        warnings.warn(f"a kernel stays NVIDIA's: {error}", stacklevel=2)
        return None


@functools.cache
def _enable_triton() -> None:
    backend = importlib.import_module("triton.backends.nvidia.compiler").CUDABackend
    make_cubin, get_hash = backend.make_cubin, backend.hash

    def make_our_cubin(self: Any, ptx: str, metadata: Any, opt: Any, capability: int) -> Any:
        options = ["-arch=sm_90a", "-lineinfo", f"--dynamic-shared={metadata['shared']}"]
        options += ["--fmad=false"] * (not opt.enable_fp_fusion)
        options += (getattr(opt, "ptx_options", None) or "").split()
        ours = _try_compiling(ptx, *options) if capability == 90 else None
        return ours or make_cubin(self, ptx, metadata, opt, capability)

    backend.make_cubin = make_our_cubin
    backend.hash = lambda self: f"{get_hash(self)}-{_Settings.key}"


def _get_own_folder(folder: str | Path) -> str:
    path = Path(folder)
    return str((path.parent if path.name.startswith("ptxopt-") else path) / _Settings.key)


def _enable_inductor() -> None:
    # Its workers are other processes, which would know nothing of this.
    importlib.import_module("torch._inductor.config").compile_threads = 1  # type: ignore[attr-defined]
    folder = importlib.import_module("torch._inductor.runtime.runtime_utils").cache_dir()
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = _get_own_folder(folder)


def _enable_cupy() -> None:
    folder = os.environ.get("CUPY_CACHE_DIR") or Path.home() / ".cupy/kernel_cache"
    os.environ["CUPY_CACHE_DIR"] = _get_own_folder(folder)
    compiler = importlib.import_module("cupy.cuda.compiler")
    # Newer releases read that variable only once.
    if hasattr(compiler, "_set_kernel_cache_backend"):
        compiler._set_kernel_cache_backend(compiler._DiskKernelCacheBackend())
    _wrap_nvrtc()


@functools.cache
def _wrap_nvrtc() -> None:
    compiler = importlib.import_module("cupy.cuda.compiler")
    compile_program = compiler._NVRTCProgram.compile
    passed_on = ("arch=", "maxrregcount=", "fmad=")
    # Objects, code for a debugger, and options that only ptxas is told of.
    left_alone = ("dc", "device-c", "rdc", "relocatable", "G", "device-debug", "Xptxas", "ptxas")

    def compile_ours(self: Any, options: Any = (), *more: Any, **named: Any) -> Any:
        theirs, *rest = compile_program(self, options, *more, **named)
        names = [option.lstrip("-") for option in options]
        if (
            self.method != "cubin"
            or not {"arch=sm_90", "arch=sm_90a"} & set(names)
            or any(name.startswith(left_alone) for name in names)
        ):
            return (theirs, *rest)
        with tempfile.NamedTemporaryFile() as reference:
            # CuPy drops a cubin's last byte.
            Path(reference.name).write_bytes(theirs + b"\0")
            own = [f"--{name}" for name in names if name.startswith(passed_on)]
            ptx = compiler.nvrtc.getPTX(self.ptr)
            ours = _try_compiling(ptx, f"--match-cubin={reference.name}", *own)
        return (ours or theirs, *rest)

    compiler._NVRTCProgram.compile = compile_ours
