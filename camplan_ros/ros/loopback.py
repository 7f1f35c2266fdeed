"""Keeps a demo, test or benchmark from ever reaching a real robot. Imports no ROS.

It runs Gazebo and the nodes as child processes that reach nothing beyond this machine.
"""

from __future__ import annotations

import os
import random
import re
import signal
import socket
import subprocess
import sys
import uuid
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from camplan_ros.errors import CamplanError

# Linux's ephemeral ports lie between these two ranges of domains; users pick from the lower one.
_PRIVATE_DOMAINS = range(215, 232)
_WAYS_OUT = (
    *("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS2_EASY_MODE", "ROS_LOCALHOST_ONLY", "GZ_RELAY"),
    *("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_ENVIRONMENT_FILE"),
    "CYCLONEDDS_URI",
)
# Others, such as Zenoh with its router, ignore the range of discovery. ROS's default takes their place.
_CONFINABLE = ("rmw_fastrtps_cpp", "rmw_fastrtps_dynamic_cpp", "rmw_cyclonedds_cpp")
_CLAIMS_KEPT = 2
_claims: deque[socket.socket] = deque()
STOP_TIME = 5.0  # seconds
_LOG_ENDING = 2000  # characters


def confined(given: Mapping[str, str]) -> dict[str, str]:
    """An environment like the `given`, in which ROS and Gazebo reach only this machine."""
    environment = {name: value for name, value in given.items() if name not in _WAYS_OUT}
    if environment.get("RMW_IMPLEMENTATION") not in _CONFINABLE:
        environment.pop("RMW_IMPLEMENTATION", None)
    if environment.get("ROS_DISTRO") == "humble":
        environment["ROS_LOCALHOST_ONLY"] = "1"
    # Fast DDS would otherwise read a profile from the working directory.
    return environment | {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "GZ_IP": "127.0.0.1",
        "SKIP_DEFAULT_XML": "1",
    }


def loopback_environment() -> dict[str, str]:
    """This process's environment, confined to this machine and to a domain of its own.

    Each call draws a new domain, so give the same result to all processes that should meet.
    """
    domains = [str(domain) for domain in _PRIVATE_DOMAINS if str(domain) != os.environ.get("ROS_DOMAIN_ID")]
    random.SystemRandom().shuffle(domains)
    return confined(os.environ) | {"ROS_DOMAIN_ID": next(filter(_claim, domains), domains[0])}


def _claim(domain: str) -> bool:
    """Keep runs side by side apart. The claim ends with this process, or when it has made newer ones."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0camplan-domain-{domain}")
    except OSError:
        claim.close()
        return False
    _claims.append(claim)
    if len(_claims) > _CLAIMS_KEPT:
        _claims.popleft().close()
    return True


@contextmanager
def adopted(environment: Mapping[str, str]) -> Iterator[None]:
    """ROS and Gazebo read where they may talk from the environment, in this process as in its children."""
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(environment)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def private_network() -> AbstractContextManager[None]:
    """Confines ROS and Gazebo to loopback, in a domain and a partition of their own."""
    return adopted(loopback_environment() | {"GZ_PARTITION": f"camplan_{uuid.uuid4().hex}"})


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
