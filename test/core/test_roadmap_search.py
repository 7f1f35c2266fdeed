"""The search of a roadmap against Dijkstra's, and how the lazy roadmap grows into narrow passages."""

import mazes
import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from camplan_ros.routers.config_space import (
    ConfigSpace,
    Steering,
    are_states_free,
    is_route_free,
    route_length,
)
from camplan_ros.routers.narrows import bridges_near
from camplan_ros.routers.node_queue import NodeQueue, pop, push
from camplan_ros.routers.prm import LazyPrm, Sampler
from camplan_ros.routers.roadmap import BLOCKED, FREE, UNCHECKED, Roadmap, check_pairs
from camplan_ros.routers.roadmap_search import search
from camplan_ros.world.prior_map import PriorMap

CLEARANCE, INDOORS = 0.4, np.array([(0, 0, 0.5), (15, 15, 2.5)])
STEERINGS = {"straight": Steering(), "dubins": Steering(0.6, False), "reeds-shepp": Steering(0.6, True)}


def in_the_maze(steering=STEERINGS["straight"]):
    prior = PriorMap.of_triangles(mazes.triangles(mazes.walls()))
    return ConfigSpace.of(
        prior.section(0.1, 1.0) if steering.radius else prior, CLEARANCE, steering, within=INDOORS
    )


def by_a_door(width):
    """A wall along x = 0, with a door round y = 0. The other walls end at it, and so make corners."""
    wing = 8 - width / 2
    walls = [((0, side * (8 - wing / 2), 1.5), (0.2, wing, 3)) for side in (-1, 1)]
    walls += [((0, side * 8, 1.5), (16, 0.2, 3)) for side in (-1, 1)]
    prior = PriorMap.of_triangles(mazes.triangles(walls))
    return ConfigSpace.of(prior, CLEARANCE, within=np.array([(-8, -8, 0.5), (8, 8, 2.5)]))


def random_roadmap(cspace, random):
    nodes = random.permutation(Sampler(cspace).uniform(1_000))[:500]
    pairs = cKDTree(nodes[:, :2]).query_pairs(1.8, output_type="ndarray")
    turned = random.random((len(pairs), 1)) < 0.5
    return Roadmap.of(cspace, nodes, np.where(turned, pairs[:, ::-1], pairs), UNCHECKED)


@pytest.mark.parametrize("count", [1, 2, 50])
def test_the_queue_gives_the_node_of_the_lowest_rank(count):
    random, queue, ranks = np.random.default_rng(0), NodeQueue.empty(count), {}
    for node in random.integers(count, size=2_000).tolist():
        if ranks and random.random() < 0.4:
            assert min(ranks.values()) == ranks.pop(pop(queue))
        else:
            ranks[node] = min(ranks.get(node, np.inf), float(random.integers(30)))
            push(queue, node, ranks[node])
        assert queue.ranks[0] == min(ranks.values(), default=np.inf)


@pytest.mark.parametrize("steering", STEERINGS.values(), ids=STEERINGS)
@pytest.mark.parametrize("seed", range(3))
def test_the_lazy_search_costs_what_dijkstras_does_on_the_free_edges(steering, seed):
    cspace, random = in_the_maze(steering), np.random.default_rng(seed)
    lazy = random_roadmap(cspace, random)
    checked = lazy._replace(verdicts=lazy.verdicts.copy())
    check_pairs(cspace, checked, 0, len(lazy.pairs))
    free = checked.verdicts == FREE
    links = csr_matrix((lazy.lengths[free], tuple(lazy.pairs[free].T)), shape=(len(lazy.nodes),) * 2)
    costs = dijkstra(links, directed=not steering.may_reverse)
    for ends in random.integers(len(lazy.nodes), size=(40, 2)):
        if random.random() < 0.5:
            lazy.verdicts.fill(UNCHECKED)
        found = search(cspace, lazy, *map(tuple, lazy.nodes[ends]), ends[:, None])
        assert (np.inf if found is None else route_length(cspace, found)) == pytest.approx(costs[tuple(ends)])
        assert found is None or is_route_free(cspace, found)


@pytest.mark.parametrize("steering", STEERINGS.values(), ids=STEERINGS)
def test_an_extended_roadmap_is_as_one_built_whole_but_keeps_its_verdicts(steering):
    cspace = in_the_maze(steering)
    drawn = random_roadmap(cspace, np.random.default_rng(0))
    old, new = (drawn.pairs[(drawn.pairs.max(axis=1) < 300) == is_old] for is_old in (True, False))
    extended = Roadmap.of(cspace, drawn.nodes[:300], old, BLOCKED).extended(cspace, drawn.nodes[300:], new)
    whole = Roadmap.of(cspace, drawn.nodes, np.concatenate([old, new]), UNCHECKED)
    whole.verdicts[: len(old)] = BLOCKED
    assert all(map(np.array_equal, extended, whole))


def test_the_free_middles_of_bridges_lie_in_the_door_and_in_no_corner():
    cspace = by_a_door(1.0)
    middles, directions = bridges_near(
        cspace, np.random.default_rng(0).uniform(cspace.low, cspace.high, (20_000, 3))
    )
    free = are_states_free(cspace, middles)
    assert free.sum() > 20
    assert np.abs(middles[free, :2]).max() <= 0.1 + 1e-9
    assert np.abs(directions[free, 1]).min() > 0.95


def test_the_lazy_roadmap_gets_through_a_tight_door_with_few_more_nodes():
    router = LazyPrm(by_a_door(2 * CLEARANCE + 0.01))
    size = router.size
    assert is_route_free(router.cspace, router.route((-4, 5, 1), (4, 5, 1)))
    assert size < router.size < 1.5 * size


def test_the_lazy_roadmap_stops_growing_where_there_is_no_way():
    router, sizes = LazyPrm(by_a_door(2 * CLEARANCE - 0.01)), []
    for _ in range(3):
        assert router.route((-4, 5, 1), (4, 5, 1)) is None
        sizes.append(router.size)
    assert max(sizes) < 1.1 * sizes[0]
