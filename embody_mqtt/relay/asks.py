"""Sees that an ask made on the face ends on the event stream, even if the broker never says so."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf
from time import monotonic

from embody_mqtt.bus.asking import ACKNOWLEDGE_SECONDS, LOST_SECONDS
from embody_mqtt.bus.membership import Membership
from embody_mqtt.conversation.history.turn import LOST, UNTAKEN
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import AGENT_GONE, Reply
from embody_mqtt.protocol.report import Report


@dataclass
class _Awaited:
    node: str | None
    deadline: float
    cause: str = UNTAKEN
    seq: int = 0


class FaceAsks:
    """`expect` and `forget` are for any thread."""

    def __init__(self, member: Membership, tell: Callable[[Reply], object]) -> None:
        self._member, self._tell = member, tell
        self._open: dict[str, _Awaited] = {}
        self._review = member.loop.alarm(self._end_overdue)
        member.on_message(topics.REPLY, Reply, self._on_reply)
        member.on(topics.member(topics.ANY), self._on_report)
        member.when_lost.append(self._on_lost)
        member.when_connected.append(partial(self._hurry, LOST_SECONDS))

    def expect(self, ask: Ask) -> None:
        """Call it before the ask is sent, since the answer may be quick."""
        if ask.id:
            self._member.loop.run(partial(self._expect, ask.id, ask.node))

    def forget(self, ask: Ask) -> None:
        """For one that was not sent after all."""
        self._member.loop.run(partial(self._forget, ask.id or ""))

    def _expect(self, ask_id: str, node: str | None) -> None:
        awaited = self._open.setdefault(ask_id, _Awaited(node, monotonic() + ACKNOWLEDGE_SECONDS))
        self._review.no_later_than(awaited.deadline)

    def _forget(self, ask_id: str) -> None:
        self._open.pop(ask_id, None)

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if reply.final:
            self._forget(reply.id)
        else:
            self._extend(reply.id, reply.seq)

    def _on_report(self, topic: str, _payload: bytes) -> None:
        # The member's own route comes first, so the roster has this report.
        report: Report | None = self._member.roster.live.get(topics.last_level(topic)) if self._open else None
        for ask in report.asks if report else ():
            self._extend(ask.id)

    def _extend(self, ask_id: str, seq: int = 0) -> None:
        if awaited := self._open.get(ask_id):
            awaited.deadline = monotonic() + self._member.timing.gone_after + LOST_SECONDS
            awaited.cause, awaited.seq = AGENT_GONE, max(seq, awaited.seq)

    def _on_lost(self) -> None:
        self._hurry(self._member.timing.outage + LOST_SECONDS)

    def _hurry(self, seconds: float) -> None:
        """An agent that still has the ask says so as soon as we are both back."""
        for awaited in self._open.values():
            awaited.deadline, awaited.cause = min(awaited.deadline, monotonic() + seconds), LOST
            self._review.no_later_than(awaited.deadline)

    def _end_overdue(self) -> None:
        for ask_id, awaited in list(self._open.items()):
            if awaited.deadline <= monotonic():
                self._fail(ask_id, awaited.cause)
        self._review.at(min((each.deadline for each in self._open.values()), default=inf))

    def _fail(self, ask_id: str, cause: str) -> None:
        awaited = self._open.pop(ask_id)
        self._tell(
            Reply(id=ask_id, seq=awaited.seq + 1, final=True, error=cause, speak=False, node=awaited.node)
        )
