import math
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.dispatcher import Dispatcher

from camplan_ros import CamplanError, Config, ConfigError, Navigator, Status, VehicleState
from camplan_ros.geometry.icosphere import icosphere
from camplan_ros.motion.thesis_camera import cubic_hermite, next_velocity
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.sim.camera_runs import is_hidden

FINDERS = pytest.mark.parametrize("finder", ["dependable", "thesis"])
TICK = 0.02
SUBJECT, EYE = np.zeros(3), np.array([-10.0, 0.0, 0.0])
START = VehicleState(EYE, np.zeros(3))
PARAMETERS = {
    "vehicle.kind": "camera",
    "vehicle.max_speed": 20,
    "vehicle.max_acceleration": 20,
    "target.distance": 10,
    "target.radius": 1,
    "perception.clusterer": "numba",
}


def camera(finder="dependable", **more):
    return Navigator(Config.from_dict(PARAMETERS | {"planner.finder": finder} | more))


def watch(navigator, ticks, subject=SUBJECT):
    setpoints = []
    for tick in ticks:
        navigator.observe_subject("A", subject, tick * TICK)
        setpoints.append(navigator.step(START, tick * TICK))
    return setpoints


def struck(navigator, centers=(), radii=(), ticks=1):
    """The setpoints after a ball has appeared round the camera, among these others."""
    watch(navigator, range(5))
    navigator.observe_spheres([EYE, *centers], [2.0, *radii], None, 5 * TICK)
    return watch(navigator, range(5, 5 + ticks))


def test_the_thesis_limits_suit_a_camera_and_no_robot():
    limits = {"vehicle.max_speed": 300, "vehicle.max_acceleration": 75}
    config = Config.from_dict({"vehicle.kind": "camera", **limits})
    assert not config.sensor.required
    assert Config.from_dict(config.to_dict()) == config
    with pytest.raises(ConfigError, match=r"max_speed is 300, but .* to 30 m/s"):
        Config.from_dict(limits)
    with pytest.raises(ConfigError, match="max_acceleration is 75"):
        Config.from_dict({"vehicle.max_acceleration": 75})


@FINDERS
def test_it_goes_round_spheres_given_once_whatever_state_it_is_told(finder):
    navigator, subject, ball = camera(finder), np.array([30.0, 0.0, 0.0]), np.array([5.0, 0.2, 0.0])
    navigator.observe_spheres([ball], [2.0], None, 0.0)
    setpoints = watch(navigator, range(400), subject)
    assert {each.status for each in setpoints} <= {Status.FOLLOWING, Status.SEARCHING}
    assert min(math.dist(each.position, ball) for each in setpoints) > 2.0
    assert math.dist(setpoints[-1].position, subject) == pytest.approx(10, abs=1)
    assert setpoints[-1].gaze.center == pytest.approx(subject, abs=0.1)


@FINDERS
def test_a_hit_is_one_cut_to_rest_facing_the_subject_and_no_jump_of_odometry(finder):
    cut, *after = struck(camera(finder), ticks=40)
    assert cut.status is Status.CUT
    assert math.dist(cut.position, SUBJECT) == pytest.approx(10)
    assert not cut.velocity.any() and not cut.acceleration.any()
    assert cut.gaze.eye == pytest.approx(cut.position) and cut.gaze.center == pytest.approx(SUBJECT, abs=1e-6)
    assert {each.status for each in after} == {Status.FOLLOWING}
    assert math.dist(after[0].position, cut.position) < 0.01
    assert struck(camera(finder))[0].position.tolist() == cut.position.tolist()


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_cut_ends_in_the_fence_and_in_the_open_with_a_clear_view(seed):
    random = np.random.default_rng(seed)
    centers, radii = random.uniform(-12, 12, (80, 3)), random.uniform(0.5, 2.0, 80)
    apart = np.linalg.norm(centers, axis=1) > radii + 2.5
    centers, radii = centers[apart], radii[apart]
    (cut,) = struck(camera(**{"fence.min_z": -1, "fence.max_y": 3}), centers, radii)
    assert cut.status is Status.CUT
    assert cut.position[2] >= -1 and cut.position[1] <= 3
    assert (np.linalg.norm(centers - cut.position, axis=1) - radii).min() >= 0.4
    assert not is_hidden(cut.position, SUBJECT, centers, radii)


@pytest.mark.parametrize("kind", ["world", "travel"])
def test_a_cut_goes_to_the_shot(kind):
    navigator = camera(**{"shot.kind": kind, "shot.bearing": math.pi / 2, "shot.height": 6})
    for tick in range(10):
        place = np.array([2 * tick * TICK, 0, 0])
        if tick == 9:
            navigator.observe_spheres([EYE], [2.0], None, tick * TICK)
        (cut,) = watch(navigator, [tick], place)
    assert cut.status is Status.CUT
    assert math.dist(cut.position - place, (0, 8, 6)) < 2


