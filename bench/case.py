"""A kernel of a corpus: NAME.ptx, and the launches in NAME.json. Builds it and times builds."""

import argparse
import json
import math
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REGISTER_CAPS = (32, 40, 48, 56, 64, 72, 80, 96, 128, 168, 255)
REGISTERS_PER_BLOCK = 65536


@dataclass
class Case:
    ptx: Path
    options: argparse.Namespace
    folder: Path

    def __post_init__(self) -> None:
        self.name = f"{self.ptx.parent.name}/{self.ptx.stem}"
        self.description = self.ptx.with_suffix(".json")
        spec = json.loads(self.description.read_text()) if self.description.exists() else {}
        self.kernel: str = spec.get("kernel", "")
        self.launch: dict[str, Any] = spec.get(self.options.launch, {})

    def tell_launch(self) -> list[str]:
        return [
            f"--block-size={self.kernel}={math.prod(self.launch['block'])}",
            f"--grid-blocks={self.kernel}={math.prod(self.launch['grid'])}",
            f"--dynamic-shared={self.kernel}={self.launch.get('shared', 0)}",
        ]

    def run(self, tool: str, *arguments: str | Path) -> str:
        command = [self.options.bin / tool, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def build(self, label: str, *flags: str) -> tuple[Path, list[dict[str, Any]]]:
        """The cubin, and the report on its kernels."""
        cubin = self.folder / f"{label}.cubin"
        report = self.run("ptxopt-as", "--report=json", *flags, self.ptx, "-o", cubin)
        return cubin, json.loads(report)["kernels"]

    def build_with_ptxas(self, label: str, text: str) -> Path | None:
        ptx, cubin = (self.folder / f"ptxas-{label}.{suffix}" for suffix in ("ptx", "cubin"))
        ptx.write_text(text)
        arch = "sm_90a" if re.search(r"\.target\s+sm_90a", text) else "sm_90"
        command: list[str | Path] = ["ptxas", f"-arch={arch}", ptx, "-o", cubin]
        result = subprocess.run(command, capture_output=True, check=False)
        return None if result.returncode else cubin

    def sweep_ptxas(self) -> list[Path]:
        """The default build, and then each cap with and without spills to shared memory."""
        text, threads = self.ptx.read_text(), math.prod(self.launch["block"])
        texts = {"default": text}
        entry = re.search(rf"(\.entry\s+{re.escape(self.kernel)}\s*\([^)]*\))([^{{]*)\{{", text)
        # A kernel with setmaxnreg deadlocks under any cap but its own.
        if entry and "setmaxnreg" not in text:
            kept = re.sub(r"\.(maxnreg|minnctapersm|maxntid)\s+[\d, ]+", "", entry[2])
            head = (
                text[: entry.end(1)] + kept + ("" if "reqntid" in kept else f".maxntid {threads}")
            )
            for cap in (cap for cap in REGISTER_CAPS if cap * threads <= REGISTERS_PER_BLOCK):
                for label, pragma in (("", ""), ("+shared", '.pragma "enable_smem_spilling";')):
                    texts[f"{cap}{label}"] = (
                        f"{head} .maxnreg {cap} {{{pragma}{text[entry.end() :]}"
                    )
        with ThreadPoolExecutor() as pool:
            return list(filter(None, pool.map(self.build_with_ptxas, texts, texts.values())))

    def time(self, cubins: list[Path]) -> list[float]:
        launch = (self.options.driver, self.description, self.options.launch)
        return [float(line) for line in self.run("ptxopt-time-cubins", *launch, *cubins).split()]

    def time_against_best(self, ours: Path, rivals: list[Path]) -> list[float]:
        """The times of ptxas, of ptxas tuned by hand, of `ours`, and of the fastest rival.

        The winners are timed afresh, so that a lucky sample does not count.
        """
        sweep = self.sweep_ptxas()
        times = dict(zip(sweep + rivals, self.time(sweep + rivals), strict=True))
        by_hand, rival = (min(group, key=times.__getitem__) for group in (sweep, rivals))
        final = self.time([sweep[0], by_hand, ours, rival])
        if math.isinf(final[2]):
            raise ValueError("our build does not give ptxas's results")
        return final


def add_case_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[1] / "build/bin")
    parser.add_argument("--driver", default="libcuda.so.1")
    parser.add_argument("--launch", default="bench")


def find_cases(options: argparse.Namespace, folder: Path) -> list[Case]:
    """The cases write their files to `folder`."""
    files = [f for p in options.paths for f in (sorted(p.rglob("*.ptx")) if p.is_dir() else [p])]
    return [Case(file, options, folder) for file in files]
