#!/usr/bin/env python3
"""Prints docs/ptx-coverage.md: how many spellings of each instruction compile.

It draws spellings from every form of the instruction records, wraps each in a kernel, and counts
those that ptxas accepts. What ptxopt-as refuses among them goes to standard error.
"""

import argparse
import itertools
import json
import math
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]

INCLUDE = Path(__file__).parent.parent / "include"
HEAD = """.version 9.0
.target sm_90a
.address_size 64
.entry k(.param .u64 data) .maxntid 128 .minnctapersm 8 {
.reg .b64 at; .reg .b32 word; ld.param.u64 at, [data];
"""
CONSTANTS = {"size": 128, "scale_a": 1, "scale_b": -1, "count": 64, "alignment": 8, "a": 1}
FIXED_WIDTHS = {"Predicate": 1, "Bits16": 16, "Bits32": 32, "Float32": 32, "Bits64": 64}
TEXTURE_COORDINATES = {"1d": 1, "2d": 2, "a1d": 2}


class Table:
    def __init__(self, records: Record) -> None:
        self.records = records
        self.type_widths: dict[str, int] = {
            t["keyword"]: t["laneWidth"] * t["lanes"] for t in self.instances("DataType")
        }

    def instances(self, name: str) -> list[Record]:
        return [self.records[n] for n in self.records["!instanceof"][name]]

    def expand(self, alternatives: str) -> list[str]:
        return [
            keyword
            for word in filter(None, alternatives.split("|"))
            for keyword in (
                self.expand(self.records[word[1:]]["keywords"]) if word[0] == "$" else [word]
            )
        ]

    def groups(self, form: str) -> Iterator[list[str]]:
        for word in form.split():
            record = self.records.get(word[1:], {})
            if "Groups" in record.get("!superclasses", []):
                yield from self.groups(record["keywords"])
            else:
                choices = self.expand(word.rstrip("?"))
                yield choices + [""] * len(choices) * word.endswith("?")

    def spellings(self, inst: Record, count: int) -> Iterator[list[str]]:
        generator = random.Random(inst["mnemonic"])
        for form in inst["forms"]:
            groups = list(self.groups(form))
            drawn = {tuple(map(generator.choice, groups)) for _ in range(count)}
            if math.prod(len(set(group)) for group in groups) <= count:
                drawn = set(itertools.product(*groups))
            yield from ([word for word in words if word] for words in sorted(drawn))


@dataclass
class Sample:
    """A kernel that loads an instruction's sources, runs it, and stores its results."""

    table: Table
    inst: Record
    modifiers: list[str]

    @property
    def name(self) -> str:
        """As ptxas wants it."""
        words = ["shared::cta" if word == "shared" else word for word in self.modifiers]
        return re.sub(r"^mad\.cc(\.\w+)", r"mad\1.cc", ".".join([self.inst["mnemonic"], *words]))

    def width(self, slot: Record) -> int:
        widths = [w for m in self.modifiers if (w := self.table.type_widths.get(m))]
        match slot["width"]:
            case "FirstType" | "SecondType" as which:
                width = widths[which == "SecondType"]
                return 16 if width == 8 else width
            case "Wide":
                return widths[0] * (1 + ("wide" in self.modifiers))
            case "Fragment":
                return 64 if "f64" in self.modifiers else 32
            case "Phase":
                return 32 if "parity" in self.modifiers else 64
        return FIXED_WIDTHS.get(slot["width"], 64)

    def count(self, slot: Record, name: str) -> int:
        if "Vector" in slot["flags"]:
            return next((int(m[1]) for m in self.modifiers if re.fullmatch(r"v\d", m)), 1)
        if "List" not in slot["flags"] or slot["width"] in ("Fragment", "MatrixA"):
            return 1
        geometry = next(m for m in self.modifiers if re.search(r"\dd|cube", m))
        if "tensor" in self.name:
            return max(1, int(geometry[0]) - 2 * (name == "offsets"))
        return TEXTURE_COORDINATES.get(geometry.lstrip("a") if name[0] == "d" else geometry, 4)

    def slots(self, field: str) -> Iterator[tuple[str, Record]]:
        for reference, name in self.inst[field]["args"]:
            slot = self.table.records[reference["def"]]
            condition = self.table.expand(slot["condition"])
            is_absent = "Optional" in slot["flags"] and not self.needs_optional(name)
            if "Implicit" in slot["flags"] or is_absent:
                continue
            if not condition or set(condition) & set(self.modifiers):
                yield name, slot

    def needs_optional(self, name: str) -> bool:
        needed = {
            "b": r"cvt.*x2\.f32",
            "c": r"\.(add|min|max)$",
            "count": r"expect_tx|noComplete",
            "map": r"generic\.acquire\.[cgs][^y]|generic\.acquire\.sys",
            "transpose_a": r"f16$",
        }
        pattern = needed.get({"size": "map", "transpose_b": "transpose_a"}.get(name, name))
        return bool(pattern and re.search(pattern, self.name))

    def text(self, counts: dict[str, int]) -> str:
        before, after, operands = [], [], list[str]()
        places = (f"[at+{16 * i}]" for i in itertools.count())
        for field in ("dests", "sources"):
            for index, (name, slot) in enumerate(self.slots(field)):
                if "Constant" in slot["flags"] or (name == "value" and "address" not in self.name):
                    size = 16 if self.inst["mnemonic"] == "cp.async" else CONSTANTS.get(name, 0)
                    operands.append(str(size))
                    continue
                width = self.width(slot)
                names = [
                    f"{field}_{name}{i}" for i in range(counts.get(name, self.count(slot, name)))
                ]
                for register in names:
                    before.append(f".reg .{'pred' if width == 1 else f'b{width}'} {register};")
                    place = next(places)
                    if field == "sources" and width == 1:
                        before.append(f"ld.b32 word, {place}; setp.ne.b32 {register}, word, 0;")
                    elif field == "sources":
                        before.append(f"ld.b{width} {register}, {place};")
                    elif width == 1:
                        after.append(f"@{register} st.b32 {place}, 1;")
                    else:
                        after.append(f"st.b{width} {place}, {register};")
                text = ", ".join(names)
                if len(names) > 1 or ("List" in slot["flags"] and slot["width"] != "MatrixA"):
                    text = f"{{{text}}}"
                if "Coordinates" in slot["flags"]:
                    operands[-1] = f"{operands[-1][:-1]}, {text}]"
                elif field == "dests" and index:
                    operands[-1] += f"|{text}"
                else:
                    operands.append(f"[{text}]" if "Address" in slot["flags"] else text)
        statement = f"{self.name} {', '.join(operands)};"
        if "mma_async" in self.name:
            wgmma = "wgmma.{}.sync.aligned".format
            statement = (
                f"{wgmma('fence')}; {statement} {wgmma('commit_group')}; {wgmma('wait_group')} 0;"
            )
        return HEAD + "\n".join([*before, statement, *after, "}\n"])


