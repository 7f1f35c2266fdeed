"""Cleans up a blend: holds planted feet still, and keeps joints no faster at joins than in the cycles."""

from __future__ import annotations

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import find_objects, gaussian_filter1d, grey_opening, label, maximum_filter1d

from camplan_ros.jit import Array
from camplan_ros.walkers.animation.anatomy import Limb
from camplan_ros.walkers.animation.cycle import MID_STANCES
from camplan_ros.walkers.animation.locomotion import Blend
from camplan_ros.walkers.animation.poses import Poses, reach
from camplan_ros.walkers.animation.rotations import LEFT, UP, about, continuous, rotate, unit

# In leg lengths.
SOLE = 0.015  # joints within about this of a foot's lowest share its weight
SHUFFLE = 0.05  # the least that a foot is lifted in mid-swing
LUNGE = 0.12
MAX_CROUCH = 0.12  # how far the pelvis sinks so that a foot reaches its place
SLACK = 0.03  # the last of a leg's stretch, in which its knee would snap straight

# In cycles.
RESTING = 0.01
SHORTEST_SWING = 0.15

SETTLING = 0.02  # s
LONGEST_SWING = 1.2  # s
PLANTED_HEIGHT = 0.015  # m
PLANTED_RISE = 0.15  # m/s
BLUR = 0.04  # s
REACH = 0.08  # s to each side of a step that is too large
MAX_ROUNDS = 40


def plant_feet(blend: Blend, frame_time: float) -> Poses:
    """Blends, bends and slopes drag a planted foot. This moves it back, and lets it catch up as it swings."""
    motion, legs = blend.motion, blend.motion.skeleton.anatomy.legs
    targets = [
        motion.points[:, leg.end] + _correction(blend, side, frame_time) for side, leg in enumerate(legs)
    ]
    crouch = np.max([_crouch(motion, leg, target) for leg, target in zip(legs, targets, strict=True)], axis=0)
    crouch = gaussian_filter1d(maximum_filter1d(crouch, 1 + 2 * round(0.08 / frame_time)), 0.05 / frame_time)
    leftwards = rotate(about(UP, blend.headings), LEFT)
    motion = motion.shifted(-np.outer(crouch, UP))
    for leg, target in zip(legs, targets, strict=True):
        hip, knee, ankle = (motion.points[:, joint] for joint in leg[:3])
        # A straight knee has no axis of its own, so it is given some of the body's.
        axis = np.cross(unit(knee - hip), unit(ankle - knee)) + 0.2 * leftwards
        slack = 1 - np.linalg.norm(ankle - hip, axis=1, keepdims=True) / motion.skeleton.length_of(leg)
        motion = reach(motion, leg, target, np.cross(target - hip, axis), np.clip(slack, 1e-6, SLACK))
    return motion


def _planted(blend: Blend, side: int) -> Array:
    """(F,) mask of one foot's stances. The first frame and the last are in one."""
    phases, end = blend.phases, blend.phases[-1]
    steps = np.arange(-1, np.ceil(end) + 1)
    middles, shares = (np.interp(steps + MID_STANCES[side], phases, v) for v in blend.stances[:, side].T)
    lifts = np.maximum((steps + middles + shares / 2)[:-1], RESTING)
    landings = np.minimum((steps + middles - shares / 2)[1:], end - RESTING)
    planted = np.ones(len(phases), dtype=bool)
    for lift, landing in zip(lifts, landings, strict=True):
        if landing - lift > SHORTEST_SWING:
            planted[slice(*np.searchsorted(phases, [lift, landing]))] = False
    return planted


def _correction(blend: Blend, side: int, frame_time: float) -> Array:
    """(F, 3): how far to move one foot."""
    size = blend.motion.skeleton.leg_length
    foot = blend.motion.points[:, blend.motion.skeleton.anatomy.feet[side]]
    track, planted = _track(foot, size), _planted(blend, side)
    correction = np.zeros_like(track)
    for (stance,) in find_objects(label(planted)[0]):
        place = np.average(track[stance], 0, blend.stepping[stance] + 1e-6)
        if stance.start == 0 or stance.stop == len(track):
            # Towards where it is in the standing pose, though not by a lunge.
            place += np.clip(track[-1 if stance.start else 0] - place, -LUNGE * size, LUNGE * size)
        correction[stance] = place - track[stance]
    progress = blend.phases + 1e-6 * np.arange(len(track))
    correction = PchipInterpolator(progress[planted], correction[planted])(progress)

    # Short steps of a blend with standing would scrape along the ground.
    track = track + correction
    speeds = np.linalg.norm(np.gradient(track[:, :2], frame_time, axis=0), axis=1)
    ground = np.interp(progress, progress[planted], track[planted, 2])
    lift = np.maximum(ground + SHUFFLE * size * np.tanh(speeds / size) - track[:, 2], 0)
    correction[:, 2] += lift * (1 - blend.on_hands)
    # At the foot of a ladder, a climb would feel for a rung under the ground.
    correction[:, 2] = np.maximum(correction[:, 2], blend.floors - foot[..., 2].min(axis=1))
    return gaussian_filter1d(correction, SETTLING / frame_time, axis=0, mode="nearest")


