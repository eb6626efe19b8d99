"""The persona's topics for a short command or a script, which is no member."""

import secrets
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

from embody_mqtt.bus.connection import Connection, Handler
from embody_mqtt.bus.link import CONNECT_SECONDS
from embody_mqtt.bus.loop import Action
from embody_mqtt.bus.mirror import Follower, Mirror
from embody_mqtt.bus.registration import Registration
from embody_mqtt.bus.timing import STANDARD, Timing
from embody_mqtt.config import Config
from embody_mqtt.errors import BrokerError
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Command
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.report import Report

# Long enough for a director that is just taking over.
_DIRECTOR_SECONDS = 2
_STRAGGLER_SECONDS = 0.2


class Attendance(NamedTuple):
    """Who answered a roll call. Without a live director there is no snapshot."""

    snapshot: Snapshot | None
    members: dict[str, Report]


class Client(Connection):
    """A context manager. Entering it, and every wait for the broker, may raise BrokerError."""

    def __init__(self, config: Config, timing: Timing = STANDARD) -> None:
        super().__init__(config, timing)
        self._mirror: Mirror | None = None

    def __enter__(self) -> Self:
        self._open()
        try:
            self.wait_connected()
        except BaseException:
            self._close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def route(
        self, topic_filter: str, live: Handler | None = None, replayed: Handler | None = None
    ) -> Registration:
        registration = super().route(topic_filter, live, replayed)
        if self.is_connected and not self.loop.is_current:
            self._round_trip()
        return registration

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = False) -> None:
        """Returns when the broker has the message."""
        self._confirmed(lambda done: self.write(topic, payload, retain=retain, done=done))

    def send(self, command: Command) -> None:
        self.publish(topics.command(command.name), command.encode())

    def follow(self, follower: Follower) -> Registration:
        """Call the follower with each new snapshot, or with None when the persona is lost."""
        self.loop.run(partial(self._follow, follower))
        return self.until_removed(partial(self._unfollow, follower))

    def roll_call(self) -> Attendance:
        members: dict[str, Report] = {}
        directed = threading.Event()

        def note(topic: str, report: Report) -> None:
            members[topics.last_level(topic)] = report

        with (
            self.on_message(topics.member(topics.ANY), Report, note),
            self.follow(lambda snapshot: directed.set() if snapshot else None),
        ):
            directed.wait(_DIRECTOR_SECONDS)
            time.sleep(_STRAGGLER_SECONDS)
        return Attendance(self._mirror.current if self._mirror else None, dict(members))

    def stored(self, topic_filter: str) -> dict[str, bytes]:
        """What the broker retains there."""
        found: dict[str, bytes] = {}
        with self.route(topic_filter, replayed=found.__setitem__):
            time.sleep(_STRAGGLER_SECONDS)
        return dict(found)

    def require_members(self) -> None:
        """Raises BrokerError if nobody is there to take a command."""
        answered = threading.Event()
        with self.on(topics.member(topics.ANY), lambda _, report: answered.set() if report else None):
            self.publish(topics.ROLL, "client")
            answered.wait(self.timing.roll_call)
        if not answered.is_set():
            persona = self.config.persona.id
            raise BrokerError(f"{persona} is offline; start `embody run`, or Hermes with the plugin")

    def _follow(self, follower: Follower) -> None:
        if self._mirror is None:
            self._mirror = Mirror(self)
            self.when_connected.append(self.call_roll)
        self._mirror.followers.append(follower)
        if self._mirror.current:
            follower(self._mirror.current)
        self.call_roll()

    def _unfollow(self, follower: Follower) -> None:
        assert self._mirror
        self._mirror.followers.remove(follower)

    def call_roll(self) -> None:
        """For our own thread. The director answers with a heartbeat, so we need not wait for its next."""
        self.write(topics.ROLL, "client")

    def _round_trip(self) -> None:
        """Returns once the broker has dealt with all that we sent before."""
        unused = self.whole(f"unused/{secrets.token_hex(4)}")
        self._confirmed(lambda done: self.link.subscribe([unused], done))

    def _confirmed(self, request: Callable[[Action], object]) -> None:
        done = threading.Event()
        self.loop.call(lambda: request(done.set))
        if not done.wait(CONNECT_SECONDS):
            raise BrokerError(f"the broker at {self.config.mqtt.endpoint} stopped answering")
