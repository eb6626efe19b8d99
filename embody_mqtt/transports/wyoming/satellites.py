"""Where a sentence from Assist was said. Each such place is a node, as a room is."""

import logging
import re
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from functools import partial
from hashlib import sha256
from math import inf
from threading import Thread
from time import monotonic
from typing import NamedTuple, Self

from embody_mqtt.agent.house import SATELLITE
from embody_mqtt.bus.loop import Action
from embody_mqtt.bus.membership import Membership
from embody_mqtt.conversation.timers.keeper import Keeper
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.report import Profile
from embody_mqtt.protocol.wire import one_line
from embody_mqtt.transports.wyoming.assistant_home import DOMAIN, HomeLink
from embody_mqtt.transports.wyoming.late_timers import SatelliteBell

log = logging.getLogger(__name__)

# The node of what comes from no device, such as text that is typed in a browser.
NOWHERE = "assist"
# Each is a member, and a persona has only so many of those.
MOST_SATELLITES = 16
AREA_KEPT_SECONDS = 30
# A sentence waits no longer than this for its area.
AREA_WAIT_SECONDS = 2.0
_ANSWERS_HELD = 5
_SATELLITE_NODE, _DEVICE_NODE = f"{NOWHERE}-sat-", f"{NOWHERE}-device-"
_ENTITY = re.compile(rf"{DOMAIN}\.\w{{1,255}}", re.ASCII)
_DEVICE = re.compile(r"[\w-]{1,64}", re.ASCII)


class Origin(NamedTuple):
    """Home Assistant's ids. A phone has a device and no satellite."""

    entity: str | None = None
    device: str | None = None

    @classmethod
    def of(cls, context: Mapping[str, object]) -> Self:
        def valid(key: str, pattern: re.Pattern[str]) -> str | None:
            value = context.get(key)
            return value if isinstance(value, str) and pattern.fullmatch(value) else None

        return cls(valid("satellite_id", _ENTITY), valid("device_id", _DEVICE))

    @property
    def node(self) -> str:
        """The same after a restart, so that a stored timer finds its satellite."""
        if not (name := self.entity or self.device):
            return NOWHERE
        return (_SATELLITE_NODE if self.entity else _DEVICE_NODE) + sha256(name.encode()).hexdigest()[:12]


class Satellite:
    """For the thread of the process's member."""

    def __init__(self, member: Member, node: str, link: HomeLink | None, keeper: Keeper | None) -> None:
        self.node, self._loop = node, member.loop
        self.is_speaker = node.startswith(_SATELLITE_NODE)
        self._link = link if self.is_speaker else None
        self.area: str | None = None
        self.located_at = -inf
        self.is_being_located = False
        # Late answers that could not be announced. They are said before its next answer.
        self.held: deque[str] = deque(maxlen=_ANSWERS_HELD)
        self.announcements: set[Future[bool]] = set()
        profile = Profile(kind="node", node=node, abilities=(SATELLITE,))
        self.presence = Membership(member.config, profile, member.timing)
        self.presence.logs_outages = False
        self._parts = ExitStack()
        self._parts.enter_context(self.presence)
        if keeper and self._link:
            bell = SatelliteBell(self, member.loop, member.config.voice.language)
            self._parts.enter_context(keeper.attach(node, bell))

    @property
    def can_announce(self) -> bool:
        return bool(self._link and not self._link.is_refused)

    def announce(self, text: str, then: Callable[[bool], object], *, listens: bool = False) -> Action:
        """`then` learns whether it was said. Returns what calls it off, and then `then` is not called."""
        if not self._link or self._link.is_refused:
            then(False)
            return lambda: None

        def end(job: Future[bool]) -> None:
            self.announcements.discard(job)
            if not job.cancelled():
                then(not job.exception() and job.result())

        job = self._link.announce(lambda entity: Origin(entity).node == self.node, text, listens=listens)
        self.announcements.add(job)
        job.add_done_callback(lambda _: self._loop.call(partial(end, job)))
        return job.cancel

    def close(self) -> None:
        """For any other thread, since it waits for the broker."""
        self._parts.close()


