"""The covariance of a constant-velocity Kalman filter, along one axis.

It is the variance of the position, the covariance, and the variance of the velocity.
"""

from __future__ import annotations

from camplan_ros.jit import lean_kernel

Covariance = tuple[float, float, float]


@lean_kernel
def predicted(covariance: Covariance, seconds: float, noise: float) -> Covariance:
    """`noise` is the variance that the velocity gains in those `seconds`."""
    position, cross, velocity = covariance
    position += seconds * (2 * cross + seconds * (velocity + noise / 3))
    return position, cross + seconds * (velocity + noise / 2), velocity + noise


@lean_kernel
def corrected(covariance: Covariance, variance: float) -> tuple[Covariance, float, float]:
    """After a measurement of the position with this `variance`; and the gains on position and velocity."""
    position, cross, velocity = covariance
    position_gain, velocity_gain = position / (position + variance), cross / (position + variance)
    after = position * (1 - position_gain), cross * (1 - position_gain), velocity - velocity_gain * cross
    return after, position_gain, velocity_gain
