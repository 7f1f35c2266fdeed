"""Plans are judged by the simulator's geometry, which shares no code with the planner's."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from camplan_ros.errors import NoPathError
from camplan_ros.files.scene import Scene
from camplan_ros.offline.cover import cover
from camplan_ros.offline.plan import best_plan, checked_clearances
from camplan_ros.offline.scene_planner import paths_through
from camplan_ros.offline.world import TICK, distances_to_shapes
from camplan_ros.sim.placement import solids
from camplan_ros.sim.simulation import Simulation

SEEDS = st.integers(0, 2**31)
CORRIDOR = {"fence": {"min_y": 0, "max_y": 0, "min_z": 1.5, "max_z": 1.5}}


@pytest.fixture(scope="module", autouse=True)
def fewer_paths():
    """The rules hold however many paths are tried. The command's tests try them all."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("camplan_ros.offline.scene_planner._VIA_POINTS", 8)
        yield


def scene_of(*obstacles, **keys):
    return Scene.from_dict({"start": [0, 0, 1.5], "goal": [10, 0, 1.5], "obstacles": obstacles} | keys)


def planned(scene, **options):
    plan = best_plan(*paths_through(scene, scene.start, scene.goal), **options)
    assert_lawful(plan, scene)
    return plan


def assert_lawful(plan, scene):
    vehicle, fence, positions = scene.config.vehicle, scene.config.fence, plan.positions
    assert positions[[0, -1]] == pytest.approx(np.array([scene.start, scene.goal]), abs=1e-6, rel=0)
    velocities = np.diff(np.vstack([positions[0], positions, positions[-1]]), axis=0) / TICK
    assert np.linalg.norm(velocities, axis=1).max() <= vehicle.max_speed
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() / TICK <= vehicle.max_acceleration
    assert (positions >= np.array([fence.min_x, fence.min_y, fence.min_z]) - 1e-6).all()
    assert (positions <= np.array([fence.max_x, fence.max_y, fence.max_z]) + 1e-6).all()

    truth = Simulation(scene)
    gaps = [truth.world_at(time).distance(place) for time, place in zip(plan.times, positions, strict=True)]
    for x, y, radius in np.reshape(fence.keep_out, (-1, 3)):
        gaps.extend(np.hypot(positions[:, 0] - x, positions[:, 1] - y) - radius)
    assert min(gaps) - vehicle.radius >= scene.config.safety.margin - 1e-6
    assert min(gaps) - vehicle.radius == pytest.approx(plan.clearances.min(), abs=0.02)

    rotations = Rotation.from_quat(plan.quaternions)
    assert np.abs(rotations.apply((0, 1, 0))[:, 2]).max() < 1e-9
    assert rotations.apply((0, 0, 1))[:, 2].min() > -1e-9
    assert (rotations[:-1].inv() * rotations[1:]).magnitude().max() / TICK <= vehicle.max_yaw_rate


def degrees_off(plan, sights):
    ahead = Rotation.from_quat(plan.quaternions).apply((1, 0, 0))
    return np.degrees(
        np.arctan2(np.linalg.norm(np.cross(ahead, sights), axis=1), (ahead * sights).sum(axis=1))
    )


def random_shapes(random, moving=False):
    def place():
        return random.uniform((3, -2, 0), (7, 2, 3))

    def motion():
        sway = {"amplitude": random.uniform(-1, 1, 3), "period": random.uniform(2, 6)}
        return {"velocity": random.uniform(-0.5, 0.5, 3), "sway": sway} if moving else {}

    return [
        {
            "box": {
                "center": place(),
                "size": random.uniform(0.02, 2, 3),
                "yaw_degrees": random.uniform(0, 180),
            }
        },
        {"cylinder": {"base": place(), "radius": random.uniform(0.02, 1), "height": 1.5} | motion()},
        {"capsule": {"start": place(), "end": place(), "radius": random.uniform(0.01, 0.3)}},
        {"sphere": {"center": place(), "radius": random.uniform(0.1, 1)} | motion()},
    ]


@settings(max_examples=4)
@given(SEEDS, st.booleans())
def test_plans_through_random_scenes_keep_every_rule(seed, moving):
    random = np.random.default_rng(seed)
    limits = random.uniform((0.2, 1, 1, 0.3), (0.4, 5, 6, 2))
    vehicle = dict(zip(("radius", "max_speed", "max_acceleration", "max_yaw_rate"), limits, strict=True))
    fence = {"max_z": 2.5, "keep_out": [*random.uniform((3, -1), (7, 1)), 0.5]}
    plan = planned(scene_of(*random_shapes(random, moving), parameters={"vehicle": vehicle, "fence": fence}))
    assert np.median(degrees_off(plan, np.gradient(plan.positions, axis=0))) < 1


