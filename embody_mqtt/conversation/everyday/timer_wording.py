"""The spoken answers about timers. Importing this is slow."""

from collections.abc import Callable
from datetime import datetime
from math import ceil

from babel.dates import format_date, format_time
from babel.lists import format_list
from babel.units import format_unit

from embody_mqtt.conversation.everyday.clock import locale_of
from embody_mqtt.conversation.everyday.timer_request import ends_at
from embody_mqtt.conversation.lines import ENGLISH, has_line, line
from embody_mqtt.protocol.timers import Timer, TimerKind, TimerState

_MOST_LISTED = 5
_HOUR = 3600
_WEEK_DAYS = 7
_SET_FOR = {TimerKind.ALARM: "started_at", TimerKind.REMINDER: "reminder_at"}


class Wording:
    def __init__(self, language: str, left: Callable[[Timer], float], now: Callable[[], datetime]) -> None:
        self.is_native = has_line(language, "timer_started")
        # One answer is in one language, so English lines get English lengths.
        self._language = language if self.is_native else ENGLISH
        self._locale = locale_of(self._language)
        self._left, self._now = left, now
        # Babel reads a language's data on first use.
        self.length(1)

    def say(self, key: str, **values: object) -> str:
        # Babel's narrow spaces would be lost on a voice.
        words = " ".join(line(self._language, f"timer_{key}", **values).split())
        return words[:1].upper() + words[1:]

    def length(self, seconds: float) -> str:
        parts = [
            format_unit(amount, f"duration-{unit}", "long", locale=self._locale)
            for unit, amount in zip(("hour", "minute", "second"), split(seconds), strict=True)
            if amount
        ]
        return format_list(parts, "unit", self._locale) if parts else self.length(1)

    def started(self, timer: Timer, *, is_for_a_time: bool) -> str:
        length = self.length(timer.seconds)
        if timer.kind == TimerKind.TIMER:
            return self.say("started_named" if timer.name else "started", name=timer.name, length=length)
        if is_for_a_time:
            return self.say(_SET_FOR[timer.kind], when=self._when(timer))
        return self.say(f"{timer.kind}_in", length=length)

    def changed(self, before: Timer, after: Timer) -> str:
        """It is called what it was called when they spoke."""
        return self.about(_state_line(after), after, self.called(before))

    def about(self, key: str, timer: Timer, called: str = "") -> str:
        left = self._left(timer)
        # With hours to go, nobody wants the seconds.
        length = self.length(round(left / 60) * 60 if left > _HOUR else left)
        return self.say(key, what=called or self.called(timer), length=length, when=self._when(timer))

    def status(self, timers: list[Timer]) -> str:
        sentences = [self.about(_state_line(each), each) for each in timers[:_MOST_LISTED]]
        if more := timers[_MOST_LISTED:]:
            sentences.append(self.say("more", count=len(more)))
        return " ".join(sentences)

    def choices(self, timers: list[Timer]) -> list[str]:
        """What tells them apart, with no repeats."""
        names = [self.called(each) for each in timers]
        if len(set(names)) < len(names) and len({each.node for each in timers}) > 1:
            names = [
                self._part("in_room", what=name, room=each.node.replace("_", " ")) if each.node else name
                for name, each in zip(names, timers, strict=True)
            ]
        return list(dict.fromkeys(names))

    def which(self, timers: list[Timer]) -> str:
        return self.say("which", choices=format_list(self.choices(timers)[:_MOST_LISTED], "or", self._locale))

    def called(self, timer: Timer) -> str:
        end = ends_at(timer)
        if timer.text:
            return self._part("the_reminder", text=timer.text)
        if timer.name:
            return self._part(
                "the_named_alarm" if timer.kind == TimerKind.ALARM else "the_named", name=timer.name
            )
        if timer.kind == TimerKind.TIMER or not end:
            return self._part("the_length", length=self.length(timer.seconds))
        return self._part(
            "the_alarm" if timer.kind == TimerKind.ALARM else "the_reminder_at", time=self._time(end)
        )

    def _when(self, timer: Timer) -> str:
        if not (end := ends_at(timer)):
            return ""
        days = (end.date() - self._now().date()).days
        day = format_date(end, "EEEE" if days < _WEEK_DAYS else "long", self._locale)
        return self._part({0: "today", 1: "tomorrow"}.get(days, "on_day"), time=self._time(end), day=day)

    def _time(self, moment: datetime) -> str:
        # A language's own pattern is for one whose written times do not read well aloud.
        keys = ("time_pattern",) if moment.minute else ("hour_pattern", "time_pattern")
        pattern = next((self._part(key) for key in keys if has_line(self._language, f"timer_{key}")), "short")
        return format_time(moment.time(), pattern, locale=self._locale)

    def _part(self, key: str, **values: object) -> str:
        return line(self._language, f"timer_{key}", **values)


def split(seconds: float) -> tuple[int, int, int]:
    """Hours, minutes and seconds, rounded up as a countdown is."""
    minutes, rest = divmod(ceil(round(seconds, 1)), 60)
    return *divmod(minutes, 60), rest


def _state_line(timer: Timer) -> str:
    if timer.state == TimerState.RUNNING:
        if timer.kind == TimerKind.TIMER:
            return "left"
        # One with no name is called by its time, which need not be said twice.
        return "due" if timer.name or timer.text else _SET_FOR[timer.kind]
    return "ringing" if timer.state == TimerState.RINGING else "left_paused"
