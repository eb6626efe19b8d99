"""What rang a moment ago. A press of the button ends the ringing before the words about it arrive. No I/O."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass

from embody_mqtt.protocol.timers import Timer

# Enough to hold a button, say a short sentence, and have a slow machine transcribe it.
REMEMBERED_SECONDS = 20


@dataclass
class _Ring:
    timer: Timer
    # When it was last known to ring, on the monotonic clock.
    at: float
    # Something has been said since it ended.
    is_answered: bool = False


class RecentRings:
    """`is_here` picks the timers of the room that is meant."""

    def __init__(self) -> None:
        self._rings: dict[str, _Ring] = {}

    def note(self, ringing: Iterable[Timer], now: float) -> None:
        self._rings = {id_: each for id_, each in self._rings.items() if now < each.at + REMEMBERED_SECONDS}
        self._rings |= {each.id: _Ring(each, now) for each in ringing}

    def ended(self, is_here: Callable[[Timer], bool], live: Container[str], now: float) -> list[Timer]:
        """Those that rang last, as they were then, unless they are still among the `live` ids."""
        here = [each for each in self._rings.values() if is_here(each.timer)]
        last = max((each.at for each in here), default=now)
        is_recent = now < last + REMEMBERED_SECONDS
        return [each.timer for each in here if is_recent and each.at == last and each.timer.id not in live]

    def answer(self, ended: Iterable[Timer]) -> bool:
        """Whether these are the first words since one of them ended."""
        unanswered = [ring for each in ended if not (ring := self._rings[each.id]).is_answered]
        for ring in unanswered:
            ring.is_answered = True
        return bool(unanswered)

    def forget(self, is_here: Callable[[Timer], bool]) -> None:
        self._rings = {id_: each for id_, each in self._rings.items() if not is_here(each.timer)}
