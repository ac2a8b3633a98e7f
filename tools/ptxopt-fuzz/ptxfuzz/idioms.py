"""Templates for the shapes that the passes of the ptx dialect look for."""

from .program import COUNTERS_OFFSET
from .templates import for_widths

# A loop of at most 13 iterations whose counter, in `%tx`, may be near the end of its type.
COUNTED_LOOPS = [
    "mov.bN %tx, {x#}; and.bN %tx2, {x#}, <3|7|11>; "
    f"{start} [[ Top: cvt.u32.uN %u, %tx; mad.lo.u32 %sum, %sum, 33, %u; {step} @%tp bra Top; ]]"
    " mov.bN {X}, %tx;"
    for start, step in (
        ("add.sN %tx2, %tx, %tx2;", "setp.<ne.s|lt.s|lt.u>N %tp, %tx, %tx2; add.sN %tx, %tx, 1;"),
        ("sub.sN %tx2, %tx, %tx2;", "setp.<ne.s|gt.s|gt.u>N %tp, %tx, %tx2; add.sN %tx, %tx, -1;"),
        (
            "or.bN %tx2, %tx2, 1; mad.lo.sN %tx2, %tx2, 3, %tx;",
            "add.sN %tx, %tx, 3; setp.ne.sN %tp, %tx2, %tx;",
        ),
        (
            "and.bN %tx, %tx, -32; add.sN %tx2, %tx, %tx2;",
            "add.sN %tx, %tx, {1:4}; setp.<lt|le>.<s|u>N %tp, %tx, %tx2;",
        ),
        (
            "or.bN %tx, %tx, 31; sub.sN %tx2, %tx, %tx2;",
            "sub.sN %tx, %tx, {1:4}; setp.<lt|le>.<s|u>N %tq, %tx, %tx2; not.pred %tp, %tq;",
        ),
        (
            "and.bN %tx, %tx, 3;",
            (
                "add.sN %tx, %tx, {1:4}; setp.<lt|le>.<s|u>N %tp, %tx, <{0:12}|%tx2>;"
                " setp.<lt|gt>.<s|u>N %tq, %tx, {0:16}; @%tq add.u32 %sum, %sum, 1;"
            ),
        ),
    )
]

WIDEN = "<cvt.u64.u32 @, {r}|cvt.s64.s32 @, {r}|cvt.u64.u16 @, {h}|and.b64 @, {d}, 4294967295>"
WIDENED = WIDEN.replace("@", "%td") + "; " + WIDEN.replace("@", "%td2") + "; "

BIT_TESTS = [
    "mov.b32 %u, {r}; "
    + "".join(
        f"and.b32 %t, %u, {1 << bit}; setp.<ne|ne|eq>.u32 %tp, %t, 0;"
        " <@%tp mad.lo.u32 %sum, %sum, 33, 1|selp.b32 {R}, {r}, 5, %tp>; "
        for bit in bits
    )
    for bits in (range(1, 7), range(6, 20), (30, 25, 26, 25, 24))
]

