import time
from typing import TYPE_CHECKING

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import tell, until_stopped

if TYPE_CHECKING:
    from embody_mqtt.protocol.messages import Snapshot


def watch(config_path: ConfigPath = None) -> None:
    """Print a line whenever the persona changes."""
    with until_stopped():
        from embody_mqtt.app import requests

        for snapshot in requests.watch(load(config_path)):
            tell(time.strftime("%H:%M:%S"), _describe(snapshot))


def _describe(snapshot: "Snapshot | None") -> str:
    if snapshot is None:
        return "lost"
    return f"{snapshot.state:<9}  {snapshot.mood:<9}  {snapshot.tool:<14}  {snapshot.label}"
