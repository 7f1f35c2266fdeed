"""Serves a Reel to a browser on this machine, with a time slider."""

from __future__ import annotations

import html
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from typing import Any

import numpy as np
import viser

from camplan_ros.tools.viewer.reel import Reel
from camplan_ros.tools.viewer.stage import Stage

_LOOPBACK = "127.0.0.1"
_STEP = 0.1  # seconds, of the slider and of playing


class _PrivateServer(viser.ViserServer):
    def request_share_url(self, verbose: bool = True) -> None:
        """Viser would publish the view through a relay on the internet."""


class Page:
    """Served on a free port from its construction until `close`."""

    def __init__(self, reel: Reel) -> None:
        self._reel, self._lock, self._shown = reel, threading.Lock(), -1
        self._times = np.array([moment.time for moment in reel.moments])
        with redirect_stdout(StringIO()):  # viser's banner
            self._server = _PrivateServer(host=_LOOPBACK, port=0, label="camplan", verbose=False)
        self._stage = Stage(self._server, reel)
        self._add_controls(self._server.gui)
        self._show()

    @property
    def url(self) -> str:
        return f"http://{self._server.get_host()}:{self._server.get_port()}"

    def serve(self) -> None:
        """Play whenever the user asks for it, until interrupted."""
        while True:
            time.sleep(_STEP)
            if self._playing.value:
                is_over = self._slider.value >= self._slider.max
                later = round(self._slider.value + _STEP, 1)
                self._slider.value = self._slider.min if is_over else later

    def close(self) -> None:
        with redirect_stdout(StringIO()):
            self._server.stop()

    def _add_controls(self, gui: viser.GuiApi) -> None:
        gui.configure_theme(dark_mode=True, show_logo=False, show_share_button=False)
        gui.add_html(_paragraph(self._reel.title))
        first, last = round(float(self._times[0]), 1), round(float(self._times[-1]), 1)
        self._slider: Any = gui.add_slider("time (s)", first, max(last, first + _STEP), _STEP, first)
        self._slider.on_update(lambda _: self._show())
        self._playing = gui.add_checkbox("play", False)
        for name, layer in self._stage.layers.items():
            gui.add_checkbox(name, True).on_update(_switch(layer))
        self._caption = gui.add_html("")

    def _show(self) -> None:
        with self._lock, self._server.atomic():
            index = int(np.abs(self._times - self._slider.value).argmin())
            if index != self._shown:
                self._shown, moment = index, self._reel.moments[index]
                self._stage.show(moment)
                self._caption.content = _paragraph(moment.caption)


def _switch(layer: viser.FrameHandle) -> Callable[[Any], None]:
    def switch(event: Any) -> None:
        layer.visible = event.target.value

    return switch


def _paragraph(text: str) -> str:
    style = "margin: 0.5em 0.8em; font-size: 0.85em; white-space: pre-line; overflow-wrap: anywhere"
    return f'<p style="{style}">{html.escape(text)}</p>'
