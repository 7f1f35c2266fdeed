from contextlib import closing

import numpy as np
import pytest

pytest.importorskip("rosbags")
pytest.importorskip("mcap")

from bags import START, WALL, Recorder

from camplan_ros import CamplanError
from camplan_ros.tools.recordings.bag import Bag

CLOUDS = 40
LARGE = np.tile(WALL, (15, 1))  # so that an MCAP has several chunks


def recorded(folder, storage):
    recorder = Recorder(folder, "bag" if storage in ("lz4", "bz2") else storage)
    if storage in ("lz4", "bz2"):
        recorder.writer.set_compression(recorder.writer.CompressionFormat[storage.upper()])
    for number in range(CLOUDS):
        recorder.cloud(number / 10, LARGE[: 600 if storage == "bz2" else None])
    path = recorder.save()
    return path, path if path.is_file() else next(path.glob("flight*"))


def read(path):
    """The numbers of the clouds, by their stamps; and the damage."""
    with closing(Bag(path)) as bag:
        stamps = [bag.message_of(record).header.stamp for record in bag.records(bag.topics)]
        return [round(10 * (stamp.sec - START + stamp.nanosec / 1e9)) for stamp in stamps], bag.damage


@pytest.mark.parametrize("storage", ["bag", "lz4", "bz2", "mcap", "sqlite3"])
def test_a_bag_that_is_cut_short_keeps_what_came_before(tmp_path, storage):
    path, file = recorded(tmp_path, storage)
    assert read(path) == read(file) == (list(range(CLOUDS)), "")
    file.write_bytes(file.read_bytes()[: round(0.6 * file.stat().st_size)])
    numbers, damage = read(path)
    assert 0.4 * CLOUDS <= len(numbers) < 0.7 * CLOUDS
    assert numbers == list(range(len(numbers)))
    assert "cut short" in damage


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_folder_that_was_never_closed_is_read_without_its_metadata(tmp_path, storage):
    path, _ = recorded(tmp_path, storage)
    (path / "metadata.yaml").unlink()
    numbers, damage = read(path)
    assert numbers == list(range(CLOUDS)) and "never closed" in damage


def test_damage_under_a_whole_index_ends_the_reading(tmp_path):
    path, file = recorded(tmp_path, "lz4")
    content = file.read_bytes()
    middle = content.index(b"\x04\x22\x4d\x18", len(content) // 2)  # where a compressed chunk begins
    file.write_bytes(content[:middle] + bytes(4) + content[middle + 4 :])
    numbers, damage = read(path)
    assert 0 < len(numbers) < CLOUDS and "damaged" in damage


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.bag", b"", "not a bag"),
        ("photo.mcap", b"\xff\xd8\xff\xe0" * 100, "not a bag"),
        ("notes.txt", b"words", "not a bag"),
        ("stub.bag", b"#ROSBAG V2.0\n\x45", "before its first whole message"),
        ("folder/notes.txt", b"words", "no .mcap or .db3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_bag_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CamplanError, match=cause):
        Bag(tmp_path / name.partition("/")[0])
