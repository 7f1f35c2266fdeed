"""The rover, with a real node in real Gazebo. Positions and contacts are Gazebo's own."""

import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from camplan_ros.ros.gazebo.vehicle import SdfVehicle
from camplan_ros.ros.gazebo.world import SdfWorld

pytestmark = pytest.mark.usefixtures("gazebo")

DRIVE = [sys.executable, "-m", "camplan_ros.cli.main", "gazebo", "fly", "--headless", "--vehicle=rover"]
BARN_START = '<frame name="start_1"><pose>-2.25 3 0 0 0 1.5708</pose></frame>'
BARN_GOAL = (-2.25, 13, 0)
CURB_BOX = "<geometry><box><size>0.2 8 0.2</size></box></geometry>"
CURB = f"""
    <model name="curb"><static>true</static><pose>1.5 0 0 0 0 0</pose><link name="link">
      <collision name="solid">{CURB_BOX}</collision><visual name="seen">{CURB_BOX}</visual>
    </link></model>"""


def driven(world, goals, **vehicle):
    from camplan_ros.ros.gazebo.flight import fly

    (mission,) = fly(world, {SdfVehicle("rover", **vehicle): goals}, on_leg=print).missions
    print(mission.summary)
    return mission


def test_the_rover_crosses_the_cylinders_of_a_barn_world(shared_data, tmp_path):
    world = tmp_path / "barn.sdf"
    original = (shared_data / "barn_150.world").read_text()
    world.write_text(original.replace("</world>", f"{BARN_START}</world>"))
    mission = driven(SdfWorld(str(world)), [BARN_GOAL])
    (leg,), (x, y, _) = mission.legs, np.transpose(mission.track)
    assert mission.contact == ""
    assert math.dist(leg.position, BARN_GOAL) < 1
    assert leg.ended < 100
    assert (abs(x[y < 9.5] + 2.25) < 2.2).all(), "it stays between the rows that line the course"


def test_the_rover_makes_a_tour_of_the_depot():
    world = SdfWorld("depot")
    mission = driven(world, world.goals)
    assert (mission.contact, mission.succeeded) == ("", True)
    for leg, goal in zip(mission.legs, world.goals, strict=True):
        assert math.dist(leg.position, goal) < 0.3, leg


def test_the_rover_leaves_the_dock_by_its_ramp_and_comes_back():
    world = SdfWorld("dock")
    mission = driven(world, world.goals, sensor=world.sensor)
    assert (mission.contact, mission.succeeded) == ("", True)
    x, y, z = np.transpose(mission.track)
    assert (abs(y[(x > 3) & (x < 6.5)] - 2.5) < 0.8).all(), "beside the platform it is on the ramp"
    assert (z.min(), z[-1]) == pytest.approx((0, 0.4), abs=0.02)


def test_the_rover_follows_a_walker_round_the_park():
    mission = driven(SdfWorld("park"), [], follows=True)
    assert (mission.contact, mission.succeeded) == ("", True)
    assert len(mission.follow_monitor.score.in_view) > 380, "ten scans a second are judged"
    assert min(mission.follow_monitor.score.share_in_view, mission.follow_monitor.score.share_in_range) > 0.9


def test_a_short_drive_round_a_drum_to_a_goal_in_the_air(tmp_path):
    command = [*DRIVE, "--goal=3,0,1.5", f"--out={tmp_path / 'depot.png'}"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Reached 1 of 1 goals" in result.stdout
    assert "with no contact" in result.stdout


def test_the_picture_is_taken_without_a_step_which_could_deadlock_gazebo():
    from camplan_ros.ros.gazebo.flight import fly

    flight = fly(SdfWorld("depot"), {SdfVehicle("rover"): [(0.5, 0, 0)]}, picture=True)
    (mission,) = flight.missions
    assert mission.time == mission.legs[-1].ended
    assert np.std(flight.picture) > 10, "it is not blank"


def test_the_peers_end_before_our_node_whose_closing_they_could_hang(monkeypatch):
    from rclpy.node import Node

    destroy, running = Node.destroy_node, []

    def note_children(node):
        running.append(Path("/proc/thread-self/children").read_text().split())
        destroy(node)

    monkeypatch.setattr(Node, "destroy_node", note_children)
    assert driven(SdfWorld("depot"), [(0.5, 0, 0)]).succeeded
    assert running == [[]]


def test_contact_with_a_curb_below_the_laser_fails_the_drive(world_file):
    result = subprocess.run([*DRIVE, world_file(CURB), "--goal=4,0,0"], capture_output=True, text=True)
    assert result.returncode == 1, result.stdout + result.stderr
    assert "contact with curb" in result.stdout


@pytest.mark.parametrize(
    ("vehicle", "file", "metres"), [("rover", "patrol", 30), ("quadrotor", "inspection", 33)]
)
def test_a_shipped_mission_succeeds(tmp_path, vehicle, file, metres):
    path = Path(__file__).parents[2] / "examples" / f"{file}.yaml"
    command = ["camplan", "gazebo", "fly", "--headless", f"--vehicle={vehicle}", f"--mission={path}"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert float(re.search(r"(\d+) m, with no contact", result.stdout)[1]) > metres
