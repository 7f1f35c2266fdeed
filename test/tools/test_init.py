"""camplan init on bags, and the doctor and the replay on what it writes."""

import math
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("rosbags")
sys.path.append(str(Path(__file__).parents[1] / "ros"))  # for its room

from types import SimpleNamespace

from bags import Recorder
from room import CAMERA, beams, pose, scan

from camplan_ros.cli.main import camplan
from camplan_ros.files.parameters import read_parameters
from camplan_ros.messages.frames import OPTICAL_FROM_FORWARD
from camplan_ros.tools.first_setup.draft import Draft
from camplan_ros.tools.first_setup.outputs import candidates, choose_output
from camplan_ros.tools.first_setup.vehicle import describe_vehicle
from camplan_ros.tools.recordings.records import BagTopic

PUCK = beams(np.arange(-180, 180, 1.5), np.linspace(-15, 15, 16))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(camplan, list(map(str, words)), catch_exceptions=False)


def driving(recorder, height=0.0, twist=0.5):
    for time in np.arange(100) / 50:
        recorder.odometry(time, (0.5 * time, 0, height), twist, "/base/odometry")
    return recorder


def seen(time, mount, rays=PUCK, height=0.0):
    return scan(rays, pose((0.5 * time, 0, height)) @ mount)


def faults_in(result):
    return re.findall(r"^FAULT \((\w+)\)", result.output, re.MULTILINE)


def written():
    return read_parameters(Path("robot.yaml")), Path("robot.yaml").read_text()


def test_a_robot_with_no_tf_a_tilted_lidar_on_its_own_clock_and_no_twist(run, tmp_path):
    recorder = driving(Recorder(tmp_path), twist=0.0)
    for time in np.arange(1, 19) / 10:
        recorder.cloud(
            time, seen(time, pose((0, 0, 0.6), (0, 0.15, 0))), "/puck/points", "puck", stamp=time - 900
        )
    recorder.twist(0.5, "/base/cmd_vel")
    result = run("init", bag := recorder.save(), "--set", "vehicle.radius=0.17")
    config, text = written()
    assert (config.vehicle.kind, config.vehicle.radius) == ("differential", 0.17)
    assert (config.sensor.clock, config.odometry.twist, config.control.stamped_cmd_vel) == (
        "own",
        "none",
        False,
    )
    assert (config.mount.frame, config.mount.z, config.mount.pitch) == (
        "puck",
        pytest.approx(0.6, abs=0.02),
        pytest.approx(0.15, abs=0.01),
    )
    assert (config.sensor.horizontal_fov, config.sensor.vertical_fov) == pytest.approx(
        (math.tau, math.radians(30)), abs=0.01
    )
    assert re.search(r"# ASSUMED: .*\n +vehicle.max_speed", text) and re.search(
        r"# Given: .*\n +vehicle.radius", text
    )
    words = shlex.split(re.search(r"camplan.launch.py (.*)", result.output)[1])
    assert set(words[1:]) == {"points:=/puck/points", "odom:=/base/odometry", "cmd_vel:=/base/cmd_vel"}
    assert faults_in(run("doctor", bag)) == ["clock", "twist"]
    assert run("doctor", bag, *words).exit_code == 0


def test_a_drone_with_two_cameras_gets_a_group_for_the_second(run, tmp_path):
    recorder = driving(Recorder(tmp_path), 1.5)
    for name, yaw in ("front", 0.0), ("rear", math.pi):
        recorder.transform(0.0, "base_link", name, (0, 0, 0), yaw)
        for time in np.arange(1, 19) / 10:
            recorder.cloud(time, seen(time, pose(rpy=(0, 0, yaw)), CAMERA, 1.5), f"/{name}/points", name)
    run("init", bag := recorder.save())
    config, _ = written()
    (rear,) = config.sensors
    assert (config.vehicle.kind, rear.name, rear.topic) == ("multirotor", "rear", "/rear/points")
    assert (
        rear.view.horizontal_fov == config.sensor.horizontal_fov == pytest.approx(math.radians(80), abs=0.01)
    )
    assert config.sensor.vertical_fov == pytest.approx(math.radians(56), abs=0.02)
    assert run("doctor", bag, "--params", "robot.yaml").exit_code == 0
    assert run("replay", bag, "--params", "robot.yaml").exit_code == 0


