"""Rings a timer on the satellite that it was set through, by announcements."""

from collections.abc import Callable
from functools import partial
from math import inf
from time import monotonic
from typing import TYPE_CHECKING

from embody_mqtt.bus.loop import Action, Loop
from embody_mqtt.conversation.timers.telling import telling
from embody_mqtt.protocol.timers import Timer
from embody_mqtt.speech import spoken_sentences

if TYPE_CHECKING:
    from embody_mqtt.transports.wyoming.satellites import Satellite

# Long enough for the wake word and "stop".
GAP_SECONDS = 10
# After a failure the keeper gives the timer to a room, or after this long back to us.
_RETRY_SECONDS = 30


class SatelliteBell:
    """A `Bell`. Only the keeper ends a ringing."""

    def __init__(self, satellite: "Satellite", loop: Loop, language: str) -> None:
        self._satellite, self._loop, self._language = satellite, loop, language
        self._timers: list[Timer] = []
        self._on_told: Callable[[Timer], object] = lambda _: None
        self._failed_at = -inf
        self._call_off: Action = lambda: None
        self._next_round = loop.alarm(self._announce)

    @property
    def can_ring(self) -> bool:
        return self._satellite.can_announce and monotonic() > self._failed_at + _RETRY_SECONDS

    def ring(self, timers: list[Timer], on_told: Callable[[Timer], object]) -> None:
        self._loop.call(partial(self._ring, timers, on_told))

    def _ring(self, timers: list[Timer], on_told: Callable[[Timer], object]) -> None:
        has_changed = [each.id for each in timers] != [each.id for each in self._timers]
        self._timers, self._on_told = timers, on_told
        if has_changed:
            self._announce()

    def _announce(self) -> None:
        self._next_round.cancel()
        self._call_off()
        if self._timers:
            told = "\n".join(dict.fromkeys(telling(each, self._language) for each in self._timers))
            text = " ".join(spoken_sentences(told, language=self._language))
            self._call_off = self._satellite.announce(text, partial(self._end_round, self._timers))

    def _end_round(self, timers: list[Timer], was_said: bool) -> None:
        self._next_round.after(GAP_SECONDS if was_said else _RETRY_SECONDS)
        if not was_said:
            self._failed_at = monotonic()
            return
        for timer in timers:
            if timer.missed:
                self._on_told(timer)
