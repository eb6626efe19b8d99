from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.printable import printable
from embody_mqtt.protocol.vocabulary import Mood


def say(
    text: Annotated[list[str], typer.Argument(help="What to say. It needs no quotes, and may be Markdown.")],
    node: Annotated[
        str | None, typer.Option("--node", metavar="ID", help="The node of one room, or all.")
    ] = None,
    urgent: Annotated[bool, typer.Option("--urgent", help="Say it next, even in night mode.")] = False,
    mood: Annotated[str | None, typer.Option(help=f"One of: {', '.join(Mood)}.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the sentences, and say nothing.")] = False,
    config_path: ConfigPath = None,
    words: Annotated[
        bool, typer.Option("--words", help="With --dry-run, print the words that the engine is given.")
    ] = False,
) -> None:
    """Say something aloud."""
    from embody_mqtt.app import requests
    from embody_mqtt.protocol.commands import Say

    if words and not dry_run:
        raise typer.BadParameter("it needs --dry-run", param_hint="--words")
    config = load(config_path)
    command = Say.of({"text": " ".join(text), "node": node, "urgent": urgent, "mood": mood})
    if dry_run:
        for sentence in (requests.words_of if words else requests.sentences_of)(config, command):
            print(printable(sentence))
    else:
        requests.say(config, command)
