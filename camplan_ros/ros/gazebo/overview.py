"""A picture from a camera in Gazebo, with the flown tracks drawn over it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
from gz.msgs11.boolean_pb2 import Boolean
from gz.msgs11.image_pb2 import Image as GazeboImage
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

from camplan_ros.files.obstacles import Numbers
from camplan_ros.ros.gazebo.bridge import Transport
from camplan_ros.ros.gazebo.mission import MissionRunner
from camplan_ros.tools.drawing.base import caption_font

_TOPIC = "/camplan/overview"
_TRIGGER = f"{_TOPIC}/trigger"
_WIDTH, _HEIGHT = 2000, 1250  # pixels; halved at the end, to smooth the edges
_FOV = 1.2  # radians, across
_NEAREST = 0.5  # metres
_COLORS = ("#ff7a00", "#00d0ff")
_SUBJECT_COLOR, _SIGHT_COLOR = "#d01818", "white"
_SIGHT_SPACING = 15  # scans from one line of sight to the next
_GOAL_RADIUS = 20  # pixels


def overview_camera(pose: Numbers) -> ElementTree.Element:
    """Its SDF. Gazebo renders it only when asked."""
    return ElementTree.fromstring(f"""
        <model name="camplan_overview">
          <static>true</static>
          <pose>{" ".join(map(str, pose))}</pose>
          <link name="link">
            <sensor name="camera" type="camera">
              <topic>{_TOPIC}</topic>
              <camera>
                <triggered>true</triggered>
                <trigger_topic>{_TRIGGER}</trigger_topic>
                <horizontal_fov>{_FOV}</horizontal_fov>
                <image><width>{_WIDTH}</width><height>{_HEIGHT}</height></image>
                <clip><near>{_NEAREST}</near><far>500</far></clip>
              </camera>
            </sensor>
          </link>
        </model>""")


class Overview:
    """The camera at `pose`. Keep Gazebo paused from here on: a step can deadlock its Sensors system.

    That system renders a newly subscribed camera twice at one instant, and then misses its own wake-up.
    """

    def __init__(self, transport: Transport, pose: Numbers) -> None:
        self._pose = pose
        self._images: list[Any] = []
        transport.subscribe(GazeboImage, _TOPIC, self._images.append)
        self._trigger = transport.advertise(Boolean, _TRIGGER)

    def ask(self) -> None:
        self._trigger.publish(Boolean(data=True))

    @property
    def is_taken(self) -> bool:
        return bool(self._images)

    def drawn(self, missions: Sequence[MissionRunner]) -> Image.Image:
        """The tracks lie on top, even where the vehicle flew behind something."""
        image = Image.frombytes("RGB", (_WIDTH, _HEIGHT), self._images[0].data)
        pen = ImageDraw.Draw(image)
        for index, mission in enumerate(missions):
            color = _COLORS[index % len(_COLORS)]
            if mission.follow_monitor and (sight_lines := mission.follow_monitor.sight_lines):
                for sight in sight_lines[::_SIGHT_SPACING]:
                    pen.line(self._pixels(sight), fill=_SIGHT_COLOR, width=2)
                walk = [end for _, end in sight_lines]
                pen.line(self._pixels(walk), fill=_SUBJECT_COLOR, width=6, joint="curve")
            pen.line(self._pixels(mission.track), fill=color, width=6, joint="curve")
            for number, goal in enumerate(mission.goals, 1):
                for x, y in self._pixels([goal]):
                    bounds = x - _GOAL_RADIUS, y - _GOAL_RADIUS, x + _GOAL_RADIUS, y + _GOAL_RADIUS
                    pen.ellipse(bounds, fill="white", outline=color, width=4)
                    pen.text((x, y), str(number), fill="black", anchor="mm", font=caption_font(24))
        return image.reduce(2)

    def _pixels(self, points: Sequence[Numbers]) -> list[tuple[float, float]]:
        """Of those in front of the camera."""
        world_from_camera = Rotation.from_euler("xyz", self._pose[3:])
        seen = world_from_camera.apply(np.subtract(points, self._pose[:3]), inverse=True)
        focal = _WIDTH / 2 / math.tan(_FOV / 2)
        return [
            (_WIDTH / 2 - focal * left / ahead, _HEIGHT / 2 - focal * up / ahead)
            for ahead, left, up in seen.tolist()
            if ahead > _NEAREST
        ]
