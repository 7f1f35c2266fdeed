"""The tick, on ROS: odometry, a task and the newest Snapshot in; setpoints out.

`run` is the node from start to stop: read the parameters, compile, fly, brake.
"""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node
from std_msgs.msg import Empty

from camplan_ros.config import Config
from camplan_ros.control.controller import Controller
from camplan_ros.control.input_checks import ODOMETRY_TIMEOUT, sensor_fault
from camplan_ros.errors import CamplanError
from camplan_ros.files.parameters import skipped_sections
from camplan_ros.messages.condition import Condition, Lack, blaming
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.grids import grid_of
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.tasks import Tasks
from camplan_ros.ros.clock import ClockResets, every, now_of, why_no_time
from camplan_ros.ros.inputs.autopilot import AutopilotFeed
from camplan_ros.ros.inputs.fleet import Fleet
from camplan_ros.ros.inputs.odometry_feed import OdometryFeed
from camplan_ros.ros.inputs.requests import Requests
from camplan_ros.ros.inputs.subscription import Input
from camplan_ros.ros.inputs.tf import TfListener
from camplan_ros.ros.node.child_process import ChildProcess
from camplan_ros.ros.node.executor import HOUSEKEEPING_PERIOD, LowOverheadExecutor, spin_while
from camplan_ros.ros.node.load import LoadGovernor
from camplan_ros.ros.node.parameters import LiveParameters, declare_config, describe_changes
from camplan_ros.ros.node.perception_process import (
    PerceptionMonitor,
    PerceptionProcess,
    PerceptionSetup,
    resolved_topics,
)
from camplan_ros.ros.node.routing_process import RouteClient, RoutingProcess
from camplan_ros.ros.node.startup import started_node
from camplan_ros.ros.outputs.cmd_vel import CmdVel, is_at_rest
from camplan_ros.ros.outputs.diagnostics import Diagnostics
from camplan_ros.ros.outputs.display import MOST_RAYS, Overlay
from camplan_ros.ros.outputs.node_setup import SetupTopic
from camplan_ros.ros.outputs.progress import ProgressTopic
from camplan_ros.ros.outputs.setpoints import Outputs
from camplan_ros.ros.outputs.status import StatusTopic
from camplan_ros.ros.recorder.recorder import Recorder
from camplan_ros.ros.recorder.tap import TappedNode
from camplan_ros.state import Setpoint, Status
from camplan_ros.world.snapshot import Snapshot

if TYPE_CHECKING:
    from camplan_ros.ros.nav2.server import Nav2Server

_DISPLAY_PERIOD = 0.1  # seconds
_CLOCK_PERIOD = 0.25
_CLOCK_PATIENCE = 3.0
_AWAITING_UPDATES = (Status.IDLE, Status.ARRIVED, Status.SEEKING, Status.SUBJECT_LOST)
_AT_SPEED = (Status.MOVING, Status.ONWARD, Status.MANUAL)
_BEFORE_TICKS = Condition(Status.ODOMETRY_STALE, "No tick has run yet.")
_SLOW_START, _SAVING_TIME = 8.0, 10.0  # seconds
_POLL_PERIOD = 0.05


