"""The newest turns, within their limits. It does no I/O."""

from collections import deque
from collections.abc import Callable, Iterable
from math import inf

from embody_mqtt.conversation.history.turn import Turn, TurnState
from embody_mqtt.protocol import limits

CHARACTERS = 2_000_000
IDS_KEPT = 1024
# However few are kept, a turn's timings come after its end, and must still find it.
_AT_HAND = 16


class Book:
    """A turn goes by its own id, and by any that `link` has given it."""

    def __init__(self, limit: int, on_change: Callable[[Turn], object] = lambda _: None) -> None:
        self._limit, self._on_change = limit, on_change
        self._turns: dict[str, Turn] = {}
        # It outlasts the turns, so that a late message does not bring one back. None for an id that is void.
        self._ids: dict[str, str | None] = {}

    def kept(self) -> list[Turn]:
        """The oldest first. What was dropped never takes more than half the places from a conversation."""
        gone = {turn.id for turn in _surplus(list(self._turns.values()), self._limit)}
        return [turn for turn in self._turns.values() if turn.id not in gone]

    def knows(self, any_id: str) -> bool:
        return any_id in self._ids or any_id in self._turns

    def get(self, turn_id: str) -> Turn | None:
        return self._turns.get(turn_id)

    def find(self, any_id: str) -> Turn | None:
        return self._turns.get(self._ids.get(any_id, any_id) or "")

    def link(self, any_id: str, turn_id: str) -> None:
        self._ids[any_id] = turn_id
        if len(self._ids) > IDS_KEPT:
            del self._ids[next(iter(self._ids))]

    def relink(self, turn_id: str, new_id: str) -> None:
        """From now on, messages find the turn by this id alone."""
        self._ids |= {old: None for old, linked in self._ids.items() if linked == turn_id}
        self.link(new_id, turn_id)

    def load(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            self._turns[turn.id] = turn
            self.link(turn.id, turn.id)
        self._trim()

    def add(self, turn: Turn) -> Turn:
        self.load([turn])
        self._on_change(turn)
        return turn

    def change(self, turn: Turn, **fields: object) -> Turn:
        if all(getattr(turn, name) == value for name, value in fields.items()):
            return turn
        changed = self._turns[turn.id] = turn.model_copy(update={**fields, "rev": turn.rev + 1})
        self._on_change(changed)
        if turn.is_open and not changed.is_open:
            self._trim()
        return changed

    def clear(self, until: float = inf) -> None:
        self._turns = {turn.id: turn for turn in self._turns.values() if turn.at > until}

    def _trim(self) -> None:
        ended = [turn for turn in self._turns.values() if not turn.is_open]
        still_open = [turn for turn in self._turns.values() if turn.is_open]
        for turn in _surplus(ended, max(self._limit, _AT_HAND)) + still_open[: -limits.SOURCES]:
            del self._turns[turn.id]


def _surplus(turns: list[Turn], limit: int) -> list[Turn]:
    dropped = [turn for turn in turns if turn.state is TurnState.DROPPED]
    surplus = dropped[: max(0, min(len(turns) - limit, len(dropped) - (limit + 1) // 2))]
    gone = {turn.id for turn in surplus}
    rest = deque(turn for turn in turns if turn.id not in gone)
    characters = sum(turn.characters for turn in rest)
    while len(rest) > limit or characters > CHARACTERS:
        surplus.append(rest.popleft())
        characters -= surplus[-1].characters
    return surplus
