"""What the parts of `embody run` share."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from embody_mqtt.app.rooms import RoomHost, make_node
from embody_mqtt.app.routing import Routing
from embody_mqtt.characters.portrait import portraits_for
from embody_mqtt.config import Config, state_folder
from embody_mqtt.conversation.history import history_path
from embody_mqtt.conversation.history.recorder import Recorder
from embody_mqtt.errors import BrokerError
from embody_mqtt.member import Member
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings, settings_file
from embody_mqtt.protocol.report import Profile, Rank
from embody_mqtt.protocol.vocabulary import State

if TYPE_CHECKING:
    from embody_mqtt.relay.server import Server

log = logging.getLogger(__name__)


class Process:
    """`member` may direct, and carries the face and the brain. What is on `stack` is left at the end."""

    def __init__(self, config: Config, server: "Server | None", stack: ExitStack, *, demo: bool) -> None:
        self.config, self.server, self.stack, self.demo = config, server, stack, demo
        self._sleep_file = None if demo else state_folder() / f"{config.persona.id}.sleep"
        kind, state = ("agent", State.IDLE) if config.brain.name else ("relay", None)
        profile = Profile(kind=kind, rank=Rank.RUN, state=state, default_node=config.voice.default_node)
        portraits = portraits_for(config, keep=not demo)
        self.member = Member(config, profile, sleep_file=self._sleep_file, portraits=portraits)
        timers_file = None if demo else state_folder() / f"{config.persona.id}.timers"
        routing = Routing(self.member, timers_file, stack)
        self.keeper, self.route = routing.keeper, routing.route
        history_file = None if demo else history_path(config)
        self.recorder = stack.enter_context(Recorder(self.member, history_file))
        self.rooms = stack.enter_context(RoomHost(config, saves_settings=not demo, routing=routing))
        self._node: Node | None = None
        # Called for each press of Enter in the terminal.
        self.on_enter: list[Callable[[], object]] = []
        # Called at the end, while `member` is still on the bus.
        self.before_leaving: list[Callable[[], object]] = []

    @property
    def node(self) -> Node:
        """This machine's sound card, LEDs and controls. It has a member of its own, if a part asks for it."""
        self._node = self._node or make_node(self.config, self._sleep_file)
        return self._node

    @cached_property
    def saved(self) -> SavedSettings:
        return SavedSettings(None if self.demo else settings_file(self.config))

    def join(self) -> None:
        """Once every part has started. Raises BrokerError for a refused login."""
        self.stack.enter_context(self.member)
        for action in self.before_leaving:
            self.stack.callback(action)
        members = [self.member]
        if self._node:
            members.append(self.stack.enter_context(self._node.member))
        try:
            for member in members:
                member.wait_connected()
        except BrokerError as error:
            # A missing broker may only be booting, as after a power cut. A wrong password stays wrong.
            if "refused the login" in str(error):
                raise
            log.warning("%s; trying again", error)
