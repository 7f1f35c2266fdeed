"""From a real scan to remembered, tracked spheres, beside the usual first steps in Open3D."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import open3d

from camplan_ros import Config, Navigator, VehicleState
from camplan_ros.jit import Array
from rows import Figure, timed

AIM = 0.15  # of Open3D's time
REPEATS = 8
NEAREST, FARTHEST = 0.3, 20.0  # metres


class Recording(NamedTuple):
    file: str
    height: float  # metres from the ground to the sensor
    view: tuple[float, float]  # degrees, across and up
    optical: bool = False  # its z is forward, and its y down


RECORDINGS = {
    "HDL-32": Recording("velodyne_hdl32_outdoor.ply", 1.98, (360, 62)),
    "VLS-128": Recording("velodyne_vls128_street.pcd", 1.95, (360, 50)),
    "room": Recording("room_scan1.pcd", 1.27, (360, 180)),
    "Kinect": Recording("kinect_five_people.pcd", 1.3, (62, 49), optical=True),
}


def against_open3d(data: Path) -> Iterator[Figure]:
    """The mean processor time of eight showings of a scan, with fresh noise, the first to an empty memory.
    Ours is `observe`, a tick, and reading the spheres. Open3D's is a crop to the same range, a voxel grid of
    0.1 m, a plane by 100 rounds of RANSAC, and DBSCAN; it fits no spheres, and remembers nothing.
    """
    if hasattr(open3d.utility, "set_max_threads"):  # Newer versions do not heed OMP_NUM_THREADS.
        open3d.utility.set_max_threads(1)
    for name, recording in RECORDINGS.items():
        if (data / recording.file).exists():
            ours, theirs = _compare(recording, _points_of(recording, data))
            measured, met = f"{ours:.1f} vs {theirs:.1f} ms: {ours / theirs:.2f}", ours <= AIM * theirs
        else:
            measured, met = f"no {recording.file} in --data", None
        yield Figure(f"real scan, {name}", "Open3D", measured, f"{AIM} of its time", met)


def _points_of(recording: Recording, data: Path) -> Array:
    points = np.asarray(open3d.io.read_point_cloud(str(data / recording.file)).points)
    return points[:, [2, 0, 1]] * (1, -1, -1) if recording.optical else points


def _compare(recording: Recording, points: Array) -> Array:
    across, up = np.radians(recording.view).tolist()
    view = {"horizontal_fov": across, "vertical_fov": up, "min_range": NEAREST, "max_range": FARTHEST}
    navigator = Navigator(Config.from_dict({"sensor": view, "fence": {"min_z": 0.3, "max_z": 4}}))
    pose, random, times = np.eye(4), np.random.default_rng(0), []
    pose[2, 3] = recording.height
    state = VehicleState(pose[:3, 3], np.zeros(3))

    def perceive(scan: Array, stamp: float) -> object:
        navigator.observe(scan, pose, stamp)
        navigator.step(state, stamp)
        return navigator.obstacles

    open3d.utility.random.seed(0)
    _segment(points)  # Its first call is slow, as ours would be without the Navigator's rehearsal.
    for showing in range(REPEATS):
        scan = np.ascontiguousarray(points * random.normal(1, 0.001, (len(points), 1)), np.float32)
        times.append([timed(perceive, scan, showing / 10)[0], timed(_segment, scan)[0]])
    return np.mean(times, axis=0)


def _segment(scan: Array) -> None:
    squares = np.einsum("ij,ij->i", scan, scan)
    # Open3D's own conversion from float32 would take longer than all the rest.
    kept = scan[(squares > NEAREST**2) & (squares < FARTHEST**2)].astype(float)
    voxels = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(kept)).voxel_down_sample(0.1)
    floor = voxels.segment_plane(distance_threshold=0.1, ransac_n=3, num_iterations=100)[1]
    voxels.select_by_index(floor, invert=True).cluster_dbscan(eps=0.3, min_points=3)
