"""The table of speeds. Name ROWS to run only those.

Each comparison gives both sides the same input, in turn, on one thread.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator
from pathlib import Path

import click
from rows import ONE_THREAD, Figure

# Each row's module and function. They are imported late, so that one absent peer skips one row.
ROWS = {
    "drive": ("drive", "against_patchwork"),
    "real-scans": ("real_scans", "against_open3d"),
    "path": ("paths", "against_ompl"),
    "routers": ("worst_routes", "worst_queries"),
    "arrivals": ("flights", "arrivals"),
    "tick": ("flights", "ticks"),
    "scan": ("flights", "scans"),
    "welzl": ("welzl", "against_miniball"),
    "scaling": ("scaling", "tenfold"),
    "node": ("node", "under_load"),
    "starved": ("node", "starved"),
    "start": ("node", "starts"),
}
EXTRAS = dict.fromkeys(("ompl", "miniball", "psutil", "pypatchworkpp"), "bench") | {
    "rclpy": "ros",
    "nav_msgs": "ros",
}
HEADINGS = ("What", "Against", "Measured", "Aim", "Verdict")
VERDICTS = {True: "met", False: "MISSED", None: "skipped"}


def figures_of(row: str, data: Path, methods: list[str]) -> Iterator[Figure]:
    """Measure a row, and add its function's docstring to the `methods`."""
    module, name = ROWS[row]
    try:
        measure = getattr(importlib.import_module(f"rows.{module}"), name)
        yield from measure(data) if row in ("drive", "real-scans") else measure()
        methods.append(f"{row}: {measure.__doc__}")
    except ModuleNotFoundError as error:
        if error.name not in EXTRAS:
            raise
        yield Figure(row, "", f"no {error.name}: pip install '.[{EXTRAS[error.name]}]'", "", None)


def table(figures: list[Figure]) -> str:
    """In Markdown, with its columns aligned."""
    lines = [HEADINGS, *((*figure[:-1], VERDICTS[figure.met]) for figure in figures)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS), case_sensitive=False))
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(__file__).resolve().parents[2] / "shared" / "data",
    help="The folder of the real scans.",
)
def main(rows: tuple[str, ...], data: Path) -> None:
    os.environ.update(ONE_THREAD)  # before NumPy or Open3D is imported
    chosen, load = list(dict.fromkeys(rows or ROWS)), os.getloadavg()[0]
    figures: list[Figure] = []
    methods: list[str] = []
    for number, row in enumerate(chosen, 1):
        click.echo(f"[{number}/{len(chosen)}] {row}", err=True)
        for figure in figures_of(row, data, methods):
            click.echo(f"      {figure.what}: {figure.measured}", err=True)
            figures.append(figure)
    click.echo(f"\n{table(figures)}\n")
    for method in methods:
        click.echo(click.wrap_text(" ".join(method.split()), 110, "- ", "  "))
    click.echo(f"\nThe load on this machine's {os.cpu_count()} cores was {load:.1f} at the start.")


if __name__ == "__main__":
    main()
