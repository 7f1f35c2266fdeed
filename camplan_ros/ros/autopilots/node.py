"""The camplan_autopilot command."""

from __future__ import annotations

import importlib.util
import sys

from camplan_ros.errors import CamplanError
from camplan_ros.ros.node.signals import catch_stop_signals

_USAGE = """\
usage: camplan_autopilot {mavlink,mavros,px4} [--ros-args [--params-file FILE] [-p NAME:=VALUE] ...]

Reads      setpoint, status and odom, as camplan_node has them
Publishes  autopilot/odom, autopilot/status and tf

To fly on the autopilot's own estimate, give both nodes -r odom:=autopilot/odom."""
_NEEDS = {
    "mavlink": ("pymavlink", "Install it into this Python: pip install pymavlink pyserial"),
    "mavros": ("mavros_msgs", "Install MAVROS: sudo apt install ros-$ROS_DISTRO-mavros"),
    "px4": ("px4_msgs", "Build its branch for your firmware's release in your workspace, and source that."),
}
_ROS = ("rclpy", "Source ROS 2, or on a machine without it run pip install '.[ros]' in a clone.")


def main() -> None:
    name, *arguments = sys.argv[1:] or [""]
    if {"-h", "--help"} & {name, *arguments}:
        print(_USAGE)
        return
    should_stop = catch_stop_signals()
    try:
        _check(name, arguments)
        from camplan_ros.ros.autopilots.lifetime import run

        run(name, arguments, should_stop)
    except CamplanError as error:
        sys.exit(f"camplan_autopilot: {error}")


def _check(name: str, arguments: list[str]) -> None:
    if name not in _NEEDS:
        raise CamplanError(f"The first argument is {name!r}, but must name an adapter.\n{_USAGE}")
    if arguments and arguments[0] != "--ros-args":
        raise CamplanError(f"ROS would ignore {arguments[0]!r}. Put --ros-args before it.\n{_USAGE}")
    for package, cure in (_NEEDS[name], _ROS):
        if importlib.util.find_spec(package) is None:
            raise CamplanError(f"The {name} adapter needs {package}, which is missing. {cure}")


if __name__ == "__main__":
    main()
