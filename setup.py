"""Builds the library and the assembler, and puts them in the Python package."""

import os
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent


class BuildWithBinaries(build_py):
    def run(self) -> None:
        super().run()
        build = Path(os.environ.get("PTXOPT_BUILD", ROOT / "build"))
        environment = os.environ | {"PTXOPT_BUILD": str(build), "PTXOPT_KEEP_SYSTEM": "1"}
        command = [str(ROOT / "scripts/build.sh"), "ptxopt", "ptxopt-as"]
        subprocess.run(command, env=environment, check=True)
        package = Path(self.build_lib) / "ptxopt"
        for binary in (build / "lib/libptxopt.so", build / "bin/ptxopt-as"):
            subprocess.run(["strip", binary, "-o", package / binary.name], check=True)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", sysconfig.get_platform().replace("-", "_")


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    cmdclass={"build_py": BuildWithBinaries, "bdist_wheel": WheelForAnyPython},
    distclass=BinaryDistribution,
    options={"build": {"build_base": "build-python"}, "egg_info": {"egg_base": "python"}},
)
