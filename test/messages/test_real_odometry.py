"""Odometry as estimators give it: with any twist or none, tilted, late, and on a clock of its own."""

import math
from collections import deque

import numpy as np
import pytest
from bag_messages import cloud, odometry, pose, static_tree

from camplan_ros import Config, Status
from camplan_ros.config import OdometryConfig
from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import moved
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.scans import PointCloudQueue
from camplan_ros.perception.pipeline import Perception
from camplan_ros.sim.catalog import load_scene
from camplan_ros.sim.simulation import Simulation

EPOCH = 1000.0
TILT = pose(rpy=(0.2, math.radians(30), 0))


def circling(time):
    """The pose, and the velocity in the world frame, at 2 m/s and 0.5 rad/s."""
    yaw = 2.9 + time / 2
    position = 4 * math.sin(yaw), -4 * math.cos(yaw), 1
    return pose(position, (0.3, 0, yaw)), np.array([2 * math.cos(yaw), 2 * math.sin(yaw), 0])


def circled(twist, sent):
    history = OdometryHistory(OdometryConfig(twist=twist))
    for time in np.arange(15) / 10:
        place, velocity = circling(time)
        given = {"body": velocity @ place[:3, :3], "world": velocity, "none": (0, 0, 0)}[sent]
        history.add(odometry(EPOCH + time, place, given), EPOCH + time)
    return history


@pytest.mark.parametrize("twist", ["body", "world", "none"])
def test_each_kind_of_twist_gives_the_same_velocity(twist):
    history = circled(twist, twist)
    assert history.state().velocity == pytest.approx(circling(1.4)[1], abs=0.06)
    assert history.state().yaw_rate == pytest.approx(0 if twist == "body" else 0.5)
    assert not history.twist_is_wrong


@pytest.mark.parametrize(("twist", "sent"), [("body", "world"), ("body", "none"), ("world", "body")])
def test_a_twist_of_another_kind_is_noticed(twist, sent):
    assert circled(twist, sent).twist_is_wrong


@pytest.mark.parametrize("rate", [10, 200])
@pytest.mark.parametrize("step", [0.3, 5.0])
@pytest.mark.parametrize("lasts", [0.1, math.inf])
def test_a_step_of_the_pose_is_no_speed(rate, step, lasts):
    history = OdometryHistory(OdometryConfig(twist="none"))
    for time in np.arange(rate) / rate:
        shift = step * (0.45 < time < 0.45 + lasts)
        history.add(odometry(EPOCH + time, pose((shift, 0, 0), (0, 0, shift)), [math.nan] * 3), EPOCH + time)
        assert (*history.state().velocity, history.state().yaw_rate) == pytest.approx((0, 0, 0, 0))


def test_a_vehicle_that_is_already_fast_is_soon_known_to_be():
    history = OdometryHistory(OdometryConfig(twist="none"))
    for time in (0.0, 0.1, 0.2, 0.3):
        history.add(odometry(EPOCH + time, pose((12 * time, 0, 0))), EPOCH + time)
    assert history.state().velocity == pytest.approx([12, 0, 0])
    assert history.world_from_body(EPOCH + 0.25)[0, 3] == pytest.approx(3)


@pytest.mark.parametrize("twist", ["body", "world"])
@pytest.mark.parametrize("frame", ["body", "camera_init", "camera_init_level", "map"])
def test_a_tilted_frame_is_levelled_for_the_state_and_for_clouds_in_any_frame(twist, frame):
    config = Config.from_dict({"odometry": {"twist": twist, "roll": 0.2, "pitch": math.radians(30)}})
    history, (vehicle, velocity) = OdometryHistory(config.odometry), circling(1.0)
    lidar, map_in_tilted = vehicle @ TILT, pose((0, 9, 0), (0, 0, 1))
    given = velocity @ (lidar if twist == "body" else TILT)[:3, :3]
    history.add(odometry(EPOCH, TILT.T @ lidar, given, "camera_init", "body"), EPOCH)
    state = history.state()
    assert history.world_frame == "camera_init_level"
    assert (*state.position, *state.velocity) == pytest.approx((*vehicle[:3, 3], *velocity))
    assert state.yaw == pytest.approx(3.4 - math.tau)

    frames = Frames(static_tree(camera_init=("map", np.linalg.inv(map_in_tilted))), history)
    world_from = {"body": lidar, "camera_init": TILT, "map": TILT @ map_in_tilted}.get(frame, np.eye(4))
    queue = PointCloudQueue(history, frames, config)
    queue.add(cloud(moved(np.linalg.inv(world_from), np.array([[5, 6, 0]])), EPOCH, frame), EPOCH)
    scan = queue.take(config.sensor)
    assert moved(scan.world_from_sensor, scan.points)[0] == pytest.approx([5, 6, 0], abs=1e-5)
    assert scan.world_from_sensor == pytest.approx(lidar)
    assert scan.body_yaw == pytest.approx(state.yaw)


