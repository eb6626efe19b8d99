"""Follows the persona, and knows when it cannot."""

from collections.abc import Callable
from contextlib import suppress

from embody_mqtt.bus.connection import Connection
from embody_mqtt.bus.loop import guarded
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import ONLINE

Follower = Callable[[Snapshot | None], object]


class Mirror:
    """Tells its followers each new snapshot, or None when the broker or the director is lost.

    The retained snapshot counts only while `status` is online and heartbeats arrive.
    """

    def __init__(self, connection: Connection) -> None:
        self._pulse_seconds = connection.timing.pulse
        self._pulse_ends = connection.loop.alarm(self._pulse_stopped)
        self._heard: Snapshot | None = None
        self._own: Snapshot | None = None
        self._online = self._has_pulse = False
        self.current: Snapshot | None = None
        self.followers: list[Follower] = []
        connection.on_value(topics.STATUS, self._on_status)
        connection.on_value(topics.SNAPSHOT, self._on_snapshot)
        connection.on(topics.HEARTBEAT, self._on_heartbeat)
        connection.when_lost.append(self._forget)

    def show_own(self, snapshot: Snapshot | None) -> None:
        """A member that directs need not wait for the broker to return its own words."""
        self._own = snapshot
        self._tell()

    def _on_status(self, _topic: str, payload: bytes) -> None:
        self._online = payload == ONLINE.encode()
        self._tell()

    def _on_snapshot(self, _topic: str, payload: bytes) -> None:
        # The director repairs a spoilt snapshot within moments.
        with suppress(PayloadError):
            self._heard = Snapshot.parse(payload)
            self._tell()

    def _on_heartbeat(self, _topic: str, _payload: bytes) -> None:
        self._has_pulse = True
        self._pulse_ends.after(self._pulse_seconds)
        self._tell()

    def _pulse_stopped(self) -> None:
        self._has_pulse = False
        self._tell()

    def _forget(self) -> None:
        self._heard = self._own = None
        self._online = False
        self._pulse_stopped()

    def _tell(self) -> None:
        truth = self._own or (self._heard if self._online and self._has_pulse else None)
        if truth is not self.current and truth != self.current:
            self.current = truth
            for follower in self.followers:
                guarded(follower, truth)
