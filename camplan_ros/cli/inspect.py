"""camplan inspect: the spheres that are made of a recorded cloud."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click
import numpy as np

from camplan_ros.cli.options import (
    Refusal,
    out_option,
    params_option,
    position_text,
    refusing,
    require,
    show,
    view_option,
)
from camplan_ros.config import Config
from camplan_ros.files.cloud import looks_optical, read_cloud, upright, valid_points
from camplan_ros.files.document import reading
from camplan_ros.files.parameters import read_layers
from camplan_ros.files.saving import check_outputs, save
from camplan_ros.jit import Array

if TYPE_CHECKING:
    from camplan_ros.tools.recordings.inspection import Inspection


@click.command()
@click.argument("cloud", type=click.Path(path_type=Path))
@click.option("--up", type=click.Choice(["z", "y", "-y"]), help="Its upward axis; z, or -y for a camera's.")
@params_option("the defaults")
@out_option("spheres.png", "The picture.")
@view_option
def inspect(cloud: Path, up: str | None, params: tuple[Path, ...], out: Path, view: bool) -> None:
    """Show the spheres that are made of CLOUD, a PCD or PLY file, or a PointCloud2 as a .cdr file."""
    if cloud.is_dir() or cloud.suffix.lower() in (".bag", ".mcap", ".db3"):
        raise Refusal(
            f"{click.format_filename(cloud)} is not a PCD or PLY file. For a bag, use camplan replay."
        )
    with refusing():
        config = read_layers(params)
        points = _upright(_read(cloud), up)
        check_outputs([out], cloud)
        with reading(cloud):
            inspection = _inspect(points, config, click.format_filename(cloud, shorten=True))
        _report(inspection, len(points))
        _draw(inspection, out)
    if view:
        show(inspection.timeline)


def _read(cloud: Path) -> Array:
    if cloud.suffix.lower() != ".cdr":
        return read_cloud(cloud)
    require("bags", "Reading a serialised message")
    from camplan_ros.messages.clouds import points_of
    from camplan_ros.messages.queues import CLOUD
    from camplan_ros.tools.recordings.bag import decoded

    with reading(cloud):
        return valid_points(points_of(decoded(cloud.read_bytes(), CLOUD))).astype(float)


def _upright(points: Array, up: str | None) -> Array:
    if up is None and looks_optical(points):
        click.echo("Its points lie in a cone about z, so that is taken as forward. If it is up, add --up=z.")
        up = "-y"
    return upright(points, up or "z")


def _inspect(points: Array, config: Config, title: str) -> Inspection:
    from camplan_ros.messages.frames import mount_pose
    from camplan_ros.tools.recordings.inspection import inspect_cloud, is_map, viewpoint_in

    world_from_sensor, body = mount_pose(config.mount), np.zeros(3)
    if is_map(points):
        body, world_from_sensor = viewpoint_in(points), np.eye(4)
        world_from_sensor[:3, 3], points = body, points - body
        click.echo(
            f"It is far from its origin, so it is taken as a map, and seen from {position_text(body)}."
        )
    return inspect_cloud(points, world_from_sensor, body, config, title)


def _report(inspection: Inspection, count: int) -> None:
    from camplan_ros.tools.recordings.inspection import PointLabel

    click.echo(f"  points           {count:,}")
    for label in PointLabel:
        click.echo(f"    {label.value:<14} {inspection.share(label):.1%}")
    radii = inspection.spheres[:, 3]
    sizes = f", of radius {radii.min():.2f} to {radii.max():.2f} m" if len(radii) else ""
    click.echo(f"  spheres          {len(radii):,}{sizes}")
    if math.isfinite(inspection.clearance):
        click.echo(f"  clearance        {inspection.clearance:.2f} m")
    click.echo(f"  scan time        {1e3 * inspection.scan_time:.0f} ms")


def _draw(inspection: Inspection, out: Path) -> None:
    from camplan_ros.tools.drawing.inspection import picture_of

    save({out: picture_of(inspection)})
    click.echo(f"  picture          {click.format_filename(out)}")
