"""Who may talk to the relay."""

import secrets
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from urllib.parse import urlsplit

from flask import Request, abort

from embody_mqtt.errors import ConfigError


def address(host: str) -> IPv4Address | IPv6Address | None:
    """None for a name."""
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    literal = address(host)
    return literal.is_loopback if literal else host == "localhost"


def saved_token(path: Path) -> str:
    """Made once, so that a tablet's link outlives a restart."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
        if not (token := path.read_text().strip()):
            token = secrets.token_urlsafe(24)
            path.write_text(token + "\n")
    except OSError as error:
        raise ConfigError(f"cannot keep the face's token in {path}: {error.strerror}") from None
    return token


def _name_in(authority: str) -> str:
    """The host alone, from `host`, `host:port` or a URL; empty if there is none."""
    try:
        return (urlsplit(authority if "//" in authority else f"//{authority}").hostname or "").rstrip(".")
    except ValueError:
        return ""


class Guard:
    def __init__(self, host: str, allowed_hosts: Iterable[str], token: str | None) -> None:
        self._on_network = not is_loopback(host)
        self._allowed = {_name_in(name) for name in allowed_hosts} - {""}
        machine = socket.gethostname().lower()
        self._own = {host.lower(), machine, f"{machine}.local"} if self._on_network else set()
        self._token = token

    def check_site(self, request: Request) -> None:
        """Keeps other sites' pages out, those that point their own name at this machine included."""
        host = request.headers.get("Host", "")
        if not self._is_ours(_name_in(host)):
            abort(403, "this host name is not the relay's; add it to face.allowed_hosts")
        origin = request.origin
        if origin and origin.partition("://")[2] != host and _name_in(origin) not in self._allowed:
            abort(403, "requests from another site's page are refused")

    def check_token(self, request: Request) -> None:
        if self._token is None:
            return
        bearer = request.authorization.token if request.authorization else None
        given = bearer or request.args.get("token", "")
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            abort(401, "the token is missing or wrong; open the link that `embody run` prints")

    def _is_ours(self, name: str) -> bool:
        # An address is safe where a name is not: nobody can rebind it.
        by_address = self._on_network and address(name) is not None
        return by_address or is_loopback(name) or name in self._own or name in self._allowed
