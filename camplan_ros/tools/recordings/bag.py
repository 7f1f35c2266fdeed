"""Reads ROS 1 and ROS 2 bags, and as much of a damaged one as comes before the damage.

rosbags needs the index at the end of a file, so a damaged one is read from its start, by the salvagers.
"""

from __future__ import annotations

import io
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags import rosbag1, rosbag2
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from camplan_ros.errors import CamplanError
from camplan_ros.tools.recordings.records import TRANSFORMS, BagTopic, Record

_KINDS = "Give a ROS 1 .bag, or a ROS 2 bag's folder, .mcap or .db3 file."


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
        self.topics = [BagTopic(*key, count) for key, count in sorted(counts.items()) if count]

    def close(self) -> None:
        self._cleanup.close()

    def records(self, topics: Collection[BagTopic]) -> Iterator[Record]:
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

    def first(self, topic: BagTopic) -> tuple[Record, Any]:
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


def decoded(data: bytes, kind: str, *, is_ros1: bool = False) -> Any:
    """Raises CamplanError."""
    types = _types(is_ros1)
    try:
        return types.deserialize_ros1(data, kind) if is_ros1 else types.deserialize_cdr(data, kind)
    except Exception as error:  # whichever the bytes happen to provoke
        raise CamplanError(f"It is damaged, or not a {kind}. Record or copy it again.") from error


@cache
def _types(is_ros1: bool) -> Typestore:
    """Not a bag's own definitions: older bags have none, and one odd type would spoil them all."""
    if not is_ros1:
        return get_typestore(Stores.ROS2_HUMBLE)
    types = get_typestore(Stores.ROS1_NOETIC)
    for kind in TRANSFORMS:
        types.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", kind))
    return types


def _ros1_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        file.readline()
        yield from _ros1_stream(file, path.stat().st_size, {})


def _ros1_stream(stream: BinaryIO, end: int, topics: dict[int, tuple[str, str]]) -> Iterator[Record]:
    while stream.tell() < end:
        header = Header.read(stream)
        operation, size = header.get_uint8("op"), read_uint32(stream)
        if operation == RecordType.CHUNK and header.get_string("compression") == "none":
            continue  # Its records follow. A recorder that was killed has not filled in its size.
        if operation == RecordType.CONNECTION:
            kind = Header.read(io.BytesIO(size.to_bytes(4, "little") + read_bytes(stream, size)))
            name = kind.get_string("type").replace("/", "/msg/")
            topics[header.get_uint32("conn")] = header.get_string("topic"), name
            continue
        data = read_bytes(stream, size)
        if operation == RecordType.CHUNK:
            chunk = decompressors[header.get_string("compression")](data)
            yield from _ros1_stream(io.BytesIO(chunk), len(chunk), topics)
        elif operation == RecordType.MSGDATA:
            yield Record(*topics[header.get_uint32("conn")], header.get_time("time") / 1e9, data)


def _mcap_records(path: Path) -> Iterator[Record]:
    kinds: dict[int, str] = {}
    topics: dict[int, tuple[str, str]] = {}
    with path.open("rb") as file:
        for record in StreamReader(file, validate_crcs=True).records:
            if isinstance(record, Schema):
                kinds[record.id] = record.name
            elif isinstance(record, Channel):
                topics[record.id] = record.topic, kinds.get(record.schema_id, "")
            elif isinstance(record, Message):
                yield Record(*topics[record.channel_id], record.log_time / 1e9, record.data)


def _sqlite_records(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as database:
        database.execute("PRAGMA writable_schema = ON")  # or it refuses a file shorter than its header says
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        for number, time, data in database.execute("SELECT topic_id, timestamp, data FROM messages"):
            yield Record(topics[number][0], topics[number][1], time / 1e9, data)


ROS1_MAGIC = b"#ROSBAG V2.0\n"
# By the first bytes of a file. Each raises an error of its own library where the damage begins.
SALVAGERS: dict[bytes, Callable[[Path], Iterator[Record]]] = {
    ROS1_MAGIC: _ros1_records,
    b"\x89MCAP0\r\n": _mcap_records,
    b"SQLite format 3\0": _sqlite_records,
}
