"""Control flow in which the threads of a kernel depend on each other."""

from dataclasses import replace

from . import idioms, templates
from .program import COUNTERS_OFFSET, Statement
from .statements import MAX_REPEATS, Place, StatementMaker

LOCK = f"[%memory+{COUNTERS_OFFSET + 16}]"


class TeamworkMaker(StatementMaker):
    def add_teamwork(self, has_warpgroup: bool) -> None:
        self.controls += [self.masked, self.partners, self.tiles, self.locked]
        self.controls += [self.nest, self.by_thread_index] + [self.products] * 8 * has_warpgroup

    def masked(self, place: Place, size: int) -> Statement:
        """A divergent branch whose lanes know each other."""
        if not (place.uniform and self.collective):
            return self.branch(place, size)
        end = self.label()
        head = self.variables.fill(
            f"mov.pred %tp, {{p}}; vote.sync.ballot.b32 %mask, %tp, -1; @!%tp bra {end};"
        )
        body = self.body(replace(place.inside(False), mask="%mask"), size)
        return Statement([head, body, f"{end}:"], can_unwrap=False)

    def products(self, place: Place, size: int) -> Statement:
        """Any code, with products of the warpgroup in flight."""
        if not place.uniform or place.multiplies:
            return self.branch(place, size)
        head, tail = map(self.variables.fill, (idioms.PRODUCTS_BEGIN, idioms.PRODUCTS_END))
        body = self.body(replace(place.inside(True), exits=(), multiplies=True), size)
        return Statement([head, body, tail], can_unwrap=False)

    def partners(self, place: Place, size: int) -> Statement:
        """A divergent branch whose sides exchange values, each naming the lanes in its own way."""
        if not (place.uniform and self.collective):
            return self.branch(place, size)
        otherwise, end = self.label(), self.label()
        exchanges = [self.dice.choose_in(self.dice.pick(templates.MASKED)) for _ in range(2)]
        parts: list[str | list[Statement]] = [
            "vote.sync.ballot.b32 %mask, 1, -1;",
            f"{self.condition(False)} bra {otherwise};",
        ]
        for closing in (f"bra {end};\n{otherwise}:", f"{end}:"):
            for exchange in exchanges:
                mask = self.dice.pick(("%mask", "-1"))
                parts.append(self.body(place.inside(False), self.dice.randint(0, size // 3)))
                parts.append(self.variables.fill(exchange).replace("%mask", mask))
            parts.append(closing)
        return Statement(parts, can_unwrap=False)

    def tiles(self, place: Place, size: int) -> Statement:
        """A loop that each group of lanes runs its own number of times."""
        trips = 3
        if not (place.uniform and self.collective) or place.repeats * trips > MAX_REPEATS:
            return self.branch(place, size)
        top, left = self.label(), f"%n{place.depth}"
        head = self.variables.fill(
            f"and.b32 {left}, {{r}}, {trips}; match.any.sync.b32 %mask, {left}, -1; {top}:"
        )
        body = self.body(replace(place.inside(False, trips), mask="%mask"), size)
        tail = f"sub.s32 {left}, {left}, 1;\nsetp.gt.s32 %tp, {left}, 0;\n@%tp bra {top};"
        return Statement([head, body, tail], can_unwrap=False)

    def locked(self, place: Place, size: int) -> Statement:
        """One thread at a time, so lanes must be able to overtake those that spin."""
        if place.repeats > 1 or self.dice.chance(0.7):
            return self.branch(place, size)
        top, end = self.label(), self.label()
        # The spinning grows with the square of the contenders, so a warp has four.
        skip = f"and.b32 %t, %thread, 13;\nsetp.ne.u32 %tp, %t, 0;\n@%tp bra {end};"
        # The word starts with other bits than these.
        take = f"{top}:\natom.exch.b32 %t, {LOCK}, -1;\nsetp.eq.u32 %tp, %t, -1;\n@%tp bra {top};"
        body = self.body(replace(place.inside(False, MAX_REPEATS // 2), exits=()), min(size, 4))
        return Statement(
            [skip, take, body, f"atom.exch.b32 %t, {LOCK}, 0;\n{end}:"], can_unwrap=False
        )

    def nest(self, place: Place, size: int) -> Statement:
        """Divergent branches, at times more deeply nested than there are convergence barriers."""
        if size < 8:
            return self.branch(place, size)
        ends = [self.label() for _ in range(self.dice.randint(5, 18))]
        inner = replace(place.inside(False), exits=())
        parts: list[str | list[Statement]] = []
        for end in ends:
            test = "add.u32 %t, %thread, {0:31}; and.b32 %t, %t, 31; setp.eq.u32 %tp, %t, 0; "
            parts += [self.variables.fill(f"{test}@%tp bra <{end}|{end}|{ends[0]}>;")]
            parts += [self.body(inner, 1)]
        for end in reversed(ends):
            parts.append(self.variables.fill(f"st.volatile.global.u32 [%own+4], {{r}}; {end}:"))
        return Statement(parts)

    def by_thread_index(self, place: Place, size: int) -> Statement:
        """A branch that whole warps may or may not take together."""
        end = self.label()
        compare = f"setp.{templates.TESTS}.<s|u>"
        test = self.dice.pick(
            (
                f"{compare}32 %tp, %t, <0|1|16|31|32|33>",
                f"mov.b64 %td, [[0, %t]]; {compare}64 %tp, %td, <0x2000000000|0x1f00000000>",
            )
        )
        head = self.variables.fill(
            "mov.u32 %t, %tid.x; <|shr.u32 %t, %t, {0:6}; |and.b32 %t, %t, {16:48:16}; >"
            f"{test}; @%tp bra {end};"
        )
        return Statement([head, self.body(place.inside(False), size), f"{end}:"])
