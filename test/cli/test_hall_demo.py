import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from camplan_ros.cli import demo as demo_command
from camplan_ros.cli.main import camplan
from camplan_ros.sim import hall


def demo(monkeypatch, folder, *options, **changes):
    scene = replace(hall.hall(0), duration=1.0, **changes)
    monkeypatch.setattr(hall, "hall", lambda seed: scene)
    return CliRunner().invoke(camplan, ["demo", "Hall", "--out", str(folder / "a.gif"), *options])


def test_it_reports_and_draws_the_chase(monkeypatch, tmp_path):
    timelines = []
    monkeypatch.setattr(demo_command, "show", timelines.append)
    result = demo(monkeypatch, tmp_path, "--view")
    assert result.exit_code == 0 and re.search(r"contacts +0\n +step time", result.output), result.output
    assert "Dividing the map into cells: 100%" in result.output
    assert 0.1 < float(re.search(r"least clearance +(\S+) m", result.output)[1]) < 2
    with Image.open(tmp_path / "a.gif") as gif:
        red, _, blue = np.asarray(gif.convert("RGB"))[226, 800]  # the middle of the camera's view
        assert gif.n_frames == 10 and blue > 2 * red and blue > 128
    assert len(timelines[0].solids) == 8 and len(timelines[0].keyframes[-1].movers) == 100


def test_a_contact_gives_exit_code_1(monkeypatch, tmp_path):
    wall = hall.BouncingBoxes(
        2 * hall.ROOM - 5, np.array([(-12.0, 0, 0)]), np.array([(20.0, 0, 0)]), np.array([(0.5, 8, 4)])
    )
    result = demo(monkeypatch, tmp_path, boxes=wall)
    assert result.exit_code == 1 and re.search(r"contacts +1\n", result.output), result.output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("target.distance: 0", "above 0"),
        ("map.file: a.obj", "its own map"),
        ("vehicle.radius: 2", "in a wall"),
    ],
)
def test_it_refuses_parameters_that_do_not_suit_it(monkeypatch, tmp_path, line, message):
    (tmp_path / "p.yaml").write_text(f"/**:\n  ros__parameters:\n    {line}\n")
    result = demo(monkeypatch, tmp_path, "--params", str(tmp_path / "p.yaml"))
    assert result.exit_code == 2 and message in result.output and not (tmp_path / "a.gif").exists()
