"""Finds the pelvis, legs, spine and arms of a skeleton from its shape and motion, never from its names."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.walkers.animation.rotations import unit

# Where a limb's three joints lie, as shares of the way from the trunk to its tip.
LEG_SHARES = (0.1, 0.48, 0.84)
ARM_SHARES = (0.27, 0.6, 0.87)
_NO_BIPED = "Its skeleton does not have two legs and two arms that bend. Give a clip of a whole person."


class Limb(NamedTuple):
    base: int  # hip or shoulder
    hinge: int  # knee or elbow
    end: int  # ankle or wrist
    tip: int


@dataclass(frozen=True)
class Anatomy:
    """Indices of joints. Pairs are (left, right)."""

    below: Array  # below[a, b] tells whether b is a, or hangs from it
    pelvis: int
    waist: int  # carries the whole upper body
    chest: int
    neck: int  # carries the head alone
    crown: int
    legs: tuple[Limb, Limb]
    arms: tuple[Limb, Limb]
    twins: Array  # each joint's counterpart on the other side

    @property
    def reactive(self) -> Array:
        """Sánchez's reactive joints, the spine and arms, as a mask. The rest are active."""
        return self.below[self.waist]

    @property
    def feet(self) -> list[Array]:
        return [self.below[leg.end] for leg in self.legs]


def find_anatomy(parents: Array, points: Array) -> Anatomy:
    """From the (frames, joints, 3) positions of a clip, in any right-handed axes and any unit."""
    below = np.eye(len(parents), dtype=bool)
    for joint in range(1, len(parents)):
        below[:, joint] |= below[:, parents[joint]]
    lengths = np.median(np.linalg.norm(points - points[:, np.maximum(parents, 0)], axis=-1), axis=0)
    depths = lengths @ below

    def fork(pair: tuple[int, int]) -> int:
        return int(np.flatnonzero(below[:, pair[0]] & below[:, pair[1]])[-1])

    def span(pair: tuple[int, int]) -> float:
        return float(depths[list(pair)].sum() - 2 * depths[fork(pair)])

    def chain(start: int, tip: int) -> Array:
        return np.flatnonzero(below[start] & below[:, tip])

    a, b, c, d = _extremities(below, lengths)
    pairings = [((a, b), (c, d)), ((a, c), (b, d)), ((a, d), (b, c))]
    hands, toes = sorted(min(pairings, key=lambda pairs: sum(map(span, pairs))), key=span)
    pelvis, chest = fork(toes), fork(hands)
    legs = [_limb(chain(pelvis, tip), depths, LEG_SHARES) for tip in toes]
    arms = [_limb(chain(chest, tip), depths, ARM_SHARES) for tip in hands]
    spine = np.flatnonzero(below[:, chest] & ~below[:, pelvis])
    if not len(spine):
        raise CamplanError(_NO_BIPED)
    legs, arms = _left_first(points, legs, arms)
    sides = [(chain(trunk, one.tip)[1], chain(trunk, other.tip)[1]) for trunk, (one, other) in
             ((pelvis, legs), (chest, arms))]  # fmt: skip
    crown = int(np.argmax(depths * (below[chest] & ~below[list(sides[1])].any(axis=0))))
    neck = int(chain(chest, crown)[:2][-1])
    return Anatomy(
        below, pelvis, int(spine[0]), chest, neck, crown, (legs[0], legs[1]), (arms[0], arms[1]),
        _twins(parents, sides),
    )  # fmt: skip


def _extremities(below: Array, lengths: Array) -> list[int]:
    """The four tips that between them take in the most bone."""
    tips = []
    for _ in range(4):
        tips.append(int(np.argmax(lengths @ below)))
        lengths = lengths * ~below[:, tips[-1]]
    return tips


def _limb(chain: Array, depths: Array, shares: tuple[float, ...]) -> Limb:
    if len(chain) < 4:
        raise CamplanError(_NO_BIPED)
    along = (depths[chain[1:]] - depths[chain[0]]) / max(depths[chain[-1]] - depths[chain[0]], 1e-12)
    base, hinge, end = (int(chain[1 + np.argmin(np.abs(along - share).round(6))]) for share in shares)
    if not base < hinge < end:
        raise CamplanError(_NO_BIPED)
    return Limb(base, hinge, end, int(chain[-1]))


def _left_first(points: Array, legs: list[Limb], arms: list[Limb]) -> tuple[list[Limb], list[Limb]]:
    """A knee bends forwards and a foot points forwards, which tells left from right."""
    across = points[:, legs[0].base] - points[:, legs[1].base]
    hip, knee, ankle, toe = points[:, np.transpose(legs)].swapaxes(0, 1)
    leftwards = np.cross(unit(hip - ankle), knee - (hip + ankle) / 2 + (toe - ankle) / 2).sum(axis=1)
    if np.sum(leftwards * across) < 0:
        legs, across = legs[::-1], -across
    shoulders = points[:, arms[0].base] - points[:, arms[1].base]
    return legs, arms if np.sum(shoulders * across) > 0 else arms[::-1]


def _twins(parents: Array, sides: list[tuple[int, int]]) -> Array:
    twins, pairs = np.arange(len(parents)), list(sides)
    for left, right in pairs:
        twins[left], twins[right] = right, left
        pairs.extend(zip(np.flatnonzero(parents == left), np.flatnonzero(parents == right), strict=False))
    return twins
