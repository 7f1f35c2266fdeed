"""Scenes for the walkers' tests."""

import numpy as np

from camplan_ros.walkers.bodies import load_body
from camplan_ros.walkers.catalog import scene_file
from camplan_ros.walkers.planner import WalkPlanner
from camplan_ros.walkers.terrain_file import parse_terrain, read_terrain

BODIES = ("standard", "child", "wide", "tall")


def box(left, near, right, far):
    return [[left, near], [right, near], [right, far], [left, far]]


def hill(name, *layers):
    return {"name": name, "layers": [{"height": height, "outline": outline} for height, outline in layers]}


def link(name, start, end, **sizes):
    return {"name": name, "from": list(start), "to": list(end), **sizes}


FIELD = {"start": [1, 3], "goal": [11, 3], "ground": box(0, 0, 12, 6)}
RIDGE = {"hills": [hill("ridge", (2, box(5, 0, 7, 6)))]}
RIVER = {"barriers": [{"name": "river", "height": 0, "outline": box(5, 0, 7, 6)}]}


def survey(body="standard", **scene):
    return WalkPlanner.of(parse_terrain(FIELD | scene), load_body(body))


def built_in(name, body):
    return WalkPlanner.of(read_terrain(scene_file(name)), load_body(body))


def random_scene(seed):
    """Hills with ladders and caves at any angle, a bridge between two, a river, fences and low trees."""
    random = np.random.default_rng(seed)
    scene = {key: [] for key in ("hills", "ladders", "caves", "bridges", "trees", "barriers")}
    centers = np.array([[7, 7], [19, 7]]) + random.uniform(-1, 1, (2, 2))
    for number, center in enumerate(centers):
        cos, sin = np.cos(angle := random.uniform(0, np.pi)), np.sin(angle)

        def at(*places, center=center, turn=((cos, sin), (-sin, cos))):
            return (center + np.array(places) @ turn).tolist()

        scene["hills"].append(hill(number, (1.5 + 0.5 * number, at(*box(-2.5, -3, 2.5, 3)))))
        scene["ladders"].append(link(number, *at((0, -3 - random.uniform(0.05, 1)), (0, -2))))
        scene["caves"].append(
            link(number, *at((-2.6, 1), (2.6, 1)), width=random.uniform(0.4, 1.5), height=1.3)
        )
    ends = centers + np.array([[1.5, 0], [-1.5, 0]])
    scene["bridges"].append(link("high", *ends.tolist(), width=random.uniform(0.4, 1)))
    scene["barriers"].append({"height": 0, "line": [[13, 0], [13, random.uniform(8, 14)]], "thickness": 1})
    for place in random.uniform((1, 1), (25, 13), (3, 2)):
        scene["barriers"].append({"line": [place.tolist(), (place + random.normal(0, 2, 2)).tolist()]})
    for place in random.uniform((1, 1), (25, 13), (4, 2)).tolist():
        scene["trees"].append(
            {"at": place, "shade": random.uniform(0.5, 2), "headroom": random.uniform(1.5, 2.2)}
        )
    start, goal = random.uniform([(0.5, 0.5), (15, 0.5)], [(11, 13.5), (25.5, 13.5)]).tolist()
    return scene | {"start": start, "goal": goal, "ground": box(0, 0, 26, 14)}
