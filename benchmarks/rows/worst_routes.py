"""The slowest answers of the two routers that do most of their work in a query."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from routers import GENERATED, ROUTERS, PriorMap, blocked_queries, inner_box, tried, warm_up

from rows import Figure

AIMS = {"offices": 20, "maze": 80}  # milliseconds
NAMES, QUERIES = ("octree", "lazy-prm"), 20


def worst_queries() -> Iterator[Figure]:
    """Processor time for the worst of 20 seeded queries with no straight way, shortening included."""
    warm_up({name: ROUTERS[name] for name in NAMES})
    for building, aim in AIMS.items():
        triangles = GENERATED[building]()
        queries = blocked_queries(PriorMap.of_triangles(triangles), inner_box(triangles), QUERIES)
        for name in NAMES:
            trial = tried(ROUTERS[name], triangles, queries)
            worst, solved = 1e3 * trial.queries.max(), np.isfinite(trial.lengths).sum()
            measured = f"{worst:.0f} ms; built in {trial.build:.1f} s; solved {solved}"
            yield Figure(
                f"{name}, {building}", "", measured, f"< {aim} ms", worst < aim and solved == QUERIES
            )
