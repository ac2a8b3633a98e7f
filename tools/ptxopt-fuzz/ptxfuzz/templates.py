"""Straight-line PTX that has one result whatever its operands hold.

`{r}` is a variable to read and `{R}` one to write; `{r#}` may also be a literal.
The kinds are p, h, r and d for 1, 16, 32 and 64 bits, and f and g for f32 and f64.
`{0:31}` is a number in that range, `{0:60:4}` one in steps, and `<a|b>` a choice.
Registers from `%t` on are scratch. The bits of a NaN are not defined, so floats
reach integers only through `FLOAT_TO_BITS`.
"""

from .program import COUNTERS_OFFSET, INPUT_BYTES, SCRATCH_BYTES

WIDTHS = {"h": 16, "r": 32, "d": 64}
TESTS = "<eq|ne|lt|le|gt|ge>"
FLOAT_TESTS = "<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>"
ROUNDINGS = "<rn|rn|rz|rm|rp>"
DIVISORS = "<2|3|5|7|10|16|24|255|641|1000|4096|32767>"


def for_kind(kind: str, bits: int, templates: list[str]) -> list[str]:
    """Puts a kind for `x` in the operands and `%tx`, and its width for `N`."""
    return [
        template.replace("{x", "{" + kind)
        .replace("{X", "{" + kind.upper())
        .replace("%tx", "%t" + kind)
        .replace("N", str(bits))
        for template in templates
    ]


def for_widths(kinds: str, *templates: str) -> list[str]:
    return [t for kind in kinds for t in for_kind(kind, WIDTHS[kind], list(templates))]


def for_floats(*templates: str) -> list[str]:
    return for_kind("f", 32, list(templates)) + for_kind("g", 64, list(templates))


COMMON = for_widths(
    "rrrd",
    "<add|add|sub>.sN {X}, {x}, {x#};",
    "<and|or|xor|xor>.bN {X}, {x}, {x#};",
    "mul.lo.sN {X}, {x}, {x#};",
    "mad.lo.sN {X}, {x}, {x#}, {x#};",
    "<shl.b|shr.u|shr.s>N {X}, {x}, {0:33};",
    "selp.bN {X}, {x#}, {x#}, {p};",
    f"setp.{TESTS}.<s|u>N {{P}}, {{x}}, {{x#}};",
    "mov.bN {X}, {x#};",
)

