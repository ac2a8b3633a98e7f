"""Gives each line `PTX => message` of a file to the importer, as the body of a kernel."""

import subprocess
import sys
from pathlib import Path

HEAD = """.version 8.0 .target sm_90 .address_size 64
.func f(.param .b32 x); .entry k(.param .u64 p) { .reg .b32 %r<4>; .reg .f32 %f; .reg .b64 %rd;
"""

cases = [
    line.split(" => ") for line in Path(sys.argv[1]).read_text().splitlines() if " => " in line
]
cases += [
    ("{" * 2000, "nested more than 1000 deep"),
    ("mov.u32 %r1, " + "(" * 2000, "nested more than 256 deep"),
    ("\0", "Unexpected byte 0x0"),
]
failures = 0
for body, message in cases:
    command = ["ptxopt-as", "-arch=compute_90", "-"]
    done = subprocess.run(
        command, check=False, input=f"{HEAD}{body} }}", capture_output=True, text=True
    )
    if done.returncode != 255 or "line 3; error" not in done.stderr or message not in done.stderr:
        print(f"{body[:80]}: status {done.returncode}: {done.stderr}")
        failures += 1
sys.exit(failures)
