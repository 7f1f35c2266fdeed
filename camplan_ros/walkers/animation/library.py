"""The cycles of each posture: those cut from clips, and those made on demand by warping the nearest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from camplan_ros.jit import Array
from camplan_ros.walkers.animation.anatomy import Limb
from camplan_ros.walkers.animation.cycle import MID_STANCES, PHASES, SAMPLES, Cycle
from camplan_ros.walkers.animation.dodging import Key, warp
from camplan_ros.walkers.animation.poses import Poses, aim, reach
from camplan_ros.walkers.animation.rotations import FORWARD, LEFT, UP, about, between, unit

GAITS = ("stand", "walk", "run", "turn")
TURN_RATE = 0.8  # rad/s that a made turn suits
SLACK = 0.06
USUAL_FOOT = 110  # degrees from the vertical, from ankle to toe


class Library:
    """`heights` are the shares of its height that the body stands in its postures."""

    def __init__(self, recorded: dict[str, list[Cycle]], heights: Mapping[str, float]) -> None:
        self._recorded, self._heights = recorded, heights
        self._made: dict[str, Cycle] = {}

    def __getitem__(self, posture: str) -> list[Cycle]:
        """In the order of their clips."""
        if posture in self._recorded:
            return self._recorded[posture]
        if posture not in self._made:
            self._made[posture] = self._make(posture)
        return [self._made[posture]]

    def knows(self, posture: str) -> bool:
        """Whether it has a clip of it or can make one, and need not show another posture in its place."""
        return posture in self._recorded or posture in RECIPES

    def turns(self, side: int) -> list[Cycle]:
        """To the left for +1 and to the right for -1, gentlest first."""
        cycles = [cycle for cycle in self["turn"] if (cycle.turn_rate >= 0) == (side > 0)]
        note = f"No clip turns {'left' if side > 0 else 'right'}: made by mirroring the other turn."
        cycles = cycles or [replace(cycle.mirrored(), note=cycle.note or note) for cycle in self["turn"]]
        return sorted(cycles, key=lambda cycle: abs(cycle.turn_rate))

    @cached_property
    def ladder(self) -> list[Cycle]:
        """The climbs that go straight up."""
        climbs = [cycle for cycle in self["climb"] if cycle.rises] or [self._make("climb")]
        return [make_upright(cycle) if cycle.stride[0] > 0.3 * cycle.stride[2] else cycle for cycle in climbs]

    def _make(self, posture: str) -> Cycle:
        if posture == "turn":
            return replace(make_turn(self["walk"][0]), note="No clip for turn: made by warping walk.")
        if posture not in RECIPES:
            room = self._heights.get(posture, 1.0) * self["walk"][0].height
            like = next((name for name in ("walk", "bend") if self[name][0].height <= room), "crawl")
            note = f"No clip for {posture}: it is shown as {like}, the nearest. {self[like][0].note}"
            return replace(self[like][0], note=note.rstrip())
        recipe = RECIPES[posture]
        nearest = next(name for name in (*recipe.nearest, *self._recorded) if name in self._recorded)
        cycle = make_cycle(recipe, self._recorded[nearest][0])
        return replace(
            cycle, note=f"No clip for {posture}: made by warping {nearest}, {cycle.height:.2f} m high."
        )


@dataclass(frozen=True)
class Recipe:
    """Lengths are in leg lengths, and angles in degrees forwards from the vertical."""

    nearest: tuple[str, ...]  # the postures to make it from, best first
    hips: float  # their height
    trunk: float
    head: float
    stride: float
    duration: float  # s
    planted: float = 0.55  # share of the cycle, for each foot
    lift: float = 0.1  # of a foot that swings
    movement: float = 0.5  # how much of the source's is kept
    feet: float = 0.0  # how far they are ahead of the hips
    foot: float | None = None  # from ankle to toe, unless it is as in the source
    hands: tuple[float, float] = (0.1, -0.95)  # ahead of and above the shoulder, in arm lengths
    swing: float = 0.25  # of the hands, in arm lengths
    on_hands: bool = False
    upwards: bool = False

    @property
    def stances(self) -> Array:
        return np.array([(middle, self.planted) for middle in MID_STANCES])


_GAITS = ("walk", "turn", "run", "bend", "stand")
RECIPES = {
    "stand": Recipe(_GAITS, 1.1, 0, 0, 0.0, 2.0, planted=1.0, lift=0, movement=0, swing=0),
    "walk": Recipe(_GAITS, 1.0, 3, 5, 1.3, 1.1),
    "run": Recipe(_GAITS, 0.94, 10, 5, 2.3, 0.72, 0.3, 0.25, 1.0, -0.1, hands=(0.35, -0.55), swing=0.3),
    "bend": Recipe(_GAITS, 0.85, 65, 55, 1.0, 1.2, feet=0.12, hands=(0.1, -0.85), swing=0.15),
    "crawl": Recipe(("bend", *_GAITS), 0.5, 90, 65, 0.65, 1.3, 0.55, 0.06, 0.3, -0.48, 255, on_hands=True),
    "climb": Recipe(
        _GAITS, 0.82, 10, 0, 0.65, 1.6, 0.55, 0.1, 0.3, 0.25, 100, (0.55, 0.25), on_hands=True, upwards=True
    ),
}


def make_cycle(recipe: Recipe, source: Cycle) -> Cycle:
    """The source's joint curves, warped through the recipe's key poses, with its limbs on new paths."""
    motion = _on_feet(_warped(recipe, source), recipe)
    for arm, middle, side in zip(motion.skeleton.anatomy.arms, MID_STANCES[::-1], (LEFT, -LEFT), strict=True):
        motion = _move_hand(motion, arm, recipe, middle, side)
    stride = (UP if recipe.upwards else FORWARD) * recipe.stride * motion.skeleton.leg_length
    return Cycle(motion, recipe.duration, stride, recipe.stances, on_hands=recipe.on_hands)


def make_turn(walk: Cycle) -> Cycle:
    """To the left: the trunk leans into the turn, and the shoulders and the head lead it."""
    anatomy = walk.motion.skeleton.anatomy
    motion = walk.motion.bent(anatomy.waist, about(UP - 0.5 * FORWARD, np.radians(8)))
    return replace(walk, motion=motion.bent(anatomy.neck, about(UP, np.radians(12))), turn_rate=TURN_RATE)


def make_upright(climb: Cycle) -> Cycle:
    """A climb of steps, with its feet moved onto the rungs of an upright ladder."""
    size = climb.motion.skeleton.leg_length
    recipe = replace(RECIPES["climb"], stride=climb.stride[2] / size)
    motion = _on_feet(climb.at(PHASES + climb.stances[0, 0] - MID_STANCES[0]), recipe)
    note = "The clip for climb is not of an upright ladder: its legs are warped onto one."
    return Cycle(motion, climb.duration, UP * climb.stride[2], recipe.stances, on_hands=True, note=note)


def _on_feet(motion: Poses, recipe: Recipe) -> Poses:
    legs, size = motion.skeleton.anatomy.legs, motion.skeleton.leg_length
    motion = motion.shifted(
        UP * (recipe.hips * size - motion.points[:, [leg.base for leg in legs], 2].mean())
    )
    for leg, middle in zip(legs, MID_STANCES, strict=True):
        motion = _move_foot(motion, leg, recipe, _footfall(recipe, middle) * size)
    return motion if recipe.stride else motion.shifted(-UP * motion.lowest.min())


def _tilted(degrees: float) -> Array:
    return FORWARD * np.sin(np.radians(degrees)) + UP * np.cos(np.radians(degrees))


def _warped(recipe: Recipe, source: Cycle) -> Poses:
    """Its keys are the source's mid-stances, over three cycles so that the middle one repeats smoothly."""
    posed = _key_pose(recipe, source)
    keys = [
        Key((turn + middle) * SAMPLES, (turn + 1 + was) * SAMPLES, posed[[side]], recipe.movement)
        for turn in range(3)
        for side, (middle, was) in enumerate(zip(MID_STANCES, source.stances[:, 0], strict=True))
    ]
    start = SAMPLES - round(keys[0].frame)
    return warp(source.at(np.arange(5 * SAMPLES) / SAMPLES), keys)[start : start + SAMPLES]


