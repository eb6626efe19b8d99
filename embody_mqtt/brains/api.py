"""The public Python API: any program can be the persona's agent."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Self

from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.agent.trust import why_no_asks
from embody_mqtt.brains.brain import Brain, Function, FunctionBrain
from embody_mqtt.brains.runner import TOOL_LABELS, Runner
from embody_mqtt.bus.loop import Loop
from embody_mqtt.characters.portrait import portraits_for
from embody_mqtt.config import Config, load_config
from embody_mqtt.errors import BrokerError
from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Say, Stop
from embody_mqtt.protocol.messages import Event, Snapshot
from embody_mqtt.protocol.node import Caption
from embody_mqtt.protocol.report import Profile, Rank
from embody_mqtt.protocol.vocabulary import State

_PLATFORM = "python"


class Agent:
    """A context manager that joins the persona. With a `brain`, it also answers asks.

    It never waits for the broker once it has been entered, and works without one. Callbacks run in order
    on a thread of their own.
    """

    def __init__(self, brain: Function | Brain | None = None, *, config: Config | None = None) -> None:
        rank = Rank.RUN if brain else Rank.CLI
        profile = Profile(kind="agent", name="Python", rank=rank, state=State.IDLE)
        config = config or load_config()
        self._member = Member(config, profile, portraits=portraits_for(config))
        self._reporter = Reporter(self._member, TOOL_LABELS)
        self._callbacks = Loop("embody-callbacks")
        self._runner = None
        if brain:
            self._runner = Runner(
                self._member, self._reporter, brain if isinstance(brain, Brain) else FunctionBrain(brain)
            )

    def __enter__(self) -> Self:
        self._callbacks.start()
        self._member.start()
        # A moment to connect, so that the program's first steps are seen.
        with suppress(BrokerError):
            self._member.wait_connected(1)
        return self

    def __exit__(self, *_: object) -> None:
        if self._runner:
            self._runner.close()
        self._member.stop()
        self._callbacks.stop()

    def why_no_asks(self) -> str | None:
        """Why the configuration or the broker keeps bodies from asking, if either does."""
        return why_no_asks(self._member.config, self._member.link.admits_strangers)

    @contextmanager
    def thinking(self) -> Iterator[None]:
        """An exception shows as an error, and goes on."""
        call, turn = self._member.loop.call, secrets.token_hex(4)
        call(partial(self._reporter.begin, turn, _PLATFORM))
        try:
            yield
        except Exception:
            call(partial(self._reporter.fail, turn))
            raise
        else:
            call(partial(self._reporter.finish, turn, ""))
        finally:
            call(partial(self._reporter.abandon, turn))

    @contextmanager
    def tool(self, name: str) -> Iterator[None]:
        call, turn = self._member.loop.call, secrets.token_hex(4)

        def begin() -> None:
            self._reporter.begin(turn, _PLATFORM, is_delegated=True)
            self._reporter.start_tool(turn, turn, name)

        call(begin)
        try:
            yield
        finally:
            call(partial(self._reporter.abandon, turn))

    def say(self, text: str) -> None:
        """Raises PayloadError for no text, or too much."""
        self._member.send(Say.of({"text": text}))

    def on_wake(self, callback: Callable[[], object]) -> None:
        def hear(_topic: str, event: Event) -> None:
            if event.event_type == "wake":
                self._callbacks.call(callback)

        self._member.on_message(topics.EVENT, Event, hear)

    def on_utterance(self, callback: Callable[[str], object]) -> None:
        """With what any node has heard."""
        self._member.on_message(
            topics.node(topics.ANY, topics.HEARD),
            Caption,
            lambda _, heard: self._callbacks.call(partial(callback, heard.text)),
        )

    def on_interrupt(self, callback: Callable[[], object]) -> None:
        """On a stop, and when someone talks over the persona."""
        was_busy = False

        def follow(snapshot: Snapshot | None) -> None:
            nonlocal was_busy
            state = snapshot and snapshot.state
            if was_busy and state is State.LISTENING:
                self._callbacks.call(callback)
            was_busy = state in (State.SPEAKING, State.THINKING, State.WORKING)

        self._member.follow(follow)
        self._member.on_command(Stop, lambda _: self._callbacks.call(callback))

    def serve(self) -> None:
        """Join, and stay until Ctrl-C. Raises BrokerError if there is no broker to begin with."""
        with self, suppress(KeyboardInterrupt):
            self._member.wait_connected()
            threading.Event().wait()


def serve(brain: Function) -> None:
    """Answer the persona's asks with a function from text to text, or to a stream of text."""
    Agent(brain).serve()
