"""Missions as people and ground stations save them."""

import json
import math

import pytest

from camplan_ros import CamplanError
from camplan_ros.files.mission import mission_of_json, read_mission
from camplan_ros.missions.steps import GeoPoint, Go, Home, LandStep, Orbit, TakeOffStep

YAML = "version: 1\nsteps:\n  - take_off: {}\n  - go: {position: [5, 0, 2], wait: 3}\n  - land:\n"
ROWS = [
    (0, 16, 0, 0, 0, 0, 47.0, 8.0, 400),
    (3, 22, 0, 0, 0, 0, 0, 0, 10),
    (3, 178, 1, 1.5, -1, 0, 0, 0, 0),
    (3, 201, 0, 0, 0, 0, 47.001, 8.001, 0),
    (0, 16, 2, 0, 0, 0, 47.001, 8.0, 420),
    (3, 18, 2, 0, 6, 0, 47.001, 8.001, 12),
    (3, 20, 0, 0, 0, 0, 0, 0, 0),
]
CORNERS = [[46.99, 7.99], [47.01, 7.99], [47.01, 8.01], [46.99, 8.01]]


def waypoints(rows):
    lines = ("\t".join(map(str, (index, int(not index), *row, 1))) for index, row in enumerate(rows))
    return "\n".join(["QGC WPL 110", *lines, ""])


def item(command, *params, frame=3):
    return {"type": "SimpleItem", "command": command, "frame": frame, "params": list(params)}


def plan(*items, **more):
    mission = {"firmwareType": 12, "vehicleType": 2, "plannedHomePosition": [47, 8, 400], "items": items}
    return json.dumps({"fileType": "Plan", "version": 1, "mission": mission, **more}, indent=4)


PLAN = plan(
    item(22, 0, 0, 0, None, 0, 0, 5),
    item(16, 0, 0, 0, 0, 47.001, 8, 5),
    {"type": "ComplexItem", "TransectStyleComplexItem": {"Items": [item(16, 0, 0, 0, None, 47.002, 8, 7)]}},
    item(21, 0, 0, 0, None, 47, 8, 0),
    geoFence={
        "polygons": [{"inclusion": True, "polygon": CORNERS}],
        "circles": [{"inclusion": False, "circle": {"center": [47.005, 8], "radius": 20}}],
    },
    rallyPoints={"points": [[47, 8, 10]]},
)


@pytest.fixture
def read(tmp_path):
    def read(name, text, fence=None):
        (tmp_path / name).write_bytes(text.encode())
        (tmp_path / "fence.waypoints").write_text(fence or "")
        return read_mission(tmp_path / name, fence and tmp_path / "fence.waypoints")

    return read


def test_mission_planners_items_become_steps(read):
    fence = waypoints([ROWS[0], *((3, 5001, 4, 0, 0, 0, *corner, 0) for corner in CORNERS)])
    file = read("a.waypoints", waypoints(ROWS), fence)
    assert file.mission.steps == (
        TakeOffStep(10),
        Go(GeoPoint(47.001, 8, 20), 1.5, wait=2, look_at=GeoPoint(47.001, 8.001, 0)),
        Orbit(GeoPoint(47.001, 8.001, 12), 6, -2, 1.5),
        Home(1.5),
        LandStep(),
    )
    assert (file.home, len(file.mission.fences[0].points)) == ((47, 8, 0), 4)


def test_qgroundcontrols_items_and_fences_become_a_mission_that_the_node_reads_alike(read):
    file = read("a.plan", PLAN)
    take_off, north, surveyed, over, land = file.mission.steps
    assert (take_off, land, surveyed) == (TakeOffStep(5), LandStep(), Go(GeoPoint(47.002, 8, 7)))
    assert (north.yaw, math.isnan(over.place.height)) == (pytest.approx(math.pi / 2), True)
    assert [(area.keeps_in, area.radius) for area in file.mission.fences] == [(True, 0), (False, 20)]
    assert "rally" in file.notes[0]
    assert repr(mission_of_json(json.dumps(file.values))) == repr(file.mission)


@pytest.mark.parametrize(
    ("name", "text"), [("a.yaml", YAML), ("a.waypoints", waypoints(ROWS)), ("a.plan", PLAN)]
)
def test_line_endings_a_byte_order_mark_and_empty_rows_change_nothing(read, name, text):
    saved = "\ufeff" + text.replace("\n", " \r\n\r\n")
    assert repr(read(name.upper(), saved).mission) == repr(read(name, text).mission)


def test_keys_are_read_in_any_letter_case(read):
    assert read("a.yaml", YAML.title() + "  -\n").mission == read("a.yaml", YAML).mission


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.waypoints", waypoints([*ROWS, (3, 177, 1, 2, 0, 0, 0, 0, 0)]), "Item 7, on line 9, is DO_JUMP"),
        ("a.waypoints", waypoints([ROWS[0], (10, 16, 0, 0, 0, 0, 47, 8, 5)]), "MAV_FRAME 10"),
        ("a.waypoints", waypoints([ROWS[0], (3, 16, 0, 0, 0, 0, 0, 0, 5)]), "no latitude"),
        ("a.waypoints", waypoints([ROWS[0], (3, 16, 0, 0, 0, 0, 147, 8, 5)]), "Item 1.*latitude is 147"),
        ("a.waypoints", waypoints([*ROWS, (3, 5001, 4, 0, 0, 0, 47, 8, 0)]), "4 corners"),
        ("a.waypoints", waypoints(ROWS).replace(".", ","), "Line 2.*decimal points"),
        ("a.waypoints", YAML, "QGC WPL 110"),
        ("a.plan", plan(item(206, 25, 0, 1, 0, 0, 0, 0)), "Item 1 is DO_SET_CAM_TRIGG_DIST"),
        ("a.plan", plan({"type": "ComplexItem", "complexItemType": "StructureScan"}), "StructureScan"),
        ("a.plan", PLAN[:200], "not valid JSON"),
        ("a.plan", "[]", "no plan"),
        ("a.kml", "", "must end in"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_what_cannot_be_flown_is_refused_by_name(read, name, text, words):
    with pytest.raises(CamplanError, match=f"{name}: .*{words}"):
        read(name, text)


def test_ardupilots_altitude_of_0_is_the_present_one_and_a_return_may_be_followed_by_a_landing(read):
    rows = [*ROWS[:2], (3, 19, 2, 0, 0, 1, 47.001, 8, 0), ROWS[-1], (3, 21, 0, 0, 0, 0, 0, 0, 0)]
    _, loiter, *rest = read("a.waypoints", waypoints(rows)).mission.steps
    assert (math.isnan(loiter.place.height), loiter.yaw, rest) == (True, None, [Home(), LandStep()])
