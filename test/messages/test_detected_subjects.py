import math

import pytest
from bag_messages import detections, odometry, pose, static_tree

from camplan_ros.config import TargetConfig
from camplan_ros.errors import CamplanError
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.subjects import DetectedSubjects

ANY, PEOPLE = TargetConfig(), TargetConfig(class_id="person")
STREET = [("4", "person", 0.6, (1, 0, 5)), ("9", "car", 0.99, (2, 0, 9)), ("7", "person", 0.8, (3, 0, 4))]


@pytest.mark.parametrize("in_box", [True, False])
def test_those_of_the_class_are_subjects_with_the_surest_first(in_box):
    update = DetectedSubjects().update_of(detections(STREET, in_box=in_box), 100.0, PEOPLE)
    assert (update.frame, update.stamp, update.names) == ("camera", 100.0, ["7", "4"])
    assert update.positions.tolist() == [[3, 0, 4], [1, 0, 5]]
    assert DetectedSubjects().update_of(detections(STREET), 100.0, ANY).names == ["9", "7", "4"]


@pytest.mark.parametrize(
    "rows", [[], [("1", "person", 1, (0, 0, 0))], [("1", "person", 1, (math.nan, 0, 1))]]
)
def test_a_detection_with_no_place_is_no_sighting(rows):
    assert DetectedSubjects().update_of(detections(rows), 100.0, ANY).positions.shape == (0, 3)


def test_with_no_ids_it_stays_with_one_until_that_is_lost():
    subjects = DetectedSubjects()

    def followed(stamp, *people):
        rows = [("", "person", score, (x, 0, 5)) for x, score in people]
        return subjects.update_of(detections(rows, stamp), stamp, ANY).positions[:, 0].tolist()

    assert followed(100.0, (4, 0.5), (0, 0.9)) == [0]
    assert followed(100.1, (4, 0.9), (0.2, 0.5)) == [0.2]
    assert followed(100.2, (4, 0.9)) == []
    assert followed(102.0, (4, 0.9)) == [4]


def test_an_id_that_is_given_twice_is_refused():
    with pytest.raises(CamplanError, match="same id"):
        DetectedSubjects().update_of(detections(STREET[:1] * 2), 100.0, ANY)


def test_a_subjects_frame_needs_no_more_of_tf_than_its_parent():
    history = OdometryHistory()
    history.add(odometry(100.0, pose()), 100.0)
    frames = Frames(static_tree(tag=("camera", pose((0, 0, 3)))), history)
    base, transform = frames.latest("tag")
    assert (base, transform.pose[2, 3]) == ("camera", 3)
    with pytest.raises(CamplanError, match="no transform from 'dog' to 'odom'"):
        frames.latest("dog")
