"""A kernel that applies the forms of one family.

Every thread loads operands (edge values in the first threads, then moderate values, then random
bits), applies every form and stores each result in a row of its own. Every NaN that is computed
becomes one pattern.
"""

import re
from collections.abc import Container
from typing import Any

from .isa import FAMILIES
from .operands import CELL, FORMATS, GENERIC, SCALARS, edges, pick, result, width

OUTPUT_LIMIT = 200 * 1024
MAX_THREADS = 1024


def canonical(kind: str, d: str) -> str:
    """Turns every NaN in register `d` into all ones."""
    # Only sm_90 compares bf16, and older targets have other instructions for it.
    if kind == "bf16":
        return f"and.b16 %t16_3, {d}, 0x7fff; setp.gt.u16 %t1_3, %t16_3, 0x7f80; @%t1_3 mov.b16 {d}, -1;"
    if kind == "bf16x2":
        return "".join(
            f"and.b32 %nan, {d}, {0x7FFF << at}; setp.gt.u32 %t1_3, %nan, {0x7F80 << at};"
            f"@%t1_3 or.b32 {d}, {d}, {0xFFFF << at};"
            for at in (0, 16)
        )
    if kind in FORMATS:
        return f"setp.nan.{kind} %t1_3, {d}, {d}; selp.b{width(kind)} {d}, -1, {d}, %t1_3;"
    if kind == "f16x2":
        return f"set.nan.u32.{kind} %nan, {d}, {d}; or.b32 {d}, {d}, %nan;"
    text = ""
    if largest := {"e4m3x2": 0x7E, "e5m2x2": 0x7C}.get(kind):
        for at in (0, 8):
            text += (
                f"and.b16 %t16_3, {d}, {0x7F << at}; setp.gt.u16 %t1_3, %t16_3, {largest << at};"
            )
            text += f"@%t1_3 or.b16 {d}, {d}, {0xFF << at};"
    return text


