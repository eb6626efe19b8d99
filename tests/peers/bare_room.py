"""A member that reports itself as a room with a voice, and plays nothing."""

from contextlib import contextmanager

from embody_mqtt.protocol.report import Rank
from tests.peers.members import member


@contextmanager
def room(url, node, name=None):
    with member(url, Rank.NEVER, kind="node", node=node, room_name=name, abilities=("speak",)) as made:
        made.wait_connected()
        yield made