def queue_of(parameters, sensor=""):
    config = Config.from_dict(parameters)
    history = OdometryHistory(config.odometry)
    return (
        history,
        PointCloudQueue(history, Frames(static_tree(), history), config, sensor),
        config.view_of(sensor),
    )


def test_a_sensors_own_clock_is_followed_through_delays_and_a_restart():
    history, queue, view = queue_of({"sensor.clock": "own"})
    errors = []
    for count in range(100):
        time = EPOCH + count / 10
        own = 50 + count / 10 if count < 30 else count / 10 - 2
        history.add(odometry(time + 0.09, pose()), time + 0.09)
        queue.add(cloud([1, 0, 0], own), time + 0.01 + 0.07 * (count % 4 > 0))
        errors.append(scan.stamp - time if (scan := queue.take(view)) else None)
    assert errors[1:30] + errors[65:] == pytest.approx([0.01] * 64)
    assert errors[30:58] == [None] * 28


def test_stamps_that_stand_still_grow_old():
    history = OdometryHistory(OdometryConfig(clock="own"))
    for now in EPOCH + np.arange(100) / 10:
        history.add(odometry(7.0, pose()), now)
        assert now - history.state().stamp >= min(now - EPOCH, 2.8)


def test_odometry_and_clouds_on_one_own_clock_stay_paired():
    history, queue, view = queue_of({"sensor.clock": "own", "odometry.clock": "own"})
    for time in (0.0, 0.1, 0.2):
        history.add(odometry(7 + time, pose((3 * time, 0, 0))), EPOCH + time + 0.1)
    queue.add(cloud([1, 0, 0], 7.1), EPOCH + 0.11)
    assert queue.take(view).body_position[0] == pytest.approx(0.3)


@pytest.mark.parametrize(("sensor", "cure"), [("", "sensor.clock"), ("rear", "sensors.rear.clock")])
def test_another_clock_is_refused_with_both_cures(sensor, cure):
    history, queue, _ = queue_of({"sensors.rear.max_range": 5}, sensor)
    with pytest.raises(CamplanError, match=f"use_sim_time.* set {cure} to own"):
        queue.add(cloud([1, 0, 0], 7.0), EPOCH)
    with pytest.raises(CamplanError, match=r"use_sim_time.* set odometry\.clock to own"):
        history.add(odometry(7.0, pose()), EPOCH)


def test_late_odometry_does_not_starve_a_fast_camera():
    history, queue, view = queue_of({})
    ages = []
    for count in range(300):
        now = EPOCH + count / 150
        queue.add(cloud([1, 0, 0], now), now)
        if count % 15 == 0:
            history.add(odometry(now - 0.2, pose()), now)
            ages.append(now - scan.stamp if (scan := queue.take(view)) else math.inf)
    assert max(ages[5:]) < 0.3


def test_the_forest_is_flown_on_odometry_at_10_hz_100_ms_late_with_no_twist():
    scene = load_scene("forest")
    config = Config.from_dict(scene.config.to_dict() | {"odometry.twist": "none"})
    simulation, perception, controller = Simulation(scene), Perception(config), Controller(config)
    history, under_way = OdometryHistory(config.odometry), deque()
    queue = PointCloudQueue(history, Frames(static_tree(), history), config)
    controller.set_target(scene.goal, EPOCH)
    setpoint, statuses, clearance = None, [], math.inf
    for tick in range(1000):
        now = EPOCH + simulation.time
        if tick % 5 == 2:  # between the scans, whose poses are then interpolated
            under_way.append(odometry(now, simulation.vehicle.world_from_body))
            if len(under_way) > 1:
                history.add(under_way.popleft(), now)
        for scan in simulation.new_scans():
            queue.add(cloud(scan.points, EPOCH + scan.stamp, time=np.float32(scan.times)), now)
        if queue.has_work and (scan := queue.take(config.sensor)):
            body = {"body_position": scan.body_position, "body_yaw": scan.body_yaw, "sweep": scan.sweep}
            perception.observe(scan.points, scan.world_from_sensor, scan.stamp, **body)
        if history:
            assert 0.099 < now - history.newest_stamp < 0.2
            setpoint = controller.step(perception.snapshot, history.state(), now)
            statuses.append(setpoint.status)
        simulation.advance(setpoint)
        clearance = min(clearance, simulation.clearance())
        if setpoint and setpoint.finished:
            break
    assert statuses[-1] is Status.ARRIVED
    assert set(statuses[25:]) <= {Status.MOVING, Status.ARRIVED}
    assert clearance > config.safety.margin
