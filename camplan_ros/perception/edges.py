"""Remembers where wheels cannot go though nothing stands there: edges, holes, and ground that is too steep.

A gap in the floor may be a ramp's crest or a gloss, until the sensor has had its best look at it.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from camplan_ros.config import VehicleConfig
from camplan_ros.geometry.vectors import distance, moved, row, set_row
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.blind_ring import add_hidden_drops, edges_on_chords
from camplan_ros.perception.floor_gaps import CELL, SEEN_AT_BEST, SIZE, FloorWindow, Gaps, cell_in, floor_gaps
from camplan_ros.perception.ground_fit import GroundFit, height_over
from camplan_ros.perception.scan import Scan, ScanSetup, gap_to_body
from camplan_ros.perception.visibility import moved_window
from camplan_ros.world.edges import DROP, KIND, NO_EDGES, SLOPE, SUSPECT
from camplan_ros.world.ground import GROUND_CELL, gradient_at

_EVIDENCE, _LATEST, _COLUMNS = 4, 5, 6  # of a mark, after those of an edge; how the last scan saw it
_SUSPECTED, _SURE, _FORGETTING = 1.5, 4.5, 0.25  # evidence; what a scan adds is how well it saw
_BELOW, _ABOVE = 0.2, 0.15  # metres from the ground's plane, within which a return is floor
_RAISED, _KNEE = 0.04, 0.4  # metres above that plane
_FEWEST = 3  # returns in and round a raised cell
_BUMP = 5  # cells
_RADII = np.array([0.0, 0.15, 0.28])  # metres, by kind
_STRETCH = 1.2  # metres of an edge that give its line
_IN_LINE, _BENDING = 0.3, 0.06  # metres beside that line; and more for each along it
_CARRIED = 4.0  # metres from the vehicle
_MOST_MARKS, _FARTHEST = 8_000, 50.0  # and metres


class EdgeDetector:
    """`edges` is a table as in world/edges.py, and `spheres` cover those that are more than suspected."""

    def __init__(self, before_a_jump: EdgeDetector | None = None) -> None:
        self._carried = before_a_jump._near_the_body() if before_a_jump else np.empty((0, 3))
        self._setup: ScanSetup | None = None
        self._heights, self._corner = np.full((1, 1), np.nan), (0, 0)
        self._sensors: set[str] = set()
        self._marks, self.edges, self.spheres = np.empty((0, _COLUMNS)), NO_EDGES, np.empty((0, 5))

    def update(self, scan: Scan, fit: GroundFit, vehicle: VehicleConfig, sensor: str) -> bool:
        """True if the spheres have changed."""
        before, max_step, max_slope = self.spheres, float(vehicle.max_step), math.tan(vehicle.max_slope)
        x, y = (math.floor(value / CELL) - SIZE // 2 for value in scan.setup.body[:2])
        self._heights = moved_window(self._heights, self._corner, (x, y), (SIZE, SIZE), np.nan)
        self._corner, floor = (x, y), FloorWindow(self._heights, x * CELL, y * CELL)
        points, setup = scan.points, scan.setup
        if sensor not in self._sensors:
            self._sensors.add(sensor)
            places = np.vstack(
                [edges_on_chords(points, setup, max_step), moved(_pose_of(setup), self._carried)]
            )
            first = np.column_stack([places, np.tile((DROP, _SURE, 0.0), (len(places), 1))])
            self._marks, self._carried = np.concatenate([self._marks, first]), self._carried[:0]
        shown, self._setup = _note_floor(points, fit, floor), setup
        floor = floor._replace(heights=_without_bumps(floor.heights))
        gaps, tilt = floor_gaps(scan, floor, max_step, max_slope), (*gradient_at(fit.ground, setup.body), 0.0)
        add_hidden_drops(
            points,
            setup,
            floor,
            _cells_near_drops(self._marks, floor),
            tilt,
            (max_step, max_slope, 0.0),
            gaps,
        )
        marks = self._marks = _nearest(_weighed(self._marks, floor, shown, gaps, setup, max_step), setup)
        _confirm_in_line(marks, scan.setup)
        steep = _steep_cells(fit, scan.setup, max_slope)
        self.edges = np.concatenate([marks[marks[:, _EVIDENCE] > _SUSPECTED, : KIND + 1], steep])
        sure = self.edges[self.edges[:, KIND] != SUSPECT]
        self.spheres = np.column_stack([sure[:, :3], _RADII[sure[:, KIND].astype(int)], np.zeros(len(sure))])
        return not np.array_equal(before, self.spheres)

    def _near_the_body(self) -> Array:
        """The drops, in the body's frame. They may be under the view, where they would not be found again."""
        if self._setup is None:
            return self._carried
        places = moved(np.linalg.inv(_pose_of(self._setup)), self._marks[self._marks[:, KIND] == DROP, :3])
        return places[np.hypot(*places[:, :2].T) < _CARRIED]


