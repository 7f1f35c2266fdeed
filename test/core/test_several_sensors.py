"""Sensors that differ in view, reach and rate feed one Navigator."""

import math
from pathlib import Path

import numpy as np
import pytest
from flying import Loop, box, pole

from camplan_ros import Config, Navigator, Status, VehicleState
from camplan_ros.errors import ConfigError
from camplan_ros.files.parameters import read_parameters, write_parameters
from camplan_ros.files.scene import SensorModel
from camplan_ros.perception.pipeline import Perception
from camplan_ros.sim.sensor import SimSensor

CONFIG = Path(__file__).parents[2] / "config"
CAMERA = {"horizontal_fov": 1.5, "vertical_fov": 1.0}
REAR = {"horizontal_fov": 1.2, "vertical_fov": 0.4, "max_range": 3, "timeout": 2}
PAIR = {"sensor": CAMERA | {"max_range": 12}, "sensors": {"rear": REAR}}
BACKWARDS = np.diag([-1.0, -1, 1, 1])
HERE = VehicleState(np.zeros(3), np.zeros(3))


def wall(x, half=0.5):
    y, z = np.meshgrid(*[np.arange(-half, half, 0.03)] * 2)
    return np.column_stack([np.full(y.size, x), y.ravel(), z.ravel()])


def test_further_sensors_are_the_same_nested_dotted_and_in_a_file(tmp_path):
    nested = Config.from_dict({"sensors": {"rear": {"topic": "/a/b", "mount": {"frame": "f", "yaw": 3}}}})
    dotted = {"sensors.rear.topic": "/a/b", "sensors.rear.mount.frame": "f", "sensors.rear.mount.yaw": 3}
    assert nested == Config.from_dict(dotted) == Config.from_dict(nested.to_dict())
    assert (nested.sensors[0].topic, nested.mount_of("rear").yaw, nested.mount_of("points").yaw) == (
        "/a/b",
        3,
        0,
    )
    write_parameters(tmp_path / "p.yaml", nested)
    assert read_parameters(tmp_path / "p.yaml") == nested


@pytest.mark.parametrize(
    ("sensors", "complaint"),
    [
        ({"rear": {"max_rnge": 3}}, "Did you mean 'sensors.rear.max_range'"),
        ({"rear": {"yaw": 3}}, "Did you mean 'sensors.rear.mount.yaw'"),
        ({"max_range": 3}, "first sensor's are under `sensor`"),
        ({"rear": {}}, "no parameter 'sensors.rear'"),
        ({"Rear": {"max_range": 3}}, "named 'Rear'"),
        ({"scan": {"max_range": 3}}, "named 'scan'"),
        ({"rear": {"topic": "a b"}}, "sensors.rear.topic is 'a b'"),
        ({"rear": {"min_range": 4, "max_range": 3}}, "sensors.rear.min_range is 4"),
        ({"rear": {"mount": {"x": 1}}}, "sensors.rear.mount.frame is empty"),
        ({"rear": {"vertical_fov": 0}}, "must see in 3D"),
        ({f"s{n}": {"timeout": 1} for n in range(8)}, "the limit is 7"),
    ],
)
def test_a_bad_group_is_refused(sensors, complaint):
    with pytest.raises(ConfigError, match=complaint):
        Config.from_dict({"sensors": sensors})


def test_every_preset_overrides_a_vehicles_whole_view_or_none_of_it():
    presets = sorted(CONFIG.glob("sensors/*.yaml"))
    assert presets
    drone, rover = (read_parameters(CONFIG / f"{name}.yaml") for name in ("multirotor", "turtlebot4"))
    for preset in presets:
        flying, driving = read_parameters(preset, drone), read_parameters(preset, rover)
        assert (flying.vehicle, driving.vehicle) == (drone.vehicle, rover.vehicle)
        if flying.odometry == drone.odometry:
            assert vars(flying.sensor) == vars(driving.sensor) | {"timeout": 0.5}, preset.name


def test_each_sensor_must_speak_and_has_its_own_time_out():
    for first, missing in (("rear", "the first sensor"), ("points", "'rear'")):
        navigator = Navigator(Config.from_dict(PAIR))
        navigator.set_target((9, 0, 0), 0.0)
        navigator.observe([], np.eye(4), 0.0, sensor=first)
        assert navigator.step(HERE, 0.0).reason == f"Holding: no scan of {missing} has come yet."
    navigator.observe([], BACKWARDS, 0.0, sensor="rear")
    for now, stale in ((1.9, False), (2.1, True)):
        navigator.observe([], np.eye(4), now)
        assert ("'rear' is over 2 s old" in navigator.step(HERE, now).reason) == stale
    with pytest.raises(ConfigError, match="cannot be added, renamed or removed"):
        navigator.reconfigure(Config())


