#!/usr/bin/env python3
"""Measures what a second thread gains, and how time and memory grow with the input."""

import argparse
import os
import shlex
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import shapes

NUM_KERNELS = 500
INSTRUCTIONS_PER_KERNEL = 50
THREAD_RUNS = 15


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.cpu_seconds:.2f} s, {self.peak_mib:.0f} MiB"


def compile_once(compiler: list[str], ptx: Path) -> Cost:
    command = [*compiler, "-arch=sm_90", str(ptx), "-o", str(ptx.with_suffix(".cubin"))]
    start = time.perf_counter()
    try:
        _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")
    if status:
        sys.exit(f"{shlex.join(command)} failed")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(cpu_seconds, time.perf_counter() - start, usage.ru_maxrss / 1024)


def compare_threads(compiler: list[str], folder: Path) -> str:
    ptx = folder / "module.ptx"
    shapes.write("kernels", NUM_KERNELS * INSTRUCTIONS_PER_KERNEL, ptx)
    seconds: dict[int, list[float]] = {1: [], 2: []}
    cubins = set()
    for _ in range(THREAD_RUNS):
        for threads, times in seconds.items():
            times.append(compile_once([*compiler, f"--split-compile={threads}"], ptx).wall_seconds)
            cubins.add(ptx.with_suffix(".cubin").read_bytes())
    if len(cubins) > 1:
        sys.exit("the output differs from run to run")
    one, two = map(min, seconds.values())
    return f"{NUM_KERNELS} kernels: {one:.3f} s on one thread, {two:.3f} s on two: {two / one:.2f}"


def measure_growth(compiler: list[str], shape: str, size: int, runs: int, folder: Path) -> str:
    ptx = folder / f"{shape}.ptx"
    costs = []
    for instructions in (size, 10 * size):
        shapes.write(shape, instructions, ptx)
        costs.append(min(compile_once(compiler, ptx) for _ in range(runs)))
    small, large = costs
    growth = f"{large.cpu_seconds / small.cpu_seconds:.1f}, {large.peak_mib / small.peak_mib:.1f}"
    return f"| `{shape}` | {small} | {large} | {growth} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--compiler", type=shlex.split, default="ptxopt-as", help="takes ptxas's command line"
    )
    parser.add_argument("--shapes", nargs="*", choices=shapes.SHAPES, default=list(shapes.SHAPES))
    parser.add_argument("--size", type=int, default=25000, help="instructions in the smaller input")
    parser.add_argument("--runs", type=int, default=3, help="of each input; the fastest counts")
    options = parser.parse_args()
    if options.size < 100 or options.runs < 1:
        parser.error("--size is at least 100, and --runs at least 1")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(compare_threads(options.compiler, folder), flush=True)
        if options.shapes:
            sizes = f"{options.size:,} instructions | {10 * options.size:,} instructions"
            print(f"\n| shape | {sizes} | growth of time, memory |\n|---|---|---|---|")
        for shape in options.shapes:
            row = measure_growth(options.compiler, shape, options.size, options.runs, folder)
            print(row, flush=True)


if __name__ == "__main__":
    main()
