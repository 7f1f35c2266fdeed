"""A sweep shows each thing where it stands, however its driver times the points."""

import math

import numpy as np
import pytest
from bag_messages import cloud, laser_scan, odometry, pose, static_tree, transforms

from camplan_ros import Config
from camplan_ros.geometry.vectors import moved
from camplan_ros.messages.clouds import times_of
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import queue_for
from camplan_ros.perception.scan import read_scan

EPOCH = 1_700_000_000.0
TIMES = np.linspace(0, 0.1, 60)
THINGS = np.random.default_rng(0).uniform((5, -8, -3), (12, 8, 3), (60, 3))
MOUNT = pose((0.2, 0, 0.1), (0, 0.3, math.pi))
# Each gives the stamp and the field, for a sweep that began at a time.
DRIVERS = {
    "velodyne": lambda start: (start + 0.1, {"time": np.float32(TIMES - 0.1)}),
    "velodyne, from the first packet": lambda start: (start, {"time": np.float32(TIMES)}),
    "ouster": lambda start: (start, {"t": np.uint32(1e9 * TIMES)}),
    "hesai": lambda start: (start, {"timestamp": start + TIMES}),
    "livox": lambda start: (start, {"timestamp": 1e9 * (start + TIMES)}),
}


def flying(time):
    return pose((4 * time, time, 1 - time), (0.8 * time, -0.5 * time, 1.5 * time))


def swept(world_from_sensor, start=0.1):
    poses = (world_from_sensor(start + time) for time in TIMES)
    return np.array([moved(np.linalg.inv(at), thing) for at, thing in zip(poses, THINGS, strict=True)])


class Node:
    """The node's readers. Times are seconds from EPOCH."""

    def __init__(self, parameters=(), topic="/points", kind="PointCloud2"):
        self.config, self.now = Config.from_dict(dict(parameters)), EPOCH
        self.tree = static_tree(lambda: self.now, lidar=("base_link", MOUNT))
        self.history = OdometryHistory(self.config.odometry, self.tree)
        frames = Frames(self.tree, self.history)
        self.queue = queue_for(f"sensor_msgs/msg/{kind}", "", self.history, frames, self.config, topic)

    def move(self, times, path=flying, **frames):
        for time in times:
            self.history.add(odometry(EPOCH + time, path(time), **frames), EPOCH + time)

    def take(self):
        return self.queue.take(self.config.sensor) if self.queue.has_work else None

    def placed(self):
        """The next scan's returns in the world frame, as Perception has them."""
        scan = self.take()
        body = scan.body_position, self.config, scan.body_yaw, scan.view, scan.sweep
        return read_scan(scan.points, scan.world_from_sensor, *body).points


def ticks(start, end):
    return np.arange(start, end + 1e-6, 0.02)


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize(("clock", "start"), [("host", EPOCH + 0.1), ("own", 321.5)])
def test_each_drivers_sweep_is_deskewed_once_odometry_covers_it(driver, clock, start):
    node, (stamp, times) = Node({"sensor.clock": clock}), DRIVERS[driver](start)
    node.move(ticks(0, 0.18))
    node.queue.add(cloud(swept(lambda time: flying(time) @ MOUNT), stamp, "lidar", **times), EPOCH + 0.2)
    assert node.take() is None
    node.move([0.2])
    np.testing.assert_allclose(node.placed(), THINGS, atol=0.01)
    assert not node.queue.notice


def test_a_sweep_waits_for_its_joint_and_turns_with_it():
    def joint(time):
        return pose((0, 0, 0.3), (0, 2 * time, 0))

    node, (stamp, times) = Node(), DRIVERS["ouster"](EPOCH + 0.1)
    node.queue.add(cloud(swept(lambda time: flying(time) @ joint(time)), stamp, "head", **times), EPOCH + 0.2)
    for time in ticks(0, 0.24):
        assert node.take() is None
        node.move([time])
        node.tree.add(transforms(EPOCH + time - 0.04, head=("base_link", joint(time - 0.04))), static=False)
    np.testing.assert_allclose(node.placed(), THINGS, atol=0.01)


def test_a_lasers_beams_are_deskewed():
    def driving(time):
        return pose((2 * time, 0, 0), (0, 0, 1.5 * time))

    node = Node(
        {"vehicle.kind": "differential", "sensor": {"vertical_fov": 0, "horizontal_fov": 5}}, kind="LaserScan"
    )
    times, angles = np.arange(360) / 3600, np.radians(np.arange(360))
    x, bearings = 2 * times, angles + 1.5 * times
    ranges = np.sqrt(25 - (x * np.sin(bearings)) ** 2) - x * np.cos(bearings)  # in a round room
    node.queue.add(laser_scan(ranges, EPOCH, time_increment=1 / 3600), EPOCH + 0.1)
    node.move(ticks(0, 0.1), driving)
    assert np.linalg.norm(node.placed()[:, :2], axis=1) == pytest.approx(5, abs=0.005)