class ControlLoop:
    """Creates the node's topics and services, and ticks while the node spins."""

    def __init__(
        self,
        node: TappedNode,
        setup: SetupTopic,
        controller: Controller,
        perception: PerceptionProcess,
        routing: RoutingProcess | None,
    ) -> None:
        self._node, self._perception, self._setup = node, perception, setup
        config, tree = controller.config, TfListener(node)
        self._odometry, self._clock_resets = OdometryHistory(config.odometry, tree), ClockResets()
        self._frames = Frames(tree, self._odometry)
        self._tasks = Tasks(controller, self._odometry, self._frames)
        self.recorder = Recorder(node, self._tasks, perception)
        setup.on_publish = self.recorder.keep
        setup.update(config)
        self._setpoint: Setpoint | None = None
        self.ticks = 0  # that have made a setpoint
        self._started = self._rewound_at = time.monotonic()
        self._monitor = PerceptionMonitor(perception, wheeled=config.vehicle.wheeled)
        self._load = LoadGovernor(lambda text: node.get_logger().warning(text))
        self._fleet = Fleet(node, self._tasks, self._odometry, self._frames)
        self._outputs, self._cmd_vel = Outputs(node, self._odometry), CmdVel(node, self._odometry, config)
        self._routing = RouteClient(routing, node.get_logger()) if routing else None
        if config.map.topic:
            Input(node, OccupancyGrid, config.map.topic, self._take_map, command=True)
        self._status, self._progress = StatusTopic(node, self.recorder.keep), ProgressTopic(node)
        self._diagnostics = Diagnostics(node, perception, routing, self._load, _BEFORE_TICKS)
        self._odom = OdometryFeed(node, self._odometry, self._now).source
        self._requests = Requests(node, self._tasks, self._frames, self._odometry)
        self._nav2 = self._serve_nav2() if config.nav2.serve and find_spec("nav2_msgs") else None
        self._autopilot = AutopilotFeed(node, config, self._reconfigure)
        self._tuning = LiveParameters(node, config, self._autopilot.configure)
        self._report(_BEFORE_TICKS)
        node.create_timer(1 / config.control.rate, self._tick)
        node.create_timer(_DISPLAY_PERIOD, self._display)
        every(_CLOCK_PERIOD, node, self._watch_clock)

    @property
    def is_at_rest(self) -> bool:
        return self._setpoint is None or is_at_rest(self._setpoint)

    def halt(self) -> None:
        """Brake to rest, and take no more tasks."""
        self._requests.close()
        self._tasks.cancel()
        self._tasks.manager.is_closed = True
        if self._nav2:
            self._nav2.abort_all("The node is stopping.")

    def send_stop(self) -> None:
        now = now_of(self._node)
        self._cmd_vel.send_stop(now)
        if self._setpoint:
            self._outputs.send_stop(self._setpoint, now)
        self._cmd_vel.wait_for_delivery()

    def _serve_nav2(self) -> Nav2Server:
        from camplan_ros.ros.nav2.action import Robot
        from camplan_ros.ros.nav2.server import Nav2Server

        preempt = Input(self._node, Empty, "preempt_teleop", lambda _: None, command=True)
        robot = Robot(
            self._node, self._tasks, self._requests, self._odometry, self._frames, self._routing, preempt
        )
        return Nav2Server(robot, self._perception.forget_obstacles)

    def _take_map(self, message: OccupancyGrid) -> None:
        if self._routing:
            self._tasks.map_frame = self._routing.take_map(grid_of(message))

    def _tick(self) -> None:
        self._requests.poll()
        now = self._now()
        if not self._odometry:
            self._wait_for_odometry()
            return
        controller, state = self._tasks.controller, self._odometry.state()
        lack = self._tasks.place((self._setpoint or state).position[2], now, self._fleet.lack(now))
        lack = self._autopilot.hold(self._tasks.manager, self._requests.prompts) or lack
        if self._routing:
            self._routing.deliver(controller.global_route, self._tasks.manager.count)
        snapshot, started = self._governed(now), time.perf_counter()
        self._setpoint = controller.step(snapshot, state, now)
        self.ticks += 1
        self._diagnostics.record_tick(time.perf_counter() - started)
        self._monitor.note_jump(controller.odometry.valid_since, self._odometry.newest_stamp)
        is_revived = self._tasks.route and self._tasks.manager.outcome and self._tasks.has_work
        if is_revived and self._cmd_vel.was_taken_over(state):
            # It must not drive back to its goal from wherever a joystick has taken it.
            self._node.get_logger().info(
                f"Dropped the finished {self._tasks.manager.kind}: the vehicle was moved."
            )
            self._tasks.cancel()
            return
        self._cmd_vel.send(self._setpoint, state, now, has_work=self._tasks.has_work)
        self._outputs.send(self._setpoint, now, controller.preview)
        condition = self._explained(self._setpoint, lack, now)
        self.recorder.update(condition, self._odometry.world_frame)
        self._report(condition)
        if self._routing and self._tasks.is_site_placed:
            self._routing.ask(controller.global_route, self._tasks.manager.count, now)

    def _governed(self, now: float) -> Snapshot:
        """The Snapshot to go by, once both processes are told how much time there is."""
        controller, load, monitor = self._tasks.controller, self._load, self._monitor
        load.update(monitor.refresh(), self._perception.report.scan_time, now, controller.config)
        # Between two stalls, a drone can still get down, or out of the way.
        if (task := self._tasks.manager.task) and task.kind != "land":
            monitor.snapshot = load.held(monitor.snapshot, now)
        controller.ease_off(load.speed_share, is_busy=load.is_shedding)
        self._perception.shed(load.most_range, is_busy=load.is_shedding)
        return monitor.snapshot

    def _wait_for_odometry(self) -> None:
        if self._setpoint is None:
            reason = f"No setpoint can be made before the first odometry on {self._odom.topic}."
            self._report(Condition(Status.ODOMETRY_STALE, f"{reason} {self._odom.trouble}".strip(), "start"))

    def _now(self) -> float:
        """Read the clock. If it has been reset, so has the simulated world, and what was known is void."""
        now = now_of(self._node)
        if self._clock_resets.happened(now):
            self._rewound_at = time.monotonic()
            self._odometry.forget()
            self._frames.forget()
            self._load.reset()
            self.recorder.rewind()
            self._tasks.manager.georeference.forget()
            self._tasks.cancel()
            self._tasks.controller.peers.forget()
            if self._routing:
                self._routing.forget()
            self._report(Condition(Status.CLOCK_JUMPED, f"{Status.CLOCK_JUMPED.value} The task is dropped."))
        return now

    def _watch_clock(self) -> None:
        now = self._now()
        if self._setpoint and not self._odometry and time.monotonic() - self._rewound_at > ODOMETRY_TIMEOUT:
            # No tick can brake, as when a simulator is reset and paused, so the last command must not stand.
            manager = self._tasks.manager
            self._tasks.controller, self._setpoint = Controller(manager.config, manager), None
            manager.seat, manager.context, manager.is_airborne = None, None, False
            self._cmd_vel.send_stop(now)
            self._report(_BEFORE_TICKS)
        if time.monotonic() - self._started > _CLOCK_PATIENCE and (reason := why_no_time(self._node)):
            self._report(Condition(Lack.NO_CLOCK, reason))

    def _reconfigure(self, config: Config) -> None:
        self._tasks.controller.reconfigure(config)
        self._perception.reconfigure(config)
        self._setup.update(config)

    def _report(self, condition: Condition) -> None:
        self._progress.update(self._tasks.controller.progress)
        record = self._requests.record(self._setpoint.subject if self._setpoint else "")
        self._status.update(condition, record | {"limits": self._autopilot.limits})
        self._diagnostics.update(condition)

    def _explained(self, setpoint: Setpoint, lack: Condition | None, now: float) -> Condition:
        """The Controller's status, with the topic, frame or process behind a fault."""
        status, reason = setpoint.status, setpoint.reason
        if status is Status.ODOMETRY_STALE:
            return blaming(self._odom.topic, self._odom.trouble, status, reason)
        if lack:
            return lack
        config = self._tasks.controller.config
        if status in (Status.NOT_FOLLOWING, Status.RECOVERING) and (trouble := self._unheard(config)):
            return blaming("cmd_vel", trouble, status, reason)._replace(finished=setpoint.finished)
        if status in (Status.SCAN_STALE, Status.SENSOR_COVERED, Status.SENSOR_FAULT):
            return self._monitor.blame(status, reason, now, config)
        # Standing still needs no scans, but the user should learn of their loss before a task.
        if status in (Status.IDLE, Status.PAUSED) and sensor_fault(self._monitor.snapshot, now, config):
            reason = f"{reason} Scans are stale or blank, so it could not set off."
            return self._monitor.blame(status, reason, now, config)
        if status in _AWAITING_UPDATES and (dropped := self._requests.dropped_update(now)):
            return blaming(*dropped, status, reason)._replace(finished=setpoint.finished)
        if unseen_hint := self._monitor.unseen_hint(status, setpoint.position, now):
            return blaming(*unseen_hint, status, reason)._replace(finished=setpoint.finished)
        if status in _AT_SPEED and self._load.remark:
            reason = f"{reason} {self._load.remark}"
        return Condition(status, reason, finished=setpoint.finished)

    def _unheard(self, config: Config) -> str:
        names = ("cmd_vel",) if config.vehicle.wheeled else ("setpoint", "setpoint_pose", "cmd_vel")
        topics = [self._node.resolve_topic_name(name) for name in names]
        is_heard = any(map(self._node.count_subscribers, topics))
        return "" if is_heard else f"Nothing subscribes to {' or '.join(topics)}. Remap it to the vehicle's."

    def _display(self) -> None:
        if self._setpoint is None:
            return
        self._outputs.send_path(self._tasks.controller.path, now_of(self._node))
        if self._perception.report.wants_overlay:
            rays = self._tasks.controller.rays[-MOST_RAYS:].copy()
            self._perception.overlay = Overlay(rays, self._setpoint.obstruction)


