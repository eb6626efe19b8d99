"""Joins the face's server to the persona."""

from contextlib import ExitStack
from typing import Self

from embody_mqtt.conversation.history.recorder import Recorder
from embody_mqtt.member import Member
from embody_mqtt.node.timer_watch import TimerSource, TimerWatch
from embody_mqtt.relay.app import create_app
from embody_mqtt.relay.askers import Askers
from embody_mqtt.relay.bridge import Bridge
from embody_mqtt.relay.browser_voice import BrowserVoice
from embody_mqtt.relay.countdowns import Countdowns
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.history_routes import history_routes
from embody_mqtt.relay.host import Host
from embody_mqtt.relay.server import Server
from embody_mqtt.relay.tabs import Tabs
from embody_mqtt.relay.turns import TurnFeed


class Relay:
    """Make it before the member starts, and leave it before the server.

    Without a `recorder`, it keeps a history of its own, in memory.
    """

    def __init__(
        self,
        member: Member,
        server: Server,
        *,
        demo: bool = False,
        rooms: Host | None = None,
        keeper: TimerSource | None = None,
        recorder: Recorder | None = None,
    ) -> None:
        self.server, self.feed = server, Feed(member.config.node.id)
        self._stack = ExitStack()
        self._own_recorder = None
        if recorder is None:
            recorder = self._own_recorder = Recorder(member)
        self._turns, askers = TurnFeed(recorder, self.feed), Askers(recorder)
        Bridge(member, self.feed, askers)
        BrowserVoice(member, self.feed)
        if keeper:
            TimerWatch(member, keeper, lambda timers: self.feed.show_timers(Countdowns(timers, keeper.left)))
        self._tabs = Tabs(self.feed, rooms)
        self.app = create_app(member, self.feed, server.guard, self._tabs, demo=demo, keeper=keeper)
        self.app.register_blueprint(history_routes(recorder, self._turns, askers))

    def __enter__(self) -> Self:
        if self._own_recorder:
            self._stack.enter_context(self._own_recorder)
        self._stack.enter_context(self._turns)
        self.server.complete(self.app)
        return self

    def __exit__(self, *_: object) -> None:
        self.feed.close()
        self._tabs.close()
        self._stack.close()
