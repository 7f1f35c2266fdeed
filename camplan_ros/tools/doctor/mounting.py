"""Whether a sensor's axes are right and its ground is level; and if not, which parameters would cure it.

The frame of the odometry's twist is told by comparing it with how the pose moves.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

from camplan_ros.config import Config
from camplan_ros.geometry.angles import yaw_of
from camplan_ros.jit import Array
from camplan_ros.messages.frames import OPTICAL_FROM_FORWARD
from camplan_ros.messages.poses import rotation_of, xyz_of, xyzw_of
from camplan_ros.tools.doctor.capture import Fault, Findings, Unchecked, rounded
from camplan_ros.tools.doctor.scans import LEVEL, PlacedScan, SensorScans

_CONE = math.radians(65)  # about a camera's axis, which holds nearly all of its returns
_MOST = 0.9
_ASKEW = math.radians(40)  # A camera may be pitched as well as turned by a quarter.
_UP = np.array([0.0, 0.0, 1.0])
_LEVER = 3.0  # metres at which an angle is weighed against a height
_NOISE = 0.03  # metres by which one explanation must beat the other
_SLOPE = "Unless the ground really slopes here"
_STRETCH = 0.5  # seconds over which the twist is summed, so that noise on the pose counts for little
_SLOWEST = 0.15  # m/s, over a stretch that counts as moving
_LEAST_MOVING = 0.5  # seconds' worth of stretches
_FITS = 0.3  # of the distance travelled, by which the summed twist may miss
_ALIKE = 0.15  # likewise, between two frames that cannot be told apart
_WHERE = {"body": "in its child frame", "world": "in the world frame"}


def check_axes(sensor: SensorScans, config: Config) -> Findings:
    scan, topic, setting = sensor.scans[-1], sensor.topic, f"{sensor.stream.group}.axes"
    if scan.planar:
        return
    if _looks_along(scan, (0, 0, 1)):
        text = f"The points on {topic} have z forward, as in an optical frame, but the node takes x for that."
        yield Fault("axes", text, "Set", {setting: "optical"})
    elif scan.view.axes == "optical" and _is_turned_needlessly(scan):
        text = f"The points on {topic} do not have z forward, but {setting} says so."
        yield Fault("axes", text, "Set", {setting: "forward"})
    elif _looks_along(scan, (1, 0, 0), in_view=True):
        yield from _check_quarter_turns(sensor, config)


def _check_quarter_turns(sensor: SensorScans, config: Config) -> Findings:
    """The turn from a camera's body to its optical frame is often left out, or made twice."""
    pose, topic = sensor.scans[-1].body_from_sensor, sensor.topic
    if _is_near(left_out := pose @ OPTICAL_FROM_FORWARD.T):
        text = f"The camera of {topic} seems to look up: its optical frame lacks the quarter turns."
        cure = "In tf, give that frame a roll and a yaw of -1.5708. Or set"
        yield Fault("axes", text, cure, mount_settings(sensor, left_out, config))
    elif _is_near(doubled := pose @ OPTICAL_FROM_FORWARD) and not sensor.scans[-1].sees_level_ground:
        text = f"The camera of {topic} seems to lie on its side: it has an optical frame's turns twice."
        yield Fault("axes", text, "Take them out, as in", mount_settings(sensor, doubled, config))


def _looks_along(scan: PlacedScan, axis: tuple[int, int, int], *, in_view: bool = False) -> bool:
    """Whether the returns lie in a cone about `axis`, which unless `in_view` the stated view leaves out."""
    directions = scan.points / np.linalg.norm(scan.points, axis=1, keepdims=True)
    view = scan.view
    seen = np.abs(np.arcsin(directions[:, 2].clip(-1, 1)) - view.vertical_fov_center) <= view.vertical_fov / 2
    return (directions @ axis > math.cos(_CONE)).mean() > _MOST and (in_view or seen.mean() < 0.5)


def _is_turned_needlessly(scan: PlacedScan) -> bool:
    """A camera sees nothing behind itself."""
    return bool((scan.points[:, 0] < 0).mean() > 1 - _MOST)


def _is_near(pose: Array) -> bool:
    """Whether the 4x4 `pose` looks about ahead, upright."""
    return (np.trace(pose[:3, :3]) - 1) / 2 > math.cos(_ASKEW)


@dataclass(frozen=True)
class _SeenGround:
    """A sensor's scans that show the ground, and its (N, 3) normals in the world frame."""

    sensor: SensorScans
    scans: list[PlacedScan]
    normals: Array

    @property
    def tilt(self) -> float:
        return float(np.median(_angles(self.normals, _UP)))

    @property
    def normal(self) -> Array:
        return _middle(self.normals)

    def in_body(self, directions: Array) -> Array:
        turns = np.array([scan.world_from_body[:3, :3] for scan in self.scans])
        return np.einsum("nji,nj->ni", turns, np.broadcast_to(directions, self.normals.shape))

    @property
    def mount_correction(self) -> Array:
        """The least rotation of the sensor on the vehicle that levels the ground."""
        seen, wanted = _middle(self.in_body(self.normals)), _middle(self.in_body(_UP))
        axis = np.cross(seen, wanted)
        return Rotation.from_rotvec(axis / np.sinc(_angles(seen, wanted) / math.pi)).as_matrix()