ARITHMETIC = [
    *BIT_TESTS,
    *for_widths("hrd", *COUNTED_LOOPS),
    WIDENED + "<add.s|sub.s|mul.lo.s|min.s|max.u|and.b|xor.b>64 {D}, %td, <%td2|{d#}>;",
    WIDENED + "setp.<eq|lt|ge>.<s|u>64 {P}, %td, <%td2|{d#}>;",
    WIDENED + "<shl.b|shr.u|shr.s>64 {D}, %td, <{0:66}|{r}>;",
    WIDENED + "or.b64 %td2, %td2, 2; and.b64 %td2, %td2, -2; <div|rem>.<s|u>64 {D}, %td, %td2;",
    WIDENED + "<div|rem>.<s|u>64 {D}, %td, <1|7|-7|-8|4294967295|10000000019>;",
    "<add.s|mul.lo.s|xor.b>64 %td, {d}, {d#}; cvt.u32.u64 {R}, %td;",
    *for_widths(
        "hrd",
        "shr.<u|s>N %tx, {x}, {0:15}; <div|rem>.<s|u>N {X}, %tx, <1|-3|-4|-7|14|-32768>;",
    ),
    *for_widths(
        "rd",
        "[[ .reg .bN a, b, c, s; mov.bN a, {x}; add.sN s, a, {x#}; setp.lt.uN %tp, s, a;"
        " selp.uN c, 1, 0, %tp; mov.bN {X}, s; mov.bN a, {x}; add.sN b, a, {x};"
        " setp.<lt|lt|lt|ge>.uN %tp, b, a; add.sN s, b, c; setp.gt.uN %tq, <b|c>, s;"
        " <or|xor>.pred %tp, %tp, %tq; selp.uN c, 1, 0, %tp; mov.bN {X}, s;"
        " add.sN s, {x}, {x}; add.sN {X}, s, c; ]]",
    ),
    "cvt.u64.u32 %td, {r}; "
    + 2
    * "cvt.u64.u32 %td2, {r}; add.s64 %td, %td, %td2; cvt.u32.u64 {R}, %td; shr.u64 %td, %td, 32;"
    " cvt.u64.u32 %td2, {r}; <add.s64 %td, %td, %td2|mov.b64 {D}, %td>; ",
]

# For a kernel.
MEMORY = [
    (
        "and.b32 %t, {r}, 7; and.b32 %u, {r}, 3; add.s32 %u, %u, 1; and.b32 %tr2, {r}, 15;"
        " [[ Top: mad.wide.s32 %ta, %t, 4, %input; ld.global<|.nc>.u32 %tr, [%ta];"
        " mad.lo.u32 %sum, %sum, 33, %tr; <|st.global.u32 [%own+4], %sum; |red.shared.add.u32 [%s0], %tr; >"
        "add.s32 %t, %t, <%u|2>; setp.lt.s32 %tp, %t, %tr2; @%tp bra Top; ]] mov.b32 {R}, <%t|%tr>;"
    ),
    # Each iteration of a long loop may load what the one before it stored.
    (
        "and.b32 %u, {r}, 7; mov.b32 %t, 0; [[ Top: mad.wide.u32 %ta, %t, 4, %own;"
        " ld.global.u32 %tr, [%ta]; "
        + "shr.u32 %tr2, %tr, 7; xor.b32 %tr, %tr, %tr2; mad.lo.u32 %tr, %tr, 40503, %t; "
        * 26
        + "mad.wide.u32 %ta, %t, 4, %alias; <st.global.u32 [%ta+{0:8:4}], %tr; |>"
        "add.u32 %sum, %sum, %tr; add.s32 %t, %t, 1; setp.le.u32 %tp, %t, %u; @%tp bra Top; ]]"
    ),
    (
        "and.b32 %t, {r}, 63; <add.s|or.b|xor.b>32 %t, %t, <1|3|64>; mul.wide.<s|u>32 %ta, %t, 4;"
        " add.s64 %ta, %input, %ta; ld.global.u32 {R}, [%ta];"
    ),
    # The sum wraps, or is negative, on its way to the address.
    (
        "or.b32 %t, {r}, -16; add.s32 %t, %t, 16; cvt.u64.u32 %ta, %t; add.s64 %ta, %input, %ta;"
        " ld.global.u8 {R}, [%ta];"
    ),
    (
        "and.b32 %t, {r}, 15; add.s32 %t, %t, -16; cvt.s64.s32 %ta, %t; add.s64 %ta, %input, %ta;"
        " ld.global.u8 {R}, [%ta+16];"
    ),
    *(
        " ".join(
            f"<ld.{space}.u32 {{R}}, [{base}+{at}]|st.{space}.u32 [{base}+{at}], {{r}}>;"
            for at in (4, 0, "{0:12:4}", 12, 8, 0, 4)
        )
        for space, base in (("shared", "%s0"), ("local", "%l0"))
    ),
    "and.b32 %t, {r}, 1; mad.wide.u32 %ta, %t, 4, %l1; st.local.u32 [%ta+{0:56:4}], {r};",
    "and.b32 %t, {r}, 3; mad.wide.u32 %ta, %t, 2, %l1; ld.local.s16 {R}, [%ta+{0:56:2}];",
    f"atom.global.add.u32 %t, [%memory+{COUNTERS_OFFSET}], <1|5|{{r}}>;",
    *(
        f"red.global.{operation} [%memory+{COUNTERS_OFFSET + 4 * slot}], <7|{{r}}>;"
        for slot, operation in enumerate(["max.s32", "max.u32", "min.s32", "or.b32", "xor.b32"], 8)
    ),
    # Loads after stores, from an address that is far from theirs or may be the same.
    *(
        f"ld.global{cache}.u32 %t, [{source}+{{0:12:4}}]; ld.global.u32 %u, [%own+{{0:12:4}}];"
        " mad.lo.u32 %u, %u, 33, %t; st.global.u32 [%own+{0:12:4}], %u; " * 3
        for cache, source in (("<|.nc>", "%input"), ("", "%alias"))
    ),
    # A load that an earlier block has made, with or without a store in between.
    (
        "ld.global.u32 %t, [%own+8]; setp.lt.u32 %tp, {r}, {r}; [[ @%tp bra Skip;"
        " <|st.global.u32 [%own+8], {r}; |st.global.u32 [%own+12], {r}; >ld.global.u32 %u, [%own+8]; add.u32 %sum, %sum, %u;"
        " Skip: ]] ld.global.u32 %u, [%own+8]; add.u32 {R}, %t, %u;"
    ),
]

