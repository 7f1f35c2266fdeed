"""Puts a mission's places into the world frame, and checks the whole of it against the vehicle."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config, VehicleConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector, moved
from camplan_ros.jit import Array
from camplan_ros.missions.geofence import Geofence
from camplan_ros.missions.georeference import Georeference
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.route import too_far
from camplan_ros.missions.steps import (
    WITH_PLACE,
    DriveOnHeading,
    FollowPath,
    GeoPoint,
    Home,
    LandStep,
    Orbit,
    Place,
    Spin,
    Step,
    TakeOffStep,
)

_SAG = 0.05  # metres by which an orbit's chords leave its circle


class NoGpsError(CamplanError):
    """The world frame has not been placed on the Earth."""


class Site:
    """`home` is in the mission's frame, which `world_from_frame` places."""

    def __init__(self, mission: Mission, georeference: Georeference) -> None:
        self.georeference, self.world_from_frame, self.home = georeference, np.eye(4), ZERO
        self.geofence = Geofence(mission.fences) if mission.fences else None
        self._mission = mission

    def set_home(self, vehicle: Vector) -> None:
        self.home = self.in_frame(vehicle)

    def in_frame(self, point: Vector) -> Vector:
        return as_vector(moved(np.linalg.inv(self.world_from_frame), point))

    def frame_of(self, place: Place) -> Array:
        """The 4x4 pose of the frame that it stays in."""
        return self.georeference.world_from(place) if isinstance(place, GeoPoint) else self.world_from_frame

    def located(self, place: Place, height: float) -> Vector:
        """In the world frame, and at `height` if it has none."""
        if isinstance(place, GeoPoint):
            (x, y), z = self.frame_of(place)[:2, 3], moved(self.world_from_frame, self.home)[2] + place.height
        else:
            x, y, z = moved(self.world_from_frame, np.nan_to_num(place))
        return float(x), float(y), height if math.isnan(place[2]) else float(z)

    def waypoints(self, step: Step, start: Vector) -> Array:
        """(N, 3) in the world frame, for a vehicle that comes from `start`. None, if it stays there."""
        if isinstance(step, Home):
            return np.array([self.located((*self.home[:2], math.nan), start[2])])
        if isinstance(step, FollowPath):
            points = moved(self.world_from_frame, np.nan_to_num(step.waypoints))
            points[np.isnan(step.waypoints[:, 2]), 2] = start[2]
            return points
        if not isinstance(step, WITH_PLACE):
            return np.empty((0, 3))
        place = self.located(step.place, start[2])
        return _circle(step, place, start) if isinstance(step, Orbit) else np.array([place])

    def tour(self, start: Vector) -> list[Array]:
        """The waypoints of each step of a round."""
        tour = []
        for step in self._mission.steps:
            tour.append(points := self.waypoints(step, start))
            start = as_vector(points[-1]) if len(points) else start
        return tour

    def check_gps(self, config: Config, now: float) -> None:
        """Raises CamplanError."""
        if (part := self._mission.needs_gps) and (trouble := self.georeference.trouble(config.gps, now)):
            raise NoGpsError(f"{part} needs GPS. {trouble}")

    def check_places(self, vehicle: Vector, config: Config) -> None:
        """Raises CamplanError."""
        fence = self.geofence
        fence_from_world = np.linalg.inv(self.frame_of(fence.origin)) if fence else np.eye(4)
        named = ((f"steps[{index}]", points) for index, points in enumerate(self.tour(vehicle)))
        for name, points in (("The vehicle", np.array([vehicle])), *named):
            if refusal := too_far(name, points, vehicle, config):
                raise CamplanError(refusal)
            some = points[:: len(points) // 200 + 1]
            if fence and (breach := fence.breached_at(moved(fence_from_world, some)[:, :2])):
                raise CamplanError(f"{name} is {breach}. Move the one or the other.")


def check_vehicle(mission: Mission, vehicle: VehicleConfig) -> None:
    """Raises CamplanError for the first step that it cannot do."""
    for index, step in enumerate(mission.steps):
        if inability := _inability(step, vehicle):
            raise CamplanError(f"steps[{index}] {inability}")


def _inability(step: Step, vehicle: VehicleConfig) -> str:
    if isinstance(step, (TakeOffStep, LandStep)) and (vehicle.wheeled or vehicle.virtual):
        name = "land" if isinstance(step, LandStep) else "take_off"
        return f"is {name}, which a vehicle.kind of {vehicle.kind} cannot do. Leave it out."
    if isinstance(step, Orbit) and step.radius < vehicle.min_turning_radius:
        return f"is an orbit of radius {step.radius:g} m, under vehicle.min_turning_radius. Widen it."
    if isinstance(step, Spin) and vehicle.min_turning_radius:
        return "is a spin, which an ackermann cannot do. Send a goal with a heading."
    if (
        isinstance(step, DriveOnHeading)
        and step.distance < 0
        and vehicle.wheeled
        and not vehicle.max_reverse_speed
    ):
        return "backs up, but vehicle.max_reverse_speed is 0. Raise that."
    return ""


def _circle(orbit: Orbit, center: Vector, start: Vector) -> Array:
    """From its point that is nearest to `start`."""
    first, sweep = math.atan2(start[1] - center[1], start[0] - center[0]), math.tau * orbit.laps
    count = math.ceil(abs(sweep) / (2 * math.acos(1 - _SAG / orbit.radius))) + 1
    angles = np.linspace(first, first + sweep, count)
    return center + orbit.radius * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
