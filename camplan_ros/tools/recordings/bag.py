"""Reads ROS 1 and ROS 2 bags, and as much of a damaged one as comes before the damage."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2

from camplan_ros.errors import CamplanError
from camplan_ros.tools.recordings.decoding import decoded
from camplan_ros.tools.recordings.salvage import ROS1_MAGIC, SALVAGERS, Record

_KINDS = "Give a ROS 1 .bag, or a ROS 2 bag's folder, .mcap or .db3 file."


class Topic(NamedTuple):
    name: str
    kind: str  # as in sensor_msgs/msg/LaserScan
    messages: int


class Bag:
    """Open until `close`. `damage` says what is wrong with it, as far as it has been read; else it is "".

    Damage comes as any error of a parser or a decompressor, which is why all errors are caught here.
    """

    def __init__(self, path: Path) -> None:
        """Raises CamplanError or OSError."""
        self.damage, self._files, self._cleanup = "", _files_of(path), ExitStack()
        self._is_ros1 = _magic_of(self._files[0]) == ROS1_MAGIC
        self._reader: Any = None
        try:
            self._reader = self._cleanup.enter_context((rosbag1 if self._is_ros1 else rosbag2).Reader(path))
            counts: Counter[tuple[str, str]] = Counter()
            for connection in self._reader.connections:
                counts[connection.topic, connection.msgtype] += connection.msgcount
        except Exception as error:
            counts = self._count_by_reading(path, error)
        self.topics = [Topic(*key, count) for key, count in sorted(counts.items()) if count]

    def close(self) -> None:
        self._cleanup.close()

    def records(self, topics: Collection[Topic]) -> Iterator[Record]:
        """The messages of those topics, in the order in which they were recorded."""
        wanted = {(topic.name, topic.kind) for topic in topics}
        if self._reader is None:
            yield from (record for record in self._salvaged() if (record.topic, record.kind) in wanted)
        elif connections := [
            each for each in self._reader.connections if (each.topic, each.msgtype) in wanted
        ]:
            try:
                for connection, time, data in self._reader.messages(connections):
                    yield Record(connection.topic, connection.msgtype, time / 1e9, data)
            except Exception as error:
                self.damage = _damage(error)

    def message_of(self, record: Record) -> Any:
        """Raises CamplanError."""
        return decoded(record.data, record.kind, is_ros1=self._is_ros1)

    def first(self, topic: Topic) -> tuple[Record, Any]:
        """The first message that can be decoded, after its record. Raises CamplanError."""
        for record in self.records([topic]):
            with suppress(CamplanError):
                return record, self.message_of(record)
        raise CamplanError(f"No message on {topic.name} can be read. {self.damage or 'Record it again.'}")

    def _count_by_reading(self, path: Path, error: Exception) -> Counter[tuple[str, str]]:
        self._reader, self.damage = None, _damage(error)
        if path.is_file() and not _magic_of(path):
            raise CamplanError(f"It is not a bag. {_KINDS}") from error
        counts = Counter((record.topic, record.kind) for record in self._salvaged())
        if not counts:
            raise CamplanError(
                f"It is cut short or damaged before its first whole message ({_words(error)}). Copy it again."
            ) from error
        return counts

    def _salvaged(self) -> Iterator[Record]:
        with suppress(Exception):
            for file in self._files:
                yield from SALVAGERS[_magic_of(file)](file)


def _files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in path.iterdir() if file.suffix in (".mcap", ".db3", ".zstd")]
    if not files:
        raise CamplanError(f"It is a folder with no .mcap or .db3 file. {_KINDS}")
    return sorted(files, key=lambda file: [int(digits) for digits in re.findall(r"\d+", file.stem)])


def _magic_of(file: Path) -> bytes:
    with file.open("rb") as stream:
        start = stream.read(max(map(len, SALVAGERS)))
    return next((magic for magic in SALVAGERS if start.startswith(magic)), b"")


def _damage(error: Exception) -> str:
    return (
        f"The bag is cut short, damaged or was never closed ({_words(error)}), so only what comes before the "
        "damage was read. If it is a copy, copy it again; stop a recorder with Ctrl-C."
    )


def _words(error: Exception) -> str:
    return str(error).partition(": (")[0].rstrip(".")[:200] or type(error).__name__