def _key_pose(recipe: Recipe, source: Cycle) -> Poses:
    """Two frames: at the left foot's mid-stance, and at the right's."""
    anatomy, mean = source.motion.skeleton.anatomy, source.motion.mean()
    pose = source.at(source.stances[:, 0])
    rotations = pose.rotations * np.sign(np.sum(pose.rotations * mean.rotations, axis=-1, keepdims=True))
    pose = Poses(
        pose.skeleton,
        mean.pelvis + recipe.movement * (pose.pelvis - mean.pelvis),
        unit(mean.rotations + recipe.movement * (rotations - mean.rotations)),
    )
    trunk = mean.points[0, anatomy.chest] - mean.points[0, anatomy.pelvis]
    limbs = anatomy.below[[limb.base for limb in (*anatomy.legs, *anatomy.arms)]].sum(axis=0) > 0
    pose = pose.bent(~limbs, between(trunk * [1, 0, 1], _tilted(recipe.trunk)))
    pose = aim(pose, anatomy.neck, anatomy.crown, _tilted(recipe.head))
    if recipe.foot is not None or source.on_hands or not recipe.movement:
        for leg in anatomy.legs:
            pose = aim(pose, leg.end, leg.tip, _tilted(recipe.foot or USUAL_FOOT))
    return pose


