"""What breaks in flight, and what is refused before it."""

import numpy as np
import pytest
from pilot import NO_LIDAR, Track, cruise, engage, settle, take_off


def test_a_killed_node_leaves_the_vehicle_at_rest(airfield, figures):
    field = cruise(airfield(**NO_LIDAR))
    field.awaited, track = ["autopilot/odom"], Track(field)
    field.planner.kill()
    field.until(lambda: field.phase == "RELEASED", patience=5)
    assert "The planner is silent" in field.message
    settle(field)
    figures(run_out=track.strayed)
    assert track.strayed < 5.0


def test_a_dropped_link_leaves_the_vehicle_at_rest(airfield, figures):
    field = cruise(airfield(**NO_LIDAR))
    field.awaited, track = ["setpoint"], Track(field)
    field.drone.cut()
    field.until(lambda: field.phase == "RELEASED", patience=5)
    assert "does not report its position" in field.message
    settle(field)
    figures(run_out=track.strayed)
    assert track.strayed < 6.5
    field.drone.is_cut = False
    assert field.run(3).phase == "RELEASED"


def test_an_estimator_reset_does_not_move_the_vehicle(airfield, figures):
    field = cruise(airfield(**NO_LIDAR))
    track = Track(field)
    field.drone.reset_estimator()
    field.until(lambda: "estimate has jumped" in field.log, patience=5).run(5)
    aside = np.ptp(np.array(track.places)[:, 1:], axis=0).max()
    figures(aside=aside)
    assert aside < 0.6
    assert (field.phase, field.status["status"]) == ("FLYING", "MOVING")


def test_a_lost_estimate_is_not_flown_on(airfield):
    field = cruise(airfield(**NO_LIDAR))
    field.awaited = ["setpoint"]
    field.drone.lose_position()
    field.until(lambda: "no valid position" in field.log, patience=25).run(4)
    assert field.phase in ("RELEASED", "NOT_READY")
    assert field.status["status"] == "ODOMETRY_STALE"


@pytest.mark.firmwares("ardupilot", "px4")  # Over DDS they are the adapter's own parameters.
def test_it_keeps_to_the_autopilots_limits(airfield):
    field = airfield(**NO_LIDAR | {"fence.max_z": 20.0})
    field.drone.set_limits(speed=2.0, climb_speed=0.5, tilt=20)
    track = Track(take_off(field))
    field.go_to((-10, 0, 5))
    field.until(lambda: field.status["finished"] == "true")
    _, velocities, accelerations = np.array(track.setpoints).swapaxes(0, 1)
    assert 1.0 < np.linalg.norm(velocities, axis=1).max() <= 2.0
    assert 0.4 < velocities[:, 2].max() <= 0.5
    assert np.linalg.norm(accelerations, axis=1).max() <= 9.81 * np.tan(np.radians(20)) / 2 + 1e-3


@pytest.mark.firmwares("ardupilot")
def test_it_is_not_ready_before_the_firmware_is_and_never_arms(airfield):
    field = airfield(settings={"GUID_TIMEOUT": 3}, with_estimate=False, **NO_LIDAR)
    drone = field.drone
    field.connect()
    field.until(lambda: "GUID_TIMEOUT is 3 s" in field.message, patience=15)
    drone.set("GUID_TIMEOUT", 0.5)
    field.until(lambda: "no valid position" in field.message, patience=10)
    drone.await_estimate()
    field.start()
    drone.select("offboard")
    field.call("takeoff")
    assert (field.run(3).phase, drone.armed) == ("READY", False)
    engage(field)
    assert field.run(3).phase == "ON_GROUND"
    assert drone.speed < 0.1
