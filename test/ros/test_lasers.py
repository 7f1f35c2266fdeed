"""A post at (3, 1) stays there, however the scanner is mounted and however it counts its angles."""

import math

import numpy as np
import pytest
from ros_messages import laser_scan, odometry, ranges_to, spin_until, transform
from test_scans import pose

from camplan_ros.config import Config, SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.lasers import LaserQueue, check_scan, fan_of
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.perception.scan import read_scan
from camplan_ros.ros.clock import now_of
from camplan_ros.ros.inputs.tf import TfListener
from camplan_ros.world.seen import bin_of

POST = (3.0, 1.0, 0.2)
DEGREE = math.pi / 180
ROVER = {"vehicle.kind": "differential", "vehicle.radius": 0.1, "sensor.vertical_fov": 0}
LASER = SensorConfig(vertical_fov=0.0, min_range=0.0)
SWEEPS = {
    "centred": (-135 * DEGREE, DEGREE / 2, 541),
    "from zero": (0.0, DEGREE, 360),
    "clockwise": (math.pi, -DEGREE, 360),
    "off centre": (-70 * DEGREE, DEGREE, 300),
    "off centre and clockwise": (100 * DEGREE, -DEGREE, 170),
}


class Rover:
    """Its stamps count from two seconds before the node's clock."""

    def __init__(self, node, parameters=ROVER):
        self.node, self.epoch = node, float(int(now_of(node))) - 2
        self.config, self.odometry = Config.from_dict(parameters), OdometryHistory()
        self.queue = LaserQueue(self.odometry, Frames(TfListener(node), self.odometry), self.config)

    def move(self, stamp, yaw):
        self.odometry.add(odometry(self.epoch + stamp, (1, 0, 0), yaw), now_of(self.node))
        return pose((1, 0, 0), (0, 0, yaw))

    def see(self, message):
        scans = []
        self.queue.add(message, now_of(self.node))
        spin_until(self.node, lambda: scans.append(self.queue.take(self.config.sensor)) or scans[-1])
        return scans[-1]

    def check_post(self, body_from_laser, first, step, count):
        ranges = ranges_to([POST], self.move(0.0, yaw=0.7) @ body_from_laser, first + step * np.arange(count))
        scan = self.see(laser_scan(ranges, first, step, stamp=self.epoch, frame="laser"))
        read = read_scan(
            scan.points, scan.world_from_sensor, scan.body_position, self.config, scan.body_yaw, scan.view
        )
        assert len(read.points) == np.isfinite(ranges).sum() > 5
        assert np.linalg.norm(read.points[:, :2] - POST[:2], axis=1) == pytest.approx(POST[2], abs=1e-4)
        assert scan.body_yaw == pytest.approx(0.7)
        assert scan.view.horizontal_fov == pytest.approx(count * abs(step))


def depth_ahead(reading):
    """How far Perception takes the way to be clear where the beams give `reading`, in a round room."""
    ranges = np.full(360, 4.0)
    ranges[170:190] = reading
    fan = fan_of(laser_scan(ranges), LASER)
    read = read_scan(fan.points, np.eye(4), None, Config.from_dict(ROVER), view=fan.view)
    return read.depths[bin_of(0.0, 0.0)], len(read.points)


@pytest.mark.parametrize("sweep", SWEEPS)
@pytest.mark.parametrize("roll", [0.0, math.pi])
def test_the_mount_places_any_sweep_either_way_up(ros_node, sweep, roll):
    mount = {"frame": "laser", "x": 0.2, "y": -0.1, "z": 0.3, "roll": roll, "yaw": 0.3}
    Rover(ros_node, {**ROVER, "mount": mount}).check_post(
        pose((0.2, -0.1, 0.3), (roll, 0, 0.3)), *SWEEPS[sweep]
    )


@pytest.mark.parametrize("rpy", [(0, 0, -math.pi / 2), (math.pi, 0, 0), (0, math.pi, 0)])
def test_tf_places_a_scanner_either_way_up(tf, ros_node, rpy):
    tf.fix(transform("base_link", "laser", (0.2, 0, 0.3), rpy))
    Rover(ros_node).check_post(pose((0.2, 0, 0.3), rpy), *SWEEPS["off centre"])


