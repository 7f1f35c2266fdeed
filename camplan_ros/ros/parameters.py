"""The Config, from a node's ROS parameters."""

from __future__ import annotations

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.node import Node

from camplan_ros.config import PARAMETERS, Config, Parameter

_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


def declare_config(node: Node) -> Config:
    """Check what the node was given, and declare every parameter read-only. Raises ConfigError.

    The node must declare its overrides automatically: ROS shows a misspelt name in no other way.
    """
    given = {
        name: parameter.value
        for name, parameter in node.get_parameters_by_prefix("").items()
        if not name.startswith(_ROS_OWN)
    }
    config = Config.from_dict(given)
    for name, value in config.to_dict().items():
        if name in given:
            node.undeclare_parameter(name)
        node.declare_parameter(name, value, _descriptor(PARAMETERS[name]), ignore_override=True)
    return config


def describe_changes(config: Config) -> str:
    """What differs from the defaults. It shows when ROS has skipped a file meant for another node."""
    values = config.to_dict().items()
    changes = [f"{name}={value}" for name, value in values if value != PARAMETERS[name].default]
    if not changes:
        return "Every parameter has its default."
    return f"Parameters that differ from their defaults: {', '.join(changes)}."


def _descriptor(parameter: Parameter) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=parameter.description, additional_constraints=parameter.rule, read_only=True
    )
    if isinstance(parameter.default, float):
        low, high = parameter.limits
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor
