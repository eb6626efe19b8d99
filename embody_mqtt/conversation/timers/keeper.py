"""Joins the timers to the clocks, the disk, the bus and the rooms.

Every `embody run` holds all the timers, and tells the others in its report. One of them takes `cmd/timer`,
and writes `timers` and `timer_finished`. The machine that has a timer's room claims its ringing. If
that room is gone or cannot sound, the default room rings, or else the first by name. If no claim comes in
`STAND_IN_SECONDS`, another machine rings. With the broker down, a machine cannot know whether the other is
alive, so it rings too, after `BLIND_STAND_IN_SECONDS`: twice is better than never.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

from embody_mqtt.conversation.timers.announcing import Finished, announce, note_announced
from embody_mqtt.conversation.timers.book import Book, Now
from embody_mqtt.conversation.timers.recent import RecentRings
from embody_mqtt.conversation.timers.store import Saved, Store, boot_id
from embody_mqtt.director.retained import RetainedTopics
from embody_mqtt.errors import PayloadError
from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Stop, Touch
from embody_mqtt.protocol.ledger import Entry, Ledger
from embody_mqtt.protocol.messages import Refusal
from embody_mqtt.protocol.node import PushToTalk
from embody_mqtt.protocol.timers import Timer, TimerCommand, encode_timers
from embody_mqtt.protocol.vocabulary import ALL_NODES

STAND_IN_SECONDS = 3
BLIND_STAND_IN_SECONDS = 30
# A machine that shared its timers waits this long for the broker before it tells of those that ended while it
# was off, since another may have rung or cancelled them.
CATCH_UP_SECONDS = 60
# A machine with no real-time clock learns the time soon after it boots, and only then how long it was off.
CLOCK_SETTLES_SECONDS = 15 * 60
_JUMP_SECONDS = 0.25
_DELAY_SECONDS = 0.05
_TICK_SECONDS = 0.5
_UNLISTED = Ledger(is_listed=False)


class Bell(Protocol):
    """What a room's speaker does for timers. For any thread, and nothing blocks."""

    @property
    def can_ring(self) -> bool: ...

    def ring(self, timers: list[Timer], on_told: Callable[[Timer], object]) -> None:
        """Ring for just these from here on. `on_told` is called when a missed one has been told."""


def read_clocks() -> Now:
    return Now(time.monotonic(), time.time())


def _concerns(node: str | None, timer: Entry | Timer) -> bool:
    return node in (None, ALL_NODES, timer.node, timer.rings_in) or not timer.rings_in


