import math

import numpy as np
import pytest
from faults import ON_WHEELS, ROOM, angles, command, off_the_room, placed, simulate
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation


def in_room(device, **sensor):
    parameters = ON_WHEELS if device == "rplidar" else {}
    return simulate({"device": device, **sensor}, obstacles=ROOM, parameters=parameters)


@pytest.mark.parametrize(
    ("device", "count", "width", "lowest", "highest", "times"),
    [
        ("vlp16", 28_800, 360, -15, 15, (-0.1, 0)),
        ("os1", 32_768, 360, -21.2, 21.2, (0, 0.1)),
        ("mid360", 20_000, 360, -7, 52, (0, 0.1)),
        ("rplidar", 720, 360, 0, 0, (0, 1 / 7)),
        ("d435", 11_280, 87, -29, 29, None),
    ],
)
def test_a_device_has_its_beams_view_and_timing(device, count, width, lowest, highest, times):
    scan = in_room(device).scan()
    azimuth, elevation = angles(scan)
    assert len(placed(scan)) == count
    assert off_the_room(placed(scan)).max() < 1e-4
    assert (np.ptp(azimuth), elevation.min(), elevation.max()) == pytest.approx(
        (width, lowest, highest), abs=0.6
    )
    if times is None:
        assert scan.times is None
    else:
        assert scan.times.shape == (count,) and (np.diff(scan.times) >= 0).all()
        assert (scan.times[0], scan.times[-1]) == pytest.approx(times, abs=3e-4)


def test_a_vlp16_turns_clockwise_with_fixed_rings_and_columns_that_shift():
    simulation = in_room("vlp16")
    azimuth, elevation = angles(simulation.scan()).reshape(2, 1800, 16)
    assert np.abs(elevation - np.arange(-15, 16, 2)).max() < 1e-3
    assert np.diff(azimuth[:, 0]) == pytest.approx(-0.2, abs=1e-3)
    simulation.advance(None, 0.1)
    assert 0.01 < abs(angles(simulation.scan())[0, 0] - azimuth[0, 0]) < 0.2


def test_rings_may_be_uneven():
    scan = simulate({"rings_degrees": [10, -25, -1], "columns": 8}, obstacles=ROOM).scan()
    assert angles(scan)[1] == pytest.approx([-25, -1, 10] * 8, abs=1e-3)


def test_a_mid360_spirals_through_its_view_and_fills_the_gaps_of_earlier_scans():
    simulation, beams = in_room("mid360"), []
    for _ in range(6):
        scan = simulation.scan()
        beams.append(scan.points / scan.ranges[:, None])
        simulation.advance(None, 0.1)
    azimuth, elevation = angles(scan)
    assert np.ptp(np.unwrap(azimuth[::4], period=360)) / 360 == pytest.approx(18.2, abs=0.1)
    assert elevation[:1000].min() > 42 and elevation[9500:10_500].max() < 3
    one, five = (np.median(cKDTree(np.vstack(beams[:count])).query(beams[5][::10])[0]) for count in (1, 5))
    assert math.radians(0.02) < five < one / 1.5


def test_the_noise_of_a_triangulating_laser_grows_with_the_square_of_range():
    truth, noisy = (in_room("rplidar", noise=noise).scan().ranges for noise in (0, 0.02))
    assert np.std((noisy - truth) / (truth / 3) ** 2) == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize("sensor", [{"device": "vlp16"}, {"device": "mid360"}, {"sweep": 0.1}])
def test_each_beam_leaves_from_the_pose_of_its_own_moment(sensor):
    simulation = simulate(sensor | {"position": [0.3, 0, 1]}, obstacles=ROOM, parameters=ON_WHEELS)
    simulation.advance(command(twist=(1, 0, 0, 1.5)), 1.5)
    known = []
    for _ in range(8):
        simulation.advance(command(twist=(1, 0, 0, 1.5)))
        known.append([simulation.time, *simulation.vehicle.position, simulation.vehicle.yaw])
    scan, (ticks, *track) = simulation.scan(), np.transpose(known)
    *position, yaw = (np.interp(scan.stamp + scan.times, ticks, np.unwrap(each)) for each in track)
    on_body = scan.points + np.array([0.3, 0, 1])
    deskewed = Rotation.from_rotvec(np.outer(yaw, (0, 0, 1))).apply(on_body) + np.transpose(position)
    assert off_the_room(deskewed).max() < 0.004
    assert off_the_room(placed(scan)).max() > 0.3
    at_stamp = np.abs(scan.times) < 1e-4
    assert off_the_room(placed(scan)[at_stamp]).max() < 0.004


