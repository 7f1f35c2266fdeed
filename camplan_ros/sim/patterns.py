"""Where a sensor's beams point, and when in a scan each is fired."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.config import SensorConfig
from camplan_ros.files.sensor import SensorModel
from camplan_ros.jit import Array

_GOLDEN = (math.sqrt(5) - 1) / 2  # no fraction comes close to it, so what steps by it never repeats
# These follow the scan pattern that Livox publishes for simulators.
_MID360_LASERS = 4
_MID360_TURNS = 182.2  # a second
_MID360_NODS = 10.0  # a second
_MID360_SPACING = 0.04  # from laser to laser, as a share of the view's height


class Pattern(NamedTuple):
    """(N, 3) unit `beams`, x forward and z up. `phases` rise from 0, and are shares of the sweep."""

    beams: Array
    phases: Array


def repeats(model: SensorModel) -> bool:
    """Whether every scan has the same pattern."""
    return model.kind != "livox" and not model.free_running


def pattern_of(model: SensorModel, view: SensorConfig, began: float) -> Pattern:
    """That of the scan which began at that time, in seconds."""
    if model.kind == "livox":
        return (_mid360 if model.device else _livox)(model, view, began)
    if model.kind == "depth":
        return _pixels(model, view)
    return _spinning(model, view, began)


def _spinning(model: SensorModel, view: SensorConfig, began: float) -> Pattern:
    width, rows = min(view.horizontal_fov, math.tau), model.rows if view.vertical_fov else 1
    azimuths = _spread(model.columns, width)
    elevations = _spread(rows, view.vertical_fov) + view.vertical_fov_center
    if not (model.rings or model.sweep):
        return _at_once(_directions(*np.meshgrid(azimuths, elevations)))
    if model.free_running:
        azimuths += (began * model.rate * _GOLDEN % 1 - 0.5) * width / model.columns
    # 3D lidars turn clockwise, and a LaserScan's beams are timed the other way round.
    azimuths = azimuths[::-1] if view.vertical_fov else azimuths
    elevation, azimuth = np.meshgrid(model.rings or elevations, azimuths)
    phases = np.repeat(np.arange(model.columns) / model.columns, elevation.shape[1])
    return Pattern(_directions(azimuth, elevation), phases)


def _livox(model: SensorModel, view: SensorConfig, began: float) -> Pattern:
    """A beam that turns while it nods, out of step, so that each scan falls in the gaps of those before."""
    width, phases = min(view.horizontal_fov, math.tau), np.arange(model.beams) / model.beams
    # About as far from line to line as from beam to beam, and no whole number of turns.
    turns_per_scan = round(math.sqrt(model.beams * view.vertical_fov / width)) + math.sqrt(2)
    turns = turns_per_scan * (began * model.rate + phases)
    nod = np.abs(2 * (turns * _GOLDEN % 1) - 1)
    elevation = (nod - 0.5) * view.vertical_fov + view.vertical_fov_center
    return Pattern(_directions((turns % 1 - 0.5) * width, elevation), phases)


def _mid360(model: SensorModel, view: SensorConfig, began: float) -> Pattern:
    """A short row of lasers spirals down the view and up again, and rolls over once in each turn."""
    phases = np.arange(model.beams) / model.beams
    seconds = began + phases / model.rate
    turns, outermost = -_MID360_TURNS * seconds, (_MID360_LASERS - 1) / 2
    aside = _MID360_SPACING * (np.arange(model.beams) % _MID360_LASERS - outermost)
    nod = (0.5 - _MID360_SPACING * outermost) * np.cos(math.tau * _MID360_NODS * seconds)
    elevation = (nod + aside * np.sin(math.tau * turns)) * view.vertical_fov + view.vertical_fov_center
    turns += aside * np.cos(math.tau * turns) * view.vertical_fov / math.tau
    azimuth = ((turns + 0.5) % 1 - 0.5) * min(view.horizontal_fov, math.tau)
    return Pattern(_directions(azimuth, elevation), phases)


def _pixels(model: SensorModel, view: SensorConfig) -> Pattern:
    left, up = np.meshgrid(
        _spread(model.columns, 2 * math.tan(view.horizontal_fov / 2)),
        _spread(model.rows, 2 * math.tan(view.vertical_fov / 2)),
    )
    cos, sin = math.cos(view.vertical_fov_center), math.sin(view.vertical_fov_center)
    beams = np.dstack([cos - sin * up, left, sin + cos * up]).reshape(-1, 3)
    return _at_once(beams / np.linalg.norm(beams, axis=1, keepdims=True))


def _at_once(beams: Array) -> Pattern:
    return Pattern(beams, np.zeros(len(beams)))


def _spread(count: int, width: float) -> Array:
    """The middles of `count` equal parts of an interval about 0."""
    return ((np.arange(count) + 0.5) / count - 0.5) * width


def _directions(azimuth: Array, elevation: Array) -> Array:
    level = np.cos(elevation)
    return np.dstack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)]).reshape(-1, 3)
