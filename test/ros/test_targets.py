import math

import numpy as np
import pytest
from ros_messages import route, target

from camplan_ros.errors import CamplanError
from camplan_ros.messages.tasks import FramedRoute, goal_of, route_of


def test_only_a_route_that_is_flat_at_zero_keeps_the_height():
    assert route_of(route([(1, 0, 0), (2, 0, 0)]), use_heading=False).keeps_height
    assert not route_of(route([(1, 0, 0), (2, 0, 0.5)]), use_heading=False).keeps_height


def test_the_height_is_kept_in_a_frame_whose_z_points_down():
    world_from_frame = np.diag([1.0, -1, -1, 1])
    world_from_frame[2, 3] = 10
    goal = goal_of(target((1, 2, 0)), use_heading=False, keeps_height=True)
    assert goal.at_height(1.5, world_from_frame).waypoints.tolist() == [[1, 2, 8.5]]


def test_a_route_is_joined_near_its_start_and_never_where_it_comes_back():
    there_and_back = [(x, 0, 0) for x in range(6)] + [(x, 0.2, 0) for x in range(5, -1, -1)]
    planned = route_of(route(there_and_back), use_heading=False)
    joined = planned.joined_at(np.array([1.1, 0.2, 0]))
    assert joined.waypoints.tolist() == planned.waypoints[1:].tolist()
    first = FramedRoute("route", planned)
    assert FramedRoute("route", joined).replans(first)
    assert not FramedRoute("route", route_of(route(there_and_back[:-1]), use_heading=False)).replans(first)


def test_a_bad_route_is_refused_with_the_reason():
    mixed = route([(1, 0, 1), (2, 0, 1)])
    mixed.poses[1].header.frame_id = "map"
    for message, complaint in [
        (route([]), "no poses"),
        (route([(1, 0, 1), (math.inf, 0, 1)]), "Waypoint 1"),
        (route([(1, 0, 1)], frame=""), "frame_id is empty"),
        (mixed, r"frames \['map', 'odom'\]"),
    ]:
        with pytest.raises(CamplanError, match=complaint):
            route_of(message, use_heading=False)


def test_an_orientation_is_judged_only_where_it_is_used():
    message = target((1, 2, 3))
    message.pose.orientation.w = 0.0
    assert goal_of(message, use_heading=False, keeps_height=False).yaw is None
    with pytest.raises(CamplanError, match=r"unit quaternion.*target\.use_heading"):
        goal_of(message, use_heading=True, keeps_height=False)
