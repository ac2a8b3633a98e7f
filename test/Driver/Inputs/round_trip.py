"""Checks that the tools give ptxopt-as's machine code, also with the IR as text between passes."""

import re
import struct
import subprocess
import sys


def run(data, *command):
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


def machine_code(elf):
    table, size, count, strings = struct.unpack_from("<40xQ10xHHH", elf)
    sections = [struct.unpack_from("<I20xQQ", elf, table + i * size) for i in range(count)]
    names = elf[sections[strings][1] :]
    contents = {names[at:].split(b"\0")[0]: elf[start : start + n] for at, start, n in sections}
    return {name: data for name, data in contents.items() if name.startswith(b".text")}


def single_passes(flag):
    """Each pass of the pipeline, as a pipeline of its own."""
    command = ["ptxopt-opt", flag, "--dump-pass-pipeline"]
    dump = subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr
    anchors = []
    for match in re.finditer(
        r"([\w.]+)\(|\)|[\w-]+(\{([^{}]|\{[^{}]*\})*\})?", dump.split(":", 1)[1]
    ):
        if match[1]:
            anchors.append(match[0])
        elif match[0] == ")":
            anchors.pop()
        else:
            yield "".join(anchors) + match[0] + ")" * len(anchors)


def check(path, level):
    flag = f"--ptxopt-pipeline=opt-level={level}"
    expected = machine_code(run(b"", "ptxopt-as", f"-O{level}", path, "-o", "-"))
    assert expected, "no machine code"
    text = run(b"", "ptxopt-translate", "--import-ptx", path)
    whole = run(text, "ptxopt-opt", flag)
    passes = list(single_passes(flag))
    assert len(passes) > 5, passes
    for pipeline in passes:
        text = run(text, "ptxopt-opt", f"--pass-pipeline={pipeline}")
    for way, result in (("at once", whole), ("pass by pass", text)):
        if machine_code(run(result, "ptxopt-translate", "--emit-cubin")) != expected:
            sys.exit(f"{path} at -O{level}, compiled {way}, gives other code")


for argument in sys.argv[1:]:
    check(argument, 0)
    check(argument, 3)
