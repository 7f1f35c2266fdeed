"""A skeleton, its poses over frames, and inverse kinematics. Metres and z up; with no heading it faces +x."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import make_interp_spline

from camplan_ros.jit import Array
from camplan_ros.walkers.animation.anatomy import Anatomy, Limb
from camplan_ros.walkers.animation.rotations import (
    IDENTITY,
    UP,
    about,
    average,
    between,
    compose,
    continuous,
    inverse,
    rotate,
    unit,
)

ACROSS = np.array([1.0, -1.0, 1.0])  # reflects left to right


@dataclass(frozen=True)
class Skeleton:
    parents: Array  # (J,), -1 for the root
    offsets: Array  # (J, 3) from the parent, in the parent's frame
    anatomy: Anatomy
    half_turns: Array  # (J, 4): what relates each joint's frame to its twin's mirror image

    def length_of(self, limb: Limb) -> float:
        """From base to end, stretched."""
        bones = self.anatomy.below[limb.base] & self.anatomy.below[:, limb.end]
        return float(np.linalg.norm(self.offsets[bones][1:], axis=1).sum())

    @property
    def leg_length(self) -> float:
        return self.length_of(self.anatomy.legs[0])


@dataclass(frozen=True)
class Poses:
    skeleton: Skeleton
    pelvis: Array  # (F, 3)
    rotations: Array  # (F, J, 4), from each joint's frame to the world's

    def __len__(self) -> int:
        return len(self.pelvis)

    def __getitem__(self, frames: slice | Sequence[int] | Array) -> Poses:
        return Poses(self.skeleton, self.pelvis[frames], self.rotations[frames])

    @cached_property
    def points(self) -> Array:
        """(F, J, 3) positions of the joints."""
        skeleton = self.skeleton
        bones = rotate(self.rotations[:, np.maximum(skeleton.parents, 0)], skeleton.offsets)
        points = skeleton.anatomy.below.T.astype(float) @ bones
        return points + (self.pelvis - points[:, skeleton.anatomy.pelvis])[:, None]

    @property
    def facing(self) -> Array:
        """(F,) yaw of the hips, unwrapped."""
        left, right = (self.points[:, leg.base] for leg in self.skeleton.anatomy.legs)
        return np.unwrap(np.arctan2((right - left)[:, 0], (left - right)[:, 1]))

    @property
    def lowest(self) -> Array:
        """(F,) height of the lowest joint of the legs."""
        anatomy = self.skeleton.anatomy
        return self.points[:, anatomy.below[[leg.base for leg in anatomy.legs]].any(axis=0), 2].min(axis=1)

    @property
    def steps(self) -> Array:
        """(F - 1,) the farthest that any joint moves from one frame to the next."""
        return np.linalg.norm(np.diff(self.points, axis=0), axis=-1).max(axis=1)

    @property
    def local_rotations(self) -> Array:
        """(F, J, 4), from each joint's frame to its parent's."""
        parents = self.rotations[:, self.skeleton.parents]
        parents[:, 0] = IDENTITY
        return compose(inverse(parents), self.rotations)

    def shifted(self, shift: Array) -> Poses:
        return Poses(self.skeleton, self.pelvis + shift, self.rotations)

    def yawed(self, angles: Array | float) -> Poses:
        """Turned about the vertical through the origin, by one angle or by one for each frame."""
        yaw = about(UP, angles)
        return Poses(self.skeleton, rotate(yaw, self.pelvis), compose(yaw[..., None, :], self.rotations))

    def bent(self, joints: int | Array, rotations: Array) -> Poses:
        """With a joint and all below it, or those of a mask, turned by one rotation or by one a frame."""
        mask = self.skeleton.anatomy.below[joints] if isinstance(joints, int) else joints
        turned = self.rotations.copy()
        turned[:, mask] = compose(rotations[..., None, :], turned[:, mask])
        return Poses(self.skeleton, self.pelvis, turned)

    def mirrored(self) -> Poses:
        """Left for right, across the plane y = 0."""
        reflected = self.rotations[:, self.skeleton.anatomy.twins] * np.r_[-ACROSS, 1]
        return Poses(self.skeleton, self.pelvis * ACROSS, compose(reflected, self.skeleton.half_turns))

    def at(self, frames: Array) -> Poses:
        """Interpolated between frames, and held beyond the ends."""
        if len(self) == 1:
            return self[np.zeros(len(frames), dtype=int)]
        frames = np.clip(frames, 0, len(self) - 1)
        pelvis, rotations = (
            make_interp_spline(np.arange(len(self)), values, k=1)(frames)
            for values in (self.pelvis, continuous(self.rotations))
        )
        return Poses(self.skeleton, pelvis, unit(rotations))

    def mean(self) -> Poses:
        return Poses(self.skeleton, self.pelvis.mean(axis=0)[None], average(self.rotations)[None])

    def followed_by(self, other: Poses) -> Poses:
        pelvis = np.concatenate([self.pelvis, other.pelvis])
        return Poses(self.skeleton, pelvis, np.concatenate([self.rotations, other.rotations]))


def world_rotations(parents: Array, local_rotations: Array) -> Array:
    rotations = local_rotations.copy()
    for joint in range(1, len(parents)):
        rotations[:, joint] = compose(rotations[:, parents[joint]], rotations[:, joint])
    return rotations


def find_half_turns(motion: Poses) -> Array:
    """Rigs mirror a joint's frame in one of four ways, a half turn apart. The mean pose tells which."""
    pose = motion.yawed(-motion.facing).mean()
    plain = Skeleton(pose.skeleton.parents, pose.skeleton.offsets, pose.skeleton.anatomy, IDENTITY)
    reflected = Poses(plain, pose.pelvis, pose.rotations).mirrored()
    return np.eye(4)[np.abs(compose(inverse(reflected.rotations[0]), pose.rotations[0])).argmax(axis=1)]


def reach(motion: Poses, limb: Limb, targets: Array, bend: Array, slack: Array | float) -> Poses:
    """With the limb's end at the (F, 3) `targets`, or as near as it gets, and its hinge towards `bend`.

    The hand or foot keeps its attitude. Over the last `slack` of its length the limb straightens gently.
    """
    base, hinge, end = (motion.points[:, joint] for joint in limb[:3])
    upper, lower, wanted = (
        np.linalg.norm(bone, axis=1, keepdims=True) for bone in (hinge - base, end - hinge, targets - base)
    )
    easy, rest = (1 - slack) * (upper + lower), slack * (upper + lower)
    span = np.clip(wanted, np.abs(upper - lower) + 1e-6, easy) + rest * np.tanh(
        np.maximum(wanted - easy, 0) / rest
    )
    along = unit(targets - base)
    outwards = unit(bend - along * np.sum(bend * along, axis=1, keepdims=True))
    to_hinge = (span**2 + upper**2 - lower**2) / (2 * span)
    new_upper = along * to_hinge + outwards * np.sqrt(np.maximum(upper**2 - to_hinge**2, 0))
    below = motion.skeleton.anatomy.below
    motion = motion.bent(below[limb.base] & ~below[limb.hinge], between(hinge - base, new_upper))
    return motion.bent(below[limb.hinge] & ~below[limb.end], between(end - hinge, along * span - new_upper))


def aim(motion: Poses, joint: int, tip: int, direction: Array) -> Poses:
    """With `joint` turned so that `tip` lies in that direction from it, on average over the frames."""
    return motion.bent(
        joint, between((motion.points[:, tip] - motion.points[:, joint]).mean(axis=0), direction)
    )
