"""How wheels can steer along a local path, the best first."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product

from camplan_ros.geometry.angles import turned, wrapped
from camplan_ros.geometry.vectors import as_vector, sub
from camplan_ros.motion.collision_check import static_risk
from camplan_ros.motion.knots import Knot
from camplan_ros.motion.local_path import LocalPath
from camplan_ros.motion.manoeuvre import ALIGNED, Ending
from camplan_ros.motion.rollout import NO_DODGE, following
from camplan_ros.planning.speed_profile import Limits
from camplan_ros.world.space import Space

Option = tuple[LocalPath, float]  # and the share of its speeds
SHARES = (1.0, 0.8, 0.6, 0.4, 0.2)
_FAIR_SHARES = (1.0, 0.6)
_LOOKAHEADS = (0.5, 0.25, 0.9)  # a car's, in turning radii
_FORESEEN, _LONGEST_FORESEEN = 1.2, 10.0  # seconds


def options_along(
    space: Space, knot: Knot, local_path: LocalPath, limits: Limits, ending: Ending
) -> Iterator[Option]:
    if limits.wheels.turning_radius:
        yield from _options_of_a_car(space, knot, local_path, limits, ending)
        return
    if not (limits.wheels.sideways and space.seen.all_round):  # nose first, it sees where it goes
        yield from ((local_path, share) for share in SHARES)
    for share, facing in product(SHARES, (math.nan, knot.yaw)) if limits.wheels.sideways else ():
        yield local_path._replace(pursuit=local_path.pursuit._replace(gear=0.0, facing=facing)), share


def _options_of_a_car(
    space: Space, knot: Knot, local_path: LocalPath, limits: Limits, ending: Ending
) -> Iterator[Option]:
    """Only those that work out at a fair speed: it must know in good time that it cannot make a bend."""
    if local_path.whole and _misses(knot, local_path, limits, ending):
        return
    for fair, lookahead in product(_FAIR_SHARES, _LOOKAHEADS):
        steered = local_path._replace(
            pursuit=local_path.pursuit._replace(lookahead=lookahead * limits.wheels.turning_radius)
        )
        if works_out(space._replace(margin=0.0), knot, (steered, fair), limits):
            yield from ((steered, share) for share in SHARES if share <= fair)


def works_out(space: Space, knot: Knot, option: Option, limits: Limits) -> bool:
    """Whether an option is clear for some seconds of all that is known to stand still."""
    local_path, share = option
    seconds = max(_FORESEEN, 0.4 + 1.2 * limits.wheels.turning_radius / (share * limits.speed))
    spline = following(knot, local_path, limits, share, min(seconds, _LONGEST_FORESEEN), NO_DODGE)
    optimistic = space._replace(seen=space.seen._replace(everything=True))
    return not static_risk(optimistic, spline, 0.0, limits, False)[1]


def _misses(knot: Knot, local_path: LocalPath, limits: Limits, ending: Ending) -> bool:
    """Whether steering would take a car past the local path's end, a long way round, or there askew."""
    radius = limits.wheels.turning_radius
    if local_path.spacing * (len(local_path.points) - 1) > 4 * radius:
        return False
    forward, left, _ = turned(sub(as_vector(local_path.points[-1, :3]), knot.position), -knot.yaw)
    turn = wrapped(ending.yaw - knot.yaw)  # NaN for any
    askew = abs(turn) > ALIGNED / 2 or abs(turn - math.atan2(left, forward)) > ALIGNED / 2
    behind = forward < 0.0 and limits.wheels.reverse_speed > 0.0
    return askew or behind or math.hypot(forward, abs(left) - radius) < radius - ending.tolerance / 2
