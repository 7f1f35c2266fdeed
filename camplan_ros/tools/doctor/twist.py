"""Tells the frame of the odometry's twist, by comparing it with how the pose moves."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.integrate import cumulative_trapezoid

from camplan_ros.config import Config
from camplan_ros.jit import Array
from camplan_ros.messages.poses import rotation_of, xyz_of, xyzw_of
from camplan_ros.tools.doctor.findings import Fault, Findings, Unchecked

_STRETCH = 0.5  # seconds over which the twist is summed, so that noise on the pose counts for little
_SLOWEST = 0.15  # m/s, over a stretch that counts as moving
_LEAST_MOVING = 0.5  # seconds' worth of stretches
_FITS = 0.3  # of the distance travelled, by which the summed twist may miss
_ALIKE = 0.15  # likewise, between two frames that cannot be told apart
_WHERE = {"body": "in its child frame", "world": "in the world frame"}


def check_twist(topic: str, stamps: Array, messages: list[Any], config: Config) -> Findings:
    """`messages` are odometry that the node accepts, and their `stamps` rise."""
    stated = config.odometry.twist
    if stated == "none" or len(messages) < 3:
        return
    twists = np.array([xyz_of(message.twist.twist.linear) for message in messages])
    misses = _misses(stamps, messages, twists)
    if not misses:
        zero = "is zero, and the vehicle stood" if not twists.any() else "cannot be judged at rest"
        yield Unchecked("twist", f"The twist on {topic} {zero}. Move the vehicle a metre while this listens.")
    elif not twists.any():
        text = f"The pose on {topic} moves, but its twist is not filled in."
        yield Fault("twist", text, "To have it worked out from the poses, set", {"odometry.twist": "none"})
    else:
        yield from _compare(topic, misses, stated, messages[0])


def _compare(topic: str, misses: dict[str, float], stated: str, message: Any) -> Findings:
    (other,) = set(_WHERE) - {stated}
    if misses[other] < _FITS and misses[stated] > misses[other] + _ALIKE:
        text = f"The twist on {topic} is {_WHERE[other]}, but the node takes it to be {_WHERE[stated]}."
        yield Fault("twist", text, "Set", {"odometry.twist": other})
    elif misses[stated] > _FITS + _ALIKE:
        text = f"The twist on {topic} misses the motion of its pose by {min(misses.values()):.0%} or more."
        cure = "Check the estimator. To have the twist worked out from the poses, set"
        yield Fault("twist", text, cure, {"odometry.twist": "none"})
    elif misses[other] < misses[stated] + _ALIKE and not _has_one_frame(message):
        yield Unchecked(
            "twist",
            f"The twist on {topic} fits both the body and the world frame. "
            "Turn the vehicle by a quarter turn, and move it again.",
        )


def _misses(stamps: Array, messages: list[Any], twists: Array) -> dict[str, float]:
    """For each frame, the share of the distance by which the twist usually misses. Empty at rest."""
    positions = np.array([xyz_of(message.pose.pose.position) for message in messages])
    ends = np.searchsorted(stamps, stamps + _STRETCH)
    starts = np.flatnonzero(ends < len(stamps))
    ends = ends[starts]
    moves = positions[ends] - positions[starts]
    lengths = np.linalg.norm(moves, axis=1)
    moving = lengths > _SLOWEST * (stamps[ends] - stamps[starts])
    if np.diff(stamps)[starts][moving].sum() < _LEAST_MOVING:
        return {}
    turns = np.array([rotation_of(xyzw_of(message.pose.pose.orientation, "")) for message in messages])
    turned = twists if _has_one_frame(messages[0]) else np.einsum("nij,nj->ni", turns, twists)
    misses = {}
    for frame, velocities in (("body", turned), ("world", twists)):
        summed = cumulative_trapezoid(velocities, stamps, axis=0, initial=0)
        errors = np.linalg.norm(summed[ends] - summed[starts] - moves, axis=1)
        misses[frame] = float(np.median(errors[moving] / lengths[moving]))
    return misses


def _has_one_frame(message: Any) -> bool:
    """Odometry whose child frame is its world frame says so of its twist, and the node believes it."""
    return message.child_frame_id.lstrip("/") == message.header.frame_id.lstrip("/")
