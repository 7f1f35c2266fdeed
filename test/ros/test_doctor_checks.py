"""The doctor's judgement of what it has heard. Needs no ROS."""

import re
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from room import CAMERA, LASER, LIDAR, pose, scan

from camplan_ros import Config
from camplan_ros.cli.doctor import LAUNCH_ARGUMENTS, doctor, ros_arguments
from camplan_ros.messages.frames import OPTICAL_FROM_FORWARD
from camplan_ros.messages.queues import CLOUD, ODOMETRY
from camplan_ros.tools.doctor.capture import Arrival, Capture, Endpoint, Fault, Stream, Unchecked
from camplan_ros.tools.doctor.mounting import check_axes, check_tilt, check_twist
from camplan_ros.tools.doctor.own_body import check_own_body
from camplan_ros.tools.doctor.scans import PlacedScan, SensorScans, ground_in
from camplan_ros.tools.doctor.timing import check_rate, check_stamps, check_use_sim_time

LEVEL, DOWN = np.eye(4), pose(rpy=(0, 0.3, 0))
STANDING = [pose((0, 0, 1))] * 6
TURNING = [pose((0, 0, 1), (0, 0, yaw)) for yaw in np.linspace(0, 2, 6)]
GOING = [pose((x, 0, 1)) for x in np.linspace(0, 2, 6)]


def scans_along(path, rays=LIDAR, mount=LEVEL, stated=None, levelling=LEVEL, config=None, **scene):
    """The sensor is truly at `mount`, and the odometry's frame is tilted by `levelling`."""
    view, stated = (config or Config()).sensor, mount if stated is None else stated
    scans = [
        PlacedScan(
            "lidar", scan(rays, at @ mount, **scene), levelling.T @ at @ stated, levelling.T @ at, view
        )
        for at in path
    ]
    return SensorScans(Stream("points", "/points", (CLOUD,), "sensor"), scans)


def kinds_of(findings):
    return [type(finding) for finding in findings]


@pytest.mark.parametrize("seed", range(10))
def test_the_ground_is_found_among_walls_and_things_however_it_is_tilted(seed):
    random = np.random.default_rng(seed)
    tilt = pose(rpy=(*random.uniform(-0.5, 0.5, 2), 0))[:3, :3]
    balls = np.column_stack(
        [random.uniform(1.5, 5, (8, 2)) * random.choice([-1, 1], (8, 2)), np.ones((8, 2)) / 2]
    )
    points = scan(LIDAR, pose((0, 0, random.uniform(0.3, 2))), noise=0.02, balls=balls)
    assert ground_in(points @ tilt.T, np.zeros(3)).normal == pytest.approx(tilt[:, 2], abs=0.01)


@pytest.mark.parametrize("rpy", [(0, 0, 0), (0, -0.3, 0.7)])
def test_walls_alone_are_no_ground(rpy):
    walls = scans_along([pose((4.5, 4.5, 3))] * 3, CAMERA, pose(rpy=rpy))
    assert kinds_of(check_tilt([walls], Config())) == [Unchecked]


def test_a_vehicle_that_banks_over_level_ground_is_healthy():
    banking = [pose((0, 0, 1), (roll, 0.2, 1)) for roll in np.linspace(-0.3, 0.3, 5)]
    assert list(check_tilt([scans_along(banking, mount=DOWN)], Config())) == []


@pytest.mark.parametrize("path", [TURNING, GOING])
def test_motion_tells_a_wrong_mount_from_a_tilted_frame(path):
    (mount,) = check_tilt([scans_along(path, mount=DOWN, stated=LEVEL)], Config())
    assert "The sensor's mount is wrong" in mount.text
    assert mount.settings["mount.pitch"] == pytest.approx(0.3, abs=0.005)
    # Here the child frame is as tilted as the sensor, so at rest the two cases are alike.
    (frame,) = check_tilt([scans_along([at @ DOWN for at in path], levelling=DOWN)], Config())
    assert frame.settings == pytest.approx({"odometry.roll": 0, "odometry.pitch": 0.3}, abs=0.005)


def test_at_rest_it_gives_both_cures_and_says_how_to_tell():
    (fault,) = check_tilt([scans_along(STANDING, mount=DOWN, stated=LEVEL)], Config())
    assert "odometry.pitch: 0.3 " in fault.text
    assert "turn the vehicle" in fault.text
    assert fault.settings["mount.pitch"] == pytest.approx(0.3, abs=0.005)


def test_levelling_that_is_partly_right_is_completed():
    config = Config.from_dict({"odometry.roll": 0.2, "odometry.pitch": 0.1})
    left = pose(rpy=(-0.1, 0.5, 0)) @ pose(rpy=(0.2, 0.1, 0)).T
    (fault,) = check_tilt([scans_along(STANDING, levelling=left)], config)
    assert fault.settings == pytest.approx({"odometry.roll": -0.1, "odometry.pitch": 0.5}, abs=0.005)


