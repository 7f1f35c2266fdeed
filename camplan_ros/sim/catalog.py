"""The scenes that come with the package."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from camplan_ros.config import Config, SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files.parameters import read_layers
from camplan_ros.files.scene import Scene
from camplan_ros.files.sensor import VIEW_KEYS, SensorModel

_FOLDER = Path(__file__).with_name("scenes")
_NAMES = ("door", "forest", "slope", "yard", "crowd", "follow", "rover", "car")
BUILT_IN = {name: _FOLDER / f"{name}.yaml" for name in _NAMES}


def load_scene(name: str, params: Sequence[Path] = ()) -> Scene:
    """The built-in scene of that name, or else the one in that file, under those parameter files.

    Where they describe another sensor or kind of vehicle, a built-in scene's device gives way to an ideal
    sensor with their view. Raises CamplanError.
    """
    built_in = BUILT_IN.get(name.lower())
    if not built_in and name.isalpha() and not Path(name).exists():
        raise CamplanError(f"There is no scene {name!r}. Give a YAML file, or one of: {', '.join(BUILT_IN)}.")
    scene = Scene.from_file(built_in or name)
    if built_in and _kit(read_layers(params, scene.config)) != _kit(scene.config):
        scene = _without_device(scene)
    return replace(scene, config=read_layers(params, scene.config))


def _kit(config: Config) -> list[object]:
    return [config.vehicle.kind, *(getattr(config.sensor, key) for key in VIEW_KEYS)]


def _without_device(scene: Scene) -> Scene:
    """A camera stays a camera, and a planar laser planar. A 3D lidar gets the default view."""
    device, stated = scene.sensor, scene.config.sensor
    if device.kind == "depth" or not stated.vertical_fov:
        return replace(scene, sensor=SensorModel(device.kind, device.columns, device.rows, rate=device.rate))
    view = SensorConfig(max_range=stated.max_range)
    return replace(scene, sensor=SensorModel(), config=replace(scene.config, sensor=view))