@settings(max_examples=6)
@given(SEEDS)
def test_distances_are_exact_and_the_spheres_leave_no_hole(seed):
    random, reach = np.random.default_rng(seed), 0.4
    shapes, ground = random_shapes(random), {"slope_degrees": random.uniform(-30, 30), "slope_from_x": 5}
    scene = scene_of(*shapes, ground=ground | ({"slope_to_x": 6.5} if seed % 2 else {}))
    points = random.uniform((2, -3, -1), (8, 3, 4), (600, 3))
    world = Simulation(scene).scenery
    true = np.array([world.distance(point) for point in points])
    distances, run = (
        distances_to_shapes(scene.ground, solids(scene)),
        np.argsort(np.abs(points - 3).sum(axis=1)),
    )
    assert distances(points, math.inf) == pytest.approx(true)
    assert distances(points[run], reach) == pytest.approx(np.minimum(true[run], reach))

    ends, box = np.array([scene.start, scene.goal]), np.array([(0, -5, -5), (10, 5, 9)])
    spheres = cover(solids(scene), scene.ground, ends, box, reach)
    covered = np.array([(np.linalg.norm(spheres[:, :3] - at, axis=1) - spheres[:, 3]).min() for at in points])
    assert (covered[(true > 0) & (true < reach)] < reach).all()
    assert (covered[true > 1.05 * reach] > reach).all()


def test_open_space_is_crossed_straight_and_flat_out():
    plan = planned(scene_of())
    assert plan.length == pytest.approx(10)
    assert plan.times[-1] == pytest.approx(10 / 2 + 2 / 3, abs=0.04)
    assert plan.quaternions == pytest.approx(np.tile((0, 0, 0, 1), (len(plan.times), 1)), abs=1e-6)


def test_the_way_round_a_ball_is_two_tangents_and_an_arc():
    plan = planned(scene_of({"sphere": {"center": [5, 0, 1.5], "radius": 2}}, ground=False))
    shortest = 2 * math.sqrt(5**2 - 2.4**2) + 2 * 2.4 * math.asin(2.4 / 5)
    assert shortest < plan.length < 1.01 * shortest


def test_least_turning_goes_round_a_slalom_that_least_length_goes_through():
    gates = [{"box": {"center": [x, y, 2], "size": [0.2, 2, 4]}} for x, y in ((3, 1), (5, -1), (7, 1))]
    scene = scene_of(*gates, parameters={"fence": {"max_z": 2}})
    short, calm = (planned(scene, by=by).segments[0] for by in ("length", "turning"))
    assert short.length < calm.length and calm.turning < short.turning
    assert np.abs(short.points[:, 1]).max() < 1 < np.abs(calm.points[:, 1]).max()


def test_it_waits_where_it_cannot_go_round():
    train = {"box": {"center": [5, 0, 1.5], "size": [1, 20, 3], "velocity": [0, 2, 0]}}
    plan = planned(scene_of(train, parameters=CORRIDOR))
    train_has_passed, from_there = 10.4 / 2, 5.5 / 2
    assert 0 < plan.times[-1] - train_has_passed - from_there < 1.5


def test_it_gives_up_on_what_blocks_for_too_long():
    train = {"box": {"center": [5, 0, 1.5], "size": [1, 200, 3], "velocity": [0, 2, 0]}}
    with pytest.raises(NoPathError, match=r"moving obstacles.*time_limit"):
        planned(scene_of(train, parameters=CORRIDOR, time_limit=1))


def test_it_goes_round_what_comes_head_on():
    plan = planned(scene_of({"sphere": {"center": [12, 0, 1.5], "radius": 0.6, "velocity": [-1.5, 0, 0]}}))
    assert 10.1 < plan.length < 10.8


@pytest.mark.parametrize("point", [(5, 0.5, 0), (5, 0, 0)])
def test_it_looks_at_a_point_even_from_straight_above(point):
    plan = planned(scene_of(), look_at=point)
    assert degrees_off(plan, point - plan.positions).max() < 1


def test_a_climb_straight_up_has_a_view():
    plan = planned(scene_of(goal=[0, 0, 4]))
    assert degrees_off(plan, np.array([[0, 0, 1]])).max() < 1e-3


def test_the_check_refuses_each_broken_rule():
    positions = planned(scene_of()).positions

    def passes(*obstacles, **parameters):
        scene = scene_of(*obstacles, parameters=parameters)
        return checked_clearances(positions, paths_through(scene, (0, 1, 1), (1, 1, 1))[1]) is not None

    assert passes({"sphere": {"center": [5, 0.91, 1.5], "radius": 0.5}})
    assert not passes({"sphere": {"center": [5, 0.89, 1.5], "radius": 0.5}})
    between_ticks = {"center": [5, -283, 1.5], "radius": 0.1, "velocity": [0, 100, 0]}
    assert not passes({"sphere": between_ticks})
    assert not passes(vehicle={"max_speed": 1.9})
    assert not passes(vehicle={"max_acceleration": 2.9})
    assert not passes(fence={"max_z": 1.4})
    assert not passes(fence={"keep_out": [5, 0.8, 0.5]})
