"""What the Gazebo vehicle's autopilot makes of Gazebo's odometry. This needs no Gazebo."""

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from nav_msgs.msg import Odometry
from ros_messages import odometry, spin_until

from camplan_ros.ros.gazebo.autopilot import Autopilot
from camplan_ros.ros.gazebo.vehicle import SdfVehicle


def test_a_spike_in_the_turn_rate_is_replaced_by_the_last_sound_one(ros_node):
    Autopilot(ros_node, SdfVehicle())
    raw, heard = ros_node.create_publisher(Odometry, "raw_odom", 10), []
    ros_node.create_subscription(Odometry, "odom", heard.append, 10)
    spin_until(ros_node, raw.get_subscription_count)
    for stamp, rate in enumerate([1.2, -147.7, -147.7, 1.0], 1):
        message = odometry(float(stamp))
        message.twist.twist.angular.z = rate
        raw.publish(message)
    spin_until(ros_node, lambda: len(heard) == 4)
    assert [message.twist.twist.angular.z for message in heard] == [1.2, 1.2, 1.2, 1.0]
