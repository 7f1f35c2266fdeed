import html
import math
import re
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

pytest.importorskip("rosbags")
pytest.importorskip("mcap")

from bags import WALL, WALL_X, Recorder

from camplan_ros import CamplanError, Config, Status
from camplan_ros.cli.main import camplan
from camplan_ros.tools.recordings.bag import Bag
from camplan_ros.tools.recordings.replay import Replay
from camplan_ros.tools.recordings.topics import choose

HEIGHT, SPEED = 1.5, 1.0
SEEN = WALL - (0, 0, HEIGHT)  # from the start


@pytest.fixture
def replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(camplan, ["replay", *map(str, words)], catch_exceptions=False)


def played(path, parameters=None):
    with closing(Bag(path)) as bag:
        config = Config.from_dict(parameters or {})
        return Replay(bag, choose(bag, [], config), config).play()


def figure(name, result):
    return float(re.search(rf"^ +{name} +([-\d.]+)", result.output, re.MULTILINE)[1])


def standing(recorder, scans=5, **options):
    for number in range(scans):
        recorder.cloud(number / 10, SEEN, **options)
    return recorder


def approach(recorder, *, blackout=(), turn_rate=0.0, twist=SPEED):
    """2 s toward the wall, with a lidar 0.5 m ahead of the base that looks left, and may turn on."""
    for tick in range(101):
        time = tick / 50
        recorder.odometry(time, (SPEED * time, 0, HEIGHT), twist)
        if turn_rate and tick % 10 == 0:
            recorder.transform(time, "base_link", "lidar", (0.5, 0, 0), math.pi / 2 + turn_rate * time, "/tf")
    if not turn_rate:
        recorder.transform(0.0, "/base_link", "/lidar", (0.5, 0, 0), math.pi / 2)
    for time in (0.01 + number / 10 for number in range(20) if number not in blackout):
        (x, y, z), yaw = (SEEN - (SPEED * time + 0.5, 0, 0)).T, math.pi / 2 + turn_rate * time
        turned = [math.cos(yaw) * x + math.sin(yaw) * y, math.cos(yaw) * y - math.sin(yaw) * x, z]
        recorder.cloud(time, np.column_stack(turned), frame="lidar")
    return recorder


def test_a_sweep_is_deskewed_and_bad_times_are_told_of_once(tmp_path):
    recorder, times = Recorder(tmp_path), np.linspace(-0.1, 0, len(SEEN))
    for time in np.arange(51) / 50:
        recorder.odometry(time, (SPEED * time, 0, HEIGHT), SPEED)
    for time in np.arange(2, 10) / 10:
        taken, told = (times, times) if time < 0.65 else (0 * times, 50 * times)
        recorder.cloud(time, np.column_stack([SEEN - np.outer(time + taken, (SPEED, 0, 0)), told]))
    log = played(recorder.save())
    assert np.vstack([keyframe.points for keyframe in log.keyframes])[:, 0] == pytest.approx(
        WALL_X, abs=0.002
    )
    assert log.keyframes[2].spheres[:, 0] == pytest.approx(WALL_X, abs=0.02)
    (warning,) = log.warnings
    assert warning.startswith("/points: Its field 'time' runs from -5")


@pytest.mark.parametrize(("storage", "turn_rate"), [("bag", 0.0), ("mcap", 1.0), ("sqlite3", 0.0)])
def test_odometry_and_tf_put_the_wall_where_it_stood(tmp_path, storage, turn_rate):
    log = played(approach(Recorder(tmp_path, storage), turn_rate=turn_rate).save())
    assert log.warnings == []
    assert np.vstack([keyframe.points for keyframe in log.keyframes])[:, 0] == pytest.approx(
        WALL_X, abs=0.002
    )
    assert log.keyframes[-1].spheres[:, 0] == pytest.approx(WALL_X, abs=0.05)
    assert log.column("recorded_speed") == pytest.approx(SPEED)
    assert 2.3 < log.ticks[-1].clearance < 2.7
    assert log.column("setpoint_speed").max() > 0.8 * SPEED


def test_a_blackout_shows_in_the_status_by_the_timeout_that_is_set(tmp_path):
    path = approach(Recorder(tmp_path), blackout=range(8, 16)).save()
    for timeout, expected in (0.5, True), (1.5, False):
        ticks = played(path, {"sensor.timeout": timeout}).ticks
        stale = [tick.time for tick in ticks if tick.status is Status.SCAN_STALE and tick.time > 0.1]
        assert bool(stale) == expected and all(1.2 < time < 1.65 for time in stale)


def test_a_vehicle_that_outruns_the_setpoint_is_not_taken_for_stuck(tmp_path):
    log = played(approach(Recorder(tmp_path)).save(), {"vehicle.max_speed": 0.3})
    assert log.column("setpoint_speed")[-50:].mean() == pytest.approx(0.3, abs=0.1)
    assert not {Status.NOT_FOLLOWING, Status.ODOMETRY_JUMPED} & log.shares.keys()


