"""The findings, as text for a terminal."""

from __future__ import annotations

import json
import math
import textwrap
from collections.abc import Iterator

from camplan_ros.config import Config
from camplan_ros.messages.stamps import OLDEST
from camplan_ros.tools.doctor.findings import Fault, Unchecked
from camplan_ros.tools.doctor.heard import Heard
from camplan_ros.tools.doctor.rates import pace_of

_WIDTH = 100
_PASTE = " " * 4  # the indent of a parameter in the shipped files


def report(heard: Heard, config: Config, findings: list[Fault | Unchecked]) -> str:
    faults = [each for each in findings if isinstance(each, Fault)]
    paragraphs = [
        "\n".join(_topics(heard, config)),
        *(_wrapped(f"Not checked ({each.kind}): {each.text}") for each in findings if each not in faults),
        *("\n".join(_lines_of(fault)) for fault in faults),
        _verdict(faults),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _topics(heard: Heard, config: Config) -> Iterator[str]:
    streams = [stream for stream in heard.streams.values() if stream.arrivals and not stream.describes]
    for stream in streams:
        period, _, delay = pace_of(stream, heard, config)
        rate = f"{1 / period:5.1f} Hz" if period < math.inf else "no rate"
        late = f", {1e3 * delay:.0f} ms late" if 0 < delay <= OLDEST else ""
        yield f"  {stream.topic:{max(len(each.topic) for each in streams)}}  {rate}{late}"


def _lines_of(fault: Fault) -> Iterator[str]:
    yield _wrapped(f"FAULT ({fault.kind}): {fault.text}")
    yield _wrapped(f"  {fault.cure}")
    for name, value in fault.settings.items():
        is_plain = isinstance(value, str) and not name.endswith(".frame")
        yield f"{_PASTE}{name}: {value if is_plain else json.dumps(value)}"
    if fault.line:
        yield f"{_PASTE}{fault.line}"


def _verdict(faults: list[Fault]) -> str:
    if not faults:
        return "No faults."
    count = "1 fault." if len(faults) == 1 else f"{len(faults)} faults."
    pasted = any(fault.settings for fault in faults)
    where = " Parameters go under ros__parameters, in place of any that are there." if pasted else ""
    return _wrapped(f"{count}{where} One fault can hide another, so run this again.")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
