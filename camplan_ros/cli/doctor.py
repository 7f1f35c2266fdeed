"""camplan doctor: listen to a live system, or read a bag, and say what is wrong with it."""

from __future__ import annotations

import json
import os
from contextlib import closing
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

import click

from camplan_ros.cli.bags import Tuning, chosen, opened
from camplan_ros.cli.options import (
    params_option,
    refusing,
    require_ros,
    seconds_option,
    set_option,
    topic_option,
)
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import value_of
from camplan_ros.files.parameters import files_in, preset_files, setting_of
from camplan_ros.ros.gazebo.shipped import share_folder
from camplan_ros.tools.doctor.capture import UNUSED, Fault, Unchecked

_LAUNCH_WORDS = {
    "params_file": ("--params-file", "{}"),
    "namespace": ("-r", "__ns:=/{}"),
    "use_sim_time": ("-p", "use_sim_time:={}"),
    "stamped": ("-p", "control.stamped_cmd_vel:={}"),
}
_MAP_PARAMETERS = {"map": "map.file", "router": "map.router", "map_topic": "map.topic"}
_RELATIVE = (
    *("points", "scan", "depth", "camera_info", "spheres", "odom"),
    *("target", "subjects", "detections", "goal_pose", "route", "cmd_vel", "setpoint"),
    *("path", "fix", "cmd_vel_teleop"),
)
_ABSOLUTE = ("tf", "tf_static", "fleet")
_OF_ADAPTERS = ("link", "autopilot_file")
LAUNCH_ARGUMENTS = (*_LAUNCH_WORDS, "presets", *_MAP_PARAMETERS, *_RELATIVE, *_ABSOLUTE, *_OF_ADAPTERS)
_PRECEDENCE = {
    "presets": 1,
    "map": 2,
    "router": 2,
    "map_topic": 2,
    "stamped": 2,
}  # each overrides those below it
_OF_BAGS = "points", "scan", "depth", "odom"
_EPILOG = """\b
camplan doctor
camplan doctor params_file:=my_robot.yaml points:=/lidar/points odom:=/odometry
camplan doctor --ros-args --params-file my_robot.yaml -r points:=/lidar/points
camplan doctor my_bag/ --params my_robot.yaml

The exit code is 0 with no fault, 1 with any, and 2 if it could not listen."""


@click.command(epilog=_EPILOG, context_settings={"ignore_unknown_options": True})
@seconds_option
@params_option("the defaults")
@set_option
@topic_option
@click.argument("words", metavar="[BAG] [NAME:=VALUE]... [--ros-args ...]", nargs=-1, type=click.UNPROCESSED)
def doctor(
    seconds: float,
    params: tuple[Path, ...],
    settings: dict[str, Any],
    names: tuple[str, ...],
    words: tuple[str, ...],
) -> None:
    """Listen to a robot's topics, or read BAG, and name each fault with its cure. It publishes nothing.

    Beside a running node it takes that node's parameters and topics. Otherwise give it what you give
    camplan.launch.py, an autopilot's launch file, or camplan_node. It ignores link and autopilot_file.
    Move and turn the vehicle meanwhile, since some faults show only then.
    """
    with refusing():
        if words and _is_a_bag(words[0]):
            findings = _examine_bag(
                Path(words[0]), ros_arguments(list(words[1:])), names, Tuning.read(params, settings)
            )
        elif names:
            raise CamplanError(
                f"--topic is for a bag. Live, give the node's name for it, as in points:={names[0]}."
            )
        else:
            files = [word for path in params for word in ("--params-file", str(path))]
            more = [word for name, each in settings.items() for word in ("-p", f"{name}:={json.dumps(each)}")]
            findings = _examine(
                ros_arguments([*words, *(["--ros-args", *files, *more] if files or more else [])]), seconds
            )
    if any(isinstance(finding, Fault) for finding in findings):
        raise SystemExit(1)


def _is_a_bag(word: str) -> bool:
    path = Path(word)
    is_a_word = word.startswith("-") or (":=" in word and not os.path.exists(word))  # noqa: PTH110
    return not is_a_word and (path.suffix.lower() not in (".yaml", ".yml"))


