"""The latched topic on which a script reads how its mission has fared."""

from __future__ import annotations

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node

from camplan_ros.missions.progress import MissionProgress
from camplan_ros.ros.inputs.subscription import LATCHED


class ProgressTopic:
    def __init__(self, node: Node) -> None:
        self._node, self._publisher = node, node.create_publisher(DiagnosticStatus, "progress", LATCHED)
        self._last: dict[str, object] = {}

    def update(self, progress: MissionProgress | None) -> None:
        """Publish, if anything has changed."""
        if progress is None:
            return
        missed, left = " ".join(map(str, progress.missed)), f"{progress.distance_left:.1f}"
        values = vars(progress) | {"missed": missed, "distance_left": left}
        if values != self._last:
            self._last = values
            level = (
                DiagnosticStatus.WARN if missed or progress.outcome == "cancelled" else DiagnosticStatus.OK
            )
            message = DiagnosticStatus(
                level=DiagnosticStatus.ERROR if progress.outcome == "failed" else level,
                name=self._node.get_fully_qualified_name(),
                message=progress.reason,
                hardware_id="camplan",
                values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
            )
            self._publisher.publish(message)


def progress_of(message: DiagnosticStatus) -> MissionProgress:
    values = {pair.key: pair.value for pair in message.values}
    return MissionProgress(
        values["outcome"],
        int(values["step"]),
        [int(each) for each in values["missed"].split()],
        float(values["distance_left"]),
        int(values["round"]),
        values["reason"],
        values["name"],
    )
