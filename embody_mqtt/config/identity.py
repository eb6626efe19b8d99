"""The `persona` and `node` sections: who this is, and on which machine."""

import re
import socket
from pathlib import Path

from pydantic import Field

from embody_mqtt.config.fields import File, Section, TopicId
from embody_mqtt.protocol.wire import Label


class Persona(Section):
    id: TopicId = "assistant"
    name: Label = "Assistant"
    wake_word: Label = "hey assistant"


def _host_as_id() -> str:
    name = socket.gethostname().partition(".")[0].lower()
    return re.sub(r"[^a-z0-9_]+", "-", name).strip("-")[:64] or "node"


class Node(Section):
    id: TopicId = Field(default_factory=_host_as_id)
    # What people call this room, such as "the kitchen".
    name: Label | None = None
    allow_power_off: bool = False
    # The folder that holds the screen's backlight, or the backlight's own.
    backlight: File = Path("/sys/class/backlight")
