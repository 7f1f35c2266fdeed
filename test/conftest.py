import os
import shutil
import sys
import traceback
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import settings
from numba.core import event

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

# No deadline, because the first example compiles the kernels.
settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


class LateCompilations(event.Listener):
    """The lines at which a tick or a scan has had to compile a kernel, or load one."""

    def __init__(self):
        self.lines = set()

    def on_start(self, _):
        stack = [(frame.f_code, line) for frame, line in traceback.walk_stack(sys._getframe())]
        ours = [(Path(code.co_filename).name, code.co_name, line) for code, line in stack]
        if {("controller.py", "step"), ("pipeline.py", "observe")} & {each[:2] for each in ours}:
            self.lines.update(caller for inner, caller in pairwise(ours) if inner[1] == "_compile_for_args")

    def on_end(self, _):
        pass


@pytest.fixture(autouse=True)
def nothing_compiles_in_flight():
    with event.install_listener("numba:compiler_lock", late := LateCompilations()):
        yield
    assert not late.lines, "Call these kernels in the warm-up, with the same types."


@pytest.fixture(autouse=True, scope="session")
def own_ros_home(tmp_path_factory):
    """A node whose task fails saves a recording, and would push out the developer's own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_HOME", str(tmp_path_factory.mktemp("ros_home")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which is too large to keep in the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the recordings are not at {folder}")
    return folder


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The folder of release 0.1.0's examples, and of files that it shipped, wrote or read."""
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).parent / "released" / "0.1.0.zip", folder)
    return folder
