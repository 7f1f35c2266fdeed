"""The `mount` parameters that give a sensor a pose."""

from __future__ import annotations

import math

from camplan_ros.config import Config
from camplan_ros.geometry.angles import yaw_of
from camplan_ros.jit import Array
from camplan_ros.tools.doctor.findings import rounded
from camplan_ros.tools.doctor.glimpse import Sighting


def mount_settings(sighting: Sighting, body_from_sensor: Array, config: Config) -> dict[str, float | str]:
    """Those that differ from `config`. The 4x4 pose is the sensor's with x forward."""
    child_from_body = sighting.child_from_body  # A mount is given in the odometry's child frame.
    turn, (x, y, z) = child_from_body @ body_from_sensor[:3, :3], child_from_body @ body_from_sensor[:3, 3]
    yaw = yaw_of(turn)
    pitch = math.atan2(-turn[2, 0], math.hypot(turn[0, 0], turn[1, 0]))
    left = turn.T @ (-math.sin(yaw), math.cos(yaw), 0)  # defined even for a sensor that looks straight down
    pose = {"x": x, "y": y, "z": z, "roll": math.atan2(-left[2], left[1]), "pitch": pitch, "yaw": yaw}
    values: dict[str, float | str] = {"frame": sighting.glimpses[-1].frame}
    values |= {key: rounded(value) for key, value in pose.items()}
    named = {f"{sighting.stream.mount_group}.{key}": value for key, value in values.items()}
    return {name: value for name, value in named.items() if value != config.to_dict()[name]}
