"""Odometry for a recording that has none: that of a level vehicle that stands at the origin."""

from __future__ import annotations

from dataclasses import replace
from types import SimpleNamespace as Message
from typing import Any

from camplan_ros.config import Config, MountConfig
from camplan_ros.messages.transforms import BASES, TransformTree, lineage

_ZERO, _LEVEL = Message(x=0.0, y=0.0, z=0.0), Message(x=0.0, y=0.0, z=0.0, w=1.0)


def standing_odometry(body_frame: str, now: float) -> Any:
    return Message(
        header=Message(stamp=Message(sec=now, nanosec=0), frame_id="standing_still"),
        child_frame_id=body_frame,
        pose=Message(pose=Message(position=_ZERO, orientation=_LEVEL)),
        twist=Message(twist=Message(linear=_ZERO, angular=_ZERO)),
    )


def standing_body(sensor_frame: str, tree: TransformTree, config: Config) -> tuple[str, Config]:
    """The frame that odometry would have named, and `config` with a mount if that is the sensor's own."""
    above = lineage(sensor_frame, tree.parents())
    body = next((frame for frame in reversed(above) if frame.endswith(BASES)), above[-1])
    # A mount looks ahead whatever its frame's axes, whereas an optical frame would look at the sky.
    if body == sensor_frame and not (config.mount.frame or body.endswith(BASES)):
        config = replace(config, mount=MountConfig(frame=sensor_frame))
    return body if body.endswith(BASES) or not config.mount.frame else BASES[0], config
