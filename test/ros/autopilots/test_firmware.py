"""The limits that an autopilot's parameters set."""

import math

import pytest
from stand_in import COPTER_PARAMETERS, PX4_PARAMETERS

from camplan_ros.ros.autopilots.firmware import ARDUPILOT, Firmware

RENAMED = {
    "WP_SPD": 10.0,
    "WP_SPD_UP": 2.5,
    "WP_SPD_DN": 1.5,
    "WP_ACC": 2.5,
    "WP_ACC_Z": 1.0,
    "PSC_NE_JERK": 5.0,
    "ATC_RATE_WPY_MAX": 60.0,
    "ATC_ANGLE_MAX": 30.0,
    "PSC_ANGLE_MAX": 0.0,
    "GUID_OPTIONS": 0.0,
    "GUID_TIMEOUT": 0.5,
}


def copter(parameters):
    firmware = Firmware()
    firmware.autopilot, firmware.kind = ARDUPILOT, 2
    for name, value in parameters.items():
        firmware.take_parameter(name, value)
    return firmware


@pytest.mark.parametrize("parameters", [COPTER_PARAMETERS, RENAMED], ids=["centimetres", "metres"])
def test_ardupilots_defaults_under_their_old_and_new_names(parameters):
    assert copter(parameters).limits == {
        "max_speed": 10,
        "max_climb_speed": 2.5,
        "max_descent_speed": 1.5,
        "max_acceleration": 2.5,
        "max_vertical_acceleration": 1,
        "max_jerk": 5,
        "max_yaw_rate": 1.047,
    }


def test_the_least_tilt_leaves_half_its_acceleration_for_the_wind():
    limits = copter(COPTER_PARAMETERS | {"PSC_ANGLE_MAX": 10.0}).limits
    assert limits["max_acceleration"] == pytest.approx(9.81 * math.tan(math.radians(10)) / 2, abs=1e-3)


def test_there_are_no_limits_until_all_are_known():
    firmware = copter(COPTER_PARAMETERS | {"WPNAV_ACCEL": math.nan})
    assert (firmware.limits, firmware.untold) == ({}, ["its version", "WPNAV_ACCEL or WP_ACC"])
    assert "WP_ACC" in firmware.parameter_names
    assert "WP_SPD" not in firmware.parameter_names


def test_px4s_lower_vertical_acceleration_holds_both_ways():
    assert Firmware.of_px4(PX4_PARAMETERS).limits["max_vertical_acceleration"] == 3
