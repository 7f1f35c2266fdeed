"""The five routers, the ray finder alone, and OMPL's PRM and RRTConnect, on the same blocked queries."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
from buildings import maze, offices
from rivals import OMPL, RayFinder

from camplan_ros.config import MapConfig
from camplan_ros.files.maps import read_map
from camplan_ros.jit import Array
from camplan_ros.routers.config_space import ConfigSpace, is_route_free, route_length
from camplan_ros.routers.registry import ROUTERS
from camplan_ros.world.prior_map import PriorMap

CLEARANCE, TOLERANCE = 0.35, 0.01  # metres
PLANNERS = ROUTERS | {"ray finder": RayFinder} | OMPL
# Where the ends of the queries lie: the lowest and the highest corner.
RECORDED = {
    "sibenik.glb": ((-17, -6.5, -13), (15, 6.5, -10)),
    "room_scan1.pcd": ((-3, -1.5, -1), (8, 3, 1.3)),
}
GENERATED = {"maze": maze, "offices": offices}
HEADER = "planner           solved  build s  p50 ms  worst ms  length"


class Trial(NamedTuple):
    build: float  # seconds of processor time, as are the queries'
    queries: Array
    lengths: Array  # NaN where there was no path, or it was not clear


def maps_in(data: Path) -> Iterator[tuple[str, Array, Array]]:
    """Each map's name, its triangles, and the box of its queries."""
    for name, box in RECORDED.items():
        if (data / name).exists():
            yield name, read_map(MapConfig(file=str(data / name))).triangles, np.array(box)
        else:
            print(f"{name} is skipped: it is not in {data}. Name its folder with --data.")
    for name, make in GENERATED.items():
        triangles = make()
        yield name, triangles, inner_box(triangles)


def inner_box(triangles: Array) -> Array:
    return np.array([triangles.min(axis=(0, 1)) + 0.5, triangles.max(axis=(0, 1)) - 0.5])


def blocked_queries(prior: PriorMap, box: Array, count: int) -> list[Array]:
    """Pairs of places with 0.1 m to spare, and no straight way between them."""
    random, cspace, queries = np.random.default_rng(1), ConfigSpace.of(prior, CLEARANCE), []
    while len(queries) < count:
        ends = random.uniform(*box, (2, 3))
        if prior.distances(ends).min() > CLEARANCE + 0.1 and not is_route_free(cspace, ends):
            queries.append(ends)
    return queries


def tried(planner: Callable[[ConfigSpace], Any], triangles: Array, queries: list[Array]) -> Trial:
    began = time.process_time()
    prior = PriorMap.of_triangles(triangles)
    router = planner(ConfigSpace.of(prior, CLEARANCE))
    build, seconds, lengths = time.process_time() - began, [], []
    judge = ConfigSpace.of(prior, CLEARANCE - TOLERANCE)
    for ends in queries:
        began = time.process_time()
        route = router.route(*ends)
        seconds.append(time.process_time() - began)
        solved = route is not None and np.allclose(route[[0, -1]], ends) and is_route_free(judge, route)
        lengths.append(route_length(judge, route) if solved else math.nan)
    return Trial(build, np.array(seconds), np.array(lengths))


def report(trials: dict[str, Trial]) -> None:
    """Prints the table, less the queries that none solved."""
    shortest = np.fmin.reduce([trial.lengths for trial in trials.values()])
    solvable = np.isfinite(shortest)
    print(HEADER)
    for name, trial in trials.items():
        solved, milliseconds = np.isfinite(trial.lengths), 1e3 * trial.queries[solvable]
        length = (trial.lengths / shortest)[solved].mean() if solved.any() else math.nan
        print(
            f"{name:<16}{f'{solved.sum()}/{solvable.sum()}':>8}{trial.build:9.2f}"
            f"{np.median(milliseconds):8.1f}{milliseconds.max():10.1f}{length:8.3f}",
            flush=True,
        )


def warm_up(planners: dict[str, Any]) -> None:
    """A query over a pillar compiles the kernels."""
    pillar = np.array([[(0, -1, 0), (0, 1, 0), (0, 0, 2.0)]])
    for planner in planners.values():
        tried(planner, pillar, [np.array([(-0.9, 0, 0.5), (0.9, 0, 0.5)])])


@click.command(help=__doc__)
@click.option("--queries", type=click.IntRange(1), default=20, show_default=True, help="In each map.")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path(__file__).resolve().parents[2] / "shared" / "data",
    help=f"The folder of {' and '.join(RECORDED)}.",
)
def main(queries: int, data: Path) -> None:
    if not OMPL:
        print("OMPL is skipped: it does not import. Install it: pip install '.[bench]'")
    warm_up(PLANNERS)
    for name, triangles, box in maps_in(data):
        print(f"\n{name}: {len(triangles):,} triangles or points", flush=True)
        asked = blocked_queries(PriorMap.of_triangles(triangles), box, queries)
        report({each: tried(planner, triangles, asked) for each, planner in PLANNERS.items()})


if __name__ == "__main__":
    main()