def slot_bytes(kind: str) -> int:
    return max(1, width(kind) // 8)


class Kernel:
    def __init__(self, name: str) -> None:
        forms = list({form.text: form for form in FAMILIES[name]()}.values())
        self.name, self.forms = name, forms
        self.params: list[str] = []
        self.args: list[dict[str, Any]] = []
        self.lines: list[str] = []
        self.used = set(re.findall(r"%?\w+", " ".join(form.text for form in forms)))
        self.sizes = [slot_bytes(kind) for form in forms for kind in form.results]
        per_thread = sum(self.sizes) + CELL * self.uses("%global", "%any_global")
        self.threads = min(MAX_THREADS, OUTPUT_LIMIT // per_thread // 64 * 64)
        self.block = 64 if self.threads % 128 else 128
        assert self.block == 128 or name != "barrier"
        # For each form: its statements, and which bytes of which arguments hold its results.
        self.code: list[str] = []
        self.places: list[list[tuple[int, slice]]] = []
        self.build()

    def uses(self, *names: str) -> bool:
        return not self.used.isdisjoint(names)

    def emit(self, text: str) -> None:
        self.lines += [f"\t{part.strip()};" for part in text.split(";") if part.strip()]

    def buffer(self, register: str, kind: str, each: int, rows: int = 1, **rest: object) -> None:
        """Adds a buffer and points `register` at element `each * index`."""
        name = f"arg{len(self.args)}"
        self.params.append(f".param .u64 {name}")
        self.args.append({"type": kind, "count": each * rows * self.threads, **rest})
        self.emit(f"ld.param.u64 {register}, [{name}]; cvta.to.global.u64 {register}, {register}")
        stride = each * int(kind.lstrip("bfiu")) // 8
        self.emit(f"mad.wide.u32 {register}, %index, {stride}, {register}")

    def operand(self, register: str) -> None:
        position, name = "abc".index(register[1]), register[3:]
        element, lanes = name.removesuffix("x2").replace("pred", "i32"), 1 + name.endswith("x2")
        size, converting = int(element.lstrip("bfi")), self.name.startswith("cvt")
        values = edges(name, converting)
        values += values[1:2] * (1 - len(values) % 2)  # Odd, so n, n - 1 and n - 2 are coprime.
        values = (values[::-1] if position == 2 else values)[: len(values) - position]
        signed = [v - (v >> 63 << 64) for v in values]  # NumPy would take 2^63 and up as floats.
        reach = 300 if converting else 4 if element in FORMATS else 70
        bits = size * lanes
        target = "%t32_0" if name == "pred" else register
        self.lines.append(f"\t.reg {'.pred' if name == 'pred' else f'.b{bits}'} {register};")
        self.buffer("%t64_0", "i64" if size == 64 else f"u{size}", lanes, fill=["repeat", *signed])
        self.emit(f"ld.global.b{bits} {target}, [%t64_0]")
        others = ((element, ["uniform", -reach, reach]), (f"u{size}", ["bits"]))
        starts = ((23, 27), (21, 26), (20, 28))[position]  # In 32nds; they differ, so kinds mix.
        for (kind, fill), start in zip(others, starts, strict=True):
            self.buffer("%t64_0", kind, lanes, fill=fill)
            self.emit(f"setp.ge.u32 %t1_0, %index, {self.threads * start // 32}")
            self.emit(f"@%t1_0 ld.global.b{bits} {target}, [%t64_0]")
        if name == "pred":
            self.emit(f"and.b32 %t32_0, %t32_0, 1; setp.ne.u32 {register}, %t32_0, 0")

    def memory(self) -> str:
        """Points the address registers at this thread's cells; returns what the module needs."""
        module = ""
        if self.uses("%global", "%any_global"):
            self.buffer("%global", "u8", CELL)
            self.emit("cvta.global.u64 %any_global, %global")
        if self.uses("%shared", "%any_shared"):
            self.emit(f".shared .align 16 .b8 cells[{CELL * self.block}]; mov.u32 %shared, cells")
            self.emit(f"mad.lo.u32 %shared, %thread, {CELL}, %shared; cvt.u64.u32 %t64_0, %shared")
            self.emit("cvta.shared.u64 %any_shared, %t64_0")
        if self.uses("%local", "%any_local"):
            self.emit(f".local .align 16 .b8 frame[{CELL}]; mov.u64 %local, frame")
            self.emit("cvta.local.u64 %any_local, %local")
        for address in sorted(self.used & set(GENERIC)):  # With a zero that hides the state space.
            self.emit("mov.u32 %t32_0, %ctaid.y; cvt.u64.u32 %t64_0, %t32_0")
            self.emit(f"xor.b64 {address}, {address}, %t64_0")
        if self.uses("%table"):
            self.buffer("%table", "u8", CELL, fill=["bits"])
            numbers = ", ".join(str(pick(range(256), i)) for i in range(4 * CELL))
            module = f".const .align 16 .b8 numbers[{4 * CELL}] = {{{numbers}}};\n\n"
            self.emit("mov.u64 %const, numbers; bfe.u32 %t32_0, %index, 4, 2")
            self.emit(f"mad.wide.u32 %const, %t32_0, {CELL}, %const")
            for kind, value in SCALARS.items():
                self.params.append(f".param .{kind} scalar_{kind}")
                self.args.append({"type": kind.replace("s", "i"), "value": value})
        return module

    def build(self) -> None:
        for bits in (1, 16, 32, 64):
            self.emit(f".reg {f'.b{bits}' if bits > 1 else '.pred'} %d{bits}_<16>, %t{bits}_<4>")
        self.emit(".reg .b128 %t128_<3>; .reg .b32 %thread, %lane, %index, %shared, %nan")
        self.emit(".reg .b64 %index64, %out1, %out2, %out4, %out8, %global, %local, %const, %table")
        self.emit(".reg .b64 %any_global, %any_shared, %any_local")
        self.emit("mov.u32 %thread, %tid.x; and.b32 %lane, %thread, 31; mov.u32 %index, %ctaid.x")
        self.emit(f"mad.lo.u32 %index, %index, {self.block}, %thread; cvt.u64.u32 %index64, %index")
        outputs = {size: len(self.args) + i for i, size in enumerate(sorted(set(self.sizes)))}
        for size in outputs:
            self.buffer(f"%out{size}", f"u{8 * size}", 1, rows=self.sizes.count(size), output=True)
        self.module = self.memory()
        for register in sorted(r for r in self.used if re.fullmatch(r"%[abc]_\w+", r)):
            self.operand(register)
        rows = dict.fromkeys(outputs, 0)
        for form in self.forms:
            text, places = f"{form.text};", []
            for position, kind in enumerate(form.results):
                d, size = result(kind, position), slot_bytes(kind)
                text += canonical(kind, d)
                if kind == "pred":
                    text, d = f"{text}selp.b16 %t16_3, 1, 0, {d};", "%t16_3"
                start = rows[size] * size * self.threads
                text += f"st.global.b{8 * size} [%out{size}+{start}], {d};"
                places.append((outputs[size], slice(start, start + size * self.threads)))
                rows[size] += 1
            self.code.append(text.replace(";;", ";"))
            self.places.append(places)

    def render(self, header: str, omitted: Container[int]) -> tuple[str, int]:
        """The PTX, and the line of its first form. Each form has one line, which may be empty."""
        head = (
            f"{header}{self.module}.visible .entry isa_{self.name}({', '.join(self.params)})\n{{\n"
        )
        head += "".join(f"{line}\n" for line in self.lines)
        lines = ["" if index in omitted else code for index, code in enumerate(self.code)]
        return head + "\n".join([*lines, "ret;", "}\n"]), head.count("\n") + 1

    def describe_launch(self) -> dict[str, Any]:
        launch = {"grid": [self.threads // self.block], "block": [self.block], "args": self.args}
        return {"kernel": f"isa_{self.name}", "check": launch}

    def split(self, outputs: dict[int, bytes]) -> list[bytes]:
        """The results of each form."""
        return [b"".join(outputs[index][row] for index, row in places) for places in self.places]
