"""The `stt` section: how speech becomes text."""

from embody_mqtt.config.fields import Section
from embody_mqtt.protocol.wire import Word


class Stt(Section):
    engine: Word[str] = "whisper"
