"""Takes checked values out of one mapping of a document."""

from __future__ import annotations

import difflib
import re
import reprlib
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, NoReturn

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import CamplanError

Span = tuple[float, float]


class Section:
    """A mapping with known keys. `name` is its place in the document, as in `obstacles[2].box`.

    A key with no default is required.
    """

    def __init__(self, values: object, name: str, keys: Sequence[str]) -> None:
        if values is None:
            values = {}
        if not isinstance(values, Mapping):
            raise CamplanError(
                f"{name or 'The scene'} is {reprlib.repr(values)}, "
                f"but must hold `key: value` pairs, out of: {', '.join(keys)}."
            )
        self.values = values
        self._prefix = f"{name}." if name else ""
        for key in values:
            if key not in keys:
                nearest = difflib.get_close_matches(str(key).lower(), keys, n=1)
                hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Use: {', '.join(keys)}."
                raise CamplanError(f"There is no key {self.name_of(key)!r}. {hint}")

    def name_of(self, key: str) -> str:
        return f"{self._prefix}{key}"

    def refuse(self, key: str, rule: str) -> NoReturn:
        found = f"is {reprlib.repr(self.values[key])}" if key in self.values else "is missing"
        hint = " A number takes no quotes, unit or decimal comma." if re.search(r"'[-+.]?\d", found) else ""
        raise CamplanError(f"{self.name_of(key)} {found}, but must be {rule}.{hint}")

    def section(self, key: str, keys: Sequence[str]) -> Section:
        return Section(self.values.get(key), self.name_of(key), keys)

    def sections(self, key: str, keys: Sequence[str], most: int) -> list[Section]:
        """The entries of a list, which may be left out."""
        entries = self.values.get(key)
        if entries is None:
            return []
        if not isinstance(entries, (list, tuple)) or len(entries) > most:
            self.refuse(key, f"a list of up to {most:,}, with a dash before each entry")
        return [Section(entry, f"{self.name_of(key)}[{index}]", keys) for index, entry in enumerate(entries)]

    def number(
        self, key: str, default: float | None = None, *, low: float = -FARTHEST, high: float = FARTHEST
    ) -> float:
        value = self.values.get(key, default)
        if not _is_number(value, low, high):
            self.refuse(key, f"a number from {low:g} to {high:g}")
        return float(value)

    def count(self, key: str, default: int | None = None, *, low: int = 0, high: int) -> int:
        value = self.values.get(key, default)
        if not _is_number(value, low, high) or value % 1:
            self.refuse(key, f"a whole number from {low:,} to {high:,}")
        return int(value)

    def numbers(
        self,
        key: str,
        names: str,
        default: Sequence[float] | None = None,
        *,
        low: float = -FARTHEST,
        high: float = FARTHEST,
    ) -> tuple[float, ...]:
        """One number for each of the comma-separated `names`."""
        value = self.values.get(key, default)
        if isinstance(value, np.ndarray):
            value = value.tolist()
        is_list = isinstance(value, (list, tuple)) and len(value) == len(names.split(","))
        if not is_list or not all(_is_number(number, low, high) for number in value):
            self.refuse(key, f"[{names}], each a number from {low:g} to {high:g}")
        return tuple(float(number) for number in value)

    def series(self, key: str, most: int, *, low: float, high: float) -> tuple[float, ...]:
        """A list of any length from 1 to `most`."""
        value = self.values.get(key)
        if isinstance(value, np.ndarray):
            value = value.tolist()
        value = value if isinstance(value, (list, tuple)) else ()
        if not 0 < len(value) <= most or not all(_is_number(number, low, high) for number in value):
            self.refuse(key, f"a list of 1 to {most:,} numbers, each from {low:g} to {high:g}")
        return tuple(float(number) for number in value)

    def span(
        self, key: str, default: Span | None = None, *, low: float = -FARTHEST, high: float = FARTHEST
    ) -> Span:
        """The least and the most, given in either order."""
        least, most = sorted(self.numbers(key, "least, most", default, low=low, high=high))
        return least, most

    def per_axis(
        self, key: str, default: float | None = None, *, low: float = -FARTHEST, high: float = FARTHEST
    ) -> tuple[float, ...]:
        """Three numbers, or one that stands for all three."""
        value = self.values.get(key, default)
        if isinstance(value, (list, tuple, np.ndarray)):
            return self.numbers(key, "x, y, z", low=low, high=high)
        if not _is_number(value, low, high):
            self.refuse(key, f"a number from {low:g} to {high:g}, or [x, y, z] of them")
        return (float(value),) * 3

    def choice(self, key: str, choices: Sequence[str]) -> str:
        """One of `choices`, the first by default."""
        value = str(self.values.get(key, choices[0])).lower()
        if value not in choices:
            self.refuse(key, " or ".join(choices))
        return value


def _is_number(value: Any, low: float, high: float) -> bool:
    within = isinstance(value, Real) and not isinstance(value, bool)
    return within and low <= value <= high