def test_an_empty_twist_is_named_and_cured_by_its_parameter(tmp_path):
    path = approach(Recorder(tmp_path), twist=0.0).save()
    assert "odometry.twist" in "".join(played(path).warnings)
    log = played(path, {"odometry.twist": "none"})
    assert log.warnings == [] and log.ticks[80].recorded_speed == pytest.approx(SPEED, abs=0.01)


@pytest.mark.parametrize("storage", ["bag", "mcap"])
def test_a_depth_image_is_told_from_others_and_looks_ahead_without_tf(tmp_path, storage):
    recorder = Recorder(tmp_path, storage)
    for number in range(5):
        recorder.depth(number / 10, 3.0, "/camera/depth")
        recorder.depth(number / 10, 1.0, "/camera/infrared", encoding="mono16")
    x, _, z = played(recorder.save()).keyframes[-1].points.T
    assert x == pytest.approx(3.0) and z.min() > 0


def test_a_further_sensor_has_its_own_topic_and_mount(tmp_path):
    path = standing(standing(Recorder(tmp_path)), topic="/uav/back/cloud", frame="back").save()
    rear = {"topic": "back/cloud", "mount": {"frame": "back", "x": -1, "yaw": math.pi}}
    x = played(path, {"sensors": {"rear": rear}}).keyframes[-1].spheres[:, 0]
    assert set(x.round()) == {WALL_X, -WALL_X - 1}
    with pytest.raises(CamplanError, match=r"Set sensors\.side\.topic"):
        played(path, {"sensors.side.max_range": 5})


def test_the_report_has_its_plots_and_names_stay_text(replay, tmp_path):
    name, topic = "<b>$x^$ & co", "/<script>alert(1)</script>"
    (tmp_path / "wide.yaml").write_text("/**: {ros__parameters: {vehicle.radius: 1.0}}")
    result = replay(
        standing(Recorder(tmp_path, "bag", name), topic=topic).save(late=9), "--params", "wide.yaml"
    )
    assert result.exit_code == 0, result.output
    assert "stand still" in result.output and "100%|" in result.output
    assert 3.5 < figure("least clearance", result) < 4.0
    report = Path("replay.html").read_text()
    assert html.escape(name) in report and html.escape(topic) in report
    assert "<b>" not in report and "<script" not in report
    assert "data:image/png" in report and "vehicle.radius" in report


def test_a_laser_alone_is_put_on_wheels_and_on_the_base_that_carries_it(replay, tmp_path):
    recorder = Recorder(tmp_path)
    recorder.transform(0.0, "base_link", "laser", (1.0, 0, 0.2))
    for number in range(5):
        recorder.laser(number / 10, 2.0)
    result = replay(recorder.save())
    assert "differential" in result.output
    assert 2.4 < figure("least clearance", result) < 2.7


def test_stamps_on_another_clock_than_the_recorders_serve_as_the_clock(replay, tmp_path):
    result = replay(approach(Recorder(tmp_path)).save(late=1e6))
    assert "use_sim_time" in result.output
    assert figure("scans", result) == 20 and figure("time", result) == pytest.approx(2.1, abs=0.11)


def test_a_bag_that_is_cut_short_still_gives_a_report(replay, tmp_path):
    path = standing(Recorder(tmp_path, "bag"), scans=20).save()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    result = replay(path)
    assert result.exit_code == 1 and "cut short" in result.output
    assert 7 <= figure("scans", result) <= 10
    assert "cut short" in Path("replay.html").read_text()


def test_several_topics_of_a_kind_must_be_chosen_among(replay, tmp_path):
    recorder = standing(standing(Recorder(tmp_path), topic="/front"), scans=3, topic="/rear")
    path = standing(recorder, topic="/uav/obstacles").save()
    assert "PointCloud2: /front, /rear. Choose one, as in --topic /front" in replay(path).output
    assert "Those that it has are: /front, /rear" in replay(path, "--topic", "/side").output
    assert figure("scans", replay(path, "--topic", "rear")) == 3


@pytest.mark.parametrize(
    ("cloud", "cure"),
    [
        ({"frame": "lidar"}, "no transform from 'lidar' to 'base_link'"),
        ({"stamp": 1e5}, "use_sim_time"),
        (None, "or depth image, only /odom (Odometry)"),
    ],
)
def test_a_bag_with_no_usable_scan_is_refused_with_the_cause(replay, tmp_path, cloud, cure):
    recorder = standing(Recorder(tmp_path), scans=10 if cloud else 0, **cloud or {})
    for tick in range(10):
        recorder.odometry(tick / 10, (0, 0, HEIGHT), 0.0)
    result = replay(recorder.save())
    assert result.exit_code == 2 and cure in result.output
    assert not Path("replay.html").exists()


