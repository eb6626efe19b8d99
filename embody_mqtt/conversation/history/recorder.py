"""Follows the bus, and keeps the history in memory and on disk."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic, time
from typing import Any, Self

from embody_mqtt.agent.house import House
from embody_mqtt.conversation.history.book import IDS_KEPT, Book
from embody_mqtt.conversation.history.doings import Doings
from embody_mqtt.conversation.history.saver import Saver
from embody_mqtt.conversation.history.scribe import Scribe
from embody_mqtt.conversation.history.turn import Turn
from embody_mqtt.errors import ConfigError
from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.commands import Answer, Ask, Choose, Deny, Hear, Show, Stop
from embody_mqtt.protocol.messages import KeptAnswer
from embody_mqtt.protocol.node import Caption, TurnNote

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
# The messages of a turn's start, or of its end, come close together, and share one write.
_GATHER_SECONDS = 0.02


class Recorder:
    """Make it before the member starts. Its methods are for any thread. With no path, nothing is saved."""

    def __init__(self, member: Member, path: Path | None = None) -> None:
        self._member, self.limit = member, member.config.face.history
        # Both are called under our lock, so they must not block.
        self.on_turn: Callable[[Turn], object] = lambda _: None
        self.on_cleared: Callable[[], object] = lambda: None
        self._lock, self._disk_lock = threading.RLock(), threading.Lock()
        self._book = Book(self.limit, self._on_change)
        self._scribe = scribe = Scribe(self._book, self._room_of, monotonic, time)
        self._doings = doings = Doings(self._book, scribe, member.config.agent.tool_labels)
        self._sent: deque[str] = deque(maxlen=IDS_KEPT)
        self._saver = Saver(path) if path else None
        self._problem: str | None = None
        self._wake, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="embody-history", daemon=True)
        self._load()
        locked, node = self._locked, partial(topics.node, topics.ANY)
        for kind in (Ask, Hear):
            member.on_command(kind, locked(self._on_ask))
        for answer in (Answer, Choose):
            member.on_command(answer, locked(doings.answer))
        member.on_command(Deny, locked(self._on_deny))
        member.on_command(Stop, locked(scribe.stop))
        member.on_command(Show, locked(doings.show))
        member.on(topics.member(topics.ANY), locked(self._on_report))
        member.on_message(topics.REPLY, AnyReply, locked(lambda _, reply: scribe.reply(reply)))
        member.on_message(topics.answer(topics.ANY), KeptAnswer, locked(self._on_kept), stored=True)
        member.on_message(node(topics.HEARD), Caption, locked(self._on_heard))
        member.on_message(node(topics.TURN), TurnNote, locked(self._on_note))

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._wake.set()
        self._thread.join()

    def turns(self) -> list[Turn]:
        """It looks at the disk, in case `embody history --clear` has just run."""
        with self._disk_lock, suppress(ConfigError):
            self._follow_clearing()
        with self._lock:
            return self._book.kept()

    def find(self, ask_id: str) -> Turn | None:
        with self._lock:
            return self._book.find(ask_id)

    def turn_of(self, show: Show) -> Turn | None:
        with self._lock:
            return self._doings.turn_of(show)

    def has_seen(self, ask_id: str) -> bool:
        with self._lock:
            return self._book.knows(ask_id) or ask_id in self._sent

    def note_sent(self, ask: Ask) -> None:
        """The broker has a face's ask. Its echo may yet be lost, and its id must outlast the history."""
        self._member.loop.call(partial(self._locked(self._on_sent), ask))

    def clear(self) -> None:
        """Waits for the disk. Raises ConfigError, and then clears nothing."""
        with self._disk_lock:
            if self._saver:
                self._saver.clear()
            self._forget()

    def _follow_clearing(self) -> None:
        if self._saver and (cleared_at := self._saver.cleared_at()) is not None:
            self._forget(until=cleared_at)

    def _forget(self, until: float = inf) -> None:
        with self._lock:
            self._book.clear(until)
            self.on_cleared()
            for turn in self._book.kept():
                self.on_turn(turn)

    def _locked(self, handler: Callable[..., object]) -> Callable[..., None]:
        def call(*given: Any) -> None:
            with self._lock:
                handler(*given)

        return call

    def _room_of(self, node: str | None) -> str | None:
        return House.of(self._member.roster).name_of(node) if node else None

    def _on_ask(self, ask: Ask) -> None:
        if ask.in_answer_to:
            self._doings.answer(Choose(id=ask.in_answer_to, choice=ask.text, text=ask.text))
        if ask.id not in self._sent or self._book.knows(ask.id or ""):
            self._scribe.ask(ask)

    def _on_deny(self, _deny: Deny) -> None:
        snapshot = self._member.snapshot
        self._doings.deny(snapshot.question if snapshot else None)

    def _on_sent(self, ask: Ask) -> None:
        if ask.id:
            self._sent.append(ask.id)
            self._scribe.ask(ask)
            self._wake.set()

    def _on_report(self, topic: str, _payload: bytes) -> None:
        # The member's own route comes first, so the roster has this report.
        member_id = topics.last_level(topic)
        self._doings.report(member_id, self._member.roster.live.get(member_id))

    def _on_kept(self, topic: str, kept: KeptAnswer) -> None:
        self._scribe.recover(topics.last_level(topic), kept)

    def _on_heard(self, topic: str, caption: Caption) -> None:
        self._scribe.hear(topics.node_of(topic), caption.text)

    def _on_note(self, topic: str, note: TurnNote) -> None:
        self._scribe.note(topics.node_of(topic), note)

    def _on_change(self, turn: Turn) -> None:
        self.on_turn(turn)
        # An answer that is still growing waits for the next tick.
        if not turn.is_open or not turn.rev:
            self._wake.set()

    def _load(self) -> None:
        try:
            if self._saver:
                contents = self._saver.load()
                self._book.load(map(Turn.cut_off, contents.turns))
                self._sent.extend(contents.sent)
                self._wake.set()
        except ConfigError as error:
            self._complain(error)

    def _run(self) -> None:
        is_last = False
        while not is_last:
            if self._wake.wait(_TICK_SECONDS):
                self._closed.wait(_GATHER_SECONDS)
                self._wake.clear()
            is_last = self._closed.is_set()
            with self._lock:
                self._scribe.end_overdue()
            if self._saver:
                self._save(self._saver)
        if self._saver:
            self._saver.close()

    def _save(self, saver: Saver) -> None:
        try:
            with self._disk_lock:
                self._follow_clearing()
                with self._lock:
                    turns, sent = self._book.kept(), list(self._sent)
                saver.save(turns, sent)
        except ConfigError as error:
            self._complain(error)
        else:
            self._problem = None

    def _complain(self, error: ConfigError) -> None:
        if str(error) != self._problem:
            self._problem = str(error)
            log.warning("the history is kept in memory only: %s", error)
