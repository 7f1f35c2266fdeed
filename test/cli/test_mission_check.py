"""camplan mission --check."""

from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from camplan_ros.cli.main import camplan

ROOT = Path(__file__).parents[2]


def check(tmp_path, file, *words):
    return CliRunner().invoke(
        camplan, ["mission", str(file), "--check", "--out", str(tmp_path / "m.png"), *words]
    )


def test_it_measures_and_draws_a_mission(tmp_path):
    result = check(tmp_path, ROOT / "examples/patrol.yaml")
    assert (result.exit_code, "Steps: 3, over 16 m, 2 times" in result.output) == (0, True)
    assert len(Image.open(tmp_path / "m.png").getcolors(100_000)) > 50


def test_it_judges_by_the_vehicle_that_is_given(tmp_path):
    result = check(
        tmp_path, ROOT / "examples/inspection.yaml", "--params", str(ROOT / "config/differential.yaml")
    )
    assert (result.exit_code, "steps[0] is take_off" in result.output) == (2, True)


@pytest.mark.parametrize(("more", "code"), [("", 2), ("frame: utm\n", 0)])
def test_utm_coordinates_are_refused_unless_their_frame_is_named(tmp_path, more, code):
    (tmp_path / "a.yaml").write_text(f"version: 1\n{more}steps:\n  - go: {{position: [465000, 5249000]}}\n")
    assert check(tmp_path, tmp_path / "a.yaml").exit_code == code


def test_a_long_namespace_with_a_bad_last_letter_is_refused(tmp_path):
    from click.testing import CliRunner

    from camplan_ros.cli.mission import mission

    (path := tmp_path / "mission.yaml").touch()
    result = CliRunner().invoke(mission, [str(path), "--namespace", "a" * 60 + "-"])
    assert result.exit_code == 2
    assert "is no ROS name" in result.output
