"""A nav_msgs/OccupancyGrid as an array. As in Nav2, its origin's orientation is ignored."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.stamps import frame_name

MAX_CELLS = 100_000_000


class Grid(NamedTuple):
    """`cells` has rows along x, the first of which begins at `origin`. Metres."""

    frame: str
    origin: tuple[float, float]
    resolution: float
    cells: Array

    def value_at(self, x: float, y: float) -> int:
        """-1 off the grid, as where it is unknown."""
        column, line = (
            math.floor((at - low) / self.resolution) for at, low in zip((x, y), self.origin, strict=True)
        )
        is_on = 0 <= line < self.cells.shape[0] and 0 <= column < self.cells.shape[1]
        return int(self.cells[line, column]) if is_on else -1

    def at_least(self, value: int) -> Grid:
        """True in those cells, and cut down to the box round them."""
        chosen = self.cells >= value
        lines, columns = np.flatnonzero(chosen.any(axis=1)), np.flatnonzero(chosen.any(axis=0))
        if not len(lines):
            return self._replace(cells=chosen[:0, :0])
        x, y = np.add(self.origin, np.multiply((columns[0], lines[0]), self.resolution)).tolist()
        return self._replace(
            origin=(x, y), cells=chosen[lines[0] : lines[-1] + 1, columns[0] : columns[-1] + 1]
        )


def grid_of(message: Any) -> Grid:
    """Raises CamplanError."""
    info, frame = message.info, frame_name(message.header.frame_id)
    origin = info.origin.position.x, info.origin.position.y
    if not frame:
        raise CamplanError("Its header.frame_id is empty, but must name the frame that it is in. Fill it in.")
    if not 0 < info.width * info.height == len(message.data) <= MAX_CELLS:
        raise CamplanError(
            f"It has {len(message.data):,} cells for {info.width} by {info.height}, but must have one for "
            f"each, from 1 to {MAX_CELLS:,}."
        )
    if not (1e-4 <= info.resolution <= 100 and all(abs(each) <= FARTHEST for each in origin)):
        raise CamplanError(
            f"Its resolution is {info.resolution:g} m and its origin {origin}, but they must be finite, and "
            "the first from 0.0001 to 100."
        )
    return Grid(frame, origin, info.resolution, np.asarray(message.data, np.int8).reshape(info.height, -1))
