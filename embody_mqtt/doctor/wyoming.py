"""The port for Home Assistant's Assist: whether it is served, and to whom."""

import errno
import socket
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from embody_mqtt.config import Config
from embody_mqtt.config.wyoming import Wyoming
from embody_mqtt.doctor.findings import Finding, Setup, advice, failure, ok
from embody_mqtt.errors import ConfigError, PayloadError

_ANSWER_SECONDS = 3
_BY_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_OFFERS = {"handle": "the agent", "asr": "a recogniser", "tts": "a voice"}


def probe(setup: Setup) -> Iterator[Finding]:
    settings = setup.config.wyoming
    if not settings.enabled:
        yield ok("turned off by wyoming.enabled")
        return
    yield _port(settings)
    yield from _callers(setup.config)


def _port(settings: Wyoming) -> Finding:
    from embody_mqtt.transports.wyoming.server import listen

    try:
        listen(settings).close()
    except ConfigError as error:
        if getattr(error.__cause__, "errno", None) != errno.EADDRINUSE:
            return failure(str(error), "Correct that: until then, `embody run` cannot start.")
        with suppress(OSError, PayloadError, LookupError, TypeError):
            if offer := _our_offer(settings):
                return ok(f"served on {settings.place}, {offer}")
        return failure(
            f"another program holds {settings.place}", "Stop that program, or change wyoming.port."
        )
    return advice(f"not served yet; {settings.place} is free", "Start it with `embody run`.")


def _our_offer(settings: Wyoming) -> str | None:
    from wyoming.info import Describe

    from embody_mqtt.transports.wyoming.connection import Connection
    from embody_mqtt.transports.wyoming.info import MAKER
    from embody_mqtt.transports.wyoming.server import NOT_ALLOWED

    place = _BY_LOOPBACK.get(settings.host, settings.host), settings.port
    with socket.create_connection(place, _ANSWER_SECONDS) as server, Connection(server) as connection:
        connection.send(Describe())
        answer = connection.receive(_ANSWER_SECONDS).data
    if answer.get("code") == NOT_ALLOWED:
        return "only to the addresses in wyoming.allow"
    if answer["handle"][0]["attribution"]["name"] != MAKER:
        return None
    return "with " + ", ".join(words for key, words in _OFFERS.items() if answer[key])


def _callers(config: Config) -> Iterator[Finding]:
    settings = config.wyoming
    cure = "Run `embody install home-assistant --url URL`, or set wyoming.host and wyoming.allow."
    is_for_this_machine = not settings.allow or any(
        each.is_loopback or settings.admits("127.0.0.1") for each in settings.networks
    )
    home = _address_in(config.home_assistant.url or "")
    if settings.is_loopback and not is_for_this_machine:
        yield failure(f"nobody in wyoming.allow can reach {settings.host}", cure)
    elif home and settings.allow and not settings.admits(home):
        yield advice(f"Home Assistant is at {home}, which is not in wyoming.allow", cure)
    for network in settings.networks:
        if network.num_addresses > 1 and not network.is_loopback:
            yield advice(
                f"every machine in {network} can ask the agent, with no login",
                "Put only Home Assistant's own address in wyoming.allow.",
            )


def _address_in(url: str) -> str | None:
    """None for a name, which may be that of a proxy."""
    with suppress(ValueError):
        return str(ip_address(urlsplit(url).hostname or ""))
    return None
