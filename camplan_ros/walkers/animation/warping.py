"""Motion warping by key frames: θ'(t') = a(t') θ(t) + b(t') with t = g(t'), Sánchez et al.'s equation 1."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from camplan_ros.jit import Array
from camplan_ros.walkers.animation.poses import Poses, world_rotations
from camplan_ros.walkers.animation.rotations import average, compose, from_vectors, inverse, to_vectors


class Key(NamedTuple):
    frame: float  # t', in the warped motion
    source_frame: float  # t, in the original
    pose: Poses  # of one frame, which the warped motion passes through
    scale: float = 1.0  # a: how much of the original's movement is kept


def warp(motion: Poses, keys: Sequence[Key]) -> Poses:
    """The frames from the first key to the last. Both kinds of frame must rise from key to key."""
    knots, sources, scales = np.array([(key.frame, key.source_frame, key.scale) for key in keys]).T
    frames = np.arange(np.ceil(knots[0]), np.floor(knots[-1]) + 1)
    middle = average(motion.local_rotations)

    def curves(of: Poses) -> Array:
        """θ: each joint's turn from its mean, and last the pelvis's position."""
        turns = to_vectors(compose(inverse(middle), of.local_rotations))
        return np.concatenate([turns, of.pelvis[:, None]], axis=1)

    poses = Poses(
        motion.skeleton,
        np.vstack([key.pose.pelvis for key in keys]),
        np.vstack([key.pose.rotations for key in keys]),
    )
    offsets = curves(poses) - scales[:, None, None] * curves(motion.at(sources))
    a, b = _cardinal(knots, scales)(frames), _cardinal(knots, offsets)(frames)
    warped = a[:, None, None] * curves(motion.at(_time_warp(knots, sources)(frames))) + b
    local_rotations = compose(middle, from_vectors(warped[:, :-1]))
    return Poses(motion.skeleton, warped[:, -1], world_rotations(motion.skeleton.parents, local_rotations))


def _cardinal(knots: Array, values: Array) -> CubicHermiteSpline:
    """With no tension, and level at both ends, where the warp meets unwarped motion."""
    slopes = np.zeros_like(values)
    slopes[1:-1] = ((values[2:] - values[:-2]).T / (knots[2:] - knots[:-2])).T
    return CubicHermiteSpline(knots, values, slopes)


def _time_warp(knots: Array, sources: Array) -> CubicHermiteSpline:
    """g: a Cardinal spline, tensioned where it would otherwise run time backwards."""
    secants = np.diff(sources) / np.diff(knots)
    inner = (sources[2:] - sources[:-2]) / (knots[2:] - knots[:-2])
    inner = np.minimum(inner, 3 * np.minimum(secants[1:], secants[:-1]))
    return CubicHermiteSpline(knots, sources, np.r_[secants[0], inner, secants[-1]])
