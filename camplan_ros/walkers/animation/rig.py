"""Brings clips from their files' units and axes onto one skeleton in the world, and a motion back again."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.walkers.animation.anatomy import Anatomy, find_anatomy
from camplan_ros.walkers.animation.bvh import END_SITE, POSITIONS, ROTATIONS, Bvh, Joint, write_bvh
from camplan_ros.walkers.animation.poses import Poses, Skeleton, find_half_turns, world_rotations
from camplan_ros.walkers.animation.rotations import (
    FORWARD,
    IDENTITY,
    about,
    compose,
    inverse,
    rotate,
    to_vectors,
    unit,
)

UNITS = (1.0, 0.3048, 0.1, 0.0254 / 0.45, 0.0254, 0.01, 0.001)  # m, ft, dm, CMU's, inch, cm, mm
USUAL_LEG = 0.83  # m from hip to ankle
ADULT_LEGS = (0.65, 1.05)
POSSIBLE_LEGS = (0.1, 3.0)
MAX_REST_ANGLE = np.radians(30)
TO_WORLD = {"Y": about(FORWARD, np.pi / 2), "Z": IDENTITY}


@dataclass(frozen=True)
class Rig:
    """The first clip's skeleton, rate, unit and axes, which the output keeps."""

    source: Path
    joints: list[Joint]
    frame_time: float
    metres_per_unit: float
    up: str
    skeleton: Skeleton

    @classmethod
    def of(cls, source: Path, bvh: Bvh, metres_per_unit: float | None) -> Rig:
        bvh = _without_t_pose(bvh)
        parents = np.array([joint.parent for joint in bvh.joints])
        rotations, points = _pose(bvh)
        anatomy = find_anatomy(parents, points)
        offsets = _offsets(bvh, anatomy)
        skeleton = Skeleton(parents, offsets, anatomy, IDENTITY)
        scale = _scale(skeleton.leg_length, metres_per_unit)
        skeleton, up = replace(skeleton, offsets=offsets * scale), _up_axis(points, anatomy)
        motion = _in_world(skeleton, points * scale, rotations, up)
        joints = [_writable(joint, offset) for joint, offset in zip(bvh.joints, offsets, strict=True)]
        return cls(
            source, joints, bvh.frame_time, scale, up, replace(skeleton, half_turns=find_half_turns(motion))
        )

    @property
    def mapping(self) -> str:
        axes = "(X, -Z, Y)" if self.up == "Y" else "(X, Y, Z)"
        return (
            f"The scene's (x, y, z) in metres is {self.metres_per_unit:.5g} times the BVH's {axes}, "
            "and its frame 0 is at time 0."
        )

    def adopt(self, bvh: Bvh) -> Poses:
        """A clip on this skeleton. It may be of another performer, and in other units and axes."""
        bvh, anatomy = _without_t_pose(self._in_our_order(bvh)), self.skeleton.anatomy
        theirs = replace(self.skeleton, offsets=_offsets(bvh, anatomy))
        to_their_axes = self._match_bones(theirs)
        rotations, points = _pose(bvh)
        points *= self.skeleton.leg_length / theirs.leg_length
        return _in_world(self.skeleton, points, compose(rotations, to_their_axes), _up_axis(points, anatomy))

    def write(self, motion: Poses) -> bytes:
        to_file = inverse(TO_WORLD[self.up])
        rotations = motion.local_rotations
        rotations[:, 0] = compose(to_file, rotations[:, 0])
        translations = np.tile([joint.offset for joint in self.joints], (len(motion), 1, 1))
        translations[:, 0] = rotate(to_file, motion.points[:, 0]) / self.metres_per_unit
        return write_bvh(Bvh(self.joints, self.frame_time, translations, rotations))

    def _different(self, how: str) -> CamplanError:
        return CamplanError(
            f"Its skeleton differs from that of {self.source}: {how}. Give clips of one skeleton."
        )

    def _in_our_order(self, bvh: Bvh) -> Bvh:
        """Exporters list the children of a joint in any order."""
        theirs, ours = _identities(bvh.joints), _identities(self.joints)
        if theirs.keys() != ours.keys():
            extra, missing = (
                next((joint for joint in one if joint not in other), "no joint")
                for one, other in ((theirs, ours), (ours, theirs))
            )
            raise self._different(f"it has {extra} in place of {missing}")
        order = [theirs[joint] for joint in ours]
        return Bvh(self.joints, bvh.frame_time, bvh.translations[:, order], bvh.rotations[:, order])

    def _match_bones(self, theirs: Skeleton) -> Array:
        """The change of axes that lays our limbs' bones along theirs."""
        anatomy = self.skeleton.anatomy
        bones = [joint for limb in (*anatomy.legs, *anatomy.arms) for joint in (limb.hinge, limb.end)]
        ours, others = unit(self.skeleton.offsets[bones]), unit(theirs.offsets[bones])
        changes = Rotation.create_group("O").as_quat()
        changes = changes[np.argsort(-np.abs(changes[:, 3]))]
        agreement = np.sum(
            rotate(changes[:, None], unit(self.skeleton.offsets)) * unit(theirs.offsets), axis=(1, 2)
        )
        change = changes[np.argmax(agreement.round(6))]
        cosines = np.sum(rotate(change, ours) * others, axis=1)
        if cosines.min() < np.cos(MAX_REST_ANGLE):
            name = self.joints[bones[cosines.argmin()]].name
            raise self._different(f"at rest, the bone to {name!r} points another way")
        return change


