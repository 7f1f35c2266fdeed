"""Starts, watches and restarts a process of the node's, on a thread that the tick never waits for."""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import os
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from camplan_ros.errors import CamplanError

_RESTART_PAUSE = 1.0  # seconds
_EXIT_TIME = 0.3
_POLL_PERIOD = 0.05


class Charter(NamedTuple):
    """What to run, and what to bear with. The module's first argument is the pipe's file descriptor."""

    name: str
    module: str
    arguments: tuple[str, ...] = ()
    environment: Mapping[str, str] = {}  # laid over the node's
    longest_silence: float = math.inf  # seconds after any message, past which it counts as hung
    most_restarts: float = math.inf
    meanwhile: str = ""  # what the vehicle does without it


class ChildProcess(ABC):
    """The node's end of the pipe. The thread only ever replaces an attribute whole, so none needs a lock.

    `fault` says why the process is down, and is "" while it runs. One that comes before `has_run`
    is final, since a restart would meet it again.
    """

    def __init__(self, charter: Charter, logger: Any) -> None:
        self.has_run = False
        self.fault = ""
        self.pid = 0
        self.restarts = 0
        self._charter, self._logger = charter, logger
        self._process: subprocess.Popen[bytes] | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(2 * _EXIT_TIME)
        if self._process:  # The thread may be stuck, writing to one that no longer reads.
            self._process.kill()

    @abstractmethod
    def _greet(self, pipe: Connection) -> None:
        """Send a new process its assignment."""

    @abstractmethod
    def _speak(self, pipe: Connection) -> None:
        """Send whatever is new."""

    @abstractmethod
    def _take(self, message: Any, pipe: Connection) -> None: ...

    def _keep_running(self) -> None:
        while True:
            ending = f"The {self._charter.name} process {self._run_once()}"
            if self._closing.is_set():
                return
            if not self.has_run:
                self.fault = ending
                return
            is_last = self.restarts >= self._charter.most_restarts
            sequel = (
                f"After {self.restarts} restarts it is given up." if is_last else "It is being restarted."
            )
            self.fault = f"{ending} {sequel} {self._charter.meanwhile}".strip()
            self._logger.error(self.fault)
            if is_last or self._closing.wait(_RESTART_PAUSE):
                return
            self.restarts += 1

    def _run_once(self) -> str:
        """Run one process to its end, and say how that came."""
        try:
            process, ours = self._spawn()
        except OSError as error:
            return f"cannot start. {error}."
        self._process, self.pid, ending = process, process.pid, ""
        with ours, contextlib.suppress(EOFError, OSError):
            ending = self._listen(ours)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_TIME)
        process.kill()
        code = process.wait()
        return ending or (f"died of signal {-code}." if code < 0 else f"died with exit code {code}.")

    def _spawn(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = multiprocessing.Pipe()
        with theirs:
            # Its own session spares it Ctrl-C and a hang-up: the vehicle needs scans while it brakes.
            process = subprocess.Popen(
                [sys.executable, "-m", self._charter.module, str(theirs.fileno()), *self._charter.arguments],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env={**os.environ, **self._charter.environment},
            )
        return process, ours

    def _listen(self, pipe: Connection) -> str:
        self._greet(pipe)
        has_spoken, silence = False, 0.0
        while not self._closing.is_set():
            self._speak(pipe)
            if pipe.poll(_POLL_PERIOD):
                message = pipe.recv()
                if isinstance(message, CamplanError):
                    return f"cannot start. {message}"
                self._take(message, pipe)
                self.has_run, self.fault, has_spoken, silence = True, "", True, 0.0
            elif has_spoken and (silence := silence + _POLL_PERIOD) > self._charter.longest_silence:
                return f"hung for {self._charter.longest_silence:g} s."
        return ""
