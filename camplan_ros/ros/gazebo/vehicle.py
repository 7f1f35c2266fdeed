"""A vehicle in Gazebo: its model, its topics and the node's parameters. Both bridges read it from here."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from camplan_ros.config import Config, MountConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files.parameters import read_parameters
from camplan_ros.ros.gazebo.shipped import share_folder, shipped

WORLD_FRAME = "odom"
ODOMETRY_PERIOD = 0.02  # seconds
SUBJECT_TOPIC = "/camplan/subject"

_NAMESPACE = re.compile(r"([A-Za-z]\w*(/[A-Za-z]\w*)*)?", re.ASCII)
_LONGEST_NAMESPACE = 100
_USUAL = {"quadrotor": ("lidar", "forest"), "rover": ("laser", "depot")}  # the sensor and the world


class BridgedTopic(NamedTuple):
    """One bridged topic, under the keys of ros_gz_bridge's configuration."""

    ros_topic_name: str
    gz_topic_name: str
    ros_type_name: str
    gz_type_name: str
    direction: str = "GZ_TO_ROS"


CLOCK = BridgedTopic("/clock", "/clock", "rosgraph_msgs/msg/Clock", "gz.msgs.Clock")


@dataclass(frozen=True)
class SdfVehicle:
    """`params_files` are laid, in order, over the parameters that suit the kind and the sensor.

    With no `sensor` it has its kind's usual one.
    One that `follows` is told of the world's subject, and has the parameters of config/follow.yaml.
    """

    kind: str = "quadrotor"
    sensor: str = ""
    namespace: str = ""
    params_files: tuple[Path, ...] = ()
    follows: bool = False

    def __post_init__(self) -> None:
        if len(self.namespace) > _LONGEST_NAMESPACE or not _NAMESPACE.fullmatch(self.namespace.strip("/")):
            raise CamplanError(
                f"The namespace is {self.namespace!r}, but must be up to {_LONGEST_NAMESPACE} letters, "
                "digits and underscores that begin with a letter, as in uav1 or fleet/uav1."
            )
        object.__setattr__(self, "sensor", self.sensor or _usual(self.kind)[0])

    @property
    def name(self) -> str:
        """Of its model in Gazebo. Its frames and its topics there begin with this."""
        return self.namespace.strip("/").replace("/", "_") or self.kind.lower()

    @property
    def body_frame(self) -> str:
        return f"{self.name}/base_link"

    @property
    def ros_namespace(self) -> str:
        return "/" + self.namespace.strip("/")

    def ros_name(self, relative: str) -> str:
        return f"{self.ros_namespace.rstrip('/')}/{relative}"

    @property
    def topics(self) -> list[BridgedTopic]:
        cloud = "points", "sensor/points", "sensor_msgs/msg/PointCloud2", "gz.msgs.PointCloudPacked"
        scan = "scan", "sensor", "sensor_msgs/msg/LaserScan", "gz.msgs.LaserScan"
        rows = [
            ("raw_odom", "odom", "nav_msgs/msg/Odometry", "gz.msgs.Odometry"),
            cloud if _view(self._sensor())["vertical_fov"] else scan,
            ("body_cmd_vel", "body_cmd_vel", "geometry_msgs/msg/Twist", "gz.msgs.Twist", "ROS_TO_GZ"),
        ]
        own = [BridgedTopic(self.ros_name(ros), f"/{self.name}/{gz}", *rest) for ros, gz, *rest in rows]
        subject = own[0]._replace(ros_topic_name=self.ros_name("subject_odom"), gz_topic_name=SUBJECT_TOPIC)
        return [*own, subject] if self.follows else own

    @property
    def contact_topic(self) -> str:
        return f"/{self.name}/contacts"

    def model(self) -> Element:
        """Its SDF, standing on the ground at the origin."""
        (model,) = self._read("vehicle", self.kind)
        (body,) = model.findall("link[@name='base_link']")
        body.append(self._sensor())
        return model

    def config(self) -> Config:
        """The node's parameters. Raises CamplanError."""
        sensor = self._sensor()
        pose = map(float, sensor.findtext("pose", "").split())
        mount: dict[str, Any] = dict(zip(("x", "y", "z", "roll", "pitch", "yaw"), pose, strict=True))
        mount["frame"] = f"{self.body_frame}/{sensor.get('name')}"
        kind = shipped("vehicle", self.kind).stem
        config = read_parameters(share_folder() / "config" / f"gazebo_{kind}.yaml")
        # Gazebo's clouds have x forward, even a depth camera's.
        view: dict[str, Any] = {"axes": "forward", **_view(sensor)}
        config = replace(config, mount=MountConfig(**mount), sensor=replace(config.sensor, **view))
        if self.follows:
            config = read_parameters(share_folder() / "config" / "follow.yaml", config)
        for path in self.params_files:
            config = self._with_own_parameters(path, config)
        if self.follows and not config.target.distance:
            raise CamplanError(
                f"{', '.join(map(str, self.params_files))}: target.distance is 0, but must be more in a "
                "world with a subject. Leave it out."
            )
        return config

    def _with_own_parameters(self, path: Path, usual: Config) -> Config:
        config = read_parameters(path, usual)
        if config.vehicle.wheeled != usual.vehicle.wheeled:
            raise CamplanError(
                f"{path}: vehicle.kind is {config.vehicle.kind!r}, but Gazebo's {self.kind} is a "
                f"{usual.vehicle.kind}. Leave it out, or choose another vehicle."
            )
        return config

    def _sensor(self) -> Element:
        """Its SDF, raised to the vehicle's frame `deck`, if there is one."""
        deck = self._read("vehicle", self.kind).findtext("model/frame[@name='deck']/pose", "0 0 0")
        sensor = self._read("sensor", self.sensor)
        (pose,) = sensor.findall("pose")
        x, y, z, *angles = map(float, (pose.text or "").split())
        pose.text = " ".join(f"{number:g}" for number in (x, y, z + float(deck.split()[2]), *angles))
        return sensor

    def _read(self, kind: str, name: str) -> Element:
        template = Template(shipped(kind, name).read_text(encoding="utf-8"))
        return ElementTree.fromstring(template.substitute(name=self.name))


def usual_world(kind: str) -> str:
    """The shipped world that suits a kind of vehicle. Raises CamplanError."""
    return _usual(kind)[1]


def _usual(kind: str) -> tuple[str, str]:
    return _USUAL[shipped("vehicle", kind).stem]


def _view(sensor: Element) -> dict[str, float]:
    """The `sensor.*` parameters of a lidar's or a depth camera's SDF."""

    def number(path: str) -> float:
        return float(sensor.findtext(f".//{path}", ""))

    if sensor.get("type") == "depth_camera":
        across, aspect = number("horizontal_fov"), number("image/height") / number("image/width")
        return {
            "min_range": number("clip/near"),
            "max_range": number("clip/far"),
            "horizontal_fov": across,
            "vertical_fov": 2 * math.atan(math.tan(across / 2) * aspect),
        }
    lowest, highest = number("vertical/min_angle"), number("vertical/max_angle")
    return {
        "min_range": number("range/min"),
        "max_range": number("range/max"),
        "horizontal_fov": number("horizontal/max_angle") - number("horizontal/min_angle"),
        "vertical_fov": highest - lowest,
        "vertical_fov_center": (highest + lowest) / 2,
    }
