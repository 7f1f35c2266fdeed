"""Checks on the arguments that users pass. Each returns the value in the form that the core takes."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any

import numpy as np

from camplan_ros.bounds import FARTHEST
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError, ConfigError
from camplan_ros.jit import Array
from camplan_ros.state import VehicleState

MAX_WAYPOINTS = MAX_SPHERES = MAX_BOXES = 20_000
MAX_TRAJECTORY = 100  # points
_LARGEST_RADIUS = _FASTEST = 1000.0


def checked_number(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise CamplanError(f"{name} is {value!r}, but must be a finite number.")
    return float(value)


def checked_state(state: Any) -> VehicleState:
    """Its numbers need not be finite: that is a fault of the odometry, on which the vehicle stops."""
    try:
        position, velocity = (np.array(each, float).reshape(3) for each in (state.position, state.velocity))
        stamp = None if state.stamp is None else float(state.stamp)
        return VehicleState(position, velocity, float(state.yaw), float(state.yaw_rate), stamp)
    except (AttributeError, TypeError, ValueError) as error:
        raise CamplanError(
            f"state is {state!r}, but must be a VehicleState of numbers and 3-vectors."
        ) from error


def checked_name(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise CamplanError(f"{name} is {value!r}, but must be text. Give its name.")
    return value


def checked_position(name: str, value: Any) -> tuple[float, float, float]:
    numbers = _numbers(value)
    if numbers.size != 3:
        raise CamplanError(f"{name} is {value!r}, but must be three numbers: x, y and z in metres.")
    x, y, z = numbers.ravel().tolist()
    if not all(abs(each) <= FARTHEST for each in (x, y, z)):
        raise CamplanError(
            f"{name} is ({x:g}, {y:g}, {z:g}), but must be finite, within {FARTHEST:g} m of 0."
        )
    return x, y, z


def checked_velocity(value: Any) -> tuple[float, float, float]:
    numbers = _numbers(value)
    if numbers.size != 3 or not (np.abs(numbers) <= _FASTEST).all():
        raise CamplanError(
            f"The velocity is {value!r}, but must be forward, left and up: finite, and in m/s."
        )
    forward, left, up = numbers.ravel().tolist()
    return forward, left, up


def checked_degrees(latitude: Any, longitude: Any) -> tuple[float, float]:
    if (
        abs(checked_number("The latitude", latitude)) > 90
        or abs(checked_number("The longitude", longitude)) > 180
    ):
        raise CamplanError(
            f"The latitude and longitude are {latitude} and {longitude}, but must be within 90° and 180°."
        )
    return float(latitude), float(longitude)


def checked_waypoints(value: Any) -> Array:
    waypoints = _numbers(value)
    if waypoints.ndim != 2 or waypoints.shape[1] != 3 or not 0 < len(waypoints) <= MAX_WAYPOINTS:
        raise CamplanError(
            f"The route has shape {waypoints.shape}, but must be 1 to {MAX_WAYPOINTS:,} rows of x, y and z."
        )
    for index in np.flatnonzero(~(np.abs(waypoints) <= FARTHEST).all(axis=1)):
        checked_position(f"Waypoint {index}", waypoints[index])
    return waypoints


def checked_spheres(centers: Any, radii: Any, velocities: Any) -> Array:
    """(M, 7): centres, radii and velocities, which are zero if None."""
    centers, radii = _numbers(centers), _numbers(radii)
    centers = centers if centers.size else np.empty((0, 3))
    velocities = np.zeros_like(centers) if velocities is None or not len(centers) else _numbers(velocities)
    count = len(centers)
    if (centers.shape, radii.shape, velocities.shape) != (
        (count, 3),
        (count,),
        (count, 3),
    ) or count > MAX_SPHERES:
        raise CamplanError(
            f"The spheres' centres, radii and velocities have shapes {centers.shape}, {radii.shape} and "
            f"{velocities.shape}, but must be numbers: (M, 3), (M,) and (M, 3), for M up to {MAX_SPHERES:,}."
        )
    spheres = np.column_stack([centers, radii, velocities])
    valid = (np.abs(spheres) <= (*[FARTHEST] * 3, _LARGEST_RADIUS, *[_FASTEST] * 3)).all(axis=1) & (
        radii >= 0
    )
    for index in np.flatnonzero(~valid):
        raise CamplanError(
            f"Sphere {index} is {spheres[index].tolist()} (x, y, z, radius, vx, vy, vz), but must be finite, "
            f"with a radius from 0 to {_LARGEST_RADIUS:g} m and speeds up to {_FASTEST:g} m/s."
        )
    return spheres


def checked_boxes(value: Any) -> Array:
    """(M, 2, 3): the lowest and the highest corner of each. None is no boxes."""
    if value is None or (isinstance(value, list | tuple) and not value):
        return np.empty((0, 2, 3))
    boxes = _numbers(value)
    if boxes.shape[1:] != (2, 3) or len(boxes) > MAX_BOXES:
        raise CamplanError(
            f"The boxes have shape {boxes.shape}, but must be numbers, (M, 2, 3), for M up to {MAX_BOXES:,}: "
            "the lowest and the highest corner of each."
        )
    valid = (np.abs(boxes) <= FARTHEST).all(axis=1) & (boxes[:, 0] <= boxes[:, 1])
    for index in np.flatnonzero(~valid.all(axis=1)):
        raise CamplanError(
            f"Box {index} is {boxes[index].tolist()}, but must be finite, with its lowest corner first."
        )
    return boxes


def checked_trajectory(times: Any, positions: Any, radius: Any) -> tuple[Array, Array, float]:
    times, positions = _numbers(times), _numbers(positions)
    shaped = times.ndim == 1 and len(times) <= MAX_TRAJECTORY and positions.shape == (len(times), 3)
    if not (
        shaped
        and np.isfinite(times).all()
        and (np.diff(times) > 0).all()
        and (np.abs(positions) <= FARTHEST).all()
    ):
        raise CamplanError(
            f"A peer's trajectory has times of shape {times.shape} and positions of shape {positions.shape}, "
            f"but must have up to {MAX_TRAJECTORY} finite times that rise, and a finite x, y and z for each."
        )
    if not 0 <= checked_number("A peer's radius", radius) <= _LARGEST_RADIUS:
        raise CamplanError(f"A peer's radius is {radius}, but must be from 0 to {_LARGEST_RADIUS:g} m.")
    return times, positions, float(radius)


def checked_mesh(vertices: Any, triangles: Any) -> Array:
    """(T, 3, 3): the corners of each triangle."""
    vertices, triangles = _numbers(vertices), _numbers(triangles)
    if not all(array.ndim == 2 and array.shape[1] == 3 and len(array) for array in (vertices, triangles)):
        raise CamplanError(
            f"The mesh's vertices and triangles have shapes {vertices.shape} and {triangles.shape}, but must "
            "be numbers, (N, 3) and (T, 3), and not empty. Split other polygons into triangles."
        )
    for index in np.flatnonzero(~(np.abs(vertices) <= FARTHEST).all(axis=1)):
        checked_position(f"Vertex {index}", vertices[index])
    valid = (triangles >= 0) & (triangles < len(vertices)) & (triangles == triangles.round())
    for index in np.flatnonzero(~valid.all(axis=1)):
        raise CamplanError(
            f"Triangle {index} is {triangles[index].tolist()}, but must be indices of vertices: "
            f"whole numbers from 0 to {len(vertices) - 1}."
        )
    return vertices[triangles.astype(int)]


def checked_pose(name: str, value: Any) -> Array:
    pose = _numbers(value)
    if pose.shape == (4, 4) and _is_rigid(pose.tolist()):
        return pose
    raise CamplanError(
        f"{name} is {value!r}, but must be a finite 4x4 pose: "
        "a rotation, a translation in the last column, and a last row of 0 0 0 1."
    )


def _is_rigid(pose: list[list[float]]) -> bool:
    """In plain Python: on so few numbers NumPy takes ten times as long, at every scan."""
    (a, b, c, x), (d, e, f, y), (g, h, i, z), last = pose
    lengths = a * a + b * b + c * c - 1, d * d + e * e + f * f - 1, g * g + h * h + i * i - 1
    angles = a * d + b * e + c * f, a * g + b * h + c * i, d * g + e * h + f * i
    return (
        all(abs(error) < 0.01 for error in (*lengths, *angles))
        and a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) > 0
        and all(abs(value) <= FARTHEST for value in (x, y, z))
        and math.dist(last, (0, 0, 0, 1)) < 1e-6
    )


def _numbers(value: Any) -> Array:
    """A copy of `value` as floats; empty if it is no array of numbers."""
    try:
        return np.array(value, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)


def checked_config(config: object) -> Config:
    if not isinstance(config, Config):
        raise ConfigError(f"config is {config!r}, but must be a Config. Use Config.from_dict.")
    return config
