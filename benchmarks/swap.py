"""Eight vehicles swap places across a circle, knowing each other only by the intents that they share."""

from __future__ import annotations

import argparse
import math
from itertools import permutations

import numpy as np
from scipy.spatial.distance import pdist
from tqdm import tqdm

from camplan_ros import Navigator, Status
from camplan_ros.files.scene import Scene
from camplan_ros.sim.simulation import Simulation

VEHICLES, CIRCLE, RADIUS = 8, 6.0, 0.3
SHARE_EVERY = 5  # ticks, and so 10 Hz; each intent arrives one such period late
PARAMETERS = {"sensor.required": False, "perception.clusterer": "numba", "fence.min_z": 1, "fence.max_z": 3}


def swap(seed: int) -> tuple[float, float]:
    """The seconds until all have arrived, inf if they do not; and the least gap between two, in metres."""
    rng = np.random.default_rng(seed)
    angles = np.arange(VEHICLES) * math.tau / VEHICLES + rng.normal(0, 0.03, VEHICLES)
    starts = np.column_stack([CIRCLE * np.cos(angles), CIRCLE * np.sin(angles), np.full(VEHICLES, 2.0)])
    ends = zip(starts.tolist(), np.roll(starts, VEHICLES // 2, axis=0).tolist(), strict=True)
    scenes = [
        Scene.from_dict({"start": start, "goal": goal, "parameters": PARAMETERS}) for start, goal in ends
    ]
    simulations, navigators = [Simulation(scene) for scene in scenes], [Navigator(s.config) for s in scenes]
    for navigator, scene in zip(navigators, scenes, strict=True):
        navigator.set_target(scene.goal, 0.0)
    gap, intents = math.inf, []
    for tick in range(40 * 50):
        statuses = set()
        for simulation, navigator in zip(simulations, navigators, strict=True):
            setpoint = navigator.step(simulation.odometry(), simulation.time)
            simulation.advance(setpoint)
            statuses.add(setpoint.status)
        gap = min(gap, pdist([simulation.vehicle.position for simulation in simulations]).min() - 2 * RADIUS)
        if statuses == {Status.ARRIVED}:
            return simulations[0].time, gap
        if tick % SHARE_EVERY == 0:
            for sender, receiver in permutations(range(len(intents)), 2):
                navigators[receiver].observe_peer(str(sender), *intents[sender], RADIUS)
            intents = [navigator.intent() for navigator in navigators]
    return math.inf, gap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    times, gaps = np.array([swap(seed) for seed in tqdm(range(parser.parse_args().runs), disable=None)]).T
    passed = np.isfinite(times) & (gaps > 0)
    print(f"{passed.sum()} of {len(passed)} runs ended with all arrived and no contact.")
    print(f"Median time {np.median(times):.1f} s; least gap {gaps.min():.2f} m.")
    raise SystemExit(not passed.all())


if __name__ == "__main__":
    main()
