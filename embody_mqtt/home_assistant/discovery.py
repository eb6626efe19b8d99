"""Keeps Home Assistant's picture of the persona and its nodes up to date."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf
from time import monotonic, time

from embody_mqtt.bus.loop import Action
from embody_mqtt.bus.membership import Membership
from embody_mqtt.home_assistant.entities import (
    LAST_REPLY,
    LAST_SEEN,
    NODE_ENTITIES,
    Catalogue,
    area_of,
    last_reply_payload,
)
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.protocol.vocabulary import ONLINE

# Long enough for Home Assistant to have made an entity.
_LOAD_SECONDS = 3
# New entities wait for a heartbeat, and changed ones for their value too. Home Assistant does not tell when
# it is ready for either.
_BEAT_PAUSES = (0.25, 0.25, 0.5, 0.5, 0.5, 1, 1, 2)
_GONE_DAYS = 14
# In units of `gone_after`: an hour. When the whole house has been off, its nodes need time to come back.
_LEAST_ABSENCE = 120


def _today() -> int:
    return int(time() // (24 * 3600))


@dataclass
class _Device:
    keys: set[str] = field(default_factory=set)
    # Entities that are gone, though Home Assistant may have been off when it was told.
    removed: set[str] = field(default_factory=set)
    lacking_since: dict[str, float] = field(default_factory=dict)
    stored: str = ""
    # It stays while the node is off.
    area: str | None = None
    last_seen: int = field(default_factory=_today)
    absent_since: float = inf


class Discovery:
    """Every member follows what has been announced, and the one that directs writes."""

    def __init__(self, member: Membership, is_directing: Callable[[], bool], beat: Action) -> None:
        self._member, self._is_directing, self._beat = member, is_directing, beat
        self._beat_pauses: list[float] = []
        self._next_beat = member.loop.alarm(self._beat_again)
        self._settings = member.config.home_assistant
        self._catalogue = Catalogue(member.config, member.timing)
        # By node. None is the persona.
        self._devices: dict[str | None, _Device] = {}
        # What the user has deleted stays away until this process ends.
        self._deleted: set[str | None] = set()
        self._reply = ("", "")
        self._review = member.loop.alarm(self.review)
        self._tidy = member.loop.alarm(self._finish_removals)
        member.on_value(self._catalogue.topic_filter, self._on_stored)
        member.on(f"/{self._settings.discovery_prefix}/status", self._on_birth)
        member.on(topics.node(topics.ANY, topics.STATUS), self._on_node_status)
        member.when_lost.append(self._forget_stored)
        if self._settings.last_reply:
            member.on_message(topics.REPLY, Reply, self._on_reply)

    def review(self) -> None:
        if not self._is_directing():
            return
        persona = self._devices.setdefault(None, _Device())
        wanted = self._catalogue.keys(None) - (set() if self._settings.last_reply else {LAST_REPLY})
        if LAST_REPLY in persona.keys - wanted:
            self._member.write(LAST_REPLY, "", retain=True)
        persona.keys, persona.removed = wanted, (persona.removed | persona.keys) - wanted
        live = self._member.roster.nodes()
        reports = sorted(self._member.roster.live.items())
        areas = {report.node: area_of(report.room_name) for _, report in reports if report.room_name}
        for node in live:
            self._devices.setdefault(node, _Device()).area = areas.get(node)
        for name, device in list(self._devices.items()):
            if name and self._is_gone_for_good(device, is_live=name in live):
                self._remove(name)
                continue
            if name:
                self._follow_abilities(device, live.get(name))
            self._announce(name, device.keys, device.removed)

    def _is_gone_for_good(self, device: _Device, *, is_live: bool) -> bool:
        now, least = monotonic(), _LEAST_ABSENCE * self._member.timing.gone_after
        self._review.no_later_than(now + least)
        device.absent_since = inf if is_live else min(device.absent_since, now)
        if is_live:
            device.last_seen = max(device.last_seen, _today())
        return now >= device.absent_since + least and _today() > device.last_seen + _GONE_DAYS

    def _remove(self, node: str) -> None:
        if self._devices.pop(node, None):
            self._member.write(self._catalogue.topic(node), "", retain=True)
        # Later, or the entities that still read these topics would complain of them.
        self._member.loop.alarm(partial(self._clear_topics, node)).after(_LOAD_SECONDS)

    def _clear_topics(self, node: str) -> None:
        if self._is_directing() and node not in self._member.roster.nodes():
            for leaf in (topics.SETTINGS, topics.LIGHT, topics.STATUS):
                self._member.write(topics.node(node, leaf), "", retain=True)

    def _on_node_status(self, topic: str, payload: bytes) -> None:
        """Whoever clears the status of a node that is off has removed it."""
        node = topics.node_of(topic)
        if (
            not payload
            and self._is_directing()
            and node in self._devices.keys() - self._member.roster.nodes()
        ):
            self._remove(node)

    def _follow_abilities(self, device: _Device, abilities: frozenset[str] | None) -> None:
        """An ability is given time, since a node that has just started is still loading its models."""
        now, patience = monotonic(), self._member.timing.gone_after
        present = {key for key, (needed, _) in NODE_ENTITIES.items() if needed in (abilities or ())}
        lacking = set() if abilities is None else device.keys - present
        device.lacking_since = {key: device.lacking_since.get(key, now) for key in lacking}
        gone = {key for key, since in device.lacking_since.items() if now >= since + patience}
        device.keys, device.removed = (device.keys | present) - gone, (device.removed | gone) - present
        self._review.no_later_than(
            min((device.lacking_since[key] for key in lacking - gone), default=inf) + patience
        )

    def _announce(self, node: str | None, keys: set[str], removed: set[str]) -> None:
        device = self._devices[node]
        payload = self._catalogue.payload(
            node, keys, removed, device.area, device.last_seen if node else None
        )
        if payload != device.stored and node not in self._deleted and (device.keys or device.removed):
            device.stored = payload
            self._member.write(self._catalogue.topic(node), payload, retain=True)
            if node is None:
                self._beat_for_a_while()

    def _beat_for_a_while(self) -> None:
        self._beat_pauses = list(_BEAT_PAUSES)
        self._beat_again()

    def _beat_again(self) -> None:
        self._beat()
        if self._beat_pauses:
            self._next_beat.after(self._beat_pauses.pop(0))

    def _on_stored(self, topic: str, payload: bytes) -> None:
        node = self._catalogue.node_of(topic)
        if (
            topic != self._catalogue.topic(node)
            or len(self._devices) + len(self._deleted) > 4 * limits.MEMBERS
        ):
            return
        if not payload:
            was_known = self._devices.pop(node, None)
            if node is None or node in self._member.roster.nodes():
                self._deleted.add(node)
            elif was_known:
                self._remove(node)
        elif not self._is_directing():
            with suppress(ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
                stored = json.loads(payload)
                components, area = stored["components"], stored.get("device", {}).get("suggested_area")
                known = components.keys() & self._catalogue.keys(node)
                keys = {key for key in known if "unique_id" in components[key]}
                days = [int(components[key].get(LAST_SEEN, _today())) for key in keys]
                self._devices[node] = _Device(
                    keys,
                    known - keys,
                    stored=payload.decode(),
                    area=area,
                    last_seen=max(days, default=_today()),
                )

    def _forget_stored(self) -> None:
        """The broker may come back empty."""
        for device in self._devices.values():
            device.stored = ""

    def _on_birth(self, _topic: str, payload: bytes) -> None:
        """Home Assistant can remove only an entity that it has loaded, so it gets each once more."""
        if payload == ONLINE.encode() and self._is_directing():
            for node, device in self._devices.items():
                self._announce(node, device.keys | device.removed, set())
            self._beat_for_a_while()
            self._tidy.after(_LOAD_SECONDS)

    def _finish_removals(self) -> None:
        self.review()
        for device in self._devices.values():
            device.removed.clear()
        self.review()

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        earlier_id, text = self._reply
        if reply.text:
            text = text if reply.id == earlier_id else ""
            self._reply = reply.id, (text + reply.text)[: limits.TEXT_BYTES]
        if reply.final and reply.id == self._reply[0] and self._is_directing():
            self._member.write(LAST_REPLY, last_reply_payload(self._reply[1]), retain=True)
