"""The timers as a face gets them: with the seconds that are left, since a tablet's clock may be wrong."""

from collections.abc import Callable, Iterable
from datetime import datetime
from time import monotonic

from embody_mqtt.protocol.timers import Timer, TimerKind, TimerState

_FAR_SECONDS = 3600


class Countdowns:
    """One moment's timers, which it can tell of at any later moment."""

    def __init__(self, timers: Iterable[Timer], left: Callable[[Timer], float]) -> None:
        self._timers = sorted(((timer, left(timer)) for timer in timers), key=lambda each: _rank(*each))
        self._made_at = monotonic()

    def __bool__(self) -> bool:
        return bool(self._timers)

    def now(self) -> list[dict[str, object]]:
        passed = monotonic() - self._made_at
        return [
            timer.model_dump(include={"id", "name", "text", "kind", "state", "node"})
            | {
                "left": round(max(0, left - passed) if timer.state is TimerState.RUNNING else left, 3),
                "at": _time_of_day(timer),
            }
            for timer, left in self._timers
        ]


def _rank(timer: Timer, left: float) -> tuple[bool, bool]:
    """A face shows only a few: those that ring come first, and tomorrow's alarm comes last."""
    return timer.state is not TimerState.RINGING, timer.kind is not TimerKind.TIMER and left > _FAR_SECONDS


def _time_of_day(timer: Timer) -> str | None:
    if timer.kind is TimerKind.TIMER or not timer.ends:
        return None
    return f"{datetime.fromisoformat(timer.ends).astimezone():%H:%M}"
