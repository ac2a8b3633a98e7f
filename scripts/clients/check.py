#!/usr/bin/env python3
"""Puts PtxOpt under real clients, and checks their results and who made their code.

`build` needs no GPU: it compiles each client's program into the work folder. `run` needs an H100,
and takes that folder as `build` left it, on this machine or another.
"""

import argparse
import importlib.util
import json
import math
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
Step = Callable[["Session"], str]


class Failure(Exception):
    pass


class Missing(Exception):
    """The client is not installed."""


def python_command(module: str, script: str) -> list[str | Path]:
    if not importlib.util.find_spec(module):
        raise Missing(f"{sys.executable} has no {module}")
    return [sys.executable, "-B", HERE / script]


@dataclass
class Session:
    """One client's folder, and the shadow toolkit."""

    folder: Path
    shadow: Path
    cutlass: Path | None
    # The folder of PtxOpt's programs.
    bin: Path
    launcher: tuple[Path, ...] = ()

    @property
    def program(self) -> Path:
        return self.folder / "program"

    def call(self, *command: str | Path, **variables: str | Path) -> str:
        if not shutil.which(command[0]):
            raise Missing(f"there is no {command[0]}")
        # The driver must not stand in for the assembler.
        variables = {**os.environ, "CUDA_DISABLE_PTX_JIT": "1", **variables}
        done = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, text=True, check=False
        )
        if done.returncode:
            output = (done.stdout + done.stderr)[-4000:]
            raise Failure(f"{command[0]} exited with {done.returncode}\n{output}")
        return done.stdout

    def python(self, module: str, script: str, *arguments: str, **variables: str | Path) -> str:
        return self.call(*self.launcher, *python_command(module, script), *arguments, **variables)

    def with_ptxopt(self) -> "Session":
        return replace(self, launcher=(self.shadow / "bin/with-ptxopt",))

    def empty(self, name: str) -> Path:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / name).mkdir()
        return self.folder / name


def is_ours(cubin: Path) -> bool:
    """A cubin's notes name the assemblers of its code, also after linking."""
    contents = cubin.read_bytes()
    return b"\0ptxopt\0" in contents and b"\0ptxas\0" not in contents


def prove_cubins(folder: Path) -> str:
    # nvcc links an empty cubin into each program.
    cubins = [path for path in folder.rglob("*.cubin") if b".text." in path.read_bytes()]
    if not cubins:
        raise Failure(f"there is no machine code in {folder}")
    if strangers := [str(path) for path in cubins if not is_ours(path)]:
        raise Failure(f"PtxOpt did not make {', '.join(strangers)}")
    return f"PtxOpt made {len(cubins)} of {len(cubins)} cubins"


def prove_program(session: Session) -> str:
    inside = replace(session, folder=session.empty("cubins"))
    inside.call("cuobjdump", "--extract-elf", "all", session.program)
    return prove_cubins(inside.folder)


def run_program(session: Session) -> str:
    if not session.program.exists():
        raise Missing("it has not been built")
    return session.call(session.program).strip()


def nvcc(session: Session, *arguments: str | Path, target: str = "90", source: str = "") -> str:
    code = f"-gencode=arch=compute_{source or target},code=sm_{target}"
    session.call(session.shadow / "bin/nvcc", code, "-std=c++17", *arguments, "-o", session.program)
    return prove_program(session)


def build_thrust(session: Session) -> str:
    return nvcc(session, HERE / "sort_scan_select.cu")


def build_thrust_for_80(session: Session) -> str:
    return nvcc(session, HERE / "sort_scan_select.cu", source="80")


def build_thrust_rdc(session: Session) -> str:
    return nvcc(session, "-rdc=true", HERE / "sort_scan_select.cu", HERE / "is_wanted.cu")


RUNTIME_BUILDS = {
    "whole": [],
    "whole-debug": ["-G"],
    "linked": ["-rdc=true", str(HERE / "runtime/library.cu")],
    "linked-debug": ["-G", "-rdc=true", str(HERE / "runtime/library.cu")],
}


def build_runtime(session: Session) -> str:
    return "; ".join(
        nvcc(replace(session, folder=session.empty(name)), *options, HERE / "runtime/main.cu")
        for name, options in RUNTIME_BUILDS.items()
    )


def run_runtime(session: Session) -> str:
    for name in RUNTIME_BUILDS:
        output = run_program(replace(session, folder=session.folder / name))
        if output != (HERE / "runtime/expected.txt").read_text().strip():
            raise Failure(f"the {name} build printed\n{output}")
    return f"all {len(RUNTIME_BUILDS)} builds print what they should"