@pytest.mark.parametrize(
    ("name", "cure"), [("scan.pcd", "camplan inspect"), ("absent.bag", "Check the path")]
)
def test_the_wrong_file_is_refused_with_a_cure(replay, name, cure):
    result = replay(name)
    assert result.exit_code == 2 and cure in result.output


def test_without_rosbags_the_cure_is_given(replay, monkeypatch):
    monkeypatch.setitem(sys.modules, "rosbags", None)
    result = replay("flight.bag")
    assert result.exit_code == 2 and re.search("needs rosbags.*pip install", result.output)


@pytest.mark.parametrize(("name", "scans"), [("ouster_os1_ros2", 2), ("sick_lms_radar.bag", 80)])
def test_real_bags_need_no_other_argument(replay, shared_data, name, scans):
    result = replay(shared_data / name)
    assert result.exit_code == 0, result.output
    assert figure("scans", result) >= scans


def test_a_map_is_left_unread_with_a_note(tmp_path):
    log = played(standing(Recorder(tmp_path)).save(), {"map.file": "absent.obj", "map.frame": "site"})
    assert any("map.file is not used" in note for note in log.notes)


def before_the_wall(recorder, seconds=2.0):
    for time in np.arange(round(50 * seconds)) / 50:
        recorder.odometry(time, (0, 0, HEIGHT), 0.0)
    return standing(recorder, round(10 * seconds))


def test_goals_that_are_invented_are_said_to_be_and_are_never_arrived_at(replay, tmp_path):
    result = replay(before_the_wall(Recorder(tmp_path)).save())
    assert "the goals are invented" in result.output and "ARRIVED" not in result.output


@pytest.mark.parametrize(
    "source", ["/goal_pose", "/move_base_simple/goal", "/uav/target", "--topic", "status", "--goal"]
)
def test_the_goal_is_the_bags_own_or_the_given_one(replay, tmp_path, source):
    recorder, place, words = before_the_wall(Recorder(tmp_path)), (WALL_X, 0, HEIGHT), []
    if source == "status":
        recorder.status(0.1, "MOVING", task="goal", frame="odom", **dict(zip("xyz", place, strict=True)))
    elif source == "--goal":
        recorder.goal(0.1, (1, 0, HEIGHT))
        words = ["--goal", f"{WALL_X},0"]
    else:
        recorder.goal(0.1, place, "/mine" if source == "--topic" else source)
        words = ["--topic", "/mine"] * (source == "--topic")
    output = replay(recorder.save(), *words).output
    assert "Stop 1: TARGET_IN_OBSTACLE" in output and "The target, 5.0 m ahead" in output
    assert "invented" not in output
    assert Path("replay.html").read_text().count("data:image/png") == 2


def test_the_statuses_tell_of_pauses_and_of_a_cancel(tmp_path):
    recorder, goal = before_the_wall(Recorder(tmp_path)), {"task": "goal", "x": 3, "y": 0, "z": HEIGHT}
    recorder.goal(0.1, (3, 0, HEIGHT))
    for time, status in (0.12, "MOVING"), (0.6, "PAUSED"), (1.0, "MOVING"):
        recorder.status(time, status, **goal)
    recorder.status(1.5, "IDLE", task="none", requests=2)
    statuses = [tick.status.name for tick in played(recorder.save()).ticks]
    assert [statuses[tick] for tick in (25, 40, 65, 95)] == ["MOVING", "PAUSED", "MOVING", "IDLE"]


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        (["--set", "safety.margin"], "must be NAME=VALUE"),
        (["--set", "safety.margn=1"], "Did you mean 'safety.margin'"),
        (["--set", "safety.margin=0,1"], "is '0,1', but must be a number"),
        (["--goal", "3"], "two or three numbers"),
        (["--at", "nan"], "seconds from the start"),
    ],
)
def test_bad_options_are_refused_with_the_rule(replay, tmp_path, words, saying):
    result = replay(standing(Recorder(tmp_path)).save(), *words)
    assert result.exit_code == 2 and saying in result.output


def test_nothing_is_said_of_compiling_when_all_is_compiled(replay, tmp_path):
    path = standing(Recorder(tmp_path)).save()
    replay(path)
    assert "compil" not in replay(path).output


def test_a_recorded_vehicle_that_goes_another_way_is_no_fault_and_a_stuck_one_is_not_cured(replay, tmp_path):
    recorder = Recorder(tmp_path)
    recorder.transform(0.0, "base_link", "laser", (0, 0, 0.2))
    for time in np.arange(400) / 50:
        recorder.odometry(time, (-0.4 * time, 0, 0), -0.4)
    for time in np.arange(80) / 10:
        recorder.laser(time, 4.0 + 0.4 * time)
    recorder.status(1.0, "NOT_FOLLOWING")
    output = replay(recorder.save(), "--goal", "3,0").output
    assert "ODOMETRY_FAULT" not in output and "A replay cannot judge that" in output
