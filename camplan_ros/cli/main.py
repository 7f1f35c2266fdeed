"""The camplan command, which Ctrl-C and SIGTERM end quietly, through its clean-up, wherever they land."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click
from numba.core.event import install_listener

from camplan_ros.cli.demo import demo
from camplan_ros.cli.doctor import doctor
from camplan_ros.cli.gazebo import gazebo
from camplan_ros.cli.init import init
from camplan_ros.cli.inspect import inspect
from camplan_ros.cli.mission import mission
from camplan_ros.cli.options import compile_notice
from camplan_ros.cli.plan import plan
from camplan_ros.cli.replay import replay
from camplan_ros.cli.walk import walk


@contextmanager
def interruptible() -> Iterator[None]:
    """Python discards an interrupt that lands in a callback from C, and the compiler makes many of those.

    The compiler then either carries on, and is interrupted again, or fails with an error of its own.
    """
    interrupted = False

    def interrupt(_number: int, _frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def on_discarded(discarded: sys.UnraisableHookArgs) -> None:
        if discarded.exc_type is KeyboardInterrupt:
            again = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
            again.daemon = True
            again.start()
        elif not interrupted:
            sys.__unraisablehook__(discarded)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    sys.unraisablehook = on_discarded
    try:
        yield
    except Exception:
        if not interrupted:
            raise
        sys.exit("\nAborted!")
    finally:
        if interrupted:
            signal.signal(signal.SIGINT, signal.SIG_IGN)


@click.group(
    commands=[demo, doctor, gazebo, init, inspect, mission, plan, replay, walk],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.pass_context
def camplan(context: click.Context) -> None:
    """Point clouds and a target in; smooth, collision-checked setpoints out."""
    context.with_resource(install_listener("numba:compile", compile_notice()))


def main() -> None:
    with interruptible():
        camplan(prog_name="camplan")


if __name__ == "__main__":
    main()
