import time

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from rclpy.duration import Duration
from std_msgs.msg import Int32

from camplan_ros.ros.clock import every
from camplan_ros.ros.node.executor import HOUSEKEEPING_PERIOD, LowOverheadExecutor


@pytest.fixture
def executor(ros_node):
    executor = LowOverheadExecutor(ros_node)
    yield executor
    executor.shutdown()


@pytest.mark.parametrize("is_ticking", [True, False])
def test_housekeeping_runs_but_only_now_and_then(ros_node, executor, is_ticking):
    calls, began = [], time.monotonic()
    every(0.001, ros_node, lambda: calls.append(time.monotonic()))
    if is_ticking:
        ros_node.create_timer(0.001, lambda: None)
    while len(calls) < 5 and time.monotonic() < began + 30:
        executor.spin_once(HOUSEKEEPING_PERIOD)
    assert len(calls) == 5
    assert calls[-1] - began >= 4 * HOUSEKEEPING_PERIOD


def test_catching_up_empties_a_queue_and_hides_no_error(ros_node, executor):
    heard, publisher = [], ros_node.create_publisher(Int32, "numbers", 50)
    ros_node.create_subscription(Int32, "numbers", lambda message: heard.append(message.data), 50)
    deadline = time.monotonic() + 30
    while not publisher.get_subscription_count() and time.monotonic() < deadline:
        time.sleep(0.01)
    for number in range(40):
        publisher.publish(Int32(data=number))
    assert publisher.wait_for_all_acked(Duration(seconds=30))
    executor.catch_up(5)
    assert len(heard) == 5
    executor.catch_up(100)
    assert heard == list(range(40))
    ros_node.create_timer(0.001, lambda: 1 / 0)
    time.sleep(0.01)
    with pytest.raises(ZeroDivisionError):
        executor.catch_up(1)
