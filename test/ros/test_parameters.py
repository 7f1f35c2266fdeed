"""A list and a map's name, through ROS's own parser and parameter store."""

from functools import partial

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

import rclpy
from rclpy.parameter import Parameter

from camplan_ros import Config
from camplan_ros.files.parameters import write_parameters
from camplan_ros.ros.node.parameters import LiveParameters, declare_config
from camplan_ros.ros.node.startup import node_with_ordered_parameters

ZONES = "fence.keep_out"


def stored_zones(node):
    parameter = node.get_parameter(ZONES)
    assert parameter.type_.value == node.describe_parameter(ZONES).type == Parameter.Type.DOUBLE_ARRAY.value
    return tuple(parameter.get_parameter_value().double_array_value)


@pytest.mark.parametrize(
    ("text", "zones"), [("[]", ()), ("[4, 0, 1]", (4, 0, 1)), ("[4.0, 0.5, 1.0]", (4, 0.5, 1))]
)
def test_zones_are_read_from_a_file(ros_node, tmp_path, text, zones):
    file = tmp_path / "zones.yaml"
    file.write_text(f"/**:\n  ros__parameters:\n    fence:\n      keep_out: {text}\n")
    arguments = ["--ros-args", "--params-file", str(file)]
    node = rclpy.create_node("camplan", context=ros_node.context, cli_args=arguments)
    assert declare_config(node).fence.keep_out == stored_zones(node) == zones
    node.destroy_node()


@pytest.mark.parametrize("name", ["~/a map.obj", "[old] #2: é 🏠.ply", "it's " * 40 + "a.pcd", "1.0", "true"])
def test_a_map_comes_through_a_file_as_it_was_named(ros_node, tmp_path, name):
    config = Config.from_dict({"map.file": name, "map.up": "y"})
    write_parameters(tmp_path / "map.yaml", config)
    arguments = ["--ros-args", "--params-file", str(tmp_path / "map.yaml")]
    node = rclpy.create_node("camplan", context=ros_node.context, cli_args=arguments)
    assert declare_config(node) == config
    node.destroy_node()


def test_zones_are_set_refused_and_cleared_in_flight(ros_node):
    configs = []
    LiveParameters(ros_node, declare_config(ros_node), configs.append)

    def set_zones(value):
        sent = Parameter(ZONES, value=value).to_parameter_msg()
        return ros_node.set_parameters([Parameter.from_parameter_msg(sent)])[0]

    assert set_zones([4.0, 0.0, 1.0]).successful
    for value, complaint in [
        ([4.0, 0.0], "is [4.0, 0.0], but must be a list of x, y and a radius"),
        ([4, 0, -1], "a radius above 0"),
        ("[4, 0.5, 1]", "all have a decimal point, or none"),
    ]:
        assert complaint in set_zones(value).reason
    assert stored_zones(ros_node) == (4, 0, 1)
    assert set_zones([5, 0, 2]).successful
    assert set_zones([]).successful
    assert [config.fence.keep_out for config in configs] == [(4, 0, 1), (5, 0, 2), ()]


@pytest.mark.parametrize(
    ("sections", "reach"),
    [
        (["/**", "camplan", "/**"], 3),
        (["-p", "/camplan", "/**"], 3),
        (["/**", "camplan", "-p"], 3),
        (["camplan", "/**", "camplan"], 3),
        (["/**", "camplan", "another"], 2),
    ],
)
def test_the_last_file_wins_under_whatever_name(ros_node, tmp_path, sections, reach):
    arguments = ["--ros-args"]
    for value, section in enumerate(sections, start=1):
        file = tmp_path / f"{value}.yaml"
        file.write_text(
            f"{section}:\n  ros__parameters:\n    sensor.max_range: {value}\n    fence.keep_out: []\n"
        )
        arguments += ["-p", f"sensor.max_range:={value}"] if section == "-p" else ["--params-file", str(file)]
    make = partial(rclpy.create_node, "camplan", context=ros_node.context, cli_args=arguments)
    node = node_with_ordered_parameters(make, arguments)
    assert declare_config(node).sensor.max_range == reach
    node.destroy_node()