def build_cutlass(session: Session) -> str:
    if not session.cutlass:
        raise Missing("name its checkout with --cutlass")
    options = ["-DNDEBUG", "--expt-relaxed-constexpr", f"-I{session.cutlass}/include"]
    return nvcc(session, *options, HERE / "cutlass_gemm.cu", target="90a")


def build_clang(session: Session) -> str:
    toolkit = session.shadow
    session.call(
        os.environ.get("CLANG", "clang++"), "-O2", "--offload-arch=sm_90", f"--cuda-path={toolkit}",
        "--no-cuda-include-ptx=all", HERE / "histogram.cu", f"-L{toolkit}/lib64",
        f"-L{toolkit}/lib", "-lcudart_static", "-ldl", "-lrt", "-pthread", "-o", session.program,
    )  # fmt: skip
    return prove_program(session)


def build_ccache(session: Session) -> str:
    compiler, cache = session.shadow / "bin/nvcc", session.empty("cache")
    options = ["-gencode=arch=compute_90,code=sm_90", "-c", str(HERE / "histogram.cu")]
    objects = []
    for _ in range(2):
        session.call("ccache", compiler, *options, "-o", "program.o", CCACHE_DIR=cache)
        objects.append((session.folder / "program.o").read_bytes())
    counters = session.call("ccache", "--print-stats", CCACHE_DIR=cache)
    if not re.search(r"^(direct|preprocessed)_cache_hit\t1$", counters, re.MULTILINE):
        raise Failure("the second build missed the cache")
    if objects[0] != objects[1]:
        raise Failure("the second build gave other bytes")
    return f"the second build hit the cache and gave the same bytes; {nvcc(session, 'program.o')}"


def use_triton(session: Session, *arguments: str) -> str:
    cache = session.empty("cache")
    output = session.with_ptxopt().python(
        "triton", "triton_kernels.py", *arguments, TRITON_CACHE_DIR=cache
    )
    return f"{output.strip()}; {prove_cubins(cache)}"


def use_jax(session: Session, *arguments: str, **variables: str) -> str:
    """XLA keeps no cubins, so a toolkit of its own keeps them as they are made."""
    dump, cubins, toolkit = session.empty("dump"), session.empty("cubins"), session.empty("cuda")
    shutil.copytree(session.shadow, toolkit, symlinks=True, dirs_exist_ok=True)
    shutil.copy(HERE / "keep-cubins.sh", toolkit / "bin/ptxas")
    flags = (
        "--xla_gpu_enable_libnvptxcompiler=false --xla_gpu_enable_libnvjitlink=false "
        f"--xla_gpu_autotune_level=0 --xla_dump_to={dump}"
    )
    output = session.python(
        "jax", "jax_attention.py", *arguments, CUDA_ROOT=toolkit,
        XLA_FLAGS=flags, ASSEMBLER=session.shadow / "bin/ptxas", CUBINS=cubins, **variables,
    )  # fmt: skip
    launches = "".join(path.read_text() for path in dump.rglob("*.thunk_sequence.txt"))
    kernels = set(re.findall(r"(\w+) grid:", launches))
    kept = b"".join(path.read_bytes() for path in cubins.iterdir())
    lost = [name for name in kernels if f".text.{name}\0".encode() not in kept]
    if lost or not kernels:
        raise Failure(f"of {len(kernels)} kernels, these went to another assembler: {lost}")
    return f"{output.strip()}; {prove_cubins(cubins)}, with all {len(kernels)} kernels"


def build_jax(session: Session) -> str:
    return use_jax(session, "--no-gpu", JAX_PLATFORMS="cpu", JAX_SKIP_CUDA_CONSTRAINTS_CHECK="1")


def run_torch(session: Session) -> str:
    def train(session: Session, name: str) -> list[float]:
        cache = session.empty(name)
        variables = {"TORCHINDUCTOR_CACHE_DIR": cache, "TRITON_CACHE_DIR": cache / "triton"}
        return list(json.loads(session.python("torch", "train_transformer.py", **variables)))

    theirs = train(session, "ptxas")
    if any(map(is_ours, (session.folder / "ptxas").rglob("*.cubin"))):
        raise Failure("the run for comparison used PtxOpt too")
    ours = train(session.with_ptxopt(), "ptxopt")
    summary = f"the loss went from {ours[0]:.5f} to {ours[-1]:.5f}, and with ptxas {theirs[-1]:.5f}"
    agree = all(math.isclose(a, b, rel_tol=1e-3) for a, b in zip(ours, theirs, strict=True))
    if not agree or ours[-1] > ours[0] / 2:
        raise Failure(summary)
    return f"{summary}; {prove_cubins(session.folder / 'ptxopt')}"


