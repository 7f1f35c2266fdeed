"""Clips as exporters write them give one walker, and those that cannot be used are refused by name."""

import re

import numpy as np
import pytest
from synthetic_clips import GAITS, course_of, read_independently, repertoire_of, write_clip

from camplan_ros.errors import CamplanError
from camplan_ros.walkers.animation.bvh import END_SITE, read_bvh
from camplan_ros.walkers.animation.clip_set import ClipSet

STYLES = {
    "centimetres": {"unit": 0.01},
    "inches and z up": {"unit": 0.0254, "z_up": True},
    "other names": {"rename": lambda name: "rig:" + name.replace("Left", "R").replace("Right", "L")[::-1]},
    "other order and rate": {"order": "YZX", "rate": 50},
    "positions on every joint": {"all_positions": True},
    "more joints": {"spine": 5},
    "a T-pose first": {"t_pose": True},
    "on the spot": {"on_the_spot": True},
}


def limbs_of(repertoire, posture="walk"):
    anatomy = repertoire.rig.skeleton.anatomy
    return repertoire.library[posture][0].motion.points[:, np.ravel([*anatomy.legs, *anatomy.arms])]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return repertoire_of(tmp_path_factory.mktemp("plain"), "walk")


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_each_style_of_file_gives_the_same_walk_and_gets_its_own_style_back(style, plain, tmp_path):
    repertoire = repertoire_of(tmp_path, "walk", **style)
    assert np.abs(limbs_of(repertoire) - limbs_of(plain)).max() < 0.03

    performance = repertoire.perform(course_of(repertoire, ("walk", 2, {"turn": 2.0})))
    (tmp_path / "out.bvh").write_bytes(performance.bvh)
    frame_time, names, points = read_independently(tmp_path / "out.bvh")
    assert (frame_time, names) == read_independently(tmp_path / "walk.bvh")[:2]
    x, y, z = np.moveaxis(points * style.get("unit", 1), -1, 0)
    world = np.stack([x, y, z] if style.get("z_up") else [x, -z, y], axis=-1)
    named = [joint.name != END_SITE for joint in repertoire.rig.joints]
    assert np.abs(world - performance.joints[:, named]).max() < 1e-3


def test_a_still_root_above_the_pelvis_is_carried_along_the_path(plain, tmp_path):
    path = write_clip(tmp_path / "walk.bvh")
    text = path.read_text().replace("ROOT Hips", "ROOT Stage\n{\nOFFSET 1 0 0\nCHANNELS 0\nJOINT Hips")
    path.write_text(text.replace("MOTION", "}\nMOTION"))
    staged = ClipSet.from_files([("walk", path)])
    course = course_of(plain, ("walk", 2))
    path.write_bytes(staged.perform(course).bvh)
    root = read_independently(path)[2][:, 0, [0, 2, 1]] * [1, -1, 1]
    assert np.abs(root - plain.perform(course).joints[:, 0]).max() < 0.01


def test_limbs_and_sides_are_found_without_their_names(plain):
    anatomy, names = plain.rig.skeleton.anatomy, np.array([joint.name for joint in plain.rig.joints])
    assert list(names[list(anatomy.legs[0][:3])]) == ["LeftHip", "LeftKnee", "LeftAnkle"]
    assert list(names[list(anatomy.arms[1][:3])]) == ["RightShoulder", "RightElbow", "RightWrist"]
    assert {"Spine0", "Head", "LeftWrist"} <= set(names[anatomy.reactive])
    assert {"Hips", "RightKnee", "LeftToe"} <= set(names[~anatomy.reactive])


def test_clips_of_one_skeleton_may_differ_in_unit_axes_rate_and_order_of_joints(tmp_path):
    alike = repertoire_of(tmp_path, "walk", "run")
    run = write_clip(tmp_path / "other.bvh", "run", unit=0.01, z_up=True, rate=60, order="XYZ", sides=-1)
    mixed = ClipSet.from_files([("walk", tmp_path / "walk.bvh"), ("run", run)])
    assert np.abs(limbs_of(mixed, "run") - limbs_of(alike, "run")).max() < 0.03


def test_an_unknown_unit_is_taken_from_the_legs_unless_it_is_given(tmp_path):
    clips = [("walk", write_clip(tmp_path / "walk.bvh", unit=0.5))]
    assert ClipSet.from_files(clips).rig.metres_per_unit == pytest.approx(0.5, rel=0.02)
    assert ClipSet.from_files(clips, 0.25).speed_of("walk") == pytest.approx(0.55, rel=0.02)
    for wrong in (100.0, -1.0, float("nan")):
        with pytest.raises(CamplanError, match=r"walk\.bvh: At .* m a unit its legs .* Try 0\.49"):
            ClipSet.from_files(clips, wrong)


