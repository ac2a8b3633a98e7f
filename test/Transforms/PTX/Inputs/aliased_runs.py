"""Seeded runs of loads and stores through three pointers, whose distances change with the thread.

Each run of each thread has bytes of its own. In odd blocks the pointers are far apart; in even ones they are
close in some lanes.
"""

import random

RUNS, AREA = 24, 2048
ACCESSES = [("u8", 1), ("s16", 2), ("u32", 4), ("u32", 4), ("u32", 4), ("v2.u32", 8)]
rng = random.Random(1)


def print_access(kind, is_store):
    name, size = kind
    data = [f"x{index}" for index in rng.sample(range(4), 2)]
    value = f"{{{data[0]}, {data[1]}}}" if size == 8 else data[0]
    address = f"[p{rng.randrange(3)} + {size * rng.randrange(3)}]"
    guard = "@odd " if rng.random() < 0.15 else ""
    if is_store:
        print(f"{guard}st.global.{name} {address}, {value};")
    else:
        print(f"{guard}ld.global.{name} {value}, {address};")
        print(f"mad.lo.u32 sum, sum, 31, {data[0]}; add.u32 x{rng.randrange(4)}, sum, {data[1]};")


print(f"""
.version 8.0
.target sm_90
.address_size 64
.entry k(.param .u64 data) {{
  .reg .b64 area, p<3>;
  .reg .b32 block, id, hash, offset, sum, x<4>;
  .reg .pred odd, far;
  mov.u32 block, %ctaid.x; mov.u32 id, %tid.x; mad.lo.u32 id, block, 2, id;
  and.b32 offset, block, 1; setp.ne.u32 far, offset, 0;
  ld.param.u64 area, [data]; mad.wide.u32 area, id, {RUNS * AREA}, area;
  mov.u32 hash, id; mov.u32 sum, 1; mov.u32 x0, 2; mov.u32 x1, 3; mov.u32 x2, 4; mov.u32 x3, 5;""")
for _ in range(RUNS):
    for pointer in range(3):
        print(f"""
  mad.lo.u32 hash, hash, 2654435761, 12345; shr.u32 offset, hash, 30;
  @far add.u32 offset, offset, {64 * pointer};
  mad.wide.u32 p{pointer}, offset, 8, area;""")
    print("setp.lt.s32 odd, hash, 0;")
    usual = rng.choice(ACCESSES)
    for index in range(16):
        print_access(usual if rng.random() < 0.9 else rng.choice(ACCESSES), is_store=index % 2)
    print(f"st.volatile.global.u32 [area + {AREA - 4}], sum; add.u64 area, area, {AREA};")
print("}")