def test_cameras_that_look_down_or_stand_on_their_side_are_healthy():
    for mount in (pose(rpy=(0, 1.57, 0)), OPTICAL_FROM_FORWARD.T, pose(rpy=(0, -1.57, 0))):
        assert list(check_axes(scans_along([pose((0, 4, 1))], CAMERA, mount), Config())) == []


def test_forward_points_that_are_turned_as_optical():
    config = Config.from_dict({"sensor.axes": "optical"})
    turned = scans_along(STANDING, CAMERA @ OPTICAL_FROM_FORWARD[:3, :3], config=config)
    assert [fault.settings for fault in check_axes(turned, config)] == [{"sensor.axes": "forward"}]


@pytest.mark.parametrize(
    ("path", "scene", "expected"),
    [
        (GOING, {"walls": (6, 0.45)}, []),
        (STANDING, {"walls": (6, 0.35)}, []),
        ([pose((0, 0, 0.15))] * 6, {}, []),
        (GOING, {"balls": [(1, 0.45, 1, 0.05)]}, []),
        (STANDING, {"balls": [(0, 0.25, 1, 0.04)]}, []),
        (STANDING, {"balls": [(0, 0.6, 1, 0.05)]}, [Unchecked]),
        (STANDING, {"balls": [(0, 0.4, 1, 0.05)]}, [Fault]),
    ],
    ids=["corridor", "wall", "landed", "passing", "inside", "near", "within the margin"],
)
def test_what_is_taken_for_the_vehicles_own_body(path, scene, expected):
    assert kinds_of(check_own_body("/points", scans_along(path, **scene).scans, Config())) == expected


def test_a_disc_on_wheels_grows_to_hold_its_mast():
    config = Config.from_dict({"vehicle.kind": "differential", "sensor.vertical_fov": 0})
    scans = scans_along(STANDING, LASER, config=config, balls=[(0.36, 0, 1, 0.03)]).scans
    (fault,) = check_own_body("/scan", scans, config)
    assert fault.settings == {"vehicle.radius": pytest.approx(0.38, abs=0.015)}


def twist_findings(velocity, stated, yaw=1.0, **parameters):
    def xyz(values):
        return SimpleNamespace(**dict(zip("xyzw", values, strict=False)))

    stamps, noise = np.arange(0, 3, 0.02), np.random.default_rng(0).normal(0, 0.01, (150, 2, 3))
    turn = xyz((0, 0, np.sin(yaw / 2), np.cos(yaw / 2)))
    messages = [
        SimpleNamespace(
            header=SimpleNamespace(frame_id="odom"),
            child_frame_id="base_link",
            pose=SimpleNamespace(
                pose=SimpleNamespace(position=xyz(t * np.array(velocity) + n[0]), orientation=turn)
            ),
            twist=SimpleNamespace(twist=SimpleNamespace(linear=xyz(stated + n[1]))),
        )
        for t, n in zip(stamps, noise, strict=True)
    ]
    return list(check_twist("/odom", stamps, messages, Config.from_dict({"odometry": parameters})))


def test_the_twist_is_judged_only_when_the_motion_tells():
    ahead = np.cos(1), np.sin(1), 0
    assert twist_findings(ahead, (1, 0, 0)) == twist_findings(ahead, ahead, twist="world") == []
    (standing,) = twist_findings((0, 0, 0), (0, 0, 0))
    (along_x,) = twist_findings((1, 0, 0), (1, 0, 0), yaw=0.05)
    assert kinds_of([standing, along_x]) == [Unchecked] * 2
    assert "Move the vehicle" in standing.text
    assert "Turn the vehicle" in along_x.text
    (backwards,) = twist_findings(ahead, (-1, 0, 0))
    assert backwards.settings == {"odometry.twist": "none"}


def hearing(stamps, *, lag=0.01, ended=None, type_name=CLOUD, reliable=True):
    arrivals = [Arrival(stamp + lag, stamp) for stamp in stamps]
    stream = Stream("points", "/points", (type_name,), "sensor", type_name=type_name, arrivals=arrivals)
    offers = {"/points": [Endpoint("/driver", type_name, reliable)]}
    capture = Capture(False, {"points": stream}, {"/clock": "/clock"}, publishers=offers)
    capture.ended = ended or arrivals[-1].wall
    return stream, capture, Config()


STEADY = np.arange(1000, 1005, 0.1)


