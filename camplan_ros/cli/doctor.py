"""camplan doctor: listen to a live system, and say what is wrong with it."""

from __future__ import annotations

import json
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path

import click

from camplan_ros.cli.options import refusing
from camplan_ros.errors import CamplanError
from camplan_ros.files.parameters import preset_files
from camplan_ros.ros.gazebo.shipped import share_folder

_LAUNCH_WORDS = {
    "params_file": ("--params-file", "{}"),
    "namespace": ("-r", "__ns:=/{}"),
    "use_sim_time": ("-p", "use_sim_time:={}"),
    "stamped": ("-p", "control.stamped_cmd_vel:={}"),
}
_MAP_PARAMETERS = {"map": "map.file", "router": "map.router", "map_topic": "map.topic"}
_RELATIVE = (
    *("points", "scan", "depth", "camera_info", "spheres", "odom"),
    *("target", "subjects", "detections", "goal_pose", "route", "cmd_vel"),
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
_EPILOG = """\b
camplan doctor params_file:=my_robot.yaml points:=/lidar/points odom:=/odometry
camplan doctor --ros-args --params-file my_robot.yaml -r points:=/lidar/points

The exit code is 0 with no fault, 1 with any, and 2 if it could not listen."""


@click.command(epilog=_EPILOG, context_settings={"ignore_unknown_options": True})
@click.option("--seconds", type=float, default=5.0, show_default=True, help="How long to listen.")
@click.argument("words", metavar="[NAME:=VALUE]... [--ros-args ...]", nargs=-1, type=click.UNPROCESSED)
def doctor(seconds: float, words: tuple[str, ...]) -> None:
    """Listen to a robot's topics, and name each fault with its cure. It publishes nothing.

    Give it what you give camplan.launch.py, an autopilot's launch file, or camplan_node. It ignores link and
    autopilot_file. The node need not be running.
    Move and turn the vehicle meanwhile, since some faults show only then.
    """
    if not 1 <= seconds <= 60:
        raise click.BadParameter(f"{seconds:g} must be from 1 to 60.", param_hint="--seconds")
    with refusing():
        if _examine(ros_arguments(list(words)), seconds):
            raise SystemExit(1)


def ros_arguments(words: list[str]) -> list[str]:
    """The node's arguments, for `words` that may begin with the launch file's. Raises CamplanError."""
    split = words.index("--ros-args") if "--ros-args" in words else len(words)
    given = dict(map(_launch_argument, words[:split]))  # Of a name given twice, launch takes the last.
    launched = sorted(given.items(), key=lambda pair: _PRECEDENCE.get(pair[0], 0))
    arguments = ["--ros-args", *(each for pair in launched for each in _from_launch(*pair)), *words[split:]]
    for path in (path for path in _files_in(arguments) if not path.is_file()):
        raise CamplanError(f"There is no parameter file {str(path)!r}. Check its path.")
    return arguments


def _files_in(arguments: list[str]) -> list[Path]:
    return [Path(value) for flag, value in pairwise(arguments) if flag == "--params-file"]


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


def _examine(arguments: list[str], seconds: float) -> bool:
    """Print the report, and return whether it has a fault."""
    from camplan_ros.tools.doctor.capture import Fault
    from camplan_ros.tools.doctor.diagnosis import check_file, examine, report

    try:
        from camplan_ros.ros.inputs.listener import listening
    except ImportError as error:
        raise CamplanError(
            f"It listens with ROS, which does not import ({str(error).splitlines()[0]}). Source ROS 2, or on "
            "a machine without it run pip install '.[ros]' in a clone of this package."
        ) from error
    with listening(arguments) as listener:
        click.echo(f"Listening for {seconds:g} s. Move and turn the vehicle, if you can.")
        listener.listen(seconds)
        capture = listener.finish()
        findings = [each for path in _files_in(arguments) for each in check_file(path, listener.config)]
        findings += examine(capture, listener.tree, listener.config)
    click.echo(report(capture, listener.config, findings))
    return any(isinstance(finding, Fault) for finding in findings)
