"""Redaction, under the name by which brains import it."""

from embody_mqtt.agent.redaction import redacted

__all__ = ["redacted"]
