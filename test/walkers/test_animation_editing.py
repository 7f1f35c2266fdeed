"""The laws of Zhang's measures, of mirroring and of warping."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from synthetic_clips import course_of, repertoire_of, steps_of

from camplan_ros.walkers.animation.cycle import (
    SAMPLES,
    abruptness,
    changing_rate,
    frame_distance,
    well_connectedness,
)
from camplan_ros.walkers.animation.dodging import Key, warp
from camplan_ros.walkers.animation.rotations import UP, from_vectors

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@pytest.fixture(scope="module")
def walker(tmp_path_factory):
    return repertoire_of(tmp_path_factory.mktemp("walker"), "walk")


@pytest.fixture(scope="module")
def clip(walker):
    return walker.library["walk"][0].motion


def yawed(frame, angle):
    return Rotation.from_rotvec([0, 0, angle]).apply(frame)


@settings(max_examples=15)
@given(generators)
def test_frame_distance_is_the_least_over_turns_and_level_shifts(random):
    first, second = random.normal(size=(2, 9, 3))
    gaps = np.array([first - yawed(second, angle) for angle in np.radians(np.arange(360))])
    gaps -= gaps.mean(axis=1, keepdims=True) * [1, 1, 0]
    assert frame_distance(first, second) == pytest.approx(np.sum(gaps**2, axis=(1, 2)).min(), abs=0.01)
    moved = yawed(first, random.uniform(-9, 9)) + np.r_[random.normal(size=2), 0.5]
    assert frame_distance(first, moved) == pytest.approx(9 * 0.5**2)


def test_the_measures_on_a_point_that_rises():
    def rising(*heights):
        return np.outer(heights, UP)[:, None]

    assert changing_rate(rising(0, 1, 3)) == 2.5
    assert abruptness(rising(0, 1, 3), rising(6, 7)) == 9 - 2.5
    assert abruptness(rising(0, 1, 3), rising(4)) == 0
    assert well_connectedness([rising(0, 1, 3)]) == 0


@given(st.lists(st.sampled_from(["walk", "bend", "crawl", "climb"]), min_size=1, max_size=5), st.data())
def test_no_detour_makes_a_path_better_connected(walker, postures, data):
    path = [(posture, 2.0) for posture in postures]
    index = data.draw(st.integers(0, len(path) - 1))
    longer = [*path[:index], (postures[index], 50.0), *path[index:]]
    with_a_loop = [*path[: index + 1], ("turn", 3.0), *path[index:]]
    assert walker.well_connectedness(longer) == walker.well_connectedness(path)
    assert walker.well_connectedness(with_a_loop) >= walker.well_connectedness(path)


def test_a_long_walk_joins_better_than_a_bend_and_that_better_than_a_crawl(walker):
    walk, bend, crawl = (
        walker.well_connectedness([("walk", 1), (posture, metres), ("walk", 1)])
        for posture, metres in (("walk", 90), ("bend", 2), ("crawl", 1))
    )
    assert 0 == walk < bend < crawl


def test_a_mirrored_motion_has_each_joint_where_its_twin_was_across_the_plane(clip):
    lopsided = clip.bent(clip.skeleton.anatomy.arms[0].base, from_vectors(np.array([0.5, 0.2, 0.9])))
    twins = lopsided.points[:, clip.skeleton.anatomy.twins]
    assert np.allclose(lopsided.mirrored().points, twins * [1, -1, 1])


@settings(max_examples=15)
@given(generators)
def test_a_warped_clip_passes_through_its_key_frames(clip, random):
    frames, sources = (np.sort(random.choice(SAMPLES, 4, replace=False)) for _ in range(2))
    keys = []
    for frame, source in zip(frames, sources, strict=True):
        joint = int(random.integers(len(clip.skeleton.parents)))
        pose = clip[[source]].bent(joint, from_vectors(random.normal(size=3) * 0.6))
        keys.append(Key(frame, source, pose.shifted(random.normal(size=3)), random.uniform(0, 2)))
    warped = warp(clip, keys)
    assert np.allclose(warped.points[frames - frames[0]], [key.pose.points[0] for key in keys])


def test_a_warp_keeps_the_movement_between_its_keys_and_scales_it(clip):
    def swing(scale):
        keys = [Key(frame, frame, clip[[frame]], scale) for frame in (16, 48)]
        return warp(clip, keys).points[:, clip.skeleton.anatomy.arms[0].end]

    assert np.allclose(swing(1.0), clip.points[16:49, clip.skeleton.anatomy.arms[0].end])
    assert np.ptp(swing(0.0)[:, 0]) < np.ptp(swing(0.5)[:, 0]) < np.ptp(swing(1.0)[:, 0])


def test_warped_time_never_runs_backwards(clip):
    clock = clip.shifted(np.outer(np.arange(SAMPLES), UP) - clip.pelvis)
    keys = [Key(frame, source, clock[[source]]) for frame, source in ((0, 0), (3, 40), (50, 41), (53, 63))]
    assert np.diff(warp(clock, keys).pelvis[:, 2]).min() >= 0


def post_at(x, y, radius):
    return lambda points: np.hypot(points[:, 0] - x, points[:, 1] - y) - radius


@pytest.mark.parametrize("side", [1, -1])
def test_a_warp_takes_an_arm_past_a_post_that_the_plain_walk_hits(walker, side):
    course, post = course_of(walker, ("walk", 5)), post_at(2.5, 0.33 * side, 0.08)
    plain, warped = walker.perform(course), walker.perform(course, post)
    assert post(plain.joints.reshape(-1, 3)).min() < 0
    reactive = walker.rig.skeleton.anatomy.reactive
    assert post(warped.joints[:, reactive].reshape(-1, 3)).min() >= 0.05
    assert np.allclose(warped.joints[:, ~reactive], plain.joints[:, ~reactive])
    far = np.abs(plain.joints[:, 0, 0] - 2.5) > 1.8
    assert np.allclose(warped.joints[far], plain.joints[far])
    assert steps_of(warped.joints).max() <= steps_of(plain.joints).max() + 1e-9
    assert warped.notes == plain.notes


def test_a_low_beam_is_passed_by_a_plain_stoop(walker):
    def beam(points):
        return np.hypot(points[:, 0] - 2.5, points[:, 2] - 1.6) - 0.1

    joints = walker.perform(course_of(walker, ("walk", 5)), beam).joints
    assert beam(joints.reshape(-1, 3)).min() >= 0.05
    left, right = (joints[:, arm.base] for arm in walker.rig.skeleton.anatomy.arms)
    assert np.abs(left - right)[:, [0, 2]].max() < 0.02


def test_a_post_that_no_warp_avoids_is_reported(walker):
    notes = walker.perform(course_of(walker, ("walk", 4)), post_at(2, 0, 0.3)).notes
    assert notes[-1].startswith("No warp takes the upper body clear of an obstacle at 2.")
