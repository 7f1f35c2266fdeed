"""The motion between knots: a quintic Hermite piece in the air, and a cubic one in the twist on wheels."""

from __future__ import annotations

from camplan_ros.geometry.hermite import interpolate
from camplan_ros.jit import Array, lean_kernel
from camplan_ros.motion.knots import Knot, flying, knot_at
from camplan_ros.motion.wheels import rolled, twist_curve


@lean_kernel
def between_knots(start: Knot, end: Knot, duration: float, time: float, wheeled: bool) -> Knot:
    if wheeled:
        return rolled(start, twist_curve(start, end, duration), time)
    position, velocity, acceleration = interpolate(start[:3], end[:3], duration, time)
    return flying(position, velocity, acceleration)


@lean_kernel
def sample(spline: Array, time: float, wheeled: bool) -> Knot:
    """The state at `time`. Outside the spline's times, its first or last knot holds."""
    if time <= spline[0, 0]:
        return knot_at(spline, 0)
    for index in range(1, len(spline)):
        began, ends = spline[index - 1, 0], spline[index, 0]
        if time < ends:
            start, end = knot_at(spline, index - 1), knot_at(spline, index)
            return between_knots(start, end, ends - began, time - began, wheeled)
    return knot_at(spline, len(spline) - 1)
