"""What a set of clips can do: say how well a path's postures join, and animate it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from camplan_ros.errors import CamplanError
from camplan_ros.files.document import reading
from camplan_ros.jit import Array
from camplan_ros.walkers.animation.bvh import read_bvh
from camplan_ros.walkers.animation.cleanup import plant_feet, sliding_speeds, smooth_joins
from camplan_ros.walkers.animation.cutting import cut_cycle, cut_standing
from camplan_ros.walkers.animation.cycle import Cycle, well_connectedness
from camplan_ros.walkers.animation.dodging import Distances, dodge_obstacles
from camplan_ros.walkers.animation.library import Library
from camplan_ros.walkers.animation.locomotion import WalkPath, blend
from camplan_ros.walkers.animation.rig import Rig

MAX_POSES = 5_000_000  # frames times joints: 18 minutes of a CMU skeleton at 120 Hz


@dataclass(frozen=True)
class ClipAnimation:
    bvh: bytes  # on the first clip's skeleton, at its rate and in its units
    times: Array  # (F,) s
    joints: Array  # (F, J, 3) in the world, End Sites included
    parents: Array  # (J,), -1 for the root
    notes: list[str]  # how the BVH maps to the world, which postures were made, and what could not be dodged
    foot_sliding: float  # mean m/s of a planted foot
    source_foot_sliding: float  # the same in the clips, those of standing apart


@dataclass(frozen=True)
class ClipSet:
    rig: Rig
    library: Library
    source_foot_sliding: float

    @classmethod
    def from_files(
        cls,
        clips: Sequence[tuple[str, Path]],
        metres_per_unit: float | None = None,
        heights: Mapping[str, float] | None = None,
    ) -> ClipSet:
        """From (posture, BVH file) pairs. The unit is the first clip's, and is inferred unless given.

        `heights` are a `Library`'s.
        """
        rig: Rig | None = None
        cycles: dict[str, list[Cycle]] = {}
        sliding: list[float] = []
        for posture, path in clips:
            with reading(path):
                bvh = read_bvh(path)
                rig = rig or Rig.of(path, bvh, metres_per_unit)
                clip = rig.adopt(bvh)
                if posture == "stand":
                    cycle = cut_standing(clip, bvh.frame_time)
                else:
                    cycle = cut_cycle(clip, bvh.frame_time, turning=posture == "turn")
                    sliding.append(_mean(sliding_speeds(clip, bvh.frame_time)))
                cycles.setdefault(posture, []).append(cycle)
        if rig is None:
            raise CamplanError("There is no clip to animate from. Give at least one.")
        return cls(rig, Library(cycles, heights or {}), _mean(np.array(sliding)))

    def speed_of(self, posture: str) -> float:
        """Its natural m/s, which is 0 for stand."""
        return (self.library.ladder if posture == "climb" else self.library[posture])[0].speed

    def height_of(self, posture: str) -> float:
        """The most that any joint is above the ground, in metres."""
        return max(cycle.height for cycle in self.library[posture])

    @property
    def stature(self) -> float:
        """The standing height of the skeleton, in metres."""
        return self.height_of("stand")

    @property
    def lower_body(self) -> tuple[float, float]:
        """Radius and height in metres of the cylinder round the active joints, all through a steady walk."""
        active = ~self.rig.skeleton.anatomy.reactive
        points = np.concatenate([cycle.motion.points[:, active] for cycle in self.library["walk"]])
        return float(np.linalg.norm(points[..., :2], axis=-1).max()), float(points[..., 2].max())

    def well_connectedness(self, stretches: Sequence[tuple[str, float]]) -> float:
        """Of the (posture, metres) along a path, in m²; lowest is best.

        A cycle loops with no seam, so only changes of posture count, and length buys nothing.
        """
        postures = groupby(posture for posture, _ in stretches)
        return well_connectedness([self.library[posture][0].motion.points for posture, _ in postures])

    def perform(self, path: WalkPath, distances: Distances | None = None) -> ClipAnimation:
        """`distances` takes (K, 3) points to their distances from obstacles, which the upper body avoids."""
        frame_time, parents = self.rig.frame_time, self.rig.skeleton.parents
        duration, longest = path.times[-1] - path.times[0], MAX_POSES / len(parents) * frame_time
        if duration > longest:
            raise CamplanError(
                f"The walk takes {duration:.0f} s, and the limit on the skeleton of {self.rig.source} is "
                f"{longest:.0f} s. Shorten the route, or give first a clip with a lower frame rate."
            )
        path = path.resampled(frame_time)
        blended = blend(self.library, path)
        motion = smooth_joins(plant_feet(blended, frame_time), blended.top_speeds, frame_time)
        notes = [self.rig.mapping, *blended.notes]
        if distances is not None:
            motion, failures = dodge_obstacles(
                motion, blended.headings, blended.on_hands < 0.01, frame_time, distances
            )
            if failures:
                moments = ", ".join(f"{time:.1f}" for time in path.times[failures])
                notes.append(f"No warp takes the upper body clear of an obstacle at {moments} s.")
        sliding = _mean(sliding_speeds(motion, frame_time))
        bvh = self.rig.write(motion)
        return ClipAnimation(
            bvh, path.times, motion.points, parents, notes, sliding, self.source_foot_sliding
        )


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0
