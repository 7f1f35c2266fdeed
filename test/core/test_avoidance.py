"""Flights among things that move, and within fences."""

import math
from itertools import permutations

import numpy as np
import pytest
from flying import Loop, box, pole, room

from camplan_ros import CamplanError, Config, Navigator, Status, VehicleState

LOW = {"fence.min_z": 0.8, "fence.max_z": 1.5}


def walker(x, y, vx, vy):
    return {"cylinder": {"base": [x, y, 0], "radius": 0.28, "height": 1.85, "velocity": [vx, vy, 0]}}


@pytest.mark.parametrize("offset", [0.0, -0.3])
def test_it_passes_behind_a_crosser_that_it_would_meet(offset):
    loop = Loop((14, 0, 1.2), (0, 0, 1.2), obstacles=[walker(7, -5.8 - offset, 0, 1.5)], parameters=LOW)
    track = np.array(loop.run(12, until=Status.ARRIVED).track)
    tick = np.abs(track[:, 0] - 7).argmin()
    assert track[tick, 1] < -5.8 - offset + 1.5 * tick / 50
    assert loop.setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.2


@pytest.mark.parametrize("bearing", [0, 2, math.pi])
def test_it_steps_aside_while_it_hovers_and_comes_back(bearing):
    x, y = math.cos(bearing), math.sin(bearing)
    loop = Loop(
        (0, 0, 1.2), (0, 0, 1.2), obstacles=[walker(6 * x, 6 * y, -1.5 * x, -1.5 * y)], parameters=LOW
    )
    loop.run(9)
    assert Status.EVADING in loop.statuses
    assert min(loop.clearances) > 0.2
    assert loop.setpoint.status is Status.ARRIVED


@pytest.mark.parametrize(("order", "gives_way"), [("cancel", True), ("pause", False)])
def test_between_tasks_it_gives_way_and_comes_back_unless_it_is_paused(order, gives_way):
    loop = Loop((1, 0, 1.2), (0, 0, 1.2), obstacles=[walker(9, 0, -1.5, 0)], parameters=LOW).run(2.5)
    getattr(loop.navigator, order)()
    places = np.array([setpoint.position for setpoint in loop.run(8).setpoints[125:]])
    assert (min(loop.clearances) > 0.2) == (np.ptp(places, axis=0).max() > 0) == gives_way
    assert places[-1] == pytest.approx((1, 0, 1.2), abs=0.06)
    assert (loop.setpoint.status, loop.setpoint.finished) == (
        Status.IDLE if gives_way else Status.PAUSED,
        False,
    )


def test_it_makes_way_for_a_cyclist_from_behind():
    parameters = LOW | {"sensor.max_range": 20}
    loop = Loop((14, 0, 1.2), (0, 0, 1.2), obstacles=[walker(-14, 0, 6, 0)], parameters=parameters).run(5)
    assert min(loop.clearances) > 0.2


def test_it_backs_away_where_there_is_no_room_to_step_aside():
    corridor = [box((0, side, 2), (30, 0.2, 4)) for side in (-0.85, 0.85)]
    loop = Loop((0, 0, 1.2), (0, 0, 1.2), obstacles=[*corridor, walker(5, 0, -1, 0)], parameters=LOW).run(7)
    assert loop.position[0] < -2.5
    assert min(loop.clearances) > 0.1


def test_it_goes_round_a_tall_pillar_instead_of_climbing():
    loop = Loop((14, 0, 1.5), obstacles=[pole(7, 0, radius=4, height=200)]).run(20, until=Status.ARRIVED)
    assert loop.setpoint.status is Status.ARRIVED
    assert np.array(loop.track)[:, 2].max() < 5


def test_it_climbs_out_of_a_yard_that_has_no_other_way_out():
    loop = Loop((9, 0, 1.5), obstacles=room(0, 0, 10, height=6)).run(60, until=Status.ARRIVED)
    assert loop.setpoint.status is Status.ARRIVED
    assert min(loop.clearances) > 0.08