def under_exec(session: Session, *command: str | Path, expected: str = r"replaced \d") -> str:
    """The program checks its own results. The summary must say that our code was loaded."""
    log = session.folder / "summary"
    output = session.call(
        "sh", "-c", '"$@" 2>"$0" || { cat "$0"; false; }', log, session.bin / "ptxopt-exec", "--",
        *command, PTXOPT_CACHE_DIR=session.empty("cache"),
    )  # fmt: skip
    summary = "; ".join(re.findall(r"^ptxopt-exec: (.*)", log.read_text(), re.MULTILINE))
    if not re.match(expected, summary) or re.search("refused|no result", summary):
        raise Failure(summary)
    return f"{output.strip()[-80:]}; {summary}"


def exec_python(module: str, script: str, *arguments: str) -> dict[str, Step]:
    return {"run": lambda session: under_exec(session, *python_command(module, script), *arguments)}


def exec_program(source: str, *options: str, expected: str = r"replaced \d") -> dict[str, Step]:
    """The program is built by the stock nvcc."""

    def build(session: Session) -> str:
        session.call("nvcc", "-arch=sm_90", HERE / source, *options, "-o", session.program)
        return "built"

    def run(session: Session) -> str:
        if not session.program.exists():
            raise Missing("it has not been built")
        return under_exec(session, session.program, expected=expected)

    return {"build": build, "run": run}


def run_enable(session: Session) -> str:
    cache = session.empty("cache")
    output = session.python(
        "cupy", "python_clients.py", "enable", PYTHONPATH=HERE.parents[1] / "python",
        PTXOPT_LIBRARY=session.bin.parent / "lib/libptxopt.so", CUPY_CACHE_DIR=cache,
        TORCHINDUCTOR_CACHE_DIR=cache, TRITON_CACHE_DIR=cache,
    )  # fmt: skip
    return f"{output.strip()}; {prove_cubins(cache)}"


CLIENTS: dict[str, dict[str, Step]] = {
    "thrust": {"build": build_thrust, "run": run_program},
    "thrust-80": {"build": build_thrust_for_80, "run": run_program},
    "thrust-rdc": {"build": build_thrust_rdc, "run": run_program},
    "runtime": {"build": build_runtime, "run": run_runtime},
    "clang": {"build": build_clang, "run": run_program},
    "cutlass": {"build": build_cutlass, "run": run_program},
    "ccache": {"build": build_ccache, "run": run_program},
    "triton": {"build": lambda session: use_triton(session, "--no-gpu"), "run": use_triton},
    "jax": {"build": build_jax, "run": use_jax},
    "torch": {"run": run_torch},
    "enable": {"run": run_enable},
    "exec-runtime": exec_program("launches.cu"),
    "exec-cublas": exec_program("only_cublas.cu", "-lcublas", expected="nothing was replaced"),
    "exec-driver": exec_python("cupy", "python_clients.py", "driver"),
    "exec-cupy": exec_python("cupy", "python_clients.py", "cupy"),
    "exec-numba": exec_python("numba", "python_clients.py", "numba"),
    "exec-torch": exec_python("torch", "python_clients.py", "torch"),
    "exec-jax": exec_python("jax", "jax_attention.py"),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["build", "run"])
    parser.add_argument("clients", nargs="*", help=f"by default all: {', '.join(CLIENTS)}")
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build/bin")
    parser.add_argument("--work", type=Path, default=HERE.parents[1] / "build/clients")
    parser.add_argument("--cutlass", type=lambda text: Path(text).resolve(), help="its checkout")
    parser.add_argument("--toolkit", help="the CUDA toolkit, if not that of the nvcc on PATH")
    options = parser.parse_intermixed_args()
    if unknown := set(options.clients) - set(CLIENTS):
        parser.error(f"unknown clients: {', '.join(sorted(unknown))}")

    work, toolkit = options.work.resolve(), [options.toolkit] if options.toolkit else []
    if subprocess.call([options.bin / "ptxopt-shadow", work / "cuda", *toolkit]):
        return 1
    has_failed = False
    for name in options.clients or CLIENTS:
        if not (step := CLIENTS[name].get(options.step)):
            continue
        (work / name).mkdir(exist_ok=True)
        try:
            session = Session(work / name, work / "cuda", options.cutlass, options.bin.resolve())
            print(f"{name}: ok: {step(session)}")
        except Missing as reason:
            print(f"{name}: skipped: {reason}")
            has_failed |= name in options.clients
        except Failure as reason:
            print(f"{name}: FAILED: {reason}")
            has_failed = True
    return has_failed


if __name__ == "__main__":
    sys.exit(main())
