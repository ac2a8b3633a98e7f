"""The variables of a function, and filling templates with them."""

import random
import re
import struct
from collections.abc import Sequence
from typing import TypeVar

from .templates import WIDTHS

T = TypeVar("T")

CHOICE = re.compile(r"<([^<>]*)>")
OPERAND = re.compile(r"\{([^{}]*)\}")
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0, -7.25, 0.1, 1e-40, 1e30, float("inf")]


class Dice(random.Random):
    def pick(self, options: Sequence[T]) -> T:
        """`choice`, at a third of its cost."""
        return options[int(self.random() * len(options))]

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def choose_in(self, template: str) -> str:
        """Settles each `<a|b>`."""
        return CHOICE.sub(lambda match: self.pick(match[1].split("|")), template)

    def integer(self, bits: int) -> int:
        """Often small, or near a power of two."""
        roll = self.random()
        if roll < 0.4:
            value = self.pick((0, 1, 1, 2, 3, 4, 7, 8, 16, 31, 255, -1, -1, -2, -8))
        elif roll < 0.7:
            value = self.pick((1, -1)) << self.randrange(bits)
            value += self.pick((-1, 0, 0, 1))
        else:
            value = self.getrandbits(bits)
        return value % (1 << bits)

    def literal(self, kind: str) -> str:
        if kind == "f":
            return "0f" + struct.pack(">f", self.pick(FLOATS)).hex()
        if kind == "g":
            return "0d" + struct.pack(">d", self.pick(FLOATS)).hex()
        return hex(self.integer(WIDTHS[kind]))


class Variables:
    """Registers by kind. Reads favour recent writes, so that few are dead."""

    def __init__(self, dice: Dice, names: dict[str, list[str]], inputs: "Variables | None") -> None:
        self.dice = dice
        self.names = names
        # More variables that may be read but not written.
        self.inputs = inputs
        self.unread: dict[str, list[str]] = {kind: [] for kind in names}

    def read(self, kind: str) -> str:
        roll = self.dice.random()
        if roll < 0.6 and self.unread[kind]:
            return self.unread[kind].pop()
        if roll > 0.85 and self.inputs and kind in self.inputs.names:
            return self.inputs.read(kind)
        return self.dice.pick(self.names[kind])

    def write(self, kind: str) -> str:
        name = self.dice.pick(self.names[kind])
        if name in self.unread[kind]:
            name = self.dice.pick(self.names[kind])
        return name

    def fill(self, template: str, counter: str = "") -> str:
        written = []

        def operand(match: re.Match[str]) -> str:
            code = match[1]
            kind = code[0]
            if kind.isdigit():
                first, last, *step = map(int, code.split(":"))
                return str(self.dice.pick(range(first, last + 1, *step)))
            if kind == "i":
                return counter
            if kind.isupper():
                written.append((kind.lower(), self.write(kind.lower())))
                return written[-1][1]
            if code[-1] == "#" and self.dice.chance(0.35):
                return self.dice.literal(kind)
            return self.read(kind)

        text = OPERAND.sub(operand, self.dice.choose_in(template))
        for kind, name in written:
            self.unread[kind].append(name)
        return text.replace("[[", "{").replace("]]", "}").replace("; ", ";\n")
