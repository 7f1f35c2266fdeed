"""What the commands camplan_node and camplan_autopilot do alike. Imports no ROS."""

from __future__ import annotations

import importlib.util
import os
import signal
import sys
from collections.abc import Callable

from camplan_ros.errors import CamplanError


def run_command(name: str, usage: str, run: Callable[[list[str], Callable[[], bool]], None]) -> None:
    """Call `run` with the arguments and a test of whether to stop, and exit. It may raise CamplanError."""
    if {"-h", "--help"} & set(sys.argv[1:]):
        print(usage)
        return
    code = 0
    try:
        run(sys.argv[1:], catch_stop_signals())
    except CamplanError as error:
        print(f"{name}: {error}", file=sys.stderr)
        code = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # An ordinary exit would wait for a compilation that is under way.


def check_ros(ros_arguments: list[str], usage: str) -> None:
    """Raises CamplanError if ROS is missing, or would ignore the arguments."""
    if ros_arguments and ros_arguments[0] != "--ros-args":
        raise CamplanError(f"ROS would ignore {ros_arguments[0]!r}. Put --ros-args before it.\n{usage}")
    if importlib.util.find_spec("rclpy") is None:
        raise CamplanError(
            "There is no rclpy. Source ROS 2, or on a machine without it run "
            "pip install '.[ros]' in a clone of this package."
        )


def catch_stop_signals() -> Callable[[], bool]:
    """Returns a test of whether one has come. A SIGHUP that is ignored, as under nohup, stays so."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda caught, _frame: received.append(caught))
    return lambda: bool(received)