def _identities(joints: list[Joint]) -> dict[str, int]:
    """The index of each joint, by its name and its parent's. Namesakes are numbered."""
    indices: dict[str, int] = {}
    seen: Counter[str] = Counter()
    for index, joint in enumerate(joints):
        name = repr(joint.name) + (f" on {joints[joint.parent].name!r}" if joint.parent >= 0 else "")
        seen[name] += 1
        indices[name if seen[name] == 1 else f"{name} ({seen[name]})"] = index
    return indices


def _without_t_pose(bvh: Bvh) -> Bvh:
    """Drops a first frame that is no part of the motion."""
    start = bvh.rotations[:30]
    if len(start) < 3:
        return bvh
    steps = np.linalg.norm(to_vectors(compose(inverse(start[:-1]), start[1:])), axis=-1).sum(axis=1)
    if steps[0] < 0.5 + 3 * np.median(steps[1:]):
        return bvh
    return replace(bvh, translations=bvh.translations[1:], rotations=bvh.rotations[1:])


def _pose(bvh: Bvh) -> tuple[Array, Array]:
    """The rotations and positions of the joints in the file's own frame."""
    parents = np.array([joint.parent for joint in bvh.joints])
    rotations, points = world_rotations(parents, bvh.rotations), bvh.translations.copy()
    for joint, parent in enumerate(parents[1:], 1):
        points[:, joint] = points[:, parent] + rotate(rotations[:, parent], points[:, joint])
    return rotations, points


def _offsets(bvh: Bvh, anatomy: Anatomy) -> Array:
    """Bones keep their usual length. What carries the pelvis is put at the pelvis, and so on the path."""
    offsets = np.median(bvh.translations, axis=0)
    offsets[anatomy.below[:, anatomy.pelvis] & anatomy.below[:, anatomy.waist]] = 0
    return offsets


def _scale(leg: float, metres_per_unit: float | None) -> float:
    if metres_per_unit is None:
        nearest = min(UNITS, key=lambda size: abs(np.log(size * leg / USUAL_LEG)))
        return nearest if ADULT_LEGS[0] <= nearest * leg <= ADULT_LEGS[1] else USUAL_LEG / leg
    if not POSSIBLE_LEGS[0] <= metres_per_unit * leg <= POSSIBLE_LEGS[1]:
        raise CamplanError(
            f"At {metres_per_unit:g} m a unit its legs are {metres_per_unit * leg:.3g} m long, not "
            f"{POSSIBLE_LEGS[0]:g} to {POSSIBLE_LEGS[1]:g} m. Try {_scale(leg, None):.4g}."
        )
    return metres_per_unit


def _up_axis(points: Array, anatomy: Anatomy) -> str:
    hips, knees, ankles, _ = points[:, np.transpose(anatomy.legs)].mean(axis=(0, 2))
    _, y, z = 2 * hips - knees - ankles
    return "Y" if y >= z else "Z"


def _in_world(skeleton: Skeleton, points: Array, rotations: Array, up: str) -> Poses:
    anatomy = skeleton.anatomy
    rotations = compose(TO_WORLD[up], rotations)
    carriers = anatomy.below[:, anatomy.pelvis] & anatomy.below[:, anatomy.waist]
    rotations[:, carriers] = rotations[:, np.flatnonzero(carriers)[-1:]]
    return Poses(skeleton, rotate(TO_WORLD[up], points[:, anatomy.pelvis]), rotations)


def _writable(joint: Joint, offset: Array) -> Joint:
    """With any channels added that a new motion needs."""
    needed = () if joint.name == END_SITE else ROTATIONS if joint.parent >= 0 else (*POSITIONS, *ROTATIONS)
    missing = tuple(channel for channel in needed if channel not in joint.channels)
    return replace(joint, offset=offset, channels=joint.channels + missing)
