"""Lets Home Assistant find the port by zeroconf."""

import logging
import re
import socket
import threading
from contextlib import suppress
from typing import Self

from zeroconf import Error, ServiceInfo, Zeroconf

from embody_mqtt.config.wyoming import Wyoming

log = logging.getLogger(__name__)

SERVICE = "_wyoming._tcp.local."
# The network may come up after we do, and a lease may bring another address.
_REVIEW_SECONDS = 30
# A label has 63 bytes, and zeroconf adds a number to a name that is taken.
_NAME_CHARACTERS = 58
_CLOSE_SECONDS = 3


def own_addresses(settings: Wyoming) -> list[str]:
    """Those at which the allowed callers reach the port. No other network is told of it."""
    if settings.host not in ("0.0.0.0", "::"):
        with suppress(OSError):
            return [settings.host if ":" in settings.host else socket.gethostbyname(settings.host)]
        return []
    found = set()
    for network in settings.networks:
        family = socket.AF_INET if network.version == 4 else socket.AF_INET6
        if family == socket.AF_INET or settings.host == "::":
            # To connect a datagram socket looks the route up, and sends nothing.
            with suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as probe:
                probe.connect((str(network[min(1, network.num_addresses - 1)]), settings.port))
                found.add(probe.getsockname()[0])
    return sorted(found)


class Beacon:
    """It has a thread of its own, since to claim a name takes a second or two."""

    def __init__(self, settings: Wyoming, persona_id: str) -> None:
        self._settings, self._name = settings, f"embody-{persona_id}"[:_NAME_CHARACTERS]
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="embody-zeroconf", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed.set()
        self._thread.join(_CLOSE_SECONDS)

    def _run(self) -> None:
        has_complained = False
        while not self._is_closed.is_set():
            try:
                if addresses := own_addresses(self._settings):
                    self._announce(addresses)
                    continue
            except (OSError, RuntimeError, Error) as error:
                if not has_complained:
                    log.warning("Home Assistant will not find the Wyoming port by itself: %r", error)
                has_complained = True
            self._is_closed.wait(_REVIEW_SECONDS)

    def _announce(self, addresses: list[str]) -> None:
        """For as long as they are ours."""
        port = self._settings.port
        # The host needs a name of its own. Under the service's, a client can miss the address for good.
        host = f"embody-{re.sub('[^0-9a-f]', '-', addresses[0])}-{port}.local."
        service = ServiceInfo(
            SERVICE, f"{self._name}.{SERVICE}", port, parsed_addresses=addresses, server=host
        )
        with Zeroconf(interfaces=addresses) as zeroconf:
            zeroconf.register_service(service, allow_name_change=True)
            while not self._is_closed.wait(_REVIEW_SECONDS) and own_addresses(self._settings) == addresses:
                pass
