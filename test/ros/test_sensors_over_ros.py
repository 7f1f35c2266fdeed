"""Depth images, further sensors, tilted odometry and subjects from tf or a detector, on the real node."""

import math
import subprocess
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from rig import NODE, PILLAR, PILLAR_RADIUS, START, Rig, lidar_scan
from ros_messages import camera_info, cloud, depth_image, odometry, ranges_to, transform
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from test_scans import pose

from camplan_ros.config import Config
from camplan_ros.geometry.vectors import moved
from camplan_ros.ros.clock import header_at
from camplan_ros.ros.inputs.tf import TfListener
from camplan_ros.ros.node.perception_process import resolved_topics

PRESETS = Path(__file__).parents[2] / "config" / "sensors"
WIDTH, HEIGHT, FOCAL = 96, 72, 50.0
TILT = pose(rpy=(0, math.radians(30), 0))
TWO_SENSORS = """
/**:
  ros__parameters:
    mount: {frame: optical}
    sensors:
      rear:
        topic: back/points
        timeout: 1
        horizontal_fov: 2.0
        mount: {frame: back, yaw: 3.14159}
"""


def every_scan(rig, kind, topic, make, lag=lambda: 0.0):
    publisher = rig.node.create_publisher(kind, f"/drone/{topic}", 10)

    def send():
        message = make()
        message.header = header_at(rig.now - lag(), message.header.frame_id)
        publisher.publish(message)

    return rig.node.create_timer(0.1, send)


def depths_ahead(position, yaw=0.0):
    """Of the floor and the pillar, to a level camera."""
    left, up = (((count - 1) / 2 - np.arange(count)) / FOCAL for count in (WIDTH, HEIGHT))
    pillar = ranges_to([(*PILLAR, PILLAR_RADIUS)], pose(position), yaw + np.arctan(left)) / np.hypot(1, left)
    depths = np.minimum(pillar, np.where(up < 0, position[2] / -up, np.inf)[:, None])
    return np.where(depths < 10, depths, np.nan)


def returns_behind(position, yaw):
    points = lidar_scan(position) @ pose(rpy=(0, 0, yaw + math.pi))[:3, :3]
    return points[np.abs(np.arctan2(points[:, 1], points[:, 0])) < 1]


