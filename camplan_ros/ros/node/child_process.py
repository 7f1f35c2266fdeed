"""A process of the node's, and both ends of the pipe to it. The tick never waits for one."""

from __future__ import annotations

import contextlib
import math
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from camplan_ros.errors import CamplanError

_RESTART_PAUSE = 1.0  # seconds
_EXIT_TIME = 0.3
_POLL_PERIOD = 0.05
_ORPHAN_TIME = 0.5  # seconds that a child has to end by itself


class ProcessSpec(NamedTuple):
    """What to run, and when to restart it. The module's first argument is the pipe's file descriptor."""

    name: str
    module: str
    arguments: tuple[str, ...] = ()
    environment: Mapping[str, str] = {}  # laid over the node's
    longest_silence: float = math.inf  # seconds after any message, past which it counts as hung
    most_restarts: float = math.inf
    fallback: str = ""  # what the vehicle does without it


class ChildProcess(ABC):
    """The node's end of the pipe. The thread only ever replaces an attribute whole, so none needs a lock.

    It starts, watches and restarts the process. `setup` is sent to each new one, and again when replaced.
    `fault` says why the process is down, and is "" while it runs. One that comes before `has_run`
    is final, since a restart would meet it again.
    """

    def __init__(self, spec: ProcessSpec, setup: Any, logger: Any) -> None:
        self.setup = setup
        self.has_run = False
        self.fault = ""
        self.pid = 0
        self.restarts = 0
        self._spec, self._logger = spec, logger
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
    def _take(self, message: Any, pipe: Connection) -> None: ...

    def _send_pending(self, pipe: Connection) -> None:  # noqa: B027
        """Send whatever is new, but for the setup."""

    def _keep_running(self) -> None:
        while True:
            ending = f"The {self._spec.name} process {self._run_once()}"
            if self._closing.is_set():
                return
            if not self.has_run:
                self.fault = ending
                return
            is_last = self.restarts >= self._spec.most_restarts
            sequel = (
                f"After {self.restarts} restarts it is given up." if is_last else "It is being restarted."
            )
            self.fault = f"{ending} {sequel} {self._spec.fallback}".strip()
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
                [sys.executable, "-m", self._spec.module, str(theirs.fileno()), *self._spec.arguments],
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                env={**os.environ, **self._spec.environment},
            )
        return process, ours

    def _listen(self, pipe: Connection) -> str:
        sent, has_reported, silence = None, False, 0.0
        while not self._closing.is_set():
            if sent is not self.setup:
                send(pipe, sent := self.setup)
            self._send_pending(pipe)
            if pipe.poll(_POLL_PERIOD):
                message = pipe.recv()
                if isinstance(message, CamplanError):
                    return f"cannot start. {message}"
                self._take(message, pipe)
                self.has_run, self.fault, has_reported, silence = True, "", True, 0.0
            elif has_reported and (silence := silence + _POLL_PERIOD) > self._spec.longest_silence:
                return f"hung for {self._spec.longest_silence:g} s."
        return ""


class ParentPipe:
    """The child's end of the pipe. The process ends when the pipe closes, so it cannot be orphaned.

    The first message is the `setup`, which any of its type replaces. `latest` is the newest of the rest.
    """

    def __init__(self, latest: Any = None) -> None:
        pipe = Connection(int(sys.argv[1]))
        self.setup, self.latest = pipe.recv(), latest
        self.is_gone = False
        self._pipe, self._has_latest = pipe, threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):
            send(self._pipe, message)

    def wait_for_message(self) -> Any:
        self._has_latest.wait()
        self._has_latest.clear()
        return self.latest

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                message = self._pipe.recv()
                if isinstance(message, type(self.setup)):
                    self.setup = message
                else:
                    self.latest = message
                    self._has_latest.set()
        self.is_gone = True
        time.sleep(_ORPHAN_TIME)
        os._exit(0)  # The main thread is deep in its work or in the compiler.


def send(pipe: Connection, message: object) -> None:
    # Protocol 5 keeps a read-only array read-only; numba would compile anew for a changed one.
    pipe.send_bytes(pickle.dumps(message, protocol=5))