@pytest.mark.parametrize(
    ("time_increment", "yaw"), [(0.2 / 359, 0.1), (0.0, 0.0), (math.nan, 0.0), (1.0, 0.0)]
)
def test_a_scan_is_placed_in_the_middle_of_its_sweep(ros_node, time_increment, yaw):
    rover = Rover(ros_node)
    rover.move(0.0, yaw=0.0)
    rover.move(0.25, yaw=0.25)
    scan = rover.see(laser_scan(np.ones(360), stamp=rover.epoch, time_increment=time_increment))
    assert scan.body_yaw == pytest.approx(yaw, abs=1e-5)
    assert ("time_increment" in rover.queue.notice) == (not time_increment < 1)


def test_a_return_is_an_obstacle():
    assert depth_ahead(2.0) == (pytest.approx(2.0), 360)


@pytest.mark.parametrize("reading", [math.inf, 12.0])
def test_a_miss_is_open_space(reading):
    assert depth_ahead(reading) == (math.inf, 340)


@pytest.mark.parametrize("reading", [math.nan, -math.inf, 0.0, 0.002, 0.09, -1.0, 13.0])
def test_any_other_reading_is_neither_open_space_nor_an_obstacle(reading):
    assert depth_ahead(reading) == (0.0, 340)


def test_the_parameters_narrow_a_scan_but_never_widen_it():
    narrow = SensorConfig(vertical_fov=0.0, min_range=0.5, max_range=5.0, horizontal_fov=2.0)
    fan = fan_of(laser_scan(np.ones(360), first=0.0), narrow)
    assert fan.view == narrow
    assert np.abs(np.arctan2(fan.points[:, 1], fan.points[:, 0])).max() == pytest.approx(1.0, abs=DEGREE)
    view = fan_of(laser_scan(np.ones(180)), LASER).view
    assert (view.min_range, view.max_range, view.horizontal_fov) == pytest.approx((0.1, 12.0, math.pi))


def test_a_cameras_blind_spots_are_not_the_lasers():
    view = fan_of(laser_scan(np.ones(360)), SensorConfig(min_range=0.5, horizontal_fov=1.5)).view
    assert (view.min_range, view.horizontal_fov, view.vertical_fov) == pytest.approx((0.1, math.tau, 0.0))


@pytest.mark.parametrize(("count", "step"), [(720, math.tau / 720), (719, math.tau / 728), (361, DEGREE)])
def test_a_driver_may_miscount_a_full_turn_a_little(count, step):
    message = laser_scan(np.ones(count), step=step, angle_max=math.pi)
    check_scan(message)
    assert fan_of(message, LASER).view.horizontal_fov == math.tau


@pytest.mark.parametrize(
    ("count", "fields", "complaint"),
    [
        (0, {}, "has 0 ranges"),
        (200_000, {"step": 1e-5}, "has 200,000 ranges, but must have 2 to 100,000"),
        (360, {"step": 0.0}, "angle_increment is 0"),
        (360, {"step": math.nan}, "angle_increment is nan"),
        (360, {"first": -180.0, "step": 1.0}, "give radians"),
        (360, {"first": math.nan}, "from nan to nan"),
        (720, {}, "one turn at most"),
        (180, {"angle_max": math.pi}, "make 361 beams, but it has 180 ranges"),
        (360, {"step": -DEGREE, "angle_max": math.pi}, "make -359 beams"),
        (360, {"range_max": 0.0}, "range_max 0"),
        (360, {"range_min": math.nan}, "range_min is nan"),
    ],
)
def test_a_malformed_scan_is_refused_with_the_reason(count, fields, complaint):
    with pytest.raises(CamplanError, match=complaint):
        check_scan(laser_scan(np.ones(count), **fields))


def test_a_scan_that_the_parameters_leave_nothing_of_is_refused_once(ros_node):
    rover = Rover(ros_node, {**ROVER, "sensor.min_range": 5})
    rover.move(0.0, yaw=0.0)
    with pytest.raises(CamplanError, match=r"from 0\.1 to 4 m, of which sensor\.min_range"):
        rover.see(laser_scan(np.ones(360), stamp=rover.epoch, range_max=4.0))
    assert rover.queue.take(rover.config.sensor) is None
