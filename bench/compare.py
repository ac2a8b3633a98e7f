#!/usr/bin/env python3
"""Builds the benchmark kernels from their sources, and measures PtxOpt against ptxas.

Leaves results.json, tables.md and speedup.svg in the output folder. The exit status is 1 if a
build of ours does not give ptxas's results.
"""

import argparse
import json
import math
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from case import Case, add_case_options
from figures import Rows, draw_chart, write_tables
from sources import KERNELS, find_toolkit, make_ptx, run

RESULTS = Path(__file__).parents[1] / "build/bench-results"
SWITCHES = (
    "budget-model",
    "sass-rematerialize",
    "shared-spills",
    "ptx-prefetch-loads",
    "ptx-fold-addresses",
    "ptx-promote-locals",
    "ptx-locals-to-shared",
    "ptx-form-carry-chains",
    "sass-schedule-for-latency",
)


def count_cpu_seconds(command: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def find_peak_memory(command: list[str]) -> int:
    """A child's own count would start from this process's size."""
    timed = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return int(timed.stderr.split()[-1])


def measure_compiling(case: Case) -> dict[str, float]:
    arguments = ["-arch=sm_90a", str(case.ptx), "-o", str(case.folder / "timed.cubin")]
    ours, theirs = ([tool, *arguments] for tool in (str(case.options.bin / "ptxopt-as"), "ptxas"))
    seconds = [min(count_cpu_seconds(command) for _ in range(3)) for command in (ours, theirs)]
    return {
        "compile speedup": seconds[1] / seconds[0],
        "share of ptxas's memory": find_peak_memory(ours) / find_peak_memory(theirs),
    }


def measure_running(case: Case) -> dict[str, float]:
    variants: dict[str, list[str]] = {"speedup": []}
    is_tight = case.name.startswith(("pressure/", "extra/"))
    unhinted = "speedup, told the launch, hints ignored"
    if is_tight:
        variants["speedup, told the launch"] = case.tell_launch()
        variants[unhinted] = [*case.tell_launch(), "--ignore-register-hints"]
        variants |= {f"speedup without {name}": [f"--disable={name}"] for name in SWITCHES}
    cubins = {
        key: case.build(f"variant{index}", *flags)[0]
        for index, (key, flags) in enumerate(variants.items())
    }
    if (source := KERNELS / f"{case.name}.mlir").exists():
        cubin = cubins["speedup, as the target of gpu.module"] = case.folder / "target.cubin"
        script, build = Path(__file__).with_name("compile-mlir.sh"), str(case.options.bin.parent)
        run(script, source, "-o", cubin, PTXOPT_BUILD=build, CUDA_ROOT=find_toolkit())
    reference = case.build_with_ptxas("default", case.ptx.read_text())
    if not reference:
        raise ValueError("ptxas refuses it")
    theirs, *times = case.time([reference, *cubins.values()])
    if any(map(math.isinf, times)):
        raise ValueError("a build of ours does not give ptxas's results")
    row = {key: theirs / time for key, time in zip(cubins, times, strict=True)}
    if is_tight:
        ptxas, by_hand, ours, _ = case.time_against_best(cubins[unhinted], [cubins[unhinted]])
        row[f"{unhinted}, over ptxas tuned by hand"] = min(ptxas, by_hand) / ours
    return row


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="sets, or cases as SET/NAME; by default all")
    parser.add_argument("--output", type=Path, default=RESULTS)
    parser.add_argument("--compile-only", action="store_true", help="measure with no GPU")
    parser.add_argument("--title", default="Kernel speed over ptxas", help="for the chart")
    add_case_options(parser)
    options = parser.parse_args()

    rows: Rows = {}
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for ptx in make_ptx(options.output, options.names):
            case = Case(ptx, options, Path(folder))
            try:
                rows[case.name] = measure_compiling(case)
                if not options.compile_only:
                    rows[case.name] |= measure_running(case)
                print("ok", case.name, file=sys.stderr)
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                failures += 1
                print(f"FAIL {case.name}: {getattr(error, 'stderr', error)}", file=sys.stderr)
    if not rows:
        parser.error("no kernel was measured")

    tables = "\n".join(write_tables(rows)) + "\n"
    print(tables)
    (options.output / "results.json").write_text(json.dumps(rows, indent=1))
    (options.output / "tables.md").write_text(tables)
    if any("speedup" in row for row in rows.values()):
        (options.output / "speedup.svg").write_text("\n".join(draw_chart(rows, options.title)))
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
