"""camplan replay: put a bag through the planner, and report on it."""

from __future__ import annotations

import math
import textwrap
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from tqdm import tqdm

from camplan_ros.cli.bags import Tuning, chosen, opened
from camplan_ros.cli.options import (
    out_option,
    params_option,
    place,
    redraw_interval,
    refusing,
    require,
    set_option,
    show,
    topic_option,
    view_option,
)
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.files.saving import check_outputs, save
from camplan_ros.tools.viewer.timeline import Timeline

if TYPE_CHECKING:
    from camplan_ros.tools.recordings.log import Log
    from camplan_ros.tools.recordings.topics import TopicChoice

_MOST_PRINTED = 10  # stops


@click.command(epilog="The exit code is 0 with a report, 1 with one of a damaged bag, and 2 with none.")
@click.argument("path", metavar="BAG", type=click.Path(path_type=Path))
@topic_option
@click.option(
    "--goal", metavar="X,Y[,Z]", callback=place, help="In the odometry's frame, in place of the bag's own."
)
@params_option("the recorded node's, or else the defaults")
@set_option
@out_option("replay.html", "The report.")
@view_option
@click.option("--at", type=float, metavar="SECONDS", help="Open the 3D view at that time.")
def replay(
    path: Path,
    names: tuple[str, ...],
    goal: tuple[float, ...] | None,
    params: tuple[Path, ...],
    settings: dict[str, Any],
    out: Path,
    view: bool,
    at: float | None,
) -> None:
    """Put BAG, a ROS 1 or ROS 2 recording, through the planner, and write a report on each stop."""
    title = click.format_filename(path.resolve(), shorten=True)
    with refusing():
        if at is not None:
            require("view", "--at")
            if not 0 <= at < math.inf:
                raise CamplanError(
                    f"--at is {at:g}, but must be seconds from the start of the bag, 0 or more."
                )
        tuning = Tuning.read(params, settings)
        with closing(opened(path)) as bag:
            from camplan_ros.tools.recordings.replay import Replay

            check_outputs([out], path)
            choice, config = chosen(bag, path, names, tuning)
            click.echo(f"Replaying {', '.join(topic.name for topic in choice.topics)} of {title}.")
            with reading(path):
                player, total = (
                    Replay(bag, choice, config, goal or (), tuning.over),
                    sum(each.messages for each in choice.topics),
                )
                with tqdm(total=total, unit=" messages", mininterval=redraw_interval()) as bar:
                    log = player.play(bar.update)
        log.is_tuned = bool(params or settings or goal)
        _report(log, choice, config, title, out)
    if view or at is not None:
        stops = enumerate(log.replayed.stops, 1)
        times = {f"{number}. {stop.status}": stop.keyframe.time for number, stop in stops if stop.keyframe}
        show(Timeline(title, config.vehicle, log.moments, stops=times, opens_at=at))
    if bag.damage:
        raise SystemExit(1)


def _report(log: Log, choice: TopicChoice, config: Config, title: str, out: Path) -> None:
    from camplan_ros.tools.drawing.replay import report_of

    for warning in filter(None, [*log.warnings, log.guess]):
        click.echo(warning)
    for number, stop in enumerate(log.replayed.stops[:_MOST_PRINTED], 1):
        click.echo(f"Stop {number}: {stop.heading}\n{textwrap.indent(stop.reason, '  ')}")
    for stop in log.recorded.stops[:_MOST_PRINTED]:
        click.echo(f"Recorded: {stop.heading}. {log.verdict_on(stop)}")
    statuses = ", ".join(f"{status.name} {share:.1%}" for status, share in log.shares.items())
    for name, value in (log.figures | {"stops": str(len(log.replayed.stops)), "status": statuses}).items():
        click.echo(f"  {name:<16} {value}")
    save({out: report_of(log, config, title, choice.topics)})
    click.echo(f"  report           {click.format_filename(out)}")
