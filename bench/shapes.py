"""PTX of any size, in the shapes that make compilers slow. A size counts instructions."""

from collections.abc import Callable, Iterator
from pathlib import Path

Lines = Iterator[str]


def kernel(body: Lines, count: int, name: str = "scaled") -> Lines:
    """Around `body`: %in is a thread's data, %n is unknown, and %x and %sum are the results."""
    yield f".visible .entry {name}(.param .u64 data, .param .u32 n) {{"
    yield f".reg .pred %p<{count + 1}>; .reg .b32 %r<{count + 1}>; .reg .f32 %f<{count + 1}>;"
    yield ".reg .b64 %in; .reg .b32 %thread, %n, %x, %y; .reg .f32 %sum, %v;"
    yield "ld.param.u64 %in, [data]; ld.param.u32 %n, [n]; cvta.to.global.u64 %in, %in;"
    yield "mov.u32 %thread, %tid.x; mad.wide.u32 %in, %thread, 4, %in;"
    yield "ld.global.u32 %x, [%in]; ld.global.f32 %sum, [%in+512];"
    yield from body
    yield "st.global.u32 [%in], %x; st.global.f32 [%in+512], %sum; ret; }"


def straight(size: int) -> Lines:
    """One block of arithmetic, as from full unrolling or a symbolic expression."""
    yield from (f"ld.global.f32 %f{i}, [%in+{512 * i}];" for i in range(16))
    for i in range(16, size):
        a, b = i - 1 - i * 7 % 13, i - 1 - i * 5 % 11
        yield f"fma.rn.f32 %f{i}, %f{a}, %f{b}, %f{i - 16};"
    yield from (f"add.f32 %sum, %sum, %f{i};" for i in range(size - 16, size))


def live(size: int) -> Lines:
    """A forward pass whose every value the backward pass needs, as from differentiation."""
    yield "ld.global.f32 %f0, [%in+1024];"
    yield from (f"fma.rn.f32 %f{i + 1}, %f{i}, %f{i}, %sum;" for i in range(size // 2))
    yield from (f"fma.rn.f32 %sum, %sum, %f{i}, %sum;" for i in range(size // 2, -1, -1))


def diamonds(size: int) -> Lines:
    for i in range(size // 8):
        yield f"and.b32 %r{i}, %x, {1 << i % 31}; setp.eq.u32 %p{i}, %r{i}, 0; @%p{i} bra else{i};"
        yield f"ld.global.u32 %y, [%in+{512 * i}]; add.u32 %x, %x, %y; bra.uni join{i};"
        yield f"else{i}: st.global.u32 [%in+{512 * i}], %x; mad.lo.u32 %x, %x, %x, {i};\njoin{i}:"


def loops(size: int) -> Lines:
    for i in range(size // 8):
        yield f"mov.u32 %r{i}, 0; ld.global.f32 %f{i}, [%in+{512 * i}];"
        yield f"loop{i}: fma.rn.f32 %sum, %sum, %f{i}, %f{i}; mad.lo.u32 %x, %x, %x, %r{i};"
        yield f"add.u32 %r{i}, %r{i}, 1; setp.lt.u32 %p{i}, %r{i}, %n; @%p{i} bra loop{i};"
        yield f"st.global.f32 [%in+{512 * i}], %sum;"


def nest(size: int) -> Lines:
    """Loops in loops: the depth is a hundredth of the size."""
    depth = size // 100
    for i in range(depth):
        yield f"mov.u32 %r{i}, 0; ld.global.f32 %v, [%in+{512 * i}];\nloop{i}:"
        for _ in range(47):
            yield f"fma.rn.f32 %sum, %sum, %sum, %v; mad.lo.u32 %x, %x, %x, %r{i};"
    for i in reversed(range(depth)):
        yield f"st.global.f32 [%in+{512 * i}], %sum;"
        yield f"add.u32 %r{i}, %r{i}, 1; setp.lt.u32 %p{i}, %r{i}, %n; @%p{i} bra loop{i};"


def switch(size: int) -> Lines:
    """An interpreter: a loop around one jump table."""
    count = size // 5
    yield f"table: .branchtargets {', '.join(f'case{i}' for i in range(count))};"
    yield f"next: min.u32 %y, %x, {count - 1}; brx.idx %y, table;"
    for i in range(count):
        yield f"case{i}: ld.global.f32 %f{i}, [%in+{512 * i}]; fma.rn.f32 %sum, %sum, %f{i}, %sum;"
        yield f"mad.lo.u32 %x, %x, {2 * i + 3}, %n; shr.u32 %x, %x, {i % 9 + 1}; bra.uni done;"
    yield "done: sub.u32 %n, %n, 1; setp.ne.u32 %p0, %n, 0; @%p0 bra next;"


def barriers(size: int) -> Lines:
    """Tiles staged through shared memory, unrolled."""
    yield ".shared .align 4 .b8 tile[8192]; mov.u32 %y, tile; mad.lo.u32 %y, %thread, 4, %y;"
    for i in range(size // 18):
        for j in range(4):
            yield f"ld.global.f32 %v, [%in+{2048 * i + 512 * j}]; st.shared.f32 [%y+{512 * j}], %v;"
        yield "bar.sync 0;"
        for j in range(4):
            yield f"ld.shared.f32 %v, [%y+{516 * j + 4}]; fma.rn.f32 %sum, %sum, %v, %v;"
        yield "bar.sync 0;"


def kernels(size: int) -> Lines:
    """Instances of a template."""
    for i in range(size // 50):
        yield from kernel(diamonds(32 + 8 * (i % 3)), 8, f"instance{i}")


def calls(size: int) -> Lines:
    """Each function calls the one before it, and keeps a value across the call."""

    def call(i: int) -> str:
        before = "{ .param .b32 in; .param .b32 out; st.param.b32 [in], %x;"
        return f"{before} call.uni (out), step{i}, (in); ld.param.b32 %x, [out]; }}"

    count = size // 25
    for i in range(count):
        yield f".func (.param .b32 result) step{i}(.param .b32 value) {{"
        yield ".reg .b32 %x, %y; ld.param.b32 %y, [value]; mov.u32 %x, %y;"
        yield from (f"mad.lo.u32 %x, %x, %x, {18 * i + j};" for j in range(18))
        yield call(i - 1) if i else ""
        yield "xor.b32 %x, %x, %y; st.param.b32 [result], %x; ret; }"
    yield from kernel(iter([call(count - 1)]), 0)


def array(size: int) -> Lines:
    """A table written byte by byte, as nvcc does: a hundred bytes for each unit of size."""
    yield f".global .align 4 .b8 table[{100 * size}] = {{"
    for row in range(size):
        numbers = ", ".join(str((row * 131 + i * i) % 251) for i in range(100))
        yield numbers + ("," if row < size - 1 else "};")
    body = "mov.u64 %in, table; mad.wide.u32 %in, %n, 4, %in; ld.global.u32 %x, [%in+4];"
    yield from kernel(iter([body]), 0)


def alone(body: Callable[[int], Lines]) -> Callable[[int], Lines]:
    return lambda size: kernel(body(size), size)


SHAPES: dict[str, Callable[[int], Lines]] = {
    **{f.__name__: alone(f) for f in (straight, live, diamonds, loops, nest, switch, barriers)},
    **{f.__name__: f for f in (kernels, calls, array)},
}


def write(shape: str, size: int, path: Path) -> None:
    with path.open("w") as file:
        file.write(".version 8.0\n.target sm_90\n.address_size 64\n")
        file.writelines(line.replace("; ", ";\n") + "\n" for line in SHAPES[shape](size))
