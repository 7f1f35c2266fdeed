"""Warps the reactive joints, the spine and arms, clear of obstacles. The active ones keep their motion.

Warping is by key frames: θ'(t') = a(t') θ(t) + b(t') with t = g(t'), Sánchez et al.'s equation 1.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicHermiteSpline
from scipy.ndimage import find_objects, label, maximum_filter1d

from camplan_ros.jit import Array
from camplan_ros.walkers.animation.poses import Poses, world_rotations
from camplan_ros.walkers.animation.rotations import (
    FORWARD,
    IDENTITY,
    LEFT,
    UP,
    about,
    average,
    between,
    compose,
    from_vectors,
    inverse,
    rotate,
    to_vectors,
    unit,
)

Distances = Callable[[Array], Array]

CLEARANCE = 0.05  # m of flesh round each bone
EASING = 0.5  # s into and out of a dodge
HOLD = 0.25  # s that it is held before and after, since a stoop brings the head to an obstacle sooner
KEY_SPACING = 0.1  # s
MAX_TRIES = 12  # dodges that are warped and checked in full, for each obstacle
SCREENED_FRAMES = 5

# A dodge is a twist, a lean and a stoop in degrees, and for each arm how far it is tucked in, up to 1.
_TUCKS = [(0, 0), (0.5, 0), (0, 0.5), (1, 0), (0, 1), (1, 1)]
_ALL = product((0, 25, -25, 50, -50, 75, -75), (0, 10, -10, 20, -20), (0, 20, 45, 70), _TUCKS)
_EFFORT = np.array([1 / 40, 1 / 12, 1 / 20, 1, 1])
DODGES = np.array(sorted(((*trunk, *arms) for *trunk, arms in _ALL), key=lambda d: np.abs(d) @ _EFFORT)[1:])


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


def dodge_obstacles(
    motion: Poses, headings: Array, free: Array, frame_time: float, distances: Distances
) -> tuple[Poses, list[int]]:
    """The warped motion, and the first frame of each brush that no dodge avoids.

    Only frames in the mask `free` count: hands that crawl or climb are meant to touch.
    """
    hits = (clearances(motion, distances) < CLEARANCE) & free
    easing = round((EASING + HOLD) / frame_time)
    rotations, failures = motion.rotations.copy(), []
    for (window,) in find_objects(label(maximum_filter1d(hits, 2 * easing + 1))[0]):
        dodged = _dodge(motion[window], headings[window], hits[window], free[window], frame_time, distances)
        if dodged is None:
            failures.append(window.start + int(hits[window].argmax()))
        else:
            rotations[window] = dodged.rotations
    return Poses(motion.skeleton, motion.pelvis, rotations), failures


def clearances(motion: Poses, distances: Distances) -> Array:
    """(F,) m from the bones of the upper body to the nearest obstacle."""
    skeleton, lengths = motion.skeleton, np.linalg.norm(motion.skeleton.offsets, axis=1)
    points = []
    for joint in np.flatnonzero(skeleton.anatomy.reactive):
        end, start = motion.points[:, joint], motion.points[:, skeleton.parents[joint]]
        pieces = int(np.ceil(lengths[joint] / (1.5 * CLEARANCE)))
        points += [end + (start - end) * piece / pieces for piece in range(pieces)]
    return np.reshape(distances(np.concatenate(points)), (-1, len(motion))).min(axis=0)


def _dodge(
    motion: Poses, headings: Array, hits: Array, free: Array, frame_time: float, distances: Distances
) -> Poses | None:
    """The easiest dodge that clears a few of the frames that hit and then, as a warp, all frames."""
    first, last = np.flatnonzero(hits)[[0, -1]]
    screened = np.flatnonzero(hits)[np.linspace(0, hits.sum() - 1, SCREENED_FRAMES).astype(int)]
    dodges = DODGES
    for frame in screened:
        if len(dodges):
            frames = np.full(len(dodges), frame)
            dodges = dodges[
                clearances(_posed(motion[frames], headings[frames], dodges), distances) >= CLEARANCE
            ]
    spacing, hold = max(round(KEY_SPACING / frame_time), 1), round(HOLD / frame_time)
    frames = np.unique(np.clip(np.arange(first - hold, last + hold + 1, spacing), 0, len(motion) - 1))
    ends = [Key(end, end, motion[[end]]) for end in (0, len(motion) - 1) if end not in frames]
    # Ever larger strides through the list, since neighbours in it tend to fail alike.
    for dodge in (
        dodges[np.unique(np.geomspace(1, len(dodges), MAX_TRIES).astype(int)) - 1] if len(dodges) else ()
    ):
        poses = _posed(motion[frames], headings[frames], dodge[None])
        keys = [Key(frame, frame, poses[[index]]) for index, frame in enumerate(frames)]
        warped = warp(motion, sorted(keys + ends, key=lambda key: key.frame))
        if clearances(warped, distances)[free].min() >= CLEARANCE:
            return warped
    return None


def _posed(motion: Poses, headings: Array, dodges: Array) -> Poses:
    anatomy, yaw = motion.skeleton.anatomy, about(UP, headings)
    for arm, side, tuck in zip(anatomy.arms, (LEFT, -LEFT), dodges[:, 3:].T, strict=True):
        # A tucked arm lies across the front of the body.
        for start, end, direction in (
            (arm.base, arm.hinge, 0.5 * FORWARD - 0.3 * side - UP),
            (arm.hinge, arm.end, 0.3 * FORWARD - side - 0.3 * UP),
        ):
            whole = between(motion.points[:, end] - motion.points[:, start], rotate(yaw, direction))
            motion = motion.bent(start, unit(whole * tuck[:, None] + np.outer(1 - tuck, IDENTITY)))
    twist, lean, stoop = np.radians(dodges[:, :3].T)
    tilt = compose(about(rotate(yaw, FORWARD), lean), about(rotate(yaw, LEFT), stoop))
    return motion.bent(anatomy.waist, compose(tilt, about(UP, twist)))