def test_the_documented_example_follows_a_runner_through_a_hall():
    page = (Path(__file__).parents[2] / "docs" / "camera.md").read_text(encoding="utf-8")
    setup, frame = page.split("```python")[1].split("```")[0].split("# On each frame:")
    sides = [(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (1, 3, 7, 5), (0, 2, 6, 4)]
    names = {"vertices": list(product((-15, 15), (-15, 15), (0, 4))), "now": 0.0}
    names["triangles"] = [triangle for a, b, c, d in sides for triangle in ((a, b, c), (a, c, d))]
    names |= {"centers": np.empty((0, 3)), "radii": [], "velocities": None}
    exec(setup, names)
    for now in TICK * np.arange(300):
        names |= {"now": now, "position": (9 * math.cos(0.6 * now), 9 * math.sin(0.6 * now), 1.2)}
        exec(frame, names)
        assert math.dist(names["gaze"].eye, names["position"]) < 10
    assert math.dist(names["gaze"].eye, names["position"]) == pytest.approx(6, abs=1.5)


def test_a_cut_finds_the_one_window_in_a_shell():
    shell = 5 * icosphere(3)
    shell = shell[shell[:, 1] < 4.7]
    (cut,) = struck(camera(), shell, np.full(len(shell), 0.6))
    assert cut.position[1] > 9.5


@FINDERS
def test_with_no_free_viewpoint_it_does_not_cut(finder):
    setpoints = struck(camera(finder), [(1.0, 5.0, 0.0)], [100.0], ticks=10)
    assert Status.CUT not in {each.status for each in setpoints}
    assert math.dist(setpoints[-1].position, EYE) < 1


@FINDERS
def test_a_robot_never_cuts(finder):
    setpoints = struck(camera(finder, **{"vehicle.kind": "multirotor", "sensor.required": False}), ticks=10)
    assert Status.CUT not in {each.status for each in setpoints}
    assert math.dist(setpoints[-1].position, EYE) < 1


def test_passing_under_a_subject_is_no_hit():
    assert Status.CUT not in {each.status for each in watch(camera(), range(20), np.array([-10.0, 0, 10]))}


@FINDERS
def test_it_stops_when_the_subject_is_lost(finder):
    navigator = camera(finder)
    assert np.linalg.norm(watch(navigator, range(25), np.array([40.0, 0, 0]))[-1].velocity) > 3
    setpoints = [navigator.step(START, tick * TICK) for tick in range(25, 800)]
    assert Status.SEEKING in {each.status for each in setpoints}
    assert setpoints[-1].status is Status.SUBJECT_LOST and not setpoints[-1].velocity.any()


@FINDERS
def test_no_kernel_is_compiled_after_construction(finder):
    def signatures():
        modules = [module for name, module in sys.modules.items() if name.startswith("camplan_ros")]
        kernels = {
            each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)
        }
        return sum(len(kernel.signatures) for kernel in kernels)

    navigator = camera(finder)
    before = signatures()
    assert struck(navigator, ticks=10)[0].status is Status.CUT
    assert signatures() == before


def test_a_high_speed_limit_does_not_stall_it_in_clutter():
    navigator = camera(**{"vehicle.max_speed": 300, "vehicle.max_acceleration": 75, "vehicle.radius": 0.02})
    centers = np.random.default_rng(0).uniform((0, -30, -30), (100, 30, 30), (1000, 3))
    navigator.observe_spheres(centers, np.full(1000, 0.5), None, 0.0)
    setpoints = watch(navigator, range(350), np.array([140.0, 0.0, 0.0]))
    assert setpoints[-1].position[0] > 120
    assert Status.CUT not in {each.status for each in setpoints}


def test_a_camera_does_not_land():
    with pytest.raises(CamplanError, match="virtual camera cannot land"):
        camera().land()


def test_the_thesis_camera_drives_straight_at_a_subject_in_an_obstacle():
    navigator, subject = camera("thesis"), np.array([30.0, 0.0, 0.0])
    navigator.observe_spheres([subject, (5, 0, 0)], [2.0, 2.0], None, 0.0)
    setpoints = watch(navigator, range(100), subject)
    hit = [each.status for each in setpoints].index(Status.CUT)
    assert setpoints[hit - 1].position == pytest.approx([2.5, 0, 0], abs=0.3)


def test_the_cubic_has_the_given_ends_and_tangents():
    start_tangent, end, end_tangent = np.random.default_rng(0).normal(size=(3, 3))
    first, second, last_but_one, last = (
        cubic_hermite(start_tangent, end, end_tangent, tau) for tau in (0, 1e-6, 1 - 1e-6, 1)
    )
    assert not first.any() and last == pytest.approx(end)
    assert second / 1e-6 == pytest.approx(start_tangent, abs=1e-4)
    assert (last - last_but_one) / 1e-6 == pytest.approx(end_tangent, abs=1e-4)


def test_on_a_straight_way_the_eye_takes_the_least_time_and_rests_at_the_distance():
    eye, velocity, subject, frames = np.zeros(3), np.zeros(3), np.array([90.0, 0.0, 0.0]), 0
    while not frames or velocity.any():
        velocity = next_velocity(velocity, np.array([eye, subject]), 15.0, Limits(300, 75, 0), 1e-3)
        eye, frames = eye + 1e-3 * velocity, frames + 1
    assert frames == pytest.approx(2000, abs=10)  # 75 m at 75 m/s^2: a second each way
    assert eye == pytest.approx([75, 0, 0], abs=0.2)


@given(st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([0.0, 0.02, 3.0]), st.booleans())
def test_the_speed_of_the_eye_keeps_to_its_limits(seed, waypoints, seconds, resting):
    random = np.random.default_rng(seed)
    velocity, path = random.uniform(-14, 14, 3) * (not resting), random.uniform(-30, 30, (waypoints, 3))
    speed = np.linalg.norm(next_velocity(velocity, path, 7.0, Limits(25, 15, 0), seconds))
    assert speed <= 25 + 1e-9
    assert abs(speed - np.linalg.norm(velocity)) <= 15 * seconds + 1e-9
