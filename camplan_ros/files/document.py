"""Reads a YAML file strictly: numbers as people write them, no key twice, and a bounded size."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import yaml

from camplan_ros.errors import CamplanError

MAX_BYTES = 1_000_000
MAX_VALUES = 200_000


class _Loader(yaml.SafeLoader):
    """PyYAML follows YAML 1.1, where 1e-3 is text, 010 is eight and 1:30 is ninety. This does not."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _tag, _pattern in {
    "null": r"~|null|",
    "bool": r"true|false|yes|no|on|off",
    "int": r"[-+]?[0-9]+",
    "float": r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|[-+]?\.inf|\.nan",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?i)({_pattern})$"), None)
_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into a CamplanError that begins with its name."""
    try:
        yield
    except OSError as error:
        raise CamplanError(f"{path}: {error.strerror}. Check the path.") from error
    except CamplanError as error:
        raise type(error)(f"{path}: {error}") from error


def read_at_most(path: Path, limit: int, cure: str) -> bytes:
    """Raises CamplanError, ending in `cure`, for a file of over `limit` bytes."""
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise CamplanError(f"It is larger than the limit of {limit:,} bytes. {cure}")
    return content


def read_yaml(path: Path) -> Any:
    """The one document in a file. Call it inside `reading`."""
    return _parsed(read_at_most(path, MAX_BYTES, "Is it the right file?"))


def value_of(text: str) -> Any:
    """What a file would make of a typed `text`; or that text, if it would refuse it."""
    try:
        return _parsed(text.encode(errors="replace"))
    except CamplanError:
        return text


def _parsed(content: bytes) -> Any:
    try:
        loader = _Loader(content)
        root = loader.get_single_node()
        if root is None:
            raise CamplanError("It is empty. Is it the right file, and was it saved?")
        _check_tree(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise CamplanError(_explain(error, content)) from error
    except yaml.reader.ReaderError as error:
        raise CamplanError(f"It is not plain text at position {error.position}. Save it as UTF-8.") from error
    except RecursionError as error:
        raise CamplanError("It is nested too deeply. Is it the right file?") from error
    except CamplanError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CamplanError(f"A value cannot be read ({error}). Use plain numbers and words.") from error


def _explain(error: yaml.MarkedYAMLError, content: bytes) -> str:
    places = ((error.context, error.context_mark), (error.problem, error.problem_mark))
    what = ", ".join(text + (f" (line {mark.line + 1})" if mark else "") for text, mark in places if text)
    before, found, _ = content.partition("\N{NO-BREAK SPACE}".encode())
    if found:
        line = before.count(b"\n") + 1
        return f"It is not valid YAML: {what}. Line {line} has a no-break space; type a plain one."
    return f"It is not valid YAML: {what}. Indent with spaces, close brackets, and put a space after a colon."


def _check_tree(root: yaml.Node) -> None:
    """Walk the document as if its aliases were written out, which bounds all later work on it."""
    nodes = [root]
    for node in nodes:
        if isinstance(node, yaml.SequenceNode):
            nodes.extend(node.value)
        elif isinstance(node, yaml.MappingNode):
            _check_keys(node)
            nodes.extend(value for _, value in node.value)
        if len(nodes) > MAX_VALUES:
            raise CamplanError(f"With aliases written out it has over {MAX_VALUES:,} values. Use fewer.")


def _check_keys(mapping: yaml.MappingNode) -> None:
    lines: dict[str, int] = {}
    for key, _ in mapping.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise CamplanError(f"The key on line {line} is a list or a mapping. Use a name.")
        if key.value in lines:
            raise CamplanError(
                f"{key.value!r} is given twice, on lines {lines[key.value]} and {line}. Keep one."
            )
        lines[key.value] = line
