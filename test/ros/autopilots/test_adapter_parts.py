import math
import os
import socket

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from camplan_ros import CamplanError
from camplan_ros.ros.autopilots.autopilot_state import AutopilotState, FlightMode
from camplan_ros.ros.autopilots.frames import FlightSetpoint, PoseEstimate
from camplan_ros.ros.autopilots.planner_state import PlannerState
from camplan_ros.ros.autopilots.ports import open_port
from camplan_ros.ros.autopilots.setpoints import SetpointBlender, SetpointPlan
from camplan_ros.ros.autopilots.settings import AdapterSettings
from camplan_ros.ros.autopilots.watchdog import Stalls


def resting(x=0.0, yaw=0.0):
    return FlightSetpoint.at_rest(np.array([x, 0.0, 0.0]), yaw)


def pose(stamp, x=0.0):
    return PoseEstimate(stamp, np.array([x, 0.0, 0.0]), np.eye(3), np.zeros(3), np.zeros(3))


def test_a_target_in_ned():
    ned = FlightSetpoint(np.array([1, 2, 3]), np.array([4, 5, 6]), np.array([7, 8, 9]), 0.0, 0.5).in_ned()
    assert np.array(ned[:3]).tolist() == [[2, 1, -3], [5, 4, -6], [8, 7, -9]]
    assert (ned.yaw, ned.yaw_rate) == (math.pi / 2, -0.5)
    assert resting(yaw=-3.0).in_ned().yaw == pytest.approx(math.pi / 2 + 3.0 - math.tau)


def test_a_pose_from_ned():
    east_and_nose_up = Rotation.from_euler("ZY", [math.pi / 2, 0.1]).as_matrix()
    enu = PoseEstimate.from_ned(0.0, (2, 1, -3), east_and_nose_up, (5, 4, -6), (0.1, 0.2, 0.3))
    assert [*enu.position, *enu.velocity, *enu.rates] == [1, 2, 3, 4, 5, 6, 0.1, -0.2, -0.3]
    assert pytest.approx(np.array([[math.cos(0.1), 0, math.sin(0.1)], [0, 1, 0]])) == enu.rotation[:, :2].T


@pytest.mark.parametrize(("armed", "x"), [(True, 0.03), (False, 0.06)])
def test_a_counted_reset_is_taken_out_however_small_once_it_is_armed(armed, x):
    vehicle = AutopilotState()
    vehicle.take_mode(FlightMode(armed=armed), 1.0)
    vehicle.take_pose(pose(1.0), 1.0)
    vehicle.take_pose(pose(1.02, 0.03), 1.02)
    vehicle.take_pose(pose(1.04, 0.06), 1.04, reset_counter=1)
    assert vehicle.pose.position == pytest.approx([x, 0, 0])


def test_a_backlog_shows_as_age_and_a_restart_does_not():
    vehicle = AutopilotState()
    for tick in range(100):
        vehicle.take_pose(pose(50 + 0.01 * tick), 1000 + 0.02 * tick)
    assert vehicle.is_late
    vehicle.take_pose(pose(3.0), 1002.0)
    assert vehicle.pose.stamp == 1002.0


def test_a_pose_that_is_not_finite_is_none():
    vehicle = AutopilotState()
    vehicle.take_pose(pose(1.0, math.nan), 1.0)
    assert vehicle.pose_at(1.0) is None


def test_a_join_is_smooth_and_its_derivatives_are_true():
    blender, times = SetpointBlender(resting(yaw=0.1), 0.0), np.arange(0, 6, 0.001)
    moving = resting(0.7, yaw=-3.05)._replace(velocity=np.array([0.0, 0.5, 0.0]), yaw_rate=0.4)
    blender.offer(SetpointPlan(0.0, [moving]), 0.0, may_join=True)
    positions, velocities, accelerations, yaws, _ = map(np.array, zip(*map(blender.at, times), strict=True))
    assert (positions[0, 0], positions[-1, 0]) == (0.0, 0.7)
    assert np.gradient(positions, times, axis=0) == pytest.approx(velocities, abs=0.01)
    assert np.gradient(velocities, times, axis=0) == pytest.approx(accelerations, abs=0.02)
    assert np.abs(np.diff(np.unwrap(yaws))).max() < 0.002


