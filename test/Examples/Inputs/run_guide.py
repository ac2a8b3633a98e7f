"""run_guide.py PAGE [HEADING] runs the `console` blocks of a page, up to HEADING.

A line that starts with `$ ` is a command. The lines after it must be among those that it prints,
in their order, with `...` standing for any text. After a block's language, `needs=A,B` skips it
unless those programs are installed, and `file=NAME` saves it for the commands that follow.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path


def matches(expected, printed):
    parts = re.split(r" ?\.\.\. ?", " ".join(expected.split()))
    return re.fullmatch(".*".join(map(re.escape, parts)), " ".join(printed.split()))


def run(step):
    command, *lines = step.splitlines()
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    printed = iter(result.stdout.splitlines())
    expected = [line for line in lines if line.strip() not in ("", "...")]
    missing = next((e for e in expected if not any(matches(e, p) for p in printed)), None)
    # A command must fail if, and only if, the page shows an error.
    if missing or bool(result.returncode) != any("error" in line for line in expected):
        problem = f"did not print `{missing}`" if missing else f"exited with {result.returncode}"
        sys.exit(f"{path}: `{command}` {problem}. It printed:\n{result.stdout}")


path = Path(sys.argv[1])
page = path.read_text()
if len(sys.argv) > 2:
    page = page[: page.index(f"## {sys.argv[2]}")]
count = 0
for language, tags, body in re.findall(
    r"^```(\w*)(.*?)\n(.*?)^```", page, re.MULTILINE | re.DOTALL
):
    options = dict(tag.split("=") for tag in tags.split())
    if "file" in options:
        Path(options["file"]).write_text(body)
    if language == "console" and all(map(shutil.which, options.get("needs", "bash").split(","))):
        for step in re.split(r"^\$ ", body.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            run(step)
            count += 1
print(f"{path.name}: {count} commands ran")
