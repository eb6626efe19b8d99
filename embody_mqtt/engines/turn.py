"""The `TurnDetector`s, which say whether a speaker who has paused has finished."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from embody_mqtt.audio.samples import Samples
from embody_mqtt.config import Config
from embody_mqtt.speech.open_words import ends_open

SHORTEST_SILENCE = 0.2
USUAL_SILENCE = 0.5
LONGEST_SILENCE = 2.5
# Enough for someone who looks for a word, and little to lose if they had finished.
_DOUBTFUL_SILENCE = 1.2
# From Smart Turn's chance that the turn has ended. benchmarks/pauses tunes the first.
SURELY_FINISHED = 0.5
_SURELY_UNFINISHED = 0.2


@dataclass(eq=False)
class Pause:
    """What is known of the speech before a silence. The words and the model's chance arrive in any order."""

    samples: Samples
    text: str | None = None
    finished_chance: float | None = None
    awaits_model: bool = False
    # False once speech has gone on.
    is_wanted: bool = True


class TurnDetector(Protocol):
    # Whether a turn stays open until its words are known.
    reads_words: bool

    def begin(self, pause: Pause) -> None:
        """Called once for each pause. It does not block."""

    def silence_needed(self, pause: Pause) -> float:
        """How many seconds this pause must last to end the turn, by what is known so far."""


class Silence:
    reads_words = False

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def begin(self, pause: Pause) -> None:
        pass

    def silence_needed(self, pause: Pause) -> float:
        return self._seconds


class SoundAndWords:
    """`judge` has the model fill in a pause's chance. Where it does not, the words and silence decide."""

    reads_words = True

    def __init__(
        self, language: str, judge: Callable[[Pause], object], sure: float = SURELY_FINISHED
    ) -> None:
        self._language, self._judge, self._sure = language, judge, sure

    def begin(self, pause: Pause) -> None:
        self._judge(pause)

    def silence_needed(self, pause: Pause) -> float:
        if pause.awaits_model or ends_open(pause.text or "", self._language):
            return LONGEST_SILENCE
        if pause.finished_chance is None:
            return USUAL_SILENCE
        if pause.finished_chance >= self._sure:
            return SHORTEST_SILENCE
        return _DOUBTFUL_SILENCE if pause.finished_chance >= _SURELY_UNFINISHED else LONGEST_SILENCE


def choose_detector(config: Config, judge: Callable[[Pause], object]) -> TurnDetector:
    seconds = config.voice_input.closing_silence
    return Silence(seconds) if seconds else SoundAndWords(config.voice.language, judge)
