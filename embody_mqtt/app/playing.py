"""What `embody record`, `embody replay` and `embody demo` do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NoReturn

from embody_mqtt.bus.client import Client
from embody_mqtt.characters.portrait import portraits_for
from embody_mqtt.config import Config
from embody_mqtt.errors import BrokerError, PayloadError
from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import Event, Reply
from embody_mqtt.protocol.report import Profile, Rank
from embody_mqtt.protocol.wire import Message
from embody_mqtt.recording.demo import SESSION
from embody_mqtt.recording.format import read_moments
from embody_mqtt.recording.player import play
from embody_mqtt.recording.recorder import Recorder


def record(config: Config, file: Path, *, overwrite: bool, on_start: Callable[[], object]) -> NoReturn:
    # Written from here, since a slow disk must not hold up the client's thread.
    heard: SimpleQueue[tuple[str, Message | None]] = SimpleQueue()

    def hear_event(topic: str, payload: bytes) -> None:
        with suppress(PayloadError):
            heard.put((topic, Event.parse(payload)))

    client = Client(config)
    client.follow(lambda snapshot: heard.put((topics.SNAPSHOT, snapshot)))
    client.on(topics.EVENT, hear_event)
    # The broker comes first: without one, the file is left as it was.
    with client, Recorder(file, overwrite=overwrite) as recorder:
        on_start()
        while True:
            recorder.add(*heard.get())


def replay(config: Config, file: Path, speed: float) -> None:
    moments = read_moments(file)
    with Member(config, Profile(kind="replay", rank=Rank.CLI), portraits=portraits_for(config)) as member:
        member.wait_connected()
        play(moments, member, speed)


class Demo:
    """The recording has a member of its own, since the process's member reports the state of the echo."""

    def __init__(self, member: Member) -> None:
        self._member, self._session = member, read_moments(SESSION)

    def play(self) -> None:
        play(self._session, self._member)

    def ask(self, text: str) -> None:
        """Raises PayloadError for too much text."""
        self._member.send(Ask.of({"text": text}))


@contextmanager
def demonstrating(config: Config, on_echo: Callable[[str], object]) -> Iterator[Demo]:
    def hear(_topic: str, reply: Reply) -> None:
        if said := reply.text or reply.error:
            on_echo(said)

    member = Member(config, Profile(kind="replay"))
    member.logs_outages = False
    member.on_message(topics.REPLY, Reply, hear)
    with member:
        with suppress(BrokerError):
            member.wait_connected()
        yield Demo(member)
