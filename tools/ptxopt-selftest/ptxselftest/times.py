"""Times the benchmark kernels beside the driver's own builds. Only a wrong result fails."""

from collections.abc import Iterator

from ptxfuzz.compare import BuildError

from .kernels import KERNELS, write_kernel
from .machine import HEADER, Machine, ToolError, UnsupportedError
from .outcome import Outcome
from .recorded import read_description


def time_kernel(machine: Machine, name: str) -> Outcome:
    ptx, description = HEADER + write_kernel(name), read_description(name)
    try:
        theirs, ours = machine.time(ptx, [machine.compile(ptx)], description, "bench")
    except UnsupportedError as error:
        return Outcome(name, "skipped", f"not for {machine.target}: {error}")
    except BuildError as error:
        return Outcome(name, "failed", str(error))
    except ToolError as error:
        try:
            machine.time(ptx, [], description, "bench")
        except ToolError as alone:  # As when the GPU has too little free memory.
            return Outcome(name, "skipped", f"the driver's own build does not run: {alone}")
        return Outcome(name, "failed", str(error))
    figures = {"driver_us": theirs, "ptxopt_us": ours, "speedup": round(theirs / ours, 3)}
    return Outcome(name, "passed", figures=figures)


def measure_times(machine: Machine) -> Iterator[Outcome]:
    if machine.is_simulator:
        yield Outcome("all kernels", "skipped", "needs a GPU", len(KERNELS))
    else:
        yield from (time_kernel(machine, name) for name in KERNELS)
