"""Text to speech. These names are all that an engine of one's own needs."""

from embody_mqtt.node.voice.tts.engine import Audio, Choice, Engine, from_pcm

__all__ = ["Audio", "Choice", "Engine", "from_pcm"]
