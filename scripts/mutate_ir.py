#!/usr/bin/env python3
"""Damages the IR between passes, and reports each way in which the rest of the pipeline crashes.

The seeds are PTX files. Damaged IR may compile or be refused, but no signal may end a tool.
"""

import argparse
import random
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

BATCH = 40
TOKEN = re.compile(r'[%^@][\w.$#]+|"[^"]*"|-?\w+')
NUMBERS = [
    "0",
    "1",
    "-1",
    "3",
    "7",
    "33",
    "255",
    "256",
    "1025",
    "65536",
    "2147483647",
    "4294967295",
]
VALUES = ["unit", '"text"', "1.5", "5 : ui32", "-1 : i32", "0 : i32", "array<i32>", "[{}]", "@none"]


def kind(token: str) -> str:
    """Tokens of one kind can stand in for each other without a syntax error, mostly."""
    if token[0] in '%^@"':
        return token[0]
    return re.sub(r"-?\d\w*", "0", token) if re.search(r"\d", token) else "word"


def mutate(text: str, rng: random.Random) -> str:
    lines = text.splitlines()
    # Each kind of op is as likely as any other, however rare it is.
    names = [re.sub(r"^ *(%.*? = )?(\^|\w*\.?\w*).*", r"\2", line) for line in lines]
    name = rng.choice(sorted(set(names)))
    at = rng.choice([i for i, each in enumerate(names) if each == name])
    line, other = lines[at], rng.randrange(len(lines))

    def replace(pattern: str | re.Pattern[str], choose: Callable[[str], str]) -> None:
        if matches := list(re.finditer(pattern, line)):
            match = rng.choice(matches)
            lines[at] = line[: match.start()] + choose(match[0]) + line[match.end() :]

    def lookalike(token: str) -> str:
        scope = text if rng.random() < 0.5 else "\n".join(lines[max(at - 8, 0) : at + 1])
        alike = [m[0] for m in TOKEN.finditer(scope) if kind(m[0]) == kind(token)]
        return rng.choice(alike or [token])

    match rng.randrange(10):
        case 0:
            del lines[at]
        case 1:
            lines.insert(other, re.sub(r"^ *%\w+", "%copy", line))
        case 2:
            lines.insert(max(at + rng.choice([-2, -1, 1, 2]), 0), lines.pop(at))
        case 3:
            replace(r"(?<![\w%^#.])\d+\b|0x\w+", lambda _: rng.choice(NUMBERS))
        case 4:
            replace(r", [^,{}\[\]<>]+|\.\w+|<[^<>]*>| if \S+| else .*| -> .*|:\w+", lambda _: "")
        case 5:
            replace(r"(?<=\w = )(array<.*?>|\[.*\]|[^,}]+)(?=[,}])", lambda _: rng.choice(VALUES))
        case _:
            replace(TOKEN, lookalike)
    return "\n".join(lines) + "\n"


def run(command: list[str], text: str) -> tuple[int, str, str]:
    try:
        done = subprocess.run(
            command,
            input=text,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=60,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return -1, "", "TIMEOUT"
    return done.returncode, done.stdout, done.stderr


def list_passes() -> list[str]:
    """The pipeline's passes, each with its anchor."""
    dump = run(["ptxopt-opt", "--ptxopt-pipeline", "--dump-pass-pipeline"], "")[2]
    passes, anchor = [], ""
    for line in dump.splitlines()[2:]:
        line = line.strip().rstrip(",")
        if line.endswith("("):
            anchor = line
        elif line == ")":
            anchor = ""
        elif line:
            passes.append(f"{anchor}{line})" if anchor else line)
    return passes


def optimize(passes: list[str]) -> list[str]:
    return ["ptxopt-opt", f"--pass-pipeline=builtin.module({','.join(passes)})"]


def find_crash(passes: list[str], texts: list[str]) -> str | None:
    status, output, log = run([*optimize(passes), "--split-input-file"], "// -----\n".join(texts))
    if status in (0, 1):
        status, _, log = run(["ptxopt-translate", "--emit-cubin", "--split-input-file"], output)
    if status in (0, 1):
        return None
    cause = re.search(
        r"[\w.]+:\d+: .*Assertion.*|Assertion.*|LLVM ERROR.*|UNREACHABLE.*|TIMEOUT", log
    )
    frames = re.findall(r"#\d+ 0x\w+ (.*ptxopt::.*?)(?:\(|$)", log, re.MULTILINE)
    return " ".join([cause[0][:200] if cause else f"status {status}", *frames[:2]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=1000, help="mutants to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for one input of each crash")
    options = parser.parse_args()

    rng = random.Random(options.seed)
    passes = list_passes()
    crashes: set[str] = set()
    tried = 0
    while tried < options.count:
        seed = rng.choice(options.seeds)
        status, imported, log = run(["ptxopt-translate", "--import-ptx", str(seed)], "")
        stage = rng.randrange(len(passes) + 1) if rng.random() < 0.7 else 0
        if status == 0:
            status, text, log = run(optimize(passes[:stage]), imported)
        if status:
            sys.exit(f"{seed} does not compile:\n{log}")
        mutants = [mutate(text, rng) for _ in range(min(BATCH, options.count - tried))]
        tried += len(mutants)
        # Whole IR that meets any one pass, at the wrong time, must not crash it either.
        suspects = [([each], text) for each in rng.sample(passes, 3)]
        if find_crash(passes[stage:], mutants):
            suspects += [(passes[stage:], mutant) for mutant in mutants]
        for rest, suspect in suspects:
            if (crash := find_crash(rest, [suspect])) and crash not in crashes:
                print(f"{len(crashes)}: {crash}", flush=True)
                if options.keep:
                    options.keep.mkdir(exist_ok=True)
                    header = f"// {optimize(rest)[1]}\n"
                    (options.keep / f"{len(crashes)}.mlir").write_text(header + suspect)
                    (options.keep / f"{len(crashes)}.whole.mlir").write_text(header + text)
                crashes.add(crash)
    print(f"{tried} mutants, {len(crashes)} kinds of crash")
    return bool(crashes)


if __name__ == "__main__":
    sys.exit(main())