def _pose_of(setup: ScanSetup) -> Array:
    pose, (cos, sin) = np.eye(4), setup.facing
    pose[:2, :2], pose[:3, 3] = ((cos, -sin), (sin, cos)), setup.body
    return pose


def _nearest(marks: Array, setup: ScanSetup) -> Array:
    if len(marks) <= _MOST_MARKS:
        return marks
    return marks[np.argsort(np.hypot(*(marks[:, :2] - setup.body[:2]).T))[:_MOST_MARKS]]


@kernel
def _cells_near_drops(marks: Array, floor: FloorWindow) -> Array:
    cells = np.zeros((SIZE, SIZE), np.bool_)
    for mark in marks:
        i, j, inside = cell_in(floor, mark[0], mark[1])
        if inside and mark[KIND] == DROP:
            cells[max(i - 1, 0) : i + 2, max(j - 1, 0) : j + 2] = True
    return cells


@kernel
def _note_floor(points: Array, fit: GroundFit, floor: FloorWindow) -> Array:
    """Update the `floor`, and return the mean height that these `points` show in each cell, or NaN.

    The foot of what stands is no floor, nor is a lone speck over the ground: each would stay as a terrace.
    """
    shown, counts = np.zeros((SIZE, SIZE)), np.zeros((SIZE, SIZE))
    is_a_foot, is_raised = np.zeros((SIZE + 2, SIZE + 2), np.bool_), np.zeros((SIZE, SIZE), np.bool_)
    for index in range(len(points)):
        i, j, inside = cell_in(floor, points[index, 0], points[index, 1])
        height = height_over(fit, row(points, index)) if inside else math.nan
        if -_BELOW < height < _ABOVE:
            shown[i, j], counts[i, j] = shown[i, j] + points[index, 2], counts[i, j] + 1
            is_raised[i, j] |= height > _RAISED
        elif _ABOVE <= height < _KNEE:
            is_a_foot[i : i + 3, j : j + 3] = True
    for i in range(SIZE):
        for j in range(SIZE):
            shown[i, j], old = shown[i, j] / counts[i, j], floor.heights[i, j]
            if counts[i, j] and _is_floor(floor, counts, is_a_foot, is_raised[i, j], i, j):
                floor.heights[i, j] = (
                    (old + shown[i, j]) / 2 if abs(old - shown[i, j]) < _ABOVE else shown[i, j]
                )
    return shown


@lean_kernel
def _is_floor(floor: FloorWindow, counts: Array, is_a_foot: Array, is_raised: bool, i: int, j: int) -> bool:
    """At the foot of a wall, only what is level and adjoins open floor: its face may be across a trench."""
    returns, adjoins = 0.0, False
    for a in range(max(i - 1, 0), min(i + 2, SIZE)):
        for b in range(max(j - 1, 0), min(j + 2, SIZE)):
            returns += counts[a, b]
            adjoins |= not (is_a_foot[a + 1, b + 1] or math.isnan(floor.heights[a, b]))
    if is_a_foot[i + 1, j + 1]:
        return adjoins and not is_raised
    return returns >= _FEWEST or not is_raised


