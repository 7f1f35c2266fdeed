"""What a pilot does in each of the flights, and what is measured."""

import math

import numpy as np

NO_LIDAR = {"sensor.required": False}  # for flights in the open, which it would only slow
CRUISE = 1.7  # the true height, after a take-off


def engage(field):
    """Select Offboard or Guided, and arm."""
    drone = field.drone
    drone.select("offboard")
    field.until(lambda: drone.mode == "offboard", patience=2)
    if not drone.armed:
        drone.arm()
    field.until(lambda: field.phase in ("ON_GROUND", "HOLDING", "FLYING"), patience=5)


def take_off(field, *, by_mission=False):
    if not field.awaited:
        field.start()
    engage(field)
    if by_mission:
        field.fly({"take_off": {}}, patience=25)
    else:
        field.call("takeoff")
    field.until(lambda: field.status["finished"] == "true" and field.phase == "FLYING", patience=25)
    field.clearances.clear()
    return field


def cruise(field):
    """To the west, away from the trees, at full speed."""
    take_off(field).go_to((-80, 0, 1.5))
    return field.until(lambda: field.drone.speed > 2.6, patience=15).run(1.0)


def settle(field):
    """Until the vehicle has stood for a second."""
    moved_at = field.drone.time

    def has_stood():
        nonlocal moved_at
        moved_at = field.drone.time if field.drone.speed > 0.25 else moved_at
        return field.drone.time > moved_at + 1.0

    return field.until(has_stood, patience=20)


class Track:
    """The vehicle's true places, and the node's setpoints, east, north and up, from now on."""

    def __init__(self, field):
        self.places, self.setpoints, self._field = [], [], field
        field.on_tick = self._note

    @property
    def strayed(self):
        return max(math.dist(place, self.places[0]) for place in self.places)

    def errors(self, enu_from_odom):
        setpoints = np.array(self.setpoints)[:, 0] @ enu_from_odom[:3, :3].T + enu_from_odom[:3, 3]
        return np.linalg.norm(self.places - setpoints, axis=1)

    def _note(self):
        self.places.append(self._field.drone.in_enu[:3, 3])
        self.setpoints.append(self._field.setpoint)
