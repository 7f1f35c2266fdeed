"""Turns waypoints into a cubic B-spline that is short, bends little and keeps clear. Metres."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.sparse.linalg import spsolve

from camplan_ros.jit import Array
from camplan_ros.offline.curve import STATIONS_A_PIECE, Curve, stations_of
from camplan_ros.offline.world import KnownWorld

_SPARE = 0.1  # of the reach, kept on top of it where there is room
_STIFFNESS = 2.0  # a bend spreads over about this many times the reach
_FIRMNESS = 300.0  # of obstacles and the fence, against a tension of 1
_MOST_CONTROLS = 2000
_SAMPLES_A_PIECE = 3
_MOST_ROUNDS = 60


def smoothed(waypoints: Array, world: KnownWorld, taut: bool) -> Curve:
    """A `taut` curve is pulled as short as the obstacles let it; any other keeps the waypoints' detours."""
    rod = _ElasticRod(waypoints, world, taut)
    controls = rod.slack
    energy = rod.energy(controls)
    for _ in range(_MOST_ROUNDS):
        step = rod.newton_step(controls)
        # A longer step could jump across a thin obstacle.
        step *= min(1.0, world.reach / max(np.linalg.norm(step, axis=1).max(), 1e-12))
        for share in (1.0, 0.4, 0.1, 0.02, 0.004):
            if (lower := rod.energy(controls + share * step)) < energy - 1e-6:
                controls, energy = controls + share * step, lower
                break
        else:
            break
    # A B-spline stays inside any box that holds its control points.
    spline = BSpline(rod.knots, np.clip(controls + waypoints[0], *world.corners), 3)
    return Curve(spline, np.linspace(0, 1, STATIONS_A_PIECE * len(controls) + 1))


class _ElasticRod:
    """An elastic rod, pinned at its ends. Its (N, 3) control points are measured from the first waypoint."""

    def __init__(self, waypoints: Array, world: KnownWorld, taut: bool) -> None:
        self._site, self._origin, reach = world, waypoints[0], world.reach
        travelled = stations_of(waypoints)
        length = travelled[-1]
        pieces = min(max(math.ceil(length / reach), 4), _MOST_CONTROLS)
        self.knots = np.concatenate([np.zeros(3), np.linspace(0, 1, pieces + 1), np.ones(3)])
        sites = np.convolve(self.knots[1:-1], np.ones(3), "valid") / 3
        self.slack = np.column_stack(
            [np.interp(sites * length, travelled, axis) for axis in (waypoints - self._origin).T]
        )

        samples = np.linspace(0, 1, _SAMPLES_A_PIECE * pieces + 1)
        self._basis = sparse.csr_matrix(BSpline.design_matrix(samples, self.knots, 3))
        self._firmness = _FIRMNESS / reach**2 * length / len(samples)
        # An end may lie nearer to an obstacle than is wanted, and is then left gradually.
        first, last = world.distances(waypoints[[0, -1]], 2 * reach)
        leaving = np.minimum(first + 0.1 * length * samples, last + 0.1 * length * (1 - samples))
        self._wanted = np.minimum((1 + _SPARE) * reach, leaving)

        spacing, bend = length / pieces, _STIFFNESS * reach
        slopes = sparse.diags(1 / (length * np.diff(sites))) @ _differences(len(sites))
        bends = _differences(len(sites) - 1) @ slopes / spacing
        weights = sparse.diags(length * np.diff(sites))
        self._elasticity = slopes.T @ weights @ slopes + bend**2 * spacing * (bends.T @ bends)
        self._tether = 0.0 if taut else spacing / bend**2
        self._stiffness = sparse.kron(self._elasticity, sparse.identity(3), "csr")

    def energy(self, controls: Array) -> float:
        return float(
            (controls * (self._elasticity @ controls)).sum()
            + self._tether * ((controls - self.slack) ** 2).sum()
            + self._firmness * (self._intrusions(self._basis @ controls) ** 2).sum()
            + self._firmness * (self._oversteps(controls) ** 2).sum()
        )

    def newton_step(self, controls: Array) -> Array:
        points, oversteps = self._basis @ controls, self._oversteps(controls)
        intrusions = self._intrusions(points)
        pressed = np.flatnonzero(intrusions)
        normals, rows = self._normals(points[pressed]), self._basis[pressed].tocoo()
        columns = 3 * rows.col[:, None] + np.arange(3)
        jacobian = sparse.csr_matrix(
            ((rows.data[:, None] * normals[rows.row]).ravel(), (rows.row.repeat(3), columns.ravel())),
            shape=(len(pressed), controls.size),
        )
        pull = self._elasticity @ controls + self._tether * (controls - self.slack)
        downhill = self._firmness * (jacobian.T @ intrusions[pressed] - oversteps.ravel()) - pull.ravel()
        holding = sparse.diags(self._tether + self._firmness * (oversteps.ravel() != 0))
        hessian = self._stiffness + self._firmness * (jacobian.T @ jacobian) + holding
        step = np.zeros_like(controls)
        step[1:-1] = spsolve(hessian[3:-3, 3:-3].tocsc(), downhill[3:-3], "NATURAL").reshape(-1, 3)
        return step

    def _intrusions(self, points: Array) -> Array:
        return np.maximum(self._wanted - self._distances(points), 0)

    def _oversteps(self, controls: Array) -> Array:
        low, high = self._site.corners
        return controls - np.clip(controls, low - self._origin, high - self._origin)

    def _normals(self, points: Array) -> Array:
        nudge = 1e-4
        nudged = np.vstack([points + axis for axis in nudge * np.eye(3)])
        return (self._distances(nudged).reshape(3, -1) - self._distances(points)).T / nudge

    def _distances(self, points: Array) -> Array:
        return self._site.distances(points + self._origin, 2 * self._site.reach)


def _differences(count: int) -> sparse.spmatrix:
    return sparse.diags([-1.0, 1.0], [0, 1], shape=(count - 1, count))
