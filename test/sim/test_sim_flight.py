import numpy as np
import pytest
from PIL import Image

from camplan_ros import Setpoint, Status
from camplan_ros.files.scene import Scene
from camplan_ros.sim.flight import Flight, fly
from camplan_ros.sim.simulation import Simulation
from camplan_ros.tools.drawing.colors import MOVER, MOVING_SPHERE, TRACK
from camplan_ros.tools.drawing.flight import write_animation

PILLAR = {
    "start": [0, 0, 1.5],
    "goal": [7, 0, 1.5],
    "obstacles": [
        {"cylinder": {"base": [3.5, 0.1, 0], "radius": 0.4, "height": 5}},
        {"box": {"center": [3, 4, 1], "size": [1, 1, 2]}},
        {"capsule": {"start": [0, -4, 1], "end": [5, -4, 2], "radius": 0.1}},
    ],
}


@pytest.fixture(scope="module")
def flight():
    return fly(Scene.from_dict(PILLAR))


def test_the_record_tells_of_a_flight_round_the_pillar(flight):
    assert flight.arrived and not flight.touched
    assert len(flight.track) == len(flight.setpoints) == len(flight.tick_times) == round(flight.time * 50) + 1
    to_pillar = np.linalg.norm(flight.track[:, :2] - (3.5, 0.1), axis=1) - 0.4 - 0.3
    assert 0 < flight.least_clearance <= to_pillar.min() + 1e-9
    assert flight.frames[-1].tick == len(flight.track) - 1


def test_a_scene_flies_the_same_way_twice(flight):
    assert np.array_equal(fly(Scene.from_dict(PILLAR)).track, flight.track)


def test_a_flight_ends_at_its_time_limit():
    short = fly(Scene.from_dict(PILLAR | {"time_limit": 0.5}))
    assert short.time == pytest.approx(0.5)
    assert not short.arrived


def test_a_flight_ends_at_contact():
    grounded = fly(Scene.from_dict(PILLAR | {"start": [0, 0, 0.2]}))
    assert grounded.touched and grounded.time == 0


def pixels_of(color, picture):
    """The rows and columns that have about that colour."""
    return np.argwhere(
        np.abs(np.asarray(picture.convert("RGB")) - list(bytes.fromhex(color[1:]))).max(axis=2) < 30
    )


def test_the_animation_follows_a_mover_and_points_the_way_of_a_moving_sphere(tmp_path):
    ball = {"sphere": {"center": [1, 1, 1.5], "radius": 0.3, "velocity": [2, 0, 0]}}
    flight = Flight(Simulation(Scene.from_dict(PILLAR | {"obstacles": [ball]})))
    for speed in (-2, 2):
        flight.log(Setpoint(np.zeros(3), np.zeros(3), np.zeros(3), 0, 0, np.zeros(4), Status.MOVING, ""))
        flight.log_frame([[4, -1, 1.5, 0.3, speed, 0, 0]], np.empty((0, 2, 3)), np.empty((0, 3)))
        flight.simulation.advance(None, 1)
    write_animation(flight, tmp_path / "a.gif", "movers")
    with Image.open(tmp_path / "a.gif") as gif:
        before = [pixels_of(color, gif)[:, 1].mean() for color in (MOVER, MOVING_SPHERE)]
        gif.seek(1)
        after = [pixels_of(color, gif)[:, 1].mean() for color in (MOVER, MOVING_SPHERE)]
    assert (np.subtract(after, before) > 80).all(), "both go about 2 m to the right"


def test_the_animation_shows_the_track_growing(flight, tmp_path):
    write_animation(flight, tmp_path / "a.gif", r"$\frac{$ 森.yaml")
    with Image.open(tmp_path / "a.gif") as gif:
        before = len(pixels_of(TRACK, gif))
        gif.seek(gif.n_frames - 1)
        assert gif.n_frames == len(flight.frames)
        assert len(pixels_of(TRACK, gif)) > before + 500
    assert (tmp_path / "a.gif").stat().st_size < 2e6
