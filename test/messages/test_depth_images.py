import math

import numpy as np
import pytest
from bag_messages import camera_info, image, message, odometry, pose, static_tree, typesys

from camplan_ros.config import Config, SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import moved
from camplan_ros.messages.depth import intrinsics_of, points_of_depth, view_of
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import queue_for
from camplan_ros.perception.scan import read_scan
from camplan_ros.world.seen import bin_of

LENS = intrinsics_of(camera_info())
LEFTWARDS = pose((0.2, 0, 0), (0, 0, math.pi / 2))
OPTICAL = pose(rpy=(-math.pi / 2, 0, -math.pi / 2))


def one_return(kind="f4", value=2.0):
    """In the top left corner."""
    pixels = np.zeros((6, 8), kind)
    pixels[0, 0] = value
    return pixels


def scan_of(picture, parameters=(), info=None, **frames):
    config, history = Config.from_dict(dict(parameters)), OdometryHistory()
    history.add(odometry(100.0, pose((1, 0, 0))), 100.0)
    queue = queue_for(
        "sensor_msgs/msg/Image", "depth", history, Frames(static_tree(**frames), history), config
    )
    queue.add_info(info or camera_info())
    queue.add(picture, 100.0)
    return queue.take(config.sensor)


@pytest.mark.parametrize(
    ("kind", "value", "encoding"),
    [("<u2", 2000, "16UC1"), (">u2", 2000, "16UC1"), ("<f4", 2, "32FC1"), (">f4", 2, "32FC1")],
)
def test_a_pixel_is_placed_by_its_depth_along_the_axis(kind, value, encoding):
    points, _ = points_of_depth(image(one_return(kind, value), encoding, padding=3), LENS)
    assert points[0] == pytest.approx([2, 1.4, 1])
    assert np.isnan(points[1:]).all()


@pytest.mark.parametrize(("value", "depth"), [(-np.inf, 0), (np.inf, np.inf)])
def test_too_near_is_unseen_and_too_far_is_open(value, depth):
    points, _ = points_of_depth(image(np.full((6, 8), value, "f4"), "32FC1"), LENS)
    scan = read_scan(points, np.eye(4), (-5, 0, 0), Config(), view=view_of(LENS, SensorConfig(min_range=0)))
    assert (scan.returns, scan.depths[bin_of(0.1, 0.1)]) == (0, depth)


@pytest.mark.parametrize(
    ("kind", "value", "is_hole"),
    [("u2", 0, True), ("f4", 0, True), ("f4", np.nan, True), ("f4", np.inf, False), ("f4", -np.inf, False)],
)
def test_only_an_invalid_pixel_is_a_hole(kind, value, is_hole):
    pixels = np.full((6, 8), 2, kind)
    pixels[0, 0] = value
    scan = scan_of(image(pixels, {"u2": "16UC1", "f4": "32FC1"}[kind], frame="base_link"))
    np.testing.assert_allclose(scan.holes, np.array([[1, 0.7, 0.5]])[: int(is_hole)], rtol=1e-6)
    assert np.isnan(scan.points[0]).all() == (value != -np.inf)


@pytest.mark.parametrize(
    "info",
    [
        camera_info(16, 12, 10.0, (7, 5), binning=2),
        camera_info(20, 10, 5.0, (9.5, 3.5), roi=(6, 1, 8, 6)),
        camera_info(40, 20, 10.0, (19, 7), binning=2, roi=(12, 2, 16, 12)),
        camera_info(8, 6, 10.0, (7, 5), binning=2),
        camera_info(binning=2),
    ],
    ids=["binned", "cropped", "both", "the size is reduced already", "the matrix is too"],
)
def test_binning_and_a_region_of_interest_move_no_point(info):
    scan = scan_of(image(one_return(), "32FC1", frame="base_link"), info=info)
    assert scan.points[0] == pytest.approx([2, 1.4, 1])
    assert scan.view.horizontal_fov == pytest.approx(2 * math.atan(0.8))


def test_the_view_lies_within_the_image_even_off_centre():
    lens = intrinsics_of(camera_info(640, 480, 400.0, center=(299.5, 199.5)))
    view = view_of(lens, SensorConfig())
    azimuth = view.horizontal_fov / 2
    assert math.tan(azimuth) == pytest.approx(300 / 400)
    edges = view.vertical_fov_center + np.array([0.5, -0.5]) * view.vertical_fov
    assert 400 * np.tan(edges) / math.cos(azimuth) == pytest.approx([200, -280])


def test_the_projection_of_a_ros_1_camera_goes_before_its_matrix():
    store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC)
    projection = np.array([4.0, 0, 3, 0, 0, 4.5, 2, 0, 0, 0, 1, 0])
    rest = {"width": 8, "height": 6, "binning_x": 0, "binning_y": 0, "roi": camera_info().roi}
    info = message("sensor_msgs/CameraInfo", store, K=camera_info().k, P=projection, **rest)
    assert intrinsics_of(info) == (8, 6, 4, 4.5, 3, 2)


@pytest.mark.parametrize(
    ("frame", "on_tf", "parameters"),
    [
        ("optical", LEFTWARDS @ OPTICAL, {}),
        ("optical", LEFTWARDS @ OPTICAL, {"sensor.axes": "forward"}),
        ("camera", LEFTWARDS @ OPTICAL, {"sensor.axes": "optical"}),
        ("camera", LEFTWARDS, {"sensor.axes": "forward"}),
        ("camera", np.eye(4), {"mount": {"frame": "camera", "x": 0.2, "yaw": math.pi / 2}}),
    ],
)
def test_a_camera_is_placed_by_tf_or_by_its_mount(frame, on_tf, parameters):
    scan = scan_of(image(one_return(), "32FC1", frame=frame), parameters, **{frame: ("base_link", on_tf)})
    assert moved(scan.world_from_sensor, scan.points)[0] == pytest.approx([-0.2, 2, 1], abs=1e-6)
    assert scan.view.horizontal_fov == pytest.approx(2 * math.atan(0.8))


def truncated():
    picture = image(one_return(), "32FC1")
    picture.data = picture.data[:-1]
    return picture


@pytest.mark.parametrize(
    ("picture", "info", "complaint"),
    [
        (image(one_return(), "rgb8"), None, "'rgb8', but must be 16UC1"),
        (truncated(), None, "truncated"),
        (
            image(one_return(), "32FC1"),
            camera_info(width=9),
            "8 x 6 pixels, but its camera_info is for 9 x 6",
        ),
        (image(one_return(), "32FC1"), camera_info(focal=0), "Calibrate"),
        (image(one_return(), "32FC1"), camera_info(focal=math.nan), "Calibrate"),
        (image(one_return(), "32FC1", frame="camera"), None, "Set sensor.axes to forward or to optical"),
    ],
)
def test_an_image_that_cannot_be_read_for_sure_is_refused(picture, info, complaint):
    with pytest.raises(CamplanError, match=complaint):
        scan_of(picture, info=info, camera=("base_link", LEFTWARDS))
