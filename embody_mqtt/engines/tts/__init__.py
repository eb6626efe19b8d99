"""Text to speech. These names are all that an engine of one's own needs."""

from embody_mqtt.audio.samples import Audio
from embody_mqtt.engines.tts.engine import Choice, Engine, from_pcm

__all__ = ["Audio", "Choice", "Engine", "from_pcm"]
