"""A pole at (5, 0) stays there, whatever frame shows it and however the vehicle turns."""

import math
from contextlib import suppress

import numpy as np
import pytest
from ros_messages import cloud, odometry, spheres, spin_until, transform
from scipy.spatial.transform import Rotation

from camplan_ros.config import Config, MountConfig, SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import moved
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import DetectionQueue
from camplan_ros.messages.scans import PointCloudQueue
from camplan_ros.ros.clock import now_of
from camplan_ros.ros.inputs.tf import TfListener

POLE = np.array([(5.0, y, z) for y in (-0.1, 0.1) for z in np.linspace(-2, 3, 6)])
PLACE, TILT = (0.3, 0.1, -0.2), (0.1, 0.3, 0.2)
MOUNT = dict(zip(("x", "y", "z", "roll", "pitch", "yaw"), (*PLACE, *TILT), strict=True))
OPTICAL = (-math.pi / 2, 0, -math.pi / 2)
LIDAR, CAMERA = SensorConfig(), SensorConfig(horizontal_fov=1.5)


def pose(position=(0, 0, 0), rpy=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("xyz", rpy).as_matrix(), position
    return matrix


class Vehicle:
    """Its stamps count from two seconds before the node's clock."""

    def __init__(self, node, mount=None):
        self.node, self.epoch = node, float(int(now_of(node))) - 2
        self.odometry = OdometryHistory()
        self.frames = Frames(TfListener(node), self.odometry)
        self.queue = PointCloudQueue(self.odometry, self.frames, Config(mount=mount or MountConfig()))

    def move(self, stamp, position=(1, 0, 0), yaw=0.0, velocity=(0, 0, 0)):
        self.odometry.add(odometry(self.epoch + stamp, position, yaw, velocity), now_of(self.node))
        return pose(position, (0, 0, yaw))

    def see(self, stamp, points, frame="base_link"):
        self.queue.add(cloud(points, stamp=self.epoch + stamp, frame=frame), now_of(self.node))

    def places(self, frame):
        with suppress(CamplanError):
            return self.frames.world_from(frame).any()

    def until_scan(self, sensor=LIDAR):
        scans = []
        spin_until(self.node, lambda: scans.append(self.queue.take(sensor)) or scans[-1])
        return scans[-1]

    def check_pole(self, frame, body_from_points, sensor):
        for stamp, yaw in enumerate((0.0, -0.7, 0.4)):
            world_from_body = self.move(stamp / 2, yaw=yaw)
            self.see(stamp / 2, moved(np.linalg.inv(world_from_body @ body_from_points), POLE), frame)
            scan = self.until_scan(sensor)
            np.testing.assert_allclose(moved(scan.world_from_sensor, scan.points), POLE, atol=1e-5)
            np.testing.assert_allclose(scan.world_from_sensor, world_from_body @ pose(PLACE, TILT), atol=1e-9)
            assert scan.body_position == pytest.approx([1, 0, 0])


@pytest.fixture
def vehicle(ros_node):
    return Vehicle(ros_node)


def test_the_newest_cloud_that_odometry_has_reached_is_placed_at_its_own_stamp(vehicle):
    for stamp in (0.125, 0.25, 1.0):
        vehicle.see(stamp, [[1, 2, 3]])
    assert vehicle.queue.lacks_odometry
    vehicle.move(0.0, (1, 0, 0))
    assert vehicle.queue.take(LIDAR) is None
    vehicle.move(0.5, (5, 0, 0), velocity=(8, 0, 0))
    scan = vehicle.queue.take(LIDAR)
    assert (scan.stamp - vehicle.epoch, scan.world_from_sensor[0, 3]) == pytest.approx((0.25, 3.0))
    assert vehicle.queue.take(LIDAR) is None
    vehicle.move(1.0)
    assert vehicle.queue.take(LIDAR).stamp == vehicle.epoch + 1


def test_a_cloud_in_the_world_frame_is_seen_from_the_vehicle(vehicle):
    vehicle.move(0.0, yaw=math.pi / 2)
    vehicle.see(0.0, [[1, 4, 0], [0, 0, 0], [np.inf, 0, 0]], frame="/odom")
    np.testing.assert_allclose(vehicle.queue.take(LIDAR).points, [[4, 0, 0]], atol=1e-9)


def test_a_cloud_with_no_frame_is_refused(vehicle):
    with pytest.raises(CamplanError, match="frame_id is empty"):
        vehicle.see(0.0, [[1, 2, 3]], frame="")


@pytest.mark.parametrize("has_tf", [True, False])
def test_an_unknown_frame_is_never_taken_for_the_vehicles(ros_node, monkeypatch, has_tf):
    if not has_tf:
        monkeypatch.setattr("camplan_ros.ros.inputs.tf.TFMessage", None)
    vehicle = Vehicle(ros_node)
    for stamp, is_a_fault in ((0.0, False), (0.25, False), (0.5, True)):
        vehicle.move(stamp)
        vehicle.see(stamp, [[1, 2, 3]], frame="lidar")
        assert vehicle.queue.take(LIDAR) is None
        assert bool(vehicle.queue.missing_transform) == is_a_fault
    assert "no transform from 'lidar' to 'base_link'" in vehicle.queue.missing_transform
    assert "or set mount.frame to 'lidar'" in vehicle.queue.missing_transform


@pytest.mark.parametrize(
    ("frame", "points_turn", "axes"),
    [
        ("lidar", (0, 0, 0), "auto"),
        ("base_link", (0, 0, 0), "auto"),
        ("camera_optical_frame", OPTICAL, "auto"),
        ("camera_optical_frame", (0, 0, 0), "auto"),
        ("camera_optical_frame", (0, 0, 0), "forward"),
        ("camera", OPTICAL, "optical"),
    ],
)
def test_the_mount_places_a_cloud_with_no_tf(ros_node, frame, points_turn, axes):
    vehicle = Vehicle(ros_node, MountConfig(frame=frame, **MOUNT))
    vehicle.check_pole(frame, pose(PLACE, TILT) @ pose(rpy=points_turn), SensorConfig(axes=axes))


@pytest.mark.parametrize(
    ("frame", "frame_turn", "points_turn", "sensor"),
    [
        ("lidar", (0, 0, 0), (0, 0, 0), LIDAR),
        ("zed_left_camera_frame", (0, 0, 0), (0, 0, 0), CAMERA),
        ("camera_depth_optical_frame", OPTICAL, OPTICAL, CAMERA),
        ("gazebo_optical_frame", OPTICAL, (0, 0, 0), CAMERA),
        ("optical", OPTICAL, OPTICAL, LIDAR),
        ("camera", OPTICAL, OPTICAL, CAMERA),
    ],
)
def test_tf_places_a_cloud(tf, vehicle, frame, frame_turn, points_turn, sensor):
    chain = [transform("base_link", "mast", PLACE, TILT), transform("mast", frame, rpy=frame_turn)]
    tf.fix(*chain)
    vehicle.check_pole(frame, pose(PLACE, TILT) @ pose(rpy=points_turn), sensor)


def test_a_cloud_that_could_be_either_way_is_read_as_the_last_was(ros_node):
    vehicle = Vehicle(ros_node, MountConfig(frame="optical"))
    for stamp, points in enumerate([[[3, 0, -1], [np.inf, np.inf, -np.inf]], [[1, 0, 2]]]):
        vehicle.move(stamp)
        vehicle.see(stamp, points, "optical")
        assert vehicle.queue.take(CAMERA).points[0].tolist() == points[0]


def test_a_cloud_waits_for_its_gimbal(tf, vehicle):
    tf.until_heard()
    tf.send(transform("base_link", "gimbal", stamp=vehicle.epoch))
    vehicle.move(0.5)
    spin_until(vehicle.node, lambda: vehicle.frames.is_on_vehicle("gimbal"))
    vehicle.see(0.5, [[1, 0, 0]], "gimbal")
    assert vehicle.queue.take(LIDAR) is None
    tf.send(transform("base_link", "gimbal", rpy=(0, 0, 1), stamp=vehicle.epoch + 1))
    np.testing.assert_allclose(
        vehicle.until_scan().world_from_sensor, pose((1, 0, 0), (0, 0, 0.5)), atol=1e-6
    )


def test_a_cloud_in_the_map_is_seen_from_the_vehicle_and_not_from_the_maps_origin(tf, vehicle):
    tf.fix(transform("map", "odom", (100, 0, 0)))
    vehicle.move(0.0, yaw=math.pi / 2)
    vehicle.see(0.0, [[101, 4, 0]], "map")
    np.testing.assert_allclose(vehicle.until_scan().points, [[4, 0, 0]], atol=1e-6)


def test_a_transform_from_before_a_reset_does_not_hide_those_that_follow(tf, vehicle):
    tf.until_heard()
    vehicle.move(0.0)
    tf.send(transform("map", "odom", (9, 0, 0), stamp=vehicle.epoch + 500))
    spin_until(vehicle.node, lambda: vehicle.frames.is_in_scene("map"))
    with pytest.raises(CamplanError, match="Set use_sim_time alike"):
        vehicle.frames.world_from("map")
    tf.send(transform("map", "odom", (1, 0, 0), stamp=vehicle.epoch))
    spin_until(vehicle.node, lambda: vehicle.places("map"))
    assert vehicle.frames.world_from("map")[0, 3] == -1


@pytest.mark.parametrize(
    ("frame", "frame_turn", "by_tf"),
    [("radar", (0, 0, 0), False), ("camera_optical", OPTICAL, False), ("camera", OPTICAL, True)],
)
def test_a_detectors_spheres_are_moved_and_their_velocities_only_turned(
    vehicle, request, frame, frame_turn, by_tf
):
    if by_tf:
        chain = [transform("base_link", "mast", PLACE, TILT), transform("mast", frame, rpy=frame_turn)]
        request.getfixturevalue("tf").fix(*chain)
        spin_until(
            vehicle.node, lambda: vehicle.move(0.0, yaw=0.7).any() and vehicle.frames.is_on_vehicle(frame)
        )
    queue = DetectionQueue(
        vehicle.odometry,
        vehicle.frames,
        Config() if by_tf else Config(mount=MountConfig(frame=frame, **MOUNT)),
    )
    world_from_body = vehicle.move(0.5, yaw=0.7, velocity=(3, 0, 0))
    frame_from_world = np.linalg.inv(world_from_body @ pose(PLACE, TILT) @ pose(rpy=frame_turn))
    row = [*moved(frame_from_world, POLE)[0], 0.5, *frame_from_world[:3, :3] @ (0, 1, 0)]
    queue.add(spheres(row, vehicle.epoch + 0.5, frame), now_of(vehicle.node))
    placed = np.column_stack(queue.take(LIDAR).spheres)
    np.testing.assert_allclose(placed, [[*POLE[0], 0.5, 0, 1, 0]], atol=1e-5)