def _track(foot: Array, size: float) -> Array:
    """(F, 3) path of what bears a foot's weight. It stays put while the foot rolls from heel to toe."""
    sole = foot[..., 2].min(axis=1)
    bearing = np.exp((sole[:, None] - foot[..., 2]) / (SOLE * size))
    slips = np.einsum("fj,fjk->fk", bearing / bearing.sum(axis=1, keepdims=True), np.gradient(foot, axis=0))
    return np.column_stack([(np.cumsum(slips, axis=0) - slips / 2)[:, :2], sole])


def _crouch(motion: Poses, leg: Limb, targets: Array) -> Array:
    hip, length = motion.points[:, leg.base], motion.skeleton.length_of(leg)
    longest = np.maximum(np.linalg.norm(motion.points[:, leg.end] - hip, axis=1), (1 - SLACK) * length)
    level = np.linalg.norm((targets - hip)[:, :2], axis=1)
    highest = targets[:, 2] + np.sqrt(np.maximum(longest**2 - level**2, 0))
    return np.clip(hip[:, 2] - highest, 0, MAX_CROUCH * length)


def sliding_speeds(motion: Poses, frame_time: float) -> Array:
    """The level speed in m/s of each foot's slowest joint, in each frame in which that foot is planted.

    A foot is planted while it is at the bottom of its step and neither rises nor falls. So the measure knows
    nothing of the stances that `plant_feet` holds, and is the same for a clip.
    """
    if len(motion) < 2:
        return np.zeros(0)
    speeds = []
    for joints in motion.skeleton.anatomy.feet:
        foot = motion.points[:, joints]
        sole = foot[..., 2].min(axis=1)
        ground = grey_opening(sole, round(LONGEST_SWING / frame_time))
        planted = (sole - ground < PLANTED_HEIGHT) & (np.abs(np.gradient(sole, frame_time)) < PLANTED_RISE)
        speeds.append(
            np.linalg.norm(np.gradient(foot[..., :2], frame_time, axis=0), axis=-1).min(axis=1)[planted]
        )
    return np.concatenate(speeds)


def smooth_joins(motion: Poses, top_speeds: Array, frame_time: float) -> Poses:
    """Blurs the joints' rotations round each frame whose step exceeds its top speed in m/s."""
    reach = max(round(REACH / frame_time), 1)
    hasty = np.r_[False, motion.steps > top_speeds[1:] * frame_time]
    limited = np.flatnonzero(maximum_filter1d(hasty, 10 * reach + 1))
    pelvis, rotations = motion.pelvis.copy(), continuous(motion.rotations)
    for frames in np.split(limited, np.flatnonzero(np.diff(limited) > 1) + 1) if len(limited) else ():
        join = Poses(motion.skeleton, pelvis[frames], rotations[frames])
        join = _blurred(join, top_speeds[frames] * frame_time, reach)
        pelvis[frames], rotations[frames] = join.pelvis, join.rotations
    return Poses(motion.skeleton, pelvis, rotations)


def _blurred(join: Poses, largest_steps: Array, reach: int) -> Poses:
    ground = join.lowest
    for _ in range(MAX_ROUNDS):
        hasty = np.r_[join.steps > largest_steps[1:], False]
        if not hasty.any():
            break
        shares = gaussian_filter1d(maximum_filter1d(hasty, 2 * reach + 1).astype(float), reach / 2)
        blurred = gaussian_filter1d(join.rotations, reach * BLUR / REACH, axis=0, mode="nearest")
        rotations = join.rotations + shares[:, None, None] * (blurred - join.rotations)
        join = Poses(join.skeleton, join.pelvis, unit(rotations))
        join = join.shifted(np.outer(gaussian_filter1d(ground - join.lowest, reach), UP))
    return join
