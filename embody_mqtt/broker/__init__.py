"""The embedded broker: amqtt on a thread, for this machine alone."""

from embody_mqtt.broker.embedded import EmbeddedBroker
from embody_mqtt.broker.shared import SharedBroker

__all__ = ["EmbeddedBroker", "SharedBroker"]
