import time
from queue import SimpleQueue
from typing import TYPE_CHECKING

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import tell, until_stopped

if TYPE_CHECKING:
    from embody_mqtt.protocol.messages import Snapshot


def watch(config_path: ConfigPath = None) -> None:
    """Print a line whenever the persona changes."""
    with until_stopped():
        from embody_mqtt.bus.client import Client

        # Printed from here, since a full pipe must not hold up the client's thread.
        changes: SimpleQueue[Snapshot | None] = SimpleQueue()
        client = Client(load(config_path))
        client.follow(changes.put)
        with client:
            # A follower hears only of changes, and a persona that is offline has none.
            if client.roll_call().snapshot is None and changes.empty():
                changes.put(None)
            while True:
                line = _describe(changes.get())
                tell(time.strftime("%H:%M:%S"), line)


def _describe(snapshot: "Snapshot | None") -> str:
    if snapshot is None:
        return "lost"
    return f"{snapshot.state:<9}  {snapshot.mood:<9}  {snapshot.tool:<14}  {snapshot.label}"
