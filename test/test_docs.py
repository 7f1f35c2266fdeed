"""The manual builds, its links lead somewhere, and its snippets and commands work."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
import yaml
from click.testing import CliRunner

from camplan_ros import Config, Mission, Navigator
from camplan_ros.cli.main import camplan
from camplan_ros.files.parameters import read_parameters
from camplan_ros.files.scene import Scene
from camplan_ros.walkers.bodies import load_body

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8") for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
# A command that names one of these needs a file of the reader's; the others, a running robot.
READERS_OWN = re.compile(
    r"robot\.yaml|survey\.yaml|map\.yaml|my_bag|\.(mcap|pcd|ply|glb|bvh)\b|^camplan (init|doctor)"
)


def blocks(language):
    return [
        block for text in PAGES.values() for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    ]


def commands(start):
    lines = (shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines())
    found = sorted({shlex.join(words) for words in lines if " ".join(words).startswith(start)})
    assert found
    return found


def test_the_parameter_page_is_what_its_script_prints():
    printed = subprocess.check_output([sys.executable, ROOT / "scripts/parameter_table.py"], text=True)
    assert PAGES[ROOT / "docs/parameters.md"] == printed


def test_the_site_builds_with_no_broken_link(tmp_path):
    pytest.importorskip("mkdocs", reason="needs the `dev` extra")
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stderr


@pytest.mark.parametrize("page", sorted(ROOT.glob("*.md")), ids=lambda page: page.name)
def test_links_from_outside_the_site_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\(([^)#:]+)#?([^)]*)\)", PAGES[page]):
        assert (ROOT / name).exists()
        headings = re.findall(r"^#+ (.*)", PAGES.get(ROOT / name, ""), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
        ]


def test_files_that_the_manual_names_exist():
    names = {
        name
        for text in PAGES.values()
        for name in re.findall(r"`((?:\w+/)+[\w.]+\.(?:py|yaml|sdf|sh))\b", text)
    }
    missing = [name for name in names if not any((ROOT / top / name).exists() for top in ("", "camplan_ros"))]
    assert names and not missing


@pytest.mark.parametrize("block", blocks("yaml"), ids=lambda block: block.splitlines()[2].split()[0])
def test_each_yaml_snippet_is_a_whole_file(block, tmp_path):
    (path := tmp_path / "snippet.yaml").write_text(block, encoding="utf-8")
    values = yaml.safe_load(block)
    if "/**" in values:
        assert read_parameters(path) != Config()
    elif "steps" in values:
        assert len(Mission.from_dict(values).steps) == len(values["steps"])
    elif "bodies" in values:
        assert load_body("dog", path).height == values["bodies"]["dog"]["height"]
    else:
        assert len(Scene.from_file(path).obstacles) == len(values["obstacles"])


def test_the_keys_that_the_example_scene_comments_out_are_real():
    text = (ROOT / "examples/scene.yaml").read_text(encoding="utf-8").replace("\n#|", "\n")
    values = yaml.safe_load(text.replace("# subject:", "subject:")) | {"parameters": {"target.distance": 4}}
    del values["goal"]
    scene = Scene.from_dict(values)
    assert all([scene.subject, scene.weather.puddles, scene.vehicle.masts, scene.vehicle.odometry_drift])


# test/core/test_camera.py runs the snippet that has a frame, with a world round it.
@pytest.mark.parametrize(
    "block", [each for each in blocks("python") if "# On each frame" not in each], ids=len
)
def test_each_python_snippet_runs(block):
    names = {}
    exec(block, names)
    assert isinstance(names.get("navigator"), Navigator) or names["gaze"].eye[0] > 0


@pytest.mark.parametrize("command", commands("camplan "))
def test_each_command_runs_or_at_least_has_real_options(command, tmp_path, monkeypatch):
    words = shlex.split(command)[1:]
    if READERS_OWN.search(command):
        chosen = camplan.commands[words[0]]
        chosen.make_parser(click.Context(chosen)).parse_args(words[1:])
        return
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    result = CliRunner().invoke(camplan, words + ["--in-process"] * (words[0] == "demo"))
    assert result.exit_code == 0, result.output
    assert [*tmp_path.glob("*.gif"), *tmp_path.glob("*.png"), *tmp_path.glob("out/*.png")]


@pytest.mark.parametrize("command", commands("make "))
def test_each_make_command_has_its_target_and_variables(command):
    _, target, *settings = shlex.split(command)
    makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
    assert f"\n{target}:" in makefile
    assert all(f"${{{setting.partition('=')[0]}:" in makefile for setting in settings)


@pytest.mark.parametrize("command", commands("ros2 launch camplan_ros"))
def test_each_launch_command_has_its_file_and_arguments(command):
    name, *arguments = shlex.split(command)[3:]
    source = "".join(
        (ROOT / "launch" / each).read_text(encoding="utf-8") for each in (name, "camplan.launch.py")
    )
    assert all(f'"{argument.partition(":=")[0]}"' in source for argument in arguments)
