"""Who is in charge, in closed loop over MAVLink."""

import math

import numpy as np
import pytest
from bench import Bench, transform
from stand_in import COPTER_PARAMETERS, LEGS

from camplan_ros.ros.autopilots.offboard import Phase

both_firmwares = pytest.mark.parametrize("px4", [True, False], ids=["px4", "ardupilot"])
ELSEWHERE = transform((3, 4, 0), yaw=math.pi / 2)


@pytest.fixture
def bench():
    benches = []

    def make(height=1.5, **options):
        benches.append(Bench(height=height, **options))
        return benches[-1]

    yield make
    for each in benches:
        each.close()


@both_firmwares
def test_it_takes_off_through_a_spool_up_and_lands_in_the_land_mode(bench, px4):
    loop = bench(px4=px4, height=LEGS).engage()
    loop.ask("takeoff")
    loop.forget()
    loop.until(lambda: loop.setpoint.finished)
    assert loop.statuses == {"TAKING_OFF", "ARRIVED"}
    assert loop.run(1).track[-1] == pytest.approx([0, 0, LEGS + 1.5], abs=0.05)
    loop.ask("land")
    loop.until(lambda: loop.drone.mode == "land")
    assert loop.track[-1][2] == pytest.approx(LEGS)
    loop.until(lambda: loop.phase is Phase.READY).run(3)
    assert loop.drone.commands == ["takeoff"] * (not px4) + ["land"]


@both_firmwares
def test_only_a_fresh_take_off_leaves_the_ground(bench, px4):
    loop = bench(px4=px4, height=LEGS).run(3)
    loop.ask("takeoff")
    loop.run(3).engage().run(6)
    loop.ask("goal", 5, 0, 2)
    loop.run(6)
    assert (loop.phase, loop.drone.spooled, loop.drone.commands) == (Phase.ON_GROUND, 0.0, [])


def test_a_take_off_that_was_held_up_does_not_lift_later(bench):
    loop = bench(height=LEGS).engage()
    loop.controller.pause()
    loop.ask("takeoff")
    loop.run(6).resume()
    assert (loop.run(3).phase, loop.drone.spooled) == (Phase.ON_GROUND, 0.0)
    loop.ask("takeoff")
    loop.until(lambda: loop.setpoint.finished)


def test_a_take_off_may_come_just_before_the_arming(bench):
    loop = bench(height=LEGS).run(3)
    loop.ask("takeoff")
    loop.run(0.9).engage().until(lambda: loop.setpoint.finished)


@pytest.mark.parametrize(
    ("px4", "north", "turn", "asked_before"),
    [(True, 0.73, 0.0, False), (False, 0.4, 3.0, False), (True, 2.0, 1.0, True)],
)
def test_it_lifts_straight_up_from_where_it_was_put_down(bench, px4, north, turn, asked_before):
    loop = bench(px4=px4, height=LEGS).run(3)
    if asked_before:
        loop.ask("takeoff")
    yaw = loop.carry(north, turn).engage().drone.yaw
    loop.ask("takeoff")
    loop.forget()
    loop.until(lambda: loop.setpoint.finished)
    assert loop.statuses == {"TAKING_OFF", "ARRIVED"}
    assert np.abs(np.array(loop.track)[:, :2] - [0, north]).max() < 0.04
    assert loop.drone.yaw == pytest.approx(yaw, abs=0.06)


def test_a_vehicle_that_does_not_lift_is_given_up(bench):
    loop = bench(height=LEGS).engage()
    loop.drone.tied_down = True
    loop.ask("takeoff")
    loop.until(lambda: loop.drone.mode == "failsafe")
    assert "did not lift off in 10 s" in loop.offboard.cause
    assert "NOT_FOLLOWING" in loop.statuses


@both_firmwares
def test_it_stands_down_for_the_pilot_and_starts_again_from_the_vehicle_when_asked(bench, px4):
    loop = bench(px4=px4).cruise()
    loop.drone.mode, loop.drone.stick = "pilot", np.array([2.0, 0.0, 0.0])
    loop.run(1.0)
    assert loop.phase is Phase.READY
    loop.drone.stick = np.array([0.7, 0.0, 0.0])
    loop.run(2.0)
    assert loop.drone.has_signal is px4
    loop.forget()
    loop.engage().run(0.02)
    assert math.dist(loop.drone.targets[0][0], loop.drone.position) < 0.6
    assert loop.run(6).phase is Phase.HOLDING
    assert loop.drone.speed < 0.05
    loop.resume().until(lambda: loop.drone.velocity[1] > 2.9)
    assert max(loop.accelerations) < 4.5  # the planner's 3, and the join's 1.5
    assert loop.drone.commands == []


