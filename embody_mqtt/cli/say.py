from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, NodeId, load
from embody_mqtt.errors import EmbodyError
from embody_mqtt.printable import printable
from embody_mqtt.protocol.vocabulary import Mood

# A refusal comes at once or not at all.
_REFUSAL_SECONDS = 1


def say(
    text: Annotated[str, typer.Argument(help="What to say. It may be Markdown.")],
    node: NodeId = None,
    urgent: Annotated[bool, typer.Option("--urgent", help="Say it next, even in night mode.")] = False,
    mood: Annotated[str | None, typer.Option(help=f"One of: {', '.join(Mood)}.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the sentences, and say nothing.")] = False,
    config_path: ConfigPath = None,
) -> None:
    """Say something aloud."""
    from embody_mqtt.bus.client import Client
    from embody_mqtt.protocol import topics
    from embody_mqtt.protocol.commands import Say
    from embody_mqtt.protocol.messages import Refusal
    from embody_mqtt.protocol.node import Caption
    from embody_mqtt.speech import spoken_sentences

    config = load(config_path)
    command = Say.of({"text": text, "node": node, "urgent": urgent, "mood": mood})
    sentences = spoken_sentences(command.text, block=config.voice.block)
    if dry_run:
        for sentence in sentences:
            print(printable(sentence))
        return
    if not sentences:
        raise EmbodyError("there is nothing to say: code, tables, addresses and emoji are not read out")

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
