"""A long-lived part of the persona: it reports on itself, and keeps a roster of the others."""

import secrets
import threading
from functools import partial
from math import inf
from queue import Empty, SimpleQueue
from time import monotonic, time
from typing import Any, Self

from embody_mqtt import __version__
from embody_mqtt.bus.agent_list import AgentList
from embody_mqtt.bus.connection import Connection
from embody_mqtt.bus.loop import Action
from embody_mqtt.bus.timing import Timing
from embody_mqtt.config import Config
from embody_mqtt.errors import BrokerError, PayloadError
from embody_mqtt.persona.agents import sayable
from embody_mqtt.persona.roster import Roster
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Command
from embody_mqtt.protocol.report import Holdings, Profile, Rank, Report

# However many call the roll, a member answers this often at most.
_ROLL_ANSWER_SECONDS = 0.02
_GOODBYE_SECONDS = 1
# Less than the page waits for the relay, so that it can show the cause.
_CONFIRM_SECONDS = 3


class Membership(Connection):
    """`start`, `stop`, `publish`, `send` and `update` are for any thread, and of these only `stop` waits."""

    def __init__(self, config: Config, profile: Profile, timing: Timing) -> None:
        self.id = f"{profile.kind[:40]}-{secrets.token_hex(4)}"
        self._topic = topics.member(self.id)
        super().__init__(config, timing, will_topic=self._topic)
        self._fields: dict[str, Any] = dict(profile) | ({} if config.director else {"rank": Rank.NEVER})
        if profile.is_agent:
            name = config.agent.name or profile.name or sayable(config.brain.name or profile.kind)
            self._fields |= {"name": name, "since": time()}
        self.agents = AgentList(config.agent.tool_labels)
        # Kept apart from the profile's abilities, which a brain on the same member replaces as a whole.
        self._offered: set[str] = set()
        self.roster = Roster(self.id, timing.gone_after)
        self.is_ready = False
        self._has_lost_broker = False
        self._ready_from = self._ready_by = self._lease_ends = inf
        self._owes_report = False
        self._unconfirmed: set[SimpleQueue[bool]] = set()
        self._when_left: Action | None = None
        # The broker has passed our goodbye on, so the others no longer count on us.
        self._has_left = False
        self._renewal = self.loop.alarm(self.report_in_full)
        self._review = self.loop.alarm(self._on_review)
        self.link.on_drained = lambda: self.report_in_full() if self._owes_report else None
        self.route(topics.member(topics.ANY), live=self._on_report, replayed=self._on_stored_report)
        self.on(topics.ROLL, lambda *_: self._renewal.no_later_than(monotonic() + _ROLL_ANSWER_SECONDS))
        self.when_connected.append(self._join)
        self.when_lost.append(self._forget)

    def start(self) -> Self:
        self._open()
        return self

    def stop(self) -> None:
        """Leave, so that nothing retained claims that we are here. A frozen broker costs a second."""
        left = threading.Event()
        self.loop.call(partial(self._leave, left.set))
        left.wait(_GOODBYE_SECONDS)
        self._close()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = False) -> None:
        self.loop.run(partial(self.write, topic, payload, retain=retain))

    def publish_confirmed(self, topic: str, payload: str | bytes) -> None:
        """For any thread but the member's. Returns when the broker has the message, or raises BrokerError."""
        outcome: SimpleQueue[bool] = SimpleQueue()
        deadline = monotonic() + _CONFIRM_SECONDS

        def write() -> None:
            if self.is_connected and monotonic() < deadline:
                self._unconfirmed.add(outcome)
                self.write(topic, payload, done=partial(settle, True))
            else:
                settle(False)

        def settle(is_confirmed: bool) -> None:
            self._unconfirmed.discard(outcome)
            outcome.put(is_confirmed)

        def redial() -> None:
            # A link that is half open looks well until the lease ends. One with a backlog may only be slow.
            if outcome in self._unconfirmed and not self.link.is_congested:
                self.link.drop(f"the broker at {self.config.mqtt.endpoint} stopped answering")

        self.loop.call(write)
        try:
            if outcome.get(timeout=_CONFIRM_SECONDS):
                return
        except Empty:
            self.loop.call(redial)
        raise BrokerError("the broker did not confirm the command, so it may not have arrived")

    def send(self, command: Command) -> None:
        self.publish(topics.command(command.name), command.encode())

    def update(self, **fields: object) -> None:
        """Change fields of our `Profile`."""
        self.loop.run(partial(self._update, fields))

    def offer(self, ability: str, is_offered: bool = True) -> None:
        def change() -> None:
            before = self._abilities()
            if is_offered:
                self._offered.add(ability)
            else:
                self._offered.discard(ability)
                self._fields["abilities"] = tuple(set(self._fields["abilities"]) - {ability})
            if self._abilities() != before:
                self._report(None)

        self.loop.run(change)

    def report_in_full(self) -> None:
        """For the member's own thread."""
        self._renewal.after(self.timing.renew)
        self._report(self._holdings())

    @property
    def may_direct(self) -> bool:
        return bool(self._fields["rank"] > Rank.NEVER)

    @property
    def is_leaving(self) -> bool:
        return self._when_left is not None

    # What a subclass adds.

    def _holdings(self) -> Holdings | None:
        return None

    def _roster_changed(self, heard: Report | None) -> None:
        pass

    def _refuse(self, topic: str, error: PayloadError) -> None:
        pass

    def _say_goodbye(self, done: Action) -> None:
        done()

    # Reporting.

    def _abilities(self) -> tuple[str, ...]:
        return tuple(sorted(self._offered.union(self._fields["abilities"])))

    def _update(self, fields: dict[str, object]) -> None:
        if not fields.items() <= self._fields.items():
            self._fields |= fields
            self._report(None)

    def _report(self, holdings: Holdings | None) -> None:
        self._owes_report = self.link.is_congested
        if self.is_connected and not self._owes_report and not self.is_leaving:
            fields = self._fields | {"abilities": self._abilities(), "version": __version__}
            report = Report(**fields, ready=self.is_ready, stamp=monotonic(), holdings=holdings)
            self.write(self._topic, report.model_dump_json(exclude_none=True), retain=True)

    def _join(self) -> None:
        now = monotonic()
        self._lease_ends = now + self.timing.lease
        self._ready_from = now + (self.timing.settle if self._has_lost_broker else 0)
        self._ready_by = max(self._ready_from, now + self.timing.roll_call)
        self.report_in_full()
        self.write(topics.ROLL, self.id)
        self._reconsider()

    def _forget(self) -> None:
        while self._unconfirmed:
            self._unconfirmed.pop().put(False)
        self._has_lost_broker = True
        self.is_ready = False
        self._lease_ends = inf
        self.roster = Roster(self.id, self.timing.gone_after)
        self._review.cancel()
        self._renewal.cancel()
        self._roster_changed(None)
        if self._when_left:
            self._when_left()

    def _may_act(self) -> bool:
        """A member that was frozen must not act on what it knew, nor on what has queued up since."""
        if monotonic() < self._lease_ends:
            return True
        self.link.drop(
            f"the broker at {self.config.mqtt.endpoint} has not returned our report for "
            f"{self.timing.lease:g} s; it is frozen, or this login may not use {self.whole(self._topic)}"
        )
        return False

    # Listening.

    def _on_stored_report(self, topic: str, payload: bytes) -> None:
        if payload:
            self.roster.find_retained(topics.last_level(topic))

    def _on_report(self, topic: str, payload: bytes) -> None:
        member_id = topics.last_level(topic)
        if not payload:
            self._on_cleared(member_id)
            return
        try:
            report = Report.parse(payload)
            now = monotonic()
            self.roster.hear(member_id, report, now)
        except PayloadError as error:
            self._refuse(topic, error)
            return
        if member_id == self.id and report.stamp <= now:
            self._lease_ends = max(self._lease_ends, report.stamp + self.timing.lease)
        self._reconsider(report)

    def _on_cleared(self, member_id: str) -> None:
        if member_id != self.id:
            self.roster.remove(member_id)
            self._reconsider()
        elif self._when_left:
            self._has_left = True
            # The broker's order settles who is last: whoever leaves later has seen us go.
            self._say_goodbye(self._when_left)
        else:
            self.report_in_full()

    def _on_review(self) -> None:
        if self._may_act():
            self.roster.expire(monotonic())
            self._reconsider()

    def _reconsider(self, heard: Report | None = None) -> None:
        self._roster_changed(heard)
        if not self.is_connected:
            return
        next_review = min(self.roster.next_expiry(), self._lease_ends)
        if not self.is_ready:
            now = monotonic()
            ready_at = self._ready_by if self.roster.silent else self._ready_from
            if now < ready_at:
                next_review = min(next_review, ready_at)
            elif self.roster.has_room_for_us:
                self.is_ready = True
                self.report_in_full()
        self._review.at(next_review)

    def _leave(self, done: Action) -> None:
        self._when_left = done
        if self.is_connected:
            self.write(self._topic, "", retain=True)
        else:
            done()
