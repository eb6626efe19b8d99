"""One stretch of listening: where its speech begins, pauses and ends."""

from enum import Enum, auto
from math import inf

import numpy as np

from embody_mqtt.audio.samples import BLOCK_SECONDS, RATE, Block, Samples
from embody_mqtt.engines.transcriber import Job

_STARTS_SPEECH = 0.5
_KEEPS_SPEECH = 0.35
# Less is a click or a knock.
_LEAST_SPEECH_BLOCKS = 3
_LEAD_IN_BLOCKS = 12
_PAUSE_BLOCKS = 3
# A model fires about this long after its phrase ends.
_FIRING_LAG_BLOCKS = 4
# It may also fire just before the end. No command fits in this much more.
_END_OF_PHRASE_BLOCKS = 8
# Enough to outlast "Yes?", but not to take in a whole announcement.
_MOST_DEAF_SECONDS = 1.5
# Each early guess starts from the beginning, so with no limit their cost grows as the square of the speech.
_MOST_WASTED_SECONDS = 10


class Cause(Enum):
    BUTTON = auto()
    ENTER = auto()
    # A model heard the wake phrase, which is in the recording.
    WAKE = auto()
    # After an acknowledgement, a question or a barge-in.
    INVITED = auto()
    # Speech in the room that may start with the wake phrase.
    OVERHEARD = auto()


class Recording:
    def __init__(
        self, cause: Cause, began: float, *, closing_silence: float, wait_until: float = inf
    ) -> None:
        self.cause, self.began, self.wait_until = cause, began, wait_until
        # When the button is, or will count as, released.
        self.released_at = inf
        self.speech_began, self.speech_ended, self.ended = inf, -inf, began
        self.job: Job | None = None
        # Whether to leave the wake phrase out of `samples`, once more speech has followed it.
        self.skips_phrase = False
        self._closing_silence = closing_silence
        self._wasted_seconds = 0.0
        self._blocks: list[Samples] = []
        self._spoken = self._quiet = self._pre_roll = self._up_to_last_speech = 0

    def add(self, block: Block, speech_chance: float) -> None:
        self._blocks.append(block.samples)
        self.ended = block.at
        if self.cause is Cause.WAKE and block.at <= self.began:
            # The model heard speech in the pre-roll, even if the canceller has left none of it.
            speech_chance, self._pre_roll = 1, len(self._blocks)
        elif block.may_be_echo and self.cause is not Cause.BUTTON:
            if self._may_still_be_speaking(block.at):
                self._quiet = 0
                self.discard_job()
                return
            speech_chance = 0
        if speech_chance >= (_KEEPS_SPEECH if self._spoken and not self._quiet else _STARTS_SPEECH):
            self.speech_began, self.speech_ended = min(self.speech_began, block.at), block.at
            self._spoken, self._quiet, self._up_to_last_speech = self._spoken + 1, 0, len(self._blocks)
            self.discard_job()
            return
        self._quiet += 1
        if not self.has_speech and self._quiet > _PAUSE_BLOCKS:
            self.speech_began, self._spoken = inf, 0
            del self._blocks[:-_LEAD_IN_BLOCKS]

    def discard_job(self) -> None:
        if self.job:
            self._wasted_seconds += len(self.job.samples) / RATE
            self.job.is_wanted, self.job = False, None

    @property
    def has_speech(self) -> bool:
        return self._spoken >= _LEAST_SPEECH_BLOCKS

    @property
    def is_worth_a_guess(self) -> bool:
        """This pause may be the end, so transcription can begin."""
        return self._quiet >= _PAUSE_BLOCKS and self._wasted_seconds < _MOST_WASTED_SECONDS

    @property
    def goes_past_phrase(self) -> bool:
        return self.cause is Cause.WAKE and self._up_to_last_speech > self._pre_roll + _END_OF_PHRASE_BLOCKS

    @property
    def holds_phrase(self) -> bool:
        return self.cause is Cause.WAKE and not (self.skips_phrase and self.goes_past_phrase)

    @property
    def samples(self) -> Samples:
        first = 0 if self.holds_phrase else max(0, self._pre_roll - _FIRING_LAG_BLOCKS)
        end = len(self._blocks) - max(0, self._quiet - 2 * _PAUSE_BLOCKS)
        return np.concatenate(self._blocks[first:end])

    def is_over(self, now: float, limit: float) -> bool:
        if now >= self.released_at:
            return True
        if self.cause is Cause.BUTTON:
            return now >= self.began + limit
        if not self._spoken or (not self.has_speech and self._quiet):
            return now >= self.wait_until
        # Counted in sound and not by the clock, which runs on while a busy machine holds blocks back.
        return self._quiet * BLOCK_SECONDS >= self._closing_silence or now >= self.speech_began + limit

    def _may_still_be_speaking(self, now: float) -> bool:
        """Under our own voice we cannot tell, and taking it for silence would cut the speaker short."""
        is_addressed = self.has_speech and self.cause is not Cause.OVERHEARD
        return is_addressed and now < self.speech_ended + _MOST_DEAF_SECONDS
