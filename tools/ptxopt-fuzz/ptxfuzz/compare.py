"""Builds programs in several ways, and compares what they compute."""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .device import Device, DeviceError
from .planted import Bug
from .program import HEADER, SLICE_BYTES, Program
from .targets import NEWEST, get_arch_option, retarget

COMPILE_SECONDS = 20


@dataclass(frozen=True)
class Failure:
    # What stays the same while a program shrinks.
    compiler: str
    kind: str
    detail: str = field(compare=False)


class BuildError(Exception):
    pass


def run_tool(command: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
    try:
        result = subprocess.run(
            command,
            input=text,
            capture_output=True,
            text=True,
            timeout=COMPILE_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise BuildError("timed out") from error
    if result.returncode:
        raise BuildError(result.stderr.strip() or f"status {result.returncode}")
    return result


@dataclass(frozen=True)
class Compiler:
    # It takes ptxas's arguments.
    command: str
    bug: Bug | None = None
    target: str = NEWEST

    def __str__(self) -> str:
        return f"{self.command} with '{self.bug.name}'" if self.bug else self.command

    def build(self, text: str) -> bytes:
        words = shlex.split(self.command)
        with tempfile.TemporaryDirectory() as folder:
            source, cubin = Path(folder, "in.ptx"), Path(folder, "out.cubin")
            source.write_text(retarget(HEADER + text, self.target))
            if self.bug:
                tools = Path(words[0]).parent
                translate = str(tools / "ptxopt-translate")
                code = run_tool([translate, "--import-ptx", str(source)]).stdout
                code = run_tool([str(tools / "ptxopt-opt"), "--ptxopt-pipeline"], code).stdout
                code = re.sub(self.bug.pattern, self.bug.replacement, code)
                run_tool([translate, "--emit-cubin", "-o", str(cubin)], code)
            else:
                arch = get_arch_option(self.command, self.target)
                run_tool([*words, arch, str(source), "-o", str(cubin)])
            return cubin.read_bytes()


def summarize(message: str) -> str:
    """The first line that is no warning, without its numbers and paths."""
    lines = [line for line in message.splitlines() if "warning" not in line] or [""]
    return re.sub(r"\S*[\d/]\S*", "N", lines[0])[:200]


def describe_difference(expected: bytes, actual: bytes) -> str:
    at = next(at for at in range(0, len(actual), 4) if actual[at : at + 4] != expected[at : at + 4])
    want, got = (int.from_bytes(data[at : at + 4], "little") for data in (expected, actual))
    return f"thread {at // SLICE_BYTES}, offset {at % SLICE_BYTES}: {got:#x}, not {want:#x}"


def compare(device: Device, compilers: list[Compiler], programs: list[Program]) -> Failure | None:
    """The first failure in any of the programs. The first compiler is the reference."""
    text = "".join(program.render() for program in programs)
    reference = None
    for compiler in compilers:
        try:
            cubin = compiler.build(text)
        except BuildError as error:
            return Failure(str(compiler), "does not compile: " + summarize(str(error)), str(error))
        try:
            results = device.run(cubin, [program.launch for program in programs])
        except DeviceError as error:
            return Failure(str(compiler), "faults", str(error))
        reference = reference or results
        for expected, actual in zip(reference, results, strict=False):
            if expected != actual:
                return Failure(str(compiler), "differs", describe_difference(expected, actual))
    return None


def find_failures(
    device: Device, compilers: list[Compiler], programs: list[Program]
) -> Iterator[tuple[Program, Failure]]:
    """Tries the programs as one module, and only on a failure one by one."""
    if len(programs) > 1 and not compare(device, compilers, programs):
        return
    for program in programs:
        if failure := compare(device, compilers, [program]):
            yield program, failure
