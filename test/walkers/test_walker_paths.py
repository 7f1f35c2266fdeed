"""The timed path: laws that hold on any terrain, and the roadmap's part in it."""

import numpy as np
import pytest
import shapely
from terrains import BODIES, FIELD, RIDGE, box, built_in, hill, link, random_scene, survey

from camplan_ros.errors import CamplanError
from camplan_ros.offline.curve import stations_of
from camplan_ros.routers.router import Router
from camplan_ros.walkers.mannequin import mannequin
from camplan_ros.walkers.planner import BlockedError
from camplan_ros.walkers.solids import Solids
from camplan_ros.walkers.timing import ACCELERATION, TICK, TURN_RATE


def check_laws(found, route):
    terrain, body = found.obstacles.terrain, found.obstacles.body
    course = found.walk(route).path
    positions, postures = course.positions, {posture.name: posture for posture in body.postures}
    taken = [postures.get(name, body.gait) for name in course.postures]
    assert np.allclose(positions[[0, 1, -2, -1]], [terrain.start] * 2 + [terrain.goal] * 2, atol=1e-3)

    speeds = np.linalg.norm(np.diff(positions, axis=0), axis=1) / TICK
    limits = np.array([posture.speed for posture in taken])
    assert (speeds <= 1.1 * np.maximum(limits[1:], limits[:-1]) + 0.1).all()
    assert np.linalg.norm(np.diff(positions[:, :2], 2, axis=0), axis=1).max() / TICK**2 < 1.1 * ACCELERATION
    assert np.abs(np.diff(course.headings)).max() / TICK < 1.2 * TURN_RATE

    # Off the passages it is on a terrace, clear of its edges and of all that stands there.
    points = shapely.points(positions[:, :2])
    used = {part.passage for part in route.parts if part.passage}
    off = ~shapely.dwithin(shapely.MultiLineString([one.line for one in used]), points, body.radius + 0.7)
    posts = shapely.union_all([shapely.Polygon(), *(post.outline for post in terrain.posts)])
    assert np.isin(positions[off, 2].round(6), list(terrain.land.terraces)).all()
    for height, terrace in terrain.land.terraces.items():
        room = (terrace - posts).buffer(0.02 - body.radius)
        assert shapely.covers(room, points[off & (positions[:, 2].round(6) == height)]).all()

    # Its head is under every roof.
    heads = positions + np.outer([body.height_in(posture) - 0.01 for posture in taken], (0, 0, 1))
    assert Solids(terrain).distances(heads).min() >= 0
    return course


@pytest.mark.parametrize("seed", range(6))
def test_a_walk_over_random_terrain_keeps_the_laws(seed):
    for attempt in range(seed, 1000, 6):
        try:
            found = survey(BODIES[seed % 4], **random_scene(attempt))
        except BlockedError:
            continue
        routes = found.found.routes
        assert routes[0].cost == pytest.approx(min(route.cost for route in routes))
        for route in (routes[0], routes[-1]):
            check_laws(found, route)
        return
    pytest.fail("No scene had a way through.")


def test_the_park_is_flat_and_winds_for_about_20_m():
    found = built_in("park", "standard")
    course = check_laws(found, found.best())
    assert stations_of(course.positions)[-1] == pytest.approx(20, abs=1.5)
    assert np.abs(np.diff(course.headings)).sum() > 1.5 * np.pi
    assert (set(course.postures), np.ptp(course.positions[:, 2])) == ({"stand", "walk"}, 0)


def test_the_roadmap_takes_wide_legs_through_the_wide_gap_and_falls_back_on_the_body(monkeypatch):
    from camplan_ros.walkers.timing import timed_walk

    posts = [{"line": [[6, 0], [6, 2.65]]}, {"line": [[6, 3.35], [6, 3.5]]}]  # 0.6 m between them
    found = survey(barriers=posts)

    def passes_at(legs):
        course = timed_walk(found.best(), found.obstacles, {"walk": 1.3}, legs).path
        return np.interp(6, *course.positions[:, :2].T)

    assert passes_at(legs=0.2) == pytest.approx(3, abs=0.05)
    assert passes_at(legs=0.4) > 3.55 + 0.4
    assert passes_at(legs=2.0) == pytest.approx(3, abs=0.05)
    monkeypatch.setattr(Router, "route", lambda *_: None)
    assert passes_at(legs=0.4) == pytest.approx(3, abs=0.05)


def test_it_faces_the_rungs_on_the_way_up_and_down():
    found = survey(**RIDGE, ladders=[link("up", (4.6, 3), (5.5, 3)), link("down", (6.5, 3), (7.4, 3))])
    course = check_laws(found, found.best())
    climbing, rise = np.equal(course.postures, "climb"), np.gradient(course.positions[:, 2])
    assert course.positions[:, 2].max() == pytest.approx(2)
    assert climbing[np.abs(rise) > 1e-6].all()
    assert np.allclose(np.cos(course.headings[rise > 1e-6]), 1)
    assert np.allclose(np.cos(course.headings[rise < -1e-6]), -1)


def test_stairs_are_a_sloping_bridge_and_a_walk_may_pass_under_itself():
    found = survey(
        hills=[hill("west", (2, box(2, 2, 4, 4))), hill("east", (2, box(8, 2, 10, 4)))],
        bridges=[link("span", (3.8, 3), (8.2, 3), width=1), link("stairs", (3, 8), (3, 3.8), width=1)],
        ground=box(0, 0, 12, 10),
        start=[6, 1],
        goal=[9.3, 3.5],
    )
    x, y, z = check_laws(found, found.best()).positions.T
    assert set(z[(np.abs(y - 3) < 0.1) & (x > 4.2) & (x < 7.8)]) == {0, 2}
    on_stairs = (z > 0) & (z < 2)
    assert np.allclose(z[on_stairs], (8 - y[on_stairs]) / 2, atol=0.04)


def test_it_does_not_turn_back_where_its_ends_and_the_ladders_lie_close():
    steps = hill("steps", (1, box(5, 0, 12, 6)), (2, box(6.6, 0, 12, 6)))
    ladders = [link("first", (4.7, 3), (5.3, 3)), link("second", (6.3, 3), (6.9, 3))]
    found = survey(hills=[steps], ladders=ladders, start=[4, 3], goal=[7.3, 3])
    course = check_laws(found, found.best())
    assert np.diff(course.positions[:, 0]).min() > -1e-6
    assert np.ptp(course.headings) < 1e-3


def test_a_speed_is_kept_on_open_ground():
    found = survey()
    assert np.diff(found.walk(found.best(), speed=2.1).stations).max() / TICK == pytest.approx(2.1, rel=0.01)


def test_a_walk_of_hours_is_refused():
    found = survey(ground=box(0, 0, 900, 6), goal=[899, FIELD["goal"][1]])
    with pytest.raises(CamplanError, match=r"takes over 8,980 s. Keep to 900"):
        found.walk(found.best(), speed=0.1)


def test_the_mannequin_fits_under_the_roofs_keeps_its_bones_and_plants_its_feet():
    found = built_in("valley", "tall")
    course = found.walk(found.best()).path
    figure = mannequin(course, found.obstacles.body)
    assert Solids(found.obstacles.terrain).distances(figure.joints[:, 4]).min() > 0.1
    for rod in figure.rods:
        assert np.ptp(np.linalg.norm(figure.joints[:, rod.first] - figure.joints[:, rod.last], axis=1)) < 0.06
    feet = np.linalg.norm(np.diff(figure.joints[:, [7, 14]], axis=0), axis=2).min(axis=1) / TICK
    assert np.percentile(feet, 80) < 0.02