@pytest.mark.parametrize(
    ("capture", "saying"),
    [
        (hearing(STEADY, lag=0.1, type_name=ODOMETRY), None),
        (hearing(STEADY, lag=0.25, type_name=ODOMETRY), "arrives 0.25 s after"),
        (hearing(STEADY[::4], type_name=ODOMETRY), "only 2.5 Hz"),
        (hearing(STEADY[:10], ended=1005), "fell silent for 4.09 s"),
        (hearing(STEADY[:1], ended=1005), "just one message"),
        (hearing(np.delete(STEADY, range(5, 15)), reliable=False), "best effort"),
    ],
)
def test_rates(capture, saying):
    assert [saying in fault.text for fault in check_rate(*capture)] == ([True] if saying else [])


def test_stamps_that_stand_still_and_a_paused_simulation():
    stream, capture, config = hearing(STEADY)
    stream.arrivals = [arrival._replace(stamp=1000.0) for arrival in stream.arrivals]
    assert ["same stamp" in fault.text for fault in check_stamps(stream, capture, config)] == [True]
    capture.use_sim_time, capture.ticks = True, stream.arrivals
    assert [fault.cure for fault in check_use_sim_time(capture)] == ["Unpause the simulation."]


def test_few_clouds_are_kept_and_from_all_of_the_time():
    stream = Stream("points", "/points", (CLOUD,))
    for second in range(600):
        stream.add(second, SimpleNamespace(header=SimpleNamespace(stamp=SimpleNamespace(sec=1, nanosec=0))))
    assert [arrival.wall for arrival in stream.arrivals if arrival.message] == list(range(0, 600, 32))


def test_the_launch_files_words_become_the_nodes():
    words = [f"params_file:={__file__}", "namespace:=/uav1", "use_sim_time:=true", "tf:=tf", "odom:=/o"]
    assert ros_arguments(words) == [
        *("--ros-args", "--params-file", __file__, "-r", "__ns:=/uav1", "-p", "use_sim_time:=true"),
        *("-r", "/tf:=tf", "-r", "odom:=/o"),
    ]


def test_a_map_is_quoted_and_overrides_the_file():
    words = ros_arguments(["map:=hall #2.obj", f"params_file:={__file__}"])
    assert words == ["--ros-args", "--params-file", __file__, "-p", 'map.file:="hall #2.obj"']


def test_the_adapters_words_are_ignored():
    assert ros_arguments(["link:=/dev/ttyACM0:921600", "autopilot_file:=absent.yaml"]) == ["--ros-args"]


def test_it_takes_the_arguments_that_the_launch_files_declare():
    files = (Path(__file__).parents[2] / "launch").glob("*.launch.py")
    text = "".join(file.read_text() for file in files if file.name != "gazebo.launch.py")
    declared = re.findall(r'(?:DeclareLaunchArgument\(\s*"|^ {4}"/?(?=\w+": "))(\w+)"', text, re.MULTILINE)
    assert set(declared) == set(LAUNCH_ARGUMENTS)


def test_a_preset_with_dotted_names_is_a_second_sensor_too(tmp_path):
    (tmp_path / "mine.yaml").write_text("uav: {camplan: {ros__parameters: {sensor.axes: optical}}}")
    result = CliRunner().invoke(doctor, [f"presets:=ouster_os1,{tmp_path / 'mine.yaml'}"])
    assert (result.exit_code, "Several sensors" in result.output) == (2, True)


def test_presets_come_after_the_vehicles_file():
    files = ros_arguments(["presets:=livox_mid360, fast_lio", f"params_file:={__file__}"])[2::2]
    assert [Path(file).stem for file in files] == [Path(__file__).stem, "livox_mid360", "fast_lio"]


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (["robot.yaml"], "params_file:="),
        (["params_file:=absent.yaml"], "no parameter file 'absent.yaml'"),
        (["sensor.timeout:=1"], "--ros-args -p sensor.timeout:=1"),
        (["presets:=livox"], "neither a file nor one of fast_lio"),
        (
            ["presets:=livox_mid360,fast_lio,realsense_d435"],
            "'livox_mid360' and 'realsense_d435', which both",
        ),
        (["param_file:=robot.yaml"], "Did you mean params_file?"),
        (["sensor:=ouster_os1"], "Did you mean presets?"),
        (["pionts:=x"], "Did you mean points?"),
        (["world:=hall"], "Give one of params_file, "),
        (["--seconds", "nan"], "from 1 to 60"),
        ([], "Source ROS 2"),
    ],
)
def test_refusals(words, saying, monkeypatch):
    for name in ["rclpy", *(name for name in sys.modules if name.startswith("rclpy."))]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, "camplan_ros.ros.inputs.listener", raising=False)
    result = CliRunner().invoke(doctor, words)
    assert result.exit_code == 2
    assert saying in result.output
