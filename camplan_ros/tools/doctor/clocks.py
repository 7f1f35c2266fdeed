"""Whether every stamp is on the clock that the node goes by."""

from __future__ import annotations

import numpy as np

from camplan_ros.config import Config
from camplan_ros.messages.stamps import NEWEST, OLDEST
from camplan_ros.tools.doctor.findings import Fault, Findings, Unchecked
from camplan_ros.tools.doctor.heard import Heard, Stream

_WALL, _SIMULATED = "the wall clock", "simulated time"


def check_use_sim_time(heard: Heard) -> Findings:
    """A fault here puts every stamp on the wrong clock."""
    topic = heard.topics["/clock"]
    clocks = {_clock_of(stream, heard) for stream in heard.streams.values() if stream.stamps.any()}
    if not heard.use_sim_time:
        if _SIMULATED in clocks and _WALL not in clocks:
            text = f"The stamps are on the simulated time of {topic}, but use_sim_time is false."
            yield Fault("clock", text, "Set", {"use_sim_time": True})
    elif not heard.ticks and not heard.publishers.get(topic):
        text = f"use_sim_time is true, but nothing publishes {topic}."
        if _WALL in clocks:
            yield Fault("clock", f"{text} The stamps are on the wall clock.", "Set", {"use_sim_time": False})
        else:
            yield Fault("clock", text, "Bridge the simulator's clock, or play the bag with --clock.")
    elif len({tick.stamp for tick in heard.ticks}) < 2:
        yield Fault("clock", f"use_sim_time is true, but {topic} stands still.", "Unpause the simulation.")
    elif _WALL in clocks and _SIMULATED not in clocks:
        text = f"The stamps are on the wall clock, but use_sim_time is true, and {topic} tells another time."
        yield Fault("clock", text, "Set", {"use_sim_time": False})


def check_stamps(stream: Stream, heard: Heard, config: Config) -> Findings:
    stamps = stream.stamps
    if not stamps.any():
        text = f"{stream.topic} has no stamps, so its delay is unknown. The node takes it for none."
        yield Unchecked("clock", text)
    elif len(stamps) > 2 and not np.ptp(stamps) and np.ptp(heard.node_time(stream.walls)):
        text = f"Every message on {stream.topic} has the same stamp, so the node takes only the first."
        yield Fault("clock", text, "Have the driver stamp each with the time of its measurement.")
    elif not has_own_clock(stream, config) and not _agrees(lag := lag_of(stream, heard)):
        yield _other_clock(stream, heard, lag)


def lag_of(stream: Stream, heard: Heard) -> float:
    """Seconds by which the stamps are usually behind the node's clock as they arrive."""
    stamped = stream.stamps > 0
    lags = (heard.node_time(stream.walls) - stream.stamps)[stamped]
    return float(np.median(lags)) if len(lags) else 0.0


def has_own_clock(stream: Stream, config: Config) -> bool:
    return config.to_dict().get(f"{stream.group}.clock") == "own"


def _other_clock(stream: Stream, heard: Heard, lag: float) -> Fault:
    ours, theirs = _SIMULATED if heard.use_sim_time else _WALL, _clock_of(stream, heard)
    if theirs:
        text = f"{stream.topic} is stamped on {theirs}, but the node goes by {ours}."
        cure = f"Set use_sim_time to {str(heard.use_sim_time).lower()} on its publisher"
    else:
        side = "behind" if lag > 0 else "ahead of"
        text = f"{stream.topic} is stamped {abs(lag):,.2f} s {side} {ours}, so it has a clock of its own."
        cure = "Synchronise the two clocks, or have the driver stamp with the host's time"
    if not stream.group:
        return Fault("clock", text, f"{cure}.")
    return Fault("clock", text, f"{cure}, or set", {f"{stream.group}.clock": "own"})


def _clock_of(stream: Stream, heard: Heard) -> str:
    """The clock that the stamps agree with, trying the node's first; or "" for neither."""
    clocks = {_WALL: stream.walls} | ({_SIMULATED: heard.simulated_time(stream.walls)} if heard.ticks else {})
    names = sorted(clocks, key=lambda name: (name == _SIMULATED) != heard.use_sim_time)
    return next((name for name in names if _agrees(float(np.median(clocks[name] - stream.stamps)))), "")


def _agrees(lag: float) -> bool:
    return -NEWEST <= lag <= OLDEST
