import time

import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from geometry_msgs.msg import Quaternion, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry

from camplan_ros.ros.clock import header_at
from camplan_ros.ros.gazebo.autopilot import Autopilot, in_body_frame
from camplan_ros.ros.gazebo.vehicle import SdfVehicle
from camplan_ros.ros.loopback import private_network
from camplan_ros.ros.simulator.vehicle_node import private_node


@pytest.mark.parametrize("angles", [(0, 0, 0), (2.0, 0.4, 0), (-1.0, -0.3, 0.5)])
def test_the_velocity_in_the_world_does_not_depend_on_the_tilt(angles):
    attitude, heading = Rotation.from_euler("ZYX", angles), Rotation.from_euler("Z", angles[0])
    level = Twist(linear=Vector3(x=2.0, y=-1.0, z=0.5), angular=Vector3(z=0.7))
    body = in_body_frame(level, Quaternion(**dict(zip("xyzw", attitude.as_quat().tolist(), strict=True))))
    assert attitude.apply([body.linear.x, body.linear.y, body.linear.z]) == pytest.approx(
        heading.apply([2, -1, 0.5])
    )
    assert body.angular.z == 0.7


def test_the_rover_is_stopped_when_cmd_vel_falls_silent():
    def spin_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "It never happened."
            executor.spin_once(0.02)

    with private_network(), private_node("test") as (node, executor):
        autopilot, heard = Autopilot(node, SdfVehicle("rover")), []
        listener = node.create_subscription(Twist, "body_cmd_vel", heard.append, 10)
        odometry = node.create_publisher(Odometry, "raw_odom", 10)
        commands = node.create_publisher(TwistStamped, "cmd_vel", 10)
        spin_until(lambda: odometry.get_subscription_count() and commands.get_subscription_count())
        spin_until(lambda: node.count_publishers(listener.topic_name))
        odometry.publish(Odometry(header=header_at(1.0, "odom")))
        spin_until(lambda: autopilot.time == 1)
        commands.publish(TwistStamped(twist=Twist(linear=Vector3(x=1.0))))
        spin_until(lambda: heard)
        odometry.publish(Odometry(header=header_at(1.6, "odom")))
        spin_until(lambda: len(heard) == 2)
    assert [twist.linear.x for twist in heard] == [1, 0]
