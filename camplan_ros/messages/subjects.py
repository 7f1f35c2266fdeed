"""Messages about subjects, checked as they come."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from camplan_ros.checks import checked_number, checked_position
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.clouds import columns_of
from camplan_ros.messages.poses import xyz_of
from camplan_ros.messages.stamps import checked_stamp, frame_name, stamp_of
from camplan_ros.messages.transforms import Transform
from camplan_ros.missions.subjects import MAX_SUBJECTS

_TARGET_NAME = "target"


class Update(NamedTuple):
    """Where the named subjects were at `stamp`: (N, 3) `positions` in `frame`."""

    frame: str
    stamp: float
    names: list[str]
    positions: Array
    interests: list[float]


def update_of_pose(message: Any, now: float) -> Update:
    """Raises CamplanError."""
    position = checked_position("The subject", xyz_of(message.pose.position))
    return Update(*frame_and_stamp(message.header, now), [_TARGET_NAME], np.array([position]), [1.0])


def update_of_transform(frame: str, base: str, transform: Transform, now: float) -> Update:
    """A subject that is the tf `frame`, as `transform` places it in `base`. Raises CamplanError."""
    position = checked_position("The subject", transform.pose[:3, 3])
    return Update(base, checked_stamp(transform.stamp or now, now), [frame], np.array([position]), [1.0])


def update_of_cloud(cloud: Any, now: float) -> Update:
    """A point for each subject, with the fields x y z id and, optionally, interest. Raises CamplanError."""
    if (count := cloud.width * cloud.height) > MAX_SUBJECTS:
        raise CamplanError(f"It has {count:,} subjects, and the limit is {MAX_SUBJECTS}. Send fewer.")
    optional = [field.name for field in cloud.fields if field.name == "interest"]
    rows = columns_of(cloud, ("x", "y", "z", "id", *optional[:1])).astype(float)
    names = [_name(number) for number in rows[:, 3].tolist()]
    interests = rows[:, 4].tolist() if optional else [1.0] * count
    for name, position, interest in zip(names, rows[:, :3], interests, strict=True):
        checked_position(f"Subject {name}", position)
        checked_number(f"The interest of subject {name}", interest)
        if names.count(name) > 1:
            raise CamplanError(f"The id {name} is given {names.count(name)} times. Give each its own.")
    return Update(*frame_and_stamp(cloud.header, now), names, rows[:, :3], interests)


def _name(number: float) -> str:
    if not number.is_integer():
        raise CamplanError(f"An id is {number:g}, but must be a whole number. Check the field's type.")
    return str(int(number))


def frame_and_stamp(header: Any, now: float) -> tuple[str, float]:
    if not (frame := frame_name(header.frame_id)):
        raise CamplanError("Its header.frame_id is empty, but must name the frame that it is in. Fill it in.")
    return frame, stamp_of(header, now)
