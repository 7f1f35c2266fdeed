"""Each adapter as a process of its own, over its real wire format."""

import importlib
import math
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from airfield import ADAPTER, ELSEWHERE, airfields
from ros_messages import as_array
from stand_in import LEGS, StandIn

from camplan_ros.files.parameters import read_parameters
from camplan_ros.ros.autopilots.settings import AdapterSettings
from camplan_ros.ros.inputs.tf import TfListener

CONFIG = Path(__file__).parents[3] / "config"
ENDS = {"mavlink": "mavlink_end.MavlinkEnd", "mavros": "ros_ends.MavrosEnd", "px4": "ros_ends.Px4End"}


@pytest.fixture
def airfield(ros_node, tmp_path):
    fields = []

    def start(adapter, drone, own_from_enu=None, **parameters):
        module, kind = ENDS[adapter].split(".")
        end_on = partial(getattr(importlib.import_module(module), kind), drone)
        fields.append(make(end_on, own_from_enu, **parameters))
        fields[-1].start()
        fields[-1].until(lambda: drone.has_signal == drone.px4)
        return fields[-1]

    with airfields(ros_node, tmp_path) as make:
        yield start
    assert all(field.adapter.returncode == 0 for field in fields)


@pytest.mark.parametrize(
    ("adapter", "firmware", "odometry"),
    [
        ("mavlink", "ardupilot", "own"),
        ("mavros", "px4", "own"),
        ("mavros", "ardupilot", "autopilot's"),
        ("px4", "px4", "autopilot's"),
    ],
)
def test_it_takes_off_crosses_the_forest_and_lands(airfield, adapter, firmware, odometry):
    drone, own_from_enu = StandIn(firmware == "px4"), ELSEWHERE if odometry == "own" else np.eye(4)
    field = airfield(adapter, drone, own_from_enu if odometry == "own" else None)
    assert (drone.armed, drone.mode) == (False, "pilot")
    drone.switch_to_offboard()
    field.until(lambda: field.phase == "ON_GROUND").call("takeoff")
    field.until(lambda: field.status["finished"] == "true")

    field.clearances.clear()
    field.go_to((own_from_enu @ [30, 0, 1.5, 1])[:3])
    field.until(lambda: drone.position[1] > 26 and drone.speed < 0.2)
    drone.reset_estimator((2, -3, 1))
    field.run(1.0).until(lambda: field.status["finished"] == "true")
    assert drone.position == pytest.approx([0, 30, -1.5], abs=0.3)
    print(f"least clearance {min(field.clearances):.2f} m")
    assert min(field.clearances) > 0.05
    reported = field.newest["autopilot/odom"]
    assert as_array(reported.pose.pose.position) == pytest.approx(drone.in_enu[:3, 3], abs=0.05)
    assert reported.child_frame_id == ("autopilot_base_link" if odometry == "own" else "base_link")

    field.call("land")
    field.until(lambda: not drone.armed)
    assert drone.position[2] == -LEGS
    assert drone.commands == ["takeoff"] * (firmware == "ardupilot") + ["land"]
    assert not field.statuses & {"NOT_FOLLOWING", "ODOMETRY_JUMPED"}


@pytest.mark.parametrize(("adapter", "ended"), [("mavlink", "adapter"), ("px4", "planner")])
def test_the_vehicle_is_stopped_and_left_to_its_failsafe_when_a_node_ends(airfield, adapter, ended):
    drone = StandIn(height=1.5)
    field = airfield(adapter, drone)
    drone.switch_to_offboard()
    field.go_to((30, 0, 1.5))
    field.until(lambda: drone.speed > 1.5)
    field.awaited = ["autopilot/odom"]
    if ended == "planner":
        field.planner.kill()
    else:
        field.adapter.send_signal(signal.SIGHUP)
    field.until(lambda: drone.mode == "failsafe", patience=20)
    assert not drone.targets[-1][1].any()
    assert drone.speed < 0.2
    assert ("The planner is silent." if ended == "planner" else "shutting down") in field.log
    assert min(field.clearances) > 0.05


@pytest.mark.parametrize("adapter", ["mavlink", "mavros"])
def test_the_node_keeps_to_the_autopilots_limits_and_waits_after_a_take_over(airfield, adapter):
    drone = StandIn(px4=False, height=1.5)
    drone.parameters["WPNAV_SPEED"] = 150.0
    field = airfield(adapter, drone, **{"sensor.required": False})
    drone.switch_to_offboard()
    field.go_to((30, 0, 1.5))
    assert np.linalg.norm(field.run(4).setpoint[1]) == pytest.approx(1.5, abs=0.02)
    drone.mode = "pilot"
    field.run(0.3)
    drone.switch_to_offboard()
    assert (field.run(6).phase, field.status["status"]) == ("HOLDING", "PAUSED")
    assert drone.speed < 0.05
    field.call("resume")
    field.until(lambda: drone.speed > 1.4, patience=8)


