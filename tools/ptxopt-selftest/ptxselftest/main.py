"""Checks that PtxOpt's code is right on the first GPU, and writes a report with nothing private.

CUDA_VISIBLE_DEVICES chooses another GPU. The exit status is 0 if the test passes, 1 if a check
fails, and 2 if the test cannot be made.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ptxfuzz.compare import BuildError
from ptxfuzz.device import NO_ANSWER

from .latency import check_latencies
from .machine import TARGETS, CannotTestError, Machine, ToolError
from .outcome import STATUSES, Outcome, redact
from .programs import check_programs
from .recorded import check_forms, check_kernels, read_record, record
from .times import measure_times

SECTIONS: dict[str, Callable[[Machine], Iterator[Outcome]]] = {
    "forms": check_forms,
    "kernels": check_kernels,
    "random": check_programs,
    "latency": check_latencies,
    "times": measure_times,
}
EXIT_STATUSES = {"PASS": 0, "FAIL": 1, "NOT TESTED": 2}
MAX_HANGS = 3
SHOWN_OUTCOMES, SHOWN_CHARACTERS = 8, 200


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="ptxopt-selftest", description=__doc__)
    add = parser.add_argument
    add("--device", choices=("gpu", "sim"), default="gpu", help="the GPU, or the simulator")
    add("--arch", choices=TARGETS.values(), help="the target to simulate; a GPU gets its own")
    add("--only", choices=SECTIONS, action="append", help="run this section; may be repeated")
    add("--programs", type=positive, default=320, metavar="N", help="random programs (320)")
    add("--timeout", type=positive, default=60, metavar="SECONDS", help="for each step (60)")
    add(
        "--report",
        type=Path,
        default=Path("ptxopt-selftest.json"),
        metavar="FILE",
        help="where the report goes (ptxopt-selftest.json)",
    )
    add("--compiler", metavar="COMMAND", help="test this instead of ptxopt-as; no relative path")
    add(
        "--plant-short-stall",
        action="store_true",
        help="cut the stalls after f32 arithmetic in our cubins; the test must then fail",
    )
    add(
        "--record",
        action="store_true",
        help="test nothing, but print the digests of the forms' and the kernels' results",
    )
    options = parser.parse_args()
    if options.arch and options.device != "sim":
        parser.error("--arch needs --device=sim")
    return options


def collect(machine: Machine, section: str) -> Iterator[Outcome]:
    hangs = 0
    try:
        for outcome in SECTIONS[section](machine):
            yield outcome
            hangs += NO_ANSWER in outcome.reason
            if hangs == MAX_HANGS:
                yield Outcome("the rest", "skipped", f"{hangs} checks ran out of time")
                return
    except ToolError as error:
        yield Outcome("the rest", "failed", str(error))


def show(outcomes: list[Outcome]) -> None:
    for status in ("failed", "skipped"):
        chosen = [outcome for outcome in outcomes if outcome.status == status]
        for outcome in chosen[:SHOWN_OUTCOMES]:
            count = f" ({outcome.count})" * (outcome.count > 1)
            print(f"  {status} {outcome.name}{count}: {outcome.reason[:SHOWN_CHARACTERS]}")
        if len(chosen) > SHOWN_OUTCOMES:
            print(f"  the report lists {len(chosen) - SHOWN_OUTCOMES} more as {status}")
    for outcome in outcomes:
        if "speedup" in outcome.figures:
            line = (
                "  {}: {ptxopt_us:.1f} us, the driver's {driver_us:.1f} us, speedup {speedup:.2f}"
            )
            print(line.format(outcome.name, **outcome.figures))


def run_section(machine: Machine, section: str) -> dict[str, Any]:
    print(f"{section}: ", end="", flush=True)
    start = time.monotonic()
    outcomes = [replace(each, reason=redact(each.reason)) for each in collect(machine, section)]
    seconds = round(time.monotonic() - start)
    totals: dict[str, int] = {
        s: sum(each.count for each in outcomes if each.status == s) for s in STATUSES
    }
    print(", ".join(f"{total} {status}" for status, total in totals.items()), f"in {seconds} s")
    show(outcomes)
    checks = [{key: value for key, value in asdict(each).items() if value} for each in outcomes]
    return {**totals, "seconds": seconds, "checks": checks}


def judge(machine: Machine, sections: dict[str, dict[str, Any]]) -> tuple[str, str]:
    if failed := [name for name, section in sections.items() if section["failed"]]:
        return "FAIL", f"checks failed in {', '.join(failed)}"
    idle = [name for name, section in sections.items() if not section["passed"]]
    # Times say nothing of whether the code is right, so a pass can do without them.
    if idle and (idle != ["times"] or len(sections) == 1):
        return "NOT TESTED", f"no check could run in {', '.join(idle)}"
    passed, skipped = (
        sum(each[key] for each in sections.values()) for key in ("passed", "skipped")
    )
    summary = f"{passed} checks passed and {skipped} were skipped"
    if machine.is_simulator:
        summary += ", on the simulator and not on a GPU"
    if omitted := [name for name in SECTIONS if name not in sections]:
        summary += f"; not run: {', '.join(omitted)}"
    return "PASS", summary


def run_test(machine: Machine) -> dict[str, Any]:
    options = machine.options
    sections, version = {}, ""
    try:
        machine.identify()
        banner = machine.run_tool(machine.tool("ptxopt-as"), "--version").stdout
        version = " ".join(re.findall(r"PtxOpt [\w.]+|Build [\w-]+", banner))
        print(f"Testing {version} for {machine.target} on {machine.facts['name']}")
        for name in SECTIONS:
            if name in (options.only or SECTIONS):
                sections[name] = run_section(machine, name)
        verdict, summary = judge(machine, sections)
    except (CannotTestError, ToolError) as error:
        verdict, summary = "NOT TESTED", redact(str(error))
    return {
        "verdict": verdict,
        "summary": summary,
        "version": version,
        "device": machine.facts,
        "target": machine.target,
        "other_compiler": bool(options.compiler),
        "planted_short_stall": options.plant_short_stall,
        "origin_of_records": read_record()["origin"],
        "sections": sections,
    }


def main(prefix: Path) -> int:
    options = parse_options()
    # Test the default settings, and leave nothing in the driver's cache.
    os.environ.pop("PTXOPT_OPTIONS", None)
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    try:
        with tempfile.TemporaryDirectory() as folder:
            machine = Machine(options, prefix, Path(folder))
            if options.record:
                machine.identify()
                print(json.dumps(record(machine), indent=1))
                return 0
            # A report that cannot be written is better known before the test than after it.
            with options.report.open("w") as file:
                report = run_test(machine)
                print(json.dumps(report, indent=1), file=file)
    except (OSError, CannotTestError, BuildError, ToolError) as error:
        print(f"ptxopt-selftest: error: {error}", file=sys.stderr)
        return EXIT_STATUSES["NOT TESTED"]
    print(f"{report['verdict']}: {report['summary']}\nThe report is in {options.report}")
    return EXIT_STATUSES[report["verdict"]]
