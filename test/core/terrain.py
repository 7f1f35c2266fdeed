"""A robot with a 3D lidar on platforms, ramps and hills. It tilts with them, and notes its worst step."""

import math

import numpy as np
import open3d as o3d
from driving import robot
from flying import check_limits

from camplan_ros import Config, Navigator, VehicleState
from camplan_ros.sim.vehicles import pose_of

ROVER = robot("differential", 0.6, 0.5, 0.3, max_speed=1.0, max_acceleration=2.0)
TICK = 0.02


def block(x0, x1, y0, y1, top, far_top=None):
    """It stands on z = 0, and its top slopes along x if `far_top` is given."""
    mesh = o3d.geometry.TriangleMesh.create_box()
    x, y, z = np.asarray(mesh.vertices).T
    heights = top + x * ((top if far_top is None else far_top) - top)
    corners = np.column_stack([x0 + x * (x1 - x0), y0 + y * (y1 - y0), np.where(z > 0, heights, -1.0)])
    return corners[np.asarray(mesh.triangles)]


def hall(x0, x1, y0, y1):
    """A floor at z = 0, and walls."""
    walls = [block(x, x + 0.2, y0, y1, 3) for x in (x0 - 0.2, x1)]
    return [block(x0, x1, y0, y1, 0), *walls, *(block(x0, x1, y, y + 0.2, 3) for y in (y0 - 0.2, y1))]


def relief(height_at, reach=16.0):
    x, y = np.meshgrid(*[np.arange(-reach, reach, 0.4)] * 2, indexing="ij")
    grid = np.dstack([x, y, height_at(x, y)])
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


class Trip:
    """The lidar is `mast` metres up, with `rings` within `dip` degrees of level.

    `spoil` may alter the ranges, given them and the beams in the world frame.
    """

    def __init__(self, parts, goal, *, rings=32, dip=30, mast=0.4, parameters=None, spoil=None):
        corners = np.concatenate(parts).reshape(-1, 3).astype(np.float32)
        self._scene = o3d.t.geometry.RaycastingScene(nthreads=1)
        self._scene.add_triangles(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3))
        azimuth, elevation = np.radians(np.meshgrid(np.arange(0, 360, 0.75), np.linspace(-dip, dip, rings)))
        beams = np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)
        self._beams, self._mast, self._spoil = np.dstack(beams).reshape(-1, 3), mast, spoil
        view = {"sensor.vertical_fov": math.radians(2 * dip), "sensor.max_range": 10}
        self.navigator = Navigator(Config.from_dict(ROVER | view | (parameters or {})))
        self.navigator.set_target((*goal, 0), 0.0)
        self._random, self.position, self.yaw = np.random.default_rng(0), np.zeros(3), 0.0
        self.setpoints, self.track, self.worst_step, self.steepest = [], [], 0.0, 0.0
        self._under, self.jump = self._under_wheels(), np.zeros(3)  # of odometry

    @property
    def setpoint(self):
        return self.setpoints[-1]

    def run(self, seconds):
        """Or until the task is finished."""
        twist = np.zeros(4)
        for tick in range(len(self.track), len(self.track) + round(seconds / TICK)):
            body = self._settle()
            state = VehicleState(self.position + self.jump, twist[0] * body[:3, 0], self.yaw, twist[3])
            self.setpoints.append(self.navigator.step(state, tick * TICK))
            check_limits(self.navigator.config.vehicle, TICK, self.setpoints[-2:][0], self.setpoint)
            if tick % 5 == 0:
                self._scan(body, tick * TICK)
            twist += (self.setpoint.twist - twist) * TICK / 0.1
            self.position, self.yaw = (
                self.position + twist[0] * TICK * body[:3, 0],
                self.yaw + twist[3] * TICK,
            )
            self.track.append(self.position)
            if self.setpoint.finished:
                break
        return self

    def _cast(self, origins, directions):
        rays = np.concatenate(np.broadcast_arrays(origins, directions), axis=1, dtype=np.float32)
        return self._scene.cast_rays(rays, nthreads=1)["t_hit"].numpy().astype(float)

    def _under_wheels(self):
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        offsets = np.array([(0.3, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.3, -0.25)]) @ [
            [cos, sin],
            [-sin, cos],
        ]
        heights = 20 - self._cast(np.column_stack([offsets + self.position[:2], [20] * 4]), [[0, 0, -1]])
        return np.column_stack([offsets, np.maximum(heights, -20)])

    def _settle(self):
        before, self._under = self._under, self._under_wheels()
        x, y, z = np.linalg.lstsq(np.column_stack([self._under[:, :2], [1] * 4]), self._under[:, 2], None)[0]
        self.worst_step = max(self.worst_step, np.abs(self._under - before)[:, 2].max())
        self.position, self.steepest = np.append(self.position[:2], z), max(self.steepest, math.hypot(x, y))
        return pose_of(self.position, self.yaw, np.array([-x, -y, 1.0]))

    def _scan(self, pose, now):
        pose[:3, 3] += self._mast * pose[:3, 2]
        outward = self._beams @ pose[:3, :3].T
        ranges = self._cast(pose[None, :3, 3], outward) + self._random.normal(0, 0.01, len(outward))
        ranges = self._spoil(ranges, outward) if self._spoil else ranges
        pose[:3, 3] += self.jump
        self.navigator.observe(self._beams * np.where(ranges < 15, ranges, np.nan)[:, None], pose, now)
