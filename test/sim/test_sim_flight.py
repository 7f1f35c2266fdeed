import numpy as np
import pytest
from PIL import Image

from camplan_ros.files.scene import Scene
from camplan_ros.sim.animation import TRACK, write_animation
from camplan_ros.sim.flight import fly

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


def test_the_animation_shows_the_track_growing(flight, tmp_path):
    def track_pixels(picture):
        color = np.array(list(bytes.fromhex(TRACK[1:])))
        return (np.abs(np.asarray(picture.convert("RGB")) - color).max(axis=2) < 30).sum()

    write_animation(flight, tmp_path / "a.gif", r"$\frac{$ 森.yaml")
    with Image.open(tmp_path / "a.gif") as gif:
        before = track_pixels(gif)
        gif.seek(gif.n_frames - 1)
        assert gif.n_frames == len(flight.frames)
        assert track_pixels(gif) > before + 500
    assert (tmp_path / "a.gif").stat().st_size < 2e6
