"""Evenly spread directions, in the order in which the thesis tries them (sections 2.3 and 2.5.2)."""

from __future__ import annotations

import math
from functools import cache
from itertools import combinations, product

import numpy as np

from camplan_ros.jit import Array


@cache
def icosphere(subdivisions: int) -> Array:
    """The 12, 42, 162 or 642 unit vertices of a subdivided icosahedron; each level extends the last."""
    golden = (1 + math.sqrt(5)) / 2
    corners = [np.roll((0, a, b * golden), turn) for turn in range(3) for a, b in product((1, -1), repeat=2)]
    vertices = [corner / np.linalg.norm(corner) for corner in corners]
    faces: list[tuple[int, ...]] = [
        face
        for face in combinations(range(12), 3)
        if all(vertices[a] @ vertices[b] > 0.4 for a, b in combinations(face, 2))
    ]
    middles: dict[frozenset[int], int] = {}

    def middle(a: int, b: int) -> int:
        edge = frozenset((a, b))
        if edge not in middles:
            middles[edge] = len(vertices)
            vertices.append((vertices[a] + vertices[b]) / np.linalg.norm(vertices[a] + vertices[b]))
        return middles[edge]

    for _ in range(subdivisions):
        split = [(a, b, c, middle(a, b), middle(b, c), middle(c, a)) for a, b, c in faces]
        faces = [
            f for a, b, c, ab, bc, ca in split for f in ((a, ab, ca), (b, bc, ab), (c, ca, bc), (ab, bc, ca))
        ]
    return np.array(vertices)


def ordered_directions(subdivisions: int, thinned: bool) -> Array:
    """Directions sorted by their angle from +x, which points at the other end; level ones first on a tie.

    `thinned` applies the density regions: the nearest third keeps all its directions, the middle
    third half of them and the last a quarter. Those of coarser levels stay, which keeps the spread even.
    """
    vertices = icosphere(subdivisions)
    order = np.lexsort((np.abs(vertices[:, 2]).round(9), -vertices[:, 0].round(9)))
    if thinned:
        regions = zip(np.array_split(order, 3), (1, 2, 4), strict=True)
        kept = np.concatenate([np.sort(region)[: len(region) // every] for region, every in regions])
        order = order[np.isin(order, kept)]
    return vertices[order]


def ordered_fan(count: int) -> Array:
    """Level directions, sorted likewise: the thesis's fan of angles in the plane (section 2.2)."""
    steps = np.arange(1, count + 1)
    angles = steps // 2 * (-1.0) ** steps * math.tau / count
    return np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