def test_a_sweep_sees_a_mover_where_it_is_at_each_moment():
    wall = {"box": {"center": [15.5, 0, 2], "size": [1, 200, 4], "velocity": [-10, 0, 0]}}
    simulation = simulate({"device": "os1"}, obstacles=[wall], ground=False)
    simulation.advance(None, 1)
    scan = simulation.scan()
    hit = np.isfinite(scan.ranges)
    assert np.ptp(scan.points[hit, 0]) > 0.4
    assert np.abs(scan.points[hit, 0] - (15 - 10 * (scan.stamp + scan.times[hit]))).max() < 0.03


@pytest.mark.parametrize(("stamp", "first"), [("first", 0), ("last", 1 / 7 * 0.75)])
def test_sweeps_follow_on_without_a_gap_and_arrive_late_from_their_end(stamp, first):
    simulation = simulate({"rate": 7, "sweep": 1 / 7, "stamp": stamp, "latency": 0.03, "columns": 4})
    arrivals = []
    for _ in range(25):
        arrivals += [(scan.stamp, simulation.time) for scan in simulation.new_scans()]
        simulation.advance(None)
    np.testing.assert_allclose(
        arrivals, [(first, 0.18), (first + 1 / 7, 0.32), (first + 2 / 7, 0.46)], atol=1e-9
    )


@given(st.floats(-180, 180), st.floats(-90, 90), st.floats(-180, 180))
def test_a_scan_from_any_mount_lies_on_the_walls(roll, pitch, yaw):
    mount = {"position": [0.2, -0.1, 0.3], "roll_degrees": roll, "pitch_degrees": pitch, "yaw_degrees": yaw}
    scan = simulate(mount | {"columns": 12, "rows": 4}, obstacles=ROOM).scan()
    turn = Rotation.from_euler("xyz", (roll, pitch, yaw), degrees=True).as_matrix()
    np.testing.assert_allclose(
        scan.world_from_sensor[:3], np.column_stack([turn, (0.2, -0.1, 2.3)]), atol=1e-9
    )
    assert off_the_room(placed(scan)).max() < 1e-4


@pytest.mark.parametrize("sweep", [0, 0.1])
def test_a_mount_error_moves_the_beams_and_not_the_reported_pose(sweep):
    error = {"position": [0, 0, 0.1], "pitch_degrees": 2}
    scan = simulate({"mount_error": error, "sweep": sweep}).scan()
    np.testing.assert_allclose(scan.world_from_sensor, simulate().scan().world_from_sensor, atol=1e-12)
    x, _, z = placed(scan).T
    pitch = math.radians(2)
    assert z == pytest.approx(2 + (x * math.sin(pitch) - 2.1) / math.cos(pitch), abs=1e-4)


def test_the_true_view_limits_the_scan_and_leaves_the_parameters():
    true_view = {"min_range": 4.2, "max_range": 5, "horizontal_fov": 2, "vertical_fov": 0.5}
    simulation = simulate({"true_view": true_view}, obstacles=ROOM)
    scan = simulation.scan()
    assert simulation.scene.config.sensor == simulate().scene.config.sensor
    ranges = np.linalg.norm(placed(scan) - (0, 0, 2), axis=1)
    assert (ranges.min(), ranges.max()) == pytest.approx((4.2, 5), abs=0.01)
    assert np.nanmax(np.abs(np.radians(angles(scan))), axis=1) == pytest.approx((1, 0.25), abs=0.01)
    assert {-np.inf, np.inf} <= set(scan.ranges)
