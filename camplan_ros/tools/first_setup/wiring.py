"""Which topics the node is to read and write, and the command that says so."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from camplan_ros.errors import CamplanError
from camplan_ros.messages.queues import CLOUD, LASER, ODOMETRY
from camplan_ros.messages.stamps import frame_name
from camplan_ros.tools.doctor.capture import UNUSED
from camplan_ros.tools.doctor.recorded import INPUTS, topics_of
from camplan_ros.tools.first_setup.draft import Draft, Origin
from camplan_ros.tools.recordings.records import BagTopic
from camplan_ros.tools.recordings.topics import (
    AmbiguousTopicsError,
    Source,
    TopicChoice,
    choose,
)


def choose_inputs(source: Source, names: Sequence[str], draft: Draft) -> TopicChoice:
    """Every sensor but the first gets a group of its own. Raises CamplanError."""
    try:
        choice = choose(source, names, draft.config)
    except AmbiguousTopicsError as error:
        frames = {frame_name(source.first(each)[1].header.frame_id) for each in error.topics}
        may_be_shared = sum(each.kind == ODOMETRY for each in source.topics) > 1  # with another robot
        if may_be_shared or len(frames) < len(error.topics):
            raise
        choice = choose(source, [*names, *(each.name for each in error.topics)], draft.config)
    if choice.is_planar and not draft.config.vehicle.wheeled:
        raise CamplanError(
            f"A {draft.config.vehicle.kind} cannot go by the LaserScan on {choice.sensors[0].topic.name}. "
            "Start a sensor that sees in 3D, or give --set vehicle.kind=differential."
        )
    further = {each.name for each in draft.config.sensors}
    firsts = [each.topic for each in choice.sensors if each.name not in further]
    for topic in firsts[1:]:
        draft.put(
            f"sensors.{_name_for(topic, draft)}.topic",
            topic.name,
            Origin.MEASURED,
            f"It carries {topic.kind}.",
        )
    kept = [each.name for each in (*firsts[:1], choice.odometry) if each]
    return choose(source, kept, draft.config)._replace(notes=choice.notes)


def _name_for(topic: BagTopic, draft: Draft) -> str:
    words = [
        word
        for word in re.findall("[a-z][a-z0-9]*", topic.name.lower())
        if word not in (*INPUTS.values(), "spheres", "mount")
    ]
    name = "_".join(words[:2]) or {CLOUD: "lidar", LASER: "laser"}.get(topic.kind, "camera")
    taken = {each.name for each in draft.config.sensors}
    return next(
        each for each in (name, *(f"{name}_{number}" for number in range(2, 99))) if each not in taken
    )


def remappings(source: Source, choice: TopicChoice, draft: Draft, outputs: dict[str, str]) -> dict[str, str]:
    """By the node's names. An input whose usual name is another topic's is moved away from it."""
    chosen = {name: each.name for name, each in topics_of(choice, draft.config).items() if "/" not in name}
    published = {f"/{each.name.lstrip('/')}" for each in source.topics}
    wanted = {name: f"{UNUSED}{name}" for name in INPUTS.values() if f"/{name}" in published} | chosen
    namespace = choice.leader.name.rpartition("/")[0] + "/"
    for name in ("tf", "tf_static"):
        trees = [each.name for each in choice.transforms if each.name.endswith(f"/{name}")]
        own = [each for each in trees if namespace.startswith(each.removesuffix(name))]
        wanted |= {f"/{name}": max(own, key=len)} if own else {}
    wanted |= outputs
    return {name: topic for name, topic in wanted.items() if topic.lstrip("/") != name.lstrip("/")}


def launch_lines(out: Path, remaps: dict[str, str]) -> tuple[str, str]:
    """In a ROS 2 workspace, and without one."""
    launched = [f"params_file:={out}", *(f"{name.lstrip('/')}:={topic}" for name, topic in remaps.items())]
    return (
        shlex.join(["ros2", "launch", "camplan_ros", "camplan.launch.py", *launched]),
        shlex.join(["camplan_node", "--ros-args", "--params-file", str(out), *remap_arguments(remaps)]),
    )


def remap_arguments(remaps: dict[str, str]) -> list[str]:
    return [word for name, topic in remaps.items() for word in ("-r", f"{name}:={topic}")]
