"""Many counted loops behind a uniform branch, whose operand has to be spilled."""

VALUES, LOOPS = 30, 70

print("""
.version 8.0
.target sm_90
.address_size 64
.entry k(.param .u64 data) {
  .reg .b64 base, own;
  .reg .b32 i, x<30>;
  .reg .f32 limit, level, steps;
  .reg .pred p;
  ld.param.u64 base, [data];
  mov.u32 i, %tid.x;
  mad.wide.u32 own, i, 4, base;
  ld.volatile.global.f32 limit, [base];""")
for value in range(VALUES):
    print(f"ld.volatile.global.u32 x{value}, [own + {128 * value}];")
for value in range(VALUES):
    print(f"st.volatile.global.u32 [own], x{value};")
print("ld.volatile.global.f32 level, [base]; setp.lt.f32 p, limit, level; @p bra done;")
for loop in range(LOOPS):
    print(f"""
  mov.u32 i, {loop};
  mov.f32 steps, {loop}.0;
loop{loop}:
  .pragma "nounroll";
  add.u32 x0, x0, i;
  st.volatile.global.u32 [own], x0;
  add.u32 i, i, 3;
  add.f32 steps, steps, 1.0;
  setp.lt.f32 p, steps, level;
  @p bra loop{loop};""")
print("done: bar.sync 0; }")
