"""camplan plan: find a good path through a known world, and save it as timed poses with a picture."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from tqdm import tqdm

from camplan_ros.checks import checked_position
from camplan_ros.cli.options import FILE, ProgressBar, params_option, redraw_interval, refusing
from camplan_ros.config import PARAMETERS, Config
from camplan_ros.errors import CamplanError, NoPathError
from camplan_ros.files.document import read_yaml, reading
from camplan_ros.files.obstacles import Numbers
from camplan_ros.files.parameters import read_layers
from camplan_ros.files.saving import check_outputs, save
from camplan_ros.files.scene import Scene
from camplan_ros.files.tum import tum_file
from camplan_ros.sim.catalog import BUILT_IN, load_scene

_IMAGES = (".pgm", ".png")  # which the map's reader refuses, with advice
if TYPE_CHECKING:
    from camplan_ros.offline.plan import OfflinePlan
    from camplan_ros.offline.world import KnownWorld

_EPILOG = f"""Built-in scenes: {", ".join(BUILT_IN)}.

The exit code is 0 with a plan, 1 if no path was found, and 2 if the input is refused."""


@dataclass(frozen=True)
class Request:
    """The command's options, None where they are not given. Its methods raise CamplanError."""

    name: str
    start: Numbers | None
    goal: Numbers | None
    radius: float | None
    router: str | None
    units: str | None
    up: str | None
    headings: Numbers | None
    params: tuple[Path, ...]
    by: str | None
    look_at: Numbers | None

    @property
    def title(self) -> str:
        return click.format_filename(self.name, shorten=True)

    def is_map(self) -> bool:
        from camplan_ros.files.maps import SURFACES

        return Path(self.name).suffix.lower() in (*SURFACES, *_IMAGES) or self._image() is not None

    def sources(self) -> list[Path]:
        """The files that it reads, which no output may replace."""
        image = self._image()
        return [BUILT_IN.get(self.name.lower(), Path(self.name)), *self.params, *([image] if image else [])]

    def ends(self) -> tuple[Numbers, Numbers]:
        if not (self.start and self.goal):
            raise CamplanError("A map has no start or goal. Give both, with --from X Y Z and --to X Y Z.")
        return self.start, self.goal

    def map_config(self) -> Config:
        least = {"safety.margin": PARAMETERS["safety.margin"].limits[0]}
        config = self._with_radius(read_layers(self.params) if self.params else Config.from_dict(least))
        given = {"file": self.name, "router": self.router, "units": self.units, "up": self.up}
        kind = config.vehicle.kind
        if self.by:
            raise CamplanError("--by chooses among a scene's paths, but a router gives one. Leave it out.")
        if self.look_at and config.vehicle.wheeled:
            raise CamplanError(f"--look-at is for what flies, but vehicle.kind is {kind!r}. Leave it out.")
        if self.headings and kind != "ackermann":
            raise CamplanError(
                f"--headings is for a car, but vehicle.kind is {kind!r}. Set it to 'ackermann' in --params."
            )
        if not all(abs(heading) <= math.tau + 0.01 for heading in self.headings or ()):
            raise CamplanError(f"--headings is {self.headings}, but must be radians, from -6.28 to 6.28.")
        return replace(config, map=replace(config.map, **{key: each for key, each in given.items() if each}))

    def scene(self) -> Scene:
        for option in ("router", "units", "up", "headings"):
            if getattr(self, option):
                raise CamplanError(
                    f"--{option} is for a map, but {self.title} is no mesh (.ply, .stl, .obj, .off, .gltf, "
                    ".glb), cloud (.pcd) or Nav2 map (.yaml). Convert it, or leave the option out."
                )
        scene = load_scene(self.name)
        config = self._with_radius(read_layers(self.params, scene.config))
        if config.vehicle.wheeled:
            raise CamplanError(
                f"vehicle.kind is {config.vehicle.kind!r}, but plans through a scene are for what flies. "
                "Give a map, or drive the scene with `camplan demo`."
            )
        if scene.subject and not self.goal:
            raise CamplanError(
                "The scene has a subject in place of a goal. Say where to end, with --to X Y Z."
            )
        return replace(scene, config=config)

    def _with_radius(self, config: Config) -> Config:
        """A ball; on wheels a cylinder, which keeps a height that the parameters give it."""
        if self.radius is None:
            return config
        PARAMETERS["vehicle.radius"].checked("--radius", self.radius)
        height = config.vehicle.height if config.vehicle.wheeled else 0.0
        body = replace(config.vehicle, radius=self.radius, length=0.0, width=0.0, height=height, offset=0.0)
        return replace(config, vehicle=body)

    def _image(self) -> Path | None:
        """That of a Nav2 map."""
        from camplan_ros.files.maps import DOCUMENTS
        from camplan_ros.files.occupancy import image_path, is_occupancy

        path = Path(self.name)
        with reading(path):
            is_nav2 = path.suffix.lower() in DOCUMENTS and is_occupancy(read_yaml(path))
            return image_path(path) if is_nav2 else None


