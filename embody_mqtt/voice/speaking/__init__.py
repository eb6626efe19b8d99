"""Says replies, announcements and questions through this node's speaker."""

from embody_mqtt.voice.speaking.speaker import Speaker

__all__ = ["Speaker"]
