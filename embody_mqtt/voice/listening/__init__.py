"""Listening: from the microphone to an ask."""

from embody_mqtt.voice.listening.listener import Listener

__all__ = ["Listener"]
