"""Fits a program, which is written for the newest target, to an older one."""

import re

NEWEST = "sm_90a"
EXPERIMENTAL = ("sm_80", "sm_86", "sm_89")
REHEARSALS = tuple(f"sm_90_as_{name[-2:]}" for name in EXPERIMENTAL)
TARGETS = (NEWEST, *EXPERIMENTAL, *REHEARSALS)

# What the older targets lack, and well-defined code that can take its place.
STAND_INS = [
    (r"\b(add|sub|mul)\.rn\.bf16x2", r"\1.rn.f16x2"),
    (r"mbarrier\.try_wait", "mbarrier.test_wait"),
    (r"mbarrier\.arrive\.expect_tx([^;]*), 16;", r"mbarrier.arrive\1;"),
    (r"(fence\.proxy\.async|cp\.async\.bulk|wgmma\.|barrier\.cluster\.arrive)[^;]*;", ""),
    # ptxas, the reference, counts this for one lane only if each has its own mbarrier.
    (r"cp\.async\.mbarrier[^;]*;", "cp.async.wait_all;"),
    (r"barrier\.cluster\.wait;", "barrier.sync 0;"),
    (
        r"elect\.sync _\|%tp, ([^;]*);",
        r"bfind.u32 %t, \1; mov.u32 %u, %laneid; setp.eq.u32 %tp, %t, %u;",
    ),
]
# Hopper does not have the older mbarriers, so a rehearsal has none.
WITHOUT_MBARRIERS = [
    (r"mbarrier\.test_wait[^;]*;", "setp.eq.u32 %tp, 0, 0;"),
    (r"mbarrier\.[^;]*;", ""),
]


def retarget(ptx: str, target: str) -> str:
    if target == NEWEST:
        return ptx
    changes = [(r"\.target \w+", f".target sm_{target[-2:]}"), *STAND_INS]
    for pattern, replacement in changes + WITHOUT_MBARRIERS * (target in REHEARSALS):
        ptx = re.sub(pattern, replacement, ptx)
    return ptx


def get_arch_option(command: str, target: str) -> str:
    """NVIDIA's tools know a rehearsal as the GPU that runs it."""
    is_nvidias = command.split()[0] in ("ptxas", "nvlink")
    return "-arch=" + ("sm_90" if is_nvidias and target in REHEARSALS else target)