def run(ros_arguments: list[str], should_stop: Callable[[], bool]) -> None:
    """Be the node until `should_stop`. Raises CamplanError if it cannot start."""
    with started_node(partial(TappedNode, "camplan"), ros_arguments) as node, ExitStack() as stack:
        config = declare_config(node)
        node.get_logger().info(describe_changes(config))
        for warning in skipped_sections(ros_arguments, node.get_fully_qualified_name()):
            node.get_logger().warning(warning)
        setup = SetupTopic(node, config)
        perception = stack.enter_context(closing(_start_perception(node, config, ros_arguments)))
        routing = None
        if config.map.file or config.map.topic:
            routing = stack.enter_context(closing(RoutingProcess(config.map, node.get_logger())))
        if controller := _compile(node, config, [perception, *filter(None, [routing])], should_stop):
            _fly(node, ControlLoop(node, setup, controller, perception, routing), should_stop)


def _start_perception(node: Node, config: Config, ros_arguments: list[str]) -> PerceptionProcess:
    setup = PerceptionSetup(
        config=config,
        node_name=node.get_name(),
        namespace=node.get_namespace(),
        topics=resolved_topics(config, node.resolve_topic_name),
        use_sim_time=bool(node.get_parameter("use_sim_time").value),
    )
    return PerceptionProcess(setup, ros_arguments, node.get_logger())


