"""Brings a scheduled job's result to the room that ordered it, at a time when it may be said."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic

from embody_mqtt.agent.house import House
from embody_mqtt.agent.replies import Replies
from embody_mqtt.bus.loop import Loop
from embody_mqtt.errors import ConfigError
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Say
from embody_mqtt.protocol.messages import OpenAsk, Snapshot
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.protocol.wire import fresh_id

from .job_store import JobStore, Result

log = logging.getLogger(__name__)

_GAP_SECONDS = 1
# In the morning, or after a power cut, a room gets this long to come back before another speaks for it.
_RETURN_SECONDS = 60
# A process that was started for one job has only just begun to join.
_JOIN_SECONDS = 5


class Jobs:
    """Make it before the member starts. It has a thread of its own, since a disk can be slow."""

    def __init__(self, member: Member, replies: Replies, house: Callable[[], House], folder: Path) -> None:
        self._member, self._replies, self._house = member, replies, house
        self._store = JobStore(folder)
        self.room_of = self._store.room_of
        self._has_joined = threading.Event()
        # Since when the house has been awake, with a body to tell.
        self._awake_since = inf
        self._loop = Loop("embody-jobs")
        self._next = self._loop.alarm(self._release_one)
        self._loop.start()
        member.follow(self._look)
        member.when_members_change.append(lambda: self._look(member.snapshot))

    def close(self) -> None:
        self._loop.stop()

    def note_order(self, job: str, node: str) -> None:
        """It does not block."""
        self._loop.call(partial(self._store.note_order, job, node))

    def deliver_soon(self, text: str, job: str | None) -> None:
        """It does not block."""
        self._loop.call(partial(self.deliver, text, job))

    def deliver(self, text: str, job: str | None) -> None:
        """Blocks until the result is on its way, or on disk."""
        text = text.strip()[: limits.TEXT_BYTES // 4].encode(errors="replace").decode()
        if not text:
            return
        result = Result(text=text, node=self.room_of(job))
        self._has_joined.wait(_JOIN_SECONDS)
        snapshot = self._member.snapshot
        if snapshot and not snapshot.sleep:
            self._announce(result)
            return
        try:
            self._store.keep(result)
        except (ConfigError, OSError) as error:
            log.warning("embody-mqtt: a job's result is shown, since it cannot be kept: %s", error)
            self._announce(result)
        self._wake()

    def _look(self, snapshot: Snapshot | None) -> None:
        if snapshot:
            self._has_joined.set()
        if not snapshot or snapshot.sleep or not self._house().has_body:
            self._awake_since = inf
        elif self._awake_since == inf:
            self._awake_since = monotonic()
            self._wake()

    def _wake(self) -> None:
        self._loop.call(partial(self._next.after, _GAP_SECONDS))

    def _release_one(self) -> None:
        """One at a time and in a quiet moment, because a room refuses a pile of announcements."""
        if self._awake_since == inf or not (waiting := self._store.waiting()):
            return
        self._next.after(_GAP_SECONDS)
        snapshot, house = self._member.snapshot, self._house()
        if not snapshot or snapshot.sleep or snapshot.state in (State.SPEAKING, State.LISTENING):
            return
        has_waited = monotonic() > self._awake_since + _RETURN_SECONDS
        for path, result in waiting.items():
            if (has_waited or house.speaks_for(result.node)) and self._store.take(path):
                self._announce(result)
                return

    def _announce(self, result: Result) -> None:
        node = self._house().if_connected(result.node)
        self._member.send(Say(text=result.text, node=node))
        shown = OpenAsk(id=fresh_id(), speak=False, node=node)
        self._member.loop.call(lambda: self._replies.open(shown).finish(result.text))
