import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ptxopt

text, expected = Path(sys.argv[1]).read_text(), Path(sys.argv[2]).read_bytes()
cubin = ptxopt.compile(text, "-arch=sm_90", "-v")
assert cubin == expected
kernel = cubin.functions["mixed"]
print("mixed:", kernel.is_kernel, kernel.barriers, kernel.static_shared)
print("logged:", f"Used {kernel.registers} registers" in cubin.log)
print("reported:", repr(cubin.report), "mixed" in ptxopt.compile(text, "--report=json").report)

ir = "ptx.func @empty() attributes {kernel} { ptx.exit }"
print("from IR:", *ptxopt.compile(ir).functions)

for arguments in ((".version 8.0\noops",), (text, "--help"), (text, "--ptx-passes=cse")):
    try:
        ptxopt.compile(*arguments)
    except ptxopt.CompileError as error:
        print("error:", str(error).splitlines()[0])

modules = [text.replace("%x, 15", f"%x, {i}").replace("11}", f"{i}}}") for i in range(16)]
with ThreadPoolExecutor(8) as pool:
    assert list(pool.map(ptxopt.compile, modules)) == list(map(ptxopt.compile, modules))
