"""The camplan_node command."""

from __future__ import annotations

import importlib.util
import os
import sys

from camplan_ros.errors import CamplanError
from camplan_ros.ros.node.signals import catch_stop_signals

_USAGE = """\
usage: camplan_node [--ros-args [--params-file FILE] [-p NAME:=VALUE] [-r TOPIC:=TOPIC] ...]

Reads      points, scan, depth, camera_info, spheres, odom, tf,
           target, subjects, detections, goal_pose and route
Publishes  setpoint, setpoint_pose, camera_pose, cmd_vel, status, path, obstacles and markers
Shares     /fleet, if fleet.frame is set
Serves     takeoff, land, pause, resume and cancel"""


def main() -> None:
    arguments = sys.argv[1:]
    if {"-h", "--help"} & set(arguments):
        print(_USAGE)
        return
    should_stop = catch_stop_signals()
    try:
        _check(arguments)
        from camplan_ros.ros.node.lifetime import run

        run(arguments, should_stop)
    except CamplanError as error:
        print(f"camplan_node: {error}", file=sys.stderr)
        _exit_now(1)
    _exit_now(0)


def _check(arguments: list[str]) -> None:
    if arguments and arguments[0] != "--ros-args":
        raise CamplanError(f"ROS would ignore {arguments[0]!r}. Put --ros-args before it.\n{_USAGE}")
    if importlib.util.find_spec("rclpy") is None:
        raise CamplanError(
            "There is no rclpy. Source ROS 2, or on a machine without it run "
            "pip install '.[ros]' in a clone of this package."
        )


def _exit_now(code: int) -> None:
    """An ordinary exit would wait for a compilation that is under way."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    main()
