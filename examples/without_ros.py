"""Flies round a pole with the library alone. Put your own sensor and vehicle in place of these.

python3 examples/without_ros.py
"""

import numpy as np

from camplan_ros import Config, Navigator, VehicleState

RATE = 50  # ticks a second, as control.rate has it by default
POLE, POLE_RADIUS = np.array([4.0, 0.0]), 0.3
GOAL = (8.0, 0.0, 1.5)


def scan(position: np.ndarray) -> np.ndarray:
    """The pole's near side, as (N, 3) points from a level sensor at `position` that looks along x."""
    angle, z = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 2 * np.pi, 60), np.linspace(-3, 6, 180)))
    outward = np.column_stack([np.cos(angle), np.sin(angle)])
    points = np.column_stack([POLE + POLE_RADIUS * outward, z]) - position
    return points[(points[:, :2] * outward).sum(axis=1) < 0]


def main() -> None:
    navigator = Navigator(Config.from_dict({"vehicle": {"radius": 0.3, "max_speed": 2.0}}))
    navigator.set_target(GOAL, stamp=0.0)
    state = VehicleState(position=np.array([0.0, 0.0, 1.5]), velocity=np.zeros(3))
    nearest = np.inf
    for tick in range(60 * RATE):
        now = tick / RATE
        if tick % 5 == 0:
            world_from_sensor = np.eye(4)
            world_from_sensor[:3, 3] = state.position
            navigator.observe(scan(state.position), world_from_sensor, now)
        setpoint = navigator.step(state, now)
        # This vehicle follows perfectly.
        state = VehicleState(setpoint.position, setpoint.velocity, setpoint.yaw, setpoint.yaw_rate)
        nearest = min(nearest, np.linalg.norm(state.position[:2] - POLE) - POLE_RADIUS)
        if setpoint.finished:
            break
    print(f"{setpoint.status.name} after {now:.1f} s, having kept {nearest:.2f} m from the pole.")


if __name__ == "__main__":
    main()
