"""Wheels among edges, holes, stairs, ramps and hills."""

import itertools
import logging
import math

import numpy as np
import pytest
from driving import LIDAR, SMALL, drive, wall
from flying import Loop
from looking import gaps
from terrain import Trip, block, hall, relief

from camplan_ros import CamplanError, Config, Status
from camplan_ros.geometry.sphere_index import build_index
from camplan_ros.perception.blind_ring import add_hidden_drops
from camplan_ros.perception.floor_gaps import CELL, SIZE, FloorWindow, Gaps
from camplan_ros.perception.scan import read_scan
from camplan_ros.perception.steps import StepDetector
from camplan_ros.world.edges import KIND, SUSPECT
from camplan_ros.world.flat import Flattener
from camplan_ros.world.ground import GROUND_CELL, Ground
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

SIXTEEN_RINGS = {"rings": 16, "dip": 15, "mast": 0.6}
both_lidars = pytest.mark.parametrize("lidar", [{}, SIXTEEN_RINGS], ids=["wide", "sixteen rings"])


def assert_stops_at_an_edge(trip):
    assert trip.worst_step < 0.02
    assert (trip.setpoint.finished, trip.setpoint.status) == (True, Status.NO_PATH)
    assert "edge" in trip.setpoint.reason


@both_lidars
@pytest.mark.parametrize("drop", [0.11, 1.0])
def test_a_goal_beyond_an_edge_ends_at_rest_short_of_it(lidar, drop):
    trip = Trip([*hall(-2, 12, -2, 2), block(-2, 4, -2, 2, drop)], (8, 0), **lidar).run(40)
    assert_stops_at_an_edge(trip)
    centers = trip.navigator.obstacles.centers
    assert (np.linalg.norm(centers - (4.1, 0, drop), axis=1) < 0.3).any()


def test_an_edge_with_nothing_below_it_is_one_too():
    walls = [block(-2, 4, y, y + 0.2, 2) for y in (-2.2, 2)]
    assert_stops_at_an_edge(Trip([block(-2, 4, -2, 2, 0), *walls, block(-2.2, -2, -2, 2, 2)], (8, 0)).run(40))


def test_an_edge_that_is_under_the_lowest_ring_at_the_start_is_found():
    trip = Trip([*hall(-4, 12, -3, 3), block(-4, 1.5, -3, 3, 0.5)], (8, 0), **SIXTEEN_RINGS).run(40)
    assert trip.worst_step < 0.02
    assert max(x for x, _, _ in trip.track) < 1.3


@both_lidars
def test_stairs_down_are_an_edge(lidar):
    stairs = [block(-2, 4 + 0.28 * step, -2, 2, 1.02 - 0.17 * step) for step in range(6)]
    assert_stops_at_an_edge(Trip([*hall(-2, 12, -2, 2), *stairs], (9, 0), **lidar).run(40))


@both_lidars
def test_it_drives_round_a_hole(lidar):
    floor = (
        block(-3, 4, -3, 3, 1),
        block(4.8, 10, -3, 3, 1),
        block(4, 4.8, 0.5, 3, 1),
        block(4, 4.8, -3, -0.5, 1),
    )
    trip = Trip([*hall(-3, 10, -3, 3), *floor], (8, 0), **lidar).run(30)
    assert (trip.setpoint.status, trip.worst_step < 0.02) == (Status.ARRIVED, True)


@both_lidars
def test_it_leaves_a_platform_by_its_ramp(lidar):
    dock = block(-3, 4, -3, 4, 0.6), block(4, 9, 1.5, 4, 0.6, 0)
    trip = Trip([*hall(-3, 14, -3, 4), *dock], (12, -1), **lidar).run(60)
    assert (trip.setpoint.status, trip.worst_step < 0.08) == (Status.ARRIVED, True)


@both_lidars
def test_it_climbs_a_ramp_onto_a_platform(lidar):
    dock = block(3, 8, 1, 3.5, 0, 0.8), block(8, 13, -3, 4, 0.8)
    trip = Trip([*hall(-3, 13, -3, 4), *dock], (11, -1), **lidar).run(60)
    assert (trip.setpoint.status, trip.worst_step < 0.08) == (Status.ARRIVED, True)


def test_a_crest_only_slows_it():
    trip = Trip([*hall(-2, 12, -2, 2), block(-2, 4, -2, 2, 1), block(4, 8, -2, 2, 1, 0)], (10, 0)).run(20)
    assert trip.setpoint.status is Status.ARRIVED
    assert np.abs(np.array(trip.track)[:, 1]).max() < 0.3


def test_a_glossy_floor_that_shows_only_near_by_is_driven_on():
    def gloss(ranges, beams):
        on_floor = np.abs(0.4 + ranges * beams[:, 2]) < 0.03
        return np.where(on_floor & (beams[:, 2] > -math.sin(math.radians(22))), np.inf, ranges)

    assert Trip(hall(-2, 8, -2, 2), (6, 0), spoil=gloss).run(25).setpoint.status is Status.ARRIVED


