"""From a scene and a time to the bytes of one frame. No I/O, and no clock."""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import inf, log10, sin
from typing import Self

import numpy as np

from embody_mqtt.node.leds.looks import DARK
from embody_mqtt.node.leds.patterns import STILL_STYLES, TIMELESS_STYLES, Light, Pattern, draw, ripple
from embody_mqtt.protocol.node import Level

GAMMA = 2.2
FADE_SECONDS = 0.3
FLOURISH_SECONDS = 0.8
# A fade starts this far in, so that its very first frame shows the change.
_HEAD_START_SECONDS = 0.04
_STEPS_A_SECOND = 120
_LEVELS = 64
_READING_SECONDS = 0.3
_QUIETEST_DECIBELS = -50
_LOUDEST_DECIBELS = -15


def _steady(pattern: Pattern, count: int, seconds: float, level: float, is_speaking: bool) -> Light:
    swell = 0.5 + 0.5 * level if is_speaking and pattern.style != "pulse" else 1
    return draw(pattern, count, seconds, level) * float(swell * pattern.power ** (1 / GAMMA))


def _as_bytes(light: Light) -> bytes:
    # Rounded generously, so that a dim look at night is dim and not dark.
    return (light**GAMMA * 255 + 0.75).astype(np.uint8).tobytes()


@lru_cache(maxsize=1024)
def _steady_frame(pattern: Pattern, count: int, step: int, level: int, is_speaking: bool) -> bytes:
    """A look repeats itself, so each of its frames is drawn only once."""
    return _as_bytes(_steady(pattern, count, step / _STEPS_A_SECOND, level / _LEVELS, is_speaking))


@dataclass(frozen=True, eq=False)
class Scene:
    count: int
    pattern: Pattern = DARK
    changed_at: float = -inf
    # What was showing at the change.
    before: Light | None = None
    touched_at: float = -inf
    # Stretches of speech, each with the time at which it starts. None until there has been any.
    speech: tuple[tuple[float, Level], ...] | None = None
    is_speaking: bool = False
    microphone: tuple[float, float] = (-inf, 0)

    def showing(self, pattern: Pattern, now: float, *, is_speaking: bool = False) -> Self:
        scene = replace(
            self, is_speaking=is_speaking, speech=self.speech if is_speaking or not self.is_speaking else None
        )
        if pattern == self.pattern:
            return scene
        return replace(scene, pattern=pattern, changed_at=now, before=self._light(now))

    def hearing(self, level: Level, now: float) -> Self:
        if level.rms is not None:
            decibels = 20 * log10(max(level.rms, 1e-6))
            share = (decibels - _QUIETEST_DECIBELS) / (_LOUDEST_DECIBELS - _QUIETEST_DECIBELS)
            return replace(self, microphone=(now, min(1, max(0, share))))
        if level.stop:
            return replace(self, speech=())
        to_come = [
            (at, each) for at, each in self.speech or () if at + each.step * len(each.mouth or ()) > now
        ]
        return replace(self, speech=(*to_come[-64:], (now + level.delay, level)))

    def is_still(self, now: float) -> bool:
        return self._has_settled(now) and self.pattern.style in STILL_STYLES and not self.is_speaking

    def frame(self, now: float) -> bytes:
        """Red, green and blue for each pixel, in visual order."""
        if not self._has_settled(now):
            return _as_bytes(self._light(now))
        pattern = self.pattern
        step = 0 if pattern.style in TIMELESS_STYLES else int(now % pattern.period * _STEPS_A_SECOND)
        level = round(self._level(now) * _LEVELS)
        return _steady_frame(pattern, self.count, step, level, self.is_speaking)

    def _has_settled(self, now: float) -> bool:
        return now >= self.changed_at + FADE_SECONDS and now >= self.touched_at + FLOURISH_SECONDS

    def _light(self, now: float) -> Light:
        light = _steady(self.pattern, self.count, now, self._level(now), self.is_speaking)
        if now < self.touched_at + FLOURISH_SECONDS:
            white = self.pattern.power ** (1 / GAMMA)
            light += (white - light) * ripple(self.count, (now - self.touched_at) / FLOURISH_SECONDS)
        faded = (now - self.changed_at + _HEAD_START_SECONDS) / FADE_SECONDS
        return light if faded >= 1 or self.before is None else self.before + (light - self.before) * faded

    def _level(self, now: float) -> float:
        if not self.is_speaking:
            heard_at, share = self.microphone
            return max(0.0, share * (1 - (now - heard_at) / _READING_SECONDS)) if share else 0.0
        if self.speech is None:
            # Nothing here has a voice, so mime one.
            return 0.5 + 0.3 * sin(17 * now) + 0.2 * sin(7 * now)
        for starts_at, level in self.speech:
            if level.mouth and 0 <= (step := (now - starts_at) / level.step) < len(level.mouth):
                return float(level.mouth[int(step)])
        return 0.0
