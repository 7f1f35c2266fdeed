from pathlib import Path

import pytest

from camplan_ros import CamplanError, Config
from camplan_ros.files.parameters import read_parameters, skipped_sections, write_parameters

BODY = "  ros__parameters:\n    vehicle:\n      max_speed: 3.0\n"
FAST = Config.from_dict({"vehicle.max_speed": 3})


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, base=None):
        (tmp_path / "p.yaml").write_bytes(text.encode())
        return read_parameters(tmp_path / "p.yaml", base)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "/**:\n" + BODY,
        "camplan:\n" + BODY,
        "/drone1/planner:\n" + BODY,
        "drone1:\n camplan:\n" + BODY,
        "\ufeff/**:\r\n" + BODY.replace("\n", "\r\n\r\n"),
        "/**:\n" + BODY.replace("3.0", "30e-1"),
        "/**:\n" + BODY + "    use_sim_time: true\n",
        "/**: {ros__parameters: {vehicle.max_speed: 3}}",
        "lidar: {ros__parameters: {rpm: 600}}\ncamplan:\n" + BODY,
        "camplan:\n" + BODY + "/**: {ros__parameters: {vehicle.max_speed: 1}}",
        "/**:\n" + BODY + "/other/*: {ros__parameters: {vehicle.max_speed: 1}}",
        "/**:\n" + BODY + "/other/**: {ros__parameters: {vehicle.max_speed: 1}}",
        "/uav/*:\n" + BODY + "/uav/camplan: {ros__parameters: {safety.margin: 0.1}}",
        "/**/camplan:\n" + BODY + "/**/lidar: {ros__parameters: {rpm: 600}}",
    ],
)
def test_every_layout_gives_the_same_parameters(read, text, caplog):
    assert read(text) == FAST
    assert caplog.messages == []


def test_a_section_that_is_skipped_but_seems_meant_for_the_node_is_warned_of(read, tmp_path, caplog):
    assert read("/**:\n" + BODY + "camplan_node: {ros__parameters: {vehicle.max_speed: 1}}") == FAST
    (warning,) = caplog.messages
    assert "The section `camplan_node` is skipped" in warning
    arguments = ["--params-file", str(tmp_path / "p.yaml")]
    assert list(skipped_sections(arguments, "/camplan")) == [warning]
    assert list(skipped_sections(arguments, "/camplan_node")) == []


@pytest.mark.parametrize(("kind", "most"), [("multirotor", 30), ("differential", 30), ("Camera", 1000)])
def test_a_limit_is_refused_with_the_range_of_its_own_kind(kind, most):
    with pytest.raises(CamplanError, match=f"from 0.05 to {most} m/s. Its"):
        Config.from_dict({"vehicle": {"max_speed": 0.02, "kind": kind}})


def test_the_file_is_laid_over_the_base(read):
    config = read("/**:\n" + BODY, Config.from_dict({"vehicle": {"max_speed": 1, "radius": 0.5}}))
    assert (config.vehicle.max_speed, config.vehicle.radius) == (3, 0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vehicle:\n  max_speed: 3", "'vehicle.max_speed' is not under `ros__parameters`"),
        ("/**:\n" + BODY.replace("__", "_"), "two underscores"),
        ("/**:\n  ros__parameters:\n", "no `name: value` pairs"),
        ("/**:\n" + BODY.replace("speed", "sped"), "Did you mean 'vehicle.max_speed'"),
        ("/**:\n" + BODY.replace("3.0", "3,0"), "max_speed is '3,0', but must be a number"),
        ("/**:\n" + BODY + "    vehicle.max_speed: 2\n", "given twice"),
        ("/**:\n" + BODY + "      max_speed: 2\n", "lines 4 and 5"),
        ("one:\n" + BODY + "two:\n" + BODY, "sections for one, two"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(read, text, message):
    with pytest.raises(CamplanError, match=f"p.yaml: .*{message}"):
        read(text)


def test_written_parameters_read_back(tmp_path):
    config = Config.from_dict({"fence.min_z": 1e-7, "control.stamped_cmd_vel": False})
    write_parameters(tmp_path / "p.yaml", config)
    assert read_parameters(tmp_path / "p.yaml") == config


def test_the_shipped_file_is_read():
    path = Path(__file__).parents[2] / "config" / "multirotor.yaml"
    assert read_parameters(path, FAST).vehicle.max_speed == 2


@pytest.mark.parametrize("base", [None, FAST])
def test_a_file_that_chooses_wheels_gets_their_defaults(read, base):
    wheeled = Config.from_dict({"vehicle": {"max_speed": 3, "kind": "omni"}})
    assert read("/**:\n" + BODY + "      kind: omni\n", base) == wheeled
