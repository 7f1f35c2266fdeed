"""A stick figure of any build, and one that walks, stoops, crawls and climbs where there are no clips.

Metres and seconds, in the world frame. The mannequin's own sizes are shares of the body's height, in a frame
on the ground with x ahead, y to the left and z up.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d

from camplan_ros.jit import Array
from camplan_ros.offline.curve import stations_of
from camplan_ros.walkers.animation.locomotion import WalkPath
from camplan_ros.walkers.bodies import WalkerBody

SHIRT, SLEEVES, TROUSERS, SKIN = "#d9412f", "#f0704f", "#27406e", "#f2c29b"
MAX_RODS = 200  # Gazebo's renderer takes 256 bones

_NECK = 0.72  # of the way from the pelvis to the top of the head
# Pelvis, chest, neck, head, crown; then for each side hip, knee, ankle, toe, and shoulder, elbow, hand.
_PARENTS = (-1, 0, 1, 2, 3, 0, 5, 6, 7, 1, 9, 10, 0, 12, 13, 14, 1, 16, 17)
_SPINE = (0.0, 0.25, 0.35, 0.4, 0.42)
_THIGH, _ARM = 0.25, 0.175  # The shin and the forearm are as long.
_SHARES = (0.1, 0.45, 0.7, 0.8, 1.0)  # of its height that it stands; and for each of them:
_PELVIS = (0.06, 0.28, 0.42, 0.46, 0.532)
_LEAN = np.radians((90, 82, 62, 51, 3))
_STANCE = 0.58  # of a stride
_CHANGE = 0.15  # seconds, roughly, in which a posture gives way to the next


class Rod(NamedTuple):
    """All within `radius` of the line between two joints."""

    first: int
    last: int
    radius: float
    color: str


@dataclass(frozen=True, eq=False)
class StickFigure:
    """(F,) `times`, and (F, J, 3) `joints`: the pelvis first, and each after its parent."""

    times: Array
    joints: Array
    parents: Sequence[int]
    height: float
    width: float

    def at(self, times: Array) -> Array:
        return make_interp_spline(self.times, self.joints, k=1)(times.clip(self.times[0], self.times[-1]))

    @cached_property
    def rods(self) -> list[Rod]:
        """Told apart by shape, not by name: the spine leads to the highest joint of an upright pose."""
        above = self.joints[..., 2] - self.joints[..., 2].min(axis=1, keepdims=True)
        pose = self.joints[above[:, 0].argmax() if above[0, 0] < 0.8 * above[:, 0].max() else 0]
        spine = [int(pose[:, 2].argmax())]
        while spine[-1] > 0:
            spine.append(self.parents[spine[-1]])
        lengths = np.linalg.norm(pose - pose[list(self.parents)], axis=1)
        lowest = pose[:, 2].copy()
        for joint in range(len(pose) - 1, 0, -1):
            lowest[self.parents[joint]] = min(lowest[self.parents[joint]], lowest[joint])
        limb = 0.012 * self.height + 0.06 * self.width
        rods: dict[int, Rod] = {}
        rise = (pose[:, 2] - pose[0, 2]) / max(pose[spine[0], 2] - pose[0, 2], 1e-9)
        for joint, parent in list(enumerate(self.parents))[1:]:
            if joint == spine[0]:
                look = 0.055 * self.height, SKIN
            elif joint in spine:
                look = (0.3 * self.width, SHIRT) if rise[joint] < _NECK else (limb, SKIN)
            elif parent in spine:
                look = (
                    (1.35 * limb, TROUSERS)
                    if lowest[joint] < pose[0, 2] - self.height / 3
                    else (limb, SLEEVES)
                )
            else:
                look = rods[parent][2:]
            rods[joint] = Rod(parent, joint, *look)
        longest = np.argsort(-lengths[1:], kind="stable")[:MAX_RODS] + 1
        return [rods[joint] for joint in sorted(longest) if lengths[joint] > 1e-4]


def mannequin(path: WalkPath, body: WalkerBody) -> StickFigure:
    gait, side = _Gait(path, body), body.width / body.height / 2
    lean = np.interp(gait.share, _SHARES, _LEAN)
    pelvis = _vectors(0, 0, np.interp(gait.share, _SHARES, _PELVIS) - 0.05 * gait.climbing)
    pelvis[:, 2] -= (
        gait.moving * gait.share**2 * (0.02 - 0.013 * np.cos(4 * np.pi * (gait.strides - _STANCE / 2)))
    )
    spine = [pelvis + reach * _vectors(np.sin(lean), 0, np.cos(lean)) for reach in _SPINE]
    shoulders = 0.6 * spine[1] + 0.4 * spine[2]
    joints = [gait.placed(joint) for joint in spine]
    for sign, phase in ((1, 0.0), (-1, 0.5)):
        joints += _leg(gait, pelvis + np.array([0, 0.5 * sign * side, 0]), phase)
        joints += _arm(gait, shoulders + np.array([0, 0.85 * sign * side, 0]), phase)
    return StickFigure(path.times, np.stack(joints, axis=1), _PARENTS, body.height, body.width)


class _Gait:
    """At each time: the `strides` taken, the `share` of its height, and from 0 to 1 what else it is doing."""

    def __init__(self, path: WalkPath, body: WalkerBody) -> None:
        self._path, self._height = path, body.height
        blur = _CHANGE / (path.times[1] - path.times[0])
        shares = {posture.name: posture.height for posture in body.postures}
        lowest = minimum_filter1d([float(shares.get(name, 1)) for name in path.postures], int(2 * blur) + 1)
        self.share = gaussian_filter1d(lowest, blur)
        self.crawling = np.interp(self.share, (0.5, 0.7), (1, 0))
        self.climbing = gaussian_filter1d([float(name == "climb") for name in path.postures], blur)
        heights = path.positions[:, 2] / body.height
        self.to_the_top = maximum_filter1d(heights, int(40 * blur)) - heights
        travel = stations_of(path.positions) / body.height
        effort = np.diff(travel) + 0.12 * np.abs(np.diff(path.headings))
        stride = 0.72 * self.share * (1 - 0.55 * self.climbing)
        self.strides = np.append(0, np.cumsum(effort / stride[1:] + 1e-9))
        self.moving = np.minimum(np.gradient(self.strides, path.times) / 0.4, 1)

    def placed(self, offsets: Array, strides: Array | None = None) -> Array:
        """In the world frame, from the body's frame as it is now or after that many strides."""
        poses = np.column_stack([self._path.positions, self._path.headings])
        if strides is not None:
            poses = np.column_stack([np.interp(strides, self.strides, axis) for axis in poses.T])
        (x, y, z), cos, sin = self._height * offsets.T, np.cos(poses[:, 3]), np.sin(poses[:, 3])
        return poses[:, :3] + np.column_stack([cos * x - sin * y, sin * x + cos * y, z])

    def planted(self, offsets: Array, phase: float) -> Array:
        """A foot or a hand that stays put through its stance, and then swings to its next place."""
        whole, part = np.divmod(self.strides + phase, 1)
        swing = np.interp(part, (_STANCE, 1), (0, 1))
        held = whole - phase + _STANCE / 2 + swing**2 * (3 - 2 * swing)
        under_way = np.minimum(2 * np.minimum(self.strides, self.strides[-1] - self.strides), 1)
        lift = _vectors(0, 0, 0.05 * self.share * self.moving * np.sin(np.pi * swing))
        return self.placed(offsets + lift, self.strides + under_way * (held - self.strides))

    def vector(self, x: Array | float, y: Array | float, z: Array | float) -> Array:
        return self.placed(_vectors(x, y, z + 0 * self.share)) - self._path.positions

    def limb(self, root: Array, target: Array, bone: float, bends_to: Array) -> list[Array]:
        """The root, the middle joint and the tip of two equal bones that reach for a target."""
        bone, reach = bone * self._height, target - root
        length = np.maximum(np.linalg.norm(reach, axis=1, keepdims=True), 1e-9)
        along, half = reach / length, np.minimum(length / 2, bone)
        out = bends_to - along * (bends_to * along).sum(axis=1, keepdims=True)
        out /= np.maximum(np.linalg.norm(out, axis=1, keepdims=True), 1e-9)
        return [root, root + half * along + np.sqrt(bone**2 - half**2) * out, root + 2 * half * along]


