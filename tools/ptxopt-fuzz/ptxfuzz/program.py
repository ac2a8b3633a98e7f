"""A random program: a tree of statements, any of which can be dropped."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

HEADER = ".version 8.4\n.target sm_90a\n.address_size 64\n"

# A launch is two blocks of at most 64 threads, or one warpgroup.
MAX_THREADS = 64
WARPGROUP_THREADS = 2 * MAX_THREADS
INPUT_BYTES = 1024
# Each thread owns a slice of the memory that a kernel writes: scratch, then results.
SCRATCH_BYTES = 64
SLICE_BYTES = 384
COUNTERS_OFFSET = WARPGROUP_THREADS * SLICE_BYTES
MEMORY_BYTES = COUNTERS_OFFSET + 64
# Recursion in unoptimized code outgrows the default stack.
AMPLE_STACK_BYTES = 8192

NAME = re.compile(r"%?\w+")


@dataclass
class Statement:
    """Lines of PTX around nested statements."""

    parts: list[str | list[Statement]]
    # Whether a nested list is still well defined in the place of the whole.
    can_unwrap: bool = True

    def bodies(self) -> list[list[Statement]]:
        return [part for part in self.parts if isinstance(part, list)]


def lines(statements: list[Statement]) -> Iterator[str]:
    for statement in statements:
        for part in statement.parts:
            if isinstance(part, str):
                yield part
            else:
                yield from lines(part)


@dataclass
class Function:
    name: str
    signature: str
    declarations: str
    # The code that first sets each name, in an order in which it can run.
    initializers: dict[str, str]
    body: list[Statement]
    ending: str

    def render(self) -> str:
        """The text, which sets up only what the body uses."""
        code = ["\n".join(lines(self.body)), self.ending]
        used = set(NAME.findall(" ".join(code)))
        for name, initializer in reversed(self.initializers.items()):
            if name in used:
                code.insert(0, initializer)
                used.update(NAME.findall(initializer))
        return "\n".join([self.signature, "{", self.declarations, *code, "}\n"])


@dataclass(frozen=True)
class Launch:
    kernel: str
    threads: int
    # The contents of the input buffer, and the two scalar arguments.
    data: bytes
    scalars: tuple[int, int]
    dynamic_shared: int = 0
    # The limit of the stack on the simulator. A GPU does not report an overflow.
    stack: int = AMPLE_STACK_BYTES

    @property
    def blocks(self) -> int:
        return 1 if self.threads >= WARPGROUP_THREADS else 2


@dataclass
class Program:
    seed: int
    launch: Launch
    variables: str = ""
    # Callees come first, and the kernel last.
    functions: list[Function] = field(default_factory=list)

    def render(self) -> str:
        """The text, without the header and the functions that nothing names."""
        text = self.functions[-1].render()
        for function in reversed(self.functions[:-1]):
            if function.name in text:
                text = function.render() + text
        return self.variables + text
