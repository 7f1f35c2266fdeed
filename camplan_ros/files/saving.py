"""Writes files whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading

_EXISTS = "It exists, and is never overwritten. Give --out another name, or move it away."
_NO_FOLDER = "Its folder does not exist or cannot be written. Choose another."


def check_outputs(outputs: Iterable[Path], source: Path) -> None:
    """Raises CamplanError unless each can be saved, and without harm to the `source`."""
    for path in outputs:
        with reading(path):
            folder = Path(os.path.realpath(path)).parent
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise CamplanError(_NO_FOLDER)
            if path.exists() and path.samefile(source):
                raise CamplanError("It is the input, which would be lost. Choose another name.")
            if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
                raise CamplanError("It is not a plain file that can be written. Choose another name.")


def check_new(path: Path) -> None:
    """Raises CamplanError unless `save_new` can save it."""
    with reading(path):
        if os.path.lexists(path):
            raise CamplanError(_EXISTS)
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise CamplanError(_NO_FOLDER)


def save_new(path: Path, content: bytes) -> None:
    """Never in place of a file, even one that has appeared meanwhile. Raises CamplanError."""
    with reading(path):
        try:
            path.open("x").close()
        except FileExistsError as error:
            raise CamplanError(_EXISTS) from error
    try:
        save({path: content})
    except CamplanError:
        path.unlink(missing_ok=True)
        raise


def save(contents: Mapping[Path, bytes]) -> None:
    """Write all aside, and only then move them into place, in their order. Raises CamplanError."""
    with ExitStack() as cleanup:
        moves = []
        for path, content in contents.items():
            with reading(path):
                target = Path(os.path.realpath(path))
                folder = cleanup.enter_context(TemporaryDirectory(prefix=".camplan-", dir=target.parent))
                with (draft := Path(folder, "draft")).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                moves.append((draft, target))
        for draft, target in moves:
            with reading(target):
                draft.replace(target)
