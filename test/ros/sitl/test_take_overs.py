"""The pilot and the autopilot's failsafes come first, and nothing resumes until it is asked for."""

import numpy as np
from pilot import NO_LIDAR, Track, cruise, engage, settle
from pymavlink.dialects.v20.common import MAV_CMD_COMPONENT_ARM_DISARM, MAV_CMD_DO_SET_MODE


def assert_it_holds(field):
    settle(field)
    track = Track(field)
    field.run(3)
    assert (field.phase, field.status["status"]) == ("HOLDING", "PAUSED")
    assert track.strayed < 0.5


def assert_it_stands_down(field):
    """Once the autopilot has left the mode."""
    drone = field.drone
    field.awaited = ["setpoint"]
    field.until(lambda: drone.mode != "offboard", patience=30).run(3)
    assert field.phase in ("READY", "RELEASED")
    assert drone.mode != "offboard"
    assert not {MAV_CMD_DO_SET_MODE, MAV_CMD_COMPONENT_ARM_DISARM} & set(drone.commands)


def test_the_pilot_takes_over_and_hands_back(airfield):
    field = cruise(airfield(**NO_LIDAR))
    drone = field.drone
    drone.select("pilot")
    drone.stick = np.array([0.0, 0.4, 0.0])
    field.until(lambda: field.phase == "READY", patience=0.7).run(3)
    assert drone.position[0] > 1.5, "to the right of a flight to the west"
    drone.stick = np.zeros(3)
    engage(settle(field))
    assert_it_holds(field)

    field.call("resume")
    field.until(lambda: drone.velocity[1] < -2, patience=8)
    drone.select("pilot")
    field.run(0.7)
    engage(field)
    assert_it_holds(field)


def test_the_autopilots_fence_takes_the_vehicle(airfield):
    field = cruise(airfield(**NO_LIDAR))
    field.drone.set_fence(radius=max(-field.drone.position[1] - 1, 1))
    assert_it_stands_down(field)
    assert field.drone.mode in ("return", "land")
    assert field.status["status"] == "PAUSED"


def test_a_flat_battery_takes_the_vehicle(airfield):
    field = cruise(airfield(**NO_LIDAR))
    field.drone.drain_battery()
    assert_it_stands_down(field)
    assert "failsafe is active" in field.message
    field.until(lambda: not field.drone.armed, patience=25)
