"""One room wins each wake: the first whose claim the broker delivers. A faint room waits before it claims."""

from collections import deque
from math import log10
from typing import Annotated

from pydantic import Field

from embody_mqtt.protocol.wire import Message

_SAME_WAKE_SECONDS = 1.5
_LONGEST_DELAY_SECONDS = 0.3
_FAINTEST = 0.001


class Claim(Message):
    # Seconds since the phrase began. Rooms share no clock, and some transcribe more slowly than others.
    age: Annotated[float, Field(ge=0, le=600)] = 0


def claim_delay(loudness: float) -> float:
    """By decibels under full scale, so that the nearest room tends to be first."""
    return _LONGEST_DELAY_SECONDS * log10(min(1, max(loudness, _FAINTEST))) / log10(_FAINTEST)


class Wakes:
    """Every room hears the claims in the same order, its own too, and so names the same winner."""

    def __init__(self) -> None:
        self._won: deque[tuple[float, str]] = deque(maxlen=16)

    def winner(self, node: str, spoken_at: float) -> str:
        for at, winner in self._won:
            if abs(at - spoken_at) < _SAME_WAKE_SECONDS:
                return winner
        self._won.append((spoken_at, node))
        return node