def _compile(
    node: Node, config: Config, children: list[ChildProcess], should_stop: Callable[[], bool]
) -> Controller | None:
    """The Controller, once all has compiled and any map is read; None if told to stop first."""
    # On a thread, because the compiler would keep a signal waiting.
    controller = ThreadPoolExecutor(max_workers=1).submit(Controller, config)
    started = time.monotonic()
    while not (controller.done() and all(child.has_run for child in children)):
        if should_stop():
            return None
        for child in children:
            if child.fault and not child.has_run:
                raise CamplanError(child.fault)
        if time.monotonic() - started > _SLOW_START:
            text = "Still starting. With nothing compiled yet, that takes a minute or two."
            node.get_logger().info(text, once=True)
        time.sleep(_POLL_PERIOD)
    return controller.result()


def _fly(node: Node, loop: ControlLoop, should_stop: Callable[[], bool]) -> None:
    executor = LowOverheadExecutor(node)
    gc.collect()
    gc.freeze()  # A full collection of the compiler's objects would take several ticks.
    node.get_logger().info("Ready.")
    try:
        while not should_stop():
            executor.spin_once(HOUSEKEEPING_PERIOD)
        loop.halt()
        spin_while(executor, lambda: not loop.is_at_rest, lambda: loop.ticks)
    finally:
        loop.send_stop()
    loop.recorder.hurry()
    deadline = time.monotonic() + _SAVING_TIME
    while loop.recorder.is_busy and time.monotonic() < deadline:
        loop.recorder.poll()
        time.sleep(_POLL_PERIOD)
    node.get_logger().info("Stopped.")
