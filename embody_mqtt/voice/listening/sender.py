"""Sends a transcript on: as the answer to the open question, or else as an ask."""

from collections.abc import Callable
from typing import Any

from embody_mqtt.bus.asking import ACKNOWLEDGE_SECONDS
from embody_mqtt.bus.loop import Action
from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask, Choose, Stop
from embody_mqtt.protocol.messages import QuestionKind, Reply
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.protocol.wire import fresh_id
from embody_mqtt.speech.transcript import choice_meant, is_yes

# An agent that has taken an ask shows it within this time, or never will.
_HAND_OVER_SECONDS = 1.5


class TranscriptSender:
    """For the member's own thread. `complain` gets a problem, and what to say about it."""

    def __init__(self, node: Node, complain: Callable[[str, Any], object]) -> None:
        self._node, self._member, self._complain = node, node.member, complain
        self._ask_id: str | None = None
        self._is_acknowledged = False
        self._when_handed_over: Action | None = None
        # Whether the newest spoken reply answers words that were said in this room.
        self.is_in_conversation = False
        self.may_join = False
        self._patience = self._member.loop.alarm(self._give_up)
        self.registrations = [
            self._member.on_message(topics.REPLY, Reply, self._on_reply),
            self._member.on(topics.member(topics.ANY), lambda *_: self._review()),
        ]

    def deliver(self, text: str, when_handed_over: Action, *, joins: bool = False) -> None:
        """Calls back once the agent shows that it is busy, so that the persona is never idle in between."""
        self._hand_over()
        self._when_handed_over, self.may_join = when_handed_over, False
        question = self._member.snapshot and self._member.snapshot.question
        if question and question.kind is QuestionKind.CHOICE and question.answerable:
            choice = choice_meant(text, question.choices)
            self._member.send(Choose(id=question.id, choice=choice, text=None if choice else text))
            self.is_in_conversation = True
            self._hand_over()
        elif question and question.kind is not QuestionKind.CHOICE and is_yes(text):
            # As an ask, it would end the very turn that it was meant to let go on.
            self._complain("speech cannot approve anything; answer on a screen or with a button", "approval")
            self._hand_over()
        else:
            self._ask_id, self._is_acknowledged = fresh_id(), False
            self._member.send(Ask(text=text, id=self._ask_id, node=self._node.id, interrupt=True))
            self._patience.after(ACKNOWLEDGE_SECONDS)
            self.may_join = True

    def withdraw(self) -> None:
        """Speech has resumed, so take the last request back."""
        if self.may_join:
            self._member.send(Stop(id=self._ask_id))

    def silence_stand_in(self) -> None:
        """A room with no speaker is spoken for by another. A stop would also withdraw a question."""
        member, room = self._member, self._node.id
        is_speaking = member.snapshot and member.snapshot.state is State.SPEAKING
        is_asking = member.snapshot and member.snapshot.question
        if is_speaking and not is_asking and member.roster.speaker_for(room) != room:
            member.send(Stop(node=room))

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if reply.id != self._ask_id:
            if reply.speak and reply.text and reply.node in (None, self._node.id):
                self.is_in_conversation = False
            return
        self.is_in_conversation = True
        if reply.text or reply.final:
            self._hand_over()
        elif not self._is_acknowledged:
            self._is_acknowledged = True
            self._patience.after(_HAND_OVER_SECONDS)
            self._review()

    def _review(self) -> None:
        busy = (State.THINKING, State.WORKING, State.WAITING)
        if self._is_acknowledged and any(each.state in busy for each in self._member.roster.live.values()):
            self._hand_over()

    def _give_up(self) -> None:
        if not self._is_acknowledged:
            self._complain(f"no agent took the ask within {ACKNOWLEDGE_SECONDS} s", "unanswered")
        self._hand_over()

    def _hand_over(self) -> None:
        self._patience.cancel()
        done, self._when_handed_over = self._when_handed_over, None
        if done:
            done()
