"""The option --view, which demo, inspect and replay share."""

from __future__ import annotations

import os
import sys
import threading
import webbrowser
from contextlib import closing, suppress

import click

from camplan_ros.cli.options import refusing
from camplan_ros.extras import require
from camplan_ros.tools.viewer.reel import Reel


def _checked(_context: click.Context, _option: click.Parameter, wanted: bool) -> bool:
    if wanted:
        with refusing():
            require("view", "--view")
    return wanted


view_option = click.option(
    "--view", is_flag=True, callback=_checked, help="Then show it in 3D in the browser, until Ctrl-C."
)


def show(reel: Reel) -> None:
    """Returns when the user interrupts it."""
    from camplan_ros.tools.viewer.page import Page

    with closing(Page(reel)) as page, suppress(KeyboardInterrupt):
        click.echo(f"The view is at {page.url} until you press Ctrl-C.")
        # With no display, webbrowser would take over the terminal with a browser of text.
        if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            threading.Thread(target=webbrowser.open, args=[page.url], daemon=True).start()
        page.serve()
