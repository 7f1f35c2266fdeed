"""The routers in a maze: what each promises, and what each roadmap is for."""

import math
from functools import cache

import mazes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camplan_ros import CamplanError, Config
from camplan_ros.geometry.vectors import ZERO
from camplan_ros.routers.config_space import ConfigSpace, Steering, densified, route_length
from camplan_ros.routers.fence_walls import FenceWalls
from camplan_ros.routers.registry import ROUTERS, build_router
from camplan_ros.routers.router import eased, shortened
from camplan_ros.world.fence import Fence
from camplan_ros.world.prior_map import PriorMap

CLEARANCE, INDOORS = 0.4, np.array([(0, 0, 0.5), (15, 15, 2.5)])
ROADMAPS = [name for name in ROUTERS if name != "octree"]
SEEDS = st.integers(0, 2**32 - 1)
DUBINS, REEDS_SHEPP = Steering(0.6, False), Steering(0.6, True)


@cache
def maze(flat=False):
    prior = PriorMap.of_triangles(mazes.triangles(mazes.walls()))
    return prior.section(0.1, 1.0) if flat else prior


def terrain_of(steering=None, flat=False):
    return ConfigSpace.of(maze(flat or bool(steering)), CLEARANCE, steering or Steering(), within=INDOORS)


@cache
def router_of(name, steering=None, flat=False):
    return build_router(name, terrain_of(steering, flat))


def least_gap(cspace, route):
    """To the maze's boxes, worked out with no triangle."""
    centers, sizes = np.array(mazes.walls()).transpose(1, 0, 2)
    places = densified(cspace, route, 0.02)[:, None, :2]
    return np.linalg.norm(np.maximum(np.abs(places - centers[:, :2]) - sizes[:, :2] / 2, 0), axis=2).min()


def places_in_rooms(seed, inset=0.55):
    random = np.random.default_rng(seed)
    rooms = random.choice(sorted({room for door in mazes.DOORS for room in door}), 2)
    level = mazes.ROOM * rooms + random.uniform(inset, mazes.ROOM - inset, (2, 2))
    return np.column_stack([level, random.uniform(0.5, 2.5, 2)])


def test_the_parameter_names_every_router():
    assert [Config.from_dict({"map.router": name}).map.router for name in ROUTERS] == list(ROUTERS)


@pytest.mark.parametrize("flat", [False, True], ids=["ball", "cylinder"])
@pytest.mark.parametrize("name", ROUTERS)
@settings(max_examples=15)
@given(seed=SEEDS)
def test_a_route_joins_its_ends_and_keeps_its_clearance(name, flat, seed):
    router, ends = router_of(name, flat=flat), places_in_rooms(seed) * (1, 1, not flat)
    route = router.route(*ends)
    assert (route[[0, -1]] == ends).all()
    assert least_gap(router.cspace, route) >= CLEARANCE - 1e-9
    assert flat or ((route >= INDOORS[0]) & (route <= INDOORS[1])).all()


@pytest.mark.parametrize("name", ROUTERS)
def test_it_takes_the_shorter_of_two_ways_and_the_same_one_each_time(name):
    first, again = (build_router(name, terrain_of()).route(mazes.START, mazes.GOAL) for _ in range(2))
    assert np.array_equal(first, again)
    assert route_length(terrain_of(), first) < 18.5  # The other way is 28 m.


@pytest.mark.parametrize("name", ROUTERS)
def test_there_is_no_route_into_a_closed_room_or_a_wall(name):
    router = build_router(name, terrain_of(flat=True))
    assert router.route((2.5, 2.5, 0), (2.5, 12.5, 0)) is None
    assert router.route((2.5, 2.5, 0), (5, 4, 0)) is None


