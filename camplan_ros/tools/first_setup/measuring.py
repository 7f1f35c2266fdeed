"""Measures clocks, frames, mounts, views and odometry, by taking the doctor's cures until it has no more."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from camplan_ros.config import Config
from camplan_ros.errors import ConfigError
from camplan_ros.files.parameters import SIM_TIME
from camplan_ros.messages.poses import xyz_of
from camplan_ros.messages.queues import CLOUD, IMAGE, LASER
from camplan_ros.messages.stamps import frame_name
from camplan_ros.messages.transforms import TransformTree
from camplan_ros.perception.scan import LONGEST_REACH
from camplan_ros.tools.doctor.capture import Capture, Fault, Unchecked, rounded
from camplan_ros.tools.doctor.diagnosis import examine, playback_of
from camplan_ros.tools.doctor.scans import SensorScans
from camplan_ros.tools.doctor.view import view_shown_by
from camplan_ros.tools.first_setup.draft import Draft, Origin

_MOST_ROUNDS = 6
_BEFORE_THE_VIEW = "clock", "frame", "axes", "twist"
_UNSURE = "frame", "tilt"  # the faults whose cures are guesses
_SURE_RANGES = {CLOUD: LONGEST_REACH, LASER: 12.0, IMAGE: 6.0}  # metres, to which dark and thin things show
_SHORTEST_RANGE = 3.0  # metres; a cramped room proves no more, and the node learns a shorter one
_LEVEL = math.radians(5)  # above and below it, which a vehicle must see to move
_FLAT = math.radians(0.5)
_FILLING = {"camera_init": "FAST-LIO", "odom_lidar": "KISS-ICP"}  # by their frames: they fill in no twist


class Measurement:
    def __init__(self, capture: Capture, tree: TransformTree, draft: Draft) -> None:
        self._capture, self._tree, self._draft = capture, tree, draft

    def run(self) -> list[Fault | Unchecked]:
        """Fill in the draft, and return what the doctor still finds. Raises CamplanError."""
        for stream in (each for each in self._capture.streams.values() if each.type_name == LASER):
            self._draft.put(
                f"{stream.group}.vertical_fov", 0.0, Origin.MEASURED, f"{stream.topic} is a planar laser."
            )
        self._cure(_BEFORE_THE_VIEW)
        self._describe_twist()
        for sensor in self._sensors(self._far_sighted()):
            self._describe_view(sensor)
        self._cure((*_BEFORE_THE_VIEW, "tilt"))
        self._place_mounts()
        return self._cure(None)

    def _cure(self, kinds: Collection[str] | None) -> list[Fault | Unchecked]:
        for _ in range(_MOST_ROUNDS):
            findings = examine(self._capture, self._tree, self._draft.config, perceives=kinds is None)
            faults = [
                each for each in findings if isinstance(each, Fault) and (not kinds or each.kind in kinds)
            ]
            if not sum(map(self._take_cure, faults)):
                break
        return findings

    def _take_cure(self, fault: Fault) -> bool:
        draft, before = self._draft, dict(self._draft.settings)
        if not fault.is_sure:
            return False
        origin = Origin.ASSUMED if fault.kind in _UNSURE else Origin.MEASURED
        has_changed = sum(
            draft.put(name, value, origin, fault.text) for name, value in fault.settings.items()
        )
        try:
            _ = draft.config
        except ConfigError:  # It contradicts what the user has given, so the fault is left to be told.
            draft.settings = before
            return False
        if SIM_TIME in fault.settings:
            self._capture = replace(self._capture, use_sim_time=bool(fault.settings[SIM_TIME]))
        return bool(has_changed)

    def _sensors(self, config: Config) -> list[SensorScans]:
        return playback_of(self._capture, self._capture.streams.values(), self._tree, config).sensors

    def _far_sighted(self) -> Config:
        values = self._draft.config.to_dict()
        return Config.from_dict(values | {name: 1000.0 for name in values if name.endswith(".max_range")})

    def _describe_twist(self) -> None:
        """The doctor tells only from a vehicle that moves."""
        odom, draft = self._capture.streams["odom"], self._draft
        if "odometry.twist" in draft.settings or odom.is_invented or not odom.arrivals:
            return
        messages = [each.message for each in odom.arrivals]
        findings = examine(self._capture, self._tree, draft.config, perceives=False)
        if not any(each.kind in ("twist", "clock") for each in findings):
            draft.put(
                "odometry.twist", "body", Origin.MEASURED, f"The twist on {odom.topic} fits its motion."
            )
            return
        is_empty = not np.any([xyz_of(each.twist.twist.linear) for each in messages])
        trembles = np.ptp([xyz_of(each.pose.pose.position) for each in messages], axis=0).any()
        if is_empty and (trembles or frame_name(messages[0].header.frame_id) in _FILLING):
            draft.put(
                "odometry.twist", "none", Origin.MEASURED, f"The twist on {odom.topic} is not filled in."
            )
        else:
            remark = (
                "The vehicle moved too little to tell. Give world for a twist in the world frame, or none."
            )
            draft.put("odometry.twist", "body", Origin.ASSUMED, remark)

    def _describe_view(self, sensor: SensorScans) -> None:
        draft, stream, shown = self._draft, sensor.stream, view_shown_by(sensor.scans)
        group, sure = stream.group, _SURE_RANGES[stream.type_name]
        least = _SHORTEST_RANGE + draft.config.vehicle.body_radius + draft.config.safety.margin
        if stream.type_name == LASER:
            reach, remark = (
                sensor.scans[-1].view.max_range,
                f"Its scans state their view; over {sure:g} m is not trusted.",
            )
        else:
            reach = max(shown["max_range"], rounded(least, 1))
            remark = f"It has had returns from {shown['max_range']:g} m. If that was a small room, raise it."
        draft.put(f"{group}.max_range", rounded(min(reach, sure), 1), Origin.MEASURED, remark)
        if stream.type_name == LASER:
            draft.put(
                f"{group}.min_range", 0.0, Origin.MEASURED, "0 leaves it to the range_min of its scans."
            )
        else:
            draft.put(
                f"{group}.min_range", 0.2, Origin.ASSUMED, "How near it still measures: see its data sheet."
            )
        if stream.type_name == CLOUD:
            self._describe_angles(sensor, shown)

    def _describe_angles(self, sensor: SensorScans, shown: dict[str, float]) -> None:
        draft, group = self._draft, sensor.stream.group
        origin, remark = Origin.MEASURED, f"The angles from which {sensor.topic} has had returns."
        draft.put(f"{group}.horizontal_fov", shown["horizontal_fov"], origin, remark)
        height, middle = shown["vertical_fov"], shown["vertical_fov_center"]
        if height < _FLAT and draft.config.vehicle.wheeled:
            draft.put(f"{group}.vertical_fov", 0.0, origin, "All its returns lie in one plane.")
            return
        ahead = math.asin(
            sensor.scans[-1].body_from_sensor[0, 2].clip(-1, 1)
        )  # its elevation, for the sensor
        if middle + height / 2 < ahead + _LEVEL < -(middle - height / 2):
            height, middle, origin = rounded(height - 2 * middle), 0.0, Origin.ASSUMED
            remark = "Nothing returned from above level, so it is taken to see as far up as down."
        draft.put(f"{group}.vertical_fov", max(height, _FLAT), origin, remark)
        draft.put(f"{group}.vertical_fov_center", middle, origin, remark)

    def _place_mounts(self) -> None:
        """Those that no transform gives."""
        draft = self._draft
        for sensor in self._sensors(draft.config):
            group = sensor.stream.mount_group
            if (frame := draft.settings.get(f"{group}.frame")) is None or frame.origin is Origin.GIVEN:
                continue
            draft.settings[f"{group}.frame"] = frame._replace(
                origin=Origin.MEASURED,
                remark=f"The frame of {sensor.topic}, which this places in tf's stead.",
            )
            heights = [
                scan.ground.heights(scan.world_from_sensor[:3, 3]) for scan in sensor.scans if scan.ground
            ]
            if heights and draft.config.vehicle.wheeled:
                height = rounded(float(np.median(heights)), 2)
                draft.put(f"{group}.z", height, Origin.MEASURED, "Its height above the floor that it sees.")
            for key, question in (
                ("x", "is it ahead of the vehicle's middle?"),
                ("y", "is it to the left?"),
                ("z", "is it above?"),
                ("yaw", "is it turned to the left?"),
            ):
                if f"{group}.{key}" not in draft.settings and not (key == "z" and sensor.scans[0].planar):
                    draft.ask(f"{group}.{key}", 0.0, f"The sensor of {sensor.topic}: how far {question}")