def _without_bumps(heights: Array) -> Array:
    """Behind a speck or a stone's flank, the floor would seem to drop. Slopes and terraces are kept."""
    is_unknown = np.isnan(heights)
    eroded = minimum_filter(np.where(is_unknown, np.inf, heights), _BUMP)
    return np.where(is_unknown, np.nan, maximum_filter(np.where(is_unknown, -np.inf, eroded), _BUMP))


@kernel
def _weighed(
    marks: Array, floor: FloorWindow, shown: Array, gaps: Gaps, setup: ScanSetup, max_step: float
) -> Array:
    """The `marks` where the floor has still not shown, and then the new ones. It uses up `gaps`."""
    kept, count = np.empty((len(marks) + np.count_nonzero(gaps.seen), _COLUMNS)), 0
    for mark in marks:
        i, j, inside = cell_in(floor, mark[0], mark[1])
        for column in range(_COLUMNS):
            kept[count, column] = mark[column]
        _add_evidence(kept[count], gaps.seen[i, j] if inside else 0)
        if inside:
            gaps.seen[i, j] = 0
        place = mark[0], mark[1], mark[2]
        has_shown = (inside and shown[i, j] > mark[2] - max_step) or gap_to_body(setup, place) < -CELL
        count += kept[count, _EVIDENCE] > 0.0 and not has_shown and distance(place, setup.body) < _FARTHEST
    for i in range(SIZE):
        for j in range(SIZE):
            if gaps.seen[i, j]:
                center = floor.x + (i + 0.5) * CELL, floor.y + (j + 0.5) * CELL, gaps.heights[i, j]
                set_row(kept, count, center)
                set_row(kept, count, (float(SUSPECT), 0.0, 0.0), KIND)
                _add_evidence(kept[count], gaps.seen[i, j])
                count += 1
    return kept[:count]


@lean_kernel
def _add_evidence(mark: Array, seen: int) -> None:
    mark[_LATEST] = seen
    if mark[KIND] == SUSPECT:
        mark[_EVIDENCE] = min(mark[_EVIDENCE] + (seen if seen else -_FORGETTING), 2 * _SURE)
        mark[KIND] = DROP if seen >= SEEN_AT_BEST and mark[_EVIDENCE] > _SURE else SUSPECT


def _confirm_in_line(marks: Array, setup: ScanSetup) -> None:
    """All of a straight edge is overlooked as steeply as its nearest part, so a ramp would have shown."""
    best = marks[(marks[:, _LATEST] == SEEN_AT_BEST) & (marks[:, KIND] == DROP), :2]
    if not len(best):
        return
    offsets = marks[:, :2] - best[np.hypot(*(best - setup.body[:2]).T).argmin()]
    likely = marks[:, _EVIDENCE] > _SUSPECTED
    near = offsets[likely & (np.hypot(*offsets.T) < _STRETCH)]
    spreads, axes = np.linalg.eigh(np.cov(near.T, bias=True))
    if spreads[1] > max(9 * spreads[0], (_STRETCH / 4) ** 2):
        across, along = np.abs((offsets - near.mean(axis=0)) @ axes).T
        marks[likely & (marks[:, _LATEST] > 0) & (across < _IN_LINE + _BENDING * along), KIND] = DROP


@kernel
def _steep_cells(fit: GroundFit, setup: ScanSetup, steepest: float) -> Array:
    """As edges. The vehicle must be able to leave those that it stands on already."""
    ground = fit.ground
    cells, count = np.empty((np.count_nonzero(fit.slopes > steepest), KIND + 1)), 0
    for i in range(len(fit.slopes)):
        for j in range(len(fit.slopes)):
            center = (
                ground.x + (i + 0.5) * GROUND_CELL,
                ground.y + (j + 0.5) * GROUND_CELL,
                ground.heights[i, j],
            )
            if fit.slopes[i, j] > steepest and gap_to_body(setup, center) > _RADII[SLOPE]:
                set_row(cells, count, center)
                cells[count, KIND], count = SLOPE, count + 1
    return cells[:count]