INTEGER = [
    *for_widths(
        "hrd",
        "<add|sub|mul.lo|mul.hi|min|max>.<s|u>N {X}, {x#}, {x#};",
        "mad.<lo|hi>.<s|u>N {X}, {x}, {x#}, {x#};",
        "<and|or|xor>.bN {X}, {x}, {x#};",
        "<neg.s|abs.s|not.b|cnot.b>N {X}, {x};",
        "neg.sN %tx, {x}; <add|sub|mul.lo|mul.hi|min|max>.sN {X}, {x}, %tx;",
        "not.bN %tx, {x}; <and.b|or.b|xor.b|add.s>N {X}, %tx, {x};",
        "<add|min|max>.sN %tx, {x}, {x#}; <add|min|max>.<s|u>N {X}, %tx, {x#};",
        "<and|or|xor>.bN %tx, {x}, {x#}; <and|or|xor>.bN {X}, %tx, {x#};",
        "shl.bN %tx, {x}, {0:35}; <add.s|sub.s|or.b>N {X}, {x}, %tx;",
        "<shl.b|shr.u|shr.s>N %tx, {x}, {0:40}; <shl.b|shr.u|shr.s>N {X}, %tx, {0:40};",
        "shr.<u|s>N %tx, {x}, {0:33}; and.bN {X}, %tx, {x#};",
        "and.b32 %t, {r}, <7|31|63|127>; <shl.b|shr.u|shr.s>N {X}, {x#}, %t;",
        # ptxas 13.0 cuts a literal amount to 16 bits for a 16-bit shift.
        "<shl.b|shr.u|shr.s>N {X}, {x}, <{r}|{r}|{0:300}>;",
        "selp.bN {X}, {x#}, {x#}, {p};",
        "slct.bN.s32 {X}, {x}, {x#}, {r};",
        f"setp.{TESTS}.<and|or|xor>.<s|u>N {{P}}, {{x}}, {{x#}}, <|!>{{p}};",
        f"setp.{TESTS}.<s|u>N %tp|%tq, {{x}}, {{x#}}; and.pred {{P}}, %tq, {{p}};",
        f"set.{TESTS}.u32.<s|u>N {{R}}, {{x}}, {{x#}};",
        "and.bN %tx, {x}, {x#}; setp.<eq|ne>.bN {P}, %tx, 0;",
        f"<div|rem>.<s|u>N {{X}}, {{x}}, {DIVISORS};",
        "sad.<s|u>N {X}, {x}, {x}, {x#};",
    ),
    *for_widths(
        "rd",
        "<popc|clz>.bN {R}, {x};",
        "brev.bN {X}, {x};",
        "bfind<|.shiftamt>.<s|u>N {R}, {x};",
        "bfe.<s|u>N {X}, {x}, {0:40}, {0:40};",
        "and.b32 %t, {r}, 63; and.b32 %u, {r}, 63; bfe.<s|u>N {X}, {x}, %t, %u;",
        "bfi.bN {X}, {x}, {x#}, {0:40}, {0:40};",
        "add.cc.uN {X}, {x}, {x#}; addc.uN {X}, {x#}, {x#};",
        "sub.cc.uN {X}, {x#}, {x}; subc.cc.uN {X}, {x}, {x#}; subc.uN {X}, {x#}, {x#};",
        "add.cc.uN %tx, {x}, {x}; addc.cc.uN {X}, {x}, {x#}; addc.uN {X}, 0, 0;",
        "mad.lo.cc.uN {X}, {x}, {x#}, {x}; madc.hi.uN {X}, {x}, {x}, {x#};",
        "mov.bN %tx, {x}; add.uN %tx2, %tx, {x}; setp.lt.uN %tp, %tx2, %tx;"
        " selp.uN %tx, 1, 0, %tp; add.uN {X}, {x}, %tx; mov.bN {X}, %tx2;",
    ),
    (
        "mov.b32 %t, {r}; mov.b32 %u, {r}; mad.lo.cc.u32 {R}, %t, %u, {r};"
        " madc.hi.cc.u32 {R}, %t, %u, {r}; addc.u32 {R}, {r#}, 0;"
    ),
    (
        "mov.b32 %t, {r}; mov.b32 %u, {r}; mad.lo.cc.u32 {R}, %t, %u, {r};"
        " madc.hi.cc.u32 %t, %t, %u, {r}; <mad|madc>.lo.cc.s32 %t, %u, %u, %t;"
        " madc.hi.cc.s32 {R}, %u, %u, {r}; addc.u32 {R}, %t, 0;"
    ),
    "mul.wide.<s|u>32 {D}, {r}, {r#};",
    "mad.wide.<s|u>32 {D}, {r}, {r#}, {d#};",
    "mul.wide.<s|u>16 {R}, {h}, {h#};",
    "mad.wide.<s|u>16 {R}, {h}, {h#}, {r};",
    "mul24.<lo|hi>.<s|u>32 {R}, {r}, {r};",
    "<add|sub>.sat.s32 {R}, {r}, {r#};",
    "lop3.b32 {R}, {r}, {r#}, {r}, {0:255};",
    "shf.<l|r>.<wrap|clamp>.b32 {R}, {r}, {r}, <{r#}|{0:33}>;",
    "prmt.b32 {R}, {r}, {r#}, <{r}|{0:65535}>;",
    "prmt.b32.<f4e|b4e|rc8|ecl|ecr|rc16> {R}, {r}, {r}, {r#};",
    "dp4a.<s|u>32.<s|u>32 {R}, {r}, {r}, {r#};",
    "dp2a.<lo|hi>.<s|u>32.<s|u>32 {R}, {r}, {r}, {r};",
    "vabsdiff4.u32.u32.u32<|.add> {R}, {r}, {r}, {r};",
    "cvt.pack.sat.<u8|s8>.s32.b32 {R}, {r}, {r}, {r};",
    "bmsk.<wrap|clamp>.b32 {R}, {r}, {r#};",
    "szext.<wrap|clamp>.<s|u>32 {R}, {r}, {r#};",
    "<and|or|xor>.pred {P}, {p}, {p};",
    "<not|mov>.pred {P}, {p};",
    "cvt.<s|u>64.<s32|u32|s8|u8|s16> {D}, {r};",
    "cvt.<s|u>64.<s|u>32 %td, {r}; shl.b64 %td, %td, {0:5}; add.s64 {D}, {d}, %td;",
    "cvt.<s|u>32.<s|u>64 {R}, {d};",
    "cvt.<s|u>32.<s16|u16|s8|u8> {R}, {h};",
    "cvt.<s|u>16.<s|u>32 {H}, {r};",
    "cvt.<s|u>64.<s|u>16 {D}, {h};",
    "cvt.sat.<s8|u8|s16|u16>.<s|u>32 {R}, {r};",
    "cvt.sat.<s|u>32.<s|u>64 {R}, {d};",
    "mov.b64 {D}, [[{r}, {r}]];",
    "mov.b64 [[%t, %u]], {d}; mov.b32 {R}, <%t|%u>;",
    "mov.b32 {R}, [[{h}, {h}]];",
    "mov.b32 [[%th, %th2]], {r}; mov.b16 {H}, <%th|%th2>;",
]

