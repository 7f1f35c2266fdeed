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
from typing import TYPE_CHECKING, Any

import click
from numba.core import event
from tqdm import tqdm

from camplan_ros.bounds import FARTHEST
from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Numbers
from camplan_ros.files.parameters import setting_of
from camplan_ros.motion.collision_check import static_risk
from camplan_ros.perception.spheres import cover
from camplan_ros.tools.viewer.timeline import Timeline

_COMPILING = "The first run compiles, which can take a minute or two; later runs load the result."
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


class CompileNotice(event.Listener):
    """Says once that it takes a while, and only if a kernel is not in the cache."""

    _is_told = False

    def on_start(self, _event: event.Event | None) -> None:
        if not self._is_told:
            self._is_told = True
            tqdm.write(_COMPILING)

    def on_end(self, _event: event.Event) -> None:
        pass

    def foresee_node(self) -> None:
        """Before a node is started, which compiles in processes of its own."""
        kernels: tuple[Any, ...] = static_risk, cover
        if not all(any(Path(each.stats.cache_path).glob("*.nbi")) for each in kernels):
            self.on_start(None)


def compile_notice() -> CompileNotice:
    """The running command's."""
    return click.get_current_context().ensure_object(CompileNotice)


def _settings(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    try:
        return dict(map(setting_of, texts))
    except CamplanError as error:
        raise click.BadParameter(str(error)) from error


def _listening_time(_context: click.Context, _option: click.Parameter, seconds: float) -> float:
    if not 1 <= seconds <= 60:
        raise click.BadParameter(f"{seconds:g} must be from 1 to 60.")
    return seconds


seconds_option = click.option(
    "--seconds",
    type=float,
    default=5.0,
    show_default=True,
    callback=_listening_time,
    help="How long to listen.",
)
set_option = click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_settings,
    help="One parameter, as in safety.margin=0.05; repeatable, and it wins over any file.",
)
topic_option = click.option(
    "--topic",
    "names",
    metavar="NAME",
    multiple=True,
    help="A topic to read, where there is a choice; repeatable.",
)


def params_option(under: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    text = f"A ROS parameter file, laid over {under}; repeatable, and the later wins."
    return click.option("--params", type=FILE, multiple=True, help=text)


def position(_context: click.Context, _option: click.Parameter, text: str | None) -> Numbers | None:
    return None if text is None else _coordinates(text, (3,), "three")


def place(_context: click.Context, _option: click.Parameter, text: str | None) -> Numbers | None:
    """A position whose z may be left out."""
    return None if text is None else _coordinates(text, (2, 3), "two or three")


def _coordinates(text: str, counts: tuple[int, ...], words: str) -> Numbers:
    try:
        numbers = tuple(float(word) for word in text.strip("[]() ").replace(",", " ").split())
    except ValueError:
        numbers = ()
    if len(numbers) not in counts or not all(abs(number) <= FARTHEST for number in numbers):
        raise click.BadParameter(
            f"{text!r} must be {words} numbers within {FARTHEST:g} m of 0, as in -4,0,1.5."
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


def require_ros() -> None:
    """Raises CamplanError."""
    try:
        importlib.import_module("camplan_ros.ros.inputs.listener")
    except ImportError as error:
        raise CamplanError(
            f"It listens with ROS, which does not import ({str(error).splitlines()[0]}). Source ROS 2, or on "
            "a machine without it run pip install '.[ros]' in a clone of this package. A bag needs no ROS."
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