def _footfall(recipe: Recipe, middle: float) -> Array:
    """(SAMPLES, 3) path of a hand or foot in leg lengths: planted around the `middle` phase, then swung."""
    if not recipe.stride:
        return np.zeros((SAMPLES, 3))
    planted = recipe.planted
    phases = (PHASES - middle + planted / 2) % 1
    ends = np.array([1, -1, 1]) * planted / 2
    along = CubicHermiteSpline([0, planted, 1], ends, [-1, -1, -1])(phases) * recipe.stride
    off = recipe.lift * np.sin(np.pi * np.clip((phases - planted) / (1 - planted), 0, 1)) ** 1.5
    onwards, away = (UP, -FORWARD) if recipe.upwards else (FORWARD, UP)
    return np.outer(along, onwards) + np.outer(off, away)


def _move_foot(motion: Poses, leg: Limb, recipe: Recipe, path: Array) -> Poses:
    points, size = motion.points, motion.skeleton.leg_length
    sole = points[:, motion.skeleton.anatomy.below[leg.end], 2].min(axis=1)
    targets = path + points[:, leg.base].mean(axis=0) * [1, 1, 0] + FORWARD * recipe.feet * size
    targets[:, 2] += points[:, leg.end, 2] - sole + recipe.upwards * 0.12 * size
    outwards = LEFT * np.sign(points[:, leg.base, 1].mean()) * (0.6 if recipe.upwards else 0.05)
    return reach(motion, leg, targets, FORWARD + outwards, SLACK)


def _move_hand(motion: Poses, arm: Limb, recipe: Recipe, middle: float, side: Array) -> Poses:
    """Each hand moves with the opposite foot."""
    length, shoulder = motion.skeleton.length_of(arm), motion.points[:, arm.base]
    place = (FORWARD * recipe.hands[0] + UP * recipe.hands[1] + side * 0.1) * length
    if not recipe.on_hands:
        swing = recipe.swing * length * np.sin(2 * np.pi * (middle - PHASES))
        targets = shoulder + place + np.outer(swing, FORWARD)
        hand = unit(place)
    else:
        targets = shoulder.mean(axis=0) + place
        if not recipe.upwards:
            targets[2] = 0.04 * length
        targets = targets + _footfall(recipe, middle) * motion.skeleton.leg_length
        hand = _tilted(45 if recipe.upwards else 92)
    elbow = -UP + 0.5 * side if recipe.upwards else -FORWARD - 0.3 * UP + 0.3 * side
    return aim(reach(motion, arm, targets, elbow, SLACK), arm.end, arm.tip, hand)
