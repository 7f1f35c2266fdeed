import subprocess
import sys

from camplan_ros.ros.loopback import confined, loopback_environment


def test_every_way_to_the_network_is_closed(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_STATIC_PEERS", "localhost")
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "localhost")
    monkeypatch.setenv("ROS_DISTRO", "humble")
    environment = loopback_environment()
    assert environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert environment["ROS_LOCALHOST_ONLY"] == "1"
    assert not {"ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"} & set(environment)


def test_a_middleware_that_ignores_the_range_gives_way_to_the_default():
    assert "RMW_IMPLEMENTATION" not in confined({"RMW_IMPLEMENTATION": "rmw_zenoh_cpp"})
    assert "RMW_IMPLEMENTATION" in confined({"RMW_IMPLEMENTATION": "rmw_cyclonedds_cpp"})


def test_no_profile_of_fast_dds_is_read_not_even_from_the_working_directory():
    environment = confined({"FASTRTPS_DEFAULT_PROFILES_FILE": "robot.xml", "ROS_DISTRO": "humble"})
    assert "FASTRTPS_DEFAULT_PROFILES_FILE" not in environment
    assert environment["SKIP_DEFAULT_XML"] == "1"


def test_the_domain_is_never_the_users_own(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "220")
    assert "220" not in {loopback_environment()["ROS_DOMAIN_ID"] for _ in range(200)}


def test_a_domain_in_use_is_not_drawn_by_another_process():
    drawing = (
        "from camplan_ros.ros.loopback import loopback_environment\n"
        "for _ in range(200): print(loopback_environment()['ROS_DOMAIN_ID'])"
    )
    ours = loopback_environment()["ROS_DOMAIN_ID"]
    theirs = subprocess.check_output([sys.executable, "-c", drawing], text=True).split()
    assert len(set(theirs)) > 3
    assert ours not in theirs
