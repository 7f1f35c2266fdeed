"""Writes entries as one MCAP file of ROS 2 messages, whole or not at all, and deletes the oldest such."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from rclpy.serialization import serialize_message

from camplan_ros.config import RecorderConfig
from camplan_ros.errors import CamplanError
from camplan_ros.ros.inputs.subscription import type_name_of
from camplan_ros.ros.recorder.ring import Entry
from camplan_ros.state import Status

_LEFT_FREE = 50e6  # bytes, for the logs and the rest of the robot
REQUESTED, MISSION_FAILED = "requested", "mission_failed"
_CAUSES = REQUESTED, MISSION_FAILED, *(status.name.lower() for status in Status)
_IN_MSG_FILES = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}
_FIELD = re.compile(r"(sequence<)?([\w/]+)(?:<\d+>)?(?:, \d+)?>?(\[\d+\])?")


def folder_of(config: RecorderConfig) -> Path:
    usual = Path(os.environ.get("ROS_HOME") or "~/.ros", "camplan")
    return Path(os.path.expanduser(config.folder or usual)).absolute()  # noqa: PTH111, as Path raises for ~nobody


def save_bag(entries: list[Entry], config: RecorderConfig, node: str, cause: str) -> Path:
    """Of the `node` with that full name. Raises CamplanError, and the earlier files then all remain."""
    folder, name = folder_of(config), node.strip("/").replace("/", "-")
    path = folder / f"{name}_{datetime.now():%Y-%m-%d_%H-%M-%S.%f}_{cause}.mcap"
    draft = folder / f".{name}.partial"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        needed, free = sum(entry.size for entry in entries) + _LEFT_FREE, shutil.disk_usage(folder).free
        if free < needed:
            raise OSError(0, f"Its disk has {free / 1e6:,.0f} MB free, but must have {needed / 1e6:,.0f} MB")
        with draft.open("wb") as file:
            _write(entries, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise CamplanError(
            f"Cannot save a recording in {folder}. {error.strerror}. Make room, or set recorder.folder."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()
    _delete_oldest(path, name, int(config.max_files))
    return path


def _delete_oldest(newest: Path, name: str, most: int) -> None:
    """A file that was renamed is the user's. The newest stays even if the clock has been set back."""
    ours = re.compile(rf"{re.escape(name)}_\d{{4}}-\d\d-\d\d_[\d.-]+_({'|'.join(_CAUSES)})\.mcap")
    with suppress(OSError):
        others = [path for path in newest.parent.iterdir() if ours.fullmatch(path.name) and path != newest]
        for path in sorted(others, key=lambda each: (each.stat().st_mtime, each), reverse=True)[most - 1 :]:
            path.unlink()


def _write(entries: list[Entry], file: BinaryIO) -> None:
    try:
        from mcap.writer import Writer
    except ImportError as error:
        raise CamplanError(f"Cannot save a recording ({error}). Install it: pip install mcap") from error
    writer, channels = Writer(file), dict[tuple[str, type], int]()
    writer.start(profile="ros2", library="camplan_ros")
    for time, topic, kind, content, *_ in entries:
        if (topic, kind) not in channels:
            schema = writer.register_schema(type_name_of(kind), "ros2msg", definition_of(kind).encode())
            channels[topic, kind] = writer.register_channel(
                topic, "cdr", schema, {"offered_qos_profiles": ""}
            )
        if not isinstance(content, bytes):
            content = serialize_message(content() if callable(content) else content)
        nanoseconds = max(round(time * 1e9), 0)
        writer.add_message(channels[topic, kind], nanoseconds, content, nanoseconds)
    writer.finish()


def definition_of(kind: Any) -> str:
    """As its .msg file, followed by those of the types in it, by which any viewer can decode it."""
    names, parts = [type_name_of(kind).replace("/msg/", "/")], list[str]()
    for name in names:
        package, _, short = name.partition("/")
        lines = [f"{'=' * 80}\nMSG: {name}"] * bool(parts)
        for field, text in (
            getattr(import_module(f"{package}.msg"), short).get_fields_and_field_types().items()
        ):
            ((is_sequence, base, length),) = _FIELD.findall(text)
            lines.append(f"{_IN_MSG_FILES.get(base, base)}{'[]' if is_sequence else length} {field}")
            names += [base] * ("/" in base and base not in names)
        parts.append("\n".join(lines))
    return "\n".join(parts) + "\n"
