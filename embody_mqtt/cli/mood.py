from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.protocol.vocabulary import Mood


def mood(
    word: Annotated[str, typer.Argument(help=f"One of: {', '.join(Mood)}.")],
    ttl: Annotated[float | None, typer.Option(help="Seconds to hold it. Default: face.mood_hold.")] = None,
    config_path: ConfigPath = None,
) -> None:
    """Set the persona's mood."""
    from embody_mqtt.bus.client import Client
    from embody_mqtt.protocol.commands import SetMood

    command = SetMood.of({"mood": word, "ttl": ttl})
    with Client(load(config_path)) as client:
        client.require_members()
        client.send(command)
