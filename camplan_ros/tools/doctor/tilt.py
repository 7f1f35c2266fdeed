"""Whether the ground is level to the node; and if not, whether a mount or the odometry is to blame."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from camplan_ros.config import Config
from camplan_ros.jit import Array
from camplan_ros.tools.doctor.findings import Fault, Findings, Unchecked, rounded
from camplan_ros.tools.doctor.glimpse import LEVEL, Glimpse, Sighting
from camplan_ros.tools.doctor.mounts import mount_settings

_UP = np.array([0.0, 0.0, 1.0])
_LEVER = 3.0  # metres at which an angle is weighed against a height
_NOISE = 0.03  # metres by which one explanation must beat the other
_SLOPE = "Unless the ground really slopes here"


@dataclass(frozen=True)
class _Ground:
    """A sensor's scans that show the ground, and its (N, 3) normals in the world frame."""

    sighting: Sighting
    glimpses: list[Glimpse]
    normals: Array

    @property
    def tilt(self) -> float:
        return float(np.median(_angles(self.normals, _UP)))

    @property
    def normal(self) -> Array:
        return _middle(self.normals)

    def in_body(self, directions: Array) -> Array:
        turns = np.array([glimpse.world_from_body[:3, :3] for glimpse in self.glimpses])
        return np.einsum("nji,nj->ni", turns, np.broadcast_to(directions, self.normals.shape))

    @property
    def mount_correction(self) -> Array:
        """The least rotation of the sensor on the vehicle that levels the ground."""
        seen, wanted = _middle(self.in_body(self.normals)), _middle(self.in_body(_UP))
        axis = np.cross(seen, wanted)
        return Rotation.from_rotvec(axis / np.sinc(_angles(seen, wanted) / math.pi)).as_matrix()


def check_tilt(sightings: list[Sighting], config: Config) -> Findings:
    grounds = []
    for sighting in (each for each in sightings if not each.glimpses[0].planar):
        shown = [(glimpse, glimpse.ground.normal) for glimpse in sighting.glimpses if glimpse.ground]
        if 2 * len(shown) > len(sighting.glimpses):
            grounds.append(_Ground(sighting, [each for each, _ in shown], np.array([n for _, n in shown])))
        else:
            text = f"{sighting.topic} shows no flat ground below it. Give it a view of a level floor."
            yield Unchecked("tilt", f"{text} If it has one, its mount is far out.")
    tilted = [ground for ground in grounds if ground.tilt > LEVEL]
    culprits = [_culprit(ground, grounds) for ground in tilted]
    if "odometry" in culprits:
        yield _unlevel_odometry(tilted[culprits.index("odometry")], config)
    else:
        yield from (_wrong_mount(g, config, sure=bool(c)) for g, c in zip(tilted, culprits, strict=True))


def _culprit(ground: _Ground, grounds: list[_Ground]) -> str:
    """Either "odometry" or "mount", or "" if nothing tells them apart."""
    as_odometry, as_mount = _misfit_of_odometry(ground), _misfit_of_mount(ground)
    if max(as_odometry, as_mount) > 2 * min(as_odometry, as_mount) + _NOISE:
        return "odometry" if as_odometry < as_mount else "mount"
    others = [other for other in grounds if other is not ground]
    if any(other.tilt <= LEVEL / 2 for other in others):
        return "mount"
    is_confirmed = any(_angles(other.normal, ground.normal) < LEVEL for other in others)
    stands_on_it = _angles(_middle(ground.in_body(ground.normals)), _UP) < LEVEL
    return "odometry" if is_confirmed or stands_on_it or ground.sighting.placed_by_odometry else ""


def _misfit_of_odometry(ground: _Ground) -> float:
    """Metres. In a tilted odometry frame the ground is still one plane, wherever the vehicle goes."""
    middle = np.mean([glimpse.world_from_sensor[:3, 3] for glimpse in ground.glimpses], axis=0)
    heights = [glimpse.ground.heights(middle) for glimpse in ground.glimpses if glimpse.ground]
    return float(_LEVER * _angles(ground.normals, ground.normal).mean() + np.std(heights))


def _misfit_of_mount(ground: _Ground) -> float:
    """Metres. With a wrong mount, one correction makes the ground level and keeps it at one height."""
    corrected = ground.in_body(ground.normals) @ ground.mount_correction.T
    sensors = [(glimpse.world_from_sensor[:3, 3], glimpse.ground) for glimpse in ground.glimpses]
    heights = [place[2] - plane.heights(place) for place, plane in sensors if plane]
    return float(_LEVER * _angles(corrected, ground.in_body(_UP)).mean() + np.std(heights))


def _unlevel_odometry(ground: _Ground, config: Config) -> Fault:
    text = f"{_symptom(ground)} The odometry's frame is not level."
    return Fault("tilt", text, f"{_SLOPE}, set", _levelling(ground.normal, config))


def _wrong_mount(ground: _Ground, config: Config, *, sure: bool) -> Fault:
    glimpse = ground.glimpses[-1]
    body_from_sensor = glimpse.body_from_sensor
    body_from_sensor[:3, :3] = ground.mount_correction @ body_from_sensor[:3, :3]
    settings = mount_settings(ground.sighting, body_from_sensor, config)
    if sure:
        text = f"{_symptom(ground)} The sensor's mount is wrong."
        return Fault("tilt", text, "Correct it in tf, or set", settings)
    levelling = " and ".join(f"{name}: {value}" for name, value in _levelling(ground.normal, config).items())
    text = (
        f"{_symptom(ground)} Either the sensor's mount is wrong, or the odometry's frame is not level, "
        f"which {levelling} would cure. To tell which, turn the vehicle by a quarter turn while this listens."
    )
    return Fault("tilt", text, f"{_SLOPE}, correct the mount in tf, or set", settings)


def _symptom(ground: _Ground) -> str:
    return f"The ground on {ground.sighting.topic} is tilted by {math.degrees(ground.tilt):.1f} degrees."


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
