"""What crosses the private pipe between the node and its perception process.

The node sends one Assignment, and then each new Config. Perception sends Reports, and is answered
with the finder's rays whenever one asks for them; or it sends a CamplanError, if it cannot start.
"""

from __future__ import annotations

import pickle
from multiprocessing.connection import Connection
from typing import NamedTuple

from camplan_ros.config import Config
from camplan_ros.world.snapshot import Snapshot

# Perception's topics. The node resolves them, so that remappings mean what the user intends.
TOPICS = ("points", "odom", "obstacles", "markers", "/clock", "/tf", "/tf_static")


class Assignment(NamedTuple):
    """All that the perception process needs to start."""

    config: Config
    node_name: str
    namespace: str
    topics: dict[str, str]
    use_sim_time: bool


class Report(NamedTuple):
    """A new Snapshot, or without one a sign of life. `trouble` says why no scan is coming."""

    snapshot: Snapshot | None = None
    scan_time: float = 0.0
    clouds_received: int = 0
    clouds_refused: int = 0
    trouble: str = ""
    lacks_transform: bool = False
    wants_rays: bool = False


def send(pipe: Connection, message: object) -> None:
    # Protocol 5 keeps a read-only array read-only; numba would compile anew for a changed one.
    pipe.send_bytes(pickle.dumps(message, protocol=5))
