"""All the subjects, and the one that is the most interesting (thesis, section 2.1.1)."""

from __future__ import annotations

import math
from collections import deque
from statistics import median, median_low
from typing import NamedTuple

import numpy as np

from camplan_ros.bounds import FUTURE
from camplan_ros.config import Config
from camplan_ros.errors import CamplanError
from camplan_ros.geometry.vectors import ZERO, Vector, as_vector
from camplan_ros.missions.subject_filter import BURST, SubjectFilter
from camplan_ros.world.sight import Subject

MAX_SUBJECTS = 100
_REMEMBERED = 2.0  # seconds for which such a stamp is reported
_OVERDUE, _MISSED = 1.25, 2.5  # usual intervals after which an update is late; and the one after it too
_JITTER = 0.05  # seconds
_CLEARLY = 0.15  # the share by which another's interest must be higher to win soon
_SOON, _IN_THE_END = 0.1, 2.0  # seconds for which it must have been: clearly higher; and higher at all
_SMOOTHING, _REAL_CHANGE = 0.15, 5.0  # the newest interest's share; and sigmas past which it is the whole
_PERSON = 0.4  # metres of radius


class Chosen(NamedTuple):
    """A `lost` subject stands where it was heading. `elsewhere` are other places where it may well be."""

    name: str
    subject: Subject
    last_seen: Vector
    lost: bool
    elsewhere: tuple[Vector, ...] = ()


class _Update(NamedTuple):
    position: Vector
    stamp: float
    interest: float
    overruled: bool = False  # a command has come since


class _Interest:
    """Smooths its own noise and nothing else: a step or a steady change is not delayed."""

    def __init__(self, first: float) -> None:
        self.value, self.noise = first, 0.0
        self._recent, self._averaged = deque([first], maxlen=3), 1
        self._bends: deque[float] = deque(maxlen=25)

    def update(self, interest: float) -> None:
        self._recent.append(interest)
        if len(self._recent) == 3:
            self._bends.append(abs(self._recent[0] - 2 * self._recent[1] + interest))
            self.noise = median(self._bends) / 1.65  # the median second difference of unit noise
        self._averaged = self._averaged + 1 if abs(interest - self.value) < _REAL_CHANGE * self.noise else 1
        share = max(_SMOOTHING, 1 / self._averaged)
        self.value = (1 - share) * self.value + share * interest


class _Known:
    """One subject. Its silence counts from an update's arrival, so that a steady latency is none."""

    def __init__(self, update: _Update, now: float) -> None:
        self.estimate = SubjectFilter(np.array(update.position), update.stamp)
        self.interest = _Interest(update.interest)
        self.stamp, self._heard_at = update.stamp, now
        self._gaps: deque[float] = deque(maxlen=5)
        self._interval = 0.0

    def take(self, update: _Update, now: float, vehicle: Vector) -> None:
        self.estimate.update(np.array(update.position), update.stamp, vehicle)
        self.interest.update(update.interest)
        if now > self._heard_at and update.stamp - self.stamp >= BURST:
            self._gaps.append(now - self._heard_at)
            self._interval = median_low(self._gaps)
        self.stamp, self._heard_at = update.stamp, now

    def lost_at(self, timeout: float) -> float:
        return self._heard_at + max(timeout, _MISSED * min(self._interval, timeout))

    def elsewhere(self, now: float) -> tuple[Vector, ...]:
        """With no update to go by, it may have stopped; and a surprising one may have been a stray."""
        overdue = self.estimate.is_holding or now - self._heard_at > _OVERDUE * self._interval + _JITTER
        place = self.estimate.last_seen if overdue else self.estimate.unless_stray(now)
        return () if place is None else (as_vector(place),)


class Subjects:
    """Updates wait for the next tick, whose time tells which are on the right clock."""

    def __init__(self) -> None:
        self._waiting: dict[str, deque[_Update]] = {}
        self.forget()

    def forget(self) -> None:
        self._known: dict[str, _Known] = {}
        self._chosen: str | None = None
        self._unbeaten_at = self._close_at = 0.0
        self._mistimed_at = -math.inf
        self._waiting.clear()

    def observe(self, name: str, position: Vector, stamp: float, interest: float) -> None:
        known = self._waiting.keys() | self._known.keys()
        if name not in known and len(known) >= MAX_SUBJECTS:
            raise CamplanError(f"Subject {name!r} is past the limit of {MAX_SUBJECTS}. Give each one name.")
        self._waiting.setdefault(name, deque(maxlen=8)).append(_Update(position, stamp, interest))

    def overrule(self) -> None:
        """A command has come, which the updates that wait must not undo."""
        for updates in self._waiting.values():
            for _ in range(len(updates)):
                updates.append(updates.popleft()._replace(overruled=True))

    def take_updates(self, now: float, timeout: float, vehicle: Vector) -> bool:
        """Returns whether any was accepted that came after the last command."""
        asked = False
        for name, updates in self._waiting.items():
            for update in updates:
                asked |= self._take(name, update, now, timeout, vehicle) and not update.overruled
        self._waiting.clear()
        return asked

    def are_mistimed(self, now: float) -> bool:
        """Whether an update was lately ignored for a stamp far from `now`."""
        return now - self._mistimed_at < _REMEMBERED

    def choose(self, now: float, config: Config) -> Chosen | None:
        """The subject to watch; None before there is any."""
        timeout = config.target.timeout
        fresh = {name: known for name, known in self._known.items() if now <= known.lost_at(timeout)}
        if fresh:
            self._weigh(max(fresh, key=lambda name: fresh[name].interest.value), self._chosen in fresh, now)
        for name in self._known.keys() - {*fresh, self._chosen}:
            del self._known[name]
        if self._chosen is None:
            return None
        known = self._known[self._chosen]
        place, velocity = known.estimate.at(min(now, known.lost_at(timeout)))
        subject = Subject(as_vector(place), as_vector(velocity) if fresh else ZERO, _radius(config))
        last_seen = as_vector(known.estimate.last_seen)
        elsewhere = known.elsewhere(now) if fresh else (last_seen,)
        return Chosen(self._chosen, subject, last_seen, not fresh, elsewhere)

    def _take(self, name: str, update: _Update, now: float, timeout: float, vehicle: Vector) -> bool:
        known = self._known.get(name)
        if not -FUTURE <= now - update.stamp <= timeout:
            self._mistimed_at = now
            return False
        if known and update.stamp <= known.stamp:
            return False
        if known and now <= known.lost_at(timeout):
            known.take(update, now, vehicle)
        else:
            self._known[name] = _Known(update, now)
        return True

    def _weigh(self, best: str, chosen_is_fresh: bool, now: float) -> None:
        if self._chosen is not None and chosen_is_fresh:
            present, rival = self._known[self._chosen].interest, self._known[best].interest
            lead, noise = rival.value - present.value, max(present.noise, rival.noise)
            self._unbeaten_at = now if lead <= noise else self._unbeaten_at
            self._close_at = now if lead <= max(_CLEARLY * abs(present.value), 2 * noise) else self._close_at
            if now - self._close_at < _SOON and now - self._unbeaten_at < _IN_THE_END:
                return
        self._chosen, self._unbeaten_at, self._close_at = best, now, now


def _radius(config: Config) -> float:
    """With no radius at all, a subject would be hidden by its own body."""
    room = config.target.distance - config.vehicle.body_radius - config.safety.margin
    return float(config.target.radius or min(_PERSON, room / 2))
