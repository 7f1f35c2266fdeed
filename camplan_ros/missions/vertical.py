"""Take-off and landing: slow, straight up or down, and never into a known obstacle."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.errors import CamplanError
from camplan_ros.geometry.sphere_index import RADIUS
from camplan_ros.geometry.vectors import Vector, add, as_vector
from camplan_ros.missions.substitute_goal import SubstituteGoal
from camplan_ros.missions.task import Leg, Situation
from camplan_ros.state import Status, VehicleState
from camplan_ros.world.fence import inside_fence
from camplan_ros.world.movers import STAMP, UNTIL, VELOCITY
from camplan_ros.world.space import Space, ground_gap

SPOOL_UP = 10.0  # seconds that motors may take to lift the vehicle
_INSIDE = 0.2  # metres from the fence, at the top of a take-off
_ASTRAY, _STANDING = 0.1, 0.2  # metres beside the column, and m/s, of a vehicle that was put elsewhere
_PRESSED = 0.15  # metres that the setpoint must be below a vehicle that no longer sinks,
_PRESSED_FOR = 0.3  # for these seconds, to show a touch-down
_AIRBORNE = 0.5  # metres above known ground, at which a vehicle that stops sinking has not landed
_FLYING, _UNKNOWN = 0.8, 1e3  # metres above the ground: too high to take off from; and no ground is known
_WARNING, _BERTH = 6.0, 0.4  # seconds ahead, and metres on the margin, in which a mover crosses the column
_SEATED = 0.05  # metres below the vehicle that the setpoint rests, to keep it down
_MOVED = 0.5  # metres, after which a vehicle is no longer where it landed


def check_take_off(space: Space, position: Vector) -> None:
    """Raises CamplanError where a climb into unseen space would be no take-off."""
    if _FLYING < (gap := ground_gap(space, position)) < _UNKNOWN:
        raise CamplanError(
            f"Cannot take off: the ground is {gap:.1f} m below already. Send a target instead."
        )
    if space.fence.high[2] - position[2] < 2 * _INSIDE:
        raise CamplanError(
            f"Cannot take off from z = {position[2]:.2f} under a fence at z = {space.fence.high[2]:.2f}. "
            "Raise fence.max_z: it is a z of its frame, not a height above the ground."
        )


class _Yielding:
    """Waits while something is about to cross the column: straight up or down is no way to dodge it."""

    def __init__(self) -> None:
        self._waiting_at: Vector | None = None

    def shift(self, offset: Vector) -> None:
        self._waiting_at = _shifted(self._waiting_at, offset)

    def leg(self, situation: Situation, status: Status) -> Leg | None:
        space, here = situation.space, situation.setpoint
        crossed = _is_crossed(space, self._waiting_at or here)
        if crossed and self._waiting_at is None and ground_gap(space, here) < space.margin:
            return None if status is Status.LANDING else Leg(None, Status.EVADING)
        if crossed or (self._waiting_at and math.dist(here, self._waiting_at) > _INSIDE):
            self._waiting_at = self._waiting_at or here
            return Leg(self._waiting_at, Status.EVADING)
        self._waiting_at = None
        return None


def _shifted(point: Vector | None, offset: Vector) -> Vector | None:
    return point and add(point, offset)


def _is_crossed(space: Space, point: Vector) -> bool:
    movers = space.movers
    velocities = movers[:, VELOCITY : VELOCITY + 2]
    offsets = movers[:, :2] - velocities * movers[:, STAMP, None] - point[:2]
    nearest_at = -(offsets * velocities).sum(axis=1) / np.maximum((velocities**2).sum(axis=1), 1e-9)
    nearest_at = np.clip(nearest_at, np.maximum(movers[:, STAMP], 0), np.minimum(movers[:, UNTIL], _WARNING))
    misses = np.linalg.norm(offsets + velocities * nearest_at[:, None], axis=1) - movers[:, RADIUS]
    return bool((misses < space.radius + space.margin + _BERTH).any())


class TakeOff:
    """Once up, it hovers as on any goal."""

    def __init__(self) -> None:
        self.under_way = True
        self._top: Vector | None = None
        self._hover, self._yielding = SubstituteGoal(), _Yielding()
        self._began = math.inf

    def shift(self, offset: Vector) -> None:
        """Odometry has jumped by `offset`. The column is a place in the world, and so moves with it."""
        self._top, self._hover = _shifted(self._top, offset), SubstituteGoal()
        self._yielding.shift(offset)

    def may_be_spooling_up(self, now: float) -> bool:
        """Whether a vehicle that does not follow need not be stuck."""
        return self.under_way and 0 <= now - self._began < SPOOL_UP

    def is_astray(self, state: VehicleState) -> bool:
        """Whether the vehicle stands beside the column, so that asking again must give a new one."""
        is_beside = self._top is not None and math.dist(state.position[:2], self._top[:2]) > _ASTRAY
        return is_beside and math.hypot(*state.velocity) < _STANDING

    def leg(self, situation: Situation) -> Leg:
        (x, y, z), space = situation.setpoint, situation.space
        self._began = min(self._began, situation.now)
        if self._top is None and not situation.resting:
            return Leg(None, Status.TAKING_OFF)
        if self._top is None:
            self._top = (
                x,
                y,
                max(z, inside_fence(space.fence, (x, y, z + situation.config.takeoff.height), _INSIDE)[2]),
            )
        self.under_way &= not (situation.resting and math.dist(situation.setpoint, self._top) < 0.01)
        if self.under_way:
            climb = Leg(self._top, Status.TAKING_OFF, vertical=True)
            return self._yielding.leg(situation, Status.TAKING_OFF) or climb
        return Leg(self._hover.safe_point(space, self._top, situation.setpoint), Status.MOVING)


class Landing:
    """The vehicle has landed when it will go no lower, and the ground is seen to be near."""

    def __init__(self) -> None:
        self._above: Vector | None = None
        self._seat: Vector | None = None
        self._sinking_at, self._left, self._yielding = math.inf, False, _Yielding()

    @property
    def under_way(self) -> bool:
        return self._seat is None

    def shift(self, offset: Vector) -> None:
        """Odometry has jumped by `offset`. The column is a place in the world, and so moves with it."""
        self._above, self._seat = _shifted(self._above, offset), _shifted(self._seat, offset)
        self._yielding.shift(offset)

    def leg(self, situation: Situation) -> Leg:
        position = as_vector(situation.state.position)
        if self._seat is not None:
            self._left |= math.dist(position, self._seat) > _MOVED
            return Leg(None, Status.IDLE) if self._left else Leg(self._seat, Status.LANDED, vertical=True)
        if self._above is None and not situation.resting:
            return Leg(None, Status.LANDING)
        x, y, _ = self._above = self._above or situation.setpoint
        self.feel_for_the_ground(situation)
        descent = Leg((x, y, situation.setpoint[2] - 10.0), Status.LANDING, vertical=True)
        return self._yielding.leg(situation, Status.LANDING) or descent

    def feel_for_the_ground(self, situation: Situation) -> bool:
        """True once it has touched down. Call it too while the setpoint waits for the vehicle."""
        position = as_vector(situation.state.position)
        pressed = position[2] - situation.setpoint[2] > _PRESSED and abs(situation.state.velocity[2]) < 0.1
        airborne = situation.config.sensor.required and ground_gap(situation.space, position) > _AIRBORNE
        if airborne or not pressed:
            self._sinking_at = situation.now
        elif self.under_way and situation.now - self._sinking_at > _PRESSED_FOR:
            self._seat = position[0], position[1], position[2] - _SEATED
        return not self.under_way
