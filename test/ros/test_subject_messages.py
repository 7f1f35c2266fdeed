"""Messages about subjects are read, refused with the reason, and placed at their own stamp."""

import array
import math

import numpy as np
import pytest
from ros_messages import cloud, odometry, subjects, target

from camplan_ros import Config, VehicleState
from camplan_ros.control.controller import Controller
from camplan_ros.errors import CamplanError
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.subjects import SubjectQueue, update_of_cloud, update_of_pose
from camplan_ros.ros.inputs.tf import TfListener
from camplan_ros.world.snapshot import Snapshot

NOW = 100.0


@pytest.mark.parametrize("id_type", ["u2", "u4", "f4"])
def test_an_id_may_be_of_any_number_type(id_type):
    update = update_of_cloud(subjects([(1, 2, 3, 7, 0.5), (4, 5, 6, 300, 2)], id_type=id_type), NOW)
    assert (update.names, update.interests, update.stamp) == (["7", "300"], [0.5, 2], NOW)
    assert update.positions.tolist() == [[1, 2, 3], [4, 5, 6]]


def test_interest_is_optional_and_an_empty_cloud_tells_of_nobody():
    message = subjects([(1, 2, 3, 2**32 - 1, 9)])
    message.fields.pop()
    update = update_of_cloud(message, NOW)
    assert (update.names, update.interests) == (["4294967295"], [1])
    assert update_of_cloud(subjects([]), NOW).names == []


def truncated():
    message = subjects([(1, 2, 3, 7, 1)])
    message.data = array.array("B", message.data[:-1])
    return message


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        (cloud([(1, 2, 3)]), "no field 'id'"),
        (truncated(), "truncated"),
        (subjects([(1, math.nan, 3, 7, 1)]), r"Subject 7 is \(1, nan, 3\)"),
        (subjects([(1, 2, 3, 7, math.inf)]), "The interest of subject 7 is inf"),
        (subjects([(1, 2, 3, 7.5, 1)], id_type="f4"), "An id is 7.5"),
        (subjects([(1, 2, 3, 7, 1)] * 2), "The id 7 is given 2 times"),
        (subjects([(1, 2, 3, number, 1) for number in range(101)]), "the limit is 100"),
        (subjects([(1, 2, 3, 7, 1)], frame=""), "frame_id is empty"),
        (subjects([(1, 2, 3, 7, 1)], stamp=12.0), "88.00 s behind .* use_sim_time"),
    ],
)
def test_a_bad_cloud_is_refused_with_the_reason(message, complaint):
    with pytest.raises(CamplanError, match=complaint):
        update_of_cloud(message, NOW)


@pytest.mark.parametrize(
    ("frame", "position"), [("base_link", (4.1, 0, 0)), ("camera_optical", (0, 0, 4)), ("odom", (1, 4.1, 2))]
)
def test_an_update_is_placed_by_the_vehicles_pose_at_its_own_stamp(ros_node, frame, position):
    config = Config.from_dict({"target.distance": 4, "mount": {"frame": "camera_optical", "x": 0.1}})
    history, controller, refusals = OdometryHistory(), Controller(config), []
    queue = SubjectQueue(history, Frames(TfListener(ros_node), history), config.mount)

    def move(time):
        history.add(odometry(NOW + time, (5 * time, 0, 2), math.pi / 2, velocity=(0, -5, 0)), NOW + time)

    move(0.1)
    queue.add(update_of_pose(target(position, frame, stamp=NOW + 0.2), NOW + 0.2), NOW + 0.2, refusals.append)
    assert queue.hand_over(controller, NOW + 0.2) is (frame == "odom"), "the others wait for the odometry"
    move(0.3)
    move(0.4)
    queue.hand_over(controller, NOW + 0.4)
    eye = np.array([-2.0, 0, 2])
    for time in NOW + 0.4 + np.arange(60) / 50:
        gaze = controller.step(Snapshot.empty(), VehicleState(eye, np.zeros(3)), time).gaze
    sight = (1, 4.1, 2) - eye
    assert gaze.world_from_camera[:3, 0] == pytest.approx(sight / np.linalg.norm(sight), abs=0.02)
    assert refusals == []
