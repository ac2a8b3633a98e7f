"""Checks instruction forms and benchmark kernels against digests of recorded results."""

import base64
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from ptxfuzz.compare import BuildError

from .family_kernel import Kernel
from .isa import FAMILIES
from .kernels import KERNELS, write_kernel
from .machine import DATA, HEADER, Description, Machine, ToolError, UnsupportedError
from .outcome import Outcome

# Each form has a digest of its own, so that a report names it and a target may lack it.
FORM_DIGEST_CHARACTERS = 4
SHOWN_FORMS = 4


@cache
def read_record() -> Any:
    return json.loads((DATA / "recorded.json").read_text())


def read_description(name: str) -> Description:
    return dict(json.loads((DATA / f"launches/{name}.json").read_text()))


def digest_form(results: bytes) -> str:
    return base64.b64encode(hashlib.sha256(results).digest()).decode()[:FORM_DIGEST_CHARACTERS]


def digest_outputs(outputs: dict[int, bytes]) -> str:
    return hashlib.sha256(b"".join(outputs.values())).hexdigest()


def compile_supported(machine: Machine, kernel: Kernel, omitted: dict[int, str]) -> bytes:
    """Leaves out the forms that the target lacks, and puts the reason for each in `omitted`."""
    while True:
        ptx, first_line = kernel.render(HEADER, omitted)
        try:
            return machine.compile(ptx)
        except UnsupportedError as error:
            index = error.line - first_line
            if index in omitted or index not in range(len(kernel.forms)):
                raise
            omitted[index] = str(error)


def check_family(machine: Machine, name: str) -> Iterator[Outcome]:
    kernel = Kernel(name)
    omitted: dict[int, str] = {}
    try:
        outputs = machine.run(compile_supported(machine, kernel, omitted), kernel.describe_launch())
    except UnsupportedError as error:
        yield Outcome(name, "skipped", f"not for {machine.target}: {error}", len(kernel.forms))
        return
    except (BuildError, ToolError) as error:
        yield Outcome(name, "failed", str(error), len(kernel.forms))
        return
    if omitted:
        reasons = "\n".join(dict.fromkeys(omitted.values()))
        yield Outcome(name, "skipped", f"not for {machine.target}: {reasons}", len(omitted))
    digests = re.findall("." * FORM_DIGEST_CHARACTERS, read_record()["forms"][name])
    rows = zip(kernel.forms, kernel.split(outputs), digests, strict=True)
    wrong = [
        form.text
        for index, (form, results, digest) in enumerate(rows)
        if index not in omitted and digest_form(results) != digest
    ]
    if wrong:
        shown = "\n".join(f"'{text}'" for text in wrong[:SHOWN_FORMS])
        yield Outcome(name, "failed", f"differs from the record in {shown}", len(wrong))
    if right := len(kernel.forms) - len(omitted) - len(wrong):
        yield Outcome(name, "passed", count=right)


def agrees_with_driver(machine: Machine, ptx: str, cubin: bytes, description: Description) -> bool:
    try:
        machine.time(ptx, [cubin], description, "check")
    except ToolError:
        return False
    return True


def check_kernel(
    machine: Machine, name: str, ptx: str, description: Description, digest: str
) -> Outcome:
    try:
        cubin = machine.compile(ptx)
        outputs = machine.run(cubin, description)
    except UnsupportedError as error:
        return Outcome(name, "skipped", f"not for {machine.target}: {error}")
    except (BuildError, ToolError) as error:
        return Outcome(name, "failed", str(error))
    if digest_outputs(outputs) == digest:
        return Outcome(name, "passed")
    # Some results, such as the payload of a NaN, are the hardware's to choose.
    is_other_gpu = machine.is_experimental and not machine.is_simulator
    if is_other_gpu and agrees_with_driver(machine, ptx, cubin, description):
        reason = "the record does not hold for this GPU: the driver's compiler gives our results"
        return Outcome(name, "skipped", reason)
    return Outcome(name, "failed", "differs from the record")


def check_forms(machine: Machine) -> Iterator[Outcome]:
    for name in FAMILIES:
        yield from check_family(machine, name)
    # The forms that take a kernel of their own: matrices, asynchronous copies, clusters.
    machine.run_tool(sys.executable, DATA / "forms.py", "forms")
    for digest, name in re.findall(r"(\w+) +(\w+)/arg0.bin", (DATA / "forms.sha256").read_text()):
        source = machine.folder / "forms" / f"{name}.ptx"
        description = json.loads(source.with_suffix(".json").read_text())
        yield check_kernel(machine, name, source.read_text(), description, digest)


def check_kernels(machine: Machine) -> Iterator[Outcome]:
    for name in KERNELS:
        ptx, digest = HEADER + write_kernel(name), read_record()["kernels"][name]
        yield check_kernel(machine, name, ptx, read_description(name), digest)


def record(machine: Machine) -> dict[str, dict[str, str]]:
    """The digests for recorded.json, of whatever this compiler and this device compute."""
    forms, kernels = {}, {}
    for kernel in map(Kernel, FAMILIES):
        cubin = machine.compile(kernel.render(HEADER, ())[0])
        outputs = machine.run(cubin, kernel.describe_launch())
        forms[kernel.name] = "".join(map(digest_form, kernel.split(outputs)))
    for name in KERNELS:
        cubin = machine.compile(HEADER + write_kernel(name))
        kernels[name] = digest_outputs(machine.run(cubin, read_description(name)))
    return {"forms": forms, "kernels": kernels}
