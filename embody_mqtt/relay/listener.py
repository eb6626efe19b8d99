"""Accepts the relay's connections, and gives each a thread."""

import logging
import os
import socket
import ssl
import threading
from contextlib import suppress
from time import monotonic
from wsgiref.types import WSGIApplication

from embody_mqtt.relay.connection import STALL_SECONDS, Connection, Http, hang_up
from embody_mqtt.relay.seats import Seats

log = logging.getLogger(__name__)

# Of each kind, guests and owners.
MAX_CONNECTIONS = 96
_RETRY_SECONDS = 0.05
_WARNING_SECONDS = 600


def _listen(host: str, port: int) -> socket.socket:
    """On the first of the host's addresses that this machine can bind."""
    failure = OSError()
    for family, *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
        try:
            both = family == socket.AF_INET6 and address[0] == "::" and socket.has_dualstack_ipv6()
            return socket.create_server(address, family=family, backlog=512, dualstack_ipv6=both)
        except OSError as error:
            failure = error
    raise failure


class Listener:
    """Listens from when it is made until it is closed."""

    def __init__(self, host: str, port: int, app: WSGIApplication, tls: ssl.SSLContext | None) -> None:
        self._socket = _listen(host, port)
        # Connections inherit these. Without the second, a tablet that left keeps its stream for minutes.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, STALL_SECONDS * 1000)
        # With a timeout, `accept` first waits for a client, so it lacks a descriptor only when it needs one.
        self._socket.settimeout(STALL_SECONDS)
        self.port: int = self._socket.getsockname()[1]
        self._http, self._tls = Http((host, self.port), app), tls
        # The rest of the body needs descriptors too, as does every file that is served.
        self._seats = Seats(min(MAX_CONNECTIONS, os.sysconf("SC_OPEN_MAX") // 4))
        self._closed = threading.Event()
        self._quiet_until = 0.0
        threading.Thread(target=self._run, name="embody-relay", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        hang_up(self._socket)
        self._socket.close()
        self._seats.clear()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                with suppress(TimeoutError, ConnectionError, ssl.SSLError):
                    self._accept()
            except (OSError, RuntimeError) as error:
                self._make_room(error)
        # One may have come in during the close.
        self._seats.clear()

    def _accept(self) -> None:
        client, (address, *_) = self._socket.accept()
        if self._tls:
            client = self._tls.wrap_socket(client, server_side=True, do_handshake_on_connect=False)
        connection = Connection(self._http, client, address, self._seats)
        self._seats.add(connection)
        try:
            threading.Thread(target=connection.serve, name="embody-client", daemon=True).start()
        except RuntimeError:
            connection.close()
            raise

    def _make_room(self, error: Exception) -> None:
        """The process is out of descriptors or threads, and the client that waits may be the owner."""
        self._seats.free_one()
        if not self._closed.wait(_RETRY_SECONDS) and monotonic() >= self._quiet_until:
            self._quiet_until = monotonic() + _WARNING_SECONDS
            log.warning("the face cannot take a connection, and keeps trying: %s", error)
