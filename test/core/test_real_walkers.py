"""People who walk before a real laser scanner, which stands still at the height of their legs."""

from itertools import islice

import numpy as np
import pytest

from camplan_ros import Config
from camplan_ros.perception.pipeline import Perception

LEGS = np.arange(-0.35, 0.36, 0.05)  # each return is stacked into a column, as a 3D sensor would see it
SENSOR = {"horizontal_fov": np.pi, "vertical_fov": 1.0, "min_range": 0.35, "max_range": 5.6}


def recording(bag, scans):
    """The stamp, the returns in the plane, and the spheres after each scan."""
    highlevel = pytest.importorskip("rosbags.highlevel", reason="the recording is a ROS 1 bag")
    perception = Perception(Config.from_dict({"sensor": SENSOR}))
    with highlevel.AnyReader([bag]) as reader:
        laser = [connection for connection in reader.connections if connection.topic == "/scan"]
        for connection, _, data in islice(reader.messages(laser), scans):
            scan = reader.deserialize(data, connection.msgtype)
            stamp = scan.header.stamp.sec + 1e-9 * scan.header.stamp.nanosec
            valid = np.flatnonzero(np.isfinite(scan.ranges) & (scan.ranges > scan.range_min))
            angles = scan.angle_min + scan.angle_increment * valid
            flat = scan.ranges[valid, None] * np.column_stack([np.cos(angles), np.sin(angles)])
            points = np.column_stack([np.repeat(flat, len(LEGS), axis=0), np.tile(LEGS, len(flat))])
            yield stamp, flat, perception.observe(points, np.eye(4), stamp).obstacles


def test_the_walkers_have_walking_speeds_and_the_walls_have_none(shared_data):
    scans = list(recording(shared_data / "people_walking_scan.bag", 500))
    taken = np.vstack([np.unique(np.floor(flat / 0.2), axis=0) for _, flat, _ in scans])
    cells, counts = np.unique(taken, axis=0, return_counts=True)
    walls = (cells[counts > 0.5 * len(scans)] + 0.5) * 0.2
    places = np.vstack([spheres.centers[:, :2] for _, _, spheres in scans[::5]])
    speeds = np.concatenate([np.linalg.norm(spheres.velocities, axis=1) for _, _, spheres in scans[::5]])
    from_walls = np.linalg.norm(places[:, None] - walls, axis=2).min(axis=1)
    assert np.mean(speeds[from_walls < 0.15] > 0) < 0.01
    walking = speeds[(from_walls > 0.5) & (speeds > 0)]
    assert len(walking) > 100
    assert 0.5 < np.median(walking) < 1.6
    assert np.percentile(walking, 95) < 2.5
