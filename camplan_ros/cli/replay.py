"""camplan replay: put a bag through the planner, and report on it."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from camplan_ros.cli.options import (
    COMPILING,
    Refusal,
    out_option,
    params_option,
    redraw_interval,
    refusing,
    require,
    show,
    view_option,
)
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.parameters import read_layers
from camplan_ros.files.saving import check_outputs, save
from camplan_ros.tools.viewer.timeline import Timeline

if TYPE_CHECKING:
    from camplan_ros.tools.recordings.bag import Bag
    from camplan_ros.tools.recordings.log import Log
    from camplan_ros.tools.recordings.topics import TopicChoice


@click.command(epilog="The exit code is 0 with a report, 1 with one of a damaged bag, and 2 with none.")
@click.argument("path", metavar="BAG", type=click.Path(path_type=Path))
@click.option(
    "--topic", "names", metavar="NAME", multiple=True, help="A sensor or the odometry to read; repeatable."
)
@params_option("the defaults")
@out_option("replay.html", "The report.")
@view_option
def replay(path: Path, names: tuple[str, ...], params: tuple[Path, ...], out: Path, view: bool) -> None:
    """Put BAG, a ROS 1 or ROS 2 recording, through the planner, and write a report."""
    if path.suffix.lower() in (".pcd", ".ply", ".cdr"):
        raise Refusal(f"{click.format_filename(path)} is one cloud, not a bag. Use camplan inspect.")
    title = click.format_filename(path.resolve(), shorten=True)
    with refusing():
        config = read_layers(params)
        with closing(_opened(path)) as bag:
            check_outputs([out], path)
            with reading(path):
                choice, config = _chosen(bag, names, params, config)
                log = _play(bag, choice, config, title)
        _report(log, choice, config, title, out)
    if view:
        show(Timeline(title, config.vehicle.body_radius, log.keyframes))
    if bag.damage:
        raise SystemExit(1)


def _opened(path: Path) -> Bag:
    require("bags", "Reading a bag")
    from camplan_ros.tools.recordings.bag import Bag

    with reading(path):
        return Bag(path)


def _chosen(
    bag: Bag, names: tuple[str, ...], params: tuple[Path, ...], config: Config
) -> tuple[TopicChoice, Config]:
    from camplan_ros.tools.recordings.topics import choose

    choice = choose(bag, names, config)
    if choice.is_planar and not config.vehicle.wheeled:
        on_wheels = Config.from_dict({"vehicle.kind": "differential"})
        config = read_layers(params, on_wheels)
        if not config.vehicle.wheeled:
            rule = f"A {config.vehicle.kind} cannot go by the LaserScan on {choice.sensors[0].topic.name}."
            raise CamplanError(" ".join([rule, *(choice.notes or ["Set vehicle.kind to one with wheels."])]))
        choice.notes.append("A LaserScan shows one plane, so vehicle.kind is taken to be differential.")
    return choice, config


def _play(bag: Bag, choice: TopicChoice, config: Config, title: str) -> Log:
    from camplan_ros.tools.recordings.replay import Replay

    click.echo(f"Replaying {', '.join(topic.name for topic in choice.topics)} of {title}.")
    click.echo(COMPILING)
    player, total = Replay(bag, choice, config), sum(topic.messages for topic in choice.topics)
    with tqdm(total=total, unit=" messages", mininterval=redraw_interval()) as bar:
        return player.play(bar.update)


def _report(log: Log, choice: TopicChoice, config: Config, title: str, out: Path) -> None:
    from camplan_ros.tools.drawing.replay import report_of

    for warning in log.warnings:
        click.echo(warning)
    statuses = ", ".join(f"{status.name} {share:.1%}" for status, share in log.shares.items())
    for name, value in (log.figures | {"status": statuses}).items():
        click.echo(f"  {name:<16} {value}")
    save({out: report_of(log, config, title, choice.topics)})
    click.echo(f"  report           {click.format_filename(out)}")
