"""Makes libcuda.so.1, which the test links to the scripted driver, look like a GPU's to Python.

MOCK_GPU gives its compute capability and CUDA version, and MOCK_JIT the command that compiles PTX.
"""

import ctypes
import os
import subprocess
import tempfile

INVALID_PTX = 218


class Driver(ctypes.CDLL):
    def cuDeviceGetAttribute(self, value, attribute, device):
        value._obj.value = int(os.environ["MOCK_GPU"].split()[attribute - 75])

    def cuDriverGetVersion(self, version):
        version._obj.value = int(os.environ["MOCK_GPU"].split()[2])

    def cuModuleLoadDataEx(self, module, ptx, count, option, value):
        assert (count, option._obj.value, value._obj.value) == (1, 7, None), "expected level 0"
        with tempfile.TemporaryDirectory() as folder:
            with open(f"{folder}/kernel.ptx", "wb") as file:
                file.write(ptx)
            command = f"{os.environ['MOCK_JIT']} -O0 -arch=sm_90a kernel.ptx -o kernel.cubin"
            if subprocess.run(command, shell=True, cwd=folder, check=False).returncode:
                return INVALID_PTX
            with open(f"{folder}/kernel.cubin", "rb") as file:
                return self.cuModuleLoadData(module, file.read())


ctypes.CDLL = Driver
