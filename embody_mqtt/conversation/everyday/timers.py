"""The step of the route that takes sentences about timers, alarms and reminders."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from embody_mqtt.config import Config
from embody_mqtt.conversation.everyday.matcher import MOST_CHARACTERS, Match
from embody_mqtt.conversation.everyday.timer_reader import TimerReader
from embody_mqtt.conversation.everyday.timer_request import Request, fitting, likeliest
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.timers.keeper import Keeper
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.timers import Timer, TimerCommand, TimerKind, TimerState

if TYPE_CHECKING:
    from embody_mqtt.conversation.everyday.timer_wording import Wording

logger = logging.getLogger(__name__)

SNOOZE_SECONDS = 10 * 60
# How long "for how long?" and "which one?" wait for their answer.
REPLY_SECONDS = 30

# These change nothing, or end a ringing that nobody wants to hear for longer.
_AT_ONCE = ("status", "stop")
_ABOUT_A_RING = ("stop", "cancel", "add", "snooze")


class _Answer(NamedTuple):
    words: str
    is_done: bool = True


@dataclass(frozen=True)
class _Question:
    request: Request
    # The ids of the timers that were offered. Empty if the question was for a length.
    among: frozenset[str]
    until: float


class TimerCommands:
    """One a process. `now` gives the local time, with no zone."""

    def __init__(self, config: Config, keeper: Keeper, now: Callable[[], datetime] = datetime.now) -> None:
        self._language, self._keeper, self._now = config.voice.language, keeper, now
        self._reader = TimerReader(self._language)
        self._wording: Wording | None = None
        self._loader = ThreadPoolExecutor(1, "timer-words")
        # Held while a sentence is carried out, since each room has a thread of its own.
        self._lock = threading.Lock()
        self._questions: dict[str | None, _Question] = {}
        self._first_lengths: dict[str, float] = {}

    def load(self) -> None:
        """Loads the sentences and the lines on another thread, so that the first timer need not wait."""
        self._loader.submit(self._reader.load)
        self._loader.submit(lambda: self._words.say("how_long"))

    def may_match(self, text: str) -> bool:
        """Whether the text sets or changes a timer, so that "…and a half" may still follow."""
        reader, is_reply = self._reader, bool(self._questions)
        if len(text) > MOST_CHARACTERS or (reader.lacks_a_cue(text) and not is_reply):
            return False
        if not (reader.is_quick or reader.library.is_loaded):
            return True
        actions = (request.action for request, _ in reader.readings(text, is_reply=is_reply))
        return next((each for each in actions if is_reply or each != "reply"), "status") not in _AT_ONCE

    def take(self, sentence: Sentence) -> None:
        question = self._questions.pop(sentence.node, None)
        if question and time.monotonic() > question.until:
            question = None
        if len(sentence.text) > MOST_CHARACTERS:
            sentence.pass_on()
        elif self._reader.lacks_a_cue(sentence.text) or (self._reader.is_quick and self._wording):
            self._settle(sentence, question)
        else:
            self._loader.submit(self._settle, sentence, question)

    def _settle(self, sentence: Sentence, question: _Question | None) -> None:
        try:
            answer = self._answer(sentence, question)
        except Exception:
            # A faulty file of sentences must not swallow what is meant for the agent.
            logger.exception("The sentences about timers failed")
            answer = None
        if answer is None:
            sentence.pass_on()
        else:
            (sentence.answer if answer.is_done else sentence.fail)(answer.words)

    @property
    def _words(self) -> "Wording":
        if not self._wording:
            from embody_mqtt.conversation.everyday.timer_wording import Wording

            self._wording = Wording(self._language, self._keeper.left, self._now)
        return self._wording

    def _answer(self, sentence: Sentence, question: _Question | None) -> _Answer | None:
        for request, match in self._reader.readings(sentence.text, is_reply=bool(question)):
            if request.action == "reply" and not question:
                continue
            words = self._words
            with self._lock:
                if not sentence.is_wanted():
                    return _Answer("")
                try:
                    if request.action == "reply" and question:
                        answer = self._reply(question, request, sentence.node)
                    else:
                        answer = self._carry_out(request, sentence.node, match)
                except PayloadError as error:
                    logger.warning("A spoken timer command was refused: %s", error)
                    return _Answer(words.say("refused"), is_done=False)
            if answer:
                return answer
        return None

    def _reply(self, question: _Question, reply: Request, node: str | None) -> _Answer | None:
        if not question.among:
            return (
                None
                if reply.seconds is None
                else self._start(replace(question.request, seconds=reply.seconds), node)
            )
        offered = [each for each in self._keeper.timers() if each.id in question.among]
        if not (reply.singles_out or reply.all or reply.here):
            return None
        found = fitting(reply, offered, node, self._first_lengths)
        return self._change(replace(question.request, all=reply.all), found, node) if found else None

    def _carry_out(self, request: Request, node: str | None, match: Match | None) -> _Answer | None:
        before = self._keeper.timers()
        if request.action in _ABOUT_A_RING and not request.all:
            before += self._keeper.just_rang(node)
        answer: _Answer | None
        if request.action == "start":
            found, answer = [], self._start(request, node)
        elif not (found := self._meant(request, before, node)):
            answer = self._none_found(request, before)
        elif request.action == "status":
            answer = _Answer(self._words.status(found))
        else:
            answer = self._change(request, likeliest(request, found, node), node)
        if match and answer and not self._words.is_native and node not in self._questions:
            from embody_mqtt.conversation.everyday.timer_library import library_answer

            if answer.is_done and (
                words := library_answer(self._reader.library, match, found, self._keeper.left)
            ):
                return _Answer(words)
        return answer

    def _meant(self, request: Request, timers: list[Timer], node: str | None) -> list[Timer]:
        ringing = [each for each in timers if each.state == TimerState.RINGING]
        if request.action == "snooze":
            return ringing
        # Whatever rings is "the alarm", and ending it must not cancel tomorrow's.
        ringing = [each for each in ringing if request.kind in (None, TimerKind.ALARM, each.kind)]
        if (
            ringing
            and request.action in ("stop", "cancel", "add")
            and not (request.singles_out or request.all)
        ):
            return ringing
        if not request.kind and not request.singles_out:
            request = replace(request, kind=TimerKind.TIMER)
        return fitting(request, timers, node, self._first_lengths)

    def _none_found(self, request: Request, timers: list[Timer]) -> _Answer | None:
        # "How long is left?" may be about a film, and "turn off the alarm" about the house's.
        may_be_the_home = request.kind == TimerKind.ALARM and (request.action == "stop" or request.name)
        if not request.kind or may_be_the_home:
            return None
        has_others = any(each.kind == request.kind for each in timers)
        words = self._words.say("not_found" if has_others else f"none_{request.kind}")
        return _Answer(words, is_done=request.action == "status")

    def _start(self, request: Request, node: str | None) -> _Answer:
        words = self._words
        fields: dict[str, object] = {"kind": request.kind, "node": node}
        fields |= {"name": request.name or None, "text": request.text or None}
        if request.clock:
            if not (moment := request.clock.next_after(self._now(), request.kind)):
                return _Answer(words.say("past"), is_done=False)
            fields["at"] = moment.isoformat()
        elif request.seconds is None:
            return self._ask(words.say("how_long"), request, [], node)
        elif not 1 <= request.seconds <= limits.TIMER_SECONDS:
            bounds = {"least": words.length(1), "most": words.length(limits.TIMER_SECONDS)}
            return _Answer(words.say("bad_length", **bounds), is_done=False)
        else:
            fields["seconds"] = request.seconds
        [timer] = self._keeper.apply(TimerCommand.of(fields))
        return _Answer(words.started(timer, is_for_a_time=bool(request.clock)))

    def _change(self, request: Request, timers: list[Timer], node: str | None) -> _Answer:
        are_ringing = all(each.state == TimerState.RINGING for each in timers)
        if not request.all and not are_ringing:
            if len(self._words.choices(timers)) > 1:
                return self._ask(self._words.which(timers), request, timers, node)
            # No words could tell these apart, so it is the one that ends first.
            timers = timers[:1]
        if request.action in ("cancel", "stop"):
            for timer in filter(self._is_live, timers):
                self._apply("cancel", timer)
            if are_ringing:
                # So that a "stop" after this is for the agent.
                self._keeper.note_words(node)
                return _Answer("")
            if len(timers) > 1:
                return _Answer(self._words.say("cancelled_all", count=len(timers)))
            return _Answer(self._words.about("cancelled", timers[0]))
        answers = [self._change_one(request, each) for each in timers]
        return _Answer(" ".join(each.words for each in answers), any(each.is_done for each in answers))

    def _change_one(self, request: Request, timer: Timer) -> _Answer:
        def refuse(key: str) -> _Answer:
            return _Answer(self._words.about(key, timer), is_done=False)

        if request.action == "resume":
            if timer.state != TimerState.PAUSED:
                return refuse("not_paused")
            return _Answer(self._words.about("resumed", self._apply("resume", timer)))
        if request.action == "pause":
            if timer.state != TimerState.RUNNING:
                return refuse("not_running")
            try:
                return _Answer(self._words.about("paused", self._apply("pause", timer)))
            except PayloadError:
                return refuse("fixed")
        seconds = SNOOZE_SECONDS if request.seconds is None else request.seconds
        if request.action == "remove":
            if seconds >= self._keeper.left(timer):
                return refuse("too_short")
            seconds = -seconds
        if self._is_live(timer):
            changed = self._apply("add", timer, seconds=seconds)
        else:
            alike = {"name": timer.name or None, "text": timer.text or None, "node": timer.node}
            changed = self._apply("start", timer, seconds=seconds, kind=timer.kind, **alike)
        live = {each.id for each in self._keeper.timers()}
        lengths = {timer.id: timer.seconds} | self._first_lengths
        self._first_lengths = {id_: length for id_, length in lengths.items() if id_ in live}
        return _Answer(self._words.changed(timer, changed))

    def _is_live(self, timer: Timer) -> bool:
        """One that has just rung is gone, though people still speak of it."""
        return any(each.id == timer.id for each in self._keeper.timers())

    def _apply(self, action: str, timer: Timer, **fields: object) -> Timer:
        return self._keeper.apply(TimerCommand.of({"action": action, "id": timer.id, **fields}))[0]

    def _ask(self, words: str, request: Request, among: list[Timer], node: str | None) -> _Answer:
        ids = frozenset(each.id for each in among)
        self._questions[node] = _Question(request, ids, time.monotonic() + REPLY_SECONDS)
        return _Answer(words)
