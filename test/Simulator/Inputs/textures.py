"""Usage: textures.py FOLDER DRIVER COMPILER...

Runs a kernel on textures and surfaces of each geometry, and prints a checksum for each
instruction. Texels are small whole numbers and coordinates quarters, so results are exact.
"""

import struct
import zlib

import driver
from driver import (
    BORDER,
    CLAMP,
    CUBE,
    FORMATS,
    GATHER,
    INTEGERS,
    LAYERED,
    MIRROR,
    NORMALIZED,
    SURFACE,
    WRAP,
    create,
    texels,
    upload,
)
from forms import INPUTS, THREADS, Kernel, group

k, handles, checks = Kernel("textures"), [], []


def array(kind, size, flags=0, channels=4):
    return struct.pack("2Q128x", 0, driver.create_array(kind, size, flags, channels))


def memory(kind, *extent):
    resource_type = 2 if len(extent) == 1 else 3
    fields = struct.pack("2Q2I", resource_type, upload(texels(kind, 1024)), FORMATS[kind], 4)
    return fields + struct.pack(f"{len(extent)}Q128x", *extent)


def register(handle):
    handles.append(handle)
    return k.op("ld.global.u64", f"[%bits+{8 * len(handles) - 8}]", bits=64)


def texture(resource, edge=CLAMP, linear=False, flags=0):
    sampler = struct.pack("7I7f48x", edge, edge, edge, linear, flags, 0, 0, 0, 0, 0, 1, 2, 3, 4)
    return register(create("cuTexObjectCreate", resource, sampler, None))


def whole(period, start=0):
    return k.op("add.s32", k.op("rem.u32", "%thread", period), start)


