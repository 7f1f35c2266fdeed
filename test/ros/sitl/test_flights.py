"""Whole flights, judged by the simulator's truth."""

import numpy as np
import pytest
from airfield import ELSEWHERE
from firmware import degrees_of
from pilot import CRUISE, Track, take_off
from ros_messages import as_array
from stand_in import LEGS

GUSTS = {"SIM_WIND_SPD": 8, "SIM_WIND_DIR": 20, "SIM_WIND_TURB": 2, "SIM_WIND_T": 1}


def fly_the_tour(field, figures, own_from_enu=None):
    drone, track = take_off(field, by_mission=own_from_enu is None).drone, Track(field)
    if own_from_enu is None:
        own_from_enu = np.eye(4)
        own_from_enu[:3, 3] = (
            as_array(field.newest["autopilot/odom"].pose.pose.position) - drone.in_enu[:3, 3]
        )
    field.go_to((own_from_enu @ [30, 0, CRUISE, 1])[:3])
    field.until(lambda: field.status["finished"] == "true", patience=60)
    assert drone.position == pytest.approx([0, 30, -CRUISE], abs=drone.accuracy)
    errors, clearance = track.errors(np.linalg.inv(own_from_enu)), min(field.clearances)
    figures(mean_error=errors.mean(), worst_error=errors.max(), least_clearance=clearance)
    assert clearance > 0.0
    assert errors.max() < 1.0

    place = dict(zip(("latitude", "longitude"), degrees_of(4, 34), strict=True))
    field.fly({"go": place | {"wait": 1}}, {"home": {}}, {"land": {}}, patience=80)
    field.until(lambda: drone.mode == "land", patience=5)
    assert np.linalg.norm(np.array(track.places)[:, :2] - [34, 4], axis=1).min() < drone.accuracy
    assert drone.position == pytest.approx([0, 30, -LEGS], abs=drone.accuracy)
    assert not field.statuses & {"ODOMETRY_JUMPED", "ODOMETRY_FAULT"}


def test_it_takes_off_crosses_the_forest_flies_a_gps_mission_and_lands(airfield, figures):
    fly_the_tour(field := airfield(**{"gps.aligned": True}), figures)
    field.until(lambda: not field.drone.armed, patience=15)


@pytest.mark.firmwares("ardupilot")  # PX4's own simulator has no wind.
def test_the_same_in_a_gusty_wind(airfield, figures):
    """On the ground in its Land mode, ArduPilot does not always disarm in these gusts."""
    fly_the_tour(airfield(settings=GUSTS, **{"gps.aligned": True}), figures)


def test_the_same_with_the_frames_a_quarter_turn_apart(airfield, figures):
    fly_the_tour(airfield(ELSEWHERE), figures, ELSEWHERE)
