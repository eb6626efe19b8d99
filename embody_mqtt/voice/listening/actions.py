"""What a `TurnTracker` needs of the place where it listens."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from embody_mqtt.audio.samples import Samples
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.protocol.node import Dropped

# Told whether this room won, and the time.
Verdict = Callable[[bool, float], object]


class Ending(NamedTuple):
    """On the clock of the blocks."""

    speech_ended: float
    # From here on, only the words were waited for.
    closed_at: float


class TurnActions(Protocol):
    def speech_chance(self, samples: Samples) -> float: ...
    def transcribe(self, job: Job) -> None:
        """Fill in its text or its error, then call `TurnTracker.review`."""

    def claim(self, spoken_at: float, loudness: float, verdict: Verdict) -> None: ...
    def wake(self) -> None: ...
    def acknowledge(self) -> None: ...
    def interrupt(self) -> None: ...
    def chime(self) -> None: ...
    def deliver(self, text: str, *, joins: bool, ending: Ending) -> None:
        """With `joins`, the text is the whole request, and replaces the one that was withdrawn."""

    def drop(self, reason: Dropped, text: str = "") -> None:
        """Never called for talk that was not addressed to us."""

    def may_join(self) -> bool: ...
    def withdraw(self) -> None: ...
    def fail(self, problem: str, *, aloud: bool) -> None: ...
