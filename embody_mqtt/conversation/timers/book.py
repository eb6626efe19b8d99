"""The timers and their rules. It does no I/O, and is given the clocks.

A length runs on the monotonic clock, so no change of the date, the time or summer time moves it. What is set
for a time of day follows the wall clock. Two books that have merged each other's ledgers hold the same.
"""

from collections.abc import Callable, Container
from datetime import UTC, datetime, time, timedelta, tzinfo
from math import inf
from typing import NamedTuple

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.ledger import Entry, Ledger, TimerKind
from embody_mqtt.protocol.timers import Timer, TimerCommand, TimerState, read_time
from embody_mqtt.protocol.vocabulary import ALL_NODES
from embody_mqtt.protocol.wire import fresh_id

# A timer that nobody stops gives up after this long.
RING_SECONDS = 10 * 60
# One that is found to be later than this was missed. One that is less late rings as usual.
MISSED_SECONDS = 60
# A machine that was away for more endings than this may tell of a cancelled timer.
ENDINGS_KEPT = 500
_EVERY_REVISION = 10**9
_NOT_RUNG = {"claims": 0, "rings_in": None, "is_announced": False}


class Now(NamedTuple):
    monotonic: float
    wall: float


class Book:
    """With no `zone`, a time of day is in the machine's own."""

    def __init__(self, zone: tzinfo | None = None) -> None:
        self._zone = zone
        self.entries: dict[str, Entry] = {}
        self._ended: dict[str, tuple[int, int]] = {}
        # Since when each rings, on the monotonic clock.
        self.ringing: dict[str, float] = {}
        self.missed: set[str] = set()

    def ledger(self) -> Ledger:
        return Ledger(entries=dict(self.entries), ended=dict(self._ended))

    def left(self, key: str, now: Now) -> float:
        """Negative once its time has passed."""
        entry = self.entries[key]
        if entry.at is not None:
            return entry.at - now.wall
        return entry.left or 0 if entry.due is None else entry.due - now.monotonic

    def timer(self, key: str, now: Now) -> Timer:
        entry = self.entries[key]
        state, ends = TimerState.PAUSED, None
        if entry.left is None:
            state = TimerState.RINGING if key in self.ringing else TimerState.RUNNING
            end = datetime.fromtimestamp(round(now.wall + self.left(key, now), 3), UTC)
            ends = end.isoformat(timespec="milliseconds")
        return Timer.of(dict(entry) | {"state": state, "ends": ends, "missed": key in self.missed})

    def timers(self, now: Now) -> list[Timer]:
        keys = sorted(self.entries, key=lambda key: (self.entries[key].left is not None, self.left(key, now)))
        return [self.timer(key, now) for key in keys]

    def advance(self, now: Now, held: Container[str] = ()) -> float:
        """Lets timers begin to ring, and give up. Returns the seconds until the next one begins."""
        soonest = inf
        for key, entry in list(self.entries.items()):
            if key in self.ringing:
                if now.monotonic >= self.ringing[key] + RING_SECONDS:
                    self.finish(key)
            elif entry.left is None and key not in held:
                left = self.left(key, now)
                if left > 0 and not entry.claims:
                    soonest = min(soonest, left)
                    continue
                self.ringing[key] = now.monotonic
                if left < -MISSED_SECONDS:
                    self.missed.add(key)
        return soonest

    def claim(self, key: str, room: str | None) -> None:
        entry = self.entries[key]
        self.entries[key] = entry.model_copy(update={"claims": entry.claims + 1, "rings_in": room})

    def mark_announced(self, key: str) -> None:
        self.entries[key] = self.entries[key].model_copy(update={"is_announced": True})

    def hasten(self, key: str, like: Entry, shift: float) -> None:
        """Of two reckonings of one end the earlier is right: a late message or a reboot only loses time."""
        held = self.entries.get(key)
        if held and held.mark == like.mark and held.due is not None and like.due is not None:
            self.entries[key] = held.model_copy(update={"due": min(held.due, like.due + shift)})

    def finish(self, key: str) -> None:
        """Ends this ringing. The timer lives on if another machine has given it more time meanwhile."""
        self._end(key, self.entries[key].revision)

    def merge(self, ledger: Ledger, shift: float) -> None:
        """`shift` turns a time on the writer's monotonic clock into one on ours."""
        for key, (place, revision) in ledger.ended.items():
            ours = self._ended.get(key, (place, revision))
            self._ended[key] = max(place, ours[0]), max(revision, ours[1])
        for key, theirs in ledger.entries.items():
            held = self.entries.get(key)
            if held is None or _age(theirs) > _age(held):
                if held and held.mark != theirs.mark:
                    self._remove(key)
                due = None if theirs.due is None else theirs.due + shift
                self.entries[key] = theirs.model_copy(update={"due": due})
            else:
                self.hasten(key, theirs, shift)
            if held and held.mark == theirs.mark and (held.is_announced or theirs.is_announced):
                self.mark_announced(key)
        self._sweep()

    def apply(self, command: TimerCommand, now: Now) -> list[Timer]:
        """Returns those that it started or changed, or those that it cancelled. Raises PayloadError."""
        if command.action == "start":
            return [self.timer(self._start(command, now), now)]
        keys = self._find(command)
        if command.action == "cancel":
            cancelled = [self.timer(key, now) for key in keys]
            for key in keys:
                self._end(key, _EVERY_REVISION)
            return cancelled
        # All are worked out first, so that a refusal changes none.
        for key, changes in [(key, self._changes(key, command, now)) for key in keys]:
            entry = self.entries[key]
            fresh = {"revision": entry.revision + 1, "mark": fresh_id(), **_NOT_RUNG}
            self._remove(key)
            self.entries[key] = entry.model_copy(update=changes | fresh)
        return [self.timer(key, now) for key in keys]

    def _start(self, command: TimerCommand, now: Now) -> str:
        at = self._moment(command.at, now) if command.at else None
        seconds = _within_limit(command.seconds or 0 if at is None else at - now.wall)
        replaced = [key for key, entry in self.entries.items() if entry.id == command.id]
        if len(self.entries) - len(replaced) >= limits.TIMERS:
            raise PayloadError(f"there may be {limits.TIMERS} timers at most")
        for key in replaced:
            self._end(key, _EVERY_REVISION)
        kind = TimerKind.REMINDER if command.text else TimerKind.ALARM if command.at else TimerKind.TIMER
        key = fresh_id()
        self.entries[key] = Entry(
            id=command.id or key,
            kind=command.kind or kind,
            name=command.timer_name or "",
            node=None if command.node == ALL_NODES else command.node,
            text=command.text or "",
            seconds=round(seconds, 3),
            due=now.monotonic + seconds if at is None else None,
            at=at,
        )
        return key

    def _moment(self, text: str, now: Now) -> float:
        given = read_time(text)
        if isinstance(given, time):
            today = datetime.fromtimestamp(now.wall, self._zone).date()
            days = (datetime.combine(today + timedelta(ahead), given, self._zone) for ahead in range(3))
            return next(at for each in days if (at := each.timestamp()) > now.wall)
        # The year comes first, since the system cannot convert the earliest dates.
        if given.year < 1971 or (at := _in_zone(given, self._zone)) <= now.wall:
            raise PayloadError(f"at: {text} has passed")
        return at

    def _find(self, command: TimerCommand) -> list[str]:
        name = (command.timer_name or "").casefold()
        keys = [
            key
            for key, entry in self.entries.items()
            if command.id in (None, entry.id)
            and command.kind in (None, entry.kind)
            and (command.id or not name or name == entry.name.casefold())
        ]
        what = command.kind or TimerKind.TIMER
        if not keys:
            called = command.id or command.timer_name
            raise PayloadError(f"there is no {what} {called}" if called else f"there is no {what}")

        def prefer(fits: Callable[[str], bool]) -> list[str]:
            return list(filter(fits, keys)) or keys

        if command.action == "pause":
            keys = prefer(lambda key: self.entries[key].due is not None and key not in self.ringing)
        elif command.action == "resume":
            keys = prefer(lambda key: self.entries[key].left is not None)
        elif not command.all:
            keys = prefer(self.ringing.__contains__)
        if command.all:
            return keys
        if command.node:
            keys = prefer(lambda key: self.entries[key].node == command.node)
        if len(keys) > 1 and not (command.action == "cancel" and keys[0] in self.ringing):
            raise PayloadError(f"{len(keys)} {what}s fit; give a `name`, an `id`, or `all`")
        return keys

    def _changes(self, key: str, command: TimerCommand, now: Now) -> dict[str, object]:
        entry, left = self.entries[key], self.left(key, now)
        if command.action == "resume":
            return {} if entry.left is None else {"due": now.monotonic + left, "left": None}
        if command.action == "pause":
            if entry.at is not None or key in self.ringing:
                why = "it is ringing" if key in self.ringing else "it is set for a time of day"
                raise PayloadError(f"the {entry.kind} cannot be paused, since {why}")
            return {"due": None, "left": round(max(left, 0), 3)}
        more = command.seconds or 0
        left = _within_limit(more if key in self.ringing else left + more)
        if left <= 0:
            raise PayloadError("seconds: less than that is left")
        changes: dict[str, object] = {"seconds": more if key in self.ringing else entry.seconds + more}
        if entry.at is not None:
            return changes | {"at": now.wall + left}
        return changes | ({"left": left} if entry.due is None else {"due": now.monotonic + left})

    def _end(self, key: str, revision: int) -> None:
        self._ended[key] = max((place for place, _ in self._ended.values()), default=0) + 1, revision
        self._sweep()

    def _sweep(self) -> None:
        for key, entry in list(self.entries.items()):
            if key in self._ended and entry.revision <= self._ended[key][1]:
                self._remove(key)
        if len(self._ended) > ENDINGS_KEPT:
            in_order = sorted(self._ended.items(), key=lambda pair: (pair[1], pair[0]))
            self._ended = dict(in_order[-ENDINGS_KEPT:])

    def _remove(self, key: str) -> None:
        del self.entries[key]
        self.ringing.pop(key, None)
        self.missed.discard(key)


def _age(entry: Entry) -> tuple[int, str, int, str]:
    return entry.revision, entry.mark, entry.claims, entry.rings_in or ""


def _in_zone(moment: datetime, zone: tzinfo | None) -> float:
    try:
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        return inf


def _within_limit(seconds: float) -> float:
    if seconds > limits.TIMER_SECONDS:
        raise PayloadError(f"it may end {limits.TIMER_DAYS} days from now at most")
    return seconds
