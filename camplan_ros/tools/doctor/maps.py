"""Whether the prior map opens."""

from __future__ import annotations

from camplan_ros.config import MapConfig
from camplan_ros.errors import CamplanError
from camplan_ros.tools.doctor.findings import Fault, Findings


def check_map(source: MapConfig) -> Findings:
    if not source.file:
        return
    from camplan_ros.files.maps import read_map  # It takes a second, which only a map is worth.

    try:
        read_map(source)
    except CamplanError as error:
        text = f"The node would not start, as it cannot read map.file. {error}"
        yield Fault("map", text, "Correct that, or leave map.file empty to go by the sensor alone.")
