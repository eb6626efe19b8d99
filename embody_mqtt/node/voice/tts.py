"""The released path of what an engine of one's own needs. They live in `embody_mqtt.engines.tts`."""

from embody_mqtt.engines.tts import Audio, Choice, Engine, from_pcm

__all__ = ["Audio", "Choice", "Engine", "from_pcm"]
