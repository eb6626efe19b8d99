"""The file that `embody config init` writes."""

import os
from importlib.resources import files
from pathlib import Path

from embody_mqtt.errors import ConfigError

STARTER = """\
# embody-mqtt. Every key is optional; `embody config show` prints them all.

persona:
  name: Assistant   # on the face, in any language
  id: assistant     # in the topics: embody/assistant/state

# With no url, `embody run` starts a broker for this machine alone.
# Home Assistant and other devices need Mosquitto: see `embody broker init`.
mqtt:
  # url: mqtt://homeassistant.local:1883
  # username: embody
  # password: 'in single quotes'

face:
  port: 8830
  theme: default
  # To open the face from another device, set both of these:
  # host: 0.0.0.0
  # token: 'a long random text'
  # A tablet's microphone needs this too:
  # https: true
  # To make this machine's own users and programs give the token too:
  # trust_loopback: false

leds:
  # These colours are the palette of every body.
  states:
    idle: {color: "#1e3a5f", style: breathing}
"""


def example(name: str) -> str:
    """Raises ConfigError."""
    folder = files("embody_mqtt_examples")
    known = {each.name: file for each in folder.iterdir() if (file := each / "config.yaml").is_file()}
    if name.lower() not in known:
        raise ConfigError(f"there is no such example; there are: {', '.join(sorted(known))}")
    return known[name.lower()].read_text(encoding="utf-8")


def write_starter(path: Path, text: str = STARTER) -> bool:
    """Returns False, and writes nothing, if the file exists. Raises ConfigError."""
    try:
        if path.is_file():
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        # Private from the start: passwords will follow.
        with open(
            path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
        ) as file:
            file.write(text)
    except OSError as error:
        raise ConfigError(f"{path}: cannot write it ({error.strerror})") from None
    return True
