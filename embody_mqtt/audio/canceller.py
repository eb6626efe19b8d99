"""Takes the node's own voice out of the microphone's sound."""

from embody_mqtt.audio.blocks import Resampler
from embody_mqtt.audio.reference import Reference
from embody_mqtt.audio.samples import BLOCK_SECONDS, RATE, Samples

# A fresh canceller lets echo through until it has learnt the room.
_LEARNING_SECONDS = 1.5
_RINGING_BLOCKS = 15


class Canceller:
    """It rests while nothing is played, and keeps what it has learnt. For one thread."""

    def __init__(self) -> None:
        from pywebrtc_audio import EchoCanceller

        self._canceller = EchoCanceller(RATE)
        self._reference = Reference()
        self._resampler = Resampler(RATE)
        self._ringing = 0
        self._learnt = 0.0

    @property
    def is_reliable(self) -> bool:
        """Whether speech in the cleaned sound can be taken for a person's."""
        return self._learnt >= _LEARNING_SECONDS and self._reference.is_in_step

    def rest(self) -> None:
        """For a break in the microphone's sound."""
        self._ringing, self._reference = 0, Reference()

    def note_played(self, samples: Samples, rate: int) -> None:
        if samples.any():
            self._ringing = _RINGING_BLOCKS
        if self._ringing:
            if rate != self._resampler.rate:
                self._resampler = Resampler(rate)
            self._reference.add(self._resampler.convert(samples))

    def clean(self, block: Samples) -> Samples:
        if not self._ringing:
            return block
        played = self._reference.match(block)
        self._learnt += BLOCK_SECONDS * bool(played.any())
        self._ringing -= 1
        if not self._ringing:
            self.rest()
        return self._canceller.process(block, played)
