import os
import signal
from contextlib import closing

from ros_messages import spin_until

from camplan_ros.config import Config
from camplan_ros.ros.node import perception_process
from camplan_ros.ros.node.perception_process import PerceptionProcess, PerceptionSetup


def test_a_hung_process_is_replaced(ros_node, monkeypatch):
    monkeypatch.setattr(perception_process, "_LONGEST_SILENCE", 2.0)
    setup = PerceptionSetup(Config(), "camplan", "/", topics={}, use_sim_time=False)
    with closing(PerceptionProcess(setup, [], ros_node.get_logger())) as perception:
        spin_until(ros_node, lambda: perception.has_run or perception.fault, patience=900)
        hung = perception.pid
        os.kill(hung, signal.SIGSTOP)
        spin_until(ros_node, lambda: "hung for 2 s" in perception.fault)
        spin_until(ros_node, lambda: not perception.fault)
        assert perception.pid != hung


def test_a_process_that_cannot_be_spawned_is_reported(ros_node, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "no_python"))
    setup = PerceptionSetup(Config(), "camplan", "/", topics={}, use_sim_time=False)
    with closing(PerceptionProcess(setup, [], ros_node.get_logger())) as perception:
        spin_until(ros_node, lambda: perception.fault)
        assert "cannot start" in perception.fault and "no_python" in perception.fault
