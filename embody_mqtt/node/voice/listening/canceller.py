"""Takes the node's own voice out of the microphone's sound."""

import numpy as np

from embody_mqtt.node.voice.listening.microphone import Resampler
from embody_mqtt.node.voice.listening.recording import BLOCK, BLOCK_SECONDS, RATE, Samples

# A fresh canceller lets echo through until it has learnt the room.
_LEARNING_SECONDS = 1.5
_RINGING_BLOCKS = 15
# What was played must reach the canceller before its echo does, so it may not pile up.
_BACKLOG = 4 * BLOCK


class Canceller:
    """It rests while nothing is played, and keeps what it has learnt. For one thread."""

    def __init__(self) -> None:
        from pywebrtc_audio import EchoCanceller

        self._canceller = EchoCanceller(RATE)
        self._played: Samples = np.zeros(0, np.float32)
        self._resampler = Resampler(RATE)
        self._ringing = 0
        self._learnt = 0.0

    @property
    def has_learnt(self) -> bool:
        return self._learnt >= _LEARNING_SECONDS

    def note_played(self, samples: Samples, rate: int) -> None:
        if not self._ringing and not samples.any():
            return
        if rate != self._resampler.rate:
            self._resampler = Resampler(rate)
        self._played = np.concatenate([self._played, self._resampler.convert(samples)])[-_BACKLOG:]
        if samples.any():
            self._ringing = _RINGING_BLOCKS

    def clean(self, block: Samples) -> Samples:
        if not self._ringing:
            return block
        self._ringing -= 1
        played = np.zeros(BLOCK, np.float32)
        if len(self._played) >= BLOCK:
            played, self._played = self._played[:BLOCK], self._played[BLOCK:]
            self._learnt += BLOCK_SECONDS * bool(played.any())
        return self._canceller.process(block, played)
