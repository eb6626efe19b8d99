"""One room wins each wake: the first whose claim the broker delivers. A faint room waits before it claims."""

from collections import deque
from collections.abc import Callable
from math import log10
from time import monotonic
from typing import Annotated

from pydantic import Field

from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.protocol.wire import Message

_SAME_WAKE_SECONDS = 1.5
_LONGEST_DELAY_SECONDS = 0.3
_FAINTEST = 0.001
_CLAIM_SECONDS = 1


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


class WakeClaims:
    """One room's claims on the bus. For the member's own thread."""

    def __init__(self, node: Node) -> None:
        self._node, self._member = node, node.member
        self._wakes = Wakes()
        self._claims: deque[tuple[float, Callable[[bool], object]]] = deque()
        self._unheard_claims = self._member.loop.alarm(self._settle_all)
        self.registrations = [
            self._member.on_message(topics.node(topics.ANY, topics.WAKE), Claim, self._on_claim)
        ]

    def claim(self, spoken_at: float, loudness: float, verdict: Callable[[bool], object]) -> None:
        def send() -> None:
            self._claims.append((spoken_at, verdict))
            self._node.publish(topics.WAKE, Claim(age=round(monotonic() - spoken_at, 3)))
            self._unheard_claims.after(_CLAIM_SECONDS if self._member.is_connected else 0)

        listeners = sum(Ability.LISTEN in each for each in self._member.roster.nodes().values())
        self._member.loop.alarm(send).after(claim_delay(loudness) if listeners > 1 else 0)

    def _on_claim(self, topic: str, claim: Claim) -> None:
        node = topics.node_of(topic)
        if node != self._node.id:
            self._wakes.winner(node, monotonic() - claim.age)
        elif self._claims:
            self._settle()

    def _settle(self) -> None:
        spoken_at, verdict = self._claims.popleft()
        verdict(self._wakes.winner(self._node.id, spoken_at) == self._node.id)

    def _settle_all(self) -> None:
        """A broker that drops our claims must not leave the room deaf."""
        while self._claims:
            self._settle()
