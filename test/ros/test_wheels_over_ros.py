"""The real node drives a differential robot on laser scans and cmd_vel alone."""

import itertools
import math
import signal
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from geometry_msgs.msg import Twist
from ros_messages import laser_scan, odometry, route, target, transform
from rover import DIFFERENTIAL, LASER_AHEAD, POST, Rover
from sensor_msgs.msg import LaserScan

from camplan_ros.files.parameters import read_parameters
from camplan_ros.geometry.angles import about_z, wrapped

CONFIG = Path(__file__).parents[2] / "config"


def test_it_drives_round_a_post_and_leaves_the_robot_to_a_joystick(start):
    rover = start(*DIFFERENTIAL, kind=Rover)
    rover.until_ready()
    for service in ("takeoff", "land"):
        answer = rover.call(service)
        assert not answer.success and "wheel" in answer.message
    rover.wait_for("setpoint", 10)
    assert not rover.heard["cmd_vel"]

    rover.ask(rover.goal_pose, target((3, 0, 0), yaw=1.0))
    rover.until_finished()
    rover.until_silent()
    assert rover.status["status"] == "ARRIVED"
    assert math.dist(rover.pose[:2], (3, 0)) < 0.16
    assert abs(wrapped(rover.pose[2] - 1.0)) < 0.1
    assert np.linalg.norm(np.subtract(rover.trail, POST[:2]), axis=1).min() > POST[2] + 0.43 / 2
    assert max(abs(m.points[1].velocities[0].angular.z) for m in rover.heard["setpoint"]) > 0.1

    sent, rover.joystick = len(rover.commands), (0.5, 0.0)
    rover.until(lambda: math.dist(rover.pose[:2], (3, 0)) > 0.6)
    rover.joystick = None
    rover.until_status("IDLE")
    assert not rover.speaks() and len(rover.commands) == sent

    rover.ask(rover.goal_pose, target((3.5, 1.5, 0), yaw=1.5))
    rover.until_finished()
    rover.until_silent()
    assert math.dist(rover.pose[:2], (3.5, 1.5)) < 0.16
    sent = len(rover.commands)
    rover.sends_odometry = False
    rover.until_status("ODOMETRY_STALE")
    rover.sends_odometry = True
    rover.until_status("ARRIVED")
    rover.wait_for("setpoint", 75)
    rover.joystick = (0.0, 0.5)
    rover.until(lambda: rover.status["task"] == "none")
    rover.process.send_signal(signal.SIGINT)
    rover.until_exit()
    assert len(rover.commands) == sent


def test_a_pause_ends_in_silence_a_fault_in_zeros_and_a_signal_in_a_stop(start):
    rover = start(*DIFFERENTIAL, "-p", "control.stamped_cmd_vel:=false", kind=Rover, cmd_vel=Twist)
    rover.pose = (0.0, 0.0, math.pi)
    rover.until_ready()
    rover.ask(rover.goal_pose, target((-500, 0, 0)))
    rover.until_speed(1)
    assert rover.call("pause").success
    rover.until_silent()
    speeds = rover.commands[:, 0]
    assert 0 < speeds[speeds != 0][-1] < 0.2, "it braked before the zeros"
    assert rover.call("resume").success
    rover.until_speed(1)

    malformed = {"has 0 ranges": laser_scan([]), "angle_increment is 0": laser_scan([1, 1], step=0.0)}
    rover.next_scan = itertools.cycle(malformed.values()).__next__
    rover.until_status("SCAN_STALE", "Dropped a message on /rover/scan")
    rover.until_speed(0)
    rover.wait_for("cmd_vel", 60)
    assert np.abs(rover.commands[-10:]).max() < 0.01
    assert all(complaint in rover.log for complaint in malformed)
    rover.next_scan = rover.scan
    rover.until_speed(1)

    rover.process.send_signal(signal.SIGINT)
    rover.until_exit()
    assert rover.heard["cmd_vel"][-1] == Twist()
    assert "stamped_cmd_vel to" not in rover.log


