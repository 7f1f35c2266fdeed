"""Bodies, and the posture that each takes at each kind of obstacle: tables 2 and 3 of Zhang et al."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import read_yaml, reading
from camplan_ros.walkers.entries import MAX_ENTRIES, document

OBSTACLES = ("hillside", "cave", "bridge", "tree")
MARGIN = 0.05  # metres kept between a body and what it walks past
SLOWEST, FASTEST = 0.1, 6.0  # m/s

_BUILT_IN = Path(__file__).with_name("bodies.yaml")
_REFUSALS = {"cannot pass": "it cannot pass a {}", "go round": "it goes round a {}"}


class Posture(NamedTuple):
    """Its `speed` in m/s, the `cost` of a metre in it, and its `height` as a share of the body's."""

    name: str
    speed: float
    cost: float
    height: float


class Closed(NamedTuple):
    """In place of a posture, where a body has none."""

    reason: str


@dataclass(frozen=True)
class WalkerBody:
    """Sizes in metres. It crosses open ground in its `gait`, and obstacles as its `table` says."""

    name: str
    height: float
    width: float
    thickness: float
    gait: Posture
    table: Mapping[str, Posture | Closed]
    known_postures: tuple[str, ...]  # all in the files, whether it takes them or not

    @property
    def radius(self) -> float:
        """Of the room that it needs to turn in."""
        return math.hypot(self.width, self.thickness) / 2 + MARGIN

    @property
    def postures(self) -> list[Posture]:
        return list(
            dict.fromkeys(one for one in (self.gait, *self.table.values()) if isinstance(one, Posture))
        )

    def height_in(self, posture: Posture) -> float:
        return self.height * posture.height

    def posture_at(self, kind: str, width: float = math.inf, headroom: float = math.inf) -> Posture | Closed:
        """The table's entry, if the body fits. It does not stoop under a roof that clears its head."""
        entry = self.table[kind]
        if isinstance(entry, Closed):
            return entry
        if self.width > width:
            return Closed(f"that is {width:.3g} m wide, and the body {self.width:g} m")
        if self.height_in(self.gait) <= headroom < math.inf and entry.height < self.gait.height:
            return self.gait
        if (needed := self.height_in(entry)) > headroom:
            return Closed(
                f"that leaves {headroom:.3g} m of height, and to {entry.name} it needs {needed:.3g} m"
            )
        return entry


def load_body(name: str, extra: Path | None = None) -> WalkerBody:
    """One of the built-in bodies, or of those in an `extra` file. Raises CamplanError."""
    postures: dict[str, Posture] = {}
    rows: dict[str, Section] = {}
    for path in filter(None, (_BUILT_IN, extra)):
        with reading(path):
            table = document(read_yaml(path), ("postures", "bodies"))
            for key, entry in _named(table, "postures", Posture._fields[1:]):
                postures[key] = _posture(key, entry)
            rows.update(_named(table, "bodies", ("height", "width", "thickness", "ground", *OBSTACLES)))
            bodies = {key: _body(key, row, postures) for key, row in rows.items()}
    if name.lower() not in bodies:
        raise CamplanError(f"There is no body {name!r}. Use {', '.join(bodies)}, or add yours with --bodies.")
    return bodies[name.lower()]


def _named(table: Section, key: str, keys: Sequence[str]) -> Iterator[tuple[str, Section]]:
    entries = table.values.get(key) or {}
    if not isinstance(entries, Mapping) or len(entries) > MAX_ENTRIES:
        table.refuse(key, f"up to {MAX_ENTRIES} entries of the form `name: {{{keys[0]}: ...}}`")
    for name, values in entries.items():
        if not re.fullmatch(r"\w[\w-]{0,29}", str(name)):
            raise CamplanError(f"{key} has the name {name!r}. Use up to 30 letters, digits, _ and -.")
        yield str(name).lower(), Section(values, f"{key}.{name}", keys)


def _posture(name: str, entry: Section) -> Posture:
    speed, cost = entry.number("speed", low=SLOWEST, high=FASTEST), entry.number("cost", 1, low=0.1, high=100)
    return Posture(name, speed, cost, entry.number("height", 1, low=0.1, high=1))


def _body(name: str, row: Section, postures: Mapping[str, Posture]) -> WalkerBody:
    height, width, thickness = (row.number(key, low=0.02, high=5) for key in ("height", "width", "thickness"))
    table: dict[str, Posture | Closed] = {}
    for kind in OBSTACLES:
        if kind not in row.values:
            row.refuse(kind, " or ".join((*postures, *_REFUSALS)))
        entry = row.choice(kind, (*postures, *_REFUSALS))
        table[kind] = postures[entry] if entry in postures else Closed(_REFUSALS[entry].format(kind))
    gait = postures[row.choice("ground", tuple(postures))]
    return WalkerBody(name, height, width, thickness, gait, table, tuple(postures))
