"""Cuts a unit motion out of a longer clip: finds its loop points, aligns it, and closes the loop."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.walkers.animation.cycle import MID_STANCES, PHASES, SAMPLES, Cycle, frame_distance
from camplan_ros.walkers.animation.poses import Poses
from camplan_ros.walkers.animation.rotations import (
    UP,
    about,
    compose,
    continuous,
    from_vectors,
    inverse,
    rotate,
    to_vectors,
    unit,
)

MIN_STEP, FULL_STEP = 0.15, 0.4  # leg lengths
MAX_SWAY = 0.06  # m that the pelvis may stray from the path
SEAM = 0.015  # m for each joint: a mismatch too small to choose by
MIRRORED_SEAM = 0.03  # two real steps are worth more than one and its mirror image
STANDING_LOOP = 2.0  # s
CANDIDATES = 30  # frames tried in each step
DESCENT_PENALTY = 4.0  # a climb is cut from the way up, if the clip shows it


class Loop(NamedTuple):
    cost: float
    first: int
    last: int
    one_step: bool  # its last frame matches the mirror image of its first


def cut_standing(clip: Poses, frame_time: float) -> Cycle:
    """The stillest stretch that ends as it began."""
    lag = min(round(STANDING_LOOP / frame_time), len(clip) - 1)
    starts = np.arange(len(clip) - lag)
    change = sum(
        frame_distance(clip.points[starts], clip.points[starts + later]) for later in (lag // 2, lag)
    )
    loop = clip.at(np.argmin(change) + np.linspace(0, lag, SAMPLES + 1))
    loop = loop.yawed(-loop.facing.mean())
    loop = _centred(_closed(loop, loop[:1]))
    stances = np.array([(middle, 1.0) for middle in MID_STANCES])
    return Cycle(loop.shifted(-UP * loop.lowest.mean()), STANDING_LOOP, np.zeros(3), stances)


def cut_cycle(clip: Poses, frame_time: float, turning: bool = False) -> Cycle:
    """The two steps that loop best for the distance that they cover, or with `turning` for their turn."""
    clip = _travelling(clip)
    if (loop := min(_loops(clip, turning), default=None)) is None:
        raise CamplanError(
            "It shows no whole step that gets anywhere. Give a longer clip, or use it for stand."
        )
    duration = (loop.last - loop.first) * frame_time * (2 if loop.one_step else 1)
    motion, stride, turn = (_from_one_step if loop.one_step else _from_two_steps)(clip, loop)
    cycle = Cycle(_centred(motion), duration, stride, np.zeros((2, 2)), turn / duration)
    cycle = replace(cycle, clip_speed=float(clip.steps.max()) / frame_time)
    if not cycle.rises:
        cycle = replace(cycle, stride=stride * [1, 1, 0])  # capture floors are seldom quite level
    cycle = _grounded(_in_phase(cycle))
    return cycle.backwards() if cycle.stride[2] < 0 else cycle


def _travelling(clip: Poses) -> Poses:
    """A clip that was made on the spot is given the travel that keeps its lowest joint still."""
    if len(clip) < 3 or np.ptp(clip.pelvis, axis=0).max() > 2 * MIN_STEP * clip.skeleton.leg_length:
        return clip
    lowest = clip.points[:-1, :, 2].argmin(axis=1)
    slip = np.median(np.diff(clip.points, axis=0)[np.arange(len(lowest)), lowest], axis=0)
    return clip.shifted(-np.arange(len(clip))[:, None] * slip * [1, 1, 0])


def _steps(clip: Poses) -> list[Array]:
    """The frames in which one foot leads, then those in which the other does, and so on."""
    left, right = (clip.points[:, leg.end] for leg in clip.skeleton.anatomy.legs)
    apart = rotate(about(UP, -clip.facing), left - right)
    apart -= apart.mean(axis=0)
    lead = apart @ np.linalg.svd(apart, full_matrices=False)[2][0]
    least = max(0.5 * np.percentile(np.abs(lead), 90), MIN_STEP * clip.skeleton.leg_length)
    frames = np.flatnonzero(np.abs(lead) > least)
    steps = np.split(frames, np.flatnonzero(np.diff(np.sign(lead[frames]))) + 1)
    return [step[:: 1 + len(step) // CANDIDATES] for step in steps]


def _loops(clip: Poses, turning: bool) -> Iterator[Loop]:
    steps, facing = _steps(clip), clip.facing
    anatomy = clip.skeleton.anatomy
    marks = [*np.ravel(anatomy.legs), *(arm.hinge for arm in anatomy.arms), anatomy.crown]
    plain, mirrored = (m.points[:, marks] - m.pelvis[:, None] * UP for m in (clip, clip.mirrored()))
    for apart, ends, seam in ((2, plain, SEAM), (1, mirrored, MIRRORED_SEAM)):
        for firsts, lasts in zip(steps, steps[apart:], strict=False):
            travel = clip.pelvis[lasts] - clip.pelvis[firsts, None]
            distance = np.linalg.norm(travel, axis=-1)
            halfway = clip.pelvis[(firsts[:, None] + lasts) // 2] - clip.pelvis[firsts, None]
            # Beyond a walker's sway, this is a loop that pauses or turns back.
            uneven = np.maximum(np.linalg.norm(halfway - travel / 2, axis=-1) - MAX_SWAY, 0)
            costs = frame_distance(plain[firsts, None], ends[lasts]) + len(marks) * (uneven**2 + seam**2)
            costs /= np.clip(distance, 1e-6, apart * FULL_STEP * clip.skeleton.leg_length) ** 2
            costs *= np.where(travel[..., 2] < -0.3 * distance, DESCENT_PENALTY, 1)
            if turning:
                costs /= 1e-3 + (apart - 1) * (facing[lasts] - facing[firsts, None]) ** 4
            costs[distance < apart * MIN_STEP * clip.skeleton.leg_length] = np.inf
            row, column = np.unravel_index(costs.argmin(), costs.shape)
            if np.isfinite(costs[row, column]):
                yield Loop(costs[row, column], firsts[row], lasts[column], apart == 1)


def _from_two_steps(clip: Poses, loop: Loop) -> tuple[Poses, Array, float]:
    """The motion as seen from the arc that it follows, its stride, and its turn in radians."""
    motion = clip.at(np.linspace(loop.first, loop.last, SAMPLES + 1))
    shares = np.r_[PHASES, 1]
    travel, facing = motion.pelvis[-1] - motion.pelvis[0], motion.facing
    turn, chord = facing[-1] - facing[0], np.hypot(*travel[:2])
    heading = np.arctan2(travel[1], travel[0]) if chord > abs(travel[2]) else facing.mean()
    length = chord / np.sinc(turn / (2 * np.pi))
    chords = length * shares * np.sinc(turn * shares / (2 * np.pi))
    bearings = np.arctan2(travel[1], travel[0]) + turn * (shares - 1) / 2
    arc = np.column_stack([chords * np.cos(bearings), chords * np.sin(bearings), travel[2] * shares])
    motion = motion.shifted(-arc - motion.pelvis[0]).yawed(-heading - turn * (shares - 0.5))
    return _closed(motion, motion[:1]), np.array([length, 0, travel[2]]), turn


def _from_one_step(clip: Poses, loop: Loop) -> tuple[Poses, Array, float]:
    step = clip.at(np.linspace(loop.first, loop.last, SAMPLES // 2 + 1))
    step = step.shifted(-step.pelvis[[0, -1]].mean(axis=0)).yawed(-step.facing[[0, -1]].mean())
    travel = (step.pelvis[-1] - step.pelvis[0]) * [1, 0, 1]
    step = step.shifted(-np.linspace(0, 1, len(step))[:, None] * travel)
    step = _closed(step, step[:1].mirrored())
    return step.followed_by(step.mirrored()), 2 * travel, 0.0


def _closed(motion: Poses, end: Poses) -> Poses:
    """Without its last frame, and leading into `end` instead: the difference is spread over all frames."""
    shares = np.linspace(0, 1, len(motion))[:, None]
    gap = to_vectors(compose(end.rotations[0], inverse(motion.rotations[-1])))
    rotations = compose(from_vectors(shares[..., None] * gap), motion.rotations)
    return Poses(motion.skeleton, motion.pelvis + shares * (end.pelvis[0] - motion.pelvis[-1]), rotations)[
        :-1
    ]


def _centred(loop: Poses) -> Poses:
    """With its pelvis near the origin, and rid of the jitter of capture and of any kink at its seam."""
    pelvis, rotations = (
        gaussian_filter1d(values, 0.8, axis=0, mode="wrap")
        for values in (loop.pelvis, continuous(loop.rotations))
    )
    pelvis -= pelvis.mean(axis=0)
    pelvis[:, :2] *= MAX_SWAY / max(np.linalg.norm(pelvis[:, :2], axis=1).max(), MAX_SWAY)
    return Poses(loop.skeleton, pelvis, unit(rotations))


def _middle_phase(signal: Array) -> float:
    return float(np.angle(signal @ np.exp(2j * np.pi * PHASES)) / (2 * np.pi))


def _in_phase(cycle: Cycle) -> Cycle:
    left, right = (cycle.motion.points[:, leg.end] for leg in cycle.motion.skeleton.anatomy.legs)
    return replace(cycle, motion=cycle.at(PHASES + _middle_phase((left - right) @ cycle.stride)))


def _grounded(cycle: Cycle) -> Cycle:
    """With its stances, in which a foot is much slower than the body, and with the ground at z = 0."""
    points, anatomy = cycle.motion.points, cycle.motion.skeleton.anatomy
    velocities = (np.roll(points, -1, axis=0) - np.roll(points, 1, axis=0)) * SAMPLES / 2 + cycle.stride
    speeds = np.array([np.linalg.norm(velocities[:, foot], axis=-1).min(axis=1) for foot in anatomy.feet])
    planted = speeds <= speeds.min(axis=1, keepdims=True) + 0.3 * cycle.length
    stances = [
        (usual + (_middle_phase(foot) - usual + 0.5) % 1 - 0.5, np.clip(foot.mean(), 0.15, 0.8))
        for foot, usual in zip(planted, MID_STANCES, strict=True)
    ]
    ground = cycle.motion.lowest[planted.any(axis=0)].mean()
    wrists = points[:, [arm.end for arm in anatomy.arms], 2].min() - ground
    on_hands = cycle.rises or wrists < 0.2 * cycle.motion.skeleton.leg_length
    return replace(
        cycle, motion=cycle.motion.shifted(-UP * ground), stances=np.array(stances), on_hands=on_hands
    )
