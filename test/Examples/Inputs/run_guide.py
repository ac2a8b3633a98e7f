"""run_guide.py PAGE [HEADING] runs the `console` blocks of a page, up to HEADING.

A line that starts with `$ ` is a command. Each line after it must occur in what it prints, with
`...` standing for any text.
"""

import re
import subprocess
import sys
from pathlib import Path

page = Path(sys.argv[1]).read_text()
if len(sys.argv) > 2:
    page = page[: page.index(f"## {sys.argv[2]}")]
blocks = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
steps = re.split(r"^\$ ", blocks.replace("\\\n", ""), flags=re.MULTILINE)[1:]
for step in steps:
    command, *expected = step.splitlines()
    run = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    patterns = (".*".join(map(re.escape, re.split(r" ?\.\.\. ?", line))) for line in expected)
    if run.returncode or not all(re.search(pattern, run.stdout) for pattern in patterns):
        sys.exit(f"$ {step}exited with {run.returncode} and printed:\n{run.stdout}")
print(len(steps), "commands ran")