@pytest.mark.parametrize("task", [("goal", 2, 0, 1.5), ("takeoff",)], ids=["goal", "takeoff"])
def test_a_finished_task_does_not_fetch_the_vehicle_and_a_new_one_starts_from_it(bench, task):
    loop = bench().engage()
    loop.ask(*task)
    loop.until(lambda: loop.setpoint.finished).fly_by_hand((2, 0, 0), 3).forget()
    assert loop.engage().run(4).phase is Phase.HOLDING
    assert loop.strayed() < 0.02
    x, y, z = loop.track[-1]
    loop.ask("goal", x + 3, y, z)
    loop.run(0.1).until(lambda: loop.setpoint.finished)
    assert np.abs(np.array(loop.track)[:, 1] - y).max() < 0.15


@pytest.mark.parametrize("task", ["goal", "follow"])
def test_no_task_outlasts_a_disarming(bench, task):
    loop = bench().cruise().fly_by_hand((0, 0, 0.7), 3)
    loop.task, loop.drone.armed = task, False
    loop.run(2)
    loop.drone.armed, loop.drone.landed = True, False
    loop.fly_by_hand((0, 0, -1), 2).forget()
    assert loop.engage().run(4).phase is Phase.HOLDING
    assert loop.strayed() < 0.02


@pytest.mark.parametrize("task", ["goal", "follow"])
def test_even_a_short_take_over_ends_a_task_that_was_asked_for_just_before(bench, task):
    loop = bench().engage()
    loop.ask("goal", 30, 0, 1.5)
    loop.run(0.5).task, loop.drone.mode = task, "pilot"
    loop.run(0.2).drone.switch_to_offboard()
    assert loop.run(3).phase is Phase.HOLDING
    assert loop.resume().run(2).phase is Phase.FLYING


def test_a_cancel_after_a_take_over_does_not_let_a_subject_draw_the_vehicle(bench):
    loop = bench().cruise().fly_by_hand((0, 0, 0), 1).engage().run(1)
    loop.ask("none")
    loop.controller.set_target((90, 0, 1.5), loop.now)
    loop.task = "follow"
    assert loop.run(3).phase is Phase.HOLDING


def test_a_goal_that_was_sent_long_before_the_hand_over_waits(bench):
    loop = bench().run(3)
    loop.ask("goal", 30, 0, 1.5)
    assert loop.run(3).engage().run(3).phase is Phase.HOLDING
    assert loop.strayed() < 0.02


def test_an_idle_setpoint_does_not_pull_the_vehicle_back(bench):
    loop = bench().run(3)
    loop.drone.stick = np.array([0.25, 0.0, 0.0])
    loop.run(2).drone.stick = np.zeros(3)
    loop.run(3).forget()
    loop.engage().run(3)
    assert math.dist(loop.setpoint.position, loop.track[-1]) > 0.4
    assert loop.strayed() < 0.02


def test_an_old_landing_changes_no_mode(bench):
    loop = bench().engage()
    loop.ask("land")
    loop.until(lambda: not loop.drone.armed).run(3).engage().run(4)
    assert (loop.drone.mode, loop.drone.commands) == ("offboard", ["land"])


@pytest.mark.parametrize(("own", "step"), [(ELSEWHERE, (4, -3, 1)), (None, (0, 0, 0.3))])
def test_an_estimator_reset_does_not_jerk_the_vehicle(bench, own, step):
    loop = bench(own_from_enu=own).cruise().run(1)
    loop.forget()
    loop.drone.reset_estimator(step)
    loop.run(2)
    assert max(loop.accelerations) < 0.2
    assert (loop.phase, loop.statuses, loop.vehicle.resets) == (Phase.FLYING, {"MOVING"}, 1)