class Keeper:
    """One a process. Make it before the member starts. Its methods are for any thread, and none blocks."""

    def __init__(self, member: Member, path: Path | None, clocks: Callable[[], Now] = read_clocks) -> None:
        self._member, self._clocks = member, clocks
        self._lock = threading.RLock()
        self._book, self._store, self._boot = Book(), Store(path), boot_id()
        self._recent = RecentRings()
        self._bells: dict[str, Bell] = {}
        self._rung: dict[Bell, list[Timer]] = {}
        # The other machines' rooms, as we last knew them.
        self._far_rooms: set[str] = set()
        # By member: the ledger that we merged last, and the shift from its clock to ours.
        self._merged: dict[str, tuple[Ledger, float]] = {}
        now = clocks()
        # The wall clock less the monotonic one. It is held steady, so that equal timers are equal payloads.
        self._offset = now.wall - now.monotonic
        self._began = self._connected_at = now.monotonic
        self._has_caught_up = self._is_shared = False
        self._held: set[str] = set()
        self._restored = self._store.load()
        if saved := self._restored:
            self._book.merge(saved, saved.shift(now, self._boot))
            if saved.is_shared:
                self._is_shared = True
                self._held = {key for key in self._book.entries if self._book.left(key, now) <= 0}
        self._saved = self._book.ledger(), self._offset, self._is_shared
        self._retained = RetainedTopics(member, [topics.TIMERS])
        self._tick = member.loop.alarm(self._review)
        member.on(topics.member(topics.ANY), self._on_report)
        member.on_message(topics.EVENT, Finished, self._on_finished)
        member.on_command(TimerCommand, self._on_command)
        member.on_command(Stop, lambda stop: None if stop.id else self.dismiss(stop.node))
        member.on_command(Touch, lambda _: self.dismiss(None))
        # A room with no microphone refuses the button, which must end its ringing all the same.
        member.on_message(topics.node_command(topics.ANY, PushToTalk.name), PushToTalk, self._on_button)
        member.when_members_change.append(self._review_soon)
        member.when_lost.append(self._retained.release)
        member.when_connected.append(self._on_connected)
        member.update(timers=_UNLISTED)
        self._review_soon()

    def timers(self) -> list[Timer]:
        """The soonest first, and the paused last."""
        with self._lock:
            return self._book.timers(self._now())

    def left(self, timer: Timer) -> float:
        """In seconds. For one that rings or has ended, 0."""
        with self._lock:
            keys = (key for key, entry in self._book.entries.items() if entry.id == timer.id)
            return max([0, *(self._book.left(key, self._now()) for key in keys)])

    def apply(self, command: TimerCommand) -> list[Timer]:
        """Returns those affected. It needs no broker. Raises PayloadError."""
        with self._lock:
            affected = self._book.apply(command, self._now())
            if command.action == "start":
                # From here on, "the timer" is the new one.
                self._recent.forget(partial(_concerns, command.node))
            self._save()
        self._review_soon()
        return affected

    def is_ringing(self, node: str | None) -> bool:
        with self._lock:
            return bool(self._ringing_for(node))

    def dismiss(self, node: str | None) -> bool:
        """Ends what rings in this room, was set in it, or sounds nowhere; with None, all that rings."""
        with self._lock:
            keys = self._ringing_for(node)
            for key in keys:
                self._book.finish(key)
            self._save()
        if keys:
            self._review_soon()
        return bool(keys)

    def just_rang(self, node: str | None) -> list[Timer]:
        """Those whose ringing has just ended in this room, as they were while they rang."""
        with self._lock:
            live = {each.id for each in self._book.entries.values()}
            return self._recent.ended(partial(_concerns, node), live, self._now().monotonic)

    def note_words(self, node: str | None) -> bool:
        """Someone has spoken in this room. True if a ringing has just ended, and nobody had spoken since."""
        with self._lock:
            return self._recent.answer(self.just_rang(node))

    @contextmanager
    def attach(self, node: object, speaker: Bell) -> Iterator[None]:
        """For each room that can sound. `node` is the room's `Node`, or its id."""
        room = str(getattr(node, "id", node))
        with self._lock:
            self._bells[room] = speaker
        self._review_soon()
        try:
            yield
        finally:
            with self._lock:
                if self._bells.get(room) is speaker:
                    del self._bells[room]
                self._rung.pop(speaker, None)
                speaker.ring([], self._on_told)
            self._review_soon()

    def flush(self) -> None:
        """Blocks until the timers are on disk."""
        with self._lock:
            self._save()
        self._store.flush()

    def _now(self) -> Now:
        now = self._clocks()
        if abs(now.wall - now.monotonic - self._offset) > _JUMP_SECONDS:
            self._offset = now.wall - now.monotonic
            self._learn_time_off(now)
        return Now(now.monotonic, now.monotonic + self._offset)

    def _learn_time_off(self, now: Now) -> None:
        if (saved := self._restored) and now.monotonic < self._began + CLOCK_SETTLES_SECONDS:
            for key, entry in saved.entries.items():
                self._book.hasten(key, entry, saved.shift(now, self._boot))

    def _ringing_for(self, node: str | None) -> list[str]:
        return [key for key in self._book.ringing if _concerns(node, self._book.entries[key])]

    def _save(self) -> None:
        now, ledger = self._now(), self._book.ledger()
        state = ledger, self._offset, self._is_shared
        if state != self._saved and (ledger.entries or ledger != self._saved[0]):
            self._saved = state
            clocks = {"boot": self._boot, **now._asdict()}
            self._store.save(Saved.of(dict(ledger) | clocks | {"is_shared": self._is_shared}))

    def _on_told(self, timer: Timer) -> None:
        with self._lock:
            for key in [key for key in self._book.missed if self._book.entries[key].id == timer.id]:
                self._book.finish(key)
        self._review_soon()

    def _review_soon(self) -> None:
        self._member.loop.call(lambda: self._tick.after(0))

    # On the member's own thread.

    def _on_command(self, command: TimerCommand) -> None:
        if self._leads():
            try:
                self.apply(command)
            except PayloadError as error:
                topic = self._member.whole(topics.command(command.name))
                self._member.write(topics.ERRORS, Refusal(topic=topic, error=str(error)).encode())

    def _on_button(self, topic: str, button: PushToTalk) -> None:
        if button.action == "start":
            self.dismiss(topics.node_of(topic))

    def _on_finished(self, _topic: str, event: Finished) -> None:
        with self._lock:
            note_announced(self._book, event, self._now())
            self._save()

    def _on_report(self, topic: str, _payload: bytes) -> None:
        sender = topics.last_level(topic)
        report = self._member.roster.live.get(sender)
        if not report or not report.timers:
            self._merged.pop(sender, None)
        elif sender != self._member.id:
            shift = self._clocks().monotonic - report.stamp
            ledger, last_shift = self._merged.get(sender, (None, shift))
            # A report that was slow to arrive made its timers late, and a quicker one puts that right.
            if report.timers != ledger or shift < last_shift - _DELAY_SECONDS:
                self._merged[sender] = report.timers, shift
                with self._lock:
                    self._book.merge(report.timers, shift)
                self._tick.after(0)

    def _others(self) -> list[Ledger]:
        live = self._member.roster.live
        return [each.timers for id_, each in live.items() if each.timers and id_ != self._member.id]

    def _leads(self) -> bool:
        return self._member.roster.timer_keeper() == self._member.id

    def _on_connected(self) -> None:
        self._merged.clear()
        self._connected_at = self._clocks().monotonic

    def _awaits_others(self, now: Now) -> bool:
        """After an outage, the machines that share our timers may reach the broker a little after us."""
        return (
            self._is_shared and not self._others() and now.monotonic < self._connected_at + STAND_IN_SECONDS
        )

    def _review(self) -> None:
        member, book = self._member, self._book
        with self._lock:
            now = self._now()
            others = self._others()
            if member.is_ready:
                self._far_rooms = {room for each in others for room in each.rooms}
                self._has_caught_up |= all(each.is_listed for each in others)
                self._is_shared |= bool(others)
            rooms = {room for room, bell in self._bells.items() if bell.can_ring}
            knows_all = self._has_caught_up and not self._awaits_others(now)
            if knows_all or now.monotonic >= self._began + CATCH_UP_SECONDS:
                self._held.clear()
            wait = book.advance(now, self._held)
            if book.entries:
                # Neither a jump of the clock nor a speaker that is lost makes itself known.
                self._tick.after(min(wait, _TICK_SECONDS))
            for key in book.ringing:
                self._place(key, rooms, now)
            self._ring(now)
            self._recent.note((book.timer(key, now) for key in book.ringing), now.monotonic)
            if not self._awaits_others(now):
                announce(member, book, now)
            self._save()
            shared = book.ledger() if others else _UNLISTED
            member.update(timers=shared.model_copy(update={"rooms": tuple(sorted(rooms))}))
            self._publish(now)

    def _place(self, key: str, rooms: set[str], now: Now) -> None:
        entry, everywhere = self._book.entries[key], rooms | self._far_rooms
        if entry.rings_in in everywhere:
            if entry.rings_in not in rooms:
                self._book.missed.discard(key)
            return

        def choose(among: set[str]) -> str | None:
            wishes = (entry.node, *self._member.roster.default_nodes(), *sorted(among))
            return next((room for room in wishes if room in among), None)

        patience = STAND_IN_SECONDS if self._member.is_ready else BLIND_STAND_IN_SECONDS
        is_overdue = now.monotonic >= self._book.ringing[key] + patience
        room = choose(rooms if is_overdue else everywhere)
        if room is None:
            is_ours = (is_overdue or self._leads()) and (not entry.claims or entry.rings_in is not None)
        else:
            is_ours = room in rooms
        if is_ours:
            self._book.claim(key, room)

    def _ring(self, now: Now) -> None:
        book = self._book
        for room, bell in self._bells.items():
            timers = [book.timer(key, now) for key in book.ringing if book.entries[key].rings_in == room]
            if timers != self._rung.get(bell, []):
                self._rung[bell] = timers
                bell.ring(timers, self._on_told)

    def _publish(self, now: Now) -> None:
        if not self._member.is_connected:
            return
        if self._leads() and self._has_caught_up:
            self._retained.set({topics.TIMERS: encode_timers(self._book.timers(now))})
        else:
            self._retained.release()
