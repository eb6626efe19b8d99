"""The sound that says that a room listens."""

from functools import cache

import numpy as np

from embody_mqtt.audio.clips import STEP_SECONDS, Clip

# Two rising notes, over before most people have begun to speak.
_NOTES_HERTZ = (880, 1320)
_NOTE_SECONDS = 0.06
_LOUDNESS = 0.2


@cache
def chime(rate: int) -> Clip:
    times = np.arange(round(rate * _NOTE_SECONDS)) / rate
    notes = [np.sin(2 * np.pi * hertz * times) * np.hanning(len(times)) for hertz in _NOTES_HERTZ]
    closed_mouth = (0.0,) * round(len(notes) * _NOTE_SECONDS / STEP_SECONDS)
    return Clip((np.concatenate(notes) * _LOUDNESS).astype(np.float32), closed_mouth)
