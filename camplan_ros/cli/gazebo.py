"""camplan gazebo: fly a world with no ROS installation, and serve the launch file."""

from __future__ import annotations

import contextlib
import importlib
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from camplan_ros.cli.options import (
    FILE,
    Refusal,
    compile_notice,
    has_display,
    out_option,
    params_option,
    position,
    position_text,
    refusing,
)
from camplan_ros.files.document import reading
from camplan_ros.files.mission import read_mission
from camplan_ros.files.obstacles import Numbers
from camplan_ros.missions.site import check_vehicle
from camplan_ros.ros.gazebo.vehicle import SdfVehicle, usual_world
from camplan_ros.ros.gazebo.world import SdfWorld
from camplan_ros.ros.gazebo.world import export as write_files

if TYPE_CHECKING:
    from camplan_ros.ros.gazebo.mission import LegResult

_EXIT_CODES = (
    "The exit code is 0 if all went well, 1 after contact, a missed goal or a lost subject, "
    "and 2 if it could not fly."
)
_WAY_OUT = "In a clone, `make gazebo` installs all that this needs."


def _vehicle_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        params_option("the vehicle's parameters"),
        click.option("--sensor", default="", help="lidar, depth, or the planar laser: the rover's default."),
        click.option("--vehicle", "kind", default="quadrotor", show_default=True, help="quadrotor or rover."),
    ):
        command = option(command)
    return command


_namespaces = click.option(
    "--namespace", default="", help="Several, with commas between, make several vehicles."
)


def _world(name: str, kind: str) -> SdfWorld:
    return SdfWorld(name or usual_world(kind))


def _fleet(
    world: SdfWorld, kind: str, sensor: str, params: tuple[Path, ...], namespace: str, follows: bool
) -> list[SdfVehicle]:
    return [
        SdfVehicle(kind, sensor or world.sensor, name.strip(), params, follows)
        for name in namespace.split(",")
    ]


def _goals(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[Numbers | None]:
    return [position(context, option, text) for text in texts]


@click.group()
def gazebo() -> None:
    """Fly or drive in Gazebo.

    WORLD is forest, hall, plaza, park, depot, dock, or an SDF file. It is forest by default, and depot for a
    rover.
    """


@gazebo.command(epilog=_EXIT_CODES)
@click.argument("name", metavar="[WORLD]", default="")
@_vehicle_options
@click.option(
    "--goal",
    "goals",
    metavar="X,Y,Z",
    multiple=True,
    callback=_goals,
    help="In place of the world's goals or subject; repeatable.",
)
@click.option("--mission", "path", type=FILE, help="A mission's file, in place of those.")
@click.option("--headless", is_flag=True, help="Open no window, even where there is a display.")
@out_option("flight.png", "The picture.")
def fly(
    name: str, goals: list[Numbers], path: Path | None, headless: bool, out: Path, **choices: Any
) -> None:
    """Visit the goals, follow the subject or run a mission, through our own bridge."""
    with refusing():
        world = _world(name, choices["kind"])
        (vehicle,) = _fleet(world, namespace="", follows=world.has_subject and not (goals or path), **choices)
        going = "Driving" if vehicle.config().vehicle.wheeled else "Flying"
        goals = [] if vehicle.follows else goals or world.goals
        if file := path and read_mission(path):
            check_vehicle(file.mission, vehicle.config().vehicle)
            if file.mission.needs_gps or not file.mission.repeat:
                raise Refusal("The mission needs GPS or never ends, but here it must do neither. Change it.")
        elif not goals and not vehicle.follows:
            raise Refusal(f"The world {world.name!r} has no frame goal_1. Give --goal X,Y,Z.")
        _require_gazebo()
        from camplan_ros.ros.gazebo.flight import fly

        window = not headless and has_display()
        click.echo(f"{going} the {vehicle.kind} with its {vehicle.sensor} sensor in Gazebo's {world.name}.")
        compile_notice().foresee_node()
        flight = fly(
            world,
            {vehicle: file.values if file else goals},
            window=window,
            picture=bool(world.overview),
            on_leg=_report,
        )
        (mission,) = flight.missions
        click.echo(mission.summary)
        if flight.picture:
            with reading(out):
                flight.picture.save(out)
            click.echo(f"The picture is in {click.format_filename(out)}.")
    if not mission.succeeded:
        raise SystemExit(1)


@gazebo.command()
@click.argument("name", metavar="WORLD")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@_vehicle_options
@_namespaces
def export(name: str, folder: Path, **choices: Any) -> None:
    """Write the world with its vehicles, ros_gz_bridge's configuration and the nodes' parameters."""
    with refusing():
        world = _world(name, choices["kind"])
        vehicles = _fleet(world, follows=world.has_subject, **choices)
        write_files(folder, world.with_vehicles(vehicles), vehicles)


@gazebo.command()
@click.argument("name", metavar="[WORLD]", default="")
@_vehicle_options
@_namespaces
@click.option("--bridge", is_flag=True, help="Also do the work of ros_gz_bridge.")
def crew(name: str, bridge: bool, **choices: Any) -> None:
    """Be the launch file's helper node: relay cmd_vel, publish tf, take off, and send the subject."""
    with refusing():
        world = _world(name, choices["kind"])
        vehicles = _fleet(world, follows=world.has_subject, **choices)
        _require("tf2_msgs", "Source ROS 2.")
        if bridge:
            _require("gz.transport14", "Install Gazebo Ionic's Python bindings, or use ros_gz_bridge.")
        from camplan_ros.ros.gazebo.launch_helper import run_launch_helper

        with contextlib.suppress(KeyboardInterrupt):
            run_launch_helper(vehicles, bridge=bridge)


def _require_gazebo() -> None:
    if shutil.which("gz") is None:
        raise Refusal(f"Gazebo's gz command is not on PATH. {_WAY_OUT}")
    for module in ("rclpy", "gz.transport14", "gz.msgs11"):
        _require(module, _WAY_OUT)


def _require(module: str, way_out: str) -> None:
    try:
        importlib.import_module(module)
    except ImportError as error:
        raise Refusal(f"{module} does not import ({error}). {way_out}") from error


def _report(leg: LegResult) -> None:
    click.echo(f"  {leg.ended:6.1f} s  {leg.name:<9} {leg.outcome} at {position_text(leg.position)}")
