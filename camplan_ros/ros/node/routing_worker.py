"""The routing process: it reads the map, holds the RoutePlanner, and answers the node's queries.

It is a process apart because reading and building hold the GIL for seconds. It has no ROS node.
"""

from __future__ import annotations

import contextlib
import os
import time
import traceback
from pathlib import Path

from camplan_ros.errors import CamplanError
from camplan_ros.files.maps import map_path, read_map
from camplan_ros.files.occupancy import triangles_of
from camplan_ros.messages.grids import Grid
from camplan_ros.ros.node.child_process import ParentPipe
from camplan_ros.ros.node.routing_process import SENSOR_ALONE, RouteAnswer, RouteQuery
from camplan_ros.routers.route_planner import RoutePlanner, warm_up_routing
from camplan_ros.routers.route_request import RouteReply
from camplan_ros.world.prior_map import PriorMap

_NICENESS = 5  # a third of the others' share, so that a busy computer still gets its routes


class RouteServer:
    """A RoutePlanner that outlives its own failures, and forgets all scans when the clock is reset."""

    def __init__(self, prior: PriorMap) -> None:
        self._prior, self._planner, self._resets = prior, RoutePlanner(prior), 0
        self._failure: RouteAnswer | None = None

    def answer(self, query: RouteQuery) -> RouteAnswer:
        epoch, started = query.epoch, time.perf_counter()
        if query.ticket:
            return RouteAnswer(epoch, self._reply_once(query), ticket=query.ticket)
        if self._failure and self._failure.epoch == epoch:
            return self._failure  # Another try would cost a build, and fail alike.
        if self._failure or epoch.resets != self._resets:
            self._planner, self._resets, self._failure = RoutePlanner(self._prior), epoch.resets, None
        try:
            return RouteAnswer(epoch, self._planner.answer(query.request), time.perf_counter() - started)
        except Exception as error:
            trouble = f"The router failed, and tries again at the next task. {SENSOR_ALONE} {_cause(error)}"
            self._failure = RouteAnswer(epoch, RouteReply(trouble=trouble), failed=True)
            return self._failure

    def _reply_once(self, query: RouteQuery) -> RouteReply:
        try:
            return self._planner.route_once(query.request)
        except Exception as error:
            return RouteReply(trouble=f"The router failed. {_cause(error)}")


def _server_of(occupied: Grid | None) -> RouteServer:
    """Raises CamplanError."""
    if occupied is None:
        raise CamplanError("It has no occupied cell.")
    return RouteServer(
        PriorMap.of_triangles(triangles_of(occupied.cells, occupied.resolution, occupied.origin), flat=True)
    )


def _cause(error: Exception) -> str:
    if isinstance(error, CamplanError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"Please report {error!r} at {place.filename}:{place.lineno}, and try another map.router."


def _description(path: Path, prior: PriorMap) -> str:
    axes = zip("xy" if prior.flat else "xyz", *prior.bounds, strict=False)
    bounds = ", ".join(f"{axis} {low:.1f} to {high:.1f}" for axis, low, high in axes)
    return f"Loaded the map {path}: {len(prior.triangles):,} triangles or points, within {bounds} m."


def _lower_priority() -> None:
    os.nice(_NICENESS)
    with contextlib.suppress(OSError):  # Linux may share the cores among sessions first, and this is one.
        Path("/proc/self/autogroup").write_text(str(_NICENESS), encoding="ascii")


def main() -> None:
    """Argument: the pipe's file descriptor."""
    _lower_priority()
    parent = ParentPipe()
    source, occupied = parent.setup.source, None
    try:
        prior = read_map(source) if source.file else None
    except CamplanError as error:
        parent.send(CamplanError(f"It cannot read map.file. {error}"))
        return
    parent.send(
        _description(map_path(source).absolute(), prior) if prior else f"The map is read from {source.topic}."
    )
    warm_up_routing(source.router)
    server = prior and RouteServer(prior)
    while True:
        query = parent.wait_for_message()
        try:
            if not server or parent.setup.occupied is not occupied:
                server, occupied = None, parent.setup.occupied
                server = _server_of(occupied)
            parent.send(server.answer(query))
        except CamplanError as error:
            reply = RouteReply(trouble=f"The map on {source.topic} cannot be used. {error} {SENSOR_ALONE}")
            parent.send(RouteAnswer(query.epoch, reply, failed=True, ticket=query.ticket))


if __name__ == "__main__":
    main()
