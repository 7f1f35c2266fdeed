"""Clusters, Welzl's spheres, the ray finder and Hermite pieces do the work, for every kind of vehicle."""

import numpy as np
import pytest
from driving import CAR, SMALL, WIDE_OMNI
from flying import Loop, box

from camplan_ros import Status
from camplan_ros.motion.rollout import sample
from camplan_ros.perception import pipeline

KINDS = {
    "multirotor": {},
    "camera": {"vehicle.kind": "camera"},
    "differential": SMALL,
    "ackermann": CAR,
    "omni": WIDE_OMNI,
}
WALL = box((4, 0, 2), (0.2, 3, 4))
every_kind = pytest.mark.parametrize("kind", KINDS)


def round_a_wall(kind, **scene):
    z = 0.0 if kind in ("differential", "ackermann", "omni") else 1.5
    return Loop((8, 0, z), (0, 0, z), parameters=KINDS[kind] | {"fence.max_z": 2}, obstacles=[WALL], **scene)


@every_kind
def test_the_finder_leads_round_spheres_that_fit_the_wall_along_a_hermite_curve(kind):
    loop, jumps = round_a_wall(kind).run(1.5), []
    centers, radii, _ = loop.navigator.obstacles
    face = np.array([(3.9, y, z) for y in np.linspace(-1.4, 1.4, 15) for z in (0.4, 1.5)])
    assert (np.linalg.norm(face[:, None] - centers, axis=2) - radii).min(axis=1).max() < 0.1
    assert (centers[:, 0] - radii).min() > 3.5
    assert len(np.unique(radii.round(3))) > 5
    assert np.abs(loop.navigator.path[:, 1]).max() > 1.7
    while loop.run(0.2).setpoint.status is not Status.ARRIVED and loop.simulation.time < 25:
        spline, wheeled = loop.navigator._controller._gate.current.spline, loop.scene.config.vehicle.wheeled
        for time in spline[1:, 0]:
            before, after = (sample(spline, time + each, wheeled) for each in (-1e-5, 1e-5))
            jumps.append(np.abs(np.subtract((*before[2], before[5]), (*after[2], after[5]))).max())
    assert loop.setpoint.status is Status.ARRIVED
    assert max(jumps) < 0.01
    assert min(loop.clearances) > 0.03


@every_kind
def test_the_clusterer_decides_what_is_fitted_together(kind, monkeypatch):
    together = len(round_a_wall(kind).run(0.4).navigator.obstacles.radii)
    monkeypatch.setattr(pipeline, "clusterer", lambda _: lambda points, *_: np.arange(len(points)))
    assert len(round_a_wall(kind).run(0.4).navigator.obstacles.radii) != together


@every_kind
def test_the_finders_path_is_a_candidate_on_every_tick_of_following(kind):
    z = 0.0 if kind in ("differential", "ackermann", "omni") else 1.0
    loop = Loop(start=(0, 0, z), go=False, parameters=KINDS[kind] | {"target.distance": 3})
    controller = loop.navigator._controller
    for tick in range(100):
        subject = 3.5 + tick / 50, 0, z
        loop.navigator.set_target(subject, loop.simulation.time)
        plan = loop.run(0.02).navigator._controller._guidance.latest
        if tick > 30:
            assert plan.engaged
            assert 1.5 < np.linalg.norm(loop.navigator.path[-1] - subject) < 4
            candidates = controller._vehicle.candidates(controller._gate.current, plan)
            assert any(np.allclose(each.local_path.points[-1, :3], plan.path[-1]) for each in candidates)
