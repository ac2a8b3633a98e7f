"""Checks what the IR promises to other people's passes, on each PTX file given."""

import re
import subprocess
import sys

check, plugin, *files = sys.argv[1:]


def run(*command, text=b""):
    return subprocess.run(command, input=text, capture_output=True, check=False, timeout=300)


def compile_with(passes, ir, *flags):
    pipeline = f"--pass-pipeline=builtin.module({','.join(passes)})"
    result = run("ptxopt-opt", f"--load-pass-plugin={plugin}", pipeline, *flags, text=ir)
    if result.returncode:
        return result
    return run("ptxopt-translate", "--emit-cubin", text=result.stdout)


def get_passes():
    dump = run("ptxopt-opt", "--ptxopt-pipeline", "--dump-pass-pipeline").stderr.decode()
    body = dump.partition("builtin.module(")[2]
    passes, anchor = [], None
    for word, end in re.findall(r"([\w.-]+(?:\{[^}]*\})?)\s*([(),])", body):
        if end == "(":
            anchor = word
            continue
        passes.append(f"{anchor}({word})" if anchor else word)
        anchor = None if end == ")" else anchor
    return passes


def get_name(text):
    return re.search(r"[\w]+-[\w-]+", text)[0]


def describe(result):
    if result.returncode == 0:
        return "compiles"
    found = re.search(r":\d+:\d+: error: (.*)", result.stderr.decode())
    return found[1] if found and result.returncode == 1 else "CRASHES"


def recreate(passes, ir):
    mixed = [step for each in passes for step in ("test-recreate", each)] + ["test-recreate"]
    expected, actual = compile_with(passes, ir), compile_with(mixed, ir)
    return expected.returncode == 0 and expected.stdout == actual.stdout


def round_trip(passes, ir):
    for each in passes:
        pipeline = f"--pass-pipeline=builtin.module({each})"
        result = run("ptxopt-opt", pipeline, "--verify-roundtrip", text=ir)
        if result.returncode:
            print(each, result.stderr.decode()[:500])
            return False
        ir = result.stdout
    return run("ptxopt-opt", "--verify-roundtrip", text=ir).returncode == 0


def misplace(passes, ir):
    first = next(at for at, each in enumerate(passes) if "convert-ptx-to-sass" in each)
    for at, each in list(enumerate(passes))[first + 1 :]:
        others = passes[:at] + passes[at + 1 :]
        print("without", get_name(each) + ":", describe(compile_with(others, ir)))
        print("late", get_name(each) + ":", describe(compile_with([*passes, each], ir)))
    return True


passes = get_passes()
test = {"recreate": recreate, "round-trip": round_trip, "misplace": misplace}[check]
failed = [f for f in files if not test(passes, run("ptxopt-translate", "--import-ptx", f).stdout)]
print(f"{len(files) - len(failed)} passed, {len(failed)} failed", *failed)
