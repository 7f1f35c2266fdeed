"""Pairs each LaserScan with its scanner's pose at the time of each beam."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from camplan_ros.config import SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.angles import about_z
from camplan_ros.jit import Array
from camplan_ros.messages.cloud_queue import CloudQueue, Taken
from camplan_ros.messages.laser_misses import Misses
from camplan_ros.messages.lasers import beam_times, check_scan, fan_of
from camplan_ros.messages.scans import Scan


class LaserQueue(CloudQueue[Scan]):
    contents = "laser scans"

    def forget(self) -> None:
        super().forget()
        self._misses = Misses()

    def _check(self, scan: Any) -> None:
        if not self._vehicle.wheeled:
            raise CamplanError(
                f"A LaserScan shows one plane, but vehicle.kind is {self._vehicle.kind!r}, which must see "
                "in 3D. Send a PointCloud2 or a depth image, or set the kind of a vehicle with wheels."
            )
        check_scan(scan)

    def _times_of(self, scan: Any) -> Array | None:
        return beam_times(scan)

    def _placed(self, taken: Taken, world_from_body: Array, sensor: SensorConfig) -> Scan:
        sensor = replace(sensor, vertical_fov=0.0) if self._is_further else sensor  # its group is all its own
        fan, laser_from_fan = fan_of(taken.message, sensor, self._misses), np.eye(4)
        laser_from_fan[:3, :3], self.doubt = about_z(fan.middle), self._misses.doubt

        def body_from_fan(stamp: float) -> Array:
            return self._placer.body_from(taken.frame, stamp) @ laser_from_fan

        if taken.times is not None:
            taken = taken._replace(times=taken.times[fan.beams])
        world_from_fan, sweep = (
            world_from_body @ body_from_fan(taken.stamp),
            self._sweep_of(taken, body_from_fan),
        )
        return Scan(
            fan.points, world_from_fan, taken.stamp, self._odometry.upright(world_from_body), fan.view, sweep
        )
