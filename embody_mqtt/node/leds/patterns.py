"""How each style moves. Light here is as the eye takes it: gamma comes last."""

from collections.abc import Callable
from functools import cache
from math import cos, pi
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# A value for each pixel, or a row of red, green and blue for each. All from 0 to 1.
Light = NDArray[np.float64]
Colour = tuple[float, float, float]


class Pattern(NamedTuple):
    style: str
    colour: Colour
    # A share of the LEDs' full power.
    power: float
    # Seconds for one round of the motion.
    period: float
    # How much of the strip a `bar` fills.
    share: float = 1


@cache
def places(count: int) -> Light:
    return (np.arange(count) + 0.5) / count


def _swell(phase: float) -> float:
    return 0.5 - 0.5 * cos(2 * pi * phase)


def _comet(place: Light, phase: float) -> Light:
    behind = (phase - place) % 1
    # The head fades in over one pixel, so that it glides and does not step.
    return 0.18 + 0.82 * np.minimum(behind * len(place), 1) * (1 - behind) ** 3


def _from_the_middle(place: Light, reach: float) -> Light:
    return np.clip((reach - np.abs(2 * place - 1)) * 4 + 0.5, 0, 1)


def _bar(place: Light, share: float) -> Light:
    # The first pixel stays lit to the end, and the last one of the bar fades as its time runs out.
    return np.clip(max(share * len(place), 1) - np.arange(len(place)), 0, 1)


# Each takes the pixels' places, the phase and the loudness.
_SHADES: dict[str, Callable[[Light, float, float], Light | float]] = {
    "solid": lambda place, phase, level: 1.0,
    "breathing": lambda place, phase, level: 0.45 + 0.55 * _swell(phase),
    "flow": lambda place, phase, level: _comet(place, phase),
    "flow_reverse": lambda place, phase, level: _comet(1 - place, phase),
    "chase": lambda place, phase, level: 0.6 + 0.4 * np.cos(2 * pi * (3 * place - phase)),
    "pulse": lambda place, phase, level: 0.3 + 0.7 * level,
    "level": lambda place, phase, level: 0.3 + 0.7 * _from_the_middle(place, 0.15 + level),
    "beacon": lambda place, phase, level: np.where(place < 0.5, _swell(phase), 1 - _swell(phase)),
    "blink": lambda place, phase, level: 1.0 if phase < 0.15 or 0.3 < phase < 0.45 else 0.15,
    "ends": lambda place, phase, level: (np.abs(2 * place - 1) > 1 - 2 / len(place)).astype(float),
    "ring": lambda place, phase, level: 0.1 + 0.9 * _from_the_middle(place, 1.4 * _swell(phase) - 0.2),
    "twinkle": lambda place, phase, level: np.cos(pi * (place * len(place) * 0.382 + phase)) ** 24,
}
# Each gives the pixels' hues.
_HUES: dict[str, Callable[[Light, float], Light]] = {
    "rainbow": lambda place, phase: place - phase,
    "rainbow_reverse": lambda place, phase: place + phase,
    "hue_cycle": lambda place, phase: 0 * place + phase,
}
STILL_STYLES = ("solid", "ends", "bar")
TIMELESS_STYLES = (*STILL_STYLES, "pulse", "level")
PERIODS = {
    "breathing": 4.2,
    "flow": 1.4,
    "flow_reverse": 1.4,
    "chase": 0.7,
    "beacon": 1.2,
    "blink": 1.0,
    "ring": 0.8,
}
SLOW_PERIOD = 6.0


def draw(pattern: Pattern, count: int, seconds: float, level: float) -> Light:
    place, phase = places(count), seconds / pattern.period % 1
    if hues := _HUES.get(pattern.style):
        around = (hues(place, phase)[:, None] * 6 + (0, 4, 2)) % 6
        return np.asarray(np.clip(np.abs(around - 3) - 1, 0, 1))
    shade = (
        _bar(place, pattern.share) if pattern.style == "bar" else _SHADES[pattern.style](place, phase, level)
    )
    return np.multiply.outer(np.full(count, shade) if isinstance(shade, float) else shade, pattern.colour)


def ripple(count: int, progress: float) -> Light:
    """A ring that runs from the middle to the ends, as a share of white for each pixel."""
    distance = np.abs(np.abs(2 * places(count) - 1) - 1.3 * progress)
    return np.asarray(np.clip(1 - 3 * distance, 0, 1)[:, None] * (1 - progress / 2))
