"""The `wyoming` section: the port on which Home Assistant's Assist finds the persona."""

from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Annotated

from pydantic import AfterValidator, Field

from embody_mqtt.config.fields import Section, Several
from embody_mqtt.protocol.wire import Word


def _checked_network(text: str) -> str:
    try:
        ip_network(text, strict=False)
    except ValueError:
        # Any machine on the network can answer for a name such as homeassistant.local.
        raise ValueError(
            "write an IP address, such as 192.168.1.20, or a range; a name is not safe"
        ) from None
    return text


def _unmapped(network: IPv4Network | IPv6Network) -> IPv4Network | IPv6Network:
    """A socket on `::` shows an IPv4 client as ::ffff:192.168.1.20, and people copy that from the log."""
    if isinstance(network, IPv6Network) and (first := network.network_address.ipv4_mapped) is not None:
        return IPv4Network((first, network.prefixlen - 96))
    return network


class Wyoming(Section):
    enabled: bool = False
    host: Word[str] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 10830
    # Who is served. With none, it is this machine alone.
    allow: Several[Word[Annotated[str, AfterValidator(_checked_network)]]] = ()

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ip_address(self.host).is_loopback
        return self.host == "localhost"

    @property
    def networks(self) -> list[IPv4Network | IPv6Network]:
        return [_unmapped(ip_network(each, strict=False)) for each in self.allow]

    @property
    def place(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def admits(self, client: str) -> bool:
        address = _unmapped(ip_network(client)).network_address
        return any(address in each for each in self.networks) if self.allow else address.is_loopback
