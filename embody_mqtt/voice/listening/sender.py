"""The listener's dealings with the other members: claims to a wake, asks and answers."""

from collections import deque
from collections.abc import Callable
from time import monotonic

from embody_mqtt.bus.asking import ACKNOWLEDGE_SECONDS
from embody_mqtt.bus.loop import Action
from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask, Choose, Stop
from embody_mqtt.protocol.messages import QuestionKind, Reply
from embody_mqtt.protocol.vocabulary import Ability, State
from embody_mqtt.protocol.wire import fresh_id
from embody_mqtt.speech.transcript import choice_meant, is_yes
from embody_mqtt.voice.listening.wake_claims import Claim, Wakes, claim_delay

# An agent that has taken an ask shows it within this time, or never will.
_HAND_OVER_SECONDS = 1.5
_CLAIM_SECONDS = 1


class TranscriptSender:
    """For the member's own thread. `complain` gets a problem, and the key of what to say about it."""

    def __init__(self, node: Node, complain: Callable[[str, str], object]) -> None:
        self._node, self._member, self._complain = node, node.member, complain
        self._wakes = Wakes()
        self._claims: deque[tuple[float, Callable[[bool], object]]] = deque()
        self._ask_id: str | None = None
        self._is_acknowledged = False
        self._when_handed_over: Action | None = None
        # Whether the newest spoken reply answers words that were said in this room.
        self.is_in_conversation = False
        self._patience = self._member.loop.alarm(self._give_up)
        self._unheard_claims = self._member.loop.alarm(self._settle_all)
        self._member.on_message(topics.node(topics.ANY, topics.WAKE), Claim, self._on_claim)
        self._member.on_message(topics.REPLY, Reply, self._on_reply)
        self._member.on(topics.member(topics.ANY), lambda *_: self._review())

    def claim(self, spoken_at: float, loudness: float, verdict: Callable[[bool], object]) -> None:
        def send() -> None:
            self._claims.append((spoken_at, verdict))
            self._node.publish(topics.WAKE, Claim(age=round(monotonic() - spoken_at, 3)))
            self._unheard_claims.after(_CLAIM_SECONDS)

        listeners = sum(Ability.LISTEN in each for each in self._member.roster.nodes().values())
        self._member.loop.alarm(send).after(claim_delay(loudness) if listeners > 1 else 0)

    def deliver(self, text: str, when_handed_over: Action) -> None:
        """Calls back once the agent shows that it is busy, so that the persona is never idle in between."""
        self._hand_over()
        self._when_handed_over = when_handed_over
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

    def silence_stand_in(self) -> None:
        """A room with no speaker is spoken for by another. A stop would also withdraw a question."""
        member, room = self._member, self._node.id
        is_speaking = member.snapshot and member.snapshot.state is State.SPEAKING
        is_asking = member.snapshot and member.snapshot.question
        if is_speaking and not is_asking and member.roster.speaker_for(room) != room:
            member.send(Stop(node=room))

    def _on_claim(self, topic: str, claim: Claim) -> None:
        node = topics.node_of(topic)
        if node != self._node.id:
            self._wakes.winner(node, monotonic() - claim.age)
        elif self._claims:
            self._settle()

    def _settle(self) -> None:
        spoken_at, verdict = self._claims.popleft()
        verdict(self._wakes.winner(self._node.id, spoken_at) == self._node.id)

    def _settle_all(self) -> None:
        """A broker that drops our claims must not leave the room deaf."""
        while self._claims:
            self._settle()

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
