"""The thesis's four scenes, filmed by its own algorithm and by the default one."""

from __future__ import annotations

import gc
from dataclasses import replace
from typing import NamedTuple

import click
import numpy as np

from camplan_ros import Config
from camplan_ros.sim.camera_runs import film
from camplan_ros.sim.thesis_scenes import THESIS_SCENES, thesis_scene

AIM_MS = 5
HEADER = "scene     finder      in view   cuts  inside  off by m  p50 ms  worst ms  worst CPU ms"


class Figures(NamedTuple):
    in_view: float
    cuts: int
    frames_inside: int
    distance_error: float
    median_ms: float
    worst_ms: float
    worst_cpu_ms: float


def measure(name: str, finder: str, seeds: range) -> Figures:
    films = []
    for seed in seeds:
        scene = thesis_scene(name, seed)
        config = Config.from_dict(scene.config.to_dict() | {"planner.finder": finder})
        films.append(film(replace(scene, config=config)))
        gc.freeze()  # or else a frame would pay for collecting among the benchmark's own records
    wall, cpu = (
        1e3 * np.array([(frame.seconds, frame.cpu_seconds) for each in films for frame in each.frames]).T
    )
    return Figures(
        float(np.mean([each.in_view for each in films])),
        sum(each.cuts for each in films),
        sum(each.frames_inside for each in films),
        float(np.mean([each.distance_error for each in films])),
        float(np.median(wall)),
        wall.max(),
        cpu.max(),
    )


def shortfalls(thesis: Figures, ours: Figures) -> list[str]:
    failed = {
        "less in view": ours.in_view < thesis.in_view,
        "more hits": ours.cuts + ours.frames_inside > thesis.cuts + thesis.frames_inside,
        f"a frame over {AIM_MS} ms": ours.worst_ms > AIM_MS,
    }
    return [what for what, so in failed.items() if so]


@click.command(help=__doc__)
@click.option("--seeds", type=click.IntRange(1), default=10, show_default=True, help="Films of each scene.")
@click.option("--first-seed", type=click.IntRange(0), default=0, show_default=True)
def main(seeds: int, first_seed: int) -> None:
    measure("thesis-4", "dependable", range(1))  # warm-up
    print(HEADER)
    missed = []
    for name in THESIS_SCENES:
        both = {f: measure(name, f, range(first_seed, first_seed + seeds)) for f in ("thesis", "dependable")}
        for finder, figures in both.items():
            print("{:<10}{:<11}{:8.1%}{:7}{:8}{:10.1f}{:8.2f}{:10.2f}{:14.2f}".format(name, finder, *figures))
        missed += [f"{name}: {what}" for what in shortfalls(*both.values())]
    print(f"The aim is as much in view as the thesis, no more hits, and no frame over {AIM_MS} ms.")
    print(f"Missed in {'; '.join(missed)}." if missed else "It is met in each scene.")


if __name__ == "__main__":
    main()
