"""camplan init: write a parameter file and the launch line, from a running robot or a bag."""

from __future__ import annotations

import json
import os
import shlex
import sys
import textwrap
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from camplan_ros.cli.bags import opened
from camplan_ros.cli.options import FILE, refusing, require_ros, seconds_option, set_option, topic_option
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.parameters import SIM_TIME, write_parameters
from camplan_ros.files.saving import check_new, save_new
from camplan_ros.messages.stamps import frame_name
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.tools.doctor.capture import Capture, Fault, Unchecked
from camplan_ros.tools.first_setup.draft import Draft, Origin

if TYPE_CHECKING:
    from camplan_ros.tools.recordings.records import BagTopic
    from camplan_ros.tools.recordings.topics import Source, TopicChoice

_EPILOG = """\b
camplan init
camplan init my_bag/ --set vehicle.kind=differential --set vehicle.radius=0.17 --out robot.yaml

The exit code is 0 with a file, and 2 with none."""
_AUTOPILOT = "With PX4 or ArduPilot, give the same words to its adapter's launch file: see docs/hardware.md."


@click.command(epilog=_EPILOG)
@click.argument("path", metavar="[BAG]", required=False, type=click.Path(path_type=Path))
@set_option
@topic_option
@seconds_option
@click.option("--out", type=FILE, default="robot.yaml", show_default=True, help="It must not exist yet.")
def init(
    path: Path | None, settings: dict[str, Any], names: tuple[str, ...], seconds: float, out: Path
) -> None:
    """Listen to a running robot, or read BAG, and write its parameter file and launch line.

    It measures what it can, and asks for the rest; with no terminal, it marks that as ASSUMED.
    It publishes nothing. Move and turn the vehicle by hand meanwhile, if you can.
    """
    from camplan_ros.tools.doctor.diagnosis import paragraphs_of
    from camplan_ros.tools.first_setup.measuring import Measurement
    from camplan_ros.tools.first_setup.wiring import launch_lines

    draft = Draft(settings, _ask, click.echo)
    with refusing():
        check_new(out)
        capture, tree, remaps, notes = (
            _from_bag(path, names, draft) if path else _from_robot(seconds, names, draft)
        )
        findings = Measurement(capture, tree, draft).run()
        launch, plain = launch_lines(out, remaps)
        heading = [
            "Written by camplan init. Check each value that is marked ASSUMED before the vehicle moves."
        ]
        heading += [
            "docs/parameters.md lists all others. Units are SI, and angles are radians.",
            "",
            f"  {launch}",
        ]
        save_new(out, draft.text([*heading, *[""] * bool(notes), *notes]).encode(errors="replace"))
    for paragraph in (*notes, *paragraphs_of(_worth_telling(findings))):
        click.echo(paragraph)
    click.echo(f"Wrote {click.format_filename(out)}.")
    if draft.assumed:
        click.echo(textwrap.fill(f"Check what is marked ASSUMED in it: {', '.join(draft.assumed)}.", 100))
    click.echo(f"Start the node:\n  {launch}\nor, with no ROS 2 workspace:\n  {plain}")
    if (odom := capture.streams["odom"]).arrivals and not odom.is_invented:
        frame = json.dumps(frame_name(odom.arrivals[0].message.header.frame_id))
        goal = f"{{header: {{frame_id: {frame}}}, pose: {{position: {{x: 3}}}}}}"
        command = shlex.join(
            ["ros2", "topic", "pub", "--once", "/goal_pose", "geometry_msgs/PoseStamped", goal]
        )
        click.echo(f"Then send a goal:\n  {command}")


def _worth_telling(findings: list[Fault | Unchecked]) -> list[Fault | Unchecked]:
    return [
        each for each in findings if isinstance(each, Fault) or each.kind != "twist"
    ]  # The file tells of that.


def _ask(question: str, default: str) -> str | None:
    return str(click.prompt(question, default)) if sys.stdin and sys.stdin.isatty() else None


_Heard = tuple[Capture, TransformTree, dict[str, str], list[str]]  # then the remappings, and notes


