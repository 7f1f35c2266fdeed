"""Nav2's actions, services and filters on the real node, by plain rclpy clients."""

import math

import numpy as np
import pytest

pytest.importorskip("nav2_msgs", reason="needs nav2_msgs: run make test")

from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from lifecycle_msgs.srv import GetState
from nav2_msgs import action
from nav2_msgs.msg import CostmapFilterInfo, SpeedLimit
from nav2_msgs.srv import ClearEntireCostmap, ManageLifecycleNodes
from nav_msgs.msg import OccupancyGrid
from rclpy.action import ActionClient
from rclpy.node import Node
from rig import LATCHED, START
from ros_messages import grid, route, target, transform
from rover import DIFFERENTIAL, POST, Rover
from std_msgs.msg import Empty

from camplan_ros.ros.nav2.server import ACTIONS

SUCCEEDED, CANCELED, ABORTED = (
    GoalStatus.STATUS_SUCCEEDED,
    GoalStatus.STATUS_CANCELED,
    GoalStatus.STATUS_ABORTED,
)


class Goal:
    def __init__(self, rig, name, **fields):
        kind = getattr(action, ACTIONS[name][0])
        clients = vars(rig).setdefault("action_clients", {})
        client = clients[name] = clients.get(name) or ActionClient(rig.node, kind, f"{rig.namespace}/{name}")
        rig.until(client.server_is_ready)
        self.rig, self.feedback = rig, []
        sent = client.send_goal_async(kind.Goal(**fields), lambda each: self.feedback.append(each.feedback))
        rig.until(sent.done)
        self.handle = sent.result()

    def end(self):
        """Its status and error code. `result` is then set."""
        ending = self.handle.get_result_async()
        self.rig.until(ending.done)
        self.result = ending.result().result
        return ending.result().status, self.result.error_code


def active(rig):
    rig.until_ready()
    rig.until(lambda: rig.call("bt_navigator/get_state", GetState).current_state.label == "active")
    return rig


@pytest.fixture
def rover(start):
    return active(start(*DIFFERENTIAL, "-p", "mission.timeout:=4", kind=Rover))


def several(*poses):
    kind = type(action.NavigateThroughPoses.Goal().poses)
    return list(poses) if kind is list else kind(goals=list(poses))


def test_goals_in_the_map_succeed_fail_replace_each_other_and_are_cancelled(rover, tf):
    assert Goal(rover, "navigate_to_pose", pose=target((1, 0, 0), "map")).end() in (
        (ABORTED, 9002),
        (ABORTED, 102),
    )
    tf.fix(transform("map", "odom", (10, 0, 0)))
    rover.wait_for("setpoint", 50)
    goal = Goal(rover, "navigate_to_pose", pose=target((10.5, -1, 0), "map", yaw=3.0))
    assert goal.end() == (SUCCEEDED, 0)
    assert (*rover.pose[:2], math.cos(rover.pose[2] - 3)) == pytest.approx((0.5, -1, 1), abs=0.16)
    first, last = goal.feedback[0], goal.feedback[-1]
    assert (last.current_pose.header.frame_id, last.current_pose.pose.position.x > 10) == ("map", True)
    assert first.distance_remaining > 0.8 > 0.2 > last.distance_remaining

    old = Goal(rover, "navigate_to_pose", pose=target((-50, -1, 0)))
    rover.until_speed(1)
    since, new = len(rover.commands), Goal(rover, "navigate_to_pose", pose=target((-60, -1, 0)))
    assert old.end()[0] == ABORTED
    assert Goal(rover, "navigate_through_poses", poses=several(target((0, 0, 0)))).end()[0] == ABORTED
    assert rover.commands[since:, 0].min() > 0.3
    new.handle.cancel_goal_async()
    assert new.end()[0] == CANCELED
    rover.until_silent()

    rover.pose, inside = (0.5, -1.0, 0.0), target((*POST[:2], 0))
    rover.wait_for("setpoint", 50)
    assert Goal(rover, "navigate_to_pose", pose=inside).end() in ((ABORTED, 206), (ABORTED, 208))


