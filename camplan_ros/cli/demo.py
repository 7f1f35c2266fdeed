"""camplan demo: fly a scene or a recorded scan, or film one with a camera; say how it went, and draw it."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np

from camplan_ros.cli.options import (
    FILE,
    ProgressBar,
    compile_notice,
    out_option,
    params_option,
    position,
    position_text,
    refusing,
    show,
    view_option,
)
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.obstacles import Numbers
from camplan_ros.files.parameters import read_layers
from camplan_ros.files.saving import save
from camplan_ros.files.scene import MAX_SEED, Scene
from camplan_ros.sim.catalog import BUILT_IN, load_scene
from camplan_ros.sim.thesis_scenes import THESIS_SCENES, thesis_scene

if TYPE_CHECKING:
    from camplan_ros.sim.flight import Flight

HALL = "hall"
_EPILOG = f"""Built-in scenes: {", ".join(BUILT_IN)}.

For the virtual camera: {", ".join(THESIS_SCENES)}. For the octree camera: {HALL}.

The exit code is 0 on arrival, 1 after contact or no arrival, and 2 if the flight could not be made."""


@click.command(epilog=_EPILOG)
@click.argument("name", metavar="[SCENE]", required=False)
@click.option("--cloud", type=FILE, help="Fly through this recorded PCD or PLY scan instead.")
@click.option("--up", type=click.Choice(["z", "y", "-y"]), help="The scan's upward axis; z by default.")
@click.option("--start", metavar="X,Y,Z", callback=position, help="Start here.")
@click.option("--goal", metavar="X,Y,Z", callback=position, help="Fly to here.")
@params_option("the scene's parameters")
@click.option("--seed", type=click.IntRange(0, MAX_SEED), help="Another forest, and other sensor noise.")
@out_option("flight.gif", "The animation.")
@click.option("--in-process", is_flag=True, help="Fly in this process, even where there is ROS.")
@view_option
def demo(
    name: str | None,
    cloud: Path | None,
    up: str | None,
    start: Numbers | None,
    goal: Numbers | None,
    params: tuple[Path, ...],
    seed: int | None,
    out: Path,
    in_process: bool,
    view: bool,
) -> None:
    """Fly or drive a simulated vehicle through SCENE, a built-in name or a YAML file; forest by default."""
    if name and cloud:
        raise click.UsageError("Give a scene or --cloud, not both.")
    if name and name.lower().endswith((".pcd", ".ply")):
        raise click.UsageError(f"{name!r} is a recorded scan, not a scene. Put --cloud before it.")
    if up and not cloud:
        raise click.UsageError("--up describes a recorded scan. Add --cloud, or leave it out.")
    if name and name.lower() in (*THESIS_SCENES, HALL):
        if start or goal:
            raise click.UsageError(f"{name} has its own start and no goal. Leave out --start and --goal.")
        with refusing():
            if name.lower() == HALL:
                _hall_demo(params, seed or 0, out, view)
            else:
                _camera_demo(name.lower(), params, seed or 0, out, view)
        return
    title = click.format_filename(cloud or name or "forest", shorten=True)
    with refusing():
        if cloud:
            scene = _scan_scene(cloud, up, params, start, goal)
        else:
            scene = _shape_scene(name or "forest", params, start, goal)
        flight = _fly(scene if seed is None else replace(scene, seed=seed), title, in_process)
        _report(flight)
        _draw(flight, out, title)
    if view:
        from camplan_ros.tools.viewer.simulated import timeline_of_flight

        show(timeline_of_flight(flight, title))
    if flight.touched or not flight.arrived:
        raise SystemExit(1)


def _shape_scene(name: str, params: tuple[Path, ...], start: Numbers | None, goal: Numbers | None) -> Scene:
    scene = load_scene(name, params)
    scene = replace(scene, subject=None) if goal else scene
    return replace(scene, start=start or scene.start, goal=goal or scene.goal)


def _scan_scene(
    cloud: Path, up: str | None, params: tuple[Path, ...], start: Numbers | None, goal: Numbers | None
) -> Scene:
    from camplan_ros.files.cloud import looks_optical, read_cloud, upright
    from camplan_ros.sim.cloud_scene import scene_across

    config = read_layers(params)
    points = read_cloud(cloud)
    with reading(cloud):
        if up is None and looks_optical(points):
            raise CamplanError(
                "All its points lie in a cone about z, as in a camera's frame, where z is forward and y "
                "down. If that is so, add --up=-y; if z is up, add --up=z."
            )
        return scene_across(upright(points, up or "z"), config, start, goal)


def _fly(scene: Scene, title: str, in_process: bool) -> Flight:
    from camplan_ros.sim.simulation import Simulation

    if Simulation(scene).clearance() <= 0:
        raise CamplanError(
            f"The vehicle touches an obstacle or the ground at its start, {position_text(scene.start)}. "
            "Move it."
        )
    fly, how = _choose_runner(in_process)
    destination = "after its subject" if scene.subject else f"to {position_text(scene.goal)}"
    going = "Driving" if scene.config.vehicle.wheeled else "Flying"
    click.echo(f"{going} {title} from {position_text(scene.start)} {destination}, {how}.")
    compile_notice().foresee_node()
    with closing(ProgressBar()) as progress:
        return fly(scene, progress.show_flight)


def _choose_runner(in_process: bool) -> tuple[Callable[[Scene, Callable[[Flight], None]], Flight], str]:
    how = "in one process"
    if not in_process:
        try:
            from camplan_ros.ros.simulator.flight import fly_node
        except ImportError as error:
            how += f", since ROS does not import ({str(error).splitlines()[0]})"
        else:
            return fly_node, "with the real node over DDS on loopback"
    from camplan_ros.sim.flight import fly

    return fly, how


def _report(flight: Flight) -> None:
    if flight.touched:
        click.echo(f"Contact at {position_text(flight.positions[-1])}.")
    elif flight.simulation.subject:
        click.echo("Followed the subject." if flight.arrived else "Ended out of the subject's range.")
    elif flight.arrived:
        click.echo("Arrived.")
    else:
        click.echo(f"Out of time, {flight.remaining:.1f} m from the goal. {flight.setpoints[-1].reason}")
    p50, p99 = flight.tick_time
    click.echo(f"  time             {flight.time:.1f} s")
    least = flight.least_clearance
    click.echo(f"  least clearance  {f'{least:.2f} m' if math.isfinite(least) else 'nothing at its height'}")
    for line in flight.score.summary():
        click.echo(line)
    click.echo(f"  tick time        {1e3 * p50:.2f} ms median, {1e3 * p99:.2f} ms p99")


def _draw(flight: Flight, out: Path, title: str) -> None:
    from camplan_ros.tools.drawing.flight import write_animation

    with reading(out):
        write_animation(flight, out, title)
    click.echo(f"  animation        {click.format_filename(out)}")


def _camera_demo(name: str, params: tuple[Path, ...], seed: int, out: Path, view: bool) -> None:
    from camplan_ros.sim.camera_runs import film
    from camplan_ros.tools.drawing.camera_runs import write_film
    from camplan_ros.tools.viewer.simulated import timeline_of_film

    scene = thesis_scene(name, seed)
    config = _camera_config(name, params, scene.config)
    click.echo(f"Filming {name} for {scene.duration:g} s, with the {config.planner.finder} finder.")
    result = film(replace(scene, config=config))
    click.echo(f"  subject in view  {result.in_view:.1%} of the time")
    click.echo(f"  cuts             {result.cuts}")
    click.echo(
        f"  distance         {result.distance_error:.1f} m off {config.target.distance:g} m on average"
    )
    click.echo(f"  longest frame    {1e3 * max(frame.seconds for frame in result.frames):.2f} ms")
    with reading(out):
        write_film(result, out, name)
    click.echo(f"  animation        {click.format_filename(out)}")
    if view:
        show(timeline_of_film(result, name))


def _hall_demo(params: tuple[Path, ...], seed: int, out: Path, view: bool) -> None:
    from camplan_ros.sim.camera_runs import film_chase
    from camplan_ros.sim.hall import hall
    from camplan_ros.tools.drawing.camera_runs import chase_gif
    from camplan_ros.tools.viewer.simulated import timeline_of_chase

    scene = hall(seed)
    config = _camera_config(HALL, params, scene.config)
    if config.map.file:
        raise CamplanError(f"map.file is {config.map.file!r}, but {HALL} has its own map. Leave it out.")
    click.echo(f"Filming {HALL} for {scene.duration:g} s, among {len(scene.boxes.starts)} moving boxes.")
    with closing(ProgressBar()) as stages:
        film = film_chase(replace(scene, config=config), stages.show)
        save({out: chase_gif(film, stages.show)})
    p50, p99 = np.percentile([1e3 * frame.seconds for frame in film.frames], (50, 99))
    click.echo(f"  subject in view  {film.in_view:.1%} of the time")
    click.echo(f"  least clearance  {min(frame.clearance for frame in film.frames):.2f} m")
    click.echo(f"  contacts         {film.contacts}")
    click.echo(f"  step time        {p50:.2f} ms median, {p99:.2f} ms p99")
    click.echo(f"  animation        {click.format_filename(out)}")
    if view:
        show(timeline_of_chase(film, HALL))
    if film.contacts:
        raise SystemExit(1)


def _camera_config(name: str, params: tuple[Path, ...], scenes_own: Config) -> Config:
    config = read_layers(params, scenes_own)
    if not config.vehicle.virtual or config.target.distance == 0:
        raise CamplanError(
            f"vehicle.kind is {config.vehicle.kind!r} and target.distance is {config.target.distance:g}, but "
            f"{name} needs a camera and a distance above 0. Leave them out of the parameter file."
        )
    return config
