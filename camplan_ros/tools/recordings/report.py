"""A replay's report: one HTML file that needs no other, and runs no script."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from html import escape

from camplan_ros.config import Config
from camplan_ros.sim.animation import BACKGROUND, RAY
from camplan_ros.sim.backdrop import SOLID
from camplan_ros.tools.recordings.bag import Topic
from camplan_ros.tools.recordings.log import Log
from camplan_ros.tools.recordings.plots import plots_of

_HEAD = f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<style>
body {{ background: {BACKGROUND}; color: {SOLID}; font: 15px sans-serif; max-width: 90em; margin: 1em auto }}
img {{ max-width: 100% }}
td {{ padding: 0.15em 1.5em 0.15em 0; vertical-align: top }}
.warning {{ color: {RAY} }}
</style>"""
_PLOTTED = "The place from above, and plots of speed, clearance, status and timing"


def report_of(log: Log, config: Config, title: str, topics: Iterable[Topic]) -> bytes:
    plots = base64.b64encode(plots_of(log, config)).decode()
    usual = Config().to_dict()
    changed = [(name, value) for name, value in config.to_dict().items() if value != usual.get(name)]
    statuses = [(status.name, f"{share:.1%}", log.reasons[status]) for status, share in log.shares.items()]
    parts = [
        _HEAD,
        f"<title>{escape(title)}</title>\n<h1>{escape(title)}</h1>",
        *(f'<p class="warning">{escape(warning)}</p>' for warning in log.warnings),
        f'<img alt="{_PLOTTED}" src="data:image/png;base64,{plots}">',
        _table("Figures", log.figures.items()),
        _table("Status", statuses),
        _table("Topics", [(each.name, each.kind, f"{each.messages:,} messages") for each in topics]),
        _table("Parameters that differ from the defaults", changed or [("none", "")]),
    ]
    return "\n".join(parts).encode(errors="replace")


def _table(heading: str, rows: Iterable[Iterable[object]]) -> str:
    lines = ("".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows)
    return f"<h2>{heading}</h2>\n<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"