def _leg(gait: _Gait, hip: Array, phase: float) -> list[Array]:
    ankle = gait.planted(_vectors(0.06 * gait.climbing - 0.25 * gait.crawling, hip[:, 1], 0.035), phase)
    leg = gait.limb(gait.placed(hip), ankle, _THIGH, gait.vector(1, 0, -gait.crawling))
    toes = np.pi * gait.crawling
    return [*leg, leg[-1] + gait.vector(0.07 * np.cos(toes), 0.07 * np.sin(toes) * np.sign(hip[:, 1]), 0)]


def _arm(gait: _Gait, shoulder: Array, phase: float) -> list[Array]:
    swing = -0.1 * gait.moving * np.cos(2 * np.pi * (gait.strides + phase))
    hanging = gait.placed(shoulder + _vectors(0.03 + swing, 0.15 * shoulder[:, 1], -0.32))
    on_ground = gait.planted(_vectors(0.3, shoulder[:, 1], 0.025), phase + 0.5)
    on_rung = gait.planted(
        _vectors(0.19, shoulder[:, 1], np.clip(0.4 + gait.to_the_top, 0, 0.8)), phase + 0.5
    )
    hand = (
        hanging
        + gait.crawling[:, None] * (on_ground - hanging)
        + gait.climbing[:, None] * (on_rung - hanging)
    )
    return gait.limb(gait.placed(shoulder), hand, _ARM, gait.vector(-1, 3 * shoulder[:, 1], -gait.climbing))


def _vectors(x: Array | float, y: Array | float, z: Array | float) -> Array:
    return np.column_stack(np.broadcast_arrays(x, y, z)).astype(float)
