"""How fast a path can be flown: slowly where it is narrow or bends. Paths are compared by their time."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import Vector, between, distance, dot, norm, row, set_row, sub, unit
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.planning.band import length_of
from camplan_ros.world.space import Space, gap_and_normal

SPEED = 3  # the column after x, y and z
CRAWL = 0.5  # metres a second that the bare margin allows
GAP_PER_SPEED = 0.05  # metres more for each metre a second above that
GENTLE = 0.6  # the share of the acceleration that a plan brakes or turns with
_JERK_TIME = 0.2  # seconds from no acceleration to the most
_ROOMIEST = 30.0  # metres a second; room for a faster camera would tear the band apart among obstacles
_MOST_POINTS = 120
_TIMED = 11.0  # metres of a path that are timed in detail; the rest is not relaxed yet


class Wheels(NamedTuple):
    fitted: bool = False
    sideways: bool = False
    reverse_speed: float = 0.0
    yaw_rate: float = 0.0
    turning_radius: float = 0.0


class Limits(NamedTuple):
    speed: float
    acceleration: float
    jerk: float
    wheels: Wheels = Wheels()
    climb_speed: float = math.inf
    descent_speed: float = math.inf
    vertical_acceleration: float = math.inf

    @staticmethod
    def of(config: Config) -> Limits:
        vehicle = config.vehicle
        speed, acceleration = float(vehicle.max_speed), float(vehicle.usable_acceleration)
        figures = min(vehicle.max_reverse_speed, speed), vehicle.max_yaw_rate, vehicle.min_turning_radius
        wheels = Wheels(vehicle.wheeled, vehicle.kind == "omni", *map(float, figures))
        jerk = min(acceleration / _JERK_TIME, vehicle.max_jerk or math.inf)
        vertical = vehicle.max_climb_speed, vehicle.max_descent_speed, vehicle.max_vertical_acceleration
        return Limits(speed, acceleration, jerk, wheels, *(float(each or math.inf) for each in vertical))


def comfortable_gap(space: Space, limits: Limits) -> float:
    """The gap, in metres, that lets the vehicle pass at full speed with room to spare."""
    broadside = max(space.body.side - space.radius, 0.0)  # paths count on its narrowest
    return broadside + space.margin + 0.25 + GAP_PER_SPEED * min(limits.speed, _ROOMIEST)


@kernel
def resampled(path: Array, length: float, spacing: float) -> tuple[Array, float]:
    """(N, 4) even points along the first `length` metres, about `spacing` apart; and their true spacing."""
    points = np.zeros((min(max(math.ceil(length / spacing), 1), _MOST_POINTS) + 1, 4))
    spacing, segment, passed = max(length / (len(points) - 1), 1e-6), 1, 0.0
    for index in range(len(points)):
        span = distance(row(path, segment - 1), row(path, segment))
        while segment < len(path) - 1 and passed + span < index * spacing:
            segment, passed = segment + 1, passed + span
            span = distance(row(path, segment - 1), row(path, segment))
        share = min((index * spacing - passed) / max(span, 1e-9), 1.0)
        set_row(points, index, between(row(path, segment - 1), row(path, segment), share))
    return points, spacing


@lean_kernel
def set_speeds(space: Space, points: Array, spacing: float, limits: Limits, error: float) -> None:
    """Give each point the speed that it allows, braking in time for the last, whose speed is given.

    `error` is how far the vehicle is off its setpoint, which narrows every gap.
    """
    gentle, roomy = GENTLE * limits.acceleration, space.margin + error + GAP_PER_SPEED * limits.speed
    for index in range(len(points) - 2, -1, -1):
        gap = gap_and_normal(space, row(points, index), roomy)[0]
        narrow = CRAWL + max(0.0, gap - space.margin - error) / GAP_PER_SPEED
        turning = math.sqrt(gentle / max(_curvature(points, index, spacing), 1e-9))
        braking = math.sqrt(points[index + 1, SPEED] ** 2 + 2 * gentle * spacing)
        points[index, SPEED] = min(limits.speed, narrow, turning, braking)


@lean_kernel
def _curvature(points: Array, index: int, spacing: float) -> float:
    """Over most of a metre either way, since the motion rounds off any shorter kink."""
    span = math.ceil(0.8 / max(spacing, 0.1))
    first, last = max(index - span, 0), min(index + span, len(points) - 1)
    if first == index:
        return 0.0
    here = row(points, index)
    cosine = dot(unit(sub(here, row(points, first))), unit(sub(row(points, last), here)))
    return math.acos(min(max(cosine, -1.0), 1.0)) / (span * spacing)


@kernel
def travel_time(space: Space, path: Array, velocity: Vector, limits: Limits) -> float:
    """About how many seconds `path` takes from the present `velocity`, the final stop aside."""
    total = length_of(path)
    points, spacing = resampled(path, min(total, _TIMED), 0.3)
    points[-1, SPEED] = limits.speed
    set_speeds(space, points, spacing, limits, 0.0)
    heading = unit(sub(row(points, min(5, len(points) - 1)), row(points, 0)))
    swerve = (norm(velocity) - dot(velocity, heading)) / (GENTLE * limits.acceleration)
    seconds = swerve + (total - min(total, _TIMED)) / limits.speed
    for index in range(1, len(points)):
        seconds += spacing / points[index, SPEED]
    return seconds
