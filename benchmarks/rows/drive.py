"""A whole scan of a real drive, beside Patchwork++, which finds only the ground."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pypatchworkpp

from camplan_ros import Config, Navigator, VehicleState
from camplan_ros.geometry.angles import yaw_of
from rows import Figure, timed

FILE, PERIOD = "kitti_drive.npz", 0.1  # seconds
HDL_64 = {"min_range": 2.8, "max_range": 25.0, "vertical_fov": 0.471, "vertical_fov_center": -0.2}


def against_patchwork(data: Path) -> Iterator[Figure]:
    """The median processor time of 50 scans from KITTI, of 113,000 points each. Ours is `observe`: ground,
    tracks, memory and spheres to 25 m; the scans are deskewed already. Patchwork++ has its default settings.
    """
    if not (data / FILE).exists():
        yield Figure("drive", "Patchwork++", f"no {FILE} in --data", "faster", None)
        return
    drive = np.load(data / FILE)
    points = (drive["steps"].T.cumsum(axis=0) / 100).astype(np.float32)  # stored as steps in centimetres
    scans, poses = np.split(points, drive["counts"].cumsum()[:-1]), drive["poses"]
    navigator = Navigator(Config.from_dict({"vehicle.max_speed": 6, "sensor": HDL_64}))
    patchwork, times = pypatchworkpp.patchworkpp(pypatchworkpp.Parameters()), []
    velocities = np.gradient(poses[:, :3, 3], PERIOD, axis=0)
    for number, (scan, pose, velocity) in enumerate(zip(scans, poses, velocities, strict=False)):
        navigator.step(VehicleState(pose[:3, 3], velocity, yaw_of(pose)), number * PERIOD)
        ours = timed(navigator.observe, np.ascontiguousarray(scan), pose, number * PERIOD)[0]
        times.append(
            [ours, timed(patchwork.estimateGround, np.pad(scan, ((0, 0), (0, 1)), constant_values=1))[0]]
        )
    ours, theirs = np.median(times, axis=0)
    yield Figure(
        "drive", "Patchwork++", f"{ours:.1f} vs {theirs:.1f} ms: {ours / theirs:.1f}", "faster", ours < theirs
    )