def _from_bag(path: Path, names: Sequence[str], draft: Draft) -> _Heard:
    from camplan_ros.tools.doctor.recorded import capture_of

    with closing(opened(path)) as bag, reading(path):
        choice, remaps, notes = _wire(bag, bag.topics, (), names, draft)
        capture, tree, config, _ = capture_of(bag, choice, draft.config)
    if config.mount.frame:
        draft.put("mount.frame", config.mount.frame, Origin.ASSUMED, "No transform places the sensor.")
    if capture.use_sim_time:
        draft.put(SIM_TIME, True, Origin.MEASURED, "The stamps are on the time of /clock.")
    return capture, tree, remaps, [*notes, *filter(None, [bag.damage])]


def _from_robot(seconds: float, names: Sequence[str], draft: Draft) -> _Heard:
    require_ros()
    from camplan_ros.ros.inputs.listener import listening
    from camplan_ros.ros.inputs.survey import surveying
    from camplan_ros.tools.doctor.recorded import stand_still
    from camplan_ros.tools.first_setup.wiring import remap_arguments
    from camplan_ros.tools.recordings.records import BagTopic

    click.echo("Looking for the robot's topics.")
    with surveying() as survey:
        survey.sample()
    if not any(topic.kind.startswith(("sensor_msgs", "nav_msgs")) for topic in survey.topics):
        silent = f" Nothing arrives on {', '.join(survey.silent)}." if survey.silent else ""
        raise CamplanError(
            f"No sensor is in sight on ROS_DOMAIN_ID {os.environ.get('ROS_DOMAIN_ID') or 0}.{silent} "
            "Start the robot's drivers, or unpause its simulation; or give a bag."
        )
    taken = [BagTopic(name, each.type_name, 0) for name, ends in survey.subscribers.items() for each in ends]
    _, remaps, notes = _wire(survey, taken, [each.name for each in survey.topics], names, draft)
    with TemporaryDirectory() as folder:
        write_parameters(file := Path(folder, "draft.yaml"), draft.config)
        with listening(["--ros-args", "--params-file", str(file), *remap_arguments(remaps)]) as listener:
            click.echo(f"Listening for {seconds:g} s. Move and turn the vehicle by hand, if you can.")
            listener.listen(seconds)
            capture = listener.finish()
    if not capture.streams["odom"].arrivals and (
        frame := stand_still(capture, listener.tree, draft.config).mount.frame
    ):
        draft.put("mount.frame", frame, Origin.ASSUMED, "No transform places the sensor.")
    return capture, listener.tree, remaps, notes


def _wire(
    source: Source, taken: Sequence[BagTopic], fed: Collection[str], names: Sequence[str], draft: Draft
) -> tuple[TopicChoice, dict[str, str], list[str]]:
    """The vehicle's commands are among the topics that are `taken`. Some of those are `fed` already."""
    from camplan_ros.tools.first_setup import outputs, vehicle, wiring

    commands = [each for each in taken if each.kind in outputs.COMMANDS]
    named = [each for each in commands if each.name.lstrip("/") in {name.lstrip("/") for name in names}]
    names = [name for name in names if name.lstrip("/") not in {each.name.lstrip("/") for each in named}]
    vehicle.describe_vehicle(
        draft, vehicle.likely_kind(source, {outputs.COMMANDS[each.kind] for each in commands})
    )
    choice = wiring.choose_inputs(source, names, draft)
    if draft.config.vehicle.wheeled and not choice.is_planar:
        vehicle.describe_height(draft)
    if vehicle.has_an_autopilot(source) and not named:
        output, note = dict[str, str](), _AUTOPILOT
    else:
        likely = outputs.candidates(commands, fed, choice.leader.name, source)
        output, note = outputs.choose_output(named[:1] or likely, draft, is_named=bool(named))
    inputs = [each.name for each in choice.topics if each not in choice.others.values()]
    click.echo(f"Found {', '.join([*inputs, *output.values()])}.")
    return choice, wiring.remappings(source, choice, draft, output), [*choice.notes, *filter(None, [note])]
