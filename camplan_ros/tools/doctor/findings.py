"""What a check yields: a fault with its cure, or a word on what could not be checked."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Fault:
    """`cure` is in words. It leads up to `settings`, for the parameter file, or to a `line` for the shell."""

    kind: str
    text: str
    cure: str
    settings: Mapping[str, float | bool | str] = field(default_factory=dict)
    line: str = ""


@dataclass(frozen=True)
class Unchecked:
    """Why something could not be told, and what would tell it."""

    kind: str
    text: str


Findings = Iterator[Fault | Unchecked]


def rounded(value: float, digits: int = 3) -> float:
    return round(float(value), digits) + 0.0  # The sum turns -0 into 0.