def real(period, step=0.25):
    return k.op("mul.rn.f32", k.op("cvt.rn.f32.s32", whole(period, -period // 4)), step)


def check(instruction, handle, coordinates, extra="", count=4):
    results = [k.new() for _ in range(count)]
    k.emit(f"{instruction} {group(results)}, [{handle}, {group(coordinates)}]{extra}")
    checks.append((instruction, k.rows, count))
    k.keep(*results)


def sample_textures():
    plane, fetch = array("f", (8, 4, 0), GATHER), "tex.{}.v4.f32.f32".format
    for edge in (WRAP, CLAMP, MIRROR, BORDER):
        check(
            fetch("2d"),
            texture(plane, edge, True, NORMALIZED),
            [real(61, 1 / 32), real(29, 1 / 16)],
        )
    point, place = texture(plane), [real(47), real(23)]
    check(fetch("2d"), point, place, ", {1, -2}")
    check("tex.2d.v4.f32.s32", point, [whole(11, -1), whole(7, -1)])
    check("tex.level.2d.v4.f32.f32", point, place, ", 0.0")
    check("tex.grad.2d.v4.f32.f32", point, place, f", {group(place)}, {group(place)}")
    check("tld4.b.2d.v4.f32.f32", point, place, ", {-1, 2}")
    check(fetch("2d"), texture(array("B", (8, 4, 0))), place)
    check(fetch("2d"), texture(memory("e", 8, 4, 64), BORDER), place)
    check("tex.1d.v4.s32.s32", texture(memory("h", 320), flags=INTEGERS), [whole(50, -3)])
    check(fetch("1d"), texture(array("f", (8, 0, 0)), linear=True), place[:1])
    check(fetch("a1d"), texture(array("f", (8, 0, 3), LAYERED)), [whole(5), place[0]])
    check(fetch("a2d"), texture(array("f", (8, 4, 3), LAYERED)), [whole(5), *place, place[0]])
    volume = texture(array("f", (8, 4, 3)), linear=True)
    check(fetch("3d"), volume, [*place, real(17), place[0]])
    direction = [k.op("add.f32", real(n, 1.0), -1.3 - n / 100) for n in (7, 11, 13)]
    cube = texture(array("f", (4, 4, 6), CUBE), flags=NORMALIZED)
    check(fetch("cube"), cube, [*direction, direction[0]])
    cubes = texture(array("f", (4, 4, 12), CUBE | LAYERED), flags=NORMALIZED)
    check(fetch("acube"), cubes, [whole(3), *direction])
    checks.append(("txq", k.rows, 3))
    k.keep(*(k.op(f"txq.{name}.b32", f"[{volume}]") for name in ("width", "height", "depth")))


def sample_with_gradients():
    def fetch(geometry, handle, coordinates, count, offsets=""):
        slopes = group([real(5)] * count)
        extra = f", {slopes}, {slopes}{offsets}"
        check(f"tex.grad.{geometry}.v4.f32.f32", handle, coordinates, extra)

    x, y, z, layer = real(47), real(23), real(17), whole(3)
    for along, across in [("", ""), (", {2}", ", {-2, 1}")]:
        fetch("1d", texture(array("f", (8, 0, 0))), [x], 1, along)
        fetch("a1d", texture(array("f", (8, 0, 3), LAYERED)), [layer, x], 1, along)
        fetch("2d", texture(array("f", (8, 4, 0))), [x, y], 2, across)
        fetch("a2d", texture(array("f", (8, 4, 3), LAYERED)), [layer, x, y, y], 2, across)
    for offsets in ["", ", {1, -1, 1, 0}"]:
        fetch("3d", texture(array("f", (8, 4, 3))), [x, y, z, z], 4, offsets)
    direction = [k.op("add.f32", value, -1.3) for value in (x, y, z)]
    fetch("cube", texture(array("f", (4, 4, 6), CUBE)), [*direction, x], 4)
    fetch("acube", texture(array("f", (4, 4, 12), CUBE | LAYERED)), [layer, *direction], 4)


def surface(size, flags=0, kind="I", channels=1):
    return register(create("cuSurfObjectCreate", array(kind, size, SURFACE | flags, channels)))


def access_texels():
    mine, value = "%thread", whole(150, -40)
    for channels, vector in [(1, ""), (2, ".v2"), (4, ".v4")]:
        line = surface((THREADS, 0, 0), channels=channels)
        data = group([whole(7 + channel) for channel in range(channels)])
        k.emit(f"sust.p.1d{vector}.b32.trap [{line}, {{{mine}}}], {data}", "fence.sc.gpu")
        start = k.op("mul.lo.u32", mine, 4 * channels)
        check(f"suld.b.1d.cv{vector}.b32.trap", line, [start], count=channels)
    for operation, kind in [("add", "I"), ("min", "I"), ("min", "i")]:
        line = surface((THREADS, 0, 0), kind=kind)
        k.emit(f"sured.p.{operation}.1d.b32.trap [{line}, {{{mine}}}], {value}", "fence.sc.gpu")
        check("suld.b.1d.cv.b32.trap", line, [k.op("shl.b32", mine, 2)], count=1)


def access_surfaces():
    x, y, z = k.op("shl.b32", whole(11, -1), 3), whole(7, -1), whole(3)
    plane = surface((16, 4, 0))
    check("suld.b.2d.v2.b32.clamp", plane, [x, y], count=2)
    check("suld.b.3d.b32.zero", surface((16, 4, 2)), [x, y, z, z], count=1)
    check("suld.b.a1d.b32.zero", surface((16, 0, 3), LAYERED), [z, x], count=1)
    check("suld.b.a2d.b32.clamp", surface((16, 4, 3), LAYERED), [z, x, y, y], count=1)
    line, mine = surface((THREADS, 0, 0)), k.op("shl.b32", "%thread", 2)
    k.emit(f"sust.b.1d.b32.trap [{line}, {{{mine}}}], {{%thread}}")
    k.emit(f"sured.b.add.1d.u32.trap [{line}, {{{mine}}}], {y}", "fence.sc.gpu")
    check("suld.b.1d.cv.b32.trap", line, [mine], count=1)


driver.start()
sample_textures()
access_surfaces()
sample_with_gradients()
access_texels()
k.write(driver.folder)

ROW = THREADS * 4
results, inputs = upload(bytes(k.rows * ROW)), upload(struct.pack(f"{len(handles)}Q", *handles))
module = driver.load(driver.folder / "textures.ptx")
driver.launch(module, "textures", THREADS, [results] + [inputs] * len(INPUTS))
output = driver.download(results, k.rows * ROW)
(driver.folder / "textures.bin").write_bytes(output)
for instruction, row, count in checks:
    print(instruction, f"{zlib.crc32(output[row * ROW : (row + count) * ROW]):08x}")
