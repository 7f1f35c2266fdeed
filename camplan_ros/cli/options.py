"""What the commands have in common: options, refusals, optional packages, progress bars and --view."""

from __future__ import annotations

import importlib
import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
from tqdm import tqdm

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Numbers
from camplan_ros.tools.viewer.timeline import Timeline

COMPILING = "The first run compiles the planner, which can take a minute or two; later runs load it."
FILE = click.Path(dir_okay=False, path_type=Path)
_PACKAGES = {"bags": ("rosbags", "mcap"), "view": ("viser",), "walkers": ("shapely",)}
_SINCE = {"shapely": (2, 1)}  # Linux distributions bring older ones
if TYPE_CHECKING:
    from camplan_ros.sim.flight import Flight


class Refusal(click.ClickException):
    exit_code = 2


@contextmanager
def refusing() -> Iterator[None]:
    """Show a CamplanError as a message, with no traceback."""
    try:
        yield
    except CamplanError as error:
        raise Refusal(str(error)) from error


def params_option(under: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    text = f"A ROS parameter file, laid over {under}; repeatable, and the later wins."
    return click.option("--params", type=FILE, multiple=True, help=text)


def position(_context: click.Context, _option: click.Parameter, text: str | None) -> Numbers | None:
    if text is None:
        return None
    try:
        numbers = tuple(float(word) for word in text.strip("[]() ").replace(",", " ").split())
    except ValueError:
        numbers = ()
    if len(numbers) != 3 or not all(abs(number) <= FARTHEST for number in numbers):
        raise click.BadParameter(
            f"{text!r} must be three numbers within {FARTHEST:g} m of 0, as in -4,0,1.5."
        )
    return numbers


def position_text(numbers: Iterable[float]) -> str:
    return ",".join(f"{round(number, 1) + 0.0:.1f}" for number in numbers)  # The sum turns -0 into 0.


def out_option(default: str, text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """--out, for a file of the same kind as the `default`."""

    def checked(_context: click.Context, _option: click.Parameter, path: Path) -> Path:
        if path.suffix.lower() != (suffix := Path(default).suffix):
            raise click.BadParameter(f"{str(path)!r} must end in {suffix}.")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise click.BadParameter(
                f"{str(path.parent)!r} is not a folder that can be written. Choose another."
            )
        return path

    return click.option("--out", type=FILE, default=default, show_default=True, callback=checked, help=text)


def has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _checked(_context: click.Context, _option: click.Parameter, wanted: bool) -> bool:
    if wanted:
        with refusing():
            require("view", "--view")
    return wanted


view_option = click.option(
    "--view", is_flag=True, callback=_checked, help="Then show it in 3D in the browser, until Ctrl-C."
)


def show(timeline: Timeline) -> None:
    """Returns when the user interrupts it."""
    from camplan_ros.tools.viewer.page import Page

    with closing(Page(timeline)) as page, suppress(KeyboardInterrupt):
        click.echo(f"The view is at {page.url} until you press Ctrl-C.")
        # With no display, webbrowser would take over the terminal with a browser of text.
        if sys.platform != "linux" or has_display():
            threading.Thread(target=webbrowser.open, args=[page.url], daemon=True).start()
        page.serve()


def require(extra: str, purpose: str) -> None:
    """Raises CamplanError, which begins with the `purpose`, unless the packages of that extra import."""
    for name in _PACKAGES[extra]:
        try:
            module = importlib.import_module(name)
            if name in _SINCE and tuple(map(int, module.__version__.split(".")[:2])) < _SINCE[name]:
                raise ImportError(f"version {module.__version__} is too old")
        except ImportError as error:
            raise CamplanError(
                f"{purpose} needs {name}, which does not import ({error}). "
                f"Install it: pip install --upgrade {' '.join(_PACKAGES[extra])}"
            ) from error


def redraw_interval() -> float:
    """Seconds between two drawings of a bar. A log keeps them all, and so gets few."""
    return 0.1 if sys.stderr.isatty() else 3.0


class ProgressBar:
    """It appears when it is first shown, which is after compiling."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def show(self, stage: str, share: float, remark: str = "") -> None:
        """The share of a named stage that is done. Each stage gets a bar of its own."""
        if self._bar is None or self._bar.desc != stage:
            self._bar = self._open("{desc}: {percentage:3.0f}%|{bar}| {elapsed}{postfix}", 1.0, stage)
        self._bar.n = share
        self._bar.set_postfix_str(remark, refresh=False)
        self._bar.update(0)

    def show_flight(self, flight: Flight) -> None:
        """The metres made good."""
        if self._bar is None:
            layout = "{percentage:3.0f}%|{bar}| {n:.1f} of {total:.1f} m{postfix}"
            self._bar = self._open(layout, max(flight.remaining, 0.1))
        self._bar.n = self._bar.total if flight.arrived else max(0.0, self._bar.total - flight.remaining)
        self._bar.set_postfix_str(f"{flight.time:.1f} s", refresh=False)
        self._bar.update(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _open(self, layout: str, total: float, stage: str | None = None) -> tqdm:
        self.close()
        return tqdm(desc=stage, total=total, bar_format=layout, miniters=0, mininterval=redraw_interval())
