"""The camplan_node command."""

from __future__ import annotations

from collections.abc import Callable

from camplan_ros.ros.command import check_ros, run_command

_USAGE = """\
usage: camplan_node [--ros-args [--params-file FILE] [-p NAME:=VALUE] [-r TOPIC:=TOPIC] ...]

Reads      points, scan, depth, camera_info, spheres, odom, tf,
           target, subjects, detections, goal_pose, route, mission, cmd_vel_teleop,
           fix, gps_origin, autopilot/status and keepout_filter_mask
Publishes  setpoint, setpoint_pose, camera_pose, cmd_vel, status, progress, path, obstacles and markers
Shares     /fleet, if fleet.frame is set
Serves     takeoff, land, pause, resume, cancel and save_recording; and with nav2_msgs, Nav2's actions"""


def main() -> None:
    run_command("camplan_node", _USAGE, _run)


def _run(arguments: list[str], should_stop: Callable[[], bool]) -> None:
    check_ros(arguments, _USAGE)
    from camplan_ros.ros.node.control_loop import run

    run(arguments, should_stop)


if __name__ == "__main__":
    main()
