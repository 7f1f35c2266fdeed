"""Requests that pile up behind a busy node are all carried out, in the order of their sending."""

import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from geometry_msgs.msg import PoseStamped
from rclpy.qos import QoSProfile
from ros_messages import target
from std_srvs.srv import Trigger

DEEP = QoSProfile(depth=100)  # so that the sender loses none


@contextmanager
def held_up(rig):
    """The node is suspended, so all that is sent meanwhile waits for it together."""
    rig.process.send_signal(signal.SIGSTOP)
    try:
        rig.until(lambda: "T (stopped)" in Path(f"/proc/{rig.process.pid}/status").read_text())
        yield
    finally:
        rig.process.send_signal(signal.SIGCONT)


def test_requests_sent_back_to_back_are_all_carried_out_in_order(start):
    rig = start()
    rig.until_ready()
    goals = rig.node.create_publisher(PoseStamped, "/drone/target", DEEP)
    names = "pause", "resume", "cancel"
    clients = {name: rig.node.create_client(Trigger, f"/drone/{name}", qos_profile=DEEP) for name in names}
    rig.ask(goals, target((-500, 0, 1.5)))

    def send(*requests):
        """Each is a service's name, or a goal's x. Waits until all are carried out."""
        count = int(rig.status["requests"]) + sum(each not in ("pause", "resume") for each in requests)
        answers = []
        with held_up(rig):
            for each in requests:
                if each in clients:
                    answers.append(clients[each].call_async(Trigger.Request()))
                else:
                    goals.publish(target((each, 0, 1.5)))
        rig.until(lambda: all(answer.done() for answer in answers) and rig.status["requests"] == str(count))

    rig.until(lambda: all(client.service_is_ready() for client in clients.values()))
    for name in names:  # An answer shows that the node has found the client, too.
        rig.until(clients[name].call_async(Trigger.Request()).done)
    rig.until(lambda: rig.status["requests"] == "2")

    send("resume", "pause", "cancel", -7)
    assert (rig.status["task"], rig.status["x"]) == ("goal", "-7.0")
    rig.until(lambda: rig.status["status"] == "PAUSED")
    send(*["pause", "resume"] * 30, *range(-10, -40, -1), "cancel")
    assert rig.status["task"] == "none"
    assert "paused" not in rig.call("cancel").message