@pytest.mark.parametrize(
    ("parameters", "topic", "frame", "frames"),
    [
        ({}, "/points", "odom", {}),
        ({}, "/points", "map", {}),
        ({}, "/points", "body", {"frame": "camera_init", "child": "body"}),
        ({}, "/lidar/points_deskewed", "base_link", {}),
        ({"sensor.deskew": False}, "/points", "base_link", {}),
    ],
)
def test_a_cloud_that_is_deskewed_already_is_not_corrected_twice(parameters, topic, frame, frames):
    node = Node(parameters, topic)
    node.tree.add(transforms(odom=("map", np.eye(4))), static=True)
    node.move(ticks(0, 0.2), **frames)
    points = THINGS if frame in ("odom", "map") else moved(np.linalg.inv(flying(0.2)), THINGS)
    node.queue.add(cloud(points, EPOCH + 0.2, frame, time=np.float32(TIMES)), EPOCH + 0.22)
    np.testing.assert_allclose(node.placed(), THINGS, atol=1e-4)


@pytest.mark.parametrize("is_kiss_icp", [True, False])
def test_a_pose_that_is_made_from_a_sweep_is_that_of_its_end(is_kiss_icp):
    node, (stamp, times) = Node({"odometry.twist": "none"}), DRIVERS["ouster"](EPOCH + 0.5)
    node.queue.add(cloud(swept(lambda time: flying(time / 2), 0.5), stamp, **times), EPOCH + 0.6)
    if is_kiss_icp:
        node.move([0.2, 0.3, 0.4, 0.5], lambda time: flying((time + 0.1) / 2))
    else:
        node.move(np.arange(32) / 50, lambda time: flying(time / 2))
    np.testing.assert_allclose(node.placed(), THINGS, atol=0.02)


@pytest.mark.parametrize(
    ("times", "complaint"),
    [
        ({"time": np.float32(30 * TIMES)}, "'time' runs from"),
        ({"time": np.float32(1e3 * TIMES)}, "seconds or nanoseconds"),
        ({"t": np.uint32(1e6 * TIMES)}, "seconds or nanoseconds"),
        ({"timestamp": 77 + TIMES}, "on its clock"),
        ({"time": np.float32(TIMES + 0.8)}, "later than it arrived"),
    ],
)
def test_times_that_cannot_be_right_give_way_to_the_stamp(times, complaint):
    node = Node()
    node.move(ticks(0, 0.2))
    node.queue.add(cloud(moved(np.linalg.inv(flying(0.2)), THINGS), EPOCH + 0.2, **times), EPOCH + 0.3)
    np.testing.assert_allclose(node.placed(), THINGS, atol=1e-4)
    assert complaint in node.queue.notice


@pytest.mark.parametrize("blank", [0.0, math.nan])
def test_a_slot_with_no_time_spoils_no_other(blank):
    times = times_of(cloud(THINGS, EPOCH, timestamp=np.where(np.arange(60) == 7, blank, EPOCH + TIMES)))
    assert np.delete(times, 7) == pytest.approx(np.delete(TIMES, 7), abs=1e-6)
    assert 0 <= times[7] <= 0.1


def test_a_sweep_across_a_jump_of_odometry_is_dropped():
    node, (stamp, times) = Node(), DRIVERS["ouster"](EPOCH + 0.1)
    node.move(ticks(0, 0.2), lambda time: pose((5 * (time > 0.17), 0, 0)))
    node.queue.add(cloud(THINGS, stamp, **times), EPOCH + 0.2)
    assert node.queue.has_work and node.take() is None and not node.queue.has_work


def test_slow_and_late_odometry_starves_no_sweep():
    node, ages = Node(), []
    for now in np.arange(5, 60) / 20:
        stamp, times = DRIVERS["velodyne, from the first packet"](EPOCH + now - 0.1)
        node.queue.add(cloud(THINGS, stamp, **times), EPOCH + now)
        if round(20 * now) % 2:
            node.move([now - 0.13], lambda _: np.eye(4))
            ages.append(EPOCH + now - scan.stamp if (scan := node.take()) else math.inf)
    assert max(ages[3:]) < 0.21


def test_the_times_of_a_real_hesai_and_a_real_ouster(shared_data):
    pytest.importorskip("mcap")
    from camplan_ros.messages.queues import CLOUD
    from camplan_ros.tools.recordings.bag import Bag, decoded

    times = times_of(decoded((shared_data / "pointcloud2_step26.cdr").read_bytes(), CLOUD))
    assert (times.min(), times.max()) == pytest.approx((0, 0.0498), abs=1e-4)
    bag = Bag(shared_data / "ouster_os1_ros2")
    times = times_of(bag.first(next(topic for topic in bag.topics if topic.kind == CLOUD))[1])
    bag.close()
    assert (times.min(), times.max()) == pytest.approx((0, 0.0999), abs=1e-4)
