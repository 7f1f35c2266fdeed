import numpy as np
from ros_messages import as_array

from camplan_ros.ros.clock import header_at
from camplan_ros.ros.outputs.display import MOST_RAYS, MOST_SPHERES, markers_of
from camplan_ros.world.snapshot import Spheres


def test_markers_are_capped_at_what_moves_and_the_nearest_spheres():
    centers, velocities = np.outer(np.arange(5000.0)[::-1], [1, 0, 0]), np.zeros((5000, 3))
    velocities[0, 1] = 1
    obstacles, zones = Spheres(centers, np.ones(5000), velocities), np.array([[4.0, 5.0, 3.0]])
    message = markers_of(header_at(1.0, "odom"), np.zeros(3), obstacles, np.zeros((900, 2, 3)), zones)
    clear, mover, *spheres, zone, rays = message.markers
    assert clear.action == clear.DELETEALL
    assert [as_array(sphere.pose.position)[0] for sphere in spheres] == list(range(MOST_SPHERES - 1))
    assert spheres[0].scale.x == 2
    assert (mover.ns, mover.pose.position.x) == ("movers", 4999)
    assert mover.color != spheres[0].color
    assert (zone.type, zone.pose.position.x, zone.pose.position.y, zone.scale.x) == (zone.CYLINDER, 4, 5, 6)
    assert len(rays.points) == 2 * MOST_RAYS
