"""Plays a capture through the node's own readers, and notes what they refuse."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from camplan_ros.bounds import NO_RETURN
from camplan_ros.config import Config, SensorConfig
from camplan_ros.errors import CamplanError
from camplan_ros.messages.depth import DepthQueue
from camplan_ros.messages.frames import Frames
from camplan_ros.messages.message_queue import MessageQueue
from camplan_ros.messages.odometry import OdometryHistory
from camplan_ros.messages.queues import LASER, DetectionQueue, queue_for
from camplan_ros.messages.scans import PosedScan
from camplan_ros.messages.stamps import frame_name
from camplan_ros.messages.transforms import NoTransformError, TransformTree
from camplan_ros.tools.doctor.capture import Capture, Fault, Findings, Stream, Unchecked
from camplan_ros.tools.doctor.scans import PlacedScan, SensorScans

_MOST_POINTS = 60_000
_TF = "/tf"


@dataclass
class _Feed:
    stream: Stream
    queue: MessageQueue[Any]
    frame: str = ""
    was_placed: bool = False
    scans: list[PlacedScan] = field(default_factory=list)
    posed: list[PosedScan] = field(default_factory=list)


class Playback:
    """`accepted` holds the odometry that the node would take, by its stamp on the node's clock."""

    def __init__(self, capture: Capture, sensors: list[Stream], tree: TransformTree, config: Config) -> None:
        self.accepted: dict[float, Any] = {}
        self._config, self._odom, self._now = config, capture.streams["odom"], 0.0
        self._refusals: dict[str, str] = {}
        self._odometry = OdometryHistory(config.odometry, None if self._odom.is_invented else tree)
        self._frames = Frames(tree, self._odometry)
        self._feeds = {stream.name: _Feed(stream, self._queue_for(stream)) for stream in sensors}
        for info in (each for each in capture.streams.values() if each.describes and each.arrivals):
            self._add_lens(info)
        self._play(capture, tree)

    def _play(self, capture: Capture, tree: TransformTree) -> None:
        streams = self._odom, *(feed.stream for feed in self._feeds.values())
        kept = [(each, stream.name) for stream in streams for each in stream.arrivals if each.message]
        kept += [(each, _TF) for each in capture.transforms]
        if capture.is_recorded:
            tree.forget()
            tree.clock = lambda: self._now
        kept.sort(key=lambda pair: pair[0].wall)
        nows = capture.node_time(np.array([arrival.wall for arrival, _ in kept])).tolist()
        for (arrival, name), now in zip(kept, nows, strict=True):
            self._now = now
            if name == _TF:
                with self._noting_refusal(_TF):
                    tree.add(arrival.message, static=False)
            elif name in self._feeds:
                self._add(self._feeds[name], arrival.message, now)
            else:
                self._add_odometry(arrival.message, now)
            for feed in self._feeds.values():
                self._take(feed)

    @property
    def sensors(self) -> list[SensorScans]:
        shown = ((feed, [each for each in feed.scans if len(each.points)]) for feed in self._feeds.values())
        turn = self._odometry.body_from_base[:3, :3]
        return [
            SensorScans(feed.stream, each, self._needs_no_mount(feed), turn) for feed, each in shown if each
        ]

    @property
    def posed_scans(self) -> list[tuple[Stream, list[PosedScan]]]:
        """Whole, as Perception would take them."""
        return [(feed.stream, feed.posed) for feed in self._feeds.values() if feed.posed]

    def check(self, explained: Collection[str] = ()) -> Findings:
        """The topics that are `explained` already are not said to be blank."""
        yield from (_refused(topic, refusal) for topic, refusal in self._refusals.items())
        if self.accepted:
            for feed in (each for each in self._feeds.values() if each.stream.topic not in self._refusals):
                yield from self._check_feed(feed, is_explained=feed.stream.topic in explained)
            yield from self._check_named_frames()

    def _queue_for(self, stream: Stream) -> MessageQueue[Any]:
        if stream.name == "spheres":
            return DetectionQueue(self._odometry, self._frames, self._config)
        return queue_for(
            stream.type_name, stream.name, self._odometry, self._frames, self._config, stream.topic
        )

    def _add_lens(self, info: Stream) -> None:
        feed = self._feeds.get(info.describes)
        try:
            if feed and isinstance(feed.queue, DepthQueue):
                feed.queue.add_info(info.arrivals[0].message)
        except CamplanError as error:
            self._refusals[info.topic] = str(error)
            del self._feeds[info.describes]

    @contextmanager
    def _noting_refusal(self, topic: str) -> Iterator[None]:
        try:
            yield
        except CamplanError as error:
            self._refusals[topic] = str(error)

    def _add_odometry(self, message: Any, now: float) -> None:
        with self._noting_refusal(self._odom.topic):
            self._odometry.add(message, now)
            self.accepted.setdefault(self._odometry.newest_stamp, message)

    def _add(self, feed: _Feed, message: Any, now: float) -> None:
        with self._noting_refusal(feed.stream.topic):
            feed.queue.add(message, now)
            feed.frame = frame_name(message.header.frame_id)

    def _take(self, feed: _Feed) -> None:
        view = self._config.view_of(feed.stream.name)
        with self._noting_refusal(feed.stream.topic):
            placed = feed.queue.take(view) if feed.queue.has_work else None
            feed.was_placed |= placed is not None
            if isinstance(placed, PosedScan):
                feed.scans.append(_placed_scan(feed.frame, placed, placed.view or view))
                feed.posed.append(placed)

    def _needs_no_mount(self, feed: _Feed) -> bool:
        """Whether the odometry is the sensor's own, as a lidar's is, or its clouds are registered."""
        world, body = self._odometry.frame, self._odometry.body_frame
        is_mounted = feed.frame == self._config.mount_of(feed.stream.name).frame
        return feed.frame == world or (feed.frame == body and not is_mounted and "base_" not in body)

    def _check_feed(self, feed: _Feed, *, is_explained: bool) -> Findings:
        topic = feed.stream.topic
        if feed.queue.notice:
            why, _, cure = feed.queue.notice.rpartition(". ")
            yield Fault("times", f"The points on {topic} are not deskewed. {why}.", cure)
        if feed.queue.missing_transform and not feed.was_placed:
            yield self._unplaced(feed)
        elif not feed.was_placed:
            yield Unchecked("frame", f"No message on {topic} had odometry of its time. Listen for longer.")
        elif feed.scans and not (is_explained or any(len(scan.points) for scan in feed.scans)):
            yield _blank(feed.stream, feed.scans[-1].view)
        if feed.queue.unseen_hint:
            yield Unchecked("misses", f"{topic}: {feed.queue.unseen_hint}")

    def _unplaced(self, feed: _Feed) -> Fault:
        stream, body = feed.stream, self._odometry.body_frame
        why = feed.queue.missing_transform.partition("placed. ")[2].rpartition(", or set")[0]
        text, group = f"{stream.topic} cannot be placed. {why}.", stream.mount_group
        mounted = self._config.mount_of(stream.name).frame
        if mounted in {other.frame for other in self._feeds.values()} - {""}:
            return Fault("frame", text, f"Or, as {group} is taken, make it a further sensor with its own.")
        if mounted:
            text += f" {group}.frame names another frame, {mounted!r}."
        cure = f"Or give its pose on {body!r} as {group}.x, y, z, roll, pitch and yaw, and set"
        return Fault("frame", text, cure, {f"{group}.frame": feed.frame})

    def _check_named_frames(self) -> Findings:
        for name in ("fence.frame", "fleet.frame", *(["map.frame"] if self._config.map.file else [])):
            try:
                if frame := self._config.to_dict()[name]:
                    self._frames.world_from(frame)
            except NoTransformError as error:
                cure = "Or, if the odometry's frame will do, set"
                yield Fault(
                    "frame", f"{name} is {frame!r}. {error}", cure, {name: self._odometry.world_frame}
                )


def _refused(topic: str, refusal: str) -> Fault:
    reason, _, cure = refusal.rpartition(". ")
    return Fault("message", f"The node drops messages on {topic}. {reason}.", cure)


def _blank(stream: Stream, view: SensorConfig) -> Fault | Unchecked:
    """A planar laser may well see nothing in the open. Any other sensor should see the ground or a wall."""
    text = f"{stream.topic} shows no returns in range, from {view.min_range:.2g} to {view.max_range:g} m."
    cure = "Uncover it, or face it to something."
    if stream.type_name == LASER:
        return Unchecked("frame", f"{text} {cure}")
    return Fault("blank", f"{text} The node may take that for open space.", cure)


def _placed_scan(frame: str, scan: PosedScan, view: SensorConfig) -> PlacedScan:
    points = scan.points
    if len(points) > _MOST_POINTS:
        points = points[np.random.default_rng(0).integers(len(points), size=_MOST_POINTS)]
    points = points[np.isfinite(points).all(axis=1)].astype(float)
    ranges = np.linalg.norm(points, axis=1)
    points = points[(ranges >= max(view.min_range, NO_RETURN)) & (ranges <= view.max_range)]
    return PlacedScan(frame, points, scan.world_from_sensor, scan.world_from_body, view)