# An even divisor is neither 0, with its bit 1 set, nor -1.
SLOW = [
    *for_widths(
        "hrrd",
        "shr.sN %tx, {x}, {0:15}; or.bN %tx, %tx, 2; and.bN %tx, %tx, -2;"
        " <div|rem>.<s|u>N {X}, {x}, %tx;",
    ),
    *for_floats(
        f"div.{ROUNDINGS}.fN {{X}}, {{x#}}, {{x}};",
        f"<rcp|sqrt>.{ROUNDINGS}.fN {{X}}, {{x}};",
    ),
]

FLOAT_TO_BITS = {
    "f": "mov.b32 %t, {0}; setp.nan.f32 %tp, {0}, {0}; selp.b32 %t, -1, %t, %tp;",
    "g": "mov.b64 %td, {0}; setp.nan.f64 %tp, {0}, {0}; selp.b64 %td, -1, %td, %tp;",
}

INFINITIES = "0d7ff0000000000000|0dfff0000000000000"
# Values in `%tx` that cannot be negative, and their neighbours that can.
SIZES = [
    "<abs|neg|sqrt.rn>.fN %tx, {x};",
    "<abs|mov>.fN %tx, {x}; <add|sub|mul>.<rn|rm>.fN %tx, %tx, <%tx|%tx|{x#}>;",
    "<abs|mov>.fN %tx, {x}; fma.rn.fN %tx, %tx, <%tx|{x}>, <%tx|2.0|-2.0>;",
]

