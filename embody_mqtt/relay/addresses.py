"""The addresses by which other devices reach this machine. Finding them sends nothing."""

import socket
from ipaddress import ip_address

from embody_mqtt.relay.guard import address

# Bridges of containers and virtual machines, and tunnels: a phone on the Wi-Fi reaches none of them.
_VIRTUAL = (
    *("docker", "br-", "veth", "virbr", "cni", "podman", "lxc", "lxd", "hassio", "vmnet", "vbox", "bridge"),
    *("tun", "utun", "wg", "tailscale", "zt"),
)


def own_addresses() -> list[str]:
    """IPv4 only, since IPv6 addresses change by the day. The likeliest to be the home network's is first."""
    import psutil

    running = {name for name, status in psutil.net_if_stats().items() if status.isup}
    found = [
        (name.startswith(_VIRTUAL), not literal.is_private, name, each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in running and each.family == socket.AF_INET
        if not ((literal := ip_address(each.address)).is_loopback or literal.is_link_local)
    ]
    return [each[-1] for each in sorted(found)]


def reachable_host(host: str) -> str:
    """What a link names for a server on `host`. A phone often cannot resolve a bare host name."""
    literal = address(host)
    if literal and literal.is_unspecified:
        return next(iter(own_addresses()), socket.gethostname())
    return host
