"""Builds whole programs from our objects and ptxas's, and compares what they compute."""

import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .compare import BuildError, Failure, run_tool, summarize
from .device import Device, DeviceError
from .program import AMPLE_STACK_BYTES, Launch
from .targets import get_arch_option, retarget
from .whole_program import DEFAULT_SHARED_BYTES, MAX_BLOCK, WholeProgram

HEADER = ".version 8.4\n.target sm_90\n.address_size 64\n"
SKIPPED = "skipped, as the simulator cannot run the reference"


@dataclass(frozen=True)
class Build:
    cubin: bytes
    # What the assembler or the linker said of each kernel.
    log: str

    def fit(self, program: WholeProgram) -> Launch:
        """The program's launch, made as large as this build takes."""
        launch = program.launch
        heading = f"(?:Compiling entry function|properties for) '{launch.kernel}'"
        found = re.search(heading + r".*?sed (\d+) registers([^\n]*)", self.log, re.DOTALL)
        assert found, self.log
        if not program.is_bounded:
            warps = 512 // (-(-int(found[1]) // 8) * 8) * 4
            launch = replace(launch, threads=min(MAX_BLOCK, 32 * warps))
        if program.fills_shared:
            static = re.search(r"(\d+) bytes smem", found[2])
            spare = DEFAULT_SHARED_BYTES - int(static[1] if static else 0)
            launch = replace(launch, dynamic_shared=spare)
        return launch


class Builder:
    def __init__(self, programs: list[WholeProgram], folder: Path, target: str) -> None:
        self.target = target.removesuffix("a")
        self.folder, self.num_objects = folder, len(programs[0].objects)
        self.objects: dict[tuple[int, str], Path] = {}
        for home in range(self.num_objects):
            text = "".join(program.objects[home] for program in programs)
            (folder / f"{home}.ptx").write_text(retarget(HEADER + text, target))

    def assemble(self, home: int, command: str, output: Path, *options: str) -> str:
        source = str(self.folder / f"{home}.ptx")
        arch = get_arch_option(command, self.target)
        words = [*shlex.split(command), arch, source, "-o", str(output), *options]
        return run_tool(words).stderr

    def build(self, commands: list[str]) -> Build:
        """The objects take the commands in turn."""
        cubin = self.folder / "program.cubin"
        if self.num_objects == 1:
            log = self.assemble(0, commands[0], cubin, "-v")
            return Build(cubin.read_bytes(), log)
        keys = [(home, commands[home % len(commands)]) for home in range(self.num_objects)]
        for key in keys:
            if key not in self.objects:
                self.objects[key] = self.folder / f"{len(self.objects)}.o.cubin"
                self.assemble(*key, self.objects[key], "-c")
        objects = [str(self.objects[key]) for key in keys]
        arch = get_arch_option("nvlink", self.target)
        log = run_tool(["nvlink", "-v", arch, *objects, "-o", str(cubin)]).stderr
        return Build(cubin.read_bytes(), log)


def list_variants(
    ours: str, reference: str, programs: list[WholeProgram], launches: list[Launch]
) -> Iterator[tuple[list[str], bool]]:
    """The commands of each build to try, and whether it is optimized."""
    # The launches are those of an optimized build, so this one needs a limit.
    unoptimized = f"{ours} -O0 -maxrregcount=64"
    yield [ours], True
    if len(programs[0].objects) > 1:
        yield [ours, reference], True
        yield [reference, unoptimized], False
    else:
        told = (f"--dynamic-shared={each.kernel}={each.dynamic_shared}" for each in launches)
        yield [" ".join([ours, *told])], True
        yield [unoptimized], False


def compare_whole(
    device: Device, ours: str, target: str, programs: list[WholeProgram]
) -> Failure | None:
    """The reference is ptxas if it is installed, and else our own unoptimized build."""
    has_ptxas = shutil.which("ptxas") is not None
    commands = [reference := "ptxas" if has_ptxas else f"{ours} -O0"]

    def run(build: Build, launches: list[Launch], has_tight_stack: bool) -> list[bytes]:
        if not has_tight_stack:
            launches = [replace(launch, stack=AMPLE_STACK_BYTES) for launch in launches]
        return device.run(build.cubin, launches)

    with tempfile.TemporaryDirectory() as folder:
        builder = Builder(programs, Path(folder), target)
        try:
            build = builder.build(commands)
            launches = [build.fit(program) for program in programs]
            expected = run(build, launches, has_ptxas)
            for commands, is_optimized in list_variants(ours, reference, programs, launches):
                if run(builder.build(commands), launches, is_optimized) != expected:
                    return Failure(" + ".join(commands), "differs", "")
        except BuildError as error:
            kind = "does not build: " + summarize(str(error))
            return Failure(" + ".join(commands), kind, str(error))
        except DeviceError as error:
            # ptxas's callees count on the order in which the GPU runs divergent paths.
            if commands == ["ptxas"] and "another divergent path" in str(error):
                return Failure("ptxas", SKIPPED, "")
            return Failure(" + ".join(commands), "faults", str(error))
    return None


def find_whole_failures(
    device: Device, ours: str, target: str, programs: list[WholeProgram]
) -> Iterator[tuple[WholeProgram, Failure]]:
    """Tries the programs together, and only on a failure one by one."""
    together = compare_whole(device, ours, target, programs)
    if not together:
        return
    alone = [
        (p, failure) for p in programs if (failure := compare_whole(device, ours, target, [p]))
    ]
    yield from alone or [(programs[0], replace(together, kind=together.kind + " with the next"))]
