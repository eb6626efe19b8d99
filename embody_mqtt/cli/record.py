from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import tell, until_stopped
from embody_mqtt.errors import PayloadError


def record(
    file: Annotated[Path, typer.Argument(help="Where to write the recording, as JSON Lines.")],
    force: Annotated[bool, typer.Option("--force", help="Overwrite the file if it exists.")] = False,
    config_path: ConfigPath = None,
) -> None:
    """Record the persona until Ctrl-C."""
    with until_stopped():
        from embody_mqtt.bus.client import Client
        from embody_mqtt.protocol import topics
        from embody_mqtt.protocol.messages import Event
        from embody_mqtt.protocol.wire import Message
        from embody_mqtt.recording.recorder import Recorder

        # Written from here, since a slow disk must not hold up the client's thread.
        heard: SimpleQueue[tuple[str, Message | None]] = SimpleQueue()

        def hear_event(topic: str, payload: bytes) -> None:
            with suppress(PayloadError):
                heard.put((topic, Event.parse(payload)))

        client = Client(load(config_path))
        client.follow(lambda snapshot: heard.put((topics.SNAPSHOT, snapshot)))
        client.on(topics.EVENT, hear_event)
        # The broker comes first: without one, the file is left as it was.
        with client, Recorder(file, overwrite=force) as recorder:
            tell("record", f"writing {file}; Ctrl-C ends")
            while True:
                recorder.add(*heard.get())
