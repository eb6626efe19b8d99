"""A whole member: it holds the commands in force, follows the persona, and directs when elected."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from embody_mqtt.bus.loop import Action, guarded
from embody_mqtt.bus.membership import Membership
from embody_mqtt.bus.mirror import Follower, Mirror
from embody_mqtt.bus.registration import Registration
from embody_mqtt.bus.timing import STANDARD, Timing
from embody_mqtt.config import Config
from embody_mqtt.director.asks import AskWatch
from embody_mqtt.director.director import Director
from embody_mqtt.director.portrait import Portraits, ready_portraits
from embody_mqtt.director.sleep_file import SleepFile, minutes_now
from embody_mqtt.errors import PayloadError
from embody_mqtt.home_assistant.ask_box import AskBox
from embody_mqtt.home_assistant.discovery import Discovery
from embody_mqtt.persona.agents import DEPARTED
from embody_mqtt.persona.checks import check_someone_can, why_unanswerable
from embody_mqtt.persona.merge import merge
from embody_mqtt.persona.overrides import InForce, Overrides
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.catalogue import PERSONA_COMMANDS
from embody_mqtt.protocol.commands import (
    Answer,
    Ask,
    Command,
    Deny,
    Hear,
    Say,
    SetMood,
    SetState,
    Touch,
    parse_command,
)
from embody_mqtt.protocol.messages import Event, Refusal, Snapshot, StoredSnapshot
from embody_mqtt.protocol.node import NODE_COMMANDS
from embody_mqtt.protocol.rate import RateLimit
from embody_mqtt.protocol.report import HeldSleep, Holdings, Profile, Report
from embody_mqtt.protocol.vocabulary import Mood, State
from embody_mqtt.protocol.wire import one_line

_Command = TypeVar("_Command", bound=Command)


class Member(Membership):
    """Register followers and handlers before `start`."""

    def __init__(
        self,
        config: Config,
        profile: Profile,
        *,
        sleep_file: Path | None = None,
        timing: Timing = STANDARD,
        portraits: Portraits | None = None,
    ) -> None:
        super().__init__(config, profile, timing)
        self._name = one_line(config.persona.name, limits.LABEL_CHARACTERS)
        self._sleep_file = SleepFile(sleep_file)
        self._overrides = Overrides(config.face.mood_hold, least_count=minutes_now)
        self._overrides.adopt_sleep(self._sleep_file.held)
        self._rate = RateLimit()
        self._handlers: dict[tuple[str | None, type[Command]], list[Callable[[Any], object]]] = {}
        # Called when a member comes, goes, gets ready, or changes its abilities.
        self.when_members_change: list[Action] = []
        self._members: object = None
        self._mirror = Mirror(self)
        if portraits is None:
            portraits = ready_portraits(config) if self.may_direct else {}
        self._director = Director(self, portraits, on_ready=self._refresh)
        self._asks = AskWatch(self, lambda: self.is_directing)
        self._is_announcing = False
        self._has_yielded = False
        self._discovery = self._ask_box = None
        if config.home_assistant.enabled and self.may_direct:
            self._discovery = Discovery(self, lambda: self.is_directing, self._director.beat_and_repeat)
            self._ask_box = AskBox(self, lambda: self.is_directing)
            self.on_command(Ask, self._ask_box.on_ask)
            self.when_members_change.append(self._discovery.review)
        self._expiry = self.loop.alarm(self._refresh)
        self.on(topics.command(topics.ANY), self._on_command)
        self.on(topics.node_command(topics.ANY, topics.ANY), self._on_command)
        self.route(topics.SNAPSHOT, live=self._on_snapshot, replayed=self._on_stored_snapshot)
        self.on_command(Answer, self._tell_if_in_vain)
        self.on_command(Deny, self._tell_if_in_vain)
        self.on_command(Touch, self._announce_touch)
        self.on_command(Ask, self._asks.on_ask)
        self.on_command(Hear, self._asks.on_hear)

    def follow(self, follower: Follower) -> Registration:
        """Call the follower with each new snapshot, or with None when the persona is lost."""
        self._mirror.followers.append(follower)
        return self.until_removed(partial(self._mirror.followers.remove, follower))

    def on_command(self, kind: type[_Command], handler: Callable[[_Command], object]) -> Registration:
        """Call the handler with each valid command of this kind."""
        return self.on_node_command(None, kind, handler)

    def on_node_command(
        self, node: str | None, kind: type[_Command], handler: Callable[[_Command], object]
    ) -> Registration:
        handlers = self._handlers.setdefault((node, kind), [])
        handlers.append(handler)
        return self.until_removed(partial(handlers.remove, handler))

    def feel(self, mood: Mood) -> None:
        """For the member's own thread. The mood travels in our report, so a reconnect cannot lose it."""
        self._overrides.apply(SetMood(mood=mood), monotonic())
        self.report_in_full()

    def hand_over_error(self) -> bool:
        """For the member's own thread, as it leaves. If we show `error`, those who stay go on showing it."""
        if self._fields["state"] is not State.ERROR:
            return False
        with suppress(PayloadError):
            self._overrides.apply(SetState(state=State.ERROR, source=DEPARTED), monotonic())
        self.report_in_full()
        return True

    @property
    def snapshot(self) -> Snapshot | None:
        """None while the persona is lost."""
        return self._mirror.current

    @property
    def holds_sleep(self) -> bool:
        """Night mode as we last knew it, even with no broker."""
        return self._sleep_file.on

    @property
    def is_directing(self) -> bool:
        return self._director.is_directing and not self.is_leaving

    def _on_command(self, topic: str, payload: bytes) -> None:
        # A command that follows our goodbye is another member's, and would be carried out twice.
        if self._has_left or not payload.strip():
            return
        now = monotonic()
        node = topics.node_of(topic) if topic.startswith(topics.NODES) else None
        command = None
        try:
            command = parse_command(
                topics.last_level(topic), payload, NODE_COMMANDS if node else PERSONA_COMMANDS
            )
            check_someone_can(command, node, self.roster, is_night=self._overrides.sleep.on)
            self._rate.admit(command, now)
            self._overrides.apply(command, now)
        except PayloadError as error:
            self._refuse(topic, error)
            self._acknowledge(command, str(error))
            return
        self._acknowledge(command, None)
        for handler in self._handlers.get((node, type(command)), ()):
            guarded(handler, command)
        self._refresh()

    def _acknowledge(self, command: Command | None, error: str | None) -> None:
        if isinstance(command, Say) and command.id:
            self._asks.answers.acknowledge(command.id, error)

    def _tell_if_in_vain(self, command: Answer | Deny) -> None:
        if self.snapshot and (cause := why_unanswerable(command, self.snapshot.question)):
            self._refuse(topics.command(command.name), PayloadError(cause))

    def _on_stored_snapshot(self, _topic: str, payload: bytes) -> None:
        """Night mode may have changed while we were off, and whoever knew of it may be off now."""
        with suppress(PayloadError):
            stored = StoredSnapshot.parse(payload)
            self._overrides.adopt_sleep(HeldSleep(count=stored.sleep_count, on=stored.sleep))

    def _on_snapshot(self, _topic: str, payload: bytes) -> None:
        """A successor of an older release does not keep `agents`, so our list would go stale."""
        with suppress(PayloadError):
            if self._has_yielded and "agent" not in StoredSnapshot.parse(payload).model_fields_set:
                self._has_yielded = False
                self.write(topics.AGENTS, "", retain=True)

    def _announce_touch(self, touch: Touch) -> None:
        if self.is_directing:
            self.write(topics.EVENT, Event.of({"event_type": "touched", "zone": touch.zone}).encode())

    def _refuse(self, topic: str, error: PayloadError) -> None:
        if self.is_directing and not self.link.is_congested:
            self.write(topics.ERRORS, Refusal(topic=self.whole(topic), error=str(error)).encode())

    def _holdings(self) -> Holdings:
        return self._overrides.holdings(monotonic())

    def _roster_changed(self, heard: Report | None) -> None:
        if heard and heard.holdings:
            self._overrides.adopt(heard.holdings, monotonic())
        if heard:
            self._asks.hear(heard)
        elected = self._director.is_elected
        should = self.is_ready and not self.is_leaving and self.roster.should_direct(directing=elected)
        if should and not elected:
            self._has_yielded = False
            self._director.take_role()
        elif elected and not should:
            self._has_yielded = not self.is_leaving
            self._director.resign()
            self._mirror.show_own(None)
        self._refresh()
        live = self.roster.live.items()
        members = [(id_, each.ready, each.node, each.room_name, each.abilities) for id_, each in live]
        if members != self._members:
            self._members = members
            for action in self.when_members_change:
                guarded(action)

    def _refresh(self) -> None:
        if not self._may_act():
            return
        now = monotonic()
        live = self.roster.live.values()
        is_agent_here = any(each.is_agent for each in live)
        self._overrides.note_agent(is_agent_here, speaking=any(each.state is State.SPEAKING for each in live))
        in_force = self._overrides.in_force(now)
        self.agents.review(self.roster.live, in_force)
        snapshot = self._merge(self.roster.live, in_force)
        if self.is_directing:
            self._mirror.show_own(snapshot)
            was_announcing, self._is_announcing = self._is_announcing, True
            has_agent = is_agent_here or bool(in_force.sources)
            self._director.show(snapshot, has_agent=has_agent, sleep_count=self._overrides.sleep.count)
            if self._discovery and not was_announcing:
                self._discovery.review()
        else:
            self._is_announcing = False
        self._asks.review()
        if self._ask_box:
            self._ask_box.review()
        self._overrides.note_speech(snapshot.state is State.SPEAKING, now)
        self._expiry.at(self._overrides.next_expiry(now))
        self._sleep_file.save(self._overrides.sleep)

    def _merge(self, reports: dict[str, Report], in_force: InForce) -> Snapshot:
        return merge(reports, in_force, self._name, self.config.agent.tool_labels)

    def _say_goodbye(self, done: Action) -> None:
        self._director.resign()
        knows_everyone = self.is_ready or not self.roster.silent
        if self.may_direct and knows_everyone and not any(self.roster.candidates()):
            night = {"sleep": self._overrides.sleep.on, "sleep_count": self._overrides.sleep.count}
            at_rest = StoredSnapshot(**dict(self._merge({}, InForce())) | night)
            self._director.turn_out_the_lights(at_rest, done)
        else:
            done()

    def _close(self) -> None:
        self.loop.call(self._director.resign)
        super()._close()
