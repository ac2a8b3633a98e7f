#!/usr/bin/env python3
"""Tests PtxOpt on random programs. See docs/testing.md."""

import argparse
import shutil
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from ptxfuzz.compare import Compiler, compare, find_failures
from ptxfuzz.coverage import report_coverage
from ptxfuzz.device import Device
from ptxfuzz.generator import generate
from ptxfuzz.link import HEADER as OBJECT_HEADER
from ptxfuzz.link import SKIPPED, find_whole_failures
from ptxfuzz.planted import PLANTED_BUGS
from ptxfuzz.program import HEADER
from ptxfuzz.shrink import shrink
from ptxfuzz.targets import NEWEST, TARGETS, retarget
from ptxfuzz.whole_program import generate_whole

MODULE_PROGRAMS = 16
REPORT_EVERY = 125 * MODULE_PROGRAMS
LEVELS = ("-O0", "-O3", "-O3 -maxrregcount=24 --check-allocation")

open_device = cache(Device)


def get_device(options: argparse.Namespace) -> Device:
    simulator = str(options.build / "lib/libptxopt-sim.so")
    return open_device("libcuda.so.1" if options.gpu else simulator, options.gpu)


def get_assembler(options: argparse.Namespace) -> str:
    return f"{options.build}/bin/ptxopt-as --split-compile=1 --experimental-targets"


def get_compilers(options: argparse.Namespace, seed: int) -> list[Compiler]:
    commands = options.compiler or [f"{get_assembler(options)} {level}" for level in LEVELS]
    # ptxas is slow, so it may take only a share of the modules.
    module = (seed - options.seed) // MODULE_PROGRAMS
    if options.ptxas_every and module % options.ptxas_every == 0 and shutil.which("ptxas"):
        commands = ["ptxas -O0", *commands]
    return [Compiler(command, target=options.target) for command in commands]


def split(seeds: range) -> list[range]:
    return [
        seeds[start : start + MODULE_PROGRAMS] for start in range(0, len(seeds), MODULE_PROGRAMS)
    ]


def test_module(options: argparse.Namespace, seeds: range) -> list[str]:
    device, compilers = get_device(options), get_compilers(options, seeds[0])
    reports = []
    for program, failure in find_failures(device, compilers, [generate(seed) for seed in seeds]):
        if options.shrink:
            pair = [c for c in compilers if c is compilers[0] or str(c) == failure.compiler]
            failure = shrink(program, failure, partial(compare, device, pair, [program]))
        report = f"seed {program.seed}: {failure.compiler}: {failure.kind}\n{failure.detail}"
        if options.keep:
            options.keep.mkdir(exist_ok=True)
            comment = "".join(f"// {line}\n" for line in report.splitlines())
            (options.keep / f"{program.launch.kernel}.ptx").write_text(
                comment + retarget(HEADER + program.render(), options.target)
            )
        reports.append(report)
    return reports


def test_whole_programs(options: argparse.Namespace, seeds: range) -> list[str]:
    ours = f"{get_assembler(options)} --check-allocation"
    ours += " --match-launches=ptxas" * bool(shutil.which("ptxas"))
    ours = options.compiler[0] if options.compiler else ours
    can_link = shutil.which("ptxas") and shutil.which("nvlink")
    num_objects = (1, 2, 1, 3)[seeds[0] // MODULE_PROGRAMS % 4] if can_link else 1
    programs = [generate_whole(seed, num_objects) for seed in seeds]
    reports = []
    for program, failure in find_whole_failures(
        get_device(options), ours, options.target, programs
    ):
        reports.append(f"seed {program.seed}: {failure.compiler}: {failure.kind}\n{failure.detail}")
        for home, text in enumerate(program.objects if options.keep else []):
            options.keep.mkdir(exist_ok=True)
            path = options.keep / f"{program.launch.kernel}.{home}.ptx"
            path.write_text(retarget(OBJECT_HEADER + text, options.target))
    return reports


def run(
    test: Callable[[argparse.Namespace, range], list[str]],
    options: argparse.Namespace,
    seeds: range,
) -> bool:
    failures = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        modules = split(seeds)
        for module, reports in zip(modules, pool.map(partial(test, options), modules), strict=True):
            for report in reports:
                print(report, flush=True)
            failures += sum(SKIPPED not in report for report in reports)
            done = module.stop - seeds.start
            if done % REPORT_EVERY == 0 or done == len(seeds):
                print(f"{done} programs, {failures} failures", flush=True)
    return not failures


def find_planted(options: argparse.Namespace, seeds: range) -> bool:
    device, assembler = get_device(options), f"{options.build}/bin/ptxopt-as"
    missed = 0
    for bug in PLANTED_BUGS:
        compilers = [Compiler(assembler), Compiler(assembler, bug)]
        for module in split(seeds):
            failure = compare(device, compilers, [generate(seed) for seed in module])
            if failure and failure.kind in ("differs", "faults") and failure.compiler != assembler:
                print(f"{bug.name}: found within {module.stop - seeds.start} programs")
                break
        else:
            print(f"{bug.name}: missed")
            missed += 1
    return not missed


def print_programs(options: argparse.Namespace, seeds: range) -> bool:
    text = HEADER + "".join(generate(seed).render() for seed in seeds)
    print(retarget(text, options.target), end="")
    return True


def coverage(options: argparse.Namespace, seeds: range) -> bool:
    report_coverage(options.build, [generate(seed) for seed in seeds])
    return True


COMMANDS: dict[str, Callable[[argparse.Namespace, range], bool]] = {
    "run": partial(run, test_module),
    "whole": partial(run, test_whole_programs),
    "planted": find_planted,
    "coverage": coverage,
    "print": print_programs,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=COMMANDS)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument("--count", type=int, default=160, help="how many programs")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes")
    parser.add_argument(
        "--target", choices=TARGETS, default=NEWEST, help="for run, whole and print"
    )
    parser.add_argument("--gpu", action="store_true", help="run on the GPU, not on the simulator")
    parser.add_argument(
        "--compiler",
        action="append",
        metavar="COMMAND",
        help="compare these instead of the three builds; the first is the reference",
    )
    parser.add_argument(
        "--ptxas-every",
        type=int,
        default=1,
        metavar="N",
        help="take an installed ptxas -O0 as the reference for one module in N; 0 for none",
    )
    parser.add_argument("--shrink", action="store_true", help="make failing programs small")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save failing programs there")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    return 0 if COMMANDS[options.command](options, seeds) else 1


if __name__ == "__main__":
    sys.exit(main())