@pytest.mark.parametrize("seconds", [1.0, 1.6, 6.0], ids=["one step", "one cycle", "five cycles"])
def test_the_loop_is_two_steps_however_long_the_clip(seconds, plain, tmp_path):
    repertoire = repertoire_of(tmp_path, "walk", seconds=seconds)
    cycle = repertoire.library["walk"][0]
    assert (cycle.speed, cycle.duration) == pytest.approx(GAITS["walk"][:2], rel=0.04)
    assert np.abs(limbs_of(repertoire) - limbs_of(plain)).max() < 0.05


SAME = {
    "CRLF and a byte-order mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "empty rows and tabs": lambda text: text.replace("\n", " \n\n").replace("0 ", "0\t"),
    "lower case": str.lower,
    "braces on the same line": lambda text: text.replace("\n{", " {"),
}


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_the_same(change, tmp_path):
    path = write_clip(tmp_path / "walk.bvh")
    clean = read_bvh(path)
    path.write_bytes(change(path.read_text()).encode())
    changed = read_bvh(path)
    assert [joint.name.lower() for joint in changed.joints] == [joint.name.lower() for joint in clean.joints]
    assert np.array_equal(changed.rotations, clean.rotations)
    assert np.array_equal(changed.translations, clean.translations)


BROKEN = {
    "does not begin with HIERARCHY": lambda text: "",
    "ends inside its hierarchy": lambda text: text[: text.index("JOINT Head")],
    "breaks at 'MOTION'": lambda text: text.replace("}\n", "", 1),
    "lacks the lines MOTION": lambda text: text[: text.index("MOTION")],
    "announces 91 frames and holds 90": lambda text: text.replace("Frames: 90", "Frames: 91"),
    "Frame 90 has 55 values for 57 channels": lambda text: text.rsplit(" ", 2)[0],
    "Frame 90 is not plain numbers": lambda text: text.rsplit(" ", 1)[0] + " 1,5",
    "Frame 90 has a value that is not a number": lambda text: text.rsplit(" ", 1)[0] + " nan",
    "frame time is 0 s": lambda text: re.sub("Time: .*", "Time: 0", text),
    "CHANNELS of 'Hips'": lambda text: text.replace("Xposition", "Xscale"),
    "two legs and two arms": lambda text: re.sub("OFFSET .*", "OFFSET 0 0 0", text),
    "it has 'Skull' on 'Spine1' in place of 'Head' on 'Spine1'": lambda text: text.replace("Head", "Skull"),
    "the bone to 'LeftElbow' points another way": lambda text: text.replace("T 0.280000 0.0", "T 0.1 -0.3"),
}


@pytest.mark.parametrize(("cause", "change"), BROKEN.items(), ids=BROKEN)
def test_a_bad_clip_is_refused_by_name(cause, change, tmp_path):
    good, bad = write_clip(tmp_path / "good.bvh"), tmp_path / "bad.bvh"
    bad.write_text(change(good.read_text()))
    clips = [("walk", good), ("run", bad)] if "'" in cause else [("run", bad)]
    with pytest.raises(CamplanError, match=rf"bad\.bvh: .*{cause}"):
        ClipSet.from_files(clips)


def test_a_missing_clip_one_with_no_steps_and_none_at_all_are_refused(tmp_path):
    with pytest.raises(CamplanError, match=r"absent\.bvh: No such file"):
        ClipSet.from_files([("walk", tmp_path / "absent.bvh")])
    with pytest.raises(CamplanError, match=r"still\.bvh: It shows no whole step"):
        ClipSet.from_files([("walk", write_clip(tmp_path / "still.bvh", "stand"))])
    with pytest.raises(CamplanError, match="no clip"):
        ClipSet.from_files([])


def test_written_angles_never_leap_through_two_full_turns(plain, tmp_path):
    lines = plain.perform(course_of(plain, ("walk", 10, {"turn": 4 * np.pi}))).bvh.decode().splitlines()
    yaw = np.loadtxt(lines[lines.index("MOTION") + 3 :])[:, 5]
    assert abs(yaw[-1] - yaw[0]) == pytest.approx(720, abs=5)
    assert np.abs(np.diff(yaw)).max() < 10


@pytest.mark.parametrize(
    ("name", "leg", "arm"),
    [
        ("walk_19_joints", "lfemur ltibia lfoot", "lhumerus lradius lhand"),
        ("sneak", "LeftUpLeg LeftLeg LeftFoot", "LeftArm LeftForeArm LeftHand"),
    ],
)
def test_the_limbs_of_real_skeletons(shared_data, name, leg, arm):
    rig = ClipSet.from_files([("walk", shared_data / "mocap" / f"{name}.bvh")]).rig
    limbs = rig.skeleton.anatomy.legs[0], rig.skeleton.anatomy.arms[0]
    assert [" ".join(rig.joints[joint].name for joint in limb[:3]) for limb in limbs] == [leg, arm]
