"""Looks for a broker and for Home Assistant: at this machine's usual ports, and by zeroconf."""

import time
from contextlib import suppress
from typing import NamedTuple

from zeroconf import DNSQuestionType, Error, InterfaceChoice, IPVersion, ServiceBrowser, Zeroconf

from embody_mqtt.config.mqtt import PLAIN_PORT
from embody_mqtt.doctor.broker import is_listening

BROKER_SERVICE = "_mqtt._tcp.local."
HOME_SERVICE = "_home-assistant._tcp.local."
_HERE = "127.0.0.1"
# An answer to us alone may go to another program that shares the port, such as Avahi.
_TO_ALL = DNSQuestionType.QM


class Search(NamedTuple):
    broker_port: int = PLAIN_PORT
    home_port: int = 8123
    # The addresses of the interfaces to listen on. None is all of them.
    interfaces: list[str] | None = None
    seconds: float = 2


class Found(NamedTuple):
    """Anyone on the network can announce a service, so each is only ever offered as a default."""

    broker: str | None = None
    home_assistant: str | None = None


def look_around(search: Search) -> Found:
    announced = _announced(search)
    broker = f"mqtt://{_HERE}:{search.broker_port}" if is_listening(_HERE, search.broker_port) else None
    home = f"http://{_HERE}:{search.home_port}" if is_listening(_HERE, search.home_port) else None
    return Found(broker or announced.get(BROKER_SERVICE), home or announced.get(HOME_SERVICE))


def _announced(search: Search) -> dict[str, str]:
    """The address of one service of each kind. A machine with no network has none."""
    seen: list[tuple[str, str]] = []
    urls: dict[str, str] = {}

    def note(service_type: str, name: str, **_: object) -> None:
        seen.append((service_type, name))

    with (
        suppress(OSError, RuntimeError, Error),
        Zeroconf(search.interfaces or InterfaceChoice.All) as zeroconf,
    ):
        with ServiceBrowser(zeroconf, [BROKER_SERVICE, HOME_SERVICE], [note], question_type=_TO_ALL):
            time.sleep(search.seconds)
        for kind, name in dict(seen).items():
            info = zeroconf.get_service_info(kind, name, 1000, _TO_ALL)
            if info and (addresses := info.parsed_addresses(IPVersion.V4Only)):
                is_https = (info.properties.get(b"internal_url") or b"").startswith(b"https:")
                scheme = "mqtt" if kind == BROKER_SERVICE else "https" if is_https else "http"
                urls[kind] = f"{scheme}://{addresses[0]}:{info.port}"
    return urls
