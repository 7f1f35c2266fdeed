"""The filter of a subject, the choice among several, and the gaze."""

import math
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from camplan_ros import CamplanError, Config
from camplan_ros.config import GazeConfig
from camplan_ros.missions.subject_filter import SubjectFilter
from camplan_ros.missions.subjects import MAX_SUBJECTS, Subjects
from camplan_ros.motion.gaze import Gimbal

CONFIG = Config.from_dict({"target.distance": 3})
ZERO, VEHICLE = (0.0, 0.0, 0.0), (-4.0, 0.0, 0.0)
vectors = st.tuples(*[st.floats(-10, 10)] * 3)


@settings(max_examples=30, deadline=None)
@given(st.integers(0, 2**32), st.floats(1, 30), st.floats(0, 0.2))
def test_the_filter_finds_a_steady_velocity_through_noise(seed, rate, noise):
    random = np.random.default_rng(seed)
    velocity, estimate, errors = random.choice([-2.0, 2.0], 3), SubjectFilter(np.zeros(3), 0.0), []
    for time in np.arange(1, 15 * rate) / rate:
        estimate.update(velocity * time + random.normal(0, noise, 3), time, VEHICLE)
        errors.append(math.dist(estimate.at(time + 0.5)[0], velocity * (time + 0.5)))
    assert np.median(errors[len(errors) // 2 :]) < 0.02 + 4 * noise


def test_one_stray_update_is_ignored_and_two_are_a_jump_with_no_speed():
    estimate, far = SubjectFilter(np.zeros(3), 0.0), np.array([50.0, 0, 0])
    estimate.update(far, 0.1, VEHICLE)
    assert estimate.at(0.1)[0] == pytest.approx(0)
    estimate.update(far, 0.2, VEHICLE)
    assert np.array(estimate.at(1.0)) == pytest.approx(np.array([far, ZERO]))


def filtered(place_at, times):
    estimate = SubjectFilter(np.array(place_at(0.0), float), 0.0)
    for time in times:
        estimate.update(np.array(place_at(time), float), time, VEHICLE)
    return estimate


@pytest.mark.parametrize(("rate", "stray"), [(1, 3), (5, 1.5), (10, 1), (30, 1)])
def test_a_stray_update_is_held_at_any_rate_and_the_next_is_taken(rate, stray):
    estimate = filtered(lambda time: (time, 0, 0), np.arange(1, 5 * rate) / rate)
    estimate.update(np.array([5.0, stray, 0]), 5.0, VEHICLE)
    assert estimate.is_holding
    assert estimate.at(6.0)[0] == pytest.approx((6, 0, 0), abs=0.05)
    estimate.update(np.array([5 + 1 / rate, 0, 0]), 5 + 1 / rate, VEHICLE)
    assert estimate.last_seen == pytest.approx((5 + 1 / rate, 0, 0), abs=0.05)


@pytest.mark.parametrize("when", [1, 5])
def test_a_stray_towards_the_vehicle_is_taken_and_then_taken_back(when):
    estimate = filtered(lambda time: (-3 * (time == when), 0, 0), range(1, when + 1))
    assert estimate.at(when)[1][0] < -2
    assert estimate.unless_stray(when) == pytest.approx(ZERO)
    estimate.update(np.zeros(3), when + 1, VEHICLE)
    assert np.array(estimate.at(when + 2)) == pytest.approx(0)


@pytest.mark.parametrize("rate", [1, 10, 60, 144, 1000])
@pytest.mark.parametrize("speed", [6, 30, 200])
def test_a_subject_of_any_speed_gets_its_velocity_and_may_bounce(speed, rate):
    times = np.arange(1, 8 * rate + 1) / rate
    for until, wanted in ((3, -speed), (8, speed)):
        estimate = filtered(lambda time: (speed * abs(time - 4), 0, 0), times[times <= until])
        assert estimate.at(until)[1] == pytest.approx((wanted, 0, 0), rel=0.1)


def test_of_a_burst_that_was_stamped_on_arrival_the_last_counts():
    random, estimate = np.random.default_rng(0), SubjectFilter(np.zeros(3), 0.0)
    for arrival in np.arange(0.2, 10, 0.2):
        for older in (2, 1, 0):
            estimate.update(
                random.normal((1.4 * (arrival - older / 15), 0, 0), 0.02), arrival - older / 1000, VEHICLE
            )
        assert arrival < 1 or estimate.at(arrival)[1] == pytest.approx((1.4, 0, 0), abs=0.4)


@pytest.mark.parametrize(("latency", "dropped"), [(0.6, None), (0.0, 4), (0.6, 4)])
def test_a_slow_stream_may_be_late_and_drop_an_update(latency, dropped):
    subjects, chosen = Subjects(), []
    for tick in range(140):
        stamp, now = tick / 10, tick / 10 + latency
        if tick % 10 == 0 and stamp < 10:
            subjects.observe("dull", ZERO, stamp, 0.1)
            if stamp != dropped:
                subjects.observe("keen", ZERO, stamp, 10)
        subjects.take_updates(now, CONFIG.target.timeout, VEHICLE)
        chosen.append(subjects.choose(now, CONFIG))
    assert {(each.name, each.lost) for each in chosen[:110]} == {("keen", False)}
    assert chosen[120].lost


def choices(interests, seconds=6.0):
    subjects = Subjects()
    for now in np.arange(0, seconds, 0.05):
        for name, interest in interests(now).items():
            subjects.observe(name, ZERO, now, interest)
        subjects.take_updates(now, CONFIG.target.timeout, VEHICLE)
        yield subjects.choose(now, CONFIG).name


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 2**32))
def test_a_near_tie_does_not_flicker(seed):
    random = np.random.default_rng(seed)
    assert len(set(choices(lambda now: {name: 70 + random.normal(0, 1.5) for name in "abc"}))) == 1