def _checked_point(_context: click.Context, option: click.Parameter, point: Numbers | None) -> Numbers | None:
    with refusing():
        return None if point is None else checked_position(option.opts[0], point)


_POINT: dict[str, Any] = {"type": float, "nargs": 3, "metavar": "X Y Z", "callback": _checked_point}


def _choice(key: str) -> click.Choice[str]:
    return click.Choice(PARAMETERS[f"map.{key}"].choices, case_sensitive=False)


def _help(key: str) -> str:
    return f"{PARAMETERS[f'map.{key}'].description}  [default: {PARAMETERS[f'map.{key}'].default}]"


@click.command(epilog=_EPILOG)
@click.argument("name", metavar="MAP|SCENE")
@click.option("--from", "start", help="Start here.", **_POINT)
@click.option("--to", "goal", help="End here.", **_POINT)
@click.option("--radius", type=float, metavar="R", help="The vehicle is a ball of this radius, in metres.")
@click.option("--router", help=_help("router"), type=_choice("router"))
@click.option("--units", help=_help("units"), type=_choice("units"))
@click.option(
    "--up", help="The upward axis of a mesh or a cloud.  [default: y for glTF, else z]", type=_choice("up")
)
@click.option(
    "--headings",
    type=float,
    nargs=2,
    metavar="FROM TO",
    help="A car's yaw at both ends of its path through a map, in radians.  [default: towards the goal]",
)
@params_option("the defaults or the scene's")
@click.option(
    "--by",
    type=click.Choice(["length", "turning"]),
    help="What the best path through a scene has least of.  [default: length]",
)
@click.option("--look-at", help="Look at this point, not along the path.", **_POINT)
@click.option(
    "--output",
    type=FILE,
    default="plan.tum",
    show_default=True,
    help="The poses, in TUM format. The picture gets the same name with .png.",
)
def plan(output: Path, **options: Any) -> None:
    """Plan a timed path ahead of any flight.

    A MAP is a mesh, a point cloud or a Nav2 map's YAML. A SCENE is a built-in name or a YAML file.
    """
    request = Request(**options)
    with refusing():
        if not output.name or output.suffix.lower() == ".png":
            raise CamplanError(f"--output is {str(output)!r}, but must name the poses' file, as in plan.tum.")
        drawing = output.with_suffix(".png")
        for source in filter(os.path.exists, request.sources()):
            check_outputs((output, drawing), source)
        found, world = _planned(request)
        _save(found, world, request.title, output, drawing)
    _report(found, output, drawing)


def _planned(request: Request) -> tuple[OfflinePlan, KnownWorld]:
    try:
        return _through_map(request) if request.is_map() else _through_scene(request)
    except NoPathError as error:
        raise click.ClickException(str(error)) from error


def _through_map(request: Request) -> tuple[OfflinePlan, KnownWorld]:
    config, (start, goal) = request.map_config(), request.ends()
    from camplan_ros.files.maps import read_map
    from camplan_ros.offline.map_planner import MapPlanner

    click.echo(f"Planning {request.title}.")
    planner = MapPlanner(read_map(config.map), config, start, goal, request.headings)
    if planner.caution:
        click.echo(planner.caution, err=True)
    with closing(ProgressBar()) as stages:
        route = planner.route(stages.show)
    return planner.plan(route, request.look_at), planner.world


def _through_scene(request: Request) -> tuple[OfflinePlan, KnownWorld]:
    scene = request.scene()
    from camplan_ros.offline.plan import best_plan
    from camplan_ros.offline.scene_planner import paths_through

    def progress(items: Iterable[Any], stage: str) -> Iterator[Any]:
        with tqdm(
            desc=stage, bar_format="{desc}: path {n} [{elapsed}]", mininterval=redraw_interval()
        ) as bar:
            for item in items:
                bar.update()
                yield item

    paths, world = paths_through(scene, request.start or scene.start, request.goal or scene.goal)
    click.echo(f"Planning {request.title}.")
    return best_plan(paths, world, request.by or "length", request.look_at, progress), world


def _save(found: OfflinePlan, world: KnownWorld, title: str, output: Path, drawing: Path) -> None:
    from camplan_ros.tools.drawing.plan import picture

    poses = tum_file(found.times, found.positions, found.quaternions)
    save({drawing: picture(found, world, title), output: poses})


def _report(found: OfflinePlan, output: Path, drawing: Path) -> None:
    least = found.clearances.min()
    click.echo(f"  length           {found.length:.2f} m")
    click.echo(f"  turning          {math.degrees(found.turning):.0f} degrees")
    click.echo(f"  duration         {found.times[-1]:.2f} s")
    click.echo(f"  least clearance  {f'{least:.2f} m' if math.isfinite(least) else 'nothing in the way'}")
    if len(found.segments) > 1:
        click.echo(f"  segments         {len(found.segments)}")
    if found.tried:
        click.echo(f"  paths tried      {len(found.tried)}")
    click.echo(f"  poses            {click.format_filename(output)}")
    click.echo(f"  picture          {click.format_filename(drawing)}")
