import sys
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, NodeId, load
from embody_mqtt.printable import printable


def ask(
    text: Annotated[list[str], typer.Argument(help="What to ask. It needs no quotes.")],
    speak: Annotated[bool, typer.Option(help="Whether a node also says the answer aloud.")] = True,
    node: NodeId = None,
    new: Annotated[bool, typer.Option("--new", help="Start a new conversation first.")] = False,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Which of several agents to ask.")] = None,
    config_path: ConfigPath = None,
) -> None:
    """Ask the agent, and print its answer as it comes. Ctrl-C stops this ask."""
    from embody_mqtt.app import requests
    from embody_mqtt.protocol.commands import Ask

    ending = ""

    def show(piece: str) -> None:
        nonlocal ending
        ending = "\n"
        print(printable(piece), end="", flush=True)

    command = Ask.of({"text": " ".join(text), "speak": speak, "node": node, "agent": agent})
    try:
        requests.ask(load(config_path), command, show, is_new=new)
    finally:
        sys.stdout.write(ending)
