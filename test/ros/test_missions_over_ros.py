"""`camplan mission`, GPS, a joystick, masks and a map's topic, on the real node."""

import json
import math
import signal
import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import Twist, TwistStamped, Vector3
from nav_msgs.msg import OccupancyGrid
from rig import LATCHED, values_of
from ros_messages import grid, target
from rover import DIFFERENTIAL, POST, Rover
from sensor_msgs.msg import NavSatFix
from std_msgs.msg import String
from test_gps import at, degrees

from camplan_ros.ros.clock import header_at


@pytest.fixture
def command(tmp_path):
    processes = []

    def command(rig, text):
        (tmp_path / "mission.yaml").write_text(f"version: 1\n{text}")
        words = [sys.executable, "-m", "camplan_ros.cli.main", "mission", tmp_path / "mission.yaml"]
        words += ["--namespace", rig.namespace, "--wait", "60"]
        processes.append(subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        return processes[-1]

    yield command
    for process in processes:
        process.kill()


def ending(rig, process):
    rig.until(lambda: process.poll() is not None)
    return process.returncode, process.stdout.read()


def test_the_commands_exit_code_tells_success_from_a_miss_a_refusal_and_ctrl_c(start, command):
    rover = start(*DIFFERENTIAL, "-p", "mission.timeout:=4", kind=Rover)
    rover.listen(DiagnosticStatus, "/rover/progress", LATCHED)
    rover.until_ready()
    code, output = ending(rover, command(rover, "steps: [go: {position: [0.5, -1]}, home]"))
    assert (code, "The mission has succeeded." in output, "100%" in output) == (0, True, True)
    finished = [
        each["finished"] for each in map(values_of, rover.heard["status"]) if each["task"] == "mission"
    ]
    assert set(finished) == {"false"}

    code, output = ending(rover, command(rover, f"steps: [go: {{position: {list(POST[:2])}}}, home]"))
    assert (code, "It missed steps 0," in output) == (1, True)
    assert values_of(rover.heard["progress"][-1])["missed"] == "0"

    code, output = ending(rover, command(rover, "steps: [take_off]"))
    assert (code, "steps[0] is take_off" in output) == (2, True)

    process = command(rover, "steps: [go: {position: [-500, 0]}]")
    rover.until(lambda: rover.pose[0] < -0.5)
    process.send_signal(signal.SIGINT)
    code, output = ending(rover, process)
    assert (code, "was cancelled" in output) == (1, True)
    rover.until_silent()


def test_a_gps_step_is_refused_until_fixes_come(start):
    rig = start("-p", "gps.aligned:=true")
    missions, fixes = (
        rig.node.create_publisher(*each, 1)
        for each in ((String, "/drone/mission"), (NavSatFix, "/drone/fix"))
    )
    rig.listen(DiagnosticStatus, "/drone/progress", LATCHED)
    rig.until_ready()
    rig.until_status("IDLE")
    rig.ask(missions, String(data="steps: []"))
    assert "not valid JSON" in rig.status["refusal"]
    message = String(data=json.dumps({"version": 1, "steps": [{"go": at(99, 2, height=0.3)}]}))
    rig.ask(missions, message)
    assert "steps[0] needs GPS" in rig.status["refusal"]

    def send_fix():
        fix = NavSatFix(header=header_at(rig.now, "gps"))
        (fix.latitude, fix.longitude), fix.status.status = degrees(100 + rig.position[0], rig.position[1]), 0
        fixes.publish(fix)

    rig.node.create_timer(0.1, send_fix)
    rig.until(lambda: rig.ask(missions, message) or not rig.status["refusal"])
    rig.until(
        lambda: rig.heard["progress"] and values_of(rig.heard["progress"][-1])["outcome"] == "succeeded"
    )
    assert rig.position == pytest.approx((-1, 2, 1.8), abs=0.3)


@pytest.mark.parametrize("kind", [Twist, TwistStamped])
def test_a_joystick_of_either_type_drives_until_it_falls_silent(start, kind):
    rover = start(*DIFFERENTIAL, kind=Rover)
    rover.pose = (0.0, 0.0, math.pi)
    rover.until_ready()
    stick, twist = rover.node.create_publisher(kind, "/rover/cmd_vel_teleop", 1), Twist(linear=Vector3(x=0.4))
    timer = rover.node.create_timer(
        0.05, lambda: stick.publish(twist if kind is Twist else kind(twist=twist))
    )
    rover.until(lambda: rover.pose[0] < -0.5 and rover.status["task"] == "teleop")
    timer.cancel()
    rover.until_silent()
    assert rover.commands[:, 0].max() == pytest.approx(0.4, abs=0.02)


def test_it_goes_round_a_keep_out_mask_and_a_wall_that_only_the_maps_topic_shows(start):
    rover = start(*DIFFERENTIAL, "-p", "map.topic:=map", "-p", "sensor.max_range:=2.0", kind=Rover)
    rover.pose = (0.0, 0.0, math.pi)
    publishers = [
        rover.node.create_publisher(OccupancyGrid, f"/rover/{it}", LATCHED)
        for it in ("map", "keepout_filter_mask")
    ]
    publishers[0].publish(grid([(-5.2, -5, -6, 1.5), (-7, -6.8, 4, 4.2), (1, 1.2, 4, 4.2)]))
    publishers[1].publish(grid([(-2, -1.5, -0.5, 1)]))
    rover.until_ready()
    rover.until(lambda: rover.diagnostics.get("map") == "ready")
    rover.ask(rover.goal_pose, target((-6.5, -1, 0)))
    rover.until(lambda: rover.pose[0] < -3)
    x, y = np.array(rover.trail).T
    assert (np.abs(y[(x < -1.5) & (x > -2)] - 0.25) > 0.9).all()
    assert max(each.pose.position.y for each in rover.heard["path"][-1].poses) > 1.5