@pytest.mark.parametrize("adapter", ["mavros", "px4"])
def test_a_position_that_px4_does_not_believe_is_not_flown_on(airfield, adapter):
    drone = StandIn(height=1.5)
    field = airfield(adapter, drone, **{"sensor.required": False})
    drone.switch_to_offboard()
    field.until(lambda: field.phase == "HOLDING").awaited = ["setpoint"]
    drone.has_estimate = False
    field.until(lambda: "no valid position" in field.message, patience=20)
    field.until(lambda: drone.mode == "failsafe" and field.status["status"] == "ODOMETRY_STALE")


def test_a_mission_takes_off_and_a_landing_that_the_pilot_broke_off_waits_and_begins_anew(airfield):
    drone = StandIn()
    field = airfield("mavlink", drone, **{"sensor.required": False})
    drone.switch_to_offboard()
    field.until(lambda: field.phase == "ON_GROUND").fly({"take_off": {"height": 2.5}}, patience=20)
    field.fly({"go": {"position": [0, 1]}}, patience=20)
    assert drone.position[0] == pytest.approx(1, abs=0.4), "a second mission is not taken for the first"
    field.call("land")
    field.run(1)
    drone.mode, drone.stick = "pilot", np.array([1.0, 0.0, 0.0])
    field.run(3).drone.stick = np.zeros(3)
    assert field.run(5).status["status"] == "PAUSED"
    drone.switch_to_offboard()
    field.call("resume")
    field.until(lambda: not drone.armed and field.status["status"] == "LANDED")
    assert drone.position[0] == pytest.approx(4, abs=0.8)


def test_an_adapter_that_has_stalled_does_not_steer_from_where_the_vehicle_was(airfield):
    drone = StandIn(px4=False, height=1.5)
    field = airfield("mavlink", drone, **{"sensor.required": False})
    drone.switch_to_offboard()
    field.go_to((30, 0, 1.5))
    field.until(lambda: drone.speed > 2).awaited = ["setpoint"]
    field.adapter.send_signal(signal.SIGSTOP)
    stopped_at = time.monotonic()
    field.run(4).wait(lambda: time.monotonic() > stopped_at + 1)
    sent = len(drone.targets)
    field.adapter.send_signal(signal.SIGCONT)
    field.until(lambda: field.phase == "RELEASED").run(1)
    assert "has stalled" in field.message
    assert len(drone.targets) - sent <= 1, "the tick that was under way"


def test_it_reads_tilted_odometry_on_another_clock_as_the_node_does(airfield):
    drone = StandIn(height=1.5)
    parameters = {"odometry.pitch": 0.52, "odometry.clock": "own", "sensor.required": False}
    field = airfield("mavlink", drone, ELSEWHERE, **parameters)
    drone.switch_to_offboard()
    field.go_to((0, 7, 2), "odom_level")
    field.until(lambda: field.status["finished"] == "true", patience=15)
    assert drone.position == pytest.approx([3, 3, -2], abs=0.3)


def test_the_pose_goes_out_on_tf(airfield, ros_node, tf):
    tree = TfListener(ros_node)
    field = airfield("mavlink", StandIn(height=1.5, yaw=math.pi / 2))
    field.until(lambda: "base_link" in tree.parents())
    found = tree.look_up("odom", "base_link").pose
    assert [*found[:3, 3], found[0, 0]] == pytest.approx([0, 0, 1.5, 1], abs=1e-6)


def refusal(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


@pytest.mark.usefixtures("ros_node")
def test_the_shipped_link_reaches_nothing():
    pytest.importorskip("pymavlink", reason="needs the `mavlink` extra")
    arguments = "mavlink", "--ros-args", "--params-file", CONFIG / "autopilot_mavlink.yaml"
    assert "link is '', but must name the way to the autopilot" in refusal(*ADAPTER, *arguments)


@pytest.mark.usefixtures("ros_node")
def test_a_missing_package_is_named_with_its_cure():
    hidden = f"import sys; sys.modules['pymavlink'] = None; from {ADAPTER[-1]} import main; main()"
    assert "pip install pymavlink" in refusal(sys.executable, "-c", hidden, "mavlink")


@pytest.mark.parametrize("adapter", ENDS)
def test_the_shipped_files_hold_each_parameter_at_its_default(adapter):
    values = yaml.safe_load((CONFIG / f"autopilot_{adapter}.yaml").read_text())["/**"]["ros__parameters"]
    assert AdapterSettings.from_dict(adapter, values) == AdapterSettings()
    assert values == AdapterSettings().values(adapter)


def test_the_x500s_file_places_its_camera():
    assert read_parameters(CONFIG / "px4_sitl.yaml").mount.frame == "camera_link"
