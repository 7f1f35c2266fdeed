import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="the real node needs rclpy")

from camplan_ros import CamplanError
from camplan_ros.files.scene import Scene
from camplan_ros.ros.simulator.flight import fly_node

PILLAR = {
    "start": [0, 0, 1.5],
    "start_yaw_degrees": 90,
    "goal": [7, 0, 1.5],
    "sensor": {"pitch_degrees": 15},
    "obstacles": [{"cylinder": {"base": [3.5, 0.1, 0], "radius": 0.4, "height": 5}}],
}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return children + [grandchild for child in children for grandchild in descendants(child)]


def is_running(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_the_real_node_flies_round_a_pillar_with_a_pitched_sensor():
    environment, before = dict(os.environ), descendants(os.getpid())
    ranges = set()
    flight = fly_node(
        Scene.from_dict(PILLAR), lambda _: ranges.add(os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"])
    )
    assert flight.arrived and flight.least_clearance > 0
    for part in ("spheres", "rays", "path"):
        assert any(len(getattr(frame, part)) for frame in flight.frames), part
    assert 0 < flight.tick_time[0] <= flight.tick_time[1]
    assert ranges == {"LOCALHOST"}
    assert (dict(os.environ), descendants(os.getpid())) == (environment, before)


def test_the_real_node_drives_a_rover_by_its_laser_and_cmd_vel():
    drum = {"cylinder": {"base": [1.5, 0.1, 0], "radius": 0.3, "height": 1}}
    parameters = {"vehicle.kind": "differential", "sensor.vertical_fov": 0}
    parameters |= {"fence.frame": "map", "fleet.frame": "map"}  # as on a real robot; there is no tf here
    scene = {"start": [0, 0, 0], "goal": [3, 0, 0], "parameters": parameters, "obstacles": [drum]}
    flight = fly_node(Scene.from_dict(scene))
    assert flight.arrived and flight.least_clearance > 0


def test_the_death_of_the_node_is_reported():
    before = descendants(os.getpid())

    def kill_the_node(flight):
        if len(flight.times) == 1:
            os.kill(next(pid for pid in descendants(os.getpid()) if pid not in before), signal.SIGKILL)

    with pytest.raises(CamplanError, match="The node ended with code -9"):
        fly_node(Scene.from_dict(PILLAR), kill_the_node)


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupted_demo_leaves_no_process(send, number, tmp_path):
    command = [sys.executable, "-m", "camplan_ros.cli.main", "demo", "--out", tmp_path / "a.gif"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as demo:
        while demo.stderr.read(1) not in (b"%", b""):  # the progress bar shows that it flies
            pass
        started = descendants(demo.pid)
        send(demo.pid, number)
        errors = demo.communicate(timeout=60)[1]
    deadline = time.monotonic() + 30
    while any(map(is_running, started)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert len(started) >= 2, "the node, its perception process, and from Python 3.14 a helper of tqdm's lock"
    assert not any(map(is_running, started))
    assert demo.returncode == 1 and b"Traceback" not in errors
