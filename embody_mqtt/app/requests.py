"""What the short commands ask of the persona."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue

from embody_mqtt.bus.addressees import addressee
from embody_mqtt.bus.asking import Asker
from embody_mqtt.bus.client import Client
from embody_mqtt.config import Config
from embody_mqtt.errors import AskError, EmbodyError
from embody_mqtt.printable import printable
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask, NewConversation, Say, Stop
from embody_mqtt.protocol.messages import Refusal, Snapshot
from embody_mqtt.protocol.node import Caption
from embody_mqtt.protocol.wire import fresh_id

# A refusal comes at once or not at all.
_REFUSAL_SECONDS = 1


def ask(config: Config, command: Ask, on_text: Callable[[str], object], *, is_new: bool) -> None:
    """Gives the answer piece by piece. Ctrl-C stops this ask. Raises AskError."""
    command = command.model_copy(update={"id": command.id or fresh_id()})
    with Client(config) as client:
        client.require_members()
        if command.agent:
            addressee(client.roll_call().members, command.agent)
        if is_new:
            client.send(NewConversation(agent=command.agent))
        try:
            for reply in Asker(client).ask(command):
                if reply.text:
                    on_text(reply.text)
                if reply.error or reply.stopped:
                    raise AskError(printable(reply.error or "the answer was stopped"))
        except KeyboardInterrupt:
            with suppress(EmbodyError):
                client.send(Stop(id=command.id))
            raise


def sentences_of(config: Config, command: Say) -> list[str]:
    from embody_mqtt.speech import spoken_sentences

    return spoken_sentences(command.text, block=config.voice.block, language=config.voice.language)


def words_of(config: Config, command: Say) -> list[str]:
    """The sentences as the engine is given them."""
    from embody_mqtt.speech.verbal import verbalize

    return [verbalize(each, config.voice.language) for each in sentences_of(config, command)]


def say(config: Config, command: Say) -> None:
    """Raises EmbodyError if nobody can say it."""
    sentences = sentences_of(config, command)
    if not sentences:
        raise EmbodyError("there is nothing to say: emoji, Markdown marks and reasoning are not read out")
    outcome: SimpleQueue[str | None] = SimpleQueue()
    with Client(config) as client:

        def on_refusal(_topic: str, refusal: Refusal) -> None:
            if refusal.topic == client.whole(topics.command(Say.name)):
                outcome.put(refusal.error)

        def on_said(_topic: str, said: Caption) -> None:
            if said.text == sentences[0]:
                outcome.put(None)

        client.require_members()
        client.on_message(topics.ERRORS, Refusal, on_refusal)
        client.on_message(topics.node(topics.ANY, topics.SAID), Caption, on_said)
        client.send(command)
        with suppress(Empty):
            if cause := outcome.get(timeout=_REFUSAL_SECONDS):
                raise EmbodyError(printable(cause))


def watch(config: Config) -> Iterator[Snapshot | None]:
    """The persona now, and after each change. None while it is lost."""
    # Handed over by a queue, since a full pipe must not hold up the client's thread.
    changes: SimpleQueue[Snapshot | None] = SimpleQueue()
    client = Client(config)
    client.follow(changes.put)
    with client:
        # A follower hears only of changes, and a persona that is offline has none.
        if client.roll_call().snapshot is None and changes.empty():
            changes.put(None)
        while True:
            yield changes.get()
