"""Who is in charge, tick by tick. The pilot always is, unless the vehicle is armed in Offboard or Guided."""

from __future__ import annotations

import math
from enum import Enum

import numpy as np

from camplan_ros.missions.take_off import SPOOL_UP
from camplan_ros.ros.autopilots.autopilot_state import AutopilotState
from camplan_ros.ros.autopilots.frames import FlightSetpoint
from camplan_ros.ros.autopilots.link import Link
from camplan_ros.ros.autopilots.planner_state import PlannerState
from camplan_ros.ros.autopilots.setpoints import BRAKING, SetpointBlender
from camplan_ros.ros.autopilots.watchdog import STALL

_PRESS = np.array([0.0, 0.0, -0.3])  # m and m/s; PX4 takes off for any setpoint above its estimate
_CLIMBING, _AIRBORNE = 0.05, 0.15  # metres above the take-off point, of the plan and of the vehicle
_MODE_LAG = 2.0  # seconds by which a request may come before the report of the mode that it was made in
_FRESH = 5.0  # seconds after a request within which it may start to lift the vehicle
_LINGER = 0.5  # seconds at rest before the silence
_LAND_TRIES = 3  # a second apart; few, since one that crosses the pilot's own change would undo it
_IN_FAILSAFE = "The autopilot's failsafe is active: see its messages."
_NO_TAKE_OFF = "The autopilot has refused the take-off. See its messages, disarm, arm and call takeoff again."
_NO_LAND_MODE = "The autopilot has not taken the Land mode. Disarm by hand, and see its messages."


class Phase(Enum):
    """Each value is a sentence for the user."""

    NOT_READY = "Sending nothing."
    READY = "Ready: arm the vehicle, and switch to Offboard or Guided."
    ON_GROUND = "On the ground, until takeoff is called."
    LIFTING = "Spooling up to lift off."
    HOLDING = "Holding where the vehicle is, until resume is called or a new task is sent."
    FLYING = "Following the planner."
    LANDED = "On the ground: asking for the Land mode."
    STOPPING = "Stopping."
    RELEASED = "Left the vehicle to the autopilot's failsafe. To go on, call resume or send a new task."


_IN_CHARGE = (Phase.ON_GROUND, Phase.LIFTING, Phase.HOLDING, Phase.FLYING, Phase.LANDED)


