#!/usr/bin/env python3
"""Compares PtxOpt's division, reciprocal and square root with ptxas's, bit for bit.

Needs nvcc, ptxas and, for the full count of cases, a GPU. From 2^32 cases on, the f32
reciprocals and roots see every input.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

THREADS = 256
ROW = 64  # maxForms in checksums.cu
SCATTER = 2654435761  # Odd, so that 2^32 multiples of it are all different.


def describe_launch(cases: int) -> str:
    blocks = min(1024, -(-cases // THREADS))
    arguments = [
        {"type": "u64", "count": blocks * ROW, "fill": ["repeat", 0], "output": True},
        {"type": "u64", "value": cases},
        {"type": "u32", "value": 1 if cases >= 2**32 else SCATTER},
    ]
    launch = {"grid": [blocks], "block": [THREADS], "args": arguments}
    return json.dumps({"kernel": "checksums", "check": launch})


def run(runner: Path, ptx: Path, compiler: str) -> list[str]:
    command = [str(runner), str(ptx), f"--compiler={compiler}", "--hex"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return output.split("arg0:")[1].split()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder with ptxopt-as and ptxopt-run")
    parser.add_argument("--cases", type=int, default=10**10, help="for each form")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, "checksums.ptx")
        source = Path(__file__).with_name("checksums.cu")
        subprocess.run(["nvcc", "-arch=sm_90", "-ptx", source, "-o", ptx], check=True)
        ptx.with_suffix(".json").write_text(describe_launch(options.cases))
        forms = re.findall(r"// check: (.*)", ptx.read_text())
        runner = options.bin / "ptxopt-run"
        ours = run(runner, ptx, str(options.bin / "ptxopt-as"))
        theirs = run(runner, ptx, "ptxas")

    for index, form in enumerate(forms):
        pairs = list(zip(ours[index::ROW], theirs[index::ROW], strict=True))
        wrong = sum(a != b for a, b in pairs)
        print(f"{form:40}", f"DIFFERS in {wrong} of {len(pairs)} blocks" if wrong else "same")
    return int(ours != theirs)


if __name__ == "__main__":
    sys.exit(main())
