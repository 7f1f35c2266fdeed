import numpy as np
import pytest
from ros_messages import XYZ, PointCloud2, cloud

from camplan_ros.errors import CamplanError
from camplan_ros.messages.clouds import points_of
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.outputs.display import sphere_cloud

POINTS = np.random.default_rng(0).uniform(-20, 20, (24, 3)).astype(np.float32)
POINTS[:4] = [[np.nan] * 3, [np.inf, -np.inf, np.nan], [0, 0, 0], [-np.inf] * 3]
LAYOUTS = {
    "velodyne": ([*XYZ, ("intensity", 12, "f4"), ("ring", 16, "u2"), ("time", 18, "f4")], 22),
    "ouster": ([*XYZ, ("intensity", 16, "f4"), ("t", 20, "u4"), ("ring", 26, "u2"), ("range", 32, "u4")], 48),
    "livox": ([*XYZ, ("intensity", 12, "f4"), ("tag", 16, "u1"), ("timestamp", 18, "f8")], 26),
    "hesai": ([*XYZ, ("intensity", 12, "f4"), ("ring", 16, "u2"), ("timestamp", 18, "f8")], 26),
    "realsense": ([*XYZ, ("rgb", 16, "f4")], 20),
    "realsense untextured": (XYZ, 16),
    "realsense with a nameless field": ([*XYZ, ("", 16, "u2")], 20),
    "zed": ([*XYZ, ("rgb", 12, "f4")], 16),
    "gazebo lidar": ([*XYZ, ("intensity", 16, "f4"), ("ring", 24, "u2")], 32),
    "gazebo ionic lidar": ([*XYZ, ("intensity", 12, "f4"), ("ring", 16, "u2")], 18),
    "gazebo depth": ([*XYZ, ("rgb", 16, "f4")], 24),
    "float64": ([("x", 0, "f8"), ("y", 8, "f8"), ("z", 16, "f8")], 24),
    "shuffled and mixed": ([("ring", 0, "u1"), ("z", 1, "f4"), ("x", 13, "f8"), ("y", 5, "f4")], 21),
}


def test_every_layout_decodes_to_the_same_points():
    shapes = [{}, {"height": 4}, {"height": 4, "padding": 7}, {"order": ">"}]
    for name, (fields, step) in LAYOUTS.items():
        for shape in shapes:
            message = cloud(POINTS, fields, step, **shape)
            sent = bytes(message.data)
            np.testing.assert_array_equal(points_of(message), POINTS, err_msg=f"{name}, {shape}")
            assert bytes(message.data) == sent


def test_a_count_or_row_step_left_at_zero_is_forgiven():
    message = cloud(POINTS, height=4)
    message.row_step = message.fields[0].count = 0
    np.testing.assert_array_equal(points_of(message), POINTS)


def test_a_real_lidar_message(shared_data):
    from rclpy.serialization import deserialize_message

    message = deserialize_message((shared_data / "pointcloud2_step26.cdr").read_bytes(), PointCloud2)
    points = points_of(message)
    assert points.shape == (64_000, 3)
    assert np.count_nonzero(~points.any(axis=1)) == 4578


def test_an_empty_cloud_needs_no_fields():
    assert points_of(PointCloud2()).shape == (0, 3)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"width": 25}, "truncated: 25 x 1 points need 300 bytes, but it has 288"),
        ({"width": 12, "height": 2, "row_step": 200}, "truncated"),
        ({"fields": cloud(POINTS, XYZ[:2]).fields}, r"no field 'z', only \['x', 'y'\]"),
        ({"fields": cloud([], [("x", 0, "u2"), *XYZ[1:]]).fields}, "'x' has datatype 4"),
        ({"point_step": 0}, "does not fit in a point_step of 0"),
        ({"width": 5_000_001}, "5,000,001 points, and the limit is 5,000,000"),
    ],
)
def test_a_malformed_cloud_is_refused(change, complaint):
    message = cloud(POINTS)
    for name, value in change.items():
        setattr(message, name, value)
    with pytest.raises(CamplanError, match=complaint):
        points_of(message)


@pytest.mark.parametrize("count", [0, 5])
def test_spheres_travel_as_a_cloud(count):
    rows = np.arange(7.0 * count).reshape(count, 7)
    message = sphere_cloud(header_at(1.0, "odom"), rows[:, :3], rows[:, 3], rows[:, 4:])
    assert [field.name for field in message.fields] == ["x", "y", "z", "radius", "vx", "vy", "vz"]
    np.testing.assert_array_equal(np.frombuffer(message.data, np.float32).reshape(-1, 7), rows)
    np.testing.assert_array_equal(points_of(message), rows[:, :3])
