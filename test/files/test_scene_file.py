import math
from dataclasses import asdict

import pytest
from samples import STORM

from camplan_ros import CamplanError
from camplan_ros.files.document import MAX_BYTES
from camplan_ros.files.obstacles import Box, Capsule, Crowd, Cylinder, Moving, ObstacleMotion, SceneGround
from camplan_ros.files.scene import OdometryDrift, Props, Scene
from camplan_ros.files.sensor import MountError
from camplan_ros.files.weather import Gust, Particles, Puddles, Weather, Wind

CLEAN = """\
version: 1
start: [0, 0, 1.5]
goal: [10.0, 0, 1.5]
parameters:
  vehicle: {max_speed: 3.0}
sensor:
  kind: lidar
  speckle: 0.001
ground: {slope_degrees: 15, slope_from_x: 4}
obstacles:
  - box: {center: [5, 0, 1], size: [1, 2, 3], yaw_degrees: 90}
  - cylinder: {base: [7, 1, 0], radius: 0.5, height: 4}
  - sphere: {center: [2, 2, 2], radius: 1}
"""
ENDS = "start: [0, 0, 1]\ngoal: [5, 0, 1]\n"
BALL = ENDS + "obstacles:\n- sphere:\n    center: [1, 2, 3]\n    radius: 1\n    "
CROWD = ENDS + "obstacles:\n- crowd:\n    x: [9, 2]\n    "


@pytest.fixture
def read(tmp_path):
    def write_and_read(content):
        path = tmp_path / "SCENE.YAML"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Scene.from_file(path)

    return write_and_read


def test_a_file_gives_its_values_in_radians(read):
    scene = read(CLEAN)
    assert (scene.start, scene.goal) == ((0, 0, 1.5), (10, 0, 1.5))
    assert scene.config.vehicle.max_speed == 3
    assert scene.ground == SceneGround(0, math.radians(15), 4)
    assert scene.obstacles == (
        Box((5, 0, 1), (1, 2, 3), math.pi / 2),
        Cylinder((7, 1, 0), 0.5, 4),
        Capsule((2, 2, 2), (2, 2, 2), 1),
    )


def test_a_file_gives_its_faults_with_their_defaults(read):
    scene = read(STORM)
    sensor, vehicle = scene.sensor, scene.vehicle
    assert sensor.rings == tuple(map(math.radians, (-15, -2.5, 0, 15)))
    assert (sensor.sweep, sensor.stamp, sensor.roll) == (0.05, "last", math.pi)
    assert sensor.mount_error == MountError((0.01, 0, 0), (0, math.radians(0.5), 0))
    assert vehicle.odometry_drift == OdometryDrift(0.02, math.radians(0.1), 0.005, 9)
    assert vehicle.props == Props(6, 0.3, 0.09, -0.02)
    assert vehicle.masts == (Capsule((-0.2, 0, 0), (-0.2, 0, 0.3), 0.01),)
    assert scene.weather == Weather(
        (Particles(0.004, 2.5), Particles(0.005, 1.25)),
        Puddles(0.5, 2, 0.7),
        Wind((3, -4, 0), 1, (Gust(5, 2, (0, 10, 0)),)),
    )


def test_a_device_gives_the_parameters_that_the_scene_leaves_out_and_keeps_its_own_view(read):
    scene = read(ENDS + "sensor: {device: VLP-16}\nparameters: {sensor: {min_range: 0.1}}")
    stated, true = scene.config.sensor, scene.sensor.view(scene.config.sensor)
    assert (stated.min_range, stated.max_range, stated.vertical_fov) == (0.1, 15, math.radians(30))
    assert (true.min_range, true.max_range) == (0.9, 100)


def test_one_period_or_phase_stands_for_three(read):
    (ball,) = read(BALL + "sway: {amplitude: [0, 2, 0], period: 4, phase_degrees: 180}").obstacles
    assert ball == Moving(
        Capsule((1, 2, 3), (1, 2, 3), 1), ObstacleMotion((0, 0, 0), (0, 2, 0), (4,) * 3, (math.pi,) * 3)
    )


