"""Reads and writes timed poses in the text format of the TUM RGB-D benchmark. Metres and seconds."""

from __future__ import annotations

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import read_at_most, reading
from camplan_ros.jit import Array

MAX_BYTES = 30_000_000  # an hour at 50 Hz has 20 MB
_COLUMNS = "timestamp tx ty tz qx qy qz qw"


@dataclass(frozen=True, eq=False)
class TimedPath:
    """(N,) rising times from 0, and the (3, N) x, y and z at each. Before and after them it stands."""

    times: Array
    axes: Array

    def place_at(self, time: float) -> tuple[float, ...]:
        return tuple(float(np.interp(time, self.times, axis)) for axis in self.axes)

    @property
    def top_speed(self) -> float:
        return float((np.linalg.norm(np.diff(self.axes), axis=0) / np.diff(self.times)).max())


class TimedPathFiles:
    """The files that a scene names, relative to its `folder`. Each is read once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: dict[Path, TimedPath] = {}

    def named_in(self, section: Section) -> TimedPath:
        name = section.values["path"]
        if not isinstance(name, str) or not name.strip() or "\0" in name:
            section.refuse("path", "the name of a file of timed poses, as in out/walk.tum")
        path = self._folder / name
        if path not in self._read:
            with reading(path):
                self._read[path] = _read_track(path)
        return self._read[path]


def _read_track(path: Path) -> TimedPath:
    content = read_at_most(path, MAX_BYTES, "Keep fewer poses.")
    try:
        lines = content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise CamplanError(f"It is not plain text at position {error.start}. Save it as UTF-8.") from error
    rows: list[list[float]] = []
    for number, line in enumerate(lines, 1):
        if words := line.partition("#")[0].split():
            rows.append(_parse_pose(words, number))
            if len(rows) > 1 and rows[-1][0] <= rows[-2][0]:
                raise CamplanError(f"The time on line {number} is {words[0]}, but must be after the last.")
    if len(rows) < 2:
        raise CamplanError(f"It must have two or more lines of `{_COLUMNS}`. Is it the right file?")
    columns = np.array(rows).T.copy()
    return TimedPath(columns[0] - columns[0, 0], columns[1:4])


def _parse_pose(words: list[str], line: int) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) != 8 or not (abs(numbers[0]) < 1e12 and all(abs(x) <= FARTHEST for x in numbers[1:])):
        raise CamplanError(
            f"Line {line} is {' '.join(words)[:60]!r}, but must be eight finite numbers with spaces "
            f"between them: {_COLUMNS}. Begin a comment with #."
        )
    return numbers


def tum_file(times: Array, positions: Array, quaternions: Array) -> bytes:
    """A line for each of (N,) seconds, (N, 3) metres and (N, 4) quaternions in the order x, y, z, w."""
    rows = np.column_stack([times, positions, quaternions]).round(9) + 0.0  # which turns -0 into 0
    content = io.BytesIO()
    np.savetxt(content, rows, fmt=["%.3f"] + 7 * ["%.9f"], header=_COLUMNS)
    return content.getvalue()
