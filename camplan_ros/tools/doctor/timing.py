"""Whether stamps are on the node's clock, and messages come often and soon enough for it to keep moving."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.config import PARAMETERS, Config
from camplan_ros.control.input_checks import ODOMETRY_TIMEOUT
from camplan_ros.messages.queues import ODOMETRY
from camplan_ros.messages.stamps import NEWEST, OLDEST
from camplan_ros.tools.doctor.capture import Capture, Fault, Findings, Stream, Unchecked
from camplan_ros.tools.doctor.wiring import dropped_by_dds

_WALL, _SIMULATED = "the wall clock", "simulated time"
_SPARE = 1.5  # a time-out that only just passes would stop the vehicle at the first hitch
_LOSSY = 2.5  # periods in a gap that means lost messages


def check_use_sim_time(capture: Capture) -> Findings:
    """A fault here puts every stamp on the wrong clock."""
    topic = capture.topics["/clock"]
    clocks = {_clock_of(stream, capture) for stream in capture.streams.values() if stream.stamps.any()}
    if not capture.use_sim_time:
        if _SIMULATED in clocks and _WALL not in clocks:
            text = f"The stamps are on the simulated time of {topic}, but use_sim_time is false."
            yield Fault("clock", text, "Set", {"use_sim_time": True})
    elif not capture.ticks and not capture.publishers.get(topic):
        text = f"use_sim_time is true, but nothing publishes {topic}."
        if _WALL in clocks:
            yield Fault("clock", f"{text} The stamps are on the wall clock.", "Set", {"use_sim_time": False})
        else:
            yield Fault("clock", text, "Bridge the simulator's clock, or play the bag with --clock.")
    elif len({tick.stamp for tick in capture.ticks}) < 2:
        yield Fault("clock", f"use_sim_time is true, but {topic} stands still.", "Unpause the simulation.")
    elif _WALL in clocks and _SIMULATED not in clocks:
        text = f"The stamps are on the wall clock, but use_sim_time is true, and {topic} tells another time."
        yield Fault("clock", text, "Set", {"use_sim_time": False})


def check_stamps(stream: Stream, capture: Capture, config: Config) -> Findings:
    stamps = stream.stamps
    if not stamps.any():
        text = f"{stream.topic} has no stamps, so its delay is unknown. The node takes it for none."
        yield Unchecked("clock", text)
    elif len(stamps) > 2 and not np.ptp(stamps) and np.ptp(capture.node_time(stream.walls)):
        text = f"Every message on {stream.topic} has the same stamp, so the node takes only the first."
        yield Fault("clock", text, "Have the driver stamp each with the time of its measurement.")
    elif not has_own_clock(stream, config) and not _agrees(lag := lag_of(stream, capture)):
        yield _other_clock(stream, capture, lag)


def lag_of(stream: Stream, capture: Capture) -> float:
    """Seconds by which the stamps are usually behind the node's clock as they arrive."""
    stamped = stream.stamps > 0
    lags = (capture.node_time(stream.walls) - stream.stamps)[stamped]
    return float(np.median(lags)) if len(lags) else 0.0


def has_own_clock(stream: Stream, config: Config) -> bool:
    return config.to_dict().get(f"{stream.group}.clock") == "own"


def _other_clock(stream: Stream, capture: Capture, lag: float) -> Fault:
    ours, theirs = _SIMULATED if capture.use_sim_time else _WALL, _clock_of(stream, capture)
    if theirs:
        text = f"{stream.topic} is stamped on {theirs}, but the node goes by {ours}."
        cure = f"Set use_sim_time to {str(capture.use_sim_time).lower()} on its publisher"
    else:
        side = "behind" if lag > 0 else "ahead of"
        text = f"{stream.topic} is stamped {abs(lag):,.2f} s {side} {ours}, so it has a clock of its own."
        cure = "Synchronise the two clocks, or have the driver stamp with the host's time"
    if not stream.group:
        return Fault("clock", text, f"{cure}.")
    return Fault("clock", text, f"{cure}, or set", {f"{stream.group}.clock": "own"})


def _clock_of(stream: Stream, capture: Capture) -> str:
    """The clock that the stamps agree with, trying the node's first; or "" for neither."""
    clocks = {_WALL: stream.walls} | (
        {_SIMULATED: capture.simulated_time(stream.walls)} if capture.ticks else {}
    )
    names = sorted(clocks, key=lambda name: (name == _SIMULATED) != capture.use_sim_time)
    return next((name for name in names if _agrees(float(np.median(clocks[name] - stream.stamps)))), "")


def _agrees(lag: float) -> bool:
    return -NEWEST <= lag <= OLDEST


class StreamTiming(NamedTuple):
    """Seconds on the node's clock: between messages, usually and at most; and from stamp to arrival."""

    period: float
    longest_gap: float
    delay: float


def timing_of(stream: Stream, capture: Capture, config: Config) -> StreamTiming:
    """Gaps are read from the stamps, which a busy listener cannot distort. The last lasts to the end."""
    arrivals = capture.node_time(np.append(stream.walls, capture.ended))
    gaps = np.diff(np.unique(stream.stamps if stream.stamps.all() else arrivals[:-1]))
    since = float(arrivals[-1] - arrivals[-2])
    delay = 0.0 if has_own_clock(stream, config) else max(lag_of(stream, capture), 0.0)
    return StreamTiming(
        float(np.median(gaps)) if len(gaps) else math.inf, float(gaps.max(initial=since)), delay
    )


def check_rate(stream: Stream, capture: Capture, config: Config) -> Findings:
    period, gap, delay = timing = timing_of(stream, capture, config)
    setting = f"{stream.group or 'sensor'}.timeout"
    timeout = ODOMETRY_TIMEOUT if stream.type_name == ODOMETRY else config.to_dict()[setting]
    if gap + delay <= timeout:
        return
    kind, symptom, cure = _symptom(timing, timeout)
    text = f"{stream.topic} {symptom}. The vehicle stops whenever the newest is over {timeout:g} s old."
    needed = math.ceil(round(10 * _SPARE * (gap + delay), 2)) / 10
    best_effort = not all(offer.reliable for offer in capture.publishers.get(stream.topic, []))
    if stream.may_be_large and best_effort and gap > _LOSSY * period:
        yield dropped_by_dds(text)
    elif (
        stream.type_name == ODOMETRY or period == math.inf or needed > PARAMETERS["sensor.timeout"].limits[1]
    ):
        yield Fault(kind, text, f"{cure}.")
    else:
        yield Fault(kind, text, f"{cure}. Or go slowly, and set", {setting: needed})


def _symptom(timing: StreamTiming, timeout: float) -> tuple[str, str, str]:
    period, gap, delay = timing
    if period == math.inf:
        return "rate", "had just one message", "Publish it steadily, at 10 Hz or more"
    if period + delay <= timeout and gap > _LOSSY * period:
        return "rate", f"fell silent for {gap:.2f} s", "Check the link, and the load on its publisher"
    if delay > period:
        cure = "Lighten its publisher's load, or if that is on another machine, synchronise the clocks"
        return "delay", f"arrives {delay:.2f} s after its stamps", cure
    return "rate", f"comes at only {1 / period:.1f} Hz", "Publish it at 10 Hz or more"