@pytest.mark.parametrize(("max_slope", "status"), [(0.15, Status.NO_PATH), (0.35, Status.ARRIVED)])
def test_a_slope_is_driven_up_only_within_max_slope(max_slope, status):
    bank = block(3, 7, -2, 2, 0, 1), block(7, 11, -2, 2, 1)
    trip = Trip([*hall(-2, 11, -2, 2), *bank], (9, 0), parameters={"vehicle.max_slope": max_slope}).run(40)
    assert trip.setpoint.status is status
    assert trip.steepest < math.tan(max_slope)
    assert ("vehicle.max_slope" in trip.setpoint.reason) == (status is Status.NO_PATH)


def test_it_starts_on_a_hillside_and_crosses_the_hills():
    hills = relief(lambda x, y: 1 - 0.6 * np.sin(0.4 * x) * np.cos(0.25 * y))
    assert Trip([hills], (13, 1), **SIXTEEN_RINGS).run(25).setpoint.status is Status.ARRIVED


def test_a_tall_robot_that_leans_downhill_keeps_its_top_off_a_post():
    config = Config.from_dict(SMALL | {"vehicle.height": 1.2})
    heights = np.tile(0.25 * ((np.arange(20) + 0.5) * GROUND_CELL - 4), (20, 1))  # rising with y
    post = build_index(np.array([0, 0, 1.0, 0.05, 0]))
    space = Space.of(Snapshot.empty()._replace(spheres=post, ground=Ground(heights, -4.0, -4.0)), config)
    ((_, y, _, radius, _),) = Flattener().flat(space, (-1.0, 0.0, 0.0), False, 1.0).spheres.table
    assert (y - radius, y + radius) == pytest.approx((-0.05, 0.05 + 0.25))


@pytest.mark.parametrize(("name", "value", "rule"), [("max_slope", 15, "0.38"), ("max_step", 0.5, "0.15")])
def test_a_slope_or_step_out_of_range_is_refused_with_the_range(name, value, rule):
    with pytest.raises(CamplanError, match=f"vehicle.{name}.*{rule}"):
        Config.from_dict({f"vehicle.{name}": value})


def test_a_robot_with_only_a_laser_says_once_that_it_sees_no_edges(caplog):
    with caplog.at_level(logging.WARNING, "camplan_ros"):
        drive(SMALL, sensor=LIDAR, obstacles=[wall(4, 5, 1, 2)]).run(0.5)
        assert not caplog.messages
        drive(SMALL, obstacles=[wall(4, 5, 1, 2)]).run(0.5)
    assert [message.startswith("A planar laser cannot see edges") for message in caplog.messages] == [True]


def test_people_who_walk_past_leave_no_edge_behind():
    walkers = [
        {"cylinder": {"base": [x, y, 0], "radius": 0.25, "height": 1.75, "velocity": [0, 0.8, 0]}}
        for x in (0.9, 1.2)
        for y in (-2, -3.5)
    ]
    parameters = SMALL | {
        "sensor.vertical_fov": 0.52,
    }
    loop = Loop(
        start=(0, 0, 0),
        go=False,
        parameters=parameters,
        sensor={"device": "vlp16", "position": [0, 0, 0.35]},
        obstacles=walkers,
    )
    for _ in range(16):
        assert (loop.run(0.5).navigator._perception.snapshot.edges[:, KIND] == SUSPECT).all()


@pytest.mark.parametrize("edge", [1.6, 2.0])
def test_an_edge_round_a_corner_is_found_though_the_floor_before_it_never_showed(edge):
    corridor = block(-3, 8, -1, edge, 0.6), block(-3, 4, 1, 8, 3), block(5.6, 8, 1, 8, 3)
    trip = Trip([*hall(-3, 8, -1, 8), *corridor], (4.8, 5), **SIXTEEN_RINGS).run(15)
    assert trip.worst_step < 0.02


def test_an_edge_under_the_view_at_the_start_is_found_between_walls():
    corridor = [*hall(-6, 12, -0.8, 0.8), block(-6, 1.8, -0.8, 0.8, 0.5)]
    assert Trip(corridor, (8, 0), **SIXTEEN_RINGS).run(10).worst_step < 0.02


def test_an_edge_is_remembered_across_a_jump_of_odometry():
    walls = [block(-2, 4, y, y + 0.2, 2) for y in (-2.2, 2)]
    parts = [block(-2, 4, -2, 2, 0), *walls, block(-2.2, -2, -2, 2, 2)]
    trip = Trip(parts, (8, 0), **SIXTEEN_RINGS).run(40)
    trip.jump = np.array([0, 1.0, 0])
    trip.run(0.2).run(6)
    assert Status.ODOMETRY_JUMPED in {each.status for each in trip.setpoints}
    assert trip.worst_step < 0.02


