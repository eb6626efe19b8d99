"""The audio front end: gain, echo cancellation and the wake word, for each block in turn."""

from math import inf
from typing import NamedTuple

from embody_mqtt.audio.canceller import Canceller
from embody_mqtt.audio.samples import Block, Samples
from embody_mqtt.audio.transport import AudioSource
from embody_mqtt.engines.vad import SpeechDetector
from embody_mqtt.engines.wake import WakeDetector
from embody_mqtt.voice.listening.gate import TAIL_SECONDS

# The chime, and the time that it takes to leave the sound card and the room.
_CHIME_SECONDS = 0.5


class Heard(NamedTuple):
    block: Block
    # After the gain, and before the canceller.
    uncancelled: Samples
    # Our own voice is in the room.
    is_sounding: bool
    # Speech in the block can be taken for a person's, even while we speak.
    is_free_of_echo: bool
    is_wake_word: bool


class FrontEnd:
    """All the model state of one room. For one thread."""

    def __init__(
        self, source: AudioSource, speech: SpeechDetector, wake: WakeDetector | None, *, may_cancel: bool
    ) -> None:
        self.speech, self.wake = speech, wake
        self._source, self._may_cancel = source, may_cancel
        self._canceller: Canceller | None = None
        self._sounded_at = self._chimes_until = -inf
        self._is_told_what_plays = False
        self._choose_canceller()

    @property
    def removes_echo(self) -> bool:
        return self._source.cancels_echo or self._may_cancel

    def restart(self) -> None:
        """After a break in the sound."""
        self.speech.reset()
        if self.wake:
            self.wake.reset()
        if self._canceller:
            self._canceller.rest()

    def note_chime(self, at: float) -> None:
        """A tone passes for no speech, so the words that begin under it need not be taken for echo."""
        self._chimes_until = at + _CHIME_SECONDS

    def note_played(self, samples: Samples, rate: int, at: float) -> None:
        self._is_told_what_plays = True
        if samples.any() and at >= self._chimes_until:
            self._sounded_at = at
        if self._canceller:
            self._canceller.note_played(samples, rate)

    def process(self, block: Block, gain: float, *, is_speaking: bool) -> Heard:
        self._choose_canceller()
        is_chiming = block.at < self._chimes_until
        if is_speaking and (is_chiming or not self._is_told_what_plays):
            self._sounded_at = block.at
        samples = block.samples if gain == 1 else (block.samples * gain).clip(-1, 1)
        cleaned = self._canceller.clean(samples) if self._canceller else samples
        is_sounding = block.at < self._sounded_at + TAIL_SECONDS
        is_free = self._canceller.is_reliable if self._canceller else self._source.cancels_echo
        if is_chiming and not is_sounding and not is_free:
            # A canceller that is still learning would take the first word out with the tone.
            cleaned = samples
        fires = self.wake is not None and self.wake.fires(cleaned, None if cleaned is samples else samples)
        return Heard(
            Block(block.at, cleaned, is_sounding and not is_free), samples, is_sounding, is_free, fires
        )

    def _choose_canceller(self) -> None:
        """A source may learn only once it is open whether it cancels its own echo."""
        if self._source.cancels_echo:
            self._canceller = None
        elif self._may_cancel and not self._canceller:
            self._canceller = Canceller()
