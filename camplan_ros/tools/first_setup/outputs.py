"""Where the node's commands are to go. A wrong choice would drive another robot, or past a joystick."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from camplan_ros.messages.queues import ODOMETRY
from camplan_ros.tools.first_setup.draft import Draft, Origin
from camplan_ros.tools.recordings.records import BagTopic
from camplan_ros.tools.recordings.topics import TWISTS, Source

_TRAJECTORY = "trajectory_msgs/msg/MultiDOFJointTrajectory"
COMMANDS = {**dict.fromkeys(TWISTS, "cmd_vel"), _TRAJECTORY: "setpoint"}
_BY_HAND = re.compile("teleop|joy|key", re.IGNORECASE)
_NONE = "none"
_NOT_FOUND = (
    "Nothing was found that takes the node's commands. Start the {}, and add cmd_vel:=ITS_TOPIC{} to the "
    "launch line."
)


def is_anothers(topic: str, own: str, source: Source) -> bool:
    """Whether its namespace is more like that of other odometry than like that of the `own` odometry."""
    others = (each.name for each in source.topics if each.kind == ODOMETRY and each.name != own)
    # Two estimators of one robot, as /wheels/odom and /odometry/filtered, seldom end alike.
    twins = (each for each in others if each.rpartition("/")[2] == own.rpartition("/")[2])
    return any(_shared_words(topic, each) > _shared_words(topic, own) for each in twins)


def _shared_words(one: str, other: str) -> int:
    pairs = zip(one.strip("/").split("/")[:-1], other.strip("/").split("/")[:-1], strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def candidates(
    taken: Iterable[BagTopic], fed: Collection[str], odometry: str, source: Source
) -> list[BagTopic]:
    """Of the topics that are `taken`, the likeliest first. One that is `fed` already may be a mux's."""

    def rank(topic: BagTopic) -> tuple[object, ...]:
        name = topic.name
        is_strange = "vel" not in name and topic.kind != _TRAJECTORY
        return (
            is_strange,
            name in fed,
            topic.kind != _TRAJECTORY,
            "cmd_vel" not in name,
            -_shared_words(name, odometry),
            len(name),
        )

    fitting = {each for each in taken if each.kind in COMMANDS and not _BY_HAND.search(each.name)}
    return sorted(
        (each for each in fitting if not is_anothers(each.name, odometry, source)),
        key=lambda each: (rank(each), each),
    )


def choose_output(found: Sequence[BagTopic], draft: Draft, *, is_named: bool) -> tuple[dict[str, str], str]:
    """The remapping, and a note for the user or "". It asks unless the one topic is plainly meant."""
    wheeled = draft.config.vehicle.wheeled
    found = [each for each in found if each.kind in TWISTS or not wheeled]
    topic, note = next(iter(found), None), ""
    if topic and not (len(found) == 1 and (is_named or "cmd_vel" in topic.name or topic.kind == _TRAJECTORY)):
        names = [each.name for each in found]
        answer = draft.choose("On which topic does it take its commands?", [*names, _NONE])
        if answer is None:
            others = f" The others are {', '.join(names[1:])}." * (len(names) > 1)
            note = f"ASSUMED: It takes its commands on {topic.name}.{others} Check that in the launch line."
        else:
            topic = None if answer == _NONE else found[names.index(answer)]
    if not topic:
        if wheeled:
            draft.put(
                "control.stamped_cmd_vel", True, Origin.ASSUMED, "False if the base takes a plain Twist."
            )
        return {}, _NOT_FOUND.format(
            *(("base", "") if wheeled else ("controller", " or setpoint:=ITS_TOPIC"))
        )
    if topic.kind in TWISTS:
        remark = f"{topic.name} takes {topic.kind}."
        draft.put("control.stamped_cmd_vel", topic.kind.endswith("Stamped"), Origin.MEASURED, remark)
    return {COMMANDS[topic.kind]: topic.name}, note
