"""What all pictures share: Matplotlib's set-up, captions, and PNG and GIF encoding."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from PIL import Image, ImageFont

from camplan_ros.jit import Array
from camplan_ros.tools.drawing.colors import BACKGROUND, FAINT, TEXT

TOP, SIDE = [0, 1], [0, 2]  # the coordinates that each view keeps
LIGHT: dict[Any, Any] = {"font.size": 9}
DARK = LIGHT | {
    "figure.facecolor": BACKGROUND,
    "axes.facecolor": BACKGROUND,
    "axes.edgecolor": FAINT,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), TEXT),
}
_NO_DITHER: Any = 0  # Pillow 9.0 has no Image.Dither


@contextmanager
def styled(theme: dict[Any, Any]) -> Iterator[None]:
    """Matplotlib's defaults under the `theme`, whatever the user's own settings are."""
    with style.context(["default", theme]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a title in a script that the font lacks
        yield


def png_of(
    draw: Callable[[Figure], None], inches: tuple[float, float], theme: dict[Any, Any] = DARK
) -> bytes:
    content = io.BytesIO()
    with styled(theme):
        figure = Figure(figsize=inches, layout="constrained")
        draw(figure)
        figure.savefig(content, format="png", dpi=110)
    return content.getvalue()


def gif_of(pictures: Iterable[Image.Image], milliseconds: int | list[int]) -> bytes:
    """A loop of paletted `pictures`, with one duration for all or one for each."""
    rest, content = iter(pictures), io.BytesIO()
    next(rest).save(content, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
    return content.getvalue()


def paletted(picture: Image.Image, palette: Image.Image) -> Image.Image:
    """With one palette and no dithering, a GIF stores what stands still only once."""
    return picture.quantize(palette=palette, dither=_NO_DITHER)


@cache
def caption_font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont("DejaVu Sans"), size)


def escaped(text: str) -> str:
    """Matplotlib would read what lies between two dollar signs as a formula."""
    return text.replace("$", r"\$")


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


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
