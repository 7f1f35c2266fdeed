"""Places a scene's forests and crowds at random. Metres and seconds, in the world frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from camplan_ros.errors import CamplanError
from camplan_ros.files.obstacles import Crowd, Cylinder, Forest, Moving, Numbers, SceneGround, Solid
from camplan_ros.files.scene import Scene
from camplan_ros.jit import Array
from camplan_ros.sim.movers import Mover, subject_path
from camplan_ros.sim.worlds import SolidWorld

CLEARING = 1.5  # metres kept free round the start and the goal
WALKWAY = 0.5  # metres kept free on each side of a subject
TRIES_PER_TREE = 200
_MOST_FOOTPRINTS = 5_000
REVERSAL_TIME = 1.5  # seconds from full speed one way to full speed the other
TRIES_PER_PERSON = 200
_LEAST_GAP = 0.05  # metres between a walker and what stands still


def solids(scene: Scene) -> list[Solid]:
    """The scene's obstacles that stand still, with each forest replaced by its trunks."""
    random = np.random.default_rng(scene.seed)
    found: list[Solid] = []
    for obstacle in scene.obstacles:
        if isinstance(obstacle, Forest):
            found.extend(_trunks(obstacle, scene, random))
        elif isinstance(obstacle, Solid):
            found.append(obstacle)
    return found


def _trunks(forest: Forest, scene: Scene, random: np.random.Generator) -> list[Cylinder]:
    keep_out = np.vstack([(*scene.start[:2], CLEARING), (*scene.goal[:2], CLEARING), _walkway(scene)])
    low, high = zip(forest.x, forest.y, forest.radius, forest.height, strict=True)
    trunks: list[Cylinder] = []
    while len(trunks) < forest.trees:
        for x, y, radius, height in random.uniform(low, high, (TRIES_PER_TREE, 4)):
            if (np.hypot(keep_out[:, 0] - x, keep_out[:, 1] - y) >= keep_out[:, 2] + radius).all():
                foot = min(map(scene.ground.height_at, (x - radius, x + radius))) if scene.ground else 0.0
                trunks.append(Cylinder((x, y, foot), radius, height))
                keep_out = np.vstack([keep_out, (x, y, radius + forest.gap)])
                break
        else:
            raise CamplanError(
                f"Only {len(trunks)} of a forest's {forest.trees} trees fit {forest.gap:g} m apart. "
                "Lower its `trees` or `gap`, or widen its `x` and `y`."
            )
    return trunks


def _walkway(scene: Scene) -> Array:
    """Discs, as rows of x, y and radius, that cover the subject's path."""
    if scene.subject is None:
        return np.empty((0, 3))
    place_at, duration = subject_path(scene.subject, scene.ground)
    duration = min(duration, scene.time_limit)
    count = min(int(2 * duration * scene.subject.speed / WALKWAY) + 2, _MOST_FOOTPRINTS)
    radius = scene.subject.radius + WALKWAY
    return np.array([(*place_at(time)[:2], radius) for time in np.linspace(0, duration, count)])


@dataclass(frozen=True)
class ToAndFro:
    """To and fro between (x, y) ends, slowing evenly to turn. At time 0, `head_start` of a lap is done."""

    start: Numbers
    end: Numbers
    speed: float
    head_start: float
    ground: SceneGround | None

    def feet_at(self, time: float) -> Numbers:
        length = math.dist(self.start, self.end)
        braking = min(REVERSAL_TIME / 2, length / self.speed)
        crossing = length / self.speed + braking
        from_start = abs(math.remainder(time + 2 * crossing * self.head_start, 2 * crossing))
        from_turn = min(from_start, crossing - from_start)
        walked = self.speed * (
            from_turn**2 / (2 * braking) if from_turn < braking else from_turn - braking / 2
        )
        share = walked / length if from_start < crossing / 2 else 1 - walked / length
        x, y = (start + share * (end - start) for start, end in zip(self.start, self.end, strict=True))
        return x, y, _floor(self.ground, x)


def movers(scene: Scene, standing: Sequence[Solid]) -> list[Mover]:
    """All that moves in the scene, in its order, with each crowd replaced by people who miss `standing`."""
    random = np.random.default_rng([scene.seed, 2])
    found: list[Mover] = []
    for obstacle in scene.obstacles:
        if isinstance(obstacle, Moving):
            found.append(Mover(obstacle.solid, obstacle.motion.offset_at))
        elif isinstance(obstacle, Crowd):
            scenery = SolidWorld(None, standing)
            found.extend(_person(obstacle, scene, scenery, random) for _ in range(obstacle.people))
    return found


def _person(crowd: Crowd, scene: Scene, scenery: SolidWorld, random: np.random.Generator) -> Mover:
    body = Cylinder((0, 0, 0), crowd.radius, random.uniform(*crowd.height))
    for _ in range(TRIES_PER_PERSON):
        start, end = _lane(crowd, random)
        if _is_free(start, end, body, scene, scenery):
            walk = ToAndFro(
                tuple(start), tuple(end), random.uniform(*crowd.speed), random.random(), scene.ground
            )
            return Mover(body, walk.feet_at)
    raise CamplanError(
        f"A crowd has no straight way across x {list(crowd.x)}, y {list(crowd.y)} that misses the obstacles "
        f"and keeps {CLEARING:g} m from the start and the goal. Move or widen its `x` and `y`."
    )


def _lane(crowd: Crowd, random: np.random.Generator) -> Array:
    """Two (x, y) ends on opposite sides of the region. The longer sides get more of them."""
    ends = np.column_stack([random.uniform(*crowd.x, 2), random.uniform(*crowd.y, 2)])
    length, width = np.ptp(crowd.x), np.ptp(crowd.y)
    if random.random() * (length + width) < length:
        ends[:, 1] = crowd.y
    else:
        ends[:, 0] = crowd.x
    return ends


def _is_free(start: Array, end: Array, body: Cylinder, scene: Scene, scenery: SolidWorld) -> bool:
    """Judged at the waist, in strides as long as the room round the walker."""
    length, walked = math.dist(start, end), 0.0
    while walked <= length:
        x, y = start + (end - start) * walked / length
        waist = np.array([x, y, _floor(scene.ground, x) + body.height / 2])
        to_ends = min(math.dist((x, y), place[:2]) for place in (scene.start, scene.goal))
        room = min(scenery.distance(waist), to_ends - CLEARING) - body.radius
        if room < _LEAST_GAP:
            return False
        walked += room
    return True


def _floor(ground: SceneGround | None, x: float) -> float:
    return ground.height_at(x) if ground else 0.0
