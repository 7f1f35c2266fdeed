"""Point clouds and a target go in; smooth, collision-checked setpoints come out."""

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError, ConfigError
from camplan_ros.geometry.mesh import mesh_spheres
from camplan_ros.missions.mission import Mission
from camplan_ros.missions.progress import MissionProgress
from camplan_ros.navigator import Navigator
from camplan_ros.state import Gaze, Obstruction, Setpoint, Status, VehicleState
from camplan_ros.world.snapshot import Spheres

__all__ = [
    "CamplanError",
    "Config",
    "ConfigError",
    "Gaze",
    "Mission",
    "MissionProgress",
    "Navigator",
    "Obstruction",
    "Setpoint",
    "Spheres",
    "Status",
    "VehicleState",
    "mesh_spheres",
]
