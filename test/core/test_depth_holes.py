"""An invalid pixel is unseen where a wall or the ground should be, and open under open sky."""

import numpy as np
import pytest

from camplan_ros import Config
from camplan_ros.perception.pipeline import Perception
from camplan_ros.perception.scan import read_scan
from camplan_ros.world.seen import is_seen

VIEW = {"horizontal_fov": 1.5, "vertical_fov": 0.8, "max_range": 8.0}
LEFT, UP = (
    each.ravel() for each in np.meshgrid(np.linspace(-0.93, 0.93, 160), np.linspace(-0.58, 0.58, 100))
)
RAYS = np.column_stack([np.ones(LEFT.size), LEFT, UP])
FLOOR = np.where(UP < -1.5 / 9, -1.5 / UP, np.nan)  # depths, from 1.5 m above it


def with_wall(top, depth=4.0):
    """A wall 3 m wide and 4 m ahead, whose pixels have that `depth`."""
    return np.where((abs(4 * LEFT) < 1.5) & (4 * UP > -1.5) & (top - 1.5 > 4 * UP), depth, FLOOR)


def shown(*images, roll=1.0):
    """The last snapshot, after ten scans of each image. With a `roll` of -1 the camera hangs upside down."""
    perception, pose = Perception(Config.from_dict({"sensor": VIEW})), np.diag([1.0, roll, roll, 1.0])
    pose[2, 3], rays = 1.5, RAYS * (1, roll, roll)
    for scan, depths in enumerate(np.repeat(images, 10, axis=0)):
        snapshot = perception.observe(rays * depths[:, None], pose, scan / 10, holes=rays[np.isnan(depths)])
    return snapshot


def test_the_sky_is_open_above_the_ground_and_above_a_wall():
    assert is_seen(shown(FLOOR).seen, (5.5, 0.0, 2.0))
    assert is_seen(shown(with_wall(top=1.6)).seen, (5.5, 0.0, 2.6))


@pytest.mark.parametrize("roll", [1.0, -1.0])
def test_a_blank_wall_that_hides_the_ground_is_not_seen_through(roll):
    seen = shown(with_wall(top=9, depth=np.nan), roll=roll).seen
    assert not is_seen(seen, (5.0, 0.0, 1.5))
    assert is_seen(seen, (3.0, 0.0, 1.5))


def test_glare_on_a_wall_is_not_seen_through():
    glare = (abs(LEFT) < 0.25) & (abs(UP) < 0.2)
    assert not is_seen(shown(np.where(glare, np.nan, with_wall(top=3))).seen, (5.0, 0.0, 1.5))


def test_a_known_wall_that_turns_blank_is_kept():
    wall = with_wall(top=9)
    snapshot = shown(wall, *[np.where(UP > -0.1, np.nan, wall)] * 2)
    spheres = snapshot.obstacles
    assert (np.linalg.norm(spheres.centers - (4, 0, 2.2), axis=1) - spheres.radii).min() < 0.05
    assert not is_seen(snapshot.seen, (5.0, 0.0, 2.2))


def test_flying_pixels_at_an_edge_are_dropped_but_a_wire_and_a_grazed_wall_are_kept():
    def kept(depths):
        angles = np.arange(len(depths)) / 100
        points = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * np.array(depths)[:, None]
        return len(read_scan(points, np.eye(4), None, Config()).points)

    assert kept([2, 2, 3, 5, 5]) == kept([5, 5, 3, 2, 2]) == 4
    assert kept([5, 5, 2, 5, 5]) == kept([2, 2.3, 2.8, 3.5, 4.7]) == 5
