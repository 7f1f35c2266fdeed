"""Clips of a made-up walker whose feet do not slide, courses for it, and an independent reader of BVH."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from camplan_ros.walkers.animation.clip_set import ClipSet
from camplan_ros.walkers.animation.locomotion import WalkPath

THIGH = SHIN = 0.42
GAITS = {  # m/s, s for a cycle, share of it planted, m from hips to ankles
    "stand": (0.0, 1.0, 0.6, 0.83),
    "walk": (1.1, 1.1, 0.6, 0.75),
    "run": (2.8, 0.7, 0.35, 0.74),
}


def skeleton(spine, sides=1):
    """(name, parent, offset): y is up, z forwards and x to the left. A name in 'End' is an End Site."""
    bones = [("Hips", None, (0, 0, 0))]
    for side, x in (("Right", -1), ("Left", 1))[::sides]:
        names = ["Hips", *(side + part for part in ("Hip", "Knee", "Ankle", "Toe", "ToeEnd"))]
        offsets = [(0.09 * x, -0.05, 0), (0, -THIGH, 0), (0, -SHIN, 0), (0, -0.06, 0.12), (0, 0, 0.06)]
        bones += zip(names[1:], names, offsets, strict=False)
    names = ["Hips", *(f"Spine{index}" for index in range(spine))]
    bones += zip(names[1:], names, [(0, 0.42 / spine, 0)] * spine, strict=False)
    bones += [("Head", names[-1], (0, 0.14, 0)), ("HeadEnd", "Head", (0, 0.18, 0))]
    for side, x in (("Left", 1), ("Right", -1))[::sides]:
        arm = [names[-1], *(side + part for part in ("Shoulder", "Elbow", "Wrist", "HandEnd"))]
        offsets = [(0.2 * x, 0.03, 0), (0.28 * x, 0, 0), (0.25 * x, 0, 0), (0.12 * x, 0, 0)]
        bones += zip(arm[1:], arm, offsets, strict=False)
    return bones


def _movement(gait, times, turn_rate):
    """The hips' positions, and the rotation of each joint that moves."""
    speed, period, planted, height = GAITS[gait]
    yaw = 0.7 + turn_rate * times
    hips = np.cumsum(np.c_[np.sin(yaw), 0 * yaw, np.cos(yaw)], axis=0) * speed * times[1]
    turns = {"Hips": Rotation.from_rotvec(np.outer(yaw, [0, 1, 0]))}
    for side, x in (("Left", 1), ("Right", -1)):
        phase = (times / period + x / 4) % 1
        swing = np.clip((phase - planted) / (1 - planted), 0, 1)
        ahead = speed * period * (planted / 2 - phase + swing**2 * (3 - 2 * swing))
        down = height - 0.1 * speed * np.sin(np.pi * swing) ** 2
        fold, lean = np.arccos(np.hypot(ahead, down) / (THIGH + SHIN)), np.arctan2(ahead, down)
        pitches = {"Hip": -lean - fold, "Knee": 2 * fold, "Ankle": lean - fold}
        turns |= {side + part: Rotation.from_rotvec(np.outer(by, [1, 0, 0])) for part, by in pitches.items()}
        hang = np.c_[ahead, 0 * ahead, 0 * ahead - 1.35 * x]
        turns[side + "Shoulder"] = Rotation.from_euler("XYZ", hang)
        turns[side + "Elbow"] = Rotation.from_rotvec(np.outer(0 * ahead - 0.3 * x, [0, 1, 0]))
    return hips + np.array([3, height + 0.11, -2]), turns


def write_clip(
    path, gait="walk", *, rate=30, seconds=3.0, unit=1.0, z_up=False, order="ZXY", spine=2, rename=str,
    turn_rate=0.0, all_positions=False, t_pose=False, on_the_spot=False, sides=1,
):  # fmt: skip
    hips, turns = _movement(gait, np.arange(round(seconds * rate)) / rate, turn_rate)
    hips = hips * [0, 1, 0] if on_the_spot else hips
    axes = Rotation.from_rotvec([np.pi / 2 * z_up, 0, 0])
    lines, columns, inside = ["HIERARCHY"], [], [None]
    for name, parent, offset in skeleton(spine, sides):
        while inside[-1] != parent:
            inside.pop()
            lines.append("}")
        inside.append(name)
        offset = axes.apply(offset) / unit
        title = "End Site" if name.endswith("End") else f"{'JOINT' if parent else 'ROOT'} {rename(name)}"
        lines += [title, "{", "OFFSET {:.6f} {:.6f} {:.6f}".format(*offset)]
        if not name.endswith("End"):
            channels = [f"{axis}rotation" for axis in order]
            if all_positions or not parent:
                channels = ["Xposition", "Yposition", "Zposition", *channels]
                columns.append(np.tile(offset, (len(hips), 1)) if parent else axes.apply(hips) / unit)
            lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
            turn = axes * turns.get(name, Rotation.identity(len(hips))) * axes.inv()
            angles = turn.as_euler(order, degrees=True)
            angles[0] *= not t_pose
            columns.append(angles)
    lines += ["}"] * (len(inside) - 1) + ["MOTION", f"Frames: {len(hips)}", f"Frame Time: {1 / rate:.8f}"]
    lines += [" ".join(f"{value:.5f}" for value in row) for row in np.hstack(columns)]
    path.write_text("\n".join(lines) + "\n")
    return path


def repertoire_of(folder, *gaits, **style):
    return ClipSet.from_files([(gait, write_clip(folder / f"{gait}.bvh", gait, **style)) for gait in gaits])


def course_of(repertoire, *stretches, step=0.05):
    """From rest to rest. A stretch is a posture, metres, and a dict with any of speed, turn and slope."""
    rest = [("stand", 0.0, 0.0, 0.0)] * 20
    rows = []
    for posture, metres, *options in stretches:
        given = {"speed": repertoire.speed_of(posture), "turn": 0.0, "slope": 0.0} | dict(*options)
        count = max(round(metres / given["speed"] / step), 1)
        rows += [(posture, given["speed"], given["turn"] / count, given["slope"])] * count
    postures, speeds, turns, slopes = zip(*rest, *rows, *rest, strict=True)
    headings = np.cumsum(gaussian_filter1d(turns, 4))
    directions = np.c_[np.cos(headings) * np.cos(slopes), np.sin(headings) * np.cos(slopes), np.sin(slopes)]
    positions = np.cumsum(directions * gaussian_filter1d(speeds, 4)[:, None] * step, axis=0)
    return WalkPath(np.arange(len(postures)) * step, positions, headings, postures)


def read_independently(path):
    """The frame time, the joints' names, and their (frames, joints, 3) positions, as bvhio reads them."""
    bvh = pytest.importorskip("bvhio", reason="needs the `test` extra").readAsBvh(str(path))
    names, points = [], []

    def visit(joint, origin, frame):
        origin = origin + frame.apply([tuple(key.Position) for key in joint.Keyframes])
        turns = [(key.Rotation.x, key.Rotation.y, key.Rotation.z, key.Rotation.w) for key in joint.Keyframes]
        names.append(joint.Name)
        points.append(origin)
        for child in joint.Children:
            visit(child, origin, frame * Rotation.from_quat(turns))

    visit(bvh.Root, 0, Rotation.identity())
    return bvh.FrameTime, names, np.stack(points, axis=1)


def steps_of(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=-1).max(axis=1)