FLOAT = [
    *for_floats(
        f"<add|sub|mul>.{ROUNDINGS}.fN {{X}}, {{x}}, {{x#}};",
        "<add|sub|mul>.rn.fN {X}, {x#}, {x};",
        f"fma.{ROUNDINGS}.fN {{X}}, {{x}}, {{x#}}, {{x#}};",
        "<neg|abs>.fN %tx, {x}; fma.rn.fN {X}, <%tx, {x}, {x}|{x}, {x#}, %tx>;",
        "<neg|abs>.fN %tx, {x}; <add.rn|sub.rn|mul.rn|min|max>.fN {X}, %tx, {x#};",
        "<neg|abs|mov>.fN {X}, {x};",
        "<min|max>.fN {X}, {x}, {x#};",
        "selp.fN {X}, {x#}, {x#}, {p};",
        f"setp.{FLOAT_TESTS}.fN {{P}}, {{x}}, {{x#}};",
        f"setp.{FLOAT_TESTS}.<and|or>.fN {{P}}, {{x}}, {{x#}}, {{p}};",
        *(
            f"{size} setp.{FLOAT_TESTS}.fN {{P}}, %tx, <0.0|-0.0|-1.0|1.0|{INFINITIES}>;"
            for size in SIZES
        ),
        "testp.<finite|infinite|number|normal|subnormal>.fN {P}, {x};",
        f"cvt.{ROUNDINGS}.fN.<s|u><32 {{X}}, {{r}}|64 {{X}}, {{d}}|16 {{X}}, {{h}}>;",
        "cvt.<rni|rzi|rmi|rpi>.<s|u><32.fN {R}|64.fN {D}>, {x};",
        "cvt.<rni|rzi|rmi|rpi>.fN.fN {X}, {x};",
        # The product is exact, so it may be fused.
        "cvt.u32.u8 %t, {r}; cvt.rn.fN.u32 %tx, %t; mul.fN %tx, %tx, <%tx|3.0>;"
        " <add|sub>.fN {X}, <%tx, {x}|{x}, %tx>;",
    ),
    "<add|mul>.rn<.ftz|.sat|.ftz.sat>.f32 {F}, {f}, {f#};",
    "fma.rn<.ftz|.sat>.f32 {F}, {f}, {f}, {f#};",
    "add.rn.f32 %tf, {f}, {f}; cvt<|.ftz>.sat.f32.f32 {F}, %tf;",
    "cvt.f64.f32 {G}, {f};",
    f"cvt.{ROUNDINGS}.f32.f64 {{F}}, {{g}};",
    "mov.b32 {F}, {r};",
    "cvt.f32.f16 {F}, {h};",
    "cvt.rn.<f16|bf16>x2.f32 {R}, {f}, {f};",
    "<add|sub|mul>.rn.<f16|bf16>x2 {R}, {r}, {r};",
    "fma.rn.<f16|bf16>x2 {R}, {r}, {r}, {r};",
    "<min|max>.<f16|bf16>x2 {R}, {r}, {r};",
    f"set.{FLOAT_TESTS}.u32.f16x2 {{R}}, {{r}}, {{r}};",
    f"set.{FLOAT_TESTS}.f32.f32 {{F}}, {{f}}, {{f#}};",
    # If `st.u8` stores an f16 result, ptxas 13.0 converts it instead of taking its low byte.
    "fma.rn.f16 %th, {h}, {h}, {h}; xor.b16 {H}, %th, {1:255};",
    f"setp.{FLOAT_TESTS}.f16 {{P}}, {{h}}, {{h}};",
]

LOADED = {
    1: ["<s8|u8> <{H}|{R}>"],
    2: ["<s16|u16> <{H}|{R}|{D}>"],
    4: ["u32 {R}", "u32 {R}", "<s32|u32> {D}", "f32 {F}"],
    8: ["u64 {D}", "v2.u32 [[%t, %u]]"],
    16: ["v4.u32 [[%t, %u, %tr, %tr2]]"],
}
STORED = {
    1: ["u8 @, <{h}|{r}>"],
    2: ["u16 @, {h}"],
    4: ["u32 @, {r#}", "u32 @, {r}", "v2.u16 @, [[{h}, {h}]]"],
    8: ["u64 @, {d}", "v2.u32 @, [[{r}, {r}]]"],
    16: ["v4.u32 @, [[{r}, {r}, {r}, {r}]]", "v2.u64 @, [[{d}, {d}]]"],
}
UNPACK = {
    8: " mov.b32 {R}, %u; mov.b32 {R}, %t;",
    16: " add.u32 {R}, %t, %tr2; mov.b32 {R}, <%u|%tr>;",
}


def addresses(base: str, size: int, width: int, indexed: bool) -> list[tuple[str, str]]:
    """Code and operand for an aligned access within `size` bytes from `base`."""
    half = size // 2
    constant = ("", f"[{base}+{{0:{size - width}:{width}}}]")
    if not indexed:
        return [constant]
    offset = f"{{0:{half - width}:{width}}}"
    index = f"and.b32 %t, {{r}}, {half // width - 1};"
    if base.startswith("%s"):
        variable = f"{index} mad.lo.u32 %ts, %t, {width}, {base}; ", f"[%ts+{offset}]"
    else:
        scaled = f"mul.wide.<s|u>32 %ta, %t, {width}; add.s64 %ta, {base}, %ta; "
        variable = f"{index} {scaled}", f"[%ta+{offset}]"
    return [constant, variable]


def loads(space: str, base: str, size: int, indexed: bool = True) -> list[str]:
    return [
        f"{code}ld{space}.{data}, {address};{UNPACK[width] if '[[' in data else ''}"
        for width, forms in LOADED.items()
        for data in forms
        for code, address in addresses(base, size, width, indexed)
    ]


