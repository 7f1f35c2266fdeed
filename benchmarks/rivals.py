"""What the routers are compared with. Constructing one is its build, and `route` is as a Router's."""

from __future__ import annotations

import numba
import numpy as np
import open3d

from camplan_ros import Config
from camplan_ros.geometry.box_tree import BoxTree
from camplan_ros.geometry.sphere_index import build_index
from camplan_ros.geometry.triangle_tree import sweep_is_clear
from camplan_ros.geometry.vectors import as_vector
from camplan_ros.jit import Array
from camplan_ros.planning.band import tightened
from camplan_ros.planning.search import DualSearch
from camplan_ros.routers.config_space import ConfigSpace
from camplan_ros.routers.prm import Sampler
from camplan_ros.world.snapshot import Snapshot
from camplan_ros.world.space import Space

try:
    from ompl import base, geometric, util
except ImportError:
    base = None
else:
    util.setLogLevel(util.LOG_ERROR)
    util.RNG.setSeed(1)

PATIENCE = 5.0  # seconds, by the wall clock, that OMPL may search for one path
_VOXEL, _POINTS_A_SQUARE_METRE, _MARGIN = 0.1, 200, 0.05


class RayFinder:
    """The node's search, on a sphere for each voxel of the map's surfaces, with all of space seen."""

    def __init__(self, cspace: ConfigSpace) -> None:
        centers = _surface_points(cspace.tree.items.reshape(-1, 3))
        spheres = build_index(np.column_stack([centers, np.tile((_VOXEL / 2, 0), (len(centers), 1))]))
        config = Config.from_dict({"vehicle.radius": cspace.clearance - _MARGIN, "safety.margin": _MARGIN})
        space = Space.of(Snapshot.empty()._replace(spheres=spheres), config)
        fence = space.fence._replace(low=cspace.low, high=cspace.high)
        self._space = space._replace(fence=fence, seen=space.seen._replace(everything=True), optimism=0.0)
        self._search = DualSearch()

    def route(self, start: Array, goal: Array) -> Array | None:
        self._search.begin(as_vector(start), as_vector(goal))
        found = self._search.advance(self._space, 10**9)
        return None if found is None else tightened(self._space, found)


class OmplRrtConnect:
    """OMPL calls back into Python for each state and each motion, and gets the routers' own exact check."""

    def __init__(self, cspace: ConfigSpace) -> None:
        arrays, clearance = tuple(cspace.tree), cspace.clearance

        def is_free(a: base.State, b: base.State) -> bool:
            return _is_clear(*arrays, clearance, a[0], a[1], a[2], b[0], b[1], b[2])

        class Sweep(base.MotionValidator):
            checkMotion = staticmethod(is_free)  # noqa: N815

        space, bounds = base.RealVectorStateSpace(3), base.RealVectorBounds(3)
        for axis in range(3):
            bounds.setLow(axis, cspace.low[axis])
            bounds.setHigh(axis, cspace.high[axis])
        space.setBounds(bounds)
        self._space = base.SpaceInformation(space)
        self._space.setStateValidityChecker(lambda state: is_free(state, state))
        self._space.setMotionValidator(Sweep(self._space))
        self._space.setup()

    def route(self, start: Array, goal: Array) -> Array | None:
        problem, ends = base.ProblemDefinition(self._space), [self._space.allocState() for _ in range(2)]
        for state, place in zip(ends, (start, goal), strict=True):
            state[0], state[1], state[2] = place
        problem.setStartAndGoalStates(*ends)
        self._planner_for(problem).solve(
            PATIENCE
        )  # A condition in Python would deadlock PRM's second thread.
        if not problem.hasExactSolution():
            return None
        path = problem.getSolutionPath()
        geometric.PathSimplifier(self._space).simplifyMax(path)
        return np.array([(state[0], state[1], state[2]) for state in path.getStates()])

    def _planner_for(self, problem: base.ProblemDefinition) -> base.Planner:
        planner = geometric.RRTConnect(self._space)
        planner.setProblemDefinition(problem)
        planner.setup()
        return planner


class OmplPrm(OmplRrtConnect):
    """Built with as many nodes as our roadmaps sample. It keeps what it adds in each search."""

    def __init__(self, cspace: ConfigSpace) -> None:
        super().__init__(cspace)
        self._prm, count = geometric.PRM(self._space), Sampler(cspace).usual_count
        self._prm.setProblemDefinition(base.ProblemDefinition(self._space))
        self._prm.setup()
        self._prm.growRoadmapPtc(
            base.PlannerTerminationCondition(lambda: self._prm.milestoneCount() >= count)
        )

    def _planner_for(self, problem: base.ProblemDefinition) -> base.Planner:
        self._prm.clearQuery()
        self._prm.setProblemDefinition(problem)
        self._prm.setup()
        return self._prm


OMPL = {"OMPL PRM": OmplPrm, "OMPL RRTConnect": OmplRrtConnect} if base else {}


@numba.njit
def _is_clear(items: Array, boxes: Array, links: Array, clearance: float, *ends: float) -> bool:
    """Takes plain arrays and numbers, which Numba passes far sooner than a named tuple."""
    return sweep_is_clear(BoxTree(items, boxes, links), ends[:3], ends[3:], clearance)


def _surface_points(corners: Array) -> Array:
    """The mean in each voxel, as the node's memory keeps it."""
    vertices = open3d.utility.Vector3dVector(corners)
    faces = open3d.utility.Vector3iVector(np.arange(len(corners), dtype=np.int32).reshape(-1, 3))
    mesh, cloud = open3d.geometry.TriangleMesh(vertices, faces), open3d.geometry.PointCloud(vertices)
    if area := mesh.get_surface_area():
        open3d.utility.random.seed(0)
        cloud += mesh.sample_points_uniformly(int(area * _POINTS_A_SQUARE_METRE))
    return np.array(cloud.voxel_down_sample(_VOXEL).points)
