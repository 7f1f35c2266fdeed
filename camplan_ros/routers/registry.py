"""The routers, by the names that users give them."""

from __future__ import annotations

from camplan_ros.routers.config_space import ConfigSpace
from camplan_ros.routers.octree import OctreeRouter
from camplan_ros.routers.prm import GaussianPrm, LazyPrm, Prm, VisibilityPrm
from camplan_ros.routers.router import Progress, Router, unreported

ROUTERS: dict[str, type[Router]] = {
    "visibility-prm": VisibilityPrm,
    "octree": OctreeRouter,
    "prm": Prm,
    "gaussian-prm": GaussianPrm,
    "lazy-prm": LazyPrm,
}


def build_router(name: str, cspace: ConfigSpace, progress: Progress = unreported) -> Router:
    return ROUTERS[name](cspace, progress)
