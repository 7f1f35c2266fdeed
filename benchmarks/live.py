"""The real node as a process of its own, on loopback, and the vehicle's end of its topics."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import click
import psutil
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, PoseStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from trajectory_msgs.msg import MultiDOFJointTrajectory

from camplan_ros import Config
from camplan_ros.files.parameters import write_parameters
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.loopback import STOP_TIME, adopted, loopback_environment
from camplan_ros.ros.simulator.vehicle_node import WORLD, private_node

# A long run may share its domain with a test, so even the global topics are moved in here.
NAMESPACE = f"/bench_{os.getpid()}"


class Link:
    """`health` is the newest of the node's diagnostics, and `statuses` are all that they have named."""

    def __init__(
        self, process: psutil.Popen, log: Path, node: Node, executor: SingleThreadedExecutor
    ) -> None:
        self.process, self.node, self._log, self._executor = process, node, log, executor
        self.started = time.monotonic()
        self.health: dict[str, str] = {}
        self.statuses: set[str] = set()
        self.odom = node.create_publisher(Odometry, f"{NAMESPACE}/odom", 50)
        self.target = node.create_publisher(PoseStamped, f"{NAMESPACE}/target", 1)
        node.create_subscription(DiagnosticArray, f"{NAMESPACE}/diagnostics", self._note, 50)

    def on_setpoint(self, callback: Callable[[MultiDOFJointTrajectory], None]) -> None:
        self.node.create_subscription(MultiDOFJointTrajectory, f"{NAMESPACE}/setpoint", callback, 100)

    def send_target(self, position: Iterable[float], stamp: float) -> None:
        x, y, z = map(float, position)
        pose = Pose(position=Point(x=x, y=y, z=z))
        self.target.publish(PoseStamped(header=header_at(stamp, WORLD), pose=pose))

    def listen(self, seconds: float) -> None:
        """Take one message, if it comes in that time."""
        if self.process.poll() is not None:
            raise click.ClickException(f"The node ended with code {self.process.returncode}.\n{self.log_end}")
        self._executor.spin_once(seconds)

    @property
    def processes(self) -> list[psutil.Process]:
        """The node's own, and then those that it started."""
        return [self.process, *self.process.children(recursive=True)]

    @property
    def log(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    @property
    def log_end(self) -> str:
        return f"Its log ends:\n{self.log[-2000:]}"

    def _note(self, message: DiagnosticArray) -> None:
        (status,) = message.status
        self.health = {"reason": status.message} | {pair.key: pair.value for pair in status.values}
        self.statuses.add(self.health["status"])


@contextmanager
def linked_node(config: Config, *arguments: str) -> Iterator[Link]:
    """Start the node, with further ROS `arguments`. It may be some time before it answers."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or else the node would be left behind
    with ExitStack() as stack:
        stack.enter_context(adopted(loopback_environment()))
        node, executor = stack.enter_context(private_node("vehicle"))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="camplan_")))
        parameters, log = folder / "parameters.yaml", folder / "node.log"
        write_parameters(parameters, config)
        moves = [f"/{topic}:={NAMESPACE}/{topic}" for topic in ("clock", "diagnostics", "tf", "tf_static")]
        command = ["-m", "camplan_ros.ros.node", "--ros-args", "--params-file", str(parameters), *arguments]
        command += [word for move in (f"__ns:={NAMESPACE}", *moves) for word in ("-r", move)]
        output = stack.enter_context(log.open("wb"))
        yield Link(stack.enter_context(python(*command, stdout=output, stderr=output)), log, node, executor)


@contextmanager
def python(*arguments: str, **streams: object) -> Iterator[psutil.Popen]:
    """Another interpreter, which ends with the block."""
    process = psutil.Popen([sys.executable, *arguments], stdin=subprocess.DEVNULL, **streams)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            process.terminate()
            try:
                process.wait(STOP_TIME)
            except psutil.TimeoutExpired:
                process.kill()
