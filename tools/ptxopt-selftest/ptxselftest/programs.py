"""Checks that our builds of the fuzzer's random programs compute what a reference does."""

import re
from collections.abc import Iterator

from ptxfuzz.compare import BuildError, describe_difference
from ptxfuzz.device import Device, DeviceError
from ptxfuzz.generator import generate
from ptxfuzz.program import Program, Statement

from .machine import HEADER, Machine, UnsupportedError
from .outcome import Outcome, Status

MODULE_PROGRAMS = 16
BUILDS = ("-O3", "-O3 -maxrregcount=24", "-O0")
OPCODE = re.compile(r"(?m)^[\s{]*(?:\w+: )?(?:@\S+ )?([a-z][\w.:]*)")


def drop(statements: list[Statement], opcode: str) -> bool:
    """Removes the statements that use an opcode, and says if there were any."""
    kept = [
        statement
        for statement in statements
        if not any(opcode in OPCODE.findall(p) for p in statement.parts if isinstance(p, str))
    ]
    inner = [drop(body, opcode) for statement in kept for body in statement.bodies()]
    has_changed = any(inner) or len(kept) < len(statements)
    statements[:] = kept
    return has_changed


def render(programs: list[Program]) -> str:
    return HEADER + "".join(program.render() for program in programs)


def fit_to_target(machine: Machine, program: Program, lacking: set[str]) -> None:
    """Drops what the target lacks. `lacking` gathers those opcodes."""

    def drop_everywhere(opcode: str) -> bool:
        return sum(drop(function.body, opcode) for function in program.functions) > 0

    for opcode in lacking & set(OPCODE.findall(program.render())):
        drop_everywhere(opcode)
    while True:
        ptx = render([program])
        try:
            machine.compile(ptx, "-O0")
        except UnsupportedError as error:
            found = OPCODE.match(ptx.splitlines()[error.line - 1])
            if found and drop_everywhere(found[1]):
                lacking.add(found[1])
                continue
        except BuildError:
            pass  # `compare` reports it.
        return


def compare(machine: Machine, device: Device, programs: list[Program]) -> tuple[Status, str]:
    ptx, launches = render(programs), [program.launch for program in programs]
    # On the simulator, the reference is the last of these.
    builds = BUILDS[:-1] if machine.is_simulator else BUILDS
    results = {}
    for build in builds:
        try:
            results[build] = device.run(machine.compile(ptx, *build.split()), launches)
        except UnsupportedError as error:
            return "skipped", f"not for {machine.target}: {error}"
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
    lacking: set[str] = set()
    with machine.open() as device:
        for start in seeds[::MODULE_PROGRAMS]:
            programs = [generate(seed) for seed in seeds[start : start + MODULE_PROGRAMS]]
            for program in programs if machine.is_experimental else []:
                fit_to_target(machine, program, lacking)
            yield from check_module(machine, device, programs)
    if lacking:
        reason = f"not for {machine.target}: {', '.join(sorted(lacking))}"
        yield Outcome("instructions left out of the programs", "skipped", reason, len(lacking))
