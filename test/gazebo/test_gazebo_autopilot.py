import pytest
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from geometry_msgs.msg import Quaternion, Twist, Vector3

from camplan_ros.ros.gazebo.autopilot import in_body_frame


@pytest.mark.parametrize("angles", [(0, 0, 0), (2.0, 0.4, 0), (-1.0, -0.3, 0.5)])
def test_the_velocity_in_the_world_does_not_depend_on_the_tilt(angles):
    attitude, heading = Rotation.from_euler("ZYX", angles), Rotation.from_euler("Z", angles[0])
    level = Twist(linear=Vector3(x=2.0, y=-1.0, z=0.5), angular=Vector3(z=0.7))
    body = in_body_frame(level, Quaternion(**dict(zip("xyzw", attitude.as_quat().tolist(), strict=True))))
    assert attitude.apply([body.linear.x, body.linear.y, body.linear.z]) == pytest.approx(
        heading.apply([2, -1, 0.5])
    )
    assert body.angular.z == 0.7
