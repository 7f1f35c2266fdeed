"""Following: keep the most interesting subject in view, at the asked distance."""

from __future__ import annotations

import math

from camplan_ros.geometry.angles import wrapped
from camplan_ros.geometry.vectors import ZERO, Vector, level, sub
from camplan_ros.missions.hold import Hover
from camplan_ros.missions.shot import Director, Shot, is_past_a_thin_shadow, viewpoint
from camplan_ros.missions.subjects import Chosen
from camplan_ros.missions.substitute_goal import SubstituteGoal
from camplan_ros.missions.task import Context, Goal
from camplan_ros.world.fence import inside_fence
from camplan_ros.world.sight import is_hidden, walked

_ENGAGE, _BREAK_OFF = 1.5, 1.9  # times the distance
_FENCED_OFF = 1.25  # times the distance
_HIDDEN_FOR = 1.0  # seconds without a view, after which a path to one is sought
_SOUGHT_FOR, _LOOKED_FOR = 10.0, 1.0  # seconds: in all; and at rest
_GLANCE, _EARNED = 0.5, 4.0  # seconds of seeking: in any case; and for each second of updates
_LONGEST_TICK = 0.3  # seconds
_OFF_SHOT, _HELD_UP = 0.3, 1.5  # radians, and seconds
_SLOW = 0.1  # metres a second


class Follow:
    """The goal is a viewpoint. Near the subject and in sight of it, the vehicle may also manoeuvre freely."""

    kind = "follow"

    def __init__(self) -> None:
        self._director, self._substitute, self._offset = Director(), SubstituteGoal(), ZERO
        self._hover = Hover()
        self._engaged, self._fenced_off, self._in_sight_at = False, False, -math.inf
        self._updated_at = self._moved_at = self._on_shot_at = -math.inf
        self._watched_for = 0.0

    def goal(self, context: Context) -> Goal:
        chosen, space, vehicle = context.subject, context.space, context.setpoint
        if chosen is None or self._has_given_up(chosen.lost, context):
            hovers = not (context.space.flat or context.config.vehicle.virtual)
            return (self._hover.goal(context) if hovers else Goal())._replace(subject_lost=True)
        self._hover, chosen = Hover(), _grounded(chosen) if space.flat else chosen
        subject = chosen.subject
        if chosen.lost:
            place = walked(space, subject, chosen.last_seen, sub(subject.place, chosen.last_seen))
            subject = subject._replace(place=place)
        shot = self._director.shot(subject, vehicle, context.config, context.now)
        if engaged := self._is_engaged(shot, context):
            shot = shot._replace(insistent=self._is_held_up(shot, context))
        end, self._offset = viewpoint(space, shot, vehicle, self._offset)
        fenced_off = not chosen.lost and self._is_fenced_off(subject.place, context)
        end = self._substitute.safe_point(space, end, vehicle)
        goal = Goal(end, shot=shot, engaged=engaged, subject_lost=chosen.lost)
        return goal._replace(outside_fence=True, wanted=subject.place) if fenced_off else goal

    def _is_fenced_off(self, place: Vector, context: Context) -> bool:
        beyond, distance = (
            math.dist(place, inside_fence(context.space.fence, place, 0.0)),
            context.config.target.distance,
        )
        self._fenced_off = beyond > (distance if self._fenced_off else _FENCED_OFF * distance)
        return self._fenced_off

    def _has_given_up(self, lost: bool, context: Context) -> bool:
        now = context.now
        if not lost:
            self._watched_for += elapsed if (elapsed := now - self._updated_at) < _LONGEST_TICK else 0.0
            self._updated_at = self._moved_at = now
        elif now - self._moved_at <= _LOOKED_FOR and math.hypot(*context.state.velocity) > _SLOW:
            self._moved_at = now
        # A subject counts as there for target.timeout after even one sighting, which may have been a stray.
        patience = min(
            _SOUGHT_FOR, _GLANCE + _EARNED * max(self._watched_for - context.config.target.timeout, 0)
        )
        has_given_up = now - self._updated_at > patience or now - self._moved_at > _LOOKED_FOR
        self._watched_for *= not has_given_up
        return has_given_up

    def _is_held_up(self, shot: Shot, context: Context) -> bool:
        """Whether a pole's shadow has long kept the vehicle from the shot's bearing."""
        x, y, _ = sub(context.setpoint, shot.subject.place)
        if not abs(wrapped(shot.bearing - math.atan2(y, x))) > _OFF_SHOT:
            self._on_shot_at = context.now
        late = context.now - self._on_shot_at > _HELD_UP
        return late and is_past_a_thin_shadow(context.space, shot, context.setpoint)

    def _is_engaged(self, shot: Shot, context: Context) -> bool:
        subject, vehicle, now = shot.subject, context.setpoint, context.now
        if not is_hidden(context.space, subject, vehicle, subject.place, 0.0):
            self._in_sight_at = now
        ratio, patience = (_BREAK_OFF, _HIDDEN_FOR) if self._engaged else (_ENGAGE, 0.0)
        braking = math.hypot(*subject.velocity) ** 2 / context.config.vehicle.usable_acceleration
        near = math.dist(vehicle, subject.place) < ratio * shot.distance + braking / 2
        self._engaged = near and now - self._in_sight_at <= patience
        return self._engaged


def _grounded(chosen: Chosen) -> Chosen:
    subject = chosen.subject._replace(
        place=level(chosen.subject.place), velocity=level(chosen.subject.velocity)
    )
    return chosen._replace(subject=subject, last_seen=level(chosen.last_seen))
