"""Runs the checks in order, and leaves out those that an earlier fault would mislead."""

from __future__ import annotations

import numpy as np

from camplan_ros.config import Config
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.tools.doctor.axes import check_axes
from camplan_ros.tools.doctor.clocks import check_stamps, check_use_sim_time
from camplan_ros.tools.doctor.findings import Fault, Findings, Unchecked
from camplan_ros.tools.doctor.glimpse import Sighting
from camplan_ros.tools.doctor.heard import Heard, Stream
from camplan_ros.tools.doctor.maps import check_map
from camplan_ros.tools.doctor.own_body import check_own_body
from camplan_ros.tools.doctor.rates import check_rate
from camplan_ros.tools.doctor.reading import Reading
from camplan_ros.tools.doctor.tilt import check_tilt
from camplan_ros.tools.doctor.twist import check_twist
from camplan_ros.tools.doctor.wiring import check_wiring


def examine(heard: Heard, tree: TransformTree, config: Config) -> list[Fault | Unchecked]:
    """What the node, with this `config`, would make of what was `heard`."""
    findings = [*check_map(config.map), *check_wiring(heard, config)]
    if mixed := list(check_use_sim_time(heard)):
        return findings + mixed
    on_time: list[Stream] = []
    for stream in (each for each in heard.streams.values() if each.arrivals and not each.describes):
        findings += (of_stamps := list(check_stamps(stream, heard, config)))
        if not any(isinstance(finding, Fault) for finding in of_stamps):
            findings += check_rate(stream, heard, config)
            on_time.append(stream)
    if any(stream.name == "odom" for stream in on_time):
        sensors = [stream for stream in on_time if stream.name != "odom" and not _lacks_lens(stream, heard)]
        findings += _check_contents(heard, Reading(heard, sensors, tree, config), config)
    return findings


def _lacks_lens(stream: Stream, heard: Heard) -> bool:
    return any(each.describes == stream.name and heard.is_missed(each) for each in heard.streams.values())


def _check_contents(heard: Heard, reading: Reading, config: Config) -> Findings:
    yield from reading.check()
    stamps, poses = np.array(list(reading.accepted)), list(reading.accepted.values())
    yield from check_twist(heard.streams["odom"].topic, stamps, poses, config)
    upright: list[Sighting] = []
    for sighting in reading.sightings:
        if turned := list(check_axes(sighting, config)):
            yield from turned
        else:
            upright.append(sighting)
    yield from check_tilt(upright, config)
    for sighting in upright:
        yield from check_own_body(sighting.topic, sighting.glimpses, config)
