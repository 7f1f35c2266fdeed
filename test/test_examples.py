"""The example that needs no ROS. test/ros/test_ros_examples.py runs the others against the node."""

import re
import runpy
import sys
from pathlib import Path


def test_the_library_flies_round_the_pole_with_no_ros(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "without_ros.py"), run_name="__main__")
    gap = re.fullmatch(r"ARRIVED after .* kept (.*) m from the pole\.\n", capsys.readouterr().out)
    assert float(gap[1]) > 0.3
