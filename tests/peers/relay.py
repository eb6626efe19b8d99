"""Our relay, in this process."""

from contextlib import contextmanager

from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.server import Server


@contextmanager
def relay_for(presence):
    with Server(presence.config) as server, Relay(presence, server) as relay:
        yield relay