def test_a_plan_that_steps_is_not_followed():
    blender = SetpointBlender(resting(), 0.0)
    for tick in range(200):
        blender.offer(SetpointPlan(tick / 50, [resting(0.0 if tick < 50 else 5.0)]), tick / 50, may_join=True)
        assert blender.at(tick / 50).position[0] == 0.0
    assert not blender.has_plan


@pytest.mark.parametrize(
    ("targets", "offsets", "words"),
    [
        ([], [], "must rise from 0"),
        ([resting()] * 2, [0.0, 0.0], "must rise from 0"),
        ([resting(math.nan)], [0.0], "must be finite"),
        ([resting()._replace(velocity=np.full(3, 1e4))], [0.0], "at most 100"),
    ],
)
def test_a_malformed_plan_is_refused(targets, offsets, words):
    planner = PlannerState()
    with pytest.raises(CamplanError, match=words):
        planner.take_plan(1.0, targets, offsets)
    assert planner.is_silent(1.0)


@pytest.mark.parametrize(
    ("adapter", "values", "words"),
    [
        ("px4", {"link": "x"}, "no parameter 'link', only world_frame, body_frame"),
        ("mavlink", {"system_id": 0}, "system_id is 0, but must be a whole number from 1 to 255"),
        ("px4", {"MPC_ACC_HOR": "3"}, "MPC_ACC_HOR is '3', but must be a number above 0"),
        ("mavlink", {"system_id": True}, "system_id is True"),
        ("mavros", {"world_frame": ""}, "world_frame is '', but must be a frame's name"),
        ("mavros", {"world_frame": "base_link"}, "Rename one"),
    ],
)
def test_bad_settings_are_refused(adapter, values, words):
    with pytest.raises(CamplanError, match=words):
        AdapterSettings.from_dict(adapter, values)


@pytest.mark.parametrize(
    "link", [AdapterSettings().link, 14540, "udp:127.0.0.1:1", "udpin:127.0.0.1:99999", "/dev/x"]
)
def test_a_link_must_be_named_in_full(link):
    with pytest.raises(CamplanError, match="DEVICE:BAUD"):
        open_port(link)


def test_a_listening_port_answers_only_the_autopilot():
    with socket.socket(type=socket.SOCK_DGRAM) as autopilot, socket.socket(type=socket.SOCK_DGRAM) as other:
        with socket.socket(type=socket.SOCK_DGRAM) as taken:
            taken.bind(("127.0.0.1", 0))
            address = taken.getsockname()
            with pytest.raises(CamplanError, match="no other program"):
                open_port(f"udpin:127.0.0.1:{address[1]}")
        port = open_port(f"udpin:127.0.0.1:{address[1]}")
        autopilot.sendto(b"autopilot", address)
        other.sendto(b"other", address)
        port.write(b"unasked")
        port.answer(dict(port.read())[b"autopilot"])
        port.write(b"setpoint")
        port.close()
        assert autopilot.recv(99, socket.MSG_DONTWAIT) == b"setpoint"


def test_a_serial_port_that_goes_away_is_named_and_opened_again(tmp_path):
    pytest.importorskip("serial", reason="needs the `mavlink` extra")
    device = tmp_path / "autopilot"
    with pytest.raises(CamplanError, match=r"Cannot open .* Check the cable"):
        open_port(f"{device}:57600")
    port = None
    for _ in range(2):
        far, near = os.openpty()
        device.symlink_to(os.ttyname(near))
        port = port or open_port(f"{device}:57600")
        assert (port.read(), port.trouble) == ([(b"", None)], "")
        port.write(b"\xfd\n\x00")
        assert os.read(far, 9) == b"\xfd\n\x00"
        for end in (far, near):
            os.close(end)
        device.unlink()
        port.write(b"lost")
        assert (port.read(), port.trouble) == ([], f"{device} has gone. Check the cable.")


@pytest.mark.parametrize(
    ("ticks", "has_stalled"),
    [
        ([(4.0, 1.0)], True),
        ([(0.02, 1.0), (4.0, 1.01)], True),  # simulated time catches up a tick later
        ([(0.02, 1.0), (0.04, 1.02)], False),  # a simulator was paused
        ([(4.0, 0.02)], False),  # the clock was stepped
    ],
)
def test_a_stall_is_a_leap_of_both_clocks(ticks, has_stalled):
    stalls = Stalls()
    assert [stalls.is_recent(*times) for times in [(0.0, 0.0), *ticks]][-1] is has_stalled
