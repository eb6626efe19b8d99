"""Follows the asks that came through Assist. A turn may outlast its call, and take several calls."""

from dataclasses import dataclass, field
from functools import partial
from time import monotonic

from embody_mqtt.bus.asking import ACKNOWLEDGE_SECONDS
from embody_mqtt.bus.loop import Action
from embody_mqtt.conversation.agents import question_meant, spoken_refusal
from embody_mqtt.conversation.approvals import approval_line
from embody_mqtt.conversation.lines import line
from embody_mqtt.conversation.turn_notes import TurnNotes
from embody_mqtt.member import Member
from embody_mqtt.persona.addressing import addressed, member_named
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.commands import Ask, Stop
from embody_mqtt.protocol.messages import QuestionEvent, QuestionKind
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.protocol.wire import fresh_id
from embody_mqtt.speech import ReplyReader, spoken_sentences
from embody_mqtt.speech.reading import joined
from embody_mqtt.transports.wyoming.assistant_call import Answer, Call
from embody_mqtt.transports.wyoming.satellites import Satellite

# Satellites have been seen to give up after about half a minute. Home Assistant itself waits 300 s.
SATELLITE_PATIENCE = 20.0
SCREEN_PATIENCE = 240.0
# The director ends the ask of an agent that has gone. This is for when that word is lost with the broker.
LOST_SECONDS = 20.0


@dataclass(eq=False)
class Turn:
    # Where it was asked. It goes on at `satellite`, which is another if that one answered its question.
    node: str
    satellite: Satellite
    reader: ReplyReader
    # When it counts as lost, unless there is a sign of it.
    lost_at: float
    id: str = field(default_factory=fresh_id)
    # The member that was asked.
    taker: str | None = None
    call: Call | None = None
    seq: int = 0
    unsaid: list[str] = field(default_factory=list)
    characters: int = 0
    # A tool has run, or the user has been told to wait, so hanging up does not end it.
    must_finish: bool = False
    has_gap: bool = False
    # The question or approval that it told of last.
    question_id: str | None = None
    # That question, if it could not be announced.
    unheard: Answer | None = None
    # Takes back that question's announcement, while it waits for the satellite.
    call_off: Action = lambda: None

    def take_unsaid(self) -> list[str]:
        unsaid, self.unsaid = self.unsaid + self.reader.take_rest(), []
        return unsaid


