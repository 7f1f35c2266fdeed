"""Runs Gazebo and the nodes as child processes that reach nothing beyond this machine."""

from __future__ import annotations

import re
import signal
import subprocess
import sys
import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from camplan_ros.errors import CamplanError
from camplan_ros.ros.loopback import adopted, loopback_environment

STOP_TIME = 5.0  # seconds
_LOG_ENDING = 2000  # characters


def private_network() -> AbstractContextManager[None]:
    """Confines ROS and Gazebo to loopback, in a domain and a partition of their own."""
    private = loopback_environment() | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"camplan_{uuid.uuid4().hex}"}
    private.pop("GZ_RELAY", None)
    return adopted(private)


class ChildProcesses:
    """Each logs to a file in `folder`. Closing ends them all, by `stop_signal` or else by force."""

    def __init__(self, folder: Path, stop_signal: int = signal.SIGINT) -> None:
        self._folder, self._stop_signal = folder, stop_signal
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._vital: list[str] = []

    def start(self, name: str, command: Sequence[str | Path], *, vital: bool = True) -> None:
        with (self._folder / f"{name}.log").open("wb") as log:
            self._processes[name] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        if vital:
            self._vital.append(name)

    def exit_code(self, name: str) -> int | None:
        return self._processes[name].poll()

    def log(self, name: str) -> str:
        """The end of its log, without colours."""
        text = (self._folder / f"{name}.log").read_text(encoding="utf-8", errors="replace")
        return re.sub(r"\x1b\[[\d;]*m", "", text).strip()[-_LOG_ENDING:]

    def check(self) -> None:
        """Raises CamplanError if a vital one has ended."""
        for name in self._vital:
            if (code := self.exit_code(name)) is not None:
                raise CamplanError(f"{name} ended with code {code}. {self._log_of(name)}")

    @property
    def logs(self) -> str:
        return "\n".join(map(self._log_of, self._vital))

    def close(self) -> None:
        for process in self._processes.values():
            process.send_signal(self._stop_signal)
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            for process in self._processes.values():
                process.wait(STOP_TIME)
        for process in self._processes.values():
            process.kill()
        for process in self._processes.values():
            process.wait()

    def _log_of(self, name: str) -> str:
        return f"The log of {name} ends:\n{log}" if (log := self.log(name)) else f"{name} logged nothing."


def node_command(parameters: Path, *ros_arguments: str) -> list[str]:
    arguments = ["--ros-args", *ros_arguments, "--params-file", str(parameters)]
    return [sys.executable, "-m", "camplan_ros.ros.node", *arguments]
