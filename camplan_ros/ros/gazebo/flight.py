"""Flies real nodes in real Gazebo. The simulation waits for them, so a slow machine only takes longer."""

from __future__ import annotations

import math
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from gz.msgs11.world_control_pb2 import WorldControl
from PIL.Image import Image
from rclpy.executors import SingleThreadedExecutor

from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Numbers
from camplan_ros.ros.gazebo.bridge import Bridge, Transport
from camplan_ros.ros.gazebo.mission import LegResult, MissionRunner
from camplan_ros.ros.gazebo.overview import Overview, overview_camera
from camplan_ros.ros.gazebo.vehicle import ODOMETRY_PERIOD, SdfVehicle
from camplan_ros.ros.gazebo.world import SdfWorld, export
from camplan_ros.ros.loopback import ChildProcesses, node_command, private_network
from camplan_ros.ros.simulator.vehicle_node import private_node

_HEADLESS_SPEED = 4.0  # times real time, at most. Paused, Gazebo still loops at this rate
_START_TIME = 600.0  # seconds on the wall clock: a small board compiles slowly
_ANSWER_TIME = 120.0
_CONNECTION_TIME = 60.0
_REPEAT_TIME = 5.0
_SPIN_TIME = 0.02
_WARM_UP_STEP = 0.1

Tour = Sequence[Numbers] | Mapping[str, Any]  # goals, or the values of a mission


@dataclass(frozen=True)
class GazeboFlight:
    """The missions, in the vehicles' order, and the picture if one was asked for."""

    missions: list[MissionRunner]
    picture: Image | None


def fly(
    world: SdfWorld,
    tours: Mapping[SdfVehicle, Tour],
    *,
    window: bool = False,
    picture: bool = False,
    on_leg: Callable[[LegResult], object] = lambda _leg: None,
) -> GazeboFlight:
    """Each vehicle visits its goals or follows; a drone takes off first, and lands. Raises CamplanError."""
    vehicles = list(tours)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="camplan_")))
        export(folder, _world_to_run(world, vehicles, window, picture), vehicles)
        cleanup.enter_context(private_network())
        node, executor = cleanup.enter_context(private_node("camplan_gazebo"))
        children = cleanup.enter_context(closing(ChildProcesses(folder)))
        _start(children, folder, vehicles, window)
        transport = cleanup.enter_context(closing(Transport(node)))
        Bridge(node, transport, vehicles)
        missions = [
            MissionRunner(node, transport, vehicle, goals, on_leg) for vehicle, goals in tours.items()
        ]
        lockstep = Lockstep(world, transport, executor, children, missions)
        lockstep.warm_up()
        while not all(mission.over for mission in missions):
            lockstep.step()
        if not picture:
            return GazeboFlight(missions, None)
        overview = Overview(transport, world.overview)
        lockstep.ask_until(overview.ask, lambda: overview.is_taken, "the picture")
        return GazeboFlight(missions, overview.drawn(missions))


def _world_to_run(world: SdfWorld, vehicles: Sequence[SdfVehicle], window: bool, picture: bool) -> Element:
    sdf = world.with_vehicles(vehicles)
    (element,) = sdf.findall("world[@name]")
    if picture:
        element.append(overview_camera(world.overview))
    if not window and (physics := element.find("physics")) is not None:
        for factor in physics.findall("real_time_factor") or [SubElement(physics, "real_time_factor")]:
            factor.text = str(_HEADLESS_SPEED)
    return sdf


def _start(children: ChildProcesses, folder: Path, vehicles: Sequence[SdfVehicle], window: bool) -> None:
    children.start(
        "Gazebo", ["gz", "sim", "-s", *([] if window else ["--headless-rendering"]), folder / "world.sdf"]
    )
    if window:
        children.start("window", ["gz", "sim", "-g"], vital=False)
    for number, vehicle in enumerate(vehicles, 1):
        arguments = ["-r", f"__ns:={vehicle.ros_namespace}", "-p", "use_sim_time:=true"]
        command = node_command(folder / f"parameters_{number}.yaml", *arguments)
        children.start(f"{vehicle.name}'s node", command)


class Lockstep:
    """Gazebo stays paused, and is stepped from one odometry message to the next."""

    def __init__(
        self,
        world: SdfWorld,
        transport: Transport,
        executor: SingleThreadedExecutor,
        children: ChildProcesses,
        missions: Sequence[MissionRunner],
    ) -> None:
        self._transport, self._executor, self._children = transport, executor, children
        self._missions = missions
        self._control = f"/world/{world.name}/control"
        self._request = WorldControl(pause=True, multi_step=math.ceil(ODOMETRY_PERIOD / world.step - 1e-6))

    def warm_up(self) -> None:
        """Until every node has answered a cloud, and every contact sensor has felt the ground."""
        self._wait(lambda: self._transport.has_world, "Gazebo to load the world")
        self._wait(lambda: all(mission.has_node for mission in self._missions), "the node", _START_TIME)
        self._transport.connect()
        started = time.monotonic()
        while self._transport.unconnected or not all(mission.keeps_up for mission in self._missions):
            # Until all have found each other a message may be lost, so none can be waited for.
            self._transport.call_async(self._control, self._request)
            self._listen_for(_WARM_UP_STEP)
            if self._transport.unconnected and time.monotonic() > started + _CONNECTION_TIME:
                raise CamplanError(
                    f"Nothing passes on Gazebo's {', '.join(self._transport.unconnected)}. Check that the "
                    f"vehicle starts on solid ground, and that Gazebo can render.\n{self._children.logs}"
                )
            self._check(started + _ANSWER_TIME, "the node to answer its first cloud")

    def step(self) -> None:
        before = max(mission.time for mission in self._missions)
        self.ask_until(
            lambda: self._transport.call_async(self._control, self._request),
            lambda: all(mission.time > before for mission in self._missions),
            "Gazebo to step",
        )
        self._wait(lambda: all(mission.keeps_up for mission in self._missions), "a setpoint and obstacles")
        for mission in self._missions:
            mission.advance()

    def ask_until(self, ask: Callable[[], None], done: Callable[[], bool], what: str) -> None:
        """Nothing confirms a request to Gazebo, so one can get lost, and is repeated."""
        asked_at = -math.inf

        def is_answered() -> bool:
            nonlocal asked_at
            if time.monotonic() > asked_at + _REPEAT_TIME:
                asked_at = time.monotonic()
                ask()
            return done()

        self._wait(is_answered, what)

    def _listen_for(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self._wait(lambda: time.monotonic() > end, "time to pass")

    def _wait(self, done: Callable[[], bool], what: str, patience: float = _ANSWER_TIME) -> None:
        deadline = time.monotonic() + patience
        while not done():
            self._executor.spin_once(_SPIN_TIME)
            self._check(deadline, what)

    def _check(self, deadline: float, what: str) -> None:
        self._children.check()
        if time.monotonic() > deadline:
            raise CamplanError(f"Gave up waiting for {what}.\n{self._children.logs}")
