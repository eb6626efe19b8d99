"""Keeps a set of retained topics as the director last wrote them."""

from collections.abc import Iterable, Mapping
from time import monotonic

from embody_mqtt.bus.connection import Connection
from embody_mqtt.protocol import topics


class RetainedTopics:
    def __init__(self, connection: Connection, watched: Iterable[str]) -> None:
        self._station = connection
        self._wanted: dict[str, str] = {}
        self._written_at: dict[str, float] = {}
        self._spoilt: set[str] = set()
        self._repair = connection.loop.alarm(self._repair_what_differs)
        for topic_filter in watched:
            connection.on(topic_filter, self._on_seen)

    def set(self, values: Mapping[str, str]) -> None:
        """Write those that changed, in the order given."""
        for topic, payload in values.items():
            if self._wanted.get(topic) != payload:
                self._wanted[topic] = payload
                self._write(topic)

    def repeat(self, topic: str) -> None:
        self._write(topic)

    def release(self, *only: str) -> None:
        """Stop answering for these, or for all."""
        for topic in only or list(self._wanted):
            self._wanted.pop(topic, None)
            self._written_at.pop(topic, None)
            self._spoilt.discard(topic)

    def _write(self, topic: str) -> None:
        self._written_at[topic] = monotonic()
        self._spoilt.discard(topic)
        if self._station.link.is_congested:
            self._mend_later(topic)
        else:
            self._station.write(topic, self._wanted[topic], retain=True)

    def _on_seen(self, topic: str, payload: bytes) -> None:
        if topic not in self._wanted:
            return
        if payload == self._wanted[topic].encode():
            self._spoilt.discard(topic)
        elif topic == topics.STATUS:
            # The will of a director that crashed can arrive after we took over.
            self._write(topic)
        else:
            # It may be an older write of our own, with the newest close behind.
            self._mend_later(topic)

    def _mend_later(self, topic: str) -> None:
        self._spoilt.add(topic)
        self._repair.no_later_than(self._written_at[topic] + self._station.timing.repair)

    def _repair_what_differs(self) -> None:
        for topic in list(self._spoilt):
            if topic not in self._wanted:
                continue
            if monotonic() >= self._written_at[topic] + self._station.timing.repair:
                self._write(topic)
            else:
                self._mend_later(topic)
