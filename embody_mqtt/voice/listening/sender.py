"""Takes a room's transcripts along the route, and joins the halves of a sentence that had a pause in it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from embody_mqtt.bus.loop import Action
from embody_mqtt.conversation.agents import question_meant
from embody_mqtt.conversation.handler import Handler, Sentence
from embody_mqtt.conversation.route import Route, follow
from embody_mqtt.conversation.stopping import ends_in_stop, is_stop, starts_with_stop
from embody_mqtt.conversation.turn_notes import Transcribed, TurnNotes
from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.commands import Stop
from embody_mqtt.protocol.node import Dropped
from embody_mqtt.protocol.wire import fresh_id
from embody_mqtt.speech.transcript import letters_of
from embody_mqtt.voice.listening.asks import HAND_OVER_SECONDS, RoomAsks

# However slow a step is, the room shows that it listens for no longer than this.
_ROUTE_SECONDS = 15


@dataclass(eq=False)
class _Heard:
    text: str
    times: Transcribed | None
    # The id under which it was last noted. At first, that of the half whose place it takes.
    noted_as: str | None
    # The question that was open when its first half was heard. It can answer no later one.
    question_id: str | None = None
    # Its first half was a stop.
    began_as_stop: bool = False
    # The step that has it, or had it last. None once it has been taken off the route.
    step: Handler | None = None
    # While it waits for silence, this gives it to that step.
    release: Action | None = None
    # What a step other than the agent has answered.
    answer: AnyReply | None = None
    # The longer sentence, which waits until it is known what became of this one.
    when_decided: Action | None = None
    is_withdrawn: bool = False
    is_stopped: bool = False
    # A step has been told that it is not wanted, and so has carried nothing out.
    is_called_off: bool = False

    @property
    def is_wanted(self) -> bool:
        return not self.is_withdrawn and not self.is_stopped

    def may_be_carried_out(self) -> bool:
        self.is_called_off |= not self.is_wanted
        return not self.is_called_off


class TranscriptSender:
    """For the member's own thread. `complain` gets a problem, and the key of the line to say about it.

    `say` speaks an answer while there is no broker to carry it.
    """

    def __init__(
        self,
        node: Node,
        complain: Callable[[str, str], object],
        route: Route | None = None,
        say: Callable[[str], object] | None = None,
    ) -> None:
        self._node, self._member, self._say = node, node.member, say
        self._route = route or Route(node.config)
        self._asks = RoomAsks(node, complain, lambda ask_id: self._note(self._offered, ask_id))
        self.silence_stand_in = self._asks.silence_stand_in
        self.notes = TurnNotes(self._member)
        self._last: _Heard | None = None
        # The one that a step was last given, which may be older than the last one heard.
        self._offered = _Heard("", None, None)
        self._may_go_on = False
        self._when_handed_over: Action | None = None
        # Whether the newest spoken reply answers words that were said in this room.
        self.is_in_conversation = False
        self._patience = self._member.loop.alarm(self._hand_over)
        self.registrations = [
            *self._asks.registrations,
            *self.notes.registrations,
            self._member.on_message(topics.REPLY, AnyReply, self._on_reply),
            self._member.on_command(Stop, self._on_stop),
        ]

    @property
    def may_join(self) -> bool:
        """For any thread: more words may still change the last request."""
        last = self._last
        if not last or last.is_stopped:
            return False
        if last.step is self._asks:
            return self._asks.may_join
        return not last.answer or (bool(last.answer.text) and self._route.may_revise(last.step))

    def deliver(
        self,
        text: str,
        when_handed_over: Action,
        *,
        joins: bool = False,
        may_go_on: bool = False,
        times: Transcribed | None = None,
    ) -> None:
        """Calls back once an answer or a busy agent shows, so that the persona is never idle in between.

        With `joins`, the text is the whole of a request, and takes the place of the last one.
        With `may_go_on`, what cannot be taken back waits for `settle`.
        """
        self._hand_over()
        if not joins:
            self.settle()
        self._when_handed_over, self._may_go_on = when_handed_over, may_go_on
        if joins and self._last:
            self._join(self._last, text, times)
        else:
            self._set_out(text, times, joins=False)

    def settle(self) -> None:
        """The speaker has finished."""
        self._may_go_on = False
        if last := self._last:
            release, last.release = last.release, None
            if release:
                release()

    def withdraw(self) -> None:
        """Speech has resumed, so take the last request back, as far as that can be done."""
        if not (last := self._last):
            return
        if last.step is self._asks:
            self._asks.withdraw()
            return
        if last.answer and last.is_wanted:
            self._member.send(Stop(id=last.answer.id))
        if last.release:
            last.step = last.release = None
        last.is_withdrawn, last.when_decided = True, None
        self._hand_over()

    def _set_out(self, text: str, times: Transcribed | None, *, joins: bool) -> None:
        half = self._last if joins else None
        # A half that the agent works on to its end is a turn of its own.
        is_replaced = half and (half.step is not self._asks or self._asks.is_withdrawn)
        self._last = heard = _Heard(text, times, half.noted_as if half and is_replaced else None)
        question = question_meant(self._member, text)
        open_id = question.id if question else None
        heard.question_id = half.question_id if half else open_id
        heard.began_as_stop = bool(half and (half.began_as_stop or is_stop(half.text)))
        self._asks.expect(text, joins=joins)
        self._patience.after(_ROUTE_SECONDS)
        # What the agent has begun, no other step may do again.
        is_agents = joins and self._asks.has_begun
        may_answer = heard.question_id == open_id
        steps = [self._asks] if is_agents else self._route.steps(self._asks, asks_question=may_answer)

        def end(words: str = "", error: str | None = None) -> None:
            self._member.loop.run(partial(self._end, heard, words, error))

        sentence = Sentence(
            text, self._node.id, self._member, end, lambda why: end(error=why), end, heard.may_be_carried_out
        )
        follow(steps, sentence, partial(self._gate, heard))

    def _gate(self, heard: _Heard, step: Handler, go: Action) -> None:
        heard.step = step if heard.is_wanted else None
        if not heard.step:
            self._decide(heard)
        elif self._may_go_on and heard is self._last and self._needs_silence(step, heard.text):
            heard.release = partial(self._gate, heard, step, go)
        elif step is self._asks and heard.began_as_stop and starts_with_stop(heard.text):
            # What followed made no command of it, so the stop was meant.
            self._stop(heard, heard.text)
        else:
            self._offered = heard
            go()

    def _needs_silence(self, step: Handler, text: str) -> bool:
        is_at_work = self._asks.is_agent_at_work
        return self._route.needs_silence(step, text, self._member, is_agent_at_work=is_at_work)

    def _stop(self, heard: _Heard, whole: str) -> None:
        heard.is_stopped = True
        self.notes.drop(self._node.id, Dropped.STOPPED, whole)
        self._member.send(Stop(node=self._node.id))
        self._hand_over()

    def _note(self, heard: _Heard, turn_id: str) -> None:
        """Before the ask or the answer, so that the history never shows both a half and its whole."""
        replaces, heard.noted_as = heard.noted_as, turn_id
        self.notes.begin(self._node.id, turn_id, heard.text, heard.times, replaces)

    def _join(self, half: _Heard, whole: str, times: Transcribed | None) -> None:
        is_ask = half.step is self._asks
        if half.step and not is_ask and not half.answer and not half.release:
            # A step has the half in hand, and may be carrying it out.
            half.is_withdrawn, half.when_decided = True, partial(self._join, half, whole, times)
            self._patience.after(_ROUTE_SECONDS)
            return
        is_same = letters_of(whole) == letters_of(half.text)
        is_withdrawn = self._asks.is_withdrawn if is_ask else half.is_withdrawn
        if half.is_stopped or (is_ask and not self._asks.may_join) or (is_same and not is_withdrawn):
            if not is_same:
                self.notes.drop(self._node.id, Dropped.STOPPED, whole)
            self._hand_over()
        elif half.answer and (is_same or not self._route.may_revise(half.step)):
            # It has been carried out, and only its answer was held back.
            half.is_withdrawn = False
            self._tell(half, half.answer.model_copy(update={"id": fresh_id()}))
        elif not is_same and ends_in_stop(whole):
            self._stop(half, whole)
        else:
            done, self._when_handed_over = self._when_handed_over, None
            self.withdraw()
            self._when_handed_over = done
            self._set_out(whole, times, joins=True)

    def _end(self, heard: _Heard, text: str, error: str | None) -> None:
        if heard.step is self._asks:
            if heard is self._last:
                self._hand_over()
            return
        if error:
            self._node.report_problem(topics.node(self._node.id, topics.HEARD), error)
        if heard.is_called_off:
            heard.step = None
        else:
            heard.answer = AnyReply(
                id=fresh_id(), seq=1, text=text, final=True, error=error, node=self._node.id, aside=True
            )
            if not heard.is_withdrawn:
                self._tell(heard, heard.answer)
        self._decide(heard)

    def _tell(self, heard: _Heard, answer: AnyReply) -> None:
        """Over the broker, since a room with no speaker is spoken for by another."""
        heard.answer, self.is_in_conversation = answer, True
        self._note(heard, answer.id)
        self._member.write(topics.REPLY, answer.encode())
        if not self._member.is_connected and self._say and (words := answer.text or answer.error):
            self._say(words)
        if heard is self._last:
            self._patience.after(HAND_OVER_SECONDS if self._member.is_connected else 0)

    def _decide(self, heard: _Heard) -> None:
        then, heard.when_decided = heard.when_decided, None
        if then:
            then()
        elif heard is self._last and heard.is_stopped:
            if not heard.answer:
                self.notes.drop(self._node.id, Dropped.STOPPED, heard.text)
            self._hand_over()

    def _on_stop(self, stop: Stop) -> None:
        if not stop.id and stop.node in (None, self._node.id):
            self.is_in_conversation = False
            if last := self._last:
                last.is_stopped = True
                self.settle()

    def _on_reply(self, _topic: str, reply: AnyReply) -> None:
        answer = self._last.answer if self._last else None
        if answer and reply.id == answer.id:
            self._hand_over()
        elif reply.id == self._asks.last_id:
            self.is_in_conversation = True
        elif reply.speak and reply.text and reply.node in (None, self._node.id):
            self.is_in_conversation = False

    def _hand_over(self) -> None:
        self._patience.cancel()
        done, self._when_handed_over = self._when_handed_over, None
        if done:
            done()
