"""A unit motion that repeats, and Zhang et al.'s measures of how well clips join.

To those measures, a frame is (points, 3) in metres, z up.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline

from camplan_ros.jit import Array
from camplan_ros.walkers.animation.poses import Poses
from camplan_ros.walkers.animation.rotations import continuous, unit

SAMPLES = 64
PHASES = np.arange(SAMPLES) / SAMPLES
MID_STANCES = (0.25, 0.75)  # the phases about which the left and the right foot are planted


@dataclass(frozen=True)
class Cycle:
    """Two steps, seen from a point on the ground that travels evenly along +x, or up.

    At phase 0 the left foot leads, so that any two cycles can be blended.
    """

    motion: Poses  # at PHASES
    duration: float  # s
    stride: Array  # (3,) m travelled in one cycle
    stances: Array  # (2, 2): for the left and right foot, the middle phase and the share of its time planted
    turn_rate: float = 0.0  # rad/s to the left
    on_hands: bool = False
    note: str = ""  # how it was made, if no clip shows it
    clip_speed: float = np.inf  # m/s of the fastest joint from frame to frame, in the clip that it is from

    @property
    def length(self) -> float:
        return float(np.linalg.norm(self.stride))

    @property
    def speed(self) -> float:
        return float(self.length / self.duration)

    @property
    def rises(self) -> bool:
        return bool(abs(self.stride[2]) > 0.3 * self.length)

    @property
    def height(self) -> float:
        return float(self.motion.points[..., 2].max())

    @property
    def top_speed(self) -> float:
        """Of any joint over the ground, in m/s, but no more than its clip shows."""
        steps = self.motion.shifted(np.outer(PHASES, self.stride)).steps
        return min(float(steps.max() * SAMPLES / self.duration), self.clip_speed)

    @cached_property
    def _splines(self) -> list[CubicSpline]:
        closed = (np.concatenate([v, v[:1]]) for v in (self.motion.pelvis, continuous(self.motion.rotations)))
        return [CubicSpline(np.r_[PHASES, 1], values, bc_type="periodic") for values in closed]

    def at(self, phases: Array) -> Poses:
        pelvis, rotations = (spline(phases) for spline in self._splines)
        return Poses(self.motion.skeleton, pelvis, unit(rotations))

    def mirrored(self) -> Cycle:
        stances = self.stances[::-1] + np.array([[-0.5, 0], [0.5, 0]])
        return replace(
            self, motion=self.at(PHASES + 0.5).mirrored(), stances=stances, turn_rate=-self.turn_rate
        )

    def backwards(self) -> Cycle:
        stances = self.stances * [-1, 1] + np.array([[0.5, 0], [1.5, 0]])
        return replace(self, motion=self.at(0.5 - PHASES), stances=stances, stride=-self.stride)

    def halted(self) -> Cycle:
        """Its mean pose on the ground, for a stop in this posture."""
        pose = self.motion.mean()
        pose = pose.shifted(np.array([0, 0, -pose.lowest[0]]))
        return replace(self, motion=pose.at(PHASES), stride=np.zeros(3))


def frame_distance(first: Array, second: Array) -> Array:
    """D: the least sum of squared distances, in m², over turns about the vertical and level shifts.

    Leading axes broadcast.
    """
    one, other = (frame[..., 0] + 1j * frame[..., 1] for frame in (first, second))
    one, other = one - one.mean(axis=-1, keepdims=True), other - other.mean(axis=-1, keepdims=True)
    unturned = np.abs(one) ** 2 + np.abs(other) ** 2 + (first[..., 2] - second[..., 2]) ** 2
    return np.maximum(unturned.sum(axis=-1) - 2 * np.abs(np.sum(one * other.conj(), axis=-1)), 0.0)


def changing_rate(clip: Array) -> float:
    """R: the mean distance from each frame to the next."""
    return float(frame_distance(clip[:-1], clip[1:]).mean()) if len(clip) > 1 else 0.0


def abruptness(first: Array, second: Array) -> float:
    """W: by how much the step from one clip into the next exceeds the first one's changing rate."""
    return max(0.0, float(frame_distance(first[-1], second[0])) - changing_rate(first))


def well_connectedness(clips: Sequence[Array]) -> float:
    """Ω times the number of joins; 0 for one clip, and lowest is best.

    The paper's Ω is their mean, which any detour lowers that adds smooth joins. Their sum never falls.
    """
    return math.fsum(abruptness(first, second) for first, second in pairwise(clips))
