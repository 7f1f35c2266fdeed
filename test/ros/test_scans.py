import math

import numpy as np
import pytest
from ros_messages import cloud, odometry

from camplan_ros.errors import CamplanError
from camplan_ros.ros.odometry import OdometryHistory
from camplan_ros.ros.scans import ScanQueue

NOW = 100.0


@pytest.fixture
def history():
    history = OdometryHistory()
    history.add(odometry(99.0, (1, 0, 0), yaw=math.pi / 2), NOW)
    return history


def test_the_newest_cloud_that_odometry_has_reached_is_placed_at_its_own_stamp(history):
    queue = ScanQueue(history)
    for stamp in (99.1, 99.2, 99.5):
        queue.add(cloud([[1, 2, 3]], stamp=stamp), NOW)
    assert queue.take() is None
    history.add(odometry(99.4, (5, 0, 0)), NOW)
    scan = queue.take()
    assert (scan.stamp, scan.world_from_sensor[0, 3]) == pytest.approx((99.2, 3.0))
    assert queue.take() is None
    history.add(odometry(99.5), NOW)
    assert queue.take().stamp == 99.5


def test_a_cloud_in_the_world_frame_is_seen_from_the_vehicle(history):
    queue = ScanQueue(history)
    queue.add(cloud([[1, 4, 0], [0, 0, 0], [np.inf, 0, 0]], stamp=99.0, frame="/odom"), NOW)
    np.testing.assert_allclose(queue.take().points, [[4, 0, 0]], atol=1e-9)


@pytest.mark.parametrize("frame", ["lidar", ""])
def test_another_frame_is_never_taken_for_the_vehicles(history, frame):
    with pytest.raises(CamplanError, match=f"frame '{frame}', which has no known transform to 'base_link'"):
        ScanQueue(history).add(cloud([[1, 2, 3]], stamp=99.0, frame=frame), NOW)


def test_a_cloud_that_came_before_any_odometry_has_its_frame_checked_too():
    history = OdometryHistory()
    queue = ScanQueue(history)
    queue.add(cloud([[1, 2, 3]], stamp=99.0, frame="lidar"), NOW)
    assert queue.lacks_odometry
    history.add(odometry(99.0), NOW)
    with pytest.raises(CamplanError, match="'lidar'"):
        queue.take()
