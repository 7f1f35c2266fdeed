"""The node, as a process that it has started sees it."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from multiprocessing.connection import Connection
from typing import Any

from camplan_ros.ros.node.pipe import send

_EXIT_TIME = 0.5  # seconds


class Parent:
    """This end of the pipe. The process ends when the pipe closes, so it cannot be orphaned.

    The first message is the `assignment`, which any of its type replaces. `news` is the newest of the rest.
    """

    def __init__(self, pipe: Connection, news: Any = None) -> None:
        self.assignment, self.news = pipe.recv(), news
        self.is_gone = False
        self._pipe, self._has_news = pipe, threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):
            send(self._pipe, message)

    def wait_for_news(self) -> Any:
        self._has_news.wait()
        self._has_news.clear()
        return self.news

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                message = self._pipe.recv()
                if isinstance(message, type(self.assignment)):
                    self.assignment = message
                else:
                    self.news = message
                    self._has_news.set()
        self.is_gone = True
        time.sleep(_EXIT_TIME)
        os._exit(0)  # The main thread is deep in its work or in the compiler.
