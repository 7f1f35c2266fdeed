"""Take-off and landing: slow, straight up or down, and never into a known obstacle."""

from __future__ import annotations

import math

from camplan_ros.geometry.vectors import Vector, as_vector
from camplan_ros.state import Status
from camplan_ros.tasks.stand_in import StandIn
from camplan_ros.tasks.task import Leg, Situation
from camplan_ros.world.fence import inside_fence
from camplan_ros.world.space import ground_gap

_INSIDE = 0.2  # metres from the fence, at the top of a take-off
_PRESSED = 0.15  # metres that the setpoint must be below a vehicle that no longer sinks,
_PRESSED_FOR = 0.3  # for these seconds, to show a touch-down
_AIRBORNE = 0.5  # metres above known ground, at which a vehicle that stops sinking has not landed
_SEATED = 0.05  # metres below the vehicle that the setpoint rests, to keep it down
_MOVED = 0.5  # metres, after which a vehicle is no longer where it landed


class TakeOff:
    """Once up, it hovers as on any goal."""

    def __init__(self) -> None:
        self._top: Vector | None = None
        self._up, self._hover = False, StandIn()

    def leg(self, situation: Situation) -> Leg:
        if self._top is None and situation.resting:
            x, y, z = situation.setpoint
            self._top = inside_fence(
                situation.space.fence, (x, y, z + situation.config.takeoff.height), _INSIDE
            )
        self._up |= (
            situation.resting and self._top is not None and math.dist(situation.setpoint, self._top) < 0.01
        )
        if self._up and self._top is not None:
            return Leg(self._hover.safe_point(situation.space, self._top, situation.setpoint), Status.MOVING)
        return Leg(self._top, Status.TAKING_OFF, vertical=True)


class Landing:
    """The ground's height need not be known: the vehicle has landed when it will go no lower."""

    def __init__(self) -> None:
        self._above: Vector | None = None
        self._seat: Vector | None = None
        self._sinking_at, self._left = math.inf, False

    def leg(self, situation: Situation) -> Leg:
        position = as_vector(situation.state.position)
        if self._seat is not None:
            self._left |= math.dist(position, self._seat) > _MOVED
            return Leg(None, Status.IDLE) if self._left else Leg(self._seat, Status.LANDED, vertical=True)
        if self._above is None and not situation.resting:
            return Leg(None, Status.LANDING)
        x, y, _ = self._above = self._above or situation.setpoint
        pressed = position[2] - situation.setpoint[2] > _PRESSED and abs(situation.state.velocity[2]) < 0.1
        if not pressed or _AIRBORNE < ground_gap(situation.space, position) < 1e3:
            self._sinking_at = situation.now
        elif situation.now - self._sinking_at > _PRESSED_FOR:
            self._seat = position[0], position[1], position[2] - _SEATED
        return Leg((x, y, situation.setpoint[2] - 10.0), Status.LANDING, vertical=True)
