"""The flight recorder's memory and its files."""

import resource
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")
pytest.importorskip("rosbags")

from ros_messages import XYZ, camera_info, cloud, depth_image, odometry, route
from rosbags.highlevel import AnyReader

from camplan_ros import CamplanError
from camplan_ros.config import RecorderConfig
from camplan_ros.messages.clouds import points_of
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.recorder.archive import _remembered
from camplan_ros.ros.recorder.bag_file import save_bag
from camplan_ros.ros.recorder.ring import Entry, Ring, since
from camplan_ros.ros.recorder.tap import entry_of
from camplan_ros.ros.recorder.thinning import thinned
from camplan_ros.tools.recordings.bag import Bag

POINTS = np.random.default_rng(0).uniform(1, 9, (30_000, 3)).astype("f4")


def whole(time, message):
    return Entry(time, "/sensor", type(message), message, len(message.data))


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(st.floats(0, 3), st.integers(1, 5000), st.sampled_from(["", "", "a", "b"])), max_size=80
    )
)
def test_memory_is_bounded_and_the_last_latched_message_is_never_lost(events):
    ring, time, latest = Ring(10.0, 20_000), 0.0, {}
    for number, (wait, size, latch) in enumerate(events):
        time, latest[latch] = time + wait + 1e-3, number
        ring.add(Entry(time, "/topic", bytes, number, size, latch))
        assert 0 <= ring.size <= 20_000
    kept = since(time - 1, ring.entries())
    assert {latest[latch] for latch in latest if latch} <= {each.content for each in kept}
    assert [each.time for each in kept] == sorted(max(each.time, time - 1) for each in kept)


@pytest.mark.parametrize(
    "message", [cloud(POINTS, step=48), depth_image(np.ones((240, 160)))], ids=["cloud", "image"]
)
def test_older_scans_are_thinned_so_that_all_of_the_time_is_kept(message):
    ring = Ring(30.0, 25e6)
    for time in np.arange(0, 40, 1 / 15):
        ring.add(whole(time, message), is_large=True)
        assert ring.size <= 25e6
    kept = since(ring.start, ring.entries())
    assert kept[0].time < 10.5 and np.diff([each.time for each in kept]).max() < 0.21
    assert kept[-1].content is message and 10 < ring.thinned_until < 39.8


@pytest.mark.parametrize("layout", [{}, {"order": ">", "height": 100, "padding": 8}])
def test_a_thinned_cloud_has_only_true_returns(layout):
    points = np.where(np.arange(len(POINTS))[:, None] % 3, POINTS, 0)
    fewer = points_of(thinned(cloud(points, (*XYZ, ("t", 16, "u4")), 32, **layout), 16 * 5000))
    assert len(fewer) == 5000 and set(map(tuple, fewer)) <= set(map(tuple, POINTS))


def test_spheres_that_were_fitted_anew_are_remembered_but_not_those_that_came_or_went():
    earlier = np.array([(1.0, 2, 3, 0.3, 0.1), (5, 5, 1, 0.3, 0.1)])
    latest = np.array([(1.1, 1.9, 3, 0.1, 0), (-4, 0, 1, 0.1, 0)])
    assert points_of(_remembered(header_at(0.0, "odom"), earlier, latest)).tolist() == [[1.1, 1.9, 3]]


def entries():
    small = odometry(1.0, (1, 2, 3)), route([(4, 5, 6)]), camera_info(4, 3, 2.0)
    return [*(entry_of(1.0, f"/{type(each).__name__}", each) for each in small), whole(2.0, cloud(POINTS))]


def test_a_bag_is_read_by_its_own_definitions(tmp_path):
    path = save_bag(entries(), RecorderConfig(folder=str(tmp_path)), "/uav/camplan", "no_path")
    with AnyReader([path]) as reader:
        read = {each.topic: reader.deserialize(data, each.msgtype) for each, _, data in reader.messages()}
    assert (read["/Odometry"].pose.pose.position.z, read["/Path"].poses[0].pose.position.x) == (3, 4)
    assert read["/CameraInfo"].k[0] == 2 and np.array_equal(points_of(read["/sensor"]), POINTS)


def test_only_its_own_oldest_files_are_deleted(tmp_path):
    config = RecorderConfig(folder=str(tmp_path), max_files=2)
    kept = save_bag(entries(), config, "/camplan", "blocked")
    kept = kept.rename(kept.with_name(f"{kept.stem}_keep_this.mcap"))
    anothers = save_bag(entries(), config, "/uav/camplan", "blocked")
    saved = [save_bag(entries(), config, "/camplan", "requested") for _ in range(4)]
    assert set(tmp_path.iterdir()) == {kept, anothers, *saved[2:]}


def test_a_disk_that_fills_up_leaves_the_earlier_files_and_no_stump(tmp_path):
    config = RecorderConfig(folder=str(tmp_path), max_files=1)
    earlier, limits = (
        save_bag(entries(), config, "/camplan", "blocked"),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(CamplanError, match=r"Make room, or set recorder\.folder"):
            save_bag(entries(), config, "/camplan", "blocked")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [earlier]
    with closing(Bag(earlier)) as bag:
        assert len(bag.topics) == 4 and not bag.damage
