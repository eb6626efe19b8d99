"""Builds the route and the timers, which every `embody run` has."""

from contextlib import ExitStack
from pathlib import Path

from embody_mqtt.conversation.everyday.commands import EverydayCommands
from embody_mqtt.conversation.everyday.timers import TimerCommands
from embody_mqtt.conversation.hear import HearRouter
from embody_mqtt.conversation.home import HomeCommands
from embody_mqtt.conversation.route import Route
from embody_mqtt.conversation.timers.keeper import Keeper
from embody_mqtt.member import Member


class Routing:
    """Make it before the process's member starts. What it leaves on `stack` must outlast that member."""

    def __init__(self, member: Member, timers_file: Path | None, stack: ExitStack) -> None:
        config = member.config
        self.keeper = Keeper(member, timers_file)
        stack.callback(self.keeper.flush)
        self._timers = self._everyday = home = None
        if config.route.everyday:
            self._timers, self._everyday = TimerCommands(config, self.keeper), EverydayCommands(config)
            self._everyday.follow(member)
        if config.route.home:
            home = HomeCommands(config)
            stack.callback(home.close)
        self.route = Route(
            config, keeper=self.keeper, timers=self._timers, everyday=self._everyday, home=home
        )
        HearRouter(member, self.route)

    def prepare(self) -> None:
        """Begins to load the sentences, so that the first words in a room need not wait for them."""
        for handler in (self._timers, self._everyday):
            if handler:
                handler.load()
