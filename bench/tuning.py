#!/usr/bin/env python3
"""Measures the report and the tuner on a corpus: a folder of sets of NAME.ptx and NAME.json.

occupancy  compares the report with the driver, or with the toolkit's header if there is no GPU
budgets    compares the model's budget with the best measured one
tuning     compares tuned builds with ptxas, as it is and as tuned by hand

The last two need a GPU and ptxas. The exit status is 1 if a case fails.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from case import Case, add_case_options, find_cases
from occupancy import Driver, Header

NEAR = 1.03


def check_occupancy(case: Case, oracle: Driver | Header) -> dict[str, float]:
    """Checks each kernel as it is compiled by default, and as told its launch."""
    row = {"kernels": 0.0, "points": 0.0}
    for flags in [[], case.tell_launch()] if case.launch else [[]]:
        cubin, kernels = case.build("occupancy", *flags)
        row["kernels"] = len(kernels)
        for kernel in kernels:
            occupancy = kernel["occupancy"]
            ours = {int(size): count for size, count in occupancy["blocks_by_size"].items()}
            ours[occupancy["block_size"]] = occupancy["blocks"]
            theirs = dict(zip(ours, oracle.count_blocks(cubin, kernel, list(ours)), strict=True))
            if ours != theirs:
                raise ValueError(f"{kernel['name']}: {ours} against {theirs}")
            row["points"] += len(ours)
    return row


def measure_budgets(case: Case) -> dict[str, float]:
    chosen, kernels = case.build("model", *case.tell_launch())
    [budget] = [kernel["budget"] for kernel in kernels if kernel["name"] == case.kernel]
    others = [
        case.build(str(step), *case.tell_launch(), f"--register-budget={case.kernel}={step}")[0]
        for step in (estimate["registers"] for estimate in budget["estimates"])
        if step <= budget["limit"]
    ]
    ptxas, by_hand, model, best = case.time_against_best(chosen, [chosen, *others])
    return {
        "model_over_best": model / min(best, model),
        "gain_by_hand": ptxas / min(by_hand, ptxas),
    }


def measure_tuning(case: Case) -> dict[str, float]:
    file, options = case.folder / "tuning.json", case.options
    file.unlink(missing_ok=True)
    flags = [f"--launch={options.launch}", f"--time-limit={options.time_limit}"]
    case.run("ptxopt-tune", case.ptx, "-o", file, f"--driver={options.driver}", *flags)
    tuned, _ = case.build("tuned", f"--tuning-file={file}")
    ptxas, by_hand, ours, _ = case.time_against_best(tuned, [tuned])
    return {"speedup": ptxas / ours, "speedup_vs_tuned": min(ptxas, by_hand) / ours}


def summarize(mode: str, rows: dict[str, dict[str, float]]) -> None:
    if mode == "occupancy":
        kernels, points = (sum(row[key] for row in rows.values()) for key in ("kernels", "points"))
        print(f"{points:.0f} block sizes of {kernels:.0f} kernels agree")
    elif mode == "budgets":
        sensitive = [row for row in rows.values() if row["gain_by_hand"] >= NEAR]
        for label, group in (("all", list(rows.values())), ("ptxas gains 3% by hand", sensitive)):
            near = sum(row["model_over_best"] <= NEAR for row in group)
            print(f"{label}: within 3% of the best budget on {near} of {len(group)}")
    else:
        for label, is_pressure in (("pressure", True), ("other sets", False)):
            group = [r for name, r in rows.items() if name.startswith("pressure/") == is_pressure]
            if group:
                speedup = geometric_mean(row["speedup"] for row in group)
                worst = min(row["speedup_vs_tuned"] for row in group)
                print(f"{label}: speedup {speedup:.3f}, worst speedup_vs_tuned {worst:.3f}")


def open_oracle(library: str, folder: Path) -> Driver | Header:
    oracle: Driver | Header
    try:
        oracle = Driver(library)
    except OSError:
        oracle = Header(folder)
    print(f"against {oracle.name}")
    return oracle


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("mode", choices=["occupancy", "budgets", "tuning"])
    parser.add_argument("paths", nargs="+", type=Path, help=".ptx files, or folders of them")
    add_case_options(parser)
    parser.add_argument("--time-limit", type=float, default=10, help="seconds of tuning a case")
    options = parser.parse_args()

    rows, failures = {}, 0
    with tempfile.TemporaryDirectory() as folder:
        oracle = open_oracle(options.driver, Path(folder)) if options.mode == "occupancy" else None
        measure = measure_budgets if options.mode == "budgets" else measure_tuning
        for case in find_cases(options, Path(folder)):
            if not oracle and not case.launch:
                continue
            try:
                row = rows[case.name] = check_occupancy(case, oracle) if oracle else measure(case)
                print(case.name, *(f"{key}={value:.4g}" for key, value in row.items()), flush=True)
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                failures += 1
                print(f"FAIL {case.name}: {getattr(error, 'stderr', error)}", flush=True)
    summarize(options.mode, rows)
    return failures > 0 or not rows


if __name__ == "__main__":
    sys.exit(main())
