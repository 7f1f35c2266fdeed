"""What `camplan walk` says of a walk, line by line."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from camplan_ros.walkers.animation.clip_set import ClipAnimation, ClipSet
from camplan_ros.walkers.bodies import WalkerBody
from camplan_ros.walkers.entries import place_text
from camplan_ros.walkers.planner import WalkPlanner
from camplan_ros.walkers.routes import GraphPath
from camplan_ros.walkers.timing import TimedWalk

_LIKE_IN_SIZE = 0.2  # the share by which the clips' figure may differ from the body without a word


def of_choice(route: GraphPath, planner: WalkPlanner, clips: ClipSet | None, detour: float) -> Iterator[str]:
    routes, capped = planner.found
    count = f"{len(routes):,} meaningful path{'s' * (len(routes) > 1)}"
    if capped:
        yield f"The search reached its cap at {count}, the cheapest of all among them. There may be more."
    if len(routes) == 1:
        yield f"It has {count}."
        return
    if clips is None:
        yield f"Of {count}, this costs least in length and posture."
        return
    joins = clips.well_connectedness
    yield (
        f"Of {count}, this is the best connected within {detour:g}% of the least cost, "
        f"at {joins(route.postures):.3g}."
    )
    cheapest = planner.best()
    for title, other in (("cheapest", cheapest), ("best connected of all", planner.best(joins, math.inf))):
        if other is not route:
            yield (
                f"The {title} is {other.length:.1f} m long, at {joins(other.postures):.3g}. "
                f"For that one, add --detour {math.ceil(100 * (other.cost / cheapest.cost - 1))}."
            )


def of_route(walk: TimedWalk, planner: WalkPlanner) -> Iterator[str]:
    path, stations = walk.path, walk.stations
    yield f"  {'time':>7}  {'from':<16}{'posture':<9}{'length':>7}"
    for first, last, posture, obstacle in walk.stretches:
        when, where = f"{path.times[first]:5.1f} s", place_text(path.positions[first].round(1))
        length = f"{stations[last] - stations[first]:5.1f} m"
        yield f"  {when}  {where:<15} {posture:<8} {length}  {obstacle}".rstrip()
    fastest = (np.diff(stations) / np.diff(path.times)).max()
    yield f"It arrives after {stations[-1]:.1f} m and {path.times[-1]:.1f} s, at up to {fastest:.1f} m/s."
    for label, reason in planner.obstacles.closed.items():
        yield f"It keeps off {label}: {reason}."


def of_performance(performance: ClipAnimation, clips: ClipSet, body: WalkerBody) -> Iterator[str]:
    yield from performance.notes
    if abs(clips.stature / body.height - 1) > _LIKE_IN_SIZE:
        fitting = clips.rig.metres_per_unit * body.height / clips.stature
        yield (
            f"The clips' figure stands {clips.stature:.2f} m, and the body {body.height:g} m. "
            f"To scale it, add --metres-per-unit {fitting:.3g}."
        )
    source = performance.source_foot_sliding  # 0 if no clip takes a step
    beside = f", and in the source clips at {100 * source:.1f} cm/s" if source else ""
    yield f"A planted foot slides at {100 * performance.foot_sliding:.1f} cm/s{beside}."
