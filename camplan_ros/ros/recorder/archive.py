"""The recorder's half in the perception process: it keeps scans, odometry and tf, and writes the bags."""

from __future__ import annotations

import threading
from collections import deque
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import String

from camplan_ros.config import RecorderConfig
from camplan_ros.errors import CamplanError
from camplan_ros.jit import Array
from camplan_ros.messages.node_setup import MEMORY, MEMORY_FIELDS, NOTE
from camplan_ros.ros.clock import header_at, now_of
from camplan_ros.ros.outputs.display import cloud_of
from camplan_ros.ros.recorder.bag_file import save_bag
from camplan_ros.ros.recorder.ring import Entry, Ring, since
from camplan_ros.ros.recorder.saving import TICKS_SHARE, Saved, SaveRequest
from camplan_ros.ros.recorder.tap import TappedNode, entry_of

_LARGE = 20_000  # bytes
_MEMORIES = 6  # tables of spheres, evenly spread over the recording
_CELL = 0.3  # metres, within about which two spheres cover the same thing
_THINNED = "To save memory, scans are thinned but for the last {:.1f} s. Raise recorder.max_memory for more."


class Archive:
    """`saved` tells how the latest request has ended. One that stood at its start is another process's."""

    def __init__(self, node: TappedNode, config: RecorderConfig, standing: SaveRequest | None) -> None:
        self.saved: Saved | None = None
        self._node, self._config, self._served = node, config, standing.number if standing else 0
        self._ring = Ring(config.duration, (1 - TICKS_SHARE) * 1e6 * config.max_memory)
        self._memories: deque[tuple[float, Array]] = deque(maxlen=_MEMORIES + 1)
        self._static, self._writer = node.resolve_topic_name("/tf_static"), threading.Thread()
        if config.max_files:
            node.tap = self._take

    def rewind(self) -> None:
        """The clock has been reset."""
        self._ring.rewind()
        self._memories.clear()

    def update(self, request: SaveRequest | None, spheres: Array, frame: str) -> None:
        """Call it often, with the table of still `spheres` in the world `frame`. It waits for no disk."""
        now, memories = now_of(self._node), self._memories
        if self._node.tap and (not memories or now - memories[-1][0] > self._config.duration / _MEMORIES):
            memories.append((now, spheres))
        if request and request.number != self._served and not self._writer.is_alive():
            self._served = request.number
            self._writer = threading.Thread(
                target=self._save, args=(request, self._entries(now, spheres, frame, request)), daemon=True
            )
            self._writer.start()

    def _take(self, topic: str, message: Any) -> None:
        now = now_of(self._node)
        if isinstance(message, PointCloud2 | Image) and (size := len(message.data)) > _LARGE:
            self._ring.add(Entry(now, topic, type(message), message, size), is_large=True)
        else:
            children = (
                sorted(each.child_frame_id for each in message.transforms) if topic == self._static else []
            )
            self._ring.add(entry_of(now, topic, message, " ".join(children)))

    def _entries(self, now: float, spheres: Array, frame: str, request: SaveRequest) -> list[Entry]:
        ring, own = self._ring, self._ring.entries()
        oldest, more = max(ring.start, request.start, now - self._config.duration), []
        times = (each.time for each in (*own, *request.entries) if each.time > oldest and not each.latch)
        start = min(times, default=now)
        if ring.thinned_until > start:
            note = String(data=_THINNED.format(now - ring.thinned_until))
            more.append(entry_of(start, f"{request.node}/{NOTE}", note))
        if earlier := [table for time, table in self._memories if time <= start]:
            cloud = partial(_remembered, header_at(start, frame), earlier[-1], spheres)
            more.append(Entry(start, f"{request.node}/{MEMORY}", PointCloud2, cloud, spheres.nbytes))
        return since(start, [*more, *request.entries, *own])

    def _save(self, request: SaveRequest, entries: list[Entry]) -> None:
        try:
            path = save_bag(entries, self._config, request.node, request.cause)
        except CamplanError as error:
            self.saved = Saved(request.number, trouble=str(error))
        except Exception as error:  # The caller waits for an answer, and the scans must go on.
            self.saved = Saved(request.number, trouble=f"Cannot save a recording. Please report {error!r}.")
        else:
            self.saved = Saved(request.number, str(path), entries[-1].time - entries[0].time)


def _remembered(header: Any, earlier: Array, latest: Array) -> PointCloud2:
    """The `latest` spheres, where there were `earlier` ones. The scans in between may not show them all."""

    def keys(centers: Array) -> Array:
        return np.floor(centers / _CELL).astype(np.int64) @ (1, 1 << 21, 1 << 42)

    known = [keys(earlier[:, :3] + corner) for corner in product((-_CELL / 2, _CELL / 2), repeat=3)]
    return cloud_of(header, MEMORY_FIELDS, latest[np.isin(keys(latest[:, :3]), known)])