@pytest.mark.parametrize("seed", range(5))
def test_noisy_interests_do_not_flicker_and_a_clear_winner_still_wins_soon(seed):
    random = np.random.default_rng(seed)
    names = list(choices(lambda now: {"a": random.normal(1, 0.1), "b": random.normal(1, 0.1)}, 20))
    assert len(list(groupby(names[20:]))) == 1
    names = list(choices(lambda now: {"a": random.normal(1, 0.1), "b": random.normal(2 * (now > 3), 0.1)}))
    assert set(names[:60]) == {"a"} and set(names[66:]) == {"b"}


@pytest.mark.parametrize(("rival", "delay"), [(140, 0.1), (71, 2.0)])
def test_the_highest_interest_wins_the_sooner_the_clearer(rival, delay):
    runs = [
        (name, len(list(run))) for name, run in groupby(choices(lambda t: {"a": 70, "b": rival * (t > 1)}))
    ]
    assert [name for name, _ in runs] == ["a", "b"]
    assert 0.05 * runs[0][1] == pytest.approx(1 + delay, abs=0.11)


def test_a_silent_subject_gives_way_to_a_duller_one_and_frees_its_name():
    assert list(choices(lambda now: {"dull": 1} | ({"keen": 9} if now < 1 else {})))[-1] == "dull"
    assert list(choices(lambda now: {f"{now}-{n}": 1 for n in range(2)}))[-1] != "0.0-0"
    with pytest.raises(CamplanError, match=f"limit of {MAX_SUBJECTS}"):
        list(choices(lambda now: dict.fromkeys(map(str, range(MAX_SUBJECTS + 1)), 1)))


@settings(max_examples=30, deadline=None)
@given(st.lists(vectors | st.sampled_from([(0, 0, 1), (0, 0, -1), (-1, 0, 0), ZERO]), min_size=1, max_size=4))
def test_the_gaze_keeps_its_limits_and_a_level_horizon_and_arrives(lines):
    gimbal, limits, poses = Gimbal(0.0), GazeConfig(), []
    for line, ticks in zip(lines, [*[20] * (len(lines) - 1), 250], strict=True):
        for _ in range(ticks):
            gimbal.advance(0.02, line, ZERO, limits)
            poses.append(gimbal.gaze(ZERO).world_from_camera[:3, :3])
    poses = np.array(poses)
    rates = np.arccos(np.clip((np.einsum("nij,nij->n", poses[:-1], poses[1:]) - 1) / 2, -1, 1)) / 0.02
    assert rates.max() <= 1.001 * limits.max_rate
    assert np.abs(np.diff(rates)).max() <= 1.01 * limits.max_acceleration * 0.02
    assert poses[:, 2, 1] == pytest.approx(0, abs=1e-9)
    assert poses[-1] @ poses[-1].T == pytest.approx(np.eye(3))
    assert poses[-1][:, 0] @ line >= 0.999 * math.hypot(*line)


def test_the_gaze_does_not_overshoot_nor_trail_a_subject_that_passes():
    gimbal, pans = Gimbal(0.0), []
    for _ in range(150):
        gimbal.advance(0.02, (0.0, 1.0, 0.0), ZERO, GazeConfig())
        pans.append(math.atan2(*gimbal.gaze(ZERO).center[1::-1]))
    assert max(pans) == pytest.approx(math.pi / 2, abs=0.005)
    for tick in range(1, 100):
        gimbal.advance(0.02, (0.04 * tick, 4.0, 0.0), (2.0, 0.0, 0.0), GazeConfig())
    assert gimbal.gaze(ZERO).center == pytest.approx((0.04 * tick, 4, 0), abs=0.08)