def test_a_cameras_axes_are_found_before_its_view(run, tmp_path):
    recorder = driving(Recorder(tmp_path), 1.5)
    for time in np.arange(1, 19) / 10:
        recorder.cloud(time, seen(time, pose(), CAMERA, 1.5) @ OPTICAL_FROM_FORWARD[:3, :3].T, frame="camera")
    run("init", recorder.save())
    assert (written()[0].sensor.axes, round(written()[0].sensor.horizontal_fov, 1)) == ("optical", 1.4)


def test_names_stay_text_and_no_file_is_overwritten(run, tmp_path):
    recorder, topic, frame = (
        Recorder(tmp_path, "bag"),
        "/scan\n    vehicle.max_speed: 9 $(reboot)",
        'la"s:er#',
    )
    for time in np.arange(5) / 10:
        recorder.laser(time, 2.0, topic, frame)
    result = run("init", bag := recorder.save())
    config, text = written()
    assert (config.vehicle.max_speed, config.mount.frame) == (0.5, frame)
    assert shlex.quote(f"scan:={topic}") in result.output
    again = run("init", bag, "--set", "vehicle.radius=1")
    assert again.exit_code == 2 and "never overwritten" in again.output and written()[1] == text


@pytest.mark.parametrize(
    ("setting", "saying"),
    [("vehicle.kind=multirotor", "cannot go by the LaserScan"), ("vehicle.radius=17", "from 0.02 to 5 m")],
)
def test_a_refusal_leaves_no_file(run, tmp_path, setting, saying):
    (recorder := Recorder(tmp_path)).laser(0.0, 2.0)
    result = run("init", recorder.save(), "--set", setting)
    assert result.exit_code == 2 and saying in result.output and not Path("robot.yaml").exists()


def test_it_asks_only_for_what_is_not_given_and_again_after_a_bad_answer():
    answers, told = iter(["Ackermann", "0.9", "55", "0.55", "0.25", "1.3", "1"]), []
    draft = Draft({"vehicle.max_speed": 2}, lambda *_: next(answers), told.append)
    describe_vehicle(draft, "differential")
    car = draft.config.vehicle
    assert (car.kind, car.width, car.min_turning_radius, car.max_acceleration) == ("ackermann", 0.55, 1.3, 1)
    assert draft.assumed == [] and ["from 0 to 10 m" in each for each in told] == [True]


@pytest.mark.parametrize("name", ["ouster_os1_ros2", "sick_lms_radar.bag", "people_walking_scan.bag"])
def test_real_bags_lack_only_odometry(run, shared_data, name):
    bag = shared_data / name
    assert (
        run("init", bag, "--set", "vehicle.kind=differential", "--set", "vehicle.radius=0.17").exit_code == 0
    )
    result = run("doctor", bag, "--params", "robot.yaml")
    assert faults_in(result) == ["topic"] and "no odometry" in result.output
    if "people" not in name:  # Its two minutes would show nothing more.
        assert run("replay", bag, "--params", "robot.yaml").exit_code == 0


def two_robots(recorder):
    for robot in ("r1", "robot2"):
        recorder.twist(0.0, f"/{robot}/cmd_vel")
        for time in np.arange(20) / 20:
            recorder.odometry(time, (0, 0, 0), 0.0, f"/{robot}/odom")
            recorder.laser(time, 2.0, f"/{robot}/scan", f"{robot}_laser")
    return recorder.save()


def test_it_is_never_wired_to_another_robot(run, tmp_path):
    bag = two_robots(Recorder(tmp_path))
    assert "several topics of LaserScan" in run("init", bag, "--topic", "/robot2/odom").output
    output = run("init", bag, "--topic", "/robot2/odom", "--topic", "/robot2/scan").output
    assert "cmd_vel:=/robot2/cmd_vel" in output and "/r1/" not in output


def test_a_mux_is_not_bypassed_and_an_odd_name_is_marked():
    source = SimpleNamespace(topics=[])
    names = "/cmd_vel", "/joy_vel", "/cmd_vel_nav", "/drive/twist_in"
    taken = [BagTopic(name, "geometry_msgs/msg/Twist", 0) for name in names]
    assert candidates(taken, ["/cmd_vel"], "/odom", source)[0].name == "/cmd_vel_nav"
    draft = Draft({"vehicle.kind": "omni"}, lambda *_: None, print)
    remapping, note = choose_output(candidates(taken[3:], [], "/odom", source), draft, is_named=False)
    assert remapping == {"cmd_vel": "/drive/twist_in"} and note.startswith("ASSUMED")