def test_the_far_side_of_a_low_rock_is_kept_clear_of_though_it_never_shows():
    rock = block(4, 4.35, -1.2, -0.6, 0.25, 0.12)
    trip = Trip([*hall(-2, 8, -3, 3), rock], (5, 0), rings=16, dip=15, mast=0.75).run(10)
    assert trip.setpoint.status is Status.ARRIVED
    assert gaps(trip.navigator.obstacles, [(4.35, y, 0.12) for y in np.linspace(-1.2, -0.7, 6)]).max() < 0.1


def test_a_wall_that_a_wet_floor_mirrors_has_no_edge_at_its_foot():
    wet = {"weather": {"puddles": {"cover": 1, "mirrored": 0.7}}, "obstacles": [wall(1.5, 1.7, -3, 3)]}
    sensor = {"device": "mid360", "position": [0, 0, 0.8], "roll_degrees": 180}
    loop = Loop(start=(0, 0, 0), go=False, parameters=SMALL, sensor=sensor, **wet).run(4)
    edges = loop.navigator._perception.snapshot.edges
    x, y, _, _ = edges[edges[:, KIND] != SUSPECT].T
    assert not ((x > 1) & (x < 1.4) & (abs(y) < 1)).any()


def test_the_status_does_not_flap_while_it_wriggles_at_a_door():
    posts = block(3, 3.2, -2, -0.39, 2), block(3, 3.2, 0.39, 2, 2)
    trip = Trip([*hall(-2, 8, -2, 2), *posts], (6, 1)).run(20)
    spells = [
        (status, len(list(run))) for status, run in itertools.groupby(each.status for each in trip.setpoints)
    ]
    between_holds = [
        ticks
        for (before, _), (status, ticks), (after, _) in zip(spells, spells[1:], spells[2:], strict=False)
        if before is after is Status.BLOCKED and status is Status.MOVING
    ]
    assert trip.setpoint.status is Status.ARRIVED
    assert Status.BLOCKED in dict(spells)
    assert min(between_holds, default=math.inf) > 3


@pytest.mark.parametrize(
    ("begins", "is_edge"), [(0.3, False), (1.1, True), (2, True)], ids=["slope", "lip", "level"]
)
def test_lower_ground_is_no_edge_if_the_last_floor_slopes_down_to_it(begins, is_edge):
    pose, corner = np.eye(4), -SIZE * CELL / 2
    pose[2, 3] = 0.6
    run, bearing = (each.ravel() for each in np.meshgrid([5.5, 6.5], np.linspace(-0.2, 0.2, 60)))
    valley = np.column_stack([run * np.cos(bearing), run * np.sin(bearing), np.full(len(run), -1.5)])
    scan = read_scan(valley, pose, (0, 0, 0), Config.from_dict(SMALL), 0.0)
    x = corner + (np.indices((SIZE, SIZE))[0] + 0.5) * CELL
    floor = FloorWindow(np.where(x < 1.5, -0.2 * np.maximum(x - begins, 0), np.nan), corner, corner)
    gaps, known = Gaps(np.zeros(x.shape, np.uint8), np.zeros(x.shape)), np.zeros(x.shape, bool)
    add_hidden_drops(scan.points, scan.setup, floor, known, (0.0, 0.0, 0.0), (0.06, 0.35, 0.0), gaps)
    assert gaps.seen.any() == is_edge


def test_a_trench_at_the_foot_of_a_wall_is_an_edge():
    parts = [block(-3, 4, -3, 3, 0), block(4, 4.4, -3, 3, -0.5), block(4.4, 5, -3, 3, 2)]
    trip = Trip(parts, (4.05, 0), rings=16, dip=15).run(10)
    assert max(x for x, _, _ in trip.track) < 3.4


def test_the_shadows_of_steps_do_not_pile_up_and_go_when_floor_shows_on_a_slope():
    x, y = (each.ravel() for each in np.mgrid[1.01:3.5:0.04, -1:1:0.04])
    floor, on_plank = np.column_stack([x, y, 0.08 * x]), (x > 2) & (x < 2.1)
    plank = (floor + np.outer(on_plank, (0, 0, 0.12)))[x < 2.1]
    detector, counts = StepDetector(), []

    def show(points, scans):
        for _ in range(scans):
            detector.update(read_scan(points, np.eye(4), (0, 0, 0), Config.from_dict(SMALL), 0.0), 0.06)

    for _ in range(3):
        show(plank, 2)
        counts.append(np.count_nonzero(detector.spheres[:, 0] > 2.15))
        show(floor[x < 2.1] - (0, 0, 0.02), 7)
    assert 0 < counts[0] == counts[-1]
    show(floor, 1)
    x, y = detector.spheres[:, :2].T
    assert not ((x > 2.15) & (abs(y) < 0.9)).any()
