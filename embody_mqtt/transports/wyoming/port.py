"""Offers the persona on one port: as a recogniser, a conversation agent and a voice."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from wyoming.asr import Transcript
from wyoming.error import Error
from wyoming.event import Event
from wyoming.handle import Handled, NotHandled
from wyoming.ping import Pong
from wyoming.tts import SynthesizeChunk, SynthesizeStop, SynthesizeStopped

from embody_mqtt.errors import EngineError, PayloadError
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Say
from embody_mqtt.protocol.messages import Refusal
from embody_mqtt.transports.wyoming.assistant import Assistant
from embody_mqtt.transports.wyoming.beacon import Beacon
from embody_mqtt.transports.wyoming.connection import IDLE_SECONDS, Connection
from embody_mqtt.transports.wyoming.events import Request, SoundFormat, Words
from embody_mqtt.transports.wyoming.info import describe
from embody_mqtt.transports.wyoming.recognition import transcribe
from embody_mqtt.transports.wyoming.server import Server
from embody_mqtt.transports.wyoming.synthesis import Voice

if TYPE_CHECKING:
    from embody_mqtt.engines.hearing import Hearing
    from embody_mqtt.engines.tts.shared import SharedTts

log = logging.getLogger(__name__)


class Port:
    """Make it before the member starts. Entering raises ConfigError."""

    def __init__(
        self, member: Member, assistant: Assistant, hearing: "Hearing | None", tts: "SharedTts | None"
    ) -> None:
        self._member, self._assistant, self._hearing = member, assistant, hearing
        self._voice = Voice(member, tts, self._report) if tts else None
        self._info = describe(member.config, hears=hearing is not None, speaks=tts is not None)
        self._server = Server(member.config.wyoming, self._serve)

    def __enter__(self) -> Self:
        with ExitStack() as entered:
            entered.enter_context(self._server)
            entered.enter_context(Beacon(self._server.settings, self._member.config.persona.id))
            if self._voice:
                entered.enter_context(self._voice)
            if self._hearing:
                self._hearing.load(lambda problem: self._report(problem) if problem else None)
            self._entered = entered.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._entered.close()

    @property
    def number(self) -> int:
        return self._server.settings.port

    def hang_up(self) -> None:
        """For good. Do it while the member is still on the bus, which must hear that the turns have ended."""
        self._server.close()

    def describe(self) -> str:
        settings = self._server.settings
        offers = ["the agent"]
        offers += [f"hears with {self._hearing.recogniser.name}"] if self._hearing else []
        offers += [f"speaks with {self._voice.describe()}"] if self._voice else []
        return f"{settings.place}, for {', '.join(settings.allow) or 'this machine'}; {'; '.join(offers)}"

    def _report(self, problem: str) -> None:
        log.warning("%s", problem)
        about = self._member.whole(topics.command(Say.name))
        self._member.publish(topics.ERRORS, Refusal(topic=about, error=problem).encode())

    # On each caller's thread.

    def _serve(self, connection: Connection) -> None:
        while True:
            event = connection.receive()
            try:
                self._answer(connection, event)
            except EngineError as error:
                self._report(str(error))
                connection.refuse(str(error), "failed")
                return

    def _answer(self, connection: Connection, event: Event) -> None:
        """The protocol has a server ignore what it does not know. So goes the sound after a turn's end."""
        match event.type:
            case "describe":
                connection.send(self._info)
            case "ping":
                connection.send(Pong(Words.of(event.data).text if event.data.get("text") else None))
            case "audio-start":
                self._hear(connection, SoundFormat.of(event.data))
            case "transcript":
                self._ask(connection, Request.of(event.data))
            case "synthesize":
                self._say(connection, iter([Words.of(event.data).text]))
            case "synthesize-start":
                self._say(connection, _streamed_text(connection))
                connection.send(SynthesizeStopped())

    def _hear(self, connection: Connection, sound: SoundFormat) -> None:
        if not self._hearing:
            raise EngineError(
                "the Wyoming port cannot hear; it needs voice_input.enabled and the extra `voice`"
            )
        with self._assistant.listening() as heard:
            transcribe(connection, sound, self._member.config, self._hearing, heard)
        # Only now, or the sentence could come back before the assistant knows that it was heard.
        connection.send(Transcript(heard.text))

    def _ask(self, connection: Connection, request: Request) -> None:
        future = self._assistant.answer(request.text, request.context or {})
        future.add_done_callback(connection.wake)
        try:
            while not future.done():
                connection.wait(IDLE_SECONDS)
        finally:
            future.cancel()
        if future.cancelled():
            connection.send(Error("the request was dropped", "failed"))
        elif (answer := future.result()).is_error:
            connection.send(NotHandled(answer.text, request.context))
        else:
            connection.send(
                Handled(answer.text, request.context, continue_conversation=answer.keeps_listening)
            )

    def _say(self, connection: Connection, pieces: Iterator[str]) -> None:
        if not self._voice:
            raise EngineError("the Wyoming port cannot speak; it needs voice.enabled and the extra `voice`")
        self._voice.say(connection, pieces, self._assistant.speaks)


def _streamed_text(connection: Connection) -> Iterator[str]:
    """The `synthesize` that comes among the chunks repeats them, for servers that cannot stream."""
    size = 0
    while not SynthesizeStop.is_type((event := connection.receive()).type):
        if SynthesizeChunk.is_type(event.type):
            text = Words.of(event.data).text
            size += len(text.encode())
            if size > limits.TEXT_BYTES:
                raise PayloadError(f"text: longer than {limits.TEXT_BYTES // 1024} KiB")
            yield text
