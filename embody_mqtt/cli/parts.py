"""What `embody run` and `embody demo` start."""

import logging
import socket
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from embody_mqtt.cli.terminal import tell
from embody_mqtt.config import Config
from embody_mqtt.director.presence import Presence
from embody_mqtt.errors import BrokerError, ConfigError
from embody_mqtt.protocol.report import Profile, Rank

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Body:
    """What a part is started with. Whatever it enters on `stack` is left when the program ends."""

    config: Config
    presence: Presence
    stack: ExitStack
    demo: bool


class Part(NamedTuple):
    # The reason that this machine cannot serve the part, or None.
    why_not: Callable[[Config], str | None]
    # Starts the part, and says where to find it.
    start: Callable[[Body], str]


def _start_face(body: Body) -> str:
    from embody_mqtt.relay import Relay

    relay = body.stack.enter_context(Relay(body.presence, demo=body.demo))
    return f"{relay.link} (view only: {relay.view_link})" if relay.view_link else relay.link


PARTS = {
    "face": Part(lambda config: None if config.face.enabled else "face.enabled is false", _start_face),
}


def choose_parts(only: str | None) -> Collection[str]:
    if only is None:
        return PARTS.keys()
    names = only.lower().replace(",", " ").split()
    if not names or not set(names) <= PARTS.keys():
        raise ConfigError(f"--only takes some of: {', '.join(PARTS)}; it was given {only!r}")
    return names


def with_face_port(config: Config, port: int | None) -> Config:
    if port is None:
        return config
    return config.model_copy(update={"face": config.face.model_copy(update={"port": port})})


@contextmanager
def serving(
    config: Config, wanted: Collection[str], *, sleep_file: Path | None = None, demo: bool = False
) -> Iterator[Presence]:
    """Says what runs only once all of it does, so that a failure is the one line printed."""
    with ExitStack() as stack:
        lines = {"persona": f"{config.persona.name} ({config.persona.id})"}
        lines["broker"] = _start_broker(config, stack)
        presence = Presence(config, Profile(kind="relay", rank=Rank.RUN), sleep_file=sleep_file)
        body = Body(config, presence, stack, demo)
        for name, part in PARTS.items():
            why_not = part.why_not(config) if name in wanted else "left out by --only"
            lines[name] = f"off: {why_not}" if why_not else part.start(body)
        stack.enter_context(presence)
        _await_broker(presence)
        for subject, text in lines.items():
            tell(subject, text)
        yield presence


def _start_broker(config: Config, stack: ExitStack) -> str:
    endpoint = config.mqtt.endpoint
    if not config.mqtt.embedded:
        return str(endpoint)
    with socket.socket() as probe:
        if probe.connect_ex((endpoint.host, endpoint.port)) == 0:
            return f"{endpoint} (already running)"
    from embody_mqtt.broker import EmbeddedBroker

    stack.enter_context(EmbeddedBroker(endpoint.port))
    return f"{endpoint} (embedded)"


def _await_broker(presence: Presence) -> None:
    """A missing broker may only be booting, as after a power cut. A wrong password stays wrong."""
    try:
        presence.wait_connected()
    except BrokerError as error:
        if "refused the login" in str(error):
            raise
        log.warning("%s; trying again", error)
