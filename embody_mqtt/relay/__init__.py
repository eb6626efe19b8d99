"""Serves the face, and streams the persona to it."""

from embody_mqtt.relay.server import Relay, RelayError

__all__ = ["Relay", "RelayError"]
