"""Flies real nodes in real Gazebo. The simulation waits for them, so a slow machine only takes longer."""

from __future__ import annotations

import logging
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from PIL.Image import Image

from camplan_ros.files.obstacles import Numbers
from camplan_ros.ros.gazebo.bridge import Bridge
from camplan_ros.ros.gazebo.export import export
from camplan_ros.ros.gazebo.mission import Leg, Mission
from camplan_ros.ros.gazebo.overview import Overview, overview_camera
from camplan_ros.ros.gazebo.pacer import Pacer, UnconnectedError
from camplan_ros.ros.gazebo.processes import Children, private_network
from camplan_ros.ros.gazebo.transport import Transport
from camplan_ros.ros.gazebo.vehicle import Vehicle
from camplan_ros.ros.gazebo.world import World
from camplan_ros.ros.simulator.vehicle_node import private_node

_HEADLESS_SPEED = 4.0  # times real time, at most. Paused, Gazebo still loops at this rate


@dataclass(frozen=True)
class Flight:
    """The missions, in the vehicles' order, and the picture if one was asked for."""

    missions: list[Mission]
    picture: Image | None


def fly(
    world: World,
    tours: Mapping[Vehicle, Sequence[Numbers]],
    *,
    window: bool = False,
    picture: bool = False,
    on_leg: Callable[[Leg], object] = lambda _leg: None,
) -> Flight:
    """Each vehicle visits its goals or follows; a drone takes off first, and lands. Raises CamplanError."""
    try:
        return _attempt(world, tours, window, picture, on_leg)
    except UnconnectedError as error:
        # Once in a while a gz-transport topic never connects. Nothing has flown yet.
        logging.getLogger(__name__).warning("Starting Gazebo once more. %s", error)
        return _attempt(world, tours, window, picture, on_leg)


def _attempt(
    world: World,
    tours: Mapping[Vehicle, Sequence[Numbers]],
    window: bool,
    picture: bool,
    on_leg: Callable[[Leg], object],
) -> Flight:
    vehicles = list(tours)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="camplan_")))
        export(folder, _staged(world, vehicles, window, picture), vehicles)
        cleanup.enter_context(private_network())
        node, executor = cleanup.enter_context(private_node("camplan_gazebo"))
        children = cleanup.enter_context(closing(Children(folder)))
        _start(children, folder, vehicles, window)
        transport = cleanup.enter_context(closing(Transport(node)))
        Bridge(node, transport, vehicles)
        missions = [Mission(node, transport, vehicle, goals, on_leg) for vehicle, goals in tours.items()]
        pacer = Pacer(world, transport, executor, children, missions)
        pacer.warm_up()
        while not all(mission.over for mission in missions):
            pacer.step()
        if not picture:
            return Flight(missions, None)
        overview = Overview(transport, world.overview)
        pacer.ask_until(overview.ask, lambda: overview.is_taken, "the picture")
        return Flight(missions, overview.drawn(missions))


def _staged(world: World, vehicles: Sequence[Vehicle], window: bool, picture: bool) -> Element:
    sdf = world.with_vehicles(vehicles)
    (stage,) = sdf.findall("world[@name]")
    if picture:
        stage.append(overview_camera(world.overview))
    if not window and (physics := stage.find("physics")) is not None:
        for factor in physics.findall("real_time_factor") or [SubElement(physics, "real_time_factor")]:
            factor.text = str(_HEADLESS_SPEED)
    return sdf


def _start(children: Children, folder: Path, vehicles: Sequence[Vehicle], window: bool) -> None:
    children.start(
        "Gazebo", ["gz", "sim", "-s", *([] if window else ["--headless-rendering"]), folder / "world.sdf"]
    )
    if window:
        children.start("window", ["gz", "sim", "-g"], vital=False)
    for number, vehicle in enumerate(vehicles, 1):
        arguments = ["-r", f"__ns:={vehicle.ros_namespace}", "-p", "use_sim_time:=true"]
        arguments += ["--params-file", str(folder / f"parameters_{number}.yaml")]
        command = [sys.executable, "-m", "camplan_ros.ros.node", "--ros-args", *arguments]
        children.start(f"{vehicle.name}'s node", command)
