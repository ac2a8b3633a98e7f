#!/usr/bin/env python3
"""Measures the report and the tuner on a corpus: a folder of sets of NAME.ptx and NAME.json.

occupancy  compares the report with the driver, or with the toolkit's header if there is no GPU
budgets    compares the model's budget with the best measured one
tuning     compares tuned builds with ptxas, as it is and as tuned by hand

The last two need a GPU and ptxas. The exit status is 1 if a case fails.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from occupancy import Driver, Header

REGISTER_CAPS = (32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255)
REGISTERS_PER_BLOCK = 65536
NEAR = 1.03


@dataclass
class Case:
    ptx: Path
    options: argparse.Namespace
    folder: Path

    def __post_init__(self) -> None:
        self.name = f"{self.ptx.parent.name}/{self.ptx.stem}"
        self.description = self.ptx.with_suffix(".json")
        spec = json.loads(self.description.read_text()) if self.description.exists() else {}
        self.kernel: str = spec.get("kernel", "")
        self.launch: dict[str, Any] = spec.get(self.options.launch, {})

    def tell_launch(self) -> list[str]:
        return [
            f"--block-size={self.kernel}={math.prod(self.launch['block'])}",
            f"--grid-blocks={self.kernel}={math.prod(self.launch['grid'])}",
            f"--dynamic-shared={self.kernel}={self.launch.get('shared', 0)}",
        ]

    def run(self, tool: str, *arguments: str | Path) -> str:
        command = [self.options.bin / tool, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def build(self, label: str, *flags: str) -> tuple[Path, list[dict[str, Any]]]:
        """The cubin, and the report on its kernels."""
        cubin = self.folder / f"{label}.cubin"
        report = self.run("ptxopt-as", "--report=json", *flags, self.ptx, "-o", cubin)
        return cubin, json.loads(report)["kernels"]

    def build_with_ptxas(self, label: str, text: str) -> Path | None:
        ptx, cubin = (self.folder / f"ptxas-{label}.{suffix}" for suffix in ("ptx", "cubin"))
        ptx.write_text(text)
        arch = "sm_90a" if re.search(r"\.target\s+sm_90a", text) else "sm_90"
        command: list[str | Path] = ["ptxas", f"-arch={arch}", ptx, "-o", cubin]
        result = subprocess.run(command, capture_output=True, check=False)
        return None if result.returncode else cubin

    def sweep_ptxas(self) -> list[Path]:
        """The default build, and then each cap with and without spills to shared memory."""
        text, threads = self.ptx.read_text(), math.prod(self.launch["block"])
        texts = {"default": text}
        entry = re.search(rf"(\.entry\s+{re.escape(self.kernel)}\s*\([^)]*\))([^{{]*)\{{", text)
        # A kernel with setmaxnreg deadlocks under any cap but its own.
        if entry and "setmaxnreg" not in text:
            kept = re.sub(r"\.(maxnreg|minnctapersm|maxntid)\s+[\d, ]+", "", entry[2])
            head = (
                text[: entry.end(1)] + kept + ("" if "reqntid" in kept else f".maxntid {threads}")
            )
            for cap in (cap for cap in REGISTER_CAPS if cap * threads <= REGISTERS_PER_BLOCK):
                for label, pragma in (("", ""), ("+shared", '.pragma "enable_smem_spilling";')):
                    texts[f"{cap}{label}"] = (
                        f"{head} .maxnreg {cap} {{{pragma}{text[entry.end() :]}"
                    )
        with ThreadPoolExecutor() as pool:
            return list(filter(None, pool.map(self.build_with_ptxas, texts, texts.values())))

    def time(self, cubins: list[Path]) -> list[float]:
        launch = (self.options.driver, self.description, self.options.launch)
        return [float(line) for line in self.run("ptxopt-time-cubins", *launch, *cubins).split()]

    def time_against_best(self, ours: Path, rivals: list[Path]) -> list[float]:
        """The times of ptxas, of ptxas tuned by hand, of `ours`, and of the fastest rival.

        The winners are timed afresh, so that a lucky sample does not count.
        """
        sweep = self.sweep_ptxas()
        times = dict(zip(sweep + rivals, self.time(sweep + rivals), strict=True))
        by_hand, rival = (min(group, key=times.__getitem__) for group in (sweep, rivals))
        final = self.time([sweep[0], by_hand, ours, rival])
        if math.isinf(final[2]):
            raise ValueError("our build does not give ptxas's results")
        return final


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
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[2] / "build/bin")
    parser.add_argument("--driver", default="libcuda.so.1")
    parser.add_argument("--launch", default="bench")
    parser.add_argument("--time-limit", type=float, default=10, help="seconds of tuning a case")
    options = parser.parse_args()

    files = [f for p in options.paths for f in (sorted(p.rglob("*.ptx")) if p.is_dir() else [p])]
    rows, failures = {}, 0
    with tempfile.TemporaryDirectory() as folder:
        oracle = open_oracle(options.driver, Path(folder)) if options.mode == "occupancy" else None
        measure = measure_budgets if options.mode == "budgets" else measure_tuning
        for case in (Case(file, options, Path(folder)) for file in files):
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
