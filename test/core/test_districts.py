"""Districts spare the octree's search most cells, and cost it no route."""

import mazes
import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from camplan_ros.routers.config_space import (
    ConfigSpace,
    route_length,
)
from camplan_ros.routers.districts import Districts
from camplan_ros.routers.octree import OctreeRouter, corridor
from camplan_ros.routers.router import shortened
from camplan_ros.world.prior_map import PriorMap

CLEARANCE, INDOORS = 0.4, np.array([(0, 0, 0.5), (15, 15, 2.5)])


def random_graph(random, count, reach):
    places = random.uniform(-10, 10, (count, 3)) * (1, 1, 0.1)
    pairs = cKDTree(places).query_pairs(reach, output_type="ndarray")
    links = csr_matrix((np.ones(len(pairs)), tuple(pairs.T)), shape=(count, count))
    return places, (links + links.T).tocsr()


@pytest.mark.parametrize("side", [0.01, 1.0, 3.0, 100.0])
@pytest.mark.parametrize("seed", range(3))
def test_leaving_out_districts_never_parts_two_nodes(side, seed):
    random = np.random.default_rng(seed)
    places, links = random_graph(random, 1_500, 0.9)
    districts = Districts.of(places, links.indptr, links.indices, side)
    parts = connected_components(links)[1]
    for start in random.integers(len(places), size=20):
        ends = np.array([start, random.choice(np.flatnonzero(parts == parts[start]))])
        kept = np.flatnonzero(~districts.out_of_the_way(ends[:1], ends[1:]))
        kept_parts = dict(zip(kept, connected_components(links[kept][:, kept])[1], strict=True))
        assert kept_parts[ends[0]] == kept_parts[ends[1]]


def test_a_large_graph_gets_larger_districts():
    places, links = random_graph(np.random.default_rng(0), 20_000, 0.6)
    assert Districts.of(places, links.indptr, links.indices, 0.01).links.shape[0] < len(places) / 2


def test_the_octree_finds_routes_as_short_as_a_search_of_all_its_cells():
    prior = PriorMap.of_triangles(mazes.triangles(mazes.walls()))
    router, ratios = OctreeRouter(ConfigSpace.of(prior, CLEARANCE, within=INDOORS)), []
    boxes, nothing = router.graph.cells.items, np.zeros(router.size, bool)
    roomy = np.flatnonzero((boxes[:, 3:] - boxes[:, :3]).min(axis=1) > CLEARANCE)
    for cells in np.random.default_rng(0).choice(roomy, (40, 2)):
        start, goal = map(tuple, (boxes[cells, :3] + boxes[cells, 3:]) / 2)
        plain = corridor(router.graph, nothing, cells[:1], cells[1:], (start, goal), router.size)
        if plain is not None:
            routes = router.route(start, goal), shortened(router.cspace, np.vstack([start, plain.portals]))
            ratios.append(np.divide(*(route_length(router.cspace, route) for route in routes)))
    assert len(ratios) > 20
    assert max(ratios) < 1.05
    assert np.mean(ratios) < 1.005


def test_an_octree_with_no_cell_has_no_route():
    prior = PriorMap.of_triangles(mazes.triangles([((0, 0, 1), (0.2, 4, 2))]))
    router = OctreeRouter(ConfigSpace.of(prior, CLEARANCE, within=np.array([(-0.1, -1, 0), (0.1, 1, 1)])))
    assert router.size == 0
    assert router.route((-2, 0, 1), (2, 0, 1)) is None
