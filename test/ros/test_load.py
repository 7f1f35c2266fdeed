import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camplan_ros import Config, Status
from camplan_ros.control.input_checks import sensor_fault
from camplan_ros.ros.node.load import LoadGovernor
from camplan_ros.world.snapshot import SensorReport, Snapshot

TICK = 0.02


class Computer:
    """Takes in the newest of a 10 Hz sensor's scans whenever it is free, and ticks on time."""

    def __init__(self, **parameters):
        self.config, self.said, self.stopped, self.faults = Config.from_dict(parameters), [], [], []
        self.governor = LoadGovernor(self.said.append)
        self.now = self.taken = self.known = self.done_at = self.scan_time = 0.0

    def run(self, seconds, cost, *, latency=0.05, tick=TICK):
        """`cost` gives the seconds of a scan at a range."""
        for _ in range(round(seconds / tick)):
            self.now += tick
            if self.now >= self.done_at:
                self.known, newest = self.taken, math.floor(10 * (self.now - latency)) / 10
                if newest > self.taken:
                    self.scan_time = cost(min(self.governor.most_range, 30))
                    self.taken, self.done_at = newest, self.now + self.scan_time
            snapshot = Snapshot.empty()._replace(sensors=(SensorReport("points", self.known),))
            self.governor.update(snapshot, self.scan_time, self.now, self.config)
            self.fault = sensor_fault(self.governor.held(snapshot, self.now), self.now, self.config)
            self.faults.append(self.fault)
            self.stopped.append(self.fault is not None)
        return self

    @property
    def state(self):
        return self.governor.speed_share, self.governor.most_range, self.governor.is_shedding

    @property
    def stops(self):
        return sum(now and not before for before, now in zip(self.stopped, self.stopped[1:], strict=False))


def quick(_):
    return 0.02


def test_a_computer_that_keeps_up_is_left_alone_even_after_a_blackout():
    computer = Computer().run(5, quick).run(3, quick, latency=10).run(0.3, quick)
    assert (computer.state, computer.said, computer.fault) == ((1.0, math.inf, False), [], None)


def test_far_points_are_shed_before_a_scan_is_stale_and_come_back_with_the_time():
    computer = Computer().run(20, lambda reach: 0.14 * (reach / 30) ** 2)
    assert (computer.state[1:], computer.stops) == ((14.0, True), 0)
    assert sum("short of time" in line for line in computer.said) == 1
    assert computer.run(30, quick).state == (1.0, math.inf, False)


def test_a_sudden_load_is_met_at_once():
    computer = Computer().run(3, quick).run(0.7, lambda reach: 0.2 * (reach / 30))
    assert (computer.governor.most_range, computer.stops) == (8, 0)


def test_one_hiccup_does_not_leave_a_middling_computer_short_of_range():
    computer = Computer().run(4, lambda _: 0.12)
    assert computer.governor.most_range == 8
    assert computer.run(25, lambda _: 0.06).state == (1.0, math.inf, False)


def test_a_scan_that_is_lost_now_and_then_is_no_lasting_stop():
    computer = Computer()
    for _ in range(8):
        computer.run(3.5, quick).run(0.5, quick, latency=10)
    assert computer.stops > 5 and sum(computer.stopped) < 0.1 * len(computer.stopped)


def test_late_scans_slow_it_down_but_shed_nothing_if_they_are_cheap():
    computer = Computer().run(10, quick, latency=0.3)
    assert computer.state == (pytest.approx(0.7, abs=0.11), math.inf, False)
    (line,) = computer.said
    assert line.startswith("Slowing down: scans get 0.4") and "scans are late" in computer.governor.remark
    assert Computer(**{"sensor.timeout": 1.0}).run(10, quick, latency=0.3).governor.remark == ""


def test_late_ticks_shed_the_search_and_the_markers():
    assert Computer().run(2, quick, tick=0.05).state == (1.0, math.inf, True)


def test_scans_that_keep_going_stale_are_one_stop_that_ends():
    computer = Computer().run(30, lambda _: 0.3)
    assert computer.stops <= 3 and len(set(computer.faults[-1000:])) == 1
    assert (
        computer.run(2, quick).fault[0] is Status.SCAN_STALE and "keep coming too late" in computer.fault[1]
    )
    assert computer.run(4, quick).fault is None


def test_a_large_vehicle_keeps_range_enough_to_move():
    computer = Computer(**{"vehicle.radius": 5, "safety.margin": 2}).run(10, lambda _: 0.15)
    assert computer.governor.most_range == 10


@given(st.lists(st.tuples(st.floats(0.01, 0.6), st.floats(0, 0.4)), min_size=1, max_size=6))
def test_whatever_the_load_it_says_little_and_recovers(phases):
    computer = Computer()
    for cost, latency in phases:
        computer.run(3, lambda _, cost=cost: cost, latency=latency)
        assert 0.6 <= computer.governor.speed_share <= 1 and computer.governor.most_range >= 8
    assert len(computer.said) <= 2 * len(phases) / 5 * 3 + 2
    assert (computer.run(45, quick).state, computer.fault) == ((1.0, math.inf, False), None)
