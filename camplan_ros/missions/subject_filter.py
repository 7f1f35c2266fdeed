"""Filters the noisy updates of one subject, and predicts it at constant velocity."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from camplan_ros.geometry.kalman import Covariance, corrected, predicted
from camplan_ros.geometry.vectors import Vector
from camplan_ros.jit import Array

BURST = 0.01  # seconds within which updates were stamped as they arrived together, and only the last is true
_CALM = 0.1  # m^2/s^3: the spectral density of a steady walker's acceleration
_AWAY, _TOWARDS = 1.0, 3.5  # m/s^2 that one update may show: away from the vehicle; and towards it
_FIRST_SPEED = 2.0  # metres a second, one sigma
_TREND = 0.35  # the newest surprise's share in their trend, which shows a manoeuvre
_FIRST_NOISE, _LEAST_NOISE = 0.05, 1e-3  # metres, one sigma
_NOISE_UPDATES = 20  # over which the noise is averaged
_GATE, _LEAP = 5.0, 0.3  # sigmas, and metres more, by which an update may be off
_STANDING = 2.6  # sigmas of the velocity's noise, under which it is none
_PLAY = 2.5  # sigmas that a standing subject may seem to shift by
_STILL = np.zeros(3)


class _Fix(NamedTuple):
    position: Array
    stamp: float


class _Track(NamedTuple):
    """A Kalman filter as it stands after its `recent` fixes. The steady values leave out mere noise."""

    recent: tuple[_Fix, ...]
    position: Array
    velocity: Array
    covariance: Covariance
    noise_variance: float
    trend: Array
    steady_position: Array
    steady_velocity: Array

    @staticmethod
    def begun(fix: _Fix, noise_variance: float, velocity: Array = _STILL) -> _Track:
        position, covariance = fix.position, (noise_variance, 0.0, _FIRST_SPEED**2)
        return _Track((fix,), position, velocity, covariance, noise_variance, _STILL, position, velocity)

    @property
    def stamp(self) -> float:
        return self.recent[-1].stamp

    def at(self, time: float) -> Array:
        return self.steady_position + self.steady_velocity * (time - self.stamp)

    def surprise(self, fix: _Fix) -> Array:
        return fix.position - self.position - self.velocity * (fix.stamp - self.stamp)

    def miss(self, fix: _Fix) -> float:
        return math.hypot(*self.surprise(fix))

    def expects(self, fix: _Fix) -> bool:
        return self.miss(fix) <= _LEAP + _GATE * math.sqrt(self.noise_variance) + self._sigma(fix.stamp)

    def allows(self, fix: _Fix, vehicle: Vector) -> bool:
        """A stray would draw the vehicle onto the subject, whereas backing away in error does no harm."""
        nearer = math.dist(fix.position, vehicle) < math.dist(self.at(fix.stamp), vehicle)
        swerve = (_TOWARDS if nearer else _AWAY) * (fix.stamp - self.stamp) ** 2 / 2
        sigma = math.hypot(self._sigma(fix.stamp), math.sqrt(self.noise_variance))
        return self.miss(fix) <= _LEAP + _GATE * sigma + swerve

    def _sigma(self, time: float) -> float:
        """Of the position that is predicted for `time`."""
        elapsed = time - self.stamp
        return math.sqrt(predicted(self.covariance, elapsed, _CALM * elapsed)[0])

    def updated(self, fix: _Fix) -> _Track:
        elapsed, surprise, recent = fix.stamp - self.stamp, self.surprise(fix), (*self.recent[-3:], fix)
        trend = self.trend + _TREND * (surprise - self.trend)
        manoeuvre = max(0.0, trend @ trend - 2.5 * self.noise_variance) / elapsed**2
        prior = predicted(self.covariance, elapsed, _CALM * elapsed + manoeuvre / 2)
        noise_variance = _learnt(self.noise_variance, recent)
        covariance, position_gain, velocity_gain = corrected(prior, noise_variance)
        position = self.position + self.velocity * elapsed + position_gain * surprise
        velocity = self.velocity + velocity_gain * surprise
        steady = self._steadied(position, velocity, math.sqrt(noise_variance), velocity_gain)
        return _Track(recent, position, velocity, covariance, noise_variance, trend, *steady)

    def _steadied(self, position: Array, velocity: Array, noise: float, gain: float) -> tuple[Array, Array]:
        level, vertical = math.hypot(*velocity[:2]), abs(velocity[2])
        sure = np.clip(np.array([level, level, vertical]) / (_STANDING * gain * noise) - 1.0, 0.0, 1.0)
        play = _PLAY * noise * (1.0 - sure)
        return np.clip(self.steady_position, position - play, position + play), sure * velocity


def _learnt(noise_variance: float, recent: tuple[_Fix, ...]) -> float:
    """From what no parabola through the last four fixes explains."""
    if len(recent) < 4:
        return noise_variance
    times = [fix.stamp for fix in recent]
    weights = np.array([1 / math.prod(a - b for b in times if b != a) for a in times])
    residual = weights @ np.array([fix.position - recent[-1].position for fix in recent])
    variance = float(residual @ residual / (3 * weights @ weights))
    return max(noise_variance + (variance - noise_variance) / _NOISE_UPDATES, _LEAST_NOISE**2)


class _Belief(NamedTuple):
    track: _Track
    fallback: _Track | None = None  # the track before its last fix, if that was a surprise
    held: tuple[_Fix, ...] = ()  # the fixes since, which it does not allow

    def updated(self, fix: _Fix, vehicle: Vector) -> _Belief:
        track, fallback = self.track, self.fallback
        if fallback and fallback.allows(fix, vehicle) and fallback.miss(fix) < track.miss(fix) / 2:
            track = fallback
        if track.allows(fix, vehicle):
            return _Belief(track.updated(fix), None if track.expects(fix) else track)
        if confirmed := self._confirmed_by(fix, vehicle):
            return _Belief(confirmed)
        if len(self.held) < 3:
            return self._replace(held=(*self.held, fix))
        # So many that fit neither the track nor each other are noisier than was thought.
        return _Belief(_Track.begun(fix, 4 * max(track.noise_variance, _FIRST_NOISE**2)))

    def _confirmed_by(self, fix: _Fix, vehicle: Vector) -> _Track | None:
        """A new track, if `fix` is near the last that was held, or in line with the last two at any speed."""
        if not self.held:
            return None
        before, last = (self.track.recent[-1], *self.held)[-2:]
        velocity = (last.position - before.position) / (last.stamp - before.stamp)
        tracks = [_Track.begun(last, self.track.noise_variance, each) for each in (_STILL, velocity)]
        best = min(tracks, key=lambda track: track.miss(fix))
        return best.updated(fix) if best.allows(fix, vehicle) else None


class SubjectFilter:
    """Learns the noise of its updates, and puts no limit on the subject's speed.

    An update that neither noise nor a plausible acceleration explains is held until the next confirms it.
    A lesser surprise is taken at once, and taken back if the next shows it to have been a stray.
    """

    def __init__(self, position: Array, stamp: float) -> None:
        self._belief = _Belief(_Track.begun(_Fix(position, stamp), _FIRST_NOISE**2))
        self._before_burst: _Belief | None = None
        self._burst_began = self._stamp = stamp

    def update(self, position: Array, stamp: float, vehicle: Vector) -> None:
        """`stamp` must be later than the last."""
        if stamp - self._burst_began >= BURST:
            if stamp - self._stamp < BURST:  # an unbroken stream is thinned out
                return
            self._before_burst, self._burst_began = self._belief, stamp
        self._stamp, fix, before = stamp, _Fix(position, stamp), self._before_burst
        self._belief = before.updated(fix, vehicle) if before else _Belief(_Track.begun(fix, _FIRST_NOISE**2))

    def at(self, time: float) -> tuple[Array, Array]:
        """Its position and velocity. Both hold still for a subject that does, whatever the noise."""
        return self._belief.track.at(time), self._belief.track.steady_velocity

    @property
    def last_seen(self) -> Array:
        """Its position at the last update that was taken."""
        return self._belief.track.steady_position

    @property
    def is_holding(self) -> bool:
        """Whether the newest update waits to be confirmed."""
        return bool(self._belief.held)

    def unless_stray(self, time: float) -> Array | None:
        """Its position if the last update taken was a stray; None if that was no surprise."""
        return self._belief.fallback.at(time) if self._belief.fallback else None
