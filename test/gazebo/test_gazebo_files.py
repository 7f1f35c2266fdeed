"""What Gazebo, the bridges and the nodes are started from. None of this needs Gazebo."""

import math
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from click.testing import CliRunner

from camplan_ros.cli.main import camplan
from camplan_ros.files.parameters import read_parameters
from camplan_ros.ros.gazebo.shipped import share_folder


def run(*arguments):
    return CliRunner().invoke(camplan, ["gazebo", *map(str, arguments)])


def exported(folder, world, *options):
    result = run("export", *options, world, folder)
    assert result.exit_code == 0, result.output
    return ElementTree.parse(folder / "world.sdf").getroot()


@pytest.mark.parametrize("world", ["depot", "dock", "forest", "hall", "park", "plaza"])
def test_a_shipped_world_needs_no_download(tmp_path, world):
    files = [Path(uri.text) for uri in exported(tmp_path, world).iter("uri")]
    assert files
    assert all(file.is_absolute() and file.is_file() and "<uri>" not in file.read_text() for file in files)


def test_each_vehicle_has_its_own_start_and_topics(tmp_path):
    sdf = exported(tmp_path, "forest", "--namespace=one, /fleet/two")
    poses = [sdf.findtext(f"world/model[@name='{name}']/pose") for name in ("one", "fleet_two")]
    assert poses[0] != poses[1]
    bridged = {row["ros_topic_name"]: row for row in yaml.safe_load((tmp_path / "bridge.yaml").read_text())}
    relative = ("raw_odom", "points", "body_cmd_vel")
    assert set(bridged) == {"/clock", *(f"{ns}/{name}" for ns in ("/one", "/fleet/two") for name in relative)}
    assert bridged["/fleet/two/raw_odom"]["gz_topic_name"] in {topic.text for topic in sdf.iter("odom_topic")}
    assert [name for name, row in bridged.items() if row["direction"] != "GZ_TO_ROS"] == [
        "/one/body_cmd_vel",
        "/fleet/two/body_cmd_vel",
    ]


def test_the_parameters_are_the_vehicles_and_the_sensors_then_the_users(tmp_path):
    mine = tmp_path / "mine.yaml"
    mine.write_text("/**: {ros__parameters: {vehicle: {max_speed: 1}}}")
    exported(tmp_path, "hall", "--sensor=depth", f"--params={mine}")
    config = read_parameters(tmp_path / "parameters_1.yaml")
    assert math.tan(config.sensor.vertical_fov / 2) == pytest.approx(math.tan(0.75) * 100 / 160)
    assert (config.mount.frame, config.mount.x) == ("quadrotor/base_link/depth", 0.1)
    assert config.vehicle.response_time > 0
    assert config.vehicle.max_speed == 1


def test_several_parameter_files_are_laid_over_each_other(tmp_path):
    (tmp_path / "a.yaml").write_text("/**: {ros__parameters: {vehicle: {max_speed: 1, radius: 0.5}}}")
    (tmp_path / "b.yaml").write_text("/**: {ros__parameters: {vehicle: {max_speed: 1.5}}}")
    exported(tmp_path, "hall", f"--params={tmp_path / 'a.yaml'}", f"--params={tmp_path / 'b.yaml'}")
    vehicle = read_parameters(tmp_path / "parameters_1.yaml").vehicle
    assert (vehicle.max_speed, vehicle.radius) == (1.5, 0.5)


def test_the_rover_has_a_laser_on_its_deck_and_a_world_of_its_own(tmp_path):
    sdf = exported(tmp_path, "", "--vehicle=rover")
    bridged = {row["ros_topic_name"]: row for row in yaml.safe_load((tmp_path / "bridge.yaml").read_text())}
    assert set(bridged) == {"/clock", "/raw_odom", "/scan", "/body_cmd_vel"}
    rover = sdf.find("world[@name='depot']/model[@name='rover']")
    assert bridged["/scan"]["gz_topic_name"] == rover.findtext(".//sensor[@name='laser']/topic")
    assert bridged["/body_cmd_vel"]["gz_topic_name"] == rover.findtext("plugin/topic")
    config = read_parameters(tmp_path / "parameters_1.yaml")
    assert (config.sensor.vertical_fov, config.mount.z) == (0, 0.24)
    length, width, _ = map(float, rover.findtext(".//collision[@name='hull']//size").split())
    assert (config.vehicle.length, config.vehicle.width) == (length, width)


