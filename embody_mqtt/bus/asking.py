"""Asks the agent from a program that is no member, and follows the answer."""

import secrets
from collections.abc import Iterator
from math import inf
from queue import Empty, SimpleQueue
from time import monotonic

from embody_mqtt.bus.client import Client
from embody_mqtt.errors import AskError
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import AGENT_GONE, Reply, Snapshot

ACKNOWLEDGE_SECONDS = 5
# Longer than a change of director, after which the new one would end the ask itself.
_LOST_SECONDS = 3


class Asker:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._heard: dict[str, SimpleQueue[Reply | Snapshot | None]] = {}
        client.on_message(topics.REPLY, Reply, self._on_reply)
        client.follow(self._on_snapshot)

    def ask(self, ask: Ask) -> Iterator[Reply]:
        """Every piece, up to the final one. Raises AskError when none can be expected."""
        ask_id = ask.id or secrets.token_hex(8)
        heard = self._heard[ask_id] = SimpleQueue()
        try:
            self._client.send(ask.model_copy(update={"id": ask_id}))
            yield from _follow(heard)
        finally:
            del self._heard[ask_id]

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if heard := self._heard.get(reply.id):
            heard.put(reply)

    def _on_snapshot(self, snapshot: Snapshot | None) -> None:
        for heard in list(self._heard.values()):
            heard.put(snapshot)


def _follow(heard: SimpleQueue[Reply | Snapshot | None]) -> Iterator[Reply]:
    acknowledge_by, found_by = monotonic() + ACKNOWLEDGE_SECONDS, inf
    while True:
        deadline = min(acknowledge_by, found_by)
        try:
            news = heard.get(timeout=None if deadline == inf else max(0, deadline - monotonic()))
        except Empty:
            is_taken = acknowledge_by == inf
            raise AskError(AGENT_GONE if is_taken else "no agent took the ask") from None
        if isinstance(news, Reply):
            acknowledge_by = inf
            yield news
            if news.final:
                return
        else:
            found_by = inf if news else min(found_by, monotonic() + _LOST_SECONDS)
