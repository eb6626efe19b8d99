"""The tones that say that a room listens, and that a timer is up."""

from functools import cache

import numpy as np

from embody_mqtt.audio.clips import STEP_SECONDS, Clip

# Two rising notes, over before most people have begun to speak.
_NOTES_HERTZ = (880, 1320)
_NOTE_SECONDS = 0.06
_LOUDNESS = 0.2
# A bell's three notes, twice. They are high enough for a small speaker, and for a noisy kitchen.
_RING_HERTZ = (1047, 1319, 1568) * 2
_RING_NOTE_SECONDS = 0.2
_RING_LOUDNESS = 0.6


@cache
def chime(rate: int) -> Clip:
    times = np.arange(round(rate * _NOTE_SECONDS)) / rate
    notes = [np.sin(2 * np.pi * hertz * times) * np.hanning(len(times)) for hertz in _NOTES_HERTZ]
    closed_mouth = (0.0,) * round(len(notes) * _NOTE_SECONDS / STEP_SECONDS)
    return Clip((np.concatenate(notes) * _LOUDNESS).astype(np.float32), closed_mouth)


@cache
def ring_tone(rate: int) -> Clip:
    times = np.arange(round(rate * _RING_NOTE_SECONDS)) / rate
    # Struck, and then fading to nothing, so that no note clicks.
    envelope = np.minimum(times / 0.004, 1) * (1 - times / _RING_NOTE_SECONDS) ** 1.5
    notes = [np.sin(2 * np.pi * hertz * times) * envelope for hertz in _RING_HERTZ]
    closed_mouth = (0.0,) * round(len(notes) * _RING_NOTE_SECONDS / STEP_SECONDS)
    return Clip((np.concatenate(notes) * _RING_LOUDNESS).astype(np.float32), closed_mouth)
