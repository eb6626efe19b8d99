"""Says replies, announcements and questions through a room's sink."""

from embody_mqtt.voice.speaking.speaker import Speaker

__all__ = ["Speaker"]
