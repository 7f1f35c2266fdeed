import numpy as np
from ros_messages import as_array

from camplan_ros.ros.markers import MOST_RAYS, MOST_SPHERES, markers_of
from camplan_ros.ros.stamps import header_at


def test_markers_are_capped_at_the_nearest_spheres():
    centers = np.outer(np.arange(5000.0)[::-1], [1, 0, 0])
    message = markers_of(header_at(1.0, "odom"), np.zeros(3), centers, np.ones(5000), np.zeros((900, 2, 3)))
    clear, *spheres, rays = message.markers
    assert clear.action == clear.DELETEALL
    assert [as_array(sphere.pose.position)[0] for sphere in spheres] == list(range(MOST_SPHERES))
    assert spheres[0].scale.x == 2
    assert len(rays.points) == 2 * MOST_RAYS
