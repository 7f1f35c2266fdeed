"""One scan: its checks, its valid returns, and how far it saw in each direction."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from camplan_ros.bounds import NO_RETURN, UNSEEN
from camplan_ros.checks import checked_number, checked_pose, checked_position
from camplan_ros.config import Config, SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import about_z, yaw_of
from camplan_ros.geometry.vectors import (
    Vector,
    as_vector,
    distance,
    dot,
    moved,
    norm,
    origin_of,
    row,
    set_row,
    to_world,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.deskew import Sweep, carried
from camplan_ros.perception.range_image import (
    BATCH,
    FINE_COLUMNS,
    FINE_ROWS,
    RangeImage,
    column_of,
    depths_round,
    flat_bins,
    flat_row,
    new_columns,
    polar_of,
    range_image,
    set_column,
)
from camplan_ros.world.body import Body, Facing, distance_to_body, reach_of
from camplan_ros.world.seen import COLUMNS, ROWS, FieldOfView

MAX_POINTS = 5_000_000
LONGEST_REACH = 30.0  # metres; farther returns only show that the space up to them is empty
DROPPED = -1  # in place of a bin
_PLANE = 0.05  # the z of a planar scan: the middle of a layer of voxels
_SKIN, _BALL_SKIN = 0.02, 0.08  # metres of range noise on the body's own returns; props reach a ball's edge
_TILT_ERROR = 0.012  # radians, of a mount and of odometry
_UNSURE_TILT = 0.3  # the share of its tilting during a sweep, by which that is misjudged
_FLYING = np.float32(0.15)  # metres from the returns of both neighbouring beams
_ADJACENT = np.float32(math.cos(0.02))  # of the angle to those
_MAST = 1.0  # metres above a wheeled body, within which what is over its footprint is its own


class ScanSetup(NamedTuple):
    """From where, and within which bounds, a scan was taken."""

    world_from_sensor: Array
    fov: FieldOfView
    min_range: float
    reach: float  # returns are kept to this range
    sure_reach: float  # and silence means open space to this one
    skin: float  # metres from the body, within which a return is its own
    tilt_error: float  # radians by which a return may be misplaced
    body: Vector  # the vehicle's position
    facing: Facing
    shape: Body
    planar: bool  # all of it has been levelled into one plane, and stands for upright columns
    lift: float  # metres from that plane up to the middle of the body


class Scan(NamedTuple):
    setup: ScanSetup
    beams: Array  # (N, 3): all that the sensor sent, in its own frame
    bins: Array  # (N,): the flattened bin of each that is a return within reach, or else DROPPED
    image: RangeImage
    depths: Array  # the nearest return round each bin: inf for none, 0 where the view is blocked
    returns: int  # valid returns, at any range
    blocked: int  # bins with a return from the body, or from too near

    @property
    def points(self) -> Array:
        """(K, 3): the returns within reach, in the world frame."""
        return _placed(self.beams, self.bins, self.setup.world_from_sensor)


def read_scan(
    points: Any,
    world_from_sensor: Any,
    body_position: Any,
    config: Config,
    body_yaw: float | None = None,
    view: SensorConfig | None = None,
    sweep: Sweep | None = None,
) -> Scan:
    """Check a scan, and drop its invalid returns and the vehicle's own body. Raises CamplanError."""
    points, pose = checked_points(points), checked_pose("world_from_sensor", world_from_sensor)
    body = pose[:3, 3] if body_position is None else body_position
    yaw = yaw_of(pose) if body_yaw is None else checked_number("body_yaw", body_yaw)
    setup = _setup(pose, checked_position("body_position", body), yaw, view or config.sensor, config)
    if sweep:
        points, setup = _deskewed(points, setup, sweep)
    if setup.planar:
        points, setup = _levelled(points, setup)
    bins = np.empty(len(points), np.int16)
    fine, blocked = np.full((FINE_COLUMNS, FINE_ROWS), np.inf, np.float32), np.zeros((COLUMNS, ROWS), bool)
    returns = _sort_into_bins(points.ravel(), setup, bins, fine.ravel(), blocked.ravel())
    if setup.planar:
        fine[:], blocked[:] = fine.min(axis=1, keepdims=True), blocked.any(axis=1, keepdims=True)
    image = range_image(fine, setup.planar)
    depths = depths_round(image.nearest, blocked, image.row_gap)
    return Scan(setup, points, bins, image, depths, returns, int(np.count_nonzero(blocked)))


