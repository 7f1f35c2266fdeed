"""Finds an edge that lies, at the start, under a sensor's lowest beams, where no floor before it can show.

Those beams draw a ring on the floor. Where an edge cuts it, an arc of it drops away at once.
"""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.perception.scan import ScanSetup
from camplan_ros.world.body import reach_of
from camplan_ros.world.seen import BIN, COLUMNS

_STEADY_FOR, _STEADY = 12, 0.03  # bearings of floor before the break; and metres of height between two
_SPARE, _SHORTEST_ARC = 0.3, 4  # metres from the turning body, at least; bearings


def edges_in_blind_ring(points: Array, setup: ScanSetup, max_step: float) -> Array:
    """(K, 3) places on the chords of such arcs: a straight edge lies there, and a corner farther away."""
    eye = setup.world_from_sensor[:3, 3]
    runs, heights = _ring(points - eye)
    places = [np.empty((0, 3))]
    for sense in (1, -1):
        for last in _breaks(heights[::sense], max_step):
            order = (np.arange(COLUMNS)[::sense])[(last + np.arange(COLUMNS)) % COLUMNS]
            level, count = (
                heights[order[0]],
                np.argmax(heights[np.roll(order, -1)] > heights[order[0]] - max_step),
            )
            if (
                count >= _SHORTEST_ARC
                and level + eye[2] < setup.body[2] + max_step + _STEADY * runs[order[0]]
            ):
                turns = np.linspace(0.0, count * BIN, 2 * count)
                chord = max(math.cos(turns[-1] / 2), 0.0) / np.maximum(np.cos(turns - turns[-1] / 2), 1e-3)
                reach = np.maximum(runs[order[0]] * chord, reach_of(setup.shape) + _SPARE)
                bearings = (order[0] + 0.5) * BIN - math.pi + sense * turns
                offsets = reach * np.cos(bearings), reach * np.sin(bearings), np.full(len(turns), level)
                places.append(eye + np.column_stack(offsets))
    return np.concatenate(places)


def _ring(offsets: Array) -> tuple[Array, Array]:
    """The run and height from the sensor of the steepest return at each bearing; inf for none."""
    runs, bearings = np.hypot(*offsets[:, :2].T), np.arctan2(offsets[:, 1], offsets[:, 0]) + math.pi
    order = np.argsort(-offsets[:, 2] / (runs + 1e-9))
    ring = np.full((COLUMNS, 2), np.inf)
    ring[(bearings[order] / BIN).astype(int) % COLUMNS] = np.column_stack([runs, offsets[:, 2]])[order]
    return ring[:, 0], ring[:, 1]


def _breaks(heights: Array, max_step: float) -> list[int]:
    """The last bearings of steady floor, before one that is much lower."""
    with np.errstate(invalid="ignore"):
        changes = np.roll(heights, -1) - heights
    is_steady = np.all([np.abs(np.roll(changes, ago)) < _STEADY for ago in range(1, _STEADY_FOR)], axis=0)
    return np.flatnonzero(is_steady & (changes < -max_step - _STEADY)).tolist()