def assemble(program: str, text: str, target: str) -> str:
    """The first error, or nothing."""
    command = ["prlimit", "--cpu=10", *program.split(), f"-arch={target}", "-", "-o", "/dev/null"]
    text = text.replace("sm_90a", target, 1)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return (done.stderr.strip() or "killed").splitlines()[0] if done.returncode else ""


def judge(sample: Sample, compiler: str, target: str) -> bool | None:
    """Whether the sample compiles; None if ptxas refuses it."""
    counts: dict[str, int] = {}
    # The verifier knows the sizes of matrix fragments.
    while size := re.search(
        r"needs (\d+) values as '(\w+)'", error := assemble(compiler, sample.text(counts), target)
    ):
        if size[2] in counts:
            break
        counts[size[2]] = int(size[1])
    if assemble("ptxas", sample.text(counts), target):
        return None
    if error:
        print(f"{sample.name}: {error}", file=sys.stderr)
    return not error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", default="ptxopt-as")
    parser.add_argument("--target", default="sm_90a")
    parser.add_argument("--samples", type=int, default=40, help="the most spellings of one form")
    parser.add_argument("--only", default="", help="a pattern for the mnemonics")
    parser.add_argument("--records", type=Path, help="the output of llvm-tblgen --dump-json")
    options = parser.parse_args()
    source = INCLUDE / "PtxOpt/Dialect/PTX/Instructions.td"
    dump = ["llvm-tblgen", "--dump-json", f"-I{INCLUDE}", str(source)]
    records = options.records.read_bytes() if options.records else subprocess.check_output(dump)
    table = Table(json.loads(records))

    print("# PTX coverage\n")
    print(f"Made by `scripts/ptx_coverage.py`, which draws up to {options.samples} spellings from")
    print("each form in [the reference](ptx-instructions.md). Of those that ptxas accepts for")
    print(
        f"{options.target}, it counts the ones that `ptxopt-as` compiles. It does not run them, and it"
    )
    print("leaves out `mov`, branches and calls. The only gap is f64 shapes of `wmma.mma` that")
    print("ptxas takes but the manual does not have.\n")
    print("| instruction | tried | compiled |\n|---|---|---|")
    with ThreadPoolExecutor() as pool:
        for inst in sorted(table.instances("Inst"), key=lambda i: str(i["mnemonic"])):
            traits = {trait["def"] for trait in inst["traits"]}
            mnemonic = inst["mnemonic"]
            is_control = traits & {"Pseudo", "Terminator"} or mnemonic == "call"
            if is_control or not re.search(options.only, mnemonic):
                continue
            samples = [
                Sample(table, inst, words) for words in table.spellings(inst, options.samples)
            ]
            verdicts = list(pool.map(lambda s: judge(s, options.compiler, options.target), samples))
            tried, compiled = len(verdicts) - verdicts.count(None), verdicts.count(True)
            shown = compiled if compiled == tried else f"**{compiled}**"
            print(f"| `{mnemonic}` | {tried} | {shown} |", flush=True)


if __name__ == "__main__":
    main()
