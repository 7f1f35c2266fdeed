"""Takes off, visits some goals and lands, waiting on the status topic after each step.

It exits with 1 if a step does not end where it should. docs/missions.md does the same from a file.

python3 examples/mission.py --ros-args -r __ns:=/drone -p frame:=map
"""

import sys
from collections.abc import Callable

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.client import Client
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_srvs.srv import Trigger

GOALS = [(5.0, 0.0), (5.0, -2.0)]  # x and y in metres, flown at the height of the take-off


class Mission(Node):
    def __init__(self) -> None:
        super().__init__("mission")
        self.frame: str = self.declare_parameter("frame", "odom").value
        self.status: dict[str, str] = {}
        self.is_ready = False
        self.goals = self.create_publisher(PoseStamped, "goal_pose", 1)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(DiagnosticStatus, "status", self.take_status, latched)

    def take_status(self, message: DiagnosticStatus) -> None:
        print(f"  {message.message}", flush=True)
        self.status = {pair.key: pair.value for pair in message.values}
        self.is_ready = message.level != DiagnosticStatus.ERROR

    def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            rclpy.spin_once(self, timeout_sec=0.1)

    def call(self, service: str) -> str:
        client: Client = self.create_client(Trigger, service)
        client.wait_for_service()
        return self.carry_out(lambda: client.call_async(Trigger.Request()))

    def fly_to(self, x: float, y: float) -> str:
        goal = PoseStamped()
        goal.header.frame_id, goal.pose.position.x, goal.pose.position.y = self.frame, x, y
        self.wait_until(self.goals.get_subscription_count)
        return self.carry_out(lambda: self.goals.publish(goal))

    def carry_out(self, send: Callable[[], object]) -> str:
        """Send a request, and return the status that it ends in."""
        # Until the count has risen, the status still tells of the last task.
        ours = int(self.status["requests"]) + 1
        send()
        self.wait_until(lambda: int(self.status["requests"]) >= ours)
        if self.status["refusal"]:
            sys.exit(f"Refused: {self.status['refusal']}")
        self.wait_until(lambda: self.status["finished"] == "true" or self.is_overruled(ours))
        if self.is_overruled(ours):
            sys.exit("The task was cancelled or replaced.")
        if self.status["status"] not in ("ARRIVED", "LANDED"):
            sys.exit(f"The task ended as {self.status['status']}.")
        return self.status["status"]

    def is_overruled(self, request: int) -> bool:
        return int(self.status["requests"]) != request or self.status["task"] == "none"


def main() -> None:
    rclpy.init()
    mission = Mission()
    mission.wait_until(lambda: mission.is_ready)
    print("take-off:", mission.call("takeoff"))
    for x, y in GOALS:
        print(f"goal ({x:g}, {y:g}):", mission.fly_to(x, y))
    print("landing:", mission.call("land"))


if __name__ == "__main__":
    main()
