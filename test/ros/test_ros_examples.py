import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from rig import ON_GROUND

EXAMPLES = Path(__file__).parents[2] / "examples"


@contextmanager
def example(path, output):
    command = [sys.executable, path, "--ros-args", "-r", "__ns:=/drone"]
    with output.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("release", ["today", "0.1.0"])
def test_the_mission_flies_from_ground_to_ground_and_the_subscriber_sees_it(
    start, tmp_path, released, release
):
    folder = EXAMPLES if release == "today" else released / "examples"
    rig = start("-p", "takeoff.speed:=1", position=np.array([0, 0, ON_GROUND]))
    story, setpoints = tmp_path / "mission.log", tmp_path / "setpoints.log"
    with (
        example(folder / "mission.py", story) as mission,
        example(folder / "print_setpoints.py", setpoints) as subscriber,
    ):
        rig.until_ready()
        rig.until(lambda: mission.poll() is not None, patience=180)
        subscriber.send_signal(signal.SIGINT)
        assert (mission.returncode, subscriber.wait(30)) == (0, 0), story.read_text() + setpoints.read_text()
    steps = [line for line in story.read_text().splitlines() if not line.startswith(" ")]
    assert steps == ["take-off: ARRIVED", "goal (5, 0): ARRIVED", "goal (5, -2): ARRIVED", "landing: LANDED"]
    assert rig.position == pytest.approx([5, -2, ON_GROUND], abs=0.25)
    assert rig.flown()[0][:, 2].max() > 1.5
    assert "in odom: at (5.00, -2.00, " in setpoints.read_text()


def test_the_mission_exits_with_1_when_a_goal_is_not_reached(start, tmp_path):
    rig = start("-p", "takeoff.speed:=1", "-p", "fence.max_x:=1", position=np.array([0, 0, ON_GROUND]))
    with example(EXAMPLES / "mission.py", tmp_path / "mission.log") as mission:
        rig.until_ready()
        rig.until(lambda: mission.poll() is not None, patience=180)
    assert (
        mission.returncode,
        "ended as TARGET_OUTSIDE_FENCE" in (tmp_path / "mission.log").read_text(),
    ) == (1, True)