@pytest.mark.parametrize("error", [0.15, 0.6])
def test_a_corrected_heading_does_not_turn_the_goal(bench, error):
    loop = bench()
    loop.drone.heading_error = error
    loop.cruise().forget()
    loop.drone.reset_estimator((0, 0, 0), -error)
    loop.until(lambda: loop.setpoint.finished, patience=40)
    assert loop.track[-1] == pytest.approx([60, 0, 1.5], abs=0.3)
    assert max(loop.accelerations) < 4.5


@both_firmwares
def test_a_silent_planner_gives_a_stop_and_then_the_failsafe(bench, px4):
    loop = bench(px4=px4).cruise()
    loop.planner_runs = False
    loop.forget()
    loop.until(lambda: not loop.drone.has_signal)
    assert loop.offboard.cause.startswith("The planner is silent.")
    assert loop.drone.targets[-1][1] == pytest.approx([0, 0, 0])
    assert loop.run(0.0 if px4 else 3.0).drone.speed < 0.1, "ArduPilot limits its jerk, and so is late"
    assert loop.strayed() < 4.0
    assert max(loop.accelerations) < 4.0
    assert loop.run(0.1).drone.mode == ("failsafe" if px4 else "offboard")

    loop.planner_runs = True
    assert not loop.run(3).drone.has_signal
    loop.ask("goal", 9, 2, 1.5)
    loop.engage().until(lambda: loop.setpoint.finished)
    assert loop.track[-1] == pytest.approx([9, 2, 1.5], abs=0.3)


def test_a_stop_gives_way_to_the_pilot(bench):
    loop = bench(px4=False).cruise()
    loop.until(lambda: loop.end.ticks % 50 == 10).planner_runs = False
    loop.until(lambda: loop.phase is Phase.STOPPING).drone.mode = "pilot"
    assert loop.run(0.4).phase is Phase.RELEASED


def test_noise_and_broken_packets_on_the_link_are_passed_over(bench):
    loop, random = bench().engage(), np.random.default_rng(0)
    for _ in range(20):
        loop.end.write(random.bytes(60) + b"\xfd\x09\x00")
        loop.run(0.2)
        assert loop.phase is Phase.HOLDING


def test_a_lost_link_is_named_though_its_last_position_came_a_little_late(bench):
    loop = bench().cruise()
    loop.end.booted_for -= 0.01
    loop.run(0.1)
    loop.end.is_cut = True
    loop.until(lambda: loop.phase is Phase.RELEASED)
    assert f"does not report its position. Check the link {loop.end.link}" in loop.offboard.cause


@pytest.mark.parametrize("step", [-30.0, 30.0])
def test_a_step_of_the_clock_gives_a_stop(bench, step):
    loop = bench().cruise()
    loop.clock += step
    loop.forget()
    loop.until(lambda: loop.drone.mode == "failsafe")
    assert "clock has jumped" in loop.offboard.cause
    assert loop.strayed() < 2.0
    assert loop.vehicle.pose.stamp == pytest.approx(loop.now)


@pytest.mark.parametrize(
    ("end", "words"),
    [({"system": 7}, "System 7 is heard, but system_id is 1"), ({"kind": 10}, "must be a multirotor")],
)
def test_another_vehicle_is_sent_nothing(bench, end, words):
    loop = bench(end=end).run(4)
    assert words in loop.offboard.cause
    assert not (loop.end.streams or loop.drone.has_signal)


@pytest.mark.parametrize(
    ("px4", "change", "words"),
    [
        (False, {"version": (4, 0)}, "ArduCopter 4.0, but must be 4.1 or later. Update it."),
        (True, {"version": (1, 11)}, "PX4 1.11, but must be 1.13 or later. Update it."),
        (False, {"parameters": COPTER_PARAMETERS | {"GUID_TIMEOUT": 3.0}}, "GUID_TIMEOUT is 3 s"),
        (False, {"parameters": COPTER_PARAMETERS | {"GUID_OPTIONS": 17.0}}, "is sent. Set it to 1."),
        (False, {"parameters": {}}, "does not answer when it is asked for WPNAV_SPEED or WP_SPD. Check"),
        (True, {"has_estimate": False}, "has no valid position. It needs GPS"),
        (False, {"has_estimate": False}, "has no valid position. It needs GPS"),
    ],
)
def test_an_unfit_autopilot_is_sent_no_setpoint(bench, px4, change, words):
    loop = bench(px4=px4)
    vars(loop.drone).update(change, mode="pilot" if px4 else "offboard")
    assert words in loop.run(4).offboard.cause
    assert loop.drone.signal_at == -math.inf


