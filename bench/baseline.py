#!/usr/bin/env python3
"""Fails if a kernel runs more instructions, or spills more, than baseline.json says.

It runs each kernel's small launch on the simulator, so it needs no GPU and has no noise.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from case import Case

HERE = Path(__file__).resolve().parent
ALLOWED_GROWTH = 1.02


def measure(case: Case) -> dict[str, Any]:
    label = case.name.replace("/", "-")
    cubin, kernels = case.build(label)
    counts = case.folder / f"{label}.counts"
    subprocess.run(
        [case.options.bin / "ptxopt-run", "--device=sim", cubin, case.description],
        env=os.environ | {"PTXOPT_SIM_COUNTS": str(counts)},
        capture_output=True,
        check=True,
    )
    return {
        "ptx": hashlib.sha256(case.ptx.read_bytes()).hexdigest()[:8],
        "executed": sum(int(line.split()[1]) for line in counts.read_text().splitlines()),
        "spills": sum(sum(kernel["spill_bytes"].values()) for kernel in kernels),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of .ptx files with descriptions")
    parser.add_argument("--bin", type=Path, default=HERE.parent / "build/bin")
    parser.add_argument("--baseline", type=Path, default=HERE / "baseline.json")
    parser.add_argument("--update", action="store_true", help="store the figures instead")
    parser.set_defaults(launch="check")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work, ThreadPoolExecutor(os.cpu_count()) as pool:
        files = sorted(path for folder in options.folders for path in folder.rglob("*.ptx"))
        cases = [case for path in files if (case := Case(path, options, Path(work))).launch]
        figures = dict(zip((case.name for case in cases), pool.map(measure, cases), strict=True))
    if options.update:
        lines = [f"{json.dumps(name)}: {json.dumps(now)}" for name, now in figures.items()]
        options.baseline.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        return 0

    stored = json.loads(options.baseline.read_text())
    passed = failed = 0
    for name, now in figures.items():
        if stored.get(name, {}).get("ptx") != now["ptx"]:
            print(f"skipped {name}: the baseline has no figures for this PTX")
            continue
        grown = [k for k in ("executed", "spills") if now[k] > stored[name][k] * ALLOWED_GROWTH]
        for key in grown:
            print(f"FAIL {name}: {key} grew from {stored[name][key]} to {now[key]}")
        passed, failed = passed + (not grown), failed + bool(grown)
    print(f"{passed} passed, {failed} failed")
    return failed > 0 or passed == 0


if __name__ == "__main__":
    sys.exit(main())
