"""The timers as the machines that keep them tell each other, and as each stores them."""

from enum import StrEnum

from embody_mqtt.protocol.wire import Id, Label, Message, Text


class TimerKind(StrEnum):
    TIMER = "timer"
    ALARM = "alarm"
    REMINDER = "reminder"


class Entry(Message):
    id: Id
    kind: TimerKind = TimerKind.TIMER
    name: Label = ""
    node: Id | None = None
    text: Text = ""
    seconds: float = 0
    # One of these three is set: an end on the writer's monotonic clock, an end as a Unix time for what is
    # set for a time of day, or the seconds that are left while it is paused.
    due: float | None = None
    at: float | None = None
    left: float | None = None
    # Each command raises it. The mark is random, and settles a tie.
    revision: int = 0
    mark: str = ""
    # How often a machine has taken on its ringing, and the room that the last one chose.
    claims: int = 0
    rings_in: Id | None = None
    # Whether `timer_finished` has gone out for this ringing.
    is_announced: bool = False


class Ledger(Message):
    # By a key that is never used again, as an id may be.
    entries: dict[Id, Entry] = {}  # noqa: RUF012
    # For each key that has ended: its place in the order of endings, and the last revision that it ends.
    ended: dict[Id, tuple[int, int]] = {}  # noqa: RUF012
    # False where a report leaves the two above out, since no other machine was there to read them.
    is_listed: bool = True
    # The writer's rooms that can sound.
    rooms: tuple[Id, ...] = ()
