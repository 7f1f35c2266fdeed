"""Finds the worlds, vehicles and sensors that come with the package."""

from __future__ import annotations

from pathlib import Path

from camplan_ros.errors import CamplanError

_FOLDERS = {"world": "worlds", "vehicle": "worlds/vehicles", "sensor": "worlds/sensors"}


def share_folder() -> Path:
    """What holds worlds/ and config/: the clone, or share/camplan_ros of a pip or colcon installation."""
    package = Path(__file__).resolve().parents[2]
    for folder in (package.parent, *(prefix / "share" / "camplan_ros" for prefix in package.parents)):
        if (folder / _FOLDERS["vehicle"]).is_dir():
            return folder
    raise CamplanError(f"There is no share/camplan_ros/worlds above {package}. Install the package again.")


def shipped(kind: str, name: str) -> Path:
    """The file of the world, vehicle or sensor of that name. Raises CamplanError."""
    files = {path.stem: path for path in sorted((share_folder() / _FOLDERS[kind]).glob("*.sdf"))}
    if name.lower() not in files:
        own = ", or the path of an .sdf file" if kind == "world" else ""
        raise CamplanError(f"There is no {kind} {name!r}. Give one of: {', '.join(files)}{own}.")
    return files[name.lower()]
