"""Each router in a real building and a real scan, judged by Open3D on its own reading of the files."""

import io

import numpy as np
import open3d
import pytest

from camplan_ros.config import Config, MapConfig
from camplan_ros.files.maps import read_map
from camplan_ros.files.tum import tum_file
from camplan_ros.offline.map_planner import MapPlanner
from camplan_ros.routers.registry import ROUTERS, build_router

RADIUS, MARGIN, QUERIES = 0.3, 0.02, 5
ROOM_FOR_ENDS = {
    "sibenik.glb": ((-17, -6.5, -13), (15, 6.5, -10)),
    "room_scan1.pcd": ((-3, -1.5, -1), (8, 3, 1.3)),
}


def judge_of(path):
    """From (N, 3) places with z up to the nearest triangle or point."""
    if path.suffix == ".pcd":
        index = open3d.core.nns.NearestNeighborSearch(open3d.t.io.read_point_cloud(str(path)).point.positions)
        index.knn_index()
        return lambda places: np.sqrt(index.knn_search(open3d.core.Tensor(np.float32(places)), 1)[1].numpy())
    scene = open3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(open3d.t.geometry.TriangleMesh.from_legacy(open3d.io.read_triangle_mesh(str(path))))
    return lambda places: scene.compute_distance(np.float32(places[:, [0, 2, 1]] * (1, 1, -1)), 1).numpy()


def along(route):
    return np.concatenate(np.linspace(route[:-1], route[1:], 1000))


@pytest.fixture(scope="module", params=ROOM_FOR_ENDS)
def place(request, shared_data):
    path, random, queries = shared_data / request.param, np.random.default_rng(8), []
    judge = judge_of(path)
    while len(queries) < QUERIES:
        ends = random.uniform(*ROOM_FOR_ENDS[request.param], (2, 3))
        if judge(ends).min() > RADIUS + 0.15 and judge(along(ends)).min() < RADIUS / 2:
            queries.append(ends)
    return read_map(MapConfig(file=str(path))), judge, queries


@pytest.mark.parametrize("name", ROUTERS)
def test_routes_and_poses_keep_their_clearance(place, name):
    prior, judge, queries = place
    config = Config.from_dict({"vehicle.radius": RADIUS, "safety.margin": MARGIN})
    journeys = [MapPlanner(prior, config, tuple(start), tuple(goal)) for start, goal in queries]
    router = build_router(name, journeys[0].cspace)
    for planner, ends in zip(journeys, queries, strict=True):
        route = router.route(*ends)
        assert route is not None, ends
        plan = planner.plan(route)
        poses = np.loadtxt(io.BytesIO(tum_file(plan.times, plan.positions, plan.quaternions)))[:, 1:4]
        assert route[[0, -1]] == pytest.approx(ends) and poses[[0, -1]] == pytest.approx(ends)
        assert judge(along(route)).min() >= RADIUS + MARGIN
        assert judge(poses).min() >= RADIUS + MARGIN - 1e-5
        assert judge(poses).min() - RADIUS == pytest.approx(plan.clearances.min(), abs=0.01)
