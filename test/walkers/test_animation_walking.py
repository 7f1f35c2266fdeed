"""A performance follows its course, joins smoothly and keeps its feet, on made-up clips and on real ones."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic_clips import course_of, read_independently, repertoire_of, steps_of, write_clip

from camplan_ros.errors import CamplanError
from camplan_ros.walkers.animation.bvh import read_bvh
from camplan_ros.walkers.animation.cleanup import sliding_speeds
from camplan_ros.walkers.animation.clip_set import ClipSet
from camplan_ros.walkers.animation.locomotion import WalkPath, blend

CMU = [
    *(("walk", "02_01"), ("walk", "07_01"), ("run", "02_03"), ("run", "09_01")),
    *(("stand", "113_21"), ("turn", "16_11"), ("bend", "sneak"), ("climb", "ladder")),
]
TOUR = [
    *(("walk", 3, {"turn": 1.5}), ("bend", 1), ("walk", 3, {"turn": -1.5}), ("crawl", 1), ("walk", 3)),
    *(("climb", 1, {"slope": np.pi / 2}), ("walk", 2, {"slope": 0.2}), ("climb", 1, {"slope": -np.pi / 2})),
    ("walk", 2),
]


def recorded(shared_data, clips):
    return ClipSet.from_files([(posture, shared_data / "mocap" / f"{name}.bvh") for posture, name in clips])


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    return repertoire_of(tmp_path_factory.mktemp("walker"), "walk", "run", "stand")


@pytest.fixture(scope="module")
def real(shared_data):
    return recorded(shared_data, CMU)


@pytest.fixture(scope="module")
def one_real_walk(shared_data):
    return recorded(shared_data, CMU[:1])


@pytest.fixture(params=["made_up", "real", "one_real_walk"])
def walker(request):
    return request.getfixturevalue(request.param)


def strays(course, times, pelvis):
    path = np.column_stack([np.interp(times, course.times, axis) for axis in course.positions.T])
    return np.linalg.norm((pelvis - path)[:, :2], axis=1).max()


def test_a_tour_keeps_to_its_path_and_steps_no_farther_than_its_clip_does(walker):
    course = course_of(walker, *TOUR)
    performance = walker.perform(course)
    assert strays(course, performance.times, performance.joints[:, 0]) < 0.1
    first = walker.rig.source
    walks = [first, first.with_stem("07_01")] if len(walker.library["walk"]) > 1 else [first]
    inside_the_walks = max(walker.rig.adopt(read_bvh(walk)).steps.max() for walk in walks)
    changes = course.times[1:][np.array(course.postures[1:]) != course.postures[:-1]]
    at_joins = np.abs(performance.times[1:, None] - changes).min(axis=1) < 0.7
    assert steps_of(performance.joints)[at_joins].max() <= inside_the_walks
    assert steps_of(performance.joints).max() <= 1.02 * inside_the_walks  # a bend hurries the outer foot


def test_no_foot_goes_under_the_ground_at_a_ladder(walker):
    up, down = (("climb", 1, {"slope": sign * np.pi / 2}) for sign in (1, -1))
    course = course_of(walker, ("walk", 1), up, down, ("walk", 1))
    assert walker.perform(course).joints[..., 2].min() > course.positions[:, 2].min() - 0.03


def test_another_reader_finds_real_clips_on_the_path_in_their_own_units(real, tmp_path):
    course = course_of(real, ("walk", 3, {"turn": 3.0}))
    (tmp_path / "walk.bvh").write_bytes(real.perform(course).bvh)
    frame_time, names, points = read_independently(tmp_path / "walk.bvh")
    assert (len(names), frame_time) == (31, 0.0083333)
    pelvis = points[:, 0, [0, 2, 1]] * [0.05644, -0.05644, 0.05644]
    assert strays(course, np.arange(len(points)) * frame_time, pelvis) < 0.1
    assert "0.056444 times the BVH's (X, -Z, Y)" in real.rig.mapping


def test_it_goes_from_standing_to_standing_with_little_sliding(walker):
    course = course_of(walker, ("walk", 4, {"turn": 2.0}), ("run", 5), ("walk", 4, {"turn": -2.0}))
    performance = walker.perform(course)
    assert steps_of(performance.joints)[[0, -1]].max() / walker.rig.frame_time < 0.2
    assert performance.joints[[0, -1], :, 2].max(axis=1) == pytest.approx(walker.stature, abs=0.04)
    assert performance.joints[..., 2].min() > -0.03
    assert performance.foot_sliding < max(performance.source_foot_sliding, 0.08)


def test_the_measure_of_sliding_sees_a_clip_that_is_dragged(made_up):
    clip = made_up.rig.adopt(read_bvh(made_up.rig.source))
    dragged = clip.shifted(np.outer(np.arange(len(clip)) / 30, [0.5, 0, 0]))
    assert np.median(sliding_speeds(clip, 1 / 30)) < 0.01
    assert np.median(sliding_speeds(dragged, 1 / 30)) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("speed", [1.5, 1.9, 2.4])
def test_a_blend_of_walking_and_running_steps_at_the_speed_asked(walker, speed):
    """Measured before the feet are held, by how fast the foot on the ground passes under the pelvis."""
    course = course_of(walker, ("walk", 4 * speed, {"speed": speed})).resampled(walker.rig.frame_time)
    points = blend(walker.library, course).motion.points[np.abs(course.times - 3) < 1.4]
    lowest = points[:-1, :, 2].argmin(axis=1)
    backwards = -np.diff(points[..., 0] - points[:, :1, 0], axis=0)[np.arange(len(lowest)), lowest]
    heights = points[:-1, :, 2].min(axis=1)
    down = heights <= np.median(heights)
    assert np.median(backwards[down]) / walker.rig.frame_time == pytest.approx(speed, rel=0.1)


def test_a_faster_blend_takes_longer_strides(made_up):
    def stride(speed):
        course = course_of(made_up, ("walk", 4 * speed, {"speed": speed})).resampled(1 / 30)
        return speed / np.diff(blend(made_up.library, course).phases)[90] / 30

    assert [stride(speed) for speed in (1.1, 1.95, 2.8)] == pytest.approx([1.21, 1.585, 1.96], rel=0.03)


def test_made_postures_are_low_and_on_the_ground_before_their_stretch_begins(walker):
    course = course_of(walker, ("walk", 2), ("crawl", 1), ("walk", 2))
    performance = walker.perform(course)
    crawling = performance.joints[np.array(course.resampled(walker.rig.frame_time).postures) == "crawl"]
    assert crawling[..., 2].max() < 0.5 * walker.stature
    anatomy = walker.rig.skeleton.anatomy
    for pair in ([leg.hinge for leg in anatomy.legs], [arm.end for arm in anatomy.arms]):
        assert np.abs(crawling[:, pair, 2].min(axis=1)).max() < 0.1
    assert any(note.startswith("No clip for crawl: made by warping") for note in performance.notes)
    assert walker.height_of("crawl") < walker.height_of("bend") < 0.9 * walker.stature


def test_a_crawl_keeps_its_hands_on_a_slope(made_up):
    joints = made_up.perform(course_of(made_up, ("crawl", 2, {"slope": 0.4}))).joints[60:-60]
    hands = joints[:, [arm.end for arm in made_up.rig.skeleton.anatomy.arms]]
    assert np.abs((hands[..., 2] - np.tan(0.4) * hands[..., 0]).min(axis=1)).max() < 0.08


@pytest.mark.parametrize("gait", ["stand", "walk", "run"])
def test_any_one_clip_performs_every_posture_and_says_which_were_made(gait, tmp_path):
    walker = repertoire_of(tmp_path, gait)
    performance = walker.perform(course_of(walker, *TOUR, ("run", 4), ("tiptoe", 2)))
    made = {note.split()[3].rstrip(":") for note in performance.notes if note.startswith("No clip for")}
    assert made == {"stand", "walk", "run", "turn", "bend", "crawl", "climb", "tiptoe"} - {gait}
    assert performance.foot_sliding < 0.15


@pytest.mark.parametrize("clip", CMU[2:], ids=lambda clip: clip[1])
def test_any_one_real_clip_is_enough_to_walk(clip, shared_data):
    walker = recorded(shared_data, [clip])
    performance = walker.perform(course_of(walker, ("walk", 3)))
    assert walker.rig.metres_per_unit == pytest.approx(0.05644, rel=1e-3)
    assert 1.2 < walker.stature < 1.6
    assert performance.foot_sliding < 0.1


def test_a_turn_to_the_other_side_is_mirrored(tmp_path):
    turn = write_clip(tmp_path / "turn.bvh", turn_rate=0.5)
    walker = ClipSet.from_files([("walk", write_clip(tmp_path / "walk.bvh")), ("turn", turn)])
    assert [walker.library.turns(side)[0].turn_rate for side in (1, -1)] == pytest.approx(
        [0.5, -0.5], abs=0.01
    )
    left, right = (walker.perform(course_of(walker, ("walk", 3, {"turn": turn}))) for turn in (1, -1))
    assert set(right.notes) - set(left.notes) == {"No clip turns right: made by mirroring the other turn."}


def test_a_climb_is_cut_from_the_way_up_a_real_stepladder(real):
    assert 0.3 < real.speed_of("climb") < 0.6
    assert real.library.ladder[0].stride[0] == 0


def test_the_cylinder_bounds_the_legs_of_a_walk(walker):
    radius, height = walker.lower_body
    course = course_of(walker, ("walk", 5)).resampled(walker.rig.frame_time)
    active = (walker.perform(course).joints - course.positions[:, None])[
        :, ~walker.rig.skeleton.anatomy.reactive
    ]
    active = active[np.abs(course.times - 3) < 1]
    assert np.linalg.norm(active[..., :2], axis=-1).max() == pytest.approx(radius, abs=0.04)
    assert active[..., 2].max() == pytest.approx(height, abs=0.04)


stretches = st.tuples(
    st.sampled_from(["walk", "run", "bend", "crawl", "climb", "turn"]),
    st.floats(0.01, 1.5),
    st.fixed_dictionaries({"turn": st.floats(-3, 3), "slope": st.sampled_from([0, 0.3, -0.6, np.pi / 2])}),
)


@settings(max_examples=15)
@given(st.lists(stretches, max_size=3))
def test_any_course_is_followed_with_bones_of_one_length(made_up, stretches):
    course = course_of(made_up, *stretches)
    performance = made_up.perform(course)
    assert strays(course, performance.times, performance.joints[:, 0]) < 0.1
    bones = performance.joints[:, 1:] - performance.joints[:, performance.parents[1:]]
    assert np.ptp(np.linalg.norm(bones, axis=-1), axis=0).max() < 1e-9


def test_a_course_that_is_malformed_or_too_long_is_refused(made_up):
    def course(*times):
        return WalkPath(np.array(times), np.zeros((2, 3)), np.zeros(2), ["stand"] * 2)

    with pytest.raises(CamplanError, match="times that rise"):
        course(1.0, 1.0)
    with pytest.raises(CamplanError, match="each with a position"):
        course(0.0, 1.0, 2.0)
    with pytest.raises(CamplanError, match="Shorten the route"):
        made_up.perform(course(0.0, 1e6))
    assert len(made_up.perform(course(0.0, 0.001)).times) == 3
