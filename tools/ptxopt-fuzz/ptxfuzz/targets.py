"""Fits a program, which is written for the newest target, to an older one."""

import re

NEWEST = "sm_90a"
EXPERIMENTAL = ("sm_80", "sm_86", "sm_89")
TARGETS = (NEWEST, *EXPERIMENTAL)

# What the older targets lack, and well-defined code that can take its place.
STAND_INS = [
    (r"\b(add|sub|mul)\.rn\.bf16x2", r"\1.rn.f16x2"),
    (r"mbarrier\.try_wait", "mbarrier.test_wait"),
    (r"mbarrier\.arrive\.expect_tx([^;]*), 16;", r"mbarrier.arrive\1;"),
    (r"(fence\.proxy\.async|cp\.async\.bulk|wgmma\.|barrier\.cluster\.arrive)[^;]*;", ""),
    (r"barrier\.cluster\.wait;", "barrier.sync 0;"),
    (
        r"elect\.sync _\|%tp, ([^;]*);",
        r"bfind.u32 %t, \1; mov.u32 %u, %laneid; setp.eq.u32 %tp, %t, %u;",
    ),
]


def retarget(ptx: str, target: str) -> str:
    if target not in EXPERIMENTAL:
        return ptx
    for pattern, replacement in [(r"\.target \w+", f".target {target}"), *STAND_INS]:
        ptx = re.sub(pattern, replacement, ptx)
    return ptx
