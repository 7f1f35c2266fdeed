"""Whether a camera's points look the way that the node takes them to."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.config import Config
from camplan_ros.jit import Array
from camplan_ros.messages.axes import OPTICAL_FROM_FORWARD
from camplan_ros.tools.doctor.findings import Fault, Findings
from camplan_ros.tools.doctor.glimpse import Glimpse, Sighting
from camplan_ros.tools.doctor.mounts import mount_settings

_CONE = math.radians(65)  # about a camera's axis, which holds nearly all of its returns
_MOST = 0.9
_ASKEW = math.radians(40)  # A camera may be pitched as well as turned by a quarter.


def check_axes(sighting: Sighting, config: Config) -> Findings:
    glimpse, topic, setting = sighting.glimpses[-1], sighting.topic, f"{sighting.stream.group}.axes"
    if glimpse.planar:
        return
    if _looks_along(glimpse, (0, 0, 1)):
        text = f"The points on {topic} have z forward, as in an optical frame, but the node takes x for that."
        yield Fault("axes", text, "Set", {setting: "optical"})
    elif glimpse.view.axes == "optical" and _is_turned_needlessly(glimpse):
        text = f"The points on {topic} do not have z forward, but {setting} says so."
        yield Fault("axes", text, "Set", {setting: "forward"})
    elif _looks_along(glimpse, (1, 0, 0), in_view=True):
        yield from _check_quarter_turns(sighting, config)


def _check_quarter_turns(sighting: Sighting, config: Config) -> Findings:
    """The turn from a camera's body to its optical frame is often left out, or made twice."""
    pose, topic = sighting.glimpses[-1].body_from_sensor, sighting.topic
    if _is_near(left_out := pose @ OPTICAL_FROM_FORWARD.T):
        text = f"The camera of {topic} seems to look up: its optical frame lacks the quarter turns."
        cure = "In tf, give that frame a roll and a yaw of -1.5708. Or set"
        yield Fault("axes", text, cure, mount_settings(sighting, left_out, config))
    elif _is_near(doubled := pose @ OPTICAL_FROM_FORWARD) and not sighting.glimpses[-1].sees_level_ground:
        text = f"The camera of {topic} seems to lie on its side: it has an optical frame's turns twice."
        yield Fault("axes", text, "Take them out, as in", mount_settings(sighting, doubled, config))


def _looks_along(glimpse: Glimpse, axis: tuple[int, int, int], *, in_view: bool = False) -> bool:
    """Whether the returns lie in a cone about `axis`, which unless `in_view` the stated view leaves out."""
    directions = glimpse.points / np.linalg.norm(glimpse.points, axis=1, keepdims=True)
    view = glimpse.view
    seen = np.abs(np.arcsin(directions[:, 2].clip(-1, 1)) - view.vertical_fov_center) <= view.vertical_fov / 2
    return (directions @ axis > math.cos(_CONE)).mean() > _MOST and (in_view or seen.mean() < 0.5)


def _is_turned_needlessly(glimpse: Glimpse) -> bool:
    """A camera sees nothing behind itself."""
    return bool((glimpse.points[:, 0] < 0).mean() > 1 - _MOST)


def _is_near(pose: Array) -> bool:
    """Whether the 4x4 `pose` looks about ahead, upright."""
    return (np.trace(pose[:3, :3]) - 1) / 2 > math.cos(_ASKEW)
