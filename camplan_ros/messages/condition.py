"""How the node stands: the Controller's status, or one of its own, with what is at fault."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from camplan_ros.errors import CamplanError
from camplan_ros.messages.transforms import NoTransformError
from camplan_ros.state import Status


class Lack(Enum):
    """The statuses that only the node has: the Controller knows neither frames nor clocks."""

    NO_TRANSFORM = auto()
    NO_CLOCK = auto()


FAULTS = {
    Status.SCAN_STALE,
    Status.SENSOR_COVERED,
    Status.SENSOR_FAULT,
    Status.ODOMETRY_STALE,
    Status.ODOMETRY_FAULT,
    *Lack,
}
SETBACKS = {
    Status.BLOCKED,
    Status.CLOCK_JUMPED,
    Status.NO_PATH,
    Status.NOT_FOLLOWING,
    Status.ODOMETRY_JUMPED,
    Status.RECOVERING,
    Status.SEEKING,
    Status.SUBJECT_LOST,
    Status.TARGET_IN_OBSTACLE,
    Status.TARGET_OUTSIDE_FENCE,
}
_GIVEN_UP = Status.LOOKING, Status.SEARCHING, Status.ODOMETRY_FAULT


class Condition(NamedTuple):
    """`source` names the topic, frame or process at fault, if one is."""

    status: Status | Lack
    reason: str
    source: str = ""
    finished: bool = False

    @property
    def is_routine(self) -> bool:
        return not (self.source or self.status in FAULTS or self.status in SETBACKS)

    @property
    def has_failed(self) -> bool:
        """Whether the task has ended short of what was asked."""
        return self.finished and (self.status in _GIVEN_UP or self.status in SETBACKS)


def blaming(source: str, trouble: str, status: Status, reason: str) -> Condition:
    return Condition(status, f"{reason} {trouble or f'Check {source}.'}", source)


def unplaced(what: str, frame: str, error: CamplanError, cure: str) -> Condition:
    """The hold for a `frame` that is missing. `cure` is the way out that needs no tf."""
    why = error.or_else(cure) if isinstance(error, NoTransformError) else error
    return Condition(Lack.NO_TRANSFORM, f"Holding: the {what} cannot be placed. {why}", source=frame)
