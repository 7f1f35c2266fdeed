"""The way from a tick to the routing process and back, without the node."""

import os
import signal
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

import mazes
from rig import COMPILE_TIME
from ros_messages import odometry

from camplan_ros import Config, VehicleState
from camplan_ros.control.controller import Controller
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.tasks import Tasks
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.ros.node import routing_process
from camplan_ros.ros.node.routing_process import Epoch, RouteClient, RouteQuery, RoutingProcess
from camplan_ros.ros.node.routing_worker import RouteServer
from camplan_ros.routers.route_request import RouteRequest
from camplan_ros.world.prior_map import PriorMap
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

BLIND = {"sensor.required": False, "fence.min_z": 0.6, "fence.max_z": 2.4}
AT_START = VehicleState(np.array(mazes.START), np.zeros(3))


class Log(list):
    info = warning = error = list.append


def until(condition):
    deadline = time.monotonic() + COMPILE_TIME
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_trouble_is_told_once_a_task_a_reset_voids_replies_and_restarts_end(tmp_path, monkeypatch):
    monkeypatch.setattr(routing_process, "_SPEC", routing_process._SPEC._replace(most_restarts=1))
    file = mazes.saved(tmp_path / "maze.obj", mazes.walls(mazes.SHORT_WAY))
    controller, log = (
        Controller(Config.from_dict(BLIND | {"map.file": file, "vehicle.max_speed": 0.2})),
        Log(),
    )
    with closing(RoutingProcess(controller.config.map, log)) as process:
        routing, ticks = RouteClient(process, log), iter(np.arange(0, 1000, 0.02))

        def consult(goal, tasks):
            controller.set_target(goal, 0.0)
            answered = process.answer
            while process.query is None:
                controller.step(Snapshot.empty(), AT_START, now := next(ticks))
                routing.ask(controller.global_route, tasks, now)
            until(lambda: process.answer is not answered)
            routing.deliver(controller.global_route, tasks)
            process.query = None

        walled_in = (12.5, 12.5, 1.5)
        for tasks, warnings in ((1, 1), (1, 1), (2, 2)):
            consult(walled_in, tasks)
            assert sum("The map shows no route" in line for line in log) == warnings

        consult(mazes.GOAL, 3)
        assert len(controller.global_route._reply.waypoints) > 2
        routing.forget()
        routing.deliver(controller.global_route, 3)
        assert process.answer and controller.global_route._reply.goal is None

        Path(file).unlink()
        os.kill(process.pid, signal.SIGKILL)
        until(lambda: "given up" in process.fault)
        assert "cannot read map.file" in process.health["map_trouble"]
        assert (process.health["map"], process.answer) == ("down", None)


def test_a_router_that_raises_says_so_and_rests_until_the_next_task():
    server, config = (
        RouteServer(PriorMap.of_triangles(mazes.triangles(mazes.walls()))),
        Config.from_dict(BLIND),
    )
    sound = RouteRequest(Space.of(Snapshot.empty(), config), config, 0.0, mazes.START, mazes.GOAL, np.eye(4))
    failure = server.answer(RouteQuery(Epoch(0, 1), sound._replace(map_from_world=np.eye(2))))
    assert failure.failed and "The router failed" in failure.reply.trouble
    assert "Error(" in failure.reply.trouble and ".py:" in failure.reply.trouble
    assert server.answer(RouteQuery(Epoch(0, 1), sound)) is failure
    assert len(server.answer(RouteQuery(Epoch(0, 2), sound)).reply.waypoints) > 2


@pytest.mark.parametrize("frame", ["", "odom", "odom_level"])
def test_tilted_odometry_places_the_map_as_it_does_the_fence(frame):
    parameters = {"odometry.pitch": 0.3, "map.file": "a.obj", "map.frame": frame, "fence.frame": frame}
    config = Config.from_dict(parameters)
    history, controller = OdometryHistory(config.odometry), Controller(config)
    history.add(odometry(1.0, (0, 0, 1)), 1.0)
    tasks = Tasks(controller, history, Frames(TransformTree(lambda: 0.0), history))
    assert tasks.place(1.0, 1.0, None) is None
    controller.step(Snapshot.empty(), history.state(), 1.0)
    world_from_map = np.linalg.inv(controller.global_route.request.map_from_world)
    assert world_from_map == pytest.approx(history.levelling if frame == "odom" else np.eye(4))
    assert world_from_map == pytest.approx(controller.manager.world_from_fence)
