"""Zhang et al.'s graph, Algorithm 1 and the table of postures."""

import math
import re

import numpy as np
import pytest
from synthetic_clips import repertoire_of
from terrains import RIDGE, RIVER, box, built_in, hill, link, survey

from camplan_ros.walkers.catalog import DETOUR
from camplan_ros.walkers.planner import BlockedError
from camplan_ros.walkers.report import of_choice
from camplan_ros.walkers.routes import MAX_PATHS, best_route, meaningful_paths

PLANK, ROAD, TUNNEL, OAK = "the bridge 'plank'", "the bridge 'road'", "the cave 'tunnel'", "the tree 'oak'"
CLIMBS = [("climb", "the ladder 'west'"), ("climb", "the ladder 'east'")]


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    return repertoire_of(tmp_path_factory.mktemp("clips"), "walk")


def rivers(count, bridges):
    """One after another, each with as many bridges."""
    banks = [3 + 4 * n for n in range(count)]
    return {
        "ground": box(0, 0, 4 * count + 4, 12),
        "goal": [4 * count + 3, 3],
        "barriers": [{"height": 0, "outline": box(x, 0, x + 1, 12)} for x in banks],
        "bridges": [
            link("", (x, 1 + 2 * n), (x + 1, 1 + 2 * n), width=1) for x in banks for n in range(bridges)
        ],
    }


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("standard", [("walk", PLANK), ("crawl", TUNNEL), ("walk", OAK), *CLIMBS]),
        ("child", [("crawl", PLANK), ("walk", TUNNEL), ("walk", OAK)]),
        ("wide", [("walk", ROAD), ("walk", OAK)]),
        ("tall", [("walk", PLANK), ("crawl", TUNNEL), ("bend", OAK), *CLIMBS]),
    ],
)
def test_in_the_valley_each_body_walks_as_the_table_says_with_clips_or_without(body, expected, clips):
    found = built_in("valley", body)
    assert found.best(clips.well_connectedness) is found.best()
    stretches = found.walk(found.best()).stretches
    assert [(one.posture, one.obstacle) for one in stretches if one.obstacle] == expected


@pytest.mark.parametrize(
    ("ridge", "detour", "postures"),
    [
        (7.5, DETOUR, ["walk"]),
        (7.5, 0, ["walk", "crawl", "walk"]),
        (12, DETOUR, ["walk", "crawl", "walk"]),
        (12, math.inf, ["walk"]),
    ],
)
def test_well_connectedness_goes_round_a_cave_but_not_at_any_cost(clips, ridge, detour, postures):
    found = survey(
        ground=box(0, 0, 12, 14),
        hills=[hill("ridge", (2, box(5, 0, 7, ridge)))],
        caves=[link("hole", (5, 3), (7, 3), width=1, height=1)],
    )
    through = found.best()
    assert (through.length, len(through.postures)) == (pytest.approx(10), 3)
    chosen = found.best(clips.well_connectedness, detour)
    assert [name for name, _ in chosen.postures] == postures
    assert chosen is through or chosen.length > 13


def test_the_detours_that_the_report_offers_give_the_routes_that_it_names(clips):
    found, joins = built_in("valley", "standard"), clips.well_connectedness
    text = "\n".join(of_choice(found.best(joins, 50), found, clips, 50))
    offers = re.findall(r"is ([\d.]+) m long.*--detour (\d+)", text)
    assert len(offers) == 2
    for length, detour in offers:
        assert found.best(joins, float(detour)).length == pytest.approx(float(length), abs=0.05)


def test_of_equally_connected_paths_the_cheapest_wins():
    routes = survey(**rivers(1, 3)).found.routes
    assert best_route(routes[::-1], lambda _: 0.0, math.inf) is routes[0]


def test_the_way_round_a_wall_turns_at_its_corners():
    found = survey(barriers=[{"outline": box(5, 0, 7, 4)}])
    radius, (route,) = found.obstacles.body.radius, found.found.routes
    assert route.length == pytest.approx(2 * math.hypot(4 - radius, 1 + radius) + 2 + 2 * radius)


def test_algorithm_1_finds_every_simple_path_once():
    routes, capped = survey(**rivers(1, 3)).found
    assert (len(routes), capped) == (3 + 3 * 2 * 1, False)  # over one bridge, or over all three in any order
    assert len({tuple(edge.last for edge in route.edges) for route in routes}) == len(routes)
    assert len(survey(**rivers(4, 2)).found.routes) == 2**4


