# ruff: noqa: F821
import contextlib
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

root, build = Path(__file__).parent.parent, Path(config.ptxopt_build)
config.name = "PtxOpt"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".ptx", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools, os.environ["PATH"]]
)
config.substitutions += [
    ("%python", sys.executable),
    ("%extract-cubin", f"{sys.executable} %root/scripts/extract_cubin.py"),
    ("%llvm", str(Path(config.llvm_tools).parent)),
    ("%bindir", str(build / "bin")),
    ("%libdir", str(build / "lib")),
    ("%root", str(root)),
]
# NVIDIA's tools are oracles: a test that needs one says so with REQUIRES.
config.available_features |= {
    t for t in ("ptxas", "nvdisasm", "cuobjdump", "nvlink", "nvcc", "ccache") if shutil.which(t)
}
if (build / "lib/PtxOptPlugin.so").exists():
    config.available_features.add("plugin")
if (build / "bin/ptxopt-test-allocator").exists():
    config.available_features.add("allocator")
with contextlib.suppress(OSError, subprocess.CalledProcessError):  # No working nvcc.
    toolkit = Path(runpy.run_path(str(root / "bench/sources.py"))["find_toolkit"]())
    for name in ("nvrtc", "nvJitLink"):
        for library in sorted(toolkit.glob(f"lib*/lib{name}.so"))[:1]:
            config.available_features.add(name.lower())
            config.substitutions.append((f"%{name.lower()}", str(library)))
    if (toolkit / "nvvm/libdevice/libdevice.10.bc").exists():
        config.available_features.add("libdevice")
        config.substitutions.append(("%toolkit", str(toolkit)))