def test_it_stays_out_of_zones_and_inside_a_fence_that_is_turned():
    parameters = {"fence.keep_out": [[5, -0.5, 1.5]], "fence.min_y": -1, "fence.max_x": 9}
    loop, turned = Loop((0, 12, 1.5), parameters=parameters), np.eye(4)
    turned[:2, :2] = [[0, -1], [1, 0]]
    loop.navigator.place_fence(turned)
    places = np.array([setpoint.position for setpoint in loop.run(12).setpoints])
    assert np.linalg.norm(places[:, :2] - (0.5, 5), axis=1).min() > 1.5 + 0.3
    assert places[:, 0].max() <= 1.01
    assert places[-1] == pytest.approx((0, 8.95, 1.5), abs=0.01)
    assert loop.setpoint.status is Status.TARGET_OUTSIDE_FENCE


class Ideal:
    """A vehicle with no sensor, which is where its last setpoint said."""

    def __init__(self, start, goal):
        self.navigator = Navigator(
            Config.from_dict({"sensor.required": False, "perception.clusterer": "numba"})
        )
        self.navigator.set_target(goal, 0.0)
        self.state = VehicleState(np.array(start, float), np.zeros(3), stamp=0.0)

    def step(self, now):
        self.setpoint = setpoint = self.navigator.step(self.state, now)
        self.state = VehicleState(setpoint.position, setpoint.velocity, setpoint.yaw, setpoint.yaw_rate, now)


def test_spheres_from_a_detector_are_avoided_and_its_silence_stops_the_vehicle():
    vehicle, gaps = Ideal((0, 0, 0), (40, 0, 0)), []
    radii, velocities = np.array([1.0, 0.5]), np.array([[0, 0, 0], [-2.0, 0, 0]])
    for now in np.arange(0, 8, 0.02):
        centers = np.array([[4, 0, 0], [22, 0, 0]]) + velocities * now
        vehicle.navigator.observe_spheres(centers, radii, velocities, now, source="radar")
        vehicle.step(now)
        gaps.append(np.linalg.norm(centers - vehicle.state.position, axis=1) - radii - 0.3)
    assert np.min(gaps) > 0.1
    assert vehicle.state.position[0] > 12
    assert np.array_equal(vehicle.navigator.obstacles.velocities, velocities)
    for now in np.arange(8, 10, 0.02):
        vehicle.step(now)
    assert "'radar'" in vehicle.setpoint.reason
    assert not vehicle.setpoint.velocity.any()


@pytest.mark.parametrize(
    ("centers", "radii", "message"),
    [
        ([[0, 0, 0]], [1, 2], r"shapes \(1, 3\), \(2,\)"),
        ([[0, 0, 0], [0, math.nan, 0]], [1, 1], "Sphere 1 .* must be finite"),
        ([[0, 0, 0]], [-1], "radius from 0"),
        (np.zeros((20_001, 3)), np.ones(20_001), "up to 20,000"),
    ],
)
def test_bad_spheres_are_refused(centers, radii, message):
    with pytest.raises(CamplanError, match=message):
        Navigator().observe_spheres(centers, radii, None, 0.0)


@pytest.mark.parametrize("times", [[0, 0], [0, math.inf], [0], []])
def test_a_bad_trajectory_of_a_peer_is_refused(times):
    with pytest.raises(CamplanError, match="finite times that rise"):
        Navigator().observe_peer("other", times, np.zeros((2, 3)), 0.3)


def test_vehicles_that_share_their_intents_swap_places_and_keep_apart():
    starts = [(4 * math.cos(angle), 4 * math.sin(angle), 0) for angle in np.arange(4) * math.pi / 2]
    vehicles, nearest = [Ideal(start, np.negative(start)) for start in starts], math.inf
    for tick in range(600):
        for vehicle in vehicles:
            vehicle.step(tick / 50)
        for one, other in permutations(vehicles, 2):
            nearest = min(nearest, math.dist(one.state.position, other.state.position))
            if tick % 5 == 0:
                one.navigator.observe_peer(str(id(other)), *other.navigator.intent(), 0.3)
    assert nearest > 0.7
    assert {vehicle.setpoint.status for vehicle in vehicles} == {Status.ARRIVED}


