"""The conversation agent behind the Wyoming port: it takes Assist's sentences along the route."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self

from embody_mqtt.bus.loop import Action
from embody_mqtt.conversation.handler import Handler, Sentence
from embody_mqtt.conversation.lines import line
from embody_mqtt.conversation.question import OpenQuestion
from embody_mqtt.conversation.route import Route, follow
from embody_mqtt.conversation.stopping import is_stop
from embody_mqtt.conversation.turn_notes import Transcribed, TurnNotes
from embody_mqtt.errors import PayloadError
from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.commands import Ask, Stop
from embody_mqtt.protocol.node import Dropped
from embody_mqtt.protocol.wire import fresh_id
from embody_mqtt.speech import spoken_sentences
from embody_mqtt.transports.wyoming.assistant_call import Answer, Call, Heard, settle
from embody_mqtt.transports.wyoming.assistant_state import TurnState
from embody_mqtt.transports.wyoming.assistant_turns import Turn, Turns
from embody_mqtt.transports.wyoming.satellites import NOWHERE, Origin, Satellites

__all__ = ["Answer", "Assistant"]

# However slow a step before the agent is, the call gets an answer.
_ROUTE_SECONDS = 18


@dataclass(eq=False)
class _Routed:
    """A call on its way along the route. It is also the route's last step."""

    text: str
    call: Call
    turns: Turns
    # The turn whose question the sentence may answer.
    asking: Turn | None
    # The ids of the timers that were there before it.
    timers: set[str]
    step: Handler | None = None
    is_with_agent: bool = False

    def enter(self, step: Handler, go: Action) -> None:
        self.step = step
        if not self.call.future.done():
            go()

    def take(self, sentence: Sentence) -> None:
        self.is_with_agent = True
        self.turns.ask(sentence.text, self.call)


class Assistant:
    """Enter it before the process's member starts. Its methods are for any thread, and none blocks."""

    def __init__(self, member: Member, route: Route) -> None:
        self._member, self._route, self._language = member, route, member.config.voice.language
        self._pending: set[Future[Answer]] = set()
        self._is_open = False
        self._last_times: Transcribed | None = None
        self._parts = ExitStack()

    def __enter__(self) -> Self:
        self._notes = TurnNotes(self._member)
        self._turns = Turns(self._member, self._notes)
        self._satellites = Satellites(self._member, self._route.keeper, self._turns.has_one_in)
        self._parts.callback(self._satellites.close)
        self._state = TurnState(self._member.loop, self._satellites.nowhere.presence)
        for registration in (
            *self._turns.registrations,
            *self._notes.registrations,
            self._member.on_command(Stop, self._on_stop),
        ):
            self._parts.enter_context(registration)
        self._is_open = True
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        for future in list(self._pending):
            settle(future, self._error("unanswered"))
        self._parts.close()

    def answer(self, text: str, context: Mapping[str, object]) -> Future[Answer]:
        """The future always ends. Cancel it when the caller hangs up."""
        future: Future[Answer] = Future()
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        if not self._is_open:
            settle(future, self._error("unanswered"))
        elif not text.strip():
            settle(future, self._error("failed"))
        else:
            try:
                Ask.of({"text": text})
            except PayloadError as error:
                settle(future, Answer(str(error), is_error=True))
            else:
                self._member.loop.call(partial(self._begin, text.strip(), Origin.of(context), future))
        return future

    @contextmanager
    def listening(self) -> Iterator[Heard]:
        """Hold it while speech is recorded and transcribed, and fill in what it gives."""
        heard = Heard()
        self._member.loop.call(self._state.begin_listening)
        try:
            yield heard
        finally:
            self._member.loop.call(partial(self._end_listening, heard))

    def speaks(self, seconds: float) -> None:
        """So much more speech has just been handed out."""
        self._member.loop.call(partial(self._speak, seconds))

    def _error(self, key: str) -> Answer:
        return Answer(line(self._language, key), is_error=True)

    # On the member's own thread.

    def _end_listening(self, heard: Heard) -> None:
        self._state.end_listening(has_words=bool(heard.text))
        if heard.text:
            self._last_times = heard.times
        elif heard.dropped:
            self._notes.drop(NOWHERE, *heard.dropped)

    def _speak(self, seconds: float) -> None:
        if self._state.awaits_speech:
            self._notes.sound_newest()
        self._state.speak(seconds)

    def _begin(self, text: str, origin: Origin, future: Future[Answer]) -> None:
        if future.done():
            return
        if was_heard := self._state.begin_call():
            future.add_done_callback(lambda _: self._member.loop.call(partial(self._end_spoken, future)))
        call = Call(future, self._satellites.get(origin.node), self._last_times if was_heard else None)
        self._satellites.locate(call.satellite, origin, partial(self._set_out, text, origin, call))

    def _end_spoken(self, future: Future[Answer]) -> None:
        self._state.end_call(has_words=not future.cancelled() and bool(future.result().text))

    def _set_out(self, text: str, origin: Origin, call: Call) -> None:
        asking, loop = self._turns.that_asks(text), self._member.loop
        if asking and asking.unheard and asking.satellite is call.satellite and not is_stop(text):
            # These words cannot answer a question that nobody has heard.
            asking.unheard = None if call.give(asking.unheard) else asking.unheard
            self._notes.drop(call.satellite.node, Dropped.QUESTION_FIRST, text)
            return
        routed = _Routed(text, call, self._turns, asking, self._timers_of(call))
        limit = loop.alarm(lambda: routed.is_with_agent or call.give(self._error("step_failed")))
        limit.after(_ROUTE_SECONDS)
        call.future.add_done_callback(lambda _: loop.call(limit.cancel))

        def end(words: str = "", error: str | None = None) -> None:
            loop.run(partial(self._end, routed, words, error))

        sentence = Sentence(
            text,
            call.satellite.node,
            self._member,
            answer=end,
            fail=lambda why: end(error=why),
            pass_on=end,
            is_wanted=lambda: not call.future.done(),
            device=origin.device,
        )
        follow(self._route.steps(routed), sentence, routed.enter)

    def _end(self, routed: _Routed, words: str, error: str | None) -> None:
        """A step other than the agent has taken the sentence."""
        call = routed.call
        if isinstance(routed.step, OpenQuestion) and not error:
            if routed.asking:
                routed.is_with_agent = True
                self._turns.wait_for(routed.asking, call)
                return
            words = line(self._language, "noted")
        if self._timers_of(call) - routed.timers and not self._can_ring(call):
            words += " " + line(self._language, "cannot_ring")
        # For the face's captions, and for "say that again".
        node = call.satellite.node
        aside = AnyReply(
            id=fresh_id(), seq=1, text=words, final=True, error=error, speak=False, node=node, aside=True
        )
        self._notes.begin(node, aside.id, routed.text, call.times)
        self._notes.hear_reply(aside)
        self._member.write(topics.REPLY, aside.encode())
        call.give(Answer.of(spoken_sentences(error or words, language=self._language), is_error=bool(error)))

    def _timers_of(self, call: Call) -> set[str]:
        timers = self._route.keeper.timers() if self._route.keeper else []
        return {each.id for each in timers if each.node == call.satellite.node}

    def _can_ring(self, call: Call) -> bool:
        return call.satellite.can_announce or bool(self._member.roster.speaker_for(None))

    def _on_stop(self, stop: Stop) -> None:
        if not stop.id:
            self._satellites.call_off_announcements(stop.node)