def test_it_keeps_its_pace_along_a_plan_that_is_made_again_and_again(start):
    rover = start(*DIFFERENTIAL, kind=Rover, simulated=True)
    rover.pose, end = (0.0, 0.0, math.pi), np.array([-5.0, 0.0])
    rover.until_ready()
    rover.pace = 1

    def plan_from(place):
        points = np.linspace(place, end, 100)
        message = route([(x, y, 0) for x, y in points])
        message.poses[-1] = target((*end, 0), frame="", yaw=math.pi)
        return message

    rover.ask(rover.route, plan_from((0, 0)))
    rover.until(lambda: rover.pose[0] < -1.2)
    cruise = len(rover.commands)
    for behind in (0.0, 0.5, 1.2):
        x, y, _ = rover.pose
        rover.ask(rover.route, plan_from((x + behind, y + 0.03)))
        rover.until(lambda x=x: rover.pose[0] < x - 0.7)
    assert rover.commands[cruise:, 0].min() > 0.5
    rover.until_finished()
    assert math.dist(rover.pose[:2], end) < 0.16


def test_a_turtlebot_turns_to_a_goal_behind_it_in_the_map(tf, start):
    rover = start("--params-file", str(CONFIG / "turtlebot4.yaml"), kind=Rover)
    tf.fix(transform("map", "odom", (10, 5, 0), (0, 0, math.pi / 2)))
    rover.until_ready()
    rover.ask(rover.goal_pose, target((10, 4.4, 0), frame="map", yaw=-math.pi / 2))
    rover.until_finished()
    assert math.dist(rover.pose[:2], (-0.6, 0)) < 0.16
    assert abs(wrapped(rover.pose[2] - math.pi)) < 0.1
    assert rover.commands[:, 0].min() >= 0


class OnKissIcp(Rover):
    """Its odometry is that of a lidar's frame that faces backwards, and hangs under that frame in tf."""

    tf = None

    def scan(self):
        message = super().scan()
        message.header.frame_id = "scanner"
        return message

    def _send_odometry(self):
        self.sends_odometry = False
        super()._send_odometry()
        (x, y, yaw), stamp = self.pose, self._moved_at
        self.odom.publish(odometry(stamp, (x, y, 0), yaw + math.pi, frame="odom_lidar", child="os_lidar"))
        if self.tf:
            place = about_z(-yaw) @ (x, y, 0)
            self.tf.send(transform("os_lidar", "odom_lidar", place, (0, 0, math.pi - yaw), stamp))


def test_on_kiss_icp_it_drives_ahead_to_a_goal_that_was_given_in_base_link(tf, start):
    parameters = "--params-file", str(CONFIG / "turtlebot4.yaml"), "-p", "odometry.twist:=none"
    rover = start(*parameters, "-p", "target.use_heading:=false", kind=OnKissIcp)
    scanner = transform("base_link", "scanner", (LASER_AHEAD, 0, 0), (math.pi, 0, 0))
    tf.fix(transform("base_link", "os_lidar", rpy=(0, 0, math.pi)), scanner)
    rover.tf = tf
    rover.until_ready()
    rover.until(lambda: "faces as 'base_link' does" in rover.log)
    rover.ask(rover.target, target((0.6, 0, 0), frame="base_link"))
    rover.until_finished()
    assert math.dist(rover.pose[:2], (0.6, 0)) < 0.16
    assert rover.heard["cmd_vel"][-1].header.frame_id == "base_link"


def test_a_laser_whose_misses_may_be_faults_is_named_as_the_cause(start):
    def scan():
        message = rover.scan()
        ranges = np.frombuffer(message.ranges, np.float32)
        ranges[ranges == np.inf] = np.nan
        return message

    rover = start("--params-file", str(CONFIG / "turtlebot4.yaml"), kind=Rover)
    rover.next_scan = scan
    rover.until_ready()
    rover.ask(rover.target, target((-3, 0, 0)))
    rover.until(lambda: "The laser sends NaN" in rover.status["message"], 30)


def test_a_multirotor_says_why_a_laser_will_not_do_and_flies_on_clouds_beside_one(start):
    rig = start(cmd_vel=Twist)
    laser = rig.node.create_publisher(LaserScan, "/drone/scan", 1)
    rig.node.create_timer(0.1, lambda: laser.publish(laser_scan(np.ones(360))))
    rig.next_cloud = None
    rig.until_ready()
    rig.send_target((-500, 0, 1.5))
    rig.until_status("SCAN_STALE", "vehicle.kind is 'multirotor', which must see in 3D")
    rig.next_cloud = rig.scan
    rig.until_speed(2)
    rig.until(lambda: "Set control.stamped_cmd_vel to false" in rig.log)


@pytest.mark.parametrize("name", ["differential", "ackermann", "omni", "turtlebot4"])
def test_the_shipped_files_are_for_wheels_and_a_laser(name):
    config = read_parameters(CONFIG / f"{name}.yaml")
    assert config.vehicle.kind == name.replace("turtlebot4", "differential")
    assert config.sensor.vertical_fov == 0
