"""Subscribes to the setpoint topic. Put your controller where this prints.

python3 examples/print_setpoints.py --ros-args -r __ns:=/drone
"""

import contextlib
import math

import rclpy
from rclpy.executors import ExternalShutdownException
from trajectory_msgs.msg import MultiDOFJointTrajectory


def follow(setpoint: MultiDOFJointTrajectory) -> None:
    now = setpoint.points[0]  # The others look up to a second ahead.
    position, rotation = now.transforms[0].translation, now.transforms[0].rotation
    velocity = now.velocities[0].linear
    print(
        f"in {setpoint.header.frame_id}: at ({position.x:.2f}, {position.y:.2f}, {position.z:.2f}) m, "
        f"moving ({velocity.x:.2f}, {velocity.y:.2f}, {velocity.z:.2f}) m/s, "
        f"heading {2 * math.atan2(rotation.z, rotation.w):.2f} rad",
        flush=True,
    )


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("print_setpoints")
    node.create_subscription(MultiDOFJointTrajectory, "setpoint", follow, 1)  # Only the newest matters.
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
