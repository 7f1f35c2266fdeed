"""camplan walk: plan a body's path and postures over terraced land, and animate them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from camplan_ros.cli.options import FILE, refusing, require
from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.saving import check_outputs, save
from camplan_ros.walkers.catalog import BUILT_IN, DETOUR, scene_file

if TYPE_CHECKING:
    from camplan_ros.walkers.animation.clip_set import ClipSet
    from camplan_ros.walkers.bodies import WalkerBody
    from camplan_ros.walkers.planner import Animation, WalkPlanner
    from camplan_ros.walkers.timing import TimedWalk

Clip = tuple[str, Path]

MAX_CLIPS = 100

_OUTPUTS = {
    "report": ("walk.txt",),
    "timed path": ("walk.tum",),
    "picture": ("walk.png",),
    "animation": ("walk.gif",),
    "motion": ("walk.bvh",),
    "Gazebo actor": ("walker.sdf", "walker.dae"),
    "Gazebo world": ("terrain.sdf", "terrain.dae"),
}
_EPILOG = f"""Built-in scenes: {", ".join(BUILT_IN)}.

The exit code is 0 with a walk, 1 if the body cannot get through, and 2 if the input is refused."""


def _parse_clips(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> list[Clip]:
    if len(texts) > MAX_CLIPS:
        raise click.BadParameter(f"there are {len(texts)} clips. Keep to {MAX_CLIPS}.")
    clips = []
    for text in texts:
        posture, _, file = text.partition("=")
        if not (posture and file):
            raise click.BadParameter(f"{text!r} must be POSTURE=FILE, as in walk=02_01.bvh.")
        clips.append((posture.strip().lower(), Path(os.path.expanduser(file))))  # noqa: PTH111 (never raises)
    return clips


@click.command(epilog=_EPILOG)
@click.argument("name", metavar="SCENE")
@click.option(
    "--body",
    "body_name",
    metavar="NAME",
    default="standard",
    show_default=True,
    help="standard, child, wide, tall, or one of yours.",
)
@click.option("--bodies", type=FILE, help="A YAML file of your own bodies and postures.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    default="walk",
    show_default=True,
    help="The folder to write to. It is made if need be.",
)
@click.option(
    "--clip",
    "clip_files",
    metavar="POSTURE=FILE",
    multiple=True,
    callback=_parse_clips,
    help="A BVH clip of walk, run, turn, stand, climb, crawl, bend or a posture of yours; repeatable.",
)
@click.option(
    "--detour",
    type=float,
    metavar="PERCENT",
    default=DETOUR,
    show_default=True,
    help="How much more than the cheapest route one may cost whose clips join better; 0 to inf.",
)
@click.option("--speed", type=float, metavar="M/S", help="On open ground; by default, that of its gait.")
@click.option("--metres-per-unit", type=float, metavar="M", help="Of the clips; by default, it is inferred.")
def walk(
    name: str,
    body_name: str,
    bodies: Path | None,
    output: Path,
    clip_files: list[Clip],
    detour: float,
    speed: float | None,
    metres_per_unit: float | None,
) -> None:
    """Plan a walker's route and postures through SCENE, a built-in name or a YAML file, and animate them."""
    if not detour >= 0:
        raise click.UsageError(f"--detour is {detour:g}, but must be 0 or more percent.")
    if not clip_files and (detour != DETOUR or metres_per_unit is not None):
        raise click.UsageError("--detour and --metres-per-unit are about clips. Add a --clip.")
    with refusing():
        require("walkers", "camplan walk")
        from camplan_ros.walkers.bodies import FASTEST, SLOWEST, load_body
        from camplan_ros.walkers.terrain_file import read_terrain

        if speed is not None:
            Section({"--speed": speed}, "", ("--speed",)).number("--speed", low=SLOWEST, high=FASTEST)
        terrain, body = read_terrain(scene_file(name)), load_body(body_name, bodies)
        _check_folder(output, [scene_file(name), *filter(None, [bodies]), *(path for _, path in clip_files)])
        clips = _read_clips(clip_files, body, metres_per_unit) if clip_files else None
        from camplan_ros.walkers import report
        from camplan_ros.walkers.planner import BlockedError, WalkPlanner, animate

        try:
            planner = WalkPlanner.of(terrain, body)
        except BlockedError as error:
            raise click.ClickException(str(error)) from error
        title = f"{click.format_filename(name, shorten=True)[:30]}: {body.name}"
        click.echo(f"Walking {title}.")
        route = planner.best(clips.well_connectedness if clips else None, detour)
        text = _echoed(report.of_choice(route, planner, clips, detour))
        timed = planner.walk(route, clips, speed)
        text += _echoed(report.of_route(timed, planner))
        click.echo("Animating.")
        animation = animate(planner, timed, clips)
        if clips and animation.performance:
            text += _echoed(report.of_performance(animation.performance, clips, body))
        written = {"walk.txt": f"{title}\n{text}".encode(errors="replace")}
        _save(written | _files(planner, timed, animation, title), output)


def _check_folder(folder: Path, inputs: Sequence[Path]) -> None:
    """Before the work, and without making it."""
    with reading(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise CamplanError(
                f"{str(nearest)!r} is not a folder that can be written. Choose another --output."
            )
    if nearest == folder:
        for source in filter(os.path.exists, inputs):
            check_outputs([folder / name for names in _OUTPUTS.values() for name in names], source)


def _read_clips(clips: Sequence[Clip], body: WalkerBody, metres_per_unit: float | None) -> ClipSet:
    from camplan_ros.walkers.animation.clip_set import ClipSet

    known = dict.fromkeys([*body.known_postures, "stand", "turn"])
    for posture, _ in clips:
        if posture not in known:
            raise CamplanError(
                f"--clip names the posture {posture!r}. Use {', '.join(known)}, or add yours with --bodies."
            )
    return ClipSet.from_files(clips, metres_per_unit, {one.name: one.height for one in body.postures})


def _echoed(lines: Iterable[str]) -> str:
    text = "".join(f"{line}\n" for line in lines)
    click.echo(text, nl=False)
    return text


def _save(contents: dict[str, bytes], folder: Path) -> None:
    with reading(folder):
        folder.mkdir(parents=True, exist_ok=True)
    save({folder / name: content for name, content in contents.items()})
    for what, (name, *_) in _OUTPUTS.items():
        if name in contents:
            click.echo(f"  {what:<13} {click.format_filename(folder / name)}")
        elif (folder / name).exists():
            click.echo(f"  {what:<13} none: {click.format_filename(folder / name)} is from an earlier walk")


def _files(planner: WalkPlanner, walk: TimedWalk, animation: Animation, title: str) -> dict[str, bytes]:
    """By their names."""
    from camplan_ros.tools.drawing.walk_animation import film
    from camplan_ros.tools.drawing.walk_picture import picture
    from camplan_ros.walkers.actor import gazebo_files
    from camplan_ros.walkers.solids import Solids

    triangles = Solids(planner.obstacles.terrain).triangles()
    return {
        "walk.tum": walk.tum(),
        "walk.png": picture(walk, planner.obstacles, planner.graph, title),
        "walk.gif": film(walk, animation.figure, triangles, title),
        **({"walk.bvh": animation.performance.bvh} if animation.performance else {}),
        **gazebo_files(walk.path, animation.figure, triangles),
    }
