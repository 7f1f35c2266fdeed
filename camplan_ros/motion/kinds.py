"""Picks the class for a kind of vehicle."""

from __future__ import annotations

from camplan_ros.config import Config
from camplan_ros.motion.camera import Camera
from camplan_ros.motion.multirotor import Multirotor
from camplan_ros.motion.thesis_camera import ThesisCamera
from camplan_ros.motion.vehicle import Vehicle
from camplan_ros.motion.wheeled import Wheeled


def vehicle_for(config: Config) -> Vehicle:
    if config.vehicle.wheeled:
        return Wheeled(config)
    if config.vehicle.kind == "camera":
        return (ThesisCamera if config.planner.finder == "thesis" else Camera)(config)
    return Multirotor(config)