def test_a_planner_that_ignores_the_limits_is_not_followed(bench):
    loop = bench(px4=False)
    loop.takes_limits = False
    assert "has not taken up the autopilot's limits" in loop.run(4).offboard.cause


def test_a_limit_that_is_lowered_in_flight_is_kept(bench):
    loop = bench(px4=False).cruise()
    loop.drone.parameters["WPNAV_SPEED"] = 100.0
    assert loop.run(9).drone.speed == pytest.approx(1.0, abs=0.05)
    assert loop.phase is Phase.FLYING


def test_a_refused_take_off_is_named_at_once(bench):
    loop = bench(px4=False, height=LEGS).engage()
    loop.drone.refuses = True
    loop.ask("takeoff")
    assert "has refused the take-off" in loop.run(2).offboard.cause


def test_a_refused_land_mode_is_named_and_asked_for_only_three_times(bench):
    loop = bench().engage()
    loop.drone.refuses = True
    loop.ask("land")
    loop.until(lambda: loop.phase is Phase.LANDED).run(6)
    assert "has not taken the Land mode. Disarm by hand" in loop.offboard.cause
    assert loop.drone.commands == ["land"] * 3


def test_it_flies_on_odometry_that_is_turned_by_90_degrees_and_5_m_away(bench):
    loop = bench(own_from_enu=ELSEWHERE, mount=transform((0.1, 0, 0.1))).engage()
    loop.ask("goal", 3, 14, 2)
    loop.until(lambda: loop.setpoint.finished).run(1)
    assert loop.drone.position == pytest.approx([0, 9.9, -1.9], abs=0.1)


@pytest.mark.parametrize("ticks", range(5))
def test_it_refuses_while_the_two_disagree_on_the_way_that_it_moves(bench, ticks):
    loop = bench(own_from_enu=ELSEWHERE, mount=transform(yaw=math.pi / 2)).engage().run(0.02 * ticks)
    loop.ask("goal", 3, 14, 1.5)
    loop.forget()
    loop.until(lambda: loop.drone.mode == "failsafe")
    assert "disagree on which way, or how far" in loop.offboard.cause
    assert loop.strayed() < 1.8

    loop.mount = np.eye(4)
    loop.run(5).ask("none")
    assert not loop.run(2).drone.has_signal
    loop.drone.mode, loop.drone.stick = "pilot", np.array([1.0, 0.0, 0.0])
    loop.run(3).ask("none")
    assert loop.run(0.5).phase is Phase.READY


def test_odometry_with_z_down_is_refused_on_the_ground(bench):
    loop = bench(height=LEGS, own_from_enu=transform(roll=math.pi)).run(6)
    assert "which way is up" in loop.offboard.cause
    assert not loop.drone.has_signal


def test_a_jump_of_the_users_odometry_gives_a_stop(bench):
    loop = bench(own_from_enu=ELSEWHERE).cruise()
    loop.own_from_enu = transform((3, 0, 0)) @ ELSEWHERE
    loop.forget()
    loop.until(lambda: loop.drone.mode == "failsafe")
    assert "have come apart" in loop.offboard.cause
    assert max(loop.accelerations) < 4.0


def test_a_barometers_error_is_no_fault_of_direction(bench):
    loop = bench(own_from_enu=ELSEWHERE).engage()
    loop.ask("goal", 3, 5, 1.5)
    for _ in range(100):
        loop.drone.origin[2] += 0.01
        loop.tick()
    assert loop.run(3).phase is Phase.FLYING


def test_slow_drift_between_the_two_is_followed(bench):
    loop = bench(own_from_enu=ELSEWHERE).engage()
    loop.ask("goal", 3, 5, 1.5)
    for _ in range(750):
        loop.drone.origin[2] += 0.002
        loop.tick()
    assert loop.phase is Phase.FLYING
    assert loop.odometry.position == pytest.approx([3, 5, 1.5], abs=0.1)