def accesses(space: str, base: str, indexed: bool = True) -> list[str]:
    return loads(space, base, SCRATCH_BYTES, indexed) + [
        f"{code}st{space}.{data.replace('@', address)};"
        for width, forms in STORED.items()
        for data in forms
        for code, address in addresses(base, SCRATCH_BYTES, width, indexed)
    ]


def word_accesses(base: str) -> list[str]:
    """Words only, as an array that can be kept in registers has them."""
    return [
        f"{code}{form.replace('@', address)}"
        for code, address in addresses(base, SCRATCH_BYTES, 4, True)
        for form in ("ld.local.u32 {R}, @;", "st.local.u32 @, {r};")
    ]


INPUT = loads(".global<|.nc>", "%input", INPUT_BYTES)
CONSTANT = loads(".const", "%table", SCRATCH_BYTES)
# A loop's counter is at most 16.
COUNTED = [
    (
        "mul.wide.s32 %ta, {i}, <4|8|32>; add.s64 %ta, %input, %ta;"
        " ld.global<|.nc>.u32 {R}, [%ta+{0:256:4}];"
    ),
    (
        "mad.lo.s32 %t, {i}, {1:8}, %thread; cvt.<s|u>64.s32 %ta, %t; shl.b64 %ta, %ta, 1;"
        " add.s64 %ta, %input, %ta; ld.global.u16 {H}, [%ta];"
    ),
    "mad.lo.s32 {R}, {i}, {r#}, {r};",
    "and.b32 %t, {i}, 15; mad.wide.u32 %ta, %t, 4, %generic; <ld.u32 {R}, [%ta]|st.u32 [%ta], {r}>;",
    "cvt.s64.s32 %td, {i}; mad.lo.s64 {D}, %td, {d#}, {d};",
    f"setp.{TESTS}.s32 {{P}}, {{i}}, {{0:8}};",
]
# Ways to reach what a thread owns. `%alias` and `%own` are the same address.
REGIONS = {
    "global": accesses(".global", "%own") + accesses("<.global|.volatile.global>", "%alias"),
    "shared": accesses(".shared", "%s0") + accesses(".shared", "%s1"),
    "local": accesses(".local", "%l0"),
    "fixed local": accesses(".local", "%l1", indexed=False),
    "word local": word_accesses("%l2"),
    "generic": accesses("", "%generic"),
}
ATOMIC = [
    f"red.global.add.u32 [%memory+{COUNTERS_OFFSET}], {{r#}};",
    f"atom.global.max.s32 %t, [%memory+{COUNTERS_OFFSET + 4}], {{r}};",
    f"red.global.xor.b64 [%memory+{COUNTERS_OFFSET + 8}], {{d}};",
    "atom.<add.u32|min.s32|exch.b32|and.b32|inc.u32> {R}, [%own+{0:60:4}], {r#};",
    "atom.global.cas.b32 {R}, [%own+{0:60:4}], {r}, {r};",
    "atom.shared.<add.u32|max.u32|or.b32> {R}, [%s0+{0:60:4}], {r};",
    "atom.<global.add.u64 {D}, [%own|shared.add.u64 {D}, [%s0>+{0:56:8}], {d};",
    "membar.<cta|gl>;",
    "atom.<add.u32|xor.b32> {R}, [%alias+{0:60:4}], {r};",
    "atom.<add.u32 {R}, @|exch.b32 {R}, @|cas.b32 {R}, @, {r}>, {r};".replace(
        "@", "[%either+{0:60:4}]"
    ),
    "red.shared.add.u32 [%s1+{0:60:4}], 1;",
]
AWAIT_PHASE = (
    "[[ Again: mbarrier.<test|try>_wait.shared.b64 %tp, [%sbarrier], %td; @!%tp bra Again; ]]"
)
ASYNCHRONOUS = [
    "cp.async.ca.shared.global [%s1+{0:48:16}], [%input+{0:512:16}], <4|8|16>; cp.async.wait_all;",
    (
        "cp.async.cg.shared.global [%s0+{0:48:16}], [%input+{0:512:16}], 16;"
        " cp.async.mbarrier.arrive.shared.b64 [%sbarrier];"
        f" mbarrier.arrive.shared.b64 %td, [%sbarrier]; {AWAIT_PHASE}"
    ),
    (
        "fence.proxy.async; cp.async.bulk.global.shared::cta.bulk_group [%own+{0:32:16}],"
        " [%s1+{0:32:16}], <16|32>; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
        " fence.proxy.async;"
    ),
    (
        "fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 %td, [%sbarrier], 16;"
        " cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%s0+{0:48:16}],"
        f" [%input+{{0:512:16}}], 16, [%sbarrier]; {AWAIT_PHASE}"
    ),
]
IDLE = [
    "nanosleep.u32 {0:20};",
    # No square leaves this remainder.
    "mov.b32 %t, {r}; mul.lo.u32 %t, %t, %t; and.b32 %t, %t, 3; setp.eq.u32 %tp, %t, 2; @%tp trap;",
]

