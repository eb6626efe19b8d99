"""What a sentence about timers asks for, and which time and which timers it means."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import lru_cache

from embody_mqtt.protocol.timers import Timer, TimerKind, TimerState

# Before this hour, people have not slept yet, and "tomorrow morning" is the one that is coming.
_SMALL_HOURS_END = 4
# A reminder for "tomorrow at 3" is for the afternoon, and one for "tomorrow at 7" for the morning.
_FIRST_WAKING_HOUR = 7
# Each part of the day covers twelve hours from this one. So "1 at night" lies after midnight, "6 at night"
# before it, and "las 12 de la mañana", a forenoon, is noon.
_FIRST_HOURS = {
    "am": 0, "morning": 0, "forenoon": 1, "afternoon": 11, "pm": 12,
    "evening": 15, "night": 17, "late_night": 19,
}  # fmt: skip
_SHORTEST_STEM = 3


@dataclass(frozen=True)
class Clock:
    """A time of day as it was said. "A quarter to one" is hour 1 and -15 minutes."""

    hour: int
    minutes: int = 0
    # Such as "19:00", "07:00" or "noon".
    is_exact: bool = False
    # A key of `_FIRST_HOURS`.
    part: str | None = None
    # Days from today.
    day: int | None = None

    def offsets(self) -> list[timedelta]:
        """From midnight, each time that it may mean."""
        hour = self.hour % 12
        if self.hour > 12 or (self.is_exact and not self.part):
            hours = [self.hour]
        elif not self.part:
            hours = [hour, hour + 12]
        elif self.part == "morning" and self.hour == 12 and self.minutes < 0:
            # "Ten past twelve in the morning" follows midnight, but "ten to twelve" leads to noon.
            hours = [12]
        else:
            first = _FIRST_HOURS[self.part]
            hours = [first + (hour - first) % 12]
        return [timedelta(hours=each, minutes=self.minutes) for each in hours]

    def next_after(self, now: datetime, kind: TimerKind | None) -> datetime | None:
        """In local time, with no zone, so that summer time moves nothing. None if it has passed."""
        offsets, days = self.offsets(), [-1, 0, 1]
        if self.day == 0:
            # Midnight tonight, and the small hours of tonight, belong to another date.
            days = [-1, 0] if self.part in ("evening", "night", "late_night") else [0]
            offsets = [each or timedelta(1) for each in offsets]
        elif self.day:
            days = [self.day]
            is_early = kind == TimerKind.REMINDER and self.hour < _FIRST_WAKING_HOUR
            offsets = [offsets[-1] if is_early or self.hour == 12 else offsets[0]]
            is_morning = timedelta(hours=_SMALL_HOURS_END) <= offsets[0] < timedelta(hours=12)
            if self.day == 1 and kind == TimerKind.ALARM and is_morning and now.hour < _SMALL_HOURS_END:
                days = [0]
        midnight = datetime.combine(now.date(), time())
        moments = (midnight + timedelta(day) + offset for day in days for offset in offsets)
        return min((each for each in moments if each > now), default=None)

    def fits(self, moment: datetime) -> bool:
        return any(each.seconds // 60 == moment.hour * 60 + moment.minute for each in self.offsets())


@dataclass(frozen=True)
class Request:
    # start, cancel, stop, pause, resume, add, snooze, remove, status, or reply to our own question.
    action: str
    # None where the sentence does not say, as in "how much time is left?".
    kind: TimerKind | None = None
    name: str = ""
    text: str = ""
    # How long to run, or how much to add or remove.
    seconds: float | None = None
    # The length by which a timer is called.
    total: float | None = None
    clock: Clock | None = None
    all: bool = False
    here: bool = False

    @property
    def singles_out(self) -> bool:
        return bool(self.name or self.text or self.total or self.clock)


@lru_cache(maxsize=4096)
def _fold_letter(letter: str) -> str:
    base = unicodedata.normalize("NFD", letter.lower())[0]
    return base if base.isascii() else letter.lower()[0]


def fold(text: str) -> str:
    """In lower case and with no Latin accents. Each letter keeps its place."""
    return text.lower() if text.isascii() else "".join(map(_fold_letter, text))


def ends_at(timer: Timer) -> datetime | None:
    """In local time. Rounded, since an alarm for 7:00 may be listed a millisecond early."""
    return (
        datetime.fromtimestamp(round(datetime.fromisoformat(timer.ends).timestamp())) if timer.ends else None
    )


def fitting(
    request: Request, timers: list[Timer], node: str | None, first_lengths: Mapping[str, float]
) -> list[Timer]:
    """Those that the words describe. `first_lengths` has, by id, the lengths from before time was added."""

    def has_its_time(timer: Timer) -> bool:
        if request.total in (timer.seconds, first_lengths.get(timer.id, timer.seconds)):
            return True
        end = ends_at(timer)
        return bool(request.clock and end and timer.kind != TimerKind.TIMER and request.clock.fits(end))

    found = [each for each in timers if request.kind in (None, each.kind)]
    if request.here:
        found = [each for each in found if each.node == node]
    if request.total or request.clock:
        found = list(filter(has_its_time, found))
    if words := _letters(request.name or request.text):
        found = (
            [each for each in found if _letters(each.name) == words]
            or [each for each in found if _share_a_stem(_letters(each.name), words)]
            or [each for each in found if words in _letters(each.text)]
            or [each for each in found if _letters(each.node or "") == words]
        )
    return found


def likeliest(request: Request, timers: list[Timer], node: str | None) -> list[Timer]:
    """Those that the action makes sense for, and of them this room's."""

    def prefer(fits: Callable[[Timer], bool]) -> list[Timer]:
        return list(filter(fits, timers)) or timers

    if request.action in ("pause", "resume"):
        state = TimerState.RUNNING if request.action == "pause" else TimerState.PAUSED
        timers = prefer(lambda each: each.state == state)
    if request.all:
        return timers
    timers = prefer(lambda each: each.state == TimerState.RINGING)
    return prefer(lambda each: node is not None and node in (each.node, each.rings_in))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _share_a_stem(one: str, other: str) -> bool:
    """As "egg" and "eggs" do, but not "tea" and "teacher"."""
    short, long = sorted((one, other), key=len)
    return len(short) >= _SHORTEST_STEM and long.startswith(short) and len(long) - len(short) <= 2