def test_the_cap_is_reported_only_if_it_cuts_and_keeps_the_cheapest():
    edges = survey(**rivers(4, 2)).graph.edges
    assert [meaningful_paths(edges, cap).capped for cap in (15, 16)] == [True, False]
    routes, capped = survey(**rivers(5, 4)).found
    assert (len(routes), capped) == (MAX_PATHS, True)
    assert routes[0].length == pytest.approx(22)


def test_terraces_and_ladders_that_lead_nowhere_are_pruned():
    hills = [
        hill("stump", (1, box(3, 4, 6, 6))),
        hill("mesa", (1, box(7, 4, 11, 6)), (2, box(8.5, 4.6, 9.5, 5.4))),
    ]
    graph = survey(hills=hills, ladders=[link("up", (4.5, 3.7), (4.5, 4.5))]).graph
    assert [{edge.first, edge.last} for edge in graph.edges] == [{0, 1}]
    assert np.count_nonzero(graph.contacts[:, 2]) == 1  # the ladder's doorstep


def test_a_tree_gives_a_way_under_it_and_a_way_round_it():
    tree = {"at": [6, 3.5], "shade": 1.5, "headroom": 1.7}
    routes = survey(
        "tall", trees=[tree], barriers=[{"line": [[6, 0], [6, 2]]}], start=[4, 2], goal=[8, 2]
    ).found.routes
    assert sorted([name for name, _ in route.postures] for route in routes) == [
        ["walk"],
        ["walk", "bend", "walk"],
    ]


@pytest.mark.parametrize(("height", "posture"), [(1.6, "crawl"), (1.7, "walk")])
def test_nobody_stoops_under_a_roof_that_clears_the_head(height, posture):
    (route,) = survey(**RIDGE, caves=[link("hall", (5, 3), (7, 3), width=1, height=height)]).found.routes
    assert [part.posture.name for part in route.parts if part.obstacle] == [posture]


CAVE = link("hole", (5, 3), (7, 3), width=1, height=1)
BRIDGE = link("plank", (5, 3), (7, 3), width=0.5)
LADDERS = [link("up", (4.6, 3), (5.5, 3)), link("down", (6.5, 3), (7.4, 3))]
GATE = [{"name": "a", "line": [[6, 0], [6, 2.7]]}, {"name": "b", "line": [[6, 3.3], [6, 6]]}]
WILLOW = {"name": "willow", "at": [6, 1], "shade": 4.5, "headroom": 1.2}


@pytest.mark.parametrize(
    ("body", "scene", "text"),
    [
        (
            "child",
            RIDGE | {"ladders": LADDERS},
            "'child' is stopped by the ladder 'up': it cannot pass a hillside",
        ),
        (
            "wide",
            RIDGE | {"caves": [CAVE]},
            "by the cave 'hole': it goes round a cave. There is no way round",
        ),
        (
            "child",
            RIDGE | {"caves": [CAVE]},
            "'hole': that leaves 1 m of height, and to walk it needs 1.15 m",
        ),
        (
            "wide",
            RIVER | {"bridges": [BRIDGE]},
            "by the bridge 'plank': that is 0.5 m wide, and the body 0.55 m",
        ),
        ("tall", {"trees": [WILLOW | {"at": [6, 3], "shade": 3}]}, "by the tree 'willow': that leaves 1.2 m"),
        ("wide", {"barriers": GATE}, r"by the barrier '[ab]' and the barrier '[ab]' near \(6, .*over 0.70 m"),
        ("standard", RIDGE, "stopped by the hill 'ridge'"),
        ("standard", RIVER, "stopped by the barrier 'river'"),
        ("standard", RIDGE | {"goal": [6, 3]}, "stopped by the hill 'ridge'"),
        (
            "standard",
            RIVER | {"start": [4.9, 3]},
            r"at the start, \(4.9, 3\): .* the barrier 'river' is in the way",
        ),
        ("standard", RIVER | {"goal": [6, 3]}, "at the goal, .* the barrier 'river' is in the way"),
        (
            "standard",
            {
                "barriers": [*RIVER["barriers"], {"name": "gate", "line": [[6, 2], [6, 4]]}],
                "bridges": [BRIDGE],
            },
            "by the bridge 'plank': the barrier 'gate' stands in that",
        ),
        (
            "standard",
            RIDGE | {"ladders": LADDERS, "trees": [WILLOW | {"at": [4, 1.5], "shade": 2, "headroom": 2}]},
            "by the ladder 'up': the tree 'willow' hangs too low over that",
        ),
    ],
)
def test_a_body_that_cannot_pass_is_told_what_stops_it(body, scene, text):
    with pytest.raises(BlockedError, match=text):
        survey(body, **scene)
