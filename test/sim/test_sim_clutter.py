import math

import numpy as np
import pytest
from faults import ROOM, angles, command, placed, simulate

from camplan_ros import CamplanError

MAST = {"start": [-0.5, 0, -1], "end": [-0.5, 0, 1], "radius": 0.05}
FLOODED = {"puddles": {"cover": 1, "mirrored": 1}}
WALL = {"box": {"center": [8.5, 0, 5], "size": [1, 100, 10]}}


@pytest.mark.parametrize("sweep", [0, 0.1])
def test_a_puddle_shows_a_wall_under_the_ground_and_loses_the_beams_that_go_skyward(sweep):
    dry, wet = (simulate({"sweep": sweep}, obstacles=[WALL], weather=each).scan() for each in ({}, FLOODED))
    x, _, z = placed(wet).T
    assert x == pytest.approx(8, abs=1e-4)
    assert (z < -1).sum() > 100
    on_wall = dry.points[:, 0] > 8 - 1e-4
    on_wall &= dry.points[:, 2] > -2 + 1e-4
    assert np.array_equal(wet.points[on_wall], dry.points[on_wall])


def test_puddles_cover_their_share_and_stay_in_place():
    def lost(seed=0, **puddles):
        sensor = {"pitch_degrees": 90, "kind": "depth"}
        view = {"sensor": {"horizontal_fov": 2, "vertical_fov": 2, "max_range": 30}}
        simulation = simulate(
            sensor, start=[0, 0, 9], seed=seed, parameters=view, weather={"puddles": puddles}
        )
        return [np.isinf(simulation.scan().ranges) for _ in range(2)]

    first, again = lost(cover=0.3, mirrored=1)
    assert first.mean() == pytest.approx(0.3, abs=0.03)
    assert (first[1:] == first[:-1]).mean() > 0.85, "they come in patches"
    assert np.array_equal(first, again)
    assert not np.array_equal(first, lost(seed=1, cover=0.3, mirrored=1)[0])
    assert lost(cover=1, mirrored=0.4)[0].mean() == pytest.approx(0.4, abs=0.02)


def test_water_lies_on_both_levels_and_not_on_the_ramp_between():
    ramp = {"slope_degrees": 10, "slope_from_x": 5, "slope_to_x": 8}
    x = placed(simulate(ground=ramp, weather=FLOODED).scan())[:, 0]
    assert (x.min(), x.max()) == pytest.approx((5, 8), abs=0.05)


@pytest.mark.parametrize(("kind", "share", "mean"), [("rain", 0.003, 2.5), ("dust", 0.005, 1.5)])
def test_rain_and_dust_return_from_open_air_and_never_twice_from_one_place(kind, share, mean):
    simulation = simulate({"columns": 1000, "rows": 100}, ground=False, weather={kind: {}})
    first, second = simulation.scan().ranges, simulation.scan().ranges
    assert np.isfinite(first).mean() == pytest.approx(share, rel=0.2)
    assert first[np.isfinite(first)].mean() == pytest.approx(mean, rel=0.1)
    assert (np.isfinite(first) & np.isfinite(second)).sum() < 10


def test_dust_lies_only_before_a_surface():
    clear, dusty = (simulate(obstacles=ROOM, weather=each).scan() for each in ({}, {"dust": {"share": 0.5}}))
    assert (dusty.ranges <= clear.ranges).all()
    assert (dusty.ranges < clear.ranges).mean() == pytest.approx(0.5, abs=0.03)


def test_a_mast_moves_with_the_vehicle_and_casts_a_shadow_even_when_too_near_to_return():
    simulation = simulate(obstacles=ROOM, vehicle={"masts": [MAST]})
    simulation.advance(command(position=(1, 1, 2)), 0.3)
    scan = simulation.scan()
    on_mast = scan.ranges < 1
    assert np.array_equal(on_mast, np.abs(angles(scan)[0]) > 180 - math.degrees(math.asin(0.1)))
    assert np.hypot(scan.points[on_mast, 0] + 0.5, scan.points[on_mast, 1]) == pytest.approx(0.05, abs=1e-5)
    blind = simulate({"true_view": {"min_range": 1}}, obstacles=ROOM, vehicle={"masts": [MAST]}).scan()
    assert np.array_equal(blind.ranges == -np.inf, on_mast)


def test_a_sensor_inside_a_mast_is_refused():
    with pytest.raises(CamplanError, match=r"inside one of vehicle\.masts"):
        simulate({"position": [-0.5, 0, 1]}, vehicle={"masts": [MAST]})


@pytest.mark.parametrize("sweep", [0, 0.1])
def test_props_return_from_their_discs_and_from_other_beams_in_each_scan(sweep):
    props = {"count": 4, "arm": 0.4, "radius": 0.15, "height": -0.1}
    simulation = simulate({"sweep": sweep}, ground=False, vehicle={"props": props})
    first = simulation.scan()
    points = placed(first)
    assert points[:, 2] == pytest.approx(1.9)
    assert 0.14 < np.linalg.norm(np.abs(points[:, :2]) - 0.4 / math.sqrt(2), axis=1).max() <= 0.15001
    assert len(np.unique(np.sign(points[:, :2]), axis=0)) == 4
    simulation.advance(None, 0.1)
    again = np.isfinite(simulation.scan().ranges[np.isfinite(first.ranges)])
    assert again.mean() < 0.6


def test_a_fault_leaves_the_noise_of_the_other_beams_as_it_was():
    def ranges(**faults):
        simulation = simulate({"noise": 0.02, "dropout": 0.01}, obstacles=ROOM, **faults)
        return np.concatenate([simulation.scan().ranges for _ in range(2)])

    weather = {"rain": {}, "dust": {}, "puddles": {"cover": 0.1}}
    clean, spoilt = ranges(), ranges(weather=weather, vehicle={"masts": [MAST], "props": {}})
    assert 0.8 < (clean == spoilt).mean() < 0.97
