"""One stretch of listening: where its speech begins, pauses and ends."""

from enum import Enum, auto
from math import inf

import numpy as np

from embody_mqtt.audio.samples import BLOCK_SECONDS, RATE, Block, Samples
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.engines.turn import LONGEST_SILENCE, USUAL_SILENCE, Pause, TurnDetector

STARTS_SPEECH = 0.5
_KEEPS_SPEECH = 0.35
# Less is a click or a knock.
LEAST_SPEECH_BLOCKS = 3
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
    def __init__(self, cause: Cause, began: float, *, wait_until: float = inf) -> None:
        self.cause, self.began, self.wait_until = cause, began, wait_until
        # When the button is, or will count as, released.
        self.released_at = inf
        self.speech_began, self.speech_ended, self.ended = inf, -inf, began
        # Since when its sound has been enough to end it, though its words may still be awaited.
        self.closed_at = inf
        # Nobody asked for it, so it is no news if nobody speaks.
        self.is_optional = False
        self.job: Job | None = None
        # Whether to leave the wake phrase out of `samples`, once more speech has followed it.
        self.skips_phrase = False
        # The request that was made of it, which the whole replaces if speech resumes.
        self.sent: str | None = None
        # Where it had ended, before speech last resumed.
        self.paused_at = began
        self._pause: Pause | None = None
        self._detector: TurnDetector | None = None
        self._wasted_seconds, self._deaf_until = 0.0, -inf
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
                self._quiet, self._deaf_until = 0, block.at
                self.discard_job()
                return
            speech_chance = 0
        if speech_chance >= (_KEEPS_SPEECH if self._spoken and not self._quiet else STARTS_SPEECH):
            self.speech_began, self.speech_ended = min(self.speech_began, block.at), block.at
            self._spoken, self._quiet, self._up_to_last_speech = self._spoken + 1, 0, len(self._blocks)
            self.discard_job()
            return
        self._quiet += 1
        if not self.has_speech and self._quiet > _PAUSE_BLOCKS:
            self.speech_began, self._spoken = inf, 0
            del self._blocks[:-_LEAD_IN_BLOCKS]

    def discard_job(self) -> None:
        if self._pause:
            self._pause.is_wanted, self._pause = False, None
        if self.job:
            self._wasted_seconds += len(self.job.samples) / RATE
            self.job.is_wanted, self.job = False, None

    @property
    def has_speech(self) -> bool:
        return self._spoken >= LEAST_SPEECH_BLOCKS

    @property
    def words(self) -> str | None:
        """None until all its speech has been transcribed."""
        return self.job.text if self.job else None

    @property
    def is_addressed(self) -> bool:
        """It is known to be meant for us."""
        return self.cause is not Cause.OVERHEARD or self.sent is not None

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

    def seems_finished(self, detector: TurnDetector) -> bool:
        """By what is known so far, which may not include the words."""
        if self.cause is Cause.BUTTON or not self.has_speech or self._quiet < _PAUSE_BLOCKS:
            return False
        if not self._pause or detector is not self._detector:
            self._pause, self._detector = Pause(self.samples), detector
            detector.begin(self._pause)
        self._pause.text = self.words
        # Counted in sound and not by the clock, which runs on while a busy machine holds blocks back.
        return self._quiet * BLOCK_SECONDS >= detector.silence_needed(self._pause)

    def is_finished(self, detector: TurnDetector, now: float) -> bool:
        """The speaker has come to the end of the request."""
        if not detector.reads_words:
            return self.seems_finished(detector)
        if self.seems_finished(detector) and self.job and self.job.is_done:
            return True
        # Neither a slow recogniser nor a source that stops in the silence keeps it open.
        is_silent = self._pause is not None and self._quiet * BLOCK_SECONDS >= USUAL_SILENCE
        return is_silent and now >= max(self.speech_ended, self._deaf_until) + LONGEST_SILENCE

    def is_over(self, now: float, limit: float) -> bool:
        """Whether or not the speaker has finished."""
        if now >= self.released_at:
            return True
        if self.cause is Cause.BUTTON:
            return now >= self.began + limit
        if not self._spoken or (not self.has_speech and self._quiet):
            return now >= self.wait_until
        return now >= self.speech_began + limit

    def _may_still_be_speaking(self, now: float) -> bool:
        """Under our own voice we cannot tell, and taking it for silence would cut the speaker short."""
        return self.has_speech and self.is_addressed and now < self.speech_ended + _MOST_DEAF_SECONDS
