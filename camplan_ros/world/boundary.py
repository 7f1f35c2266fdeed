"""A line of any shape that the vehicle must not cross, as a chain of keep-out zones."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import binary_erosion

from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array

_MOST_CIRCLES, _NEAREST = 50_000, 256  # in all; and those that a tick minds
_ALONG, _CELL = 0.5, 0.15  # metres between circles: on an outline; and round a mask
_MOVED = 0.25  # metres


class Boundary:
    """(N, 3) `circles`: x, y and radius, in a level frame that `world_from_frame` places."""

    def __init__(self, circles: Array) -> None:
        self.circles, self.world_from_frame = circles, np.eye(4)
        self._near, self._chosen_at = circles, np.full(2, math.inf)

    @staticmethod
    def along(outlines: Sequence[Array]) -> Boundary:
        """Of polygons, each with (K, 2) corners."""
        starts = np.concatenate(outlines)
        sides = np.concatenate([np.roll(each, -1, axis=0) - each for each in outlines])
        lengths = np.hypot(*sides.T)
        spacing = max(_ALONG, lengths.sum() / _MOST_CIRCLES)
        counts = np.ceil(lengths / spacing).astype(int)
        side = np.repeat(np.arange(len(sides)), counts)
        shares = (np.arange(len(side)) - (counts.cumsum() - counts)[side]) / counts[side]
        centers = starts[side] + shares[:, None] * sides[side]
        return Boundary(np.column_stack([centers, np.full(len(side), 0.6 * spacing)]))

    @staticmethod
    def round_cells(forbidden: Array, resolution: float, origin: tuple[float, float]) -> Boundary:
        """Of a mask, whose rows run along x from its `origin`. Raises CamplanError."""
        rows, columns = np.nonzero(forbidden & ~binary_erosion(forbidden))
        pooled = max(1, round(_CELL / resolution))
        keys = np.unique(rows // pooled * forbidden.shape[1] + columns // pooled)
        if len(keys) > _MOST_CIRCLES:
            raise CamplanError(
                f"Its outlines are over {_MOST_CIRCLES * pooled * resolution:,.0f} m long. Clean it up."
            )
        size = pooled * resolution
        centers = (np.column_stack(np.divmod(keys, forbidden.shape[1])[::-1]) + 0.5) * size + origin
        return Boundary(np.column_stack([centers, np.full(len(keys), size / math.sqrt(2))]))

    def in_world(self) -> Array:
        return self._placed(self.circles)

    def near(self, vehicle: Vector) -> Array:
        """In the world frame."""
        here = (vehicle[:2] - self.world_from_frame[:2, 3]) @ self.world_from_frame[:2, :2]
        if len(self.circles) > _NEAREST and math.dist(here, self._chosen_at) > _MOVED:
            ranks = np.argpartition(np.square(self.circles[:, :2] - here).sum(axis=1), _NEAREST)
            self._near, self._chosen_at = self.circles[ranks[:_NEAREST]], here
        return self._placed(self._near)

    def _placed(self, circles: Array) -> Array:
        pose = self.world_from_frame
        return np.column_stack([circles[:, :2] @ pose[:2, :2].T + pose[:2, 3], circles[:, 2]])