def test_waypoints_are_listed_when_missed_and_a_computed_path_is_followed(rover):
    assert Goal(rover, "follow_waypoints").end()[0] == ABORTED
    goal = Goal(rover, "follow_waypoints", poses=[target((*POST[:2], 0)), target((0, 0, 0))])
    assert goal.end() == (SUCCEEDED, 0)
    assert [getattr(each, "waypoint_index", 0) for each in goal.result.missed_waypoints] == [0]
    assert {each.current_waypoint for each in goal.feedback} == {0, 1}

    goal = Goal(rover, "compute_path_to_pose", goal=target((3, 0, 0)))
    assert goal.end() == (SUCCEEDED, 0)
    points = np.array([(each.pose.position.x, each.pose.position.y) for each in goal.result.path.poses])
    assert (np.hypot(*(points - POST[:2]).T).min() > POST[2] + 0.15, *points[-1]) == (True, 3, 0)
    assert Goal(rover, "follow_path", path=goal.result.path).end() == (SUCCEEDED, 0)
    assert math.dist(rover.pose[:2], (3, 0)) < 0.16
    assert Goal(rover, "follow_path", path=route([])).end() == (ABORTED, 103)
    assert Goal(rover, "compute_path_to_pose", goal=target((1e6, 0, 0))).end() == (ABORTED, 204)


def test_behaviors_end_by_their_amount_their_time_or_an_obstacle(rover):
    assert Goal(rover, "drive_on_heading", target=Point(x=3.0), speed=0.5).end() == (ABORTED, 723)
    blocked_at = rover.pose[0]
    assert Goal(rover, "backup", target=Point(x=0.3), speed=0.2).end() == (SUCCEEDED, 0)
    assert rover.pose[0] == pytest.approx(blocked_at - 0.3, abs=0.06)
    assert Goal(rover, "backup", target=Point(y=0.3), speed=0.2).end() == (ABORTED, 713)
    assert Goal(rover, "spin", target_yaw=-1.5).end() == (SUCCEEDED, 0)
    assert rover.pose[2] == pytest.approx(-1.5, abs=0.15)
    assert Goal(rover, "spin", target_yaw=50.0, time_allowance=Duration(sec=1)).end() == (ABORTED, 701)
    teleop = Goal(rover, "assisted_teleop")
    rover.send(rover.node.create_publisher(Empty, "/rover/preempt_teleop", 1), Empty())
    assert teleop.end() == (SUCCEEDED, 0)


def test_a_drone_keeps_its_height_and_obeys_speed_limits_and_a_speed_mask(start):
    rig = active(start())
    info = CostmapFilterInfo(type=2, filter_mask_topic="slow", multiplier=0.01)
    rig.node.create_publisher(CostmapFilterInfo, "/drone/speed_costmap_filter_info", LATCHED).publish(info)
    rig.node.create_publisher(OccupancyGrid, "/drone/slow", LATCHED).publish(grid([(-6, -3, -9, 9)], 50))
    rig.send(
        rig.node.create_publisher(SpeedLimit, "/drone/speed_limit", 1),
        SpeedLimit(percentage=True, speed_limit=50.0),
    )
    rig.wait_for("setpoint", 50)
    goal = Goal(rig, "navigate_through_poses", poses=several(target((-2, 0, 0)), target((-5.5, 0, 0))))
    assert goal.end() == (SUCCEEDED, 0)
    positions, velocities, _ = rig.flown()
    assert 0.9 < -velocities[:, 0].min() < 1.02
    assert -velocities[positions[:, 0] < -4.2, 0].min() < 0.52
    assert np.abs(positions[:, 2] - START[2]).max() < 0.1


def test_it_clears_pauses_and_gives_way_to_a_real_nav2(rover):
    rover.until(lambda: int(rover.diagnostics["spheres"]) > 0)
    rover.next_scan = None
    rover.wait_for("setpoint", 15)
    rover.call("local_costmap/clear_entirely_local_costmap", ClearEntireCostmap)
    rover.until(lambda: rover.diagnostics["spheres"] == "0")
    rover.next_scan = rover.scan

    rover.call("lifecycle_manager_navigation/manage_nodes", ManageLifecycleNodes, command=1)
    assert not rover.call("lifecycle_manager_navigation/is_active").success
    assert not Goal(rover, "spin", target_yaw=1.0).handle.accepted
    rover.call("lifecycle_manager_navigation/manage_nodes", ManageLifecycleNodes, command=2)

    goal = Goal(rover, "spin", target_yaw=500.0)
    rival = Node("controller_server", namespace="/rover", context=rover.node.context)
    assert goal.end()[0] == ABORTED
    rover.until(lambda: not any(each.server_is_ready() for each in rover.action_clients.values()))
    rival.destroy_node()
    assert Goal(rover, "spin", target_yaw=0.2).end() == (SUCCEEDED, 0)
