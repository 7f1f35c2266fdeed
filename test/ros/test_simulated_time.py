import signal

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from geometry_msgs.msg import Twist
from rig import START
from ros_messages import cloud, target

from camplan_ros.ros.clock import ClockResets


def test_a_rewind_is_told_once_and_a_slip_not_at_all():
    rewinds = ClockResets()
    assert [now for now in (0, 5, 4.9, 5.1, 0.0, 0.1, 0.1, 9) if rewinds.happened(now)] == [0.0]


def test_the_clock_comes_late_runs_at_any_pace_is_reset_and_stands_still(start):
    rig = start(simulated=True)
    rig.until_ready()
    rig.until_status("NO_CLOCK", "nothing publishes /clock. Bridge")
    rig.pace = 0
    rig.until_status("NO_CLOCK", "Unpause")
    assert rig.log.count("NO_CLOCK") == 1
    assert not rig.heard["setpoint"]

    rig.time, rig.pace = 100.0, 0.25
    rig.ask(rig.target, target((0, -3, 1.5)))
    rig.until(lambda: np.linalg.norm(rig.velocity) > 0.2)
    rig.pace = 0
    rig.wait_for("diagnostics", 8)
    assert rig.diagnostics["status"] == "MOVING", "a pause makes nothing stale"
    assert "nothing arrives" not in rig.log
    rig.pace = 3
    rig.until_finished()
    assert rig.position == pytest.approx([0, -3, 1.5], abs=0.25)
    assert int(rig.diagnostics["spheres"]) > 0

    # The simulator starts again, with the vehicle at the start and the pillar gone.
    rig.pace, rig.time = 0, 0.0
    rig.until(lambda: rig.status["task"] == "none" and rig.diagnostics["spheres"] == "0")
    rig.until(lambda: "CLOCK_JUMPED" in rig.log)
    rig.wait_for("diagnostics", 2)
    rig.heard["setpoint"].clear()
    rig.position, rig.next_cloud, rig.pace = START, lambda: cloud(np.full((9, 3), np.nan)), 1
    rig.wait_for("setpoint", 5)
    # Odometry is carried forward, and the vehicle may still report a trace of its old velocity.
    assert np.abs(rig.flown()[0] - START).max() < 0.02
    rig.ask(rig.target, target((500, 0, 1.5)))
    rig.until_speed(2)

    rig.pace = 0
    rig.process.send_signal(signal.SIGTERM)
    rig.until_exit()
    assert rig.heard["cmd_vel"][-1].twist == Twist()
