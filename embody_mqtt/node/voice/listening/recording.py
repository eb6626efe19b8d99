"""One stretch of listening: where its speech begins, pauses and ends."""

from dataclasses import dataclass
from enum import Enum, auto
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

RATE = 16_000
BLOCK = 640
BLOCK_SECONDS = BLOCK / RATE

_STARTS_SPEECH = 0.5
_KEEPS_SPEECH = 0.35
# Less is a click or a knock.
_LEAST_SPEECH_BLOCKS = 3
_LEAD_IN_BLOCKS = 12
_PAUSE_BLOCKS = 3


class Block(NamedTuple):
    # When its last sample arrived.
    at: float
    samples: Samples


class Cause(Enum):
    BUTTON = auto()
    ENTER = auto()
    # A model heard the wake phrase, which is in the recording.
    WAKE = auto()
    # After an acknowledgement, a question or a barge-in.
    INVITED = auto()
    # Speech in the room that may start with the wake phrase.
    OVERHEARD = auto()


@dataclass(eq=False)
class Attempt:
    """One transcription. It is no longer wanted once the speaker has gone on."""

    samples: Samples
    is_wanted: bool = True
    text: str | None = None
    error: str | None = None


class Recording:
    def __init__(
        self, cause: Cause, began: float, *, closing_silence: float, wait_until: float = inf
    ) -> None:
        self.cause, self.began, self.wait_until = cause, began, wait_until
        # When the button is, or will count as, released.
        self.released_at = inf
        self.speech_began, self.speech_ended, self.ended = inf, -inf, began
        self.attempt: Attempt | None = None
        self._closing_silence = closing_silence
        self._blocks: list[Samples] = []
        self._spoken = self._quiet = 0

    def add(self, block: Block, speech_chance: float) -> None:
        self._blocks.append(block.samples)
        self.ended = block.at
        if speech_chance >= (_KEEPS_SPEECH if self._spoken and not self._quiet else _STARTS_SPEECH):
            self.speech_began, self.speech_ended = min(self.speech_began, block.at), block.at
            self._spoken, self._quiet = self._spoken + 1, 0
            self.discard_attempt()
            return
        self._quiet += 1
        # The pre-roll of a wake is kept whole, whatever it seems to hold.
        if not self.has_speech and self._quiet > _PAUSE_BLOCKS and self.cause is not Cause.WAKE:
            self.speech_began, self._spoken = inf, 0
            del self._blocks[:-_LEAD_IN_BLOCKS]

    def discard_attempt(self) -> None:
        if self.attempt:
            self.attempt.is_wanted, self.attempt = False, None

    @property
    def has_speech(self) -> bool:
        return self._spoken >= _LEAST_SPEECH_BLOCKS

    @property
    def is_paused(self) -> bool:
        """This may be the end, so transcription can begin."""
        return self.has_speech and self._quiet >= _PAUSE_BLOCKS

    @property
    def samples(self) -> Samples:
        return np.concatenate(self._blocks[: len(self._blocks) - max(0, self._quiet - 2 * _PAUSE_BLOCKS)])

    def is_over(self, now: float, limit: float) -> bool:
        if now >= self.released_at:
            return True
        if self.cause is Cause.BUTTON:
            return now >= self.began + limit
        if not self._spoken or (not self.has_speech and self._quiet):
            return now >= self.wait_until
        # Counted in sound and not by the clock, which runs on while a busy machine holds blocks back.
        return self._quiet * BLOCK_SECONDS >= self._closing_silence or now >= self.speech_began + limit
