"""Who may talk to the relay."""

import hmac
import secrets
import socket
from enum import IntEnum
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from flask import Request, abort

from embody_mqtt.config import Config, state_folder
from embody_mqtt.relay.token_file import saved_token


def address(host: str) -> IPv4Address | IPv6Address | None:
    """None for a name."""
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    literal = address(host)
    return literal.is_loopback if literal else host == "localhost"


def name_in(authority: str) -> str:
    """The host alone, from `host`, `host:port` or a URL; empty if there is none."""
    try:
        return (urlsplit(authority if "//" in authority else f"//{authority}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _token_in(request: Request) -> str:
    bearer = request.authorization.token if request.authorization else None
    return bearer or request.args.get("token", "")


class Access(IntEnum):
    NONE = 0
    VIEW = 1
    CONTROL = 2
    APPROVE = 3


class Guard:
    def __init__(self, config: Config) -> None:
        face = config.face
        self._on_network = not is_loopback(face.host)
        self._allowed = {name_in(name) for name in face.allowed_hosts} - {""}
        machine = socket.gethostname().lower()
        self._own = {face.host.lower(), machine, f"{machine}.local"} if self._on_network else set()
        self._ceiling = Access.VIEW if face.view_only else Access.APPROVE
        # A further host name means a proxy, which brings the network to a loopback port.
        self.needs_token = bool(
            face.token or face.allowed_hosts or self._on_network or not face.trust_loopback
        )
        self.token = face.token.get_secret_value() if face.token else None
        could_approve = config.agent.allow_approve or config.mqtt.endpoint.username
        if not self.token and (self.needs_token or could_approve):
            self.token = saved_token(state_folder() / "face-token")
        self.view_token = self.token and hmac.digest(self.token.encode(), b"view", "sha256")[:16].hex()

    def check_site(self, request: Request) -> None:
        """Keeps other sites' pages out, those that point their own name at this machine included."""
        host = request.headers.get("Host", "")
        if not self._is_ours(name_in(host)):
            abort(403, "this host name is not the relay's; add it to face.allowed_hosts")
        origin = request.origin
        if origin and origin.partition("://")[2] != host and name_in(origin) not in self._allowed:
            abort(403, "requests from another site's page are refused")

    def access(self, request: Request) -> Access:
        given = _token_in(request).encode()
        for token, granted in ((self.token, self._ceiling), (self.view_token, Access.VIEW)):
            if token and secrets.compare_digest(given, token.encode()):
                return granted
        return Access.NONE if self.needs_token else min(Access.CONTROL, self._ceiling)

    def check_access(self, request: Request) -> None:
        access = self.access(request)
        if access is Access.NONE:
            fault = "wrong" if _token_in(request) else "missing"
            abort(401, f"the token is {fault}; open the link that `embody run` prints")
        if access is Access.VIEW and request.method == "POST":
            abort(403, "this face is view-only")

    def _is_ours(self, name: str) -> bool:
        # An address is safe where a name is not: nobody can rebind it.
        by_address = self._on_network and address(name) is not None
        return by_address or is_loopback(name) or name in self._own or name in self._allowed
