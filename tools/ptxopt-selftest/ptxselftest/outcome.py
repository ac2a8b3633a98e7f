"""What became of a check."""

import re
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["passed", "failed", "skipped"]
STATUSES: tuple[Status, ...] = ("passed", "failed", "skipped")


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Status
    # Why it failed or was skipped. It may quote a tool, so it is shown only through `redact`.
    reason: str = ""
    # How many forms, programs or pairs it stands for.
    count: int = 1
    figures: dict[str, float] = field(default_factory=dict)


def redact(message: str) -> str:
    """The start of a message, on one line and without paths.

    A path may hold spaces, so the rest of its line goes with it.
    """
    lines = [re.sub(r"\S*/.*", "<path>", line).strip() for line in message.splitlines()]
    return "; ".join(list(filter(None, lines))[:6])
