"""Real nodes in real Gazebo. Positions and contacts are Gazebo's own."""

import contextlib
import math
import os
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from camplan_ros.ros.gazebo.shipped import share_folder
from camplan_ros.ros.gazebo.vehicle import SdfVehicle
from camplan_ros.ros.gazebo.world import SdfWorld

pytestmark = pytest.mark.usefixtures("gazebo")

FLY = [sys.executable, "-m", "camplan_ros.cli.main", "gazebo", "fly", "--headless"]
HEAD_HEIGHT = 1.8
GLASS = """
    <model name="glass"><static>true</static><pose>2 0 2 0 0 0</pose><link name="link">
      <collision name="pane"><geometry><box><size>0.1 8 4</size></box></geometry></collision>
    </link></model>"""


def flown(world, tours):
    from camplan_ros.ros.gazebo.flight import fly

    return fly(world, tours, on_leg=print).missions


def assert_ground_to_ground(mission, goals):
    take_off, *visits, landing = mission.legs
    assert mission.contact == ""
    assert take_off.position[2] == pytest.approx(1.56, abs=0.2)
    for leg, goal in zip(visits, goals, strict=True):
        assert math.dist(leg.position, goal) < 0.3, leg
    assert (landing.outcome, landing.position[2] < 0.07) == ("LANDED", True)
    assert mission.succeeded


@pytest.mark.parametrize(("name", "sensor"), [("forest", "lidar"), ("hall", "depth")])
def test_a_tour_of_ten_goals(name, sensor):
    world = SdfWorld(name)
    assert len(world.goals) == 10
    (mission,) = flown(world, {SdfVehicle(sensor=sensor): world.goals})
    assert_ground_to_ground(mission, world.goals)


@pytest.fixture
def walks(monkeypatch):
    """Each walker's time, x and y, as Gazebo reports them during a flight in the plaza."""
    from gz.msgs11.pose_v_pb2 import Pose_V

    from camplan_ros.ros.gazebo import flight

    seen = defaultdict(list)

    def note(poses):
        time = poses.header.stamp.sec + poses.header.stamp.nsec / 1e9
        for pose in poses.pose:
            if pose.name.startswith("walker_"):
                seen[pose.name].append((time, pose.position.x, pose.position.y))

    class WatchingTransport(flight.Transport):
        def __init__(self, node):
            super().__init__(node)
            self.subscribe(Pose_V, "/world/plaza/dynamic_pose/info", note)

    monkeypatch.setattr(flight, "Transport", WatchingTransport)
    return seen


def test_a_tour_of_the_plaza_among_walkers(walks):
    world = SdfWorld("plaza")
    (mission,) = flown(world, {SdfVehicle(sensor="lidar"): world.goals})
    assert_ground_to_ground(mission, world.goals)
    assert len(walks) == 5
    track = np.array(mission.track)
    for name, walk in walks.items():
        times, xs, ys = np.transpose(walk)
        velocities = np.diff(np.interp(np.arange(mission.time), times, ys))
        assert np.median(abs(velocities)) == pytest.approx(1, abs=0.1), name
        assert min(velocities[-15:]) < -0.9 and max(velocities[-15:]) > 0.9, name
        assert min(abs(xs - track[0, 0]).min(), abs(xs - track[-1, 0]).min()) > 3, name
        _, across, height = track[1:][np.diff(track[:, 0] > xs[0])].T
        through_the_lane = (ys.min() < across) & (across < ys.max()) & (height < HEAD_HEIGHT)
        assert through_the_lane.any(), name


def test_following_a_walker_round_the_park():
    (mission,) = flown(SdfWorld("park"), {SdfVehicle(follows=True): []})
    print(mission.summary)
    assert [leg.outcome for leg in mission.legs][::2] == ["ARRIVED", "LANDED"]
    assert (mission.contact, mission.succeeded) == ("", True)
    watch, (vehicle, subject) = (
        mission.follow_monitor.score,
        np.swapaxes(mission.follow_monitor.sight_lines, 0, 1),
    )
    assert len(watch.in_view) > 380, "ten scans a second are judged"
    assert min(watch.share_in_view, watch.share_in_range) > 0.9
    assert np.linalg.norm(np.diff(subject, axis=0), axis=1).sum() > 40
    assert subject[:, 2] == pytest.approx(1, abs=0.01)
    assert vehicle[:, 0].max() > 16.5, "it goes round the first wall"


def test_a_subject_behind_a_screen_is_not_in_view(world_file, tmp_path, monkeypatch):
    from camplan_ros.ros.gazebo import mission

    monkeypatch.setattr(mission, "FOLLOW_TIME", 2.0)
    fenced = tmp_path / "fenced.yaml"
    fenced.write_text("/**: {ros__parameters: {fence: {max_x: 0.5, min_y: -0.5, max_y: 0.5, max_z: 2.0}}}")
    hiker = share_folder() / "worlds/models/hiker.sdf"
    subject = f"<include><uri>{hiker}</uri><name>subject</name><pose>4 0 0 0 0 0</pose></include>"
    screen = GLASS.replace("collision", "visual")
    (flight,) = flown(
        SdfWorld(str(world_file(subject + screen))), {SdfVehicle(params_files=(fenced,), follows=True): []}
    )
    assert (flight.follow_monitor.score.share_in_view, flight.follow_monitor.score.share_in_range) == (0, 1)


def test_two_vehicles_in_two_namespaces():
    world = SdfWorld("forest")
    tours = {
        SdfVehicle(sensor="lidar", namespace="one"): world.goals[:2],
        SdfVehicle(sensor="depth", namespace="fleet/two"): [world.goals[7], world.goals[5]],
    }
    for mission, goals in zip(flown(world, tours), tours.values(), strict=True):
        assert_ground_to_ground(mission, goals)


def test_a_short_flight_round_a_pillar_with_its_picture(tmp_path):
    out = tmp_path / "hall.png"
    command = [*FLY, "hall", "--sensor=depth", "--goal=6.5,0,1.5", f"--out={out}"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Reached 1 of 1 goals" in result.stdout
    assert "with no contact" in result.stdout
    assert len(Image.open(out).getcolors(1_000_000)) > 100


def test_contact_with_glass_that_no_sensor_sees_fails_the_flight(world_file):
    result = subprocess.run([*FLY, world_file(GLASS), "--goal=4,0,1.5"], capture_output=True, text=True)
    assert result.returncode == 1, result.stdout + result.stderr
    assert "Reached 0 of 1 goals" in result.stdout
    assert "contact with glass" in result.stdout


def test_a_world_that_gazebo_refuses_shows_its_log(world_file):
    world = world_file("<include><uri>absent.sdf</uri></include>")
    result = subprocess.run([*FLY, world, "--goal=4,0,1.5"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "Gazebo ended" in result.stderr
    assert "absent.sdf" in result.stderr


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupt_leaves_no_process(tmp_path, send, number):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([*FLY, "hall"], cwd=tmp_path, start_new_session=True, **output) as command:
        assert any("take-off" in line for line in command.stdout)
        started = descendants(command.pid)
        send(command.pid, number)
        assert "Traceback" not in command.stdout.read()
    assert len(started) >= 3  # Gazebo, the node and its perception
    assert started & parents().keys() == set()


def parents():
    """Of each process that runs, by its id."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent = stat.read_text().rpartition(") ")[2].split()[:2]
            if state != "Z":
                found[int(stat.parent.name)] = int(parent)
    return found


def descendants(ancestor):
    children = {child for child, parent in parents().items() if parent == ancestor}
    return children.union(*map(descendants, children))
