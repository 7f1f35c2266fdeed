"""No preset claims a wider view, or a nearer one, than its device has."""

from pathlib import Path

import numpy as np
import pytest

from camplan_ros.files.parameters import read_parameters

PRESETS = Path(__file__).parents[2] / "config" / "sensors"
ROUNDING = 1e-3  # radians


def sensor_of(preset):
    return read_parameters(PRESETS / f"{preset}.yaml").sensor


@pytest.mark.parametrize(
    ("preset", "lowest", "highest"),
    [
        pytest.param("ouster_os1", -15.32, 12.75, id="OS1-32-G"),
        pytest.param("ouster_os1", -16.858, 14.799, id="OS1-16"),
        pytest.param("ouster_os1", -21.95, 20.47, id="OS1-128"),
        pytest.param("velodyne_vlp16", -15, 15, id="VLP-16"),
        pytest.param("hesai_xt32", -16, 15, id="XT32"),
        pytest.param("livox_mid360", -7, 52, id="Mid-360"),
    ],
)
def test_a_lidars_view_lies_between_its_outer_beams(preset, lowest, highest):
    sensor = sensor_of(preset)
    assert sensor.vertical_fov_center - sensor.vertical_fov / 2 > np.radians(lowest) - ROUNDING
    assert sensor.vertical_fov_center + sensor.vertical_fov / 2 < np.radians(highest) + ROUNDING


@pytest.mark.parametrize(
    ("preset", "size", "focal", "center"),
    [
        ("realsense_d435", (640, 480), 615.2, (326.0, 237.4)),
        ("realsense_d435", (640, 480), 608.0, (327.7, 251.4)),
        ("zed2i", (1920, 1080), 1067.9, (963.5, 548.7)),
        ("zed2i", (1920, 1080), 1061.5, (971.3, 561.8)),
    ],
)
def test_the_corners_of_a_cameras_view_lie_in_its_narrowest_image(preset, size, focal, center):
    """The intrinsics, in pixels, are those of real cameras."""
    sensor = sensor_of(preset)
    azimuth, elevation = sensor.horizontal_fov / 2, sensor.vertical_fov / 2
    corner = focal * np.array([np.tan(azimuth), np.tan(elevation) / np.cos(azimuth)])
    assert np.all(corner < np.minimum(center, np.subtract(size, center)))


def test_a_mid360_beside_fast_lio_claims_nothing_that_fast_lio_drops():
    blind = 0.5  # metres, in FAST-LIO's mid360.yaml
    both = read_parameters(PRESETS / "fast_lio.yaml", read_parameters(PRESETS / "livox_mid360.yaml"))
    assert both.sensor.min_range >= blind
