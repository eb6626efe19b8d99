"""What the parts of a node share: its abilities, its settings and its commands."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Command
from embody_mqtt.protocol.messages import Refusal
from embody_mqtt.protocol.node import Settings
from embody_mqtt.protocol.vocabulary import Ability, State
from embody_mqtt.protocol.wire import Message

log = logging.getLogger(__name__)

_Command = TypeVar("_Command", bound=Command)


class Node:
    """Every method is for any thread, and none blocks. Handlers run on the member's own thread."""

    def __init__(self, member: Member) -> None:
        self.member, self.config, self.id = member, member.config, member.config.node.id
        self.settings = Settings()
        # What the voice multiplies its samples by, where no mixer does it.
        self.gain = {Ability.VOLUME: 1.0, Ability.MIC_GAIN: 1.0}
        self.when_changed: list[Callable[[Settings], object]] = []
        self.abilities: frozenset[Ability] = frozenset()
        self._is_in_use = self._owes_speech = False
        member.when_connected.append(self._publish_settings)

    def offer(self, ability: Ability, is_offered: bool = True) -> None:
        """A member counts as a node from its first ability on."""
        self.member.loop.run(partial(self._offer, ability, is_offered))

    def on_command(self, kind: type[_Command], handler: Callable[[_Command], object]) -> None:
        """Call the handler with each valid command of this kind to this node."""
        self.member.on_node_command(self.id, kind, handler)

    def set(self, **settings: object) -> None:
        """Change fields of `Settings`. `listening` and `speaking` are also the persona's state."""
        self.member.loop.run(partial(self._set, settings))

    def owe_speech(self, is_owed: bool) -> None:
        """While speech is still to come, the persona is `thinking` where it would be at rest."""
        self.member.loop.run(partial(self._owe_speech, is_owed))

    def publish(self, leaf: str, message: Message) -> None:
        self.member.publish(topics.node(self.id, leaf), message.encode())

    def report_problem(self, about: str, problem: str) -> None:
        """In the log, and on `errors`, where the face shows it. `about` is a topic."""
        log.warning("%s", problem)
        self.member.publish(topics.ERRORS, Refusal(topic=self.member.whole(about), error=problem).encode())

    def _offer(self, ability: Ability, is_offered: bool) -> None:
        self.abilities = self.abilities | {ability} if is_offered else self.abilities - {ability}
        if is_offered and not self._is_in_use:
            self._is_in_use = True
            self._publish_settings()
            self.member.update(
                kind="node",
                node=self.id,
                room_name=self.config.node.name,
                default_node=self.config.voice.default_node,
            )
        self.member.offer(ability, is_offered)

    def _set(self, changes: dict[str, object]) -> None:
        settings = self.settings.model_copy(update=changes)
        if settings != self.settings:
            self.settings = settings
            self._report_state()
            self._publish_settings()
            for follower in self.when_changed:
                follower(settings)

    def _owe_speech(self, is_owed: bool) -> None:
        if is_owed != self._owes_speech:
            self._owes_speech = is_owed
            self._report_state()

    def _report_state(self) -> None:
        states = (
            (State.LISTENING, self.settings.listening),
            (State.SPEAKING, self.settings.speaking),
            (State.THINKING, self._owes_speech),
        )
        self.member.update(state=next((state for state, is_true in states if is_true), None))

    def _publish_settings(self) -> None:
        if self._is_in_use:
            self.member.write(topics.node(self.id, topics.SETTINGS), self.settings.encode(), retain=True)
            # Home Assistant's JSON light takes no template, so it needs a topic to itself.
            if light := self.settings.light:
                self.member.write(topics.node(self.id, topics.LIGHT), light.encode(), retain=True)