def test_a_covered_sensor_holds_the_vehicle_though_another_sees():
    navigator = Navigator(Config.from_dict(PAIR))
    navigator.set_target((9, 0, 0), 0.0)
    for stamp, behind in enumerate([wall(2), wall(2), [], []]):
        navigator.observe(behind, BACKWARDS, stamp / 10, sensor="rear")
        navigator.observe(wall(8), np.eye(4), stamp / 10)
        setpoint = navigator.step(HERE, stamp / 10)
        assert (setpoint.status is Status.SENSOR_COVERED) == (stamp == 3)
    assert "'rear'" in setpoint.reason


@pytest.mark.parametrize("kind", ["multirotor", "differential"])
def test_a_short_rear_camera_takes_nothing_from_what_the_front_one_saw(kind):
    perception = Perception(Config.from_dict(PAIR | {"vehicle.kind": kind}))
    floor = wall(-1, half=6)[::7, ::-1]
    for stamp in (0.0, 0.1):
        before = perception.observe(floor, np.eye(4), stamp, body_yaw=0.0)
        after = perception.observe(floor, BACKWARDS, stamp, sensor="rear", body_yaw=0.0)
        assert (after.seen.fov, after.seen.slopes) == (before.seen.fov, before.seen.slopes)
        assert after.seen.cells.shape == before.seen.cells.shape
        assert after.ground.heights.shape == before.ground.heights.shape
        assert after.seen.cells.sum() > before.seen.cells.sum() or stamp


def test_a_fast_camera_does_not_erase_what_only_a_slow_lidar_sees():
    perception = Perception(Config.from_dict({"sensors": {"camera": CAMERA}}))
    for count in range(20):
        if count % 6 == 0:
            perception.observe(wall(3), np.eye(4), count / 60)
        snapshot = perception.observe(wall(6, half=2), np.eye(4), count / 60, sensor="camera")
        assert (snapshot.obstacles.centers[:, 0] < 4).any()
    for count in range(20, 26):
        perception.observe(wall(6, half=2), np.eye(4), count / 60)
    assert not (perception.snapshot.obstacles.centers[:, 0] < 4).any()


def test_a_fast_camera_leaves_a_slow_lidar_the_time_to_confirm_a_wire():
    perception = Perception(Config.from_dict(PAIR))
    for count in range(40):
        if count % 15 == 0:
            perception.observe([(4.05, 0.05, 0.05)], np.eye(4), count / 100)
        perception.observe([], BACKWARDS, count / 100, sensor="rear")
    assert len(perception.snapshot.obstacles.radii) == 1


def with_rear_camera(loop, seconds, **run):
    """It scans just before the front one does."""
    view = loop.scene.config.view_of("rear")
    rear = SimSensor(SensorModel(kind="depth", columns=48, rows=24), view, np.random.default_rng(0))
    for _ in range(10 * seconds):
        simulation = loop.simulation
        scan = rear.scan(simulation.world, simulation.vehicle.world_from_body @ BACKWARDS, simulation.time)
        loop.navigator.observe(scan.points, scan.world_from_sensor, scan.stamp, sensor="rear")
        yield loop.run(0.1, **run)


def test_a_rear_camera_does_not_hinder_a_climb_among_obstacles():
    obstacles = [pole(3, 0.2), box((6, 0, 1), (0.3, 6, 2))]
    parameters = {"sensors": {"rear": REAR}} | {f"sensor.{key}": value for key, value in CAMERA.items()}
    loop = Loop(
        (9, 0, 3), obstacles=obstacles, parameters=parameters, sensor={"kind": "depth", "columns": 96}
    )
    assert any(each.setpoint.finished for each in with_rear_camera(loop, 9))
    assert loop.setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.1


def test_what_comes_straight_on_is_tracked_though_every_other_scan_looks_away():
    loop = Loop(
        go=False, parameters={"sensors": {"rear": REAR}, "sensor.max_range": 14}, sensor={"latency": 0}
    )
    loop.simulation.add_ball(0.35, lambda time: np.array([9 - 1.2 * time, 0, 1.5]))
    list(with_rear_camera(loop, 1))
    speeds = np.linalg.norm(loop.navigator.obstacles.velocities, axis=1)
    assert math.isclose(speeds.max(), 1.2, abs_tol=0.4)
