"""camplan demo thesis-N and hall: film a scene with the virtual camera or the octree camera, and draw it."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from camplan_ros.cli.stages import Stages
from camplan_ros.cli.view import show
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.parameters import read_layers
from camplan_ros.files.saving import save
from camplan_ros.sim.thesis_scenes import thesis_scene

HALL = "hall"


def camera_demo(name: str, params: tuple[Path, ...], seed: int, out: Path, view: bool) -> None:
    from camplan_ros.sim.film_animation import write_film
    from camplan_ros.sim.filming import film
    from camplan_ros.tools.viewer.simulated import reel_of_film

    scene = thesis_scene(name, seed)
    config = _camera_config(name, params, scene.config)
    click.echo(f"Filming {name} for {scene.duration:g} s, with the {config.planner.finder} finder.")
    click.echo("The first run compiles the planner, which can take a minute or two; later runs load it.")
    result = film(replace(scene, config=config))
    click.echo(f"  subject in view  {result.in_view:.1%} of the time")
    click.echo(f"  cuts             {result.cuts}")
    click.echo(
        f"  distance         {result.distance_error:.1f} m off {config.target.distance:g} m on average"
    )
    click.echo(f"  longest frame    {1e3 * max(take.seconds for take in result.takes):.2f} ms")
    with reading(out):
        write_film(result, out, name)
    click.echo(f"  animation        {click.format_filename(out)}")
    if view:
        show(reel_of_film(result, name))


def hall_demo(params: tuple[Path, ...], seed: int, out: Path, view: bool) -> None:
    from camplan_ros.sim.chase_animation import chase_gif
    from camplan_ros.sim.chasing import film_chase
    from camplan_ros.sim.hall import hall
    from camplan_ros.tools.viewer.chased import reel_of_chase

    scene = hall(seed)
    config = _camera_config(HALL, params, scene.config)
    if config.map.file:
        raise CamplanError(f"map.file is {config.map.file!r}, but {HALL} has its own map. Leave it out.")
    click.echo(f"Filming {HALL} for {scene.duration:g} s, among {len(scene.boxes.starts)} moving boxes.")
    click.echo("The first run compiles the camera, which can take half a minute; later runs load it.")
    with closing(Stages()) as stages:
        film = film_chase(replace(scene, config=config), stages.show)
        save({out: chase_gif(film, stages.show)})
    p50, p99 = np.percentile([1e3 * frame.seconds for frame in film.frames], (50, 99))
    click.echo(f"  subject in view  {film.in_view:.1%} of the time")
    click.echo(f"  least clearance  {min(frame.clearance for frame in film.frames):.2f} m")
    click.echo(f"  contacts         {film.contacts}")
    click.echo(f"  step time        {p50:.2f} ms median, {p99:.2f} ms p99")
    click.echo(f"  animation        {click.format_filename(out)}")
    if view:
        show(reel_of_chase(film, HALL))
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
