import numpy as np
import pytest
from faults import ON_WHEELS, simulate

pytest.importorskip("rclpy", reason="the messages need ROS")

from camplan_ros.ros.simulator.vehicle_node import cloud_message, laser_scan_message

EPOCH = 1.8e9
KINDS = {6: "<u4", 7: "<f4", 8: "<f8"}


def sent(sensor):
    """A scan of open ground, its message, and that message's records."""
    simulation = simulate(sensor | {"pitch_degrees": 20})
    simulation.advance(None, 1)
    scan = simulation.scan()
    message = cloud_message(scan, simulation.sensor.model, EPOCH)
    names, offsets, formats = zip(
        *((f.name, f.offset, KINDS[f.datatype]) for f in message.fields), strict=True
    )
    layout = np.dtype(
        {"names": names, "offsets": offsets, "formats": formats, "itemsize": message.point_step}
    )
    assert seconds(message) == pytest.approx(scan.stamp, abs=1e-6)
    assert len(message.data) == message.width * message.point_step < 500_000
    return scan, message, np.frombuffer(message.data, layout)


def seconds(message):
    return message.header.stamp.sec - EPOCH + message.header.stamp.nanosec / 1e9


def xyz(rows):
    return np.column_stack([rows[axis] for axis in "xyz"])


def test_a_velodyne_sends_seconds_before_its_stamp():
    scan, message, rows = sent({"device": "vlp16"})
    assert np.array_equal(xyz(rows), scan.points, equal_nan=True) and not message.is_dense
    assert np.array_equal(rows["time"], scan.times) and rows["time"].min() < -0.09


def test_an_ouster_sends_its_returns_with_nanoseconds_after_its_stamp():
    scan, _, rows = sent({"device": "os1"})
    hit = np.isfinite(scan.ranges)
    assert np.array_equal(xyz(rows), scan.points[hit])
    assert rows["t"].dtype == np.uint32
    assert np.abs(rows["t"] / 1e9 - scan.times[hit]).max() < 1e-8


def test_a_livox_sends_zeros_for_misses_and_the_clocks_nanoseconds():
    scan, message, rows = sent({"device": "mid360"})
    assert message.is_dense
    assert np.array_equal(~xyz(rows).any(axis=1), np.isinf(scan.ranges))
    assert np.abs(rows["timestamp"] / 1e9 - EPOCH - scan.stamp - scan.times).max() < 2e-6


def test_another_sensor_sends_times_only_if_it_sweeps():
    assert sent({})[2].dtype.names == ("x", "y", "z")
    scan, _, rows = sent({"sweep": 0.05})
    assert np.array_equal(rows["time"], scan.times)


@pytest.mark.parametrize("sensor", [{"device": "rplidar"}, {"sweep": 0.1, "stamp": "last"}])
def test_a_laser_scan_gives_each_beam_its_angle_and_moment(sensor):
    drum = {"cylinder": {"base": [2, 1, 0], "radius": 1, "height": 2}}
    simulation = simulate(sensor, parameters=ON_WHEELS | {"sensor.vertical_fov": 0}, obstacles=[drum])
    scan = simulation.scan()
    message, beams = laser_scan_message(scan, simulation.sensor, EPOCH), np.arange(len(scan.ranges))
    assert seconds(message) + beams * message.time_increment == pytest.approx(
        scan.stamp + scan.times, abs=1e-5
    )
    hit = np.isfinite(message.ranges)
    ends = np.array(message.ranges)[hit] * np.exp(
        1j * (message.angle_min + beams[hit] * message.angle_increment)
    )
    assert hit.any() and np.abs(ends - (2 + 1j)) == pytest.approx(1, abs=1e-4)