# For the lanes in `%mask`, all of which run it.
MASKED = [
    "vote.sync.<all|any|uni>.pred {P}, <|!>{p}, %mask;",
    "vote.sync.ballot.b32 %t, {p}, %mask; and.b32 {R}, %t, %mask;",
    "bfind.u32 %t, %mask; shfl.sync.idx.b32 {R}, {r}, %t, 31, %mask;",
    "redux.sync.<add.u32|min.s32|max.u32|xor.b32> {R}, {r}, %mask;",
    "and.b32 %t, {r}, 3; match.any.sync.b32 {R}, %t, %mask;",
    "bar.warp.sync %mask;",
    (
        "elect.sync _|%tp, %mask; vote.sync.ballot.b32 %t, %tp, %mask; and.b32 %t, %t, %mask;"
        " popc.b32 {R}, %t;"
    ),
]
# For all threads of the block.
CONVERGED = [
    *(template.replace("%mask", "-1") for template in MASKED),
    "shfl.sync.<bfly|down|idx>.b32 {R}, {r}, {0:31}, 31, -1;",
    "shfl.sync.up.b32 %t|{P}, {r}, {0:31}, 0, -1; mov.b32 {R}, %t;",
    "and.b32 %t, {r}, 31; shfl.sync.idx.b32 {R}, {r}, %t, <31|0x181f>, -1;",
    "bar.sync 0;",
    (
        "mov.b32 %t, {r}; mov.b32 %u, {r}; mma.sync.aligned.m8n8k16.row.col.s32.<s|u>8.s8.s32"
        " [[%t, %u]], [[{r}]], [[{r}]], [[%t, %u]]; mov.b32 {R}, %t; mov.b32 {R}, %u;"
    ),
    "mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32 [[%t, %u, %tr, %tr2]],"
    " [[{r}, {r}, {r}, {r}]], [[{r}, {r}]], [[{r}, {r}, {r}, {r}]];" + UNPACK[16],
    "bar.warp.sync -1; ldmatrix.sync.aligned.m8n8.x2<|.trans>.shared.b16 [[%t, %u]],"
    " [%s1+{0:48:16}]; bar.warp.sync -1;" + UNPACK[8],
    (
        "bar.sync 0; ld.global<|.nc>.u32 %t, [%input+{0:64:4}]; xor.b32 %t, %t, {r};"
        " st.shared.u32 [%s0+4], %t; bar.sync 0; ld.shared.u32 {R}, [%sneighbor+4]; bar.sync 0;"
    ),
    # Small whole numbers make the sums exact.
    (
        "and.b32 %t, {r}, 0x04000c00; or.b32 %t, %t, 0x40004000; and.b32 %u, {r}, 0x80008000;"
        " or.b32 %u, %u, 0x3c004000; mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 [[%tr, %tr2]],"
        " [[%t, %u]], [[%u]], [[%u, %t]]; and.b32 {R}, <%tr|%tr2>, 0x7fff7fff;"
    ),
    "barrier.cluster.arrive; barrier.cluster.wait;",
    "bar.red.popc.u32 {R}, 0, {p};",
    "bar.red.<and|or>.pred {P}, 0, {p};",
    # Between two CTA barriers, a thread may read what its neighbours own.
    "bar.sync 0; ld.shared.u32 {R}, [%sneighbor+{0:60:4}]; bar.sync 0;",
    "st.shared.u32 [%s0+8], {r}; bar.sync 0; ld.shared.u32 {R}, [%sneighbor+8]; bar.sync 0;",
    "st.global.u32 [%alias+8], {r}; bar.sync 0; ld.global.u32 {R}, [%neighbor+8]; bar.sync 0;",
]
