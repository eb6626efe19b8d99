"""Sees that every ask ends: the director answers when no agent will, and keeps answers on request."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from time import monotonic

from embody_mqtt.bus.membership import Membership
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask, Hear
from embody_mqtt.protocol.messages import AGENT_GONE, NO_AGENT, KeptAnswer, OpenAsk, Reply
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.protocol.wire import fresh_id

KEEP_SECONDS = 60
# A member that does not direct gives the director this long to end an ask, and then forgets it.
_ORPHAN_SECONDS = 10
NO_ROUTER = "nothing routes cmd/hear; start `embody run`, or use cmd/ask"


@dataclass
class _Watched:
    ask: OpenAsk
    seq: int = 0
    orphaned_at: float = inf


class AskWatch:
    """Every member keeps one, so that a new director knows what is open."""

    def __init__(self, member: Membership, is_directing: Callable[[], bool]) -> None:
        self._member, self._is_directing = member, is_directing
        self._open: dict[str, _Watched] = {}
        self._kept_until: dict[str, float] = {}
        self._review = member.loop.alarm(self.review)
        self._sweep = member.loop.alarm(self._clear_old_answers)
        member.on_message(topics.REPLY, Reply, self._on_reply)
        member.on_value(topics.answer(topics.ANY), self._on_kept)

    def on_ask(self, ask: Ask) -> None:
        roster = self._member.roster
        if self._is_directing() and not roster.best(Ability.ASK):
            self._refuse(ask, next((each.refusal for each in roster.live.values() if each.refusal), NO_AGENT))

    def on_hear(self, hear: Hear) -> None:
        if self._is_directing() and not self._member.roster.best(Ability.HEAR):
            self._refuse(hear, NO_ROUTER)

    def hear(self, report: Report) -> None:
        for ask in report.asks:
            self._open.setdefault(ask.id, _Watched(ask))

    def review(self) -> None:
        if not self._open or not self._member.is_ready:
            return
        now, grace = monotonic(), self._member.timing.repair
        held = {ask.id for report in self._member.roster.live.values() for ask in report.asks}
        for ask_id, watched in list(self._open.items()):
            watched.orphaned_at = inf if ask_id in held else min(watched.orphaned_at, now)
            if now >= watched.orphaned_at + _ORPHAN_SECONDS:
                del self._open[ask_id]
            elif now >= watched.orphaned_at + grace and self._is_directing():
                self._fail(self._open.pop(ask_id), AGENT_GONE)
            elif ask_id not in held:
                self._review.no_later_than(now + grace)

    def _refuse(self, ask: Ask, error: str) -> None:
        unheard = OpenAsk(id=ask.id or fresh_id(), speak=ask.speak, node=ask.node, keep=ask.keep)
        self._fail(_Watched(unheard), error)

    def _fail(self, watched: _Watched, error: str) -> None:
        ask = watched.ask
        kept = "" if ask.keep else None
        reply = Reply(
            id=ask.id, seq=watched.seq + 1, final=True, error=error, speak=ask.speak, node=ask.node, kept=kept
        )
        self._member.write(topics.REPLY, reply.encode())

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if reply.final:
            self._open.pop(reply.id, None)
        elif watched := self._open.get(reply.id):
            watched.seq = reply.seq
        if reply.final and reply.kept is not None and self._is_directing():
            answer = KeptAnswer(text=reply.kept, error="stopped" if reply.stopped else reply.error)
            self._member.write(topics.answer(reply.id), answer.encode(), retain=True)

    def _on_kept(self, topic: str, payload: bytes) -> None:
        if payload:
            self._kept_until[topic] = monotonic() + KEEP_SECONDS
            self._sweep.no_later_than(self._kept_until[topic])
        else:
            self._kept_until.pop(topic, None)

    def _clear_old_answers(self) -> None:
        now = monotonic()
        for topic, until in self._kept_until.items():
            if until <= now:
                # Until the broker shows it gone: the director may be changing just now.
                self._kept_until[topic] = now + _ORPHAN_SECONDS
                if self._is_directing():
                    self._member.write(topic, "", retain=True)
        self._sweep.at(min(self._kept_until.values(), default=inf))