def test_a_crowd_is_of_people_at_walking_speeds(read):
    (crowd,) = read(CROWD + "y: [0, 5]\n    people: 3").obstacles
    assert crowd == Crowd((2, 9), (0, 5), 3, speed=(0.8, 1.6), height=(1.6, 1.9), radius=0.25)


def test_ground_is_level_unless_switched_off(read):
    assert read(ENDS).ground == SceneGround()
    assert read(ENDS + "ground: false").ground is None


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n"),
        "---\n" + CLEAN.rstrip(),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.001", "1E-03"),
        CLEAN.replace("3.0", "3"),
        CLEAN.replace("10.0", "010"),
        CLEAN.replace("version: 1", "version: 1.0"),
        CLEAN.replace("lidar", "LiDAR"),
        CLEAN.replace("vehicle: {max_speed: 3.0}", "vehicle.max_speed: 3.0"),
    ],
    ids=range(12),
)
def test_other_spellings_give_the_same_scene(read, content):
    assert asdict(read(content)) == asdict(read(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("- 1\n- 2", "must hold `key: value` pairs"),
        ("start: [0, 0, 1]", r"goal is missing, but must be \[x, y, z\]"),
        ("version: 2\nwind: 3", "version is 2.*upgrade"),
        (ENDS + "goal: [1, 1, 1]", "'goal' is given twice, on lines 2 and 3"),
        (ENDS + "obstacle: []", "Did you mean 'obstacles'"),
        (ENDS + "sensor:\n\trate: 5", r"not valid YAML.*line 4.*spaces"),
        (ENDS + "sensor: {noise: .nan}", "sensor.noise is nan, but must be a number from 0 to 1"),
        (ENDS + "sensor: {rows: 2.5}", "sensor.rows is 2.5, but must be a whole number"),
        (ENDS + "sensor: {kind: depth}", "sensor.horizontal_fov"),
        (ENDS + "time_limit: 1:30", "time_limit is '1:30'"),
        (ENDS + "time_limit: !!int soon", "cannot be read"),
        (ENDS + "time_limit: !!python/name:os.getcwd", "not valid YAML"),
        (ENDS + "parameters: {vehicle: {max_sped: 1}}", "Did you mean 'vehicle.max_speed'"),
        (ENDS + "obstacles: {box: {}}", "a dash before each"),
        (ENDS + "obstacles: [{}]", r"obstacles\[0\] must be one shape"),
        (ENDS + "obstacles: [sphere: {center: [1, 1, 1], radius: -1}]", r"\[0\].sphere.radius is -1"),
        (BALL + "velocity: 2", r"sphere.velocity is 2, but must be \[vx, vy, vz\]"),
        (BALL + "velocity: [0, 0, .inf]", "velocity is .* from -100 to 100"),
        (BALL + "sway:", "sway.amplitude is missing"),
        (BALL + "sway: {amplitude: [1, 0, 0], period: 0}", "sway.period is 0, but must be a number from 0.1"),
        (BALL + "sway: {amplitude: [1, 0, 0], period: [1, 2]}", r"sway.period is \[1, 2\].*\[x, y, z\]"),
        (BALL + "\n  velocity: [1, 0, 0]", r"\[0\].velocity stands beside its shape"),
        (CROWD + "y: [1, 1]\n    people: 3", "crowd.y is .* from 1 to 1000 m apart"),
        (CROWD + "y: [0, 5]\n    people: 3\n    speed: [0, 1]", "crowd.speed is .* from 0.1 to 10"),
        (ENDS + "obstacles: [&c {crowd: {x: [0, 9], y: [0, 9], people: 300}}, *c]", "Keep to 500"),
        (ENDS + "sensor: {kind: livox, rows: 4}", "sensor.rows is 4.*a livox has `beams`"),
        (ENDS + "sensor: {beams: 400}", "sensor.beams is 400.*`columns` and `rows`"),
        (ENDS + "sensor: {pitch_degrees: 100}", "pitch_degrees is 100, but must be a number from -90 to 90"),
        (ENDS + "sensor: {device: vlp32}", "device is 'vlp32', but must be vlp16 or mid360 or os1"),
        (ENDS + "sensor: {device: os1, stamp: last}", "stamp is 'last'.*the device decides"),
        (ENDS + "sensor: {device: os1, rows: 64}", "rows is 64.*`rings_degrees`"),
        (ENDS + "sensor: {device: os1, rate: 0.5}", "rate is 0.5.*from 1 to 100"),
        (ENDS + "sensor: {device: d435, sweep: 0.01}", "sweep is 0.01.*one instant"),
        (ENDS + "sensor: {device: d435, true_view: {horizontal_fov: 3}}", "2.8 rad.*sensor.true_view"),
        (ENDS + "sensor: {device: rplidar}", "a planar laser, but a multirotor"),
        (ENDS + "sensor: {rate: 20, sweep: 0.1}", "sweep is 0.1.*from 0 to 0.05"),
        (ENDS + "sensor: {rings_degrees: []}", "rings_degrees is .*1 to 1,024 numbers, each from -90 to 90"),
        (ENDS + "sensor: {rings_degrees: 16}", "rings_degrees is 16, but must be a list"),
        (ENDS + "sensor: {kind: livox, rings_degrees: [1]}", "only a spinning lidar"),
        (ENDS + "sensor: {true_view: {min_range: -1}}", "true_view.min_range is -1.*from 0 to 10"),
        (ENDS + "sensor: {true_view: {min_range: 5, max_range: 4}}", "under its true max_range, 4"),
        (ENDS + "sensor: {true_view: {vertical_fov: 0}}", "A planar laser has 0 for both"),
        (ENDS + "sensor: {device: os1, true_view: {vertical_fov: 0.5}}", "true `rings_degrees`"),
        (ENDS + "sensor: {mount_error: {position: [2, 0, 0]}}", "mount_error.position .* from -1 to 1"),
        (ENDS + "vehicle: {odometry_drift: {scale: 2}}", "odometry_drift.scale is 2.*from -0.5 to 0.5"),
        (ENDS + "vehicle: {props: {count: 0}}", "props.count is 0.*from 1 to 12"),
        (ENDS + "vehicle: {masts: {radius: 1}}", "vehicle.masts is .*a dash before each"),
        (ENDS + "vehicle: {masts: [{start: [0, 0, 1]}]}", r"vehicle.masts\[0\].end is missing"),
        (ENDS + "weather: {rain: {share: 5}}", "weather.rain.share is 5.*from 0 to 1"),
        (ENDS + "weather: {dust: 0.01}", "weather.dust is 0.01.*out of: share, range"),
        (ENDS + "ground: false\nweather: {puddles: {}}", "puddles need a ground"),
        (ENDS + "weather: {wind: {velocity: [90, 0, 0]}}", "wind.velocity .* from -50 to 50"),
        (ENDS + "weather: {wind: {gusts: [{time: 1, duration: 0}]}}", r"\[0\].duration is 0.*from 0.1"),
        ("start: ['0', '0', '1']", "takes no quotes"),
        ("version: '1'", "takes no quotes"),
        ("start:\N{NO-BREAK SPACE}[0, 0, 1]\ngoal: [5, 0, 1]", "no-break space"),
        ("start: [0, 0, 1,5]", r"start is \[0, 0, 1, 5\]"),
        ((ENDS + "# Größe").encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(CamplanError, match=f"SCENE.YAML: .*{message}"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CamplanError, match=r"absent.yaml: No such file"):
        Scene.from_file(tmp_path / "absent.yaml")


def test_aliases_and_merges_work(read):
    scene = read(ENDS + "obstacles: [sphere: &a {center: [1, 1, 1], radius: 1}, sphere: {<<: *a, radius: 2}]")
    assert [sphere.radius for sphere in scene.obstacles] == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("#" * (MAX_BYTES + 1), "larger than the limit"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "aliases"),
        ("start: &loop [*loop]", "aliases"),
        ("- " * 5000, "nested too deeply"),
        (ENDS + "obstacles: [&f {forest: {x: [0, 9], y: [0, 9], trees: 3000}}, *f]", "Keep to 5,000"),
    ],
    ids=["size", "doubling aliases", "a loop", "depth", "trees"],
)
def test_a_file_past_a_limit_is_refused(read, content, message):
    with pytest.raises(CamplanError, match=message):
        read(content)
