"""Whether the scans are fresh and sound enough to move on."""

from __future__ import annotations

from camplan_ros.bounds import FUTURE
from camplan_ros.config import Config
from camplan_ros.state import Fault, Status
from camplan_ros.world.snapshot import Snapshot

ODOMETRY_TIMEOUT = 0.3  # seconds


def sensor_fault(snapshot: Snapshot, now: float, config: Config) -> Fault | None:
    faulty = None if config.vehicle.virtual else faulty_sensor(snapshot, now, config)
    return faulty[1] if faulty else None


def faulty_sensor(snapshot: Snapshot, now: float, config: Config) -> tuple[str, Fault] | None:
    """The name and fault of a sensor that is missing, stale or covered. A missing first sensor is ""."""
    further = [sensor.name for sensor in config.sensors]
    scanning = {report.name for report in snapshot.sensors if report.scans}
    if config.sensor.required and not scanning.difference(further):
        which = " of the first sensor" if further else ""
        return "", (Status.SCAN_STALE, f"Holding: no scan{which} has come yet.")
    for name in (name for name in further if name not in scanning):
        return name, (Status.SCAN_STALE, f"Holding: no scan of {name!r} has come yet.")
    for report in snapshot.sensors:
        name = report.name
        if report.fault and report.fault[0] is Status.SCAN_STALE:
            return name, report.fault
        if words := lateness(now - report.stamp, config.view_of(name).timeout):
            group = f"sensors.{name}" if name in further else "sensor"
            rule = f" The limit is {group}.timeout." if now > report.stamp else ""
            return name, (Status.SCAN_STALE, f"Stopping: the newest scan of {name!r} {words}{rule}")
        if report.fault:
            return name, report.fault
    return None


def lateness(age: float, timeout: float) -> str:
    """What is wrong with an input of this `age`, in words; or "" if nothing is."""
    if age > timeout:
        return f"is over {timeout:g} s old."
    return "" if age >= -FUTURE else "is stamped in the future. Give all sources one clock."
