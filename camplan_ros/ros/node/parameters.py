"""The Config, from a node's ROS parameters: at the start, and as they are set in flight."""

from __future__ import annotations

import array
from collections.abc import Callable

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter as RosParameter

from camplan_ros.config import PARAMETERS, Config, parameter_named
from camplan_ros.config.parameter import Parameter, Value
from camplan_ros.errors import ConfigError
from camplan_ros.files.parameters import overlaid
from camplan_ros.ros.node.startup import ROS_OWN, given_parameters

_NUMBER_LISTS = (RosParameter.Type.INTEGER_ARRAY, RosParameter.Type.DOUBLE_ARRAY)


def declare_config(node: Node, base: Config | None = None) -> Config:
    """Check what the node was given over any `base`, and declare every parameter. Raises ConfigError."""
    config = overlaid(base, {name: _value_of(each) for name, each in given_parameters(node).items()})
    for name, value in config.to_dict().items():
        declared = node.declare_parameter(
            name,
            value,
            _descriptor(parameter_named(name).for_kind(config.vehicle.kind)),
            ignore_override=True,
        )
        if isinstance(value, tuple):  # rclpy takes an empty list for one of bytes.
            node.set_parameters([_in_own_type(declared)])
    return config


def describe_changes(config: Config) -> str:
    """What differs from the defaults. It shows when ROS has skipped a file meant for another node."""
    changes = [f"{name}={value}" for name, value in config.changes().items()]
    if not changes:
        return "Every parameter has its default."
    return f"Parameters that differ from their defaults: {', '.join(changes)}."


class LiveParameters:
    """Validates each `ros2 param set`, and hands the new Config to `apply`."""

    def __init__(self, node: Node, config: Config, apply: Callable[[Config], None]) -> None:
        self._node, self._config, self._apply = node, config, apply
        # rclpy has checked the descriptors by then, so what passes here is sure to be stored.
        node.add_on_set_parameters_callback(self._validate)
        if hasattr(node, "add_pre_set_parameters_callback"):  # Humble has none, and stores 2 as an integer.
            node.add_pre_set_parameters_callback(lambda given: [_in_own_type(each) for each in given])

    def _validate(self, given: list[RosParameter]) -> SetParametersResult:
        try:
            self._change({parameter.name: _value_of(parameter) for parameter in given})
        except ConfigError as error:
            for name in (parameter.name for parameter in given):
                # rclpy has already written the refused value's type into the descriptor.
                self._node.describe_parameter(name).type = self._node.get_parameter(name).type_.value
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _change(self, values: dict[str, object]) -> None:
        simulated = self._node.get_parameter("use_sim_time").value
        if values.get("use_sim_time", simulated) is not simulated:
            raise ConfigError(f"use_sim_time cannot change from {simulated} in flight. Restart the node.")
        if ours := {name: value for name, value in values.items() if not name.startswith(ROS_OWN)}:
            config = Config.from_dict(self._config.to_dict() | ours)
            self._apply(config)
            self._config = config
            self._node.get_logger().info(f"Set {', '.join(f'{name}={ours[name]}' for name in ours)}.")


def _value_of(given: RosParameter) -> object:
    """Raises ConfigError for a list that `ros2 param set` has sent as text."""
    value = _in_own_type(given).value
    if given.name == "map.up" and value is True:
        return "y"  # which ROS reads as yes
    if isinstance(value, str) and isinstance(_default_of(given), tuple):
        raise ConfigError(
            f"{given.name} is the text {value!r}, but must be {PARAMETERS[given.name].rule}. "
            "ROS reads only a flat list whose numbers all have a decimal point, or none."
        )
    return value


def _in_own_type(given: RosParameter) -> RosParameter:
    """Whole numbers as floats, and an empty list, which ROS reads as any type or none, as one of floats."""
    default, value = _default_of(given), given.value
    if isinstance(default, float) and given.type_ == RosParameter.Type.INTEGER:
        return RosParameter(given.name, value=float(value))
    is_empty = value is None or (isinstance(value, list | tuple | array.array) and not value)
    if isinstance(default, tuple) and (is_empty or given.type_ in _NUMBER_LISTS):
        return RosParameter(given.name, RosParameter.Type.DOUBLE_ARRAY, [float(each) for each in value or ()])
    return given


def _default_of(given: RosParameter) -> Value | None:
    try:
        return parameter_named(given.name).default
    except ConfigError:
        return None


def _descriptor(parameter: Parameter) -> ParameterDescriptor:
    descriptor = ParameterDescriptor(
        description=parameter.description,
        additional_constraints=parameter.rule,
        read_only=not parameter.live,
        dynamic_typing=parameter.live,  # The Config judges the type, and takes 2 for 2.0.
    )
    if isinstance(parameter.default, float):
        low, high = parameter.limits
        descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor
