"""The microphone's level, for whoever watches it."""

import numpy as np

from embody_mqtt.audio.samples import Samples
from embody_mqtt.protocol.node import Level

_BLOCKS_A_LEVEL = 2


def loudness(samples: Samples) -> float:
    return float(np.sqrt(np.mean(np.square(samples))))


class LevelMeter:
    def __init__(self) -> None:
        self._blocks: list[Samples] = []

    def add(self, samples: Samples) -> Level | None:
        self._blocks.append(samples)
        if len(self._blocks) < _BLOCKS_A_LEVEL:
            return None
        sound, self._blocks = np.concatenate(self._blocks), []
        return Level(rms=round(loudness(sound), 4), peak=round(float(np.abs(sound).max()), 4))