class Satellites:
    """For the thread of the process's member. `is_in_use` says whether a node has a turn under way."""

    def __init__(self, member: Member, keeper: Keeper | None, is_in_use: Callable[[str], bool]) -> None:
        self._member, self._keeper, self._is_in_use = member, keeper, is_in_use
        settings = member.config.home_assistant
        self._link = HomeLink(settings.url, settings.token) if settings.url and settings.token else None
        self.nowhere = Satellite(member, NOWHERE, None, None)
        # The one that was used longest ago comes first.
        self._known: dict[str, Satellite] = {}
        self._waiting: dict[Action, Satellite] = {}
        self._last_problem = ""
        self._registration = member.on(topics.member(topics.ANY), lambda *_: self._release())
        for node in self._with_timers() if self._link else ():
            if node.startswith(_SATELLITE_NODE):
                self.get(node)

    def get(self, node: str) -> Satellite:
        if node == NOWHERE or (node not in self._known and not self._make_room()):
            return self.nowhere
        satellite = self._known.pop(node, None) or Satellite(self._member, node, self._link, self._keeper)
        self._known[node] = satellite
        return satellite

    def locate(self, satellite: Satellite, origin: Origin, then: Action) -> None:
        """Calls `then` once the broker has the satellite's area, so that an ask cannot overtake it."""
        is_stale = monotonic() > satellite.located_at + AREA_KEPT_SECONDS
        if self._link and satellite is not self.nowhere and is_stale:
            satellite.located_at, satellite.is_being_located = monotonic(), True
            found = partial(self._on_located, satellite)
            job = self._link.area_of(*origin)
            job.add_done_callback(lambda _: self._member.loop.call(partial(found, job)))
        self._waiting[then] = satellite
        self._release()
        if then in self._waiting:
            self._member.loop.alarm(partial(self._go_on, then)).after(AREA_WAIT_SECONDS)

    def call_off_announcements(self, node: str | None) -> None:
        """On that satellite, or with None on all."""
        for satellite in self._known.values():
            for job in list(satellite.announcements) if node in (None, satellite.node) else ():
                job.cancel()

    def close(self) -> None:
        """For any other thread. They leave together, since a frozen broker costs each a second."""
        with self._registration:
            leaving = [Thread(target=each.close) for each in (self.nowhere, *self._known.values())]
        for thread in leaving:
            thread.start()
        if self._link:
            self._link.close()
        for thread in leaving:
            thread.join()

    def _on_located(self, satellite: Satellite, job: Future[str | None]) -> None:
        satellite.is_being_located = False
        if job.cancelled():
            return
        if error := job.exception():
            if str(error) != self._last_problem:
                log.warning("a satellite's area cannot be looked up: %s", error)
        else:
            satellite.area = one_line(job.result() or "", limits.LABEL_CHARACTERS) or None
            satellite.presence.update(room_name=satellite.area)
        self._last_problem = str(error or "")
        self._release()

    def _release(self) -> None:
        for then, satellite in list(self._waiting.items()):
            report = self._member.roster.live.get(satellite.presence.id)
            is_known = report and report.room_name == satellite.area
            if not satellite.is_being_located and (is_known or not self._member.is_connected):
                self._go_on(then)

    def _go_on(self, then: Action) -> None:
        if self._waiting.pop(then, None):
            then()

    def _with_timers(self) -> set[str]:
        return {timer.node for timer in self._keeper.timers() if timer.node} if self._keeper else set()

    def _make_room(self) -> bool:
        if len(self._known) < MOST_SATELLITES:
            return True
        needed = self._with_timers()
        for node, each in self._known.items():
            if not (node in needed or each.held or each.announcements or self._is_in_use(node)):
                Thread(target=self._known.pop(node).close, daemon=True).start()
                return True
        return False
