"""Takes asks from the bodies, and gives them to a brain one at a time."""

import logging
from collections import deque
from functools import partial
from typing import Protocol

from embody_mqtt.agent.replies import Replies, ReplyStream
from embody_mqtt.agent.trust import relies_on_login, why_no_asks
from embody_mqtt.member import Member
from embody_mqtt.persona.addressing import member_named, taker_of
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Ask, NewConversation, Stop, Utterance
from embody_mqtt.protocol.messages import NO_AGENT, OpenAsk, QuestionKind
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.protocol.wire import fresh_id

log = logging.getLogger(__name__)

_IDS_KEPT = 1024
# The agent's thread takes the ask up meanwhile, without waiting for us to let go of the interpreter.
_HEAD_START_SECONDS = 0.001


class Answerer(Protocol):
    """Called on the member's own thread, so no method may block."""

    def start(self, ask: Ask, reply: ReplyStream) -> None:
        """Answer on `reply`, and end it. The next ask comes only after that."""

    def stop(self) -> None:
        """End the turn that a body started, if there is one. Its reply is ended for you."""

    def forget(self, past: tuple[Utterance, ...]) -> None:
        """Begin a new conversation, with this as its past."""


def _concerns(stop: Stop, reply: ReplyStream) -> bool:
    """An ask from no room belongs to every room."""
    if stop.id:
        return stop.id == reply.ask.id
    return stop.node is None or reply.ask.node in (None, stop.node)


class AskQueue:
    """For the member's own thread. Make it before the member starts."""

    def __init__(self, member: Member, replies: Replies, answerer: Answerer) -> None:
        self._member, self._replies, self._answerer = member, replies, answerer
        self._seen: deque[str] = deque(maxlen=_IDS_KEPT)
        self._waiting: deque[tuple[Ask, ReplyStream]] = deque()
        self._current: ReplyStream | None = None
        self._closed_because: str | None = NO_AGENT
        if relies_on_login(member.config):
            member.link.when_checked.append(self._offer)
        member.on_command(Ask, self._on_ask)
        member.on_command(Stop, self._on_stop)
        member.on_command(NewConversation, self._on_new_conversation)

    def open(self) -> None:
        """Offer to take asks, or say why not."""
        self._closed_because = None
        self._offer()

    def close(self, cause: str) -> None:
        self._closed_because = cause
        self._member.update(abilities=(), refusal=cause)
        for reply in self._all_replies():
            reply.fail(cause)

    def _refusal(self) -> str | None:
        return self._closed_because or why_no_asks(self._member.config, self._member.link.admits_strangers)

    def _offer(self) -> None:
        if not self._closed_because:
            refusal = self._refusal()
            self._member.update(abilities=() if refusal else (Ability.ASK,), refusal=refusal)

    def _all_replies(self) -> list[ReplyStream]:
        """The running one last, so that ending them in turn starts none."""
        return [reply for _, reply in self._waiting] + ([self._current] if self._current else [])

    def _on_ask(self, ask: Ask) -> None:
        taker = taker_of(self._member.roster, ask)
        if taker is None or ask.id in self._seen:
            return
        # Remembered by every agent, so that a repeat is dropped after a hand-over too.
        if ask.id:
            self._seen.append(ask.id)
        if taker != self._member.id:
            return
        reply = self._replies.open(
            OpenAsk(id=ask.id or fresh_id(), speak=ask.speak, node=ask.node, keep=ask.keep)
        )
        # The roster is only what the broker tells us, and anyone who may write there can forge our report.
        if refusal := self._refusal():
            reply.fail(refusal)
            return
        if self._answers_question(ask):
            reply.finish()
            return
        reply.when_closed = partial(self._on_closed, reply)
        is_next = ask.interrupt and (not self._current or _concerns(Stop(node=ask.node), self._current))
        if ask.interrupt and not is_next:
            # It cannot replace another room's turn, but it does replace what its own room has waiting.
            for earlier in [each for _, each in self._waiting if each.ask.node == ask.node]:
                earlier.stop()
        if is_next:
            self._waiting.appendleft((ask, reply))
            self._stop_current()
        elif len(self._waiting) < limits.WAITING_ASKS:
            self._waiting.append((ask, reply))
        else:
            reply.fail(f"the agent is busy, and {limits.WAITING_ASKS} asks are already waiting")
        reply.owes_acknowledgement = True
        self._member.loop.alarm(reply.acknowledge).after(_HEAD_START_SECONDS)
        self._start_next()

    def _answers_question(self, ask: Ask) -> bool:
        """`Questions` takes the text of such an ask."""
        asked = self._member.roster.live[self._member.id].question
        return bool(asked and asked.kind is QuestionKind.CHOICE and asked.id == ask.in_answer_to)

    def _on_stop(self, stop: Stop) -> None:
        for _, reply in list(self._waiting):
            if _concerns(stop, reply):
                reply.stop()
        if _concerns(stop, self._current) if self._current else not stop.id:
            self._stop_current()

    def _on_new_conversation(self, command: NewConversation) -> None:
        if member_named(self._member.roster, command.agent) == self._member.id and not self._refusal():
            self._on_stop(Stop())
            self._answerer.forget(command.messages)

    def _stop_current(self) -> None:
        self._answerer.stop()
        if self._current:
            self._current.stop()

    def _on_closed(self, reply: ReplyStream) -> None:
        self._waiting = deque(each for each in self._waiting if each[1] is not reply)
        if reply is self._current:
            self._current = None
            # Queued, so that whoever ended the reply is done before the next ask begins.
            self._member.loop.call(self._start_next)

    def _start_next(self) -> None:
        if self._current or not self._waiting:
            return
        ask, reply = self._waiting.popleft()
        self._current = reply
        try:
            self._answerer.start(ask, reply)
        except Exception as error:
            log.exception("an ask could not be started")
            reply.fail(f"the agent could not take the ask ({type(error).__name__})")
