"""ROS skips a block of parameters whose name is not the node's, without a word."""

from __future__ import annotations

from pathlib import Path

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.files.parameters import read_parameters
from camplan_ros.tools.doctor.findings import Fault, Findings


def check_file(path: Path, config: Config) -> Findings:
    """`config` is what ROS has made of this file, and of all else that it was given."""
    try:
        written = read_parameters(path).to_dict()
    except CamplanError:
        return  # It may be another node's, or need the other files to make sense.
    defaults, taken = Config().to_dict(), config.to_dict()
    changed = [name for name, value in written.items() if value != defaults.get(name)]
    if changed and all(taken.get(name) == defaults.get(name) for name in changed):
        text = f"ROS ignores {path}, as its block is not named for this node and namespace."
        yield Fault("parameters", text, "Make its first line", line="/**:")
