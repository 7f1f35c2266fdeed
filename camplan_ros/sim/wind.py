"""The air that a drone flies in. Metres and seconds, in the world frame."""

from __future__ import annotations

import math

import numpy as np

from camplan_ros.files.weather import Wind
from camplan_ros.jit import Array

# The Dryden model at a height of 2 m, along x, y and z.
_EDDIES = np.array([15.0, 15.0, 2.0])  # metres
_STRENGTHS = np.array([1.0, 1.0, 0.5])
_CALMEST = 1.0  # m/s at which eddies pass a vehicle in still air
_WAVES = 64
_LINEAR_DRAG = 0.15  # 1/s: PX4's default EKF2_MCOEF
_SQUARE_DRAG = 1.225 / (2 * 100.0)  # 1/m: from the density of air, and PX4's default EKF2_BCOEF_X


class Air:
    """The same at every place. Its turbulence is a sum of seeded waves, so it is a function of time alone."""

    def __init__(self, wind: Wind, random: np.random.Generator) -> None:
        self._wind = wind
        corners = max(math.hypot(*wind.velocity), _CALMEST) / _EDDIES
        # Waves of equal power, one from each equal part of a first-order spectrum.
        quantiles = (np.arange(_WAVES)[:, None] + random.random((_WAVES, 3))) / _WAVES
        self._frequencies = corners * np.tan(quantiles * math.pi / 2)
        self._phases = random.uniform(0, math.tau, (_WAVES, 3))
        self._amplitudes = wind.turbulence * _STRENGTHS * math.sqrt(2 / _WAVES)

    def velocity_at(self, time: float) -> Array:
        waves = np.sin(self._frequencies * time + self._phases).sum(axis=0)
        velocity = self._wind.velocity + self._amplitudes * waves
        for gust in self._wind.gusts:
            if 0 < (share := (time - gust.time) / gust.duration) < 1:
                velocity += np.multiply(gust.velocity, math.sin(math.pi * share) ** 2)
        return velocity

    def drag_on(self, velocity: Array, time: float) -> Array:
        """The acceleration that it gives a small multirotor which moves at `velocity`."""
        flow = self.velocity_at(time) - velocity
        return flow * (_LINEAR_DRAG + _SQUARE_DRAG * math.hypot(*flow))
