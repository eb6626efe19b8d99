"""Asks the agent from a program that is no member, and follows the answer."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import partial
from queue import Empty, SimpleQueue
from time import monotonic

from embody_mqtt.bus.client import Client
from embody_mqtt.bus.timing import Timing
from embody_mqtt.errors import AskError
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import AGENT_GONE, Reply, Snapshot
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.wire import fresh_id

ACKNOWLEDGE_SECONDS = 5
# Longer than a change of director, after which the new one would end the ask itself.
LOST_SECONDS = 3


class _Sign(Enum):
    # An agent's report lists the ask as open.
    HELD = auto()
    # The broker is gone. If it is back soon, the agent goes on where it was.
    CUT = auto()
    # The director is gone, or we were, and the answer's end may have gone too.
    LOST = auto()


class Asker:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._heard: dict[str, SimpleQueue[Reply | _Sign]] = {}
        client.on_message(topics.REPLY, Reply, self._on_reply)
        client.on_message(topics.member(topics.ANY), Report, self._on_report)
        client.follow(self._on_snapshot)
        client.when_lost.append(partial(self._tell_all, _Sign.CUT))
        client.when_connected.append(partial(self._tell_all, _Sign.LOST))

    def ask(self, ask: Ask) -> Iterator[Reply]:
        """Every piece, up to the final one. Raises AskError when none can be expected, or one is missing."""
        ask_id = ask.id or fresh_id()
        heard = self._heard[ask_id] = SimpleQueue()
        try:
            self._client.send(ask.model_copy(update={"id": ask_id}))
            yield from _follow(heard, self._client.timing)
        finally:
            del self._heard[ask_id]

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        self._tell(reply.id, reply)

    def _on_report(self, _topic: str, report: Report) -> None:
        for ask in report.asks:
            self._tell(ask.id, _Sign.HELD)

    def _on_snapshot(self, snapshot: Snapshot | None) -> None:
        if snapshot is None and self._heard and self._client.is_connected:
            self._tell_all(_Sign.LOST)
            # An agent that still holds an ask then says so at once.
            self._client.call_roll()

    def _tell_all(self, sign: _Sign) -> None:
        for ask_id in list(self._heard):
            self._tell(ask_id, sign)

    def _tell(self, ask_id: str, news: Reply | _Sign) -> None:
        if heard := self._heard.get(ask_id):
            heard.put(news)


def _follow(heard: SimpleQueue[Reply | _Sign], timing: Timing) -> Iterator[Reply]:
    """The director ends an orphaned ask, but that word can be lost too. So only signs of life buy time."""
    deadline, cause, seq = monotonic() + ACKNOWLEDGE_SECONDS, "no agent took the ask", 0
    while True:
        try:
            news = heard.get(timeout=max(0, deadline - monotonic()))
        except Empty:
            raise AskError(cause) from None
        if news in (_Sign.CUT, _Sign.LOST):
            deadline = min(deadline, monotonic() + LOST_SECONDS + (timing.outage if news is _Sign.CUT else 0))
            continue
        deadline, cause = monotonic() + timing.gone_after + LOST_SECONDS, AGENT_GONE
        if isinstance(news, Reply):
            if news.seq > seq + 1 and not news.error:
                raise AskError("part of the answer was lost with the connection to the broker")
            seq = news.seq
            yield news
            if news.final:
                return
