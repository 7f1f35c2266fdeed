"""How a wheeled base answers a twist: late, with less turn than it is told, and not at all to a small one.

All three are learnt from odometry. A pair here is the forward speed and the yaw rate, or their integrals.
"""

from __future__ import annotations

import math
from bisect import bisect
from dataclasses import replace

import numpy as np

from camplan_ros.jit import Array
from camplan_ros.state import VehicleState

_LAGS, _DELAYS = np.array([0.0, 0.1, 0.2, 0.4]), np.arange(0.0, 0.61, 0.04)  # seconds, of the models tried
_REMEMBERED, _WINDOW = 1.6, 0.2  # seconds: of commands; and over which motion is compared with them
_MOVING, _CONVINCING, _HORIZON = 0.015, 0.1, 2.0  # metres or radians in a window; and sums of their squares
_LEAST_GAIN, _TRUE_ENOUGH = 0.4, 0.93
_WIDEST_DEAD_BAND, _PROBING = (0.16, 0.5), (0.12, 0.4)  # a pair; and how fast a second it is sought
_STILL, _ANYTHING = (0.012, 0.035), (0.002, 0.005)  # pairs: as measured; and as wanted
_SMOOTHING, _PATIENCE, _FORGETTING = 0.15, 0.3, 300.0  # seconds

Pair = tuple[float, float]


class BaseResponse:
    """A delay and then a first-order lag, which together take `seconds`: the stated time, or a longer one."""

    def __init__(self, response_time: float) -> None:
        self.seconds, self.gain = float(response_time), 1.0
        lag = max(min(self.seconds, 0.1), self.seconds / 2)
        self._stated, self._lag = self.seconds, int(np.searchsorted(_LAGS, lag + 1e-9)) - 1
        self._times, self._answers = [0.0], [np.zeros((2, len(_LAGS), 2))]  # pairs and integrals, by lag
        self._sums = np.zeros((2, len(_DELAYS), len(_LAGS), 2))  # pairs of told², and of told times moved
        self._moved = np.zeros(2)  # a pair of moved²
        self.forget_the_pose()

    def forget_the_pose(self) -> None:
        self._compared: tuple[float, Array, Array] | None = (
            None  # when, x, y and yaw, and what each model had
        )

    def advance(self, seconds: float, sent: Pair) -> None:
        """The base has been `sent` this for some `seconds`."""
        if seconds > 0.0:
            rates, integrals = self._answers[-1]
            change = (sent - rates) * -np.expm1(-seconds / np.maximum(_LAGS, 1e-9))[:, None]
            travel = np.multiply(sent, seconds) - _LAGS[:, None] * change
            self._times.append(self._times[-1] + seconds)
            self._answers.append(np.array([rates + change, integrals + travel]))
        while len(self._times) > 2 and self._times[1] < self._times[-1] - _REMEMBERED:
            del self._times[0], self._answers[0]

    def corrected(self, state: VehicleState, age: float) -> VehicleState:
        """`state` has been carried forward by `age` seconds at the yaw rate that it had. It learns too."""
        pose = np.append((state.position - age * state.velocity)[:2], state.yaw - age * state.yaw_rate)
        self._learn(self._times[-1] - age, pose)
        (rate, turned), (old_rate, old_turned) = (self._answer(ago)[:, 1].tolist() for ago in (0.0, age))
        missed = self.gain * (turned - old_turned - old_rate * age)
        return replace(state, yaw=state.yaw + missed, yaw_rate=state.yaw_rate + self.gain * (rate - old_rate))

    def under_way(self) -> Pair:
        """The metres and radians that it has been sent, beyond what its present twist covers in `seconds`."""
        rates, integrals = self._answer(0.0)
        distance, turn = (self._answers[-1][1, 0] - integrals - self.seconds * rates).tolist()
        return distance, self.gain * turn

    def _answer(self, ago: float) -> Array:
        return self._undelayed(self._times[-1] - ago - self.seconds + _LAGS[self._lag])[:, self._lag]

    def _undelayed(self, time: float) -> Array:
        times, answers, after = self._times, self._answers, bisect(self._times, time)
        if not 0 < after < len(times):
            return answers[min(after, len(times) - 1)]
        share = (time - times[after - 1]) / (times[after] - times[after - 1])
        return answers[after - 1] + share * (answers[after] - answers[after - 1])

    def _learn(self, time: float, pose: Array) -> None:
        """By least squares for each model. A base that stands says nothing: it may be stuck."""
        if self._compared and time < self._compared[0] + _WINDOW:
            return
        models = np.array([self._undelayed(time - delay)[1] for delay in _DELAYS.tolist()])
        last, self._compared = self._compared, (time, pose, models)
        if not last or time > last[0] + 2 * _WINDOW:
            return
        (x, y, turn), yaw = pose - last[1], last[1][2]
        turn = math.remainder(turn, math.tau)
        moved = np.array([x * math.cos(yaw + turn / 2) + y * math.sin(yaw + turn / 2), turn])
        counts = np.abs(moved) > _MOVING
        told, moved = (models - last[2]) * counts, moved * counts
        kept = np.exp(-(moved**2) / _HORIZON)
        self._sums, self._moved = kept * self._sums + (told**2, told * moved), kept * self._moved + moved**2
        if counts.any() and self._moved.sum() > _CONVINCING:
            self._take_the_best()

    def _take_the_best(self) -> None:
        gains = np.maximum(self._sums[1], 0.0) / (self._sums[0] + 1e-9)
        each = self._moved - gains * self._sums[1]
        misfits, total = each.sum(axis=2), self._moved.sum()
        present = int(np.abs(_DELAYS + _LAGS[self._lag] - self.seconds).argmin()), self._lag
        allowed = np.where(_DELAYS[:, None] + _LAGS > self._stated - 0.03, misfits, np.inf)
        best = divmod(int(allowed.argmin()), len(_LAGS))
        if allowed[best] < min(0.5 * misfits[present] - 0.002 * total, 0.2 * total):
            self._lag, self.seconds, present = best[1], float(_DELAYS[best[0]] + _LAGS[best[1]]), best
        if self._moved[1] > _CONVINCING and each[present][1] < 0.2 * self._moved[1]:
            gain = float(gains[present][1])
            self.gain = 1.0 if gain > _TRUE_ENOUGH else max(gain, _LEAST_GAIN)