@pytest.mark.parametrize(("shift", "turn"), [((1.5, 0, 0), 0.0), ((30, -20, 2), 0.0), ((0, 0, 0), 1.0)])
def test_an_odometry_jump_clears_the_memory_and_brakes_with_no_jump_in_the_twist(shift, turn):
    loop = Loop((12, 0, 1.5), obstacles=[pole(6, 2)]).run(2)
    navigator, simulation, twists = loop.navigator, loop.simulation, [loop.setpoint.twist]
    moved = np.eye(4)
    moved[:2, :2], moved[:3, 3] = [[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]], shift
    state, scan = simulation.odometry(), simulation.scan()
    state = VehicleState(moved[:3] @ (*state.position, 1), moved[:3, :3] @ state.velocity, state.yaw + turn)
    setpoint = navigator.step(state, simulation.time)
    assert setpoint.status is Status.ODOMETRY_JUMPED
    assert setpoint.twist[:3] == pytest.approx(twists[-1][:3], abs=0.15)
    assert setpoint.position == pytest.approx(state.position)
    navigator.observe(scan.points, scan.world_from_sensor, simulation.time - 0.05)
    assert len(navigator.obstacles.radii) == 0
    navigator.observe(scan.points, moved @ scan.world_from_sensor, simulation.time + 0.01)
    off_pole = np.linalg.norm(navigator.obstacles.centers[:, :2] - moved[:2] @ (6, 2, 0, 1), axis=1)
    assert 0 < off_pole.max() < 0.5


def test_a_jump_during_a_dropout_of_odometry_is_noticed():
    loop = Loop((0, 0, 1.5)).run(1)
    loop.run(0.6, state=loop.simulation.odometry())
    setpoint = loop.navigator.step(VehicleState(np.array([1.5, 0, 1.5]), np.zeros(3)), loop.simulation.time)
    assert setpoint.status is Status.ODOMETRY_JUMPED
    assert np.abs(setpoint.twist).max() < 0.05


def test_a_landing_waits_for_a_walker_to_pass_below():
    loop = Loop((0, 0, 2.5), (0, 0, 2.5), obstacles=[walker(-6.5, 0, 1.3, 0)]).run(1)
    loop.navigator.land()
    loop.run(8.5)
    assert min(loop.clearances) > 0.1
    assert Status.BLOCKED not in loop.statuses


def test_a_peer_that_stays_on_the_goal_is_reported_and_its_older_news_ignored():
    vehicle = Ideal((0, 0, 0), (3, 0, 0))
    for now in np.arange(0, 16, 0.02):
        vehicle.navigator.observe_peer("parked", [now], [(3, 0, 0)], 0.3)
        vehicle.navigator.observe_peer("parked", [now - 1], [(30, 0, 0)], 0.3)
        vehicle.step(now)
    assert (vehicle.setpoint.status, vehicle.setpoint.finished) == (Status.BLOCKED, True)
    assert math.dist(vehicle.setpoint.position, (3, 0, 0)) > 0.7


def test_a_peer_is_avoided_after_an_empty_intent_and_one_stamped_far_ahead():
    vehicle = Ideal((0, 0, 0), (3, 0, 0))
    vehicle.navigator.observe_peer("parked", *Navigator().intent(), 0.3)
    vehicle.navigator.observe_peer("parked", [1e6], [(30, 0, 0)], 0.3)
    for now in np.arange(0, 5, 0.02):
        vehicle.navigator.observe_peer("parked", [now], [(3, 0, 0)], 0.3)
        vehicle.step(now)
    assert 0.7 < math.dist(vehicle.setpoint.position, (3, 0, 0)) < 2


def test_it_rests_on_its_goal_beside_the_way_of_a_mover_that_is_still_far():
    vehicle, velocity = Ideal((0, 0, 0), (0, 0, 0)), np.array([[-1.0, 0, 0]])
    for now in np.arange(0, 1, 0.02):
        vehicle.navigator.observe_spheres([3.5, 1.05, 0] + velocity * now, [0.3], velocity, now)
        vehicle.step(now)
        assert not vehicle.setpoint.velocity.any()
    assert vehicle.setpoint.status is Status.ARRIVED
