"""Reads a Nav2 map, a YAML file and its image, as filled triangles in the plane z = 0. Metres.

A cell is free where Nav2's map server finds it so. All else is solid: occupied, unknown, or off the image.
"""

from __future__ import annotations

import logging
import math
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image

from camplan_ros.config import MapConfig
from camplan_ros.config.section import Section
from camplan_ros.errors import CamplanError
from camplan_ros.files.document import read_yaml, reading
from camplan_ros.files.mesh import MAX_TRIANGLES
from camplan_ros.files.open3d_client import DAMAGED
from camplan_ros.jit import Array

MAX_PIXELS = 150_000_000

_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF")  # Pillow's names; PPM takes in PGM
_HALVES = np.array([(0, 1, 2), (0, 2, 3)])


def is_occupancy(document: object) -> bool:
    return isinstance(document, Mapping) and "image" in document


def image_path(path: Path) -> Path:
    """Of the map whose YAML is at `path`. Call it inside `reading`."""
    return _image_path(path, _description(path))


def read_occupancy(path: Path, source: MapConfig) -> Array:
    """(T, 3, 3) corners that fill what is solid, in a box round all that is free. Call it in `reading`."""
    description = _description(path)
    resolution = description.number("resolution", low=1e-4, high=100)
    x, y, yaw = description.numbers("origin", "x, y, yaw")
    yaw = yaw if yaw and _is_turned(path, yaw, source) else 0.0
    free = _free_cells(_image_path(path, description), description)[::-1]  # the origin is at the bottom left
    rows, columns = np.flatnonzero(free.any(axis=1)), np.flatnonzero(free.any(axis=0))
    if not len(rows):
        raise CamplanError("None of its cells is free. Check negate, mode and free_thresh.")
    solid = np.pad(~free[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], 1, constant_values=True)
    turn = np.array([(math.cos(yaw), math.sin(yaw)), (-math.sin(yaw), math.cos(yaw))])
    quads = _corners(np.vstack([_rectangles(solid), (0, 0, *solid.shape[::-1])]))
    quads = ((quads + np.array([columns[0], rows[0]]) - 1) * resolution) @ turn + (x, y)
    corners = np.concatenate([quads[:-1, _HALVES].reshape(-1, 3, 2), _wedges(quads[-1])])
    return np.pad(corners, ((0, 0), (0, 0), (0, 1)))


def triangles_of(solid: Array, resolution: float, origin: tuple[float, float]) -> Array:
    """(T, 3, 3) corners that fill the true cells, whose rows run along x. Raises CamplanError."""
    quads = _corners(_rectangles(solid)) * resolution + origin
    return np.pad(quads[:, _HALVES].reshape(-1, 3, 2), ((0, 0), (0, 0), (0, 1)))


def _is_turned(path: Path, yaw: float, source: MapConfig) -> bool:
    """AMCL and Nav2's costmaps ignore the origin's yaw, so in their frame the map lies unturned."""
    if source.origin_yaw != "auto":
        return source.origin_yaw == "apply"
    done = (
        f"is ignored in {source.frame!r}, as by" if source.frame else "turns the map, though it is ignored by"
    )
    text = "The yaw of the origin in %s, %g, %s AMCL and Nav2's costmaps. To choose, set map.origin_yaw."
    logging.getLogger(__name__).warning(text, path, yaw, done)
    return not source.frame


def _description(path: Path) -> Section:
    document = read_yaml(path)
    if not is_occupancy(document):
        raise CamplanError("It has no key 'image', which a Nav2 map has. Is it the right file?")
    return Section(document, "", list(document))  # other tools add keys, which Nav2 lets pass


def _image_path(path: Path, description: Section) -> Path:
    name = description.values["image"]
    if not (isinstance(name, str) and name and "\0" not in name):
        description.refuse("image", "a file's path, as in map.pgm")
    return path.parent / name


def _free_cells(image: Path, description: Section) -> Array:
    mode = description.choice("mode", ("trinary", "scale", "raw"))
    free_below = description.number("free_thresh", low=0, high=1)
    occupied_above = description.number("occupied_thresh", low=0, high=1)
    negate = description.values.get("negate")
    if negate not in (0, 1):
        description.refuse("negate", "0 or 1")
    with reading(image):
        levels, white, opaque = _pixels(image)
    shades = np.arange(white + 1) / white
    occupancy = np.round(255 * shades) / 100 if mode == "raw" else shades if negate else 1 - shades
    return ((occupancy < free_below) & (occupancy <= occupied_above))[levels] & opaque


def _pixels(path: Path) -> tuple[Array, int, Array | bool]:
    """Each pixel's brightness as a whole number, that of white, and which pixels are opaque."""
    too_large = f"It has more pixels than the limit of {MAX_PIXELS:,}. Crop it, or make it coarser."
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a large image, which has its own limit, or of damaged metadata
        try:
            image = Image.open(file, formats=_FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise CamplanError(too_large)
            image.load()
        except Image.DecompressionBombError as error:
            raise CamplanError(too_large) from error
        except Image.UnidentifiedImageError as error:
            raise CamplanError("It is no PGM, PNG, BMP, JPEG or TIFF image. Is it the right file?") from error
        except CamplanError:
            raise
        except (OSError, ValueError, SyntaxError) as error:
            raise CamplanError(DAMAGED) from error
    if image.mode.startswith("I"):
        return np.asarray(image).clip(0, 65535), 65535, True
    if image.mode in ("1", "L") and "transparency" not in image.info:
        return np.asarray(image.convert("L")), 255, True
    colours = np.asarray(image.convert("RGBA"))
    return colours[..., :3].sum(axis=2, dtype=np.uint16), 3 * 255, colours[..., 3] == 255


def _rectangles(solid: Array) -> Array:
    """(N, 4): left, bottom, right and top. The runs of a row merge with equal ones in the rows above."""
    changes = np.diff(solid, axis=1, prepend=False, append=False)
    if np.count_nonzero(changes) > MAX_TRIANGLES:  # a run has two ends, and makes two triangles
        raise CamplanError(f"Its rows have over {MAX_TRIANGLES // 2:,} solid runs. Clean it of speckle.")
    rows, columns = np.nonzero(changes)
    runs = np.column_stack([columns[::2], columns[1::2], rows[::2]])
    runs = runs[np.lexsort(runs.T[::-1])]
    parted = (np.diff(runs, axis=0) != (0, 0, 1)).any(axis=1)
    firsts, lasts = runs[np.append(True, parted)], runs[np.append(parted, True)]
    return np.column_stack([firsts[:, 0], firsts[:, 2], lasts[:, 1], lasts[:, 2] + 1])


def _corners(rectangles: Array) -> Array:
    """(N, 4, 2), anticlockwise."""
    return rectangles[:, [(0, 1), (2, 1), (2, 3), (0, 3)]]


def _wedges(outline: Array) -> Array:
    """The (4, 3, 2) triangles between a turned rectangle's anticlockwise corners and the box round it."""
    following = np.roll(outline, -1, axis=0)
    x_first = ((following - outline).prod(axis=1) > 0)[:, None]
    elbows = np.where(x_first == (True, False), following, outline)
    return np.stack([outline, elbows, following], axis=1)
