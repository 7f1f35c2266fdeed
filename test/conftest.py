import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

# No deadline, because the first example compiles the kernels.
settings.register_profile("quick", max_examples=50, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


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