class DeadBand:
    """Raises a twist that the base ignores until it moves, and from then on sends none that is smaller."""

    def __init__(self) -> None:
        self._least, self._measured, self._wanted, self._ignored_for = [0.0, 0.0], (0.0, 0.0), (0.0, 0.0), 0.0

    def learn(self, seconds: float, measured: Pair, response_time: float) -> None:
        share = min(seconds / _SMOOTHING, 1.0)
        speed, rate = (old + share * (new - old) for old, new in zip(self._measured, measured, strict=True))
        axis, self._measured = _leading(self._wanted), (speed, rate)
        wanted, least = abs(self._wanted[axis]), self._least
        is_ignored = wanted > _ANYTHING[axis] and abs(speed) < _STILL[0] and abs(rate) < _STILL[1]
        self._ignored_for = self._ignored_for + seconds if is_ignored else 0.0
        least[axis] *= math.exp(-seconds / _FORGETTING)
        if self._ignored_for > response_time + _PATIENCE:
            least[axis] = max(least[axis], wanted) + _PROBING[axis] * seconds
            if least[axis] >= _WIDEST_DEAD_BAND[axis]:  # It is stuck, or switched off.
                least[axis] = 0.0

    def factor(self, wanted: Pair) -> float:
        """By which to multiply the whole twist, so that its curve stays."""
        self._wanted, axis = wanted, _leading(wanted)
        size = abs(wanted[axis])
        return max(self._least[axis] / size, 1.0) if size > _ANYTHING[axis] else 1.0


def _leading(pair: Pair) -> int:
    return int(abs(pair[1]) / _WIDEST_DEAD_BAND[1] > abs(pair[0]) / _WIDEST_DEAD_BAND[0])
