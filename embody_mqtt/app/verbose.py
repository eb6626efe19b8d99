"""The log of each turn, for `embody run --verbose`."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import TypeVar

from pydantic import BaseModel, SecretStr

from embody_mqtt.agent.redaction import redacted
from embody_mqtt.app.process import Process
from embody_mqtt.config import Config
from embody_mqtt.conversation import route
from embody_mqtt.conversation.everyday.commands import EverydayCommands
from embody_mqtt.conversation.everyday.timers import TimerCommands
from embody_mqtt.conversation.handler import Handler, Sentence
from embody_mqtt.conversation.history import Turn, TurnState
from embody_mqtt.conversation.home import HomeCommands
from embody_mqtt.conversation.question import OpenQuestion
from embody_mqtt.conversation.stop import EndRinging, StopTurn
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.wire import one_line

log = logging.getLogger(__name__)

_STEPS: dict[type, str] = {
    EndRinging: "the ringing timer",
    OpenQuestion: "the open question",
    StopTurn: "the stop command",
    TimerCommands: "the timers",
    EverydayCommands: "the everyday commands",
    HomeCommands: "Home Assistant",
}
_LINE_CHARACTERS = 500
_ID_CHARACTERS = 8
_REMEMBERED = 256
_Value = TypeVar("_Value")


@contextmanager
def logging_turns(process: Process) -> Iterator[None]:
    member, recorder = process.member, process.recorder
    diary, earlier = _Diary(process.config), recorder.on_turn

    def on_turn(turn: Turn) -> None:
        earlier(turn)
        # Queued, so that the route of a reply is told before its answer.
        member.loop.call(lambda: diary.tell(turn))

    def on_offer(step: Handler, sentence: Sentence) -> None:
        member.loop.call(lambda: diary.note_offer(step, sentence.text))

    def on_reply(_topic: str, reply: AnyReply) -> None:
        # A reply with only an error may be the director's, for an ask that no agent took.
        if (reply.aside or reply.text or not reply.error) and (turn := recorder.find(reply.id)):
            diary.note_route(turn, is_aside=reply.aside)

    threading.Thread(target=diary.write, name="embody-verbose", daemon=True).start()
    recorder.on_turn = on_turn
    route.on_offer.append(on_offer)
    try:
        with member.on_message(topics.REPLY, AnyReply, on_reply):
            yield
    finally:
        route.on_offer.remove(on_offer)
        recorder.on_turn = earlier
        diary.lines.put(None)


class _Diary:
    """For the member's thread. Another thread writes the lines, since a full pipe must not hold that up."""

    def __init__(self, config: Config) -> None:
        self.lines: SimpleQueue[str | None] = SimpleQueue()
        secrets = {*_secrets_in(config), config.mqtt.endpoint.password or ""} - {""}
        self._secrets = [re.escape(each) for each in sorted(secrets, key=len, reverse=True)]
        # By turn: what has been told of it, and its route. By sentence: the last step that was offered it.
        self._told: dict[str, set[str]] = {}
        self._routes: dict[str, str] = {}
        self._steps: dict[str, str | None] = {}

    def note_offer(self, step: Handler, text: str) -> None:
        _remember(self._steps, text.strip(), _STEPS.get(type(step)))

    def note_route(self, turn: Turn, *, is_aside: bool) -> None:
        # Only the process that followed the route knows which step answered.
        step = self._steps.get(turn.text.strip()) or "answered without the agent"
        _remember(self._routes, turn.id, step if is_aside else "the agent")
        self.tell(turn)

    def tell(self, turn: Turn) -> None:
        told = self._told.get(turn.id, set())
        _remember(self._told, turn.id, told)
        for fact in _facts(turn, self._routes.get(turn.id)):
            if fact not in told:
                told.add(fact)
                self.lines.put(f"turn {turn.id[:_ID_CHARACTERS]} {fact}")

    def write(self) -> None:
        while (line := self.lines.get()) is not None:
            # Hidden before the line is cut, or half a secret could stay.
            hidden = re.sub("|".join(self._secrets), "***", line) if self._secrets else line
            log.info("%s", one_line(redacted(hidden), _LINE_CHARACTERS))


def _facts(turn: Turn, route_taken: str | None) -> Iterator[str]:
    room = turn.room or turn.node
    if turn.text:
        yield f"{'heard' if turn.spoken else 'asked'}{f' in {room}' if room else ''}: {turn.text}"
    if route_taken:
        yield f"route: {route_taken}"
    yield from (f"tool: {tool}" for tool in turn.tools)
    yield from (f"question: {question.text}" for question in turn.questions)
    if not turn.is_open and (answer := turn.written().answer):
        yield f"answer: {answer}"
    for stage, seconds in turn.timings.items():
        yield f"time: {seconds:.2f} s for {stage.replace('_', ' ')}"
    if turn.error:
        yield f"failed: {turn.error}"
    if turn.reason:
        yield f"dropped{f' in {room}' if room else ''}: {turn.reason}"
    if turn.state in (TurnState.DONE, TurnState.STOPPED):
        yield turn.state.value


def _secrets_in(section: BaseModel) -> Iterator[str]:
    for name, value in section:
        if isinstance(value, BaseModel):
            yield from _secrets_in(value)
        # Of the broker's address, only the password is a secret.
        elif isinstance(value, SecretStr) and name != "url":
            yield value.get_secret_value()


def _remember(known: dict[str, _Value], key: str, value: _Value) -> None:
    known[key] = value
    if len(known) > _REMEMBERED:
        del known[next(iter(known))]
