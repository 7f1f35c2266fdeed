"""Puts the scans through the node's own Perception, for the faults and the true view that it finds."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.messages.queues import CLOUD
from camplan_ros.perception.pipeline import ONLY_PLANAR, Perception
from camplan_ros.state import Fault as SensorFault
from camplan_ros.state import Status
from camplan_ros.tools.doctor.capture import Fault, Findings, Note, Stream
from camplan_ros.tools.doctor.playback import Playback
from camplan_ros.tools.doctor.scans import SensorScans
from camplan_ros.tools.doctor.view import view_shown_by

_NARROWER = 0.9  # of the stated value


class Perceived(NamedTuple):
    """A sensor's last fault, and how it has turned out to differ from its parameters."""

    stream: Stream
    fault: SensorFault | None
    notice: str

    @property
    def cannot_be_true(self) -> bool:
        return self.fault is not None and self.fault[0] is Status.SENSOR_FAULT


def perceive(playback: Playback, config: Config) -> list[Perceived]:
    if not playback.posed_scans:
        return []
    perception, found = Perception(config), dict[str, Perceived]()
    scans = [(scan, stream) for stream, each in playback.posed_scans for scan in each]
    for scan, stream in sorted(scans, key=lambda pair: pair[0].stamp):
        with suppress(CamplanError):  # Playback tells of what is refused.
            reports = scan.feed_to(perception, stream.name).sensors
            for report in (each for each in reports if each.name == stream.name):
                fault = report.fault or (found[stream.name].fault if stream.name in found else None)
                found[stream.name] = Perceived(stream, fault, report.notice.removeprefix(ONLY_PLANAR))
    return list(found.values())


def check_health(perceived: Perceived, placed: SensorScans | None) -> Findings:
    """Its view is judged only if it is soundly `placed`."""
    stream, fault, notice = perceived
    if fault:
        why, _, cure = fault[1].partition(": ")[2].replace(repr(stream.name), stream.topic).partition(". ")
        yield Fault("sensor", f"The node would stop as {fault[0].name}: {why}.", cure)
    elif notice and placed:
        stated, shown = vars(placed.scans[-1].view), view_shown_by(placed.scans)
        keys = [key for key in shown if key != "vertical_fov_center" and shown[key] < _NARROWER * stated[key]]
        keys = [key for key in keys if stream.type_name == CLOUD or key == "max_range"]
        settings = {
            f"{stream.group}.{key}": shown[key]
            for key in (*keys, *["vertical_fov_center"] * ("vertical_fov" in keys))
        }
        text = notice.replace(repr(stream.name), f"on {stream.topic}").partition(" That part")[0]
        cure = "will learn that as it goes, but is safer told from the start"
        yield Note("view", f"{text} The node {cure}{', as in' if settings else '.'}", settings)
