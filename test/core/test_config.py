import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros import Config, ConfigError
from camplan_ros.config import PARAMETERS, VehicleConfig


@pytest.mark.parametrize("speed", [3, 3.0, np.float32(3), np.int64(3)])
def test_nested_and_dotted_names_and_any_type_of_number_are_the_same(speed):
    config = Config.from_dict({"vehicle": {"max_speed": speed}})
    assert config == Config.from_dict({"vehicle.max_speed": 3.0})
    assert type(config.vehicle.max_speed) is float


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"vehicle": {"max_sped": 1}}, "'vehicle.max_sped'. Did you mean 'vehicle.max_speed'"),
        ({"margin": 1}, "Did you mean 'safety.margin'"),
        ({"vehicle.max_speed": -1}, "vehicle.max_speed is -1, but must be a number from 0.05 to 30 m/s"),
        ({"vehicle.max_speed": math.nan}, "is nan"),
        ({"vehicle.max_speed": True}, "is True"),
        ({"vehicle.max_speed": "fast"}, "is 'fast'"),
        ({"sensor.horizontal_fov": 90}, "to 6.3 rad"),
        ({"planner.finder": "rrt"}, "one of dependable, thesis"),
        ({"control.stamped_cmd_vel": 1}, "true or false"),
        ({"fence": {"min_z": 3, "max_z": 1}}, "must not be above"),
        ({"sensor": {"min_range": 5, "max_range": 4}}, "below max_range"),
        ({"vehicle": {"max_speed": 30, "max_acceleration": 1}}, "a stop may take 20 s"),
        ({"vehicle.kind": "ackermann"}, "min_turning_radius is 0, but an ackermann cannot turn on the spot"),
        ({"vehicle.kind": "omni", "vehicle.min_turning_radius": 1}, "turns on the spot"),
        ({"vehicle.kind": "differential", "vehicle.length": 1}, "a footprint needs both"),
        ({"vehicle.offset": 0.2}, "must lie within the box"),
        ({"vehicle.radius": 1, "vehicle": {"radius": 2}}, "given twice"),
        ({"fence.keep_out": [1, 2]}, "x, y and a radius"),
        ({"fence.keep_out": [1, 2, -3]}, "radius above 0"),
        ({"mount.z": 0.1}, "mount.frame is empty"),
        ([1, 2], "must map names to values"),
    ],
)
def test_bad_parameters_are_refused_with_the_way_out(values, message):
    with pytest.raises(ConfigError, match=message):
        Config.from_dict(values)


def test_a_config_built_directly_is_checked_too():
    with pytest.raises(ConfigError, match=r"vehicle\.radius is -1"):
        Config(vehicle=VehicleConfig(radius=-1))


def test_a_kind_in_capitals_is_not_built_directly_into_a_drone():
    with pytest.raises(ConfigError, match="Spell it 'differential'"):
        Config(vehicle=VehicleConfig(kind="Differential"))


def test_the_ball_grows_to_hold_a_box():
    assert VehicleConfig(length=0.6, width=0.8, height=1.2).body_radius == pytest.approx(1.3)


@given(st.sampled_from(list(PARAMETERS)), st.none() | st.floats() | st.integers() | st.text() | st.booleans())
def test_a_value_is_either_refused_by_name_or_survives_a_round_trip(name, value):
    try:
        config = Config.from_dict({name: value})
    except ConfigError as error:
        assert name.split(".")[1] in str(error) or "mount.*" in str(error)
    else:
        assert Config.from_dict(config.to_dict()) == config


def test_an_autopilots_limits_only_ever_lower_the_vehicles():
    config = Config.from_dict({"vehicle": {"max_speed": 3, "max_climb_speed": 1}})
    fitted = config.within({"max_speed": 10, "max_climb_speed": 2.5, "max_descent_speed": 1.5, "max_jerk": 5})
    vehicle = fitted.vehicle
    assert (vehicle.max_speed, vehicle.max_climb_speed, vehicle.max_descent_speed) == (3, 1, 1.5)
    assert vehicle.usable_acceleration == 2


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"kind": "omni", "max_jerk": 5}, "vehicle.max_jerk is 5, but must be 0 unless it is a multirotor"),
        ({"max_climb_speed": 0.01}, "must be 0, or at least 0.1"),
        ({"max_jerk": 0.2}, "Lower the speed, or raise vehicle.max_jerk"),
    ],
)
def test_a_drones_further_limits_are_checked(values, words):
    with pytest.raises(ConfigError, match=words):
        Config.from_dict({"vehicle": values})
