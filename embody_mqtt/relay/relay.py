"""Joins the face's server to the persona."""

from typing import Self

from embody_mqtt.member import Member
from embody_mqtt.node.timer_watch import TimerSource, TimerWatch
from embody_mqtt.relay.app import create_app
from embody_mqtt.relay.bridge import Bridge
from embody_mqtt.relay.browser_voice import BrowserVoice
from embody_mqtt.relay.countdowns import Countdowns
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.host import Host
from embody_mqtt.relay.server import Server
from embody_mqtt.relay.tabs import Tabs


class Relay:
    """Make it before the member starts, and leave it before the server."""

    def __init__(
        self,
        member: Member,
        server: Server,
        *,
        demo: bool = False,
        rooms: Host | None = None,
        keeper: TimerSource | None = None,
    ) -> None:
        self.server, self.feed = server, Feed(member.config.node.id)
        Bridge(member, self.feed)
        BrowserVoice(member, self.feed)
        if keeper:
            TimerWatch(member, keeper, lambda timers: self.feed.show_timers(Countdowns(timers, keeper.left)))
        self._tabs = Tabs(self.feed, rooms)
        self.app = create_app(member, self.feed, server.guard, self._tabs, demo=demo, keeper=keeper)

    def __enter__(self) -> Self:
        self.server.complete(self.app)
        return self

    def __exit__(self, *_: object) -> None:
        self.feed.close()
        self._tabs.close()