class OffboardStateMachine:
    """Reads no clock. `cause` says why it does not fly, where the `phase` alone does not."""

    def __init__(self, vehicle: AutopilotState, planner: PlannerState, link: Link) -> None:
        self._vehicle, self._planner, self._link = vehicle, planner, link
        self.phase, self.cause = Phase.NOT_READY, ""
        self._now = self._began = self._answered_until = self._void_until = -math.inf
        self._tries, self._has_landed = 0, False
        self._ground_point = FlightSetpoint.at_rest(np.zeros(3), 0.0)
        self._blender = SetpointBlender(self._ground_point, 0.0)

    @property
    def is_steering(self) -> bool:
        return self.phase in (*_IN_CHARGE, Phase.STOPPING)

    @property
    def braking(self) -> float:
        """In m/s^2, for the stops that the adapter makes itself."""
        return min(BRAKING, self._vehicle.firmware.limits.get("max_acceleration", BRAKING))

    @property
    def is_asked(self) -> bool:
        """Whether the user has asked for the planner's task since the vehicle last was another's to fly."""
        return self._planner.asked_at > self._void_until

    @property
    def holds_task(self) -> bool:
        """Whether the planner is to wait. It must still see a landing end in the Land mode."""
        return not self.is_asked and not (self._has_landed and self._planner.step == "land")

    def let_go(self, cause: str) -> None:
        """Without a stop, for which it would have to know where the vehicle is."""
        if self.is_steering:
            self.phase, self.cause = Phase.RELEASED, cause
            self._answered_until = self._void_until = self._now

    def tick(self, now: float, fault: str) -> None:
        """`fault` says why nothing may be flown, if that is so."""
        elapsed, self._now = now - self._now, now
        if elapsed < 0:  # Old requests would pass for new ones.
            self._planner.forget_times()
            self._answered_until = self._void_until = -math.inf
        was_steering = self.is_steering
        if abs(elapsed) > STALL and self.is_steering:
            self._blender = SetpointBlender(self._here(), now, self.braking)
            self._give_up("The clock has jumped.")
        elif fault and self.phase in _IN_CHARGE and self._vehicle.mode.engaged:
            self._give_up(fault)
        if self.phase is Phase.STOPPING:
            self._stop()
        elif self.phase is Phase.RELEASED:
            self._stay_released(fault)
        elif fault:
            self.phase, self.cause = Phase.NOT_READY, fault
        elif self._vehicle.mode.engaged:
            self._steer()
        else:
            self.phase, self.cause = Phase.READY, _IN_FAILSAFE * self._vehicle.mode.failsafe
            self._link.offer(self._in_local(self._here()._replace(velocity=_PRESS * self._vehicle.landed)))
        if self.phase in _IN_CHARGE:
            self._has_landed = self.phase is Phase.LANDED
        else:
            self._void_until = max(self._void_until, now if was_steering else now - _MODE_LAG)

    def _steer(self) -> None:
        if self.phase not in _IN_CHARGE:
            self._hold()
        if self.phase is Phase.LIFTING:
            self._lift()
        elif self.phase is Phase.LANDED:
            self._land()
        elif self.phase is Phase.FLYING and self._has_touched_down():
            self._begin(Phase.LANDED)
            self._land()
        elif self._vehicle.landed:
            self._stay_on_ground()
        else:
            self._fly()

    def _stay_on_ground(self) -> None:
        """Only a take-off that was asked for just now leaves the ground; only a mission's by `resume`."""
        planner = self._planner
        self._hold()
        self._send(self._here())
        asked_at = planner.asked_at if planner.task == "mission" else planner.tasked_at
        if asked_at <= max(self._answered_until, self._void_until, self._now - _FRESH):
            return
        rise = planner.plan.at(self._now).position[2] - self._vehicle.pose.position[2]
        if planner.step == "land":
            self._begin(Phase.LANDED)
        elif planner.step == "takeoff" and planner.has_work and rise > _CLIMBING:
            self._vehicle.has_refused_take_off = False
            self._begin(Phase.LIFTING)

    def _lift(self) -> None:
        """Straight up from where it stands, since a pull to the side would tip it over."""
        vehicle, planner, ground_point = self._vehicle, self._planner, self._ground_point
        self._blender = SetpointBlender(self._here(), self._now, self.braking)
        is_up = not vehicle.landed and vehicle.pose.position[2] - ground_point.position[2] > _AIRBORNE
        if is_up:
            self._fly()
        elif planner.step != "takeoff" or not planner.has_work:
            self._hold()
            self._send(self._here())
        elif vehicle.has_refused_take_off:
            self._give_up(_NO_TAKE_OFF)
        elif self._now - self._began > SPOOL_UP:
            self._give_up(f"The vehicle did not lift off in {SPOOL_UP:g} s. See the autopilot's messages.")
        elif vehicle.firmware.is_px4:
            planned, up = planner.plan.at(self._now), np.array([0.0, 0.0, 1.0])
            position = ground_point.position + up * (planned.position - ground_point.position)
            self._send(
                FlightSetpoint(
                    position, up * planned.velocity, up * planned.acceleration, ground_point.yaw, 0.0
                )
            )
        elif not self._tries:  # A setpoint would now end ArduPilot's take-off.
            self._tries = 1
            self._link.lift()

    def _fly(self) -> None:
        if self.phase is Phase.ON_GROUND:
            self._hold()
        self._blender.offer(self._planner.plan, self._now, may_join=self.is_asked and self._planner.has_work)
        self._enter(Phase.FLYING if self._blender.has_plan else Phase.HOLDING)
        self._answered_until = self._now
        self._send(self._blender.at(self._now))

    def _has_touched_down(self) -> bool:
        planner, pose = self._planner, self._vehicle.pose
        if planner.step != "land":
            return False
        # A planner that has not seen the ground beneath it takes a touch-down for being stuck.
        x, y, z = planner.plan.at(self._now).position - pose.position
        is_borne = z < -math.hypot(x, y) and math.hypot(*pose.velocity) < 0.1
        is_stuck = planner.status == "NOT_FOLLOWING" and is_borne
        return self._vehicle.landed or planner.status == "LANDED" or is_stuck

    def _land(self) -> None:
        if self._planner.step != "land":
            self._hold()
        elif self._tries < _LAND_TRIES and self._now - self._began >= self._tries:
            self._tries += 1
            self._link.land()
        elif self._now - self._began >= _LAND_TRIES:
            self.cause = _NO_LAND_MODE
        self._send(
            self._ground_point._replace(position=self._ground_point.position + _PRESS, velocity=_PRESS)
        )

    def _give_up(self, cause: str) -> None:
        self.phase, self.cause = Phase.STOPPING, cause
        self._silent_from = max(self._blender.rests_from, self._now) + _LINGER

    def _stop(self) -> None:
        if self._vehicle.mode.engaged and self._now < self._silent_from:
            self._send(self._blender.at(self._now))
        else:
            self.phase, self._answered_until = Phase.RELEASED, self._now

    def _stay_released(self, fault: str) -> None:
        """Setpoints that came back unasked could draw the autopilot out of its failsafe."""
        if fault:
            self._answered_until = self._now
        elif (
            max(self._planner.asked_at, self._planner.cancelled_at) > self._answered_until
            or not self._vehicle.mode.armed
        ):
            self._enter(Phase.READY)

    def _here(self) -> FlightSetpoint:
        pose = self._vehicle.pose
        if self._vehicle.landed:
            return FlightSetpoint(pose.position + _PRESS, _PRESS, np.zeros(3), pose.yaw, 0.0)
        return FlightSetpoint(pose.position, pose.velocity, np.zeros(3), pose.yaw, 0.0)

    def _hold(self) -> None:
        self._blender = SetpointBlender(self._here(), self._now, self.braking)
        self._enter(Phase.ON_GROUND if self._vehicle.landed else Phase.HOLDING)

    def _begin(self, phase: Phase) -> None:
        self._enter(phase)
        self._began, self._answered_until, self._tries = self._now, self._now, 0
        self._ground_point = FlightSetpoint.at_rest(self._vehicle.pose.position, self._vehicle.pose.yaw)

    def _enter(self, phase: Phase) -> None:
        self.phase, self.cause = phase, ""

    def _in_local(self, target: FlightSetpoint) -> FlightSetpoint:
        return target._replace(position=target.position - self._vehicle.offset)

    def _send(self, target: FlightSetpoint) -> None:
        self._link.send(self._in_local(target))
