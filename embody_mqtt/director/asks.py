"""Sees that every ask ends: the director answers when no agent will."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from time import monotonic

from embody_mqtt.bus.membership import Membership
from embody_mqtt.director.answers import KeptAnswers
from embody_mqtt.persona.addressing import is_misdelivered, taker_of, why_refused
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask, Hear, Stop
from embody_mqtt.protocol.messages import AGENT_GONE, NO_AGENT, OpenAsk, Reply
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.protocol.wire import fresh_id

KEEP_SECONDS = 60
# A member that does not direct gives the director this long to end an ask, and then forgets it.
_ORPHAN_SECONDS = 10
_GIVEN_UP_KEPT = 16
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
        self._given_up: deque[str] = deque(maxlen=_GIVEN_UP_KEPT)
        self.answers = KeptAnswers(member, is_directing, KEEP_SECONDS)
        self._review = member.loop.alarm(self.review)
        member.on_message(topics.REPLY, Reply, self._on_reply)

    def on_ask(self, ask: Ask) -> None:
        roster = self._member.roster
        if self._is_directing() and not taker_of(roster, ask):
            self._refuse(ask, why_refused(roster, ask.agent, self._member.agents.listed) or NO_AGENT)
        if ask.id and is_misdelivered(roster, ask):
            # Every member tries, since that agent may be the director, and not every login may stop.
            self._member.send(Stop(id=ask.id))

    def on_hear(self, hear: Hear) -> None:
        if self._is_directing() and not self._member.roster.best(Ability.HEAR):
            self._refuse(hear, NO_ROUTER)

    def hear(self, report: Report) -> None:
        for ask in report.asks:
            self._open.setdefault(ask.id, _Watched(ask))

    def review(self) -> None:
        self.answers.review()
        if not self._open or not self._member.is_ready:
            return
        # An agent that comes back lists these until it learns that they have ended.
        for ask_id in self._member.roster.given_up().union(self._given_up):
            self._open.pop(ask_id, None)
        now, grace = monotonic(), self._member.timing.repair
        held = {ask.id for report in self._member.roster.live.values() for ask in report.asks}
        for ask_id, watched in list(self._open.items()):
            watched.orphaned_at = inf if ask_id in held else min(watched.orphaned_at, now)
            if now >= watched.orphaned_at + _ORPHAN_SECONDS:
                del self._open[ask_id]
            elif now >= watched.orphaned_at + grace and self._is_directing():
                self._fail(self._open.pop(ask_id), AGENT_GONE)
                self._given_up.append(ask_id)
                self._member.update(given_up=tuple(self._given_up))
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
