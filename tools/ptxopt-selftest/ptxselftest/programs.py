"""Checks that our builds of the fuzzer's random programs compute what a reference does."""

from collections.abc import Iterator

from ptxfuzz.compare import BuildError, describe_difference
from ptxfuzz.device import Device, DeviceError
from ptxfuzz.generator import generate
from ptxfuzz.program import Program
from ptxfuzz.targets import retarget

from .machine import HEADER, Machine
from .outcome import Outcome, Status

MODULE_PROGRAMS = 16
BUILDS = ("-O3", "-O3 -maxrregcount=24", "-O0")


def compare(machine: Machine, device: Device, programs: list[Program]) -> tuple[Status, str]:
    ptx = retarget(HEADER + "".join(program.render() for program in programs), machine.target)
    launches = [program.launch for program in programs]
    # On the simulator, the reference is the last of these.
    builds = BUILDS[:-1] if machine.is_simulator else BUILDS
    results = {}
    for build in builds:
        try:
            results[build] = device.run(machine.compile(ptx, *build.split()), launches)
        except (BuildError, DeviceError) as error:
            return "failed", f"{build}: {error}"
    try:
        reference = device.run(machine.build_reference(ptx), launches)
    except (BuildError, DeviceError) as error:
        return "failed" if machine.is_simulator else "skipped", f"the reference fails: {error}"
    for build in builds:
        for expected, actual in zip(reference, results[build], strict=True):
            if expected != actual:
                return "failed", f"{build} differs: {describe_difference(expected, actual)}"
    return "passed", ""


def check_module(machine: Machine, device: Device, programs: list[Program]) -> Iterator[Outcome]:
    """Tries the programs together, and only if that does not pass one by one."""
    name = f"seeds {programs[0].seed} to {programs[-1].seed}"
    status, reason = compare(machine, device, programs)
    if status == "passed":
        yield Outcome(name, status, count=len(programs))
        return
    is_explained = False
    for program in programs:
        alone = Outcome(f"seed {program.seed}", *compare(machine, device, [program]))
        is_explained |= alone.status == "failed"
        yield alone
    if status == "failed" and not is_explained:
        yield Outcome(f"{name} in one module", status, reason)


def check_programs(machine: Machine) -> Iterator[Outcome]:
    if machine.is_simulator:
        reason = "needs a GPU; the reference here is PtxOpt at -O0"
        yield Outcome("comparison with the driver's compiler", "skipped", reason)
    seeds = range(machine.options.programs)
    with machine.open() as device:
        for start in seeds[::MODULE_PROGRAMS]:
            programs = [generate(seed) for seed in seeds[start : start + MODULE_PROGRAMS]]
            yield from check_module(machine, device, programs)
