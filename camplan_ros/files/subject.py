"""The figure that a scene's vehicle follows. Metres and seconds, in the world frame."""

from __future__ import annotations

from dataclasses import dataclass

from camplan_ros.files.obstacles import THINNEST, Numbers, SceneGround
from camplan_ros.files.section import Section
from camplan_ros.files.tum import TimedPath, TimedPathFiles

MAX_WAYPOINTS = 1_000

_KEYS = ("waypoints", "path", "speed", "height", "radius", "rate", "latency", "noise")


@dataclass(frozen=True)
class SceneSubject:
    """An upright cylinder that walks on the ground through (x, y) `waypoints`, or its feet along a `track`.

    Its middle is reported `rate` times a second, `latency` late, with `noise` as each axis's deviation.
    """

    waypoints: tuple[Numbers, ...]
    speed: float = 1.4
    height: float = 1.8
    radius: float = 0.25
    rate: float = 10.0
    latency: float = 0.05
    noise: float = 0.05
    track: TimedPath | None = None

    def middle_over(self, place: Numbers, ground: SceneGround | None) -> Numbers:
        x, y = place
        return x, y, (ground.height_at(x) if ground else 0.0) + self.height / 2

    def last_middle(self, ground: SceneGround | None) -> Numbers:
        if self.track is None:
            return self.middle_over(self.waypoints[-1], ground)
        x, y, z = self.track.axes[:, -1].tolist()
        return x, y, z + self.height / 2


def parse_subject(scene: Section, tracks: TimedPathFiles) -> SceneSubject | None:
    if "subject" not in scene.values:
        return None
    if "goal" in scene.values:
        scene.refuse("goal", "left out of a scene that has a `subject`")
    subject = scene.section("subject", _KEYS)
    track = _parse_track(subject, tracks)
    return SceneSubject(
        waypoints=() if track else _parse_waypoints(subject),
        speed=track.top_speed if track else subject.number("speed", SceneSubject.speed, low=0.1, high=30),
        height=subject.number("height", SceneSubject.height, low=THINNEST, high=100),
        radius=subject.number("radius", SceneSubject.radius, low=THINNEST, high=10),
        rate=subject.number("rate", SceneSubject.rate, low=0.1, high=100),
        latency=subject.number("latency", SceneSubject.latency, low=0, high=2),
        noise=subject.number("noise", SceneSubject.noise, low=0, high=10),
        track=track,
    )


def _parse_track(subject: Section, tracks: TimedPathFiles) -> TimedPath | None:
    if "path" not in subject.values:
        return None
    for key in ("waypoints", "speed"):
        if key in subject.values:
            subject.refuse(key, "left out beside a `path`, which has its own places and times")
    return tracks.named_in(subject)


def _parse_waypoints(subject: Section) -> tuple[Numbers, ...]:
    entries = subject.values.get("waypoints")
    if not isinstance(entries, (list, tuple)) or not 1 <= len(entries) <= MAX_WAYPOINTS:
        subject.refuse("waypoints", f"a list of 1 to {MAX_WAYPOINTS:,} places, as in [[4, 0], [20, 5]]")
    named = {f"waypoints[{index}]": entry for index, entry in enumerate(entries)}
    places = Section(named, "subject", tuple(named))
    return tuple(places.numbers(name, "x, y") for name in named)
