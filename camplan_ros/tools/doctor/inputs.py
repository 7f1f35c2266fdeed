"""Which streams the node reads, for a Config."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from camplan_ros.config import Config
from camplan_ros.tools.doctor.heard import CAMERA_INFO, CLOUD, IMAGE, LASER, ODOMETRY, Stream


def streams_of(config: Config, topics: Mapping[str, str]) -> Iterator[Stream]:
    """`topics` are perception's, as the namespace and the remappings make them."""
    yield Stream("odom", topics["odom"], (ODOMETRY,), "odometry", needed=True)
    main = "scan" if config.sensor.vertical_fov == 0 else "points"
    for name, type_name in (("points", CLOUD), ("scan", LASER), ("depth", IMAGE)):
        if name != "scan" or config.vehicle.wheeled:
            yield Stream(name, topics[name], (type_name,), "sensor", name == main and config.sensor.required)
    yield Stream("camera_info", topics["camera_info"], (CAMERA_INFO,), describes="depth")
    for sensor in config.sensors:
        topic = topics[f"sensors/{sensor.name}"]
        yield Stream(sensor.name, topic, (CLOUD, LASER, IMAGE), f"sensors.{sensor.name}", needed=True)
        info = topics[f"sensors/{sensor.name}/camera_info"]
        yield Stream(info, info, (CAMERA_INFO,), describes=sensor.name)
    yield Stream("spheres", topics["spheres"], (CLOUD,))
