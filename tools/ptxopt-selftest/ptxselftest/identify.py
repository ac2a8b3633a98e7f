"""Prints what a Driver API library says of its first device, as JSON.

This is a program of its own, so that a driver that hangs or crashes does not take the test along.
"""

import ctypes
import json
import sys

COMPUTE_CAPABILITY_MAJOR, COMPUTE_CAPABILITY_MINOR = 75, 76


def main() -> None:
    try:
        driver = ctypes.CDLL(sys.argv[1])
    except OSError:
        sys.exit("the driver's library is not installed, or does not load")

    def call(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            error = ctypes.c_char_p()
            driver.cuGetErrorName(status, ctypes.byref(error))
            sys.exit(f"{function} gave {error.value.decode() if error.value else status}")

    device, major, minor, version = (ctypes.c_int() for _ in range(4))
    name = ctypes.create_string_buffer(256)
    call("cuInit", 0)
    call("cuDeviceGet", ctypes.byref(device), 0)
    call("cuDeviceGetName", name, len(name), device)
    call("cuDeviceGetAttribute", ctypes.byref(major), COMPUTE_CAPABILITY_MAJOR, device)
    call("cuDeviceGetAttribute", ctypes.byref(minor), COMPUTE_CAPABILITY_MINOR, device)
    facts: dict[str, object] = {
        "name": name.value.decode(),
        "compute_capability": f"{major.value}.{minor.value}",
    }
    if hasattr(driver, "cuDriverGetVersion"):  # The simulator has none.
        call("cuDriverGetVersion", ctypes.byref(version))
        facts["cuda_version"] = version.value
    print(json.dumps(facts))


if __name__ == "__main__":
    main()
