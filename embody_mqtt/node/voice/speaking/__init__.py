"""Says replies, announcements and questions through this node's speaker."""

from embody_mqtt.node.voice.speaking.speaker import Speaker

__all__ = ["Speaker"]
