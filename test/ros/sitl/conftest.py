"""Flights on real firmware: `make test-sitl`."""

import os
import socket
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

sys.path.append(str(Path(__file__).parents[1] / "autopilots"))

# Each one's class, and the variables that name its programs.
FIRMWARES = {
    "ardupilot": ("arducopter.ArduCopter", "ARDUCOPTER"),
    "px4": ("px4.Px4", "PX4"),
    "px4-dds": ("px4.Px4OverDds", "PX4", "XRCE_AGENT"),
}
GIVEN = [name for name, (_, *variables) in FIRMWARES.items() if all(map(os.environ.get, variables))]
collect_ignore_glob = [] if GIVEN else ["test_*.py"]


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if not _is_for_other_firmware(item)]


def _is_for_other_firmware(item):
    only = item.get_closest_marker("firmwares")
    return only and item.callspec.params["firmware"] not in only.args


@pytest.fixture(params=GIVEN)
def firmware(request):
    return request.param


@pytest.fixture
def airfield(firmware, ros_node, tmp_path, worker_id, monkeypatch):
    """Makes one whose firmware has booted with those `settings`."""
    interfaces = [name for _, name in socket.if_nameindex()]
    assert interfaces == ["lo"], "SITL listens on every interface. Run it under scripts/offline.sh."
    from airfield import airfields

    monkeypatch.delenv("ROS_PYTHON_CHECK_FIELDS")  # The nodes run as they do for users.
    name, variable, *_ = FIRMWARES[firmware]
    instance, drones = int(worker_id[2:]) if worker_id.startswith("gw") else 0, []

    def boot(own_from_enu=None, settings=None, *, with_estimate=True, **parameters):
        def start(node):
            binary = Path(os.environ[variable]).resolve()
            drones.append(
                resolve_name(name)(binary, tmp_path, instance, settings or {}, node.get_namespace())
            )
            return drones[-1]

        field = make(start, own_from_enu, **parameters)
        if field.drone.px4:  # It would not wait for the nodes.
            field.connect()
        field.drone.boot()
        if with_estimate:
            field.drone.await_estimate()
        return field

    with airfields(ros_node, tmp_path) as make:
        yield boot
    print(*(drone.log for drone in drones))


@pytest.fixture
def figures(record_property):
    """Takes measurements for the summary, in metres."""

    def record(**values):
        record_property("figures", ", ".join(f"{name} {value:.2f}" for name, value in values.items()))

    return record


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed") + terminalreporter.getreports("failed"):
        for name, text in report.user_properties:
            if name == "figures":
                terminalreporter.write_line(f"{report.head_line}: {text}")
