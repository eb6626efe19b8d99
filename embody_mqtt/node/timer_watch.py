"""Tells a body that shows timers when they change, with or without a broker."""

from collections.abc import Callable
from typing import Protocol

from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.timers import Timer

_BUSY_SECONDS = 0.2
_IDLE_SECONDS = 1


class TimerSource(Protocol):
    """What a body needs of the process's `Keeper`."""

    def timers(self) -> list[Timer]: ...
    def left(self, timer: Timer) -> float: ...
    def dismiss(self, node: str | None) -> bool: ...


class TimerWatch:
    """Make it before the member starts. `on_change` runs on the member's own thread."""

    def __init__(
        self, member: Member, source: TimerSource, on_change: Callable[[list[Timer]], object]
    ) -> None:
        self._source, self._on_change = source, on_change
        self._timers: list[Timer] = []
        self._next_look = member.loop.alarm(self._look)
        member.on_value(topics.TIMERS, lambda *_: self._look())
        member.loop.call(self._look)

    def _look(self) -> None:
        before, self._timers = self._timers, self._source.timers()
        self._next_look.after(_BUSY_SECONDS if self._timers else _IDLE_SECONDS)
        if self._timers != before:
            self._on_change(self._timers)
