import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from ros_messages import cloud, spin_until, target
from sensor_msgs.msg import PointCloud2

from camplan_ros.errors import CamplanError
from camplan_ros.ros.inputs import subscription as inputs
from camplan_ros.ros.inputs.subscription import Input

BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def subscribed_as(node, topic):
    return [
        (i.qos_profile.reliability, i.qos_profile.durability)
        for i in node.get_subscriptions_info_by_topic(topic)
    ]


def test_reliability_follows_the_publishers(ros_node):
    taken = []
    Input(ros_node, PointCloud2, "points", taken.append)
    for qos in (RELIABLE, BEST_EFFORT):
        publisher = ros_node.create_publisher(PointCloud2, "points", qos)
        wanted = [(qos.reliability, DurabilityPolicy.VOLATILE)]
        spin_until(ros_node, lambda wanted=wanted: subscribed_as(ros_node, "/points") == wanted)
    spin_until(ros_node, lambda: publisher.publish(cloud([[1, 2, 3]])) or taken)
    assert taken[0].width == 1


def test_no_subscription_is_made_while_a_publisher_that_has_gone_may_be_closing(ros_node, monkeypatch):
    monkeypatch.setattr(inputs, "_CLOSING_TIME", 3600.0)
    publisher = ros_node.create_publisher(PointCloud2, "points", RELIABLE)
    source, wanted = (
        Input(ros_node, PointCloud2, "points", list),
        [(RELIABLE.reliability, DurabilityPolicy.VOLATILE)],
    )
    spin_until(ros_node, lambda: subscribed_as(ros_node, "/points") == wanted)
    ros_node.destroy_publisher(publisher)
    spin_until(ros_node, lambda: source.trouble == "Nothing publishes /points.")
    assert subscribed_as(ros_node, "/points") == wanted


def test_a_latched_command_is_fetched_but_never_comes_back(ros_node):
    taken = []
    ros_node.create_publisher(PoseStamped, "target", LATCHED).publish(target((1, 0, 0)))
    source = Input(ros_node, PoseStamped, "target", taken.append, command=True)
    spin_until(ros_node, lambda: taken)
    visitor = ros_node.create_publisher(PoseStamped, "target", RELIABLE)
    spin_until(ros_node, lambda: visitor.publish(target((2, 0, 0))) or taken[-1].pose.position.x == 2)
    ros_node.destroy_publisher(visitor)
    spin_until(ros_node, lambda: len(source._publishers) == 1)
    spin_until(ros_node, lambda: subscribed_as(ros_node, "/target"))
    assert subscribed_as(ros_node, "/target") == [(ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE)]


@pytest.mark.parametrize(
    ("kind", "explanation"),
    [(PointCloud2, "fastdds_large_clouds.xml"), (PoseStamped, "carries geometry_msgs/msg/PoseStamped")],
)
def test_silence_is_explained(ros_node, monkeypatch, capfd, kind, explanation):
    monkeypatch.setattr(inputs, "_PATIENCE", 0.1)
    source = Input(ros_node, PointCloud2, "points", print)
    assert source.trouble == "Nothing publishes /points."
    context = rclpy.Context()
    rclpy.init(args=[], context=context)
    other = rclpy.create_node("driver", context=context)
    other.create_publisher(kind, "points", BEST_EFFORT)
    spin_until(ros_node, lambda: explanation in source.trouble)
    other.destroy_node()
    context.shutdown()
    assert capfd.readouterr().err.count(explanation) == 1


def test_each_fault_is_warned_of_once_in_a_while(ros_node, capfd):
    source = Input(ros_node, PointCloud2, "points", print)
    for count in range(20):
        source.refuse(CamplanError(f"It has {count} points."))
        source.refuse(CamplanError("It is truncated."))
    assert capfd.readouterr().err.count("Dropped a message on /points.") == 2
    assert source.refused == 40
