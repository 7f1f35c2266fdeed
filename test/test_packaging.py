import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from camplan_ros.config import Config

ROOT = Path(__file__).parents[1]
MANIFEST = ElementTree.parse(ROOT / "package.xml").getroot()


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from a copy, to leave the checkout clean, and with no isolation, to stay offline."""
    pytest.importorskip("setuptools.command.bdist_wheel", reason="needs setuptools 70.1 or later")
    source = tmp_path_factory.mktemp("wheel") / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "dist", "*.egg-info"))
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as archive:
        yield archive


def test_the_wheel_has_every_module_and_data_file(wheel):
    shipped = {name.rpartition("/share/camplan_ros/")[2] for name in wheel.namelist()}
    patterns = ["camplan_ros/**/*.py", "camplan_ros/**/*.yaml", "launch/*.py", "config/**/*.*", "package.xml"]
    patterns.append("worlds/**/*.*")
    assert {str(path.relative_to(ROOT)) for pattern in patterns for path in ROOT.glob(pattern)} <= shipped
    assert any(name.endswith("ament_index/resource_index/packages/camplan_ros") for name in shipped)


def test_the_wheel_and_package_xml_agree_on_the_version(wheel):
    assert Path(wheel.filename).name.startswith(f"camplan_ros-{MANIFEST.findtext('version')}-")


def test_every_import_is_a_declared_dependency():
    source = "".join(path.read_text() for path in ROOT.glob("camplan_ros/**/*.py"))
    imported = set(re.findall(r"^ *(?:import|from(?= [\w.]+ import )) (\w+)", source, re.MULTILINE))
    keys = {element.text.removeprefix("python3-") for element in MANIFEST.findall("exec_depend")}
    only_from_pip = {"numba", "open3d", "mcap", "rosbags", "shapely", "viser"}
    one_adapters = {"pymavlink", "serial", "mavros_msgs", "px4_msgs", "nav2_msgs"}
    key_of = {"gz": "ros_gz_sim"}
    needed = {key_of.get(name, name.lower()) for name in imported - sys.stdlib_module_names - {"camplan_ros"}}
    assert {"sensor_msgs", *only_from_pip} <= needed <= keys | only_from_pip | one_adapters


def test_package_xml_has_each_requirement_of_the_wheel_that_rosdep_can_supply(wheel):
    metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("/METADATA"))).decode()
    required = set(re.findall(r"^Requires-Dist: ([\w-]+)(?!.*extra ==)", metadata, re.MULTILINE))
    key_of, only_from_pip = {"pillow": "pil", "PyYAML": "yaml"}, {"mcap", "numba", "open3d", "open3d-cpu"}
    keys = {f"python3-{key_of.get(name, name)}" for name in required - only_from_pip}
    declared = {element.text for element in MANIFEST.findall("exec_depend")}
    assert keys == {key for key in declared if key.startswith("python3-")} - {"python3-venv"}


def test_the_citation_and_package_xml_agree():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    assert [citation[key] for key in ("title", "version", "license")] == [
        MANIFEST.findtext(key) for key in ("name", "version", "license")
    ]


def test_the_shipped_parameters_are_valid_under_any_node_name():
    parameters = yaml.safe_load((ROOT / "config" / "multirotor.yaml").read_text())["/**"]["ros__parameters"]
    assert Config.from_dict(parameters).vehicle.kind == "multirotor"
