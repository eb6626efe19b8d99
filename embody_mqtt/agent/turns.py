"""What an agent's overlapping turns add up to. Events get lost, so none of them is an error."""

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from embody_mqtt.protocol.vocabulary import State


class Tool(NamedTuple):
    name: str
    label: str


@dataclass
class Turn:
    platform: str
    began: float
    # Work for another turn. Its end is no news: only the turn that asked for it can be done.
    is_delegated: bool = False
    # By the id of the call, oldest first.
    tools: dict[str, Tool] = field(default_factory=dict)
    # The calls that wait for a person.
    waits: set[str] = field(default_factory=set)


class Turns:
    def __init__(self) -> None:
        self.open: dict[str, Turn] = {}
        self._afterglow, self.afterglow_ends = State.IDLE, -inf

    def begin(self, turn_id: str, turn: Turn) -> None:
        self.open.setdefault(turn_id, turn)
        if not turn.is_delegated:
            self.afterglow_ends = -inf

    def linger(self, state: State, until: float) -> None:
        """Show how a turn ended, until then or until the next one begins."""
        self._afterglow, self.afterglow_ends = state, until

    def activity(self, now: float) -> tuple[State, Tool | None]:
        afterglow = self._afterglow if now < self.afterglow_ends else State.IDLE
        if any(turn.waits for turn in self.open.values()):
            return State.WAITING, None
        if afterglow is State.SPEAKING:
            return afterglow, None
        for turn in reversed(self.open.values()):
            if turn.tools:
                return State.WORKING, next(reversed(turn.tools.values()))
        return State.THINKING if self.open else afterglow, None
