import os

import pytest


@pytest.fixture
def gazebo():
    """Under `make test-gazebo` nothing is skipped: a missing Gazebo is then a failure."""
    if not os.environ.get("CAMPLAN_TEST_GAZEBO"):
        pytest.skip("flies in real Gazebo: run `make test-gazebo`")


@pytest.fixture
def world_file(tmp_path):
    """Writes a user's world: bare ground, and whatever SDF is given."""

    def write(content="", name="own.sdf"):
        plane = "<geometry><plane><normal>0 0 1</normal><size>60 60</size></plane></geometry>"
        path = tmp_path / name
        path.write_text(f"""
            <sdf version="1.9"><world name="own">
              <model name="floor"><static>true</static><link name="link">
                <collision name="solid">{plane}</collision><visual name="seen">{plane}</visual>
              </link></model>
              {content}
            </world></sdf>""")
        return path

    return write
