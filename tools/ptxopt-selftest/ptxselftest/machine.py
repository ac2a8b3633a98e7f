"""The device under test and the tools that reach it. Only child processes load a driver."""

import argparse
import json
import re
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from ptxfuzz.compare import BuildError
from ptxfuzz.device import NO_ANSWER, Device

from .plant import shorten_stalls

DATA = Path(__file__).parents[1] / "data"
TARGETS = {"8.0": "sm_80", "8.6": "sm_86", "8.9": "sm_89", "9.0": "sm_90a"}
# The driver's compiler must read this version of PTX, which came with CUDA 12.4.
HEADER = ".version 8.4\n.target sm_90a\n.address_size 64\n"
OLDEST_CUDA, CUDA_13 = 12040, 13000
SOURCE, CUBIN, DESCRIPTION = "kernel.ptx", "kernel.cubin", "kernel.json"
LOCATED_ERROR = re.compile(rf"{SOURCE}, line (\d+); (?:error|fatal) *: (.*)")

# The contents of a launch description.
Description = dict[str, Any]


class CannotTestError(Exception):
    pass


class ToolError(Exception):
    pass


class UnsupportedError(BuildError):
    """An experimental target lacks what a line of the PTX asks for."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


class Machine:
    def __init__(self, options: argparse.Namespace, prefix: Path, folder: Path) -> None:
        self.options, self.prefix, self.folder = options, prefix, folder
        self.is_simulator: bool = options.device == "sim"
        self.library = str(prefix / "lib/libptxopt-sim.so") if self.is_simulator else "libcuda.so.1"
        self.facts: dict[str, Any] = {}
        self.target = ""
        self.compiler = shlex.split(options.compiler or "") or [str(self.tool("ptxopt-as"))]

    def tool(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def run_tool(
        self, *command: str | Path, check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        try:
            result = subprocess.run(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=self.options.timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise ToolError(NO_ANSWER) from None
        except OSError as error:
            raise ToolError(f"cannot start a tool: {error.strerror}") from None
        if result.returncode < 0:
            raise ToolError(f"ended by signal {-result.returncode}")
        if result.returncode and check:
            message = re.sub(r"ptxopt-run: running .*\n", "", result.stderr)
            raise ToolError(message.strip() or f"exit status {result.returncode}")
        return result

    def identify(self) -> None:
        """Chooses the target, or says why nothing can be tested."""
        try:
            script = Path(__file__).with_name("identify.py")
            self.facts = json.loads(self.run_tool(sys.executable, script, self.library).stdout)
        except ToolError as error:
            raise CannotTestError(
                f"found no NVIDIA driver with a GPU: {error}\n--device=sim tests the simulator"
            ) from None
        capability = self.facts["compute_capability"]
        if capability not in TARGETS:
            raise CannotTestError(
                f"this GPU is not supported: its compute capability is {capability},"
                f" and PtxOpt compiles for {', '.join(TARGETS)}"
            )
        version = self.facts.get("cuda_version", CUDA_13)
        if version < OLDEST_CUDA:
            raise CannotTestError("the driver is too old: it must support CUDA 12.4")
        self.target = self.options.arch or TARGETS[capability]
        self.compiler += [f"-arch={self.target}"]
        self.compiler += ["--experimental-targets"] * self.is_experimental
        self.compiler += ["--cubin-format=12"] * (version < CUDA_13)
        try:
            self.compile(HEADER + ".visible .entry empty() { ret; }\n")
        except BuildError as error:
            raise CannotTestError(f"cannot compile for {self.target}: {error}") from None

    @property
    def is_experimental(self) -> bool:
        return self.target != "sm_90a"

    def retarget(self, ptx: str) -> str:
        return re.sub(r"\.target \w+", f".target {self.target}", ptx, count=1)

    def compile(self, ptx: str, *flags: str) -> bytes:
        (self.folder / SOURCE).write_text(self.retarget(ptx))
        (self.folder / CUBIN).unlink(missing_ok=True)
        try:
            self.run_tool(*self.compiler, *flags, SOURCE, "-o", CUBIN)
            cubin = (self.folder / CUBIN).read_bytes()
        except (ToolError, FileNotFoundError) as error:
            if self.is_experimental and (located := LOCATED_ERROR.search(str(error))):
                raise UnsupportedError(int(located[1]), located[2]) from None
            raise BuildError(str(error)) from None
        return shorten_stalls(cubin) if self.options.plant_short_stall else cubin

    def run(self, cubin: bytes, description: Description) -> dict[int, bytes]:
        """The outputs of the small launch, by the position of their argument."""
        (self.folder / CUBIN).write_bytes(cubin)
        (self.folder / DESCRIPTION).write_text(json.dumps(description))
        self.run_tool(self.tool("ptxopt-run"), f"--device={self.options.device}", "--save=.", CUBIN)
        return {
            index: (self.folder / f"arg{index}.bin").read_bytes()
            for index, argument in enumerate(description["check"]["args"])
            if argument.get("output")
        }

    def time(
        self, ptx: str, cubins: list[bytes], description: Description, launch: str
    ) -> list[float]:
        """The microseconds of the driver's build, then of each cubin, whose results must agree."""
        (self.folder / SOURCE).write_text(self.retarget(ptx))
        (self.folder / DESCRIPTION).write_text(json.dumps(description))
        names = [f"build{index}.cubin" for index in range(len(cubins))]
        for name, cubin in zip(names, cubins, strict=True):
            (self.folder / name).write_bytes(cubin)
        timer = self.tool("ptxopt-time-cubins")
        result = self.run_tool(timer, self.library, DESCRIPTION, launch, SOURCE, *names)
        if "inf" in result.stdout:
            raise ToolError(result.stderr)
        return [float(line) for line in result.stdout.split()]

    def open(self) -> closing[Device]:
        """The device, for kernels that have the parameters of a random program."""
        return closing(Device(self.library, isolated=True, seconds=self.options.timeout))

    def build_reference(self, ptx: str) -> bytes:
        """PTX, which the driver compiles as it loads it. The simulator gets our plainest build."""
        return self.compile(ptx, "-O0") if self.is_simulator else self.retarget(ptx).encode()
