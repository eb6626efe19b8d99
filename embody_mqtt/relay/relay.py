"""Joins the face's server to the persona."""

from typing import Self

from embody_mqtt.director.presence import Presence
from embody_mqtt.relay.app import create_app
from embody_mqtt.relay.bridge import Bridge
from embody_mqtt.relay.browser_voice import BrowserVoice
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.server import Server


class Relay:
    """Make it before the presence starts, and leave it before the server."""

    def __init__(self, presence: Presence, server: Server, *, demo: bool = False) -> None:
        self.server, self.feed = server, Feed(presence.config.node.id)
        Bridge(presence, self.feed)
        BrowserVoice(presence, self.feed)
        self.app = create_app(presence, self.feed, server.guard, demo=demo)

    def __enter__(self) -> Self:
        self.server.complete(self.app)
        return self

    def __exit__(self, *_: object) -> None:
        self.feed.close()