def _setup(pose: Array, body: Vector, yaw: float, sensor: SensorConfig, config: Config) -> ScanSetup:
    planar, middle, half = sensor.vertical_fov == 0, sensor.vertical_fov_center, sensor.vertical_fov / 2
    if planar and not config.vehicle.wheeled:
        raise CamplanError(f"The scan is planar, but a {config.vehicle.kind} needs a sensor that sees in 3D.")
    # Straight up and straight down are no edges of a view that includes them.
    lowest = -math.pi if planar or middle - half < -1.57 else middle - half
    highest = math.pi if planar or middle + half > 1.57 else middle + half
    view, reach = (
        FieldOfView(sensor.horizontal_fov / 2, lowest, highest),
        min(sensor.max_range, LONGEST_REACH),
    )
    facing, shape = (math.cos(yaw), math.sin(yaw)), Body.of(config.vehicle)
    skin = _SKIN if config.vehicle.wheeled else min(_BALL_SKIN, float(config.safety.margin))
    ranges = float(sensor.min_range), float(reach), float(reach)
    return ScanSetup(pose, view, *ranges, skin, _TILT_ERROR, body, facing, shape, planar, 0.0)


def _deskewed(points: Array, setup: ScanSetup, sweep: Sweep) -> tuple[Array, ScanSetup]:
    """The scan as it would be taken in an instant, in the middle of the sweep."""
    middle = sweep.middle_pose
    points = _straightened(points, setup, sweep, np.linalg.inv(middle) @ sweep.poses)
    motion = middle @ np.linalg.inv(setup.world_from_sensor)
    yaw = math.atan2(setup.facing[1], setup.facing[0]) + yaw_of(motion)
    body, facing = as_vector(moved(motion, setup.body)), (math.cos(yaw), math.sin(yaw))
    tilting = math.hypot(*(sweep.poses[-1, :3, :3] @ sweep.poses[0, :3, :3].T)[:2, 2])
    error = setup.tilt_error + _UNSURE_TILT * tilting
    return points, setup._replace(world_from_sensor=middle, body=body, facing=facing, tilt_error=error)


@kernel
def _straightened(points: Array, setup: ScanSetup, sweep: Sweep, middle_from_sensor: Array) -> Array:
    """What is no return, too near, or the vehicle's own travels with the sensor, and so stays as it is."""
    straight, flat, near = points.copy(), points.ravel(), _own_range(setup)
    per_second = 1.0 / max(sweep.last - sweep.first, 1e-9)
    for index in range(len(points)):
        point = row(points, index)
        depth = norm(point)
        if NO_RETURN < depth < math.inf and not (depth < near and _is_own(setup, flat, index, depth)):
            share = (sweep.times[index] - sweep.first) * per_second
            set_row(straight, index, carried(middle_from_sensor, share, point))
    return straight


def _levelled(points: Array, setup: ScanSetup) -> tuple[Array, ScanSetup]:
    """The scan as an upright laser would take it in _PLANE, whatever its mount and the vehicle's height."""
    tilted, level = setup.world_from_sensor, np.eye(4)
    level[:3, :3], level[:3, 3] = about_z(yaw_of(tilted)), (*tilted[:2, 3], _PLANE)
    flattening = tilted[:3, :3].T @ level[:3, :3] * (1.0, 1.0, 0.0)
    (x, y, z), foot = setup.body, _PLANE - setup.shape.height / 2
    with np.errstate(invalid="ignore", over="ignore"):
        points = (points @ flattening).astype(np.float32)
    return points, setup._replace(world_from_sensor=level, body=(x, y, foot), lift=z - foot)


def checked_points(points: Any) -> Array:
    try:
        array = np.asarray(points)
    except ValueError as error:
        raise CamplanError(f"points must be an (N, 3) array of numbers: {error}") from error
    if array.size == 0:
        return np.empty((0, 3), np.float32)
    if array.ndim != 2 or array.shape[1] != 3 or array.dtype.kind not in "fiu":
        raise CamplanError(
            f"points has shape {array.shape} and type {array.dtype}; give (N, 3) numbers: x, y, z."
        )
    if len(array) > MAX_POINTS:
        raise CamplanError(
            f"The cloud has {len(array):,} points, past the limit of {MAX_POINTS:,}. Thin it first."
        )
    with np.errstate(over="ignore"):
        return np.require(array, np.float32, ["C", "W", "A", "E"])


@lean_kernel
def gap_to_body(setup: ScanSetup, point: Vector) -> float:
    return distance_to_body(setup.shape, setup.body, setup.facing, point)


