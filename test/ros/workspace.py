"""This checkout, laid out as colcon would, for the real `ros2 launch`."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
ROS2 = shutil.which("ros2")
needs_ros2 = pytest.mark.skipif(ROS2 is None, reason="needs the ros2 command, which the ROS wheels lack")
_MODULES = {"camplan": "cli.main", "camplan_node": "ros.node", "camplan_autopilot": "ros.autopilots.node"}


class Workspace:
    """Its commands run from the checkout, since a copy would have to compile its kernels again."""

    def __init__(self, folder):
        self.folder = folder
        for name in ("launch", "config"):
            shutil.copytree(ROOT / name, folder / "share/camplan_ros" / name)
        for name, module in _MODULES.items():
            self.install(
                "camplan_ros", name, f'exec {shlex.quote(sys.executable)} -m camplan_ros.{module} "$@"'
            )

    def install(self, package, name, script='echo "$@"'):
        index, command = (
            self.folder / "share/ament_index/resource_index/packages",
            self.folder / "lib" / package,
        )
        for folder in (index, command):
            folder.mkdir(parents=True, exist_ok=True)
        (index / package).touch()
        (command / name).write_text(f"#!/bin/sh\n{script}\n")
        (command / name).chmod(0o755)

    def run(self, name, *arguments, **environment):
        """To its end. Returns what it printed."""
        with self._start(name, arguments, environment, subprocess.PIPE) as launch:
            return launch.communicate(timeout=120)[0]

    @contextmanager
    def running(self, name, *arguments):
        """Yields its process and its log's file. It must end cleanly on Ctrl-C."""
        path = self.folder / "launch.txt"
        with path.open("w") as log, self._start(name, arguments, {}, log) as launch:
            try:
                yield launch, path
            finally:
                os.killpg(launch.pid, signal.SIGINT)
        assert launch.returncode == 0, path.read_text()
        assert "Traceback" not in path.read_text()

    def _start(self, name, arguments, overrides, output):
        environment = os.environ | {"ROS_LOG_DIR": str(self.folder)} | overrides
        for variable, folder in (("AMENT_PREFIX_PATH", self.folder), ("PYTHONPATH", ROOT)):
            environment[variable] = os.pathsep.join(filter(None, [str(folder), environment.get(variable)]))
        command = [ROS2, "launch", "camplan_ros", f"{name}.launch.py", *arguments]
        options = {"stdout": output, "stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
        return subprocess.Popen(command, env=environment, cwd=self.folder, **options)
