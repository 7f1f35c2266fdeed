"""Serves Nav2's names, for as long as no Nav2 runs in the node's namespace."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import nav2_msgs.action
from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from nav2_msgs.srv import ClearEntireCostmap, ManageLifecycleNodes
from std_srvs.srv import Trigger

from camplan_ros.ros.clock import every
from camplan_ros.ros.nav2 import behaviors, navigation, planner
from camplan_ros.ros.nav2.action import Action, Job, Robot, with_fields
from camplan_ros.ros.nav2.speed_limits import SpeedLimits

ACTIONS: dict[str, tuple[str, type[Job]]] = {
    "navigate_to_pose": ("NavigateToPose", navigation.NavigateToPose),
    "navigate_through_poses": ("NavigateThroughPoses", navigation.NavigateThroughPoses),
    "follow_waypoints": ("FollowWaypoints", navigation.FollowWaypoints),
    "follow_gps_waypoints": ("FollowGPSWaypoints", navigation.FollowGpsWaypoints),
    "follow_path": ("FollowPath", navigation.FollowPathJob),
    "compute_path_to_pose": ("ComputePathToPose", planner.ComputePathToPose),
    "spin": ("Spin", behaviors.Spin),
    "backup": ("BackUp", behaviors.BackUp),
    "drive_on_heading": ("DriveOnHeading", behaviors.DriveOnHeading),
    "assisted_teleop": ("AssistedTeleop", behaviors.AssistedTeleop),
}
_SERVERS = "bt_navigator", "controller_server", "planner_server", "behavior_server", "waypoint_follower"
_MANAGER = "lifecycle_manager_navigation"
_STARTUP, _RESUME = 0, 2
_POLL_PERIOD, _LOOK_PERIOD = 0.1, 0.5  # seconds
_DISCOVERY = 2.0  # seconds without a sign of Nav2, before its names are taken


class Nav2Server:
    """`clear` forgets the obstacles. It says that it is active once there is odometry."""

    def __init__(self, robot: Robot, clear: Callable[[], None]) -> None:
        self._robot, self._clear, self._is_up = robot, clear, True
        self._actions: dict[str, Action] = {}
        self._services: list[Any] = []
        self._rival, self._rival_at = "", time.monotonic()
        self._speed_limits = SpeedLimits(robot)
        every(_POLL_PERIOD, robot.node, self._poll)
        every(_LOOK_PERIOD, robot.node, self._look)

    def abort_all(self, why: str) -> None:
        for action in self._actions.values():
            action.abort(why)

    def _is_active(self) -> bool:
        return self._is_up and not self._rival and self._robot.tasks.manager.context is not None

    def _poll(self) -> None:
        self._speed_limits.poll()
        for action in self._actions.values():
            action.poll()

    def _look(self) -> None:
        """The servers go one look after their goals, whose results must be sent first."""
        last, self._rival, logger = self._rival, self._find_rival(), self._robot.node.get_logger()
        if self._rival:
            self._rival_at = time.monotonic()
            self.abort_all(f"Nav2 has started: {self._rival} is there.")
            if last:
                self._withdraw()
            else:
                logger.warning(
                    f"Nav2's actions are not served, since {self._rival} is there. Stop it to use ours."
                )
        elif not self._actions and time.monotonic() - self._rival_at > _DISCOVERY:
            self._serve()
            logger.info("Serving Nav2's actions.")

    def _find_rival(self) -> str:
        node = self._robot.node
        for name, namespace in node.get_node_names_and_namespaces():
            if namespace == node.get_namespace() and name in (*_SERVERS, _MANAGER):
                return f"the node {name}"
        for name in ACTIONS:
            offers = node.get_publishers_info_by_topic(node.resolve_topic_name(f"{name}/_action/status"))
            if len(offers) > (name in self._actions) and any(
                each.node_name != node.get_name() for each in offers
            ):
                return f"another server of {name}"
        return ""

    def _serve(self) -> None:
        for name, (kind_name, job) in ACTIONS.items():
            if kind := getattr(nav2_msgs.action, kind_name, None):
                self._actions[name] = Action(self._robot, name, kind, job, self._is_active)
        one, other = self._actions["navigate_to_pose"], self._actions["navigate_through_poses"]
        one.rival, other.rival = other, one
        services: list[tuple[Any, str, Callable[[Any, Any], Any]]] = [
            *((GetState, f"{name}/get_state", self._get_state) for name in _SERVERS),
            *(
                (ClearEntireCostmap, f"{it}_costmap/clear_entirely_{it}_costmap", self._on_clear)
                for it in ("local", "global")
            ),
            (
                Trigger,
                f"{_MANAGER}/is_active",
                lambda _, answer: with_fields(answer, success=self._is_active()),
            ),
            (ManageLifecycleNodes, f"{_MANAGER}/manage_nodes", self._manage),
        ]
        self._services = [self._robot.node.create_service(*each) for each in services]

    def _withdraw(self) -> None:
        while self._actions:
            self._actions.popitem()[1].destroy()
        while self._services:
            self._robot.node.destroy_service(self._services.pop())

    def _get_state(self, _request: Any, answer: Any) -> Any:
        active, inactive = (State.PRIMARY_STATE_ACTIVE, "active"), (State.PRIMARY_STATE_INACTIVE, "inactive")
        answer.current_state.id, answer.current_state.label = active if self._is_active() else inactive
        return answer

    def _on_clear(self, _request: Any, answer: Any) -> Any:
        self._clear()
        return with_fields(answer, success=True)

    def _manage(self, request: Any, answer: Any) -> Any:
        self._is_up = request.command in (_STARTUP, _RESUME)
        if not self._is_up:
            self.abort_all("Navigation was paused or shut down.")
        return with_fields(answer, success=True)
