"""Subjects from a vision_msgs Detection3DArray."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.checks import checked_position
from camplan_ros.config import TargetConfig
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.poses import xyz_of
from camplan_ros.messages.subjects import Update, frame_and_stamp
from camplan_ros.missions.subjects import MAX_SUBJECTS

_UNTRACKED = "detection"  # the name of the one that is followed among those with no id
_NEAR, _FASTEST = 1.0, 3.0  # metres, and metres a second, that it may seem to move


class _Found(NamedTuple):
    score: float
    name: str
    position: Array


class DetectedSubjects:
    """All are equally interesting, so the vehicle starts with the surest, and stays with that."""

    def __init__(self) -> None:
        self._last: tuple[float, Array] | None = None

    def update_of(self, message: Any, now: float, target: TargetConfig) -> Update:
        """Raises CamplanError."""
        detections = list(message.detections)
        header = message.header if message.header.frame_id or not detections else detections[0].header
        frame, stamp = frame_and_stamp(header, now)
        wanted = (found for each in detections if (found := _found(each, target.class_id)))
        surest = sorted(wanted, key=lambda found: -found.score)
        places = {found.name: found.position for found in surest if found.name}
        if len(places) < sum(bool(found.name) for found in surest):
            raise CamplanError("Two detections have the same id. Give each its own, or leave them all empty.")
        untracked = self._same_as_last([each.position for each in surest if not each.name], stamp, target)
        if untracked is not None:
            places[_UNTRACKED], self._last = untracked, (stamp, untracked)
        names = list(places)[:MAX_SUBJECTS]
        return Update(
            frame, stamp, names, np.reshape([places[n] for n in names], (-1, 3)), [1.0] * len(names)
        )

    def _same_as_last(self, places: list[Array], stamp: float, target: TargetConfig) -> Array | None:
        if not places:
            return None
        if self._last is None or not 0 <= (elapsed := stamp - self._last[0]) <= target.timeout:
            return places[0]
        gaps = [math.dist(place, self._last[1]) for place in places]
        return places[int(np.argmin(gaps))] if min(gaps) <= _NEAR + _FASTEST * elapsed else None


def _found(detection: Any, class_id: str) -> _Found | None:
    """None if it is most likely of another class, or has no place, as when the depth there is missing."""
    best = max(detection.results, key=lambda result: result.hypothesis.score, default=None)
    if class_id and (best is None or best.hypothesis.class_id != class_id):
        return None
    position = xyz_of(detection.bbox.center.position)
    if best is not None and not position.any():
        position = xyz_of(best.pose.pose.position)
    if not (position.any() and np.isfinite(position).all()):
        return None
    checked_position("A detection", position)
    return _Found(0.0 if best is None else best.hypothesis.score, detection.id, position)