# For all threads of a block together.
TILED_LOOPS = [
    (
        "mad.wide.u32 %ta, %thread, 4, %input; mov.b32 %u, 0; and.b32 %t, %thread, 5;"
        " [[ Top: mov.b32 %tr, 7; setp.lt.u32 %tq, %t, %u; <@%tq bra Skip; |>"
        "ld.global<|.nc>.u32 %tr, [%ta]; Skip: st.shared.u32 [%s0], %tr; bar.sync 0;"
        " ld.shared.u32 %tr, [%sneighbor]; mad.lo.u32 %sum, %sum, 33, %tr; bar.sync 0;"
        " add.s64 %ta, %ta, 4; add.s32 %u, %u, 1; setp.lt.u32 %tp, %u, <1|3|40>; @%tp bra Top; ]]"
    ),
]

# For a warpgroup. `%tile` describes a matrix that nothing changes; its rows are 256 bytes apart.
TILE_SETUP = (
    ".shared .align 128 .b8 tile_data[2048]; mov.u32 %u, tile_data; mad.lo.u32 %ts, %thread, 16, %u;"
    " mul.lo.u32 %t, %thread, {1:99999999}; st.shared.v4.u32 [%ts], [[%t, %thread, {0:9999}, %t]];"
    " fence.proxy.async; bar.sync 0; bfe.u32 %u, %u, 4, 14; cvt.u64.u32 %tile, %u;"
    f" or.b64 %tile, %tile, {256 // 16 << 32 | 128 // 16 << 16};"
)
SUMS, FACTORS = "[[c0, c1, c2, c3]]", "[[a0, a1, a2, a3]]"
PRODUCTS_BEGIN = "[[ .reg .b32 c0, c1, c2, c3, a0, a1, a2, a3; " + " ".join(
    f"mov.b32 {name}{index}, {{r#}};" for name in "ca" for index in range(4)
)
PRODUCT = (
    f"wgmma.mma_async.sync.aligned.m64n8k32.s32.<s|u>8.<s|u>8 {SUMS}, <{FACTORS}|%tile>, %tile,"
    " <1|1|1|0>; "
)
PRODUCTS = [
    f"wgmma.fence.sync.aligned; {PRODUCT * count}wgmma.commit_group.sync.aligned;{wait}"
    for count in (1, 2)
    for wait in (
        "",
        " wgmma.wait_group.sync.aligned 1;",
        " wgmma.wait_group.sync.aligned 0; <xor.b32 c1, c1, {r}|mov.b32 a2, c0|mov.b32 {R}, c3>;",
    )
]
PRODUCTS_END = "wgmma.wait_group.sync.aligned 0; add.u32 {R}, c0, c2; mov.b32 {R}, <c1|c3|a1>; ]]"
