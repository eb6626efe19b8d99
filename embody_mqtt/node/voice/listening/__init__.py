"""Listening: from the microphone to an ask."""

from embody_mqtt.node.voice.listening.listener import Listener

__all__ = ["Listener"]