def test_parameters_cannot_put_the_quadrotor_on_wheels(tmp_path):
    mine = tmp_path / "mine.yaml"
    mine.write_text("/**: {ros__parameters: {vehicle: {kind: omni}}}")
    result = run("export", f"--params={mine}", "hall", tmp_path)
    assert (result.exit_code, "but Gazebo's quadrotor is a multirotor" in result.output) == (2, True)


def test_a_world_with_a_subject_reports_it_and_is_followed(tmp_path):
    sdf = exported(tmp_path, "park", "--namespace=uav")
    bridged = {row["ros_topic_name"]: row for row in yaml.safe_load((tmp_path / "bridge.yaml").read_text())}
    reported = sdf.findtext("world/include[name='subject']/plugin/odom_topic")
    assert bridged["/uav/subject_odom"]["gz_topic_name"] == reported
    assert read_parameters(tmp_path / "parameters_1.yaml").target.distance == 4

    mine = tmp_path / "mine.yaml"
    mine.write_text("/**: {ros__parameters: {target: {distance: 0}}}")
    result = run("export", f"--params={mine}", "park", tmp_path)
    assert (result.exit_code, "must be more in a world with a subject" in result.output) == (2, True)


def test_an_awkward_path_stays_text(tmp_path, world_file):
    (tmp_path / "a <b> & $name 'c'").mkdir()
    part = world_file(name="a <b> & $name 'c'/part.sdf")
    world = world_file("<include><uri>part.sdf</uri></include>", name="a <b> & $name 'c'/own.sdf")
    assert exported(tmp_path, world).findtext(".//uri") == str(part)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["moon"], "no world 'moon'. Give one of: depot, dock, forest, hall, park, plaza, or the path"),
        (["absent.sdf"], "absent.sdf: No such file"),
        (["--sensor=sonar", "hall"], "no sensor 'sonar'. Give one of: depth, laser, lidar"),
        (["--sensor=laser", "hall"], "a multirotor needs a sensor that sees in 3D"),
        (["--vehicle=../hall", "hall"], "no vehicle '../hall'. Give one of: quadrotor, rover"),
        (["--namespace=a</name>", "hall"], "The namespace is 'a</name>', but must be"),
        (["--namespace=a,a", "hall"], "'a' is taken"),
        (["--namespace=ground", "hall"], "'ground' is taken"),
        (["--namespace=a,b,c", "hall"], "room for 2 of the 3 vehicles"),
        (["--params=absent.yaml", "hall"], "absent.yaml: No such file"),
    ],
)
def test_a_bad_choice_is_refused_and_nothing_written(tmp_path, arguments, message):
    result = run("export", *arguments, tmp_path / "out")
    assert (result.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert message in result.output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<model>", "not valid XML"),
        ('</world><world name="second">', "It has 2 <world"),
        ('<frame name="goal_1"><pose>1 2 nan 0 0 0</pose></frame>', "The pose of goal_1 is '1 2 nan 0 0 0'"),
        ("<physics><max_step_size>0.1</max_step_size></physics>", "max_step_size is '0.1'"),
        ("", "has no frame goal_1. Give --goal"),
    ],
)
def test_a_bad_world_is_refused(world_file, content, message):
    result = run("fly", world_file(content))
    assert result.exit_code == 2
    assert message in result.output


def test_without_gazebo_the_command_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    result = run("fly")
    assert result.exit_code == 2
    assert "gz command is not on PATH. In a clone, `make gazebo`" in result.output


def test_the_rviz_layout_follows_the_namespace():
    layout = yaml.safe_load((share_folder() / "config" / "gazebo.rviz").read_text())["Visualization Manager"]
    topics = {part["Topic"]["Value"] for part in layout["Displays"] + layout["Tools"] if "Topic" in part}
    assert topics == {
        "points",
        "scan",
        "markers",
        "path",
        "setpoint_pose",
        "goal_pose",
        "target",
        "camera_pose",
    }
