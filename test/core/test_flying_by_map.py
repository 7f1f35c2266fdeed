"""A Navigator with a prior map, in a maze that is, or is not quite, as mapped."""

import itertools
import math

import mazes
import numpy as np
import pytest
from flying import Loop, box, pole

from camplan_ros import Config, Navigator, Status, VehicleState
from camplan_ros.routers.route_planner import RoutePlanner
from camplan_ros.routers.route_request import RouteRequest
from camplan_ros.world.prior_map import PriorMap
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

DRONE = {"fence.min_z": 0.6, "fence.max_z": 2.4, "vehicle.max_speed": 3, "control.rate": 25}
ROVER = {"vehicle.kind": "differential", "sensor.vertical_fov": 0, "map.router": "octree", "control.rate": 25}
MIDDLE_DOOR = mazes.SHORT_WAY[2]
WITHOUT_IT = [door for door in mazes.DOORS if door != MIDDLE_DOOR]


@pytest.fixture
def mapped(tmp_path):
    return lambda doors=mazes.DOORS: {"map.file": mazes.saved(tmp_path / "maze.obj", mazes.walls(doors))}


def loop_in(obstacles, parameters, start=mazes.START):
    sensor = {"columns": 180, "rows": 16}
    return Loop(mazes.GOAL, start, obstacles=obstacles, parameters=parameters, sensor=sensor)


def rooms_on_the_way(loop):
    loop.run(60, until=Status.ARRIVED)
    assert loop.setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.03
    return {(int(x // mazes.ROOM), int(y // mazes.ROOM)) for x, y, _ in loop.track}


def test_it_arrives_sooner_with_the_map_and_never_sets_off_for_the_dead_end(mapped):
    guided, alone = (loop_in(mazes.obstacles(), DRONE | each) for each in (mapped(), {}))
    assert rooms_on_the_way(guided) == {room for door in mazes.SHORT_WAY for room in door}
    assert mazes.LURE[1] in rooms_on_the_way(alone)
    assert guided.simulation.time < 0.95 * alone.simulation.time
    assert max(x for x, y, _ in guided.track if y < 4 and x < 5) < mazes.START[0] + 0.1


@pytest.mark.parametrize("vehicle", [DRONE, ROVER], ids=["drone", "rover"])
def test_it_goes_the_long_way_when_a_mapped_door_has_been_closed(mapped, vehicle):
    assert (2, 2) in rooms_on_the_way(loop_in(mazes.obstacles(WITHOUT_IT), vehicle | mapped(), (6, 9, 1.5)))


@pytest.mark.parametrize("vehicle", [DRONE, ROVER], ids=["drone", "rover"])
def test_it_goes_through_a_door_that_the_map_has_closed(mapped, vehicle):
    assert (2, 2) not in rooms_on_the_way(
        loop_in(mazes.obstacles(), vehicle | mapped(WITHOUT_IT), (7, 6, 1.5))
    )


def test_it_goes_round_furniture_with_a_map_that_is_a_little_off_and_in_another_frame(tmp_path):
    shifted = [(np.subtract(center, (100, 50, -3)), size) for center, size in mazes.walls()]
    furniture = [pole(7.5, 7.5, 0.4), pole(12, 4.5, 0.3), box((3.2, 6.7, 1.5), (0.6, 0.6, 3))]
    loop = loop_in(
        mazes.obstacles() + furniture, DRONE | {"map.file": mazes.saved(tmp_path / "m.obj", shifted)}
    )
    world_from_map = np.eye(4)
    world_from_map[:3, 3] = 100.2, 49.8, -3
    loop.navigator.place_map(world_from_map)
    assert rooms_on_the_way(loop) == {room for door in mazes.SHORT_WAY for room in door}


def test_it_gives_up_a_door_that_is_only_just_wide_enough_on_the_map(mapped):
    jambs = [box((10, y, 1.5), (0.2, 0.36, 3)) for y in (5.82, 7.18)]  # They leave 1 m.
    loop = loop_in(mazes.obstacles() + jambs, DRONE | mapped() | {"vehicle.radius": 0.42}, (8, 7, 1.5))
    assert (2, 2) in rooms_on_the_way(loop)


def test_a_camera_with_no_sensor_keeps_off_the_mapped_walls(mapped):
    navigator = Navigator(Config.from_dict(DRONE | mapped() | {"vehicle.kind": "camera"}))
    navigator.set_target(mazes.GOAL, 0.0)
    track = [np.array(mazes.START)]
    for tick in range(400):
        track.append(navigator.step(VehicleState(track[-1], np.zeros(3)), tick / 25).position)
    centers, sizes = np.array(mazes.walls()).transpose(1, 0, 2)
    gaps = np.linalg.norm(np.maximum(np.abs(np.array(track)[:, None] - centers) - sizes / 2, 0), axis=2)
    assert math.dist(track[-1], mazes.GOAL) < 0.25
    assert gaps.min() > 0.3


def test_the_reason_says_when_the_map_has_no_route(mapped):
    navigator = Navigator(Config.from_dict(DRONE | mapped([]) | {"vehicle.kind": "camera"}))
    state = VehicleState(np.array(mazes.START), np.zeros(3))
    for first, goal, has_route in ((0, mazes.GOAL, False), (10, (1, 1, 1), True)):
        navigator.set_target(goal, first / 25)
        reasons = [navigator.step(state, tick / 25).reason for tick in range(first, first + 10)]
        assert ("The map shows no route from (2.5, 2.5, 1.5)" in reasons[-1]) != has_route


def directions_while_standing(goal_at, seconds):
    """One for each second, for a vehicle that has nothing in sight and yet gets nowhere."""
    config = Config.from_dict(DRONE | {"map.router": "lazy-prm"})
    route_planner = RoutePlanner(PriorMap.of_triangles(mazes.triangles(mazes.walls())))
    space = Space.of(Snapshot.empty(), config)
    return [
        route_planner.answer(RouteRequest(space, config, float(now), mazes.START, goal_at(now), np.eye(4)))
        for now in range(seconds)
    ]


def test_a_route_that_leads_nowhere_leaves_the_sensor_ever_longer_turns():
    answers = directions_while_standing(lambda now: mazes.GOAL, 135)
    spells = [len(list(spell)) for _, spell in itertools.groupby(len(each.waypoints) > 0 for each in answers)]
    assert spells[:4] == pytest.approx([21, 30, 21, 60], abs=1)
    assert all(("sensor alone" in each.trouble) != bool(len(each.waypoints)) for each in answers)


def test_a_goal_that_moves_off_is_no_lack_of_headway():
    answers = directions_while_standing(lambda now: (11 + now / 10, 2.5, 1.5), 30)
    assert all(len(each.waypoints) > 2 for each in answers)
