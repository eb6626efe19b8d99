import sys
from contextlib import suppress
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, NodeId, load
from embody_mqtt.errors import AskError, EmbodyError
from embody_mqtt.printable import printable


def ask(
    text: Annotated[str, typer.Argument(help="What to ask.")],
    speak: Annotated[bool, typer.Option(help="Whether a node also says the answer aloud.")] = True,
    node: NodeId = None,
    new: Annotated[bool, typer.Option("--new", help="Start a new conversation first.")] = False,
    config_path: ConfigPath = None,
) -> None:
    """Ask the agent, and print its answer as it comes. Ctrl-C stops this ask."""
    from embody_mqtt.bus.asking import Asker
    from embody_mqtt.bus.client import Client
    from embody_mqtt.protocol.commands import Ask, NewConversation, Stop
    from embody_mqtt.protocol.wire import fresh_id

    command = Ask.of({"text": text, "speak": speak, "node": node, "id": fresh_id()})
    with Client(load(config_path)) as client:
        client.require_members()
        if new:
            client.send(NewConversation())
        ending = ""
        try:
            for reply in Asker(client).ask(command):
                print(printable(reply.text), end="", flush=True)
                ending = "\n" if reply.text else ending
                if reply.error or reply.stopped:
                    raise AskError(printable(reply.error or "the answer was stopped"))
        except KeyboardInterrupt:
            with suppress(EmbodyError):
                client.send(Stop(id=command.id))
            raise
        finally:
            sys.stdout.write(ending)