def test_a_depth_camera_and_a_rear_sensor_must_both_speak(start, tmp_path):
    (tmp_path / "two.yaml").write_text(TWO_SENSORS)
    rig = start("--params-file", str(tmp_path / "two.yaml"))
    rig.next_cloud, rig.turns, lag = None, True, 1000.0
    rig.listen(PointCloud2, "/drone/obstacles")
    every_scan(rig, Image, "depth", lambda: depth_image(depths_ahead(rig.position, rig.yaw)), lambda: rig.age)
    rig.until_ready()
    rig.send_target((1.5, 0, 1.5))
    rig.until_status("SCAN_STALE", saying="/drone/depth wait for /drone/camera_info")

    every_scan(rig, CameraInfo, "camera_info", lambda: camera_info(WIDTH, HEIGHT, FOCAL))
    rig.until_status(
        "SCAN_STALE", saying="no scan of 'rear' has come yet. Nothing publishes /drone/back/points"
    )
    rig.until(lambda: int(rig.diagnostics["spheres"]))

    def behind():
        return cloud(returns_behind(rig.position, rig.yaw), frame="back")

    rear = every_scan(rig, PointCloud2, "back/points", behind, lambda: lag + rig.age)
    rig.until_status("SCAN_STALE", saying="use_sim_time")
    assert rig.position == pytest.approx(START)

    lag = 0.0
    rig.until_status("ARRIVED")
    spheres = np.frombuffer(rig.heard["obstacles"][-1].data, np.float32).reshape(-1, 7)
    assert np.linalg.norm(spheres[:, :2] - PILLAR, axis=1).max() < PILLAR_RADIUS + 0.1
    assert int(rig.diagnostics["sensors.rear_refused"]) > 0 == int(rig.diagnostics["images_refused"])

    assert rig.set("sensors.rear.timeout", 2).successful
    assert not rig.set("sensors.rear.mount.x", 1.0).successful
    rear.cancel()
    rig.until_status("SCAN_STALE", saying="'rear' is over 2 s old")


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("sensors.rear.max_rnge:=3", "Did you mean 'sensors.rear.max_range'"),
        ("sensors.rear.topic:=points", "/points, which is read as 'points' already"),
    ],
)
@pytest.mark.usefixtures("ros_node")
def test_a_bad_sensor_ends_the_node_at_the_start(setting, complaint):
    ended = subprocess.run([*NODE, "-p", setting], capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    assert complaint in ended.stderr


def test_a_further_cameras_info_is_beside_its_images_but_never_the_first_cameras(ros_node):
    config = Config.from_dict({"sensors.rear.topic": "/back/depth/image", "sensors.left.timeout": 1})
    topics = resolved_topics(config, ros_node.resolve_topic_name)
    assert topics["sensors/rear/camera_info"] == "/back/depth/camera_info"
    assert (topics["sensors/left"], topics["sensors/left/camera_info"]) == ("/left", "/left/camera_info")


class LidarOdometry(Rig):
    """As FAST-LIO on a tilted mount: no twist, and registered clouds, on the lidar's clock."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.sends_odometry, self.next_cloud, self._began = False, None, self.now - 50
        self.node.create_timer(0.05, self._estimate)

    def _estimate(self):
        stamp = self.now - self._began
        self.odom.publish(odometry(stamp, self.position @ TILT[:3, :3], frame="camera_init", child="body"))
        registered = moved(TILT.T, lidar_scan(self.position)[::2] + self.position)
        self.points.publish(cloud(registered, stamp=stamp, frame="camera_init"))


def on_lidar_odometry(start, *settings):
    settings = ["odometry.pitch:=0.5235988", "odometry.clock:=own", "sensor.clock:=own", *settings]
    settings += ["sensor.vertical_fov:=2.1"]
    words = [word for each in settings for word in ("-p", each)]
    rig = start("--params-file", str(PRESETS / "fast_lio.yaml"), *words, kind=LidarOdometry)
    rig.until_ready()
    return rig


def test_tilted_lidar_odometry_is_flown_level(start):
    rig = on_lidar_odometry(start)
    goal = np.array([5.0, 0, 1.5])
    rig.send_target(goal @ TILT[:3, :3], "camera_init")
    rig.until_status("ARRIVED")
    positions = rig.flown()[0]
    assert positions[-1] == pytest.approx(goal, abs=0.25)
    assert np.linalg.norm(positions[:, :2] - PILLAR, axis=1).min() > PILLAR_RADIUS + 0.3
    assert {message.header.frame_id for message in rig.heard["setpoint"]} == {"camera_init_level"}


def test_a_tf_frame_is_followed_and_tf_learns_of_the_level_frame(tf, start):
    rig = on_lidar_odometry(start, "target.distance:=3", "target.frame:=dog")
    tree = TfListener(rig.node)
    rig.until_status("IDLE", saying="The subject 'dog' cannot be placed")
    dog = np.array([-5.0, 0, 1.5])
    place = dog @ TILT[:3, :3]
    timer = rig.node.create_timer(0.1, lambda: tf.send(transform("camera_init", "dog", place, stamp=rig.now)))
    rig.until(lambda: math.dist(rig.position, (-2, 0, 1.5)) < 0.4)
    assert rig.status["subject"] == "dog"
    assert tree.look_up("camera_init_level", "camera_init").pose == pytest.approx(TILT, abs=1e-6)
    timer.cancel()
    rig.until_status("SUBJECT_LOST")


def test_a_detection_is_followed(start):
    vision = pytest.importorskip("vision_msgs.msg", reason="needs vision_msgs: run make test")
    rig = start("-p", "target.distance:=3", "-p", "target.class_id:=person")

    def found():
        message = vision.Detection3DArray(header=header_at(0.0, "base_link"))
        for name, class_id, x in (("1", "car", 9.0), ("2", "person", -5.0)):
            result = vision.ObjectHypothesisWithPose(hypothesis=vision.ObjectHypothesis(class_id=class_id))
            message.detections.append(vision.Detection3D(id=name, results=[result]))
            message.detections[-1].bbox.center.position.x = x - float(rig.position[0])
        return message

    every_scan(rig, vision.Detection3DArray, "detections", found)
    rig.until_ready()
    rig.until(lambda: rig.position[0] < -1.6)
    assert rig.status["subject"] == "2"
