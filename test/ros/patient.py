"""A robot in which faults can be planted, played to the doctor over DDS.

It owns the clock, and waits for each message to be heard, so a busy machine changes nothing.
"""

import array
import time
from dataclasses import dataclass, field

import numpy as np
from geometry_msgs.msg import Quaternion
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from room import CAMERA, LASER, LIDAR, depths, pose, scan
from ros_messages import cloud, laser_scan, odometry
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from camplan_ros.messages.frames import OPTICAL_FROM_FORWARD
from camplan_ros.ros.clock import header_at

START, STEP = 100.0, 0.1  # seconds of simulated time
WIDTH, HEIGHT, FOCUS = 48, 32, 30.0  # pixels


@dataclass
class Source:
    """It speaks at every `every`-th step but those it `skips`, of what was `delay` seconds ago."""

    topic: str
    every: int = 1
    skips: range = range(0)
    delay: float = 0.0
    clock_offset: float = 0.0
    on_wall_clock: bool = False
    reliable: bool = True


@dataclass
class Odom(Source):
    """With a `tilt` it is a lidar's odometry, whose frame is where that lidar began."""

    topic: str = "odom"
    twist: str = "body"
    tilt: tuple | None = None
    kind = Odometry

    def message(self, robot, moment):
        mount = pose(rpy=self.tilt or (0, 0, 0))
        now, next_ = (mount.T @ robot.pose(each) @ mount for each in (moment, moment + 1e-4))
        velocity = (next_ - now)[:3, 3] / 1e-4
        twist = {"body": velocity @ now[:3, :3], "world": velocity, "none": np.zeros(3)}[self.twist]
        message = odometry(0.0, now[:3, 3], velocity=twist, child="body" if self.tilt else "base_link")
        xyzw = Rotation.from_matrix(now[:3, :3]).as_quat().tolist()
        message.pose.pose.orientation = Quaternion(**dict(zip("xyzw", xyzw, strict=True)))
        return message


@dataclass
class Lidar(Source):
    topic: str = "points"
    frame: str = "base_link"
    rpy: tuple = (0, 0, 0)
    kind = PointCloud2

    def seen_from(self, robot, moment):
        return robot.pose(moment) @ pose(rpy=self.rpy)

    def message(self, robot, moment):
        return cloud(scan(LIDAR, self.seen_from(robot, moment), balls=robot.parts(moment)), frame=self.frame)


class Camera(Lidar):
    def message(self, robot, moment):
        points = scan(CAMERA, self.seen_from(robot, moment))
        return cloud(points @ OPTICAL_FROM_FORWARD[:3, :3].T, frame=self.frame)


class Laser(Lidar):
    kind = LaserScan

    def message(self, robot, moment):
        return laser_scan(depths(LASER, self.seen_from(robot, moment), robot.parts(moment)), frame=self.frame)


class Depth(Lidar):
    kind = Image

    def message(self, robot, moment):
        rows, columns = np.indices((HEIGHT, WIDTH)).reshape(2, -1)
        rays = np.column_stack([np.full(len(rows), FOCUS), WIDTH / 2 - columns, HEIGHT / 2 - rows]) / FOCUS
        pixels = array.array("B", depths(rays, self.seen_from(robot, moment)).astype("<f4").tobytes())
        size = {"width": WIDTH, "height": HEIGHT, "step": 4 * WIDTH}
        return Image(header=header_at(0.0, self.frame), encoding="32FC1", data=pixels, **size)


class Lens(Source):
    kind = CameraInfo

    def message(self, robot, moment):
        k = [FOCUS, 0.0, WIDTH / 2, 0.0, FOCUS, HEIGHT / 2, 0.0, 0.0, 1.0]
        return CameraInfo(width=WIDTH, height=HEIGHT, k=k)


@dataclass
class Robot:
    """It goes round a circle, unless it `stands`. A `part` is a ball in its own frame."""

    sources: list = field(default_factory=lambda: [Odom(), Lidar()])
    stands: bool = False
    part: tuple | None = None
    has_clock: bool = True

    def pose(self, moment):
        yaw = 1.0 + (0.0 if self.stands else 0.8 * (moment - START))
        return pose((np.sin(yaw), -np.cos(yaw), 1.0), (0, 0, yaw))

    def parts(self, moment):
        return [(*(self.pose(moment) @ (*self.part[:3], 1))[:3], self.part[3])] if self.part else []


class Player:
    """Publishes a Robot's topics from `node`, in a `namespace` that keeps other tests' robots out."""

    def __init__(self, node, robot, namespace):
        self.node, self.robot, self.steps = node, robot, 0
        self.clock = node.create_publisher(Clock, f"{namespace}/clock", 10) if robot.has_clock else None
        self.publishers = [
            node.create_publisher(s.kind, f"{namespace}/{s.topic}", _qos(s.reliable)) for s in robot.sources
        ]

    @property
    def now(self):
        return START + STEP * self.steps

    def tick(self):
        if self.clock:
            self.clock.publish(Clock(clock=header_at(self.now, "").stamp))

    def speak(self, source, publisher):
        """Returns whether it was the source's turn."""
        if self.steps % source.every or self.steps in source.skips:
            return False
        moment = self.now - source.delay
        message = source.message(self.robot, moment)
        stamp = time.time() if source.on_wall_clock else moment + source.clock_offset
        message.header.stamp = header_at(stamp, "").stamp
        publisher.publish(message)
        return True

    def play_to(self, listener, steps=20):
        capture = listener.capture
        streams = {stream.topic: stream for stream in capture.streams.values()}
        pairs = zip(self.robot.sources, self.publishers, strict=True)
        read = [
            (source, each, streams[each.topic_name]) for source, each in pairs if each.topic_name in streams
        ]
        read = [each for each in read if each[0].kind.__name__ in " ".join(each[2].types)]
        until(listener, lambda: all(each.get_subscription_count() and s.type_name for _, each, s in read))
        for self.steps in range(steps):
            until(listener, lambda: not self.clock or self._has_told_the_time(capture))
            for source, publisher, stream in read:
                count = len(stream.arrivals)
                if self.speak(source, publisher):
                    until(listener, lambda stream=stream, count=count: len(stream.arrivals) > count)

    def _has_told_the_time(self, capture):
        if capture.ticks and capture.ticks[-1].stamp > self.now - STEP / 2:
            return True
        self.tick()  # again and again, as the clock is best effort
        return False

    def close(self):
        for publisher in filter(None, (self.clock, *self.publishers)):
            self.node.destroy_publisher(publisher)


def until(listener, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        listener.spin(0.01)


def _qos(reliable):
    reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
    return QoSProfile(depth=10, reliability=reliability)
