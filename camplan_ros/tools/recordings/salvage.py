"""Reads a bag's file from its start, for as long as it lasts. rosbags needs the index at its end."""

from __future__ import annotations

import io
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, NamedTuple

from mcap.records import Channel, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.rosbag1.reader import Header, RecordType, decompressors, read_bytes, read_uint32


class Record(NamedTuple):
    """A message as it is stored. `kind` is as in sensor_msgs/msg/LaserScan, and `time` is in seconds."""

    topic: str
    kind: str
    time: float
    data: bytes

    @property
    def is_static(self) -> bool:
        """Whether the transforms in it hold for good."""
        return self.topic.endswith("tf_static")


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
