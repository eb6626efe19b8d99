"""Sends a command, and reads back what came of it, so that an agent tells only what really happened."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from embody_mqtt.errors import BrokerError, PayloadError
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Command
from embody_mqtt.protocol.messages import Refusal
from embody_mqtt.protocol.node import Settings
from embody_mqtt.protocol.timers import Timer, parse_timers

_Outcome = TypeVar("_Outcome")

PATIENCE_SECONDS = 3


class Readback:
    """Make it before the member starts. `send` waits, so it is for any thread but the member's."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self.timers: list[Timer] = []
        self.volumes: dict[str, int | None] = {}
        self.has_keeper = False
        self._refusal: Refusal | None = None
        self._topic = ""
        self._news = threading.Condition()
        # A refusal names only its topic, so one command is under way at a time.
        self.turn = threading.RLock()
        member.on_value(topics.TIMERS, self._on_timers)
        member.on_message(topics.node(topics.ANY, topics.SETTINGS), Settings, self._on_settings, stored=True)
        member.on_message(topics.ERRORS, Refusal, self._on_refusal)
        member.when_members_change.append(self._look_for_keeper)

    def send(self, topic: str, command: Command, outcome: Callable[[], _Outcome]) -> _Outcome:
        """Returns the first outcome that is true, or else the last. Raises PayloadError for a refusal."""
        with self.turn, self._news:
            if not self._member.is_connected:
                raise BrokerError("the body has no connection to its broker")
            self._topic, self._refusal = self._member.whole(topic), None
            self._member.publish(topic, command.encode())
            self._news.wait_for(lambda: self._refusal or outcome(), PATIENCE_SECONDS)
            return self._unless_refused(outcome())

    def _unless_refused(self, outcome: _Outcome) -> _Outcome:
        if self._refusal and not outcome:
            raise PayloadError(self._refusal.error)
        return outcome

    def _look_for_keeper(self) -> None:
        self.has_keeper = self._member.roster.timer_keeper() is not None

    def _on_timers(self, _topic: str, payload: bytes) -> None:
        with suppress(PayloadError), self._news:
            self.timers = parse_timers(payload)
            self._news.notify_all()

    def _on_settings(self, topic: str, settings: Settings) -> None:
        node = topics.node_of(topic)
        with self._news:
            if node in self._member.roster.nodes() or len(self.volumes) < limits.MEMBERS:
                self.volumes[node] = settings.volume
                self._news.notify_all()

    def _on_refusal(self, _topic: str, refusal: Refusal) -> None:
        with self._news:
            if refusal.topic == self._topic:
                self._refusal = refusal
                self._news.notify_all()
