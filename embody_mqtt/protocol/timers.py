"""`cmd/timer`, and the list on `timers`."""

import re
from collections.abc import Iterable
from datetime import datetime, time
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Command, Switch
from embody_mqtt.protocol.ledger import TimerKind
from embody_mqtt.protocol.wire import Id, Label, Message, Text, Word, check_size, load_json

__all__ = ["Timer", "TimerCommand", "TimerKind", "TimerState", "encode_timers", "parse_timers", "read_time"]

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_NUMBER = r"\d{1,9}(?:\.\d{1,9})?"
_PART = re.compile(rf"({_NUMBER}) ?(d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?")
_LENGTH = re.compile(f"(?:{_PART.pattern}){{1,4}}")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?")


class TimerState(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    RINGING = "ringing"


def _read_length(given: object) -> object:
    if isinstance(given, bool):
        given = str(given)
    if not isinstance(given, str):
        return given
    text = given.strip().lower()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if not _LENGTH.fullmatch(text):
        raise ValueError("write a length such as 90s, 10m or 1h30m")
    return sum(float(number) * _UNITS[unit[0]] for number, unit in _PART.findall(text))


def read_time(text: str) -> time | datetime:
    """`HH:MM`, or an ISO 8601 date with a time. Raises ValueError."""
    try:
        if clock := _TIME_OF_DAY.fullmatch(text):
            return time(int(clock[1]), int(clock[2]), int(clock[3] or 0))
        if ":" in text:
            return datetime.fromisoformat(text)
    except ValueError:
        pass
    raise ValueError("write a time such as 07:30 or 2027-01-31T07:30")


def _checked_time(text: str) -> str:
    read_time(text.strip())
    return text.strip()


def _short_text(text: str) -> str:
    if len(text := " ".join(text.split())) > limits.REMINDER_CHARACTERS:
        raise ValueError(f"longer than {limits.REMINDER_CHARACTERS} characters")
    return text


class TimerCommand(Command):
    """Starts or changes a timer, an alarm or a reminder.

    A bare value is a length, such as `90`, `10m` or `1h30m`, or one of `cancel`, `pause` and `resume`.
    `start` takes `seconds` or `at`. With `text` it makes a reminder, else with `at` an alarm. An `id` that is
    in use replaces that timer. The other actions find their timer by `id`, or by `name` in any case, and
    `kind` narrows the search. If several fit, `cancel` and `add` take those that ring, and then every action
    prefers those of `node`. If that leaves several, the command is refused, unless it has `all`.
    `add` on a timer that rings makes it ring again that much later, and a negative length takes time off.
    What is set for a time of day cannot be paused.
    """

    model_config = ConfigDict(populate_by_name=True)

    name = "timer"
    bare = "seconds"

    action: Word[Literal["start", "cancel", "pause", "resume", "add"]] = "start"
    seconds: Annotated[float, BeforeValidator(_read_length)] | None = None
    # The next such time of day, or an ISO 8601 date and time. Without an offset it is local.
    at: Annotated[Text, AfterValidator(_checked_time)] | None = None
    # In JSON it is `name`, which in Python is the command's own.
    timer_name: Label | None = Field(default=None, alias="name")
    text: Annotated[Text, AfterValidator(_short_text)] | None = None
    node: Id | None = None
    id: Id | None = None
    kind: Word[TimerKind] | None = None
    all: Switch = False

    @classmethod
    def from_bare(cls, text: str) -> dict[str, str]:
        return {"action" if text.lower() in ("cancel", "pause", "resume") else "seconds": text}

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.action == "start" and (self.seconds is None) == (self.at is None):
            raise ValueError("give either `seconds` or `at`")
        if self.action == "add" and not self.seconds:
            raise ValueError("seconds: say how much time to add")
        if self.action == "start" and self.seconds is not None and self.seconds <= 0:
            raise ValueError("seconds: must be more than 0")
        if abs(self.seconds or 0) > limits.TIMER_SECONDS:
            raise ValueError(f"seconds: longer than {limits.TIMER_DAYS} days")
        return self

    @property
    def ends_something(self) -> bool:
        return self.action == "cancel"

    def encode(self) -> str:
        return self.model_dump_json(by_alias=True, exclude_none=True)


class Timer(Message):
    """One item of `timers`, which lists the soonest first and the paused last."""

    id: Id
    # Empty where it has none.
    name: Label = ""
    # The room that set it.
    node: Id | None = None
    state: TimerState = TimerState.RUNNING
    # ISO 8601, in UTC. None while paused.
    ends: str | None = None
    kind: TimerKind = TimerKind.TIMER
    # Its whole length, with what was added.
    seconds: float = 0
    # Only while paused.
    left: float | None = None
    # What a reminder says.
    text: Text = ""
    # The room in which it sounds. That is not `node` if `node` is gone or has no speaker.
    rings_in: Id | None = None
    # It ended while nothing was running, so it is told once and does not go on ringing.
    missed: bool = False


def encode_timers(timers: Iterable[Timer]) -> str:
    return f"[{','.join(each.encode() for each in timers)}]"


def parse_timers(payload: bytes) -> list[Timer]:
    """An empty payload is an empty list. Raises PayloadError."""
    check_size(payload, limits.MESSAGE_BYTES)
    try:
        items = load_json(payload.decode().strip() or "[]")
    except ValueError as error:
        raise PayloadError(f"the payload is not JSON: {error}") from None
    if not isinstance(items, list):
        raise PayloadError("the payload is not a list")
    return [Timer.of(each) for each in items]
