"""What every router does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.routers.config_space import ConfigSpace, is_edge_free, is_state_free
from camplan_ros.routers.shortening import shortened

Progress = Callable[[str, float], None]  # takes a stage of the build, and the share of it that is done


def unreported(stage: str, share: float) -> None:
    """The Progress that nobody watches."""


class Router(ABC):
    """Constructing one builds its graph, which takes up to seconds. The same calls give the same routes."""

    def __init__(self, cspace: ConfigSpace, progress: Progress = unreported) -> None:
        self.cspace, self._progress = cspace, progress

    @property
    @abstractmethod
    def size(self) -> int:
        """How many nodes or cells its graph has."""

    def route(self, start: Vector | Array, goal: Vector | Array) -> Array | None:
        """(N, 3) states from `start` to `goal`, free from each to the next; or None if it finds none."""
        start, goal = (as_vector(np.array(end, dtype=float)) for end in (start, goal))
        if not (is_state_free(self.cspace, start) and is_state_free(self.cspace, goal)):
            return None
        if is_edge_free(self.cspace, start, goal, 0.0):
            return np.array([start, goal])
        between = self._search(start, goal)
        return None if between is None else shortened(self.cspace, np.vstack([start, between, goal]))

    @abstractmethod
    def _search(self, start: Vector, goal: Vector) -> Array | None:
        """The (N, 3) states between two free ones."""
