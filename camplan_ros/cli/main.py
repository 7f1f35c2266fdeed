"""The camplan command, which Ctrl-C and SIGTERM end quietly, through its clean-up, wherever they land."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

from camplan_ros.cli.demo import demo
from camplan_ros.cli.doctor import doctor
from camplan_ros.cli.gazebo import gazebo
from camplan_ros.cli.inspect import inspect
from camplan_ros.cli.mission import mission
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
    commands=[demo, doctor, gazebo, inspect, mission, plan, replay, walk],
    context_settings={"help_option_names": ["-h", "--help"]},
)
def camplan() -> None:
    """Point clouds and a target in; smooth, collision-checked setpoints out."""


def main() -> None:
    with interruptible():
        camplan(prog_name="camplan")


if __name__ == "__main__":
    main()
