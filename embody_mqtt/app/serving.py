"""Starts the process behind `embody run` and `embody demo`."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from embody_mqtt.app.parts import PARTS
from embody_mqtt.app.process import Process
from embody_mqtt.config import Config

if TYPE_CHECKING:
    from embody_mqtt.relay.server import Server


class Running(NamedTuple):
    process: Process
    # What to tell the user, by subject: the persona, the broker and each part.
    lines: dict[str, str]


@contextmanager
def serving(config: Config, wanted: Collection[str], *, demo: bool = False) -> Iterator[Running]:
    """Yields only once every part runs, so that a failure is the one line printed."""
    off = {
        name: part.why_not(config) if name in wanted else "left out by --only" for name, part in PARTS.items()
    }
    with ExitStack() as stack:
        server = None if off["face"] else _start_server(config, stack)
        broker = _start_broker(config, stack)
        process = Process(config, server, stack, demo=demo)
        parts = {
            name: partial(str, f"off: {off[name]}") if off[name] else part.start(process)
            for name, part in PARTS.items()
        }
        process.join()
        lines = {"persona": f"{config.persona.name} ({config.persona.id})", "broker": broker}
        yield Running(process, lines | {name: describe() for name, describe in parts.items()})


def _start_server(config: Config, stack: ExitStack) -> "Server":
    from embody_mqtt.relay.server import Server

    return stack.enter_context(Server(config))


def _start_broker(config: Config, stack: ExitStack) -> str:
    endpoint = config.mqtt.endpoint
    if not config.mqtt.embedded:
        return str(endpoint)
    from embody_mqtt.broker import SharedBroker

    broker = stack.enter_context(SharedBroker(endpoint.port))
    return f"{endpoint} ({'already running' if broker.is_borrowed else 'embedded'})"
