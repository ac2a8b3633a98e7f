"""Random statements and control flow that always ends and has one outcome."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from . import idioms, templates
from .operands import Dice, Variables
from .program import Statement

MAX_DEPTH = 4
# No statement runs more often than this.
MAX_REPEATS = 48
# ptxas 13.0 changes the results of these even where their guard is false.
MISGUARDED = re.compile(r"testp|set\.")
UNIFORM_TEMPLATES = templates.COMMON * 2 + templates.INTEGER


@dataclass(frozen=True)
class Place:
    """What is known where a statement stands."""

    # All threads of the block get here together.
    uniform: bool
    depth: int = 0
    repeats: int = 1
    # Labels to leave by, and counters of the loops around.
    exits: tuple[str, ...] = ()
    counters: tuple[str, ...] = ()
    # A register that names the lanes here.
    mask: str = ""
    # Products of the warpgroup may be in flight.
    multiplies: bool = False

    def inside(self, uniform: bool, repeats: int = 1) -> "Place":
        # Lanes may not leave on their own to where all are expected together.
        keeps_exits = uniform == self.uniform and not self.mask
        return Place(
            uniform,
            self.depth + 1,
            self.repeats * repeats,
            self.exits if keeps_exits else (),
            self.counters,
            multiplies=self.multiplies,
        )


class StatementMaker:
    def __init__(
        self,
        dice: Dice,
        variables: Variables,
        uniforms: Variables,
        families: list[list[str]],
        collective: bool,
    ) -> None:
        self.dice = dice
        self.variables = variables
        self.uniforms = uniforms
        self.families = families
        self.collective = collective
        self.branchiness = dice.pick((0.02, 0.08, 0.12, 0.2))
        self.labels = 0
        self.controls: list[Callable[[Place, int], Statement]] = [
            *[self.branch] * 5,
            *[self.loop] * 3,
            self.switch,
            self.tangle,
        ]

    def label(self) -> str:
        self.labels += 1
        return f"L{self.labels}"

    def body(self, place: Place, size: int) -> list[Statement]:
        statements = []
        while size > 0:
            if size > 2 and place.depth < MAX_DEPTH and self.dice.chance(self.branchiness):
                inner = self.dice.randint(1, min(size - 1, self.dice.pick((3, 10, 40))))
                statements.append(self.dice.pick(self.controls)(place, inner))
                size -= inner
            else:
                statements.append(Statement([self.simple(place)]))
            size -= 1
        return statements

    def simple(self, place: Place) -> str:
        dice = self.dice
        roll = dice.random()
        if place.multiplies and place.uniform and dice.chance(0.3):
            return self.variables.fill(dice.pick(idioms.PRODUCTS))
        if roll < 0.15 and place.uniform:
            return self.uniforms.fill(dice.pick(UNIFORM_TEMPLATES))
        if roll < 0.22 and place.uniform and self.collective:
            return self.variables.fill(dice.pick(templates.CONVERGED + idioms.TILED_LOOPS))
        if roll < 0.3 and place.mask:
            return self.variables.fill(dice.pick(templates.MASKED)).replace("%mask", place.mask)
        if roll > 0.96 and place.exits:
            return f"{self.condition(place.uniform)} bra {dice.pick(place.exits)};"
        if roll > 0.82 and place.counters:
            return self.variables.fill(dice.pick(templates.COUNTED), dice.pick(place.counters))
        text = self.variables.fill(dice.pick(dice.pick(self.families)))
        if text.count(";") == 1 and dice.chance(0.1) and not MISGUARDED.match(text):
            return self.variables.fill("@<|!>{p} ") + text
        return text

    def source(self, uniform: bool) -> Variables:
        return self.uniforms if uniform else self.variables

    def condition(self, uniform: bool) -> str:
        """Code that ends in a guard."""
        return self.source(uniform).fill(
            self.dice.pick(
                (
                    "@<|!>{p}",
                    f"setp.{templates.TESTS}.<s|u>32 %tp, {{r}}, {{r#}}; @%tp",
                    "and.b32 %t, {r}, <1|2|4|6|16>; setp.eq.u32 %tp, %t, 0; @<|!>%tp",
                )
            )
        )

    def stays_uniform(self, place: Place) -> bool:
        return place.uniform and self.dice.chance(0.5)

    def branch(self, place: Place, size: int) -> Statement:
        uniform = self.stays_uniform(place)
        inner, otherwise, end = place.inside(uniform), self.label(), self.label()
        first = self.dice.pick((size, self.dice.randint(0, size)))
        test = f"{self.condition(uniform or self.dice.chance(0.15))} bra {otherwise};"
        taken, rest = self.body(inner, first), self.body(inner, size - first)
        return Statement([test, taken, f"bra {end};\n{otherwise}:", rest, f"{end}:"])

    def loop(self, place: Place, size: int) -> Statement:
        limit = self.dice.pick((1, 3, 3, 7, 7, 15))
        if place.repeats * (limit + 1) > MAX_REPEATS:
            return self.branch(place, size)
        uniform = self.stays_uniform(place)
        top, again, end = self.label(), self.label(), self.label()
        counter, bound = f"%i{place.depth}", f"%n{place.depth}"
        trips = self.source(uniform or self.dice.chance(0.3)).fill(
            f"<and.b32 {bound}, {{r}}, {limit}|mov.b32 {bound}, {{0:{limit}}}>; "
        )
        inner = place.inside(uniform, limit + 1)
        exits = (*inner.exits, again, end) if self.dice.chance(0.4) else ()
        body = self.body(replace(inner, exits=exits, counters=(*inner.counters, counter)), size)
        head, tail = (
            self.variables.fill(part)
            for part in self.dice.pick(
                (
                    ("mov.b32 I, 0; TOP:", "add.s32 I, I, 1; setp.<lt|le>.<s|u>32 %tp, I, N; @%tp"),
                    (
                        "mov.b32 I, 0; TOP: setp.<ge.s|eq.u>32 %tp, I, N; @%tp bra END;",
                        "add.s32 I, I, 1;",
                    ),
                    ("add.s32 I, N, 1; TOP:", "sub.s32 I, I, 1; setp.<ne|gt>.s32 %tp, I, 0; @%tp"),
                    (
                        "mov.b32 I, 0; setp.lt.s32 %tp, N, 1; @%tp bra END; TOP:",
                        "add.s32 I, I, {1:2}; setp.lt.s32 %tp, I, N; @%tp",
                    ),
                )
            )
        )

        def name(code: str) -> str:
            code = code.replace("TOP", top).replace("END", end)
            return code.replace(" I", " " + counter).replace(" N", " " + bound)

        return Statement([trips + name(head), body, f"{again}:\n{name(tail)} bra {top};\n{end}:"])

    def switch(self, place: Place, size: int) -> Statement:
        uniform = self.stays_uniform(place)
        table, end = self.label(), self.label()
        cases = [self.label() for _ in range(3)]
        targets = ", ".join([*cases, self.dice.pick([*cases, end])])
        jump = self.source(uniform).fill(
            f"and.b32 %t, {{r}}, 3; {table}: .branchtargets {targets}; brx.idx %t, {table};"
        )
        parts: list[str | list[Statement]] = [jump]
        for case in cases:
            parts += [f"{case}:", self.body(place.inside(uniform), size // 3 + 1)]
            if self.dice.chance(0.7):
                parts.append(f"bra {end};")
        return Statement([*parts, f"{end}:"])

    def tangle(self, place: Place, size: int) -> Statement:
        """Blocks that jump to any other while fuel lasts, so often irreducible."""
        fuel = 5
        if place.repeats * fuel > MAX_REPEATS:
            return self.branch(place, size)
        uniform = self.stays_uniform(place)
        blocks, end = [self.label() for _ in range(self.dice.randint(2, 4))], self.label()
        counter = f"%n{place.depth}"
        parts: list[str | list[Statement]] = [f"mov.b32 {counter}, {fuel};"]
        for block in blocks:
            parts += [
                f"{self.condition(uniform)} bra {self.dice.pick(blocks)};\n{block}:",
                self.body(place.inside(uniform, fuel), size // len(blocks) + 1),
                f"sub.s32 {counter}, {counter}, 1;\nsetp.eq.s32 %tp, {counter}, 0;\n@%tp bra {end};",
            ]
        last = f"{self.condition(uniform)} bra {self.dice.pick(blocks)};"
        return Statement([*parts, f"{last}\n{end}:"])
