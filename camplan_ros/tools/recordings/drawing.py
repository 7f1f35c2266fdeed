"""What the pictures of clouds and bags have in common."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure

from camplan_ros.jit import Array
from camplan_ros.sim.animation import STYLE


def png_of(draw: Callable[[Figure], None], inches: tuple[float, float]) -> bytes:
    content = io.BytesIO()
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a title in a script that the font lacks
        figure = Figure(figsize=inches, layout="constrained")
        draw(figure)
        figure.savefig(content, format="png", dpi=110)
    return content.getvalue()


def circles(axes: Axes, centers: Array, radii: Array, **look: Any) -> EllipseCollection:
    """At (N, 2) `centers`, in the units of the data."""
    place: dict[str, Any] = {"offsets": centers, "transOffset": axes.transData, "units": "xy"}
    collection = EllipseCollection(2 * radii, 2 * radii, np.zeros(len(radii)), **place, **look)
    axes.add_collection(collection, autolim=False)
    return collection


def dots(axes: Axes, places: Array, color: str, **look: Any) -> None:
    axes.plot(*places.T, ".", color=color, markersize=1.6, markeredgewidth=0, **look)


def frame_round(axes: Axes, places: Array) -> None:
    """Show at least the (N, 2) `places`, at one scale on both axes."""
    axes.dataLim.set_points(np.array([places.min(axis=0) - 0.5, places.max(axis=0) + 0.5]))
    axes.set_aspect("equal", adjustable="datalim")
    axes.autoscale_view()