@kernel
def _sort_into_bins(flat: Array, setup: ScanSetup, bins: Array, fine: Array, blocked: Array) -> int:
    """Fill the three flat arrays, and count the valid returns."""
    beams, depths, returns = new_columns(BATCH), np.empty(BATCH, np.float32), 0
    fine_bins = np.empty(BATCH, np.uint16)
    for first in range(0, len(bins), BATCH):
        batch, their_bins = flat[3 * first : 3 * (first + BATCH)], bins[first : first + BATCH]
        _measure(batch, beams, depths, their_bins, fine_bins)
        returns += _sift(batch, depths, setup, their_bins, blocked)
        _drop_flying_pixels(beams, depths[: len(their_bins)], their_bins)
        _lower_each(fine, fine_bins[: len(their_bins)], depths)
    return returns


@lean_kernel
def _measure(flat: Array, beams: Array, depths: Array, bins: Array, fine_bins: Array) -> None:
    for index in range(len(bins)):
        set_column(beams, index, flat_row(flat, index))
    for index in range(len(bins)):
        depths[index], azimuth, elevation = polar_of(column_of(beams, index))
        bins[index], fine_bins[index] = flat_bins(azimuth, elevation)


@lean_kernel
def _sift(flat: Array, depths: Array, setup: ScanSetup, bins: Array, blocked: Array) -> int:
    near, reach, nothing = np.float32(_own_range(setup)), np.float32(setup.reach), np.float32(math.inf)
    near_ones = returns = np.int32(0)
    for index in range(len(bins)):
        depths[index] = depths[index] if depths[index] > np.float32(NO_RETURN) else nothing
        near_ones += depths[index] < near
    for index in range(len(bins) if near_ones else 0):
        if depths[index] < near and _is_own(setup, flat, index, depths[index]):
            blocked[np.uint16(bins[index])], depths[index] = True, nothing
    for index in range(len(bins)):
        returns += depths[index] < nothing
        bins[index] = DROPPED if depths[index] > reach else bins[index]
    return int(returns)


@lean_kernel
def _drop_flying_pixels(beams: Array, depths: Array, bins: Array) -> None:
    """A beam that straddles an edge returns from between the two surfaces, and would close a door."""
    for index in range(len(depths) - 4):
        before, here, after = depths[index + 1], depths[index + 2], depths[index + 3]
        near, far = min(before, after), max(before, after)
        beside = max(abs(before - depths[index]), abs(depths[index + 4] - after))
        floats = (min(here - near, far - here) > max(beside + beside, _FLYING)) & (far < np.float32(math.inf))
        own, least = column_of(beams, index + 2), _ADJACENT * here
        follows = dot(column_of(beams, index + 1), own) > least * before
        precedes = dot(column_of(beams, index + 3), own) > least * after
        bins[index + 2] = DROPPED if floats & follows & precedes else bins[index + 2]


@lean_kernel
def _lower_each(fine: Array, bins: Array, depths: Array) -> None:
    """Neighbours share a bin, and would each wait for the last one's write. So four runs take turns."""
    quarter = len(bins) // 4
    for index in range(quarter):
        for each in (index, index + quarter, index + 2 * quarter, index + 3 * quarter):
            _lower(fine, bins[np.uint32(each)], depths[np.uint32(each)])
    for index in range(4 * quarter, len(bins)):
        _lower(fine, bins[index], depths[index])


@lean_kernel
def _lower(depths: Array, direction: int, depth: float) -> None:
    depths[direction] = min(depths[direction], depth)


@lean_kernel
def _own_range(setup: ScanSetup) -> float:
    """Metres from the sensor, beyond which no return is too near or the vehicle's own."""
    to_body, height = distance(origin_of(setup.world_from_sensor), setup.body), setup.shape.height
    return max(
        to_body + reach_of(setup.shape) + (height + _MAST) * (height > 0) + setup.skin, setup.min_range
    )


@lean_kernel
def _is_own(setup: ScanSetup, flat: Array, index: int, depth: float) -> bool:
    x, y, z = to_world(setup.world_from_sensor, flat_row(flat, index))
    lowered = x, y, z - _MAST * (setup.shape.height > 0)
    return depth < max(setup.min_range, 2 * UNSEEN) or gap_to_body(setup, lowered) < setup.skin


@kernel
def _placed(beams: Array, bins: Array, world_from_sensor: Array) -> Array:
    points, count = np.empty((len(beams), 3)), 0
    for index in range(len(beams)):
        if bins[index] != DROPPED:
            set_row(points, count, to_world(world_from_sensor, row(beams, index)))
            count += 1
    return points[:count]
