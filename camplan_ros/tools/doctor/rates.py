"""Whether messages come often enough, and soon enough, for the node to keep moving."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.config import PARAMETERS, Config
from camplan_ros.control.input_checks import ODOMETRY_TIMEOUT
from camplan_ros.tools.doctor.clocks import has_own_clock, lag_of
from camplan_ros.tools.doctor.findings import Fault, Findings
from camplan_ros.tools.doctor.heard import ODOMETRY, Heard, Stream
from camplan_ros.tools.doctor.wiring import LARGE_CLOUDS

_SPARE = 1.5  # a time-out that only just passes would stop the vehicle at the first hitch
_LOSSY = 2.5  # periods in a gap that means lost messages


class Pace(NamedTuple):
    """Seconds on the node's clock: between messages, usually and at most; and from stamp to arrival."""

    period: float
    longest_gap: float
    delay: float


def pace_of(stream: Stream, heard: Heard, config: Config) -> Pace:
    """Gaps are read from the stamps, which a busy listener cannot distort. The last lasts to the end."""
    arrivals = heard.node_time(np.append(stream.walls, heard.ended))
    gaps = np.diff(np.unique(stream.stamps if stream.stamps.all() else arrivals[:-1]))
    since = float(arrivals[-1] - arrivals[-2])
    delay = 0.0 if has_own_clock(stream, config) else max(lag_of(stream, heard), 0.0)
    return Pace(float(np.median(gaps)) if len(gaps) else math.inf, float(gaps.max(initial=since)), delay)


def check_rate(stream: Stream, heard: Heard, config: Config) -> Findings:
    period, gap, delay = pace = pace_of(stream, heard, config)
    setting = f"{stream.group or 'sensor'}.timeout"
    timeout = ODOMETRY_TIMEOUT if stream.type_name == ODOMETRY else config.to_dict()[setting]
    if gap + delay <= timeout:
        return
    kind, symptom, cure = _symptom(pace, timeout)
    text = f"{stream.topic} {symptom}. The vehicle stops whenever the newest is over {timeout:g} s old."
    needed = math.ceil(round(10 * _SPARE * (gap + delay), 2)) / 10
    best_effort = not all(offer.reliable for offer in heard.publishers.get(stream.topic, []))
    if stream.may_be_large and best_effort and gap > _LOSSY * period:
        text += " It is best effort, and Fast DDS drops most such messages above 512 KB."
        yield Fault("qos", text, "Make it reliable, or start it and the node after", line=LARGE_CLOUDS)
    elif (
        stream.type_name == ODOMETRY or period == math.inf or needed > PARAMETERS["sensor.timeout"].limits[1]
    ):
        yield Fault(kind, text, f"{cure}.")
    else:
        yield Fault(kind, text, f"{cure}. Or go slowly, and set", {setting: needed})


def _symptom(pace: Pace, timeout: float) -> tuple[str, str, str]:
    period, gap, delay = pace
    if period == math.inf:
        return "rate", "had just one message", "Publish it steadily, at 10 Hz or more"
    if period + delay <= timeout and gap > _LOSSY * period:
        return "rate", f"fell silent for {gap:.2f} s", "Check the link, and the load on its publisher"
    if delay > period:
        cure = "Lighten its publisher's load, or if that is on another machine, synchronise the clocks"
        return "delay", f"arrives {delay:.2f} s after its stamps", cure
    return "rate", f"comes at only {1 / period:.1f} Hz", "Publish it at 10 Hz or more"