def check_tilt(sensors: list[SensorScans], config: Config) -> Findings:
    grounds = []
    for sensor in (each for each in sensors if not each.scans[0].planar):
        shown = [(scan, scan.ground.normal) for scan in sensor.scans if scan.ground]
        if 2 * len(shown) > len(sensor.scans):
            grounds.append(_SeenGround(sensor, [each for each, _ in shown], np.array([n for _, n in shown])))
        else:
            text = f"{sensor.topic} shows no flat ground below it. Give it a view of a level floor."
            yield Unchecked("tilt", f"{text} If it has one, hold it higher, or check its mount.")
    tilted = [ground for ground in grounds if ground.tilt > LEVEL]
    culprits = [_culprit(ground, grounds) for ground in tilted]
    if "odometry" in culprits:
        yield _unlevel_odometry(tilted[culprits.index("odometry")], config)
    else:
        yield from (_wrong_mount(g, config, sure=bool(c)) for g, c in zip(tilted, culprits, strict=True))


def _culprit(ground: _SeenGround, grounds: list[_SeenGround]) -> str:
    """Either "odometry" or "mount", or "" if nothing tells them apart."""
    as_odometry, as_mount = _misfit_of_odometry(ground), _misfit_of_mount(ground)
    if max(as_odometry, as_mount) > 2 * min(as_odometry, as_mount) + _NOISE:
        return "odometry" if as_odometry < as_mount else "mount"
    others = [other for other in grounds if other is not ground]
    if any(other.tilt <= LEVEL / 2 for other in others):
        return "mount"
    is_confirmed = any(_angles(other.normal, ground.normal) < LEVEL for other in others)
    stands_on_it = _angles(_middle(ground.in_body(ground.normals)), _UP) < LEVEL
    return "odometry" if is_confirmed or stands_on_it or ground.sensor.placed_by_odometry else ""


def _misfit_of_odometry(ground: _SeenGround) -> float:
    """Metres. In a tilted odometry frame the ground is still one plane, wherever the vehicle goes."""
    middle = np.mean([scan.world_from_sensor[:3, 3] for scan in ground.scans], axis=0)
    heights = [scan.ground.heights(middle) for scan in ground.scans if scan.ground]
    return float(_LEVER * _angles(ground.normals, ground.normal).mean() + np.std(heights))


def _misfit_of_mount(ground: _SeenGround) -> float:
    """Metres. With a wrong mount, one correction makes the ground level and keeps it at one height."""
    corrected = ground.in_body(ground.normals) @ ground.mount_correction.T
    sensors = [(scan.world_from_sensor[:3, 3], scan.ground) for scan in ground.scans]
    heights = [place[2] - plane.heights(place) for place, plane in sensors if plane]
    return float(_LEVER * _angles(corrected, ground.in_body(_UP)).mean() + np.std(heights))


def _unlevel_odometry(ground: _SeenGround, config: Config) -> Fault:
    text = f"{_symptom(ground)} The odometry's frame is not level."
    return Fault("tilt", text, f"{_SLOPE}, set", _levelling(ground.normal, config))


def _wrong_mount(ground: _SeenGround, config: Config, *, sure: bool) -> Fault:
    scan = ground.scans[-1]
    body_from_sensor = scan.body_from_sensor
    body_from_sensor[:3, :3] = ground.mount_correction @ body_from_sensor[:3, :3]
    settings = mount_settings(ground.sensor, body_from_sensor, config)
    if sure:
        text = f"{_symptom(ground)} The sensor's mount is wrong."
        return Fault("tilt", text, "Correct it in tf, or set", settings)
    levelling = " and ".join(f"{name}: {value}" for name, value in _levelling(ground.normal, config).items())
    text = (
        f"{_symptom(ground)} Either the sensor's mount is wrong, or the odometry's frame is not level, "
        f"which {levelling} would cure. To tell which, turn the vehicle by a quarter turn while this listens."
    )
    return Fault("tilt", text, f"{_SLOPE}, correct the mount in tf, or set", settings)


def _symptom(ground: _SeenGround) -> str:
    return f"The ground on {ground.sensor.topic} is tilted by {math.degrees(ground.tilt):.1f} degrees."


def _levelling(normal: Array, config: Config) -> dict[str, float]:
    """The odometry's tilt, from the ground's `normal` in the frame that its present values give."""
    stated = Rotation.from_euler("xy", [config.odometry.roll, config.odometry.pitch])
    x, y, z = stated.inv().apply(normal)
    return {"odometry.roll": rounded(math.atan2(y, z)), "odometry.pitch": rounded(-math.asin(x))}


def _angles(directions: Array, others: Array) -> Array:
    return np.arccos(np.clip((directions * others).sum(axis=-1), -1, 1))


def _middle(directions: Array) -> Array:
    middle = np.median(directions, axis=0)
    return middle / np.linalg.norm(middle)


def mount_settings(sensor: SensorScans, body_from_sensor: Array, config: Config) -> dict[str, float | str]:
    """Those that differ from `config`. The 4x4 pose is the sensor's with x forward."""
    child_from_body = sensor.child_from_body  # A mount is given in the odometry's child frame.
    turn, (x, y, z) = child_from_body @ body_from_sensor[:3, :3], child_from_body @ body_from_sensor[:3, 3]
    yaw = yaw_of(turn)
    pitch = math.atan2(-turn[2, 0], math.hypot(turn[0, 0], turn[1, 0]))
    left = turn.T @ (-math.sin(yaw), math.cos(yaw), 0)  # defined even for a sensor that looks straight down
    pose = {"x": x, "y": y, "z": z, "roll": math.atan2(-left[2], left[1]), "pitch": pitch, "yaw": yaw}
    values: dict[str, float | str] = {"frame": sensor.scans[-1].frame}
    values |= {key: rounded(value) for key, value in pose.items()}
    named = {f"{sensor.stream.mount_group}.{key}": value for key, value in values.items()}
    return {name: value for name, value in named.items() if value != config.to_dict()[name]}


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
