"""Runs the checks in order, but for those that an earlier fault would mislead, and reports as text."""

from __future__ import annotations

import json
import math
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from camplan_ros.config import Config, MapConfig
from camplan_ros.errors import CamplanError
from camplan_ros.files.parameters import read_parameters
from camplan_ros.messages.stamps import OLDEST
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.tools.doctor.capture import Capture, Fault, Findings, Note, Stream, Unchecked
from camplan_ros.tools.doctor.health import check_health, perceive
from camplan_ros.tools.doctor.mounting import check_axes, check_tilt, check_twist
from camplan_ros.tools.doctor.own_body import check_own_body
from camplan_ros.tools.doctor.playback import Playback
from camplan_ros.tools.doctor.scans import SensorScans
from camplan_ros.tools.doctor.timing import check_rate, check_stamps, check_use_sim_time, timing_of
from camplan_ros.tools.doctor.wiring import check_wiring

_WIDTH = 100
_PASTE = " " * 4  # the indent of a parameter in the shipped files


def examine(
    capture: Capture, tree: TransformTree, config: Config, *, perceives: bool = True
) -> list[Fault | Unchecked]:
    """What the node, with this `config`, would make of what was `capture`. Perception takes a while."""
    findings = [*check_map(config.map), *check_wiring(capture, config)]
    if mixed := list(check_use_sim_time(capture)):
        return findings + mixed
    on_time: list[Stream] = []
    for stream in (each for each in capture.streams.values() if each.arrivals and not each.describes):
        findings += (of_stamps := list(check_stamps(stream, capture, config)))
        if not any(isinstance(finding, Fault) for finding in of_stamps):
            findings += check_rate(stream, capture, config)
            on_time.append(stream)
    if any(stream.name == "odom" for stream in on_time):
        findings += _check_contents(capture, playback_of(capture, on_time, tree, config), config, perceives)
    return findings


def playback_of(capture: Capture, streams: Iterable[Stream], tree: TransformTree, config: Config) -> Playback:
    """Of the sensors among those `streams`."""
    heard = (each for each in streams if each.arrivals and not each.describes and each.name != "odom")
    return Playback(capture, [each for each in heard if not _lacks_lens(each, capture)], tree, config)


def _lacks_lens(stream: Stream, capture: Capture) -> bool:
    return any(each.describes == stream.name and capture.is_missed(each) for each in capture.streams.values())


def _check_contents(capture: Capture, playback: Playback, config: Config, perceives: bool) -> Findings:
    perceived = perceive(playback, config) if perceives else []
    faulty = {each.stream.topic for each in perceived if each.cannot_be_true}
    yield from (of_playback := list(playback.check(faulty)))
    stamps, poses, odom = (
        np.array(list(playback.accepted)),
        list(playback.accepted.values()),
        capture.streams["odom"],
    )
    if not odom.is_invented:
        yield from check_twist(odom.topic, stamps, poses, config)
    upright: list[SensorScans] = []
    for sensor in (each for each in playback.sensors if each.topic not in faulty):
        if turned := list(check_axes(sensor, config)):
            yield from turned
        else:
            upright.append(sensor)
    yield from (of_tilt := list(check_tilt(upright, config)))
    for sensor in upright:
        for found in check_own_body(sensor.topic, sensor.scans, config):
            yield Unchecked(found.kind, found.text) if odom.is_invented else found  # Its place is unknown.
    is_blank = any(isinstance(each, Fault) and each.kind == "blank" for each in of_playback)
    placed = [] if any(isinstance(each, Fault) for each in of_tilt) else upright
    for each in perceived:
        if each.cannot_be_true or not is_blank:
            yield from check_health(each, next((one for one in placed if one.stream is each.stream), None))


def check_map(source: MapConfig) -> Findings:
    if not source.file:
        return
    from camplan_ros.files.maps import read_map  # It takes a second, which only a map is worth.

    try:
        read_map(source)
    except CamplanError as error:
        text = f"The node would not start, as it cannot read map.file. {error}"
        yield Fault("map", text, "Correct that, or leave map.file empty to go by the sensor alone.")


def check_file(path: Path, config: Config) -> Findings:
    """`config` is what ROS has made of this file, and of all else that it was given."""
    try:
        written = read_parameters(path).to_dict()
    except CamplanError:
        return  # It may be another node's, or need the other files to make sense.
    defaults, taken = Config().to_dict(), config.to_dict()
    changed = [name for name, value in written.items() if value != defaults.get(name)]
    if changed and all(taken.get(name) == defaults.get(name) for name in changed):
        text = f"ROS ignores {path}, as its block is not named for this node and namespace."
        yield Fault("parameters", text, "Make its first line", line="/**:")


def report(capture: Capture, config: Config, findings: list[Fault | Unchecked]) -> str:
    faults = [each for each in findings if isinstance(each, Fault)]
    paragraphs = [
        "\n".join(_topics(capture, config)),
        *paragraphs_of(findings),
        _verdict(faults),
    ]
    return "\n\n".join(filter(None, paragraphs))


def paragraphs_of(findings: list[Fault | Unchecked]) -> Iterator[str]:
    """The faults come last, where they are seen."""
    for each in sorted(findings, key=lambda finding: isinstance(finding, Fault)):
        if isinstance(each, Fault):
            lines = [f"FAULT ({each.kind}): {each.text}", f"  {each.cure}"]
            pasted = [*_pasted(each.settings), *[f"{_PASTE}{each.line}"] * bool(each.line)]
        elif isinstance(each, Note):
            lines, pasted = [f"Note ({each.kind}): {each.text}"], list(_pasted(each.settings))
        else:
            lines, pasted = [f"Not checked ({each.kind}): {each.text}"], []
        yield "\n".join([*map(_wrapped, lines), *pasted])


def _topics(capture: Capture, config: Config) -> Iterator[str]:
    streams = [stream for stream in capture.streams.values() if stream.arrivals and not stream.describes]
    for stream in (each for each in streams if not each.is_invented):
        period, _, delay = timing_of(stream, capture, config)
        rate = f"{1 / period:5.1f} Hz" if period < math.inf else "no rate"
        late = f", {1e3 * delay:.0f} ms late" if 0 < delay <= OLDEST else ""
        yield f"  {stream.topic:{max(len(each.topic) for each in streams)}}  {rate}{late}"


def _pasted(settings: Mapping[str, float | bool | str]) -> Iterator[str]:
    for name, value in settings.items():
        is_plain = isinstance(value, str) and not name.endswith(".frame")
        yield f"{_PASTE}{name}: {value if is_plain else json.dumps(value)}"


def _verdict(faults: list[Fault]) -> str:
    if not faults:
        return "No faults."
    count = "1 fault." if len(faults) == 1 else f"{len(faults)} faults."
    pasted = any(fault.settings for fault in faults)
    where = " Parameters go under ros__parameters, in place of any that are there." if pasted else ""
    return _wrapped(f"{count}{where} One fault can hide another, so run this again.")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
