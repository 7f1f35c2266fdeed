"""The weather of a scene. Metres and seconds, in the world frame."""

from __future__ import annotations

import math
from dataclasses import dataclass

from camplan_ros.config.section import Section
from camplan_ros.files.obstacles import Numbers

MAX_GUSTS = 100
STRONGEST = 50.0  # m/s along an axis
USUAL_TURBULENCE = 0.2  # of the wind's speed, as the Dryden model has it near the ground


@dataclass(frozen=True)
class Particles:
    """Rain or dust. In open air a `share` of the beams return from it, at `range` on average."""

    share: float
    range: float


@dataclass(frozen=True)
class Puddles:
    """About `size` across, they `cover` a share of the level ground. A share of beams is `mirrored`."""

    cover: float = 0.3
    size: float = 2.0
    mirrored: float = 0.7


@dataclass(frozen=True)
class Gust:
    """From `time`, it swells to `velocity` and dies away within `duration`."""

    time: float
    duration: float
    velocity: Numbers


@dataclass(frozen=True)
class Wind:
    """`turbulence` is the standard deviation of each level part of the air's `velocity`."""

    velocity: Numbers = (0.0, 0.0, 0.0)
    turbulence: float = 0.0
    gusts: tuple[Gust, ...] = ()


@dataclass(frozen=True)
class Weather:
    particles: tuple[Particles, ...] = ()
    puddles: Puddles | None = None
    wind: Wind | None = None


_PARTICLES = {"rain": Particles(0.003, 2.5), "dust": Particles(0.005, 1.5)}


def parse_weather(scene: Section) -> Weather:
    weather = scene.section("weather", (*_PARTICLES, "puddles", "wind"))
    return Weather(
        particles=tuple(_parse_particles(weather, key) for key in _PARTICLES if key in weather.values),
        puddles=_parse_puddles(weather) if "puddles" in weather.values else None,
        wind=_parse_wind(weather) if "wind" in weather.values else None,
    )


def _parse_particles(weather: Section, key: str) -> Particles:
    particles, usual = weather.section(key, ("share", "range")), _PARTICLES[key]
    return Particles(
        share=particles.number("share", usual.share, low=0, high=1),
        range=particles.number("range", usual.range, low=0.1, high=50),
    )


def _parse_puddles(weather: Section) -> Puddles:
    puddles = weather.section("puddles", tuple(vars(Puddles())))
    return Puddles(
        cover=puddles.number("cover", Puddles.cover, low=0, high=1),
        size=puddles.number("size", Puddles.size, low=0.1, high=50),
        mirrored=puddles.number("mirrored", Puddles.mirrored, low=0, high=1),
    )


def _parse_wind(weather: Section) -> Wind:
    wind = weather.section("wind", tuple(vars(Wind())))
    velocity = wind.numbers("velocity", "vx, vy, vz", Wind.velocity, low=-STRONGEST, high=STRONGEST)
    return Wind(
        velocity=velocity,
        turbulence=wind.number("turbulence", USUAL_TURBULENCE * math.hypot(*velocity), low=0, high=20),
        gusts=tuple(map(_parse_gust, wind.sections("gusts", ("time", "duration", "velocity"), MAX_GUSTS))),
    )


def _parse_gust(gust: Section) -> Gust:
    return Gust(
        time=gust.number("time", low=0, high=3600),
        duration=gust.number("duration", 2, low=0.1, high=3600),
        velocity=gust.numbers("velocity", "vx, vy, vz", low=-STRONGEST, high=STRONGEST),
    )
