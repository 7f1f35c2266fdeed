"""A robot stops at a narrow door, says why, and records it; the replay stops there too, and finds a cure."""

import math
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")
pytest.importorskip("rosbags")

from click.testing import CliRunner
from room import pose
from ros_messages import laser_scan, target
from rover import LASER_AHEAD, Rover
from visualization_msgs.msg import MarkerArray

from camplan_ros.cli.main import camplan

DOOR, DOOR_X = 0.7, 1.5
WALLS = np.array(
    [
        *([(DOOR_X, side * DOOR / 2), (DOOR_X, side * 2)] for side in (-1, 1)),
        *([(-1, side * 2), (5, side * 2)] for side in (-1, 1)),
        *([(x, -2), (x, 2)] for x in (-1, 5)),
    ]
)
ROBOT = {"vehicle.kind": "differential", "vehicle.radius": 0.17, "vehicle.max_speed": 0.6}
ROBOT |= {"sensor.vertical_fov": 0.0, "safety.margin": 0.25}


class Indoors(Rover):
    def scan(self):
        x, y, yaw = self.pose
        laser = pose((x, y, 0), (0, 0, yaw)) @ pose((LASER_AHEAD, 0, 0), (math.pi, 0, 0))
        angles = np.radians(np.arange(720) / 2)
        (beam_x, beam_y) = (np.column_stack([np.cos(angles), np.sin(angles)]) @ laser[:2, :2].T).T[..., None]
        (x, y), (along_x, along_y) = (WALLS[:, 0] - laser[:2, 3]).T, (WALLS[:, 1] - WALLS[:, 0]).T
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = beam_x * along_y - beam_y * along_x
            ranges, shares = (x * along_y - y * along_x) / crossing, (x * beam_y - y * beam_x) / crossing
        ranges = np.where((ranges > 0) & (shares >= 0) & (shares <= 1), ranges, np.inf).min(axis=1)
        return laser_scan(ranges, 0.0, float(angles[1]), stamp=self._moved_at, frame="laser")


def started(start, **more):
    words = [word for name, value in (ROBOT | more).items() for word in ("-p", f"{name}:={value}")]
    rover = start(*words, kind=Indoors)
    rover.until_ready()
    return rover


def replayed(*words):
    result = CliRunner().invoke(camplan, ["replay", *map(str, words)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def gap_in(reason):
    return float(re.search(r"The widest gap, [^,]+, is ([\d.]+) m; the robot needs 0\.84 m", reason)[1])


def test_a_stop_at_a_narrow_door_is_explained_recorded_reproduced_and_cured(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rover = started(start, **{"recorder.folder": tmp_path / "bags", "recorder.duration": 4.0})
    rover.listen(MarkerArray, "/rover/markers")
    rover.ask(rover.goal_pose, target((3, 0, 0)))
    rover.until_finished()
    assert rover.status["status"] == "NO_PATH"
    assert gap_in(rover.status["message"]) == pytest.approx(DOOR, abs=0.05)
    assert "safety.margin" in rover.status["message"]

    def marks():
        return [
            each
            for array in rover.heard["markers"][-1:]
            for each in array.markers
            if each.ns == "obstruction"
        ]

    rover.until(marks)
    assert (marks()[0].pose.position.x, marks()[0].pose.position.y) == pytest.approx((DOOR_X, 0), abs=0.1)
    rover.until(lambda: "Saved the last" in rover.log)
    (on_failure,) = (tmp_path / "bags").glob("rover-camplan_*_no_path.mcap")
    rover.wait_for("setpoint", 250)  # The goal is then older than all that is kept.
    answer = rover.call("save_recording")
    assert answer.success and Path(answer.message).parent == tmp_path / "bags"
    rover.process.send_signal(signal.SIGINT)
    rover.until_exit()

    for bag in (on_failure, answer.message):
        output = replayed(bag)
        *_, (x, y, reason) = re.findall(r"Stop \d: NO_PATH .*, at (\S+), (\S+), .*\n(.*)", output)
        assert math.dist((float(x), float(y)), rover.pose[:2]) < 0.1, output
        assert gap_in(reason) == pytest.approx(DOOR, abs=0.05)
        assert "It recurs, as stop" in output and "ARRIVED" not in output and "invented" not in output
        cured = replayed(bag, "--set", "safety.margin=0.05")
        assert (
            "It does not recur: the replay finds a path" in cured
            and ": NO_PATH" not in cured.split("Recorded")[0]
        )


def test_a_folder_that_cannot_be_written_costs_only_the_recording(start, tmp_path):
    (tmp_path / "file").touch()
    rover = started(start, **{"recorder.folder": tmp_path / "file" / "bags", "vehicle.radius": 0.2})
    answer = rover.call("save_recording")
    assert not answer.success and "set recorder.folder" in answer.message
    rover.ask(rover.goal_pose, target((0.5, 0, 0)))
    rover.until_status("ARRIVED")

    refusal = rover.set("vehicle.max_speed", 0.02).reason
    assert "30" in refusal and "1000" not in refusal
    assert rover.set("sensor.timeout", 10.0).successful
    command = [sys.executable, "-m", "camplan_ros.cli.main", "doctor", "--seconds", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as doctor:
        rover.until(lambda: doctor.poll() is not None, 300)
        output = doctor.stdout.read()
    assert "parameters and topics of the running node /rover/camplan" in output and "/rover/scan" in output
    # A busy machine may hold up the odometry, whose time-out is fixed.
    assert set(re.findall(r"FAULT \((\w+)", output)) <= {"rate", "delay"}, output
