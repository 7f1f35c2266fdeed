"""camplan mission: send a mission to the node and follow it, or check and draw it."""

from __future__ import annotations

import math
import re
from contextlib import closing
from pathlib import Path

import click
import numpy as np

from camplan_ros.cli.options import FILE, ProgressBar, out_option, params_option, refusing
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.mission import MissionFile, read_mission
from camplan_ros.files.parameters import read_layers
from camplan_ros.files.saving import save
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector
from camplan_ros.jit import Array
from camplan_ros.missions.georeference import Georeference
from camplan_ros.missions.progress import MissionProgress
from camplan_ros.missions.site import Site, check_vehicle
from camplan_ros.missions.steps import GeoPoint, LandStep, Step, TakeOffStep, places_of

_EXIT_CODES = (
    "The exit code is 0 if no step was missed, 1 if one was or the mission was cancelled, and 2 if it was "
    "refused or the node did not answer."
)


@click.command(epilog=_EXIT_CODES)
@click.argument("path", metavar="FILE", type=FILE)
@click.option("--check", is_flag=True, help="Only check and draw it, with no vehicle.")
@click.option("--fence", type=FILE, help="A ground station's file, whose fences are added.")
@click.option("--namespace", default="", help="The node's.")
@click.option(
    "--wait", type=click.FloatRange(0, 3600), default=10, show_default=True, help="Seconds, for the node."
)
@params_option("the defaults that --check judges by")
@out_option("mission.png", "The picture of --check.")
def mission(
    path: Path,
    check: bool,
    fence: Path | None,
    namespace: str,
    wait: float,
    params: tuple[Path, ...],
    out: Path,
) -> None:
    """Send a mission to the running node, and follow it to its end. Ctrl-C cancels it.

    FILE is a mission's YAML, QGroundControl's .plan, or Mission Planner's .waypoints.
    """
    if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", namespace, re.ASCII) or len(namespace) > 200:
        raise click.BadParameter(f"{namespace!r} is no ROS name, as /drone_1 is.", param_hint="--namespace")
    with refusing():
        file = read_mission(path, fence)
        for note in file.notes:
            click.echo(note)
        if check:
            _check(path, file, read_layers(params), out)
            return
        progress = _send(file, namespace.strip("/"), wait)
    missed = (
        f" It missed steps {', '.join(map(str, progress.missed))}, counted from 0." if progress.missed else ""
    )
    ending = "was cancelled" if progress.outcome == "cancelled" else f"has {progress.outcome}"
    click.echo(f"The mission {ending}.{missed} {progress.reason}".rstrip())
    if progress.outcome != "succeeded" or progress.missed:
        raise SystemExit(1)


def _check(path: Path, file: MissionFile, config: Config, out: Path) -> None:
    from camplan_ros.tools.drawing.mission import mission_png

    steps, georeference = file.mission.steps, Georeference()
    places = [place for step in steps for place in places_of(step)]
    on_earth = [
        each
        for each in (file.home, *places, *(a.points[0] for a in file.mission.fences))
        if isinstance(each, GeoPoint)
    ]
    if on_earth:
        georeference.set_origin(origin := on_earth[0]._replace(height=0.0))
        click.echo(
            f"It is drawn from an origin at {origin.latitude:.6f}, {origin.longitude:.6f}, with x east."
        )
    site, start = Site(file.mission, georeference), ZERO
    if places and not file.home and (file.mission.frame or isinstance(places[0], GeoPoint)):
        x, y, _ = next(points[0] for points in site.tour(ZERO) if len(points)).tolist()
        start = x, y, 0.0  # The vehicle may be anywhere.
    site.set_home(start)
    with reading(path):
        check_vehicle(file.mission, config.vehicle)
        site.check_places(start, config)
    tour = _with_columns(site, steps, start, config)
    save({out: mission_png(path.name, site, steps, tour, start)})
    length = np.linalg.norm(np.diff(np.vstack([start, *tour]), axis=0), axis=1).sum()
    rounds = {0: ", for ever", 1: ""}.get(file.mission.repeat, f", {file.mission.repeat} times")
    click.echo(f"Steps: {len(steps)}, over {length:,.0f} m{rounds}. Fences: {len(file.mission.fences)}.")
    click.echo(f"The picture is in {click.format_filename(out)}.")


def _with_columns(site: Site, steps: tuple[Step, ...], here: Vector, config: Config) -> list[Array]:
    """The waypoints of each step, with take-offs and landings."""
    tour = []
    for step in steps:
        points = site.waypoints(step, here) * (1, 1, not config.vehicle.wheeled)
        if isinstance(step, (TakeOffStep, LandStep)):
            z = 0.0 if isinstance(step, LandStep) else here[2] or step.height or config.takeoff.height
            points = np.array([(*here[:2], z)])
        tour.append(points)
        here = as_vector(points[-1])
    return tour


def _send(file: MissionFile, namespace: str, patience: float) -> MissionProgress:
    try:
        from camplan_ros.ros.mission_client import MissionClient, carry_out
        from camplan_ros.ros.simulator.vehicle_node import private_node
    except ImportError as error:
        raise CamplanError(
            f"It needs ROS, which does not import ({error}). Source ROS 2, or use --check."
        ) from error
    with private_node("camplan_mission") as (node, executor), closing(ProgressBar()) as bar:
        client, count, longest = (
            MissionClient(node, f"/{namespace}/" if namespace else "/"),
            len(file.mission.steps),
            0.0,
        )

        def show() -> None:
            nonlocal longest
            if (progress := client.progress) and client.status:
                longest = max(longest, left := progress.distance_left)
                share = 1 - left / longest if 0 < longest < math.inf else progress.step / count
                place = f"round {progress.round}, " * (file.mission.repeat != 1) + f"step {progress.step}"
                bar.show(
                    "Mission",
                    1.0 if progress.outcome == "succeeded" else share,
                    f"{place}: {client.status.message}",
                )

        return carry_out(client, executor, file.values, patience, show)
