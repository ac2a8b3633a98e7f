"""Builds the programs and libraries, and puts them in the Python package."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
PROGRAMS = ["ptxopt-as", "ptxopt-exec", "ptxopt-run", "ptxopt-time-cubins", "ptxopt-tune"]
LIBRARIES = ["ptxopt", "ptxopt-audit", "ptxopt-hook", "ptxopt-sim"]


class BuildWithBinaries(build_py):
    def run(self) -> None:
        super().run()
        build = Path(os.environ.get("PTXOPT_BUILD", ROOT / "build"))
        environment = os.environ | {"PTXOPT_BUILD": str(build), "PTXOPT_KEEP_SYSTEM": "1"}
        command = [str(ROOT / "scripts/build.sh"), *PROGRAMS, *LIBRARIES]
        subprocess.run(command, env=environment, check=True)
        # scripts/package.sh has faster builds of some.
        source = Path(os.environ.get("PTXOPT_BINARIES", build))
        package = Path(self.build_lib) / "ptxopt"
        binaries = [f"bin/{name}" for name in PROGRAMS] + [
            f"lib/lib{name}.so" for name in LIBRARIES
        ]
        for binary in binaries:
            (package / binary).parent.mkdir(exist_ok=True)
            subprocess.run(["strip", source / binary, "-o", package / binary], check=True)
        shutil.copy(ROOT / "tools/ptxopt-shadow/ptxopt-shadow", package / "bin")
        shutil.copy(build / "bin/ptxopt-selftest", package / "bin")
        for folder in ("notices", "lib/ptxopt-selftest"):
            shutil.copytree(build / folder, package / folder, dirs_exist_ok=True)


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
