"""Evidence that something moves.

A shifting outline proves nothing: a wall that comes into view has one. A thing moves only if it
takes space that earlier scans saw empty, or leaves space that is now seen empty.
"""

from __future__ import annotations

import math
from collections import deque
from typing import Any

import numpy as np

from camplan_ros.geometry.vectors import (
    Vector,
    along,
    bounds,
    distance,
    dot,
    left_and_up,
    norm,
    origin_of,
    row,
    set_row,
    sub,
    swap_rows,
    unit,
)
from camplan_ros.jit import Array, kernel, lean_kernel
from camplan_ros.perception.outline import ROUND, fit_capsule
from camplan_ros.perception.range_image import column_of, new_columns, set_column
from camplan_ros.perception.scan import DROPPED, Scan
from camplan_ros.perception.sightlines import (
    bin_in_sight,
    bins_in_sight,
    closely_passed,
    depth_beyond,
    passed_by,
)
from camplan_ros.perception.tracks import is_alongside, is_upright, outside
from camplan_ros.perception.voxel_filter import HIT, place_of
from camplan_ros.world.seen import BIN, SEEN_CELL, SeenSpace, is_seen

# Beams that slip through slats or leaves feign motion now and then. So a mover is dodged as soon as
# it is convincing, but is remembered as standing too until it is proven.
CONVINCING, PROVEN = 2, 3  # scans in which it has shown motion
CLEARLY = 0.25  # metres that beams must pass beyond a point; it absorbs odometry's jitter
SLOW = 0.3  # metres a second
_UNDECIDED, _FAMILIAR, ATTACHED, INTRUDING, _AMID_SEEN = range(5)
_MOST_ATTACHED = 0.3  # the share of its hits that may lie beside what stands, for a thing to be its own
_BODY = 40  # hits, which are no fringe whatever else is attached to them
_MARGIN = 0.03  # metres by which an outline is wider than the thing
_SMOOTH = 0.85  # the share of a ball's points that lie on it
_SOLID = 0.45  # the share of its hits that must be bulky
_LOOKING_BACK = (0.1, 0.3, 0.6, 1.1, 2.0)  # seconds to the scans that a hit is compared with
_FARTHER = 1.6  # times the range at which a thing was bulky, within which beams cannot miss it


class ScanHistory:
    """The recent scans, without their points."""

    def __init__(self) -> None:
        self.scans: deque[tuple[float, Scan]] = deque()

    def remember(self, scan: Scan, now: float) -> None:
        self.scans.append((now, scan._replace(beams=scan.beams[:0].copy(), bins=scan.bins[:0].copy())))
        while self.scans[0][0] < now - _LOOKING_BACK[-1] - 0.05 or len(self.scans) > 64:
            self.scans.popleft()

    def verdicts(self, hits: Array, new: Array, eye: Vector, seen: SeenSpace, now: float) -> Array:
        """What the past says of the place of each hit that is numbered in `new`."""
        ages = [now - stamp for stamp, _ in self.scans]
        picks = {min(range(len(ages)), key=lambda pick: abs(ages[pick] - age)) for age in _LOOKING_BACK}
        verdicts, (numbers, offsets) = np.full(len(hits), _UNDECIDED, np.int8), _bulky_among(hits, new, eye)
        for pick in sorted(picks):
            numbers = _look_back(numbers, offsets, eye, self.scans[pick][1], verdicts)
        _look_about(hits, numbers, seen, verdicts)
        return verdicts


@kernel
def _bulky_among(hits: Array, new: Array, eye: Vector) -> tuple[Array, Array]:
    """Their numbers, and columns of offsets from the `eye`. Only these count: beams often miss a wire."""
    numbers, offsets, count = np.empty(len(new), np.uint32), new_columns(len(new)), 0
    for number in new:
        numbers[count] = number
        set_column(offsets, count, sub(place_of(hits[number]), eye))
        count += hits[number].bulky
    return numbers[:count], offsets


@kernel
def _look_back(numbers: Array, offsets: Array, eye: Vector, past: Scan, verdicts: Array) -> Array:
    """Call it from the oldest scan on. A hit intrudes if its place was empty before it was ever taken.

    So what flickers in one place never does. Returns the undecided `numbers`, whose `offsets` move up.
    """
    bins, depths = bins_in_sight(past.setup, eye, offsets, len(numbers))
    nearest, seen_to, count = past.image.nearest.ravel(), past.depths.ravel(), 0
    for index in range(len(numbers)):
        direction, depth, offset = bins[index], depths[index], column_of(offsets, index)
        verdict = INTRUDING if _shows_empty(seen_to[direction], depth, norm(offset)) else _UNDECIDED
        verdict = _FAMILIAR if abs(nearest[direction] - depth) < CLEARLY / 2 else verdict
        verdict = _UNDECIDED if direction == DROPPED else verdict  # which has read the last bin, in vain
        verdicts[numbers[index]], numbers[count] = verdict, numbers[index]
        set_column(offsets, count, offset)
        count += verdict == _UNDECIDED
    return numbers[:count]


@lean_kernel
def _look_about(hits: Array, numbers: Array, seen: SeenSpace, verdicts: Array) -> None:
    """Where the recent scans say nothing, find the hits that lie amid space once seen empty."""
    for number in numbers:
        if _is_amid(seen, place_of(hits[number])):
            verdicts[number] = _AMID_SEEN


