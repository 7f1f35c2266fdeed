"""The camplan command, and how it ends."""

from __future__ import annotations

import signal

import click

from camplan_ros.cli.demo import demo


@click.group(commands=[demo], context_settings={"help_option_names": ["-h", "--help"]})
def camplan() -> None:
    """Point clouds and a target in; smooth, collision-checked setpoints out."""


def main() -> None:
    # As Ctrl-C does, so that a node that was started is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    camplan(prog_name="camplan")


if __name__ == "__main__":
    main()
