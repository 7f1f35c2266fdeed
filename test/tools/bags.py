"""Writes small real bags: a sensor, standing or carried, before a wall at x = WALL_X."""

from pathlib import Path

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

START, WALL_X = 1_700_000_000.0, 5.0
_Y, _Z = np.meshgrid(np.arange(-1.5, 1.5, 0.1), np.arange(0.5, 2.5, 0.1))
WALL = np.column_stack([np.full(_Y.size, WALL_X), _Y.ravel(), _Z.ravel()])


class Recorder:
    """`storage` is bag, mcap or sqlite3. Times are seconds from START."""

    def __init__(self, folder: Path, storage="mcap", name="flight"):
        self._is_ros1, self._entries = storage == "bag", []
        self.path = folder / (f"{name}.bag" if self._is_ros1 else name)
        self._store = get_typestore(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_HUMBLE)
        if self._is_ros1:
            definition = "geometry_msgs/TransformStamped[] transforms"
            self._store.register(get_types_from_msg(definition, "tf2_msgs/msg/TFMessage"))
            self.writer = rosbag1.Writer(self.path)
            self.writer.chunk_threshold = 30_000
        else:
            plugin = rosbag2.StoragePlugin[storage.upper()]
            self.writer = rosbag2.Writer(self.path, version=8, storage_plugin=plugin)

    def cloud(self, time, points, topic="/points", frame="base_link", stamp=None):
        """A fourth column of `points` is a Velodyne's time."""
        data, names = np.ascontiguousarray(points, "<f4").view(np.uint8).ravel(), ("x", "y", "z", "time")
        names = names[: np.shape(points)[1]]
        fields = [self._new("sensor_msgs/PointField", axis, 4 * i, 7, 1) for i, axis in enumerate(names)]
        header, layout = self._header(stamp or time, frame), (False, 4 * len(names), len(data), data, False)
        self.add(time, topic, self._new("sensor_msgs/PointCloud2", header, 1, len(points), fields, *layout))

    def laser(self, time, distance, topic="/scan", frame="laser"):
        ranges = (distance / np.cos(np.linspace(-0.5, 0.5, 101))).astype("f4")
        layout = -0.5, 0.5, 0.01, 0.0, 0.1, 0.05, 10.0, ranges, ranges[:0]
        self.add(time, topic, self._new("sensor_msgs/LaserScan", self._header(time, frame), *layout))

    def depth(self, time, distance, folder, encoding="16UC1"):
        """With its CameraInfo; the upper half shows a wall."""
        header, pixels = self._header(time, "camera_optical"), np.zeros((30, 40), "<u2")
        pixels[:15] = 1000 * distance
        layout = encoding, 0, 80, pixels.view(np.uint8).ravel()
        self.add(time, f"{folder}/image", self._new("sensor_msgs/Image", header, 30, 40, *layout))
        lens = np.zeros(0), np.array([40, 0, 19.5, 0, 40, 14.5, 0, 0, 1]), np.zeros(9), np.zeros(12)
        rest = 0, 0, self._new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        self.add(
            time,
            f"{folder}/camera_info",
            self._new("sensor_msgs/CameraInfo", header, 30, 40, "", *lens, *rest),
        )

    def odometry(self, time, position, speed, topic="/odom"):
        pose = self._new("geometry_msgs/PoseWithCovariance", self._pose(position), np.zeros(36))
        twist = self._new("geometry_msgs/Twist", self._vector(speed, 0, 0), self._vector(0, 0, 0))
        twist = self._new("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
        self.add(
            time, topic, self._new("nav_msgs/Odometry", self._header(time, "odom"), "base_link", pose, twist)
        )

    def transform(self, time, parent, child, position, yaw=0.0, topic="/tf_static"):
        turn = self._new("geometry_msgs/Quaternion", *Rotation.from_euler("z", yaw).as_quat())
        transform = self._new("geometry_msgs/Transform", self._vector(*position), turn)
        stamped = self._new("geometry_msgs/TransformStamped", self._header(time, parent), child, transform)
        self.add(time, topic, self._new("tf2_msgs/TFMessage", [stamped]))

    def goal(self, time, position, topic="/goal_pose"):
        header = self._header(time, "odom")
        self.add(time, topic, self._new("geometry_msgs/PoseStamped", header, self._pose(position)))

    def status(self, time, name, **values):
        values = {"status": name, "requests": 1} | values
        pairs = [self._new("diagnostic_msgs/KeyValue", key, str(value)) for key, value in values.items()]
        self.add(
            time,
            "/status",
            self._new("diagnostic_msgs/DiagnosticStatus", 0, "/camplan", "", "camplan", pairs),
        )

    def twist(self, time, topic):
        self.add(time, topic, self._new("geometry_msgs/Twist", self._vector(0, 0, 0), self._vector(0, 0, 0)))

    def add(self, time, topic, message):
        self._entries.append((time, topic, message))

    def save(self, late=0.0):
        """`late` is added to the times of recording, but not to the stamps."""
        serialize = self._store.serialize_ros1 if self._is_ros1 else self._store.serialize_cdr
        connections = {}
        with self.writer:
            for time, topic, message in sorted(self._entries, key=lambda entry: entry[0]):
                kind = message.__msgtype__
                if topic not in connections:
                    connections[topic] = self.writer.add_connection(topic, kind, typestore=self._store)
                self.writer.write(
                    connections[topic], round(1e9 * (START + time + late)), serialize(message, kind)
                )
        return self.path

    def _new(self, kind, *values):
        return self._store.types[kind.replace("/", "/msg/")](*values)

    def _header(self, time, frame):
        stamp = self._new("builtin_interfaces/Time", *divmod(int(START) * 10**9 + round(1e9 * time), 10**9))
        return self._new("std_msgs/Header", *[0] * self._is_ros1, stamp, frame)

    def _vector(self, *xyz):
        return self._new("geometry_msgs/Vector3", *xyz)

    def _pose(self, position):
        level = self._new("geometry_msgs/Quaternion", 0, 0, 0, 1)
        return self._new("geometry_msgs/Pose", self._new("geometry_msgs/Point", *position), level)
