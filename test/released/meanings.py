"""What a stored file means, as plain data. 0.1.0.zip has what that release itself made of each."""

import dataclasses

import numpy as np

from camplan_ros.config import MapConfig
from camplan_ros.files.maps import read_map
from camplan_ros.files.parameters import read_parameters
from camplan_ros.files.scene import Scene
from camplan_ros.walkers.bodies import load_body
from camplan_ros.walkers.terrain_file import read_terrain


def numbers_in(value):
    """In their order, whatever the classes that hold them are called."""
    if dataclasses.is_dataclass(value):
        value = list(vars(value).values())
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | np.ndarray):
        return [number for each in value for number in numbers_in(each)]
    return [round(float(value), 6)] if isinstance(value, int | float) else []


def of_parameters(path):
    return {name: numbers_in(v) or str(v) for name, v in read_parameters(path).to_dict().items()}


def of_scene(path):
    scene = Scene.from_file(path)
    parts = "start", "goal", "start_yaw", "time_limit", "seed", "obstacles", "subject"
    parameters = {name: numbers_in(v) or str(v) for name, v in scene.config.to_dict().items()}
    beams = scene.sensor.rows, scene.sensor.columns, scene.sensor.rate, scene.sensor.noise
    return (
        parameters | {part: numbers_in(getattr(scene, part)) for part in parts} | {"beams": numbers_in(beams)}
    )


def of_map(path):
    prior = read_map(MapConfig(file=str(path)))
    return {"bounds": numbers_in(prior.bounds), "triangles": sorted(numbers_in(prior.triangles))}


def of_walk(path):
    terrain = read_terrain(path)
    return {"ends": numbers_in([terrain.start, terrain.goal]), "passages": len(terrain.passages)}


def of_bodies(path):
    return {name: numbers_in(load_body(name, path)) for name in ("standard", "child", "wide", "tall")}


READERS = {
    "parameters": of_parameters,
    "scenes": of_scene,
    "maps": of_map,
    "walks": of_walk,
    "bodies": of_bodies,
}