@lean_kernel
def _is_amid(seen: SeenSpace, point: Vector) -> bool:
    for cell in range(27):
        offset = cell // 9 - 1.0, cell // 3 % 3 - 1.0, cell % 3 - 1.0
        if not is_seen(seen, along(point, offset, SEEN_CELL)):
            return False
    return True


@lean_kernel
def _shows_empty(seen_to: float, depth: float, bulky_at: float) -> bool:
    """Whether beams that went as far as `seen_to` would have met a thing at `depth`."""
    return (depth < _FARTHER * bulky_at + 0.5) & (passed_by(seen_to, depth) > CLEARLY)


@lean_kernel
def without_walls(points: Array, first: int, end: int, hits: Array, verdicts: Array, mover: Array) -> int:
    """Move what stays put in a wide group to its end, and return where that begins.

    A wall that comes into view beside a mover hangs together with it, but must be remembered.
    `mover` holds the group's track if that is known to move, whose own side is no wall.
    """
    if first == end:
        return end
    low, high = bounds(points, first, end)
    if math.hypot(*sub(high, low)[:2]) <= 2 * ROUND:
        return end
    for index in range(end - 1, first - 1, -1):
        number = int(points[index, HIT])
        stays = verdicts[number] == _FAMILIAR or (verdicts[number] != INTRUDING and hits[number].repeated)
        if stays and not (len(mover) and is_alongside(mover[0], row(points, index))):
            end -= 1
            swap_rows(points, index, end)
    return end


@lean_kernel
def is_solid(points: Array, hits: Array) -> bool:
    """Whether they are of a surface. Beams slip through shelves, wires and leaves, then hit them again."""
    bulky = 0
    for index in range(len(points)):
        bulky += hits[int(points[index, HIT])].bulky
    return bulky >= max(min(_SOLID * len(points), _BODY / 2), 1)


@lean_kernel
def is_detached(points: Array, verdicts: Array) -> bool:
    """Whether they are a thing of their own. The fringe of a still thing shifts as it comes into view."""
    attached = 0
    for index in range(len(points)):
        attached += verdicts[int(points[index, HIT])] == ATTACHED
    return attached <= _MOST_ATTACHED * len(points) or len(points) - attached > _BODY


@lean_kernel
def has_intruded(track: Any, points: Array, first: int, end: int, verdicts: Array) -> bool:
    intruding = familiar = 0
    for index in range(first, end):
        verdict = verdicts[int(points[index, HIT])]
        # What has stopped stays amid seen space for ever, so that can only start a suspicion.
        intruding += verdict == INTRUDING or (verdict == _AMID_SEEN and track.motion_count < PROVEN)
        familiar += (verdict == _FAMILIAR) | (verdict == ATTACHED)
    # A round thing shows a thin crescent at first. A fringe of a shelf or a wall can do as much.
    share = 0.03 if track.radius <= ROUND or track.motion_count >= PROVEN else 0.15
    return intruding >= max(2, min(0.3 * (end - first), 8), share * (end - first), 0.4 * familiar)


@lean_kernel
def has_left(track: Any, scan: Scan, points: Array, bulky: int, now: float) -> bool:
    """Whether a point where it was is empty now. This is all that shows of a thing that recedes."""
    fresh = now - track.landmark[0, 3] < _LOOKING_BACK[-1]
    behind = dot(sub(row(track.state, 0), row(track.landmark, 0)), row(track.state, 1)) > SLOW * CLEARLY
    gone = fresh and behind and outside(track, row(track.landmark, 0)) > CLEARLY / 2
    column, line, depth = bin_in_sight(scan, row(track.landmark, 0)) if gone else (-1, -1, 0.0)
    offset = sub(row(track.landmark, 0), origin_of(scan.setup.world_from_sensor))
    left = column >= 0 and (
        _shows_empty(scan.depths[column, line], depth, track.landmark[0, 4])
        or closely_passed(scan, offset, depth) > CLEARLY + scan.setup.tilt_error * depth
    )
    if bulky >= 0 and (not fresh or (left and track.motion_count >= 1)):
        set_row(track.landmark, 0, row(points, bulky))
        track.landmark[0, 3] = now
        track.landmark[0, 4] = distance(row(points, bulky), origin_of(scan.setup.world_from_sensor))
    return left


@lean_kernel
def stands_clear(track: Any, points: Array, scan: Scan) -> bool:
    """Whether beams pass it both across and in height. A patch of a wall or a trunk can seem to drift too.

    Others may crowd a ball on one side of each, but a walker must show both flanks.
    """
    center, upright = row(track.state, 0), is_upright(track)
    if (
        not upright
        and fit_capsule(points, 0, len(points), center, track.half_width - _MARGIN, 0.0)[1] < _SMOOTH
    ):
        return False  # as leaves are not
    offset = sub(center, origin_of(scan.setup.world_from_sensor))
    (left, up), blur = left_and_up(unit(offset)), 2.5 * BIN * norm(offset)
    height = max(track.radius, track.half_height) + blur
    flanks = _clear_sides(scan, center, left, track.radius + blur if upright else height)
    return flanks >= (2 if upright else 1) and _clear_sides(scan, center, up, height) >= 1


@lean_kernel
def _clear_sides(scan: Scan, center: Vector, axis: Vector, reach: float) -> int:
    one, other = along(center, axis, reach), along(center, axis, -reach)
    return int(depth_beyond(scan, one) > CLEARLY) + int(depth_beyond(scan, other) > CLEARLY)
