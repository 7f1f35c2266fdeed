"""The pilot and the failsafes come first, what breaks stops the vehicle, and nothing resumes unasked.

A boot takes long, so each flight meets a fault that it recovers from, and then one that ends it.
"""

import numpy as np
import pytest
from pilot import NO_LIDAR, Track, cruise, engage, settle, take_off
from pymavlink.dialects.v20.common import MAV_CMD_COMPONENT_ARM_DISARM, MAV_CMD_DO_SET_MODE


def assert_it_holds_until_resumed(field):
    track = Track(settle(field))
    field.run(2)
    assert field.phase in ("HOLDING", "RELEASED")
    assert field.status["status"] == "PAUSED"
    assert track.strayed < 0.7
    field.call("resume")
    if field.drone.mode != "offboard":  # PX4 has left it for its failsafe.
        engage(field.run(0.5))
    field.until(lambda: field.drone.velocity[1] < -2.6, patience=12)


def assert_it_stands_down(field):
    drone = field.drone
    field.awaited = ["setpoint"]
    field.until(lambda: drone.mode != "offboard", patience=30).run(2)
    assert field.phase in ("READY", "RELEASED")
    assert (drone.mode != "offboard", field.status["status"]) == (True, "PAUSED")
    assert not {MAV_CMD_DO_SET_MODE, MAV_CMD_COMPONENT_ARM_DISARM} & set(drone.commands)


def run_out(field, words):
    """Metres that the vehicle flies on, from now."""
    track = Track(field)
    field.until(lambda: field.phase == "RELEASED", patience=5)
    assert words in field.message
    settle(field)
    return track.strayed


def test_the_pilot_takes_over_and_hands_back_and_then_the_autopilots_fence_takes_the_vehicle(airfield):
    field = cruise(airfield(**NO_LIDAR))
    drone = field.drone
    drone.select("pilot")
    drone.stick = np.array([0.0, 0.4, 0.0])
    field.until(lambda: field.phase == "READY", patience=0.7).run(2.5)
    assert drone.position[0] > 1.0, "to the right of a flight to the west"
    drone.stick = np.zeros(3)
    engage(settle(field))
    assert_it_holds_until_resumed(field)

    drone.set_fence(radius=-drone.position[1] + 2)
    assert_it_stands_down(field)
    assert drone.mode in ("return", "land")


def test_an_estimator_reset_does_not_move_the_vehicle_and_a_killed_node_leaves_it_at_rest(airfield, figures):
    field = cruise(airfield(**NO_LIDAR))
    track = Track(field)
    field.drone.reset_estimator()
    field.until(lambda: "estimate has jumped" in field.log, patience=5).run(3)
    aside = np.ptp(np.array(track.places)[:, 1:], axis=0).max()
    assert aside < 0.6
    assert (field.phase, field.status["status"]) == ("FLYING", "MOVING")

    field.awaited = ["autopilot/odom"]
    field.planner.kill()
    distance = run_out(field, "The planner is silent")
    figures(aside=aside, run_out=distance)
    assert distance < 5.0


@pytest.mark.firmwares("ardupilot", "px4")  # The link of DDS is not the test's to cut.
def test_a_dropped_link_leaves_the_vehicle_at_rest_and_then_a_flat_battery_takes_it(airfield, figures):
    field = cruise(airfield(**NO_LIDAR))
    drone, field.awaited = field.drone, ["setpoint"]
    drone.is_cut = True
    figures(run_out=(distance := run_out(field, "does not report its position")))
    assert distance < 6.5
    drone.is_cut = False
    assert_it_holds_until_resumed(field.run(1))

    drone.drain_battery()
    assert_it_stands_down(field)
    assert "failsafe is active" in field.message


def test_it_waits_for_the_firmware_never_arms_keeps_its_limits_and_stops_without_a_position(airfield):
    field = airfield(with_estimate=False, **NO_LIDAR | {"fence.max_z": 20.0})
    drone = field.drone
    if not drone.px4:
        drone.set("GUID_TIMEOUT", 3)
        field.connect()
        field.until(lambda: "GUID_TIMEOUT is 3 s" in field.message, patience=15)
        drone.set("GUID_TIMEOUT", 0.5)
        field.until(lambda: "no valid position" in field.message, patience=10)
    drone.set_limits(speed=2.0, climb_speed=0.5, tilt=20)
    drone.await_estimate()
    field.start()
    field.call("takeoff")
    assert (field.run(2.5).phase, drone.armed) == ("READY", False)

    track = Track(take_off(field))
    field.go_to((-10, 0, 4))
    field.run(5)
    _, velocities, accelerations = np.array(track.setpoints).swapaxes(0, 1)
    if drone.adapter == "mavlink":  # Over DDS they are the adapter's own parameters.
        assert 1.0 < np.linalg.norm(velocities, axis=1).max() <= 2.0
        assert 0.4 < velocities[:, 2].max() <= 0.5
        assert np.linalg.norm(accelerations, axis=1).max() <= 9.81 * np.tan(np.radians(20)) / 2 + 1e-3

    field.awaited = ["setpoint"]
    drone.lose_position()
    field.until(lambda: "no valid position" in field.message or field.phase == "NOT_READY", patience=25).run(
        1
    )
    assert field.phase in ("STOPPING", "RELEASED", "NOT_READY")
    assert field.status["status"] in ("ODOMETRY_STALE", "PAUSED")
