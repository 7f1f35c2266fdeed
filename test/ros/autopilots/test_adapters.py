"""Each adapter as a process of its own, over its real wire format."""

import importlib
import math
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from airfield import ADAPTER, Airfield
from rclpy.node import Node
from ros_messages import as_array
from stand_in import LEGS, StandIn, about_down

from camplan_ros import Config
from camplan_ros.files.parameters import read_parameters
from camplan_ros.ros.autopilots.link import AdapterSettings
from camplan_ros.ros.inputs.tf import TfListener
from camplan_ros.sim.catalog import load_scene

CONFIG = Path(__file__).parents[3] / "config"
ENDS = {"mavlink": "mavlink_end.MavlinkEnd", "mavros": "ros_ends.MavrosEnd", "px4": "ros_ends.Px4End"}
ELSEWHERE = np.block([[about_down(math.pi / 2), np.array([[3.0], [4.0], [0.0]])], [np.eye(4)[3]]])


@pytest.fixture
def airfield(ros_node, tmp_path):
    # A namespace and a clock of its own, in case other tests have drawn the same domain.
    node, fields = Node("airfield", namespace=f"/uav{os.getpid()}", context=ros_node.context), []
    ros_node.executor.add_node(node)

    def make(adapter, drone, own_from_enu=None, **parameters):
        module, kind = ENDS[adapter].split(".")
        end = getattr(importlib.import_module(module), kind)(drone, node)
        scene = load_scene("forest")
        scene = replace(scene, config=Config.from_dict(scene.config.to_dict() | parameters))
        fields.append(Airfield(node, tmp_path, scene, end, own_from_enu))
        fields[-1].start()
        return fields[-1]

    yield make
    ros_node.executor.remove_node(node)
    node.destroy_node()
    for field in fields:
        field.close()
        assert "Traceback" not in field.log
        assert field.adapter.returncode == 0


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
    drone.reset_estimator((2, -3, 1), 0.5)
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
    assert list(values) == AdapterSettings.names(adapter)


def test_the_x500s_file_places_its_camera():
    assert read_parameters(CONFIG / "px4_sitl.yaml").mount.frame == "camera_link"
