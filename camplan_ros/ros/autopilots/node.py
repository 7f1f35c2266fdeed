"""The camplan_autopilot command."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable

from camplan_ros.errors import CamplanError
from camplan_ros.ros.command import check_ros, run_command

_USAGE = """\
usage: camplan_autopilot {mavlink,mavros,px4} [--ros-args [--params-file FILE] [-p NAME:=VALUE] ...]

Reads      setpoint, status and odom, as camplan_node has them
Publishes  autopilot/odom, autopilot/fix, autopilot/status and tf

To fly on the autopilot's own estimate, give both nodes -r odom:=autopilot/odom."""
_NEEDS = {
    "mavlink": ("pymavlink", "Install it into this Python: pip install pymavlink pyserial"),
    "mavros": ("mavros_msgs", "Install MAVROS: sudo apt install ros-$ROS_DISTRO-mavros"),
    "px4": ("px4_msgs", "Build its branch for your firmware's release in your workspace, and source that."),
}


def main() -> None:
    run_command("camplan_autopilot", _USAGE, _run)


def _run(words: list[str], should_stop: Callable[[], bool]) -> None:
    name, *arguments = words or [""]
    if name not in _NEEDS:
        raise CamplanError(f"The first argument is {name!r}, but must name an adapter.\n{_USAGE}")
    check_ros(arguments, _USAGE)
    package, cure = _NEEDS[name]
    if importlib.util.find_spec(package) is None:
        raise CamplanError(f"The {name} adapter needs {package}, which is missing. {cure}")
    from camplan_ros.ros.autopilots.adapter import run

    run(name, arguments, should_stop)


if __name__ == "__main__":
    main()
