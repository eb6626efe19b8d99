"""The `voice` section: what is spoken, and by which engine."""

from embody_mqtt.config.fields import Section, Several
from embody_mqtt.protocol.wire import Word


class Voice(Section):
    # Read on the agent's machine: whose words may reach the house.
    speak_platforms: Several[Word[str]] = ("embody", "cli")
    # Speak only a reply's closing <<<VOICE … VOICE>>> block.
    block: bool = False
