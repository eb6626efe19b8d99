"""A stand-in for a node's hardware: a real member whose controls only change numbers."""

import json

from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import parse_command
from embody_mqtt.protocol.node import NODE_COMMANDS, Settings
from embody_mqtt.protocol.report import Rank
from tests.peers.members import member

EVERYTHING = ("speak", "listen", "volume", "mic_gain", "mute", "brightness", "power")
AT_FIRST = {"volume": 60, "mic_gain": 100, "brightness": 80, "mute": False}


class PretendNode:
    """Like a real mixer, it may not take the value that it is given: its volume ends at `loudest`."""

    def __init__(self, url, node="desk", abilities=EVERYTHING, loudest=150, **options):
        self.id, self.loudest = node, loudest
        self.commands = []
        self.settings = {name: value for name, value in AT_FIRST.items() if name in abilities}
        self.member = member(url, rank=Rank.NEVER, kind="node", node=node, abilities=abilities, **options)
        self.member.on(topics.node_command(node, topics.ANY), self._obey)
        self.member.when_connected.append(self.set)

    def set(self, **settings):
        """As if someone had turned a knob on the device."""
        self.settings |= settings
        payload = Settings(**self.settings).encode()
        self.member.publish(topics.node(self.id, topics.SETTINGS), payload, retain=True)

    def tell(self, leaf, **fields):
        """Publish a `level`, `heard` or `said`."""
        self.member.publish(topics.node(self.id, leaf), json.dumps(fields))

    def got(self, name):
        return [command for command in list(self.commands) if command.name == name]

    def _obey(self, topic, payload):
        command = parse_command(topics.last_level(topic), payload, NODE_COMMANDS)
        self.commands.append(command)
        match command.name:
            case "volume":
                self.set(volume=min(round(command.value), self.loudest))
            case "mic_gain" | "brightness":
                self.set(**{command.name: round(command.value)})
            case "mute":
                self.set(mute=command.mute)
            case "ptt":
                self.set(listening=command.action == "start")

    def __enter__(self):
        self.member.start()
        return self

    def __exit__(self, *_):
        self.member.stop()