def ros_arguments(words: list[str]) -> list[str]:
    """The node's arguments, for `words` that may begin with the launch file's. Raises CamplanError."""
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    given = dict(map(_launch_argument, words[:split]))  # Of a name given twice, launch takes the last.
    launched = sorted(given.items(), key=lambda pair: _PRECEDENCE.get(pair[0], 0))
    arguments = ["--ros-args", *(each for pair in launched for each in _from_launch(*pair)), *words[split:]]
    for path in (path for path in files_in(arguments) if not path.is_file()):
        raise CamplanError(f"There is no parameter file {str(path)!r}. Check its path.")
    return arguments


def _launch_argument(word: str) -> tuple[str, str]:
    name, _, value = word.partition(":=")
    if not value or name.startswith("-"):
        raise CamplanError(
            f"{word!r} is not NAME:=VALUE, as in params_file:=my_robot.yaml or points:=/lidar/points. "
            "The node's own arguments go after --ros-args."
        )
    if "." in name:
        raise CamplanError(f"{name} is a parameter. Put it in the file, or give --ros-args -p {word}.")
    if name not in LAUNCH_ARGUMENTS:
        raise CamplanError(f"{name!r} is not an argument of camplan.launch.py. {_way_out(name)}")
    return name, value


def _way_out(name: str) -> str:
    meant = "presets" if name in ("sensor", "sensors") else name.lower()
    if nearest := get_close_matches(meant, LAUNCH_ARGUMENTS, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"Give one of {', '.join(LAUNCH_ARGUMENTS)}, or remap another topic after --ros-args -r."


def _from_launch(name: str, value: str) -> list[str]:
    if name in _OF_ADAPTERS:
        return []
    if name in _MAP_PARAMETERS:  # Quoted, since ROS reads it as YAML.
        return ["-p", f"{_MAP_PARAMETERS[name]}:={json.dumps(value, ensure_ascii=False)}"]
    if name == "presets":
        files = preset_files(value, share_folder() / "config" / "sensors")
        return [each for file in files for each in ("--params-file", str(file))]
    flag, layout = _LAUNCH_WORDS.get(name, ("-r", f"/{name}:={{}}" if name in _ABSOLUTE else f"{name}:={{}}"))
    return [flag, layout.replace("{}", value.strip("/") if name == "namespace" else value)]


def _examine(arguments: list[str], seconds: float) -> list[Fault | Unchecked]:
    """Print the report too."""
    from camplan_ros.tools.doctor.diagnosis import check_file, examine, report

    require_ros()
    from camplan_ros.ros.inputs.listener import listening
    from camplan_ros.ros.inputs.survey import running_node, tells_a_setup

    running = running_node(arguments)
    if running:
        what = "topics" if files_in(arguments) else "parameters and topics"
        click.echo(f"Using the {what} of the running node {running.node}.")
    with listening(arguments, running) as listener:
        click.echo(f"Listening for {seconds:g} s. Move and turn the vehicle, if you can.")
        listener.listen(seconds)
        capture = listener.finish()
    if not running and any(map(tells_a_setup, capture.publishers.items())) and running_node(arguments):
        return _examine(arguments, seconds)  # DDS was slow to find it.
    findings = [each for path in files_in(arguments) for each in check_file(path, listener.config)]
    findings += examine(capture, listener.tree, listener.config)
    click.echo(report(capture, listener.config, findings))
    return findings


def _examine_bag(
    path: Path, arguments: list[str], names: tuple[str, ...], tuning: Tuning
) -> list[Fault | Unchecked]:
    """Of the node's `arguments`, it takes the parameters, and the remappings of what it reads."""
    values = [value for flag, value in pairwise(arguments) if flag in ("-p", "--param")]
    given = Tuning.read(files_in(arguments), dict(setting_of(_unquoted(each)) for each in values))
    tuning = Tuning(given.files + tuning.files, {**given.settings, **tuning.settings})
    remaps = [value.partition(":=") for flag, value in pairwise(arguments) if flag in ("-r", "--remap")]
    with closing(opened(path)) as bag:
        from camplan_ros.tools.doctor.diagnosis import examine, report
        from camplan_ros.tools.doctor.recorded import capture_of

        names += tuple(
            topic for name, _, topic in remaps if name in _OF_BAGS and not topic.startswith(UNUSED)
        )
        choice, config = chosen(bag, path, names, tuning)
        capture, tree, config, notes = capture_of(bag, choice, config)
    findings = [*notes, *examine(capture, tree, config)]
    click.echo(report(capture, config, findings))
    return findings


def _unquoted(setting: str) -> str:
    name, _, value = setting.partition(":=")
    return f"{name}={value_of(value)}" if value.startswith(('"', "'")) else f"{name}={value}"
