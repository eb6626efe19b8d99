"""A connection to one persona's topics: what members and short commands have in common."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

from paho.mqtt.client import MQTTMessage, topic_matches_sub

from embody_mqtt.bus.link import CONNECT_SECONDS, Link, Will
from embody_mqtt.bus.loop import Action, Loop, guarded
from embody_mqtt.bus.registration import Registration
from embody_mqtt.bus.timing import Timing
from embody_mqtt.config import Config
from embody_mqtt.errors import BrokerError, PayloadError
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.wire import Message

log = logging.getLogger(__name__)

Handler = Callable[[str, bytes], object]
_Message = TypeVar("_Message", bound=Message)
_ROUTE_CACHE_SIZE = 1024


class _Route(NamedTuple):
    filter: str
    live: Handler | None
    replayed: Handler | None


class Connection:
    """Topics are relative to the persona's prefix; one that starts with "/" is a whole topic.

    Handlers run on the connection's one thread, and must never block.
    """

    def __init__(self, config: Config, timing: Timing, will_topic: str | None = None) -> None:
        self.config, self.timing = config, timing
        self.prefix = topics.prefix(config.mqtt.root, config.persona.id)
        self.loop = Loop("embody-bus")
        self.link = Link(
            self.loop,
            config,
            timing,
            on_up=self._subscribe_all,
            on_down=self._lost,
            on_message=self._deliver,
            will=Will(self.whole(will_topic), "") if will_topic else None,
        )
        # Called once subscribed after each connect, and after each loss.
        self.when_connected: list[Action] = []
        self.when_lost: list[Action] = []
        self.is_connected = False
        self.logs_outages = True
        self._routes: list[_Route] = []
        # A subscription outlasts its handlers, so that none is ever missed or doubled while they change.
        self._subscriptions: dict[str, None] = {}
        self._routes_of: dict[str, list[_Route]] = {}
        self._outcome = threading.Event()
        self._failure: BrokerError | None = None

    def whole(self, topic: str) -> str:
        return topic[1:] if topic.startswith("/") else self.prefix + topic

    def on(self, topic_filter: str, handler: Handler) -> Registration:
        """Hear messages as they are sent. Retained ones that the broker replays are left out."""
        return self.route(topic_filter, live=handler)

    def on_value(self, topic_filter: str, handler: Handler) -> Registration:
        """Hear a retained topic: its stored value, then each new one."""
        return self.route(topic_filter, live=handler, replayed=handler)

    def on_message(
        self,
        topic_filter: str,
        kind: type[_Message],
        handler: Callable[[str, _Message], object],
        *,
        stored: bool = False,
    ) -> Registration:
        """As `on`, or with `stored` as `on_value`, for the payloads that are valid messages of this kind."""

        def parse(topic: str, payload: bytes) -> None:
            try:
                message = kind.parse(payload)
            except PayloadError as error:
                log.debug("ignored a message on %s: %s", topic, error)
            else:
                handler(topic, message)

        return self.route(topic_filter, live=parse, replayed=parse if stored else None)

    def route(
        self, topic_filter: str, live: Handler | None = None, replayed: Handler | None = None
    ) -> Registration:
        route = _Route(self.whole(topic_filter), live, replayed)
        self.loop.run(partial(self._add_route, route))
        return self.until_removed(partial(self._remove_route, route))

    def until_removed(self, remove: Action) -> Registration:
        """`remove` is queued for our own thread, so it never changes a list that is being called."""
        return Registration(partial(self.loop.call, remove))

    def write(
        self, topic: str, payload: str | bytes, *, retain: bool = False, done: Action | None = None
    ) -> None:
        """For the connection's own thread. Dropped while the link is down: nothing stale is sent later."""
        if self.is_connected and self._may_act():
            self.link.publish(self.whole(topic), payload, retain=retain, done=done)

    def wait_connected(self, timeout: float = CONNECT_SECONDS + 1) -> None:
        """Wait for the first attempt to connect. Raises BrokerError where it failed."""
        if not self._outcome.wait(timeout):
            raise BrokerError(f"the broker at {self.config.mqtt.endpoint} does not answer")
        if self._failure:
            raise self._failure

    def _open(self) -> None:
        self.loop.call(self.link.open)
        self.loop.start()

    def _close(self) -> None:
        self.loop.call(self.link.close)
        self.loop.stop()

    def _may_act(self) -> bool:
        return True

    def _add_route(self, route: _Route) -> None:
        is_new = route.filter not in {each.filter for each in self._routes}
        self._subscriptions[route.filter] = None
        self._routes.append(route)
        self._routes_of.clear()
        if is_new and route.filter in self._filters():
            self.link.subscribe([route.filter], lambda: None)

    def _remove_route(self, route: _Route) -> None:
        self._routes.remove(route)
        self._routes_of.clear()

    def _filters(self) -> list[str]:
        """None that another covers: brokers deliver a message once for each filter that it matches."""
        wanted = self._subscriptions
        return [
            narrow
            for narrow in wanted
            if not any(
                wide != narrow and topic_matches_sub(wide, narrow) and (wide[-1] == "#" or narrow[-1] != "#")
                for wide in wanted
            )
        ]

    def _subscribe_all(self) -> None:
        if filters := self._filters():
            self.link.subscribe(filters, self._subscribed)
        else:
            self._subscribed()

    def _subscribed(self) -> None:
        if self._failure and self.logs_outages:
            log.info("connected to the broker at %s", self.config.mqtt.endpoint)
        self._failure = None
        self.is_connected = True
        for action in self.when_connected:
            guarded(action)
        self._outcome.set()

    def _lost(self, error: BrokerError) -> None:
        # One line an outage. The first failure is for `wait_connected` to report.
        if self._outcome.is_set() and not self._failure and self.logs_outages:
            log.warning("%s; trying again", error)
        self._failure = error
        self.is_connected = False
        for action in self.when_lost:
            guarded(action)
        self._outcome.set()

    def _deliver(self, message: MQTTMessage) -> None:
        if not self._may_act():
            return
        topic = message.topic
        routes = self._routes_of.get(topic)
        if routes is None:
            routes = [route for route in self._routes if topic_matches_sub(route.filter, topic)]
            if len(self._routes_of) >= _ROUTE_CACHE_SIZE:
                self._routes_of.clear()
            self._routes_of[topic] = routes
        if not message.payload:
            # A member that has left never comes back under the same id.
            del self._routes_of[topic]
        name = topic.removeprefix(self.prefix) if topic.startswith(self.prefix) else "/" + topic
        for route in routes:
            if handler := route.replayed if message.retain else route.live:
                guarded(handler, name, bytes(message.payload))
