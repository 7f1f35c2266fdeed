"""The tree of transforms, and what it shows of the vehicle."""

import math

import numpy as np
import pytest
from bag_messages import odometry, pose, static_tree, transforms
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros.config import OdometryConfig
from camplan_ros.errors import CamplanError
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory

EPOCH = 1000.0
HERE, BACKWARDS = np.eye(4), pose((0, 0, 0.04), (0, 0, math.pi))


class Robot:
    def __init__(self, child="base_link", world="odom", config=None, **fixed):
        self.now, self._frames = EPOCH, {"frame": world, "child": child}
        self.tree = static_tree(lambda: self.now, **fixed)
        self.history = OdometryHistory(config, self.tree)
        self.frames = Frames(self.tree, self.history)

    def move(self, world_from_child=HERE, velocity=(0, 0, 0)):
        self.history.add(odometry(self.now, world_from_child, velocity, **self._frames), self.now)
        return self

    def send(self, ahead=0.0, **frames):
        self.tree.add(transforms(self.now + ahead, **frames), static=False)


@given(st.integers(0, 1000))
def test_any_two_frames_of_a_tree_are_placed_as_their_poses_say(seed):
    random, tree, poses = np.random.default_rng(seed), static_tree(), [HERE]
    for child in range(1, 7):
        parent, step = random.integers(child), pose(*random.uniform(-3, 3, (2, 3)))
        poses.append(poses[parent] @ step)
        is_static = random.random() < 0.5
        for offset in (0.0,) if is_static else random.permutation([-0.4, -0.2, 0.3]):
            moving = step @ pose((0, 0, offset), (0, 0, offset))
            tree.add(transforms(EPOCH + offset, **{f"f{child}": (f"/f{parent}", moving)}), static=is_static)
    a, b = random.integers(7, size=2)
    found = tree.look_up(f"f{a}", f"f{b}", EPOCH).pose
    assert found == pytest.approx(np.linalg.inv(poses[a]) @ poses[b], abs=1e-5)


@pytest.mark.parametrize(
    ("period", "ahead", "lasts"), [(0.1, 0, 2), (0.1, 1, 2), (0.1, 4, 4), (0.1, -900, 2), (3, 0, 7.5)]
)
def test_a_transform_that_stops_coming_goes_stale_and_then_recovers(period, ahead, lasts):
    robot = Robot(dock=("map", HERE)).move()
    for _ in range(3):
        robot.now += period
        robot.send(ahead, odom=("map", pose((1, 0, 0))))
    robot.now += lasts - 0.05
    assert robot.frames.world_from("dock")[0, 3] == -1
    robot.now += 0.1
    with pytest.raises(CamplanError, match="from 'odom' to 'map' has stopped coming"):
        robot.frames.world_from("dock")
    robot.send(ahead, odom=("map", pose((2, 0, 0))))
    assert robot.frames.world_from("dock")[0, 3] == -2


def test_a_static_transform_never_goes_stale_and_outlasts_a_reset():
    robot = Robot(odom=("map", pose((1, 0, 0)))).move()
    robot.now += 1e4
    robot.frames.forget()
    assert robot.frames.world_from("map")[0, 3] == -1


@pytest.mark.parametrize(
    ("frames", "complaint"),
    [({"a": ("a", HERE)}, "must name two frames"), ({"a": ("b", pose((math.nan, 0, 0)))}, "must be finite")],
)
def test_a_bad_transform_spoils_no_other_in_its_message(frames, complaint):
    robot = Robot().move()
    with pytest.raises(CamplanError, match=complaint):
        robot.send(**frames, odom=("map", pose((1, 0, 0))))
    assert robot.frames.world_from("map")[0, 3] == -1


@pytest.mark.parametrize("child", ["os_lidar", "base_link"])
def test_an_inverted_transform_leaves_the_vehicles_frames_on_it(child):
    fixed = {"base_link": "base_footprint", "os_sensor": "base_link", "os_lidar": "os_sensor"}
    robot = Robot(child, "odom_lidar", **{frame: (parent, HERE) for frame, parent in fixed.items()}).move()
    moving = {"odom_lidar": child, "base_footprint": "odom", "odom": "map", "tag": "odom_lidar"}
    robot.send(**{frame: (parent, HERE) for frame, parent in (moving | {"head": "os_sensor"}).items()})
    assert all(map(robot.frames.is_on_vehicle, [*fixed, "base_footprint", "head"]))
    assert all(map(robot.frames.is_in_scene, ["odom_lidar", "odom", "map", "tag"]))


@pytest.mark.parametrize(
    ("on_vehicle", "config", "fixed"),
    [
        (BACKWARDS, {}, lambda at: {"lidar": ("os_sensor", at)}),
        (BACKWARDS, {}, lambda at: {"lidar": ("base_link", at), "base_link": ("odom", HERE)}),
        (pose(rpy=(math.pi, 0.4, 2)), {}, lambda at: {"base_link": ("lidar", np.linalg.inv(at))}),
        (pose(rpy=(-math.pi / 2, 0, -math.pi / 2)), {}, lambda at: {"lidar": ("uav/base_link", at)}),
        (BACKWARDS, {"yaw": math.pi}, lambda _: {"lidar": ("base_link", HERE)}),
        (HERE, {}, lambda _: {"camera": ("lidar", BACKWARDS), "other/base_link": ("map", BACKWARDS)}),
    ],
)
def test_the_vehicle_faces_ahead_whichever_way_the_odometrys_child_does(on_vehicle, config, fixed):
    robot, vehicle = (
        Robot("lidar", config=OdometryConfig(**config), **fixed(on_vehicle)),
        pose(rpy=(0, 0, 0.7)),
    )
    state = robot.move(vehicle @ on_vehicle, on_vehicle[0, :3]).history.state()
    assert (state.yaw, *state.velocity) == pytest.approx((0.7, *vehicle[:3, 0]))
    assert robot.history.upright(robot.history.newest_pose)[:3, :3] == pytest.approx(vehicle[:3, :3])


def test_a_tilted_lidar_that_faces_backwards_is_levelled_and_turned():
    tilt, vehicle = pose(rpy=(0.1, 0.5, 0)), pose(rpy=(0, 0, 0.7))
    robot = Robot("lidar", config=OdometryConfig(roll=0.1, pitch=0.5, yaw=math.pi))
    robot.move(tilt.T @ vehicle @ BACKWARDS @ tilt)
    assert robot.history.upright(robot.history.newest_pose)[:3, :3] == pytest.approx(vehicle[:3, :3])
