"""What a set of random programs exercises."""

import os
import re
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from .compare import Compiler, run_tool
from .device import Driver
from .program import HEADER, Program

INSTRUCTION = re.compile(r"(?:^|[;:{] )(?:@\S+ )?[a-z][\w.]*[ ;]", re.MULTILINE)
PASS_BANNER = re.compile(r"IR Dump After \w+ \(([\w-]+)\)")


def find_passes(build: Path, text: str, *flags: str) -> set[str]:
    tools = build / "bin"
    code = run_tool([str(tools / "ptxopt-translate"), "--import-ptx"], HEADER + text).stdout
    command = [str(tools / "ptxopt-opt"), "--ptxopt-pipeline", "--mlir-print-ir-after-all", *flags]
    return set(PASS_BANNER.findall(run_tool(command, code).stderr))


def count_opcodes(build: Path, programs: list[Program]) -> Counter[str]:
    with tempfile.NamedTemporaryFile("r") as log:
        os.environ["PTXOPT_SIM_COUNTS"] = log.name
        device = Driver(str(build / "lib/libptxopt-sim.so"))
        for program in programs:
            device.run(Compiler(f"{build}/bin/ptxopt-as").build(program.render()), [program.launch])
        counts: Counter[str] = Counter()
        for mnemonic, count in map(str.split, log):
            counts[mnemonic] += int(count)
        return counts


def report_coverage(build: Path, programs: list[Program]) -> None:
    texts = [program.render() for program in programs]
    length = statistics.median(len(INSTRUCTION.findall(text)) for text in texts)
    print(f"median length: {length:.0f} PTX instructions")
    print("opcodes run:", " ".join(sorted(count_opcodes(build, programs))))
    # Every other program is short of registers, as in the third build.
    texts[::2] = [
        re.sub(r"\.entry (?!.*maxnreg).*", r"\g<0> .maxnreg 24", text) for text in texts[::2]
    ]
    changed = Counter(
        name for text in texts for name in find_passes(build, text, "--mlir-print-ir-after-change")
    )
    for name in sorted(find_passes(build, texts[0])):
        print(f"{name} changed {100 * changed[name] / len(texts):.0f}% of the programs")
