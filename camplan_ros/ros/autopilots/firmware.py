"""What the autopilot is, whether that can be flown, and the limits that its parameters set."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

PX4, ARDUPILOT = 12, 3  # MAV_AUTOPILOT
_ROTORCRAFT = (2, 3, 4, 13, 14, 15, 29, 35, 43)  # MAV_TYPE; a plane or a rover numbers its modes otherwise
# The first that follow position, velocity and acceleration together.
_OLDEST = {PX4: ("PX4", (1, 13)), ARDUPILOT: ("ArduCopter", (4, 1))}
_LONGEST_TIMEOUT = 0.5  # seconds
_UNSTABILISED = 16 | 32  # bits of GUID_OPTIONS
_LEVEL_ACCELERATION = 9.81 / 2  # m/s^2 at a tilt of 45 degrees; the other half is left for wind and errors
_CENTI, _DEGREE = 0.01, math.radians(1)


class _Setting(NamedTuple):
    """`names` are those that it has had in any release, each with its unit in SI. At 0 it is unset."""

    quantity: str
    names: Mapping[str, float]
    is_required: bool = True


_SETTINGS = {
    ARDUPILOT: (
        _Setting("max_speed", {"WPNAV_SPEED": _CENTI, "WP_SPD": 1}),
        _Setting("max_climb_speed", {"WPNAV_SPEED_UP": _CENTI, "WP_SPD_UP": 1}),
        _Setting("max_descent_speed", {"WPNAV_SPEED_DN": _CENTI, "WP_SPD_DN": 1}),
        _Setting("max_acceleration", {"WPNAV_ACCEL": _CENTI, "WP_ACC": 1}),
        _Setting("max_vertical_acceleration", {"WPNAV_ACCEL_Z": _CENTI, "WP_ACC_Z": 1}),
        _Setting("max_jerk", {"PSC_JERK_XY": 1, "PSC_JERK_NE": 1, "PSC_NE_JERK": 1}),
        _Setting("max_jerk", {"PSC_JERK_Z": 1, "PSC_JERK_D": 1, "PSC_D_JERK": 1}, False),
        _Setting("max_yaw_rate", {"ATC_SLEW_YAW": _CENTI * _DEGREE, "ATC_RATE_WPY_MAX": _DEGREE}, False),
        _Setting("tilt", {"ANGLE_MAX": _CENTI * _DEGREE, "ATC_ANGLE_MAX": _DEGREE}),
        _Setting("tilt", {"PSC_ANGLE_MAX": _DEGREE}),
        _Setting("options", {"GUID_OPTIONS": 1}),
        _Setting("timeout", {"GUID_TIMEOUT": 1}),
    ),
    PX4: (
        _Setting("max_speed", {"MPC_XY_VEL_MAX": 1}),
        _Setting("max_climb_speed", {"MPC_Z_VEL_MAX_UP": 1}),
        _Setting("max_descent_speed", {"MPC_Z_VEL_MAX_DN": 1}),
        _Setting("max_acceleration", {"MPC_ACC_HOR": 1}),
        _Setting("max_vertical_acceleration", {"MPC_ACC_UP_MAX": 1}),
        _Setting("max_vertical_acceleration", {"MPC_ACC_DOWN_MAX": 1}),
        _Setting("max_jerk", {"MPC_JERK_AUTO": 1}),
        _Setting("tilt", {"MPC_TILTMAX_AIR": _DEGREE}),
    ),
}
PX4_DEFAULTS = {
    "MPC_XY_VEL_MAX": 12.0,
    "MPC_Z_VEL_MAX_UP": 3.0,
    "MPC_Z_VEL_MAX_DN": 1.5,
    "MPC_ACC_HOR": 3.0,
    "MPC_ACC_UP_MAX": 4.0,
    "MPC_ACC_DOWN_MAX": 3.0,
    "MPC_JERK_AUTO": 4.0,
    "MPC_TILTMAX_AIR": 45.0,
}


class Firmware:
    """`autopilot` and `kind` are MAVLink's MAV_AUTOPILOT and MAV_TYPE, and None until it is heard."""

    def __init__(self) -> None:
        self.autopilot: int | None = None
        self.kind: int | None = None
        self.version: tuple[int, int] | None = None
        self.limits: dict[str, float] = {}  # by the keys of the node's `vehicle` parameters
        self._parameters: dict[str, float] = {}

    @classmethod
    def of_px4(cls, parameters: Mapping[str, float]) -> Firmware:
        """For a link that can ask for nothing, and that only a recent PX4 has."""
        firmware = cls()
        firmware.autopilot, firmware.kind, firmware.version = PX4, _ROTORCRAFT[0], _OLDEST[PX4][1]
        for name, value in parameters.items():
            firmware.take_parameter(name, value)
        return firmware

    @property
    def is_px4(self) -> bool:
        return self.autopilot == PX4

    @property
    def is_a_multirotor(self) -> bool:
        return self.autopilot in _SETTINGS and self.kind in _ROTORCRAFT

    @property
    def parameter_names(self) -> list[str]:
        """To ask for: of each setting the name that it has answered to, or else all."""
        return [name for setting in self._settings for name in self._known(setting) or setting.names]

    @property
    def untold(self) -> list[str]:
        """What it must still be asked for."""
        missing = [each for each in self._settings if each.is_required and not self._known(each)]
        return ["its version"] * (self.version is None) + [" or ".join(each.names) for each in missing]

    @property
    def fault(self) -> str:
        """Why it must not be flown, as far as is known."""
        if self.autopilot is None:
            return ""
        if not self.is_a_multirotor:
            return (
                f"The vehicle has MAV_AUTOPILOT {self.autopilot} and MAV_TYPE {self.kind}, but must be a "
                "multirotor under PX4 or ArduPilot. Check the link; wheels follow cmd_vel, with no adapter."
            )
        name, oldest = _OLDEST[self.autopilot]
        if self.version and self.version < oldest:
            versions = "{}.{}, but must be {}.{}".format(*self.version, *oldest)
            return f"The firmware is {name} {versions} or later. Update it."
        if (timeout := max(self._values("timeout"), default=0.0)) > _LONGEST_TIMEOUT:
            return (
                f"GUID_TIMEOUT is {timeout:g} s, and for that long the vehicle would fly on blind after a "
                f"broken link. Set it to {_LONGEST_TIMEOUT:g} on the autopilot."
            )
        if (options := int(max(self._values("options"), default=0))) & _UNSTABILISED:
            return (
                f"GUID_OPTIONS is {options}, with which the autopilot ignores the position that it is sent. "
                f"Set it to {options & ~_UNSTABILISED}."
            )
        return ""

    def take_version(self, flight_sw_version: int) -> None:
        self.version = flight_sw_version >> 24 & 0xFF, flight_sw_version >> 16 & 0xFF

    def take_parameter(self, name: str, value: float) -> None:
        if math.isfinite(value) and any(name in setting.names for setting in self._settings):
            self._parameters[name] = value
            self.limits = {} if set(self.untold) - {"its version"} else self._limits()

    @property
    def _settings(self) -> tuple[_Setting, ...]:
        return _SETTINGS[self.autopilot or 0] if self.is_a_multirotor else ()

    def _known(self, setting: _Setting) -> list[str]:
        return [name for name in setting.names if name in self._parameters]

    def _values(self, quantity: str) -> Iterator[float]:
        for setting in self._settings:
            for name in self._known(setting) if setting.quantity == quantity else ():
                if self._parameters[name] > 0:
                    yield self._parameters[name] * setting.names[name]

    def _limits(self) -> dict[str, float]:
        least = {each.quantity: min(self._values(each.quantity), default=math.inf) for each in self._settings}
        leaning = _LEVEL_ACCELERATION * math.tan(min(least["tilt"], math.radians(80)))
        least["max_acceleration"] = min(least["max_acceleration"], leaning)
        return {
            key: round(each, 3) for key, each in least.items() if key.startswith("max_") and each < math.inf
        }
