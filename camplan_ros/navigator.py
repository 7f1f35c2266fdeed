"""Perception and Controller together: the library's front door."""

from __future__ import annotations

import logging
import math
from dataclasses import replace
from typing import Any

from camplan_ros.checks import checked_config, checked_degrees, checked_name, checked_number, checked_pose
from camplan_ros.config import Config
from camplan_ros.control.controller import Controller
from camplan_ros.control.global_route import GlobalRoute
from camplan_ros.control.pose_history import PoseHistory
from camplan_ros.jit import Array
from camplan_ros.missions.commands import Commands
from camplan_ros.missions.georeference import USUAL_ACCURACY
from camplan_ros.missions.steps import GeoPoint
from camplan_ros.missions.task_manager import TaskManager
from camplan_ros.perception.deskew import Sweep, checked_times
from camplan_ros.perception.pipeline import Perception
from camplan_ros.perception.scan import checked_points
from camplan_ros.routers.route_request import ASKED_EVERY
from camplan_ros.state import Setpoint, VehicleState
from camplan_ros.world.snapshot import Spheres

_LOG = logging.getLogger("camplan_ros")


class Navigator(Commands):
    """Takes scans and a target, and gives a setpoint at each `step`. It needs no ROS.

    All but a scan's points is in one world frame with z up, in metres, radians and seconds.
    Bad input raises CamplanError and changes nothing. Constructing one compiles its kernels,
    which takes minutes the first time and a second from then on.
    """

    def __init__(self, config: Config | None = None) -> None:
        config = Config() if config is None else checked_config(config)
        super().__init__(TaskManager(config))
        self._router = MapRouter(config) if config.map.file else None
        self._perception, self._controller = Perception(config), Controller(config, self._manager)
        self._poses, self._logged = PoseHistory(), {""}

    @property
    def config(self) -> Config:
        """The parameters in force."""
        return self._controller.config

    @property
    def obstacles(self) -> Spheres:
        """Every sphere that the vehicle is avoiding: `centers`, `radii` and `velocities`."""
        return self._perception.snapshot.obstacles

    @property
    def path(self) -> Array:
        """(K, 3): the waypoints ahead."""
        return self._controller.path

    @property
    def rays(self) -> Array:
        """(R, 2, 3): the ends of the path finder's latest rays, for drawing."""
        return self._controller.rays

    def observe(
        self, points: Any, world_from_sensor: Any, stamp: float, *, sensor: str = "points", times: Any = None
    ) -> None:
        """Take in a scan: (N, 3) `points` in the sensor's frame, x forward and z up, which may hold NaN.

        `world_from_sensor` is the sensor's 4x4 pose at `stamp`. `sensor` names one of several: a group
        under `sensors` in the parameters describes it, or else `sensor` does. `times` are the (N,) seconds
        from `stamp` to each point of a sweep; leave them out for a cloud that is deskewed already.
        """
        stamp, points = checked_number("stamp", stamp), checked_points(points)
        pose, sensor = checked_pose("world_from_sensor", world_from_sensor), checked_name("sensor", sensor)
        times = None if times is None else checked_times(times, len(points))
        position = yaw = sweep = None
        if self._poses.knows(stamp):
            position, yaw = self._poses.pose_at(stamp)
            sweep = None if times is None else Sweep.of(times, self._poses.sensor_motion(sensor, pose, stamp))
        snapshot = self._perception.observe(
            points, pose, stamp, sensor=sensor, body_position=position, body_yaw=yaw, sweep=sweep
        )
        for notice in {report.notice for report in snapshot.sensors} - self._logged:
            self._logged.add(notice)
            _LOG.warning("%s", notice)
        self._consult_map()

    def observe_spheres(
        self, centers: Any, radii: Any, velocities: Any, stamp: float, *, source: str = "spheres"
    ) -> None:
        """Take in all that a detector knows: (M, 3) `centers`, (M,) `radii`, and (M, 3) `velocities` or None.

        They replace the last from that `source`, which must keep sending, as a sensor must.
        """
        self._perception.observe_spheres(centers, radii, velocities, stamp, source=source)
        self._consult_map()

    def observe_fix(
        self, latitude: float, longitude: float, stamp: float, *, accuracy: float = USUAL_ACCURACY
    ) -> None:
        """Take in where GPS had the vehicle at `stamp`: degrees, and a sigma of its error in metres."""
        fix, stamp = GeoPoint(*checked_degrees(latitude, longitude), 0.0), checked_number("stamp", stamp)
        accuracy = abs(checked_number("accuracy", accuracy))
        if self._poses.knows(stamp):
            position = self._poses.pose_at(stamp)[0]
            self._manager.georeference.observe(fix, position, stamp, accuracy, self.config.gps)

    def intent(self) -> tuple[Array, Array]:
        """Times, and the (K, 3) places where the vehicle means to be then, for others to `observe_peer`."""
        return self._controller.intent()

    def observe_peer(self, name: str, times: Any, positions: Any, radius: float) -> None:
        """Keep apart from another vehicle, a ball of `radius` that will be at `positions` at `times`."""
        self._controller.peers.observe(name, times, positions, radius)

    def reconfigure(self, config: Config) -> None:
        """Replace every parameter in flight, so build `config` on `self.config.to_dict()`.

        Raises ConfigError for a change to one that can only be set at the start.
        """
        self._controller.reconfigure(checked_config(config))
        self._perception.config = config

    def step(self, state: VehicleState, now: float) -> Setpoint:
        """The setpoint for `now`. Call it `control.rate` times a second, from before the first scan."""
        odometry, rewinds = self._controller.odometry, self._controller.odometry.rewinds
        setpoint = self._controller.step(self._perception.snapshot, state, now)
        self._perception.forget_before(odometry.valid_since)
        if odometry.rewinds != rewinds:
            self._perception.reset()
        if odometry.jumped_at == now:
            self._poses = PoseHistory()
        if odometry.state:
            self._poses.add(odometry.state if self.config.vehicle.virtual else state, now)
        if not self._perception.snapshot.sensors and not self._controller.config.sensor.required:
            self._consult_map()
        trouble = self._controller.global_route.trouble
        return replace(setpoint, reason=f"{setpoint.reason} {trouble}") if trouble else setpoint

    def _consult_map(self) -> None:
        """The router works in the time of a scan, and in that of a step only where there are no scans."""
        if self._router:
            self._router.consult(self._controller.global_route)


class MapRouter:
    """Routes through `map.file`, in the caller's own time. Raises CamplanError."""

    def __init__(self, config: Config) -> None:
        from camplan_ros.files.maps import read_map  # These take a second, which only a map is worth.
        from camplan_ros.routers.route_planner import RoutePlanner, warm_up_routing

        prior = read_map(config.map)
        warm_up_routing(config.map.router)
        self._planner, self._asked_at = RoutePlanner(prior), -math.inf

    def consult(self, route: GlobalRoute) -> None:
        """Answer its request, if one is due."""
        if (request := route.request) and not 0 <= request.now - self._asked_at < ASKED_EVERY:
            self._asked_at = request.now
            route.take(self._planner.answer(request))
