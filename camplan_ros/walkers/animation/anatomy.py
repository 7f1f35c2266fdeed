"""Finds the pelvis, legs, spine and arms of a skeleton from its shape and motion, never from its names."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.walkers.animation.rotations import unit

# The usual lengths of a limb's two long bones: as shares of all from pelvis to toes; and of a leg's two.
LEG_SHARES, ARM_SHARES = (0.38, 0.37), (0.35, 0.31)
_TWIST_JOINT = 0.15  # the misfit that a further joint on a bone counts as
_HAND = 0.6  # of the lower bone, by which a hand or a foot reaches past it
_WORST_FIT = 2.0
_LONGEST_CHAIN = 30  # joints that are tried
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
    if fork(hands) != fork(toes) and below[fork(hands), fork(toes)]:  # The arms may fork low in the back.
        hands, toes = toes, hands
    pelvis, chest = fork(toes), fork(hands)
    legs = [_limb(chain(pelvis, tip), depths, np.multiply(LEG_SHARES, span(toes) / 2)) for tip in toes]
    leg = depths[legs[0].end] - depths[legs[0].base]
    arms = [_limb(chain(chest, tip), depths, np.multiply(ARM_SHARES, leg)) for tip in hands]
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


def _limb(chain: Array, depths: Array, lengths: Array) -> Limb:
    """The three joints of a `chain` from the trunk, between which lie bones of about those two `lengths`."""

    def misfit(joints: tuple[int, ...]) -> float:
        bones, along = np.diff(depths[list(joints)]), depths[chain]
        between = np.unique(along[(along > depths[joints[0]]) & (along < depths[joints[2]])])
        ratios = np.maximum(bones, 1e-12) / np.maximum(lengths, 1e-9)
        overlong = max((along[-1] - depths[joints[2]]) / max(_HAND * lengths[1], 1e-9), 1.0)
        return float((np.log([*ratios, overlong]) ** 2).sum() + _TWIST_JOINT * (len(between) - 1))

    best = min(combinations(chain[1:_LONGEST_CHAIN].tolist(), 3), key=misfit, default=None)
    if best is None or misfit(best) > _WORST_FIT:
        raise CamplanError(_NO_BIPED)
    return Limb(*best, int(chain[-1]))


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
