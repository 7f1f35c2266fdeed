"""An exported walker in real Gazebo, as a depth camera overhead sees it."""

import time
from contextlib import closing

import numpy as np
import pytest
import yaml

from camplan_ros.ros.loopback import ChildProcesses, private_network

pytestmark = pytest.mark.usefixtures("gazebo")

# Round the end of a kerb, and under a tree that the tall body bends for.
SCENE = """
start: [-2, -1]
goal: [2, -1]
ground: [[-3, -3], [3, -3], [3, 3], [-3, 3]]
barriers: [{line: [[0, -3], [0, 0.5]], height: 0.2}]
trees: [{at: [0, 2.5], shade: 2, headroom: 1.7}]
"""
ABOVE, PIXELS, VIEW = 20.0, 160, 0.3
CAMERA = f"""
    <plugin name="gz::sim::systems::Sensors" filename="gz-sim-sensors-system"/>
    <physics name="quick" type="dart">
      <max_step_size>0.05</max_step_size><real_time_factor>4</real_time_factor>
    </physics>
    <model name="camera"><static>true</static><pose>0 0 {ABOVE} 0 1.570796 1.570796</pose><link name="link">
      <sensor name="depth" type="depth_camera"><topic>/overhead</topic><update_rate>4</update_rate><camera>
        <horizontal_fov>{VIEW}</horizontal_fov><clip><near>1</near><far>30</far></clip>
        <image><width>{PIXELS}</width><height>{PIXELS}</height><format>R_FLOAT32</format></image>
      </camera></sensor>
    </link></model>"""


def export(folder):
    """The tree is left out of the world, where it would hide the walker."""
    from camplan_ros.walkers.actor import gazebo_files
    from camplan_ros.walkers.bodies import load_body
    from camplan_ros.walkers.mannequin import mannequin
    from camplan_ros.walkers.planner import WalkPlanner
    from camplan_ros.walkers.solids import Solids
    from camplan_ros.walkers.terrain_file import parse_terrain

    scene, body = yaml.safe_load(SCENE), load_body("tall")
    survey = WalkPlanner.of(parse_terrain(scene), body)
    course = survey.walk(survey.best()).path
    bare = Solids(parse_terrain(scene | {"trees": []})).triangles()
    for name, content in gazebo_files(course, mannequin(course, body), bare).items():
        (folder / name).write_bytes(content.replace(b"</world>", f"{CAMERA}</world>".encode()))
    return course


def watch(folder, seconds):
    """The height of what each pixel shows, by the time; and Gazebo's log."""
    from gz.msgs11.image_pb2 import Image
    from gz.transport14 import Node

    seen = {}

    def keep(image):
        depths = np.frombuffer(image.data, np.float32).reshape(PIXELS, PIXELS)
        seen[image.header.stamp.sec + 1e-9 * image.header.stamp.nsec] = ABOVE - depths

    with private_network(), closing(ChildProcesses(folder)) as children:
        node, deadline = Node(), time.monotonic() + 60
        node.subscribe(Image, "/overhead", keep)
        children.start("Gazebo", ["gz", "sim", "-s", "-r", "--headless-rendering", folder / "terrain.sdf"])
        while max(seen.copy(), default=0) < seconds:
            children.check()
            assert time.monotonic() < deadline, children.logs
            time.sleep(0.1)
        node.unsubscribe("/overhead")
    return seen, (folder / "Gazebo.log").read_text()


def test_on_a_short_walk_the_actor_keeps_to_its_path_and_bends(tmp_path):
    course = export(tmp_path)
    seen, log = watch(tmp_path, course.times[-1] + 0.5)
    assert "[Err]" not in log
    assert "[error]" not in log
    tops, strays = {}, []
    for stamp, heights in sorted(seen.items())[1:]:  # Gazebo draws an actor once before it places it.
        tick = min(np.searchsorted(course.times, stamp), len(course.times) - 1)
        rows, columns = np.nonzero(heights > 0.5)
        assert len(rows), f"no actor at {stamp} s"
        slopes = (np.column_stack([columns, PIXELS - 1 - rows]) + 0.5) * 2 / PIXELS - 1
        places = slopes * np.tan(VIEW / 2) * (ABOVE - heights[rows, columns, None])
        strays.append(np.linalg.norm(places - course.positions[tick, :2], axis=1).min())
        tops.setdefault(course.postures[tick], []).append(heights.max())
        assert np.median(heights) == pytest.approx(0, abs=0.02)  # the terrain
    assert len(strays) >= 15
    assert max(strays) < 0.1
    assert np.median(tops["stand"]) == pytest.approx(1.9, abs=0.06)
    assert 1.3 < np.median(tops["bend"]) < 1.6
