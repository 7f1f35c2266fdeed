"""Looks for parts of the vehicle that the sensor sees, but that stick out of the vehicle's stated shape."""

from __future__ import annotations

import math

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from camplan_ros.config import Config, VehicleConfig
from camplan_ros.jit import Array
from camplan_ros.tools.doctor.capture import Fault, Findings, Unchecked, rounded
from camplan_ros.tools.doctor.scans import BAND, PlacedScan, turn_among
from camplan_ros.world.body import Body

_SKIN = 0.02  # metres outside the shape, up to which Perception takes a return for the vehicle's own
_NEAR = 0.5  # metres beyond the stated shape, within which a part is looked for
_LINK = 0.15  # metres between returns of one thing
_CELL = 0.02  # metres
_SAME_PLACE = 0.06  # metres
_STEADY = 0.6  # share of the scans that show a part; a propeller is not in all
_LEAST_SCANS = 3
_MOVED, _TURNED = 0.25, 0.5  # metres or radians, after which the scene has left its place beside the vehicle


def check_own_body(topic: str, scans: list[PlacedScan], config: Config) -> Findings:
    if len(scans) < _LEAST_SCANS:
        return
    body = Body.of(config.vehicle)
    parts = _steady([_loose_things(scan, body) for scan in scans])
    if not len(parts):
        return
    gaps = _gaps(parts, body)
    place = ", ".join(f"{rounded(each, 2):.2f}" for each in parts[np.argmax(gaps)])
    what = f"up to {gaps.max():.2f} m outside the vehicle's stated shape, at ({place}) ahead, left and up"
    settings = _shape_round(parts, config.vehicle)
    if _has_moved(scans):
        text = f"{topic} shows a part of the vehicle {what}. The node takes it for an obstacle."
        yield Fault("body", text, "Filter it out of the sensor's messages, or set", settings)
    elif gaps.min() < config.safety.margin:
        text = f"{topic} shows something that comes within safety.margin, and reaches {what}."
        yield Fault(
            "body", text, "Move it away, or if it is part of the vehicle, set", settings, is_sure=False
        )
    else:
        yield Unchecked("body", f"{topic} shows something {what}. Move the vehicle to tell if it is its own.")


def _loose_things(scan: PlacedScan, body: Body) -> Array:
    """Returns near the vehicle, in the level frame of its heading, that are neither ground nor a wall."""
    points = scan.world_points
    if scan.ground:
        points = points[scan.ground.heights(points) > BAND]
    points = (points - scan.world_from_body[:3, 3]) @ scan.world_from_heading
    if scan.planar:
        points[:, 2] = 0.0
    gaps = _gaps(points, body)
    points = points[(gaps > _SKIN) & (gaps < _NEAR + 2 * _LINK)]
    points = points[np.unique(np.floor(points / _CELL), axis=0, return_index=True)[1]]
    if not len(points):
        return points
    things = _things(points)
    return points[~np.isin(things, things[_gaps(points, body) > _NEAR])]


def _things(points: Array) -> Array:
    """For each point, the number of the connected thing that it belongs to."""
    cells, cell_of = np.unique(np.floor(points / (_LINK / 2)), axis=0, return_inverse=True)
    first, second = cKDTree(cells).query_pairs(2.5, output_type="ndarray").T
    links = coo_matrix((np.ones(len(first)), (first, second)), shape=(len(cells), len(cells)))
    return connected_components(links, directed=False)[1][cell_of.ravel()]


def _steady(scans: list[Array]) -> Array:
    points = np.concatenate(scans)
    shown = sum(cKDTree(scan).query(points)[0] < _SAME_PLACE for scan in scans if len(scan))
    return points[shown >= _STEADY * len(scans)] if len(points) else points


def _gaps(points: Array, body: Body) -> Array:
    """As `distance_to_body`, which would have to be compiled."""
    if body.height == 0:
        return np.linalg.norm(points, axis=1) - body.rounding
    x, y, z = points.T
    past_end, past_side = np.maximum(x - body.ahead, -body.behind - x), np.abs(y) - body.side
    level = np.hypot(past_end.clip(0), past_side.clip(0)) - body.rounding
    return np.hypot(level.clip(0), (z - body.height).clip(0))


def _has_moved(scans: list[PlacedScan]) -> bool:
    """Whether no one pose holds enough of the scans for the scene to pass for steady."""
    positions = np.array([scan.world_from_body[:3, 3] for scan in scans])
    together = np.linalg.norm(positions - positions[:, None], axis=2) < _MOVED
    return bool((together & (turn_among(scans) < _TURNED)).mean(axis=1).max() < _STEADY)


def _shape_round(parts: Array, vehicle: VehicleConfig) -> dict[str, float]:
    """The sizes that must grow for the vehicle to hold `parts`."""
    x, y, z = parts.T
    if not vehicle.wheeled:
        needed = {"radius": np.linalg.norm(parts, axis=1).max()}
    elif vehicle.length:
        needed = {"length": 2 * np.abs(x - vehicle.offset).max(), "width": 2 * np.abs(y).max()}
    else:
        needed = {"radius": np.hypot(x, y).max()}
    if vehicle.wheeled and z.max() > vehicle.standing_height:
        needed["height"] = z.max()
    return {
        f"vehicle.{key}": math.ceil(100 * (size + _SKIN)) / 100
        for key, size in needed.items()
        if size > getattr(vehicle, key)
    }
