"""What no topic tells: the vehicle's kind, size and limits."""

from __future__ import annotations

from camplan_ros.config import WHEELED
from camplan_ros.messages.queues import LASER, ODOMETRY
from camplan_ros.tools.first_setup.draft import Draft
from camplan_ros.tools.recordings.topics import Source

_OF_AUTOPILOTS = "/autopilot/", "/mavros/", "/fmu/", "/ap/"
_ALOFT = 0.3  # metres


def has_an_autopilot(source: Source) -> bool:
    return any(word in topic.name for topic in source.topics for word in _OF_AUTOPILOTS)


def likely_kind(source: Source, outputs: set[str]) -> str:
    """`outputs` are the node's names for the commands that something takes."""
    heights = (source.first(each)[1].pose.pose.position.z for each in source.topics if each.kind == ODOMETRY)
    if has_an_autopilot(source) or "setpoint" in outputs or any(abs(height) > _ALOFT for height in heights):
        return "multirotor"
    return "differential" if outputs or any(each.kind == LASER for each in source.topics) else "multirotor"


def describe_vehicle(draft: Draft, kind: str) -> None:
    """The defaults are slow on purpose. `kind` is the likely one."""
    draft.ask("vehicle.kind", kind, "How does it move?")
    kind = str(draft["vehicle.kind"]).lower()
    if kind in WHEELED:
        _describe_footprint(draft)
    else:
        draft.ask("vehicle.radius", 0.4, "How far is its farthest part, a propeller's tip, from its middle?")
    if kind == "ackermann":
        draft.ask("vehicle.min_turning_radius", 1.5, "What is the radius of its tightest turn?")
    draft.ask("vehicle.max_speed", 0.5 if kind in WHEELED else 1.0, "How fast may it go?")
    draft.ask("vehicle.max_acceleration", 0.5 if kind in WHEELED else 2.0, "How hard can it surely brake?")


def _describe_footprint(draft: Draft) -> None:
    has_a_box = bool(draft["vehicle.length"] or draft["vehicle.width"])
    if "vehicle.radius" not in draft.settings or has_a_box:
        draft.ask("vehicle.length", 0.6 if has_a_box else 0.0, "How long is it, or 0 if it is round?")
    if draft["vehicle.length"]:
        draft.ask("vehicle.width", min(draft["vehicle.length"], 0.5), "How wide is it?")
        draft.ask("vehicle.offset", 0.0, "How far is its middle ahead of the point that it turns about?")
    else:
        draft.settings.pop("vehicle.length", None)
        draft.ask("vehicle.radius", 0.3, "What is the radius of a disc that holds all of it?")


def describe_height(draft: Draft) -> None:
    """Only a robot that sees in 3D drives under things."""
    draft.ask("vehicle.height", 1.0, "How tall is it?")
