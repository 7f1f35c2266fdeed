"""The launch files, with commands in the nodes' places that print their arguments."""

import re
from pathlib import Path

import pytest
from workspace import ROOT, Workspace, needs_ros2

pytestmark = needs_ros2


@pytest.fixture
def launched(tmp_path):
    workspace = Workspace(tmp_path)
    for name in ("camplan_node", "camplan_autopilot"):
        workspace.install("camplan_ros", name)
    workspace.install("ros_gz_bridge", "parameter_bridge")
    return workspace.run


def files_in(output):
    return [Path(file).stem for file in re.findall(r"--params-file (\S+\.yaml)", output)]


def test_presets_come_after_the_vehicles_file(launched):
    assert files_in(launched("camplan")) == ["multirotor"]
    output = launched("camplan", f"presets:=livox_mid360, {ROOT / 'config/follow.yaml'}", "depth:=/d")
    assert files_in(output) == ["multirotor", "livox_mid360", "follow"]
    assert "depth:=/d" in output


def test_a_map_is_passed_on_in_quotes_and_only_if_given(launched):
    assert "map." not in launched("camplan")
    output = launched("camplan", "map:=hall #2.obj", "router:=octree")
    assert '-p map.file:="hall #2.obj" -p map.router:="octree"' in output


def test_an_unknown_preset_starts_nothing(launched):
    output = launched("camplan", "presets:=livox")
    assert re.search("'livox', which is neither a file nor one of .*livox_mid360", output)
    assert files_in(output) == []


def test_two_presets_for_the_first_sensor_start_nothing(launched):
    output = launched("camplan", "presets:=livox_mid360,fast_lio,realsense_d435")
    assert re.search("'livox_mid360' and 'realsense_d435', which both .*Several sensors", output)
    assert files_in(output) == []


@pytest.mark.parametrize("argument", ["param_file:=my_robot.yaml", "params_file:=missing.yaml"])
def test_nothing_starts_without_the_vehicles_file(launched, argument):
    output = launched("mavlink", argument)
    assert "Give params_file:=" in output
    assert "process started" not in output


def test_the_vehicles_file_reaches_the_node(launched):
    assert "follow.yaml" in launched("mavros", f"params_file:={ROOT / 'config/follow.yaml'}")


def test_sitl_brings_its_own(launched):
    output = launched("px4_sitl")
    assert "px4_sitl.yaml" in output
    assert "autopilot_px4.yaml" in output


def test_gazebo_refuses_a_middleware_that_would_reach_a_real_robot(launched, tmp_path):
    """It is named only once ROS has started, as it need not be installed."""
    file = tmp_path / "share/camplan_ros/launch/gazebo.launch.py"
    file.write_text(f"{file.read_text()}\nos.environ['RMW_IMPLEMENTATION'] = 'rmw_zenoh_cpp'\n")
    output = launched("gazebo")
    assert "rmw_zenoh_cpp, which cannot be kept on this machine" in output
    assert "process started" not in output


def test_without_gazebo_it_says_what_to_install(launched, tmp_path):
    output = launched("gazebo", PATH=str(tmp_path), ROS_DISTRO="jazzy")
    assert "gz is not on PATH: sudo apt install ros-jazzy-ros-gz" in output
