import resource
from pathlib import Path

import ptxopt

HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { .reg .b32 r; mov.b32 r, 0;"
large = (HEAD + "st.volatile.shared.b32 [r], r;" * 300000 + "ret; }").encode()
ptxopt.compile(HEAD + "ret; }")
taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
limits = resource.getrlimit(resource.RLIMIT_AS)
resource.setrlimit(resource.RLIMIT_AS, (taken + (20 << 20), limits[1]))
try:
    ptxopt.compile(large)
except ptxopt.CompileError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_AS, limits)
print("then compiled", *ptxopt.compile(HEAD + "ret; }").functions)
