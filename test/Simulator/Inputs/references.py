"""Usage: references.py FOLDER DRIVER COMPILER...

Binds the references of references.ptx, and prints what each of its kernels stores.
"""

import struct
from pathlib import Path

import driver
from driver import INTEGERS, MIRROR, NORMALIZED, SURFACE, call, create, create_array

OVERRIDE_FORMAT = 1


def bind(name, array, flags, linear):
    reference = create("cuModuleGetTexRef", module, name)
    call("cuTexRefSetArray", reference, array, OVERRIDE_FORMAT)
    call("cuTexRefSetFlags", reference, flags)
    call("cuTexRefSetFilterMode", reference, linear)
    call("cuTexRefSetAddressMode", reference, 1, MIRROR)


driver.start()
module = driver.load(Path(__file__).with_suffix(".ptx"))
bind(b"point", create_array("I", (8, 4, 0)), INTEGERS, linear=False)
bind(b"smooth", create_array("f", (8, 4, 0)), NORMALIZED, linear=True)
line = create_array("I", (16, 0, 0), SURFACE, channels=1)
call("cuSurfRefSetArray", create("cuModuleGetSurfRef", module, b"line"), line, 0)
for kernel, arguments in [("direct", []), ("indirect", [5, 6])]:
    results = driver.upload(bytes(32))
    driver.launch(module, kernel, 1, [results, *arguments])
    print(f"{kernel}:", *struct.unpack("8I", driver.download(results, 32)))
