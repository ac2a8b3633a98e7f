"""Drops and unwraps statements for as long as a program still fails."""

from collections.abc import Callable

from .compare import Failure
from .program import Program, Statement


def try_replacing(
    body: list[Statement], start: int, count: int, new: list[Statement], fails: Callable[[], bool]
) -> bool:
    old = body[start : start + count]
    body[start : start + count] = new
    if fails():
        return True
    body[start : start + len(new)] = old
    return False


def shrink_body(body: list[Statement], fails: Callable[[], bool]) -> bool:
    changed = False
    count = len(body)
    while count:
        for start in reversed(range(0, len(body), count)):
            changed |= try_replacing(body, start, count, [], fails)
        count //= 2
    for index in reversed(range(len(body))):
        statement = body[index]
        if statement.can_unwrap and any(
            try_replacing(body, index, 1, inner, fails) for inner in statement.bodies() if inner
        ):
            changed = True
            continue
        for inner in statement.bodies():
            changed |= shrink_body(inner, fails)
    return changed


def shrink(program: Program, failure: Failure, test: Callable[[], Failure | None]) -> Failure:
    """Changes `program` in place; `test` tries it as it then is."""
    while sum(
        shrink_body(function.body, lambda: test() == failure)
        for function in reversed(program.functions)
    ):
        pass
    return test() or failure
