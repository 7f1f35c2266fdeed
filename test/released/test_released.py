"""What release 0.1.0 shipped, wrote or read keeps its meaning. test/ros runs its other two examples."""

import json
import runpy
import zipfile
from pathlib import Path

import pytest
import yaml
from meanings import READERS

from camplan_ros.ros.autopilots.settings import AdapterSettings

MEANINGS = json.loads(zipfile.Path(Path(__file__).with_name("0.1.0.zip"), "meanings.json").read_text())


@pytest.mark.parametrize("name", MEANINGS)
def test_a_stored_file_means_what_it_did(released, name):
    today = READERS[name.partition("/")[0]](released / name)
    assert {key: today[key] for key in MEANINGS[name]} == MEANINGS[name]


@pytest.mark.parametrize("adapter", ["mavlink", "mavros", "px4"])
def test_an_adapter_takes_its_stored_file(released, adapter):
    (section,) = yaml.safe_load((released / f"adapters/autopilot_{adapter}.yaml").read_text()).values()
    stored = section["ros__parameters"]
    assert stored.items() <= AdapterSettings.from_dict(adapter, stored).values(adapter).items()


@pytest.mark.parametrize(
    ("name", "says"), [("without_ros.py", "ARRIVED after"), ("chase_camera.py", "FOLLOWING from")]
)
def test_an_example_still_runs(released, capsys, name, says):
    runpy.run_path(str(released / "examples" / name), run_name="__main__")
    assert says in capsys.readouterr().out