class Turns:
    """For the member's own thread."""

    def __init__(self, member: Member, notes: TurnNotes) -> None:
        self._member, self._voice, self._notes = member, member.config.voice, notes
        self._open: dict[str, Turn] = {}
        # The ids of the open questions.
        self._asked: set[str] = set()
        self._watch = member.loop.alarm(self._review)
        self.registrations = [
            member.on_message(topics.REPLY, AnyReply, self._on_reply),
            member.on_message(topics.EVENT, QuestionEvent, self._on_question),
            member.on(topics.member(topics.ANY), lambda *_: self._review()),
            member.on_command(Stop, self._on_stop),
        ]

    def has_one_in(self, node: str) -> bool:
        return any(each.satellite.node == node for each in self._open.values())

    def that_asks(self, text: str) -> Turn | None:
        """The one whose clarifying question these words may answer."""
        question = question_meant(self._member, text)
        if not question or question.kind is not QuestionKind.CHOICE:
            return None
        return next((each for each in self._open.values() if each.question_id == question.id), None)

    def ask(self, text: str, call: Call) -> None:
        if not self._member.is_connected:
            call.give(Answer(self._line("unanswered"), is_error=True))
            return
        agent, request = addressed(text, self._member.agents.listed)
        if cause := spoken_refusal(self._member, agent):
            call.give(Answer(cause, is_error=True))
            return
        reader = ReplyReader(block=self._voice.block, language=self._voice.language)
        turn = Turn(call.satellite.node, call.satellite, reader, monotonic() + ACKNOWLEDGE_SECONDS)
        turn.taker = member_named(self._member.roster, agent)
        self._open[turn.id] = turn
        # Without `speak`, since a room would stand in for a node that has no voice of ours.
        self._member.send(Ask(text=request, id=turn.id, node=turn.node, speak=False, agent=agent))
        self._notes.begin(turn.node, turn.id, text, call.times)
        self._watch.no_later_than(turn.lost_at)
        self.wait_for(turn, call)

    def wait_for(self, turn: Turn, call: Call) -> None:
        """The call gets what the turn says next."""
        if turn.call:
            turn.call.give(Answer(""))
        turn.call, turn.satellite = call, call.satellite
        loop = self._member.loop
        patience = loop.alarm(partial(self._put_off, turn, call))
        patience.after(SATELLITE_PATIENCE if call.satellite.is_speaker else SCREEN_PATIENCE)

        def on_end() -> None:
            patience.cancel()
            if turn.call is call:
                turn.call = None
            if call.future.cancelled() and not turn.must_finish and turn.id in self._open:
                del self._open[turn.id]
                self._member.send(Stop(id=turn.id))

        call.future.add_done_callback(lambda _: loop.call(on_end))

    def _line(self, key: str) -> str:
        return line(self._voice.language, key)

    def _put_off(self, turn: Turn, call: Call) -> None:
        key = "answer_follows" if call.satellite.can_announce else "answer_held"
        turn.must_finish |= call.give(Answer(self._line(key)))

    def _on_reply(self, _topic: str, reply: AnyReply) -> None:
        turn = self._open.get(reply.id)
        if not turn or (0 < reply.seq <= turn.seq and not reply.final):
            return
        turn.has_gap |= reply.seq > turn.seq + 1 and not reply.error
        turn.seq, turn.lost_at = max(turn.seq, reply.seq), monotonic() + LOST_SECONDS
        turn.characters += len(reply.text)
        if turn.characters <= limits.REPLY_CHARACTERS or reply.final:
            reading = turn.reader.read(reply.model_copy(update={"speak": True}))
            turn.unsaid += reading.sentences if reading else []
        if reply.stopped:
            self._end(turn, Answer(""))
        elif reply.final:
            gap = [self._line("part_lost")] if turn.has_gap else []
            self._end(turn, Answer.of(turn.unsaid + gap, is_error=bool(reply.error or gap)))

    def _end(self, turn: Turn, answer: Answer) -> None:
        del self._open[turn.id]
        turn.call_off()
        if (turn.call and turn.call.give(answer)) or not answer.text or not turn.must_finish:
            return
        satellite, text = turn.satellite, f"{self._line('late_answer')} {answer.text}"

        def hold_if_unsaid(was_said: bool) -> None:
            if not was_said:
                satellite.held.append(text)

        satellite.announce(text, hold_if_unsaid, listens=answer.keeps_listening)

    def _on_question(self, _topic: str, asked: QuestionEvent) -> None:
        if asked.kind is not QuestionKind.CHOICE:
            return
        asker = member_named(self._member.roster, asked.agent) if asked.agent else None
        # Of that agent's turns, the oldest is the one that runs.
        for turn in self._open.values():
            if turn.node == asked.node and asker in (None, turn.taker):
                self._tell(turn, asked.id, asked.to_read_out(), listens=True)
                return

    def _on_stop(self, stop: Stop) -> None:
        for turn in self._open.values():
            if not stop.id and stop.node == turn.satellite.node != turn.node:
                self._member.send(Stop(id=turn.id))

    def _tell(self, turn: Turn, question_id: str, text: str, *, listens: bool) -> None:
        turn.call_off()
        turn.question_id, turn.unheard, turn.must_finish = question_id, None, True
        before = turn.take_unsaid()
        sentences = spoken_sentences(text, language=self._voice.language)
        answer = Answer(joined(before + sentences), listens)

        def on_announced(was_said: bool) -> None:
            if not was_said and listens and turn.question_id == question_id:
                turn.unheard = answer
            elif not was_said:
                turn.unsaid[:0] = before

        if not (turn.call and turn.call.give(answer)):
            turn.call_off = turn.satellite.announce(answer.text, on_announced, listens=listens)

    def _review(self) -> None:
        now, live = monotonic(), self._member.roster.live.values()
        # An agent's report may still show the last turn's question when the next turn begins.
        earlier, self._asked = self._asked, {each.question.id for each in live if each.question}
        for agent in live:
            for turn in (self._open[ask.id] for ask in agent.asks if ask.id in self._open):
                turn.lost_at = now + LOST_SECONDS
            if running := agent.asks and self._open.get(agent.asks[0].id):
                running.must_finish |= agent.state is State.WORKING
                question = agent.question
                is_new = question and question.id not in (*earlier, running.question_id)
                name = self._member.agents.who_asks(question.id) if question else None
                if question and is_new and (text := approval_line(self._voice.language, question, name)):
                    self._tell(running, question.id, text, listens=False)
        for turn in list(self._open.values()):
            if turn.question_id not in self._asked:
                turn.call_off()
            if now >= turn.lost_at:
                # An agent that is only slow must not act on what the user has been told has failed.
                self._member.send(Stop(id=turn.id))
                self._end(turn, Answer.of([*turn.take_unsaid(), self._line("unanswered")], is_error=True))
        if self._open:
            self._watch.after(1)