@pytest.mark.parametrize("steering", [DUBINS, REEDS_SHEPP], ids=["dubins", "reeds-shepp"])
@pytest.mark.parametrize("name", ROADMAPS)
@settings(max_examples=4)
@given(seed=SEEDS)
def test_a_car_keeps_to_its_turning_radius_and_its_gears(name, steering, seed):
    router, ends = router_of(name, steering), places_in_rooms(seed, inset=1.9) * (1, 1, 3)
    route = router.route(*ends)
    poses = densified(router.cspace, route, 0.01)
    steps, turns = np.diff(poses[:, :2], axis=0), (np.diff(poses[:, 2]) + math.pi) % math.tau - math.pi
    ahead = (steps[:, 0] + 1j * steps[:, 1]) * np.exp(-1j * poses[:-1, 2])
    assert (route[[0, -1]] == ends).all()
    assert least_gap(router.cspace, route) >= CLEARANCE
    assert np.abs(turns).max() <= 0.0101 / steering.radius
    assert np.abs(ahead.imag).max() < 2e-4
    assert steering.may_reverse or ahead.real.min() >= 0


def test_only_a_dubins_roadmap_is_directed():
    for steering in (DUBINS, REEDS_SHEPP):
        edges = {
            (first, second) for first, second, _ in router_of("lazy-prm", steering).roadmap.edges.tolist()
        }
        assert (edges == {edge[::-1] for edge in edges}) == steering.may_reverse


def test_the_octree_refuses_a_car():
    with pytest.raises(CamplanError, match="cannot steer a car"):
        build_router("octree", terrain_of(DUBINS))


def test_the_lazy_roadmap_finds_the_same_route_with_far_fewer_checks():
    basic, lazy = (build_router(name, terrain_of()) for name in ("prm", "lazy-prm"))
    assert np.array_equal(basic.route(mazes.START, mazes.GOAL), lazy.route(mazes.START, mazes.GOAL))
    assert lazy.cspace.checks[0] < basic.cspace.checks[0] / 2


def test_the_visibility_roadmap_keeps_far_fewer_nodes():
    assert router_of("visibility-prm").size < router_of("prm").size / 10


def test_the_gaussian_roadmap_samples_nearer_to_the_walls():
    basic, gaussian = (
        maze().distances(router_of(name).roadmap.nodes) - CLEARANCE for name in ("prm", "gaussian-prm")
    )
    assert gaussian.min() >= 0
    assert np.median(gaussian) < np.median(basic) / 2


def test_shortening_takes_out_a_detour_and_easing_centres_it_in_the_door():
    cspace = terrain_of()
    detour = np.array([(2, 4, 1), (1, 1.5, 2), (9, 1.5, 1), (8, 4, 1)], float)
    taut = shortened(cspace, detour)
    roomy = eased(cspace, taut, 0.3)
    assert route_length(cspace, taut) == pytest.approx(7.55, abs=0.15)
    assert CLEARANCE <= least_gap(cspace, taut) < CLEARANCE + 0.05
    assert least_gap(cspace, roomy) > CLEARANCE + 0.12
    assert len(roomy) < 10


@pytest.mark.parametrize("name", ["lazy-prm", "octree"])
def test_a_turned_fence_and_a_zone_hold_the_route(name):
    values = {"fence.min_z": 1, "fence.max_z": 2, "fence.keep_out": [10, 6.5, 1]}
    fence = Fence.placed(Config.from_dict(values).fence, np.eye(4), ZERO)
    cspace = FenceWalls.of(fence, maze(), CLEARANCE, np.eye(4)).cspace(maze(), CLEARANCE)
    places = densified(cspace, build_router(name, cspace).route(mazes.START, mazes.GOAL), 0.05)
    assert np.hypot(*(places[:, :2] - (10, 6.5)).T).min() >= 1 + CLEARANCE
    assert 1 <= places[:, 2].min() <= places[:, 2].max() <= 2

    # Its side runs at 45° through (0, 1), and so cuts off the long way.
    turned = fence._replace(high=(1e7, 0.0, 2.0), y=1.0, cos=math.sqrt(0.5), sin=math.sqrt(0.5))
    cspace = FenceWalls.of(turned, maze(), CLEARANCE, np.eye(4)).cspace(maze(), CLEARANCE)
    assert build_router(name, cspace).route(mazes.START, mazes.GOAL) is None
