#!/usr/bin/env python3
"""Compiles the kernels under bench/kernels to PTX, each with the front end that it is written for."""

import argparse
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KERNELS = Path(__file__).parent / "kernels"
MLIR_OPTIONS = (
    "cubin-chip=sm_90 cubin-features=+ptx80 cubin-format=isa opt-level=3"
    " kernel-bare-ptr-calling-convention=1"
)


def run(*command: str | Path, **environment: str) -> str:
    env = os.environ | environment
    return subprocess.run(command, capture_output=True, text=True, check=True, env=env).stdout


def find_toolkit() -> str:
    """Only nvcc knows its folder, since the command may be a wrapper."""
    command = ["nvcc", "--dryrun", "-E", "-x", "cu", os.devnull]
    settings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return str(Path(re.findall(r"_HERE_=(.*)", settings)[0], "nvcc").resolve().parents[1])


def compile_cuda(source: Path) -> str:
    text = source.read_text()
    if "Built by clang." in text:
        flags = ["--cuda-device-only", "--cuda-gpu-arch=sm_90", f"--cuda-path={find_toolkit()}"]
        return run("clang++-22", "-x", "cuda", *flags, "-O3", "-S", source, "-o", "-")
    arch = "sm_90a" if source.parent.name == "hopper" or "wgmma" in text else "sm_90"
    return run("nvcc", f"-arch={arch}", "-ptx", source, "-o", "-")


def compile_mlir(source: Path) -> str:
    passes = [f"--gpu-lower-to-nvvm-pipeline={MLIR_OPTIONS}"]
    # Upstream's pipeline leaves this op as it is.
    if "vector.outerproduct" in source.read_text():
        passes.insert(0, "--convert-vector-to-llvm")
    module = run("mlir-opt-22", source, *passes, CUDA_ROOT=find_toolkit())
    [assembly] = re.findall(r'assembly = "([^"]*)"', module)
    return re.sub(r"\\([0-9A-F]{2})", lambda escape: chr(int(escape[1], 16)), assembly)


def compile_triton(source: Path) -> str:
    """The file names its kernel after itself, and gives SIGNATURE, CONSTANTS and OPTIONS."""
    triton = importlib.import_module("triton")
    specification = importlib.util.spec_from_file_location(source.stem, source)
    assert specification and specification.loader
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    kernel = getattr(module, source.stem)

    signature, hints = dict.fromkeys(kernel.arg_names, "constexpr"), {}
    for name, description in module.SIGNATURE.items():
        signature[name], _, multiple = description.partition(":")
        if multiple:
            hints[(kernel.arg_names.index(name),)] = [["tt.divisibility", int(multiple)]]
    compiled = triton.compile(
        triton.compiler.ASTSource(kernel, signature, module.CONSTANTS, hints),
        target=triton.backends.compiler.GPUTarget("cuda", 90, 32),
        options=module.OPTIONS,
    )
    return str(compiled.asm["ptx"])


FRONT_ENDS = {".cu": compile_cuda, ".mlir": compile_mlir, ".py": compile_triton}


def make_ptx(folder: Path, names: list[str]) -> list[Path]:
    """Brings folder/SET/NAME.ptx up to date for the named sets or cases, or for all."""

    def make(source: Path) -> Path | None:
        ptx = (folder / source.relative_to(KERNELS)).with_suffix(".ptx")
        ptx.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source.with_suffix(".json"), ptx.parent)
        try:
            if not ptx.exists() or ptx.stat().st_mtime < source.stat().st_mtime:
                ptx.write_text(FRONT_ENDS[source.suffix](source))
        except (ImportError, OSError, subprocess.CalledProcessError) as error:
            reason = str(getattr(error, "stderr", error)).partition("\n")[0]
            print(f"skipped {source.name}: {reason}", file=sys.stderr)
            return None
        return ptx

    sources = [
        source
        for source in sorted(KERNELS.glob("*/*"))
        if source.suffix in FRONT_ENDS
        and (not names or {source.parent.name, f"{source.parent.name}/{source.stem}"} & {*names})
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(filter(None, pool.map(make, sources)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the PTX and the launches go")
    parser.add_argument("names", nargs="*", help="sets, or cases as SET/NAME; by default all")
    options = parser.parse_args()
    sys.exit(not make_ptx(options.folder, options.names))
