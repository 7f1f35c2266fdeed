"""Each thing that can hold a vehicle back, in words: its place, its measure, and the parameter at stake."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.angles import turned
from camplan_ros.geometry.vectors import Vector, along, as_vector, sub, unit
from camplan_ros.jit import Array
from camplan_ros.missions.task import Context
from camplan_ros.planning.widest_gap import Gap, room_at
from camplan_ros.state import Obstruction
from camplan_ros.world.fence import Fence, fence_gap, nearest_zone
from camplan_ros.world.flat import footprint_gap
from camplan_ros.world.movers import distance_to_movers
from camplan_ros.world.seen import is_seen
from camplan_ros.world.space import Space, free_length, ground_gap
from camplan_ros.world.surfaces import PADDING, unpadded

_BEARINGS = (
    *("ahead", "ahead on the left", "to the left", "behind on the left"),
    *("behind", "behind on the right", "to the right", "ahead on the right"),
)
_SIDES = tuple(f"{end}_{axis}" for end in ("min", "max") for axis in "xyz")
_STEERING = 0.05  # metres on each side of a gap, for the bulge of its spheres and for straying


def narrow_gap(gap: Gap, which: str, context: Context) -> Obstruction:
    """`which` names it, as in "The widest gap"."""
    config, space = context.config, context.space
    half, size = _half_width(config)
    needed, where = half + config.safety.margin, _where(gap.middle, context)
    spare = space.radius + space.margin + PADDING + _STEERING - needed
    near = along(gap.middle, gap.across, -gap.room)
    if gap.is_fenced:
        text = (
            f"{which}, {where}, is beside {_side_of(space.fence, gap.middle)}, and leaves {gap.room:.2f} m "
            f"from the {_noun(config)}'s middle; it needs {needed:.2f} m (its size plus safety.margin), "
            f"and {spare:.2f} m more to steer through."
        )
        return _at(gap.middle, near, gap.room, text)
    text = (
        f"{which}, {where}, is {2 * gap.room:.2f} m; the {_noun(config)} needs {2 * needed:.2f} m "
        f"({size} plus twice safety.margin), and {2 * spare:.2f} m more to steer through."
    )
    if gap.room > needed + spare:
        text += f" {_no_way_through(config)}"
    span = np.array([near, along(gap.middle, gap.across, gap.room)])
    return Obstruction(np.array(gap.middle), span, 2 * gap.room, text)


def enclosure(goal: Vector, least: float | None, context: Context) -> Obstruction:
    """No way has even the `least` metres of room; or with None, it is not known whether one has."""
    half, size = _half_width(context.config)
    place, needed = first_contact(goal, context), 2 * (half + context.config.safety.margin)
    finding = (
        "No gap was found" if least is None else f"There is no gap of even {2 * (least + PADDING):.2f} m"
    )
    text = (
        f"The straight way ends {_where(place, context)}. {finding} to go round by; the "
        f"{_noun(context.config)} needs {needed:.2f} m ({size} plus twice safety.margin)."
    )
    return _at(place, context.setpoint, 0.0, text)


def unused_room(goal: Vector, context: Context) -> Obstruction:
    place = first_contact(goal, context)
    text = f"The straight way ends {_where(place, context)}. A way round has room. "
    return _at(place, context.setpoint, 0.0, text + _no_way_through(context.config))


def nearest_thing(context: Context) -> Obstruction:
    space, here = unpadded(context.space), context.setpoint
    room, away = room_at(space, here)
    gap = footprint_gap(space, here, context.yaw, room) if space.flat else room - space.radius
    place = along(here, away, -room)
    text = (
        f"{_thing_at(space, here, context.config).capitalize()}, {_where(place, context)}, is "
        f"{max(gap, 0.0):.2f} m from the {_noun(context.config)}, which {_keeps(context)}."
    )
    return _at(place, here, gap, text)


def nearest_mover(context: Context) -> Obstruction:
    space, here = context.space, context.setpoint
    gaps = [distance_to_movers(space.movers[[each]], here, 0.0) for each in range(len(space.movers))]
    place, gap = as_vector(space.movers[np.argmin(gaps), :3]), max(min(gaps) - space.radius, 0.0)
    text = (
        f"The nearest, {_where(place, context)}, is {gap:.1f} m from the {_noun(context.config)}, "
        f"which {_keeps(context)} from wherever it may go."
    )
    return _at(place, here, gap, text)


def fence_at_hand(context: Context) -> Obstruction:
    fence, here = context.space.fence, context.setpoint
    text = f"The {_noun(context.config)} is at the limit that {_side_of(fence, here)} sets."
    return _at(here, here, 0.0, text)


def unseen_space(way: Array, context: Context) -> Obstruction:
    """The first of the (K, 3) points on the `way` that has not been seen; or else the flanks."""
    config, here = context.config, context.setpoint
    beyond = (point for point in map(as_vector, way) if math.dist(point, here) > context.space.radius)
    place = next((point for point in beyond if not is_seen(context.space.seen, point)), None)
    what = f"The space {_where(place, context)}" if place else f"The space beside the {_noun(config)}"
    text = (
        f"{what} has not been seen. It is hidden, or outside sensor.horizontal_fov, sensor.vertical_fov, "
        "sensor.min_range or sensor.max_range."
    )
    return _at(place or here, here, 0.0, text)


def taken_target(target: Vector, context: Context) -> Obstruction:
    space, config = unpadded(context.space), context.config
    (room, away), (half, size) = room_at(space, target), _half_width(config)
    radius = size.removeprefix("twice ") if size.startswith("twice") else f"half of {size},"
    thing, nearness = (
        _thing_at(space, target, config),
        f"{room:.2f} m from the surface of" if room > PADDING else "in",
    )
    text = (
        f"The target, {_where(target, context)}, is {nearness} {thing}; "
        f"the {_noun(config)} needs {half + config.safety.margin:.2f} m ({radius} plus safety.margin)."
    )
    return _at(target, along(target, away, -max(room, 0.0)), room, text)


def fenced_target(target: Vector, context: Context) -> Obstruction:
    fence = context.space.fence
    beyond = -fence_gap(fence, target, 0.0)
    text = (
        f"The target, {_where(target, context)}, is {beyond:.2f} m past the limit that "
        f"{_side_of(fence, target)} sets."
    )
    return _at(target, context.setpoint, beyond, text)


def _at(place: Vector, other_end: Vector, measure: float, text: str) -> Obstruction:
    return Obstruction(np.array(place), np.array([place, other_end]), measure, text)


def _where(place: Vector, context: Context) -> str:
    """As in "2.1 m ahead"."""
    forward, left, up = turned(sub(place, context.setpoint), -context.yaw)
    bearing = _BEARINGS[round(math.atan2(left, forward) / math.tau * 8) % 8]
    if abs(up) > 1.5 * math.hypot(forward, left):
        bearing = "above" if up > 0 else "below"
    return f"{math.hypot(forward, left, up):.1f} m {bearing}"


def _noun(config: Config) -> str:
    return "robot" if config.vehicle.wheeled else "camera" if config.vehicle.virtual else "drone"


def _half_width(config: Config) -> tuple[float, str]:
    """Metres, and the parameter that gives the whole width."""
    vehicle = config.vehicle
    if not (vehicle.wheeled and vehicle.length):
        is_a_ball = vehicle.body_radius == vehicle.radius
        return vehicle.body_radius, "twice vehicle.radius" if is_a_ball else "the ball round its box"
    if vehicle.kind == "omni" and vehicle.length < vehicle.width:
        return vehicle.length / 2, "vehicle.length"
    return vehicle.width / 2, "vehicle.width"


def _keeps(context: Context) -> str:
    margin = context.config.safety.margin
    more = context.space.margin - margin
    straying = f", and {more:.2f} m more as it strays from its setpoint" if more >= 0.01 else ""
    return f"keeps {margin:g} m (safety.margin){straying}"


def _no_way_through(config: Config) -> str:
    if not config.vehicle.wheeled:
        return "It is too winding to find, or steeper than sensor.vertical_fov shows. Send a route along it."
    turning = "vehicle.min_turning_radius" if config.vehicle.min_turning_radius else "vehicle.length"
    return f"The robot found no way to steer through it ({turning}, vehicle.max_reverse_speed)."


def first_contact(goal: Vector, context: Context, beyond: float = 0.0) -> Vector:
    """Where the straight way to the `goal` is shut, or some metres `beyond` that."""
    here, space = context.setpoint, context.space
    direction, length = unit(sub(goal, here)), math.dist(goal, here)
    free = free_length(space._replace(optimism=0.0), here, direction, length, 0.0, False)
    return along(here, direction, min(free + space.radius + space.margin + beyond, length))


def _thing_at(space: Space, point: Vector, config: Config) -> str:
    room, zones = room_at(space, point)[0] + 1e-6, space.fence.zones
    if ground_gap(space, point) + space.radius < room:
        return "the ground"
    if nearest_zone(space.fence._replace(zones=zones[: len(config.fence.keep_out) // 3]), point)[0] < room:
        return "a zone of fence.keep_out"
    return "a place to keep out of" if nearest_zone(space.fence, point)[0] < room else "an obstacle"


def _side_of(fence: Fence, point: Vector) -> str:
    """The parameter of the side that is nearest, or farthest overstepped. A flat fence has no top."""
    local = np.array(turned(sub(point, (fence.x, fence.y, 0.0)), -math.atan2(fence.sin, fence.cos)))
    gaps = np.concatenate([local - fence.low, fence.high - local])
    if fence.low[2] == fence.high[2] == 0.0:
        gaps[2::3] = math.inf
    return f"fence.{_SIDES[gaps.argmin()]}"
