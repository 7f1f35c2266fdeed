"""Each kind of vehicle, among obstacles, under random requests, wind, jumps, stale inputs and tuning."""

import math
from collections import deque
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from flying import Loop, box, check_limits, pole
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from test_four_parts import KINDS

from camplan_ros import CamplanError, Config, Mission, Status

OBSTACLES = [
    pole(2.2, 0.3, 0.3),
    pole(-1.5, 2.2, 0.2),
    box((0, -2.6, 1.5), (3, 0.4, 3)),
    box((4.5, 2, 0.5), (1, 1, 1)),
]
KNOWN_FOR = 12  # scans, which are time enough to stop
places = st.tuples(st.floats(-5, 6), st.floats(-5, 5), st.floats(0, 3))
seconds = st.sampled_from([0.0, 0.02, 0.3, 1.0, 2.5])


def vectors(most):
    return st.tuples(*[st.floats(-most, most)] * 3).map(np.array)


class Flight(RuleBasedStateMachine):
    def __init__(self, kind):
        super().__init__()
        start = 0, 0, 0 if KINDS[kind].get("vehicle.length") else 1.2
        scene = {"parameters": KINDS[kind] | {"sensor.max_range": 8}, "sensor": {"columns": 180, "rows": 24}}
        loop = Loop(start=start, go=False, obstacles=OBSTACLES, **scene)
        self.simulation, self.navigator, self.vehicle = (
            loop.simulation,
            loop.navigator,
            loop.scene.config.vehicle,
        )
        self.flies = not (self.vehicle.wheeled or self.vehicle.virtual)
        self.shift, self.known, self.last, self.state = np.zeros(3), deque(maxlen=KNOWN_FOR), None, None

    @initialize()
    def start(self):
        self.run(0.4)

    @rule(waypoints=st.lists(places, min_size=1, max_size=3), yaw=st.none() | st.floats(-3, 3), time=seconds)
    def route(self, waypoints, yaw, time):
        self.navigator.resume()
        self.navigator.set_route(waypoints + self.shift, yaw=yaw)
        self.run(time + 1)

    @rule(name=st.sampled_from(["pause", "resume", "cancel", "take_off", "land"]), time=seconds)
    def request(self, name, time):
        with suppress(CamplanError):
            getattr(self.navigator, name)()
        self.run(time)

    @precondition(lambda self: self.flies)
    @rule(name=st.sampled_from(["take_off", "land"]), time=st.sampled_from([2, 5, 11]))
    def vertical(self, name, time):
        self.navigator.resume()
        self.request(name, time)

    @rule(place=places, velocity=vectors(1), time=seconds)
    def follow(self, place, velocity, time):
        self.tune({"target.distance": 2.5})
        for step in range(round(10 * time)):
            self.navigator.set_target(
                place + self.shift + velocity * (1, 1, 0) * step / 10, self.simulation.time
            )
            self.run(0.1)

    @rule(waypoints=st.lists(places, min_size=1, max_size=2), radius=st.floats(1.5, 3), time=seconds)
    def mission(self, waypoints, radius, time):
        *visits, center = (waypoints + self.shift).tolist()
        steps = [
            *({"go": {"position": each}} for each in visits),
            {"orbit": {"center": center, "radius": radius}},
        ]
        with suppress(CamplanError):
            self.navigator.set_mission(Mission.from_dict({"version": 1, "steps": [*steps, "home"]}))
        self.run(2 * time)

    @rule(velocity=vectors(3), yaw_rate=st.floats(-3, 3), time=seconds)
    def steer(self, velocity, yaw_rate, time):
        for _ in range(round(10 * time)):
            with suppress(CamplanError):
                self.navigator.set_velocity(velocity, self.simulation.time, yaw_rate=yaw_rate)
            self.run(0.1)

    @rule(push=vectors(2.5), time=seconds)
    def gust(self, push, time):
        self.run(time, push=push * self.flies)

    @rule(offset=vectors(3), time=seconds)
    def jump(self, offset, time):
        if not self.vehicle.virtual and np.linalg.norm(offset) > 1.2:
            self.shift = self.shift + offset
            self.run(time + 0.02)

    @rule(lost=st.sampled_from(["scans", "odometry", "motors"]), time=seconds)
    def lose(self, lost, time):
        self.run(time, lost=lost)

    @rule(speed=st.floats(0.3, 1), margin=st.floats(0.05, 0.4), distance=st.sampled_from([0, 2.5]))
    def reconfigure(self, speed, margin, distance):
        limit = speed * self.vehicle.max_speed
        self.tune({"vehicle.max_speed": limit, "safety.margin": margin, "target.distance": distance})

    @rule(cause=st.sampled_from(["pause", "cancel", "scans", "odometry"]))
    def comes_to_rest(self, cause):
        if cause in ("pause", "cancel") or self.vehicle.virtual:
            getattr(self.navigator, "cancel" if cause == "cancel" else "pause")()
        for _ in range(20):
            self.run(0.5, lost=cause)
            if not self.last.velocity.any() and abs(self.last.yaw_rate) < 0.01:
                return
        pytest.fail(f"It still moves: {self.last}")

    def tune(self, changes):
        self.navigator.reconfigure(Config.from_dict(self.navigator.config.to_dict() | changes))

    def run(self, time, push=0.0, lost=""):
        simulation, navigator = self.simulation, self.navigator
        for _ in range(round(50 * time)):
            if lost != "odometry":
                self.state = replace(state := simulation.odometry(), position=state.position + self.shift)
            setpoint = navigator.step(self.state, simulation.time)
            self.check(setpoint)
            for scan in simulation.new_scans():
                pose = scan.world_from_sensor.copy()
                pose[:3, 3] += self.shift
                if lost != "scans":
                    navigator.observe(scan.points, pose, scan.stamp)
                    self.known.append(navigator.obstacles)
            is_stuck = lost == "motors" and not self.vehicle.virtual
            simulation.advance(
                None if is_stuck else replace(setpoint, position=setpoint.position - self.shift)
            )
            if self.flies:
                x, y, z = simulation.vehicle.position + push * 0.02
                simulation.vehicle.position = np.array([x, y, max(z, 0.1)])

    def check(self, setpoint):
        last, self.last = self.last or setpoint, setpoint
        has_jumped = self.navigator._controller.odometry.jumped_at == self.simulation.time
        if has_jumped or setpoint.status is Status.CUT:
            self.known.clear()
        if self.vehicle.wheeled or not (has_jumped or setpoint.status is Status.CUT):
            check_limits(self.vehicle, 0.02, last, setpoint)
        if self.vehicle.wheeled:
            assert self.simulation.clearance() > 0
        elif len(self.known) == KNOWN_FOR:
            gap, was = (max(self.gap(each.position, end) for end in (0, -1)) for each in (setpoint, last))
            assert gap >= min(0.0, was - 1e-3), setpoint

    def gap(self, position, scan):
        centers, radii, velocities = self.known[scan]
        gaps = np.linalg.norm(centers - position, axis=1) - radii - self.vehicle.body_radius
        return gaps[~velocities.any(axis=1)].min(initial=math.inf)


@pytest.mark.parametrize("kind", KINDS)
def test_no_setpoint_enters_what_is_known_breaks_a_limit_or_steps_and_every_mode_ends_at_rest(kind):
    examples = settings().max_examples // (4 if kind == "multirotor" else 12)
    chosen = settings(max_examples=examples, stateful_step_count=16, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Flight(kind), settings=chosen)
